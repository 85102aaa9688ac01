//! Contrastive clamping against reference values, the cross-over dataset, and the results of each preset.

use std::collections::BTreeSet;

use coherence_playground::{
    backend::{BackendChoice, BackendKind},
    datasets::{
        LabelledBatch, SyntheticDataset,
        cross_over::{CrossOverDataset, ShiftPatternDataset},
        shifts::{BIT_COUNT, BinaryShiftDataset},
    },
    error::Error,
    math::{random::sample_normal, statistics::find_argmax},
    objectives::{
        BatchContext, Objective, ObjectiveOutput, Weights,
        boltzmann::{BoltzmannMachine, MeanFieldConfig},
        contrastive_clamping::{ContrastiveClamping, NegativeSource},
    },
    playground::{
        experiment::TrueValue,
        run::Snapshot,
        views::{Table, View},
    },
};
use ndarray::{Array1, Array2, Array3, Axis, Ix2, aview1, s, stack};
use proptest::prelude::*;

use crate::support::{
    BlockingRun, Golden, assert_close, compute_finite_differences, create_proptest_config, create_run, create_test_rng,
    get_spec, parse_query, read_series, train_run, try_create_run,
};

fn evaluate_objective(
    objective: ContrastiveClamping,
    outputs: &Array3<f64>,
    head: &[f64],
    example_indices: &[u32],
) -> ObjectiveOutput {
    let batch_context = BatchContext::for_evaluation(example_indices);
    objective.evaluate_batch(outputs.view(), Weights { network: &[], head }, &batch_context)
}

fn get_table<'a>(snapshot: &'a Snapshot, panel_id: &str) -> &'a Table {
    let panel = snapshot.panels.iter().find(|panel| panel.id == panel_id).unwrap();
    let View::Table(table) = &panel.view else { panic!("the panel {panel_id} is not a table") };
    table
}

fn create_cross_over_dataset(shift_count: usize, is_single_dot: bool) -> CrossOverDataset {
    let shifts = BinaryShiftDataset {
        shifts: BinaryShiftDataset::get_shift_values(shift_count),
        density: 1.0 / 3.0,
        has_wrap_around: false,
        is_coherent: true,
        is_monocular: false,
    };
    CrossOverDataset(ShiftPatternDataset { shift_dataset: shifts, is_single_dot })
}

#[test]
fn objective_matches_reference_with_and_without_settling() {
    for (name, is_settling) in [("dbm_non_settling", false), ("dbm_settled", true)] {
        let golden = Golden::load(name);
        let objective = ContrastiveClamping {
            negative_source: NegativeSource::Dataset { positive_example_stride: 2 },
            temperature: golden.get_constant("T"),
            mean_field: is_settling.then(|| MeanFieldConfig {
                iteration_count: golden.get_constant("iterations") as usize,
                damping: golden.get_constant("eta"),
            }),
            is_centred: false,
        };
        let outputs = stack![Axis(0), golden.get_input::<Ix2>("xa"), golden.get_input::<Ix2>("xb")];
        let lateral_weights = Vec::from_iter(golden.get_input::<Ix2>("lateral").t().iter().copied());
        let example_count = outputs.dim().2;
        let positive_count = golden.get_constant("positives");
        // The fixture lists its positive examples first. Index 0 marks an example as positive, and 1 as negative.
        let example_indices = Vec::from_iter((0..example_count).map(|index| u32::from(index as f64 >= positive_count)));
        let actual = evaluate_objective(objective, &outputs, &lateral_weights, &example_indices);

        // The reference is a sum over the positive examples, and is not relative to chance.
        golden.assert_value((actual.value - (example_count as f64).ln()) * positive_count);
        golden.assert_gradient("xa", &(&actual.output_gradient.slice(s![0, .., ..]) * positive_count));
        golden.assert_gradient("xb", &(&actual.output_gradient.slice(s![1, .., ..]) * positive_count));
        let lateral_gradient = Array2::from_shape_vec((3, 3), actual.head_gradient).unwrap() * positive_count;
        golden.assert_gradient("lateral", lateral_gradient.t());
    }
}

