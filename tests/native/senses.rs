//! The `senses` experiment on synthetic signals, digit halves and user tables.

use std::collections::BTreeSet;

use coherence_playground::{
    backend::BackendChoice,
    datasets::paired::Split,
    error::Result,
    math::{random::sample_normal, statistics::compute_correlation},
    objectives::{BatchContext, Imax, Objective, Weights, weight_decay::WeightDecay},
    playground::{experiment::TrueValue, inputs::InputData, spec::RunOptions, views::View},
};
use ndarray::{Array1, Array3, array, aview1};
use proptest::prelude::*;

use crate::support::{
    BlockingRun, assert_close, assert_resumes_exactly, compute_finite_differences, create_proptest_config,
    create_test_rng, parse_query, train_run,
};

pub fn try_create_run_on(table: &str, query: &str) -> Result<BlockingRun> {
    let mut options = RunOptions::from(BackendChoice::Cpu);
    options.user_inputs.0.insert("table".into(), InputData::Text(table.into()));
    BlockingRun::create("senses", &parse_query(query), options)
}

pub fn train_run_on(table: &str, query: &str) -> BlockingRun {
    let mut run = try_create_run_on(table, query).unwrap();
    run.train_steps(run.total_steps()).unwrap();
    run
}

/// `Product` is `x` times `y`, which is uncorrelated with any linear feature. `Noise` is independent of them.
fn generate_product_table(row_count: usize) -> String {
    let rng = &mut create_test_rng(1);
    let format_row = |id: usize| {
        let [x, y, error, noise] = [(); 4].map(|()| sample_normal(rng));
        format!("{id},=cell {id},{x:.4},{y:.4},{:.4},{noise:.4},7\n", x * y + 0.1 * error)
    };
    "id,@name,x,y,Product,Noise,site\n".to_owned() + &String::from_iter((1..=row_count).map(format_row))
}

/// Each column is an independent AR(1) process with its entry of `coefficients`.
fn generate_autoregressive_table(coefficients: [f64; 2], seed: u32) -> String {
    let rng = &mut create_test_rng(seed);
    let mut state = [0.0; 2];
    let format_row = |_| {
        state = [0, 1].map(|index| coefficients[index] * state[index] + sample_normal(rng));
        format!("{},{}\n", state[0], state[1])
    };
    "a,b\n".to_owned() + &String::from_iter((0..2000).map(format_row))
}

