//! The GPU executor on the machine's default adapter. Without one, these tests fail.

use coherence_playground::{
    autodiff::{ConvolutionGeometry, Graph, Schedule, Tensor, reference::ReferenceInputs},
    backend::Device,
    error::Error,
};
use ndarray::Array2;

use crate::gpu_checks::GpuChecker;

fn run_on_gpu(check: impl AsyncFnOnce(GpuChecker)) {
    pollster::block_on(async { check(GpuChecker::open().await).await });
}

/// `SAMPLE_COUNT` sets the number of programs.
#[test]
fn random_programs_match_the_reference() {
    let program_count = std::env::var("SAMPLE_COUNT").map_or(4, |count| count.parse().unwrap());
    run_on_gpu(async |gpu| {
        for seed in 0..program_count {
            gpu.check_random_program(seed).await;
        }
    });
}

#[test]
fn convolutions_with_each_tiling_match_the_reference() {
    run_on_gpu(async |gpu| {
        for case in [
            (61, [28, 28, 1], [5, 2, 2], 8),
            (13, [14, 13, 8], [3, 2, 1], 19),
            (5, [6, 7, 37], [3, 1, 1], 36),
            (3, [50, 40, 3], [2, 3, 2], 5),
            (9, [9, 8, 12], [1, 2, 0], 16),
            (270, [1, 1, 264], [1, 1, 0], 1),
            (37, [1, 1, 1028], [1, 1, 0], 12),
            (70, [31, 30, 12], [3, 2, 1], 20),
            (7, [1, 1, 1], [1, 1, 1], 2),
        ] {
            gpu.check_convolution(case).await;
        }
    });
}

/// The biases, the ReLU and its mask are applied to vectors in the first case, and to sums of slices in the second.
#[test]
fn consecutive_layers_match_the_reference() {
    run_on_gpu(async |gpu| {
        for (example_count, input_shape, output_size) in [(40, [9, 9, 4], 4), (12, [2, 2, 64], 300)] {
            let geometry =
                ConvolutionGeometry { input_shape, kernel_size: 3, stride: 1, padding: 1, output_channel_count: 12 };
            let [height, width, channel_count] = input_shape;
            let shapes: [&[usize]; 3] = [
                &[example_count, height, width, channel_count],
                &geometry.weight_shape(),
                &[height * width * 12 + 1, output_size],
            ];
            gpu.check_gradients(&shapes, |x| x[0].convolve(x[1], geometry).relu().apply_dense(x[2] * 0.1)).await;
        }
    });
}

#[test]
fn matrix_products_match_the_reference() {
    run_on_gpu(async |gpu| {
        for [batch_size, row_count, inner_size, column_count] in [[1, 101, 530, 21], [3, 68, 12, 72], [1, 1, 9000, 1]] {
            let (left, right) = ([batch_size, row_count, inner_size], [batch_size, inner_size, column_count]);
            gpu.check_gradients(&[&left, &right], |x| x[0].matmul(x[1])).await;
            gpu.check_gradients(&[&left, &right], |x| x[1].transpose().matmul(x[0].transpose()).transpose()).await;
        }
    });
}

#[test]
fn large_reductions_slices_and_concatenations_match_the_reference() {
    run_on_gpu(async |gpu| {
        for (shape, axis) in [([2, 5003, 3], 1), ([70, 33, 12], 0), ([30, 7, 300], 2)] {
            gpu.check_gradients(&[&shape, &[shape[1], 1]], |x| {
                let values = (x[0] * x[1]).centre(axis) + x[0].max(axis);
                Tensor::concatenate(&[values.slice(axis, 3..50), values], axis)
            })
            .await;
        }
    });
}

#[test]
fn inverses_and_log_determinants_match_the_reference() {
    run_on_gpu(async |gpu| {
        for (matrix_count, size) in [(5, 2), (2, 33), (1, 270)] {
            gpu.check_elimination(matrix_count, size).await;
        }
    });
}

#[test]
fn extreme_arguments_match_the_reference() {
    run_on_gpu(async |gpu| gpu.check_extreme_arguments(1).await);
}

#[test]
fn vectorised_stages_match_the_reference() {
    run_on_gpu(async |gpu| {
        gpu.check_vectorised_expressions().await;
        gpu.check_vectorised_gather().await;
        gpu.check_extreme_arguments(1024).await;
    });
}

#[test]
fn results_do_not_depend_on_how_runs_are_divided_into_calls() {
    run_on_gpu(async |gpu| gpu.check_division_into_calls().await);
}

#[test]
fn a_stage_of_over_65535_workgroups_computes_every_value() {
    const LENGTH: usize = 64 * 65_535 + 70;
    let graph = Graph::default();
    let program = graph.build_program(&[graph.add_coordinates(&[LENGTH], 0)], &[]).unwrap();
    run_on_gpu(async |gpu| {
        let outputs = gpu.run_program(&program, &ReferenceInputs::default()).await.outputs;
        assert!(outputs.into_iter().eq((0..LENGTH).map(|index| index as f32)));
    });
}

#[test]
fn a_short_feed_is_an_error() {
    let graph = Graph::default();
    let schedule = Schedule::new(&graph.build_program(&[graph.read_feed(2, &[3])], &[]).unwrap());
    run_on_gpu(async |gpu| {
        let mut device = gpu.create_device(&ReferenceInputs::default()).await;
        let id = device.compile_schedule(&schedule).await.unwrap();
        let error = device.run_schedule(id, Array2::zeros((1, 4)).view()).await.err();
        assert_eq!(error, Some(Error::InvalidShape("a feed has 4 values, and the schedule reads 5".into())));
    });
}
