//! Tests of the GPU back end in a real browser. They run in a dedicated worker, as training does, and fail if there is
//! no WebGPU adapter.

#![cfg(target_arch = "wasm32")]

mod dense_inference;
mod faults;
mod golden;
mod kernels;
mod runs;
mod support;
mod training;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_dedicated_worker);
