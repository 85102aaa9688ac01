//! The moving corner and the broken bar.

use crate::support::{assert_resumes_exactly, collect_scores, compute_accuracy, train_run};

#[test]
fn learns_direction_only_with_variable_order_and_reentry() {
    let scores = collect_scores("contexts", "", 10);
    assert!(scores.iter().sum::<f64>() > 9.5, "{scores:?}");
    for (preset, score_limit) in [("firstOrder", 0.4), ("noReentry", 0.6)] {
        let scores = collect_scores("contexts", &format!("preset={preset}"), 3);
        assert!(scores.iter().all(|&score| score < score_limit), "{preset}: {scores:?}");
    }
}

#[test]
fn suffix_tree_holds_every_possible_pair_and_no_triple() {
    // In each of two senses there are 12 moves along the rows, 12 along the columns and 9 along each diagonal.
    let expected_pair_count = 2.0 * (12.0 + 12.0 + 9.0 + 9.0);
    let values = train_run("contexts", "sequences=3000").build_snapshot().formula_values;
    assert_eq!([values["pairs"], values["triples"]], [expected_pair_count, 0.0]);
}

#[test]
fn detects_break_at_seam_only_with_overlap() {
    let scores = collect_scores("contexts", "preset=bar", 10);
    assert!(scores.iter().sum::<f64>() > 9.9, "{scores:?}");
    let control_scores = collect_scores("contexts", "preset=noOverlap", 5);
    assert!(control_scores.iter().all(|score| (score - 0.5).abs() < 0.05), "{control_scores:?}");
}

#[test]
fn predictions_match_sampled_labels() {
    for query in ["", "preset=bar"] {
        assert!(compute_accuracy(&mut train_run("contexts", query), 300) > 0.95, "{query}");
    }
}

#[test]
fn resumed_run_is_bit_identical() {
    for query in ["sequences=100", "preset=bar&sequences=100&dense=true"] {
        assert_resumes_exactly("contexts", query);
    }
}
