//! Binary line drawings of 8 × 8 pixels: their text format, and clips in which they translate (Dean, section 6).

use rand::RngExt;

use crate::{
    data::sequences::{DIRECTIONS, Frame, SequenceDataset, Split, paste_image},
    error::{Error, Result},
    math::random::{Rng, sample_index},
};

/// The default drawings, in the format that [`Drawing::parse_all`] reads.
pub const BUILT_IN_DRAWINGS: &str = include_str!("../../data/pictionary.txt");
/// Width and height of a drawing, in pixels.
pub const DRAWING_SIZE: usize = 8;
/// Width and height of a frame, in pixels.
pub const FRAME_SIZE: usize = 27;
/// The maximum x or y of a drawing's top left corner at which the drawing fits in the frame.
pub const MAX_OFFSET: usize = FRAME_SIZE - DRAWING_SIZE;
/// The maximum number of drawings in one file.
pub const MAX_DRAWING_COUNT: usize = 100;
const MAX_CLIP_LENGTH: usize = 5;
/// Longer names are truncated to this many characters.
const MAX_NAME_LENGTH: usize = 40;

/// A named binary image of [`DRAWING_SIZE`] × [`DRAWING_SIZE`] pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    /// The class name.
    pub name: String,
    /// Row-major, from the most significant bit.
    pub bits: u64,
}

impl Drawing {
    /// Returns the row-major pixels, each 0 or 255.
    pub fn to_pixels(&self) -> Frame {
        (0..DRAWING_SIZE * DRAWING_SIZE).map(|index| if self.bits << index >> 63 == 1 { u8::MAX } else { 0 }).collect()
    }

    /// Renders a frame with the drawing's top left corner at `offset`, which is `[x, y]` in pixels.
    pub fn render_at(&self, offset: [usize; 2]) -> Frame {
        paste_image(&self.to_pixels(), DRAWING_SIZE, [FRAME_SIZE; 2], offset.map(|coordinate| coordinate as isize))
    }

    /// Parses 2 to [`MAX_DRAWING_COUNT`] drawings, each a line with its name and then 8 rows of `.` and `#`. Blank
    /// lines, and a title above the first name, are skipped. A syntax error gives its line number.
    ///
    /// ```
    /// use coherence_playground::datasets::drawings::Drawing;
    ///
    /// let text = format!("bar\n{}edge\n{}", "...##...\n".repeat(8), "#.......\n".repeat(8));
    /// let drawings = Drawing::parse_all(&text).unwrap();
    /// assert_eq!(drawings[1].name, "edge");
    /// assert_eq!(drawings[1].to_pixels()[..3], [255, 0, 0]);
    /// ```
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let text = text.replace("\r\n", "\n");
        let numbered_lines = (1..).zip(text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim));
        let mut lines = numbered_lines.filter(|(_, line)| !line.is_empty()).peekable();
        let mut drawings = Vec::new();
        while let Some((name_line_number, name)) = lines.next() {
            let create_error = |problem: String| create_line_error(name_line_number, problem);
            if resembles_row(name) {
                return Err(create_error(format!(
                    "should name a drawing, but is a row. Each has a name, then {DRAWING_SIZE} rows"
                )));
            }
            if drawings.is_empty() && is_title_line(lines.clone().map(|(_, line)| line)) {
                continue;
            }
            if drawings.len() == MAX_DRAWING_COUNT {
                return Err(create_error(format!("begins one more than the {MAX_DRAWING_COUNT} that there can be")));
            }
            let name = format!("{name:.MAX_NAME_LENGTH$}");
            let mut bits = 0;
            for row_count in 0..DRAWING_SIZE {
                let next_row = lines.next_if(|(_, line)| resembles_row(line) || line.len() == DRAWING_SIZE);
                let Some((line_number, line)) = next_row else {
                    return Err(create_error(format!(
                        "begins \"{name}\", which has {row_count} rows of . and # and needs {DRAWING_SIZE}"
                    )));
                };
                bits = bits << DRAWING_SIZE | parse_row(line_number, line)?;
            }
            if bits == 0 {
                return Err(create_error(format!("begins \"{name}\", which is blank")));
            }
            drawings.push(Self { name, bits });
        }
        let count = drawings.len();
        if count < 2 {
            return Err(Error::InvalidInput(format!("there must be at least 2 drawings, and there are {count}")));
        }
        Ok(drawings)
    }
}

fn create_line_error(line_number: usize, problem: String) -> Error {
    Error::InvalidInput(format!("line {line_number} of the drawings {problem}"))
}

