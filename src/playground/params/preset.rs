//! Named configurations of an experiment.

use serde::Serialize;

use super::{Value, Values};

/// A named set of values that replace the defaults.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Preset {
    /// The value of the `preset` parameter that selects it.
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    /// True for a control condition: learning is expected to fail, for the reason that `help` gives.
    #[serde(rename = "control")]
    pub is_control: bool,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, Value>"))]
    pub values: Values,
}

impl Preset {
    /// Creates a preset that overrides no value yet.
    pub fn new(name: &'static str, label: &'static str, help: &'static str) -> Self {
        Self { name, label, help, is_control: false, values: Values::new() }
    }

    /// Creates a control condition, in which learning is expected to fail.
    pub fn new_control(name: &'static str, label: &'static str, help: &'static str) -> Self {
        Self { is_control: true, ..Self::new(name, label, help) }
    }

    /// Sets the parameter named `key` to `value`.
    pub fn with_value(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.values.insert(key.into(), value.into());
        self
    }
}
