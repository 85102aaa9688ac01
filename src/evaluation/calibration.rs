//! Rescales outputs to the units of the ground truth. Imax leaves their sign, scale and offset undetermined.

use ndarray::ArrayView1;

use super::Predictions;
use crate::math::statistics::{centre_rows, compute_centred_variance};

/// For each module, the affine map that gives its first output the mean, standard deviation and sign of the first
/// latent variable. Unlike a regression, it does not shrink an untrained output to a constant.
pub struct Calibration {
    module_maps: Vec<AffineMap>,
}

struct AffineMap {
    scale: f64,
    offset: f64,
}

impl Calibration {
    /// Fits one affine map to each module of `predictions`.
    pub fn fit(predictions: Predictions) -> Self {
        let modules = predictions.iter_modules().zip(predictions.compute_correlations());
        let module_maps = modules.map(|((outputs, ground_truth), correlation)| {
            let (output_mean, output_std) = compute_mean_and_std(outputs.row(0));
            let (target_mean, target_std) = compute_mean_and_std(ground_truth.row(0));
            let scale = (target_std / output_std).copysign(correlation);
            AffineMap { scale, offset: target_mean - scale * output_mean }
        });
        Self { module_maps: module_maps.collect() }
    }

    /// Converts one `output` of module `module_index` to the units of the ground truth.
    pub fn calibrate_output(&self, module_index: usize, output: f64) -> f64 {
        let AffineMap { scale, offset } = self.module_maps[module_index];
        scale * output + offset
    }

    /// Returns the mean correlation over modules, each with its fitted sign, so that reversed depth scores below zero.
    pub fn compute_signed_correlation(&self, predictions: Predictions) -> f64 {
        let modules = predictions.compute_correlations().zip(&self.module_maps);
        modules.map(|(correlation, map)| correlation * map.scale.signum()).sum::<f64>() / self.module_maps.len() as f64
    }
}

fn compute_mean_and_std(values: ArrayView1<f64>) -> (f64, f64) {
    (values.mean().unwrap_or(0.0), compute_centred_variance(centre_rows(values.to_owned()).view()).sqrt())
}
