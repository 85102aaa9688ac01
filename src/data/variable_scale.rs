//! The kinds of value that a variable can have.

use serde::Serialize;

/// What the values of a variable mean, which decides how they are coloured and decoded.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum VariableScale {
    /// Numbers.
    Linear,
    /// Angles.
    Circular {
        /// Values that differ by this are the same.
        period: f64,
    },
    /// Indices of categories.
    Categorical {
        /// The name of each category.
        names: Vec<String>,
    },
}
