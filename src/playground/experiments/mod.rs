//! The experiments. Each module declares its parameters, presets, task and views in `create_spec`.

mod automaton;
mod boltzmann;
mod common;
mod contexts;
mod descendants;
mod digits;
mod discontinuities;
mod features;
mod images;
mod invariants;
mod objectives;
mod painting;
mod photos;
mod pictionary;
mod population;
mod senses;
mod shift;
mod sinusoids;
mod stereogram;
mod surfaces;
mod temporal;
mod video;

pub use senses::{TablePreview, parse_read_options};

use super::{
    inputs::UserInputs,
    params::{Param, ParamKind, Preset, Settings, Values},
    spec::ExperimentSpec,
};
use crate::{
    error::{BoxedFuture, Error, Result},
    lazy_load::load_on_demand,
};

type CreateSpecFn = fn() -> ExperimentSpec;

/// Lists the experiments in course order, as `id => module in chunk`. The site fetches each wasm chunk on demand.
macro_rules! register_experiments {
    ($($id:literal => $module:ident in $chunk:ident,)*) => {
        /// The id of every experiment, in course order.
        pub const EXPERIMENT_IDS: &[&str] = &[$($id),*];
        const CREATE_SPEC_FNS: &[CreateSpecFn] = &[$($module::create_spec),*];

        async fn load_create_spec_fn(id: &str) -> Result<CreateSpecFn> {
            match id {
                $($id => load_on_demand!($chunk, $module::create_spec, CreateSpecFn).await,)*
                _ => Err(Error::UnknownExperiment { id: format!("{id:.40}"), known: EXPERIMENT_IDS.join(", ") }),
            }
        }
    };
}

register_experiments! {
    // Space
    "stereogram" => stereogram in first,
    "shift" => shift in networks,
    "sinusoids" => sinusoids in networks,
    "surfaces" => surfaces in networks,
    "discontinuities" => discontinuities in networks,
    "population" => population in networks,
    "features" => features in extensions,
    "boltzmann" => boltzmann in extensions,
    "invariants" => invariants in extensions,
    // Time
    "automaton" => automaton in hierarchies,
    "contexts" => contexts in hierarchies,
    "pictionary" => pictionary in hierarchies,
    "digits" => digits in digits,
    "temporal" => temporal in extensions,
    // Beyond
    "painting" => painting in first,
    "photos" => photos in photos,
    "images" => images in images,
    "senses" => senses in senses,
    "descendants" => descendants in descendants,
    "objectives" => objectives in objectives,
    "video" => video in video,
}

/// Returns every experiment's spec, in course order. This links all of them, so the site uses [`load_spec`].
pub fn list_specs() -> impl Iterator<Item = ExperimentSpec> {
    CREATE_SPEC_FNS.iter().map(|create_spec| add_common_params(create_spec()))
}

/// Returns the spec of the experiment `id`, after fetching its code if necessary.
pub async fn load_spec(id: &str) -> Result<ExperimentSpec> {
    let create_spec = load_create_spec_fn(id).await?;
    Ok(add_common_params(create_spec()))
}

/// Converts the settings and user inputs with which an earlier version saved a run of the experiment `id`.
pub async fn migrate_saved_run(id: &str, values: &mut Values, user_inputs: &mut UserInputs) -> Result<()> {
    type MigrateFn = fn(&mut Values, &mut UserInputs) -> Result<()>;
    match id {
        "senses" => load_on_demand!(tables, senses::migrate_saved_run, MigrateFn).await?(values, user_inputs),
        "photos" => load_on_demand!(photos, photos::migrate_saved_run, MigrateFn).await?(values, user_inputs),
        _ => Ok(()),
    }
}

/// Replies to a `message` that a run has sent to its [`WorkerPool`](super::spec::WorkerPool). The state that messages
/// create belongs to the calling thread.
pub async fn handle_worker_message(message: Vec<u8>) -> Result<Vec<u8>> {
    type HandleFn = fn(Vec<u8>) -> BoxedFuture<'static, Vec<u8>>;
    load_on_demand!(objectives, objectives::handle_message, HandleFn).await?(message).await
}

/// Describes how `senses` reads the CSV `text` with `requested_values`. Fails only if those are invalid.
pub async fn preview_table(text: &str, requested_values: &Values) -> Result<TablePreview> {
    type PreviewFn = fn(&str, &Settings) -> TablePreview;
    let settings = load_spec("senses").await?.resolve_settings(requested_values)?;
    Ok(load_on_demand!(tables, TablePreview::new, PreviewFn).await?(text, &settings))
}

/// Prepends the default preset, and the parameters `seed` and `preset`.
fn add_common_params(mut spec: ExperimentSpec) -> ExperimentSpec {
    spec.presets.insert(0, Preset::new("default", "Default", "Settings that work."));
    let (choices, labels) = spec.presets.iter().map(|preset| (preset.name, preset.label)).unzip();
    let common_params = [
        Param::integer("seed", "Seed", 1, 0..=u32::MAX.into()).with_help("Fixes the data and the initial weights."),
        Param::new("preset", "Preset", ParamKind::Choice { choices, labels }, "default".into())
            .with_help("Values that replace the defaults."),
    ];
    spec.params.splice(..0, common_params);
    spec
}
