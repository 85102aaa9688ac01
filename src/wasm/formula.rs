//! The formula editor's export. Its code is in the chunk `formulas`.

use js_sys::Object;
use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::{to_js, to_values};
use crate::{
    lazy_load::load_on_demand,
    playground::{
        experiments::load_spec,
        formula_editing::{self, FormulaReference, FormulaReport},
        params::Values,
        spec::ExperimentSpec,
    },
};

/// Checks `text` as the value of the formula parameter `name`, in the experiment `id` with `requested_values`.
#[wasm_bindgen(js_name = inspectFormula)]
pub async fn inspect_formula(
    id: String,
    requested_values: Object,
    name: String,
    text: String,
) -> Result<Ts<FormulaReport>, JsError> {
    query_formula(&id, &requested_values, &name, Some(&text)).await.map(Ts::new_unchecked)
}

/// Lists the templates and predefined names of the same parameter.
#[wasm_bindgen(js_name = buildFormulaReference)]
pub async fn build_formula_reference(
    id: String,
    requested_values: Object,
    name: String,
) -> Result<Ts<FormulaReference>, JsError> {
    query_formula(&id, &requested_values, &name, None).await.map(Ts::new_unchecked)
}

async fn query_formula(id: &str, values: &Object, name: &str, text: Option<&str>) -> Result<JsValue, JsError> {
    type QueryFn = fn(&ExperimentSpec, &Values, &str, Option<&str>) -> Result<JsValue, JsError>;
    let spec = load_spec(id).await?;
    load_on_demand!(formulas, answer_query, QueryFn).await?(&spec, &to_values(values), name, text)
}

/// Returns the report on `text`, or without one, the reference.
fn answer_query(spec: &ExperimentSpec, values: &Values, name: &str, text: Option<&str>) -> Result<JsValue, JsError> {
    let context = formula_editing::get_formula_context(spec, &spec.resolve_settings(values)?, name)?;
    match text {
        Some(text) => to_js(&formula_editing::inspect_formula(text, &context)),
        None => to_js(&formula_editing::build_formula_reference(context)),
    }
}
