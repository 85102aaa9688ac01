//! Decoding of the built-in PNG assets.

use std::io::Cursor;

use crate::error::{Error, Result};

/// Returns the image's width in pixels and its row-major samples as the file stores them (16-bit samples are
/// big-endian). `asset_name` identifies the file in an error.
pub fn decode_png(asset_name: &'static str, bytes: &[u8]) -> Result<(usize, Vec<u8>)> {
    let convert_error =
        |error: png::DecodingError| Error::AssetLoadFailed { name: asset_name, reason: error.to_string() };
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(convert_error)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(convert_error)?;
    Ok((frame.width as usize, samples))
}
