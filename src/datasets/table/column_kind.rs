//! Infers what a column of numbers contains.

const INDEX_NAMES: [&str; 9] = ["id", "index", "idx", "row", "rownum", "#", "no.", "nr", "unnamed: 0"];
/// Words in the name of a column that identifies the source of a row.
const IDENTIFIER_WORDS: [&str; 7] = ["id", "subject", "participant", "patient", "student", "session", "trial"];
/// Words in the name of a column of serial numbers, but also of a column of counts.
const SERIAL_NUMBER_WORDS: [&str; 6] = ["number", "no", "nr", "num", "code", "key"];
const TIME_WORDS: [&str; 11] =
    ["t", "time", "timestamp", "date", "day", "year", "frame", "seconds", "hour", "week", "month"];
/// Serial numbers have at least this many digits.
const MIN_SERIAL_DIGIT_COUNT: u32 = 6;
/// The Kolmogorov-Smirnov statistic, times the root of the sample size, that a uniform sample exceeds 1% of the time.
const MAX_UNIFORM_DEVIATION: f64 = 1.63;

/// What a column contains, as inferred from its name and values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    /// Numbers that are usable as a feature.
    Numeric,
    /// Row numbers, identifiers or timestamps.
    Index,
    /// One repeated number.
    Constant,
    /// Numbers, of which more than half are missing.
    Sparse,
    /// More text cells than numbers.
    Text,
    /// Missing values only.
    Empty,
}

/// Returns the kind of a column that is not text. `values` are NaN where they are missing.
pub fn infer_kind(name: &str, values: &[f64]) -> ColumnKind {
    let numbers = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    match numbers.first() {
        None => ColumnKind::Empty,
        Some(first) if numbers.iter().all(|number| number == first) => ColumnKind::Constant,
        _ if 2 * numbers.len() < values.len() => ColumnKind::Sparse,
        _ if is_index_column(name, &numbers) => ColumnKind::Index,
        _ => ColumnKind::Numeric,
    }
}

/// Returns true if `name` contains one of the lower-case `words`, in any letter case.
pub fn contains_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

/// Returns true for a name such as `id` or `row`.
pub fn is_index_name(name: &str) -> bool {
    INDEX_NAMES.contains(&name.to_lowercase().as_str())
}

/// Returns true for a name such as `userId` or `subject`, but not for `patient age`.
pub fn is_identifier_name(name: &str) -> bool {
    let lowercase_name = name.to_lowercase();
    let mut words = lowercase_name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_identifier_phrase = contains_word(name, &IDENTIFIER_WORDS)
        && words.all(|word| IDENTIFIER_WORDS.contains(&word) || SERIAL_NUMBER_WORDS.contains(&word));
    is_identifier_phrase || contains_word(name, &["id"]) || name.ends_with("Id") || name.ends_with("ID")
}

/// Returns true for a name such as `time (s)`.
pub fn is_time_name(name: &str) -> bool {
    contains_word(name, &TIME_WORDS)
}

/// Returns true if `values` never decrease, or never increase.
pub fn is_monotonic(values: &[f64]) -> bool {
    values.is_sorted() || values.iter().rev().is_sorted()
}

/// Returns true if each step of `values` is within a half of their mean step.
pub fn is_evenly_spaced(values: &[f64]) -> bool {
    let mean_step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    values.array_windows().all(|[previous, next]| (next - previous - mean_step).abs() <= 0.5 * mean_step.abs())
}

/// Returns a copy of `values` in increasing order, without NaNs.
pub fn sort_numbers(values: &[f64]) -> Vec<f64> {
    let mut numbers = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    numbers.sort_unstable_by(f64::total_cmp);
    numbers
}

/// Detects row numbers, identifiers and timestamps. Two views could agree on their order and ignore the measurements.
fn is_index_column(name: &str, values: &[f64]) -> bool {
    let is_integer = values.iter().all(|value| value.fract() == 0.0);
    is_index_name(name)
        || is_evenly_spaced(values)
        || is_time_name(name) && is_monotonic(values)
        || is_integer && (is_identifier_name(name) || are_serial_numbers(name, values))
}

/// Returns true if `integers` are unique, and are consecutive, or named as serial numbers, or uniformly spread and
/// either long or sorted.
fn are_serial_numbers(name: &str, integers: &[f64]) -> bool {
    let sorted = sort_numbers(integers);
    let (min, max, count) = (sorted[0], sorted[sorted.len() - 1], sorted.len() as f64);
    let is_uniform = || {
        let mut deviations =
            sorted.iter().enumerate().map(|(rank, value)| (value - min) / (max - min) - rank as f64 / count);
        deviations.all(|deviation| deviation.abs() * count.sqrt() < MAX_UNIFORM_DEVIATION)
    };
    let is_long = min >= 10_f64.powi(MIN_SERIAL_DIGIT_COUNT as i32 - 1) && min.log10().floor() == max.log10().floor();
    sorted.array_windows().all(|[previous, next]| previous < next)
        && (max - min < count
            || contains_word(name, &SERIAL_NUMBER_WORDS)
            || (is_long || is_monotonic(integers)) && is_uniform())
}
