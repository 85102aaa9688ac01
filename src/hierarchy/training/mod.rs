//! Trains a hierarchy greedily, level by level, in short steps (Dean, section 6).

mod checkpoint;

use std::{ops::Range, rc::Rc};

use super::{
    Belief, BeliefPropagation, HierarchyConfig, Level, NaiveBayesClassifier,
    observation::{ObservationModelKind, PatternCounts},
    subnet_trainer::SubnetTrainer,
};
use crate::{
    data::sequences::{Frame, SequenceDataset, Split},
    error::Result,
    math::random::{Purpose, create_rng},
};

/// A level records its training clips in this many steps, before its subnets are created.
const RECORDING_STEP_COUNT: usize = 8;
const HELD_OUT_CLIP_COUNT: usize = 200;
/// The maximum number of distinct patterns that a level stores, over all its subnets.
const MAX_PATTERN_COUNT: usize = 500_000;
/// The labelled frames that one step adds to the classifier.
const LABELS_PER_STEP: usize = 125;

/// A stack of unsupervised levels and a classifier, with their training state.
///
/// Training has one stage per level, lowest first, and then one for the classifier.
pub struct Hierarchy {
    pub config: HierarchyConfig,
    pub levels: Vec<Level>,
    /// Present from the first step of the last stage.
    pub classifier: Option<NaiveBayesClassifier>,
    /// Incremented whenever a level changes, so that callers can cache beliefs.
    pub revision: usize,
    dataset: Rc<dyn SequenceDataset>,
    seed: u32,
    step: usize,
    /// One per subnet of the level in training.
    subnet_trainers: Vec<SubnetTrainer>,
    /// The likelihood gain of the last level that finished training.
    final_likelihood_gain: f32,
}

/// A position in the training schedule.
#[derive(Clone, Copy)]
pub struct StageProgress {
    /// The index of the level that takes the next step, or the number of levels for the classifier.
    pub stage_index: usize,
    /// The number of steps already taken in that stage.
    pub step_count: usize,
}

impl Hierarchy {
    /// Creates an untrained hierarchy. Fails if `config` exceeds [the memory limits].
    ///
    /// [the memory limits]: HierarchyConfig::check_memory_limits
    pub fn new(config: HierarchyConfig, dataset: Rc<dyn SequenceDataset>, seed: u32) -> Result<Self> {
        config.check_memory_limits(dataset.max_clip_length(), dataset.class_names().len())?;
        Ok(Self {
            levels: config.levels.iter().cloned().map(Level::new).collect(),
            config,
            classifier: None,
            revision: 0,
            dataset,
            seed,
            step: 0,
            subnet_trainers: Vec::new(),
            final_likelihood_gain: 0.0,
        })
    }

    /// Returns the number of steps of each level, and then of the classifier.
    pub fn count_stage_steps(&self) -> Vec<usize> {
        let classifier_step_count = self.config.labelled_frame_count.div_ceil(LABELS_PER_STEP);
        self.levels.iter().map(count_level_steps).chain([classifier_step_count]).collect()
    }

    /// The number of steps taken, over all stages.
    pub fn step(&self) -> usize {
        self.step
    }

    /// Returns the stage that takes the next step.
    pub fn get_stage_progress(&self) -> StageProgress {
        let mut progress = StageProgress { stage_index: 0, step_count: self.step };
        for level_step_count in self.levels.iter().map(count_level_steps) {
            if progress.step_count < level_step_count {
                break;
            }
            progress.stage_index += 1;
            progress.step_count -= level_step_count;
        }
        progress
    }

    /// Returns the levels that have subnets, and so support inference. The last of them may still be training.
    pub fn get_initialised_levels(&self) -> &[Level] {
        &self.levels[..self.levels.iter().take_while(|level| !level.subnets.is_empty()).count()]
    }

