//! Images as the rows that a run samples and predicts from: `[row, column, channel]` flattened, from 0 to 1.

use ndarray::Array4;

use super::{evaluation::encode_images, image_set::ImageSet};
use crate::{
    error::{Error, Result},
    fitting::Model,
    math::random::{Rng, sample_index},
    playground::experiment::{Sample, TrueValue, stack_input_rows},
};

/// Draws held-out images. The truth of each is the index of its label, in alphabetical order.
pub fn sample_images(images: &ImageSet, example_count: usize, rng: &mut Rng) -> Sample {
    let (_, held_out) = images.split_positions(usize::MAX);
    let examples = (0..example_count).map(|_| {
        let position = held_out[sample_index(rng, held_out.len())];
        let pixels = images.gather_images(&[position]).iter().map(|&byte| f64::from(byte) / 255.0).collect();
        let class = images.classes[position];
        (pixels, class.map_or(TrueValue::Vector(Vec::new()), |class| TrueValue::Scalar(class as f64)))
    });
    let (inputs, ground_truth) = examples.unzip();
    Sample { inputs, ground_truth }
}

/// Validates `rows`, which must have the shape of `images`, and returns the embedding of each.
pub fn encode_rows(model: &Model, images: &ImageSet, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
    let embeddings = encode_images(model, convert_rows(images, rows)?.view())?;
    Ok(embeddings.iter_rows().map(|row| row.iter().copied().map(f64::from).collect()).collect())
}

/// Validates `rows`, which must have the shape of `images`, and returns them as `[image, row, column, channel]`.
pub fn convert_rows(images: &ImageSet, rows: &[Vec<f64>]) -> Result<Array4<u8>> {
    let [height, width, channel_count] = images.image_shape();
    let values = stack_input_rows(rows, 1, height * width * channel_count)?;
    if let Some(value) = values.iter().find(|value| !(0.0..=1.0).contains(*value)) {
        return Err(Error::InvalidInput(format!("a pixel must be from 0 to 1, not {value}")));
    }
    let bytes = values.iter().map(|value| (255.0 * value).round() as u8).collect();
    Ok(Array4::from_shape_vec((rows.len(), height, width, channel_count), bytes).expect("rows were validated"))
}