proptest! {
    #![proptest_config(create_proptest_config(24))]

    #[test]
    fn gradients_match_finite_differences_for_several_modules(
        module_count in 2..5usize,
        unit_count in 2..4usize,
        [is_tied, is_centred, is_settling, has_sampled_negatives]: [bool; 4],
        seed: u32,
    ) {
        let mut rng = create_test_rng(seed);
        let outputs = Array3::from_shape_simple_fn((module_count, unit_count, 6), || sample_normal(&mut rng));
        let matrix_count = if is_tied { 1 } else { module_count - 1 };
        let head_size = matrix_count * unit_count * unit_count;
        let head = Array1::from_shape_simple_fn(head_size, || 0.4 * sample_normal(&mut rng));
        let objective = ContrastiveClamping {
            negative_source: match has_sampled_negatives {
                true => NegativeSource::Sampled { negatives_per_positive: 2 },
                false => NegativeSource::Dataset { positive_example_stride: 3 },
            },
            temperature: 1.3,
            mean_field: is_settling.then_some(MeanFieldConfig { iteration_count: 80, damping: 0.3 }),
            is_centred,
        };
        let evaluate_at = |outputs: &Array3<f64>, head: &Array1<f64>| {
            evaluate_objective(objective, outputs, &head.to_vec(), &[0, 1, 2, 3, 4, 5])
        };
        let actual = evaluate_at(&outputs, &head);
        let expected = compute_finite_differences(&outputs, |outputs| evaluate_at(outputs, &head).value);
        assert_close(&actual.output_gradient, &expected, 1e-7);
        let expected = compute_finite_differences(&head, |head| evaluate_at(&outputs, head).value);
        assert_close(&actual.head_gradient, &expected, 1e-7);
    }
}

#[test]
fn settling_oscillates_without_damping() {
    let machine =
        BoltzmannMachine { lateral_weights: &[6.0, 0.0, 0.0, 6.0], unit_count: 2, temperature: 1.0, example_count: 1 };
    let compute_last_change = |damping| {
        let compute_state = |iteration_count| {
            machine.compute_states(&[1.0, 0.0, 0.0, 0.8], Some(MeanFieldConfig { iteration_count, damping }))[0]
        };
        (compute_state(51) - compute_state(50)).abs()
    };
    assert!(compute_last_change(0.0) > 0.9);
    assert!(compute_last_change(0.5) < 1e-6);
}

#[test]
fn returns_zero_gradient_without_positive_examples() {
    let objective = ContrastiveClamping {
        negative_source: NegativeSource::Dataset { positive_example_stride: 2 },
        temperature: 1.0,
        mean_field: None,
        is_centred: true,
    };
    let actual = evaluate_objective(objective, &Array3::from_elem((2, 2, 2), 900.0), &[1.0; 4], &[1, 3]);
    assert_eq!(actual.value, 0.0);
    assert!(actual.output_gradient.iter().all(|&gradient| gradient == 0.0));
}

#[test]
fn single_dot_batch_has_each_pairing_once_and_negatives_differ_in_shift() {
    for (shift_count, example_count) in [(2, 64), (3, 144)] {
        let dataset = create_cross_over_dataset(shift_count, true);
        let LabelledBatch { inputs, ground_truth } = dataset.sample_batch(example_count, 2, &mut create_test_rng(1));
        assert_eq!(BTreeSet::from_iter(inputs.outer_iter().map(|example| example.to_string())).len(), example_count);
        for index in 0..example_count {
            let has_equal_shifts = ground_truth[[0, 0, index]] == ground_truth[[1, 0, index]];
            assert_eq!(has_equal_shifts, index % dataset.get_positive_example_stride() == 0);
        }
    }
}

