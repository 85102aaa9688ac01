//! Panels, and the kinds of view that they can hold.

use serde::Serialize;

use super::{
    ColumnSelector, EmbeddingView, FilmReference, FormulaView, Gallery, Graph, Image, LaneView, Matrix, NetworkView,
    Plot, PointsView, ProjectionView, Pyramid, RasterView, Recogniser, Ribbons, Table, ThumbnailRows, Timeline,
};
use crate::playground::params::{Column, Value, Values, collect_values};

/// A titled view in one of the page's columns.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Panel {
    /// Unique within a snapshot, and stable between snapshots. Links refer to it.
    pub id: &'static str,
    pub column: Column,
    pub title: String,
    /// One short line on how to read or use the view; may be empty.
    pub caption: String,
    /// Shown under the title, with the parts between asterisks highlighted; may be empty.
    pub formula: &'static str,
    /// Takes half of the column's width, beside the next such panel.
    #[serde(rename = "half")]
    pub is_half_width: bool,
    pub view: View,
    pub actions: Vec<Action>,
}

/// A button under a view, which sets parameters to `values`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Action {
    pub label: String,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
}

/// The content of a panel.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum View {
    Plot(Plot),
    /// A plot over the steps of the run. After a restart the page keeps its accented series for comparison.
    History(Plot),
    Image(Image),
    Matrix(Matrix),
    Network(NetworkView),
    Table(Table),
    Formula(FormulaView),
    #[serde(rename = "picker")]
    ColumnSelector(ColumnSelector),
    #[serde(rename = "board")]
    Raster(RasterView),
    Gallery(Gallery),
    Pyramid(Pyramid),
    Graph(Graph),
    Ribbons(Ribbons),
    Points(PointsView),
    Embedding(Box<EmbeddingView>),
    ThumbnailRows(ThumbnailRows),
    Lane(LaneView),
    Projection(ProjectionView),
    Player(FilmReference),
    Timeline(Box<Timeline>),
    Recogniser(Recogniser),
    #[serde(rename = "film")]
    Animation(Animation),
}

/// Views that the page shows in sequence. All animations on a page share one clock.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Animation {
    pub frames: Vec<View>,
    /// Shows the buttons that play and pause that clock.
    #[serde(rename = "controls")]
    pub has_controls: bool,
}

/// A value shown beside the score, such as chance level or a baseline.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReferenceMetric {
    pub label: &'static str,
    pub value: f64,
    pub help: &'static str,
}

impl Panel {
    /// Creates a full-width panel without a caption.
    pub fn new(id: &'static str, column: Column, title: impl Into<String>, view: View) -> Self {
        Self {
            id,
            column,
            title: title.into(),
            caption: String::new(),
            formula: "",
            is_half_width: false,
            view,
            actions: Vec::new(),
        }
    }

    /// Sets [`Self::caption`].
    pub fn with_caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Adds a button that sets the parameters in `values`, given as `(key, value)`.
    pub fn with_action(mut self, label: impl Into<String>, values: &[(&str, Value)]) -> Self {
        self.actions.push(Action { label: label.into(), values: collect_values(values) });
        self
    }

    /// Sets [`Self::formula`].
    pub fn with_formula(self, formula: &'static str) -> Self {
        Self { formula, ..self }
    }

    /// Sets [`Self::is_half_width`].
    pub fn with_half_width(self) -> Self {
        Self { is_half_width: true, ..self }
    }
}
