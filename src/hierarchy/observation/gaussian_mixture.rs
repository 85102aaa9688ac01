//! A mixture of spherical Gaussians over pixel intensities in `[0, 1]` (Dean, section 5).

use super::{
    ObservationModel, PatternCounts, StatePosterior, TRAINING_BEAM_WIDTH, component_weights::select_components,
    compute_mixture_prior, infer_blank_state,
};
use crate::{
    error::Result,
    hierarchy::{Belief, ClassEntry, StateDict},
    math::{
        random::Rng,
        vectors::{RowMajorMatrix, find_max},
    },
};

/// Added to each variance, so that no component collapses onto one pattern.
const VARIANCE_FLOOR: f32 = 0.03;
const INITIAL_VARIANCE: f32 = 0.1;
/// The lower bound on a component's expected count when the M step divides by it.
const MIN_EXPECTED_COUNT: f32 = 1e-6;

/// A mixture over the pixels of a receptive field. Component c is state c + 1.
pub struct GaussianMixture {
    /// `[pixel, component]`.
    pub means: RowMajorMatrix,
    /// One per component.
    pub variances: Vec<f32>,
    prior: Vec<f32>,
    /// One per component, so without blank.
    log_priors: Vec<f32>,
    log_variances: Vec<f32>,
}

impl GaussianMixture {
    /// Initialises each component's mean to a randomly drawn pattern of grey values.
    pub fn new(patterns: &PatternCounts, component_count: usize, rng: &mut Rng) -> Self {
        let initial_patterns = patterns.sample_initial_patterns(component_count, rng);
        let means = RowMajorMatrix::from_fn(patterns.child_count, component_count, |pixel, component| {
            f32::from(initial_patterns[component][pixel]) / 255.0
        });
        let prior = compute_mixture_prior(patterns, &vec![0.0; component_count]);
        Self::from_parameters(means, vec![INITIAL_VARIANCE; component_count], prior)
    }

    /// Loads a mixture that [`ObservationModel::save_state`] wrote under `prefix`.
    pub fn from_state(prefix: &str, state_dict: &StateDict, pixel_count: usize) -> Result<Self> {
        let means = state_dict.get_validated(prefix, "means", &|means| means.row_count() == pixel_count)?;
        let variances = state_dict.get_with_shape(prefix, "variances", 1, means.column_count)?.values;
        let prior = state_dict.get_with_shape(prefix, "prior", 1, means.column_count + 1)?.values;
        Ok(Self::from_parameters(means, variances, prior))
    }

    /// `means` is `[pixel, component]`. `prior` starts with the probability of blank.
    pub fn from_parameters(means: RowMajorMatrix, variances: Vec<f32>, prior: Vec<f32>) -> Self {
        let log_priors = prior[1..].iter().map(|probability| probability.ln()).collect();
        let log_variances = variances.iter().map(|variance| variance.ln()).collect();
        Self { means, variances, prior, log_priors, log_variances }
    }
}

impl ObservationModel for GaussianMixture {
    fn prior(&self) -> &[f32] {
        &self.prior
    }

    /// Masked pixels are marginalised out.
    fn infer_states(&self, children: &[&Belief], beam_width: f32) -> StatePosterior {
        if let Some(posterior) = infer_blank_state(children) {
            return posterior;
        }
        // `scores` holds squared distances, then log joint probabilities, then weights relative to the best.
        let mut scores = vec![0.0; self.means.column_count];
        let mut observed_pixel_count = 0.0;
        for (means, child) in self.means.iter_rows().zip(children) {
            let Some(pixel_value) = child.pixel_value else { continue };
            let intensity = f32::from(pixel_value) / 255.0;
            for (score, mean) in scores.iter_mut().zip(means) {
                *score += (intensity - mean) * (intensity - mean);
            }
            observed_pixel_count += 1.0;
        }
        for (((score, variance), log_prior), log_variance) in
            scores.iter_mut().zip(&self.variances).zip(&self.log_priors).zip(&self.log_variances)
        {
            *score = log_prior - 0.5 * (*score / variance + observed_pixel_count * log_variance);
        }
        let best_score = find_max(&scores);
        for score in &mut scores {
            *score = if best_score - *score <= beam_width { (*score - best_score).exp() } else { 0.0 };
        }
        StatePosterior {
            states: select_components(&scores, beam_width),
            log_likelihood: best_score + scores.iter().sum::<f32>().ln(),
        }
    }

    fn compute_child_weight(&self, state: u32, children: &[&Belief], child_index: usize, entry: &ClassEntry) -> f32 {
        let mean = state.checked_sub(1).map_or(0.0, |component| self.means.row(child_index)[component as usize]);
        match children[child_index].pixel_value {
            Some(_) => entry.probability,
            None if entry.class == 1 => mean,
            None => 1.0 - mean,
        }
    }

    fn run_em_iteration(&mut self, patterns: &PatternCounts, _: usize) {
        let pixel_count = self.means.row_count();
        let component_count = self.means.column_count;
        let mut expected_counts = vec![0.0; component_count];
        let mut intensity_sums = RowMajorMatrix::zeros(component_count, pixel_count);
        let mut squared_norm_sums = vec![0.0; component_count];
        for (pattern_index, count) in patterns.iter_training_patterns() {
            let intensities = patterns.get_pattern(pattern_index).iter().map(|&value| f32::from(value) / 255.0);
            let squared_norm: f32 = intensities.clone().map(|intensity| intensity * intensity).sum();
            let posterior = self.infer_states(&patterns.get_child_beliefs(pattern_index), TRAINING_BEAM_WIDTH);
            for (state, responsibility) in posterior.states {
                let component = state as usize - 1;
                let weight = count * responsibility;
                for (sum, intensity) in intensity_sums.row_mut(component).iter_mut().zip(intensities.clone()) {
                    *sum += weight * intensity;
                }
                expected_counts[component] += weight;
                squared_norm_sums[component] += weight * squared_norm;
            }
        }
        let get_count = |component: usize| f32::max(expected_counts[component], MIN_EXPECTED_COUNT);
        let means = RowMajorMatrix::from_fn(pixel_count, component_count, |pixel, component| {
            intensity_sums.row(component)[pixel] / get_count(component)
        });
        let compute_variance = |component: usize| {
            let squared_mean_norm: f32 = means.iter_rows().map(|row| row[component].powi(2)).sum();
            let total_variance = squared_norm_sums[component] / get_count(component) - squared_mean_norm;
            total_variance.max(0.0) / pixel_count as f32 + VARIANCE_FLOOR
        };
        let variances = (0..component_count).map(compute_variance).collect();
        *self = Self::from_parameters(means, variances, compute_mixture_prior(patterns, &expected_counts));
    }

    fn save_state(&self, prefix: &str, state_dict: &mut StateDict) {
        state_dict.insert_tensor(prefix, "means", self.means.clone());
        state_dict.insert_tensor(prefix, "variances", RowMajorMatrix::from_row(self.variances.clone()));
        state_dict.insert_tensor(prefix, "prior", RowMajorMatrix::from_row(self.prior.clone()));
    }
}
