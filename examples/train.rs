//! Trains an experiment natively and prints its metrics: `cargo run --example train -- shift seed=3 units=24`.
//! An argument such as `table=@my.csv` loads a text file into the input of that name.

use std::{env, error::Error, fs};

use coherence_playground::{
    backend::BackendChoice,
    playground::{inputs::InputData, params::Values, run::Run, spec::RunOptions},
};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let id = arguments.next().unwrap_or("stereogram".into());
    let mut values = Values::new();
    let mut options = RunOptions::from(BackendChoice::Cpu);
    for argument in arguments {
        let (key, value) = argument.split_once('=').ok_or(format!("\"{argument}\" is not key=value"))?;
        if let Some(path) = value.strip_prefix('@') {
            let text = String::from_utf8_lossy(&fs::read(path)?).into();
            options.user_inputs.0.insert(key.into(), InputData::Text(text));
        } else {
            values.insert(key.into(), value.into());
        }
    }

    pollster::block_on(async {
        let mut run = Run::create(&id, &values, options).await?;
        run.train_steps(run.total_steps()).await?;
        let mut snapshot = run.build_snapshot().await;
        snapshot.formula_values.append(&mut snapshot.metrics);
        println!("{}", serde_json::to_string(&snapshot.formula_values)?);
        Ok(())
    })
}
