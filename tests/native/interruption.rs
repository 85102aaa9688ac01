//! A step that is abandoned at any point leaves the run as it was, and so do steps that are reverted.

use std::{cell::Cell, rc::Rc};

use coherence_playground::{
    BackendChoice, error::Error, interruption::InterruptionCheck, playground::experiments::EXPERIMENT_IDS,
};
use pollster::block_on;

use crate::support::{BlockingRun, create_run, for_each_case, get_fast_settings};

/// Their steps have no point of interruption.
const UNINTERRUPTIBLE_IDS: [&str; 5] = ["automaton", "contexts", "pictionary", "digits", "objectives"];

/// Takes a step that is abandoned after `passed_check_count` checks. Returns false if the step ended before that.
fn try_interrupt_step(run: &mut BlockingRun, passed_check_count: usize) -> bool {
    let call_count = Cell::new(0);
    let check: InterruptionCheck = Rc::new(move || {
        let should_pass = call_count.replace(call_count.get() + 1) < passed_check_count;
        Box::pin(async move { if should_pass { Ok(()) } else { Err(Error::Interrupted) } })
    });
    match block_on(run.train_interruptible_step(check)) {
        Err(Error::Interrupted) => true,
        result => result.map(|()| false).unwrap(),
    }
}

#[test]
fn interrupted_steps_change_neither_the_state_nor_later_steps() {
    let mut cases = Vec::from_iter(EXPERIMENT_IDS.iter().map(|&id| (id, "")));
    cases.extend(
        ["&optimiser=lbfgs", "&optimiser=conjugateGradients", "&tied=false"].map(|query| ("stereogram", query)),
    );
    for_each_case(cases.into_iter().map(|(id, query)| (format!("{id}{query}"), (id, query))), |(id, query)| {
        let query = get_fast_settings(id) + query;
        let [mut run, mut uninterrupted] = [(); 2].map(|()| create_run(id, &query));
        let is_interrupted = try_interrupt_step(&mut run, 1);
        assert_eq!(is_interrupted, !UNINTERRUPTIBLE_IDS.contains(&id));
        let mut run = BlockingRun::load(&run.save(), BackendChoice::Cpu).unwrap();
        for _ in 0..2 {
            let saved_bytes = run.save();
            // The interruptions spread over the whole step, since each comes half as late again as the last.
            let mut passed_check_count = 0;
            while try_interrupt_step(&mut run, passed_check_count) {
                // At step 0, Adam's moments are absent before and zero after, which the last assertions cover.
                assert!(run.step() == 0 || run.save() == saved_bytes, "changed after {passed_check_count} checks");
                passed_check_count += 1 + passed_check_count / 2;
            }
        }
        uninterrupted.train_steps(run.step()).unwrap();
        assert!(run.save() == uninterrupted.save());
    });
}

#[test]
fn a_reverted_run_has_its_earlier_state_and_ends_in_the_same_one() {
    for_each_case(EXPERIMENT_IDS.iter().map(|&id| (id.to_string(), id)), |id| {
        let mut run = create_run(id, &get_fast_settings(id));
        let (total_steps, restore_step) = (run.total_steps(), run.total_steps() / 3);
        block_on(run.save_restore_point());
        run.train_steps(restore_step).unwrap();
        block_on(run.save_restore_point());
        let (earlier_bytes, earlier_metrics) = (run.save(), run.compute_metrics());
        run.train_steps(total_steps - restore_step).unwrap();
        block_on(run.save_restore_point());
        let final_bytes = run.save();

        let expected_error = Error::InvalidInput("there is no restore point at step 0".into());
        assert_eq!(block_on(run.revert_to_step(0)), Err(expected_error));
        block_on(run.revert_to_step(restore_step)).unwrap();
        assert!(run.save() == earlier_bytes);
        assert_eq!(run.compute_metrics(), earlier_metrics);
        run.train_steps(total_steps - restore_step).unwrap();
        assert!(run.save() == final_bytes);
    });
}
