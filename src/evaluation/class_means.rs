//! Class-conditional means, which are the tuning curves of units for a discrete variable.

use ndarray::{ArrayView1, ArrayView2};

/// Returns the mean of `activations` (`[unit, example]`) over the examples of each class, indexed `[class][unit]`.
/// `class_indices` holds an integer below `class_count` for each example. An empty class has means of 0.
pub fn compute_class_means(
    activations: ArrayView2<f64>,
    class_indices: ArrayView1<f64>,
    class_count: usize,
) -> Vec<Vec<f64>> {
    let mut means = vec![vec![0.0; activations.nrows()]; class_count];
    let mut example_counts = vec![0.0; class_count];
    for (example_activations, &class_index) in activations.columns().into_iter().zip(class_indices) {
        let class_index = class_index as usize;
        example_counts[class_index] += 1.0;
        for (mean, activation) in means[class_index].iter_mut().zip(example_activations) {
            *mean += (activation - *mean) / example_counts[class_index];
        }
    }
    means
}
