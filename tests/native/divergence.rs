//! No setting in range overflows, so these tests load modified tensors from files with a valid checksum.

use coherence_playground::{
    backend::BackendChoice,
    error::{Error, Result},
    playground::{experiment::Tensors, run::saved_run::SavedRun},
};
use ndarray::{Array, s};

use crate::support::{BlockingRun, assert_finite, create_run, for_each_case, get_fast_settings};

const SMALL_SETTINGS: &str = "cases=100&steps=1000&iterations=1000&units=6&modules=2";

fn save_run_at_step(step: usize, id: &str, query: &str) -> Vec<u8> {
    let mut run = create_run(id, query);
    run.train_steps(step).unwrap();
    run.save()
}

fn load_modified_run(bytes: &[u8], modify: impl FnOnce(&mut Tensors)) -> Result<BlockingRun> {
    let mut saved_run = SavedRun::from_bytes(bytes).unwrap();
    modify(&mut saved_run.tensors);
    BlockingRun::load(&saved_run.to_bytes(), BackendChoice::Cpu)
}

/// Sets Adam's moments in the tensor `name` so that a step changes the first weight by about `update_size`.
fn inject_momentum(name: &str, update_size: f64) -> impl Fn(&mut Tensors) {
    move |tensors| {
        tensors.get_mut(name).unwrap().slice_mut(s![.., 0]).assign(&Array::from(vec![1e23 * update_size, 1e40]))
    }
}

#[test]
fn rolls_back_to_the_same_last_finite_step_for_any_chunk_size() {
    // A tanh unit only saturates, until its weight overflows. A ReLU unit overflows while its weight is still finite.
    for (id, query, name, min_final_step) in [
        ("stereogram", &*format!("{SMALL_SETTINGS}&activation=tanh"), "optimiser", 217),
        ("stereogram", &*format!("{SMALL_SETTINGS}&activation=relu"), "optimiser", 215),
        ("descendants", "cases=100&steps=1000&units=6&modules=2&activation=tanh", "vicreg.optimiser", 217),
    ] {
        let saved = save_run_at_step(215, id, query);
        let final_steps = [1, 2, 7, 500].map(|step_count| {
            let mut run = load_modified_run(&saved, inject_momentum(name, 2e37)).unwrap();
            let mut train_and_verify = || run.train_steps(step_count).and_then(|()| run.verify_finite()).err();
            let error = (0..100).find_map(|_| train_and_verify()).expect("it diverges");
            assert_eq!(error, Error::Diverged(run.step()), "{id}?{query}");
            assert!(error.to_string().contains("its last finite state"));
            assert_finite(&mut run);

            // Stopping exactly at that step gives the same state, and further training does not change it.
            let mut exact_run = load_modified_run(&saved, inject_momentum(name, 2e37)).unwrap();
            exact_run.train_steps(run.step() - 215).unwrap();
            assert_eq!(run.train_steps(50), Err(error));
            assert!(run.save() == exact_run.save(), "{id}?{query}");
            run.step()
        });
        assert!(
            final_steps[0] >= min_final_step && final_steps.iter().all(|&step| step == final_steps[0]),
            "{id}?{query}: {final_steps:?}"
        );
    }
}

#[test]
fn rejects_unreachable_state_with_the_reason() {
    let network = save_run_at_step(3, "stereogram", SMALL_SETTINGS);
    let (automaton, digits) =
        (save_run_at_step(3, "automaton", ""), save_run_at_step(200, "digits", &get_fast_settings("digits")));
    for (saved, name, value, reason) in [
        (&network, "layer0", f64::NAN, r#""layer0" holds a number that is not finite"#),
        (&network, "optimiser", f64::INFINITY, r#""optimiser" holds a number that is not finite"#),
        (&network, "layer0", 1e39, "weights are too large"),
        (&network, "layer1", 3e38, "give metrics that are not finite"),
        (&network, "optimiser", -1.0, r#""optimiser" is not a valid state of its optimiser"#),
        (&automaton, "level1.emission", -1.0, r#""level1.emission" is missing or does not fit"#),
        (&digits, "top.table0", f64::NEG_INFINITY, r#""top.table0" holds a number that is not finite"#),
    ] {
        let message =
            load_modified_run(saved, |tensors| tensors.get_mut(name).unwrap().fill(value)).err().unwrap().to_string();
        assert!(message.starts_with("This saved run cannot be opened") && message.contains(reason), "{message}");
    }
    let add_optimiser_row = |tensors: &mut Tensors| {
        let width = tensors["optimiser"].shape()[1];
        tensors.insert("optimiser".into(), Array::zeros((3, width)).into_dyn());
    };
    assert!(matches!(load_modified_run(&network, add_optimiser_row), Err(Error::InvalidCheckpoint(_))));
}

#[test]
fn extreme_tensor_values_are_rejected_or_keep_the_run_finite() {
    let create_stereogram_case = |optimiser| ("stereogram", format!("{SMALL_SETTINGS}&optimiser={optimiser}"), 4);
    let mut cases = Vec::new();
    for (id, query, step) in [
        create_stereogram_case("adam"),
        create_stereogram_case("conjugateGradients"),
        create_stereogram_case("lbfgs"),
        ("discontinuities", get_fast_settings("discontinuities"), 50),
        ("automaton", get_fast_settings("automaton"), 4),
        ("automaton", "machine=twoLevel&ticks=1000&iterations=4".into(), 2),
        ("contexts", get_fast_settings("contexts"), 200),
        ("digits", "sequences=100&labelledFrames=20&states1=3&states2=3&iterations=1&overlap1=0".into(), 200),
    ] {
        let saved = save_run_at_step(step, id, &query);
        // All children's tensors are handled alike, so only the first is tested.
        let names = SavedRun::from_bytes(&saved).unwrap().tensors.into_keys();
        for name in
            names.filter(|name| !name.starts_with("input") && !name.contains("child") || name.ends_with("child0"))
        {
            for (value, count) in [(0.0, usize::MAX), (3e38, usize::MAX), (3e38, 1)] {
                cases.push((
                    format!("{id}?{query} with {count} of {name} at {value:e}"),
                    (saved.clone(), name.clone(), value, count),
                ));
            }
        }
    }
    for_each_case(cases, |(saved, name, value, count)| {
        let modify = |tensors: &mut Tensors| {
            tensors.get_mut(&name).unwrap().iter_mut().take(count).for_each(|element| *element = value)
        };
        let mut run = match load_modified_run(&saved, modify) {
            Err(Error::InvalidCheckpoint(_)) => return,
            result => result.unwrap(),
        };
        if let Err(error) = run.train_steps(4).and_then(|()| run.verify_finite()) {
            assert_eq!(error, Error::Diverged(run.step()));
        }
        assert!(run.compute_history().iter().flat_map(|point| point.values()).all(|value| value.is_finite()));
        run.build_snapshot();
        BlockingRun::load(&run.save(), BackendChoice::Cpu).unwrap();
    });
}
