//! A graph whose node positions the experiment computes.

use serde::Serialize;

use super::Chip;

/// Lengths are in the graph's own units, with y pointing down. The page scales the graph to fit.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Graph {
    /// The accessible description.
    pub label: String,
    /// Width and height.
    pub size: [f32; 2],
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

/// A circle that holds a chip.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Node {
    /// The centre, as `[x, y]`.
    #[serde(rename = "at")]
    pub position: [f32; 2],
    /// If 0, only the text is drawn.
    pub radius: f32,
    pub chip: Chip,
    #[serde(rename = "marked")]
    pub is_highlighted: bool,
}

/// An edge between two nodes.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Link {
    /// The source and target, as indices into [`Graph::nodes`].
    #[serde(rename = "ends")]
    pub node_indices: [usize; 2],
    /// The offset of the edge's midpoint to the right of the straight line. The label lies further out.
    #[serde(rename = "bend")]
    pub curvature: f32,
    #[serde(rename = "arrow")]
    pub has_arrow: bool,
    /// The class index that gives the colour.
    pub class: Option<usize>,
    pub label: String,
    #[serde(rename = "marked")]
    pub is_highlighted: bool,
}

impl Node {
    /// Creates a node that is not highlighted.
    pub fn new(position: [f32; 2], radius: f32, chip: Chip) -> Self {
        Self { position, radius, chip, is_highlighted: false }
    }
}
