//! The painting experiment: its font and pen, dense inference, and the predicted depth map.

use coherence_playground::{
    backend::{cpu::BatchWorkspace, dense_inference::DenseInferenceRequest},
    data::{Inputs, PenStroke, StandardScaler},
    datasets::{
        dot_field::DotField,
        painting::{Background, DepthMap, HEIGHT, WIDTH},
    },
    math::{blur::apply_gaussian_blur, random::sample_normal, statistics::compute_correlation},
    network::{Activation, Architecture},
    playground::views::{RasterView, View},
};
use ndarray::Array1;
use proptest::prelude::*;

use crate::support::{
    BlockingRun, assert_close, assert_resumes_exactly, create_proptest_config, create_run, create_test_rng,
    parse_query, train_run,
};

fn read_view(run: &mut BlockingRun, panel_id: &str) -> View {
    run.build_snapshot().panels.into_iter().find(|panel| panel.id == panel_id).unwrap().view
}

fn unwrap_raster(view: View) -> RasterView {
    let View::Raster(raster) = view else { panic!("the view is not a raster") };
    raster
}

fn read_pixels(run: &mut BlockingRun, panel_id: &str) -> Vec<u8> {
    unwrap_raster(read_view(run, panel_id)).pixels
}

fn correlate_pixels<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> f64 {
    let [a, b] = [a, b].map(|pixels| Array1::from_iter(pixels.iter().map(|&pixel| pixel.into())));
    compute_correlation(a.view(), b.view())
}

fn correlate_map_with_painting(run: &mut BlockingRun) -> f64 {
    correlate_pixels(&read_pixels(run, "map"), &read_pixels(run, "painting"))
}

/// Returns the heights of `text` on a flat background.
fn render_text(text: &str) -> Vec<f32> {
    let mut depth_map = DepthMap::new(Background::Flat);
    depth_map.draw_text(text);
    depth_map.heights
}

#[test]
fn trained_map_correlates_positively_with_the_painting() {
    for seed in 1..=3 {
        let query = format!("seed={seed}");
        assert!(correlate_map_with_painting(&mut create_run("painting", &query)).abs() < 0.4);
        let mut run = train_run("painting", &query);
        assert!(run.compute_metrics()["score"] > 0.93, "{query}");
        assert!(correlate_map_with_painting(&mut run) > 0.93, "{query}");
    }
}

#[test]
fn score_is_measured_on_the_raised_square_for_any_painting() {
    let mut run = train_run("painting", "steps=600&word=HI&strokes=_AAzz&testDensity=0.05");
    let score = run.compute_metrics()["score"];
    run.set_test_parameters(&parse_query("word=&strokes=&ground=square&testDensity=0.3")).unwrap();
    assert_eq!(run.build_snapshot().metrics["score"], score);
    // The palette clamps depths to its range, which removes some noise.
    assert_close([&correlate_map_with_painting(&mut run)], [&score], 0.015);
    let reference_metrics = run.build_snapshot().reference_metrics;
    assert_close([&reference_metrics.last().unwrap().value], [&score], 1e-5);
}

#[test]
fn control_presets_do_not_learn_depth() {
    for preset in ["nothingShared", "linear", "oneEye"] {
        let metrics = train_run("painting", &format!("preset={preset}")).compute_metrics();
        assert!(metrics["score"] < 0.35, "{preset}: {metrics:?}");
        assert!(metrics["objective"] < 0.1, "{preset}: {metrics:?}");
    }
}

#[test]
fn run_with_word_and_strokes_resumes_exactly() {
    assert_resumes_exactly("painting", "cases=100&steps=700&units=6&word=a b&strokes=_AAzz");
}

#[test]
fn viewing_modes_show_the_same_images_and_neither_image_reveals_the_painting() {
    let mut run = create_run("painting", "viewing=wiggle");
    let View::Animation(animation) = read_view(&mut run, "stereogram") else { panic!("the view is not an animation") };
    let [left, right] = [0, 1].map(|index| unwrap_raster(animation.frames[index].clone()).pixels);
    let painting = read_pixels(&mut run, "painting");
    assert!(left != right);
    assert!(correlate_pixels(&left, &painting).abs() < 0.05 && correlate_pixels(&right, &painting).abs() < 0.05);

    run.set_test_parameters(&parse_query("viewing=sideBySide")).unwrap();
    let side_by_side = unwrap_raster(read_view(&mut run, "stereogram"));
    for (y, row) in side_by_side.pixels.chunks(side_by_side.width).enumerate() {
        assert!(row.starts_with(&left[y * WIDTH..][..WIDTH]) && row.ends_with(&right[y * WIDTH..][..WIDTH]));
    }

    run.set_test_parameters(&parse_query("viewing=redCyan")).unwrap();
    for (index, colour) in read_pixels(&mut run, "stereogram").into_iter().enumerate() {
        assert_eq!([colour / 16, colour % 16], [left[index] / 16, right[index] / 16]);
    }
}

