//! A selection of the native checks of the kernels, for the browsers' own shader compilers.

#[path = "../engine/gpu_checks.rs"]
mod gpu_checks;
#[path = "../engine/support.rs"]
#[expect(dead_code, reason = "only the native tests use some of it")]
mod support;

use gpu_checks::GpuChecker;
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen_test]
async fn random_programs_match_the_reference() {
    let gpu = GpuChecker::open().await;
    // The first resamples images, and the second gathers rows.
    for seed in 0..2 {
        gpu.check_random_program(seed).await;
    }
}

#[wasm_bindgen_test]
async fn convolutions_match_the_reference() {
    let gpu = GpuChecker::open().await;
    gpu.check_convolution((9, [14, 13, 8], [3, 2, 1], 12)).await;
    gpu.check_convolution((7, [11, 12, 3], [5, 2, 2], 9)).await;
}

#[wasm_bindgen_test]
async fn inverses_and_log_determinants_match_the_reference() {
    GpuChecker::open().await.check_elimination(2, 19).await;
}

#[wasm_bindgen_test]
async fn extreme_arguments_match_the_reference() {
    GpuChecker::open().await.check_extreme_arguments(1).await;
}

#[wasm_bindgen_test]
async fn vectorised_stages_match_the_reference() {
    let gpu = GpuChecker::open().await;
    gpu.check_vectorised_expressions().await;
    gpu.check_vectorised_gather().await;
    gpu.check_extreme_arguments(1024).await;
}

#[wasm_bindgen_test]
async fn results_do_not_depend_on_how_runs_are_divided_into_calls() {
    GpuChecker::open().await.check_division_into_calls().await;
}
