//! The conversion of a user's images to the bytes that a network reads.

use std::ops::Range;

use ndarray::{Array4, ArrayViewD, Axis};
use serde::{Deserialize, Serialize};

use super::ModelConfig;
use crate::{
    autodiff::{Shape, count_elements},
    data::{ByteImage, InputArray, ViewSampler, ViewSource, compute_luma},
    datasets::image_file::crop_to_square,
    error::{Error, Result},
};

/// Larger images are reduced to this side by default. The default layers and schedule are chosen for it.
const DEFAULT_IMAGE_SIZE: usize = 32;
/// The pixels between two adjacent patches. Patches that touch share the brightness along their edges.
pub(super) const PATCH_GAP: usize = 2;
/// The limit on the bytes of all images after resizing.
const MAX_BYTE_COUNT: usize = 1 << 29;
/// The bytes that are converted at once for encoding, at most, unless one image has more.
const MAX_CHUNK_BYTE_COUNT: usize = 1 << 24;
/// Transparent pixels become mid-grey, against which both dark and light drawings show.
const BACKGROUND: u32 = 128;

/// How images are resized.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ImagePreprocessing {
    /// `[height, width]` of the user's images.
    original_size: [usize; 2],
    /// `[height, width, channels]` after resizing. There is one channel if all training images were grey.
    pub stored_shape: [usize; 3],
    patch_size: Option<usize>,
}

impl ImagePreprocessing {
    /// Keeps the aspect ratio.
    pub fn fit(images: &InputArray, config: &ModelConfig) -> Result<Self> {
        Self::fit_shape(images, config, false)
    }

    /// Stretches the shorter side to the length of the longer.
    pub fn fit_square(images: &InputArray, config: &ModelConfig) -> Result<Self> {
        Self::fit_shape(images, config, true)
    }

    fn fit_shape(images: &InputArray, config: &ModelConfig, is_square: bool) -> Result<Self> {
        let [count, height, width, channel_count] = get_dimensions(images)?;
        let longest_side = height.max(width);
        let default_size = if config.patch_size.is_some() { longest_side } else { DEFAULT_IMAGE_SIZE };
        let scale = config.image_size.unwrap_or(default_size).min(longest_side) as f64 / longest_side as f64;
        let size = if is_square { [longest_side; 2] } else { [height, width] };
        let [stored_height, stored_width] = size.map(|side| ((side as f64 * scale).round() as usize).max(1));
        let stored_shape = [stored_height, stored_width, if channel_count > 1 && has_colour(images) { 3 } else { 1 }];
        if count_elements(&stored_shape).saturating_mul(count) > MAX_BYTE_COUNT {
            let reason =
                format!("{count} images of {stored_shape:?} are over 512 MiB. Reduce their number or imageSize");
            return Err(Error::TooLarge(reason));
        }
        let preprocessing = Self { original_size: [height, width], stored_shape, patch_size: config.patch_size };
        preprocessing.validate().map(|()| preprocessing)
    }

    /// Checks that the shapes fit together, as they may not in a model file.
    pub fn validate(&self) -> Result<()> {
        let [height, width, channel_count] = self.stored_shape;
        let longest_side = self.original_size[0].max(self.original_size[1]);
        let is_reduced = [height, width].iter().all(|side| (1..=longest_side).contains(side));
        if !is_reduced || ![1, 3].contains(&channel_count) {
            return Err(Error::InvalidModelFile("its image shapes are inconsistent".into()));
        }
        let max_patch_size = height.min(width.saturating_sub(PATCH_GAP) / 2);
        match self.patch_size {
            Some(size) if size > max_patch_size => Err(Error::InvalidParameter {
                name: "patchSize".into(),
                expected: format!("at most {max_patch_size}, so that two patches fit in {width} x {height} pixels"),
                actual: size.to_string(),
            }),
            _ => Ok(()),
        }
    }

    /// The shape of the network's input.
    pub fn get_input_shape(&self) -> Shape {
        self.patch_size.map_or(self.stored_shape, |size| [size, size, self.stored_shape[2]]).into()
    }

    /// Wraps images that have been converted, in any layout.
    pub fn create_source(&self, images: Array4<u8>) -> ViewSource {
        let sampler = match self.patch_size {
            Some(patch_size) => ViewSampler::AdjacentPatches { patch_size, gap: PATCH_GAP },
            None => ViewSampler::Augmented,
        };
        let images = if images.is_standard_layout() { images } else { images.as_standard_layout().into_owned() };
        ViewSource::from_images(images.into(), sampler, Vec::new())
    }

    /// See [`Preprocessing::visit_sources`](super::dataset::Preprocessing::visit_sources).
    pub fn visit_sources(
        &self,
        images: &InputArray,
        visit: &mut dyn FnMut(ViewSource, usize) -> Result<()>,
    ) -> Result<()> {
        let [count, height, width, _] = get_dimensions(images)?;
        if let [model_height, model_width] = self.original_size
            && [height, width] != self.original_size
        {
            return Err(Error::InvalidInput(format!(
                "the images have the shape {:?}, but the model needs a height of {model_height} and a width of \
                 {model_width}",
                images.shape()
            )));
        }
        let chunk_length = MAX_CHUNK_BYTE_COUNT.div_ceil(count_elements(&self.stored_shape));
        let is_unit_range = has_unit_range(images);
        for start in (0..count).step_by(chunk_length) {
            let range = start..count.min(start + chunk_length);
            visit(self.create_source(self.convert_range(images, range.clone(), is_unit_range)?), range.len())?;
        }
        Ok(())
    }

