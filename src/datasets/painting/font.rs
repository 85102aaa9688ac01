//! A single-stroke font of capitals, digits and some punctuation.

use super::Point;

/// The characters that the font has, as text for the user.
pub const SUPPORTED_CHARACTERS: &str = "A to Z, 0 to 9 and . , ' - + ! ? ♥";
/// The height of a capital, in font units.
pub const CAP_HEIGHT: f32 = 8.0;
const SEGMENTS_PER_CURVE: usize = 10;

/// `/` separates a glyph's paths. A point is two digits, x then y (downwards), in font units. The prefix `*` marks an
/// off-curve control point.
const GLYPHS: &[(char, &str)] = &[
    ('A', "08 30 68/16 56"),
    ('B', "04 24 *54 *50 20 00 08 28 *68 *64 24"),
    ('C', "61 *50 30 *00 *08 38 *58 67"),
    ('D', "00 08 28 *68 *60 20 00"),
    ('E', "50 00 08 58/04 44"),
    ('F', "50 00 08/04 44"),
    ('G', "51 *40 30 *00 *08 38 *68 65 45"),
    ('H', "00 08/04 54/50 58"),
    ('I', "00 08"),
    ('J', "40 45 *48 *08 06"),
    ('K', "00 08/50 14 58"),
    ('L', "00 08 58"),
    ('M', "08 00 46 80 88"),
    ('N', "08 00 68 60"),
    ('O', "30 *60 *68 *08 *00 30"),
    ('P', "08 00 20 *50 *55 25 05"),
    ('Q', "30 *60 *68 *08 *00 30/46 69"),
    ('R', "08 00 20 *50 *54 24 04/24 58"),
    ('S', "51 *40 *00 *03 *55 *58 *18 07"),
    ('T', "00 60/30 38"),
    ('U', "00 04 *08 *68 64 60"),
    ('V', "00 38 60"),
    ('W', "00 28 42 68 80"),
    ('X', "00 68/60 08"),
    ('Y', "00 34 60/34 38"),
    ('Z', "00 50 08 58"),
    ('0', "04 *00 *50 *58 *08 04"),
    ('1', "02 20 28"),
    ('2', "01 *10 *50 *53 08 58"),
    ('3', "01 *10 *50 *54 24 *54 *58 *18 07"),
    ('4', "48 40 06 66"),
    ('5', "50 00 03 23 *53 *58 *18 07"),
    ('6', "40 *00 05 *08 *58 *53 *13 05"),
    ('7', "00 50 28"),
    ('8', "02 *00 *50 *53 *05 *08 *58 *55 *03 02"),
    ('9', "18 *58 53 *50 *00 *05 *45 53"),
    ('.', "08"),
    (',', "17 09"),
    ('\'', "00 02"),
    ('’', "00 02"),
    ('-', "04 34"),
    ('+', "04 44/22 26"),
    ('!', "00 04/08"),
    ('?', "01 *10 *50 *53 *23 25/28"),
    ('♥', "48 *05 *00 *30 42 *50 *80 *85 48"),
    (' ', ""),
];

/// The centre lines of one character.
pub struct Glyph {
    /// Polylines, in font units.
    pub paths: Vec<Vec<Point>>,
    /// The maximum x of `paths`.
    pub width: f32,
}

/// A point that defines a path of lines and quadratic Bézier curves.
#[derive(Clone, Copy)]
pub struct PathPoint {
    /// `[x, y]`.
    pub position: Point,
    /// An off-curve control point. Ignored for the first and last points of a path.
    pub is_control: bool,
}

impl Glyph {
    /// Returns the glyph of `character`, ignoring ASCII case, or `None` if the font lacks it.
    pub fn from_char(character: char) -> Option<Self> {
        let (_, definition) = GLYPHS.iter().find(|(key, _)| *key == character.to_ascii_uppercase())?;
        let parse_point = |token: &str| {
            let digits = token.trim_start_matches('*').as_bytes();
            let position = [0, 1].map(|axis| f32::from(digits[axis] - b'0'));
            PathPoint { position, is_control: token.starts_with('*') }
        };
        let parse_path =
            |path: &str| flatten_path(&Vec::from_iter(path.split(' ').map(parse_point)), SEGMENTS_PER_CURVE);
        let paths = Vec::from_iter(definition.split_terminator('/').map(parse_path));
        let width = paths.iter().flatten().fold(0.0, |width, [x, _]| x.max(width));
        Some(Self { paths, width })
    }
}

/// Converts `path` to a polyline, with `segments_per_curve` segments for each quadratic Bézier curve. As in TrueType,
/// two consecutive control points imply an on-curve point midway between them.
pub fn flatten_path(path: &[PathPoint], segments_per_curve: usize) -> Vec<Point> {
    let lerp = |from: Point, to: Point, t: f32| [0, 1].map(|axis| from[axis] + t * (to[axis] - from[axis]));
    let mut polyline: Vec<Point> = Vec::new();
    for (index, point) in path.iter().enumerate() {
        match (polyline.last().copied(), path.get(index + 1)) {
            (Some(start), Some(next)) if point.is_control => {
                let control = point.position;
                let end = if next.is_control { lerp(control, next.position, 0.5) } else { next.position };
                polyline.extend((1..=segments_per_curve).map(|segment_number| {
                    let t = segment_number as f32 / segments_per_curve as f32;
                    lerp(lerp(start, control, t), lerp(control, end, t), t)
                }));
            }
            _ => polyline.push(point.position),
        }
    }
    polyline
}
