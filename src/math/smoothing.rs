//! Smoothing over time with the Matérn kernel `(1 + |lag| / width) exp(-|lag| / width)`, in time linear in the steps.
//!
//! It lies between the exponential kernel, which is optimal for a random walk in white noise, and a Gaussian.

use std::ops::Range;

use ndarray::{Array1, ArrayView1, s};

use super::statistics::compute_correlation;

/// The widths that are tried are the powers of √2 with these exponents: 0.125 to 256 steps.
const WIDTH_EXPONENTS: Range<i32> = -6..17;

/// Returns, for each step, the kernel's weighted mean of the `values` of its segment that are at least `gap` steps away.
/// It is 0 where there is none, and outside `segments`. `width` is in steps, and must be positive.
pub fn smooth_series(values: ArrayView1<f32>, segments: &[Range<usize>], width: f64, gap: usize) -> Array1<f32> {
    let mut totals = vec![[0.0; 2]; values.len()];
    for segment in segments {
        let (values, totals) = (values.slice(s![segment.clone()]), &mut totals[segment.clone()]);
        add_one_side(values.iter(), totals.iter_mut().skip(gap), width, gap, 1.0);
        // The step itself is counted once, and the weights of both sides are relative to that at `gap`.
        let (far_gap, scale) = if gap == 0 { (1, (-width.recip()).exp()) } else { (gap, 1.0) };
        add_one_side(values.iter().rev(), totals.iter_mut().rev().skip(far_gap), width, far_gap, scale);
    }
    totals.into_iter().map(|[sum, weight]| if weight > 0.0 { (sum / weight) as f32 } else { 0.0 }).collect()
}

/// Selects a width by cross-validation: the one with which `values` are best predicted from those that are at least
/// `gap` steps away, and so share no noise with them. `values` must be centred.
pub fn select_width(values: ArrayView1<f32>, segments: &[Range<usize>], gap: usize) -> f64 {
    let targets = values.mapv(f64::from);
    let scored_widths = WIDTH_EXPONENTS.map(|exponent| {
        let width = std::f64::consts::SQRT_2.powi(exponent);
        (width, compute_correlation(smooth_series(values, segments, width, gap).mapv(f64::from).view(), targets.view()))
    });
    scored_widths.reduce(|best, next| if next.1 > best.1 { next } else { best }).expect("there are widths").0
}

/// Adds to each of `totals` the weighted sum of the `values` up to the same position, and the sum of the weights. The
/// latest of them is `gap` steps away, and its exponential factor is `scale`.
fn add_one_side<'a>(
    values: impl Iterator<Item = &'a f32>,
    totals: impl Iterator<Item = &'a mut [f64; 2]>,
    width: f64,
    gap: usize,
    scale: f64,
) {
    let (rate, decay) = (width.recip(), (-width.recip()).exp());
    // The sums of `decay^k x` and of `k decay^k x`, where `x` is the value `k` positions back, or 1.
    let (mut sums, mut moments) = ([0.0; 2], [0.0; 2]);
    for (&value, total) in values.zip(totals) {
        for (index, term) in [f64::from(value), 1.0].into_iter().enumerate() {
            moments[index] = decay * (moments[index] + sums[index]);
            sums[index] = decay * sums[index] + term;
            total[index] += scale * ((1.0 + gap as f64 * rate) * sums[index] + rate * moments[index]);
        }
    }
}
