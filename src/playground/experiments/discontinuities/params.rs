//! Parameters, presets and the comparison with the paper.

use crate::{
    network::Activation,
    objectives::{
        competing_experts::CompetingExperts, discontinuity_model::DiscontinuityModel,
        gated_interpolators::GatedInterpolators, interpolator::WINDOW_SIZE, robust_interpolator::RobustInterpolator,
    },
    playground::{
        experiments::common::{
            dot_strips::{DotStripParams, create_paper_preset},
            network_params::{
                NetworkDefaults, NetworkParams, OptimiserKind, TrainingDefaults, TrainingParams,
                create_monocular_preset,
            },
            surface_profile,
        },
        params::{Choice, Column, Param, Preset, define_parameters},
        spec::Paper,
    },
};

/// The outlier model's variance at the start of annealing, when most errors must still count as inliers.
const INITIAL_INLIER_VARIANCE: f64 = 0.1;
const MIXTURE_MODELS: [ModelKind; 2] = [ModelKind::Gated, ModelKind::Competing];

/// The input of the second stage.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthSource {
    Learned,
    GroundTruth,
}

impl Choice for DepthSource {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Learned, "learned", "Learned from dots"), (Self::GroundTruth, "clean", "True, plus noise")];
}

/// The variants of [`DiscontinuityModel`].
#[derive(Clone, Copy, PartialEq)]
pub enum ModelKind {
    Robust,
    Gated,
    Competing,
}

impl Choice for ModelKind {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Robust, "outliers", "Outliers"),
        (Self::Gated, "gated", "Gated"),
        (Self::Competing, "competing", "Competing"),
    ];
}

define_parameters! {
    pub struct DiscontinuityParams {
        /// In patches, counted from 1.
        test_position: f64 = Param::number("breakAt", "Discontinuity at", 2.5, 0.5..=WINDOW_SIZE as f64 + 0.5)
            .with_help("Its position in the surface shown. Outside patches 1 to 5, no module sees it.")
            .test_only(Column::Input),
        test_jump_size: f64 = Param::number("jump", "Jump", 1.0, -1.5..=1.5)
            .with_unit("px")
            .with_help("The size of the discontinuity shown. In training it is 0.8 to 1.2 px, of either sign.")
            .test_only(Column::Input),
        example_number: usize = surface_profile::declare_example_number(),
        depth_source: DepthSource = Param::choice("depths", "Depths", DepthSource::Learned)
            .with_help("True depths are a control that uses ground truth: they stand for a perfect first stage.")
            .in_input_column(),
        true_depth_noise_std: f64 = Param::number("noise", "Noise", 0.03, 0.001..=0.5)
            .with_unit("px")
            .with_help("The standard deviation of the noise added to each true depth.")
            .in_input_column()
            .shown_when("depths", [DepthSource::GroundTruth])
            .with_log_scale()
            .mark_advanced(),
        discontinuity_probability: f64 = Param::number("breaks", "Discontinuity rate", 0.8, 0.0..=1.0)
            .with_help("The fraction of images with a discontinuity between two of the five patches.")
            .in_input_column()
            .mark_advanced(),
        knot_spacing: f64 = surface_profile::declare_knot_spacing(8.0).mark_advanced(),

        model: ModelKind = Param::choice("model", "Model", ModelKind::Gated).with_help(
            "One interpolator that rejects discontinuities as outliers (C.2), which needs them to be rare, as in its \
             preset; or a gated mixture of interpolators that maximises Imax (C.3) or a log likelihood (C.4).",
        ),
        expert_count: usize = Param::integer("experts", "Experts", 5, 1..=8)
            .with_help("Interpolators, each with its gate. A discontinuity is at one of four positions, or absent.")
            .shown_when("model", MIXTURE_MODELS),
        uses_gate_clustering: bool = Param::switch("clustered", "Initialise gates by clustering", true)
            .with_help("The gates start from k-means on the differences between adjacent depths, without labels.")
            .shown_when("model", MIXTURE_MODELS),
        gate_temperature: f64 =
            restrict_to_model(ModelKind::Gated, Param::number("softness", "Gate temperature k", 0.1, 0.005..=2.0))
                .with_help("The lower it is, the more fully one gate takes an example."),
        expert_variance: f64 =
            restrict_to_model(ModelKind::Competing, Param::number("variance", "Variance σ²", 0.03, 0.003..=1.0))
                .with_help("Of each expert's Gaussian. It also sets the gates' temperature."),
        outlier_density: f64 =
            restrict_to_model(ModelKind::Robust, Param::number("outlierDensity", "Outlier density k", 0.5, 0.01..=5.0))
                .with_help("An error counts as an outlier if its Gaussian density is lower than this."),
        final_inlier_variance: f64 = restrict_to_model(
            ModelKind::Robust,
            Param::number("finalVariance", "Final variance", 0.02, 0.001..=INITIAL_INLIER_VARIANCE),
        )
        .with_help("Adam anneals the Gaussian's variance from 0.1 to this. The other optimisers use it throughout."),
        expert_step_count: usize = Param::integer("expertSteps", "Second-stage steps", 1500, 10..=100_000)
            .with_help("Mini-batches for the interpolators and gates, while the modules are frozen.")
            .shown_when("optimiser", [OptimiserKind::Adam])
            .with_log_scale()
            .mark_advanced(),
        expert_learning_rate: f64 = Param::number("expertRate", "Second-stage rate", 0.01, 0.0001..=1.0)
            .with_help("The learning rate of the interpolators and gates.")
            .shown_when("optimiser", [OptimiserKind::Adam])
            .with_log_scale()
            .mark_advanced(),

        pretrains_on_flat_surfaces: bool =
            adapt_first_stage_param(Param::switch("levelFirst", "Pretrain on flat surfaces", true))
                .with_help("The modules learn depth on flat surfaces. If off, they learn it on discontinuous ones."),
        /// Denser, more blurred dots than the stereogram's leave fewer patches with nothing to match.
        dots: DotStripParams = surface_profile::declare_dot_params()
            .with_default("density", 0.8)
            .with_default("blur", 1.3)
            .map_all(adapt_first_stage_param),
        network: NetworkParams = NetworkParams::declare(NetworkDefaults {
            module_count: WINDOW_SIZE as i64,
            hidden_size: 64,
            activation: Activation::Tanh,
        })
        .without(&["modules", "tied", "shownModule"])
        .map_all(adapt_first_stage_param),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 16_000,
            step_count: 3000,
            batch_size: 192,
            learning_rate: 0.01,
        })
        .map_all(adapt_first_stage_param),
    }
}

