//! The sequences of a recording or a film, and their division into training, validation and test segments.

use std::ops::Range;

use crate::error::{Error, Result};

/// The validation steps and the test steps each form at most this many blocks.
const MAX_BLOCK_COUNT: usize = 5;
/// Training leaves out this fraction of a block's length on each side of it, since those steps resemble the block.
const GAP_FRACTION: f64 = 0.1;

/// Consecutive time steps of one sequence.
pub type Segment = Range<usize>;

/// Returns the steps of each sequence. An empty `sequence_lengths` means one sequence of all `step_count` steps.
///
/// # Errors
///
/// [`Error::InvalidInput`] unless the lengths are positive and add up to `step_count`.
pub fn locate_sequences(sequence_lengths: &[usize], step_count: usize) -> Result<Vec<Segment>> {
    let lengths = if sequence_lengths.is_empty() { &[step_count] } else { sequence_lengths };
    if let Some(index) = sequence_lengths.iter().position(|&length| length == 0) {
        return Err(Error::InvalidInput(format!("\"sequenceLengths[{index}]\" is 0, and must be at least 1")));
    }
    let total: u128 = lengths.iter().map(|&length| length as u128).sum();
    if total != step_count as u128 {
        return Err(Error::InvalidInput(format!(
            "\"sequenceLengths\" add up to {total}, but the data has {step_count} time steps"
        )));
    }
    let mut end = 0;
    Ok(Vec::from_iter(lengths.iter().map(|length| {
        end += length;
        end - length..end
    })))
}

/// Disjoint segments, none of which crosses a sequence boundary. Each list is in time order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SequenceSplit {
    pub training: Vec<Segment>,
    /// For early stopping.
    pub validation: Vec<Segment>,
    /// For the metrics alone.
    pub test: Vec<Segment>,
}

impl SequenceSplit {
    /// Holds out about `held_out_fraction` of the steps of `sequences`, in evenly spaced blocks that alternate between
    /// test and validation. Short sequences are held out whole.
    ///
    /// There are as many blocks as can have `min_block_length` steps, which must be positive, but at least two and at
    /// most ten. `sequences` must be disjoint and in time order.
    pub fn hold_out_blocks(sequences: &[Segment], held_out_fraction: f64, min_block_length: usize) -> Self {
        let step_count: usize = sequences.iter().map(Range::len).sum();
        let held_out_count = (held_out_fraction * step_count as f64 + 1e-9) as usize;
        let block_count = 2 * (held_out_count / (2 * min_block_length)).clamp(1, MAX_BLOCK_COUNT);
        let block_length = held_out_count / block_count;
        if block_length == 0 {
            return Self { training: sequences.to_vec(), ..Self::default() };
        }

        // An offset counts only the steps that are in a sequence.
        let mut boundaries = vec![0];
        sequences.iter().for_each(|sequence| boundaries.push(boundaries[boundaries.len() - 1] + sequence.len()));
        let select_segments = |offsets: Range<usize>| {
            sequences.iter().zip(&boundaries).filter_map(move |(sequence, &first_offset)| {
                let [start, end] = [offsets.start, offsets.end]
                    .map(|offset| sequence.start + offset.saturating_sub(first_offset).min(sequence.len()));
                (start < end).then_some(start..end)
            })
        };
        let period = step_count / block_count;
        let margin = (period - block_length) / 2;
        // Returns the offset of a block's edge, and the gap beside it. An edge moves to a nearby sequence boundary.
        let locate_edge = |offset: usize| {
            let nearest = boundaries.iter().copied().min_by_key(|boundary| boundary.abs_diff(offset));
            match nearest.filter(|boundary| boundary.abs_diff(offset) < block_length.min(margin) / 2) {
                Some(boundary) => (boundary, 0),
                None => (offset, ((GAP_FRACTION * block_length as f64) as usize).min(margin / 2)),
            }
        };

        let mut split = Self::default();
        let mut training_start = 0;
        for index in 0..block_count {
            let offset = index * period + margin;
            let [(start, gap_before), (end, gap_after)] = [offset, offset + block_length].map(locate_edge);
            split.training.extend(select_segments(training_start..start - gap_before));
            if index % 2 == 0 { &mut split.test } else { &mut split.validation }.extend(select_segments(start..end));
            training_start = end + gap_after;
        }
        split.training.extend(select_segments(training_start..step_count));
        split
    }
}
