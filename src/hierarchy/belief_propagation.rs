//! Inference in a hierarchy: a bottom-up pass for each frame, and a top-down pass for inpainting.

use std::rc::Rc;

use super::{Belief, Level, LevelBeliefs, NaiveBayesClassifier};
use crate::{
    data::sequences::Frame,
    math::vectors::{add_scaled, normalise_sum},
};

/// Runs inference on a stack of levels, all of which must have their subnets.
pub struct BeliefPropagation<'a> {
    levels: &'a [Level],
    /// Indexed by pixel value.
    pixel_beliefs: Vec<Belief>,
    masked_pixel_belief: Belief,
    /// Each level's beliefs on a blank frame. Units with only blank children, which are the majority, share them.
    blank_beliefs: Vec<LevelBeliefs>,
}

impl<'a> BeliefPropagation<'a> {
    /// Runs inference on a blank frame, so reuse the result for many clips.
    pub fn new(levels: &'a [Level]) -> Self {
        let mut inference = Self {
            levels,
            pixel_beliefs: Belief::create_pixel_beliefs(),
            masked_pixel_belief: Belief::from_pixel(None),
            blank_beliefs: Vec::new(),
        };
        if let Some(first_level) = levels.first() {
            let blank_frame = vec![0; first_level.config.layout.input_size.iter().product()];
            inference.blank_beliefs = inference.infer_frame(&blank_frame, &[], None);
        }
        inference
    }

    /// Returns the beliefs `[frame][level][unit]`.
    pub fn infer_clip(&self, frames: &[Frame]) -> Vec<Vec<LevelBeliefs>> {
        let mut beliefs: Vec<Vec<LevelBeliefs>> = Vec::new();
        for frame in frames {
            beliefs.push(self.infer_frame(frame, &[], beliefs.last().map(Vec::as_slice)));
        }
        beliefs
    }

    /// Returns the last level's beliefs `[frame][unit]`. The result is empty if there are no levels.
    pub fn infer_last_level(&self, frames: &[Frame]) -> Vec<LevelBeliefs> {
        // Keeps the lower levels of one frame only, since they take most of the memory.
        let mut previous_beliefs: Option<Vec<LevelBeliefs>> = None;
        let infer_next_frame = |frame: &Frame| {
            let beliefs = self.infer_frame(frame, &[], previous_beliefs.as_deref());
            previous_beliefs.insert(beliefs).last().cloned()
        };
        frames.iter().filter_map(infer_next_frame).collect()
    }

    /// Runs the bottom-up pass and returns the beliefs `[level][unit]`.
    ///
    /// `masked_pixels` lists the indices of unobserved pixels. `previous_beliefs` is the result for the previous frame.
    pub fn infer_frame(
        &self,
        frame: &[u8],
        masked_pixels: &[usize],
        previous_beliefs: Option<&[LevelBeliefs]>,
    ) -> Vec<LevelBeliefs> {
        let mut beliefs: Vec<LevelBeliefs> = Vec::new();
        for (level_index, level) in self.levels.iter().enumerate() {
            let inputs = self.collect_inputs(level_index, frame, masked_pixels, &beliefs);
            let previous_units =
                previous_beliefs.filter(|_| level.config.is_stateful()).map(|previous| &previous[level_index]);
            let infer_unit = |(unit_index, is_active): (usize, bool)| {
                if is_active {
                    level.infer_unit(unit_index, &inputs, previous_units.map(|units| units[unit_index].as_ref()))
                } else {
                    self.blank_beliefs[level_index][unit_index].clone()
                }
            };
            let level_beliefs =
                self.find_active_units(level_index, &inputs).into_iter().enumerate().map(infer_unit).collect();
            beliefs.push(level_beliefs);
        }
        beliefs
    }

    /// Returns, for each unit of a level, whether it needs inference because some child differs from a blank frame.
    ///
    /// Children are compared by address. All units are active while `blank_beliefs` is itself being computed.
    fn find_active_units(&self, level_index: usize, inputs: &[&Belief]) -> Vec<bool> {
        let level = &self.levels[level_index];
        if self.blank_beliefs.is_empty() {
            return vec![true; level.unit_count()];
        }
        let mut is_active = vec![false; level.unit_count()];
        for (input_index, (&input, parent_indices)) in inputs.iter().zip(&level.parent_indices).enumerate() {
            let blank_input = match level_index {
                0 => &self.pixel_beliefs[0],
                _ => &*self.blank_beliefs[level_index - 1][input_index],
            };
            if !std::ptr::eq(input, blank_input) {
                parent_indices.iter().for_each(|&unit_index| is_active[unit_index] = true);
            }
        }
        is_active
    }

    /// Returns the beliefs of the pixels or units below a level, followed by one blank belief for the padding.
    ///
    /// `beliefs` holds the current frame's beliefs for at least the levels below `level_index`.
    fn collect_inputs<'b>(
        &'b self,
        level_index: usize,
        frame: &[u8],
        masked_pixels: &[usize],
        beliefs: &'b [LevelBeliefs],
    ) -> Vec<&'b Belief> {
        if let Some(lower_index) = level_index.checked_sub(1) {
            let padding = &self.blank_beliefs.get(lower_index).unwrap_or(&beliefs[lower_index])[0];
            return beliefs[lower_index].iter().chain([padding]).map(Rc::as_ref).collect();
        }
        let mut pixels: Vec<_> = frame.iter().chain(&[0]).map(|&value| &self.pixel_beliefs[value as usize]).collect();
        masked_pixels.iter().for_each(|&pixel_index| pixels[pixel_index] = &self.masked_pixel_belief);
        pixels
    }

    /// Runs both passes and returns each pixel's posterior probability of being foreground.
    ///
    /// A node with several parents averages their top-down messages.
    pub fn inpaint_frame(&self, classifier: &NaiveBayesClassifier, frame: &[u8], masked_pixels: &[usize]) -> Vec<f32> {
        let beliefs = self.infer_frame(frame, masked_pixels, None);
        let mut posteriors = classifier.compute_unit_posteriors(&beliefs[beliefs.len() - 1]);
        for (level_index, level) in self.levels.iter().enumerate().rev() {
            let inputs = self.collect_inputs(level_index, frame, masked_pixels, &beliefs);
            let mut input_posteriors: Vec<_> = inputs.iter().map(|input| vec![0.0; input.entries.len()]).collect();
            for (unit_index, child_indices) in level.child_indices.iter().enumerate() {
                let children: Vec<_> = child_indices.iter().map(|&index| inputs[index]).collect();
                let messages = level.get_subnet(unit_index).compute_child_posteriors(
                    &beliefs[level_index][unit_index],
                    &posteriors[unit_index],
                    &children,
                );
                for (&child_index, message) in child_indices.iter().zip(messages) {
                    add_scaled(&mut input_posteriors[child_index], 1.0, &message);
                }
            }
            for posterior in &mut input_posteriors {
                normalise_sum(posterior);
            }
            posteriors = input_posteriors;
        }
        let compute_foreground_probability = |(pixel, posterior): (&Belief, Vec<f32>)| -> f32 {
            pixel.entries.iter().zip(posterior).map(|(entry, probability)| f32::from(entry.class) * probability).sum()
        };
        let pixels = self.collect_inputs(0, frame, masked_pixels, &beliefs);
        pixels.into_iter().zip(posteriors).take(frame.len()).map(compute_foreground_probability).collect()
    }
}
