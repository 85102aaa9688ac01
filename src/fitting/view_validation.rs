//! The checks on a user's matrices, and their limits.

use crate::{
    data::{InputArray, InputMatrix},
    error::{Error, Result},
};

const MIN_ROW_COUNT: usize = 20;
const MAX_ROW_COUNT: usize = 20_000_000;
pub(super) const MAX_WIDTH: usize = 65_536;
/// Of both views together: 4 GiB as f32, or 1 GiB in wasm.
const MAX_VALUE_COUNT: usize = if cfg!(target_arch = "wasm32") { 1 << 28 } else { 1 << 30 };
/// The variance of larger values could overflow f64.
const MAX_MAGNITUDE: f64 = 1e100;

/// Checks two views for training.
pub(super) fn validate_views<'a>(
    views: &'a [InputArray; 2],
    column_names: &[Vec<String>; 2],
) -> Result<[InputMatrix<'a>; 2]> {
    let matrices = [get_matrix(&views[0], "view 0")?, get_matrix(&views[1], "view 1")?];
    let [(row_count, width_a), (other_row_count, width_b)] = matrices.map(|matrix| matrix.dim());
    if row_count != other_row_count {
        let reason =
            format!("view 0 has {row_count} rows and view 1 has {other_row_count}, but they must be equally many");
        return Err(Error::InvalidInput(reason));
    }
    if row_count < MIN_ROW_COUNT {
        return Err(Error::InvalidInput(format!("the views need at least {MIN_ROW_COUNT} rows, and have {row_count}")));
    }
    validate_width(width_a, "view 0", &column_names[0])?;
    validate_width(width_b, "view 1", &column_names[1])?;
    check_value_count(row_count, width_a + width_b)?;
    (0..2).try_for_each(|view| validate_values(matrices[view], &format!("view {view}"), &column_names[view]))?;
    Ok(matrices)
}

/// Checks rows of `view` for a model whose views have `widths`.
pub(super) fn validate_inputs<'a>(
    inputs: &'a InputArray,
    view: usize,
    widths: [usize; 2],
    column_names: &[String],
) -> Result<InputMatrix<'a>> {
    let subject = &format!("view {view}");
    let matrix = get_matrix(inputs, subject)?;
    let (row_count, width) = matrix.dim();
    if width != widths[view] {
        let [a, b] = widths;
        let reason = format!("the inputs for view {view} have {width} columns, but view 0 has {a} and view 1 has {b}");
        return Err(Error::InvalidInput(reason));
    }
    check_value_count(row_count, width)?;
    validate_values(matrix, subject, column_names)?;
    Ok(matrix)
}

/// Checks a series for training, or else for a model that was fitted to `expected_width` columns.
pub(super) fn validate_series<'a>(
    series: &'a InputArray,
    expected_width: Option<usize>,
    column_names: &[String],
) -> Result<InputMatrix<'a>> {
    let subject = "the series";
    let matrix = get_matrix(series, subject)?;
    let (step_count, width) = matrix.dim();
    if let Some(expected) = expected_width.filter(|&expected| expected != width) {
        return Err(Error::InvalidInput(format!("{subject} has {width} columns, but the model takes {expected}")));
    }
    validate_width(width, subject, column_names)?;
    check_value_count(step_count, width)?;
    validate_values(matrix, subject, column_names)?;
    Ok(matrix)
}

/// An error message starts with `subject`, here and below.
fn validate_width(width: usize, subject: &str, column_names: &[String]) -> Result<()> {
    if !(1..=MAX_WIDTH).contains(&width) {
        return Err(Error::InvalidInput(format!("{subject} has {width} columns, and needs from 1 to {MAX_WIDTH}")));
    }
    if ![0, width].contains(&column_names.len()) {
        return Err(Error::InvalidInput(format!("{subject} has {width} columns, but {} names", column_names.len())));
    }
    Ok(())
}

fn get_matrix<'a>(array: &'a InputArray, subject: &str) -> Result<InputMatrix<'a>> {
    array.as_matrix().ok_or_else(|| {
        Error::InvalidInput(format!("{subject} must have the shape [rows, columns], not {:?}", array.shape()))
    })
}

fn check_value_count(row_count: usize, width: usize) -> Result<()> {
    match row_count > MAX_ROW_COUNT || row_count.saturating_mul(width) > MAX_VALUE_COUNT {
        true => Err(Error::BatchTooLarge(format!(
            "it has {row_count} rows of {width} values, and the limits are {MAX_ROW_COUNT} rows and {MAX_VALUE_COUNT} values"
        ))),
        false => Ok(()),
    }
}

fn validate_values(matrix: InputMatrix, subject: &str, column_names: &[String]) -> Result<()> {
    for row in 0..matrix.dim().0 {
        let Some(column) = matrix.iter_row(row).position(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE) else {
            continue;
        };
        let name = column_names.get(column).map_or_default(|name| format!(" (\"{name:.40}\")"));
        return Err(Error::InvalidInput(format!(
            "{subject} has {:e} in row {row}, column {column}{name}, counting from 0. Every value must be a finite \
             number, of magnitude at most {MAX_MAGNITUDE:e}",
            matrix.get_value(row, column),
        )));
    }
    Ok(())
}
