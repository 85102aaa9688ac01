//! Encodes results as files that other programs read.

use super::PointCloud;
use crate::math::vectors::{RowMajorMatrix, find_max};

/// Steps of a PNG sample per pixel of disparity, as in the KITTI benchmark.
const MAX_PNG_SCALE: f32 = 256.0;

/// Encodes finite `disparities` as a 16-bit greyscale PNG, with `disparity = sample / scale + offset`.
///
/// The text chunks `scale` and `offset` hold both numbers. They are 256 and 0 if the disparities fit. No sample is 0,
/// which other programs read as unknown.
pub fn encode_disparity_png(disparities: &RowMajorMatrix) -> Vec<u8> {
    let min = disparities.values.iter().copied().fold(f32::INFINITY, f32::min);
    let offset = if min < 0.0 { min.floor() - 1.0 } else { 0.0 };
    let max_scale = f32::from(u16::MAX) / (find_max(&disparities.values) - offset);
    let scale = max_scale.log2().floor().exp2().min(MAX_PNG_SCALE);
    let to_sample = |disparity: &f32| ((scale * (disparity - offset) + 0.5) as u16).max(1).to_be_bytes();
    let samples = Vec::from_iter(disparities.values.iter().flat_map(to_sample));

    let texts = [
        ("Description", format!("disparity in pixels = sample / {scale} + {offset}")),
        ("scale", scale.to_string()),
        ("offset", offset.to_string()),
    ];
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, disparities.column_count as u32, disparities.row_count() as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fast);
    for (keyword, text) in texts {
        encoder.add_text_chunk(keyword.into(), text).expect("the text is ASCII");
    }
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&samples))
        .expect("the samples fill the image");
    file
}

/// Encodes `disparities` as a little-endian Portable Float Map, as in the Middlebury benchmark. Its rows run upwards.
pub fn encode_pfm(disparities: &RowMajorMatrix) -> Vec<u8> {
    let mut file = format!("Pf\n{} {}\n-1.0\n", disparities.column_count, disparities.row_count()).into_bytes();
    file.reserve_exact(size_of_val(&disparities.values[..]));
    file.extend(disparities.iter_rows().rev().flatten().flat_map(|disparity| disparity.to_le_bytes()));
    file
}

/// Encodes `cloud` as a binary PLY file.
pub fn encode_ply(cloud: &PointCloud) -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n\
         property float x\nproperty float y\nproperty float z\n\
         property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
        cloud.positions.len()
    );
    let mut file = header.into_bytes();
    for (position, colour) in cloud.positions.iter().zip(&cloud.colours) {
        file.extend(position.map(f32::to_le_bytes).as_flattened());
        file.extend(colour);
    }
    file
}
