use std::f32::consts::TAU;

use coherence_playground::{
    hierarchy::{
        Belief, ClassEntry,
        observation::{
            Codebook, EdgeStructure, GaussianMixture, ObservationModel, PatternCounts, StatePosterior,
            TreeAugmentedMixture,
        },
    },
    math::random::sample_index,
};
use rand::RngExt;
use serde_json::Value;

use super::{assert_close_f32, enumerate_strings, load_fixture, parse_json, parse_matrix, sample_positive_matrix};
use crate::support::create_test_rng;

/// Converts a mixture's sparse `posterior` to one probability per component.
fn get_responsibilities(posterior: &StatePosterior, component_count: usize) -> Vec<f32> {
    let get_probability = |state| posterior.states.iter().find(|pair| pair.0 == state).map_or(0.0, |pair| pair.1);
    (1..=component_count as u32).map(get_probability).collect()
}

fn parse_gaussian_mixture(json: &Value) -> GaussianMixture {
    let prior = [vec![0.0], parse_matrix(&json["weights"]).values].concat();
    GaussianMixture::from_parameters(parse_matrix(&json["means"]), parse_matrix(&json["variances"]).values, prior)
}

#[test]
fn gaussian_mixture_matches_scikit_learn() {
    let fixture = load_fixture("gaussians");
    let examples: Vec<Vec<u16>> = parse_json(&fixture["patterns"]);
    let mut patterns = PatternCounts::new(4, Belief::create_pixel_beliefs(), 1000);
    let pattern_indices = Vec::from_iter(examples.iter().map(|example| patterns.add_pattern(example, 1.0) as usize));

    let mut mixture = parse_gaussian_mixture(&fixture["before"]);
    let expected = parse_gaussian_mixture(&fixture["after"]);
    mixture.run_em_iteration(&patterns, 0);
    assert_close_f32(&mixture.means.values, &expected.means.values, 2e-4);
    assert_close_f32(&mixture.variances, &expected.variances, 2e-4);
    // Unlike scikit-learn's, the mixture weights have add-one smoothing and exclude the probability of blank.
    let example_count = examples.len() as f32;
    let smooth_weight = |weight: &f32| {
        (1.0 - patterns.compute_blank_fraction()) * (weight * example_count + 1.0) / (example_count + 3.0)
    };
    assert_close_f32(&mixture.prior()[1..], &Vec::from_iter(expected.prior()[1..].iter().map(smooth_weight)), 2e-4);

    let responsibilities = parse_matrix(&fixture["responsibilities"]);
    let log_densities = parse_matrix(&fixture["logDensities"]).values;
    for ((&index, row), log_density) in pattern_indices.iter().zip(responsibilities.iter_rows()).zip(log_densities) {
        let posterior = expected.infer_states(&patterns.get_child_beliefs(index), f32::INFINITY);
        assert_close_f32(&get_responsibilities(&posterior, 3), row, 1e-5);
        assert_close_f32(&[posterior.log_likelihood - 2.0 * TAU.ln()], &[log_density], 1e-4);
    }
    assert_eq!(expected.infer_states(&patterns.get_child_beliefs(0), 8.0).states, [(0, 1.0)]);
}

const CHILD_CLASS_COUNT: usize = 3;
/// Each child's parent in the planted tree, over a receptive field of 3 x 2. Child 0 is the root.
const PLANTED_PARENTS: [usize; 6] = [0, 4, 0, 2, 2, 1];

