//! Conversion of arrays and files from and to JavaScript.

use js_sys::{Float32Array, Float64Array, Uint8Array};
use ndarray::{ArrayD, ArrayViewD};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::data::InputArray;

/// A row-major array, in one of the element types that the core computes with.
#[derive(Serialize, Deserialize, Tsify)]
pub struct CoreArray {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint8Array | Float32Array | Float64Array")]
    data: JsValue,
    shape: Vec<usize>,
}

impl CoreArray {
    /// Copies the elements into wasm memory.
    pub fn into_input_array(self) -> Result<InputArray<'static>, JsError> {
        let Self { data, shape } = self;
        Ok(if let Some(data) = data.dyn_ref::<Uint8Array>() {
            ArrayD::from_shape_vec(shape, data.to_vec())?.into()
        } else if let Some(data) = data.dyn_ref::<Float32Array>() {
            ArrayD::from_shape_vec(shape, data.to_vec())?.into()
        } else {
            ArrayD::from_shape_vec(shape, data.unchecked_ref::<Float64Array>().to_vec())?.into()
        })
    }

    fn from_view<T: Clone>(array: ArrayViewD<T>, copy_elements: fn(&[T]) -> JsValue) -> Self {
        let data = copy_elements(array.as_standard_layout().as_slice().expect("the layout is standard"));
        Self { data, shape: array.shape().into() }
    }
}

impl From<InputArray<'_>> for CoreArray {
    fn from(array: InputArray) -> Self {
        match array {
            InputArray::U8(array) => Self::from_view(array.view(), |elements| Uint8Array::from(elements).into()),
            InputArray::F32(array) => Self::from_view(array.view(), |elements| Float32Array::from(elements).into()),
            InputArray::F64(array) => Self::from_view(array.view(), |elements| Float64Array::from(elements).into()),
        }
    }
}

/// The contents of a file.
#[derive(Serialize, Deserialize, Tsify)]
pub struct FileBytes {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint8Array")]
    pub bytes: Uint8Array,
}

impl From<Vec<u8>> for FileBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes[..].into() }
    }
}
