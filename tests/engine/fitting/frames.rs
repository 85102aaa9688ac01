//! Fits to video frames, the built-in film, its baselines and the recogniser.

use coherence_playground::{
    Dataset, Model, ModelConfig, NamedFrame, Verdict,
    datasets::film::{Film, FilmConfig, MAX_OBJECT_COUNT, OBJECT_NAMES},
    evaluation::{
        frame_baselines::FrameBaseline,
        named_frames::{FrameSplit, score_named_frames},
    },
    fitting::shuffle_image_indices,
    math::random::{Rng, sample_index},
};
use ndarray::{Array4, ArrayView4, Axis, array, s};
use rand::RngExt;

use super::support::{assert_error_contains, create_test_rng};

fn fit_frames(frames: ArrayView4<u8>, sequence_lengths: &[usize], json: &str) -> coherence_playground::Result<Model> {
    ModelConfig::from_json(json)?.fit_model(Dataset::from_frames(frames, sequence_lengths.into()))
}

fn sample_noise_frames(shape: (usize, usize, usize, usize), rng: &mut Rng) -> Array4<u8> {
    Array4::from_shape_simple_fn(shape, || rng.random())
}

/// Returns the frames and the labels of a short film.
fn render_short_film(side: usize) -> (Array4<u8>, Vec<usize>) {
    let film = Film::new(FilmConfig { object_count: 2, dwell_frame_count: 20 }, 1);
    (film.render_frames(side), film.list_labels())
}

#[test]
fn the_defaults_learn_the_objects_of_the_film_and_reject_what_is_new() {
    let film = Film::new(FilmConfig::DEFAULT, 1);
    let (frames, labels) = (film.render_frames(32), film.list_labels());
    let split = FrameSplit::new(&labels);
    let [training, test] = [&split.training, &split.test].map(|indices| frames.select(Axis(0), indices));
    let mut model = fit_frames(training.view(), &[], "{}").unwrap();
    assert_eq!(model.metrics().verdict, Verdict::SharedSignal);
    let accuracy = split.score_features(model.encode_batch(&frames, 0).unwrap().view(), &labels);
    assert!(accuracy >= 0.95, "{accuracy}");
    for baseline in [FrameBaseline::Pixels, FrameBaseline::SlowFeatures, FrameBaseline::TraceRule] {
        let features = baseline.compute_features(training.view(), &[], frames.view(), 5, 1);
        let accuracy = split.score_features(features.view(), &labels);
        assert!(accuracy < 0.5, "{baseline:?}: {accuracy}");
    }

    // The last object has no name.
    let named_frames = Vec::from_iter((0..4).map(|label| NamedFrame {
        index: labels.iter().position(|&each| each == label).unwrap(),
        name: OBJECT_NAMES[label].into(),
    }));
    model.name_frames(&training, &named_frames).unwrap();
    assert_eq!(model.frame_names(), &OBJECT_NAMES[..4]);
    let recognitions = model.recognise_frames(&test).unwrap();
    let expected_labels = split.test.iter().map(|&index| Some(labels[index]).filter(|&label| label < 4));
    let correct_count = recognitions.iter().zip(expected_labels).filter(|(each, label)| each.label == *label).count();
    assert!(correct_count as f64 > 0.9 * recognitions.len() as f64, "{correct_count}");

    let noise = sample_noise_frames((20, 32, 32, 3), &mut create_test_rng(1));
    let blanks = Array4::from_shape_fn((18, 32, 32, 3), |(index, ..)| 15 * index as u8);
    let novel = Film::from_object(OBJECT_NAMES.len() - 1, 60, 1).render_frames(32);
    for (frames, min_rejected_count) in [(noise, 20), (blanks, 18), (novel, 30)] {
        let mut recognitions = model.recognise_frames(&frames).unwrap();
        recognitions.retain(|each| each.label.is_none() && each.confidence < 0.5);
        assert!(recognitions.len() >= min_rejected_count, "{} of {:?}", recognitions.len(), frames.dim());
    }
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
}

#[test]
fn a_film_is_seeded_and_looks_the_same_at_any_size() {
    let config = FilmConfig { object_count: MAX_OBJECT_COUNT, dwell_frame_count: 2 };
    let film = Film::new(config, 1);
    let frames = film.render_frames(16);
    assert_eq!(frames, Film::new(config, 1).render_frames(16));
    assert_ne!(frames, Film::new(config, 2).render_frames(16));
    for (index, frame) in frames.outer_iter().enumerate() {
        let large = film.render_frame(index, 64).mapv(f64::from);
        let reduced = large.exact_chunks((4, 4, 1)).into_iter().map(|block| block.sum() / 16.0);
        let error: f64 = reduced.zip(frame).map(|(mean, &value)| (mean - f64::from(value)).abs()).sum();
        assert!(error < 4.0 * frame.len() as f64, "frame {index}");
    }
    for seed in 0..20 {
        let labels = Film::new(config, seed).list_labels();
        assert!(labels.chunk_by(|a, b| a == b).all(|appearance| appearance.len() == 2));
        assert_eq!(FrameSplit::new(&labels).training, Vec::from_iter(0..labels.len() * 6 / 10));
    }
}

