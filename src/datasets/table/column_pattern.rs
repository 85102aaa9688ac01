//! Finds columns by name, by wildcard pattern and by range.

use wildmatch::WildMatch;

use super::{Column, ColumnKind, layout::normalise_column_name};

/// Returns the index of the column called exactly `name`, or else the indices of all case-insensitive matches.
pub fn find_columns(columns: &[Column], name: &str) -> Vec<usize> {
    let name = normalise_column_name(name);
    if let Some(index) = columns.iter().position(|column| column.name == name) {
        return vec![index];
    }
    let name = name.to_lowercase();
    (0..columns.len()).filter(|&index| columns[index].name.to_lowercase() == name).collect()
}

/// Returns the indices of the measurements in the inclusive range `first:last`, or of those whose names match the
/// wildcards `*` and `?`. Index, text and mostly empty columns are left out. Returns `None` if no column matches.
pub fn expand_pattern(columns: &[Column], pattern: &str) -> Option<Vec<usize>> {
    let pattern = normalise_column_name(pattern);
    let mut indices = find_range(columns, &pattern).unwrap_or_else(|| match_wildcards(columns, &pattern));
    if indices.is_empty() {
        return None;
    }
    indices.retain(|&index| matches!(columns[index].kind, ColumnKind::Numeric | ColumnKind::Constant));
    Some(indices)
}

/// Tries each colon of `pattern` as the separator, since a name may contain colons too.
fn find_range(columns: &[Column], pattern: &str) -> Option<Vec<usize>> {
    pattern.match_indices(':').find_map(|(offset, _)| {
        let [first, last] = [&pattern[..offset], &pattern[offset + 1..]].map(|name| find_columns(columns, name));
        let (&[first], &[last]) = (&first[..], &last[..]) else { return None };
        Some(Vec::from_iter(first.min(last)..=first.max(last)))
    })
}

/// Ignores letter case only if no name matches in exact case.
fn match_wildcards(columns: &[Column], pattern: &str) -> Vec<usize> {
    let find_matches =
        |matcher: WildMatch| Vec::from_iter((0..columns.len()).filter(|&index| matcher.matches(&columns[index].name)));
    let indices = find_matches(WildMatch::new(pattern));
    if indices.is_empty() { find_matches(WildMatch::new_case_insensitive(pattern)) } else { indices }
}
