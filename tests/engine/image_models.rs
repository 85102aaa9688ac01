//! The model API on images.

use coherence_playground::{
    AugmentationKind, Dataset, Model, ModelConfig,
    fitting::Verdict,
    math::random::{Purpose, create_rng},
};
use ndarray::{Array3, Array4, Axis, s};
use rand::RngExt;

const SIDE: usize = 12;

/// Image `i` is a bar at a random position: horizontal if `i` is even, and otherwise vertical.
fn generate_bars(count: usize, seed: u32) -> Array3<u8> {
    let mut rng = create_rng(seed, Purpose::Training, 0);
    let mut images = Array3::zeros((count, SIDE, SIDE));
    for (index, mut image) in images.outer_iter_mut().enumerate() {
        let start = rng.random_range(4..7);
        image.slice_axis_mut(Axis(index % 2), (start..start + 2).into()).fill(rng.random_range(200..=255));
    }
    images
}

fn create_config(json: &str) -> ModelConfig {
    let config = ModelConfig::from_json(json).unwrap();
    ModelConfig {
        steps: config.steps.or(Some(2)),
        batch_size: Some(32),
        backend: Some(coherence_playground::backend::BackendChoice::Cpu),
        ..config
    }
}

#[test]
fn clusters_new_images_by_class_and_survives_a_file() {
    let config = create_config(r#"{ "clusterCount": 2, "outputSize": 1, "steps": 100 }"#);
    let model = config.fit_model(Dataset::from_images(generate_bars(300, 1))).unwrap();
    assert_eq!(model.metrics().verdict, Verdict::SharedSignal);
    let new_images = generate_bars(40, 2);
    let clusters = model.assign_clusters(&new_images, 0).unwrap();
    assert_eq!(clusters, [clusters[0], 1 - clusters[0]].repeat(20));

    let copy = Model::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(copy.encode_batch(&new_images, 0).unwrap(), model.encode_batch(&new_images, 0).unwrap());
    assert_eq!(copy.assign_clusters(&new_images, 0).unwrap(), clusters);
}

#[test]
fn every_form_of_the_same_images_gives_the_same_model() {
    let grey = generate_bars(12, 1);
    let add_channels = |count| {
        Array4::from_shape_fn(
            (12, SIDE, SIDE, count),
            |(i, y, x, channel)| if channel == 3 { 255 } else { grey[[i, y, x]] },
        )
    };
    let doubled = Array3::from_shape_fn((12, 2 * SIDE, 2 * SIDE), |(i, y, x)| grey[[i, y / 2, x / 2]]);
    let column_major = grey.t().as_standard_layout().into_owned().reversed_axes();
    let config = create_config(r#"{ "imageSize": 12, "heldOutFraction": 0 }"#);
    let expected = config.fit_model(Dataset::from_images(&grey)).unwrap().encode_batch(&grey, 0).unwrap();
    let forms: [coherence_playground::InputArray; 7] = [
        add_channels(1).into(),
        add_channels(3).into(),
        add_channels(4).into(),
        grey.mapv(f32::from).into(),
        grey.mapv(|value| f64::from(value) / 255.0).into(),
        doubled.into(),
        column_major.into(),
    ];
    for images in forms {
        let model = config.fit_model(Dataset::from_images(images.clone())).unwrap();
        assert_eq!(model.encode_batch(images, 0).unwrap(), expected);
    }
}

#[test]
fn only_colour_images_are_cropped_by_default() {
    for channel_count in [1, 3] {
        let images = Array4::from_shape_fn((8, SIDE, SIDE, channel_count), |(index, y, x, channel)| {
            (index * y + 9 * x + 20 * channel) as u8
        });
        let model = create_config("{}").fit_model(Dataset::from_images(images)).unwrap();
        let is_cropped = model.config().augmentations.iter().flatten().any(|each| each.kind == AugmentationKind::Crop);
        assert_eq!(is_cropped, channel_count == 3);
    }
}

#[test]
fn adjacent_patches_of_one_image_find_its_local_brightness() {
    let mut rng = create_rng(1, Purpose::Training, 0);
    let image = Array3::from_shape_fn((1, 240, 240), |(_, y, _)| (y / 2) as u8 + rng.random_range(0..100));
    let config = create_config(r#"{ "patchSize": 4, "outputSize": 1, "steps": 60 }"#);
    let model = config.fit_model(Dataset::from_images(&image)).unwrap();
    assert_eq!(model.input_shapes()[0], [4, 4, 1]);
    assert!(model.metrics().correlations[0] > 0.8, "{:?}", model.metrics());
}

#[test]
fn invalid_images_get_an_error_that_names_the_cause() {
    let get_error = |json, dataset| create_config(json).fit_model(dataset).unwrap_err().to_string();
    let images = generate_bars(8, 1);
    let mut with_nan = images.mapv(f32::from);
    with_nan[[5, 0, 0]] = f32::NAN;
    for (message, expected) in [
        (get_error("{}", Dataset::from_images(Array4::<u8>::zeros((8, 3, 12, 12)))), "not [8, 3, 12, 12]"),
        (get_error("{}", Dataset::from_images(Array3::<u8>::zeros((8, 0, 12)))), "not [8, 0, 12]"),
        (get_error("{}", Dataset::from_images(images.slice(s![..0, .., ..]))), "there are 0 images"),
        (get_error("{}", Dataset::from_images(with_nan)), "image 5 has the value NaN"),
        (get_error(r#"{ "patchSize": 6 }"#, Dataset::from_images(&images)), "at most 5"),
    ] {
        assert!(message.contains(expected), "{message}");
    }
    let model = create_config("{}").fit_model(Dataset::from_images(&images)).unwrap();
    let error = model.encode_batch(images.slice(s![.., 1.., ..]), 0).unwrap_err();
    assert!(error.to_string().contains("a height of 12"), "{error}");
}

#[test]
fn identical_images_and_single_pixels_give_finite_embeddings() {
    for images in [Array3::<u8>::zeros((20, 8, 8)), Array3::from_shape_fn((20, 1, 1), |(index, ..)| index as u8)] {
        let model = create_config(r#"{ "clusterCount": 3 }"#).fit_model(Dataset::from_images(&images)).unwrap();
        assert!(model.encode_batch(&images, 0).unwrap().iter().all(|value| value.is_finite()));
    }
}
