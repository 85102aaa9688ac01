//! Settings drawn from the whole of each experiment's declared ranges train with finite results in bounded memory, or
//! are rejected at once by name. `SAMPLE_COUNT=200 cargo test --test native parameter_ranges` searches further.

use std::{cell::Cell, collections::BTreeSet};

use coherence_playground::{
    error::Error,
    math::random::{Rng, sample_index},
    playground::{
        experiments::list_specs,
        params::{Effect, Param, ParamKind},
        spec::ExperimentSpec,
    },
};
use rand::RngExt;

use crate::{
    memory::measure_peak_memory,
    support::{
        BlockingRun, assert_finite, create_run, create_test_rng, for_each_case, get_fast_settings, train_run,
        try_create_run,
    },
};

/// Peak memory of a run, which a phone's browser still allows, and of a rejected configuration.
const MAX_RUN_MEGABYTES: isize = 1000;
const MAX_REJECTION_MEGABYTES: isize = 20;
/// Accepted configurations for each experiment.
const DEFAULT_SAMPLE_COUNT: usize = 10;
/// These take many seconds at their largest sizes. Without `SAMPLE_COUNT` they get fewer configurations, from the lower
/// part of each size's range.
const SLOW_IDS: [&str; 7] = ["pictionary", "digits", "photos", "senses", "images", "objectives", "video"];
const SLOW_SAMPLE_COUNT: usize = 8;
const SLOW_SIZE_FRACTION: f64 = 0.6;

fn read_sample_count() -> Option<usize> {
    std::env::var("SAMPLE_COUNT").ok().map(|text| text.parse().expect("SAMPLE_COUNT is an integer"))
}

/// Returns true if the range of `param` is wide enough to determine the cost of a run.
fn is_size_parameter(param: &Param) -> bool {
    let is_wide = matches!(param.kind, ParamKind::Integer { min, max } if min >= 0.0 && max - min >= 30.0);
    is_wide && param.effect == Effect::Training && param.name != "seed"
}

/// Returns a fraction from 0 to 1, which is an endpoint with probability 0.5.
fn sample_fraction(rng: &mut Rng) -> f64 {
    [0.0, 1.0, rng.random(), rng.random()][sample_index(rng, 4)]
}

/// Returns the value at `fraction` of the range of `param`. Size parameters use a logarithmic scale.
fn interpolate_value(param: &Param, fraction: f64, rng: &mut Rng) -> String {
    let interpolate = |min: f64, max: f64| match param.is_logarithmic && min > 0.0 {
        _ if is_size_parameter(param) => min - 1.0 + (max - min + 1.0).powf(fraction),
        true => (min * (max / min).powf(fraction)).clamp(min, max),
        false => (min + fraction * (max - min)).min(max),
    };
    let mut sample_string = |alphabet: &str, length: usize| {
        String::from_iter((0..length).map(|_| alphabet.as_bytes()[sample_index(rng, alphabet.len())] as char))
    };
    match &param.kind {
        ParamKind::Integer { min, max } => interpolate(*min, *max).round().to_string(),
        ParamKind::Number { min, max } => interpolate(*min, *max).to_string(),
        ParamKind::Switch => (fraction > 0.5).to_string(),
        ParamKind::Choice { choices, .. } => choices[sample_index(rng, choices.len())].into(),
        ParamKind::Bits { length } => sample_string("01", *length),
        ParamKind::Strokes => {
            sample_string("AMg_", if fraction > 0.0 { 3 + 2 * (200.0 * fraction) as usize } else { 0 })
        }
        ParamKind::Text { max_length } if param.effect == Effect::Test => {
            sample_string("AWI 1", (fraction * *max_length as f64) as usize)
        }
        // The parsers of drawings and column names have their own property tests.
        ParamKind::Text { .. } | ParamKind::Formula { .. } => param.default.to_string(),
    }
}

/// Returns a test case as `(link, query)`, with each parameter at the fraction of its range that `fraction` returns.
/// Parameters that describe a user's file are omitted, since the run has none.
fn create_case(spec: &ExperimentSpec, rng: &mut Rng, fraction: impl Fn(&Param, &mut Rng) -> f64) -> (String, String) {
    let format_pair = |param: &Param| format!("{}={}", param.name, interpolate_value(param, fraction(param, rng), rng));
    let built_in_params = spec.params.iter().filter(|param| spec.iter_file_keys().all(|key| key != param.name));
    let query = Vec::from_iter(built_in_params.map(format_pair)).join("&");
    (format!("#/{}?{query}", spec.id), query)
}

/// Passes the run to `action`, unless it is rejected with an error that names a parameter. Checks the peak memory.
fn try_with_run(spec: &ExperimentSpec, query: &str, action: impl FnOnce(&mut BlockingRun)) {
    let (result, megabytes) = measure_peak_memory(|| try_create_run(spec.id, query).map(|mut run| action(&mut run)));
    let max_megabytes = if result.is_ok() { MAX_RUN_MEGABYTES } else { MAX_REJECTION_MEGABYTES };
    assert!(megabytes <= max_megabytes, "peak memory was {megabytes} MB, with the result {result:?}");
    match result {
        Ok(()) => {}
        Err(Error::InvalidParameter { name, .. }) => assert!(spec.params.iter().any(|param| param.name == name)),
        Err(Error::TooLarge(reason)) => {
            let get_base_key = |param: &Param| param.name.trim_end_matches(['1', '2']).to_lowercase();
            assert!(spec.params.iter().any(|param| reason.to_lowercase().contains(&get_base_key(param))), "{reason}");
        }
        Err(error) => panic!("{error}"),
    }
}

