//! Decoding of image files.

use std::io::Cursor;

use coherence_playground::{
    data::ByteImage,
    datasets::image_file::{crop_to_square, decode_image_file},
};
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb, RgbImage, RgbaImage};
use proptest::prelude::*;

use crate::support::create_proptest_config;

const FORMATS: [ImageFormat; 3] = [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Jpeg];

fn encode_image(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn create_gradient() -> RgbImage {
    RgbImage::from_fn(24, 16, |x, y| Rgb([8 * x as u8, 8 * y as u8, 100]))
}

#[test]
fn decodes_each_format() {
    for (format, tolerance) in FORMATS.into_iter().zip([0, 0, 12]) {
        let image = decode_image_file(&encode_image(create_gradient(), format)).unwrap();
        assert_eq!((image.width, image.height(), image.channel_count), (24, 16, 3));
        assert!(image.samples.iter().zip(create_gradient().iter()).all(|(a, &b)| a.abs_diff(b) <= tolerance));
    }
}

#[test]
fn applies_exif_orientation() {
    let jpeg = encode_image(create_gradient(), ImageFormat::Jpeg);
    // Orientation 6: a quarter turn clockwise.
    let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let [stored, upright] =
        [&jpeg, &[&jpeg[..2], exif, &jpeg[2..]].concat()].map(|file| decode_image_file(file).unwrap());
    assert_eq!((upright.width, upright.get_colour(15, 20)), (16, stored.get_colour(20, 0)));
}

#[test]
fn stretches_16_bit_image_that_uses_part_of_its_range() {
    for (offset, step) in [(0, 257), (0, 16), (0, 1), (30_000, 4)] {
        let ramp = ImageBuffer::from_fn(256, 1, |x, _| Luma([offset + step * x as u16]));
        let image = decode_image_file(&encode_image(ramp, ImageFormat::Png)).unwrap();
        assert_eq!(image.samples, Vec::from_iter(0..=255), "offset {offset}, step {step}");
    }
}

#[test]
fn composites_transparent_pixels_over_white() {
    let pixels = RgbaImage::from_raw(3, 1, vec![0, 0, 0, 0, 9, 8, 7, 255, 0, 255, 0, 51]).unwrap();
    let image = decode_image_file(&encode_image(pixels, ImageFormat::Png)).unwrap();
    assert_eq!(image.samples, [255, 255, 255, 9, 8, 7, 204, 255, 204]);
}

#[test]
fn crops_to_central_square_and_converts_channels() {
    let grey = ByteImage::new(4, 2, vec![255, 10, 20, 255, 255, 30, 40, 255]).unwrap();
    assert_eq!(crop_to_square(&grey, 2, 1).unwrap().samples, [10, 20, 30, 40]);
    assert_eq!(crop_to_square(&grey, 1, 3).unwrap().samples, [25; 3]);
    let red = ByteImage::new(1, 1, vec![200, 0, 0, 255]).unwrap();
    assert_eq!(crop_to_square(&red, 2, 1).unwrap().samples, [60; 4]);
    assert!(crop_to_square(&red, 0, 1).is_err() && crop_to_square(&red, 1, 2).is_err());
}

#[test]
fn rejects_other_formats_and_oversized_images() {
    let mut huge_jpeg = encode_image(create_gradient(), ImageFormat::Jpeg);
    let frame_offset = huge_jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge_jpeg[frame_offset + 5..][..4].fill(0x3f);
    for (file, expected) in [(&b""[..], "not a JPEG"), (b"GIF89a", "not a JPEG"), (&huge_jpeg, "130 megapixels")] {
        let message = decode_image_file(file).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(create_proptest_config(100))]

    #[test]
    fn corrupt_file_is_rejected_or_decodes_to_whole_rows(
        format_index in 0..3_usize,
        index in any::<prop::sample::Index>(),
        byte: u8,
    ) {
        let mut file = encode_image(create_gradient(), FORMATS[format_index]);
        *index.get_mut(&mut file) = byte;
        match decode_image_file(&file) {
            Ok(image) => prop_assert_eq!(image.samples.len(), image.width * image.height() * image.channel_count),
            Err(error) => prop_assert!(error.to_string().starts_with("Invalid input")),
        }
    }
}
