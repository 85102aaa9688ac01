//! Explains, from its settings, why a run has learned nothing.

use std::cmp::Ordering;

use crate::playground::{
    params::{Effect, Param, Settings, Value, Values},
    spec::ExperimentSpec,
};

/// A numeric parameter is a cause if it differs from the preset's value by at least this factor.
const MIN_CAUSE_FACTOR: f64 = 2.0;

/// Known causes, most decisive first: the parameter's key, how its value compares with the preset's, and the diagnosis.
const NUMERIC_CAUSES: [(&str, Ordering, &str); 6] = [
    ("rate", Ordering::Greater, "The learning rate is too high"),
    ("steps", Ordering::Less, "There are too few steps"),
    ("iterations", Ordering::Less, "There are too few iterations"),
    ("rate", Ordering::Less, "The learning rate is too low"),
    ("units", Ordering::Less, "There are too few hidden units"),
    ("cases", Ordering::Less, "There are too few training examples"),
];

/// Returns sentences that name the cause. The seed is named only if no other training parameter has been changed.
pub fn describe_failure_cause(spec: &ExperimentSpec, settings: &Settings) -> String {
    let values = settings.values();
    let has_values = |expected: &Values| expected.iter().all(|(key, value)| values[key] == *value);
    if let Some(control) = spec.presets.iter().find(|preset| preset.is_control && has_values(&preset.values)) {
        return format!("This is the control “{}”. {}", control.label, control.help);
    }

    let changed_params = list_changed_params(spec, settings);
    let find_changed = |key: &str| changed_params.iter().find(|param| param.name == key);
    if find_changed("layers").is_some() && values["layers"] == Value::Number(0.0) {
        return "With no hidden layer a module is a weighted sum, which cannot find this signal.".into();
    }

    let preset_settings = spec
        .resolve_settings(&Values::from([("preset".into(), values["preset"].clone())]))
        .expect("the preset was validated");
    for (key, ordering, diagnosis) in NUMERIC_CAUSES {
        if let Some(param) = find_changed(key)
            && let (Value::Number(value), Value::Number(preset_value)) = (&values[key], &preset_settings.values()[key])
            && value.total_cmp(preset_value) == ordering
            && (value / preset_value).max(preset_value / value) >= MIN_CAUSE_FACTOR
        {
            let other_params = changed_params.iter().filter(|other| other.name != key);
            let mut cause = format!("{diagnosis}: “{}” is {value}, and the preset has {preset_value}.", param.label);
            if changed_params.len() > 1 {
                cause += &format!(" Also changed: {}.", format_labels(other_params));
            }
            return cause;
        }
    }
    match changed_params.is_empty() {
        true => "This preset fails with some seeds, so try another.".into(),
        false => format!("The likely cause is the change to {}.", format_labels(changed_params.iter())),
    }
}

/// Returns the training parameters, other than `seed` and `preset`, that apply and differ from the preset's values.
fn list_changed_params<'a>(spec: &'a ExperimentSpec, settings: &Settings) -> Vec<&'a Param> {
    let is_changed = |param: &&Param| {
        param.effect == Effect::Training
            && !["seed", "preset"].contains(&param.name)
            && settings.overrides().contains_key(param.name)
            && param.conditions.iter().all(|condition| condition.is_met(settings.values()))
    };
    spec.params.iter().filter(is_changed).collect()
}

fn format_labels<'a>(params: impl Iterator<Item = &'a &'a Param>) -> String {
    Vec::from_iter(params.map(|param| format!("“{}”", param.label))).join(", ")
}
