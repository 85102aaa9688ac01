//! This project's side of `fit.py`: `fit ROW_COUNT WIDTH_A WIDTH_B CONFIG_JSON`.
//!
//! Reads rows of both views from stdin, as f32. Fits to the first `ROW_COUNT`, and encodes the rest. Writes JSON.

use std::{env, error::Error, fs, io::Read};

use coherence_playground::{Dataset, ModelConfig};
use ndarray::{ArrayView2, Axis, s};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, row_count, width_a, width_b, config] = &Vec::from_iter(env::args())[..] else {
        return Err("run this through benches/fit.py".into());
    };
    let [row_count, width_a, width_b]: [usize; 3] = [row_count.parse()?, width_a.parse()?, width_b.parse()?];
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let values: &[f32] = bytemuck::cast_slice(&bytes);
    let rows = ArrayView2::from_shape((values.len() / (width_a + width_b), width_a + width_b), values)?;
    let (a, b) = rows.split_at(Axis(1), width_a);

    let dataset = Dataset::from_views(a.slice(s![..row_count, ..]), b.slice(s![..row_count, ..]));
    let model = ModelConfig::from_json(config)?.fit_model(dataset)?;
    let encode_rest = |rows: ArrayView2<f32>, view| {
        model.encode_batch(rows.slice(s![row_count.., ..]), view).map(|array| array.into_raw_vec_and_offset().0)
    };
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let result = serde_json::json!({
        "config": model.config(),
        "metrics": model.metrics(),
        "embeddings": [encode_rest(a, 0)?, encode_rest(b, 1)?],
        "peakMemory": status.lines().find_map(|line| line.strip_prefix("VmHWM:")).map(str::trim),
    });
    println!("{result}");
    Ok(())
}
