//! Distinguishes independent rows that have been sorted from a time series.
//!
//! In both, neighbouring rows are similar. In sorted rows the sort key explains that, and what remains is white noise.
//! In a series the deviations themselves persist from row to row.

use ndarray::aview1;

use super::{
    Column, ColumnKind, ColumnSelection,
    column_kind::{is_identifier_name, is_monotonic, is_time_name, sort_numbers},
};
use crate::{datasets::paired::RowPair, math::statistics::compute_correlation};

/// The longer of the two row offsets at which deviations are compared.
const LONG_LAG: usize = 4;
/// The limit on comparisons in one sign test.
const MAX_COMPARISON_COUNT: usize = 2000;
/// The limit on columns that are tried as class labels, and on those of each view that are searched for jumps.
const MAX_CANDIDATE_COUNT: usize = 8;
/// The number of rows on each side of a jump whose means are compared.
const JUMP_WINDOW_LENGTH: usize = 4;
/// A jump is this many times the median difference of those means: 4 standard deviations of normal noise.
const MIN_JUMP_RATIO: f64 = 6.0;

impl ColumnSelection {
    /// Returns true if `examples` are independent rows that were sorted by a column or by class, whether or not the
    /// table has a column of class labels.
    pub fn are_rows_sorted(&self, examples: &[RowPair]) -> bool {
        let columns = &self.table.columns;
        let gather_values = |index: usize| Vec::from_iter(examples.iter().map(|&[row, _]| columns[index].values[row]));
        let selected_indices = self.list_selected_columns();
        let is_key_candidate =
            |&index: &usize| columns[index].kind == ColumnKind::Numeric || selected_indices.contains(&index);
        let key_candidates = Vec::from_iter((0..columns.len()).filter(is_key_candidate));
        let label_columns = columns.iter().filter(|column| has_groups(column)).take(MAX_CANDIDATE_COUNT);
        let labelled_groups = label_columns.map(|column| {
            Vec::from_iter(examples.iter().map(|&[row, _]| column.group_starts.partition_point(|&start| start <= row)))
        });
        !columns.iter().any(marks_series)
            && selected_indices.iter().any(|&index| are_neighbours_similar(&gather_values(index)))
            && is_order_explained(&self.column_indices, &key_candidates, labelled_groups, &gather_values)
    }
}

/// Returns true if a sort key, class labels or jumps in both views explain why neighbouring rows are similar.
///
/// `views` and `key_candidates` are indices of columns, whose values `gather_values` returns: at least 8 finite ones.
/// Each item of `labelled_groups` holds every row's class according to one column of labels.
pub fn is_order_explained(
    views: &[Vec<usize>; 2],
    key_candidates: &[usize],
    labelled_groups: impl Iterator<Item = Vec<usize>>,
    gather_values: &dyn Fn(usize) -> Vec<f64>,
) -> bool {
    let explains_order = |groups: &[usize], requires_key: bool| {
        let key = key_candidates.iter().copied().map(gather_values).find(|values| is_sort_key(values, groups));
        let centres = Vec::from_iter(
            (LONG_LAG..groups.len() - LONG_LAG).filter(|&i| groups[i - LONG_LAG] == groups[i + LONG_LAG]),
        );
        (key.is_some() || !requires_key)
            && 8 * centres.len() >= groups.len()
            && !(views.iter().flatten())
                .any(|&index| has_persistent_deviations(&gather_values(index), key.as_deref(), &centres))
    };
    let jump_groups = || {
        split_at_shared_jumps(
            views.each_ref().map(|view| view.iter().take(MAX_CANDIDATE_COUNT).copied().map(gather_values).collect()),
        )
    };
    explains_order(&vec![0; gather_values(views[0][0]).len()], true)
        || labelled_groups
            .chain(std::iter::once_with(jump_groups).flatten())
            .any(|groups| explains_order(&groups, false))
}

fn has_groups(column: &Column) -> bool {
    (2..=column.values.len() / 2).contains(&column.group_starts.len())
}

