//! Small real-valued images, such as input patches and weights.

use serde::Serialize;

/// A row-major matrix with `width` columns.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Grid {
    pub width: usize,
    pub values: Vec<f32>,
}

/// The colour scale of an [`Image`].
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Shading {
    /// 0 is black and 1 is white.
    Light,
    /// -1 and 1 are the ends of a diverging scale.
    Signed,
}

/// Planes of equal width, stacked vertically, such as the two eyes' views.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub planes: Vec<Plane>,
    pub shading: Shading,
    /// A pixel's height over its width.
    pub pixel_aspect: f64,
    pub outlines: Vec<Outline>,
    pub drag: Option<Drag>,
}

/// One labelled layer of an [`Image`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Plane {
    pub label: String,
    pub grid: Grid,
    /// The key of the `bits` parameter that holds this plane's first pixels. A click on one flips it.
    #[serde(rename = "toggle")]
    pub toggle_param: Option<&'static str>,
}

/// A box around the same pixel columns of every plane: one module's patch.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Outline {
    pub start: usize,
    pub width: usize,
    pub label: String,
}

/// Dragging horizontally by one image pixel adds `per_pixel` to the parameter `param`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    pub param: &'static str,
    pub per_pixel: f64,
}

impl Image {
    /// Creates an image with a plane of one pixel row for each `(label, values)`.
    pub fn from_rows<'a>(shading: Shading, rows: impl IntoIterator<Item = (&'a str, Vec<f32>)>) -> Self {
        let build_plane = |(label, values): (&str, Vec<f32>)| Plane {
            label: label.into(),
            grid: Grid { width: values.len(), values },
            toggle_param: None,
        };
        Self {
            planes: rows.into_iter().map(build_plane).collect(),
            shading,
            pixel_aspect: 1.0,
            outlines: vec![],
            drag: None,
        }
    }
}
