//! A pair of photographs, validated and downscaled.

use std::ops::Range;

use crate::{
    data::{ByteImage, compute_luma},
    error::{Error, Result},
    math::{
        random::{Rng, sample_normal},
        vectors::RowMajorMatrix,
    },
};

/// A pair whose longest side exceeds this many pixels is downscaled to it.
const MAX_IMAGE_SIZE: usize = 800;
const MIN_IMAGE_SIZE: usize = 16;
/// The two images may differ in width, and in height, by this percentage of the larger.
const MAX_SIZE_DIFFERENCE_PERCENT: usize = 10;

/// Two images of about equal size, downscaled by the same factor to at most 800 pixels wide and high.
#[derive(Clone)]
pub struct StereoPair {
    /// The left and right images, with intensities from 0 to 255.
    pub images: [RowMajorMatrix; 2],
    /// The same images in their own colours.
    pub colour_images: [ByteImage; 2],
    /// The `[width, height]` of each image before downscaling.
    pub original_sizes: [[usize; 2]; 2],
}

impl StereoPair {
    /// Builds a pair from two images. Fails if their sizes differ by over 10%, or if a side is shorter than 16 pixels.
    pub fn from_images(left: &ByteImage, right: &ByteImage) -> Result<Self> {
        let [left_size, right_size] = [left, right].map(|image| [image.width, image.height()]);
        let is_similar = |(a, b): (usize, usize)| a.abs_diff(b) <= a.max(b) / (100 / MAX_SIZE_DIFFERENCE_PERCENT);
        if !left_size.into_iter().zip(right_size).all(is_similar) {
            let [left_size, right_size] = [left_size, right_size].map(|[width, height]| format!("{width} x {height}"));
            return Err(Error::InvalidInput(format!(
                "the left image is {left_size} and the right is {right_size}, but their sizes must differ by at most \
                 {MAX_SIZE_DIFFERENCE_PERCENT}%"
            )));
        }
        Self::from_columns([(left, 0..left.width), (right, 0..right.width)])
    }

    /// Builds a pair from the left and right halves of `image`. Fails if a side of a half is shorter than 16 pixels.
    pub fn from_side_by_side(image: &ByteImage) -> Result<Self> {
        Self::from_columns([(image, 0..image.width / 2), (image, image.width.div_ceil(2)..image.width)])
    }

    /// Builds a pair from a range of columns of each of two images.
    fn from_columns(sources: [(&ByteImage, Range<usize>); 2]) -> Result<Self> {
        let original_sizes = sources.each_ref().map(|(image, columns)| [columns.len(), image.height()]);
        if let Some([width, height]) = original_sizes.iter().find(|size| size[0].min(size[1]) < MIN_IMAGE_SIZE) {
            return Err(Error::InvalidInput(format!(
                "an image of the pair is {width} x {height}, and must be at least {MIN_IMAGE_SIZE} pixels wide and high"
            )));
        }
        let longest_side = original_sizes.into_iter().flatten().fold(MAX_IMAGE_SIZE, usize::max);
        let scale = MAX_IMAGE_SIZE as f64 / longest_side as f64;
        let channels = sources.map(|(image, columns)| {
            let size = [columns.len(), image.height()].map(|length| ((length as f64 * scale).round() as usize).max(1));
            image.resize_region([columns, 0..image.height()], size)
        });
        Ok(Self {
            images: channels.each_ref().map(|channels| compute_luma(channels)),
            colour_images: channels.each_ref().map(|channels| ByteImage::from_channels(channels)),
            original_sizes,
        })
    }

    /// Exchanges the left and right images.
    pub fn swap_images(&mut self) {
        self.images.reverse();
        self.colour_images.reverse();
        self.original_sizes.reverse();
    }

    /// Adds independent Gaussian noise with standard deviation `noise_std`, in grey levels, to every pixel of `images`.
    pub fn add_noise(&mut self, noise_std: f32, rng: &mut Rng) {
        if noise_std > 0.0 {
            for pixel in self.images.iter_mut().flat_map(|image| &mut image.values) {
                *pixel += noise_std * sample_normal(rng) as f32;
            }
        }
    }
}
