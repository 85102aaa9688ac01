//! Clips of MNIST digits, static or translating.

use super::mnist::{CLASS_COUNT, IMAGE_SIZE, IMAGES_PER_CLASS, MnistImages};
use crate::{
    data::sequences::{DIRECTIONS, Frame, SequenceDataset, Split, paste_image},
    math::random::{Rng, sample_index},
};

/// The first this many images of each digit are the training split, and the rest are held out.
pub const TRAINING_IMAGES_PER_CLASS: usize = 400;
const HELD_OUT_IMAGES_PER_CLASS: usize = IMAGES_PER_CLASS - TRAINING_IMAGES_PER_CLASS;
const MOVING_CLIP_LENGTH: usize = 5;

/// Clips of one handwritten digit, which is the label.
pub struct HandwritingDataset {
    images: MnistImages,
    class_names: Vec<String>,
    is_moving: bool,
    is_shuffled: bool,
}

impl HandwritingDataset {
    /// With `is_moving`, an unlabelled clip translates its digit; otherwise it has one frame. With `is_shuffled` as
    /// well, each of its frames shows an independent image.
    pub fn new(images: MnistImages, is_moving: bool, is_shuffled: bool) -> Self {
        let class_names = (0..CLASS_COUNT).map(|digit| digit.to_string()).collect();
        Self { images, class_names, is_moving, is_shuffled }
    }

    /// Returns image `index` of `split`, which shows the digit `index % 10`. Indices wrap at the end of the split.
    pub fn get_image(&self, split: Split, index: usize) -> &[u8] {
        let index_in_class = match split {
            Split::Training => index / CLASS_COUNT % TRAINING_IMAGES_PER_CLASS,
            Split::HeldOut => TRAINING_IMAGES_PER_CLASS + index / CLASS_COUNT % HELD_OUT_IMAGES_PER_CLASS,
        };
        self.images.get_image(index % CLASS_COUNT, index_in_class)
    }
}

impl SequenceDataset for HandwritingDataset {
    fn frame_size(&self) -> [usize; 2] {
        [IMAGE_SIZE; 2]
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }

    fn max_clip_length(&self) -> usize {
        if self.is_moving { MOVING_CLIP_LENGTH } else { 1 }
    }

    /// A moving digit travels one pixel per frame, and is centred in the middle frame.
    fn generate_clip(&self, split: Split, clip_index: usize, rng: &mut Rng) -> Vec<Frame> {
        let direction = DIRECTIONS[sample_index(rng, DIRECTIONS.len())];
        let half_length = self.max_clip_length() as isize / 2;
        let render_frame = |time: isize| {
            let image_index = match self.is_shuffled && self.is_moving {
                true => sample_index(rng, CLASS_COUNT * IMAGES_PER_CLASS),
                false => clip_index,
            };
            let offset = direction.map(|velocity| velocity * time);
            paste_image(self.get_image(split, image_index), IMAGE_SIZE, self.frame_size(), offset)
        };
        (-half_length..=half_length).map(render_frame).collect()
    }

    fn generate_labelled_frames(&self, split: Split, label: usize, index: usize, _: &mut Rng) -> Vec<Frame> {
        vec![self.get_image(split, CLASS_COUNT * index + label).to_vec()]
    }
}
