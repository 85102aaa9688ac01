//! The inertial prior on Dean's Figure 8 and its variants.

use coherence_playground::datasets::automata::{
    AutomatonKind, LabelledSequence, StochasticAutomaton, convert_symbol_to_letter,
};

use crate::support::{
    assert_resumes_exactly, collect_scores, compute_accuracy, create_run, create_test_rng, read_series, train_run,
};

#[test]
fn learns_each_automaton_on_ten_seeds() {
    for preset in ["default", "paper", "secondOrder", "twoLevel"] {
        let scores = collect_scores("automaton", &format!("preset={preset}"), 10);
        assert!(scores.iter().sum::<f64>() > 9.5, "{preset}: {scores:?}");
    }
}

#[test]
fn controls_do_not_exceed_single_symbol_baseline() {
    for query in ["preset=flat", "preset=noContexts", "preset=everyTick", "shuffleTime=true"] {
        let scores = collect_scores("automaton", query, 5);
        let median_score = scores[2];
        assert!(median_score < 0.78, "{query}: {scores:?}");
    }
}

#[test]
fn subsampling_lowers_score_at_short_dwell_time() {
    let [subsampled_score, full_rate_score] =
        ["twoLevel", "everyTick"].map(|preset| collect_scores("automaton", &format!("preset={preset}&dwell=4"), 1)[0]);
    assert!(subsampled_score < 0.85 && full_rate_score > 0.93, "{subsampled_score} {full_rate_score}");
}

#[test]
fn figure_8_sequences_follow_its_transition_diagram() {
    let automaton = StochasticAutomaton::new(AutomatonKind::Figure8, 0.1, 50.0, 0.0);
    let LabelledSequence { symbols, labels } = automaton.sample_sequence(40_000, &mut create_test_rng(1));
    let letters = String::from_iter(symbols.into_iter().map(convert_symbol_to_letter));
    let mut switch_count = 0.0;
    for (time, [current, next]) in labels.array_windows().enumerate() {
        let valid_pairs: &[&str] = match (current.cycle_index, next.cycle_index) {
            (0, 0) => &["ab", "ba"],
            (1, 1) => &["bc", "cb"],
            (0, _) => &["bb"],
            _ => &["ca"],
        };
        assert!(valid_pairs.contains(&&letters[time..time + 2]));
        switch_count += f64::from(current.cycle_index != next.cycle_index);
    }
    assert!((switch_count / 20_000.0 - 0.1).abs() < 0.007, "{switch_count}");
}

#[test]
fn figure_8_baselines_match_analytic_values() {
    // Half of the symbols are b, which both sub-automata emit. The previous symbol always resolves the ambiguity.
    let baselines = create_run("automaton", "").build_snapshot().reference_metrics;
    assert!((baselines[1].value - 0.75).abs() < 0.04 && baselines[2].value > 0.999, "{baselines:?}");
}

#[test]
fn kappa_sweep_peaks_at_moderate_kappa_and_is_independent_of_snapshots() {
    let mean_accuracies = read_series(&mut train_run("automaton", ""), "sweep").remove(2);
    assert!(mean_accuracies[0] < 0.8 && mean_accuracies[3] > 0.95 && mean_accuracies[8] < 0.85, "{mean_accuracies:?}");

    let mut run = create_run("automaton", "");
    for _ in 0..5 {
        run.build_snapshot();
        run.train_steps(6).unwrap();
    }
    assert_eq!(read_series(&mut run, "sweep")[2], mean_accuracies);
}

#[test]
fn predictions_match_sampled_labels_up_to_class_order() {
    for query in ["", "preset=twoLevel"] {
        let accuracy = compute_accuracy(&mut train_run("automaton", query), 400);
        assert!(accuracy.max(1.0 - accuracy) > 0.9, "{query}: {accuracy}");
    }
}

#[test]
fn predict_rejects_empty_rows_and_invalid_symbols() {
    let run = create_run("automaton", "");
    let get_error_message = |row: &[f64]| run.predict_batch(&[vec![1.0], row.to_vec()]).unwrap_err().to_string();
    assert!(get_error_message(&[]).contains("row 1 has no symbols"));
    for invalid_symbol in [0.0, 1.5, 4.0, f64::NAN] {
        assert!(get_error_message(&[2.0, invalid_symbol]).contains("an integer from 1 to 3"));
    }
}

#[test]
fn resumed_run_is_bit_identical() {
    for query in ["symbols=300&iterations=2&preset=paper", "preset=twoLevel&ticks=3000&iterations=28"] {
        assert_resumes_exactly("automaton", query);
    }
}
