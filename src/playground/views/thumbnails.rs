//! Small images, and rows of them.

use serde::Serialize;

use super::raster::serialise_as_bytes;

/// Images of one size.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Thumbnails {
    pub width: usize,
    pub height: usize,
    /// 1 for greyscale, or 3 for RGB.
    pub channel_count: usize,
    /// `[image, row, column, channel]`.
    #[serde(serialize_with = "serialise_as_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub pixels: Vec<u8>,
    /// If true, a grey value is the opacity of ink on the page's background.
    pub is_ink: bool,
}

/// Titled rows of thumbnails.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ThumbnailRows {
    pub rows: Vec<ThumbnailRow>,
    /// The key of the parameter that a click sets to a thumbnail's number.
    pub selection_param: Option<&'static str>,
    /// The key of a parameter that a click sets to empty text.
    pub cleared_param: Option<&'static str>,
    pub selected_number: Option<usize>,
    /// If set, the titles are editable. It is the key of the text parameter that holds them as a JSON list, each
    /// paired with the first image number of its row.
    pub title_param: Option<&'static str>,
    /// The user's name for each cluster; empty text for none.
    pub titles: Vec<String>,
}

/// One row of [`ThumbnailRows`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ThumbnailRow {
    pub title: String,
    /// Shown beside the title; may be empty.
    pub note: String,
    /// The cluster whose colour the row has.
    pub cluster: Option<usize>,
    pub thumbnails: Thumbnails,
    /// The number of each thumbnail; empty if they cannot be selected.
    pub image_numbers: Vec<usize>,
    /// The tooltip of each thumbnail; may be empty.
    pub names: Vec<String>,
}

impl ThumbnailRow {
    /// Creates a row whose thumbnails cannot be selected.
    pub fn new(title: impl Into<String>, thumbnails: Thumbnails) -> Self {
        let (image_numbers, names) = Default::default();
        Self { title: title.into(), note: String::new(), cluster: None, thumbnails, image_numbers, names }
    }
}