#[test]
fn near_surface_is_shifted_left_in_the_right_image() {
    let near_plane = DepthMap { heights: vec![1.0; WIDTH * HEIGHT] };
    let field = DotField { density: 0.3, blur_std: 0.7 };
    let [left, right] = near_plane.render_stereogram(&field, 1, &mut create_test_rng(1));
    assert!(correlate_pixels(&left[1..WIDTH], &right[..WIDTH - 1]) > 0.9999);
}

#[test]
fn glyphs_are_distinct_and_missing_ones_are_reported_outside_a_browser() {
    let characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,'-+!?♥ ".chars();
    let images = Vec::from_iter(characters.map(|character| render_text(&character.to_string())));
    for (index, image) in images.iter().enumerate() {
        assert!(!images[..index].contains(image), "glyph {index}");
    }
    assert!(render_text("café") == render_text("CAF"));
    assert!(create_run("painting", "word=café").build_snapshot().warning.unwrap().contains("without “é”"));
    assert_eq!(create_run("painting", "word=Hello, 3D!").build_snapshot().warning, None);
}

#[test]
fn stroke_sets_heights_only_along_its_path() {
    let mut depth_map = DepthMap::new(Background::Flat);
    let background = f64::from(depth_map.heights[0]);
    depth_map.draw_stroke(&PenStroke { ink: 1.0, points: vec![[0.25, 0.5], [0.5, 0.5], [0.75, 0.5]] });
    depth_map.draw_stroke(&PenStroke { ink: 0.25, points: vec![[0.5, 0.5]] });
    // Coordinates are in eighths of the canvas.
    let actual = [[2, 4], [4, 4], [6, 4], [1, 4], [3, 3]]
        .map(|[x, y]| f64::from(depth_map.heights[y * HEIGHT / 8 * WIDTH + x * WIDTH / 8]));
    assert_close(&actual, &[1.0, -0.5, 1.0, background, background], 1e-3);
}

#[test]
fn blur_maps_an_impulse_to_a_gaussian_and_preserves_a_constant_image() {
    let mut impulse = vec![0.0; 21 * 15];
    impulse[7 * 21 + 10] = 1.0;
    for (index, actual) in apply_gaussian_blur(&impulse, 21, 1.5).into_iter().enumerate() {
        let squared_distance = ((index % 21) as f32 - 10.0).powi(2) + ((index / 21) as f32 - 7.0).powi(2);
        assert!((actual - (-squared_distance / 4.5).exp() / (4.5 * std::f32::consts::PI)).abs() < 1e-4);
    }
    assert!(apply_gaussian_blur(&[2.0; 6], 3, 4.0).iter().all(|pixel| (pixel - 2.0).abs() < 1e-5));
}

proptest! {
    #![proptest_config(create_proptest_config(24))]

    #[test]
    fn dense_inference_matches_inference_on_extracted_patches(
        patch_size in 1..6usize, map_width in 1..30usize, map_height in 1..9usize, seed: u32,
    ) {
        let mut rng = create_test_rng(seed);
        let [image_width, image_height] = [map_width, map_height].map(|length| length + patch_size - 1);
        let patch_area = patch_size * patch_size;
        let input_size = 2 * patch_area;
        let architecture = Architecture {
            module_count: 1,
            has_shared_weights: true,
            layer_sizes: vec![input_size, 5, 1],
            activation: Activation::Tanh,
        };
        let weights = architecture.sample_initial_weights(&mut rng).to_vec();
        let mut sample_noise = |count| Vec::from_iter((0..count).map(|_| sample_normal(&mut rng) as f32));
        let images = [0, 1].map(|_| sample_noise(image_width * image_height));
        let scaler = StandardScaler { mean: sample_noise(input_size).into(), scale: sample_noise(input_size).into() };

        let patches = Inputs::from_shape_fn((map_width * map_height, 1, input_size), |(patch_index, _, input_index)| {
            let x = patch_index % map_width + input_index % patch_size;
            let y = patch_index / map_width + input_index % patch_area / patch_size;
            images[input_index / patch_area][y * image_width + x]
        });
        let mut workspace = BatchWorkspace::from_inputs(&architecture, scaler.transform(patches).view());
        let expected = workspace.compute_outputs(&weights);
        let [left, right] = &images;
        let request = DenseInferenceRequest::new(&architecture, &weights, &scaler, [left, right], image_width);
        assert_close(&Vec::from_iter(request.run_on_cpu().into_iter().map(f64::from)), &expected, 1e-6);
    }

    #[test]
    fn any_word_fits_within_the_canvas(word in "[ -~é♥]{0,14}") {
        for (index, height) in render_text(&word).into_iter().enumerate() {
            let is_on_edge = [0, WIDTH - 1].contains(&(index % WIDTH)) || [0, HEIGHT - 1].contains(&(index / WIDTH));
            prop_assert!(height.abs() <= 1.0 && (!is_on_edge || height < -0.89));
        }
    }
}
