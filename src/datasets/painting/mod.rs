//! A depth map composed of a background, text and pen strokes, and its random-dot stereogram.

#[cfg(target_arch = "wasm32")]
mod browser_font;
pub mod font;
pub mod wave_surfaces;

use font::{CAP_HEIGHT, Glyph, PathPoint, flatten_path};

use super::{dot_field::DotField, dot_strips::MAX_DISPARITY};
use crate::{data::PenStroke, math::random::Rng};

/// Width of a depth map, in pixels.
pub const WIDTH: usize = 320;
/// Height of a depth map, in pixels.
pub const HEIGHT: usize = 192;
const CENTRE: Point = [0.5 * WIDTH as f32, 0.5 * HEIGHT as f32];

/// In pixels.
const PEN_RADIUS: f32 = 11.0;
const SEGMENTS_PER_STROKE_CURVE: usize = 3;
/// The surface height of text and of the raised backgrounds.
const FOREGROUND_HEIGHT: f32 = 0.9;
/// Half the thickness of a glyph's strokes, in font units.
const GLYPH_STROKE_RADIUS: f32 = 1.25;
/// The distance between the paths of adjacent glyphs, and of adjacent lines, in font units.
const GLYPH_SPACING: f32 = 3.4;
/// The `[width, height]` within which text is fitted, in pixels.
const MAX_TEXT_SIZE: Point = [0.93 * WIDTH as f32, 0.95 * HEIGHT as f32];
/// Long words are stretched vertically by up to this factor, which keeps the holes in their letters open.
const MAX_VERTICAL_STRETCH: f32 = 1.5;
/// Text of more characters than this is wrapped at a space.
const MAX_UNWRAPPED_LENGTH: usize = 6;

/// `[x, y]`, with y downwards.
pub type Point = [f32; 2];

/// The initial surface of a [`DepthMap`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Background {
    /// Concentric cosine waves.
    Ripples,
    /// A far plane.
    Flat,
    /// A near square on a far plane.
    Square,
    /// A half ellipsoid on a far plane.
    Dome,
}

/// A surface of [`WIDTH`] × [`HEIGHT`] pixels.
pub struct DepthMap {
    /// Row-major surface heights, from -1 (far) to 1 (near).
    pub heights: Vec<f32>,
}

impl DepthMap {
    /// Creates a map that holds only `background`.
    pub fn new(background: Background) -> Self {
        let compute_height = |pixel_index: usize| {
            let x = (pixel_index % WIDTH) as f32 + 0.5 - CENTRE[0];
            let y = (pixel_index / WIDTH) as f32 + 0.5 - CENTRE[1];
            let radius = (x * x + y * y).sqrt();
            match background {
                Background::Ripples => -0.5 + 0.35 * (0.11 * radius).cos(),
                Background::Square if x.abs().max(y.abs()) < 0.25 * HEIGHT as f32 => FOREGROUND_HEIGHT,
                Background::Flat | Background::Square => -FOREGROUND_HEIGHT,
                Background::Dome => {
                    let unit_sphere_height = (1.0 - (radius / (0.9 * CENTRE[1])).powi(2)).max(0.0).sqrt();
                    FOREGROUND_HEIGHT * (2.0 * unit_sphere_height - 1.0)
                }
            }
        };
        Self { heights: (0..WIDTH * HEIGHT).map(compute_height).collect() }
    }

    /// Returns true if all heights are equal.
    pub fn is_flat(&self) -> bool {
        self.heights.iter().all(|&height| height == self.heights[0])
    }

    /// Embosses `text`, centred and scaled to fit. The built-in font, which is the same everywhere, is used if it has
    /// every character, and otherwise the browser's. Returns the characters that were skipped for lack of a browser.
    pub fn draw_text(&mut self, text: &str) -> String {
        let lines = Vec::from_iter(wrap_text(text.trim()));
        let unsupported = String::from_iter(text.trim().chars().filter(|&c| Glyph::from_char(c).is_none()));
        #[cfg(target_arch = "wasm32")]
        if !unsupported.is_empty()
            && let Some(coverages) = browser_font::rasterise_lines(&lines)
        {
            for (height, coverage) in self.heights.iter_mut().zip(coverages) {
                *height += coverage * (FOREGROUND_HEIGHT - *height);
            }
            return String::new();
        }
        self.draw_glyph_lines(&lines);
        unsupported
    }

