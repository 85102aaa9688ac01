//! Serialisers that give JavaScript a typed array in place of an array of numbers.

use serde::Serializer;

macro_rules! define_serialiser {
    ($name:ident, $element:ty, $array:ident) => {
        pub(super) fn $name<S: Serializer>(values: &[$element], serializer: S) -> Result<S::Ok, S::Error> {
            cfg_select! {
                target_arch = "wasm32" => {
                    serde_wasm_bindgen::preserve::serialize(&js_sys::$array::from(values), serializer)
                }
                _ => serializer.collect_seq(values),
            }
        }
    };
}

define_serialiser!(serialise_as_float32_array, f32, Float32Array);
define_serialiser!(serialise_as_float64_array, f64, Float64Array);
define_serialiser!(serialise_as_uint32_array, u32, Uint32Array);
