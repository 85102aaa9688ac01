//! Sequence lengths, held-out blocks and lagged pairs.

use coherence_playground::{
    autodiff::{Graph, reference::ReferenceInputs},
    data::{LagSampler, SequenceSplit, ViewSampler, ViewSource, locate_sequences},
    math::random::{Purpose, create_rng, sample_index},
};
use ndarray::{ArcArray2, Array4};

#[test]
fn sequence_lengths_must_be_positive_and_add_up_to_the_step_count() {
    assert_eq!(locate_sequences(&[2, 3], 5).unwrap(), [0..2, 2..5]);
    assert_eq!(locate_sequences(&[], 5), locate_sequences(&[5], 5));
    for (lengths, expected) in [(&[2, 2][..], "add up to 4"), (&[5, 0], "[1]\" is 0"), (&[usize::MAX, 6], "add up to")]
    {
        assert!(locate_sequences(lengths, 5).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn pairs_stay_in_one_sequence_and_the_parts_of_a_split_share_no_step() {
    for seed in 0..300 {
        let rng = &mut create_rng(seed, Purpose::Training, 0);
        let max_length = [5, 40, 600][seed as usize % 3];
        let lengths = Vec::from_iter((0..=sample_index(rng, 8)).map(|_| 1 + sample_index(rng, max_length)));
        let step_count = lengths.iter().sum();
        let sequences = locate_sequences(&lengths, step_count).unwrap();
        let [window_size, min_lag, lag_span, block_length] = [(); 4].map(|()| 1 + sample_index(rng, 6));
        let split = SequenceSplit::hold_out_blocks(&sequences, sample_index(rng, 10) as f64 / 10.0, block_length);
        let lags = min_lag..=min_lag + lag_span - 1;
        let (sampler, example_ranges) = LagSampler::new(&split, window_size, lags.clone(), rng);

        let mut part_indices = vec![None; step_count];
        for (part_index, examples) in example_ranges.into_iter().enumerate() {
            for index in examples.map(|index| index as u32) {
                for [a, b] in [sampler.sample_pair(index, rng), sampler.get_fixed_pair(index)] {
                    assert!(lags.contains(&a.abs_diff(b)), "seed {seed}");
                    let steps = a.min(b)..a.max(b) + window_size;
                    assert!(sequences.iter().any(|each| each.start <= steps.start && steps.end <= each.end));
                    steps.for_each(|step| assert_eq!(*part_indices[step].get_or_insert(part_index), part_index));
                }
            }
        }
    }
}

#[test]
fn short_sequences_are_held_out_whole() {
    let sequences = locate_sequences(&[70; 100], 7000).unwrap();
    let SequenceSplit { training, validation, test } = SequenceSplit::hold_out_blocks(&sequences, 0.2, 10);
    assert_eq!([training.len(), validation.len(), test.len()], [80, 10, 10]);
    assert!([training, validation, test].concat().iter().all(|segment| sequences.contains(segment)));
}

#[test]
fn adjacent_views_show_the_steps_of_the_sampled_pair() {
    let split = SequenceSplit::hold_out_blocks(&locate_sequences(&[], 50).unwrap(), 0.0, 1);
    let create_batch_rng = || create_rng(1, Purpose::Batch, 0);
    let (pairs, _) = LagSampler::new(&split, 3, 5..=9, &mut create_batch_rng());
    let [a, b] = pairs.sample_pair(7, &mut create_batch_rng()).map(|step| step as f64);
    let read_views = |source: ViewSource, view_shape: &[usize]| {
        let mut inputs = ReferenceInputs { data: source.data.clone(), ..Default::default() };
        source.sample_views(&[7], &mut create_batch_rng(), &mut inputs.feed);
        let graph = Graph::default();
        inputs.evaluate_outputs(&graph.build_program(&[source.read_views(&graph, 0, 2, view_shape)], &[]).unwrap())
    };

    let frames = Array4::from_shape_fn((50, 1, 1, 1), |(step, ..)| step as u8);
    let sampler = ViewSampler::AdjacentFrames { pairs: pairs.clone() };
    let pixels = read_views(ViewSource::from_images(frames.into(), sampler, Vec::new()), &[1, 1, 1]);
    assert_eq!(Vec::from_iter(pixels.iter().map(|pixel| (255.0 * pixel).round())), [a, b]);

    let series = ArcArray2::from_shape_fn((50, 2), |(step, _)| step as f32);
    for stride in [1, 2] {
        let windows = read_views(ViewSource::from_series(series.clone(), stride, pairs.clone()), &[4]);
        assert_eq!(windows, [a, b].map(|start| [0, 0, stride, stride].map(|offset| start + offset as f64)).concat());
    }
}