fn restrict_to_model(model: ModelKind, param: Param) -> Param {
    param.shown_when("model", [model]).with_log_scale().mark_advanced()
}

/// Marks `param` as advanced, and hides it when there is no first stage, unless the second stage uses it too.
fn adapt_first_stage_param(param: Param) -> Param {
    match param.name {
        "coherent" | "cases" | "optimiser" | "iterations" => param.mark_advanced(),
        _ => param.mark_advanced().shown_when("depths", [DepthSource::Learned]),
    }
}

impl DiscontinuityParams {
    /// Returns the selected model with its hyperparameters.
    pub fn to_model(&self) -> DiscontinuityModel {
        match self.model {
            ModelKind::Robust => DiscontinuityModel::Robust(RobustInterpolator {
                outlier_density: self.outlier_density,
                variance_schedule: [INITIAL_INLIER_VARIANCE, self.final_inlier_variance],
            }),
            ModelKind::Gated => DiscontinuityModel::Gated(GatedInterpolators { temperature: self.gate_temperature }),
            ModelKind::Competing => DiscontinuityModel::Competing(CompetingExperts { variance: self.expert_variance }),
        }
    }
}

pub fn create_presets() -> Vec<Preset> {
    vec![
        Preset::new(
            "outliers",
            "Outlier model (C.2)",
            "Discontinuities are rarer and surfaces more curved. One interpolator learns to reject them as outliers, \
             but cannot correct them.",
        )
        .with_value("model", ModelKind::Robust)
        .with_value("breaks", 0.3)
        .with_value("spacing", 3),
        Preset::new("competing", "Competing experts (C.4)", "The same experts and gates maximise a log likelihood.")
            .with_value("model", ModelKind::Competing),
        create_paper_preset().with_value("clustered", false),
        Preset::new(
            "clean",
            "True depths (uses ground truth)",
            "A control: true depths with a little noise replace the first stage. This is not learning without labels.",
        )
        .with_value("depths", DepthSource::GroundTruth),
        Preset::new_control(
            "oneExpert",
            "One expert",
            "One set of weights must serve every discontinuity, so it averages across them.",
        )
        .with_value("experts", 1),
        create_monocular_preset(),
    ]
}

pub fn describe_paper() -> Paper {
    let departures = [
        "The modules learn on flat surfaces and are then frozen, with their outputs scaled to a fixed standard \
         deviation (`levelFirst`).",
        "The gates start from a clustering of the differences between adjacent depths (`clustered`).",
        "Weighted variances are divided by the mean weight. As printed they grow with an offset.",
        "The surfaces, the sizes of the discontinuities and the models' constants are our choices.",
    ];
    Paper::new("Becker 1992, C.2 to C.4", &[&surface_profile::DEPARTURES[..], &departures].concat())
        .with_figure("Localisation accuracy", "default", "breaksPlaced", None)
        .with_figure("Accuracy including continuous surfaces", "default", "positionRight", None)
        .with_figure("Competing experts: localisation accuracy", "competing", "breaksPlaced", None)
        .with_figure("Outlier model: discontinuities beside the centre rejected", "outliers", "breaksRejected", None)
        .with_figure("Outlier model: continuous surfaces rejected", "outliers", "unbrokenRejected", None)
}
