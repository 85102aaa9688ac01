//! Parameter declarations, presets and validated settings.

mod formula;
mod group;
mod param;
mod preset;
mod settings;
mod value;

pub use formula::{FormulaContext, FormulaTemplate};
pub(crate) use group::define_parameters;
pub use group::{FromValues, ParamGroup, Parameters};
pub use param::{Column, Condition, Effect, Param, ParamKind};
pub use preset::Preset;
pub use settings::Settings;
pub use value::{Choice, FromValue, Value, Values, collect_values};
