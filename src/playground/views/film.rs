//! Views of a video: its player, its timeline and its recogniser.

use serde::Serialize;

use super::typed_arrays::serialise_as_uint32_array;

/// A video of 32 x 32 RGB frames. They are too large for a snapshot, so the page requests them as an export.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct FilmReference {
    /// The export that holds the frames, as a `.npy` file of bytes.
    pub export_name: &'static str,
    pub frame_count: usize,
    /// In frames per second.
    pub frame_rate: f64,
    /// Changes if the frames do.
    pub checksum: u32,
}

/// A video from left to right, coloured by cluster, on which the user selects and names frames.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub film: FilmReference,
    /// Each frame's index in `cluster_names`.
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub clusters: Vec<u32>,
    pub cluster_names: Vec<String>,
    /// The index of each clip's first frame.
    pub clip_starts: Vec<usize>,
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub held_out_indices: Vec<u32>,
    /// The checksum of each frame's pixels.
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub frame_checksums: Vec<u32>,
    pub named_frames: Vec<FrameName>,
    /// The key of the parameter that holds the selected frame's number, which counts from 1.
    pub selection_param: &'static str,
    /// The key of the parameter that holds the names, as a JSON object whose keys are [`FrameName::key`].
    pub names_param: &'static str,
}

/// The user's name for one frame.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FrameName {
    /// The frame's number, and optionally `@` and its checksum.
    pub key: String,
    pub index: usize,
    pub name: String,
}

/// Shows the run's predictions for the camera's picture, or for held-out frames.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Recogniser {
    pub film: FilmReference,
    /// The distinct names, to which the indices in a prediction refer.
    pub names: Vec<String>,
    #[serde(serialize_with = "serialise_as_uint32_array")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint32Array"))]
    pub held_out_indices: Vec<u32>,
}
