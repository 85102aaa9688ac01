//! The [`NetworkTask`] of experiments that cluster a dataset with one discrete latent variable by discrete Imax.

use ndarray::Array3;

use super::{
    clustering::{ClassSet, ClusteringParams, ClusteringViewCache, whiten_after_warm_up},
    network_params::{NetworkParams, TrainingParams},
};
use crate::{
    datasets::SyntheticDataset,
    error::Result,
    model::TrainingConfig,
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::Dashboard,
        network_task::NetworkTask,
        params::Parameters,
        training_context::TrainingContext,
    },
};

/// The typed parameters of a clustering experiment, and what they determine.
pub trait ClusteringSetup: Parameters + 'static {
    type Dataset: SyntheticDataset;

    /// As [`NetworkTask::SUBSET_PATCH_COUNT`].
    const SUBSET_PATCH_COUNT: Option<usize> = None;

    /// Returns the groups that all clustering experiments declare.
    fn get_shared_params(&self) -> (&ClusteringParams, &NetworkParams, &TrainingParams);

    /// Returns the dataset and its classes.
    fn create_dataset(&self) -> (Self::Dataset, ClassSet);

    /// Builds the parts of the dashboard that do not depend on the weights.
    fn create_view_cache(&self, task: &ClusteringTask<Self>, context: &TrainingContext) -> ClusteringViewCache;
}

/// Implements [`NetworkTask`] for any [`ClusteringSetup`].
pub struct ClusteringTask<P: ClusteringSetup> {
    pub dataset: P::Dataset,
    pub classes: ClassSet,
}

impl<P: ClusteringSetup> NetworkTask for ClusteringTask<P> {
    type Params = P;
    type ViewCache = ClusteringViewCache;

    const SUBSET_PATCH_COUNT: Option<usize> = P::SUBSET_PATCH_COUNT;

    fn new(params: &P, _seed: u32) -> Result<Self> {
        let (dataset, classes) = params.create_dataset();
        Ok(Self { dataset, classes })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_training_config(&self, params: &P) -> TrainingConfig {
        let (clustering, network, training) = params.get_shared_params();
        clustering.to_training_config(network, training, self.dataset.input_size())
    }

    fn begin_stage(&self, _: &str, context: &mut TrainingContext) {
        whiten_after_warm_up(context);
    }

    fn fit_scorer(&self, _: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        self.classes.fit_scorer(evaluation)
    }

    fn get_convergence_threshold(&self) -> f64 {
        self.classes.compute_convergence_threshold()
    }

    fn postprocess_outputs(&self, _: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        Imax::compute_probabilities(outputs.view())
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &P) -> ClusteringViewCache {
        params.create_view_cache(self, context)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ClusteringViewCache,
        params: &P,
    ) -> Dashboard {
        let (clustering, ..) = params.get_shared_params();
        self.classes.build_dashboard(context, evaluation, cache, clustering.is_pooled)
    }
}
