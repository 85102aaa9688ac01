//! Classical and supervised baselines. Each maps inputs `[example, module, input]` to outputs
//! `[module, output, example]`, which are scored like a network's.

use std::f32::consts::TAU;

use ndarray::{Array2, Array3, ArrayView3, s};

use crate::math::{
    linalg::{
        build_matrix, get_contiguous_slice, get_contiguous_slice_mut, invert_positive_definite, multiply_matrices,
    },
    statistics::{centre_rows, compute_covariance, compute_mean_products},
    vectors::compute_dot_product,
};

/// Added to each input variance in the linear regression.
const RIDGE: f64 = 1e-4;
/// Added to Lucas-Kanade's sums of squared gradients, so that a uniform patch gives zero.
const GRADIENT_EPSILON: f32 = 1e-3;
const MIN_DETERMINANT: f32 = 1e-6;

/// Fits one ridge regression, shared by all modules, from standardised `inputs` to `targets[module, target, example]`,
/// and returns its prediction function. It is supervised, so it bounds what any linear learner can reach.
pub fn fit_linear_baseline(
    inputs: ArrayView3<f32>,
    targets: ArrayView3<f64>,
) -> impl Fn(ArrayView3<f32>) -> Array3<f64> + use<> {
    let input_size = inputs.dim().2;
    let target_count = targets.dim().1;
    let transposed_inputs = map_patches(inputs, input_size, &|patch, outputs| {
        outputs.iter_mut().zip(patch).for_each(|(output, &input)| *output = input.into());
    });
    let [inputs, targets] = [transposed_inputs.view(), targets.view()].map(|values| centre_rows(merge_modules(values)));
    let (precision, _) = invert_positive_definite(compute_covariance(inputs.view(), RIDGE).view());
    let weights = multiply_matrices(compute_mean_products(targets.view(), inputs.view()).view(), precision.view());
    let weights = Vec::from_iter(weights.iter().map(|&weight| weight as f32));
    move |new_inputs| {
        map_patches(new_inputs, target_count, &|patch, outputs| {
            for (output, weight_row) in outputs.iter_mut().zip(weights.chunks_exact(input_size)) {
                *output = compute_dot_product(weight_row, patch).into();
            }
        })
    }
}

/// Encodes the first latent variable of `ground_truth` as `[module, class, example]`: 1 where it equals
/// `class_values[class]`, and 0 elsewhere.
pub fn encode_one_hot(ground_truth: ArrayView3<f64>, class_values: &[f64]) -> Array3<f64> {
    let (module_count, _, example_count) = ground_truth.dim();
    let shape = (module_count, class_values.len(), example_count);
    Array3::from_shape_fn(shape, |(module_index, class_index, example_index)| {
        f64::from(ground_truth[[module_index, 0, example_index]] == class_values[class_index])
    })
}

/// Estimates disparity, in pixels, by the Lucas-Kanade method: it regresses the difference between the left and right
/// strips on the spatial gradient of their mean. A module's inputs are the left strip, then the right.
pub fn estimate_lucas_kanade_disparity(inputs: ArrayView3<f32>) -> Array3<f64> {
    map_patches(inputs, 1, &|patch, outputs| {
        let (left, right) = patch.split_at(patch.len() / 2);
        let mut product_sum = 0.0;
        let mut squared_gradient_sum = GRADIENT_EPSILON;
        for x in 1..left.len() {
            let gradient = 0.5 * (left[x] - left[x - 1] + right[x] - right[x - 1]);
            product_sum += gradient * 0.5 * (left[x] + left[x - 1] - right[x] - right[x - 1]);
            squared_gradient_sum += gradient * gradient;
        }
        outputs[0] = f64::from(product_sum / squared_gradient_sum);
    })
}