/// Samples patterns in which a child copies its parent with probability 0.7, and is otherwise uniform.
fn sample_planted_patterns() -> PatternCounts {
    let mut patterns = PatternCounts::new(6, PatternCounts::create_one_hot_alphabet(CHILD_CLASS_COUNT), 1000);
    let mut rng = create_test_rng(1);
    for _ in 0..4000 {
        let mut pattern = [0; 6];
        for child_index in [0, 2, 3, 4, 1, 5] {
            let is_copy = child_index != 0 && sample_index(&mut rng, 10) < 7;
            pattern[child_index] = if is_copy {
                pattern[PLANTED_PARENTS[child_index]]
            } else {
                sample_index(&mut rng, CHILD_CLASS_COUNT) as u16
            };
        }
        // A mixture is not fitted to the all-zero pattern, so one child is shifted to make that pattern rare.
        pattern[3] = (pattern[3] + 1) % CHILD_CLASS_COUNT as u16;
        patterns.add_pattern(&pattern, 1.0);
    }
    patterns
}

fn fit_mixture(patterns: &PatternCounts, component_count: usize, edges: EdgeStructure) -> TreeAugmentedMixture {
    let mut mixture = TreeAugmentedMixture::new(patterns, component_count, edges, 3, &mut create_test_rng(2));
    (0..15).for_each(|iteration_index| mixture.run_em_iteration(patterns, iteration_index));
    mixture
}

/// Returns `P(pattern | component)` directly from the conditional tables.
fn compute_likelihood(mixture: &TreeAugmentedMixture, component: usize, pattern: &[usize]) -> f32 {
    let get_factor = |child_index: usize| {
        let indices = mixture.parent_indices[child_index].iter().chain([&child_index]);
        let row_index = indices.fold(0, |row_index, &index| row_index * CHILD_CLASS_COUNT + pattern[index]);
        mixture.conditional_tables[child_index].row(row_index)[component]
    };
    (0..pattern.len()).map(get_factor).product()
}

#[test]
fn learned_edges_recover_planted_tree_and_probabilities() {
    let mixture = fit_mixture(&sample_planted_patterns(), 1, EdgeStructure::Learned);
    assert_eq!(mixture.parent_indices, [vec![], vec![4], vec![0], vec![2], vec![2], vec![1]]);
    assert_close_f32(&mixture.conditional_tables[5].values, &[0.8, 0.1, 0.1, 0.1, 0.8, 0.1, 0.1, 0.1, 0.8], 0.05);
}

#[test]
fn grid_edges_connect_upper_and_left_neighbours() {
    let mixture = fit_mixture(&sample_planted_patterns(), 2, EdgeStructure::Grid);
    assert_eq!(mixture.parent_indices, [vec![], vec![0], vec![1], vec![0], vec![1, 3], vec![2, 4]]);
}

#[test]
fn components_are_normalised_and_inference_follows_bayes_rule() {
    let patterns = sample_planted_patterns();
    let log_likelihoods = [EdgeStructure::None, EdgeStructure::Grid, EdgeStructure::Learned].map(|edges| {
        let mixture = fit_mixture(&patterns, 2, edges);
        for component in 0..2 {
            let all_patterns = enumerate_strings(CHILD_CLASS_COUNT, 6);
            let total = all_patterns.map(|pattern| compute_likelihood(&mixture, component, &pattern)).sum();
            assert_close_f32(&[total], &[1.0], 1e-4);
        }
        let mut log_likelihood = 0.0;
        for (index, count) in patterns.iter_training_patterns() {
            let pattern = Vec::from_iter(patterns.get_pattern(index).iter().map(|&value| value as usize));
            let joint = [0, 1]
                .map(|component| mixture.prior()[component + 1] * compute_likelihood(&mixture, component, &pattern));
            let marginal = joint[0] + joint[1];
            let posterior = mixture.infer_states(&patterns.get_child_beliefs(index), f32::INFINITY);
            assert_close_f32(&get_responsibilities(&posterior, 2), &joint.map(|joint| joint / marginal), 1e-5);
            let offset = 6.0 * (CHILD_CLASS_COUNT as f32).ln();
            assert_close_f32(&[posterior.log_likelihood], &[marginal.ln() + offset], 1e-4);
            log_likelihood += count * marginal.ln();
        }
        log_likelihood
    });
    let [naive, grid, learned] = log_likelihoods;
    assert!(naive < grid && naive < learned, "expected edges to raise the log likelihood: {log_likelihoods:?}");
}

