//! Saves and restores a hierarchy's training state.

use super::{Hierarchy, StageProgress};
use crate::{
    error::Result,
    hierarchy::{StateDict, Subnet},
    math::vectors::RowMajorMatrix,
};

impl Hierarchy {
    /// Returns the parameters of the finished levels and of the classifier. A level in training is not saved.
    pub fn save_state(&self) -> StateDict {
        let mut state_dict = StateDict::default();
        for (level_index, level) in self.levels[..self.get_stage_progress().stage_index].iter().enumerate() {
            for (subnet_index, subnet) in level.subnets.iter().enumerate() {
                subnet.save_state(&format_subnet_prefix(level_index, subnet_index), &mut state_dict);
            }
        }
        if let Some(classifier) = &self.classifier {
            for (table_index, counts) in classifier.counts.iter().enumerate() {
                state_dict.insert_tensor("top", &format!("table{table_index}"), counts.clone());
            }
        }
        // A state dict holds only non-negative values, so the gain is split into its positive and negative parts.
        let gain_parts = vec![self.final_likelihood_gain.max(0.0), (-self.final_likelihood_gain).max(0.0)];
        state_dict.insert_tensor("levels", "gain", RowMajorMatrix::from_row(gain_parts));
        state_dict
    }

    /// Restores a new hierarchy to the state that [`Self::save_state`] returned at `step`.
    ///
    /// The steps of a level that was still in training are replayed.
    pub fn restore_state(&mut self, step: usize, state_dict: &StateDict) -> Result<()> {
        self.step = step;
        let StageProgress { stage_index, step_count } = self.get_stage_progress();
        for level_index in 0..stage_index {
            let child_class_count = self.count_input_classes(level_index);
            let level = &mut self.levels[level_index];
            let load_subnet = |subnet_index| {
                let prefix = format_subnet_prefix(level_index, subnet_index);
                Subnet::from_state(&prefix, state_dict, &level.config, child_class_count)
            };
            level.subnets = (0..level.config.layout.count_subnets()).map(load_subnet).collect::<Result<_>>()?;
        }
        let gain_parts = state_dict.get_with_shape("levels", "gain", 1, 2)?.values;
        self.final_likelihood_gain = gain_parts[0] - gain_parts[1];
        self.revision += 1;
        if stage_index < self.levels.len() {
            self.step -= step_count;
            (0..step_count).for_each(|_| self.train_step());
        } else if step_count > 0 {
            let mut classifier = self.create_classifier();
            for (table_index, counts) in classifier.counts.iter_mut().enumerate() {
                let name = format!("table{table_index}");
                *counts = state_dict.get_with_shape("top", &name, counts.row_count(), counts.column_count)?;
            }
            classifier.example_count = self.count_labels_after(step_count);
            self.classifier = Some(classifier);
        }
        Ok(())
    }
}

fn format_subnet_prefix(level_index: usize, subnet_index: usize) -> String {
    format!("level{}.subnet{subnet_index}", level_index + 1)
}