#[test]
fn named_frames_are_scored_on_the_end_of_each_object() {
    let split = FrameSplit::new(&[[1; 10], [0; 10]].concat());
    assert_eq!(split.training, [0, 1, 2, 3, 4, 5, 10, 11, 12, 13, 14, 15]);
    assert_eq!(split.test, [7, 8, 9, 17, 18, 19]);
    let features = array![[0.0], [10.0], [4.0], [6.0], [7.0], [9.0]];
    assert_eq!(score_named_frames(features.view(), &[0, 1, 0, 0, 1, 1], &[0, 1], &[2, 3, 4, 5]), 0.75);
}

#[test]
fn the_baselines_find_a_slow_pattern_that_pixels_miss() {
    // The label shows faintly in the lower half, and the upper half flickers.
    let rng = &mut create_test_rng(1);
    let labels = Vec::from_iter((0..1000).map(|index| index / 100 % 2));
    let mut frames = sample_noise_frames((labels.len(), 2, 2, 1), rng);
    for (mut frame, &label) in frames.outer_iter_mut().zip(&labels) {
        frame.slice_mut(s![1, .., ..]).mapv_inplace(|noise| 70 * label as u8 + noise / 32);
    }
    let split = FrameSplit::new(&labels);
    let [pixels, slow_features, trace_rule] =
        [FrameBaseline::Pixels, FrameBaseline::SlowFeatures, FrameBaseline::TraceRule].map(|baseline| {
            let features = baseline.compute_features(frames.slice(s![..600, .., .., ..]), &[], frames.view(), 1, 1);
            split.score_features(features.view(), &labels)
        });
    assert!(pixels < 0.8 && slow_features > 0.99 && trace_rule > pixels, "{pixels} {slow_features} {trace_rule}");
}

#[cfg(feature = "playground")]
#[test]
fn pairs_stay_within_the_lag_and_in_one_sequence_and_avoid_held_out_frames() {
    for seed in 0..40 {
        let rng = &mut create_test_rng(seed);
        let mut lengths = Vec::from_iter((0..sample_index(rng, 8)).map(|_| 1 + sample_index(rng, 40)));
        lengths.push(20);
        let sequence_indices = Vec::from_iter((0..lengths.len()).flat_map(|index| vec![index; lengths[index]]));
        let frames = sample_noise_frames((sequence_indices.len(), 4, 4, 1), rng);
        let max_lag = [None, Some(0), Some(3), Some(1000)][seed as usize % 4];
        let config = ModelConfig { max_lag, held_out_fraction: Some(0.3), steps: Some(0), ..Default::default() };
        let mut trainer = pollster::block_on(config.create_trainer(Dataset::from_frames(&frames, lengths))).unwrap();
        let model = pollster::block_on(trainer.read_model()).unwrap();

        let pairs = trainer.sample_frame_pairs(3000, rng);
        assert!(pairs.iter().all(|&[a, b]| sequence_indices[a] == sequence_indices[b]), "seed {seed}");
        assert!(pairs.iter().all(|[a, b]| (a == b) == (max_lag == Some(0))), "seed {seed}");
        let used_indices = Vec::from_iter(std::collections::BTreeSet::from_iter(pairs.concat()));
        assert_eq!(used_indices.len(), model.metrics().training_count, "seed {seed}");
        assert!(used_indices.len() + model.metrics().test_count <= sequence_indices.len(), "seed {seed}");
        let get_rank = |index| used_indices.binary_search(index).unwrap();
        assert!(pairs.iter().all(|[a, b]| Some(get_rank(a).abs_diff(get_rank(b))) <= model.config().max_lag));
    }
}

