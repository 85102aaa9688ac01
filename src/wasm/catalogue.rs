//! The list of experiments, and validation of their settings, for JavaScript.

use js_sys::Object;
use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{to_typed_js, to_values};
use crate::playground::{
    experiments::{EXPERIMENT_IDS, load_spec},
    formula_editing::resolve_with_constants,
    inputs::InputSpec,
    params::{Param, Preset, Values},
    spec::{ExperimentSpec, Paper},
};

/// An experiment's metadata and parameters.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ExperimentInfo {
    id: &'static str,
    title: &'static str,
    chapter: &'static str,
    summary: &'static str,
    /// The name of each preset.
    presets: Vec<&'static str>,
    preset_details: Vec<Preset>,
    params: Vec<Param>,
    /// The user files that the experiment accepts in `data`.
    #[serde(rename = "slots")]
    inputs: Vec<InputSpec>,
    paper: Paper,
}

impl From<ExperimentSpec> for ExperimentInfo {
    fn from(
        ExperimentSpec { id, title, chapter, summary, params, presets, inputs, paper, .. }: ExperimentSpec,
    ) -> Self {
        let preset_names = presets.iter().map(|preset| preset.name).collect();
        Self { id, title, chapter, summary, presets: preset_names, preset_details: presets, params, inputs, paper }
    }
}

/// Validated settings.
#[derive(Serialize, Tsify)]
pub struct Setup {
    /// The value of every parameter.
    #[tsify(type = "Record<string, Value>")]
    values: Values,
    /// The values that differ from the preset's or the defaults.
    #[serde(rename = "chosen")]
    #[tsify(type = "Record<string, Value>")]
    overrides: Values,
}

/// Describes every experiment. This loads every wasm chunk, so the build calls it once and stores the result.
#[wasm_bindgen(js_name = experiments)]
pub async fn list_experiments() -> Result<Vec<Ts<ExperimentInfo>>, JsError> {
    let mut infos = Vec::new();
    for id in EXPERIMENT_IDS {
        infos.push(to_typed_js(&ExperimentInfo::from(load_spec(id).await?))?);
    }
    Ok(infos)
}

/// Validates `requested_values` for the experiment `id`, and fills in the remaining parameters.
#[wasm_bindgen(js_name = resolveSettings)]
pub async fn resolve_settings(id: String, requested_values: Object) -> Result<Ts<Setup>, JsError> {
    let settings = resolve_with_constants(&load_spec(&id).await?, &to_values(&requested_values)).await?;
    to_typed_js(&Setup { values: settings.values().clone(), overrides: settings.overrides().clone() })
}
