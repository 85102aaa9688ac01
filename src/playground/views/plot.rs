//! Lines, points and bars on two labelled axes.

use serde::Serialize;

/// Series and markers on two axes.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    /// Drawn in order, so the last is on top.
    pub series: Vec<Series>,
    pub markers: Vec<Marker>,
    /// The key of the parameter that dragging sets to the x value under the pointer.
    #[serde(rename = "drag")]
    pub drag_param: Option<&'static str>,
}

/// A numeric or categorical axis.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// The axis covers at least this range, and grows to fit the data.
    pub range: Option<(f64, f64)>,
    /// If not empty, the tick labels of positions 0, 1, 2 and so on.
    pub categories: Vec<String>,
}

/// Points with one style and colour. `x` and `y` have equal lengths.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Series {
    /// The legend entry; empty for none.
    pub label: String,
    #[serde(rename = "stroke")]
    pub style: SeriesStyle,
    #[serde(rename = "tone")]
    pub colour: ColourRole,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum SeriesStyle {
    Line,
    Dashed,
    /// A line of another quantity, with its own scale on the right.
    #[serde(rename = "aside")]
    SecondaryAxis,
    /// Many small translucent points.
    #[serde(rename = "cloud")]
    Scatter,
    /// A few solid points.
    Dots,
    /// Bars rise from zero. Those of several series stand side by side.
    Bars,
}

/// The meaning of a colour. The theme chooses the colour itself.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum ColourRole {
    /// The model's result.
    Accent,
    /// The ground truth, or a published value.
    #[serde(rename = "ink")]
    Reference,
    /// Supporting information.
    Muted,
    /// An index into a colour-blind-safe categorical palette.
    Category(usize),
}

/// A labelled vertical line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Marker {
    pub x: f64,
    pub label: String,
}

impl Plot {
    /// Creates an empty plot.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new(), markers: Vec::new(), drag_param: None }
    }

    /// Adds a series of `(x, y)` points on top of the existing ones.
    pub fn with_series(
        mut self,
        label: impl Into<String>,
        style: SeriesStyle,
        colour: ColourRole,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let (x, y) = points.into_iter().unzip();
        self.series.push(Series { label: label.into(), style, colour, x, y });
        self
    }

    /// Adds a vertical line at `x`.
    pub fn with_marker(mut self, x: f64, label: impl Into<String>) -> Self {
        self.markers.push(Marker { x, label: label.into() });
        self
    }

    /// Sets [`Self::drag_param`].
    pub fn with_drag_param(self, param: &'static str) -> Self {
        Self { drag_param: Some(param), ..self }
    }
}

impl Axis {
    /// Creates a numeric axis that fits the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), range: None, categories: Vec::new() }
    }

    /// Creates a numeric axis that covers at least `min` to `max`.
    pub fn with_range(label: impl Into<String>, min: f64, max: f64) -> Self {
        Self { range: Some((min, max)), ..Self::new(label) }
    }

    /// Creates an axis whose positions 0, 1, 2 and so on are labelled by `names`.
    pub fn with_categories(label: impl Into<String>, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { categories: names.into_iter().map(|name| name.to_string()).collect(), ..Self::new(label) }
    }
}
