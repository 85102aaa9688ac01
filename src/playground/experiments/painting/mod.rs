//! A module that learned disparity from random surfaces computes a dense depth map of the user's own stereogram.

mod params;
mod settling;
mod stereo_pair;
mod views;

use std::cell::OnceCell;

use self::{
    params::PaintingParams,
    settling::{SettlingReport, SettlingRequest},
    stereo_pair::StereoPair,
    views::ViewCache,
};
use crate::{
    data::PenStroke,
    datasets::{
        SyntheticDataset,
        dot_field::DotPatchDataset,
        painting::{Background, DepthMap, wave_surfaces::WaveSurfaceDataset},
    },
    error::Result,
    lazy_load::load_on_demand,
    model::TrainingConfig,
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::{Column, Parameters},
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
    },
};

pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The dataset is this project's: square patches of dots in two dimensions, on smooth random surfaces.",
        "One module is applied at every pixel of an image, and its map is blurred by 1.5 px.",
        "The thesis only proposes lateral settling. Its population code and learning rules are this project's (`settling`).",
        "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
    ];
    ExperimentSpec {
        id: "painting",
        title: "Painting",
        chapter: "Beyond",
        summary: "Hide a word or a drawing in random dots. A network that is never told depth finds it.",
        params: PaintingParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("After Becker 1992, appendix B", &departures),
        create: NetworkExperiment::<PaintingTask>::create,
    }
}

struct PaintingTask {
    dataset: WaveSurfaceDataset,
    /// The stereogram on which the score is measured, whatever the user paints. It is rendered on first use.
    raised_square: OnceCell<StereoPair>,
    /// The latest result of settling, if `settling` is on.
    settling: Option<CachedSettling>,
}

struct CachedSettling {
    weight_revision: u64,
    params: PaintingParams,
    /// An error if the code could not be fetched.
    report: Result<SettlingReport>,
}

impl PaintingTask {
    fn get_raised_square(&self, context: &TrainingContext) -> &StereoPair {
        self.raised_square
            .get_or_init(|| StereoPair::render(context, DepthMap::new(Background::Square), &self.dataset.patches))
    }

    fn apply_test_parameters(&self, params: &PaintingParams) -> WaveSurfaceDataset {
        let mut dataset = self.dataset.clone();
        dataset.patches.field.density = params.test_density;
        dataset
    }

    /// Returns the stereogram of the user's painting, and the characters of its word that could not be drawn.
    fn render_painting(&self, context: &TrainingContext, params: &PaintingParams) -> (StereoPair, String) {
        let mut depth_map = DepthMap::new(params.background);
        let unsupported = depth_map.draw_text(&params.word);
        for stroke in PenStroke::decode_all(&params.encoded_strokes).expect("the parameter was validated") {
            depth_map.draw_stroke(&stroke);
        }
        (StereoPair::render(context, depth_map, &self.apply_test_parameters(params).patches), unsupported)
    }

    async fn run_settling(&self, context: &TrainingContext, params: &PaintingParams) -> Result<SettlingReport> {
        type SettleFn = fn(&SettlingRequest) -> SettlingReport;
        // A chunk of its own would split the code that the first download shares into several more files.
        let settle_painting = load_on_demand!(settling, settling::settle_painting, SettleFn).await?;
        Ok(settle_painting(&SettlingRequest {
            context,
            evaluation: &context.evaluate_network(EvaluationSize::Full),
            datasets: [&self.dataset, &self.apply_test_parameters(params)],
            stereo_pair: &self.render_painting(context, params).0,
        }))
    }
}

impl NetworkTask for PaintingTask {
    type Params = PaintingParams;
    type ViewCache = ViewCache;

    const HAS_TRAINING_SCORE: bool = false;
    const SUBSET_PATCH_COUNT: Option<usize> = Some(2400);

    fn new(params: &PaintingParams, _seed: u32) -> Result<Self> {
        let patches = DotPatchDataset { patch_size: params.patch_size, ..params.dots.to_dataset() };
        let dataset = WaveSurfaceDataset { patches, length_scale: params.length_scale };
        Ok(Self { dataset, raised_square: OnceCell::new(), settling: None })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_test_dataset(&self, params: &PaintingParams) -> Option<Box<dyn SyntheticDataset>> {
        Some(Box::new(self.apply_test_parameters(params)))
    }

    fn create_training_config(&self, params: &PaintingParams) -> TrainingConfig {
        let architecture = params.network.to_architecture(self.dataset.input_size(), 1);
        TrainingConfig::new(architecture, vec![params.training.to_stage("Continuous Imax", Imax::ModelTwo)])
    }

    fn fit_scorer(&self, context: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        |_| self.get_raised_square(context).compute_score(context, evaluation.size)
    }

    async fn compute_test_metrics(&mut self, context: &TrainingContext, params: &PaintingParams) -> Metrics {
        let weight_revision = context.trainer.weight_revision();
        self.settling.take_if(|cached| {
            cached.weight_revision != weight_revision || cached.params != *params || cached.report.is_err()
        });
        if params.is_settling_enabled && self.settling.is_none() {
            let report = self.run_settling(context, params).await;
            self.settling = Some(CachedSettling { weight_revision, params: params.clone(), report });
        }
        match &self.settling {
            Some(CachedSettling { report: Ok(report), .. }) => report.metrics.clone(),
            _ => Metrics::new(),
        }
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &PaintingParams) -> ViewCache {
        ViewCache::new(self, context, params)
    }

    fn update_view_cache(&self, mut cache: ViewCache, context: &TrainingContext, params: &PaintingParams) -> ViewCache {
        cache.canvas = views::Canvas::new(self, context, params);
        cache
    }

    async fn run_dense_inference_on_gpu(&mut self, context: &mut TrainingContext, cache: Option<&mut ViewCache>) {
        let stereo_pair = match cache {
            Some(cache) => &mut cache.canvas.stereo_pair,
            None => {
                self.get_raised_square(context);
                self.raised_square.get_mut().expect("get_raised_square initialises the cell")
            }
        };
        stereo_pair.cache_gpu_outputs(context).await;
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        _: &PaintingParams,
    ) -> Dashboard {
        let mut dashboard = cache.build_dashboard(context, evaluation);
        match self.settling.as_ref().map(|cached| &cached.report) {
            Some(Ok(report)) => {
                dashboard.panels.retain(|panel| panel.column == Column::Input);
                dashboard.panels.extend_from_slice(&report.panels);
            }
            Some(Err(error)) => dashboard.warning = Some(error.to_string()),
            None => {}
        }
        dashboard
    }
}