/// Parses one row of a drawing into the low [`DRAWING_SIZE`] bits, with the leftmost pixel most significant.
fn parse_row(line_number: usize, line: &str) -> Result<u64> {
    let problem = if let Some(invalid) = line.chars().find(|character| !".#".contains(*character)) {
        format!("holds {invalid:?}, and a row can hold only . and #")
    } else if line.len() != DRAWING_SIZE {
        format!("has {} pixels, and a row needs {DRAWING_SIZE}", line.len())
    } else {
        return Ok(line.bytes().fold(0, |bits, byte| bits << 1 | u64::from(byte == b'#')));
    };
    Err(create_line_error(line_number, problem))
}

/// Returns true if the line before `following_lines` is part of a title, and not a name: the next line is neither a
/// row nor a malformed first row (a line of the right length that precedes exactly 7 rows).
fn is_title_line<'a>(mut following_lines: impl Iterator<Item = &'a str>) -> bool {
    let Some(next_line) = following_lines.next() else { return false };
    let later_row_count = following_lines.take(DRAWING_SIZE).take_while(|line| resembles_row(line)).count();
    let is_malformed_first_row = next_line.len() == DRAWING_SIZE && later_row_count == DRAWING_SIZE - 1;
    !resembles_row(next_line) && !is_malformed_first_row
}

/// Returns true if most of `line` is `.` and `#`, so that a row with a typo is not parsed as a name.
fn resembles_row(line: &str) -> bool {
    2 * line.bytes().filter(|byte| b".#".contains(byte)).count() > line.len()
}

/// Clips of one translating drawing. A label is an index into `drawings`.
pub struct PictionaryDataset {
    /// One drawing per class.
    pub drawings: Vec<Drawing>,
    class_names: Vec<String>,
    is_shuffled: bool,
    flip_probability: f64,
}

impl PictionaryDataset {
    /// With `is_shuffled`, each frame of an unlabelled clip has an independent drawing and position. Each pixel of an
    /// unlabelled or training frame is inverted with `flip_probability`.
    pub fn new(drawings: Vec<Drawing>, is_shuffled: bool, flip_probability: f64) -> Self {
        let class_names = drawings.iter().map(|drawing| drawing.name.clone()).collect();
        Self { drawings, class_names, is_shuffled, flip_probability }
    }

    fn sample_drawing(&self, rng: &mut Rng) -> &Drawing {
        &self.drawings[sample_index(rng, self.drawings.len())]
    }
}

fn sample_offset(rng: &mut Rng) -> [usize; 2] {
    std::array::from_fn(|_| sample_index(rng, MAX_OFFSET + 1))
}

/// Samples a clip in which `drawing` moves one pixel per frame from a random offset, in a random direction. The clip
/// ends early if the drawing would leave the frame.
fn sample_translation(drawing: &Drawing, rng: &mut Rng) -> Vec<Frame> {
    let start = sample_offset(rng);
    let direction = DIRECTIONS[sample_index(rng, DIRECTIONS.len())];
    let get_offset = |time: usize| {
        let get_coordinate = |axis: usize| {
            start[axis].checked_add_signed(time as isize * direction[axis]).filter(|&offset| offset <= MAX_OFFSET)
        };
        Some([get_coordinate(0)?, get_coordinate(1)?])
    };
    (0..MAX_CLIP_LENGTH).map_while(get_offset).map(|offset| drawing.render_at(offset)).collect()
}

impl SequenceDataset for PictionaryDataset {
    fn frame_size(&self) -> [usize; 2] {
        [FRAME_SIZE; 2]
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }

    fn max_clip_length(&self) -> usize {
        MAX_CLIP_LENGTH
    }

    fn generate_clip(&self, _: Split, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let mut frames = sample_translation(self.sample_drawing(rng), rng);
        if self.is_shuffled {
            frames.fill_with(|| self.sample_drawing(rng).render_at(sample_offset(rng)));
        }
        flip_random_pixels(&mut frames, self.flip_probability, rng);
        frames
    }

    /// A training clip is reversed, so that the offset in its last (labelled) frame is uniformly distributed.
    fn generate_labelled_frames(&self, split: Split, label: usize, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let mut frames = sample_translation(&self.drawings[label], rng);
        if split == Split::Training {
            frames.reverse();
            flip_random_pixels(&mut frames, self.flip_probability, rng);
        }
        frames
    }
}

/// Inverts each pixel of `frames` independently with `probability`, by sampling the geometric gaps between flips.
pub fn flip_random_pixels(frames: &mut [Frame], probability: f64, rng: &mut Rng) {
    if probability <= 0.0 {
        return;
    }
    let mut sample_gap = || ((1.0 - rng.random::<f64>()).ln() / (1.0 - probability).ln()) as usize;
    for frame in frames {
        let mut pixels = frame.iter_mut();
        while let Some(pixel) = pixels.nth(sample_gap()) {
            *pixel = !*pixel;
        }
    }
}
