//! Chooses how often a subnet samples its children (Dean, section 5.1): at the Nyquist rate of their beliefs.

use std::f64::consts::TAU;

use crate::math::vectors::{RowMajorMatrix, compute_dot_product};

/// The bandwidth of a signal is the frequency at or below which this fraction of its power lies.
pub const RETAINED_POWER_FRACTION: f64 = 0.95;
/// Time steps in one window. The periodograms of consecutive windows are averaged (Bartlett's method).
const MAX_WINDOW_SIZE: usize = 512;
const MAX_WINDOW_COUNT: usize = 40;

/// Returns the cumulative power spectrum of `signals` (`[time step, channel]`), summed over the centred channels.
///
/// Each pair is a frequency in cycles per time step, and the fraction of the power at or below it.
pub fn compute_cumulative_power(signals: &RowMajorMatrix) -> Vec<(f64, f64)> {
    let window_size = MAX_WINDOW_SIZE.min(signals.row_count());
    let sines = build_fourier_basis(window_size, f64::sin);
    let cosines = build_fourier_basis(window_size, f64::cos);
    let mut powers = vec![0.0; sines.row_count()];
    for signal in signals.to_transposed().iter_rows_mut() {
        let mean = signal.iter().sum::<f32>() / signal.len() as f32;
        signal.iter_mut().for_each(|value| *value -= mean);
        for window in signal.chunks_exact(window_size).take(MAX_WINDOW_COUNT) {
            for (bin, power) in powers.iter_mut().enumerate() {
                // Every bin but the first and the Nyquist bin also stands for its negative frequency.
                let multiplicity = if bin == 0 || 2 * bin == window_size { 1.0 } else { 2.0 };
                let [sine, cosine] =
                    [&sines, &cosines].map(|basis| f64::from(compute_dot_product(window, basis.row(bin))));
                *power += multiplicity * (sine * sine + cosine * cosine);
            }
        }
    }
    let total_power = powers.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut cumulative_fraction = 0.0;
    let accumulate_bin = |(bin, power): (usize, f64)| {
        cumulative_fraction += power / total_power;
        (bin as f64 / window_size as f64, f64::min(cumulative_fraction, 1.0))
    };
    powers.into_iter().enumerate().map(accumulate_bin).collect()
}

/// Returns the time steps between samples, which is half the period at the bandwidth.
///
/// `cumulative_power` is the result of [`compute_cumulative_power`].
pub fn compute_sampling_interval(cumulative_power: &[(f64, f64)]) -> usize {
    let bandwidth = cumulative_power.iter().skip(1).find(|(_, fraction)| *fraction >= RETAINED_POWER_FRACTION);
    bandwidth.map_or(1, |(frequency, _)| (0.5 / frequency) as usize)
}

/// Returns `sinusoid(2π bin t / window_size)` as `[bin, t]`, for the non-negative frequencies.
fn build_fourier_basis(window_size: usize, sinusoid: fn(f64) -> f64) -> RowMajorMatrix {
    let period: Vec<_> = (0..window_size).map(|t| sinusoid(TAU * t as f64 / window_size as f64) as f32).collect();
    RowMajorMatrix::from_fn(window_size / 2 + 1, window_size, |bin, t| period[bin * t % window_size])
}
