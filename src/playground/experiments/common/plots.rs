//! Plots and reference metrics that several experiments show.

use ndarray::Array2;

use crate::playground::views::{Axis, ColourRole, Matrix, Plot, ReferenceMetric, SeriesStyle, View};

/// Plots `points` as `(ground truth, prediction)`, over the identity line from `-limit` to `limit`.
pub fn build_prediction_scatter(
    truth_label: &str,
    limit: f64,
    prediction_axis: Axis,
    colour: ColourRole,
    points: impl IntoIterator<Item = (f64, f64)>,
) -> Plot {
    Plot::new(Axis::with_range(truth_label, -limit, limit), prediction_axis)
        .with_series("", SeriesStyle::Dashed, ColourRole::Muted, [(-limit, -limit), (limit, limit)])
        .with_series("", SeriesStyle::Scatter, colour, points)
}

/// Shows `values[row, column]`, shaded from 0 to `max_value`.
pub fn build_matrix_view(rows: Axis, columns: Axis, values: &Array2<f64>, max_value: f64) -> View {
    View::Matrix(Matrix { rows, columns, cells: values.outer_iter().map(|row| row.to_vec()).collect(), max_value })
}

/// Returns the accuracy of a uniform guess among `class_count` classes.
pub fn create_chance_accuracy(class_count: usize) -> ReferenceMetric {
    ReferenceMetric { label: "Chance", value: 1.0 / class_count as f64, help: "The accuracy of a uniform guess." }
}
