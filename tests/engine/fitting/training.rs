//! What a fit learns, and how it stops.

use coherence_playground::{Dataset, Error, LossName, Model, ModelConfig, Verdict, evaluation::Cca};
use ndarray::{Array2, Axis, ShapeBuilder, s};
use pollster::block_on;

use super::support::*;

#[test]
fn recovers_a_nonlinear_latent_that_linear_cca_misses() {
    let (views, latents) = sample_nonlinear_views(12_000, 1);
    let [training, held_out] = [s![..10_000, ..], s![10_000.., ..]].map(|rows| views.each_ref().map(|x| x.slice(rows)));
    let latents = latents.slice(s![10_000.., ..]);
    let model = fit_views(&training.map(|view| view.to_owned()), r#"{ "outputSize": 4 }"#);
    let cca = Cca::fit(training[0].t(), training[1].t(), 0.0);
    for (view, rows) in held_out.into_iter().enumerate() {
        let score = score_neighbour_decoder(model.encode_batch(rows, view).unwrap().view(), latents);
        let variates = rows.dot(&cca.directions[view].slice(s![..4, ..]).t()).mapv(|value| value as f32);
        let linear_score = score_neighbour_decoder(variates.view(), latents);
        assert!(score > 0.9 && linear_score < 0.5, "view {view}: {score}, against {linear_score}");
    }
    let metrics = model.metrics();
    assert_eq!((metrics.training_count, metrics.validation_count, metrics.test_count), (8000, 1000, 1000));
    assert_eq!(metrics.verdict, Verdict::SharedSignal);
    assert!(metrics.correlations[1] > 0.9 && metrics.baselines[0].correlations[0] < 0.2, "{metrics:?}");
}

#[test]
fn embeddings_are_whitened_and_ordered_by_correlation() {
    let views = sample_linear_views(2000, 2);
    let model = fit_views(&views, r#"{ "steps": 200 }"#);
    let [a, b] = [0, 1].map(|view| model.encode_batch(&views[view], view).unwrap());
    for embeddings in [&a, &b] {
        let errors = embeddings.t().dot(embeddings) / 2000.0 - Array2::<f32>::eye(4);
        assert!(errors.iter().all(|error| error.abs() < 0.1), "{errors}");
        assert!(embeddings.mean_axis(Axis(0)).unwrap().iter().all(|mean| mean.abs() < 0.05));
    }
    let correlations = &model.metrics().correlations;
    assert!(correlations[1] > 0.9 && correlations.is_sorted_by(|a, b| a + 0.05 > *b), "{correlations:?}");
}

#[test]
fn every_objective_finds_a_linear_signal() {
    let views = sample_linear_views(1000, 3);
    // Agreement alone is a control, which collapses.
    for name in LossName::ALL.into_iter().filter(|&name| name != LossName::Agreement) {
        let config = ModelConfig { objective: Some(name.into()), steps: Some(150), ..ModelConfig::default() };
        let model = config.fit_model(Dataset::from_views(&views[0], &views[1])).unwrap();
        assert!(model.metrics().correlations[0] > 0.9, "{name:?}: {:?}", model.metrics());
    }
}

#[test]
fn a_formula_and_its_constants_set_the_loss() {
    let views = sample_linear_views(200, 4);
    let compute_first_loss = |constants: &str| {
        let formula = r"offset = 1\noffset + 0 * mean(a * b)";
        let json = format!(r#"{{ "objective": {{ "formula": "{formula}" }}, "constants": {constants} }}"#);
        let config = ModelConfig::from_json(&json)?;
        let mut trainer = block_on(config.create_trainer(Dataset::from_views(&views[0], &views[1])))?;
        block_on(trainer.train_steps(1)).map(|progress| progress.loss)
    };
    assert_eq!(compute_first_loss("{}"), Ok(Some(1.0)));
    assert_eq!(compute_first_loss(r#"{ "offset": -2.5 }"#), Ok(Some(-2.5)));
    assert_error_contains(compute_first_loss(r#"{ "ofset": 1 }"#), "ofset");
}

#[test]
fn pacing_and_reading_the_model_do_not_change_the_result() {
    let views = sample_linear_views(150, 5);
    for json in [r#"{ "layers": [16], "clusterCount": 3 }"#, r#"{ "layers": [16], "objective": "byol", "steps": 60 }"#]
    {
        let expected = fit_views(&views, json);
        let mut trainer =
            block_on(expected.config().create_trainer(Dataset::from_views(&views[0], &views[1]))).unwrap();
        for step_count in [0, 1, 7, 13].into_iter().chain([33; 1000]) {
            if block_on(trainer.train_steps(step_count)).unwrap().step < 30 {
                block_on(trainer.read_model()).unwrap();
            }
        }
        assert!(block_on(trainer.read_model()).unwrap().to_bytes() == expected.to_bytes(), "{json}");
    }
    let [first, second] = [1, 2].map(|seed| fit_views(&views, &format!(r#"{{ "steps": 5, "seed": {seed} }}"#)));
    assert_ne!(first.metrics().correlations, second.metrics().correlations);
}

#[test]
fn stops_early_with_the_best_weights_unless_steps_is_set() {
    let rng = &mut create_test_rng(6);
    let views = [(); 2].map(|()| sample_noise(300, 10, rng));
    let config = ModelConfig::default();
    let mut trainer = block_on(config.create_trainer(Dataset::from_views(&views[0], &views[1]))).unwrap();
    let mut history = Vec::new();
    while !trainer.get_progress().is_finished {
        let progress = block_on(trainer.train_steps(1)).unwrap();
        history.extend(progress.validation_loss.map(|loss| (loss, progress.step)));
    }
    let progress = trainer.get_progress();
    assert!(progress.step < progress.max_step_count, "{progress:?}");
    let (_, best_step) = history.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert_eq!(block_on(trainer.read_model()).unwrap().metrics().best_step, best_step);
    assert_eq!(fit_views(&views, r#"{ "steps": 203, "layers": [8] }"#).metrics().step_count, 203);
}

#[test]
fn divergence_is_an_error() {
    let [a, b] = sample_linear_views(100, 7);
    let config = ModelConfig::from_json(r#"{ "objective": { "formula": "mean(log(a - b))" } }"#).unwrap();
    let mut trainer = block_on(config.create_trainer(Dataset::from_views(&a, &b))).unwrap();
    for _ in 0..2 {
        assert_eq!(block_on(trainer.train_steps(10)), Err(Error::Diverged(0)));
    }
}

#[test]
fn units_offsets_outliers_and_constant_columns_do_not_matter() {
    let [a, mut b] = sample_linear_views(1000, 8);
    let mut a = a * 1e-3 + 1e9;
    b.column_mut(0).fill(7.0);
    for row in [3, 140, 251, 550, 951] {
        a[[row, row % 6]] = -1e30;
    }
    let model = fit_views(&[a, b], r#"{ "steps": 200, "outputSize": 2 }"#);
    assert!(model.metrics().correlations.iter().all(|&correlation| correlation > 0.8), "{:?}", model.metrics());
}

#[test]
fn memory_layout_and_batch_size_do_not_change_embeddings() {
    let views = sample_linear_views(100, 9);
    let expected = fit_views(&views, r#"{ "steps": 10 }"#);
    let mut column_major = Array2::zeros((100, 6).f());
    column_major.assign(&views[0]);
    let reversed = Array2::from_shape_fn((100, 18), |(row, column)| views[1][[99 - row, column / 2]]);
    let model =
        expected.config().fit_model(Dataset::from_views(&column_major, reversed.slice(s![..;-1, ..;2]))).unwrap();
    assert!(model == expected);

    // More rows than one chunk.
    let all = model.encode_batch(views[0].select(Axis(0), &Vec::from_iter((0..20_000).map(|i| i % 100))), 0).unwrap();
    let one = model.encode_batch(column_major.slice(s![99.., ..]), 0).unwrap();
    assert!(all.is_standard_layout() && (&all.row(19_999) - &one.row(0)).iter().all(|error| error.abs() < 1e-4));
    assert_eq!(model.encode_batch(views[1].slice(s![..0, ..]), 1).unwrap().dim(), (0, 4));
}

#[test]
fn outputs_beyond_the_networks_rank_are_zero() {
    let views = sample_linear_views(200, 10);
    let model = fit_views(&views, r#"{ "layers": [], "outputSize": 8, "steps": 20 }"#);
    let deviations = model.encode_batch(&views[1], 1).unwrap().std_axis(Axis(0), 0.0);
    assert_eq!(deviations.round().to_vec(), [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn clusters_are_the_shared_classes_in_both_views() {
    let rng = &mut create_test_rng(11);
    let classes = Array2::from_shape_fn((1500, 5), |(row, class)| if row / 300 == class { 5.0 } else { 0.0 });
    let views = [10, 14].map(|width| mix_sources(&classes, width, 0.2, rng));
    let model = fit_views(&views, r#"{ "clusterCount": 5, "outputSize": 8, "steps": 200 }"#);
    let [a, b] = [0, 1].map(|view| model.assign_clusters(&views[view], view).unwrap());
    let mut majorities =
        Vec::from_iter(a.chunks(300).map(|indices| {
            (0..5).max_by_key(|cluster| indices.iter().filter(|&index| index == cluster).count()).unwrap()
        }));
    for indices in [a, b] {
        let correct_count = (0..1500).filter(|&row| indices[row] == majorities[row / 300]).count();
        assert!(correct_count > 1470, "{correct_count}");
    }
    majorities.sort();
    assert_eq!(majorities, [0, 1, 2, 3, 4]);
    assert_eq!(model.metrics().verdict, Verdict::SharedSignal);
}

#[test]
fn a_model_is_shared_between_threads() {
    let views = sample_linear_views(50, 12);
    let model: Model = fit_views(&views, r#"{ "steps": 2 }"#);
    let embeddings = std::thread::scope(|scope| scope.spawn(|| model.encode_batch(&views[0], 0)).join().unwrap());
    assert_eq!(embeddings, std::thread::spawn(move || model.encode_batch(&views[0], 0)).join().unwrap());
}