    /// Runs one step of the current stage. After the end of the schedule it only increments the step counter.
    pub fn train_step(&mut self) {
        let StageProgress { stage_index, step_count } = self.get_stage_progress();
        self.step += 1;
        if stage_index == self.levels.len() {
            let mut classifier = self.classifier.take().unwrap_or_else(|| self.create_classifier());
            self.fit_classifier(&mut classifier, self.count_labels_after(step_count + 1));
            self.classifier = Some(classifier);
            return;
        }
        match step_count.checked_sub(RECORDING_STEP_COUNT) {
            None => self.run_recording_step(stage_index, step_count),
            Some(step_index) => self.run_subnet_step(stage_index, step_index),
        }
        if step_count + 1 == count_level_steps(&self.levels[stage_index]) {
            self.final_likelihood_gain = self.compute_level_gain(stage_index) as f32;
            self.subnet_trainers.clear();
        }
    }

    /// Records one part of a level's training clips. The last such step also creates the level's subnets.
    fn run_recording_step(&mut self, level_index: usize, step_index: usize) {
        if step_index == 0 {
            self.subnet_trainers = self.create_subnet_trainers(level_index);
        }
        let clip_count = self.levels[level_index].config.clip_count;
        let [start, end] = [step_index, step_index + 1].map(|index| clip_count * index / RECORDING_STEP_COUNT);
        self.record_clips(level_index, Split::Training, start..end);
        if step_index + 1 == RECORDING_STEP_COUNT {
            self.record_clips(level_index, Split::HeldOut, 0..HELD_OUT_CLIP_COUNT);
            let level = &mut self.levels[level_index];
            level.subnets =
                self.subnet_trainers.iter_mut().map(|trainer| trainer.create_subnet(&level.config)).collect();
            self.revision += 1;
        }
    }

    /// Trains one of a level's subnets for one step. The subnets are visited in round-robin order.
    fn run_subnet_step(&mut self, level_index: usize, step_index: usize) {
        let level = &mut self.levels[level_index];
        let subnet_index = step_index % level.subnets.len();
        let is_observation_step =
            step_index / level.subnets.len() < level.config.observation_model.count_em_iterations();
        if self.subnet_trainers[subnet_index].train_step(&level.config, &mut level.subnets[subnet_index]) {
            self.revision += 1;
            if is_observation_step { level.clear_cache() } else { level.clear_cached_beliefs() }
        }
    }

    fn create_subnet_trainers(&self, level_index: usize) -> Vec<SubnetTrainer> {
        let config = &self.levels[level_index].config;
        let subnet_count = config.layout.count_subnets();
        let create_trainer = |subnet_index: usize| {
            let alphabet = match config.observation_model {
                ObservationModelKind::Gaussians => Belief::create_pixel_beliefs(),
                _ => PatternCounts::create_one_hot_alphabet(self.count_input_classes(level_index)),
            };
            let patterns =
                PatternCounts::new(config.layout.count_children_per_unit(), alphabet, MAX_PATTERN_COUNT / subnet_count);
            SubnetTrainer::new(patterns, create_rng(self.seed, Purpose::Weights, level_index << 16 | subnet_index))
        };
        (0..subnet_count).map(create_trainer).collect()
    }

    /// Returns the number of classes of a level's children. A pixel has two.
    fn count_input_classes(&self, level_index: usize) -> usize {
        level_index.checked_sub(1).map_or(2, |lower_index| self.levels[lower_index].count_classes())
    }

    /// Records each unit's sequence of patterns in the clips `clip_indices`, in the trainer of its subnet.
    fn record_clips(&mut self, level_index: usize, split: Split, clip_indices: Range<usize>) {
        let level = &self.levels[level_index];
        let inference = BeliefPropagation::new(&self.levels[..level_index]);
        // Each level trains on different clips.
        let clip_offset = level_index << 24;
        let mut pattern = Vec::new();
        let mut pattern_indices = Vec::new();
        for clip_index in clip_indices {
            let frames = self.dataset.sample_unlabelled_clip(split, clip_offset + clip_index, self.seed);
            let frame_inputs = self.discretise_inputs(level_index, &inference, &frames);
            for (child_indices, &subnet_index) in level.child_indices.iter().zip(&level.subnet_indices) {
                let trainer = &mut self.subnet_trainers[subnet_index];
                pattern_indices.clear();
                for inputs in &frame_inputs {
                    pattern.clear();
                    pattern.extend(child_indices.iter().map(|&index| inputs[index]));
                    pattern_indices.push(trainer.record_pattern(split, &pattern));
                }
                trainer.record_sequence(split, &pattern_indices);
            }
        }
    }

