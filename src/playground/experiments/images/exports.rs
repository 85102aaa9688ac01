//! The files that a run generates.

use super::experiment::ImagesExperiment;
use crate::{
    datasets::table::{encode_csv, escape_formulas},
    error::Result,
    fitting::Model,
    playground::{
        experiment::Export,
        experiments::common::images::evaluation::{assign_clusters, encode_positions},
    },
};

const CSV_NAME: &str = "clusters.csv";
const MODEL_NAME: &str = "model.safetensors";

pub fn list_exports() -> Vec<Export> {
    vec![Export { name: CSV_NAME, label: "Clusters as CSV" }, Export { name: MODEL_NAME, label: "Model" }]
}

/// Generates the file `name`. A cluster has the same index in both files as on the page.
pub fn export_file(name: &str, experiment: &ImagesExperiment) -> Option<Vec<u8>> {
    let model = &experiment.evaluate_model().ok()?.model;
    match name {
        CSV_NAME => write_clusters_csv(experiment, model).ok(),
        MODEL_NAME => {
            let mut model = model.clone();
            let names = serde_json::to_string(&experiment.list_cluster_names().ok()?).ok()?;
            model.metadata.insert("clusterNames".into(), names);
            Some(model.to_bytes())
        }
        _ => None,
    }
}

/// Writes a record for every image, in the order in which they were loaded.
fn write_clusters_csv(experiment: &ImagesExperiment, model: &Model) -> Result<Vec<u8>> {
    let images = &experiment.images;
    let embeddings = encode_positions(model, images, usize::MAX)?;
    let clusters = assign_clusters(model, &embeddings);
    let cluster_names = experiment.list_cluster_names()?;
    let mut positions = vec![0; images.image_count()];
    images.order.iter().enumerate().for_each(|(position, &index)| positions[index] = position);

    let mut header = Vec::from(["file", "cluster", "name"].map(String::from));
    header.extend((1..=embeddings.column_count).map(|number| format!("embedding{number}")));
    let records = positions.into_iter().map(|position| {
        let cluster = clusters[position];
        let mut cells = vec![
            escape_formulas(images.get_name(position)),
            cluster.to_string(),
            escape_formulas(&cluster_names[cluster]),
        ];
        cells.extend(embeddings.row(position).iter().map(f32::to_string));
        cells
    });
    Ok(encode_csv(&mut [header].into_iter().chain(records)))
}
