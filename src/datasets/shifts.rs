//! Random bit strings, each paired with a shifted copy (Becker, section 6.5).

use rand::RngExt;

use super::{SyntheticDataset, fill_latents};
use crate::math::random::{Rng, sample_index};

/// Bits in a pattern, and in its copy.
pub const BIT_COUNT: usize = 10;

/// Bit `i` is pixel `i`, counted from the left.
type BitPattern = u32;

/// A module's inputs are a pattern and then its shifted copy, as 0 and 1. Its latent variable is the shift.
#[derive(Clone, Debug)]
pub struct BinaryShiftDataset {
    /// The equally likely shifts, each -1, 0 or 1. Positive is to the right.
    pub shifts: &'static [f64],
    /// The probability that a bit is 1.
    pub density: f64,
    /// The shift is circular. Otherwise a random bit is shifted in.
    pub has_wrap_around: bool,
    /// The modules of an example share one shift.
    pub is_coherent: bool,
    /// The copy is all zeros.
    pub is_monocular: bool,
}

impl BinaryShiftDataset {
    /// Returns `[-1, 1]` if `shift_count` is 2, and otherwise `[-1, 0, 1]`.
    pub fn get_shift_values(shift_count: usize) -> &'static [f64] {
        if shift_count == 2 { &[-1.0, 1.0] } else { &[-1.0, 0.0, 1.0] }
    }

    /// Writes `pattern` and its shifted copy to one module's `inputs`. Without wrap-around, `fill_bit` is shifted in.
    pub fn render_pattern(&self, pattern: BitPattern, shift: f64, fill_bit: bool, inputs: &mut [f32]) {
        let bits = pattern | self.shift_pattern(pattern, shift, fill_bit) << BIT_COUNT;
        for (bit_index, input) in inputs.iter_mut().enumerate() {
            *input = (bits >> bit_index & 1) as f32;
        }
    }

    fn shift_pattern(&self, pattern: BitPattern, shift: f64, fill_bit: bool) -> BitPattern {
        let get_incoming_bit = |outgoing: BitPattern| if self.has_wrap_around { outgoing & 1 } else { fill_bit.into() };
        match shift as i32 {
            _ if self.is_monocular => 0,
            -1 => pattern >> 1 | get_incoming_bit(pattern) << (BIT_COUNT - 1),
            1 => (pattern << 1 | get_incoming_bit(pattern >> (BIT_COUNT - 1))) % (1 << BIT_COUNT),
            _ => pattern,
        }
    }

    /// Computes the Bayes-optimal accuracy of one module, by enumerating all inputs. It is below 1 because some inputs
    /// are consistent with several shifts.
    pub fn compute_bayes_accuracy(&self) -> f64 {
        let get_bit_probability = |bit: bool| if bit { self.density } else { 1.0 - self.density };
        let mut accuracy_sum = 0.0;
        for pattern in 0..1 << BIT_COUNT {
            let prior: f64 = (0..BIT_COUNT).map(|index| get_bit_probability(pattern >> index & 1 == 1)).product();
            // P(copy | pattern, shift).
            let compute_likelihood = |copy: BitPattern, shift: f64| -> f64 {
                let gives_copy = |&fill_bit: &bool| self.shift_pattern(pattern, shift, fill_bit) == copy;
                [false, true].into_iter().filter(gives_copy).map(get_bit_probability).sum()
            };
            let mut copies: Vec<BitPattern> = (self.shifts.iter())
                .flat_map(|&shift| [false, true].map(|fill_bit| self.shift_pattern(pattern, shift, fill_bit)))
                .collect();
            copies.sort_unstable();
            copies.dedup();
            for copy in copies {
                let likelihoods = self.shifts.iter().map(|&shift| compute_likelihood(copy, shift));
                accuracy_sum += prior * likelihoods.fold(0.0, f64::max);
            }
        }
        accuracy_sum / self.shifts.len() as f64
    }
}

impl SyntheticDataset for BinaryShiftDataset {
    fn input_size(&self) -> usize {
        2 * BIT_COUNT
    }

    fn sample_latents(&self, rng: &mut Rng, shifts: &mut [f64]) {
        fill_latents(self.is_coherent, shifts, || self.shifts[sample_index(rng, self.shifts.len())]);
    }

    fn render_inputs(&self, shifts: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        for (&shift, module_inputs) in shifts.iter().zip(inputs.as_chunks_mut::<{ 2 * BIT_COUNT }>().0) {
            let pattern = (0..BIT_COUNT).map(|index| BitPattern::from(rng.random_bool(self.density)) << index).sum();
            self.render_pattern(pattern, shift, rng.random_bool(self.density), module_inputs);
        }
    }
}
