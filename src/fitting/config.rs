//! The options of a fit, and their limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::{Map, Value};

use crate::{
    backend::BackendChoice,
    data::Augmentation,
    error::{Error, Result},
    network::LayerSpec,
    objectives::LossName,
};

const MAX_AUGMENTATION_COUNT: usize = 64;

/// How to fit a model. An option that is `None` takes a default, which depends on the data set and the objective.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelConfig {
    /// The loss to minimise. The default is `imax`.
    pub objective: Option<ObjectiveSpec>,
    /// New values for the named constants of the objective's formula.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, number>"))]
    pub constants: BTreeMap<String, f64>,
    /// The length of an embedding, from 1 to 1,024.
    pub output_size: Option<usize>,
    /// The hidden layers of an encoder. A dense output layer follows them.
    pub layers: Option<Layers>,
    /// Random changes to each view of an image.
    pub augmentations: Option<Vec<Augmentation>>,
    /// Images with a longer side are reduced to it. The default is 32, or no reduction with `patch_size`.
    pub image_size: Option<usize>,
    /// Makes the views of an image two adjacent patches of this side, as Becker did, in place of the whole image twice.
    /// The model then encodes the patch at the centre of an image.
    pub patch_size: Option<usize>,
    /// The time steps of a series in one input, up to 10,000.
    pub window_size: Option<usize>,
    /// The greatest number of time steps between two frames, or between the starts of two windows, up to 1,000,000.
    pub max_lag: Option<usize>,
    /// Whether sequences of frames are split at abrupt changes. The default is to do so unless `max_lag` is set.
    pub detect_cuts: Option<bool>,
    /// Whether the embeddings of a series are smoothed over time, each as much as cross-validation selects. The default
    /// is `true`, unless `window_size` is set.
    pub smooth_outputs: Option<bool>,
    /// The number of optimiser steps, up to 100,000,000. Setting it turns early stopping off. Either way, the model has
    /// the weights with the lowest validation loss.
    pub steps: Option<usize>,
    /// The examples in one step, from 2 to 65,536. It is reduced to the number of training examples.
    pub batch_size: Option<usize>,
    /// The peak learning rate of AdamW, up to 10.
    pub learning_rate: Option<f64>,
    /// AdamW's decoupled weight decay, up to 10.
    pub weight_decay: Option<f64>,
    /// Determines the initial weights and every batch. The default is 1.
    pub seed: Option<u32>,
    /// Also fits this many clusters to the embeddings, up to 256.
    pub cluster_count: Option<usize>,
    /// Whether both views go through the same weights.
    pub shared_encoder: Option<bool>,
    /// The fraction of examples that is not trained on, up to 0.9: half for early stopping, and half for the metrics.
    pub held_out_fraction: Option<f64>,
    /// Where to train.
    pub backend: Option<BackendChoice>,
    /// Whether a small network maps each view's output to a prediction of the other view's target.
    pub predictor: Option<bool>,
    /// If above 0, the targets come from a moving average of the weights, with this momentum of at most 1.
    pub target_momentum: Option<f64>,
    /// Whether the targets are constants to the backward pass.
    pub stop_gradient: Option<bool>,
}

/// A built-in loss, or the user's own.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum ObjectiveSpec {
    Named(LossName),
    /// The text of a [`Formula`](crate::autodiff::formula::Formula).
    Formula {
        formula: String,
    },
}

/// Hidden layers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum Layers {
    /// The sizes of dense layers, each followed by a ReLU.
    Sizes(Vec<usize>),
    Specs(Vec<LayerSpec>),
}

/// A numeric option, with its inclusive limits.
struct NumericOption {
    name: &'static str,
    value: Option<f64>,
    limits: [f64; 2],
    is_integer: bool,
}

impl ModelConfig {
    /// Parses a JSON object with camelCase keys, in which `null` selects the default. An error names the key.
    pub fn from_json(json: &str) -> Result<Self> {
        let mut object: Map<String, Value> = serde_json::from_str(json)
            .map_err(|error| Error::InvalidConfig(format!("it must be a JSON object ({error})")))?;
        let Ok(Value::Object(known)) = serde_json::to_value(Self::default()) else {
            unreachable!("a struct serialises to an object")
        };
        if let Some(name) = object.keys().find(|&name| !known.contains_key(name)) {
            let known = Vec::from_iter(known.keys().map(String::as_str)).join(", ");
            return Err(Error::UnknownParameter { name: format!("{name:.40}"), known });
        }
        object.retain(|_, value| !value.is_null());
        for (name, value) in &object {
            let Err(error) = Self::deserialize(Value::from_iter([(name, value.clone())])) else { continue };
            return Err(match Self::default().list_numeric_options().iter().find(|option| option.name == name) {
                Some(option) => option.create_error(format!("{:.40}", value.to_string())),
                None => Error::InvalidConfig(format!("in \"{name}\", {:.400}", error.to_string())),
            });
        }
        let config = Self::deserialize(Value::Object(object)).expect("every entry is valid");
        config.validate().map(|()| config)
    }

