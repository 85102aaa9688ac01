//! The built-in losses. Each is a [`Formula`](crate::autodiff::formula::Formula) in a text file of this directory, whose
//! first line names its source. This module does not parse them, so it adds only text to the first download.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(super) const AGREEMENT: &str = include_str!("agreement.txt");
pub(super) const BARLOW_TWINS: &str = include_str!("barlow_twins.txt");
pub(super) const DISCRETE_IMAX: &str = include_str!("discrete_imax.txt");
pub(super) const GROUPED_INFO_NCE: &str = include_str!("grouped_info_nce.txt");
pub(super) const IMAX: &str = include_str!("imax.txt");
pub(super) const MODEL_ONE: &str = include_str!("model_one.txt");
pub(super) const MODEL_TWO: &str = include_str!("model_two.txt");
pub(super) const VICREG: &str = include_str!("vicreg.txt");

/// Replaces the outputs with their differences from the last output, for the lines that follow.
pub(super) const CONTRASTS: &str = "a = a[:, :-1] - a[:, -1:]\nb = b[:, :-1] - b[:, -1:]\n";
/// Defines `p` for [`POOLED_COUNTS`].
pub(super) const VIEW_PROBABILITIES: &str = "p = probabilities(each_view(a, b))\n";
/// The `counts` of [`DISCRETE_IMAX`], summed over all ordered pairs of distinct views.
pub(super) const POOLED_COUNTS: &str = "sum_pairs(p.T @ (sum_pairs(p) - p))";

/// A built-in loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum LossName {
    #[default]
    Imax,
    DiscreteImax,
    InfoNce,
    Vicreg,
    BarlowTwins,
    Byol,
    SimSiam,
    Dino,
    Jepa,
    Clip,
    Agreement,
    ModelOne,
    ModelTwo,
}

impl LossName {
    /// Every variant.
    pub const ALL: [Self; 13] = [
        Self::Imax,
        Self::DiscreteImax,
        Self::InfoNce,
        Self::Vicreg,
        Self::BarlowTwins,
        Self::Byol,
        Self::SimSiam,
        Self::Dino,
        Self::Jepa,
        Self::Clip,
        Self::Agreement,
        Self::ModelOne,
        Self::ModelTwo,
    ];

    /// Returns the definition of the loss.
    pub fn get_formula_text(self) -> &'static str {
        match self {
            Self::Imax => IMAX,
            Self::DiscreteImax => DISCRETE_IMAX,
            Self::InfoNce => include_str!("info_nce.txt"),
            Self::Vicreg => VICREG,
            Self::BarlowTwins => BARLOW_TWINS,
            Self::Byol => include_str!("byol.txt"),
            Self::SimSiam => include_str!("sim_siam.txt"),
            Self::Dino => include_str!("dino.txt"),
            Self::Jepa => include_str!("jepa.txt"),
            Self::Clip => include_str!("clip.txt"),
            Self::Agreement => AGREEMENT,
            Self::ModelOne => MODEL_ONE,
            Self::ModelTwo => MODEL_TWO,
        }
    }

    /// Whether the method maps each view's output to a prediction of the other view's target.
    pub fn has_predictor(self) -> bool {
        matches!(self, Self::Byol | Self::SimSiam | Self::Jepa)
    }

    /// Whether the method's targets come from a moving average of the weights.
    pub fn has_target_network(self) -> bool {
        matches!(self, Self::Byol | Self::Dino | Self::Jepa)
    }

    /// Whether the method's targets are constants to the backward pass.
    pub fn stops_gradient(self) -> bool {
        self == Self::SimSiam || self.has_target_network()
    }

    /// Whether the method gives each view an encoder of its own.
    pub fn has_two_encoders(self) -> bool {
        self == Self::Clip
    }

    /// Returns the definition of the loss, with each `(name, value)` of `overrides` in place of that constant's value.
    pub fn override_constants(self, overrides: &[(&str, &dyn Display)]) -> String {
        override_lines(self.get_formula_text(), overrides)
    }

    /// Returns where the loss was published, such as "Chen and He 2021".
    pub fn get_source(self) -> &'static str {
        let first_line = self.get_formula_text().lines().next().unwrap_or_default();
        first_line.split_once(": ").map_or(first_line, |(_, source)| source)
    }

    /// Describes how the formula differs from its source.
    pub fn get_departures(self) -> &'static str {
        match self {
            Self::Imax => "Both covariances get a ridge, which is a fraction of the mean variance of a + b.",
            Self::DiscreteImax => "A floor keeps the logarithm of an unused class finite.",
            Self::InfoNce => "The temperature is 0.3, where the paper uses 0.1 or 0.5.",
            Self::Vicreg => "The terms are scaled as in the authors' code, which differs from the paper's equations.",
            Self::BarlowTwins => "None. The paper chose its redundancy weight for thousands of outputs.",
            Self::Byol | Self::SimSiam => "None in the loss.",
            Self::Dino => {
                "There are two views and no small crops, the teacher's temperature is constant, and the logits are the \
                 unit-length outputs, with no layer of prototypes."
            }
            Self::Jepa => {
                "The target is one embedding of a whole augmented view, including the masked region, where the paper \
                 predicts one for each masked patch and has no augmentation. The prediction also runs in reverse."
            }
            Self::Clip => "The temperature is a constant, where the paper learns it.",
            Self::Agreement => "It has no defence against collapse, and is a control.",
            Self::ModelOne | Self::ModelTwo => "It is averaged over the outputs, and each variance has a floor.",
        }
    }
}

/// Returns `text` with each `(name, value)` of `overrides` in place of the line that assigns `name`.
pub(super) fn override_lines(text: &str, overrides: &[(&str, &dyn Display)]) -> String {
    String::from_iter(text.lines().map(|line| {
        match overrides.iter().find(|(name, _)| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(" = "))) {
            Some((name, value)) => format!("{name} = {value}\n"),
            None => format!("{line}\n"),
        }
    }))
}
