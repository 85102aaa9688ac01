//! Depth from photographs: the built-in pair, pairs of known depth, and invalid input.

use coherence_playground::{
    backend::BackendChoice,
    data::ByteImage,
    error::Result,
    math::{blur::apply_gaussian_blur, statistics::compute_correlation},
    playground::{
        experiment::TrueValue,
        inputs::{InputData, UserInputs},
        spec::RunOptions,
    },
    stereo::StereoPair,
};
use ndarray::Array1;
use rand::RngExt;

use crate::support::{BlockingRun, create_run, create_test_rng, parse_query, train_run, try_create_run};

const FAST_SETTINGS: &str = "steps=600&cases=6000";

fn build_inputs<const N: usize>(images: [(&str, ByteImage); N]) -> UserInputs {
    UserInputs(images.into_iter().map(|(name, image)| (name.into(), InputData::Image(image))).collect())
}

fn build_image(width: usize, height: usize, get_pixel: impl Fn(usize, usize) -> u8) -> ByteImage {
    ByteImage::new(width, height, (0..width * height).map(|index| get_pixel(index % width, index / width)).collect())
        .unwrap()
}

fn try_create_run_on(user_inputs: UserInputs, query: &str) -> Result<BlockingRun> {
    BlockingRun::create("photos", &parse_query(query), RunOptions { user_inputs, ..BackendChoice::Cpu.into() })
}

fn train_run_on(user_inputs: UserInputs, query: &str) -> BlockingRun {
    let mut run = try_create_run_on(user_inputs, query).unwrap();
    run.train_steps(run.total_steps()).unwrap();
    run
}

/// A textured rectangle in front of a textured background.
struct Scene {
    size: [usize; 2],
    /// The background's disparity, then the foreground's.
    disparities: [isize; 2],
}

impl Scene {
    const SMALL: Self = Self { size: [201, 123], disparities: [5, 18] };

    fn is_foreground(&self, x: isize, y: usize) -> bool {
        let [width, height] = self.size;
        (width as isize / 3..2 * width as isize / 3).contains(&x) && (height / 4..3 * height / 4).contains(&y)
    }

    fn render_images(&self) -> [ByteImage; 2] {
        let [width, height] = self.size;
        let mut rng = create_test_rng(3);
        let noise = Vec::from_iter((0..4 * width * height).map(|_| 255.0 * rng.random::<f32>()));
        let texture = apply_gaussian_blur(&noise, 4 * width, 0.7);
        [0, 1].map(|image_index| {
            build_image(width, height, |x, y| {
                let [background_x, foreground_x] =
                    self.disparities.map(|disparity| x as isize + image_index * disparity);
                let texture_x = if self.is_foreground(foreground_x, y) {
                    foreground_x + 3 * width as isize
                } else {
                    background_x + width as isize
                };
                texture[y * 4 * width + texture_x as usize] as u8
            })
        })
    }

    fn to_inputs(&self) -> UserInputs {
        let [left, right] = self.render_images();
        build_inputs([("left", left), ("right", right)])
    }

    /// Returns the fraction of `estimates` within `tolerance` pixels of the true disparity.
    fn compute_accuracy(&self, tolerance: f32, estimates: &[f32]) -> f64 {
        let [width, height] = self.size;
        assert_eq!(estimates.len(), width * height);
        let is_correct = |&(index, estimate): &(usize, &f32)| {
            let expected = self.disparities[usize::from(self.is_foreground((index % width) as isize, index / width))];
            (estimate - expected as f32).abs() <= tolerance
        };
        estimates.iter().enumerate().filter(is_correct).count() as f64 / estimates.len() as f64
    }
}

#[test]
fn matches_built_in_pair_as_accurately_as_semi_global_matching() {
    for seed in 1..=2 {
        let mut run = create_run("photos", &format!("seed={seed}"));
        assert!(run.compute_metrics()["score"] < 0.5);
        run.train_steps(run.total_steps()).unwrap();
        let snapshot = run.build_snapshot();
        assert!(snapshot.metrics["score"] > 0.92, "{:?}", snapshot.metrics);
        assert_eq!(snapshot.warning, None);
    }
}

#[test]
fn subsampled_history_point_approximates_full_metrics() {
    let mut run = create_run("photos", "seed=3");
    run.train_steps(600).unwrap();
    let full = run.compute_metrics();
    run.train_steps(1).unwrap();
    let subsampled = run.compute_history().into_iter().find(|point| point["step"] == 600.0).unwrap();
    for name in ["score", "confirmed"] {
        assert!(
            subsampled[name] != full[name] && (subsampled[name] - full[name]).abs() < 0.03,
            "{subsampled:?} and {full:?}"
        );
    }
}

#[test]
fn learns_brightness_without_local_normalisation() {
    let snapshot = train_run("photos", "preset=brightness").build_snapshot();
    let metrics = &snapshot.metrics;
    assert!(metrics["objective"] > 1.0 && metrics["brightnessCorrelation"] > 0.6, "{metrics:?}");
    assert!(metrics["shiftCorrelation"] < 0.15 && metrics["score"] < 0.25, "{metrics:?}");
    assert!(snapshot.warning.unwrap().contains("brightness"));
}

