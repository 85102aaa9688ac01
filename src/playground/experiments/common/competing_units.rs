//! Views of output units that compete for a patch of dots.

use crate::playground::views::{Axis, ColourRole, Panel, Plot, SeriesStyle, View};

/// Disparities on a tuning curve: enough to resolve the peaks of eight units.
pub const TUNING_POINT_COUNT: usize = 21;

/// Plots the tuning curves of all output units of `network_panel`, which a `NetworkDiagram` built, with a draggable
/// marker at `shown_disparity`. The y axis runs from 0 to 1.
pub fn build_tuning_plot(network_panel: &Panel, y_label: &str, shown_disparity: f64) -> Plot {
    let View::Network(network) = &network_panel.view else { panic!("panel {} has no network view", network_panel.id) };
    let output_layer = network.layers.last().expect("a network has an output layer");
    let mut plot = Plot::new(network.tuning_axis.clone(), Axis::with_range(y_label, 0.0, 1.0));
    for (index, unit) in output_layer.units.iter().enumerate() {
        let curve = network.tuning_positions.iter().copied().zip(unit.tuning.iter().copied());
        plot = plot.with_series(format!("Unit {}", index + 1), SeriesStyle::Line, ColourRole::Category(index), curve);
    }
    plot.with_marker(shown_disparity, "").with_drag_param("disparity")
}

/// Builds a stem plot of one `(x, y)` point per unit, in the units' colours. The y axis runs from 0 to 1.
pub fn build_stem_plot(x_axis: Axis, y_label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Plot {
    let mut plot = Plot::new(x_axis, Axis::with_range(y_label, 0.0, 1.0));
    for (unit_index, (x, y)) in points.into_iter().enumerate() {
        let colour = ColourRole::Category(unit_index);
        plot = plot.with_series("", SeriesStyle::Line, colour, [(x, 0.0), (x, y)]);
        plot = plot.with_series("", SeriesStyle::Dots, colour, [(x, y)]);
    }
    plot
}