#[test]
fn cross_over_patches_match_their_shift_and_occur_in_positives_and_negatives() {
    let LabelledBatch { inputs, ground_truth } =
        create_cross_over_dataset(3, false).sample_batch(200, 2, &mut create_test_rng(1));
    for (example, module) in ndarray::indices((200, 2)) {
        let patch = inputs.slice(s![example, module, ..]);
        let shift = ground_truth[[module, 0, example]];
        assert!((1..BIT_COUNT - 1).all(|bit| patch[bit] == patch[((BIT_COUNT + bit) as f64 + shift) as usize]));
        assert_eq!(ground_truth[[1 - module, 0, example]], if example % 2 == 0 { shift } else { -shift });
        // This example has the opposite parity, so one of the two is positive and the other negative.
        let twin_example = example ^ [1, 3][module];
        assert_eq!(patch, inputs.slice(s![twin_example, module, ..]));
    }
}

#[test]
fn default_settings_learn_shift_and_fill_in_any_blank_module() {
    for seed in 1..=3 {
        let mut run = train_run("boltzmann", &format!("seed={seed}"));
        let Snapshot { metrics, warning, .. } = run.build_snapshot();
        assert!(metrics["score"] >= 0.985 && metrics["filledIn"] >= 0.98 && warning.is_none(), "{metrics:?}");
        for blank_module in 1..=4 {
            run.set_test_parameters(&parse_query(&format!("blank={blank_module}"))).unwrap();
            let states = read_series(&mut run, "filling");
            assert_close(states.iter().map(|unit| &unit[0]), &[1.0 / 3.0; 3], 1e-12);
            assert!(states.iter().any(|unit| unit[20] > 0.8), "{states:?}");
            let energies = read_series(&mut run, "freeEnergy").remove(0);
            assert!(energies.is_sorted_by(|a, b| a + 1e-9 >= *b) && energies[20] < energies[0] - 0.5, "{energies:?}");
        }
    }
}

#[test]
fn predictions_are_independent_of_batch_and_agree_with_score() {
    let mut run = create_run("boltzmann", "modules=2&steps=600");
    run.train_steps(599).unwrap();
    let sample = run.sample_examples(2000);
    let predictions = run.predict_batch(&sample.inputs).unwrap();
    let score = run.compute_metrics()["score"];
    assert_eq!(run.predict_batch(&sample.inputs[77..78]).unwrap()[0], predictions[77]);
    assert!(run.predict_batch(&[]).unwrap().is_empty());

    let mut counts = [[0.0f64; 3]; 3];
    for (probabilities, truth) in predictions.iter().zip(&sample.ground_truth) {
        let TrueValue::Scalar(shift) = truth else { panic!("expected one shift per row") };
        assert_close([&probabilities.iter().sum()], [&1.0], 1e-12);
        counts[find_argmax(aview1(probabilities))][(shift + 1.0) as usize] += 1.0;
    }
    let correct_count: f64 = counts.iter().map(|unit| unit[find_argmax(aview1(unit))]).sum();
    assert!(score > 0.98 && (correct_count / 2000.0 - score).abs() < 0.01);
}

#[test]
fn training_with_settling_learns_shift() {
    let metrics = train_run("boltzmann", "preset=settling&steps=600").compute_metrics();
    assert!(metrics["score"] > 0.98, "{metrics:?}");
}

#[test]
fn controls_have_low_scores_and_warn() {
    for (preset, expected_warning) in
        [("noNegatives", "no negative examples"), ("nothingShared", "nothing to agree on")]
    {
        let Snapshot { metrics, warning, .. } =
            train_run("boltzmann", &format!("preset={preset}&steps=400")).build_snapshot();
        assert!(metrics["score"] < 0.5 && metrics["filledIn"] < 0.5, "{preset}: {metrics:?}");
        assert!(warning.unwrap().contains(expected_warning));
    }
}