    /// Embosses `lines` in the built-in font, without the characters that it lacks.
    fn draw_glyph_lines(&mut self, lines: &[&str]) {
        let lines: Vec<Vec<Glyph>> =
            lines.iter().map(|line| line.chars().filter_map(Glyph::from_char).collect()).collect();

        // Layout is in font units, about the centre of the map.
        let measure_width =
            |line: &[Glyph]| line.iter().map(|glyph| glyph.width + GLYPH_SPACING).sum::<f32>() - GLYPH_SPACING;
        let line_height = CAP_HEIGHT + GLYPH_SPACING;
        let text_width = lines.iter().fold(0.0, |width, line| measure_width(line).max(width));
        let text_height = lines.len() as f32 * line_height - GLYPH_SPACING;

        let max_y_scale = MAX_TEXT_SIZE[1] / (text_height + GLYPH_SPACING);
        let x_scale = (MAX_TEXT_SIZE[0] / (text_width + GLYPH_SPACING)).min(max_y_scale);
        let y_scale = (MAX_VERTICAL_STRETCH * x_scale).min(max_y_scale);

        for (line_index, line) in lines.iter().enumerate() {
            let top = line_index as f32 * line_height - 0.5 * text_height;
            let mut left = -0.5 * measure_width(line);
            for glyph in line {
                let convert_to_pixels =
                    |&[x, y]: &Point| [CENTRE[0] + x_scale * (left + x), CENTRE[1] + y_scale * (top + y)];
                for path in &glyph.paths {
                    let polyline = Vec::from_iter(path.iter().map(convert_to_pixels));
                    self.draw_polyline(&polyline, x_scale * GLYPH_STROKE_RADIUS, FOREGROUND_HEIGHT);
                }
                left += glyph.width + GLYPH_SPACING;
            }
        }
    }

    /// Draws `stroke` at the height given by its ink, from 0 (far) to 1 (near). Its points lie on a coarse grid, so
    /// they are used as control points of a smooth curve.
    pub fn draw_stroke(&mut self, stroke: &PenStroke) {
        let create_control_point =
            |[x, y]: &Point| PathPoint { position: [x * WIDTH as f32, y * HEIGHT as f32], is_control: true };
        let path = Vec::from_iter(stroke.points.iter().map(create_control_point));
        self.draw_polyline(&flatten_path(&path, SEGMENTS_PER_STROKE_CURVE), PEN_RADIUS, 2.0 * stroke.ink - 1.0);
    }

    /// Clamps the surface near `polyline` to `target_height`, with a tolerance that grows from 0 on the line to the
    /// whole range at `radius` pixels from it. This rounds the edges, and overlapping segments leave no seam.
    fn draw_polyline(&mut self, polyline: &[Point], radius: f32, target_height: f32) {
        // The last segment has zero length, so that a single point draws a disc.
        let segment_ends = polyline.iter().skip(1).chain(polyline.last());
        for (&start, &end) in polyline.iter().zip(segment_ends) {
            let segment = PenStroke { ink: target_height, points: vec![start, end] };
            let get_pixel_range = |axis: usize, size: usize| {
                let min = start[axis].min(end[axis]) - radius;
                let max = start[axis].max(end[axis]) + radius;
                min as usize..(max as usize + 1).min(size)
            };
            for y in get_pixel_range(1, HEIGHT) {
                for x in get_pixel_range(0, WIDTH) {
                    let distance = segment.compute_distance([x as f32 + 0.5, y as f32 + 0.5]);
                    let tolerance = 2.0 * (distance / radius).powi(6);
                    let height = &mut self.heights[y * WIDTH + x];
                    *height = height.clamp(target_height - tolerance, target_height + tolerance);
                }
            }
        }
    }

    /// Renders the row-major `[left, right]` images. They are `patch_size - 1` pixels wider and taller than the map,
    /// so that a square patch of `patch_size` is centred on each of its pixels.
    pub fn render_stereogram(&self, field: &DotField, patch_size: usize, rng: &mut Rng) -> [Vec<f32>; 2] {
        let convert_to_map_index =
            |coordinate: f64, size: usize| ((coordinate + 1.0 - 0.5 * patch_size as f64) as usize).min(size - 1);
        let get_shift = |x, y| {
            let height = self.heights[convert_to_map_index(y, HEIGHT) * WIDTH + convert_to_map_index(x, WIDTH)];
            [convert_height_to_disparity(height), 0.0]
        };
        field.render_stereo_pair([WIDTH + patch_size - 1, HEIGHT + patch_size - 1], get_shift, rng)
    }
}

/// Returns the disparity in pixels of a surface `height`. A near surface has a negative disparity: it lies further to
/// the left in the right image than in the left one.
pub fn convert_height_to_disparity(height: f32) -> f64 {
    -MAX_DISPARITY * f64::from(height)
}

/// Yields `text` as one line or, if it is long and has a space, as two, split at the space nearest its middle.
fn wrap_text(text: &str) -> impl Iterator<Item = &str> {
    let is_long = text.chars().count() > MAX_UNWRAPPED_LENGTH;
    let space_indices = text.match_indices(' ').map(|(index, _)| index).filter(|_| is_long);
    let split_index = space_indices.min_by_key(|index| (2 * index + 1).abs_diff(text.len())).unwrap_or(0);
    let (first, second) = text.split_at(split_index);
    [first.trim(), second.trim()].into_iter().filter(|line| !line.is_empty())
}
