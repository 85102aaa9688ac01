//! The division of a data set into training, validation and test examples.

use std::ops::Range;

use rand::seq::SliceRandom;

use crate::{
    data::InputMatrix,
    datasets::table::row_order::{are_neighbours_similar, is_order_explained},
    math::random::Rng,
};

/// The validation rows and the test rows each form this many blocks.
const BLOCK_COUNT: usize = 5;
/// In a series, the rows within this fraction of a block of a held-out block are left out, since they resemble it.
const GAP_FRACTION: f64 = 0.1;

/// Consecutive ranges of the examples of a [`ViewSource`](crate::data::ViewSource). The first two are in random order.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub training: Range<usize>,
    /// For early stopping.
    pub validation: Range<usize>,
    /// For the metrics alone.
    pub test: Range<usize>,
}

/// What the order of a data set's rows means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RowOrder {
    /// Independent rows that were sorted, so that a block of them would not be representative.
    Sorted,
    /// Neighbouring rows are similar, so that single held-out rows would leak into training.
    Series,
    /// Neither is apparent. Blocks are held out, in case the rows are related in a way that a network can find.
    Unknown,
}

/// A [`Split`] of rows.
pub(super) struct RowSplit {
    pub split: Split,
    /// The row of each example.
    pub rows: Vec<u32>,
    /// The test examples are runs of this many consecutive rows, at least 1.
    pub block_length: usize,
}

impl RowSplit {
    /// Holds out evenly spaced blocks, which add up to at most `held_out_fraction` of `row_count` rows.
    pub fn new(row_count: usize, held_out_fraction: f64, order: RowOrder, rng: &mut Rng) -> Self {
        let mut rows = Vec::from_iter(0..row_count as u32);
        if order == RowOrder::Sorted {
            rows.shuffle(rng);
        }
        let period_count = 2 * BLOCK_COUNT;
        let block_length = (held_out_fraction * row_count as f64 / period_count as f64 + 1e-9) as usize;
        let [mut training, mut validation, mut test] = [const { Vec::new() }; 3];
        for index in 0..period_count {
            let [start, end] = [index, index + 1].map(|index| index * row_count / period_count);
            let margin = (end - start - block_length) / 2;
            let gap = if order == RowOrder::Series { (GAP_FRACTION * block_length as f64) as usize } else { 0 };
            let (block, gap) = (start + margin..start + margin + block_length, gap.min(margin / 2));
            training.extend(rows[start..block.start - gap].iter().chain(&rows[block.end + gap..end]));
            if index % 2 == 0 { &mut validation } else { &mut test }.extend_from_slice(&rows[block]);
        }
        training.shuffle(rng);
        validation.shuffle(rng);
        let (training_end, validation_end) = (training.len(), training.len() + validation.len());
        let rows = [training, validation, test].concat();
        let (validation, test) = (training_end..validation_end, validation_end..rows.len());
        Self { split: Split { training: 0..training_end, validation, test }, rows, block_length: block_length.max(1) }
    }
}

/// Returns the first indices of `range`, at most `max_count`.
pub(super) fn take_indices(range: &Range<usize>, max_count: usize) -> Vec<u32> {
    range.clone().take(max_count).map(|index| index as u32).collect()
}

/// `views` must be valid.
pub(super) fn detect_row_order(views: [InputMatrix; 2]) -> RowOrder {
    let ((row_count, width_a), width_b) = (views[0].dim(), views[1].dim().1);
    let gather_values = |index: usize| {
        let (view, column) = if index < width_a { (views[0], index) } else { (views[1], index - width_a) };
        // The tests assume values of order 1.
        let mut values =
            Vec::from_iter((0..row_count).map(|row| view.get_value(row, column) - view.get_value(0, column)));
        let max_magnitude = values.iter().fold(f64::MIN_POSITIVE, |max, value| value.abs().max(max));
        values.iter_mut().for_each(|value| *value /= max_magnitude);
        values
    };
    let indices = [0..width_a, width_a..width_a + width_b].map(Vec::from_iter);
    let has_similar_neighbours =
        indices.each_ref().map(|view| view.iter().any(|&index| are_neighbours_similar(&gather_values(index))));
    match has_similar_neighbours {
        [false, false] => RowOrder::Unknown,
        _ if is_order_explained(&indices, &indices.concat(), std::iter::empty(), &gather_values) => RowOrder::Sorted,
        [true, true] => RowOrder::Series,
        _ => RowOrder::Unknown,
    }
}