pub fn export_features(run: &BlockingRun) -> Vec<Vec<String>> {
    let text = String::from_utf8(run.export_file("features.csv").unwrap()).unwrap();
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

#[test]
fn recovers_latent_where_linear_baselines_fail() {
    let mut scores = Vec::from_iter((1..=20).map(|seed| {
        let snapshot = train_run("senses", &format!("seed={seed}")).build_snapshot();
        assert!(snapshot.formula_values["linearCca"] < 0.1 && snapshot.formula_values["pca"] < 0.1);
        snapshot.metrics["score"]
    }));
    scores.sort_by(f64::total_cmp);
    assert!(scores[9] > 0.95 && scores[2] > 0.92, "{scores:?}");
}

#[test]
fn controls_have_low_score_and_expected_agreement() {
    let [crosstalk, independent] =
        ["crosstalk", "nothingShared"].map(|name| train_run("senses", &format!("preset={name}")).compute_metrics());
    assert!(crosstalk["score"] < 0.1 && crosstalk["agreement"] > 0.98, "{crosstalk:?}");
    assert!(independent["score"] < 0.3 && independent["agreement"] < 0.1, "{independent:?}");
}

#[test]
fn predictions_on_new_signals_correlate_with_latents() {
    let mut run = train_run("senses", "");
    let sample = run.sample_examples(4000);
    let latents =
        sample.ground_truth.iter().map(|truth| if let TrueValue::Scalar(latent) = truth { *latent } else { f64::NAN });
    let outputs = run.predict_batch(&sample.inputs).unwrap().concat();
    assert!(compute_correlation(aview1(&outputs), Array1::from_iter(latents).view()).abs() > 0.95);
}

/// Gradient ascent and the eigenvectors are independent ways to the same optimum.
#[test]
fn linear_network_equals_cca_and_hidden_layer_exceeds_it_on_digits() {
    let [deep, linear] = ["", "&layers=0"]
        .map(|extra_query| train_run("senses", &format!("preset=digits{extra_query}")).build_snapshot());
    assert!(deep.metrics["score"] > 0.89 && deep.metrics["shuffled"] < 0.06 && deep.formula_values["pca"] < 0.6);
    assert_close([&linear.metrics["score"]], [&deep.formula_values["linearCca"]], 0.015);
}

#[test]
fn weight_decay_gradient_matches_finite_differences() {
    let objective = WeightDecay { objective: Imax::ModelTwo, coefficient: 0.3 };
    let outputs = Array3::from_shape_fn((2, 1, 4), |(module_index, _, example_index)| {
        (example_index * (example_index + module_index)) as f64
    });
    let evaluate_objective = |weights: &Array1<f64>| {
        objective.evaluate_batch(
            outputs.view(),
            Weights { network: &weights.to_vec(), head: &[] },
            &BatchContext::for_evaluation(&[]),
        )
    };
    let weights = array![0.5, -2.0];
    assert_close(
        &evaluate_objective(&weights).weight_gradient,
        &compute_finite_differences(&weights, |weights| evaluate_objective(weights).value),
        1e-6,
    );
    assert_close(&evaluate_objective(&weights).weight_gradient, &[-0.3, 1.2], 1e-12);
}

#[test]
fn resumes_exactly_and_stores_table_in_saved_run() {
    assert_resumes_exactly("senses", "cases=100&steps=40&units=6&outputs=2");
    let mut run = train_run_on(&generate_product_table(100), "steps=20");
    let mut copy = BlockingRun::load(&pollster::block_on(run.save_checkpoint()), BackendChoice::Cpu).unwrap();
    [&mut run, &mut copy].into_iter().for_each(|run| run.train_steps(9).unwrap());
    assert!(run.save() == copy.save() && export_features(&run) == export_features(&copy));
}

#[test]
fn permutation_test_accepts_shared_feature_and_rejects_mismatched_rows() {
    let table = generate_product_table(800);
    let snapshot = train_run_on(&table, "viewA=X, y&viewB=PRODUCT").build_snapshot();
    assert!(
        snapshot.metrics["score"] > 0.95
            && snapshot.metrics["shuffled"] < 0.3
            && snapshot.formula_values["linearCca"] < 0.3
    );
    assert!(snapshot.metrics["changes"] > 0.9 && snapshot.warning.is_none());
    let reports_insignificance = |seed: &u32| {
        let query = format!(r#"viewA=["x","y"]&viewB=product&coherent=false&steps=100&seed={seed}"#);
        train_run_on(&table, &query)
            .build_snapshot()
            .warning
            .is_some_and(|warning| warning.contains("nothing has been found"))
    };
    assert!((1..=20).filter(reports_insignificance).count() >= 17);
}

#[test]
fn default_views_exclude_index_text_and_constant_columns() {
    let panels = try_create_run_on(&generate_product_table(90), "").unwrap().build_snapshot().panels;
    let Some(View::ColumnSelector(selector)) =
        panels.into_iter().find(|panel| panel.id == "columns").map(|panel| panel.view)
    else {
        panic!("expected a column selector")
    };
    assert_eq!([&selector.groups[0].column_indices, &selector.groups[1].column_indices], [&[2, 3], &[4, 5]]);
}

#[test]
fn score_is_invariant_to_column_offset_and_scale() {
    let transform_line = |line: &str| {
        let [a, b] = [0, 1].map(|index| line.split(',').nth(index).unwrap().parse::<f64>());
        a.map_or("a,b\n".into(), |a| format!("{},{:e}\n", a + 1e9, b.unwrap() * 1e-12))
    };
    let table = generate_autoregressive_table([0.9, 0.5], 1);
    let scores = [table.clone(), table.lines().map(transform_line).collect()]
        .map(|table| train_run_on(&table, "pairNext=true&steps=50").compute_metrics()["score"]);
    assert_close(&scores[..1], &scores[1..], 1e-3);
}

#[test]
fn time_lag_selects_autocorrelated_column() {
    let mut run = train_run_on(&generate_autoregressive_table([0.0, 0.9], 1), "pairNext=true&windows=false&steps=500");
    assert!((run.compute_metrics()["score"] - 0.9).abs() < 0.05);
    let outputs =
        run.predict_batch(&[vec![0.0, -2.0], vec![0.0, 2.0], vec![-1.0, 0.0], vec![1.0, 0.0]]).unwrap().concat();
    assert!((outputs[0] - outputs[1]).abs() > 5.0 * (outputs[2] - outputs[3]).abs());
}

#[test]
fn independent_random_walks_pass_permutation_test_but_their_differences_do_not() {
    let runs = Vec::from_iter(
        (1..=10)
            .map(|seed| train_run_on(&generate_autoregressive_table([1.0; 2], seed), "steps=200").compute_metrics()),
    );
    let count_significant = |name: &str| runs.iter().filter(|metrics| metrics[name] > metrics["shuffled"]).count();
    assert!(count_significant("score") >= 6 && count_significant("changes") <= 2, "{runs:?}");
}

#[test]
fn rejects_invalid_column_selection_with_specific_message() {
    let table = generate_product_table(100);
    let incomplete_table = table.replace(",7\n", ",\n").replacen(",\n", ",1\n", 30).replacen(",\n", ",2\n", 30);
    for (table, query, expected_message) in [
        (&table, "viewA=x,y&viewB=Y", r#""y" is in both "viewA" and "viewB""#),
        (&table, "viewA=z", r#""viewA" names "z", which the table does not have. Its columns are id, @name, x"#),
        (&table, "viewB=x,X", "named already"),
        (&table, "viewB=@name", r#"is not numeric: line 2 has "=cell 1""#),
        (&table, "viewB=site", r#"every column of "viewB" is constant"#),
        (&table, "viewA=x,y,product,noise", r#"no column is left for "viewB""#),
        (&table.replace("Noise", "PRODUCT"), "viewA=product", "several columns"),
        (&generate_product_table(79), "", "too small to score: that takes 80 complete rows, and it has 79"),
        (&incomplete_table, "viewB=site", r#"only 60 can be used. "site" has the most missing values"#),
    ] {
        let message = try_create_run_on(table, query).err().unwrap().to_string();
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
fn exports_features_of_every_row_and_escapes_formulas() {
    let table = generate_product_table(100) + "101,-lost,0.5,-1.5,,2,7\n";
    let mut run = train_run_on(&table, "steps=50&outputs=2");
    let rows = export_features(&run);
    assert_eq!(rows[0], ["row", "line", "id", "'@name", "site", "split", "A1", "A2", "B1", "B2"]);
    assert_eq!((rows.len(), rows[1][3].as_str(), run.compute_metrics()["rowsLeftOut"]), (102, "'=cell 1", 1.0));
    assert_eq!(rows.iter().filter(|row| row[5] == "held out").count(), 25);
    let last = &rows[101];
    assert_eq!([&last[..6], &last[8..]].concat(), ["101", "102", "101", "'-lost", "7", "unused", "", ""]);
    let features = Vec::from_iter(last[6..8].iter().map(|cell| cell.parse().unwrap()));
    assert_close(&features, &run.predict_batch(&[vec![0.5, -1.5]]).unwrap()[0], 1e-5);
    assert!(run.export_file("weights").unwrap_err().to_string().contains("This run has: features.csv"));
}

proptest! {
    #![proptest_config(create_proptest_config(60))]

    #[test]
    fn block_split_is_contiguous_and_disjoint(row_count in 80..3000_usize, lag in 0..2_usize, seed: u32) {
        let examples = (0..row_count).map(|row| [row, row + lag]).collect();
        let split = Split::from_blocks(examples, &mut create_test_rng(seed));
        let [training, held_out] =
            [&split.training, &split.held_out].map(|examples| BTreeSet::from_iter(examples.concat()));
        prop_assert!(training.is_disjoint(&held_out));
        prop_assert_eq!(split.held_out.chunk_by(|a, b| a[0] + 1 == b[0]).count(), 5);
        prop_assert!(split.held_out.len() >= 20 && 5 * split.training.len() >= 3 * row_count);
    }

    #[test]
    fn corrupted_table_gives_finite_metrics_or_error(
        edits in prop::collection::vec((0..3000_usize, "[,;\n\" .e-]|1e30|-9e29|1e-300|NA"), 0..6),
        query in prop::sample::select(&["", "pairNext=true", "outputs=10&blocks=false", "viewA=site,id&layers=0"][..]),
    ) {
        let mut table = generate_product_table(90);
        edits.iter().for_each(|(index, text)| table.insert_str(*index, text));
        if let Ok(mut run) = try_create_run_on(&table, query) {
            run.train_steps(3).unwrap();
            let snapshot = run.build_snapshot();
            let mut values = snapshot.metrics.values().chain(snapshot.formula_values.values());
            prop_assert!(values.all(|value| value.is_finite()));
            prop_assert!(!String::from_utf8(run.export_file("features.csv").unwrap()).unwrap().contains("NaN"));
        }
    }
}

/// The line search makes the outputs so large that the ridge alone no longer keeps their covariance invertible.
#[test]
fn huge_outputs_of_low_rank_keep_the_objective_finite() {
    let query = "seed=2564957736&noise=0.450924712038584&outputs=10&ridge=0.25489019279563147&decay=0&layers=1&units=1\
                 &activation=relu&cases=10&optimiser=conjugateGradients&iterations=15";
    assert!(train_run("senses", query).compute_metrics()["objective"].is_finite());
}