fn train_and_assert_finite(run: &mut BlockingRun, step_count: usize) {
    run.train_steps(step_count).unwrap();
    assert_finite(run);
}

/// Checks each stage's first and last step, and one step beyond the schedule.
fn train_every_stage(run: &mut BlockingRun) {
    for step_count in run.get_schedule().into_iter().map(|stage| stage.step_count) {
        train_and_assert_finite(run, 1.min(step_count));
        train_and_assert_finite(run, step_count.saturating_sub(1));
    }
    train_and_assert_finite(run, 1);
}

/// Samples each size parameter in turn from its whole range, starting at its maximum, while the others stay small.
fn check_random_settings(spec: ExperimentSpec) {
    let (rng, mut completed_stages, accepted_count) = (&mut create_test_rng(7), BTreeSet::new(), Cell::new(0));
    let size_keys = Vec::from_iter(spec.params.iter().filter(|param| is_size_parameter(param)).map(|param| param.name));
    let (expected_count, max_fraction) = match read_sample_count() {
        None if SLOW_IDS.contains(&spec.id) => (SLOW_SAMPLE_COUNT, SLOW_SIZE_FRACTION),
        sample_count => (sample_count.unwrap_or(DEFAULT_SAMPLE_COUNT), 1.0),
    };
    let sample_case = |index: usize| {
        let fraction = |param: &Param, rng: &mut Rng| match param.name == size_keys[index % size_keys.len()] {
            true if index < size_keys.len() => max_fraction,
            true => max_fraction * rng.random::<f64>(),
            false if is_size_parameter(param) => 0.3 * sample_fraction(rng),
            _ => sample_fraction(rng),
        };
        create_case(&spec, rng, fraction)
    };
    let fast_run = create_run(spec.id, &get_fast_settings(spec.id));
    let max_step_count = fast_run.total_steps() + read_sample_count().map_or(50, |_| 500);
    let cases = (0..20 * expected_count).take_while(|_| accepted_count.get() < expected_count).map(sample_case);
    for_each_case(cases, |query| {
        try_with_run(&spec, &query, |run| {
            accepted_count.set(accepted_count.get() + 1);
            assert_finite(run);
            if run.total_steps() > max_step_count {
                return train_and_assert_finite(run, 3);
            }
            train_every_stage(run);
            completed_stages.extend(run.get_schedule().into_iter().map(|stage| stage.name));
        });
    });
    assert_eq!(accepted_count.get(), expected_count, "too many configurations were rejected");
    assert!(
        fast_run.get_schedule().iter().all(|stage| completed_stages.contains(stage.name)),
        "only {completed_stages:?} were reached"
    );
}

fn for_each_experiment(check: impl Fn(ExperimentSpec)) {
    for_each_case(list_specs().map(|spec| (spec.id.into(), spec)), check);
}

#[test]
fn random_settings_stay_finite_in_every_stage_or_are_rejected() {
    for_each_experiment(check_random_settings);
}

/// With `SAMPLE_COUNT`, the sizes are then lowered until the run starts, which takes minutes.
#[test]
fn largest_settings_are_rejected_before_allocating_or_use_bounded_memory() {
    for_each_experiment(|spec| {
        for seed in 0..read_sample_count().map_or(1, |sample_count| sample_count.div_ceil(100)) {
            let has_started = Cell::new(false);
            let create_reduced_case = |reduction: u32| {
                let size_fraction = 1.0 - f64::from(reduction) / 200.0;
                create_case(&spec, &mut create_test_rng(seed as u32), |param, _| {
                    if is_size_parameter(param) { size_fraction } else { 1.0 }
                })
            };
            let cases =
                (0..read_sample_count().map_or(1, |_| 200)).take_while(|_| !has_started.get()).map(create_reduced_case);
            for_each_case(cases, |query| {
                try_with_run(&spec, &query, |run| {
                    has_started.set(true);
                    train_and_assert_finite(run, 1);
                });
            });
        }
    });
}

/// Every unit of level two is uncertain of its state here, at every held-out frame.
#[test]
fn hierarchy_with_high_entropy_beliefs_is_evaluated_in_bounded_memory() {
    let query = "classes=2&labelledFrames=2&sequences=100&iterations=1&order1=first&filter=true&classes1=2&model1=naiveBayes&states1=1&field1=6\
                 &overlap1=5&order2=zero&model2=naiveBayes&states2=100&field2=1&overlap2=0";
    let (_, megabytes) = measure_peak_memory(|| train_run("pictionary", query).compute_metrics());
    assert!(megabytes < 300, "{megabytes} MB");
}
