//! The embedding explorer: the rows of a table, images or frames, as points in two or three dimensions.

use ndarray::{Array2, ArrayView1, Axis, aview1};
use serde::Serialize;

use super::{
    Thumbnails,
    typed_arrays::{serialise_as_float32_array, serialise_as_float64_array, serialise_as_uint32_array},
};
use crate::data::VariableScale;
use crate::math::{
    linalg::{compute_eigendecomposition, multiply_matrices},
    statistics::{compute_covariance, find_argmax},
    vectors::RowMajorMatrix,
};
use crate::playground::params::Values;

const MAX_PRINCIPAL_AXIS_COUNT: usize = 3;

/// Points that the user can rotate, zoom, colour and select. The page animates each point from one snapshot to the
/// next, so a point should keep its index. Only `label`, `point_noun`, `point_numbers` and `projections` are required.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct EmbeddingView {
    /// The accessible description.
    pub label: String,
    /// What a point stands for, such as "Row".
    pub point_noun: &'static str,
    /// The number that is shown after `point_noun`, and to which a click on the point sets `selection_param`.
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub point_numbers: Vec<u32>,
    /// Shown in place of the points' numbers; may be empty.
    pub point_names: Vec<String>,
    /// At least one. The first is the default.
    pub projections: Vec<Projection>,
    /// Shown for the point under the pointer. Each can colour the points, and the first does by default.
    pub variables: Vec<PointVariable>,
    pub variable_menu: Option<VariableMenu>,
    /// One for each point.
    pub thumbnails: Option<Thumbnails>,
    /// `[point, rank]`: the nearest other points in the full embedding; may be empty.
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub neighbours: Vec<u32>,
    /// If not empty, the points are in order of time and are joined by a path, which restarts at each of these points.
    pub path_starts: Vec<usize>,
    pub query: Option<EmbeddingQuery>,
    pub selection_param: Option<&'static str>,
    /// The key of a parameter that a click sets to empty text.
    pub cleared_param: Option<&'static str>,
    /// Omits the menus and the legend, for a view that is one of several.
    pub is_compact: bool,
}

/// One set of coordinates for the points of an [`EmbeddingView`]. The user picks two or three of its axes.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    pub name: &'static str,
    /// Empty for a map, which has two axes with no meaning of their own. It is stretched to fill the view.
    pub axis_names: Vec<String>,
    /// `[point, axis]`. A range of less than 1 is not magnified, so that a collapse is visible.
    #[serde(serialize_with = "serialise_as_float32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array"))]
    pub positions: Vec<f32>,
    /// `[axis]`; empty if the view has no query.
    pub query_position: Vec<f32>,
}

/// One value for each point of an [`EmbeddingView`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PointVariable {
    pub name: String,
    /// NaN where the value is missing.
    #[serde(serialize_with = "serialise_as_float64_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float64Array"))]
    pub values: Vec<f64>,
    pub scale: VariableScale,
}

/// The choice of colours, if there are too many variables to send them all.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct VariableMenu {
    /// The key of the test parameter that is set to one of `names`, which then becomes the view's first variable.
    pub param: &'static str,
    pub names: Vec<String>,
    /// Parameters that are set with it.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub other_values: Values,
}

/// The highlighted example of an [`EmbeddingView`], at [`Projection::query_position`].
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct EmbeddingQuery {
    /// Its entry in the legend, such as "Selected row".
    pub label: &'static str,
    /// The point that it is, if any. The path up to this point is emphasised.
    pub point: Option<usize>,
    pub thumbnail: Option<Thumbnails>,
    /// The nearest points.
    pub neighbours: Vec<usize>,
}

impl Projection {
    /// Returns the first principal components of `embeddings[point, output]`, and the outputs themselves. `query` is
    /// one more embedding, or empty. The embeddings must be finite.
    pub fn list_for_embeddings(embeddings: &RowMajorMatrix, query: &[f32]) -> [Self; 2] {
        let outputs = Self {
            name: "Outputs",
            axis_names: list_axis_names("Output", embeddings.column_count),
            positions: embeddings.values.clone(),
            query_position: query.into(),
        };
        [Self::from_principal_components(embeddings, query), outputs]
    }

    /// Returns the first projection of [`Self::list_for_embeddings`].
    pub fn from_principal_components(embeddings: &RowMajorMatrix, query: &[f32]) -> Self {
        let shape = (embeddings.column_count, embeddings.row_count());
        let mut centred = Array2::from_shape_fn(shape, |(output, point)| f64::from(embeddings.row(point)[output]));
        let means = centred.sum_axis(Axis(1)) / shape.1 as f64;
        centred -= &means.view().insert_axis(Axis(1));
        let (_, eigenvectors) = compute_eigendecomposition(compute_covariance(centred.view(), 0.0).view());
        let axis_count = shape.0.min(MAX_PRINCIPAL_AXIS_COUNT);
        // An eigenvector's sign is arbitrary, and would change between snapshots.
        let get_sign = |vector: ArrayView1<f64>| vector[find_argmax(vector.abs().view())].signum();
        let axes = Array2::from_shape_fn((axis_count, shape.0), |(axis, output)| {
            get_sign(eigenvectors.column(axis)) * eigenvectors[[output, axis]]
        });
        let centred_query = Vec::from_iter(query.iter().zip(&means).map(|(&value, mean)| f64::from(value) - mean));
        let query_axes = axes.outer_iter().filter(|_| !query.is_empty());
        Self {
            name: "Principal axes",
            axis_names: list_axis_names("PC", axis_count),
            positions: multiply_matrices(axes.view(), centred.view()).t().iter().map(|&value| value as f32).collect(),
            query_position: query_axes.map(|axis| axis.dot(&aview1(&centred_query)) as f32).collect(),
        }
    }
}

fn list_axis_names(prefix: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{prefix} {number}")).collect()
}

impl PointVariable {
    /// Creates a categorical variable from each point's index in `names`, or `None` where it is unknown.
    pub fn from_categories(
        name: impl Into<String>,
        names: Vec<String>,
        indices: impl IntoIterator<Item = impl Into<Option<usize>>>,
    ) -> Self {
        let values = indices.into_iter().map(|index| index.into().map_or(f64::NAN, |index| index as f64)).collect();
        Self { name: name.into(), values, scale: VariableScale::Categorical { names } }
    }

    /// Creates a variable with a linear scale.
    pub fn from_numbers(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), values: values.into_iter().collect(), scale: VariableScale::Linear }
    }
}
