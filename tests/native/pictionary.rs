//! The `pictionary` and `digits` experiments, and the file format of drawings.

use coherence_playground::{
    backend::BackendChoice,
    datasets::drawings::{BUILT_IN_DRAWINGS, Drawing},
    error::Error,
    math::random::{Rng, sample_index},
    playground::{
        inputs::{InputData, UserInputs},
        spec::RunOptions,
    },
};
use proptest::prelude::{prop_assert, proptest};

use crate::support::{
    BlockingRun, assert_finite, assert_resumes_exactly, compute_accuracy, create_proptest_config, create_run,
    create_test_rng, parse_query, train_run, try_create_run,
};

fn reload_run(run: &BlockingRun) -> BlockingRun {
    BlockingRun::load(&run.save(), BackendChoice::Cpu).unwrap()
}

#[test]
fn reports_provisional_classifier_when_score_exceeds_chance_before_label_stage() {
    let mut run = create_run("pictionary", "classes=4&sequences=300&labelledFrames=40");
    let mut provisional_step_count = 0;
    while run.step() < run.total_steps() {
        run.train_steps(1).unwrap();
        let snapshot = run.build_snapshot();
        if snapshot.stage != "Labels" && snapshot.metrics["score"] > 0.25 {
            assert!(snapshot.supervision_note.contains("provisional classifier"), "step {}", snapshot.step);
            provisional_step_count += 1;
        }
    }
    assert!(provisional_step_count > 0 && !run.build_snapshot().supervision_note.contains("provisional"));
}

#[test]
fn classifies_all_48_drawings_with_and_without_noise() {
    let mut run = train_run("pictionary", "testNoise=0.02");
    let metrics = run.compute_metrics();
    assert!(metrics["score"] >= 0.99 && metrics["nearestNeighbour"] < 0.3);
    assert!(compute_accuracy(&mut run, 500) >= 0.985);
}

#[test]
fn learns_user_drawings_from_one_label_each_unless_time_is_shuffled() {
    let text = Vec::from_iter(BUILT_IN_DRAWINGS.split("\n\n").skip(40)).join("\n\n");
    let compute_score = |query| {
        let user_inputs = UserInputs([("drawings".into(), InputData::Text(text.clone()))].into());
        let options = RunOptions { user_inputs, ..BackendChoice::Cpu.into() };
        let mut run = BlockingRun::create("pictionary", &parse_query(query), options).unwrap();
        run.train_steps(run.total_steps()).unwrap();
        let metrics = reload_run(&run).compute_metrics();
        assert_eq!(metrics["labelsUsed"], 8.0);
        metrics["score"]
    };
    assert!(compute_score("labelledFrames=8") >= 0.95);
    assert!(compute_score("labelledFrames=8&shuffleTime=true") <= 0.35);
}

#[test]
fn learns_and_resumes_with_every_model_order_and_tying() {
    for (architecture, min_score) in [
        ("order1=variable&order2=variable&filter=true", 0.8),
        ("model1=naiveBayes&states1=30&order1=zero&model2=gridEdges&states2=12&order2=zero&field2=2", 0.5),
        ("model1=gaussians&states1=20&classes1=8&model2=learnedEdges&states2=60&tying2=regions", 0.5),
        ("field1=4&overlap1=1&tying2=untied&tiedTop=false&start=random", 0.7),
    ] {
        let query = format!("classes=3&labelledFrames=250&{architecture}");
        let score = train_run("pictionary", &format!("{query}&sequences=600")).compute_metrics()["score"];
        assert!(score > min_score, "{architecture}: {score}");
        let mut run = create_run("pictionary", &format!("{query}&sequences=100"));
        run.train_steps(run.total_steps() - 5).unwrap();
        let mut resumed = reload_run(&run);
        run.train_steps(5).unwrap();
        resumed.train_steps(5).unwrap();
        assert!(run.save() == resumed.save(), "{architecture}");
    }
}

#[test]
fn predicts_sequences_independently_and_reports_index_of_invalid_one() {
    let mut run = train_run("pictionary", "classes=3&sequences=300&labelledFrames=30&order2=variable");
    let inputs = run.sample_examples(20).inputs;
    assert_eq!(run.predict_batch(&inputs).unwrap()[13], run.predict_batch(&inputs[13..14]).unwrap()[0]);
    let get_error_message = |row: Vec<f64>| run.predict_batch(&[vec![0.0; 729], row]).unwrap_err().to_string();
    assert!(get_error_message(vec![]).contains("sequence 1 has 0 values"));
    assert!(get_error_message(vec![255.0; 729]).contains("sequence 1 holds 255"));
    assert_eq!(create_run("pictionary", "classes=2").predict_batch(&inputs[..1]).unwrap(), [[0.5, 0.5]]);
}

