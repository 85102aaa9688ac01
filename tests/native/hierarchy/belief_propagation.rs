//! Compares both passes with exact enumeration of a small tree-structured hierarchy.

use std::rc::Rc;

use coherence_playground::{
    data::sequences::{Frame, SequenceDataset, Split},
    hierarchy::{
        BeliefPropagation, ClusteringConfig, ClusteringInitialisation, Hierarchy, HierarchyConfig, LevelConfig,
        LevelLayout, MarkovOrder, PruningConfig, WeightTying, observation::ObservationModelKind,
    },
    math::random::{Rng, sample_index},
};
use rand::RngExt;

use super::to_f64;
use crate::support::{assert_close, create_test_rng};

const LABEL_SELF_TRANSITION_PROBABILITY: f64 = 0.8;
const CLASSIFIER_SMOOTHING: f32 = 2.0;

/// Binary frames of 4 x 2 independent pixels, whose probabilities depend on one of three labels.
struct BernoulliDataset {
    class_names: Vec<String>,
}

impl SequenceDataset for BernoulliDataset {
    fn frame_size(&self) -> [usize; 2] {
        [4, 2]
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }

    fn max_clip_length(&self) -> usize {
        3
    }

    fn generate_clip(&self, split: Split, index: usize, rng: &mut Rng) -> Vec<Frame> {
        self.generate_labelled_frames(split, index % 3, index, rng)
    }

    fn generate_labelled_frames(&self, _: Split, label: usize, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let mut sample_pixel =
            |index: usize| 255 * u8::from(rng.random_bool(if index % 3 == label { 0.8 } else { 0.15 }));
        (0..3).map(|_| (0..8).map(&mut sample_pixel).collect()).collect()
    }
}

/// Trains four units of two pixels each under two units of two children each. A unit has blank and two other classes.
fn train_tree(is_classifier_tied: bool, upper_tying: WeightTying, seed: u32) -> Hierarchy {
    let create_level_config = |input_size, tying| LevelConfig {
        layout: LevelLayout { input_size, field_size: [2, 1], stride: [2, 1], tying },
        clip_count: 300,
        observation_model: ObservationModelKind::Codebook,
        max_state_count: 100,
        order: MarkovOrder::First,
        max_context_length: 2,
        context_gain_threshold: 5.0,
        should_bridge_gaps: false,
        clustering: ClusteringConfig {
            class_count: 2,
            initialisation: ClusteringInitialisation::Spectral,
            kappa: 1.0,
            has_dense_transitions: false,
            em_iteration_count: 2,
        },
        has_temporal_filtering: false,
        has_hard_messages: false,
        pruning: PruningConfig { beam_width: f32::INFINITY, min_likelihood_ratio: 0.0 },
    };
    let config = HierarchyConfig {
        levels: vec![create_level_config([4, 2], WeightTying::Tied), create_level_config([2, 2], upper_tying)],
        labelled_frame_count: 30,
        early_label_count: 3,
        is_classifier_tied,
        label_self_transition_probability: LABEL_SELF_TRANSITION_PROBABILITY,
        classifier_smoothing: CLASSIFIER_SMOOTHING,
    };
    let dataset = Rc::new(BernoulliDataset { class_names: vec![String::new(); 3] });
    let mut hierarchy = Hierarchy::new(config, dataset, seed).unwrap();
    (0..hierarchy.count_stage_steps().iter().sum()).for_each(|_| hierarchy.train_step());
    hierarchy
}

/// Returns a unit's `P(children | class)` as `[class][first child + child_class_count * second child]`.
fn compute_emission_table(hierarchy: &Hierarchy, level_index: usize, unit_index: usize) -> Vec<Vec<f64>> {
    let level = &hierarchy.levels[level_index];
    let subnet = level.get_subnet(unit_index);
    let tensor_name = format!("level{}.subnet{}.fields", level_index + 1, level.subnet_indices[unit_index]);
    let patterns = &hierarchy.save_state().0[&tensor_name];
    // With probability `noise`, a child is drawn from `child_prior` and not copied from the state's pattern.
    let (noise, child_prior) =
        if level_index == 0 { (0.02, &[0.5; 2][..]) } else { (0.001, hierarchy.levels[0].get_subnet(0).prior()) };
    let compute_child_likelihood = |(&value, &pattern_value): (&usize, &f32)| {
        (1.0 - noise) * f64::from(value as f32 == pattern_value) + noise * f64::from(child_prior[value])
    };
    let compute_emission = |class: usize, children: [usize; 2]| -> f64 {
        let compute_term = |(state, pattern): (usize, &[f32])| {
            let joint =
                subnet.observation_model.prior()[state] * subnet.get_class_probability(state as u32, class as u16);
            let likelihood: f64 = children.iter().zip(pattern).map(compute_child_likelihood).product();
            f64::from(joint / subnet.prior()[class]) * likelihood
        };
        patterns.iter_rows().enumerate().map(compute_term).sum()
    };
    let child_class_count = if level_index == 0 { 2 } else { 3 };
    let compute_row = |class| {
        let pairs = 0..child_class_count * child_class_count;
        pairs.map(|pair| compute_emission(class, [pair % child_class_count, pair / child_class_count])).collect()
    };
    (0..3).map(compute_row).collect()
}

