//! Views described as data. The page has one component for each kind.

mod chips;
mod column_selector;
mod embedding;
mod film;
mod formula;
mod graph;
mod image;
mod lane;
mod network;
mod panel;
mod plot;
mod points;
mod raster;
mod table;
mod thumbnails;
mod typed_arrays;

pub use chips::{Chip, Pyramid, Ribbons, Tier};
pub use column_selector::{ColumnSelector, SelectorColumn, SelectorGroup, format_column_names, parse_column_names};
pub use embedding::{EmbeddingQuery, EmbeddingView, PointVariable, Projection, VariableMenu};
pub use film::{FilmReference, FrameName, Recogniser, Timeline};
pub use formula::{FormulaEditAction, FormulaView};
pub use graph::{Graph, Link, Node};
pub use image::{Drag, Grid, Image, Outline, Plane, Shading};
pub use lane::{Criterion, Grade, LaneView, ProjectionView};
pub use network::{Layer, NetworkView, Unit};
pub use panel::{Action, Animation, Panel, ReferenceMetric, View};
pub use plot::{Axis, ColourRole, Marker, Plot, Series, SeriesStyle};
pub use points::PointsView;
pub use raster::{Gallery, Palette, PointerTool, RasterView, Region, Tile};
pub use table::{Cell, CellAction, Matrix, Table};
pub use thumbnails::{ThumbnailRow, ThumbnailRows, Thumbnails};
