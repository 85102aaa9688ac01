//! The diagram of one module's layers.

use serde::Serialize;

use super::{Axis, Grid, Image};

/// One module in detail, among its neighbours.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct NetworkView {
    #[serde(rename = "modules")]
    pub module_count: usize,
    /// The index of the module that `layers` describes.
    #[serde(rename = "shown")]
    pub shown_module: usize,
    /// All modules share one set of weights.
    #[serde(rename = "tied")]
    pub is_tied: bool,
    /// The label of the links between neighbouring modules.
    pub coupling: String,
    /// The name of one module's input, such as "patch".
    #[serde(rename = "sees")]
    pub input_noun: &'static str,
    /// The module's patch of the test example.
    pub input: Image,
    /// From the first hidden layer to the outputs.
    pub layers: Vec<Layer>,
    /// The variable against which tuning curves are measured.
    pub tuning_axis: Axis,
    /// Its value at each point of a tuning curve.
    #[serde(rename = "tuningAt")]
    pub tuning_positions: Vec<f64>,
}

/// One layer of a [`NetworkView`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Layer {
    pub label: String,
    pub units: Vec<Unit>,
}

/// One unit of a [`Layer`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Unit {
    /// Incoming weights, scaled within the layer to [-1, 1]. In the first layer they are laid out as the input is.
    #[serde(rename = "field")]
    pub weights: Grid,
    /// The activation for the test example.
    #[serde(rename = "activity")]
    pub activation: f64,
    /// The mean activation at each tuning position.
    pub tuning: Vec<f64>,
}
