//! Saved runs of every experiment resume exactly, and those of earlier releases still open.

use std::{collections::BTreeMap, fs};

use coherence_playground::{
    backend::BackendChoice,
    playground::{experiment::Metrics, experiments::EXPERIMENT_IDS},
};
use proptest::prelude::*;

use crate::support::{BlockingRun, create_proptest_config, create_run, get_fast_settings};

fn load_run(bytes: &[u8]) -> BlockingRun {
    BlockingRun::load(bytes, BackendChoice::Cpu).unwrap()
}

fn read_fixture(file_name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/saved/{file_name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap_or_else(|error| panic!("{file_name}: {error}. For a new experiment, run `npm run fixtures`."))
}

#[test]
fn every_experiment_resumes_to_the_same_bits_from_any_stage() {
    for id in EXPERIMENT_IDS {
        let mut uninterrupted = create_run(id, &get_fast_settings(id));
        let step_count = uninterrupted.total_steps() / 5 + 1;
        uninterrupted.train_steps(5 * step_count).unwrap();
        let mut interrupted = create_run(id, &get_fast_settings(id));
        for _ in 0..5 {
            interrupted.train_steps(step_count).unwrap();
            interrupted.build_snapshot();
            interrupted = load_run(&interrupted.save());
        }
        assert!(uninterrupted.save() == interrupted.save(), "{id}");
    }
}

/// Never rewrite one of these files: a change that stops it opening needs a migration. Native rounding depends on the
/// processor, so the exact bits are pinned in the library's tests, on wasm.
#[test]
fn runs_saved_by_earlier_releases_load_with_their_metrics() {
    let saved_metrics: BTreeMap<String, Metrics> = serde_json::from_slice(&read_fixture("metrics.json")).unwrap();
    for id in EXPERIMENT_IDS {
        let file_name = format!("{id}-format1.safetensors");
        let mut run = load_run(&read_fixture(&file_name));
        for key in ["step", "objective", "score"] {
            let (actual, expected) = (run.compute_metrics()[key], saved_metrics[&file_name][key]);
            assert!(
                (actual - expected).abs() < 0.005 * expected.abs().max(1.0),
                "{id}: {key} is {actual}, expected {expected}"
            );
        }
        run.train_steps(2).unwrap();
    }
}

proptest! {
    #![proptest_config(create_proptest_config(300))]

    #[test]
    fn corrupt_file_is_rejected_or_loads_the_same_run(index in any::<prop::sample::Index>(), byte: u8, is_truncated: bool) {
        let original = read_fixture("sinusoids-format1.safetensors");
        let offset = index.index(original.len());
        let mut corrupt = original.clone();
        if is_truncated { corrupt.truncate(offset) } else { corrupt[offset] = byte }
        match BlockingRun::load(&corrupt, BackendChoice::Cpu) {
            Ok(run) => prop_assert!(run.save() == load_run(&original).save()),
            Err(error) => prop_assert!(error.to_string().starts_with("This saved run cannot be opened")),
        }
    }
}
