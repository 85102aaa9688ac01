//! The shift patterns of Becker's chapter 6, and its negative examples, in which adjacent modules differ in shift.

use super::{
    GroundTruth, LabelledBatch, SyntheticDataset,
    shifts::{BIT_COUNT, BinaryShiftDataset},
};
use crate::{
    data::Inputs,
    math::random::{Rng, sample_index},
};

/// A single dot lies in one of the four middle pixels, so it and its copy stay within the middle six.
const DOT_POSITION_COUNT: usize = 4;
const FIRST_DOT_BIT: usize = (BIT_COUNT - DOT_POSITION_COUNT) / 2;
const INPUT_SIZE: usize = 2 * BIT_COUNT;

/// Positive examples only: random bits or a single dot, with a shifted copy.
#[derive(Clone, Debug)]
pub struct ShiftPatternDataset {
    /// Samples the shifts and renders the patterns.
    pub shift_dataset: BinaryShiftDataset,
    /// A pattern has exactly one bit set, which makes the shifts linearly separable.
    pub is_single_dot: bool,
}

/// Batches that interleave positive and negative examples. In a negative one, odd modules have a different shift.
#[derive(Clone, Debug)]
pub struct CrossOverDataset(pub ShiftPatternDataset);

impl ShiftPatternDataset {
    fn render_dot(&self, dot_position: usize, shift: f64, inputs: &mut [f32]) {
        let fill_bit = false;
        self.shift_dataset.render_pattern(1 << (FIRST_DOT_BIT + dot_position), shift, fill_bit, inputs);
    }
}

impl CrossOverDataset {
    /// An example is positive if its index in the batch is a multiple of this stride.
    pub fn get_positive_example_stride(&self) -> usize {
        let Self(patterns) = self;
        if patterns.is_single_dot { patterns.shift_dataset.shifts.len() } else { 2 }
    }

    /// Enumerates every combination of the first two modules' shifts and dot positions: 64 examples for two shifts,
    /// 144 for three. The dots of further modules have random positions.
    fn enumerate_dot_pairs(&self, example_count: usize, module_count: usize, rng: &mut Rng) -> LabelledBatch {
        let Self(patterns) = self;
        let shifts = patterns.shift_dataset.shifts;
        let shift_count = shifts.len();
        let mut inputs = Inputs::zeros((example_count, module_count, INPUT_SIZE));
        let mut ground_truth = GroundTruth::zeros((module_count, 1, example_count));
        let patches = inputs.as_slice_mut().expect("inputs are contiguous").as_chunks_mut::<INPUT_SIZE>().0.iter_mut();
        for (patch_index, patch) in patches.enumerate() {
            let (example_index, module_index) = (patch_index / module_count, patch_index % module_count);
            // From least significant, the digits of `example_index` are: the odd modules' offset in shift, the even
            // modules' shift, the first module's dot position and the second module's.
            let base_shift_index = match patterns.shift_dataset.is_coherent {
                true => example_index / shift_count,
                false => sample_index(rng, shift_count),
            };
            let shift = shifts[(base_shift_index + module_index % 2 * example_index) % shift_count];
            let position_digits = example_index / (shift_count * shift_count);
            let dot_position = match module_index {
                0 => position_digits % DOT_POSITION_COUNT,
                1 => position_digits / DOT_POSITION_COUNT % DOT_POSITION_COUNT,
                _ => sample_index(rng, DOT_POSITION_COUNT),
            };
            patterns.render_dot(dot_position, shift, patch);
            ground_truth[[module_index, 0, example_index]] = shift;
        }
        LabelledBatch { inputs, ground_truth }
    }

    /// Derives four examples from each random one (section 6.5), by swapping the pattern and its copy in no module,
    /// the odd ones, all, and the even ones. A swap negates the shift, so at shift 0 the negative examples equal the
    /// positive ones.
    fn sample_swapped_patterns(&self, example_count: usize, module_count: usize, rng: &mut Rng) -> LabelledBatch {
        let originals = self.0.sample_batch(example_count.div_ceil(4), module_count, rng);
        let is_swapped = |example: usize, module: usize| (example / 2 + module * example) % 2 == 1;
        let inputs = Inputs::from_shape_fn((example_count, module_count, INPUT_SIZE), |(example, module, input)| {
            let source_index = if is_swapped(example, module) { (input + BIT_COUNT) % INPUT_SIZE } else { input };
            originals.inputs[[example / 4, module, source_index]]
        });
        let ground_truth = GroundTruth::from_shape_fn((module_count, 1, example_count), |(module, _, example)| {
            let shift = originals.ground_truth[[module, 0, example / 4]];
            if is_swapped(example, module) { -shift } else { shift }
        });
        LabelledBatch { inputs, ground_truth }
    }
}

impl SyntheticDataset for ShiftPatternDataset {
    fn input_size(&self) -> usize {
        INPUT_SIZE
    }

    fn sample_latents(&self, rng: &mut Rng, shifts: &mut [f64]) {
        self.shift_dataset.sample_latents(rng, shifts);
    }

    fn render_inputs(&self, shifts: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        if !self.is_single_dot {
            return self.shift_dataset.render_inputs(shifts, rng, inputs);
        }
        for (&shift, module_inputs) in shifts.iter().zip(inputs.as_chunks_mut::<INPUT_SIZE>().0) {
            self.render_dot(sample_index(rng, DOT_POSITION_COUNT), shift, module_inputs);
        }
    }
}

impl SyntheticDataset for CrossOverDataset {
    fn input_size(&self) -> usize {
        INPUT_SIZE
    }

    fn sample_latents(&self, rng: &mut Rng, shifts: &mut [f64]) {
        self.0.sample_latents(rng, shifts);
    }

    fn render_inputs(&self, shifts: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        self.0.render_inputs(shifts, rng, inputs);
    }

    fn sample_batch(&self, example_count: usize, module_count: usize, rng: &mut Rng) -> LabelledBatch {
        if self.0.is_single_dot {
            self.enumerate_dot_pairs(example_count, module_count, rng)
        } else {
            self.sample_swapped_patterns(example_count, module_count, rng)
        }
    }
}
