//! One trial of a race: a model in training. Its state depends only on its options, its images and its step.

use std::rc::Rc;

use super::{evaluation::Evaluation, invariance::ScaleInvariance, trial_images::TrialImages};
use crate::{
    autodiff::formula::Formula,
    error::{Error, Result},
    fitting::{Dataset, ModelConfig, ModelTrainer, ObjectiveSpec},
};

pub struct Trial {
    /// As [`TrialSetup::to_model_config`](super::trial_setup::TrialSetup::to_model_config) returns them.
    pub config: ModelConfig,
    pub images: Rc<TrialImages>,
    pub trainer: ModelTrainer,
    invariance: ScaleInvariance,
}

impl Trial {
    /// The trainer gets neither labels nor held-out images.
    pub async fn create(config: ModelConfig, images: Rc<TrialImages>) -> Result<Self> {
        let trainer = config.create_trainer(Dataset::from_images(images.training.view())).await?;
        let batch_shape = [get_batch_size(&config, &images), config.output_size.expect("a lane sets it")];
        // The test fails for a formula that holds only for its own batch size.
        let invariance =
            ScaleInvariance::detect(get_formula_text(&config), batch_shape, config.predictor == Some(true));
        Ok(Self { config, images, trainer, invariance: invariance.unwrap_or(ScaleInvariance::None) })
    }

    pub fn step(&self) -> usize {
        self.trainer.get_progress().step
    }

    /// Does nothing if the trial has reached `step`.
    pub async fn train_until(&mut self, step: usize) -> Result<()> {
        match step > self.step() {
            true => self.trainer.train_steps_without_stopping(step - self.step()).await,
            false => Ok(()),
        }
    }

    /// Returns the first of `term_names` whose gradient at the next step is not finite. It takes that step on a copy of
    /// the trial, with each term in turn as the loss.
    pub async fn find_term_with_non_finite_gradient(&self, term_names: Vec<String>) -> Option<String> {
        let (formula, state) = (Formula::parse(get_formula_text(&self.config)).ok()?, self.trainer.save_state());
        let take_step = async |term_name: &str| {
            let objective = Some(ObjectiveSpec::Formula { formula: formula.with_loss(term_name)?.text().into() });
            let mut trial = Self::create(ModelConfig { objective, ..self.config.clone() }, self.images.clone()).await?;
            trial.trainer.restore_state(self.step(), &state)?;
            trial.train_until(self.step() + 1).await
        };
        for term_name in term_names {
            if let Err(Error::Diverged(_)) = take_step(&term_name).await {
                return Some(term_name);
            }
        }
        None
    }

    pub fn evaluate_model(&self) -> Result<Evaluation> {
        let batch = (get_batch_size(&self.config, &self.images), self.config.seed.expect("a lane sets it"));
        Evaluation::new(&self.trainer, &self.images, self.invariance, batch)
    }
}

fn get_batch_size(config: &ModelConfig, images: &TrialImages) -> usize {
    config.batch_size.expect("a lane sets it").min(images.training.dim().0)
}

fn get_formula_text(config: &ModelConfig) -> &str {
    let Some(ObjectiveSpec::Formula { formula }) = &config.objective else {
        unreachable!("a lane's loss is a formula")
    };
    formula
}
