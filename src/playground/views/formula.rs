//! A read-only formula.

use serde::Serialize;

use crate::{
    autodiff::formula::Formula,
    playground::params::{Value, Values, collect_values},
};

/// A loss, typeset and as text.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct FormulaView {
    pub text: String,
    /// One for each statement; empty if `text` is not a formula.
    pub tex_lines: Vec<String>,
    pub edit_action: Option<FormulaEditAction>,
}

/// A button that sets the formula parameter `name` to the view's text, and opens its editor.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FormulaEditAction {
    pub name: &'static str,
    /// The values of other parameters that it sets.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
}

impl FormulaView {
    /// Creates a view of `text` with no button.
    pub fn new(text: &str) -> Self {
        let tex_lines = Formula::parse(text).map(|formula| formula.format_tex_lines()).unwrap_or_default();
        Self { text: text.into(), tex_lines, edit_action: None }
    }

    /// Sets [`Self::edit_action`], with `values` given as `(key, value)`.
    pub fn with_edit_action(self, name: &'static str, values: &[(&str, Value)]) -> Self {
        Self { edit_action: Some(FormulaEditAction { name, values: collect_values(values) }), ..self }
    }
}
