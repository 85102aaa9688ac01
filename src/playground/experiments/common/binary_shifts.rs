//! Classes, views and the baseline of the experiments on shifted rows of bits.

use super::clustering::ClassSet;
use crate::{
    datasets::shifts::{BIT_COUNT, BinaryShiftDataset},
    playground::views::{Image, ReferenceMetric, Shading},
};

/// Returns a class for each of `shifts`, which are -1, 0 or 1 px.
pub fn create_shift_classes(shifts: &[f64], output_size: usize) -> ClassSet {
    let names = shifts.iter().map(|shift| ["left", "none", "right"][(shift + 1.0) as usize].into());
    ClassSet { values: shifts.to_vec(), names: names.collect(), latent_name: "shift", output_size }
}

/// Returns the highest accuracy that one module can reach on `dataset`.
pub fn compute_bayes_baseline(dataset: &BinaryShiftDataset) -> ReferenceMetric {
    ReferenceMetric {
        label: "Bayes-optimal",
        value: dataset.compute_bayes_accuracy(),
        help: "The highest possible accuracy of one module: some patterns look the same under several shifts.",
    }
}

/// Draws one module's inputs: a row of bits above its shifted copy.
pub fn draw_bit_rows(patch: &[f32]) -> Image {
    let (bits, copy) = patch.split_at(BIT_COUNT);
    Image::from_rows(Shading::Light, [("Bits", bits.to_vec()), ("Copy", copy.to_vec())])
}
