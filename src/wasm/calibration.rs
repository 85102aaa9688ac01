//! Connects calibration to JavaScript's clock, and to a map that the caller shares with its other threads.

use std::rc::Rc;

use js_sys::Map;
use wasm_bindgen::prelude::*;

use super::profiler::now;
use crate::backend::calibration::{CalibrationHost, set_calibration_host};

struct JsHost {
    json_by_key: Map,
}

impl CalibrationHost for JsHost {
    fn read_clock(&self) -> f64 {
        now() / 1000.0
    }

    fn load_calibration(&self, key: &str) -> Option<String> {
        self.json_by_key.get(&key.into()).as_string()
    }

    fn store_calibration(&self, key: &str, json: &str) {
        self.json_by_key.set(&key.into(), &json.into());
    }
}

/// Makes this instance read and write its calibrations in `json_by_key`.
#[wasm_bindgen(js_name = setCalibrationStore)]
pub fn set_calibration_store(json_by_key: Map) {
    set_calibration_host(Rc::new(JsHost { json_by_key }));
}
