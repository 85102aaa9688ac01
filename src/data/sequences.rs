//! Datasets of short greyscale video clips, which a [`Hierarchy`](crate::hierarchy::Hierarchy) trains on.

use crate::math::{
    profiler::{Phase, enter_phase},
    random::{Purpose, Rng, create_rng},
};

/// The pixels of one greyscale frame in row-major order. 0 is the background.
pub type Frame = Vec<u8>;

/// The eight unit displacements `[dx, dy]`, clockwise from rightwards (y increases downwards).
pub const DIRECTIONS: [[isize; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

/// A labelled sequence of frames.
pub struct Clip {
    /// At least one frame, in temporal order.
    pub frames: Vec<Frame>,
    /// The class index of the last frame.
    pub label: usize,
}

impl Clip {
    /// Returns the frame that `label` refers to.
    pub fn get_last_frame(&self) -> &[u8] {
        &self.frames[self.frames.len() - 1]
    }
}

/// The part of a dataset that a clip is drawn from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    Training,
    HeldOut,
}

impl Split {
    fn to_rng_purpose(self) -> Purpose {
        match self {
            Self::Training => Purpose::Training,
            Self::HeldOut => Purpose::HeldOut,
        }
    }
}

/// A generator of unlabelled and labelled clips.
///
/// Implementors supply the `generate_*` methods. The `sample_*` methods seed them, so that a split, an index and a
/// seed always give the same clip.
pub trait SequenceDataset {
    /// `[width, height]` of a frame, in pixels.
    fn frame_size(&self) -> [usize; 2];

    /// The display name of each class, indexed by label.
    fn class_names(&self) -> &[String];

    /// An upper bound on the number of frames in a clip.
    fn max_clip_length(&self) -> usize;

    /// Generates the frames of unlabelled clip number `index`.
    fn generate_clip(&self, split: Split, index: usize, rng: &mut Rng) -> Vec<Frame>;

    /// Generates the frames of clip number `index` among those whose last frame has class `label`.
    fn generate_labelled_frames(&self, split: Split, label: usize, index: usize, rng: &mut Rng) -> Vec<Frame>;

    /// Returns unlabelled clip number `index` of `split` for this `seed`.
    fn sample_unlabelled_clip(&self, split: Split, index: usize, seed: u32) -> Vec<Frame> {
        let _phase = enter_phase(Phase::DataGeneration);
        self.generate_clip(split, index, &mut create_rng(seed, split.to_rng_purpose(), 2 * index))
    }

    /// Returns labelled clip number `index` of `split` for this `seed`.
    ///
    /// Its label is `index` modulo the class count, so every prefix of the clips is class-balanced.
    fn sample_labelled_clip(&self, split: Split, index: usize, seed: u32) -> Clip {
        let _phase = enter_phase(Phase::DataGeneration);
        let class_count = self.class_names().len();
        let label = index % class_count;
        let mut rng = create_rng(seed, split.to_rng_purpose(), 2 * index + 1);
        Clip { frames: self.generate_labelled_frames(split, label, index / class_count, &mut rng), label }
    }
}

/// Returns a blank frame with `image` pasted so that its top left corner is at `[left, top]`.
///
/// `image` is row-major with `image_width` columns. Pixels outside the frame are clipped, so a negative offset crops.
pub fn paste_image(
    image: &[u8],
    image_width: usize,
    [frame_width, frame_height]: [usize; 2],
    [left, top]: [isize; 2],
) -> Frame {
    let mut frame = vec![0; frame_width * frame_height];
    for (y, row) in (top..).zip(image.chunks_exact(image_width)).filter(|(y, _)| (0..frame_height as isize).contains(y))
    {
        for (x, &pixel) in (left..).zip(row).filter(|(x, _)| (0..frame_width as isize).contains(x)) {
            frame[y as usize * frame_width + x as usize] = pixel;
        }
    }
    frame
}
