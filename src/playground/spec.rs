//! The static description of an experiment, and the options with which one is created.

use std::{future::ready, pin::Pin, rc::Rc};

use serde::Serialize;

use super::{
    experiment::Experiment,
    params::{Param, Preset, Settings, Values},
};
use crate::{
    backend::BackendChoice,
    error::{BoxedFuture, Error, Result},
    playground::inputs::{InputSpec, UserInputs},
};

/// An experiment's metadata, parameters and constructor.
pub struct ExperimentSpec {
    /// Identifies the experiment in links and saved runs, so it must not change.
    pub id: &'static str,
    pub title: &'static str,
    /// The section of the course that lists it.
    pub chapter: &'static str,
    /// One line that tells a newcomer what to watch for.
    pub summary: &'static str,
    pub params: Vec<Param>,
    pub presets: Vec<Preset>,
    /// The user files that it accepts in [`RunOptions::user_inputs`].
    pub inputs: Vec<InputSpec>,
    pub paper: Paper,
    /// Generates the data and initialises the learner.
    pub create: for<'a> fn(&'a Settings, &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>>,
}

impl ExperimentSpec {
    /// Validates `requested_values` and fills in the remaining parameters.
    pub fn resolve_settings(&self, requested_values: &Values) -> Result<Settings> {
        Settings::resolve(&self.params, &self.presets, requested_values)
    }

    /// Yields the keys of the parameters that describe a user's file, and of those on which they are conditional.
    pub fn iter_file_keys(&self) -> impl Iterator<Item = &'static str> {
        (self.params.iter())
            .filter(|param| param.requires_file == Some(true))
            .flat_map(|param| param.conditions.iter().map(|condition| condition.name).chain([param.name]))
    }

    /// For a run without user inputs, in which built-in data would be scored in place of the file that `settings`
    /// describe. Returns [`Error::MissingInput`] if they override one of [`Self::iter_file_keys`].
    pub fn reject_file_settings(&self, settings: &Settings) -> Result<()> {
        let overridden_key = self.iter_file_keys().find(|&key| settings.overrides().contains_key(key));
        match (overridden_key, self.inputs.first()) {
            (Some(parameter), Some(input)) => Err(Error::MissingInput { parameter, input: input.name }),
            _ => Ok(()),
        }
    }
}

/// How an experiment relates to its source. `docs/results.md` is generated from this.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Paper {
    /// A citation, such as "Becker 1992, appendix B".
    pub source: &'static str,
    /// Every difference between the default configuration and the paper, one sentence each.
    pub departures: Vec<&'static str>,
    pub figures: Vec<Figure>,
}

/// A metric that `docs/results.md` reports for one preset.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Figure {
    pub label: String,
    pub preset: &'static str,
    /// The metric's key.
    pub metric: String,
    /// The paper's value, if it gives one.
    pub published: Option<f64>,
}

impl Paper {
    /// Creates a description without reported metrics.
    pub fn new(source: &'static str, departures: &[&'static str]) -> Self {
        Self { source, departures: departures.to_vec(), figures: Vec::new() }
    }

    /// Adds the metric with key `metric` under `preset` to the reported results.
    pub fn with_figure(mut self, label: &str, preset: &'static str, metric: &str, published: Option<f64>) -> Self {
        self.figures.push(Figure { label: label.into(), preset, metric: metric.into(), published });
        self
    }
}

/// Loads a file of the project's `data/` directory by name.
pub type AssetLoader = Rc<dyn Fn(&'static str) -> BoxedFuture<'static, Vec<u8>>>;

/// Sends a message to the worker with the given index, which passes it to
/// [`handle_worker_message`](super::experiments::handle_worker_message). The call sends it at once, so that several workers
/// compute while the caller awaits one.
pub type WorkerPool = Rc<dyn Fn(usize, &[u8]) -> PendingReply>;

/// Resolves with a worker's reply, or with `None` if the worker has failed.
pub type PendingReply = Pin<Box<dyn Future<Output = Option<Vec<u8>>>>>;

/// The inputs of a run other than its settings.
#[derive(Clone)]
pub struct RunOptions {
    pub backend: BackendChoice,
    /// The user's own drawings, table or photographs.
    pub user_inputs: UserInputs,
    pub load_asset: AssetLoader,
    /// Threads over which an experiment may spread its work. They do not affect its results.
    pub worker_pool: Option<WorkerPool>,
}

impl From<BackendChoice> for RunOptions {
    /// Uses no user inputs, and reads assets from the crate's directory, which works only on native targets.
    fn from(backend: BackendChoice) -> Self {
        let load_asset: AssetLoader = Rc::new(|name| Box::pin(ready(read_asset(name))));
        Self { backend, user_inputs: UserInputs::default(), load_asset, worker_pool: None }
    }
}

fn read_asset(name: &'static str) -> Result<Vec<u8>> {
    #[cfg(not(target_arch = "wasm32"))]
    let bytes = std::fs::read(format!("{}/data/{name}", env!("CARGO_MANIFEST_DIR"))).map_err(|error| error.to_string());
    #[cfg(target_arch = "wasm32")]
    let bytes = Err("The host provided no asset loader.".to_owned());
    bytes.map_err(|reason| Error::AssetLoadFailed { name, reason })
}