#[cfg(feature = "playground")]
#[test]
fn cuts_are_detected_and_the_lag_follows_the_frame_rate() {
    let fit_pairing = |frames: &Array4<u8>, json: &str| {
        let config = ModelConfig::from_json(json).unwrap();
        let trainer = pollster::block_on(config.create_trainer(Dataset::from_frames(frames, Vec::new())));
        trainer.unwrap().get_frame_pairing().unwrap()
    };
    let (film, _) = render_short_film(16);
    assert_eq!(fit_pairing(&film, "{}").shot_lengths, [20; 20]);
    assert_eq!(fit_pairing(&film, r#"{ "maxLag": 5, "detectCuts": true }"#).shot_lengths, [20; 20]);
    assert_eq!(fit_pairing(&film, r#"{ "maxLag": 5 }"#).shot_lengths, [400]);

    // A camera that repeats each frame has no cuts, and nor has a flash.
    let mut clip = Film::from_object(1, 800, 1).render_frames(16);
    clip.index_axis_mut(Axis(0), 99).fill(255);
    let repeated = clip.select(Axis(0), &Vec::from_iter((0..4000).map(|index| index / 5)));
    let [fast, slow] = [&clip, &repeated].map(|frames| fit_pairing(frames, "{}"));
    assert_eq!([fast.shot_lengths, slow.shot_lengths], [[800], [4000]]);
    assert!((3 * fast.max_lag..7 * fast.max_lag).contains(&slow.max_lag), "{} {}", fast.max_lag, slow.max_lag);
}

#[test]
fn shuffled_frames_share_no_signal() {
    let (frames, _) = render_short_film(16);
    let shuffled = frames.select(Axis(0), &shuffle_image_indices(frames.dim().0, 1));
    let model = fit_frames(shuffled.view(), &[], r#"{ "steps": 100, "heldOutFraction": 0.3 }"#).unwrap();
    assert_eq!(model.metrics().verdict, Verdict::NoSharedSignal);
}

#[test]
fn a_model_s_config_reproduces_it_and_its_embeddings_have_unit_length() {
    let (frames, _) = render_short_film(16);
    let frames = frames.slice(s![.., ..9, .., ..]);
    for objective in ["infoNce", "imax", "vicreg", "byol", "dino", "discreteImax"] {
        let json = format!(r#"{{ "objective": "{objective}", "steps": 3, "clusterCount": 2 }}"#);
        let model = fit_frames(frames, &[], &json).unwrap();
        assert_eq!(model.config().fit_model(Dataset::from_frames(frames, Vec::new())).unwrap(), model);
        let copy = Model::from_bytes(&model.to_bytes()).unwrap();
        let embeddings = copy.encode_batch(frames, 0).unwrap();
        assert!(embeddings.rows().into_iter().all(|row| (row.dot(&row) - 1.0).abs() < 1e-5), "{objective}");
        assert_eq!(copy.assign_clusters(frames, 0), model.assign_clusters(frames, 0));
    }
}

#[test]
fn tiny_and_constant_videos_give_finite_results() {
    for shape @ (frame_count, ..) in [(4, 1, 1, 1), (16, 3, 40, 3), (17, 9, 9, 4), (50, 8, 8, 1)] {
        for frames in [Array4::zeros(shape), sample_noise_frames(shape, &mut create_test_rng(1))] {
            let mut model = fit_frames(frames.view(), &[], r#"{ "steps": 2 }"#).unwrap();
            assert!(model.encode_batch(&frames, 0).unwrap().iter().all(|value| value.is_finite()));
            for baseline in [FrameBaseline::SlowFeatures, FrameBaseline::TraceRule] {
                let features = baseline.compute_features(frames.view(), &vec![1; frame_count], frames.view(), 3, 1);
                assert!(features.iter().all(|value| value.is_finite()), "{baseline:?} {shape:?}");
            }
            if frame_count >= 16 {
                model.name_frames(&frames, &[NamedFrame { index: 0, name: "a".into() }]).unwrap();
                let recognitions = Model::from_bytes(&model.to_bytes()).unwrap().recognise_frames(&frames).unwrap();
                assert!(recognitions.iter().all(|each| (0.0..=1.0).contains(&each.confidence)), "{shape:?}");
            }
        }
    }
}

#[test]
fn invalid_frames_and_names_are_refused_with_their_cause() {
    let frames = sample_noise_frames((20, 4, 4, 1), &mut create_test_rng(1));
    let take_frames = |count: usize| frames.slice(s![..count, .., .., ..]);
    assert_error_contains(fit_frames(take_frames(3), &[], "{}"), "there are 3 frames");
    assert_error_contains(fit_frames(frames.view(), &[10, 9], "{}"), "add up to 19");
    assert_error_contains(fit_frames(frames.view(), &[1; 20], "{}"), "no two training frames are in one sequence");
    assert_error_contains(fit_frames(frames.view(), &[], r#"{ "patchSize": 1 }"#), "but not to frames");

    let mut model = fit_frames(frames.view(), &[], r#"{ "steps": 1 }"#).unwrap();
    let name_frame = |index| [NamedFrame { index, name: "cup".into() }];
    assert_error_contains(model.name_frames(&frames, &[]), "must be named, not 0");
    assert_error_contains(model.name_frames(&frames, &name_frame(20)), "\"cup\" names frame 20");
    assert_error_contains(model.name_frames(take_frames(3), &name_frame(0)), "at least 16 frames");
    assert_error_contains(model.recognise_frames(&frames), "no named frames");
}