    /// Returns the images as `[image, row, column, channel]` of the stored shape. They must have the original size.
    pub fn convert_images(&self, images: &InputArray) -> Result<Array4<u8>> {
        self.convert_range(images, 0..images.shape()[0], has_unit_range(images))
    }

    fn convert_range(&self, images: &InputArray, range: Range<usize>, is_unit_range: bool) -> Result<Array4<u8>> {
        let [height, width, channel_count] = self.stored_shape;
        let mut bytes = Vec::with_capacity(range.len() * height * width * channel_count);
        for index in range.clone() {
            let mut image = read_image(images, index, if is_unit_range { 255.0 } else { 1.0 })?;
            if [image.height(), image.width, image.channel_count] != self.stored_shape {
                let mut channels = image.resize_region([0..image.width, 0..image.height()], [width, height]);
                if channels.len() != channel_count {
                    channels = vec![compute_luma(&channels); channel_count];
                }
                image = ByteImage::from_channels(&channels);
            }
            bytes.extend(image.samples);
        }
        Ok(Array4::from_shape_vec((range.len(), height, width, channel_count), bytes).expect("each image was resized"))
    }
}

/// Returns the central square of each of `images`, resized to `side` pixels a side, as `[image, row, column, RGB]`.
/// The shapes and values are those of [`Dataset::Images`](super::Dataset::Images).
pub fn crop_to_squares(images: &InputArray, side: usize) -> Result<Array4<u8>> {
    let [count, ..] = get_dimensions(images)?;
    let scale = if has_unit_range(images) { 255.0 } else { 1.0 };
    let mut bytes = Vec::new();
    for index in 0..count {
        bytes.extend(crop_to_square(&read_image(images, index, scale)?, side, 3)?.samples);
    }
    Ok(Array4::from_shape_vec((count, side, side, 3), bytes).expect("each image was resized"))
}

/// Returns `[count, height, width, channels]`.
fn get_dimensions(images: &InputArray) -> Result<[usize; 4]> {
    match *images.shape() {
        [count, height @ (1..), width @ (1..)] => Ok([count, height, width, 1]),
        [count, height @ (1..), width @ (1..), channel_count @ (1 | 3 | 4)] => {
            Ok([count, height, width, channel_count])
        }
        ref shape => Err(Error::InvalidInput(format!(
            "images must be [count, height, width] or [count, height, width, channels] with 1, 3 or 4 channels, not \
             {shape:?}"
        ))),
    }
}

/// Whether red, green and blue differ anywhere. `images` must have at least three channels.
fn has_colour(images: &InputArray) -> bool {
    fn check_pixels<T: PartialEq>(images: ArrayViewD<T>) -> bool {
        images.lanes(Axis(3)).into_iter().any(|pixel| pixel[0] != pixel[1] || pixel[1] != pixel[2])
    }
    match images {
        InputArray::U8(images) => check_pixels(images.view()),
        InputArray::F32(images) => check_pixels(images.view()),
        InputArray::F64(images) => check_pixels(images.view()),
    }
}

/// Whether the values are floating-point numbers of at most 1, so that 1 is white.
fn has_unit_range(images: &InputArray) -> bool {
    match images {
        InputArray::U8(_) => false,
        InputArray::F32(images) => !images.iter().any(|&value| value > 1.0),
        InputArray::F64(images) => !images.iter().any(|&value| value > 1.0),
    }
}

/// Returns image `index`, without transparency. Its values times `scale` must be from 0 to 255.
fn read_image(images: &InputArray, index: usize, scale: f64) -> Result<ByteImage> {
    let convert_value = |value: f64| match value * scale {
        scaled @ 0.0..=255.0 => Ok(scaled.round() as u8),
        _ => Err(Error::InvalidInput(format!(
            "image {index} has the value {value}, and values must be from 0 to 255, or all from 0 to 1"
        ))),
    };
    let mut samples: Vec<u8> = match images {
        InputArray::U8(images) => images.index_axis(Axis(0), index).iter().copied().collect(),
        InputArray::F32(images) => {
            images.index_axis(Axis(0), index).iter().map(|&value| convert_value(value.into())).collect::<Result<_>>()?
        }
        InputArray::F64(images) => {
            images.index_axis(Axis(0), index).iter().map(|&value| convert_value(value)).collect::<Result<_>>()?
        }
    };
    let [_, height, width, channel_count] = get_dimensions(images)?;
    if channel_count == 4 {
        for [colours @ .., alpha] in samples.as_chunks_mut::<4>().0 {
            let alpha = u32::from(*alpha);
            *colours = colours.map(|value| ((u32::from(value) * alpha + BACKGROUND * (255 - alpha) + 127) / 255) as u8);
        }
    }
    ByteImage::new(width, height, samples)
}
