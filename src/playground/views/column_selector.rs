//! A preview of a table's columns, in which the user assigns them to groups.

use serde::Serialize;

/// A table's columns, and the groups to which they can be assigned.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ColumnSelector {
    pub groups: Vec<SelectorGroup>,
    pub columns: Vec<SelectorColumn>,
    /// A column can belong to only one group.
    #[serde(rename = "exclusive")]
    pub is_exclusive: bool,
    /// A text parameter that is emptied whenever a group changes.
    #[serde(rename = "clearedParam")]
    pub cleared_param: Option<&'static str>,
}

/// A named list of columns, such as one view.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SelectorGroup {
    pub label: &'static str,
    /// The key of the text parameter that lists the columns' names, in the format of [`parse_column_names`].
    pub param: &'static str,
    /// Indices into [`ColumnSelector::columns`], in the group's order.
    #[serde(rename = "members")]
    pub column_indices: Vec<usize>,
}

/// The preview of one column.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SelectorColumn {
    pub name: String,
    /// The first cells, as text.
    pub cells: Vec<String>,
    /// A short note on anything unusual; may be empty.
    pub remark: String,
    /// False if the column cannot be assigned to a group.
    #[serde(rename = "usable")]
    pub is_usable: bool,
}

/// Parses comma-separated names, or a JSON list if names contain commas.
pub fn parse_column_names(text: &str) -> Vec<String> {
    let split_at_commas = || text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
    serde_json::from_str(text).unwrap_or_else(|_| split_at_commas())
}

/// The inverse of [`parse_column_names`].
pub fn format_column_names(names: &[String]) -> String {
    match names.iter().any(|name| name.contains([',', '['])) {
        true => serde_json::to_string(names).expect("strings are serialisable"),
        false => names.join(","),
    }
}
