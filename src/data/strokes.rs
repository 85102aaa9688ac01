//! Pen strokes, and their encoding as text that fits a link.
//!
//! Full stops separate the strokes. A stroke is its ink value followed by x and y for each point. Each of these is one
//! digit of URL-safe base 64, so points lie on a 64 x 64 grid.

const BASE64_DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// The maximum number of characters in an encoded list of strokes.
pub const MAX_ENCODED_LENGTH: usize = 6000;

/// A polyline in the unit square.
#[derive(Clone, Debug, PartialEq)]
pub struct PenStroke {
    /// The pen's intensity, from 0 to 1.
    pub ink: f32,
    /// At least one `[x, y]`, each from 0 to 1.
    pub points: Vec<[f32; 2]>,
}

impl PenStroke {
    /// Decodes a list of strokes. Returns `None` if `text` is malformed or longer than [`MAX_ENCODED_LENGTH`].
    pub fn decode_all(text: &str) -> Option<Vec<Self>> {
        if text.len() > MAX_ENCODED_LENGTH {
            return None;
        }
        text.split('.').filter(|text| !text.is_empty()).map(Self::decode_stroke).collect()
    }

    fn decode_stroke(text: &str) -> Option<Self> {
        let decode_digit = |byte| BASE64_DIGITS.iter().position(|&digit| digit == byte).map(|value| value as f32);
        let values: Vec<f32> = text.bytes().map(decode_digit).collect::<Option<_>>()?;
        let (points @ [_, ..], []) = values[1..].as_chunks::<2>() else { return None };
        let points = points.iter().map(|point| point.map(|value| (value + 0.5) / 64.0)).collect();
        Some(Self { ink: values[0] / 63.0, points })
    }

    /// Returns the Euclidean distance from the point `[x, y]` to the nearest segment.
    pub fn compute_distance(&self, [x, y]: [f32; 2]) -> f32 {
        let segments = self.points.iter().zip(self.points.iter().skip(1).chain(self.points.last()));
        let squared_distances = segments.map(|(&[start_x, start_y], &[end_x, end_y])| {
            let (dx, dy) = (end_x - start_x, end_y - start_y);
            let (x, y) = (x - start_x, y - start_y);
            let projection = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1e-12)).clamp(0.0, 1.0);
            (x - projection * dx).powi(2) + (y - projection * dy).powi(2)
        });
        squared_distances.fold(f32::INFINITY, f32::min).sqrt()
    }
}
