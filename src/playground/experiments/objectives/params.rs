//! The parameters, and the trials that they select.

use std::array;

use super::{
    components::{COMPONENT_COUNT, COMPONENTS, Component},
    exercises::Exercise,
    keys::{FORMULA_SLOT, METHOD_KEYS, METHOD_SLOT_COUNT},
    trial_setup::TrialSetup,
};
use crate::{
    fitting::ImageDefaults,
    objectives::LossName,
    playground::{
        experiments::common::images::{
            augmentation_params::{AugmentationParams, CONTROL_COUNT, CONTROLS},
            image_set::ImageSetParams,
            training_params::TrainingParams,
        },
        params::{Choice, FormulaContext, FormulaTemplate, Param, Settings, define_parameters},
    },
};

const DEFAULT_METHODS: [LossName; METHOD_SLOT_COUNT] =
    [LossName::Imax, LossName::InfoNce, LossName::Vicreg, LossName::Byol];
const METHOD_LABELS: [&str; METHOD_SLOT_COUNT] = ["Method 1", "Method 2", "Method 3", "Method 4"];

/// The options of the parameters `method1` to `method4`.
#[derive(Clone, Copy, PartialEq)]
pub struct MethodChoice(pub Option<LossName>);

impl Choice for MethodChoice {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self(None), "none", "None"),
        (Self(Some(LossName::Imax)), "imax", "Imax"),
        (Self(Some(LossName::InfoNce)), "infoNce", "SimCLR"),
        (Self(Some(LossName::Vicreg)), "vicreg", "VICReg"),
        (Self(Some(LossName::BarlowTwins)), "barlowTwins", "Barlow Twins"),
        (Self(Some(LossName::SimSiam)), "simSiam", "SimSiam"),
        (Self(Some(LossName::Byol)), "byol", "BYOL"),
        (Self(Some(LossName::Dino)), "dino", "DINO"),
        (Self(Some(LossName::Jepa)), "jepa", "JEPA"),
        (Self(Some(LossName::Clip)), "clip", "CLIP-style"),
    ];
}

define_parameters! {
    /// The parameters of one slot of a built-in method.
    pub struct MethodParams(slot: usize) {
        method: MethodChoice =
            Param::choice(METHOD_KEYS[slot], METHOD_LABELS[slot], MethodChoice(Some(DEFAULT_METHODS[slot])))
                .with_help("The objective of one lane. Choose a method twice to compare it with and without a defence."),
        /// One for each of [`COMPONENTS`].
        has_component: [bool; COMPONENT_COUNT] = COMPONENTS.map(|component| declare_switch(component, slot).into()),
    }
}

define_parameters! {
    pub struct ObjectivesParams {
        image_set: ImageSetParams = ImageSetParams::declare(),
        augmentations: [AugmentationParams; CONTROL_COUNT] =
            CONTROLS.map(|control| control.declare_params().map_all(Param::mark_advanced)),
        methods: [MethodParams; METHOD_SLOT_COUNT] = array::from_fn(MethodParams::declare),
        formula_trial: TrialSetup = TrialSetup::declare_params(describe_formula_context),
        training: TrainingParams = TrainingParams::declare(),
        learning_rate: f64 = Param::number("rate", "Learning rate", ImageDefaults::LEARNING_RATE, 1e-4..=0.1)
            .with_help("The peak learning rate of AdamW, in every lane.")
            .with_log_scale()
            .mark_advanced(),
        exercise: Exercise = Param::choice("exercise", "Graded exercise", Exercise::None)
            .with_help("The criteria by which your formula is graded. The preset of each exercise sets it.")
            .mark_edited_in_view(),
    }
}

/// One trial that the parameters select.
pub struct TrialSpec {
    pub slot: usize,
    /// `None` for the user's formula.
    pub method: Option<LossName>,
    /// Names the method, and the components that it lacks.
    pub title: String,
    pub setup: TrialSetup,
}

impl ObjectivesParams {
    /// Returns the trials in the order of their slots.
    pub fn list_trials(&self) -> Vec<TrialSpec> {
        let method_trials = self.methods.iter().enumerate().filter_map(|(slot, params)| params.to_trial(slot));
        let formula_trial = (!self.formula_trial.formula.is_empty()).then(|| TrialSpec {
            slot: FORMULA_SLOT,
            method: None,
            title: "Your formula".into(),
            setup: self.formula_trial.clone(),
        });
        method_trials.chain(formula_trial).collect()
    }
}

impl MethodParams {
    fn to_trial(&self, slot: usize) -> Option<TrialSpec> {
        let (method, name) = iter_methods().find(|&(method, _)| Some(method) == self.method.0)?;
        let (mut title, mut setup) = (name.to_owned(), TrialSetup::from_method(method));
        for (component, is_present) in COMPONENTS.iter().zip(self.has_component) {
            if !is_present && component.methods.contains(&method) {
                (component.remove_from)(&mut setup, method);
                title += &format!(", no {}", component.label.to_lowercase());
            }
        }
        Some(TrialSpec { slot, method: Some(method), title, setup })
    }
}

/// Yields each method with its name on the page.
fn iter_methods() -> impl Iterator<Item = (LossName, &'static str)> {
    MethodChoice::OPTIONS.iter().filter_map(|&(choice, _, name)| Some((choice.0?, name)))
}

fn declare_switch(component: Component, slot: usize) -> Param {
    Param::switch(component.keys[slot], component.label, true)
        .with_help(component.help)
        .mark_edited_in_view()
        .shown_when(METHOD_KEYS[slot], component.methods.iter().map(|&method| MethodChoice(Some(method))))
}

fn describe_formula_context(settings: &Settings) -> FormulaContext {
    let params: ObjectivesParams = settings.to_params();
    let templates = iter_methods().map(|(method, name)| {
        let setup = TrialSetup::from_method(method);
        FormulaTemplate::new(name, &setup.formula).with_values(&setup.list_option_values())
    });
    FormulaContext {
        batch_shape: [1, params.training.batch_size, params.formula_trial.output_size],
        allows_moving_average: true,
        templates: templates.collect(),
    }
}
