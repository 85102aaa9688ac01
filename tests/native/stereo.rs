//! Pairs as people photograph them: alignment, eye order, confidence and exports. `benches/stereo` has the full sweeps.

use std::{fs, io::Cursor};

use coherence_playground::{
    backend::BackendChoice,
    data::ByteImage,
    datasets::image_file::decode_image_file,
    math::vectors::RowMajorMatrix,
    playground::{
        inputs::{InputData, UserInputs},
        spec::RunOptions,
    },
    stereo::{AlignedPair, AlignmentConfig, Misalignment, SparseMatch, StereoPair, file_formats::encode_disparity_png},
};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::{BlockingRun, create_proptest_config, create_test_rng, get_spec, parse_query, train_run};

const AUTOMATIC: AlignmentConfig =
    AlignmentConfig { search_range: [0, 64], adapts_range: true, adapts_order: true, adapts_rows: true };
/// Of the motorcycle at half its size.
const SIZE: [usize; 2] = [370, 250];

/// Returns the left and right images of the motorcycle, at half their size.
fn load_motorcycle() -> [ByteImage; 2] {
    ["left", "right"].map(|name| {
        let path = format!("{}/data/motorcycle-{name}.png", env!("CARGO_MANIFEST_DIR"));
        let image = decode_image_file(&fs::read(path).unwrap()).unwrap();
        ByteImage::from_channels(&image.resize_region([0..740, 0..500], SIZE))
    })
}

/// Returns where `position` moves to under a clockwise turn of `degrees` and a `zoom` about the centre, then a `shift`.
fn move_point(position: [f32; 2], shift: [f32; 2], degrees: f32, zoom: f32) -> [f32; 2] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let [u, v] = [0, 1].map(|axis| position[axis] - SIZE[axis] as f32 / 2.0);
    let turned = [cos * u - sin * v, sin * u + cos * v];
    [0, 1].map(|axis| SIZE[axis] as f32 / 2.0 + zoom * turned[axis] + shift[axis])
}

/// Applies [`move_point`] to the greyscale `image`, with bilinear interpolation.
fn move_image(image: &ByteImage, shift: [f32; 2], degrees: f32, zoom: f32) -> ByteImage {
    ByteImage::from_channels(&[RowMajorMatrix::from_fn(SIZE[1], SIZE[0], |y, x| {
        let [x, y] = move_point([x as f32 - shift[0], y as f32 - shift[1]], [0.0; 2], -degrees, zoom.recip());
        let weigh_corner = |[corner_x, corner_y]: [f32; 2]| {
            let is_inside = (0.0..SIZE[0] as f32).contains(&corner_x) && (0.0..SIZE[1] as f32).contains(&corner_y);
            let pixel = if is_inside { image.get_colour(corner_x as usize, corner_y as usize)[0] } else { 0 };
            f32::from(pixel) * (1.0 - (x - corner_x).abs()) * (1.0 - (y - corner_y).abs())
        };
        (0..4).map(|corner| weigh_corner([x.floor() + (corner % 2) as f32, y.floor() + (corner / 2) as f32])).sum()
    })])
}

fn build_inputs(left: &ByteImage, right: &ByteImage) -> UserInputs {
    let images = [("left", left), ("right", right)];
    UserInputs(images.into_iter().map(|(name, image)| (name.into(), InputData::Image(image.clone()))).collect())
}

fn train_run_on(left: &ByteImage, right: &ByteImage, query: &str) -> BlockingRun {
    let options = RunOptions { user_inputs: build_inputs(left, right), ..BackendChoice::Cpu.into() };
    let mut run =
        BlockingRun::create("photos", &parse_query(&format!("steps=400&cases=4000{query}")), options).unwrap();
    run.train_steps(run.total_steps()).unwrap();
    run
}

fn align_images(left: &ByteImage, right: &ByteImage, config: AlignmentConfig) -> AlignedPair {
    AlignedPair::new(StereoPair::from_images(left, right).unwrap(), config)
}

/// Returns the disparities in a 16-bit PNG, converted by its text chunks.
fn decode_disparity_png(file: &[u8]) -> Vec<f32> {
    let reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let [scale, offset] = ["scale", "offset"].map(|keyword| {
        let chunk = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
        chunk.unwrap().text.parse::<f32>().unwrap()
    });
    let image = image::load_from_memory(file).unwrap();
    image.as_luma16().unwrap().iter().map(|&sample| f32::from(sample) / scale + offset).collect()
}

