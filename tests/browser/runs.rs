//! Whole runs on the GPU, scaled down for a software adapter.

use std::collections::BTreeMap;

use coherence_playground::{
    backend::{BackendChoice, BackendKind},
    error::Error,
    playground::{
        experiments::list_specs,
        params::{Param, ParamKind, Values},
        run::{Run, saved_run::SavedRun},
        spec::ExperimentSpec,
    },
};
use serde_json::{Value, json};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{assert_runs_on_gpu, create_run_options, train_run_on_gpu};

const EXPERIMENTS_WITHOUT_NETWORK: [&str; 4] = ["automaton", "contexts", "pictionary", "digits"];

async fn create_gpu_run(id: &str, settings: Value) -> Run {
    Run::create(id, &serde_json::from_value(settings).unwrap(), BackendChoice::Gpu).await.unwrap()
}

#[wasm_bindgen_test]
async fn continuous_imax_learns_disparity() {
    let mut run = create_gpu_run("stereogram", json!({ "units": 16, "steps": 800 })).await;
    let initial_score = run.compute_metrics().await["score"];
    train_run_on_gpu(&mut run, 800).await;
    let final_score = run.compute_metrics().await["score"];
    assert!(initial_score < 0.6 && final_score > 0.9, "score from {initial_score} to {final_score}");
}

#[wasm_bindgen_test]
async fn lbfgs_increases_the_objective() {
    let mut run = create_gpu_run("stereogram", json!({ "optimiser": "lbfgs", "cases": 100, "units": 8 })).await;
    let initial_value = run.compute_metrics().await["trainingObjective"];
    train_run_on_gpu(&mut run, 8).await;
    let final_value = run.compute_metrics().await["trainingObjective"];
    assert!(final_value > initial_value + 0.1, "objective from {initial_value} to {final_value}");
}

#[wasm_bindgen_test]
async fn saved_run_resumes_to_identical_bits() {
    let settings = json!({ "warmUp": 10, "steps": 10, "units": 8 });
    let mut uninterrupted = create_gpu_run("sinusoids", settings.clone()).await;
    let mut interrupted = create_gpu_run("sinusoids", settings).await;
    train_run_on_gpu(&mut uninterrupted, 20).await;
    train_run_on_gpu(&mut interrupted, 7).await;
    let mut resumed = Run::load(&interrupted.save().await, BackendChoice::Gpu).await.unwrap();
    train_run_on_gpu(&mut resumed, 13).await;
    assert!(resumed.save().await == uninterrupted.save().await);
}

/// Every stage is cut to a few steps, because one that reads back after each pass takes 200 ms per step in Firefox.
#[wasm_bindgen_test]
async fn every_network_experiment_matches_cpu_over_its_first_steps() {
    let shorten_stage = |param: &Param| match param.kind {
        ParamKind::Integer { min, .. } if param.name.ends_with("teps") || param.name == "warmUp" => {
            Some((param.name.into(), min.max(4.0).into()))
        }
        _ => None,
    };
    let short_queries: BTreeMap<&str, &str> = serde_json::from_str(include_str!("../fixtures/short.json")).unwrap();
    for ExperimentSpec { id, params, .. } in list_specs() {
        let mut settings: Values = short_queries[id]
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        settings.extend(params.iter().filter_map(shorten_stage));
        let mut gpu_run = Run::create(id, &settings, create_run_options(BackendChoice::Gpu)).await.unwrap();
        if EXPERIMENTS_WITHOUT_NETWORK.contains(&id) {
            assert_eq!(gpu_run.backend_report().kind, BackendKind::Cpu, "{id} has no network");
            continue;
        }
        let mut cpu_run = Run::create(id, &settings, create_run_options(BackendChoice::Cpu)).await.unwrap();
        let initial = cpu_run.compute_metrics().await["objective"];
        let step_count = cpu_run.total_steps().min(16);
        train_run_on_gpu(&mut gpu_run, step_count).await;
        cpu_run.train_steps(step_count).await.unwrap();
        let actual = gpu_run.compute_metrics().await["objective"];
        let expected = cpu_run.compute_metrics().await["objective"];
        assert!(
            (actual - expected).abs() < 0.05 * (expected - initial).abs(),
            "{id}: objective from {initial} to {actual}, expected {expected}"
        );
    }
}

#[wasm_bindgen_test]
async fn diverging_run_rolls_back_to_its_last_finite_step() {
    let settings = json!({ "cases": 100, "units": 4, "activation": "tanh", "rate": 1 });
    let mut run = create_gpu_run("stereogram", settings).await;
    train_run_on_gpu(&mut run, 2).await;
    // With these moments, the first weight overflows f32 within a few steps.
    let mut saved_run = SavedRun::from_bytes(&run.save().await).unwrap();
    let moments = saved_run.tensors.get_mut("optimiser").unwrap();
    moments[[0, 0]] = 1e38;
    moments[[1, 0]] = 0.1;
    let mut run = Run::load(&saved_run.to_bytes(), BackendChoice::Gpu).await.unwrap();

    assert_eq!(run.train_steps(30).await, Err(Error::Diverged(run.step())));
    let metrics = run.compute_metrics().await;
    assert!(run.step() > 2 && metrics.values().all(|value| value.is_finite()), "{metrics:?}");
    assert_runs_on_gpu(&run);
    let mut reloaded = Run::load(&run.save().await, BackendChoice::Gpu).await.unwrap();
    assert_eq!(reloaded.train_steps(1).await, Err(Error::Diverged(run.step())));
}
