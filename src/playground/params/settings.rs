//! A validated value for every parameter of an experiment.

use super::{FromValue, Param, Parameters, Preset, Values};
use crate::error::{Error, Result};

/// The resolved configuration of a run. Experiments read it through [`Self::to_params`].
#[derive(Clone, Debug)]
pub struct Settings {
    values: Values,
    overrides: Values,
}

impl Settings {
    /// Validates `requested_values` and fills in the other parameters, from the requested preset or else the defaults.
    pub fn resolve(params: &[Param], presets: &[Preset], requested_values: &Values) -> Result<Self> {
        let mut requested_values: Values = requested_values
            .iter()
            .map(|(key, value)| Ok((key.clone(), Self::find_param(params, key)?.parse_value(value)?)))
            .collect::<Result<_>>()?;
        for param in params {
            let has_manual_value = param.manual_keys.iter().any(|&key| requested_values.contains_key(key));
            if has_manual_value && *requested_values.entry(param.name.into()).or_insert(false.into()) == true.into() {
                requested_values.retain(|key, _| !param.manual_keys.contains(&key.as_str()));
            }
        }
        let preset = presets.iter().find(|preset| requested_values.get("preset") == Some(&preset.name.into()));
        let mut settings = Self { values: Values::new(), overrides: Values::new() };
        for param in params {
            let default = preset
                .and_then(|preset| preset.values.get(param.name))
                .or_else(|| settings.values.get(param.default_source?))
                .unwrap_or(&param.default);
            let value = requested_values.get(param.name).unwrap_or(default).clone();
            if value != *default {
                settings.overrides.insert(param.name.into(), value.clone());
            }
            settings.values.insert(param.name.into(), value);
        }
        Ok(settings)
    }

    /// Returns the parameter named `key`, or an error that lists the valid keys.
    pub fn find_param<'a>(params: &'a [Param], key: &str) -> Result<&'a Param> {
        params.iter().find(|param| param.name == key).ok_or_else(|| Error::UnknownParameter {
            name: format!("{key:.40}"),
            known: Vec::from_iter(params.iter().map(|param| param.name)).join(", "),
        })
    }

    /// The value of every parameter.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The values that differ from the preset's or the defaults. A link holds only these.
    pub fn overrides(&self) -> &Values {
        &self.overrides
    }

    /// The value of the `seed` parameter, which every experiment has.
    pub fn seed(&self) -> u32 {
        u32::from_value(&self.values["seed"])
    }

    /// Converts to the typed parameters from whose declaration these settings were resolved.
    pub fn to_params<P: Parameters>(&self) -> P {
        P::declare().read_values(&self.values)
    }
}
