//! Compares dense inference on the GPU with the CPU's.

use coherence_playground::{
    backend::{BackendChoice, BackendKind, dense_inference::DenseInferenceRequest},
    data::{ByteImage, StandardScaler},
    math::{blur::apply_gaussian_blur, random::sample_normal},
    network::{
        Activation::{Relu, Sigmoid, Tanh},
        Architecture,
    },
    playground::{
        inputs::{InputData, UserInputs},
        run::Run,
        views::View,
    },
};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{
    NetworkFixture, PropertyStub, assert_close, assert_runs_on_gpu, capture_devices, create_architecture,
    create_run_options, create_test_rng, train_run_on_gpu,
};

fn sample_noise(count: usize, seed: u32) -> Vec<f32> {
    let mut rng = create_test_rng(seed);
    (0..count).map(|_| sample_normal(&mut rng) as f32).collect()
}

/// The CPU kernel has no `disparity_count`, so it computes one map per disparity, from a shifted right image.
async fn assert_map_matches_cpu(
    architecture: Architecture,
    [width, height]: [usize; 2],
    disparity_count: Option<usize>,
) {
    let fixture = NetworkFixture::sample(architecture.clone(), &mut create_test_rng(10));
    let [left, right] = [11, 12].map(|seed| sample_noise(width * height, seed));
    let [mean, scale] = [13, 14].map(|seed| sample_noise(architecture.input_size(), seed).into());
    let scaler = StandardScaler { mean, scale };
    let mut request = DenseInferenceRequest::new(&architecture, &fixture.weights, &scaler, [&left, &right], width);
    request.disparity_count = disparity_count;
    let mut backend = fixture.create_gpu_backend().await.unwrap();
    let actual = backend.as_compiled().unwrap().try_compute_map_on_gpu(&request).await;
    let actual = actual.unwrap_or_else(|| panic!("the GPU failed: {:?}", backend.fallback_reason()));
    let actual = Vec::from_iter(actual.into_iter().map(f64::from));

    let compute_cpu_map = |disparity| {
        let mut shifted = right.clone();
        shifted.rotate_right(disparity);
        DenseInferenceRequest::new(&architecture, &fixture.weights, &scaler, [&left, &shifted], width).run_on_cpu()
    };
    let maps = Vec::from_iter((0..disparity_count.unwrap_or(1)).map(compute_cpu_map));
    let map_width = width + 1 - request.patch_size();
    let valid_pixels = (0..maps[0].len()).filter(|pixel| pixel % map_width >= maps.len() - 1);
    let expected = Vec::from_iter(valid_pixels.flat_map(|pixel| maps.iter().map(move |map| f64::from(map[pixel]))));
    assert_close(&actual, &expected, 1e-4, &format!("{architecture:?} with disparity_count {disparity_count:?}"));
}

#[wasm_bindgen_test]
async fn output_maps_match_cpu() {
    assert_map_matches_cpu(create_architecture(1, true, &[2, 1], Tanh), [1, 1], None).await;
    assert_map_matches_cpu(create_architecture(1, true, &[18, 7, 5, 2], Sigmoid), [23, 11], None).await;
    assert_map_matches_cpu(create_architecture(1, true, &[32, 48, 1], Relu), [70, 40], None).await;
    assert_map_matches_cpu(create_architecture(1, true, &[50, 32, 1], Relu), [45, 12], Some(24)).await;
    assert_map_matches_cpu(create_architecture(1, true, &[18, 5, 1], Relu), [13, 4], Some(4)).await;
}

/// Counts kernel dispatches in the JavaScript global `dispatchCount`.
fn count_dispatches() -> PropertyStub {
    js_sys::eval("globalThis.dispatchCount = 0").unwrap();
    let replacement = "function (...args) { dispatchCount++; original.apply(this, args); }";
    PropertyStub::new("GPUComputePassEncoder.prototype", "dispatchWorkgroups", replacement)
}

/// Asserts that a kernel was dispatched since the last call, and that `run` is still on the GPU.
fn assert_gpu_was_used(run: &Run) {
    assert!(js_sys::eval("dispatchCount").unwrap().as_f64().unwrap() > 0.0);
    js_sys::eval("dispatchCount = 0").unwrap();
    assert_runs_on_gpu(run);
}

/// Two runs with the same weights, one on each back end.
struct RunPair {
    cpu: Run,
    gpu: Run,
}

impl RunPair {
    /// Trains for `settings["steps"]` steps on the CPU, and loads the result on the GPU.
    async fn train(id: &str, settings: Value, user_inputs: UserInputs) -> Self {
        let step_count = settings["steps"].as_u64().unwrap() as usize;
        let mut options = create_run_options(BackendChoice::Cpu);
        options.user_inputs = user_inputs;
        let mut cpu = Run::create(id, &serde_json::from_value(settings).unwrap(), options).await.unwrap();
        cpu.train_steps(step_count).await.unwrap();
        let gpu = Run::load(&cpu.save().await, create_run_options(BackendChoice::Gpu)).await.unwrap();
        Self { cpu, gpu }
    }

