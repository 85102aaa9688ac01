//! Decodes JPEG, PNG and WebP files.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits, metadata::Orientation};

use crate::{
    data::{ByteImage, compute_luma},
    error::{Error, Result},
};

const MAX_MEGAPIXELS: u64 = 130;
/// The limit on the decoded samples, which binds for 16-bit files and those with alpha.
const MAX_DECODED_BYTES: u64 = 600_000_000;
const MAX_SQUARE_SIDE: usize = 4096;
/// This fraction of a 16-bit image's samples, at either end, is ignored when its range is measured.
const OUTLIER_FRACTION: f64 = 0.0005;

/// Decodes the file `bytes`, and applies its Exif orientation.
///
/// The result has 1 channel if the file is greyscale, and otherwise 3. Transparent pixels are composited over white. A
/// 16-bit image that spans less than half of its range, such as 12-bit sensor data, is stretched to the 8-bit range.
pub fn decode_image_file(bytes: &[u8]) -> Result<ByteImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().expect("reading memory cannot fail");
    if !reader.format().is_some_and(|format| format.reading_enabled()) {
        return Err(Error::InvalidInput("the file is not a JPEG, PNG or WebP image".into()));
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let to_error = |error: ImageError| {
        Error::InvalidInput(format!("the image cannot be decoded ({})", error.to_string().trim_end()))
    };
    let mut decoder = reader.into_decoder().map_err(to_error)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 || decoder.total_bytes() > MAX_DECODED_BYTES {
        return Err(Error::InvalidInput(format!(
            "the image is {width} x {height}, over the limit of {MAX_MEGAPIXELS} megapixels or {} MB decoded",
            MAX_DECODED_BYTES / 1_000_000
        )));
    }
    // Malformed metadata does not make the pixels unusable.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(to_error)?;
    image.apply_orientation(orientation);

    let (width, height, colour_type) = (image.width() as usize, image.height() as usize, image.color());
    let channel_count = usize::from(colour_type.channel_count());
    let colour_count = channel_count - usize::from(colour_type.has_alpha());
    let mut samples = match image.as_flat_samples_u16() {
        Some(flat) => convert_to_bytes(flat.samples, channel_count, colour_count),
        None => image.into_bytes(),
    };
    if colour_type.has_alpha() {
        samples = composite_over_white(&samples, colour_count);
    }
    ByteImage::new(width, height, samples)
}

/// Returns the largest central square of `image`, resized to `side` pixels a side, with `channel_count` channels.
pub fn crop_to_square(image: &ByteImage, side: usize, channel_count: usize) -> Result<ByteImage> {
    if !(1..=MAX_SQUARE_SIDE).contains(&side) || ![1, 3].contains(&channel_count) {
        return Err(Error::InvalidInput(format!(
            "side must be from 1 to {MAX_SQUARE_SIDE} and channelCount 1 or 3, not {side} and {channel_count}"
        )));
    }
    let crop_side = image.width.min(image.height());
    let region = [image.width, image.height()].map(|length| (length - crop_side) / 2..(length + crop_side) / 2);
    let mut channels = image.resize_region(region, [side; 2]);
    if channels.len() != channel_count {
        channels = vec![compute_luma(&channels); channel_count];
    }
    Ok(ByteImage::from_channels(&channels))
}

/// Converts 16-bit `samples[pixel, channel]` to 8 bits. A channel after the first `colour_count` is alpha.
fn convert_to_bytes(samples: &[u16], channel_count: usize, colour_count: usize) -> Vec<u8> {
    let mut histogram = vec![0_usize; 1 << 16];
    let colour_samples = samples.chunks_exact(channel_count).flat_map(|pixel| &pixel[..colour_count]);
    colour_samples.for_each(|&sample| histogram[usize::from(sample)] += 1);
    let cumulative_counts = Vec::from_iter(histogram.iter().scan(0, |total, count| {
        *total += count;
        Some(*total)
    }));
    let sample_count = samples.len() / channel_count * colour_count;
    let find_range = |outlier_count: usize| {
        [outlier_count + 1, sample_count - outlier_count]
            .map(|rank| cumulative_counts.partition_point(|&count| count < rank) as f32)
    };
    let full_range = [0.0, f32::from(u16::MAX)];
    let used_ranges = [(OUTLIER_FRACTION * sample_count as f64) as usize, 0].map(find_range);
    let used_range = used_ranges.into_iter().find(|[low, high]| low < high);
    let colour_range = used_range.filter(|[low, high]| high - low < full_range[1] / 2.0).unwrap_or(full_range);
    let convert_sample = |(index, &sample): (usize, &u16)| {
        let [low, high] = if index % channel_count < colour_count { colour_range } else { full_range };
        (255.0 * (f32::from(sample) - low) / (high - low) + 0.5) as u8
    };
    samples.iter().enumerate().map(convert_sample).collect()
}

/// Removes the alpha that follows the `colour_count` samples of each pixel.
fn composite_over_white(samples: &[u8], colour_count: usize) -> Vec<u8> {
    let pixels = samples.chunks_exact(colour_count + 1);
    let composited = pixels.flat_map(|pixel| {
        let alpha = u16::from(pixel[colour_count]);
        pixel[..colour_count].iter().map(move |&sample| 255 - (u16::from(255 - sample) * alpha / 255) as u8)
    });
    composited.collect()
}
