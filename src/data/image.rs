//! An 8-bit greyscale or colour image.

use std::ops::Range;

use ndarray::ArrayView4;

use crate::{
    error::{Error, Result},
    math::{interpolation::compute_area_weights, vectors::RowMajorMatrix},
};

/// Rec. 601 luma, in 256ths, so that equal channels give exactly their own value.
const LUMA_WEIGHTS: [f32; 3] = [77.0 / 256.0, 150.0 / 256.0, 29.0 / 256.0];

/// An image with one byte for each sample.
#[derive(Clone, Debug, PartialEq)]
pub struct ByteImage {
    pub width: usize,
    /// 1 for greyscale, or 3 for RGB.
    pub channel_count: usize,
    /// `[y, x, channel]`.
    pub samples: Vec<u8>,
}

impl ByteImage {
    /// Creates an image from greyscale, RGB or RGBA `samples`, as their number implies. Alpha is discarded.
    pub fn new(width: usize, height: usize, mut samples: Vec<u8>) -> Result<Self> {
        let has_channel_count = |count: &usize| width.saturating_mul(height).saturating_mul(*count) == samples.len();
        let Some(channel_count) = [1, 3, 4].into_iter().find(has_channel_count).filter(|_| !samples.is_empty()) else {
            return Err(Error::InvalidInput(format!(
                "an image of {width} x {height} needs 1, 3 or 4 bytes for each of its pixels, and has {} in all",
                samples.len()
            )));
        };
        if channel_count == 4 {
            samples = samples.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
        }
        Ok(Self { width, channel_count: channel_count.min(3), samples })
    }

    /// Interleaves 1 or 3 `channels` of equal size, rounding their values to bytes.
    pub fn from_channels(channels: &[RowMajorMatrix]) -> Self {
        let get_pixel = |index: usize| channels.iter().map(move |channel| (channel.values[index] + 0.5) as u8);
        let samples = (0..channels[0].values.len()).flat_map(get_pixel).collect();
        Self { width: channels[0].column_count, channel_count: channels.len(), samples }
    }

    pub fn height(&self) -> usize {
        self.samples.len() / (self.width * self.channel_count)
    }

    /// Returns the red, green and blue of the pixel at `(x, y)`.
    pub fn get_colour(&self, x: usize, y: usize) -> [u8; 3] {
        let pixel = &self.samples[(y * self.width + x) * self.channel_count..];
        [0, 1, 2].map(|channel| pixel[channel % self.channel_count])
    }

    /// Returns each channel of the rectangle `[columns, rows]`, resized to `[width, height]` by area averaging.
    pub fn resize_region(
        &self,
        [columns, rows]: [Range<usize>; 2],
        [width, height]: [usize; 2],
    ) -> Vec<RowMajorMatrix> {
        let column_weights = compute_area_weights(columns.len(), width);
        let mut channels = vec![RowMajorMatrix::zeros(height, width); self.channel_count];
        let mut averaged_row = vec![0.0; columns.len() * self.channel_count];
        for (output_y, row_weights) in compute_area_weights(rows.len(), height).into_iter().enumerate() {
            averaged_row.fill(0.0);
            for (y, weight) in row_weights {
                let samples = &self.samples[((rows.start + y) * self.width + columns.start) * self.channel_count..];
                averaged_row.iter_mut().zip(samples).for_each(|(sum, &sample)| *sum += weight * f32::from(sample));
            }
            for (channel_index, channel) in channels.iter_mut().enumerate() {
                let get_sample = |x: usize| averaged_row[x * self.channel_count + channel_index];
                for (pixel, weights) in channel.row_mut(output_y).iter_mut().zip(&column_weights) {
                    *pixel = weights.iter().map(|&(x, weight)| weight * get_sample(x)).sum();
                }
            }
        }
        channels
    }
}

/// Converts 1 or 3 `channels` to greyscale.
pub fn compute_luma(channels: &[RowMajorMatrix]) -> RowMajorMatrix {
    let [red, green, blue] = channels else { return channels[0].clone() };
    let [red_weight, green_weight, blue_weight] = LUMA_WEIGHTS;
    let pixels = red.values.iter().zip(&green.values).zip(&blue.values);
    let values = pixels.map(|((red, green), blue)| red_weight * red + green_weight * green + blue_weight * blue);
    RowMajorMatrix { column_count: red.column_count, values: values.collect() }
}

/// Reduces each axis of `images[image, row, column, channel]` to at most `side` pixels, and returns `[image, value]`.
pub fn create_thumbnails(images: ArrayView4<u8>, side: usize) -> RowMajorMatrix {
    let (_, height, width, channel_count) = images.dim();
    let size = [width.min(side), height.min(side)];
    let values = images.outer_iter().flat_map(|image| {
        let image = ByteImage { width, channel_count, samples: image.iter().copied().collect() };
        image.resize_region([0..width, 0..height], size).into_iter().flat_map(|channel| channel.values)
    });
    RowMajorMatrix { column_count: size[0] * size[1] * channel_count, values: values.collect() }
}
