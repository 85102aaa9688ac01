//! Adam (Kingma and Ba 2015).

use ndarray::{Array1, Zip};

/// The decay rate of the first moment.
pub const BETA_1: f64 = 0.9;
/// The decay rate of the second moment.
pub const BETA_2: f64 = 0.999;
/// Added to the denominator of the update.
pub const EPSILON: f64 = 1e-8;

/// The scalars of one step, which multiplies each weight by `weight_retention`, and adds
/// `step_size * first_moment / (sqrt(second_moment * second_moment_correction) + EPSILON)`.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    /// The learning rate, times the bias correction of the first moment, `1 / (1 - BETA_1^t)`.
    pub step_size: f64,
    /// The bias correction of the second moment, `1 / (1 - BETA_2^t)`.
    pub second_moment_correction: f64,
    /// 1 minus the learning rate times the weight decay.
    pub weight_retention: f64,
}

impl AdamStep {
    /// Step `step_index`, counted from 0.
    pub fn new(learning_rate: f64, weight_decay: f64, step_index: usize) -> Self {
        let compute_bias_correction = |beta: f64| 1.0 / (1.0 - beta.powf(step_index as f64 + 1.0));
        Self {
            step_size: learning_rate * compute_bias_correction(BETA_1),
            second_moment_correction: compute_bias_correction(BETA_2),
            weight_retention: 1.0 - learning_rate * weight_decay,
        }
    }

    /// The fields in order, as a training program reads them.
    pub fn to_feed(self) -> [f32; 3] {
        [self.step_size, self.second_moment_correction, self.weight_retention].map(|value| value as f32)
    }
}

/// Adam's exponential moving averages, each with one element per weight.
#[derive(Clone, Debug, PartialEq)]
pub struct AdamState {
    /// `m` in the paper: the moving average of the gradient.
    pub first_moment: Array1<f64>,
    /// `v` in the paper: the moving average of the squared gradient.
    pub second_moment: Array1<f64>,
}

impl AdamState {
    /// The state before the first step: zeros.
    pub fn new(weight_count: usize) -> Self {
        Self { first_moment: Array1::zeros(weight_count), second_moment: Array1::zeros(weight_count) }
    }

    /// Updates the moments with `gradient`, then moves `weights` by one step of ascent.
    pub fn update_weights(&mut self, weights: &mut Array1<f64>, gradient: &Array1<f64>, step: AdamStep) {
        let elements = Zip::from(weights).and(gradient).and(&mut self.first_moment).and(&mut self.second_moment);
        elements.for_each(|weight, g, m, v| {
            *m = BETA_1 * *m + (1.0 - BETA_1) * g;
            *v = BETA_2 * *v + (1.0 - BETA_2) * g * g;
            *weight *= step.weight_retention;
            *weight += step.step_size * *m / ((*v * step.second_moment_correction).sqrt() + EPSILON);
        });
    }
}
