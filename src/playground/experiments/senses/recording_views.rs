//! The views that only a recording has.

use super::{experiment::SensesExperiment, recording::RecordingSource};
use crate::playground::{
    params::Column,
    views::{Axis, ColourRole, Palette, Panel, Plot, RasterView, SeriesStyle, View},
};

const RASTER_STEP_COUNT: usize = 80;
/// A bin with this many spikes is black.
const MAX_DRAWN_COUNT: f64 = 4.0;
/// The autocorrelation is plotted at this many lags at most, up to this multiple of the greatest lag of training.
const PLOTTED_LAG_COUNT: usize = 48;
const PLOTTED_LAG_FACTOR: usize = 4;
const MAX_PLOTTED_FEATURE_COUNT: usize = 3;

/// States the window and the lags, which may have been chosen automatically.
pub fn describe_windows(RecordingSource { series, .. }: &RecordingSource) -> String {
    let rows =
        if series.window.size == 1 { "Single rows".into() } else { format!("Windows of {} rows", series.window.size) };
    format!("{rows} are paired {} to {} rows apart.", series.lags.start(), series.lags.end())
}

/// Draws the held-out bins of the built-in recording that the parameter `example` selects, with a row for each neuron.
pub fn build_spike_raster(experiment: &SensesExperiment, recording: &RecordingSource) -> Panel {
    let view = &experiment.dataset.views[0];
    let rows = recording.iter_rows(&recording.series.split.test).cycle();
    let rows = rows.skip((experiment.params.shown_example - 1) * RASTER_STEP_COUNT).take(RASTER_STEP_COUNT);
    let bins = Vec::from_iter(rows.map(|row| Vec::from_iter(view.get_row(row))));
    let pixels = ndarray::indices((view.feature_count(), bins.len()))
        .into_iter()
        .map(|(neuron, bin)| (255.0 * bins[bin][neuron] / MAX_DRAWN_COUNT) as u8);
    let raster = RasterView::new(
        "Spike counts: a row for each neuron, and time from left to right",
        Palette::Ink,
        bins.len(),
        pixels.collect(),
    );
    Panel::new(
        "senseA",
        Column::Input,
        format!("Spikes of {} neurons, for 4 s", view.feature_count()),
        View::Raster(raster),
    )
    .with_caption("A row is a neuron, and time runs to the right. The network is never told the heading.")
}

/// Plots how long each of the first features stays correlated with itself.
pub fn build_autocorrelation_panel(experiment: &SensesExperiment, recording: &RecordingSource) -> Panel {
    let max_lag = *recording.series.lags.end();
    let max_plotted_lag = PLOTTED_LAG_FACTOR * max_lag;
    let lags = Vec::from_iter((0..=max_plotted_lag).step_by(max_plotted_lag.div_ceil(PLOTTED_LAG_COUNT)));
    let correlations = recording.compute_autocorrelations(&experiment.context, &lags);
    let mut plot = Plot::new(Axis::new("Lag (rows)"), Axis::with_range("Correlation", 0.0, 1.0));
    for index in 0..experiment.params.feature_count.min(MAX_PLOTTED_FEATURE_COUNT) {
        let points = lags.iter().zip(&correlations).map(|(&lag, features)| (lag as f64, features[index]));
        plot =
            plot.with_series(format!("Feature {}", index + 1), SeriesStyle::Line, ColourRole::Category(index), points);
    }
    let plot = plot.with_marker(*recording.series.lags.start() as f64, "").with_marker(max_lag as f64, "paired");
    Panel::new("autocorrelation", Column::Results, "Slowness", View::Plot(plot)).with_caption(format!(
        "Each feature's correlation with itself, on held-out rows. {}",
        describe_windows(recording)
    ))
}
