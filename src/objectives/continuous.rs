//! The kernel of continuous Imax (Becker B.1 and B.2). Models I and II are both functions of four variances:
//!
//! ```text
//! f(V(a), V(b), V(a + b), V(a - b)),    ∂V(z) / ∂z = 2 (z - <z>) / N
//! ```

use std::array;

use ndarray::{Array3, ArrayView3};

use crate::math::{statistics::VARIANCE_FLOOR, vectors::LANE_COUNT};

/// `V(a)`, `V(b)`, `V(a + b)` and `V(a - b)`, or a gradient with respect to them.
#[derive(Clone, Copy, Default)]
pub struct Variances {
    pub a: f64,
    pub b: f64,
    pub sum: f64,
    pub difference: f64,
}

/// Maps the variances of a pair to `(value, gradient)`.
pub type VarianceFormula<'a> = &'a dyn Fn(Variances) -> (f64, Variances);

/// The statistics of one output unit over the batch.
#[derive(Clone, Copy)]
struct Moments {
    mean: f64,
    variance: f64,
}

/// The gradient of a variance is linear in the centred outputs. So the gradient for an output unit is a linear
/// combination of that unit in the previous module, its own module and the next module, with these coefficients.
#[derive(Clone, Copy, Default)]
struct GradientCoefficients {
    previous: f64,
    own: f64,
    next: f64,
}

/// Returns `(value, gradient)` of the mean of `formula` over all output units and all pairs of neighbouring modules.
/// `outputs` and the gradient are `[module, output, example]`.
pub fn evaluate_neighbours(outputs: ArrayView3<f64>, formula: VarianceFormula) -> (f64, Array3<f64>) {
    let shape @ (module_count, output_size, example_count) = outputs.dim();
    let outputs = outputs.as_standard_layout();
    let outputs = outputs.as_slice().expect("an array in standard layout is contiguous");
    // A row is one output unit of one module. The same unit of the next module is `output_size` rows later.
    let row_count = module_count * output_size;
    let get_row = |row_index: usize| &outputs[row_index * example_count..][..example_count];
    let example_weight = 1.0 / example_count as f64;
    let moments = Vec::from_iter((0..row_count).map(get_row).map(|row| {
        let mean = example_weight * sum_terms(row, row, |y, _| y);
        Moments { mean, variance: example_weight * sum_terms(row, row, |y, _| (y - mean) * (y - mean)) }
    }));

    let pair_count = row_count - output_size;
    let mut value = 0.0;
    let mut coefficients = vec![GradientCoefficients::default(); row_count];
    for a_index in 0..pair_count {
        let b_index = a_index + output_size;
        let (a, b) = (moments[a_index], moments[b_index]);
        let mean_difference = a.mean - b.mean;
        let square_deviation = |a: f64, b: f64| (a - b - mean_difference) * (a - b - mean_difference);
        let difference_variance = example_weight * sum_terms(get_row(a_index), get_row(b_index), square_deviation);
        let sum_variance = (2.0 * (a.variance + b.variance) - difference_variance).max(0.0);
        let (pair_value, gradient) = formula(Variances {
            a: a.variance + VARIANCE_FLOOR,
            b: b.variance + VARIANCE_FLOOR,
            sum: sum_variance + VARIANCE_FLOOR,
            difference: difference_variance + VARIANCE_FLOOR,
        });
        value += pair_value / pair_count as f64;
        coefficients[a_index].own += gradient.a + gradient.sum + gradient.difference;
        coefficients[a_index].next = gradient.sum - gradient.difference;
        coefficients[b_index].previous = gradient.sum - gradient.difference;
        coefficients[b_index].own = gradient.b + gradient.sum + gradient.difference;
    }

    let mut output_gradient = Vec::with_capacity(outputs.len());
    for (row_index, &GradientCoefficients { previous, own, next }) in coefficients.iter().enumerate() {
        // At the ends of the row of modules the clamped index is arbitrary, because its coefficient is 0.
        let row_indices =
            [row_index.saturating_sub(output_size), row_index, (row_index + output_size).min(row_count - 1)];
        let [p, q, r] = [previous, own, next].map(|coefficient| coefficient * 2.0 * example_weight / pair_count as f64);
        let [previous_mean, own_mean, next_mean] = row_indices.map(|index| moments[index].mean);
        let offset = p * previous_mean + q * own_mean + r * next_mean;
        let [previous_row, own_row, next_row] = row_indices.map(get_row);
        let examples = previous_row.iter().zip(own_row).zip(next_row);
        output_gradient.extend(examples.map(|((x, y), z)| p * x + q * y + r * z - offset));
    }
    (value, Array3::from_shape_vec(shape, output_gradient).expect("output_gradient has one entry per output"))
}

/// Returns `Σ compute_term(a[i], b[i])`, accumulated in independent lanes so that it vectorises.
#[inline(always)]
fn sum_terms(a: &[f64], b: &[f64], compute_term: impl Fn(f64, f64) -> f64) -> f64 {
    let (a_chunks, a_remainder) = a.as_chunks::<LANE_COUNT>();
    let (b_chunks, b_remainder) = b.as_chunks::<LANE_COUNT>();
    let mut lanes = [0.0; LANE_COUNT];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = array::from_fn(|lane| lanes[lane] + compute_term(a[lane], b[lane]));
    }
    let [even_sum, odd_sum] =
        array::from_fn(|lane| (lanes[lane] + lanes[lane + 2]) + (lanes[lane + 4] + lanes[lane + 6]));
    a_remainder.iter().zip(b_remainder).fold(even_sum + odd_sum, |sum, (a, b)| sum + compute_term(*a, *b))
}