    /// Checks everything that does not depend on the data set.
    pub(super) fn validate(&self) -> Result<()> {
        for option @ NumericOption { value, limits: [min, max], .. } in &self.list_numeric_options() {
            if let Some(value) = value.filter(|value| !(min..=max).contains(&value)) {
                return Err(option.create_error(value.to_string()));
            }
        }
        if let Some((name, value)) = self.constants.iter().find(|(_, value)| !(**value as f32).is_finite()) {
            let name = format!("constants.{name:.40}");
            return Err(Error::InvalidParameter {
                name,
                expected: "a finite f32".into(),
                actual: format!("{value:e}"),
            });
        }
        let augmentations = self.augmentations.as_deref().unwrap_or_default();
        if augmentations.len() > MAX_AUGMENTATION_COUNT {
            return Err(Error::TooLarge(format!("it has over {MAX_AUGMENTATION_COUNT} augmentations")));
        }
        augmentations.iter().try_for_each(Augmentation::validate)
    }

    /// Fails if an option is set that does not apply to the data set of `kind`, such as `"views"`.
    pub(super) fn reject_inapplicable_options(&self, kind: &str) -> Result<()> {
        let has_augmentations = self.augmentations.as_ref().is_some_and(|augmentations| !augmentations.is_empty());
        let options: [(&str, bool, &[&str]); _] = [
            ("augmentations", has_augmentations, &["images", "frames"]),
            ("imageSize", self.image_size.is_some(), &["images", "frames"]),
            ("patchSize", self.patch_size.is_some(), &["images"]),
            ("windowSize", self.window_size.is_some(), &["series"]),
            ("detectCuts", self.detect_cuts.is_some(), &["frames"]),
            ("smoothOutputs", self.smooth_outputs.is_some(), &["series"]),
            ("maxLag", self.max_lag.is_some(), &["frames", "series"]),
        ];
        match options.into_iter().find(|(_, is_set, kinds)| *is_set && !kinds.contains(&kind)) {
            Some((name, _, kinds)) => {
                Err(Error::InvalidConfig(format!("\"{name}\" can apply to {}, but not to {kind}", kinds.join(" and "))))
            }
            None => Ok(()),
        }
    }

    pub(super) fn get_seed(&self) -> u32 {
        self.seed.unwrap_or(1)
    }

    /// Returns the built-in loss that is in use, or `None` for a formula.
    pub(super) fn get_loss_name(&self) -> Option<LossName> {
        match self.objective {
            None => Some(LossName::Imax),
            Some(ObjectiveSpec::Named(name)) => Some(name),
            Some(ObjectiveSpec::Formula { .. }) => None,
        }
    }

    fn list_numeric_options(&self) -> [NumericOption; 13] {
        let describe_number = |name, value, limits| NumericOption { name, value, limits, is_integer: false };
        let describe_integer = |name, value: Option<usize>, limits| NumericOption {
            is_integer: true,
            ..describe_number(name, value.map(|value| value as f64), limits)
        };
        [
            describe_integer("outputSize", self.output_size, [1.0, 1024.0]),
            describe_integer("imageSize", self.image_size, [1.0, 16_384.0]),
            describe_integer("patchSize", self.patch_size, [1.0, 1024.0]),
            describe_integer("windowSize", self.window_size, [1.0, 10_000.0]),
            describe_integer("maxLag", self.max_lag, [0.0, 1e6]),
            describe_integer("steps", self.steps, [0.0, 1e8]),
            describe_integer("batchSize", self.batch_size, [2.0, 65_536.0]),
            describe_integer("seed", self.seed.map(|seed| seed as usize), [0.0, u32::MAX.into()]),
            describe_integer("clusterCount", self.cluster_count, [1.0, 256.0]),
            describe_number("learningRate", self.learning_rate, [0.0, 10.0]),
            describe_number("weightDecay", self.weight_decay, [0.0, 10.0]),
            describe_number("heldOutFraction", self.held_out_fraction, [0.0, 0.9]),
            describe_number("targetMomentum", self.target_momentum, [0.0, 1.0]),
        ]
    }
}

impl NumericOption {
    fn create_error(&self, actual: String) -> Error {
        let (kind, [min, max]) = (if self.is_integer { "an integer" } else { "a number" }, self.limits);
        Error::InvalidParameter { name: self.name.into(), expected: format!("{kind} from {min} to {max}"), actual }
    }
}

impl From<LossName> for ObjectiveSpec {
    fn from(name: LossName) -> Self {
        Self::Named(name)
    }
}

impl Layers {
    pub(super) fn to_specs(&self) -> Vec<LayerSpec> {
        match self {
            Self::Sizes(sizes) => sizes.iter().flat_map(|&size| [LayerSpec::Dense { size }, LayerSpec::Relu]).collect(),
            Self::Specs(specs) => specs.clone(),
        }
    }
}

// Deriving these two for untagged enums would give errors that name neither the fault nor the valid values.

impl<'de> Deserialize<'de> for ObjectiveSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            name @ Value::String(_) => LossName::deserialize(name).map(Self::Named).map_err(D::Error::custom),
            Value::Object(ref object) if let (1, Some(Value::String(text))) = (object.len(), object.get("formula")) => {
                Ok(Self::Formula { formula: text.clone() })
            }
            _ => Err(D::Error::custom("expected the name of an objective, or { \"formula\": string }")),
        }
    }
}

impl<'de> Deserialize<'de> for Layers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match value[0].is_object() {
            true => Vec::deserialize(value).map(Self::Specs),
            false => Vec::deserialize(value).map(Self::Sizes),
        }
        .map_err(D::Error::custom)
    }
}
