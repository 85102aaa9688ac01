//! An objective as a function of the weights.

use ndarray::{Array1, Array3, ArrayView3, Axis, aview1, s};

use crate::{
    backend::Backend,
    error::Result,
    network::optimisers::ValueAndGradient,
    objectives::{BatchContext, Objective, Weights},
};

/// Computes `objective` on the batch that `backend` has loaded, and its gradient with respect to `weights`: the
/// network's, followed by the head's.
pub async fn evaluate_objective(
    backend: &mut dyn Backend,
    objective: &dyn Objective,
    weights: Weights<'_>,
    context: &BatchContext<'_>,
) -> Result<ValueAndGradient> {
    let mut gradient = Array1::zeros(weights.network.len() + weights.head.len());
    let (mut network_gradient, mut head_gradient) = gradient.view_mut().split_at(Axis(0), weights.network.len());

    // The three parts below are one program for a formula, which does not depend on the head.
    if let Some(backend) = backend.as_compiled()
        && let Some(formula) = objective.to_formula()
    {
        let result = backend.evaluate_formula(formula, weights.network).await?;
        network_gradient.assign(&result.gradient);
        return Ok(ValueAndGradient { value: result.value, gradient });
    }

    // Forward pass.
    let outputs = backend.run_forward_pass(weights.network).await?;

    // Objective.
    let result = objective.evaluate_batch(outputs.view(), weights, context);

    // Backward pass. Terms such as weight decay also depend on the weights directly.
    network_gradient.assign(&backend.run_backward_pass(result.output_gradient.view()).await?);
    network_gradient.iter_mut().zip(&result.weight_gradient).for_each(|(total, direct)| *total += direct);
    head_gradient.slice_mut(s![..result.head_gradient.len()]).assign(&aview1(&result.head_gradient));
    Ok(ValueAndGradient { value: result.value, gradient })
}

/// [`evaluate_objective`] for a frozen network whose `outputs[module, output, example]` are known. The network's part
/// of the gradient is zero.
pub(super) fn evaluate_head_objective(
    outputs: ArrayView3<f64>,
    objective: &dyn Objective,
    weights: Weights,
    context: &BatchContext,
) -> ValueAndGradient {
    let result = objective.evaluate_batch(outputs, weights, context);
    let mut gradient = vec![0.0; weights.network.len() + weights.head.len()];
    gradient[weights.network.len()..][..result.head_gradient.len()].copy_from_slice(&result.head_gradient);
    ValueAndGradient { value: result.value, gradient: gradient.into() }
}

/// Copies `outputs[.., .., example_indices]`. Unlike `ndarray`'s `select`, it returns the standard layout.
pub(super) fn select_examples(outputs: ArrayView3<f64>, example_indices: &[u32]) -> Array3<f64> {
    let (module_count, output_size, _) = outputs.dim();
    Array3::from_shape_fn((module_count, output_size, example_indices.len()), |(module, output, batch_index)| {
        outputs[[module, output, example_indices[batch_index] as usize]]
    })
}
