//! The pad on which the user writes a digit.

use crate::{
    data::PenStroke,
    datasets::mnist::rasterise_strokes,
    playground::{
        params::{Column, Param},
        views::{Palette, Panel, PointerTool, RasterView, View},
    },
};

pub const PAD_KEY: &str = "pad";
/// The width and height of the pad, in pixels.
const PAD_SIZE: usize = 128;
const PEN_RADIUS: f32 = 4.0;

/// Declares the test parameter that holds the pad's strokes.
pub fn declare_pad() -> Param {
    Param::strokes(PAD_KEY, "Pad").with_help("A digit to show instead, as pen strokes.").test_only(Column::Input)
}

pub fn build_pad_panel(strokes: &[PenStroke]) -> Panel {
    let pixels = rasterise_strokes(strokes, PAD_SIZE, PEN_RADIUS);
    let raster = RasterView::new("A pad to write a digit on", Palette::Ink, PAD_SIZE, pixels)
        .with_pointer_tool(PointerTool::Pen { param: PAD_KEY, ink: None });
    Panel::new("pad", Column::Input, "Write a digit", View::Raster(raster))
        .with_action("Clear", &[(PAD_KEY, "".into())])
        .with_half_width()
}
