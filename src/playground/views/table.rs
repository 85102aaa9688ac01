//! Matrices of fractions and tables of text.

use serde::Serialize;

use super::Axis;
use crate::playground::params::{Value, Values};

/// A small matrix of fractions, each printed in a cell that is shaded from 0 to `max_value`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Matrix {
    pub rows: Axis,
    pub columns: Axis,
    /// `[row][column]`.
    pub cells: Vec<Vec<f64>>,
    #[serde(rename = "full")]
    pub max_value: f64,
}

/// Text in rows and columns. A row's first cell is its header.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Table {
    #[serde(rename = "head")]
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// One cell of a [`Table`].
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Cell {
    pub text: String,
    /// The paper's value, shown beside the computed one; may be empty.
    pub published: String,
    /// The length of a bar behind the text, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub bar: Option<f64>,
    /// Makes a row's header a button.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub action: Option<CellAction>,
}

/// What a click on a [`Cell`] does.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct CellAction {
    /// The parameters that it sets.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
    /// The cell's row is highlighted.
    pub is_selected: bool,
}

impl Table {
    /// Creates a table whose `rows` each have a name and scores, which are shown to three decimal places.
    pub fn from_scores<'a, const N: usize>(
        header: &[&str],
        rows: impl IntoIterator<Item = (&'a str, [f64; N])>,
    ) -> Self {
        let build_row = |(name, scores): (&str, [f64; N])| {
            [Cell::new(name)].into_iter().chain(scores.map(|score| Cell::new(format!("{score:.3}")))).collect()
        };
        Self {
            header: header.iter().map(|&heading| heading.into()).collect(),
            rows: rows.into_iter().map(build_row).collect(),
        }
    }
}

impl Cell {
    /// Creates a cell without a published value.
    pub fn new(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// Sets [`Self::published`].
    pub fn with_published(self, published: impl ToString) -> Self {
        Self { published: published.to_string(), ..self }
    }

    /// Sets [`Self::bar`].
    pub fn with_bar(self, fraction: f64) -> Self {
        Self { bar: Some(fraction), ..self }
    }

    /// Makes the cell a button that sets the parameters in `values`, given as `(key, value)`.
    pub fn with_action(self, values: &[(&str, Value)], is_selected: bool) -> Self {
        let values = values.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
        Self { action: Some(CellAction { values, is_selected }), ..self }
    }
}
