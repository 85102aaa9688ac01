//! A synthetic recording of head-direction cells: Poisson spike counts of neurons that are each tuned to one heading.
//!
//! The heading turns smoothly at random. The rates also share a few fast, random gains, as a nuisance.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::Poisson;

use super::table::encode_csv;
use crate::math::random::{Rng, sample_normal};

/// Selects the neurons' columns.
pub const NEURON_PATTERN: &str = "n*";
const NEURON_COUNT: usize = 48;
const BIN_COUNT: usize = 8000;
const BINS_PER_SECOND: f64 = 20.0;
/// In spikes per bin, without the gains.
const BASE_RATE: f64 = 0.25;
const PEAK_RATE: f64 = 0.9;
/// Of the von Mises tuning curve.
const CONCENTRATION: f64 = 2.5;
/// The standard deviation of the angular velocity, in radians per bin, and its correlation from one bin to the next.
const TURN_STD: f64 = 0.05;
const TURN_CORRELATION: f64 = 0.9;
const GAIN_COUNT: usize = 3;
/// Of each gain's weight in the logarithm of a neuron's rate.
const GAIN_WEIGHT_STD: f64 = 0.45;

/// Returns a table with the columns `time (s)`, `heading` in degrees, and `n1` to `n48`.
pub fn generate_csv(rng: &mut Rng) -> String {
    let neurons = Vec::from_iter((0..NEURON_COUNT).map(|_| {
        let preferred_heading = TAU * rng.random::<f64>();
        (preferred_heading, [(); GAIN_COUNT].map(|()| GAIN_WEIGHT_STD * sample_normal(rng)))
    }));
    let mut header = vec!["time (s)".to_owned(), "heading".to_owned()];
    header.extend((1..=NEURON_COUNT).map(|number| format!("n{number}")));

    let (mut heading, mut turn) = (0.0, 0.0);
    let records = (0..BIN_COUNT).map(|bin| {
        turn = TURN_CORRELATION * turn + TURN_STD * (1.0 - TURN_CORRELATION.powi(2)).sqrt() * sample_normal(rng);
        heading = f64::rem_euclid(heading + turn, TAU);
        let gains = [(); GAIN_COUNT].map(|()| rng.random_range(-1.7..1.7_f64));
        let mut cells = vec![format!("{:.2}", bin as f64 / BINS_PER_SECOND), format!("{:.1}", heading.to_degrees())];
        cells.extend(neurons.iter().map(|(preferred_heading, weights)| {
            let tuning = (CONCENTRATION * ((heading - preferred_heading).cos() - 1.0)).exp();
            let log_gain: f64 = gains.iter().zip(weights).map(|(gain, weight)| gain * weight).sum();
            let distribution = Poisson::new((BASE_RATE + PEAK_RATE * tuning) * log_gain.exp());
            (rng.sample::<f64, _>(distribution.expect("the rate is positive")) as u32).to_string()
        }));
        cells
    });
    String::from_utf8(encode_csv(&mut [header].into_iter().chain(records))).expect("the cells are ASCII")
}
