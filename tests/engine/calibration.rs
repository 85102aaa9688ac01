//! The rule of `auto`, on injected timings, and the workloads that calibration times.

use coherence_playground::backend::{
    BackendKind,
    calibration::{Calibration, StageCost},
    select_faster_backend,
    workload::{Evaluation, measure_run_seconds},
};
use pollster::block_on;
use proptest::prelude::*;

/// A convolutional network, which the CPU of [`create_calibration`] trains in 20 s.
const CONVOLUTIONAL_COST: StageCost = StageCost { step_count: 1000, multiply_add_count: 4e8, instruction_count: 100 };

/// A GPU with 10 times the throughput of its CPU.
fn create_calibration() -> Calibration {
    Calibration {
        adapter: "test adapter".into(),
        cpu_seconds_per_multiply_add: 5e-11,
        gpu_seconds_per_multiply_add: 5e-12,
        gpu_seconds_per_access: 2e-11,
        gpu_seconds_per_instruction: 1e-5,
        gpu_seconds_per_dispatch: 2e-5,
        gpu_read_back_seconds: 0.002,
        gpu_start_up_seconds: 1.0,
    }
}

fn select_kind(calibration: &Calibration, cost: StageCost) -> BackendKind {
    select_faster_backend(Some(calibration), &[cost], 1).kind
}

#[test]
fn a_fast_gpu_is_selected_and_the_reason_gives_both_predictions() {
    let report = select_faster_backend(Some(&create_calibration()), &[CONVOLUTIONAL_COST], 1);
    assert_eq!(report.kind, BackendKind::Gpu);
    assert_eq!(report.reason, "timings of this machine predict 20.0 s of training on the CPU and 3.0 s on the GPU");
}

#[test]
fn parallel_jobs_share_the_gpu_but_not_a_core() {
    let calibration = Calibration { gpu_seconds_per_multiply_add: 1.5e-11, ..create_calibration() };
    let kinds = [1, 2, 4].map(|count| select_faster_backend(Some(&calibration), &[CONVOLUTIONAL_COST], count).kind);
    assert_eq!(kinds, [BackendKind::Gpu, BackendKind::Gpu, BackendKind::Cpu]);
}

#[test]
fn each_slow_timing_alone_selects_the_cpu() {
    let fast = create_calibration;
    for calibration in [
        Calibration { cpu_seconds_per_multiply_add: 5e-12, ..fast() },
        Calibration { gpu_seconds_per_multiply_add: 5e-11, ..fast() },
        Calibration { gpu_seconds_per_instruction: 2e-4, ..fast() },
        Calibration { gpu_read_back_seconds: 0.3, ..fast() },
        Calibration { gpu_start_up_seconds: 15.0, ..fast() },
    ] {
        assert_eq!(select_kind(&calibration, CONVOLUTIONAL_COST), BackendKind::Cpu, "{calibration:?}");
    }
}

#[test]
fn many_tiny_steps_or_a_missing_calibration_select_the_cpu() {
    let cost = StageCost { step_count: 1_000_000, multiply_add_count: 1e6, instruction_count: 40 };
    assert_eq!(select_kind(&create_calibration(), cost), BackendKind::Cpu);
    assert_eq!(select_faster_backend(None, &[CONVOLUTIONAL_COST], 1).kind, BackendKind::Cpu);
}

#[test]
fn a_calibration_needs_positive_finite_durations() {
    assert!(create_calibration().is_valid());
    for gpu_seconds_per_access in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(!Calibration { gpu_seconds_per_access, ..create_calibration() }.is_valid());
    }
}

#[test]
fn the_relative_error_covers_the_objective_and_the_gradient() {
    let create_evaluation = |objective, last_value| Evaluation { objective, gradient: vec![3.0, last_value] };
    let expected = create_evaluation(1.0, 4.0);
    assert_eq!(create_evaluation(1.0, 4.0).compute_relative_error(&expected), 0.0);
    assert_eq!(create_evaluation(2.0, 4.0).compute_relative_error(&expected), 0.5);
    assert_eq!(create_evaluation(1.0, 9.0).compute_relative_error(&expected), 1.0);
    assert!(create_evaluation(1.0, f64::NAN).compute_relative_error(&expected).is_nan());
}

#[test]
fn a_measurement_ends_if_the_clock_does_not_advance() {
    assert_eq!(block_on(measure_run_seconds(&|| 0.0, 0.03, 0.0, async |_| Ok(()))).unwrap(), 0.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_measurement_recovers_the_duration_of_one_run(run_seconds in 1e-6..2.0_f64, overhead_seconds in 0.0..0.2) {
        let time = std::cell::Cell::new(0.0);
        let run = async |run_count| {
            time.set(time.get() + overhead_seconds + run_seconds * run_count as f64);
            Ok(())
        };
        let seconds = block_on(measure_run_seconds(&|| time.get(), 0.03, overhead_seconds, run)).unwrap();
        prop_assert!((seconds / run_seconds - 1.0).abs() < 1e-6);
    }

    #[test]
    fn a_longer_schedule_never_moves_from_the_gpu_to_the_cpu(
        step_count in 1..10_000_usize,
        multiply_add_count in 1e5..1e9,
        instruction_count in 1..1000_usize,
    ) {
        let [short, long] = [step_count, 2 * step_count].map(|step_count| {
            select_kind(&create_calibration(), StageCost { step_count, multiply_add_count, instruction_count })
        });
        prop_assert!(short == BackendKind::Cpu || long == BackendKind::Gpu);
    }
}