    /// Returns the discrete values `[frame][input]` that a level trains on, with a trailing 0 for the padding.
    ///
    /// `inference` must cover exactly the levels below `level_index`.
    fn discretise_inputs(&self, level_index: usize, inference: &BeliefPropagation, frames: &[Frame]) -> Vec<Vec<u16>> {
        if let Some(lower_index) = level_index.checked_sub(1) {
            let lower_level = &self.levels[lower_index];
            return inference
                .infer_last_level(frames)
                .iter()
                .map(|beliefs| {
                    beliefs.iter().map(|belief| lower_level.select_output_class(belief)).chain([0]).collect()
                })
                .collect();
        }
        let is_greyscale = self.levels[0].config.observation_model == ObservationModelKind::Gaussians;
        let discretise_pixel = |&value: &u8| if is_greyscale { value.into() } else { u16::from(value > 127) };
        frames.iter().map(|frame| frame.iter().map(discretise_pixel).chain([0]).collect()).collect()
    }

    /// Returns the number of labelled frames in the classifier after `step_count` steps of its stage.
    fn count_labels_after(&self, step_count: usize) -> usize {
        step_count
            .saturating_mul(LABELS_PER_STEP)
            .max(self.config.early_label_count)
            .min(self.config.labelled_frame_count)
    }

    /// Returns a classifier with no examples. All levels must be initialised.
    pub fn create_classifier(&self) -> NaiveBayesClassifier {
        NaiveBayesClassifier::new(&self.config, &self.levels[self.levels.len() - 1], self.dataset.class_names().len())
    }

    /// Adds labelled training examples to `classifier` until it has `example_count` of them.
    ///
    /// An example is the last frame of a clip. The earlier frames are used only as history for stateful levels.
    pub fn fit_classifier(&self, classifier: &mut NaiveBayesClassifier, example_count: usize) {
        let is_stateful = self.levels.iter().any(|level| level.config.is_stateful());
        let inference = BeliefPropagation::new(&self.levels);
        for clip_index in classifier.example_count..example_count {
            let clip = self.dataset.sample_labelled_clip(Split::Training, clip_index, self.seed);
            let first_frame_index = if is_stateful { 0 } else { clip.frames.len() - 1 };
            let frame_beliefs = inference.infer_last_level(&clip.frames[first_frame_index..]);
            classifier.add_example(&frame_beliefs[frame_beliefs.len() - 1], clip.label);
        }
    }

    /// Returns the held-out log-likelihood gain over a one-class model, in nats per pattern.
    ///
    /// It refers to the level in training if that is initialised, and otherwise to the last level that finished.
    pub fn compute_likelihood_gain(&self) -> f64 {
        let level_index = self.get_stage_progress().stage_index;
        if level_index < self.get_initialised_levels().len() {
            self.compute_level_gain(level_index)
        } else {
            self.final_likelihood_gain.into()
        }
    }

    /// Returns the likelihood gain of the central unit's subnet. `level_index` must be the level in training.
    fn compute_level_gain(&self, level_index: usize) -> f64 {
        let level = &self.levels[level_index];
        if SubnetTrainer::count_steps(&level.config) == 0 {
            // An unclustered codebook only stores patterns, so it has no objective of its own.
            return self.final_likelihood_gain.into();
        }
        let [column_count, row_count] = level.config.layout.get_grid_size();
        let subnet_index = level.subnet_indices[row_count / 2 * column_count + column_count / 2];
        self.subnet_trainers[subnet_index].compute_likelihood_gain(&level.subnets[subnet_index])
    }

    /// Returns a phrase for display that completes "The level is …", or `None` once all levels are trained.
    pub fn describe_next_step(&self) -> Option<&'static str> {
        let StageProgress { stage_index, step_count } = self.get_stage_progress();
        let level = self.levels.get(stage_index)?;
        Some(match step_count.checked_sub(RECORDING_STEP_COUNT) {
            None => "recording its input patterns",
            Some(step_index) => {
                self.subnet_trainers[step_index % self.subnet_trainers.len()].describe_next_step(&level.config)
            }
        })
    }
}

fn count_level_steps(level: &Level) -> usize {
    RECORDING_STEP_COUNT + level.config.layout.count_subnets() * SubnetTrainer::count_steps(&level.config)
}