    async fn train_painting() -> Self {
        Self::train("painting", json!({ "steps": 10, "cases": 200, "units": 8 }), UserInputs::default()).await
    }

    async fn set_painted_word(&mut self, word: &str) {
        for run in [&mut self.cpu, &mut self.gpu] {
            run.set_test_parameters(&serde_json::from_value(json!({ "word": word })).unwrap()).unwrap();
            run.build_snapshot().await;
        }
    }

    /// Returns the fraction of a raster panel's pixels that differ by more than one palette level.
    async fn compute_mismatch_fraction(&mut self, panel_id: &str) -> f64 {
        let expected = read_pixels(&mut self.cpu, panel_id).await;
        let actual = read_pixels(&mut self.gpu, panel_id).await;
        assert_eq!(actual.len(), expected.len());
        assert!(expected.iter().any(|pixel| pixel.abs_diff(expected[0]) > 10), "the map is almost constant");
        expected.iter().zip(&actual).filter(|(a, b)| a.abs_diff(**b) > 1).count() as f64 / actual.len() as f64
    }
}

async fn read_pixels(run: &mut Run, panel_id: &str) -> Vec<u8> {
    match run.build_snapshot().await.panels.into_iter().find(|panel| panel.id == panel_id).unwrap().view {
        View::Raster(raster) => raster.pixels,
        _ => panic!("the panel {panel_id} is not a raster"),
    }
}

#[wasm_bindgen_test]
async fn painting_map_matches_cpu_after_each_edit() {
    let _stub = count_dispatches();
    let mut runs = RunPair::train_painting().await;
    for word in ["DEPTH", "GPU"] {
        runs.set_painted_word(word).await;
        assert_gpu_was_used(&runs.gpu);
        assert_eq!(runs.compute_mismatch_fraction("map").await, 0.0);
    }
    let expected = runs.cpu.compute_metrics().await["score"];
    let actual = runs.gpu.compute_metrics().await["score"];
    assert!((actual - expected).abs() < 1e-5, "the score is {actual}, expected {expected}");
}

#[wasm_bindgen_test]
async fn painting_map_falls_back_to_the_cpu_after_device_loss() {
    let _stub = capture_devices();
    let mut runs = RunPair::train_painting().await;
    js_sys::eval("device.destroy()").unwrap();
    runs.set_painted_word("LOST").await;
    let report = runs.gpu.backend_report();
    assert!(report.kind == BackendKind::Cpu && report.reason.contains("lost"), "{report:?}");
    assert_eq!(runs.compute_mismatch_fraction("map").await, 0.0);
}

/// A stereo pair of random texture, with a disparity of 3 px in its upper half and 9 px in its lower half.
/// It is large enough for the matcher to process it in two bands of rows.
fn generate_stereo_pair() -> UserInputs {
    let (width, height) = (301, 211);
    let texture = apply_gaussian_blur(&sample_noise(2 * width * height, 15), 2 * width, 0.7);
    let render_view = |view_index: usize| {
        let render_pixel = |index: usize| {
            let (x, y) = (index % width, index / width);
            let disparity = if 2 * y < height { 3 } else { 9 };
            (128.0 + 100.0 * texture[2 * width * y + x + view_index * disparity]) as u8
        };
        InputData::Image(ByteImage {
            width,
            channel_count: 1,
            samples: (0..width * height).map(render_pixel).collect(),
        })
    };
    UserInputs([("left".into(), render_view(0)), ("right".into(), render_view(1))].into())
}

/// Rounding can change the choice between two disparities of equal cost, so a few pixels may differ.
#[wasm_bindgen_test]
async fn photo_disparities_match_cpu() {
    let _stub = count_dispatches();
    let settings =
        json!({ "steps": 300, "cases": 3000, "batch": 128, "units": 14, "minDisparity": -3, "maxDisparity": 12 });
    let mut runs = RunPair::train("photos", settings, generate_stereo_pair()).await;
    for step_count in [0, 600, 400] {
        runs.cpu.train_steps(step_count).await.unwrap();
        train_run_on_gpu(&mut runs.gpu, step_count).await;
        assert_gpu_was_used(&runs.gpu);
        let fraction = runs.compute_mismatch_fraction("depth").await;
        assert!(fraction < 1e-3, "a fraction {fraction} of the map differs at step {}", runs.gpu.step());
    }
    let expected = runs.cpu.predict_images(&generate_stereo_pair()).await.unwrap();
    let actual = runs.gpu.predict_images(&generate_stereo_pair()).await.unwrap();
    assert_gpu_was_used(&runs.gpu);
    assert_eq!(actual.len(), expected.len());
    let mismatch_count = expected.iter().zip(&actual).filter(|(a, b)| (*a - *b).abs() > 1e-4).count();
    assert!(mismatch_count < actual.len() / 1000, "{mismatch_count} pixels differ");
}
