//! Connects the profiler to JavaScript's clock, for `npm run bench`.

use wasm_bindgen::prelude::*;

use crate::math::profiler;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    pub(super) fn now() -> f64;
}

/// Starts attributing time to phases.
#[wasm_bindgen(js_name = startStopwatch)]
pub fn start_profiling() {
    profiler::start_profiling(now);
}

/// Returns the milliseconds spent in data generation, training, evaluation and visualisation.
#[wasm_bindgen(js_name = readStopwatch)]
pub fn get_phase_durations() -> Vec<f64> {
    profiler::get_phase_durations().into()
}
