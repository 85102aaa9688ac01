//! What the editor of a formula parameter needs to know about its experiment.

use serde::Serialize;

use super::{Value, Values, collect_values};

/// How an experiment with given settings evaluates a formula.
pub struct FormulaContext {
    /// `[pair, example, output]` of the variable `a` in one training step.
    pub batch_shape: [usize; 3],
    /// False if the experiment keeps no state for `moving_average`.
    pub allows_moving_average: bool,
    /// The first is the initial text of an empty editor.
    pub templates: Vec<FormulaTemplate>,
}

/// A formula to start from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FormulaTemplate {
    pub label: String,
    pub text: String,
    /// The values of other parameters that are set with it.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
}

impl FormulaTemplate {
    /// Creates a template that sets no other parameter.
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), values: Values::new() }
    }

    /// Sets [`Self::values`], given as `(key, value)`.
    pub fn with_values(self, values: &[(&str, Value)]) -> Self {
        Self { values: collect_values(values), ..self }
    }
}
