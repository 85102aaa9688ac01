//! Model II with a weight p on each example, such as an expert's responsibility for it (Becker C.1 to C.3).
//!
//! ```text
//! Vw(z; p) = <p (z - m)²> / <p>,    m = <p z> / <p>
//! I        = 0.5 <p> log Vw(a + b; p) / Vw(a - b; p)
//! ```
//!
//! The thesis does not divide by `<p>`. Its variances therefore grow with a constant offset, which training exploits.

use ndarray::{Array1, ArrayView1};

use crate::math::{
    linalg::{get_contiguous_slice, get_contiguous_slice_mut},
    statistics::VARIANCE_FLOOR,
    vectors::{compute_dot_product, compute_sum},
};

/// Added to `Σ p`, so that an expert with no examples has zero information instead of 0 / 0.
const MASS_FLOOR: f64 = 1e-12;

/// `Vw(z; p)` and its gradients, each `[example]`.
pub struct WeightedVariance {
    pub value: f64,
    pub gradient_z: Array1<f64>,
    pub gradient_p: Array1<f64>,
}

/// I in nats and its gradients, each `[example]`.
pub struct WeightedInformation {
    pub value: f64,
    pub gradient_a: Array1<f64>,
    pub gradient_b: Array1<f64>,
    pub gradient_p: Array1<f64>,
}

/// Computes the variance of `z` with example weights `p`, plus [`VARIANCE_FLOOR`], and its gradients.
pub fn compute_variance(z: ArrayView1<f64>, p: ArrayView1<f64>) -> WeightedVariance {
    compute_variance_in_place(z.to_vec(), &get_contiguous_slice(p))
}

/// As [`compute_variance`], but reuses the buffer of `z` for `gradient_z`.
fn compute_variance_in_place(mut z: Vec<f64>, p: &[f64]) -> WeightedVariance {
    let inverse_mass = 1.0 / (compute_sum(p) + MASS_FLOOR);
    let mean = compute_dot_product(p, &z) * inverse_mass;
    z.iter_mut().for_each(|z| *z -= mean);
    let squared_deviations = Vec::from_iter(z.iter().map(|deviation| deviation * deviation));
    let variance = compute_dot_product(&squared_deviations, p) * inverse_mass;

    let mut gradient_p = squared_deviations;
    gradient_p.iter_mut().for_each(|square| *square = (*square - variance) * inverse_mass);
    let mut gradient_z = z;
    gradient_z.iter_mut().zip(p).for_each(|(deviation, p)| *deviation *= 2.0 * inverse_mass * p);
    WeightedVariance { value: variance + VARIANCE_FLOOR, gradient_z: gradient_z.into(), gradient_p: gradient_p.into() }
}

/// Computes I and its gradients for the scalar signals `a` and `b` with example weights `p`.
pub fn compute_information(a: ArrayView1<f64>, b: ArrayView1<f64>, p: ArrayView1<f64>) -> WeightedInformation {
    let example_count = p.len() as f64;
    let [a, b, p] = [get_contiguous_slice(a), get_contiguous_slice(b), get_contiguous_slice(p)];
    let [mut signal, mut noise] =
        [1.0, -1.0].map(|sign| compute_variance_in_place(a.iter().zip(&*b).map(|(a, b)| a + sign * b).collect(), &p));
    let mean_p = compute_sum(&p) / example_count;
    let half_log_ratio = 0.5 * (signal.value / noise.value).ln();

    // The chain rule, applied in place: the buffers of the two variances' gradients become the gradients of I.
    let signal_factor = 0.5 * mean_p / signal.value;
    let noise_factor = 0.5 * mean_p / noise.value;
    let noise_gradient_z = get_contiguous_slice_mut(&mut noise.gradient_z);
    for (signal_entry, noise_entry) in get_contiguous_slice_mut(&mut signal.gradient_z).iter_mut().zip(noise_gradient_z)
    {
        let (signal_term, noise_term) = (signal_factor * *signal_entry, noise_factor * *noise_entry);
        *signal_entry = signal_term - noise_term;
        *noise_entry = signal_term + noise_term;
    }
    let mean_p_term = half_log_ratio / example_count;
    let noise_gradient_p = get_contiguous_slice_mut(&mut noise.gradient_p);
    for (signal_entry, noise_entry) in get_contiguous_slice_mut(&mut signal.gradient_p).iter_mut().zip(noise_gradient_p)
    {
        *signal_entry = mean_p_term + signal_factor * *signal_entry - noise_factor * *noise_entry;
    }
    WeightedInformation {
        value: mean_p * half_log_ratio,
        gradient_a: signal.gradient_z,
        gradient_b: noise.gradient_z,
        gradient_p: signal.gradient_p,
    }
}
