//! Detects numbers such as -999 that stand for a missing value.

use super::column_kind::sort_numbers;

/// The limit on distinct values in the group that a gap isolates at one end of a column.
const MAX_ISOLATED_VALUE_COUNT: usize = 4;
/// A column with fewer distinct values than this is discrete, so a gap alone is no evidence of a code.
const MIN_CONTINUOUS_VALUE_COUNT: usize = 10;

/// Returns the repeated values that a gap isolates at either end of the distribution of `values`, in increasing order.
///
/// Zero is never a code, since counts and amounts are often zero. The values of a heavy tail are not repeated.
pub fn detect_missing_codes(values: &[f64]) -> Vec<f64> {
    let mut numbers = sort_numbers(values);
    let mut codes = find_leading_codes(&numbers);
    numbers.retain(|number| !codes.contains(number));
    numbers.reverse();
    codes.extend(find_leading_codes(&numbers).iter().rev());
    codes
}

/// Returns the codes at the start of `sorted`, which is in increasing or decreasing order.
fn find_leading_codes(sorted: &[f64]) -> Vec<f64> {
    let runs =
        Vec::from_iter(sorted.chunk_by(|a, b| a == b).take(MAX_ISOLATED_VALUE_COUNT + MIN_CONTINUOUS_VALUE_COUNT));
    let mut codes = Vec::new();
    // At least two distinct values remain.
    for isolated_count in 1..=MAX_ISOLATED_VALUE_COUNT.min(runs.len().saturating_sub(2)) {
        let (isolated_runs, remaining_runs) = runs.split_at(isolated_count);
        let remaining = &sorted[isolated_runs.iter().map(|run| run.len()).sum()..];
        let measure_distance = |value: f64| (value - remaining[0]).abs();
        let gap = measure_distance(isolated_runs[isolated_count - 1][0]);
        // Isolation enough for any repeated value: the gap exceeds the whole range of a symmetric distribution.
        let is_gap_wide = gap > 2.0 * measure_distance(remaining[remaining.len() / 2])
            && gap > measure_distance(remaining[remaining.len() * 9 / 10])
            && remaining_runs.len() >= MIN_CONTINUOUS_VALUE_COUNT
            && 2 * remaining.len() >= sorted.len();
        let is_gap_distinct = gap > measure_distance(remaining[remaining.len() / 4]);
        if !is_gap_distinct || gap <= 3.0 * measure_distance(remaining_runs[1][0]) {
            continue;
        }
        let is_conventional = |value: f64| consists_of_nines(value) || value < 0.0 && remaining[0] >= 0.0;
        let is_code = |run: &&&[f64]| run.len() > 1 && run[0] != 0.0 && (is_gap_wide || is_conventional(run[0]));
        let found = Vec::from_iter(isolated_runs.iter().filter(is_code).map(|run| run[0]));
        if found.len() > codes.len() {
            codes = found;
        }
    }
    codes
}

/// Returns true for 9, -99, 999.9 and so on.
fn consists_of_nines(value: f64) -> bool {
    value.abs().to_string().bytes().all(|byte| matches!(byte, b'9' | b'.'))
}
