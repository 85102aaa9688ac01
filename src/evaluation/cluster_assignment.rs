//! Scores a clustering against class labels. An example's cluster is the index of the module's largest output.

use ndarray::{Array3, s};

use super::Predictions;
use crate::math::{
    linalg::{get_contiguous_slice, get_contiguous_slice_mut},
    statistics::find_argmax,
};

/// Returns example counts with shape `[module, class, cluster]`. A module with one output has two clusters: 0 where
/// the output is positive, and 1 elsewhere.
///
/// # Panics
///
/// If an example's first latent variable is not in `class_values`.
pub fn compute_confusion_matrices(predictions: Predictions, class_values: &[f64]) -> Array3<f64> {
    let (module_count, output_size, example_count) = predictions.outputs.dim();
    let outputs = get_contiguous_slice(predictions.outputs);
    let cluster_count = output_size.max(2);
    let mut matrices = Array3::zeros((module_count, class_values.len(), cluster_count));
    let module_matrices = get_contiguous_slice_mut(&mut matrices).chunks_exact_mut(class_values.len() * cluster_count);
    for (module_index, counts) in module_matrices.enumerate() {
        let labels = get_contiguous_slice(predictions.ground_truth.slice_move(s![module_index, 0, ..]));
        let module_outputs = &outputs[module_index * output_size * example_count..][..output_size * example_count];
        for (cluster_index, label) in assign_clusters(module_outputs, output_size).into_iter().zip(&*labels) {
            // Branch-free, because labels in random order defeat branch prediction.
            let class_index: usize =
                class_values.iter().enumerate().map(|(index, value)| index * usize::from(value == label)).sum();
            assert!(class_values[class_index] == *label, "a label is not in `class_values`");
            counts[class_index * cluster_count + cluster_index as usize] += 1.0;
        }
    }
    matrices
}

/// Returns each example's cluster index, given one module's row-major `outputs[output, example]`.
fn assign_clusters(outputs: &[f64], output_size: usize) -> Vec<u64> {
    if output_size == 1 {
        return outputs.iter().map(|&output| (output <= 0.0).into()).collect();
    }
    let example_count = outputs.len() / output_size;
    let mut cluster_indices = vec![0; example_count];
    let mut maxima = outputs[..example_count].to_vec();
    for output_index in 1..output_size {
        let row = &outputs[output_index * example_count..];
        for ((argmax, max), &output) in cluster_indices.iter_mut().zip(&mut maxima).zip(row) {
            (*argmax, *max) = if output > *max { (output_index as u64, output) } else { (*argmax, *max) };
        }
    }
    cluster_indices
}

/// Maps each cluster of each module to its majority class.
pub struct ClusterAssignment {
    class_values: Vec<f64>,
    /// Indexed `[module][cluster]`.
    class_indices: Vec<Vec<usize>>,
}

impl ClusterAssignment {
    /// Fits the map. `class_values` lists the values that the first latent variable can take.
    pub fn fit(predictions: Predictions, class_values: &[f64]) -> Self {
        let matrices = compute_confusion_matrices(predictions, class_values);
        let class_indices = matrices.outer_iter().map(|counts| counts.columns().into_iter().map(find_argmax).collect());
        Self { class_values: class_values.to_vec(), class_indices: class_indices.collect() }
    }

    /// Returns the index in `class_values` of a cluster's majority class.
    pub fn get_class_index(&self, module_index: usize, cluster_index: usize) -> usize {
        self.class_indices[module_index][cluster_index]
    }

    /// Returns the fraction of correct predictions, over all modules and examples. Pass held-out examples.
    pub fn compute_accuracy(&self, predictions: Predictions) -> f64 {
        let matrices = compute_confusion_matrices(predictions, &self.class_values);
        let correct_entries = matrices.indexed_iter().filter(|&((module_index, class_index, cluster_index), _)| {
            self.get_class_index(module_index, cluster_index) == class_index
        });
        correct_entries.map(|(_, count)| count).sum::<f64>() / matrices.sum()
    }
}
