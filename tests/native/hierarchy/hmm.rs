use coherence_playground::{
    hierarchy::{Hmm, StateSequences, Transitions},
    math::{random::sample_index, vectors::RowMajorMatrix},
};
use serde_json::Value;

use super::{
    assert_close_f32, collect_sequences, enumerate_strings, load_fixture, normalise_rows, parse_json, parse_matrix,
    sample_positive_matrix,
};
use crate::support::{assert_close, create_test_rng};

fn parse_dense_hmm(json: &Value) -> Hmm {
    Hmm {
        initial_probabilities: parse_matrix(&json["start"]).values,
        transitions: Transitions::Dense(parse_matrix(&json["transitions"])),
        emission_probabilities: parse_matrix(&json["emission"]),
    }
}

#[test]
fn dense_em_with_inertial_prior_matches_hmmlearn() {
    for fixture in load_fixture("hiddenMarkov").as_array().unwrap() {
        let mut hmm = parse_dense_hmm(&fixture["before"]);
        let sequences = collect_sequences(&parse_json::<Vec<_>>(&fixture["sequences"]));
        for _ in 0..parse_json::<usize>(&fixture["iterations"]) {
            hmm.run_em_iteration(&sequences, parse_json(&fixture["kappa"]));
        }
        let expected = &fixture["after"];
        let Transitions::Dense(transitions) = &hmm.transitions else { panic!("expected dense transitions") };
        assert_close_f32(&transitions.values, &parse_matrix(&expected["transitions"]).values, 1e-5);
        assert_close_f32(&hmm.initial_probabilities, &parse_matrix(&expected["start"]).values, 1e-5);
        assert_close_f32(&hmm.emission_probabilities.values, &parse_matrix(&expected["emission"]).values, 1e-5);
        assert_close([&hmm.compute_log_likelihood(&sequences)], [&parse_json(&fixture["logLikelihood"])], 1e-3);
        let filtered = hmm.filter_sequence(&parse_json::<Vec<_>>(&fixture["longestSequence"]));
        assert_close_f32(&filtered.values, &parse_matrix(&fixture["filtered"]).values, 1e-5);
    }
}

/// The E step of a sticky model.
struct ExpectedCounts {
    /// `[state, class]`.
    joint: RowMajorMatrix,
    /// How often each class was sampled from the initial distribution.
    initial: Vec<f32>,
    stay_count: f32,
    log_likelihood: f64,
}

/// Returns `P(path, sequence)`. Each element of `path` is `2 * class`, plus 1 if the class was kept, not resampled.
fn compute_path_probability(hmm: &Hmm, sequence: &[u32], path: &[usize]) -> f32 {
    let stay_probability = hmm.get_self_transition_probability();
    let compute_factor = |time_step: usize| {
        let class = path[time_step] / 2;
        let is_kept = path[time_step] % 2 == 1;
        let transition_probability = match (time_step, is_kept) {
            (0, true) => 0.0,
            (0, false) => hmm.initial_probabilities[class],
            (_, true) => stay_probability * f32::from(class == path[time_step - 1] / 2),
            (_, false) => (1.0 - stay_probability) * hmm.initial_probabilities[class],
        };
        transition_probability * hmm.emission_probabilities.row(sequence[time_step] as usize)[class]
    };
    (0..path.len()).map(compute_factor).product()
}

/// Computes the E step of a sticky model by summing over every hidden path.
fn enumerate_expected_counts(hmm: &Hmm, sequences: &StateSequences) -> ExpectedCounts {
    let class_count = hmm.class_count();
    let mut counts = ExpectedCounts {
        joint: RowMajorMatrix::zeros(hmm.emission_probabilities.row_count(), class_count),
        initial: vec![0.0; class_count],
        stay_count: 0.0,
        log_likelihood: 0.0,
    };
    for sequence in sequences.iter() {
        let paths = Vec::from_iter(enumerate_strings(2 * class_count, sequence.len()));
        let likelihood: f32 = paths.iter().map(|path| compute_path_probability(hmm, sequence, path)).sum();
        counts.log_likelihood += f64::from(likelihood.ln());
        for path in &paths {
            let posterior = compute_path_probability(hmm, sequence, path) / likelihood;
            for (element, &state) in path.iter().zip(sequence) {
                counts.joint.row_mut(state as usize)[element / 2] += posterior;
                if element % 2 == 1 {
                    counts.stay_count += posterior;
                } else {
                    counts.initial[element / 2] += posterior;
                }
            }
        }
    }
    counts
}

#[test]
fn sticky_em_matches_enumeration_of_paths() {
    let mut rng = create_test_rng(1);
    for (class_count, max_length, kappa) in [(2, 6, 0.0), (3, 5, 2.0), (9, 3, 10.0)] {
        let sample_sequence = |length| Vec::from_iter((0..length).map(|_| sample_index(&mut rng, 4) as u32));
        let sequences = collect_sequences(&Vec::from_iter((1..=max_length).map(sample_sequence)));
        let mut hmm = Hmm {
            initial_probabilities: normalise_rows(sample_positive_matrix(1, class_count, &mut rng)).values,
            transitions: Transitions::Sticky(0.6),
            emission_probabilities: sample_positive_matrix(4, class_count, &mut rng).normalise_columns(),
        };
        let expected = enumerate_expected_counts(&hmm, &sequences);
        assert_close([&hmm.compute_log_likelihood(&sequences)], [&expected.log_likelihood], 1e-4);

        assert_close_f32(&hmm.run_em_iteration(&sequences, kappa.into()).values, &expected.joint.values, 1e-4);
        let transition_count = sequences.count_transitions() as f32;
        let expected_stay = (expected.stay_count + kappa * transition_count) / ((1.0 + kappa) * transition_count);
        assert_close_f32(&[hmm.get_self_transition_probability()], &[expected_stay], 1e-5);
        let expected_initial = normalise_rows(RowMajorMatrix::from_row(expected.initial));
        assert_close_f32(&hmm.initial_probabilities, &expected_initial.values, 1e-5);
        assert_close_f32(&hmm.emission_probabilities.values, &expected.joint.normalise_columns().values, 1e-5);
    }
}

#[test]
fn one_class_model_has_zero_likelihood_gain() {
    let training = StateSequences::from_sequence(&[1, 2, 2, 3, 1, 2]);
    let held_out = StateSequences::from_sequence(&[3, 3, 2, 0]);
    let mut hmm = Hmm {
        initial_probabilities: vec![1.0],
        transitions: Transitions::Sticky(0.5),
        emission_probabilities: RowMajorMatrix { column_count: 1, values: vec![0.25; 4] },
    };
    hmm.run_em_iteration(&training, 1.0);
    assert_close([&hmm.compute_likelihood_gain(&training, &held_out)], [&0.0], 1e-5);
}