/// Returns `P(class | label)` for a unit of the last level, from the classifier's counts.
fn compute_class_given_label(hierarchy: &Hierarchy, unit_index: usize, class: usize, label: usize) -> f64 {
    let level = &hierarchy.levels[1];
    let is_tied = hierarchy.config.is_classifier_tied;
    let prior = level.get_subnet(unit_index).prior();
    if is_tied && class == 0 {
        return prior[0].into();
    }
    let table_index = if is_tied { level.subnet_indices[unit_index] } else { unit_index };
    let counts = &hierarchy.classifier.as_ref().unwrap().counts[table_index];
    let modelled_prior_mass = if is_tied { 1.0 - prior[0] } else { 1.0 };
    let total_count: f32 = (0..3).map(|class| counts.row(class)[label]).sum();
    let smoothed_count = counts.row(class)[label] + CLASSIFIER_SMOOTHING * prior[class] / modelled_prior_mass;
    (modelled_prior_mass * smoothed_count / (total_count + CLASSIFIER_SMOOTHING)).into()
}

/// Returns `P(frame | label)` as `[frame bits][label]`, by summing over all 3⁶ class assignments of the six units.
fn enumerate_likelihoods(hierarchy: &Hierarchy) -> Vec<[f64; 3]> {
    let lower_table = compute_emission_table(hierarchy, 0, 0);
    let upper_tables = [0, 1].map(|unit_index| compute_emission_table(hierarchy, 1, unit_index));
    let compute_joint = |frame_bits: usize, label: usize, assignment: usize| {
        // The four lower units, then the two upper ones.
        let classes: [usize; 6] = std::array::from_fn(|index| assignment / 3_usize.pow(index as u32) % 3);
        let pixel_likelihood: f64 =
            (0..4).map(|unit| lower_table[classes[unit]][frame_bits >> (2 * unit) & 3]).product();
        let [left, right] = [0, 1].map(|unit| {
            compute_class_given_label(hierarchy, unit, classes[4 + unit], label)
                * upper_tables[unit][classes[4 + unit]][classes[2 * unit] + 3 * classes[2 * unit + 1]]
        });
        pixel_likelihood * left * right
    };
    let compute_likelihood =
        |frame_bits, label| (0..729).map(|assignment| compute_joint(frame_bits, label, assignment)).sum();
    (0..256).map(|frame_bits| [0, 1, 2].map(|label| compute_likelihood(frame_bits, label))).collect()
}

fn unpack_frame(frame_bits: usize) -> Frame {
    (0..8).map(|index| 255 * (frame_bits >> index & 1) as u8).collect()
}

#[test]
fn filtering_and_inpainting_are_exact_on_tree() {
    for (seed, is_classifier_tied, tying) in
        [(1, true, WeightTying::Tied), (2, false, WeightTying::Untied), (3, true, WeightTying::Untied)]
    {
        let hierarchy = train_tree(is_classifier_tied, tying, seed);
        let likelihoods = enumerate_likelihoods(&hierarchy);
        assert_close([&likelihoods.iter().map(|by_label| by_label[0]).sum()], [&1.0], 1e-4);
        let classifier = hierarchy.classifier.as_ref().unwrap();
        let inference = BeliefPropagation::new(&hierarchy.levels);
        let mut rng = create_test_rng(seed);
        for _ in 0..20 {
            let [first_bits, second_bits] = [(); 2].map(|()| sample_index(&mut rng, 256));
            let compute_path_weight = |from: usize, to: usize| {
                let transition_probability = LABEL_SELF_TRANSITION_PROBABILITY * f64::from(from == to)
                    + (1.0 - LABEL_SELF_TRANSITION_PROBABILITY) / 3.0;
                likelihoods[first_bits][from] * transition_probability * likelihoods[second_bits][to]
            };
            let weights = [0, 1, 2].map(|to| (0..3).map(|from| compute_path_weight(from, to)).sum::<f64>());
            let frames = [first_bits, second_bits].map(unpack_frame);
            let actual = classifier.predict_probabilities(&inference.infer_last_level(&frames));
            assert_close(&to_f64(&actual), &weights.map(|weight| weight / weights.iter().sum::<f64>()), 1e-4);

            let mask = sample_index(&mut rng, 256);
            let masked_pixels: Vec<_> = (0..8).filter(|index| mask >> index & 1 == 1).collect();
            // Sums over the frames that match the observed pixels and have all of `required_bits` set.
            let sum_likelihoods = |required_bits: usize| -> f64 {
                (0..256)
                    .filter(|bits| bits & !mask == first_bits & !mask && bits & required_bits == required_bits)
                    .flat_map(|bits| likelihoods[bits])
                    .sum()
            };
            let expected: Vec<_> = (0..8).map(|index| sum_likelihoods(1 << index) / sum_likelihoods(0)).collect();
            assert_close(&to_f64(&inference.inpaint_frame(classifier, &frames[0], &masked_pixels)), &expected, 1e-4);
        }
    }
}
