//! Adds a saved run to `tests/fixtures/saved/` for each experiment that has none: `npm run fixtures`.
//! Existing files are never rewritten, since they stand for what users have saved.

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use coherence_playground::{
    backend::BackendChoice,
    playground::{experiment::Metrics, experiments::EXPERIMENT_IDS, params::Values, run::Run},
};

fn main() -> Result<(), Box<dyn Error>> {
    let fixture_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let queries: BTreeMap<String, String> = serde_json::from_slice(&fs::read(fixture_directory.join("short.json"))?)?;
    let metrics_path = fixture_directory.join("saved/metrics.json");
    let mut metrics_by_file: BTreeMap<String, Metrics> = serde_json::from_slice(&fs::read(&metrics_path)?)?;
    for &id in EXPERIMENT_IDS {
        let file_name = format!("{id}-format1.safetensors");
        let path = fixture_directory.join("saved").join(&file_name);
        if path.exists() {
            continue;
        }
        let query = queries.get(id).ok_or(format!("short.json has no settings for {id}"))?;
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let values = Values::from_iter(pairs.map(|(key, value)| (key.into(), value.into())));
        let (bytes, metrics) = pollster::block_on(train_fixture(id, &values))?;
        fs::write(&path, bytes)?;
        metrics_by_file.insert(file_name, metrics);
        fs::write(&metrics_path, serde_json::to_string_pretty(&metrics_by_file)? + "\n")?;
        println!("Wrote {}", path.display());
    }
    Ok(())
}

/// Trains to one step before the end of the schedule, and returns the saved run and its metrics.
async fn train_fixture(id: &str, values: &Values) -> Result<(Vec<u8>, Metrics), Box<dyn Error>> {
    let mut run = Run::create(id, values, BackendChoice::Cpu).await?;
    run.train_steps(run.total_steps() - 1).await?;
    Ok((run.save().await, run.compute_metrics().await))
}
