//! Creating, training and inspecting runs on the CPU.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
};

use coherence_playground::{
    backend::BackendChoice,
    error::Result,
    math::statistics::find_argmax,
    playground::{
        experiment::{Metrics, Sample, TrueValue},
        experiments::load_spec,
        inputs::UserInputs,
        params::Values,
        run::{Run, Snapshot},
        spec::{ExperimentSpec, RunOptions},
        views::View,
    },
};
use pollster::block_on;

/// A [`Run`] with blocking versions of its async methods.
pub struct BlockingRun(Run);

impl BlockingRun {
    pub fn create(id: &str, values: &Values, options: impl Into<RunOptions>) -> Result<Self> {
        block_on(Run::create(id, values, options)).map(Self)
    }

    pub fn load(bytes: &[u8], options: impl Into<RunOptions>) -> Result<Self> {
        block_on(Run::load(bytes, options)).map(Self)
    }

    pub fn save(&self) -> Vec<u8> {
        block_on(self.0.save())
    }

    pub fn train_steps(&mut self, step_count: usize) -> Result<()> {
        block_on(self.0.train_steps(step_count))
    }

    pub fn verify_finite(&mut self) -> Result<Metrics> {
        block_on(self.0.verify_finite())
    }

    pub fn compute_metrics(&mut self) -> Metrics {
        block_on(self.0.compute_metrics())
    }

    pub fn compute_history(&mut self) -> Vec<Metrics> {
        block_on(self.0.compute_history())
    }

    pub fn build_snapshot(&mut self) -> Snapshot {
        block_on(self.0.build_snapshot())
    }

    /// Panics if the sample is over the memory limit.
    pub fn sample_examples(&mut self, example_count: usize) -> Sample {
        self.0.sample_examples(example_count).unwrap()
    }

    pub fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        block_on(self.0.predict_batch(rows))
    }

    pub fn predict_images(&mut self, images: &UserInputs) -> Result<Vec<f32>> {
        block_on(self.0.predict_images(images))
    }
}

impl Deref for BlockingRun {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}

impl DerefMut for BlockingRun {
    fn deref_mut(&mut self) -> &mut Run {
        &mut self.0
    }
}

pub fn get_spec(id: &str) -> ExperimentSpec {
    block_on(load_spec(id)).unwrap()
}

/// Parses a link's query, such as `seed=3&density=0.1`.
pub fn parse_query(query: &str) -> Values {
    query.split('&').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.into(), value.into())).collect()
}

/// Returns a query with which the experiment's whole schedule is fast.
pub fn get_fast_settings(id: &str) -> String {
    serde_json::from_str::<BTreeMap<String, String>>(include_str!("../../fixtures/short.json")).unwrap()[id].clone()
}

pub fn try_create_run(id: &str, query: &str) -> Result<BlockingRun> {
    BlockingRun::create(id, &parse_query(query), BackendChoice::Cpu)
}

pub fn create_run(id: &str, query: &str) -> BlockingRun {
    try_create_run(id, query).unwrap()
}

/// Creates a run and trains it to the end of its schedule.
pub fn train_run(id: &str, query: &str) -> BlockingRun {
    let mut run = create_run(id, query);
    run.train_steps(run.total_steps()).unwrap();
    run
}

/// Asserts that snapshots, samples and reloads between steps leave a run's bits unchanged.
pub fn assert_resumes_exactly(id: &str, query: &str) {
    let mut uninterrupted = create_run(id, query);
    uninterrupted.train_steps(70).unwrap();
    let mut interrupted = create_run(id, query);
    for _ in 0..10 {
        interrupted.train_steps(7).unwrap();
        interrupted.build_snapshot();
        interrupted.sample_examples(3);
        interrupted = BlockingRun::load(&interrupted.save(), BackendChoice::Cpu).unwrap();
    }
    assert!(uninterrupted.save() == interrupted.save(), "{id}?{query}");
}

/// Returns the y values of each series in the plot panel `panel_id`.
pub fn read_series(run: &mut BlockingRun, panel_id: &str) -> Vec<Vec<f64>> {
    match run.build_snapshot().panels.into_iter().find(|panel| panel.id == panel_id).unwrap().view {
        View::Plot(plot) => plot.series.into_iter().map(|series| series.y).collect(),
        _ => panic!("the panel {panel_id} is not a plot"),
    }
}

/// Returns the final scores of seeds 1 to `seed_count`, in ascending order.
pub fn collect_scores(id: &str, query: &str, seed_count: u32) -> Vec<f64> {
    let compute_score = |seed| train_run(id, &format!("{query}&seed={seed}")).compute_metrics()["score"];
    let mut scores = Vec::from_iter((1..=seed_count).map(compute_score));
    scores.sort_by(f64::total_cmp);
    scores
}

/// Returns the fraction of `example_count` sampled examples for which the argmax of the prediction is the label.
pub fn compute_accuracy(run: &mut BlockingRun, example_count: usize) -> f64 {
    let sample = run.sample_examples(example_count);
    let predictions = run.predict_batch(&sample.inputs).unwrap();
    let is_correct = |(prediction, label): &(&Vec<f64>, &TrueValue)| {
        **label == TrueValue::Scalar(find_argmax(prediction[..].into()) as f64)
    };
    predictions.iter().zip(&sample.ground_truth).filter(is_correct).count() as f64 / example_count as f64
}

/// Asserts that no metric and no panel of the current snapshot holds a NaN or an infinity.
#[track_caller]
pub fn assert_finite(run: &mut BlockingRun) {
    let snapshot = format!("{:?}", run.build_snapshot());
    let mut tokens = snapshot.split(|character: char| !character.is_alphabetic());
    if let Some(token) = tokens.find(|token| ["NaN", "inf"].contains(token)) {
        let prefix = &snapshot[..token.as_ptr() as usize - snapshot.as_ptr() as usize];
        let location = prefix.rfind("Panel {").map_or("the metrics", |offset| &prefix[offset..]);
        panic!("{token} at step {} in {location:.60}", run.step());
    }
}
