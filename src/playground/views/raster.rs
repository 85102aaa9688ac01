//! Palette images, with optional pointer interaction.

use serde::{Serialize, Serializer};

use crate::playground::params::Values;

/// An image with one palette index for each pixel.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RasterView {
    /// The accessible description.
    pub label: String,
    pub width: usize,
    /// Palette indices in row-major order.
    #[serde(serialize_with = "serialise_as_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub pixels: Vec<u8>,
    pub palette: Palette,
    pub regions: Vec<Region>,
    #[serde(rename = "hand")]
    pub pointer_tool: Option<PointerTool>,
    /// Labels for the low and high ends of the palette, shown under the image.
    #[serde(rename = "key")]
    pub legend: Option<[String; 2]>,
    /// If set, a button saves the image as a PNG with this name.
    #[serde(rename = "file")]
    pub download_name: Option<&'static str>,
}

/// The mapping from pixel values to colours.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Palette {
    /// 0 is the page's background colour and 255 its text colour.
    Ink,
    /// 0 is black and 255 white.
    Grey,
    /// From far at 1 to near at 255, with increasing lightness. 0 is unknown, and transparent.
    Depth,
    /// An anaglyph: the high four bits are red, and the low four cyan.
    RedCyan,
}

impl Palette {
    /// Returns the [`Palette::RedCyan`] value for the grey levels of the two eyes.
    pub fn encode_red_cyan(left: u8, right: u8) -> u8 {
        left & 0xf0 | right >> 4
    }

    /// Returns the [`Palette::Depth`] value for `nearness` from 0 (far) to 1 (near), or unknown for NaN.
    pub fn encode_depth(nearness: f32) -> u8 {
        (1.5 + 254.0 * nearness.clamp(0.0, 1.0)) as u8
    }
}

/// A rectangle, in pixels.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Region {
    /// The top left corner, as `[x, y]`.
    pub corner: [usize; 2],
    pub size: [usize; 2],
    /// If true, it is tinted to show an occlusion. Otherwise it is outlined.
    #[serde(rename = "covered")]
    pub is_covered: bool,
}

/// What a pointer does on a [`RasterView`]. The fields are parameter keys.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum PointerTool {
    /// Adds the dragged distance, in pixels, to the parameters `x` and `y`.
    Move { x: &'static str, y: &'static str },
    /// Flips the characters of a `bits` parameter, one for each pixel, and turns on the parameter `switch`.
    Toggle { param: &'static str, switch: &'static str },
    /// Appends to a `strokes` parameter. The numeric parameter `ink`, if any, gives the intensity.
    Pen { param: &'static str, ink: Option<&'static str> },
}

/// A grid of small images of equal size.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Gallery {
    pub tiles: Vec<Tile>,
    #[serde(rename = "columns")]
    pub column_count: usize,
    /// Space is reserved for this many rows, so that the layout is stable while the number of tiles changes.
    #[serde(rename = "rows")]
    pub row_count: usize,
}

/// One image of a [`Gallery`].
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Tile {
    #[serde(rename = "board")]
    pub raster: RasterView,
    #[serde(rename = "chosen")]
    pub is_selected: bool,
    /// The parameter values that a click sets; may be empty.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
}

impl RasterView {
    /// Creates a static image from row-major `pixels`.
    pub fn new(label: impl Into<String>, palette: Palette, width: usize, pixels: Vec<u8>) -> Self {
        Self {
            label: label.into(),
            width,
            pixels,
            palette,
            regions: Vec::new(),
            pointer_tool: None,
            legend: None,
            download_name: None,
        }
    }

    /// Makes the image interactive.
    pub fn with_pointer_tool(self, tool: PointerTool) -> Self {
        Self { pointer_tool: Some(tool), ..self }
    }

    /// Sets [`Self::legend`].
    pub fn with_legend(self, low: impl Into<String>, high: impl Into<String>) -> Self {
        Self { legend: Some([low.into(), high.into()]), ..self }
    }

    /// Sets [`Self::download_name`].
    pub fn with_download_name(self, file_name: &'static str) -> Self {
        Self { download_name: Some(file_name), ..self }
    }
}

pub(super) fn serialise_as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