#[test]
fn trains_on_user_pair_and_generalises_to_other_pairs() {
    let mut run = train_run_on(Scene::SMALL.to_inputs(), FAST_SETTINGS);
    assert!(run.compute_metrics()["score"] > 0.6);
    // The disparities of the last scene are within the search range only after downscaling.
    let other_scenes =
        [Scene { size: [160, 90], disparities: [1, 9] }, Scene { size: [2000, 300], disparities: [20, 90] }];
    for (scene, tolerance) in [Scene::SMALL].iter().chain(&other_scenes).zip([0.5, 0.5, 2.0]) {
        let accuracy = scene.compute_accuracy(tolerance, &run.predict_images(&scene.to_inputs()).unwrap());
        assert!(accuracy > 0.93, "{:?}: {accuracy}", scene.size);
    }

    let sample = run.sample_examples(500);
    let shifts = Array1::from_iter(
        sample.ground_truth.iter().map(|truth| if let TrueValue::Scalar(shift) = truth { *shift } else { f64::NAN }),
    );
    assert!(
        compute_correlation(Array1::from(run.predict_batch(&sample.inputs).unwrap().concat()).view(), shifts.view())
            > 0.85
    );
}

#[test]
fn excludes_right_image_from_training() {
    let [left, _] = Scene::SMALL.render_images();
    let blank = build_inputs([("left", left), ("right", build_image(201, 123, |_, _| 9))]);
    let [mut binocular, mut monocular] =
        [Scene::SMALL.to_inputs(), blank].map(|user_inputs| train_run_on(user_inputs, FAST_SETTINGS));
    assert_eq!(binocular.compute_metrics()["objective"], monocular.compute_metrics()["objective"]);
    assert!(monocular.compute_metrics()["score"] < 0.2 && monocular.build_snapshot().warning.is_some());
}

#[test]
fn handles_side_by_side_swapped_images_and_negative_disparities() {
    let scene = Scene { disparities: [-13, 6], ..Scene::SMALL };
    let [left, right] = scene.render_images();
    let crossed = build_image(402, 123, |x, y| if x < 201 { &right } else { &left }.samples[y * 201 + x % 201]);
    let crossed = build_inputs([("sideBySide", crossed)]);
    let query = format!("{FAST_SETTINGS}&minDisparity=-21&maxDisparity=11");
    let estimates = train_run_on(crossed.clone(), &format!("{query}&swapped=true")).predict_images(&crossed).unwrap();
    assert!(scene.compute_accuracy(0.5, &estimates) > 0.93);
    assert!(estimates == train_run_on(scene.to_inputs(), &query).predict_images(&scene.to_inputs()).unwrap());
}

#[test]
fn downscales_large_image_by_area_averaging() {
    let ramp = build_image(2000, 30, |x, y| (x % 5 * 50 + y % 5) as u8);
    let StereoPair { images: [downscaled, _], original_sizes: [original_size, _], .. } =
        StereoPair::from_images(&ramp, &ramp).unwrap();
    assert_eq!((original_size, downscaled.column_count, downscaled.row_count()), ([2000, 30], 800, 12));
    // An output pixel covers 2.5 input pixels on each axis: 0, 1 and half of 2, or half of 2, 3 and 4.
    for (index, pixel) in downscaled.values.iter().enumerate() {
        let [mean_x, mean_y] = [index % 2, index / 800 % 2].map(|parity| [0.8, 3.2][parity]);
        assert!((pixel - (50.0 * mean_x + mean_y)).abs() < 1e-3);
    }
}

#[test]
fn gives_finite_metrics_for_blank_tiny_and_thin_images() {
    for [width, height] in [[16, 16], [17, 20_000], [20_000, 17]] {
        let blank = build_inputs(["left", "right"].map(|name| (name, build_image(width, height, |_, _| 255))));
        let mut run = train_run_on(blank.clone(), "steps=10&cases=50");
        assert!(run.build_snapshot().metrics.values().all(|value| value.is_finite()));
        assert_eq!(run.compute_metrics()["score"], 0.0);
        assert!(run.predict_images(&blank).unwrap().iter().all(|disparity| disparity.is_finite()));
    }
}

#[test]
fn rejects_invalid_input_with_specific_message() {
    let build_blank = |width, height| build_image(width, height, |_, _| 0);
    let mut run = try_create_run_on(Scene::SMALL.to_inputs(), "cases=10").unwrap();
    for (user_inputs, expected) in [
        (
            build_inputs([("left", build_blank(40, 30)), ("right", build_blank(30, 40))]),
            "40 x 30 and the right is 30 x 40",
        ),
        (build_inputs([("left", build_blank(40, 30))]), "give both"),
        (
            build_inputs([
                ("left", build_blank(40, 30)),
                ("right", build_blank(40, 30)),
                ("sideBySide", build_blank(80, 30)),
            ]),
            "alone",
        ),
        (build_inputs([("sideBySide", build_blank(20, 30))]), "10 x 30, and must be at least 16"),
        (UserInputs([("left".into(), InputData::Text("a cat".into()))].into()), "must be an image"),
    ] {
        for error in [run.predict_images(&user_inputs).err(), try_create_run_on(user_inputs, "").err()] {
            assert!(error.as_ref().is_some_and(|error| error.to_string().contains(expected)), "{error:?}");
        }
    }
    let message = try_create_run("photos", "minDisparity=70").err().unwrap().to_string();
    assert!(message.starts_with("\"maxDisparity\" must be more than minDisparity"), "{message}");
}

#[test]
fn resumes_exactly_during_training_and_inference() {
    let [mut uninterrupted, mut resumed] =
        [0; 2].map(|_| try_create_run_on(Scene::SMALL.to_inputs(), "steps=200&cases=500&noise=2").unwrap());
    for step_count in [77, 123, 1, 333, 400, 266, 50] {
        resumed.train_steps(step_count).unwrap();
        let expected = format!("{:?}", resumed.build_snapshot());
        resumed = BlockingRun::load(&resumed.save(), BackendChoice::Cpu).unwrap();
        assert!(expected == format!("{:?}", resumed.build_snapshot()));
    }
    uninterrupted.train_steps(resumed.step()).unwrap();
    assert!(uninterrupted.save() == resumed.save());
}