#[test]
fn naive_bayes_marginalises_uncertain_children_exactly() {
    let mixture = fit_mixture(&sample_planted_patterns(), 3, EdgeStructure::None);
    let likelihood_ratios = sample_positive_matrix(6, CHILD_CLASS_COUNT, &mut create_test_rng(3));
    let create_belief = |ratios: &[f32]| {
        let entries = (0..CHILD_CLASS_COUNT).map(|class| ClassEntry {
            class: class as u16,
            probability: 1.0 / CHILD_CLASS_COUNT as f32,
            likelihood_ratio: ratios[class],
        });
        Belief { entries: entries.collect(), ..Belief::default() }
    };
    let children = Vec::from_iter(likelihood_ratios.iter_rows().map(create_belief));
    let compute_evidence = |pattern: &[usize]| {
        likelihood_ratios.iter_rows().zip(pattern).map(|(ratios, &value)| ratios[value]).product::<f32>()
    };
    let joint = [0, 1, 2].map(|component| {
        let likelihood: f32 = enumerate_strings(CHILD_CLASS_COUNT, 6)
            .map(|pattern| compute_likelihood(&mixture, component, &pattern) * compute_evidence(&pattern))
            .sum();
        mixture.prior()[component + 1] * likelihood
    });
    let marginal: f32 = joint.iter().sum();
    let posterior = mixture.infer_states(&Vec::from_iter(&children), f32::INFINITY);
    assert_close_f32(&get_responsibilities(&posterior, 3), &joint.map(|joint| joint / marginal), 1e-5);
    assert_close_f32(&[posterior.log_likelihood], &[marginal.ln()], 1e-4);
}

#[test]
fn codebook_search_finds_every_state_within_beam() {
    const BEAM_WIDTH: f32 = 6.0;
    let mut rng = create_test_rng(5);
    let mut patterns = PatternCounts::new(5, PatternCounts::create_one_hot_alphabet(4), 1000);
    for _ in 0..400 {
        let pattern = [(); 5].map(|()| sample_index(&mut rng, 4) as u16);
        patterns.add_pattern(&pattern, 1.0 + sample_index(&mut rng, 50) as f32);
    }
    let codebook = Codebook::new(&patterns, 200);
    assert_eq!(codebook.patterns.len(), 201);
    for _ in 0..50 {
        let children = [(); 5].map(|()| {
            let first_class = sample_index(&mut rng, 4) as u16;
            let entries = (first_class..first_class + 2).map(|class| ClassEntry {
                class: class % 4,
                probability: 0.5,
                likelihood_ratio: rng.random_range(0.0..4.0),
            });
            Belief { entries: entries.collect(), ..Belief::default() }
        });
        let compute_child_likelihood = |(&value, child): (&u16, &Belief)| {
            let entry = child.entries.iter().find(|entry| entry.class == value);
            0.001 + 0.999 * entry.map_or(0.0, |entry| entry.likelihood_ratio)
        };
        let compute_joint = |(pattern, prior): (&Vec<u16>, &f32)| {
            prior * pattern.iter().zip(&children).map(compute_child_likelihood).product::<f32>()
        };
        let mut expected: Vec<f32> = codebook.patterns.iter().zip(codebook.prior()).map(compute_joint).collect();
        let threshold = expected.iter().copied().fold(0.0, f32::max) * (-BEAM_WIDTH).exp();
        expected.iter_mut().filter(|weight| **weight < threshold).for_each(|weight| *weight = 0.0);
        let total_weight: f32 = expected.iter().sum();

        let mut actual = vec![0.0; expected.len()];
        for (state, probability) in codebook.infer_states(&children.each_ref(), BEAM_WIDTH).states {
            actual[state as usize] = probability * total_weight;
        }
        for (actual, expected) in actual.into_iter().zip(expected) {
            assert!((actual / threshold - expected / threshold).abs() < 0.05);
        }
    }
}