#[test]
fn moved_and_reversed_pair_gives_the_disparities_of_the_rectified_one() {
    let [left, right] = load_motorcycle();
    let mut run = train_run_on(&left, &right, "");
    let rectified = run.predict_images(&build_inputs(&left, &right)).unwrap();
    for (shift, degrees, zoom, is_reversed) in [([50.0, 12.0], 3.0, 0.97, false), ([-50.0, -7.5], -2.0, 1.03, true)] {
        let moved = move_image(&right, shift, degrees, zoom);
        let inputs = if is_reversed { build_inputs(&moved, &left) } else { build_inputs(&left, &moved) };
        let estimates = run.predict_images(&inputs).unwrap();
        let errors = Vec::from_iter(estimates.iter().zip(&rectified).enumerate().filter_map(
            |(index, (estimate, disparity))| {
                let [x, y] = [index % SIZE[0], index / SIZE[0]].map(|coordinate| coordinate as f32);
                let position = move_point([x - disparity, y], shift, degrees, zoom);
                let is_shared = x >= 32.0 && (0..2).all(|axis| (0.0..SIZE[axis] as f32).contains(&position[axis]));
                is_shared.then_some((estimate - (x - position[0])).abs())
            },
        ));
        let agreement = errors.iter().filter(|&&error| error <= 2.0).count() as f64 / errors.len() as f64;
        assert!(agreement > 0.93, "shift {shift:?}: {agreement}");
    }
}

#[test]
fn rectified_pair_is_not_resampled() {
    let [left, right] = load_motorcycle();
    let pair = align_images(&left, &right, AUTOMATIC);
    assert!(pair.images == pair.original.images && !pair.is_swapped);
    assert_eq!(pair.is_order_correct(), Some(true));
}

#[test]
fn aligns_images_of_different_size_and_exposure() {
    let [left, right] = load_motorcycle();
    let mut channels = right.resize_region([8..370, 5..246], [362, 241]);
    channels[0].values.iter_mut().for_each(|pixel| *pixel = 0.4 * *pixel + 20.0);
    let right = ByteImage::from_channels(&channels);
    for pair in [align_images(&left, &right, AUTOMATIC), align_images(&right, &left, AUTOMATIC)] {
        assert_eq!(pair.original.original_sizes, [SIZE, [362, 241]]);
        assert!((pair.correction.offset + 5.0).abs() < 0.2, "{:?}", pair.correction);
    }
}

#[test]
fn given_range_and_order_hold() {
    let resolve = |query| {
        let settings = get_spec("photos").resolve_settings(&parse_query(query)).unwrap();
        ["autoRange", "maxDisparity", "autoOrder"].map(|key| settings.values()[key].to_string()).join(" ")
    };
    assert_eq!(resolve("seed=2"), "true 64 true");
    assert_eq!(resolve("maxDisparity=64"), "false 64 true");
    assert_eq!(resolve("maxDisparity=32&autoRange=true&swapped=false"), "true 64 false");

    let [left, right] = load_motorcycle();
    for (search_range, expects_swap) in [([0, 40], true), ([-40, 0], false)] {
        let pair = align_images(&right, &left, AlignmentConfig { search_range, adapts_range: false, ..AUTOMATIC });
        assert_eq!((pair.search_range, pair.is_swapped), (search_range, expects_swap));
    }
    let snapshot = train_run_on(&right, &left, "&swapped=false").build_snapshot();
    assert!(snapshot.metrics["searchMin"] < -30.0 && snapshot.warning.unwrap().contains("reversed"));
}

#[test]
fn pair_without_parallax_scores_zero() {
    let [left, _] = load_motorcycle();
    let snapshot = train_run_on(&left, &left, "").build_snapshot();
    assert!(snapshot.metrics["score"] == 0.0 && snapshot.warning.unwrap().contains("no parallax"));
    let turned = move_image(&left, [9.5, -4.0], 3.0, 1.02);
    assert!(!align_images(&left, &turned, AUTOMATIC).geometry.unwrap().has_parallax);
}

#[test]
fn confidence_follows_accuracy_and_warnings_name_the_cause() {
    for (query, expected_warning) in
        [("noise=8", None), ("maxDisparity=40", Some("only 0 to 40")), ("misalign=3&align=false", Some("rows"))]
    {
        let mut run = train_run("photos", &format!("steps=400&cases=4000&{query}"));
        let snapshot = run.build_snapshot();
        let (metrics, warning) = (&snapshot.metrics, snapshot.warning.as_deref());
        assert!((metrics["confidence"] - metrics["score"]).abs() < 0.12, "{query}: {metrics:?}");
        assert_eq!(warning.is_some(), expected_warning.is_some(), "{query}: {warning:?}");
        assert!(warning.zip(expected_warning).is_none_or(|(warning, expected)| warning.contains(expected)));
    }
}

