//! Measures one trial on held-out images: its loss, its probe, its spectrum and a two-dimensional projection.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::{
    invariance::ScaleInvariance,
    trial_images::{Labels, TrialImages},
};
use crate::{
    error::Result,
    fitting::ModelTrainer,
    math::{
        linalg::{compute_eigendecomposition, normalise_rows},
        random::{Purpose, create_rng},
        statistics::{centre_rows, compute_covariance},
        vectors::RowMajorMatrix,
    },
};

/// The projection shows this many first held-out images.
pub const MAX_SHOWN_COUNT: usize = 400;
/// The effective rank ignores smaller eigenvalues, so that the noise around a point does not count as dimensions.
const MIN_EIGENVALUE: f64 = 1e-3;
/// Where a loss depends on the outputs' scale, a smaller root mean square than this is not magnified.
const MIN_OUTPUT_SCALE: f64 = 0.5;
/// A smaller spread is a complete collapse.
const MIN_SPREAD: f64 = 0.1;

/// A loss or a term is `None` if it is not finite.
#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    pub loss: Option<f64>,
    pub terms: Vec<(String, Option<f64>)>,
    /// `None` without labels.
    pub probe_accuracy: Option<f64>,
    /// Of the covariance of the scaled outputs, in descending order. Their sum is at most 1.
    pub eigenvalues: Vec<f64>,
    /// `[image, axis]`: an orthogonal projection of the scaled outputs.
    pub points: Vec<f32>,
}

impl Evaluation {
    /// Fails if an output is not finite. The loss is computed on one batch of `batch_size` pairs, which `seed` fixes.
    pub fn new(
        trainer: &ModelTrainer,
        images: &TrialImages,
        invariance: ScaleInvariance,
        (batch_size, seed): (usize, u32),
    ) -> Result<Self> {
        // A formula may hold for one batch size only, so images are repeated to fill the batch.
        let indices = Vec::from_iter((0..images.held_out.dim().0).cycle().take(batch_size));
        let batch = images.held_out.select(Axis(0), &indices);
        let losses = trainer.compute_batch_terms(batch.view(), &mut create_rng(seed, Purpose::HeldOut, 0))?;
        let mut values = losses.values.into_iter().map(|value| value.is_finite().then_some(f64::from(value)));

        let reference = trainer.compute_image_outputs(images.reference.view())?.mapv(f64::from);
        let held_out = trainer.compute_image_outputs(images.held_out.view())?.mapv(f64::from);
        // As in `images`, the probe reads the directions of the centred outputs.
        let mean = reference.sum_axis(Axis(0)) / reference.nrows() as f64;
        let features = [&reference, &held_out].map(|outputs| RowMajorMatrix {
            column_count: outputs.ncols(),
            values: normalise_rows(outputs - &mean).iter().map(|&value| value as f32).collect(),
        });

        let [reference, scaled] = [reference, held_out].map(|outputs| scale_outputs(outputs, invariance));
        let (eigenvalues, eigenvectors) = compute_eigendecomposition(compute_covariance(scaled.view(), 0.0).view());
        let shown = scaled.slice(s![.., ..scaled.ncols().min(MAX_SHOWN_COUNT)]);
        let directions = match images.labels.reference.is_empty() {
            true => orient_principal_directions(eigenvectors.view(), shown),
            false => compute_class_directions(reference.view(), &images.labels),
        };
        let [x, y] = orthonormalise_pair(directions).map(|direction| direction.dot(&shown));
        Ok(Self {
            loss: values.next().flatten(),
            terms: losses.term_names.into_iter().zip(values).collect(),
            probe_accuracy: images.labels.score_probe(&features[0], &features[1]),
            eigenvalues: eigenvalues.to_vec(),
            points: x.iter().zip(&y).flat_map(|(&x, &y)| [x as f32, y as f32]).collect(),
        })
    }

    /// Returns the root mean square distance of the scaled outputs from their mean, from 0 to 1.
    pub fn compute_spread(&self) -> f64 {
        self.eigenvalues.iter().sum::<f64>().max(0.0).sqrt()
    }

    /// Returns true after a complete collapse.
    pub fn is_point(&self) -> bool {
        self.compute_spread() < MIN_SPREAD
    }

    /// Returns the exponential of the entropy of the normalised eigenvalues: k if k of them are equal and the rest are 0,
    /// and 0 for a point.
    pub fn compute_effective_rank(&self) -> f64 {
        let eigenvalues = self.eigenvalues.iter().filter(|&&eigenvalue| eigenvalue > MIN_EIGENVALUE);
        let total: f64 = eigenvalues.clone().sum();
        let entropy: f64 = eigenvalues.map(|eigenvalue| eigenvalue / total * (total / eigenvalue).ln()).sum();
        if total > 0.0 { entropy.exp() } else { 0.0 }
    }

    /// Returns the first term that is not finite.
    pub fn find_non_finite_term(&self) -> Option<String> {
        self.terms.iter().find(|(_, value)| value.is_none()).map(|(name, _)| name.clone())
    }
}

/// Scales `outputs[example, output]` as far as the loss ignores their scale, so that their mean squared length is at most
/// 1. Returns them centred, as `[output, example]`.
fn scale_outputs(mut outputs: Array2<f64>, invariance: ScaleInvariance) -> Array2<f64> {
    if invariance == ScaleInvariance::PerExample {
        for mut row in outputs.rows_mut() {
            row /= row.dot(&row).sqrt().max(f64::MIN_POSITIVE);
        }
    }
    let length = (outputs.iter().map(|output| output * output).sum::<f64>() / outputs.nrows() as f64).sqrt();
    let min_length = match invariance {
        ScaleInvariance::None => MIN_OUTPUT_SCALE * (outputs.ncols() as f64).sqrt(),
        _ => f64::MIN_POSITIVE,
    };
    centre_rows(outputs.reversed_axes() / length.max(min_length))
}

/// Returns the directions in which `centred[output, example]` covaries most with the classes' positions on a circle. They
/// change smoothly between steps, whereas principal components of nearly equal variance do not.
fn compute_class_directions(centred: ArrayView2<f64>, labels: &Labels) -> [Array1<f64>; 2] {
    // With two classes the sines would all be 0.
    let angle_step = TAU / labels.class_count.max(3) as f64;
    [f64::sin, f64::cos].map(|project| {
        centred.dot(&Array1::from_iter(labels.reference.iter().map(|&class| project(angle_step * class as f64))))
    })
}

/// Returns the first two columns of `eigenvectors`, with signs that give `centred[output, example]` a positive skew, so
/// that the projection does not flip between steps.
fn orient_principal_directions(eigenvectors: ArrayView2<f64>, centred: ArrayView2<f64>) -> [Array1<f64>; 2] {
    [0, 1].map(|index| {
        let direction = eigenvectors.column(index.min(eigenvectors.ncols() - 1));
        &direction * direction.dot(&centred).iter().map(|value| value.powi(3)).sum::<f64>().signum()
    })
}

/// One step of Gram-Schmidt. A direction that adds no dimension becomes 0.
fn orthonormalise_pair([first, second]: [Array1<f64>; 2]) -> [Array1<f64>; 2] {
    let compute_length = |vector: &Array1<f64>| vector.dot(vector).sqrt();
    let normalise_above = |vector: Array1<f64>, min_length: f64| match compute_length(&vector) {
        length if length > min_length => vector / length,
        _ => vector * 0.0,
    };
    let first = normalise_above(first, 0.0);
    let second = normalise_above(&second - &first * first.dot(&second), 1e-9 * compute_length(&second));
    [first, second]
}