#[test]
fn reproduces_tables_6_1_and_6_2_on_ten_seeds() {
    for seed in 1..=10 {
        let snapshot = train_run("boltzmann", &format!("preset=twoWay&seed={seed}")).build_snapshot();
        // The objective does not determine how saturated the states are, since larger lateral weights do as well.
        for (panel_id, tolerance) in [("firstTable", 0.2), ("secondTable", 0.0)] {
            let cells = get_table(&snapshot, panel_id).rows.iter().flat_map(|row| &row[1..]);
            let (measured, published): (Vec<f64>, Vec<f64>) =
                cells.map(|cell| (cell.text.parse::<f64>().unwrap(), cell.published.parse::<f64>().unwrap())).unzip();
            assert_eq!(measured.len(), 12);
            assert_close(&measured, &published, tolerance);
        }
    }
}

#[test]
fn three_shift_presets_mix_shifts_and_show_selected_published_run() {
    for (preset, max_score, expected_cells) in [("threeWay", 0.95, ["0.21", "0.12"]), ("paper", 0.8, ["0.02", "0.00"])]
    {
        let mut run = train_run("boltzmann", &format!("preset={preset}"));
        let metrics = run.compute_metrics();
        assert!((0.35..max_score).contains(&metrics["score"]), "{preset}: {metrics:?}");
        assert!(run.backend_report().kind == BackendKind::Cpu && run.backend_report().reason.contains("64 bits"));
        for (published_run, expected_cell) in (1..).zip(expected_cells) {
            run.set_test_parameters(&parse_query(&format!("printedRun={published_run}"))).unwrap();
            let snapshot = run.build_snapshot();
            assert_eq!(get_table(&snapshot, "firstTable").rows.len(), 6);
            assert_eq!(get_table(&snapshot, "secondTable").rows[0][4].published, expected_cell);
        }
    }
}

#[test]
fn published_figures_match_independent_sums() {
    let figures = get_spec("boltzmann").paper.figures;
    let actual = Vec::from_iter(figures.iter().filter_map(|figure| figure.published));
    assert_close(&actual, &[0.7857, 0.7922, 1.0, 0.7083, 0.6146, 0.4444, 0.5008], 1e-4);
}

#[test]
fn resumed_run_is_bit_identical() {
    for query in ["settling=true&tied=false&batch=16&cases=50&rounds=3", "preset=paper&cases=40"] {
        let mut uninterrupted = create_run("boltzmann", query);
        uninterrupted.train_steps(12).unwrap();
        let mut interrupted = create_run("boltzmann", query);
        for _ in 0..3 {
            interrupted = BlockingRun::load(&interrupted.save(), BackendChoice::Cpu).unwrap();
            interrupted.train_steps(4).unwrap();
            interrupted.build_snapshot();
        }
        assert!(uninterrupted.save() == interrupted.save(), "{query}");
    }
}

#[test]
fn rejects_settings_with_too_many_state_updates() {
    let error = try_create_run("boltzmann", "settling=true&rounds=100&optimiser=lbfgs&cases=20000").err().unwrap();
    assert!(matches!(&error, Error::TooLarge(reason) if reason.contains("Lower cases, modules or rounds")));
}

#[test]
fn diagram_of_a_blank_module_has_no_input_and_shows_its_settled_states() {
    let mut run = train_run("boltzmann", "blank=2&cases=200&steps=100&units=6");
    let panel = run.build_snapshot().panels.into_iter().find(|panel| panel.id == "network").unwrap();
    let View::Network(network) = panel.view else { panic!("the view is not a network") };
    assert_eq!(network.shown_module, 1);
    assert!(network.input.planes.iter().flat_map(|plane| &plane.grid.values).all(|&value| value == 0.5));
    assert!(network.layers[0].units.iter().all(|unit| unit.activation == 0.0));
    let expected = Vec::from_iter(read_series(&mut run, "filling").iter().map(|states| states[states.len() - 1]));
    assert_eq!(Vec::from_iter(network.layers[1].units.iter().map(|unit| unit.activation)), expected);
}
