//! Memory limits on one call of `sample` or `predict`.

use crate::error::{Error, Result};

const BYTES_PER_MEGABYTE: u64 = 1_000_000;
/// The size of a number in a JavaScript array, which is the largest form that a result takes.
const BYTES_PER_VALUE: u64 = 8;
const MAX_RESULT_BYTES: u64 = 512 * BYTES_PER_MEGABYTE;
/// Inference holds the beliefs of every time step of a sequence at once.
const MAX_EXAMPLE_LENGTH: usize = 10_000_000;

/// Returns [`Error::BatchTooLarge`] if `row_count` rows of `row_length` values would exceed the limit on a result.
pub fn check_result_size(row_count: usize, row_length: usize) -> Result<()> {
    let row_bytes = row_length as u64 * BYTES_PER_VALUE;
    let result_bytes = row_bytes.saturating_mul(row_count as u64);
    if result_bytes <= MAX_RESULT_BYTES {
        return Ok(());
    }
    Err(Error::BatchTooLarge(format!(
        "the result for {row_count} examples would take {} MB, and the limit is {} MB. Use at most {} per call",
        result_bytes.div_ceil(BYTES_PER_MEGABYTE),
        MAX_RESULT_BYTES / BYTES_PER_MEGABYTE,
        MAX_RESULT_BYTES / row_bytes,
    )))
}

/// Returns [`Error::BatchTooLarge`] if one of the `rows` passed to `predict` is too long.
pub fn check_example_lengths<T>(rows: &[Vec<T>]) -> Result<()> {
    let Some(row_index) = rows.iter().position(|row| row.len() > MAX_EXAMPLE_LENGTH) else { return Ok(()) };
    let value_count = rows[row_index].len();
    Err(Error::BatchTooLarge(format!(
        "example {row_index} has {value_count} values, and the limit is {MAX_EXAMPLE_LENGTH}"
    )))
}
