//! The JavaScript bindings. They convert values and hold no other logic.

mod array;
#[cfg(feature = "gpu")]
mod backend_comparison;
mod benchmark;
mod calibration;
mod catalogue;
#[cfg(feature = "gpu")]
mod convolution_benchmark;
mod em_benchmark;
mod file_readers;
mod formula;
mod image;
mod model;
mod operations;
mod options;
mod profiler;
mod run;
mod run_setup;
mod table;

use js_sys::{Array, Object};
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::playground::params::{Value, Values};

#[wasm_bindgen(typescript_custom_section)]
const METRICS_TYPE: &str =
    "export type Metrics = { step: number; objective: number; score: number; [name: string]: number };";

#[wasm_bindgen(start)]
fn install_panic_hook() {
    console_error_panic_hook::set_once();
}

/// Serialises `value`. Maps become plain objects, at any depth.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true))?)
}

/// As [`to_js`], with the generated TypeScript type of `T`.
fn to_typed_js<T: Serialize + Tsify>(value: &T) -> Result<Ts<T>, JsError> {
    Ok(Ts::new_unchecked(to_js(value)?))
}

/// Returns the enumerable properties of `object` whose value is not `undefined`.
fn collect_defined_entries(object: &Object) -> Vec<(String, JsValue)> {
    let entries = Object::entries(object).into_iter().map(JsCast::unchecked_into::<Array>);
    let entries = entries.map(|entry| (entry.get(0).as_string().unwrap_or_default(), entry.get(1)));
    entries.filter(|(_, value)| !value.is_undefined()).collect()
}

/// Converts parameter values. A value of any other type becomes JSON text, which validation then accepts or rejects
/// by the parameter's name.
fn to_values(object: &Object) -> Values {
    let to_value = |value: JsValue| {
        let to_json = || js_sys::JSON::stringify(&value).ok().and_then(|json| json.as_string()).unwrap_or_default();
        (value.as_bool().map(Value::Switch))
            .or_else(|| value.as_f64().map(Value::Number))
            .unwrap_or_else(|| Value::Text(value.as_string().unwrap_or_else(to_json)))
    };
    collect_defined_entries(object).into_iter().map(|(key, value)| (key, to_value(value))).collect()
}
