//! Text in the browser's own fonts, which cover every script. It is drawn on an `OffscreenCanvas`.

use wasm_bindgen::{Clamped, prelude::*};

use super::{CENTRE, HEIGHT, MAX_TEXT_SIZE, MAX_VERTICAL_STRETCH, WIDTH};

/// The font size at which lines are measured, in pixels.
const MEASURED_FONT_SIZE: f32 = 100.0;
/// The largest fraction of a line's height that its ink takes.
const MAX_INK_FRACTION: f32 = 0.85;

#[wasm_bindgen]
extern "C" {
    type OffscreenCanvas;
    #[wasm_bindgen(constructor, catch)]
    fn new(width: usize, height: usize) -> Result<OffscreenCanvas, JsValue>;
    #[wasm_bindgen(method, js_name = getContext)]
    fn get_context(this: &OffscreenCanvas, kind: &str) -> Option<CanvasContext>;

    type CanvasContext;
    #[wasm_bindgen(method, setter)]
    fn set_font(this: &CanvasContext, font: &str);
    #[wasm_bindgen(method, setter = textAlign)]
    fn set_text_align(this: &CanvasContext, alignment: &str);
    #[wasm_bindgen(method, js_name = measureText)]
    fn measure_text(this: &CanvasContext, text: &str) -> TextMetrics;
    #[wasm_bindgen(method, js_name = fillText)]
    fn fill_text(this: &CanvasContext, text: &str, x: f32, y: f32, max_width: f32);
    #[wasm_bindgen(method, js_name = getImageData)]
    fn get_image_data(this: &CanvasContext, x: usize, y: usize, width: usize, height: usize) -> CanvasPixels;

    type TextMetrics;
    #[wasm_bindgen(method, getter)]
    fn width(this: &TextMetrics) -> f32;
    #[wasm_bindgen(method, getter = actualBoundingBoxAscent)]
    fn ascent(this: &TextMetrics) -> f32;
    #[wasm_bindgen(method, getter = actualBoundingBoxDescent)]
    fn descent(this: &TextMetrics) -> f32;

    type CanvasPixels;
    #[wasm_bindgen(method, getter)]
    fn data(this: &CanvasPixels) -> Clamped<Vec<u8>>;
}

/// Draws `lines`, centred and scaled to fit a depth map. Returns each pixel's coverage from 0 to 1, in row-major order,
/// or `None` if the host has no canvas, as in Node.
pub fn rasterise_lines(lines: &[&str]) -> Option<Vec<f32>> {
    let context = OffscreenCanvas::new(WIDTH, HEIGHT).ok()?.get_context("2d")?;
    let set_font_size = |size: f32| context.set_font(&format!("bold {}px sans-serif", size as u32));
    let [max_width, max_height] = MAX_TEXT_SIZE;
    let line_height = max_height / lines.len() as f32;

    set_font_size(MEASURED_FONT_SIZE);
    let scale = lines.iter().fold(line_height / MEASURED_FONT_SIZE, |scale, line| {
        let metrics = context.measure_text(line);
        let height_scale = MAX_INK_FRACTION * line_height / (metrics.ascent() + metrics.descent()).abs();
        // `fill_text` condenses a line that is wider than `max_width`.
        scale.min(height_scale).min(MAX_VERTICAL_STRETCH * max_width / metrics.width())
    });
    set_font_size(scale * MEASURED_FONT_SIZE);
    context.set_text_align("center");
    for (line_index, line) in lines.iter().enumerate() {
        let metrics = context.measure_text(line);
        let centre_y = CENTRE[1] - 0.5 * max_height + (line_index as f32 + 0.5) * line_height;
        context.fill_text(line, CENTRE[0], centre_y + 0.5 * (metrics.ascent() - metrics.descent()), max_width);
    }
    let pixels = context.get_image_data(0, 0, WIDTH, HEIGHT).data();
    Some(pixels.as_chunks().0.iter().map(|&[_, _, _, alpha]| f32::from(alpha) / 255.0).collect())
}
