//! Finds the one cause that two sensors share, which linear CCA cannot see: `cargo run --example fit_views`.

use std::{error::Error, f64::consts::TAU};

use coherence_playground::{
    Dataset, Model, ModelConfig,
    math::statistics::compute_correlation,
    ndarray::{Array1, Array2},
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

fn main() -> Result<(), Box<dyn Error>> {
    // Each sensor samples a wave at its own random phase. Only the amplitude is shared.
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let amplitudes = Array1::from_shape_simple_fn(5000, || rng.random_range(1.0..3.0));
    let [a, b] = [6, 10].map(|width| {
        let phases = amplitudes.map(|_| rng.random_range(0.0..TAU));
        Array2::from_shape_fn((amplitudes.len(), width), |(row, column)| {
            amplitudes[row] * (phases[row] + column as f64).sin() + rng.random_range(-0.2..0.2)
        })
    });

    let config = ModelConfig { output_size: Some(1), ..ModelConfig::default() };
    let mut trainer = pollster::block_on(config.create_trainer(Dataset::from_views(&a, &b)))?;
    while !trainer.get_progress().is_finished {
        let progress = pollster::block_on(trainer.train_steps(500))?;
        println!("step {}: validation loss {:.3}", progress.step, progress.validation_loss.unwrap_or(f64::NAN));
    }
    let bytes = pollster::block_on(trainer.read_model())?.to_bytes();

    let model = Model::from_bytes(&bytes)?;
    println!("{}", model.metrics().summary);
    let embeddings = model.encode_batch(&b, 1)?.mapv(f64::from);
    let correlation = compute_correlation(embeddings.column(0), amplitudes.view()).abs();
    println!("The model file has {} bytes. Its output correlates {correlation:.3} with the amplitude.", bytes.len());
    Ok(())
}
