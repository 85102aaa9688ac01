//! The preview of a user's table, for JavaScript.

use js_sys::Object;
use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::{to_typed_js, to_values};
use crate::playground::experiments::{self, TablePreview};

/// Describes how `senses` reads the CSV `text` with `requested_values`.
#[wasm_bindgen(js_name = previewTable)]
pub async fn preview_table(text: String, requested_values: Object) -> Result<Ts<TablePreview>, JsError> {
    to_typed_js(&experiments::preview_table(&text, &to_values(&requested_values)).await?)
}
