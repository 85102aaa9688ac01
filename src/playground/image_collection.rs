//! The user's pictures, as one input.

use crate::{
    data::tensor_file::CRC_32,
    error::{Error, Result},
};

/// Square images of one size, with their file names.
#[derive(Debug, PartialEq)]
pub struct ImageCollection {
    /// `[image, row, column, channel]`.
    shape: [usize; 4],
    pixels: Vec<u8>,
    names: Vec<String>,
    labels: Vec<String>,
    checksum: u32,
}

impl ImageCollection {
    /// `pixels` are `[image, row, column, channel]`, with one image for each of `names`. There must be a label for
    /// each image, or no `labels`.
    pub fn new(
        side: usize,
        channel_count: usize,
        pixels: Vec<u8>,
        names: Vec<String>,
        labels: Vec<String>,
    ) -> Result<Self> {
        let shape = [names.len(), side, side, channel_count];
        let reason = if ![1, 3].contains(&channel_count) {
            "1 or 3 channels"
        } else if shape.into_iter().fold(1, usize::saturating_mul) != pixels.len() {
            "side * side * channelCount bytes of data for each name"
        } else if ![0, names.len()].contains(&labels.len()) {
            "one label for each name, or none"
        } else {
            let checksum = CRC_32.checksum(&pixels);
            return Ok(Self { shape, pixels, names, labels, checksum });
        };
        Err(Error::InvalidInput(format!("a collection of pictures needs {reason}")))
    }

    /// `[image, row, column, channel]`.
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// In row-major order of [`Self::shape`].
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// The file name of each image.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class of each image, for scoring only; may be empty.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The CRC-32 of the pixels, by which a checkpoint refers to them.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }
}
