use std::f32::consts::TAU;

use coherence_playground::{
    hierarchy::sampling::{compute_cumulative_power, compute_sampling_interval},
    math::vectors::RowMajorMatrix,
};

use super::{assert_close_f32, load_fixture, parse_matrix};

#[test]
fn cumulative_power_matches_numpy() {
    let fixture = load_fixture("spectrum");
    let spectrum = compute_cumulative_power(&parse_matrix(&fixture["signals"]));
    let fractions = Vec::from_iter(spectrum.iter().map(|&(_, fraction)| fraction as f32));
    assert_close_f32(&fractions, &parse_matrix(&fixture["cumulative"]).values, 1e-5);
    assert_eq!(spectrum.last().unwrap().0, 0.5);
}

#[test]
fn sampling_interval_is_half_period_of_highest_significant_frequency() {
    let evaluate_sine = |time_step: usize, period: f32| (TAU * time_step as f32 / period).sin();
    let intervals = [0.0, 0.2, 0.3].map(|high_frequency_amplitude| {
        let signal = RowMajorMatrix::from_fn(2048, 1, |time_step, _| {
            3.0 + evaluate_sine(time_step, 64.0) + high_frequency_amplitude * evaluate_sine(time_step, 8.0)
        });
        compute_sampling_interval(&compute_cumulative_power(&signal))
    });
    assert_eq!(intervals, [32, 32, 4]);
    let constant_signal = RowMajorMatrix::from_fn(600, 2, |_, _| 0.5);
    assert_eq!(compute_sampling_interval(&compute_cumulative_power(&constant_signal)), 1);
}
