//! Measures stereo matching on perturbations of a pair with ground truth.
//!
//! ```text
//! cargo bench --bench stereo -- alignment|confidence|fit [PREFIX]
//! ```
//!
//! - `alignment` moves, turns and zooms the right image, and compares the accuracy with that of the rectified pair.
//! - `confidence` compares the expected accuracy with the true one.
//! - `fit` prints the weights for `src/stereo/confidence.rs`, from other perturbations than `confidence` uses.
//!
//! `PREFIX` names another pair of at most 800 pixels a side, with files like those of `data/motorcycle`.

mod network;
mod scene;

use std::time::Instant;

use coherence_playground::{
    math::{
        linalg::invert_positive_definite,
        random::{Purpose, Rng, create_rng},
        vectors::RowMajorMatrix,
    },
    stereo::{
        AlignedPair, AlignmentConfig, ConfidenceMap, DisparityMap, MatchingConfig, PyramidMatcher, build_pyramid,
        confidence::{BLOCK_SIZE, FEATURE_COUNT, compute_block_features},
    },
};
use ndarray::{Array1, Array2, Axis};
use network::Network;
use rand::RngExt;
use scene::{Movement, Scene, map_pixels};

const AUTOMATIC: AlignmentConfig =
    AlignmentConfig { search_range: [0, 64], adapts_range: true, adapts_order: true, adapts_rows: true };
const MAX_ERROR: f32 = 2.0;
const RANDOM_MOVEMENT_COUNT: usize = 16;
const FIT_CASE_COUNT: usize = 120;
const HELD_OUT_CASE_COUNT: usize = 60;
/// The `photos` experiment warns below this expected accuracy.
const WARNING_THRESHOLD: f64 = 0.7;

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let (command, prefix) = (arguments.next(), arguments.next());
    let scene = Scene::load(prefix.as_deref().unwrap_or("data/motorcycle"));
    match command.as_deref() {
        None | Some("alignment") => measure_alignment(&scene),
        Some("confidence") => measure_confidence(&scene),
        Some("fit") => fit_confidence(&scene),
        Some(other) => eprintln!("There is no command \"{other}\". The commands are: alignment, confidence, fit."),
    }
}

/// Matches `pair` down to the finest level if `is_complete`, and otherwise only the preview levels.
fn match_pair(network: &Network, pair: &AlignedPair, is_complete: bool) -> DisparityMap {
    let [min_disparity, max_disparity] = pair.search_range;
    let config = MatchingConfig { min_disparity, max_disparity, coarse_cost_weight: 0.2, smoothness_penalty: 1.0 };
    let mut matcher = PyramidMatcher::new(build_pyramid(&pair.images, true).into(), network.create_matcher(), config);
    matcher.match_rows_on_cpu(is_complete.into(), 1);
    pair.restore_left_frame(matcher.build_disparity_map())
}

/// Returns the fraction of `estimates` within 2 pixels of `expected`, where that is known.
fn compute_accuracy(estimates: &RowMajorMatrix, expected: &RowMajorMatrix) -> f64 {
    let errors = estimates.values.iter().zip(&expected.values).map(|(estimate, expected)| (estimate - expected).abs());
    errors.clone().filter(|&error| error <= MAX_ERROR).count() as f64
        / errors.filter(|error| !error.is_nan()).count() as f64
}

/// Returns a movement of up to 60 and 15 pixels, 3° and 3%. Each of `fractions` is from -1 to 1.
fn scale_movement([x, y, angle, zoom]: [f32; 4]) -> Movement {
    Movement { shift: [60.0 * x, 15.0 * y], degrees: 3.0 * angle, zoom: 1.0 + 0.03 * zoom }
}

fn sample_movement(size: f32, rng: &mut Rng) -> Movement {
    scale_movement(std::array::from_fn(|_| size * rng.random_range(-1.0..1.0)))
}

fn measure_alignment(scene: &Scene) {
    let network = Network::train(scene, 2000);
    let rectified = match_pair(&network, &AlignedPair::new(scene.to_pair(), AUTOMATIC), true).disparities;
    println!("Rectified: {:.3}", compute_accuracy(&rectified, &scene.disparities));
    let mut rng = create_rng(1, Purpose::HeldOut, 0);
    let extremes = (0..16).map(|bits| scale_movement([0, 1, 2, 3].map(|bit| [-1.0, 1.0][bits >> bit & 1])));
    let random_movements = (0..RANDOM_MOVEMENT_COUNT).map(|_| sample_movement(1.0, &mut rng));
    let (mut losses, mut seconds, mut order_error_count) = (Vec::new(), Vec::new(), 0);
    for (index, movement) in extremes.chain(random_movements).enumerate() {
        let moved = scene.move_right_image(movement);
        let (mut given, is_reversed) = (moved.to_pair(), index % 3 == 0);
        if is_reversed {
            given.swap_images();
        }
        let start_time = Instant::now();
        let pair = AlignedPair::new(given, AUTOMATIC);
        seconds.push(start_time.elapsed().as_secs_f64());
        order_error_count += usize::from(pair.is_swapped != is_reversed);
        let accuracy = compute_accuracy(&match_pair(&network, &pair, true).disparities, &moved.disparities);
        // Adding 0 times the moved disparity gives NaN outside the overlap.
        let overlap =
            map_pixels(&scene.disparities, |x, y, value| value + 0.0 * moved.disparities.row(y as usize)[x as usize]);
        losses.push(100.0 * (compute_accuracy(&rectified, &overlap) - accuracy));
        println!("{movement:5.2?}: {accuracy:.3}, {:.1} points less, range {:?}", losses[index], pair.search_range);
    }
    for (label, mut values) in [("Points lost", losses), ("Seconds to align", seconds)] {
        values.sort_by(f64::total_cmp);
        println!("{label}: median {:.2}, maximum {:.2}", values[values.len() / 2], values[values.len() - 1]);
    }
    println!("Wrong eye order: {order_error_count}");
}

