//! Views made of cells that are coloured by class.

use serde::Serialize;

/// One cell, tinted with the colour of its class.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Chip {
    pub text: String,
    /// The class index; `None` for no tint.
    pub class: Option<usize>,
    /// The tint's opacity from 0 to 1, usually the class probability.
    #[serde(rename = "strength")]
    pub opacity: f32,
}

/// The beliefs of a hierarchy at one frame: each level's, lowest first, and then the classifier's.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Pyramid {
    pub tiers: Vec<Tier>,
    /// The most probable labels with their probabilities; empty until the classifier is trained.
    #[serde(rename = "verdict")]
    pub predictions: Vec<(String, f32)>,
    /// A caption for `predictions`.
    #[serde(rename = "verdictNote")]
    pub prediction_note: String,
    /// The key of the parameter that a click sets to a unit's number, counted from 1 through all tiers.
    #[serde(rename = "pick")]
    pub selection_param: &'static str,
    /// The number of the highlighted unit.
    #[serde(rename = "picked")]
    pub selected_unit: usize,
}

/// One level of a [`Pyramid`]: a row-major grid of units.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Tier {
    pub label: String,
    pub note: String,
    #[serde(rename = "columns")]
    pub column_count: usize,
    pub units: Vec<Chip>,
}

/// Rows of chips of equal length, with one column for each time step.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Ribbons {
    /// The label and chips of each row.
    pub rows: Vec<(String, Vec<Chip>)>,
    /// All rows wrap after this many time steps.
    #[serde(rename = "columns")]
    pub column_count: usize,
}

impl Chip {
    /// Creates a chip tinted by `class` with `opacity` from 0 to 1.
    pub fn new(text: impl Into<String>, class: Option<usize>, opacity: f32) -> Self {
        Self { text: text.into(), class, opacity }
    }

    /// Creates a chip without a tint.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self::new(text, None, 0.0)
    }
}
