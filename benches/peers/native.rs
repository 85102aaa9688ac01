//! This project's native entry in the comparison with other frameworks. `programs.ts` runs it, and defines its input and
//! output. With no arguments, it measures the core's peak instead.

use std::{hint::black_box, io::Read, time::Instant};

use coherence_playground::{backend::workload::Workload, playground::benchmark::Benchmark};
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use pollster::block_on;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    batch_shape: Vec<usize>,
    kernel_sizes: Vec<usize>,
    layer_sizes: Vec<usize>,
    gradient_length: usize,
    round_count: usize,
    min_round_duration_ms: f64,
}

/// Calls `run` repeatedly for at least `min_duration_ms`, and returns the mean milliseconds per call.
fn time_calls(min_duration_ms: f64, mut run: impl FnMut()) -> f64 {
    let (start, mut call_count) = (Instant::now(), 0.0);
    loop {
        run();
        call_count += 1.0;
        let duration_ms = 1000.0 * start.elapsed().as_secs_f64();
        if duration_ms >= min_duration_ms {
            return duration_ms / call_count;
        }
    }
}

/// Returns the GFLOP/s of independent multiply-adds on vectors like `factor`, as the maximum of many short rounds.
#[inline(always)]
fn measure_peak<S: Simd, V: SimdFloat<S>>(factor: V) -> f64 {
    const ITERATION_COUNT: usize = 100_000;
    const SUM_COUNT: usize = 12;
    let mut min_seconds = f64::INFINITY;
    for _ in 0..200 {
        let start = Instant::now();
        let (mut sums, factor) = black_box(([factor; SUM_COUNT], factor));
        for _ in 0..ITERATION_COUNT {
            for sum in &mut sums {
                *sum = sum.mul_add(factor, factor);
            }
        }
        black_box(sums);
        min_seconds = min_seconds.min(start.elapsed().as_secs_f64());
    }
    (2 * V::LEN * SUM_COUNT * ITERATION_COUNT) as f64 / min_seconds / 1e9
}

#[inline(always)]
fn measure_peaks<S: Simd>(simd: S) -> [f64; 2] {
    [measure_peak(f32x4::splat(simd, 0.5)), measure_peak(S::f32s::splat(simd, 0.5))]
}

fn main() {
    let Some(request) = std::env::args().nth(1) else {
        let [narrow, widest] = dispatch!(Level::new(), simd => measure_peaks(simd));
        return println!("{}", json!({ "narrow": narrow, "widest": widest }));
    };
    let request: Request = serde_json::from_str(&request).unwrap();
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    let Request { batch_shape, kernel_sizes, layer_sizes, .. } = &request;
    let workload = Workload { name: "", batch_shape, kernel_sizes, layer_sizes };
    let mut benchmark = block_on(Benchmark::create(workload, &bytemuck::pod_collect_to_vec(&bytes), None)).unwrap();
    let mut evaluate = || block_on(benchmark.evaluate_objective(1)).unwrap();
    let evaluation = evaluate();
    let (objective, gradient) = (evaluation.objective, &evaluation.gradient[..request.gradient_length]);
    let time_round = |_| time_calls(request.min_round_duration_ms, || drop(evaluate()));
    let durations_ms = Vec::from_iter((0..request.round_count).map(time_round));
    println!("{}", json!({ "objective": objective, "gradient": gradient, "durationsMs": durations_ms }));
}