/// Yields `case_count` randomly perturbed versions of `scene`, each with its aligned pair and its map.
fn generate_cases(
    scene: &Scene,
    case_count: usize,
    mut rng: Rng,
) -> impl Iterator<Item = (Scene, AlignedPair, DisparityMap)> {
    let networks = [2000, 20].map(|step_count| Network::train(scene, step_count));
    (0..case_count).map(move |_| {
        let mut sample_or = |default: f32, probability: f64, range: std::ops::Range<f32>| {
            if rng.random_bool(probability) { rng.random_range(range) } else { default }
        };
        let (baseline, scale) = (sample_or(1.0, 0.3, 0.05..0.5), sample_or(0.0, 0.5, -1.7..0.8).exp2());
        let (blur_std, noise_std) = (sample_or(0.0, 0.3, 0.5..2.5), sample_or(0.0, 0.6, 1.0..4.5).powi(2));
        let gains = [sample_or(1.0, 0.3, 0.3..1.0), sample_or(1.0, 0.3, 0.5..1.3)];
        // Faults that a user can cause: no alignment, or a range that is too small.
        let (unaligned_size, range_end) = (sample_or(0.0, 0.15, 0.03..0.2), sample_or(0.0, 0.15, 20.0..60.0));
        let config = AlignmentConfig {
            search_range: [0, if range_end > 0.0 { (range_end * baseline * scale).ceil() as isize } else { 64 }],
            adapts_range: range_end == 0.0,
            adapts_order: false,
            adapts_rows: unaligned_size == 0.0,
        };
        let movement_size = if config.adapts_rows && config.adapts_range { scale.min(1.0) } else { unaligned_size };
        let case = if baseline < 1.0 { &scene.scale_baseline(baseline) } else { scene };
        let case = case.rescale(scale, rng.random()).move_right_image(sample_movement(movement_size, &mut rng));
        let case = case.degrade(blur_std, gains, noise_std, &mut rng);
        let pair = AlignedPair::new(case.to_pair(), config);
        let map = match_pair(&networks[usize::from(rng.random_bool(0.08))], &pair, rng.random_bool(0.92));
        (case, pair, map)
    })
}

fn measure_confidence(scene: &Scene) {
    let cases = generate_cases(scene, HELD_OUT_CASE_COUNT, create_rng(1, Purpose::HeldOut, 1));
    let mut results = Vec::from_iter(cases.map(|(case, pair, map)| {
        let accuracy = compute_accuracy(&map.disparities, &case.disparities);
        [accuracy, ConfidenceMap::new(&pair, &map).expected_accuracy, map.compute_confirmed_fraction()]
    }));
    results.sort_by(|a, b| a[0].total_cmp(&b[0]));
    println!("accuracy, confidence, confirmed");
    results.iter().for_each(|result| println!("{result:.3?}"));
    for (label, column) in [("confidence", 1), ("confirmed", 2)] {
        let errors = results.iter().map(|result| (result[column] - result[0]).abs());
        let (mean, max) = (errors.clone().sum::<f64>() / results.len() as f64, errors.fold(0.0, f64::max));
        println!("Error of {label}: mean {mean:.3}, maximum {max:.3}");
    }
    for (label, accuracies) in [("below 0.6", 0.0..=0.6), ("above 0.8", 0.8..=1.0)] {
        let group = results.iter().filter(|result| accuracies.contains(&result[0]));
        let warned_count = group.clone().filter(|result| result[1] < WARNING_THRESHOLD).count();
        println!("Accuracy {label}: {warned_count} of {} are warned of", group.count());
    }
}

/// Fits the logistic regression by Newton's method, to the centre pixel of each block. Each case has equal weight.
fn fit_confidence(scene: &Scene) {
    let (mut features, mut labels, mut example_weights) = (Vec::new(), Vec::new(), Vec::new());
    for (case, pair, map) in generate_cases(scene, FIT_CASE_COUNT, create_rng(1, Purpose::Training, 0)) {
        let (width, first_example) = (map.disparities.column_count, labels.len());
        for (block, block_features) in compute_block_features(&pair, &map).into_iter().enumerate() {
            let block_columns = width.div_ceil(BLOCK_SIZE);
            let [x, y] =
                [block % block_columns, block / block_columns].map(|index| index * BLOCK_SIZE + BLOCK_SIZE / 2);
            if x < width && y < map.disparities.row_count() && !case.disparities.row(y)[x].is_nan() {
                features.extend(block_features.map(f64::from));
                labels.push(f64::from((map.disparities.row(y)[x] - case.disparities.row(y)[x]).abs() <= MAX_ERROR));
            }
        }
        example_weights.resize(labels.len(), ((labels.len() - first_example) as f64).recip());
    }
    let features = Array2::from_shape_vec((labels.len(), FEATURE_COUNT), features).unwrap();
    let (labels, example_weights) = (Array1::from(labels), Array1::from(example_weights));
    let mut weights = Array1::<f64>::zeros(FEATURE_COUNT);
    for _ in 0..10 {
        let probabilities = features.dot(&weights).mapv(|logit| 1.0 / (1.0 + (-logit).exp()));
        let gradient = features.t().dot(&((&labels - &probabilities) * &example_weights));
        let curvatures = (&probabilities * (1.0 - &probabilities) * &example_weights).insert_axis(Axis(1));
        weights += &invert_positive_definite(features.t().dot(&(&features * &curvatures)).view()).0.dot(&gradient);
    }
    println!("{weights:.2}");
}
