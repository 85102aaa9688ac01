//! Everything in which two trials can differ. A built-in method is a value of the parameters of the user's own trial, so an
//! unedited copy of it trains to the same bits.

use crate::{
    autodiff::formula::Formula,
    datasets::mnist::CLASS_COUNT,
    error::Result,
    fitting::{ImageMethod, ModelConfig, ObjectiveSpec},
    objectives::LossName,
    playground::params::{FormulaContext, Param, ParamGroup, Settings, Value, define_parameters},
};

pub const FORMULA_KEY: &str = "formula";

define_parameters! {
    pub struct TrialSetup(get_context: fn(&Settings) -> FormulaContext) {
        formula: String = Param::formula(FORMULA_KEY, "Your formula", get_context)
            .with_help("A loss over the outputs a and b of two views. It joins the race as a further lane."),
        has_predictor: bool = Param::switch("predictor", "Predictor", false)
            .with_help("p_a and p_b are a small network's predictions from a and b. Without it, they are a and b."),
        stops_gradient: bool = Param::switch("stopGradient", "Stop-gradient", false)
            .with_help("No gradient flows through the targets t_a and t_b."),
        target_momentum: f64 = Param::number("targetMomentum", "Target momentum", 0.0, 0.0..=1.0)
            .with_help("Above 0, t_a and t_b come from a moving average of the weights, and have no gradient."),
        output_size: usize = Param::integer("outputSize", "Outputs", 32, 1..=256)
            .with_help("The length of a and b.")
            .with_log_scale(),
        has_shared_encoder: bool = Param::switch("sharedEncoder", "Shared encoder", true)
            .with_help("Otherwise each view has an encoder of its own, as in CLIP. The first is evaluated.")
            .mark_advanced(),
        has_context_mask: bool = Param::switch("contextMask", "Mask view a", false)
            .with_help("Hides a square of the first view only, as JEPA does.")
            .mark_advanced(),
    }
}

impl TrialSetup {
    /// Declares the formula, and the parameters that apply only while there is one.
    pub fn declare_params(get_context: fn(&Settings) -> FormulaContext) -> ParamGroup<Self> {
        Self::declare(get_context).map_all(|param| match param.name {
            FORMULA_KEY => param,
            _ => param.shown_unless(FORMULA_KEY, [""]),
        })
    }

    /// Returns the defaults that the model API gives `method` on images of ten classes.
    pub fn from_method(method: LossName) -> Self {
        let defaults = ImageMethod::new(method, CLASS_COUNT);
        let mut setup = Self {
            formula: method.get_formula_text().into(),
            has_predictor: method.has_predictor(),
            stops_gradient: method.stops_gradient(),
            target_momentum: if method.has_target_network() { defaults.target_momentum } else { 0.0 },
            output_size: defaults.output_size,
            has_shared_encoder: !method.has_two_encoders(),
            has_context_mask: defaults.context_mask.is_some(),
        };
        defaults.constants.iter().for_each(|&(name, value)| setup.set_constant(name, value));
        setup
    }

    /// Returns the value of each parameter other than the formula.
    pub fn list_option_values(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("predictor", self.has_predictor.into()),
            ("stopGradient", self.stops_gradient.into()),
            ("targetMomentum", self.target_momentum.into()),
            ("outputSize", (self.output_size as f64).into()),
            ("sharedEncoder", self.has_shared_encoder.into()),
            ("contextMask", self.has_context_mask.into()),
        ]
    }

    /// Adds this trial's options to those that all trials share.
    pub fn to_model_config(&self, shared_config: &ModelConfig) -> ModelConfig {
        let context_mask = ImageMethod::new(LossName::Jepa, CLASS_COUNT).context_mask.filter(|_| self.has_context_mask);
        ModelConfig {
            objective: Some(ObjectiveSpec::Formula { formula: self.formula.clone() }),
            predictor: Some(self.has_predictor),
            stop_gradient: Some(self.stops_gradient),
            target_momentum: Some(self.target_momentum),
            output_size: Some(self.output_size),
            shared_encoder: Some(self.has_shared_encoder),
            augmentations: Some(shared_config.augmentations.iter().flatten().copied().chain(context_mask).collect()),
            ..shared_config.clone()
        }
    }

    /// The formula must be a built-in one that has the constant `name`.
    pub fn set_constant(&mut self, name: &str, value: f64) {
        self.edit_formula(|formula| formula.with_constant(name, value));
    }

    /// The formula must be a built-in one that defines the names in `expression`.
    pub fn replace_loss(&mut self, expression: &str) {
        self.edit_formula(|formula| formula.with_loss(expression));
    }

    fn edit_formula(&mut self, edit: impl FnOnce(Formula) -> Result<Formula>) {
        self.formula = Formula::parse(&self.formula).and_then(edit).expect("the edit suits the formula").text().into();
    }
}