/// Estimates the horizontal shift (output 0) and the vertical shift (output 1), in pixels, by the Lucas-Kanade method.
/// A module's inputs are two row-major images of `patch_size` x `patch_size` pixels.
pub fn estimate_lucas_kanade_shifts(inputs: ArrayView3<f32>, patch_size: usize) -> Array3<f64> {
    let pixel_count = patch_size * patch_size;
    // The top-left pixel of each 2 x 2 block.
    let block_origins =
        Vec::from_iter((0..pixel_count - patch_size).filter(|index| index % patch_size + 1 < patch_size));
    map_patches(inputs, 2, &|patch, shifts| {
        let mut product_sums = [0.0; 2];
        let mut squared_gradient_sums = [GRADIENT_EPSILON; 2];
        let mut cross_gradient_sum = 0.0;
        for &origin in &block_origins {
            let block = [origin, origin + 1, origin + patch_size, origin + patch_size + 1];
            let [a, b, c, d] = block.map(|index| patch[index] + patch[pixel_count + index]);
            let difference: f32 = block.iter().map(|&index| patch[index] - patch[pixel_count + index]).sum();
            let gradient = [b - a + d - c, c - a + d - b];
            for axis in 0..2 {
                product_sums[axis] += gradient[axis] * difference;
                squared_gradient_sums[axis] += gradient[axis] * gradient[axis];
            }
            cross_gradient_sum += gradient[0] * gradient[1];
        }

        // Solves the 2 x 2 normal equations by Cramer's rule.
        let determinant = squared_gradient_sums[0] * squared_gradient_sums[1] - cross_gradient_sum * cross_gradient_sum;
        for (axis, other_axis) in [(0, 1), (1, 0)] {
            let numerator =
                squared_gradient_sums[other_axis] * product_sums[axis] - cross_gradient_sum * product_sums[other_axis];
            shifts[axis] = f64::from(numerator / determinant.max(MIN_DETERMINANT));
        }
    })
}

/// Returns, for each of the integer `disparities`, the negative mean squared difference between the left strip and the
/// right strip shifted by that disparity.
pub fn compute_disparity_match_scores(inputs: ArrayView3<f32>, disparities: &[f64]) -> Array3<f64> {
    map_patches(inputs, disparities.len(), &|patch, scores| {
        let width = patch.len() / 2;
        for (score, &disparity) in scores.iter_mut().zip(disparities) {
            let shift = disparity as isize;
            let column_pairs = (0..width)
                .filter_map(|left_x| Some((left_x, left_x.checked_add_signed(shift).filter(|&x| x < width)?)));
            let squared_error: f32 =
                column_pairs.map(|(left_x, right_x)| (patch[left_x] - patch[width + right_x]).powi(2)).sum();
            *score = -f64::from(squared_error) / (width - shift.unsigned_abs()) as f64;
        }
    })
}

/// Returns the Fourier power at 1 to `frequency_count` cycles per patch.
pub fn compute_power_spectrum(inputs: ArrayView3<f32>, frequency_count: usize) -> Array3<f64> {
    let sample_count = inputs.dim().2;
    let angles = (0..frequency_count * sample_count).map(|index| {
        let frequency = index / sample_count + 1;
        TAU * (index % sample_count * frequency) as f32 / sample_count as f32
    });
    let (sines, cosines): (Vec<_>, Vec<_>) = angles.map(f32::sin_cos).unzip();
    map_patches(inputs, frequency_count, &|patch, powers| {
        for (frequency_index, power) in powers.iter_mut().enumerate() {
            let [sine, cosine] = [&sines, &cosines]
                .map(|basis| compute_dot_product(patch, &basis[frequency_index * sample_count..][..sample_count]));
            *power = f64::from(sine * sine + cosine * cosine);
        }
    })
}

/// Rearranges `[module, variable, example]` as `[variable, module * example]`.
fn merge_modules(values: ArrayView3<f64>) -> Array2<f64> {
    let (module_count, variable_count, example_count) = values.dim();
    let rows = (0..variable_count * module_count)
        .map(|index| get_contiguous_slice(values.slice_move(s![index % module_count, index / module_count, ..])));
    build_matrix((variable_count, module_count * example_count), Vec::from_iter(rows).concat())
}

/// Calls `compute_outputs(patch, outputs)` on each module's inputs, and returns `[module, output, example]`.
fn map_patches(
    inputs: ArrayView3<f32>,
    output_size: usize,
    compute_outputs: &dyn Fn(&[f32], &mut [f64]),
) -> Array3<f64> {
    let (example_count, module_count, input_size) = inputs.dim();
    let inputs = inputs.as_standard_layout();
    let patches = inputs.as_slice().expect("`inputs` is in standard layout").chunks_exact(input_size);
    let mut outputs = Array3::zeros((module_count, output_size, example_count));
    let flat_outputs = get_contiguous_slice_mut(&mut outputs);
    let mut patch_outputs = vec![0.0; output_size];
    for (patch_index, patch) in patches.enumerate() {
        compute_outputs(patch, &mut patch_outputs);
        let (example_index, module_index) = (patch_index / module_count, patch_index % module_count);
        let offset = module_index * output_size * example_count + example_index;
        for (output_index, &output) in patch_outputs.iter().enumerate() {
            flat_outputs[offset + output_index * example_count] = output;
        }
    }
    outputs
}