#[test]
fn exports_hold_the_predicted_disparities_and_the_colours() {
    let [left, right] = load_motorcycle();
    let [left, right] = [left, move_image(&right, [40.0, 3.0], 0.0, 1.0)].map(|image| {
        ByteImage::new(SIZE[0], SIZE[1], image.samples.iter().flat_map(|&grey| [grey, grey / 2, 7, 255]).collect())
            .unwrap()
    });
    let mut run = train_run_on(&left, &right, "");
    let expected = run.predict_images(&build_inputs(&left, &right)).unwrap();
    // A reloaded run has kept the colours.
    let run = BlockingRun::load(&run.save(), BackendChoice::Cpu).unwrap();

    let pfm = run.export_file("disparity.pfm").unwrap();
    let rows = pfm.strip_prefix(b"Pf\n370 250\n-1.0\n").unwrap().as_chunks::<4>().0.chunks(SIZE[0]);
    assert!(rows.rev().flatten().map(|&bytes| f32::from_le_bytes(bytes)).eq(expected.iter().copied()));
    let decoded = decode_disparity_png(&run.export_file("disparity.png").unwrap());
    assert!(decoded.len() == expected.len() && decoded.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.003));

    let ply = run.export_file("points.ply").unwrap();
    let header_length = ply.windows(11).position(|line| line == b"end_header\n").unwrap() + 11;
    let (vertices, remainder) = ply[header_length..].as_chunks::<15>();
    assert!(remainder.is_empty() && vertices.len() > expected.len() / 2);
    assert!(str::from_utf8(&ply[..header_length]).unwrap().contains(&format!("vertex {}\n", vertices.len())));
    assert!(vertices.iter().all(|&[.., red, green, blue]| green == red / 2 && blue == 7));
    // The first rows show the far wall, and the last ones the floor in front of the camera.
    let [[_, top_y, top_z], [_, bottom_y, bottom_z]] = [vertices[500], vertices[vertices.len() - 500]]
        .map(|vertex| [0, 1, 2].map(|axis| f32::from_le_bytes(vertex.as_chunks().0[axis])));
    assert!(top_y > 0.0 && bottom_y < 0.0 && top_z < bottom_z && bottom_z < 0.0);
}

#[test]
fn run_saved_by_version_0_2_opens_without_alignment() {
    let path = format!("{}/tests/fixtures/saved/photos-format1.safetensors", env!("CARGO_MANIFEST_DIR"));
    let run = BlockingRun::load(&fs::read(path).unwrap(), BackendChoice::Cpu).unwrap();
    let expected = ["align", "autoOrder", "autoRange", "calibrated"].map(|key| (key, "false".to_owned()));
    assert_eq!(expected.clone().map(|(key, _)| (key, run.settings().values()[key].to_string())), expected);
}

proptest! {
    #![proptest_config(create_proptest_config(20))]

    #[test]
    fn fit_recovers_misalignment_despite_outliers(fractions in prop::array::uniform6(-1.0..1.0_f32), seed: u32) {
        let [offset, rotation, zoom, keystone, pitch, baseline_slope] = fractions;
        let expected = Misalignment {
            centre: [400.0, 300.0],
            offset: 30.0 * offset,
            rotation: 0.08 * rotation,
            zoom: 0.05 * zoom,
            keystone: 1e-4 * keystone,
            pitch: 5e-5 * pitch,
            baseline_slope: 0.1 * baseline_slope,
        };
        let mut rng = create_test_rng(seed);
        let matches = Vec::from_iter((0..400).map(|_| {
            let [left_x, y, disparity] = [0.0..800.0, 0.0..600.0, -60.0..40.0].map(|range| rng.random_range(range));
            let right_x = left_x - disparity;
            SparseMatch { left: [left_x, expected.to_left_y(left_x, y)], right: [right_x, expected.to_right_y(right_x, y)] }
        }));
        let mut observed = matches.clone();
        for (index, pair) in observed.iter_mut().enumerate() {
            pair.right[1] += if index % 4 == 0 { 90.0 } else { 0.3 } * rng.random_range(-1.0..1.0);
        }
        let fitted = Misalignment::fit_matches(&observed, &RowMajorMatrix::zeros(600, 800));
        let mean_residual = matches.iter().map(|pair| fitted.compute_residual(pair).abs()).sum::<f32>() / 400.0;
        prop_assert!(mean_residual < 0.3, "{fitted:?}: {mean_residual}");
    }

    #[test]
    fn png_holds_any_range_of_disparities(values in prop::collection::vec(-3000.0..3000.0_f32, 6), scale in 0.0..1.0_f32) {
        let disparities = RowMajorMatrix { column_count: 3, values: values.iter().map(|value| value * scale.powi(4)).collect() };
        let decoded = decode_disparity_png(&encode_disparity_png(&disparities));
        prop_assert!(decoded.iter().zip(&disparities.values).all(|(a, b)| (a - b).abs() < 0.13), "{decoded:?}");
    }
}
