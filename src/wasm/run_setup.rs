//! The configuration of a run, for JavaScript.

use std::collections::BTreeMap;

use serde::Serialize;
use tsify::Tsify;

use super::image::{DecodedImage, JsImageCollection};
use crate::playground::{inputs::InputData, params::Values, run::Run};

/// The experiment, settings and user inputs from which a run was created.
#[derive(Serialize, Tsify)]
pub struct RunSetup {
    /// The experiment's id.
    experiment: &'static str,
    /// The value of every parameter.
    #[tsify(type = "Record<string, Value>")]
    values: Values,
    /// The values that differ from the preset's or the defaults.
    #[serde(rename = "chosen")]
    #[tsify(type = "Record<string, Value>")]
    overrides: Values,
    #[serde(rename = "data")]
    #[tsify(type = "Record<string, string | DecodedImage | ImageCollection>")]
    user_inputs: BTreeMap<String, JsInputData>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsInputData {
    Text(String),
    Image(DecodedImage),
    ImageCollection(JsImageCollection),
}

impl From<&InputData> for JsInputData {
    fn from(input: &InputData) -> Self {
        match input {
            InputData::Text(text) => Self::Text(text.clone()),
            InputData::Image(image) => Self::Image(image.into()),
            InputData::ImageCollection(collection) => Self::ImageCollection((&**collection).into()),
        }
    }
}

impl From<&Run> for RunSetup {
    fn from(run: &Run) -> Self {
        Self {
            experiment: run.experiment_id(),
            values: run.settings().values().clone(),
            overrides: run.settings().overrides().clone(),
            user_inputs: run.user_inputs().0.iter().map(|(name, input)| (name.clone(), input.into())).collect(),
        }
    }
}
