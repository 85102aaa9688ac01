//! Invalid options and data give errors that name the cause, and never a panic.

use coherence_playground::{Dataset, LossName, Model, ModelConfig, Result};
use ndarray::{Array2, Array3, arr0, s};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use super::support::*;

fn fit_arrays(a: &Array2<f64>, b: &Array2<f64>, json: &str) -> Result<Model> {
    ModelConfig::from_json(json)?.fit_model(Dataset::from_views(a, b))
}

#[test]
fn invalid_options_are_named() {
    let [a, b] = sample_linear_views(40, 1);
    for (json, expected) in [
        ("[]", "JSON object"),
        (r#"{ "outputsize": 3 }"#, "\"outputsize\". The parameters are: augmentations"),
        (r#"{ "outputSize": 0 }"#, "\"outputSize\" must be an integer from 1 to 1024, not 0"),
        (r#"{ "steps": 1.5 }"#, "\"steps\" must be an integer"),
        (r#"{ "seed": -1 }"#, "\"seed\" must be an integer from 0 to 4294967295, not -1"),
        (r#"{ "learningRate": "fast" }"#, "\"learningRate\" must be a number"),
        (r#"{ "objective": "simclr" }"#, "`infoNce`"),
        (r#"{ "objective": { "formula": "mean(a +" } }"#, "line 1"),
        (r#"{ "objective": { "text": "a" } }"#, "\"formula\""),
        (r#"{ "layers": [{ "type": "dense", "units": 3 }] }"#, "`units`"),
        (r#"{ "layers": [8, 0] }"#, "layers[1]"),
        (r#"{ "layers": [16384, 16384] }"#, "too large"),
        (r#"{ "layers": [{ "type": "maxPool", "size": 2 }] }"#, "needs an image"),
        (r#"{ "augmentations": [{ "type": "flip", "strength": 0.5 }] }"#, "apply to images"),
        (r#"{ "maxLag": 3 }"#, "apply to frames and series, but not to views"),
        (r#"{ "sharedEncoder": true }"#, "\"sharedEncoder\""),
        (r#"{ "clusterCount": 100 }"#, "\"clusterCount\""),
        (r#"{ "backend": "tpu" }"#, "\"backend\""),
    ] {
        assert_error_contains(fit_arrays(&a, &b, json), expected);
    }
    let config = ModelConfig { learning_rate: Some(f64::NAN), ..ModelConfig::default() };
    assert_error_contains(config.fit_model(Dataset::from_views(&a, &b)), "\"learningRate\"");
}

#[test]
fn invalid_data_is_described() {
    let [a, b] = sample_linear_views(40, 2);
    let config = ModelConfig { steps: Some(1), ..ModelConfig::default() };
    let one = arr0(1.0_f32);
    let huge = one.broadcast((1 << 30, 1000)).unwrap();
    let mut incomplete = b.clone();
    incomplete[[17, 3]] = f64::NAN;
    let names = |count| [Vec::new(), Vec::from_iter((0..count).map(|index| format!("x{index}")))];
    for (dataset, expected) in [
        (Dataset::from_views(a.slice(s![..0, ..]), b.slice(s![..0, ..])), "at least 20 rows, and have 0"),
        (Dataset::from_views(a.slice(s![..1, ..]), b.slice(s![..1, ..])), "at least 20 rows, and have 1"),
        (Dataset::from_views(&a, b.slice(s![1.., ..])), "view 0 has 40 rows and view 1 has 39"),
        (Dataset::from_views(a.slice(s![.., ..0]), &b), "view 0 has 0 columns"),
        (Dataset::from_views(&a, Array3::<u8>::zeros((40, 2, 2))), "not [40, 2, 2]"),
        (Dataset::from_views(&a, Array2::<u8>::ones((40, 3))), "every column of view 1 is constant"),
        (Dataset::from_views(huge, huge), "too large"),
        (Dataset::from_views(&a / 0.0, &b), "inf in row 0, column 0"),
        (
            Dataset::Views { views: [(&a).into(), (&incomplete).into()], column_names: names(9) },
            "row 17, column 3 (\"x3\")",
        ),
        (Dataset::Views { views: [(&a).into(), (&b).into()], column_names: names(2) }, "9 columns, but 2 names"),
    ] {
        assert_error_contains(config.fit_model(dataset), expected);
    }
    let model = config.fit_model(Dataset::from_views(&a, &b)).unwrap();
    assert_error_contains(model.encode_batch(&b, 0), "9 columns, but view 0 has 6");
    assert_error_contains(model.encode_batch(&b, 2), "\"view\" must be 0 or 1");
    assert_error_contains(model.encode_batch(&incomplete, 1), "NaN in row 17, column 3");
    assert_error_contains(model.encode_batch(one.broadcast((1 << 30, 6)).unwrap(), 0), "too large");
    assert_error_contains(model.assign_clusters(&a, 0), "\"clusterCount\"");
}

fn generate_options() -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    let layers = json!([[], [1], [3, 2], [{ "type": "batchNorm" }], [{ "type": "standardise" }, { "type": "tanh" }]]);
    let formulas = json!([{ "formula": "mean(a)" }, { "formula": "1" }, { "formula": "-sum(exp(a * b))" }]);
    let choices = [
        ("objective", json!(LossName::ALL)),
        ("objective", formulas),
        ("layers", layers),
        ("outputSize", json!([1, 2, 30])),
        ("steps", json!([0, 1])),
        ("batchSize", json!([2, 3, 65_536])),
        ("learningRate", json!([0, 10])),
        ("weightDecay", json!([0, 10])),
        ("clusterCount", json!([1, 2, 10])),
        ("heldOutFraction", json!([0, 0.01, 0.5, 0.9])),
        ("sharedEncoder", json!([true, false])),
        ("predictor", json!([true, false])),
        ("targetMomentum", json!([0, 0.5, 1])),
        ("stopGradient", json!([true, false])),
    ];
    let options = choices.iter().flat_map(|(key, values)| values.as_array().unwrap().iter().map(|x| (*key, x.clone())));
    prop::collection::vec(select(Vec::from_iter(options)), 0..8)
}

/// Returns a view whose columns are noise, constants, steps, ramps, spikes or extreme.
fn build_view(row_count: usize, column_kinds: &[u8], seed: u32) -> Array2<f64> {
    let noise = sample_noise(row_count, column_kinds.len(), &mut create_test_rng(seed));
    Array2::from_shape_fn(noise.dim(), |(row, column)| match column_kinds[column] {
        0 => 3.0,
        1 => (row / 9) as f64,
        2 => row as f64,
        3 => 1e99 * f64::from(row % 19 == 1),
        4 => 1e-160 * noise[[row, column]],
        5 => 1e99 * noise[[row, column]],
        6 => (row as f64 / 5.0).sin(),
        _ => noise[[row, column]],
    })
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_fit_fails_cleanly_or_gives_a_finite_model(
        options in generate_options(),
        row_count in 18..90_usize,
        column_kinds in prop::array::uniform2(prop::collection::vec(0..10_u8, 1..4)),
    ) {
        let [a, b] = [0, 1].map(|view| build_view(row_count, &column_kinds[view], view as u32));
        let json = Value::from_iter([("steps", json!(12)), ("layers", json!([5]))].into_iter().chain(options));
        if let Ok(model) = fit_arrays(&a, &b, &json.to_string()) {
            prop_assert!(model.encode_batch(&b, 1).unwrap().iter().all(|value| value.is_finite()));
            prop_assert!(Model::from_bytes(&model.to_bytes()).unwrap() == model);
        }
    }
}