/// Returns true if `column` shows that rows are in time order, or are repeated measurements of each subject.
fn marks_series(column: &Column) -> bool {
    let is_date = |text: &String| {
        text.starts_with(|c: char| c.is_ascii_digit()) && text.matches(['-', '/', '.', ':']).count() > 1
    };
    let is_time = is_time_name(&column.name) || column.preview.first().is_some_and(is_date);
    has_groups(column) && (is_time || is_identifier_name(&column.name))
        || is_time && column.kind == ColumnKind::Index && is_monotonic(&column.values)
}

/// Returns true if `values` are monotonic within each group, and vary within some group.
fn is_sort_key(values: &[f64], groups: &[usize]) -> bool {
    let iter_steps = || (1..values.len()).filter(|&i| groups[i - 1] == groups[i]).map(|i| values[i] - values[i - 1]);
    (iter_steps().all(|step| step >= 0.0) || iter_steps().all(|step| step <= 0.0))
        && iter_steps().any(|step| step != 0.0)
}

/// Returns true if the lag-1 autocorrelation of `values` exceeds three standard errors.
pub fn are_neighbours_similar(values: &[f64]) -> bool {
    let count = values.len();
    compute_correlation(aview1(&values[1..]), aview1(&values[..count - 1])) * (count as f64).sqrt() > 3.0
}

/// Returns true if the value at each of `centres` typically deviates more from the interpolation of distant neighbours
/// than from that of adjacent ones. The interpolation is linear in `key`, or else in the row index.
fn has_persistent_deviations(values: &[f64], key: Option<&[f64]>, centres: &[usize]) -> bool {
    let measure_deviation = |centre: usize, lag: usize| {
        let (before, after) = (centre - lag, centre + lag);
        let key = key.filter(|key| key[before] != key[after]);
        let weight = key.map_or(0.5, |key| (key[centre] - key[before]) / (key[after] - key[before]));
        (values[centre] - values[before] - weight * (values[after] - values[before])).abs()
    };
    key != Some(values)
        && is_second_larger(centres.len(), |i| [1, LONG_LAG].map(|lag| measure_deviation(centres[i], lag)))
}

/// A sign test on `pair_count` pairs, without ties. It requires a majority of 56% plus 1.4 standard errors.
fn is_second_larger(pair_count: usize, get_pair: impl Fn(usize) -> [f64; 2]) -> bool {
    let pairs = (0..pair_count).step_by(pair_count.div_ceil(MAX_COMPARISON_COUNT)).map(get_pair);
    let outcomes =
        Vec::from_iter(pairs.filter(|[first, second]| first != second).map(|[first, second]| second > first));
    let (success_count, trial_count) =
        (outcomes.iter().filter(|&&outcome| outcome).count() as f64, outcomes.len() as f64);
    success_count > 0.56 * trial_count + 0.7 * trial_count.sqrt()
}

/// Returns each row's group, where a group starts at a row at which a column of each of `views` jumps. Returns `None`
/// if there is no such row.
fn split_at_shared_jumps(views: [Vec<Vec<f64>>; 2]) -> Option<Vec<usize>> {
    let row_count = views[0][0].len();
    let [jumps_a, jumps_b] = views.map(|columns| {
        let mut is_jump = vec![false; row_count];
        for values in columns {
            let differences = Vec::from_iter(values.windows(2 * JUMP_WINDOW_LENGTH).map(|window| {
                let (before, after) = window.split_at(JUMP_WINDOW_LENGTH);
                before.iter().zip(after).map(|(before, after)| after - before).sum::<f64>().abs()
            }));
            let median = sort_numbers(&differences)[differences.len() / 2];
            for (is_jump, difference) in is_jump[JUMP_WINDOW_LENGTH..].iter_mut().zip(differences) {
                *is_jump |= median > 0.0 && difference > MIN_JUMP_RATIO * median;
            }
        }
        is_jump
    });
    let mut group = 0;
    let groups = Vec::from_iter(jumps_a.into_iter().zip(jumps_b).map(|(a, b)| {
        group += usize::from(a && b);
        group
    }));
    (group > 0).then_some(groups)
}
