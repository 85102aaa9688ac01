//! Interprets a column as numbers, angles or categories.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    f64::consts::TAU,
};

use crate::{
    data::VariableScale,
    datasets::table::{TextColumn, contains_word},
    math::sorting::IndirectSort,
    playground::{params::Choice, views::PointVariable},
};

/// The values of rarer categories are treated as missing.
const MAX_CATEGORY_COUNT: usize = 50;
/// A column of more distinct integers is not taken for categories.
const MAX_INFERRED_CATEGORY_COUNT: usize = 12;
const FULL_TURNS: [f64; 2] = [TAU, 360.0];
const ANGLE_WORDS: [&str; 17] = [
    "angle",
    "azimuth",
    "bearing",
    "deg",
    "degrees",
    "dir",
    "direction",
    "hd",
    "heading",
    "hue",
    "orientation",
    "phase",
    "phi",
    "rad",
    "radians",
    "theta",
    "yaw",
];
/// The fraction of a turn that a column's range must cover to be taken for angles: with one of [`ANGLE_WORDS`] in its
/// name, and without.
const MIN_NAMED_COVERAGE: f64 = 0.7;
const MIN_UNNAMED_COVERAGE: f64 = 0.99;
/// As a fraction of a turn. It allows for rounding.
const RANGE_TOLERANCE: f64 = 0.004;

/// How a column of numbers is interpreted.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnType {
    Automatic,
    Number,
    Angle,
    Category,
}

impl Choice for ColumnType {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Automatic, "auto", "Automatic"),
        (Self::Number, "number", "Numbers"),
        (Self::Angle, "angle", "Angles"),
        (Self::Category, "category", "Categories"),
    ];
}

/// Interprets `values` as `column_type`. A few distinct integers are taken for categories unless the column `is_input`,
/// since those are usually counts.
pub fn convert_numbers_to_variable(
    name: &str,
    values: &[f64],
    column_type: ColumnType,
    is_input: bool,
) -> PointVariable {
    let scale = match column_type {
        ColumnType::Category => return convert_numbers_to_categories(name, values),
        ColumnType::Automatic if !is_input && are_class_labels(values) => {
            return convert_numbers_to_categories(name, values);
        }
        ColumnType::Automatic => detect_circular_scale(name, values).unwrap_or(VariableScale::Linear),
        ColumnType::Angle => detect_circular_scale(name, values).unwrap_or_else(|| guess_circular_scale(values)),
        ColumnType::Number => VariableScale::Linear,
    };
    PointVariable { name: name.into(), values: values.into(), scale }
}

/// Returns the texts of `column` as categories, in alphabetical order.
pub fn convert_text_to_variable(name: &str, column: &TextColumn) -> PointVariable {
    let labels = column.iter_texts().map(|text| (!text.is_empty()).then_some(text));
    encode_categories(name, labels, |text| text.into())
}

/// Returns the distinct `values` as categories, in increasing order. NaN is missing.
fn convert_numbers_to_categories(name: &str, values: &[f64]) -> PointVariable {
    // Maps the bits of a float to an integer of the same order, and back. Adding 0 merges the two zeros.
    let flip_if_negative = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let keys = values.iter().map(|value| (!value.is_nan()).then(|| flip_if_negative((value + 0.0).to_bits() as i64)));
    encode_categories(name, keys, |key| f64::from_bits(flip_if_negative(key) as u64).to_string())
}

fn encode_categories<Label: Copy + Ord>(
    name: &str,
    labels: impl Iterator<Item = Option<Label>> + Clone,
    format_label: impl Fn(Label) -> String,
) -> PointVariable {
    let mut counts = BTreeMap::new();
    labels.clone().flatten().for_each(|label| *counts.entry(label).or_insert(0_usize) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.indirect_sort_by_key(|&(_, count)| Reverse(count));
    let mut categories = Vec::from_iter(counts.iter().take(MAX_CATEGORY_COUNT).map(|&(label, _)| label));
    categories.indirect_sort_by(Ord::cmp);
    let indices = labels.map(|label| categories.binary_search(&label?).ok());
    PointVariable::from_categories(name, categories.iter().copied().map(format_label).collect(), indices)
}

/// Returns true if `values` are a few distinct integers, or NaN.
fn are_class_labels(values: &[f64]) -> bool {
    let mut labels = BTreeSet::new();
    values.iter().filter(|value| !value.is_nan()).all(|&value| {
        labels.insert(value as i64);
        value.fract() == 0.0 && labels.len() <= MAX_INFERRED_CATEGORY_COUNT
    })
}

/// Returns the circular scale of `values`, if they span one turn that starts at zero or is centred on it. The turn is
/// in radians or degrees, and is halved for an orientation.
fn detect_circular_scale(name: &str, values: &[f64]) -> Option<VariableScale> {
    let [min, max] = find_range(values);
    let words = split_camel_case(name);
    let min_coverage = match contains_word(&words, &ANGLE_WORDS) {
        true => MIN_NAMED_COVERAGE,
        // A time or an index may happen to end at 360.
        false if values.is_sorted() => return None,
        false => MIN_UNNAMED_COVERAGE,
    };
    let half_turns = contains_word(&words, &["orientation"]).then(|| FULL_TURNS.map(|turn| turn / 2.0));
    let is_one_turn = |period: &f64| {
        let is_within =
            |start: f64| min / period >= start - RANGE_TOLERANCE && max / period <= start + 1.0 + RANGE_TOLERANCE;
        (is_within(0.0) || is_within(-0.5)) && max - min >= min_coverage * period
    };
    let period = half_turns.into_iter().flatten().chain(FULL_TURNS).find(is_one_turn)?;
    Some(VariableScale::Circular { period })
}

/// Returns the circular scale of `values` that are known to be angles: in radians if they are within a turn of zero,
/// and otherwise in degrees.
fn guess_circular_scale(values: &[f64]) -> VariableScale {
    let is_in_radians = find_range(values).iter().all(|end| end.abs() <= TAU * (1.0 + RANGE_TOLERANCE));
    VariableScale::Circular { period: FULL_TURNS[usize::from(!is_in_radians)] }
}

/// Ignores NaN.
fn find_range(values: &[f64]) -> [f64; 2] {
    let numbers = values.iter().filter(|value| !value.is_nan());
    numbers.fold([f64::INFINITY, f64::NEG_INFINITY], |[min, max], value| [value.min(min), value.max(max)])
}

/// Inserts a space wherever a capital follows a lower-case letter.
fn split_camel_case(name: &str) -> String {
    let previous_chars = [' '].into_iter().chain(name.chars());
    let split = |(previous, next): (char, char)| {
        (previous.is_lowercase() && next.is_uppercase()).then_some(' ').into_iter().chain([next])
    };
    previous_chars.zip(name.chars()).flat_map(split).collect()
}
