//! Coloured points in three dimensions, which the user orbits.

use serde::Serialize;

use super::{raster::serialise_as_bytes, typed_arrays::serialise_as_float32_array};

/// A point cloud and its camera. With no rotation, the camera looks along -z, with x to the right and y up.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PointsView {
    /// The accessible description.
    pub label: String,
    /// `[point, axis]`, for the axes x, y and z.
    #[serde(serialize_with = "serialise_as_float32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array"))]
    pub positions: Vec<f32>,
    /// `[point, channel]`, for red, green and blue.
    #[serde(serialize_with = "serialise_as_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub colours: Vec<u8>,
    /// The position that the camera orbits.
    pub target: [f32; 3],
    /// From `target`.
    pub camera_distance: f32,
    /// The `[width, height]` that is in view at `target`.
    pub extent: [f32; 2],
    /// The side of each point's square, in the units of `extent`.
    pub point_size: f32,
    /// Shown while there are no points.
    pub placeholder: &'static str,
}
