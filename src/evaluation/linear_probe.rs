//! A linear probe: multinomial logistic regression on fixed features.

use crate::math::vectors::{
    RowMajorMatrix, add_scaled, compute_dot_product, compute_squared_distance, find_max, find_max_index, normalise_sum,
    scale_values,
};

const ITERATION_COUNT: usize = 100;
/// For features whose mean squared norm is 1.
const LEARNING_RATE: f32 = 4.0;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 3e-4;

/// A classifier whose predictions do not depend on the features' offset or overall scale. It has no biases, so its
/// training examples should be spread evenly over the classes.
pub struct LinearProbe {
    mean: Vec<f32>,
    /// `[class, feature]`.
    weights: RowMajorMatrix,
}

impl LinearProbe {
    /// Fits to `(features, class)` examples, by gradient descent with momentum. There must be an example.
    pub fn fit(examples: &[(&[f32], usize)], class_count: usize) -> Self {
        let (example_count, feature_count) = (examples.len() as f32, examples[0].0.len());
        let mut mean = vec![0.0; feature_count];
        examples.iter().for_each(|(features, _)| add_scaled(&mut mean, example_count.recip(), features));
        let squared_norms = examples.iter().map(|(features, _)| compute_squared_distance(features, &mean));
        let scale = (squared_norms.sum::<f32>() / example_count + f32::MIN_POSITIVE).sqrt().recip();
        let inputs = RowMajorMatrix::from_fn(examples.len(), feature_count, |example, feature| {
            scale * (examples[example].0[feature] - mean[feature])
        });

        let mut weights = RowMajorMatrix::zeros(class_count, feature_count);
        let mut velocity = weights.clone();
        for _ in 0..ITERATION_COUNT {
            scale_values(&mut velocity.values, MOMENTUM);
            add_scaled(&mut velocity.values, WEIGHT_DECAY, &weights.values);
            for (input, &(_, class)) in inputs.iter_rows().zip(examples) {
                let mut errors = compute_logits(&weights, input);
                let max_logit = find_max(&errors);
                errors.iter_mut().for_each(|logit| *logit = (*logit - max_logit).exp());
                normalise_sum(&mut errors);
                errors[class] -= 1.0;
                for (row, error) in velocity.iter_rows_mut().zip(errors) {
                    add_scaled(row, error / example_count, input);
                }
            }
            add_scaled(&mut weights.values, -LEARNING_RATE, &velocity.values);
        }
        Self { mean, weights }
    }

    /// Returns the most probable class.
    pub fn predict_class(&self, features: &[f32]) -> usize {
        let centred = Vec::from_iter(features.iter().zip(&self.mean).map(|(feature, mean)| feature - mean));
        find_max_index(&compute_logits(&self.weights, &centred))
    }
}

fn compute_logits(weights: &RowMajorMatrix, input: &[f32]) -> Vec<f32> {
    weights.iter_rows().map(|row| compute_dot_product(row, input)).collect()
}
