//! The synthetic datasets and input scaling, checked against their definitions.

use std::{
    cell::RefCell,
    f64::consts::{PI, TAU},
};

use coherence_playground::{
    data::StandardScaler,
    datasets::{
        SyntheticDataset, dot_field::DotField, dot_strips::DotStripDataset, shifts::BinaryShiftDataset,
        sinusoids::SinusoidDataset,
    },
    math::statistics::compute_correlation,
};
use ndarray::{Array1, Axis, s};

use crate::support::{assert_close, create_test_rng};

const DOTS: DotStripDataset = DotStripDataset {
    patch_width: 10,
    gap: 4,
    density: 0.5,
    blur_std: 1.0,
    is_coherent: true,
    is_monocular: false,
    is_anticorrelated: false,
};
const SHIFTS: BinaryShiftDataset = BinaryShiftDataset {
    shifts: &[-1.0, 0.0, 1.0],
    density: 1.0 / 3.0,
    has_wrap_around: false,
    is_coherent: true,
    is_monocular: false,
};

fn convert_to_f64(pixels: &[f32]) -> Array1<f64> {
    pixels.iter().map(|&pixel| f64::from(pixel)).collect()
}

#[test]
fn unit_disparity_shifts_right_image_by_one_pixel() {
    let [left, right] = DOTS.render_strips(&[1.0; 10], &mut create_test_rng(1));
    assert_close(&convert_to_f64(&right[1..]), &convert_to_f64(&left[..left.len() - 1]), 1e-4);
}

#[test]
fn dot_strip_mean_and_variance_match_campbells_theorem() {
    let dataset = DotStripDataset { blur_std: 0.7, ..DOTS };
    let expected = [0.5 * 0.7 * TAU.sqrt(), 0.5 * 0.7 * PI.sqrt()];
    for image in dataset.render_strips(&[0.4; 20_000], &mut create_test_rng(2)) {
        let pixels = convert_to_f64(&image);
        assert_close(&[pixels.mean().unwrap(), pixels.var(0.0)], &expected, 0.015);
    }
}

#[test]
fn anticorrelated_images_have_correlation_minus_one() {
    let dataset = DotStripDataset { is_anticorrelated: true, ..DOTS };
    let [left, right] = dataset.render_strips(&[0.0; 10], &mut create_test_rng(3)).map(|image| convert_to_f64(&image));
    assert_close([&compute_correlation(left.view(), right.view())], [&-1.0], 1e-6);
}

#[test]
fn overlapping_patches_share_pixels() {
    let inputs = DotStripDataset { gap: -4, ..DOTS }.sample_batch(5, 2, &mut create_test_rng(4)).inputs;
    assert_eq!(inputs.slice(s![.., 0, 6..10]), inputs.slice(s![.., 1, 0..4]));
}

#[test]
fn modules_share_latents_only_when_coherent() {
    for (is_coherent, expected) in [(true, 1.0), (false, 0.0)] {
        let latents =
            DotStripDataset { is_coherent, ..DOTS }.sample_batch(4000, 2, &mut create_test_rng(5)).ground_truth;
        let actual = compute_correlation(latents.slice(s![0, 0, ..]), latents.slice(s![1, 0, ..]));
        assert_close([&actual], [&expected], 0.05);
    }
}

#[test]
fn shifted_copy_matches_ground_truth_shift() {
    let batch = BinaryShiftDataset { has_wrap_around: true, ..SHIFTS }.sample_batch(200, 1, &mut create_test_rng(6));
    for (row, shift) in batch.inputs.rows().into_iter().zip(&batch.ground_truth) {
        let mut expected = row.slice(s![..10]).to_vec();
        expected.rotate_right(shift.rem_euclid(10.0) as usize);
        assert_eq!(row.slice(s![10..]).to_vec(), expected);
    }
}

#[test]
fn bayes_accuracy_matches_independent_enumeration() {
    let two_shifts = BinaryShiftDataset { shifts: &[-1.0, 1.0], ..SHIFTS };
    for (dataset, expected) in [
        (BinaryShiftDataset { has_wrap_around: true, ..SHIFTS }, 0.9881),
        (SHIFTS, 0.9922),
        (BinaryShiftDataset { has_wrap_around: true, ..two_shifts }, 0.9908),
        (two_shifts, 0.9940),
        (BinaryShiftDataset { is_monocular: true, ..SHIFTS }, 1.0 / 3.0),
    ] {
        assert_close([&dataset.compute_bayes_accuracy()], [&expected], 5e-5);
    }
}

#[test]
fn sinusoid_cycle_count_equals_frequency() {
    let dataset = SinusoidDataset { frequency_count: 5, noise_std: 0.0, is_coherent: true, has_shared_phase: false };
    let batch = dataset.sample_batch(50, 1, &mut create_test_rng(7));
    for (row, frequency) in batch.inputs.rows().into_iter().zip(&batch.ground_truth) {
        let upward_crossing_count = (0..16).filter(|&x| row[x] < 0.0 && row[(x + 1) % 16] >= 0.0).count();
        assert_eq!(upward_crossing_count as f64, *frequency);
    }
}

#[test]
fn scaler_standardises_inputs_and_zeroes_constant_ones() {
    let inputs = DotStripDataset { is_monocular: true, ..DOTS }.sample_batch(300, 1, &mut create_test_rng(8)).inputs;
    let scaled = StandardScaler::fit(&inputs).transform(inputs).mapv(f64::from);
    assert_close(&scaled.mean_axis(Axis(0)).unwrap(), &[0.0; 20], 1e-6);
    assert_close(&scaled.var_axis(Axis(0), 0.0), [[1.0; 10], [0.0; 10]].as_flattened(), 1e-6);
}

#[test]
fn dot_field_equals_sum_of_gaussians_at_any_size() {
    const SHIFT: [f64; 2] = [0.6, -0.4];
    let configs = [(1.0, [34, 6]), (0.7, [28, 4]), (0.4, [3, 3]), (2.0, [9, 9]), (1.3, [41, 37])];
    for (blur_std, [width, height]) in configs {
        let dots = RefCell::new(Vec::new());
        let record_dot = |x, y| {
            dots.borrow_mut().push([x, y]);
            SHIFT
        };
        let field = DotField { density: 0.2, blur_std };
        let images = field.render_stereo_pair([width, height], record_dot, &mut create_test_rng(7));
        let evaluate_gaussian =
            |distance: f64| f64::from(distance.abs() <= 4.0 * blur_std) * (-0.5 * (distance / blur_std).powi(2)).exp();
        for (image, shift_fraction) in images.iter().zip([-0.5, 0.5]) {
            let expected = Array1::from_shape_fn(width * height, |pixel_index| {
                let x = (pixel_index % width) as f64 - SHIFT[0] * shift_fraction;
                let y = (pixel_index / width) as f64 - SHIFT[1] * shift_fraction;
                let evaluate_dot = |dot: &[f64; 2]| evaluate_gaussian(x - dot[0]) * evaluate_gaussian(y - dot[1]);
                dots.borrow().iter().map(evaluate_dot).sum::<f64>()
            });
            assert_close(&convert_to_f64(image), &expected, 5e-3);
        }
    }
}
