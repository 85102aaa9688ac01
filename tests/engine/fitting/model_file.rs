//! The model file.

use std::sync::LazyLock;

use coherence_playground::{Dataset, Model, ModelConfig, data::tensor_file::FileFormat};
use ndarray::Array2;
use serde_json::{Value, json};

use super::support::*;
use crate::support::assert_all_close;

const FORMAT: FileFormat = FileFormat { metadata_key: "model", version: 1, foreign_file_reason: "" };

/// Never rewrite it: it stands for the files that users have saved.
static FORMAT_1_FILE: LazyLock<Vec<u8>> = LazyLock::new(|| read_fixture("saved/model/format1.safetensors"));

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_model_round_trips_without_its_training_data() {
    let json = r#"{ "layers": [{ "type": "dense", "size": 8 }, { "type": "batchNorm" }, { "type": "relu" }],
                    "objective": "byol", "clusterCount": 3, "steps": 20 }"#;
    let [small, large] = [1000, 5000].map(|row_count| {
        let [a, b] = sample_linear_views(row_count, 1);
        let column_names = [Vec::from_iter("uvwxyz".chars().map(String::from)), Vec::new()];
        let dataset = Dataset::Views { views: [(&a).into(), (&b).into()], column_names };
        let mut model = ModelConfig::from_json(json).unwrap().fit_model(dataset).unwrap();
        model.metadata.insert("subject".into(), "7".into());
        let bytes = model.to_bytes();
        let copy = Model::from_bytes(&bytes).unwrap();
        assert!(copy == model && copy.to_bytes() == bytes);
        assert_eq!(copy.column_names()[0][5], "z");
        bytes.len()
    });
    assert!(small.abs_diff(large) < 200, "{small} and {large} bytes");
}

/// The expected values are from NumPy, by the code in the documentation.
#[test]
fn a_format_1_file_keeps_its_embeddings() {
    assert_saved_embeddings("saved/model/format1");
}

/// The expected values are from `encodeBatch`.
#[test]
fn a_file_from_javascript_keeps_its_embeddings() {
    assert_saved_embeddings("saved/model/format1-javascript");
}

/// `stem` names a model file and the JSON file of its expected embeddings.
fn assert_saved_embeddings(stem: &str) {
    let model = Model::from_bytes(&read_fixture(&format!("{stem}.safetensors"))).unwrap();
    let expected: [Vec<f64>; 2] = serde_json::from_slice(&read_fixture(&format!("{stem}.json"))).unwrap();
    for (view, shape) in model.input_shapes().into_iter().enumerate() {
        let rows = Array2::from_shape_fn((5, shape[0]), |(row, column)| ((7 * row + column) as f64).sin());
        assert_all_close(
            model.encode_batch(&rows, view).unwrap().as_slice().unwrap(),
            &expected[view],
            1e-4,
            "embeddings",
        );
        assert_eq!(model.assign_clusters(&rows, view).unwrap().len(), 5);
    }
}

#[test]
fn truncated_corrupt_foreign_and_newer_files_are_refused() {
    for length in (0..FORMAT_1_FILE.len()).step_by(37) {
        assert_error_contains(Model::from_bytes(&FORMAT_1_FILE[..length]), "truncated");
    }
    let model = Model::from_bytes(&FORMAT_1_FILE).unwrap();
    for index in (0..FORMAT_1_FILE.len()).step_by(7) {
        let mut bytes = FORMAT_1_FILE.to_vec();
        bytes[index] ^= 1 << (index % 8);
        assert!(Model::from_bytes(&bytes).ok().is_none_or(|copy| copy == model), "byte {index}");
    }
    let saved_run = &read_fixture("saved/sinusoids-format1.safetensors");
    assert_error_contains(Model::from_bytes(saved_run), "not a model");
    let newer_file = FileFormat { version: 2, ..FORMAT }.write_file(&json!({}), &Default::default());
    assert_error_contains(Model::from_bytes(&newer_file), "format 2, from a newer version");
}

#[test]
fn inconsistent_contents_are_refused_despite_a_valid_checksum() {
    let parse_fixture = || FORMAT.read_file::<Value>(&FORMAT_1_FILE).unwrap();
    for name in parse_fixture().1.into_keys() {
        let (metadata, mut tensors) = parse_fixture();
        tensors.get_mut(&name).unwrap().shape.push(1);
        assert_error_contains(Model::from_bytes(&FORMAT.write_file(&metadata, &tensors)), &name);
    }
    for (pointer, value) in [
        ("/encoders", json!([])),
        ("/encoders/0/inputShape", json!([1_u64 << 40])),
        ("/encoders/1/layers/0/size", json!(0)),
        ("/dataset/widths/0", json!(0)),
        ("/dataset/columnNames/0", json!(["x"])),
        ("/config/outputSize", json!(null)),
        ("/config/clusterCount", json!(0)),
    ] {
        let (mut metadata, tensors) = parse_fixture();
        *metadata.pointer_mut(pointer).unwrap() = value;
        assert_error_contains(Model::from_bytes(&FORMAT.write_file(&metadata, &tensors)), "cannot be opened");
    }
}
