//! View samplers and augmentations, through the reference implementation of resampling.

use coherence_playground::{
    autodiff::{Graph, reference::ReferenceInputs},
    data::{Augmentation, AugmentationKind, ViewSampler, ViewSource},
    math::random::{Purpose, create_rng},
};
use ndarray::{Array4, s};

const SHAPE: [usize; 3] = [8, 12, 3];

/// One image whose value is `row * 12 + column + 50 * channel`.
fn create_image() -> Array4<u8> {
    Array4::from_shape_fn((1, 8, 12, 3), |(_, row, column, channel)| (row * 12 + column + 50 * channel) as u8)
}

/// Returns both views of the image, on the scale of its bytes.
fn sample_pair(sampler: ViewSampler, augmentations: &[Augmentation], view_shape: [usize; 3], seed: u32) -> Array4<f64> {
    let source = ViewSource::from_images(create_image().into(), sampler, augmentations.to_vec());
    let mut inputs = ReferenceInputs { data: source.data.clone(), ..Default::default() };
    source.sample_views(&[0], &mut create_rng(seed, Purpose::Batch, 0), &mut inputs.feed);
    let graph = Graph::default();
    let program = graph.build_program(&[source.read_views(&graph, 0, 2, &view_shape) * 255.0], &[]).unwrap();
    let [height, width, channel_count] = view_shape;
    Array4::from_shape_vec((2, height, width, channel_count), inputs.evaluate_outputs(&program)).unwrap()
}

fn compute_max_difference(pair: &Array4<f64>, view: usize, expected: ndarray::ArrayView3<u8>) -> f64 {
    (&pair.slice(s![view, .., .., ..]) - &expected.mapv(f64::from)).fold(0.0, |max, x| x.abs().max(max))
}

#[test]
fn each_augmentation_changes_the_image_unless_its_strength_is_zero() {
    use AugmentationKind::*;
    let image = create_image();
    for kind in [
        Crop, Shift, Rotate, Scale, Aspect, Shear, Flip, Warp, Gamma, Brightness, Contrast, Colour, Greyscale, Noise,
        Mask,
    ] {
        let compute_change = |strength| {
            let pair = sample_pair(ViewSampler::Augmented, &[Augmentation::new(kind, strength)], SHAPE, 1);
            compute_max_difference(&pair, 0, image.slice(s![0, .., .., ..]))
        };
        assert!(compute_change(0.0) < 1e-3, "{kind:?}");
        assert!(compute_change(kind.max_strength()) > 1.0, "{kind:?}");
    }
}

#[test]
fn flip_of_one_view_mirrors_only_that_view() {
    let flip = Augmentation { view: Some(1), ..Augmentation::new(AugmentationKind::Flip, 1.0) };
    let (pair, image) = (sample_pair(ViewSampler::Augmented, &[flip], SHAPE, 1), create_image());
    assert!(compute_max_difference(&pair, 0, image.slice(s![0, .., .., ..])) < 1e-3);
    assert!(compute_max_difference(&pair, 1, image.slice(s![0, .., ..;-1, ..])) < 1e-3);
}

#[test]
fn adjacent_patches_are_side_by_side_and_inside_the_image() {
    for seed in 0..20 {
        let pair = sample_pair(ViewSampler::AdjacentPatches { patch_size: 4, gap: 2 }, &[], [4, 4, 3], seed);
        let corners = [0, 1].map(|view| pair[[view, 0, 0, 0]].round() as usize);
        assert_eq!(corners[0].abs_diff(corners[1]), 6);
        for (view, corner) in corners.into_iter().enumerate() {
            let (row, column) = (corner / 12, corner % 12);
            let image = create_image();
            assert!(
                compute_max_difference(&pair, view, image.slice(s![0, row..row + 4, column..column + 4, ..])) < 1e-3
            );
        }
    }
}