#[test]
fn rejects_invalid_settings_with_specific_messages() {
    for (query, expected) in [
        ("overlap2=3", "\"overlap2\" must be at most 2"),
        ("own=12ab", "\"own\" must be drawings of 16"),
        ("model2=gridEdges", "level 2's tables could hold"),
        ("sequences=50000&field1=6&overlap1=5", "level 1 would read"),
    ] {
        let message = try_create_run("pictionary", query).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn parses_drawings_despite_bom_line_endings_header_and_whitespace() {
    let expected = Drawing::parse_all(BUILT_IN_DRAWINGS).unwrap();
    assert_eq!(expected.len(), 48);
    assert_eq!(expected[0], Drawing { name: "A".into(), bits: 0x3048_8484_fc84_8484 });
    for text in [
        format!("\u{feff}{}", BUILT_IN_DRAWINGS.replace('\n', "\r\n")),
        format!("My drawings\nYear two\n\n{BUILT_IN_DRAWINGS}\n\n\n"),
        BUILT_IN_DRAWINGS.replace('\n', "  \n\n\t"),
        BUILT_IN_DRAWINGS.replace("\n\n", "\n"),
        BUILT_IN_DRAWINGS.replace('\n', "\r"),
    ] {
        assert_eq!(Drawing::parse_all(&text).unwrap(), expected);
    }
}

#[test]
fn rejects_malformed_drawings_with_line_number() {
    let replace_line = |line_number: usize, line: &str| {
        let mut lines: Vec<_> = BUILT_IN_DRAWINGS.lines().collect();
        lines[line_number - 1] = line;
        lines.join("\n")
    };
    for (text, expected) in [
        (replace_line(2, "..#x...."), "line 2 of the drawings holds 'x'"),
        (replace_line(2, "00110000"), "line 2 of the drawings holds '0'"),
        (replace_line(13, "#.."), "line 13 of the drawings has 3 pixels"),
        (replace_line(14, "#.....#.."), "line 14 of the drawings has 9 pixels"),
        (replace_line(14, ""), "line 11 of the drawings begins \"H\", which has 7 rows"),
        (replace_line(10, "########"), "line 10 of the drawings should name a drawing"),
        (String::new(), "at least 2 drawings"),
        (BUILT_IN_DRAWINGS.repeat(3), "one more than the 100"),
    ] {
        let message = Drawing::parse_all(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(create_proptest_config(300))]

    #[test]
    fn parses_or_rejects_corrupted_drawings(
        offset in 0..300_usize,
        deleted_length in 0..30_usize,
        inserted_text in "[.#\n\r xé]{0,12}",
    ) {
        let (prefix, suffix) = (&BUILT_IN_DRAWINGS[..offset], &BUILT_IN_DRAWINGS[offset + deleted_length..]);
        match Drawing::parse_all(&format!("{prefix}{inserted_text}{suffix}")) {
            Ok(drawings) => prop_assert!((47..=48).contains(&drawings.len())),
            Err(error) => prop_assert!(error.to_string().contains("line ")),
        }
    }
}

#[test]
fn classifies_held_out_digits_and_pen_strokes() {
    let mut run = train_run("digits", "");
    assert!(run.compute_metrics()["score"] >= 0.92 && compute_accuracy(&mut run, 400) >= 0.89);
    // A vertical stroke in a corner of the pad, and a stroke to the right and then down to the left.
    for (strokes, digit) in [("_FFFU", "1"), ("_OMwMa0", "7")] {
        run.set_test_parameters(&parse_query(&format!("pad={strokes}"))).unwrap();
        let snapshot = serde_json::to_value(run.build_snapshot()).unwrap();
        let panel = snapshot["panels"].as_array().unwrap().iter().find(|panel| panel["id"] == "beliefs").unwrap();
        assert_eq!(panel["view"]["verdict"][0][0], digit);
    }
    assert_resumes_exactly("digits", "sequences=100&labelledFrames=10&states2=10&drift=true&order2=first&classes2=4");
}

/// Returns a query that sets most hierarchy parameters to random values, including the ends of their ranges.
fn sample_architecture_query(rng: &mut Rng) -> String {
    let mut sample_option = |options: &[&'static str]| options[sample_index(rng, options.len())];
    let mut query = format!("start={}", sample_option(&["spectral", "random"]));
    for (level_number, field_sizes, edgeless_model) in
        [(1, ["2", "5", "6"], sample_option(&["gaussians", "codebook"])), (2, ["1", "2", "6"], "codebook")]
    {
        let discrete_mixture = sample_option(&["naiveBayes", "learnedEdges", "gridEdges"]);
        for (stem, value) in [
            ("model", sample_option(&[edgeless_model, discrete_mixture])),
            ("field", sample_option(&field_sizes)),
            ("overlap", "0"),
            ("states", sample_option(&["1", "2", "9"])),
            ("order", sample_option(&["zero", "first", "variable"])),
            ("tying", sample_option(&["tied", "regions", "untied"])),
        ] {
            query += &format!("&{stem}{level_number}={value}");
        }
    }
    for key in ["tiedTop", "hard", "filter", "shuffleTime"] {
        query += &format!("&{key}={}", sample_option(&["true", "false"]));
    }
    query += &format!("&kappa={}", sample_option(&["0", "100"]));
    query += &format!("&smoothing={}", sample_option(&["0.01", "100"]));
    query + &format!("&classes1={}", sample_option(&["1", "3", "400"]))
}

/// The test of all parameter ranges stops after a few steps, before a hierarchy has finished recording its clips.
#[test]
fn random_architectures_train_to_completion_with_finite_values() {
    let mut rng = create_test_rng(11);
    let mut completed_count = 0;
    for trial_index in 0..30 {
        let (id, task_query) = match trial_index % 6 {
            5 => ("digits", "drift=true&classes2=2"),
            _ => ("pictionary", "classes=2&hole=6&testNoise=0.1"),
        };
        let architecture_query = sample_architecture_query(&mut rng);
        let query = format!("{task_query}&sequences=100&labelledFrames=10&iterations=1&{architecture_query}");
        let mut run = match try_create_run(id, &query) {
            Err(Error::TooLarge(_)) => continue,
            result => result.unwrap(),
        };
        // The harness shows this line only if an assertion fails.
        println!("{id}?{query}");
        run.train_steps(run.total_steps()).unwrap();
        assert_finite(&mut reload_run(&run));
        completed_count += 1;
    }
    assert!(completed_count >= 25);
}
