//! A vertical bar, whole or broken, that translates across a frame with horizontal wrap-around (Dean, section 5.2).

use crate::{
    data::sequences::{Frame, SequenceDataset, Split},
    math::random::{Rng, sample_index},
};

/// Width and height of a frame, in pixels.
pub const FRAME_SIZE: usize = 12;
/// The first row of the lower half of a frame.
pub const SEAM_ROW: usize = FRAME_SIZE / 2;
const CLIP_LENGTH: usize = 6;
/// In pixels per frame.
const MAX_SPEED: usize = 3;
/// The minimum distance between the two parts of a broken bar, in pixels. It leaves seven possible offsets.
const MIN_BREAK_OFFSET: usize = 3;

/// Clips of one bar. The labels are 0 (whole) and 1 (broken).
pub struct BarDataset {
    class_names: Vec<String>,
}

/// Renders a bar in `column`. From `break_row` down it is displaced `break_offset` pixels to the right.
pub fn render_bar(column: usize, break_row: usize, break_offset: usize) -> Frame {
    let mut frame = vec![0; FRAME_SIZE * FRAME_SIZE];
    for (y, row) in frame.as_chunks_mut::<FRAME_SIZE>().0.iter_mut().enumerate() {
        let offset = if y < break_row { 0 } else { break_offset };
        row[(column + offset) % FRAME_SIZE] = u8::MAX;
    }
    frame
}

fn sample_break_offset(rng: &mut Rng) -> usize {
    MIN_BREAK_OFFSET + sample_index(rng, FRAME_SIZE + 1 - 2 * MIN_BREAK_OFFSET)
}

impl Default for BarDataset {
    fn default() -> Self {
        Self { class_names: vec!["whole".into(), "broken".into()] }
    }
}

impl SequenceDataset for BarDataset {
    fn frame_size(&self) -> [usize; 2] {
        [FRAME_SIZE; 2]
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }

    fn max_clip_length(&self) -> usize {
        CLIP_LENGTH
    }

    /// A quarter of the bars are whole (`break_row` is 0). The rest break at the seam or in the middle of a half, so
    /// that every receptive field contains breaks.
    fn generate_clip(&self, _: Split, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let column = sample_index(rng, FRAME_SIZE);
        let break_row = sample_index(rng, 4) * SEAM_ROW / 2;
        let break_offset = sample_break_offset(rng);
        let speed = 1 + sample_index(rng, MAX_SPEED);
        // Rightwards or leftwards, modulo the width.
        let velocity = [speed, FRAME_SIZE - speed][sample_index(rng, 2)];
        (0..CLIP_LENGTH).map(|time| render_bar(column + time * velocity, break_row, break_offset)).collect()
    }

    /// Returns one frame. A break is always at the seam.
    fn generate_labelled_frames(&self, _: Split, label: usize, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let column = sample_index(rng, FRAME_SIZE);
        vec![render_bar(column, SEAM_ROW, label * sample_break_offset(rng))]
    }
}
