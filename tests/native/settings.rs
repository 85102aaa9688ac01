//! Parameter declarations and the validation of values.

use std::collections::BTreeSet;

use coherence_playground::playground::{
    experiments::{EXPERIMENT_IDS, list_specs},
    params::Value,
};

use crate::support::{get_spec, parse_query, try_create_run};

#[test]
fn registers_each_spec_under_its_own_id() {
    assert_eq!(Vec::from_iter(list_specs().map(|spec| spec.id)), EXPERIMENT_IDS);
}

#[test]
fn every_declaration_is_consistent() {
    for spec in list_specs() {
        let names: BTreeSet<_> = spec.params.iter().map(|param| param.name).collect();
        assert_eq!(names.len(), spec.params.len(), "{} declares a name twice", spec.id);
        assert!(spec.presets.iter().any(|preset| preset.is_control), "{} has no control", spec.id);
        let defaults = spec.resolve_settings(&parse_query("")).unwrap();
        for param in &spec.params {
            assert!(!param.help.is_empty(), "{} has no help", param.name);
            assert_eq!(
                param.parse_value(&param.default).as_ref(),
                Ok(&defaults.values()[param.name]),
                "{}",
                param.name
            );
            for condition in &param.conditions {
                for value in &condition.values {
                    spec.resolve_settings(&[(condition.name.into(), value.clone())].into()).unwrap();
                }
            }
        }
        for preset in &spec.presets {
            let from_values = spec.resolve_settings(&preset.values).unwrap();
            let mut from_name =
                spec.resolve_settings(&parse_query(&format!("preset={}", preset.name))).unwrap().values().clone();
            from_name.insert("preset".into(), "default".into());
            assert_eq!(&from_name, from_values.values());
        }
    }
}

#[test]
fn error_names_the_parameter_and_its_valid_values() {
    for (id, query, expected) in [
        ("stereogram", "density=9", r#""density" must be a number from 0.01 to 2, not "9"."#),
        ("stereogram", "density=NaN", r#""density" must be a number"#),
        ("stereogram", "units=2.5", r#""units" must be an integer from 1 to 128"#),
        ("stereogram", "tied=1", r#""tied" must be true or false"#),
        ("stereogram", "preset=best", r#""preset" must be one of default, paper"#),
        ("shift", "bits=012", r#""bits" must be a string of 10 zeros and ones"#),
        ("shift", "colour=red", r#"There is no parameter "colour". The parameters are: seed"#),
        ("depth", "", r#"There is no experiment "depth". The experiments are: stereogram"#),
        ("stereogram", "cases=20000&modules=32&units=128&optimiser=lbfgs", "This configuration is too large"),
        ("features", "cases=200000&modules=32", "This configuration is too large"),
    ] {
        let message = try_create_run(id, query).err().unwrap().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn overrides_hold_only_differences_from_the_preset() {
    let query = "preset=sparse&seed=1&density=0.02&testDensity=0.02&gap=2";
    let settings = get_spec("stereogram").resolve_settings(&parse_query(query)).unwrap();
    assert_eq!(settings.overrides(), &[("preset".into(), "sparse".into()), ("gap".into(), Value::Number(2.0))].into());
}
