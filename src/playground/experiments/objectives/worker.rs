//! The messages with which a trial trains in a worker, and the worker's side of them.
//!
//! A message is a safetensors file. The first carries the trial's options, images and state. Later ones only name a step.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use ndarray::Array4;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{
    evaluation::Evaluation,
    trial::Trial,
    trial_images::{Labels, TrialImages},
};
use crate::{
    data::tensor_file::{FileFormat, RawTensor, RawTensors},
    error::{BoxedFuture, Error, Result},
    fitting::ModelConfig,
    model::BackendChoice,
    playground::experiment::Tensors,
};

const FORMAT: FileFormat = FileFormat { metadata_key: "lane", version: 1, foreign_file_reason: "it is not a message" };
const IMAGE_TENSOR_NAMES: [&str; 3] = ["training", "reference", "heldOut"];

thread_local! {
    /// This worker's copies of trials, by their index in the race.
    static TRIALS: RefCell<BTreeMap<usize, Trial>> = const { RefCell::new(BTreeMap::new()) };
}

/// Asks a worker to train a trial until `step`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Request {
    pub trial_index: usize,
    pub step: usize,
    /// If true, the reply has the trial's evaluation and state.
    pub should_evaluate: bool,
}

#[derive(Serialize, Deserialize)]
struct RequestMetadata {
    request: Request,
    setup: Option<Setup>,
}

/// With the tensors of its message, everything from which a worker creates its copy of a trial.
#[derive(Serialize, Deserialize)]
struct Setup {
    config: ModelConfig,
    labels: Labels,
    step: usize,
}

#[derive(Serialize, Deserialize)]
struct ReplyMetadata {
    evaluation: Option<Evaluation>,
}

/// Serialises `request`. If `trial` is given, the worker first replaces its copy by that.
pub fn write_request(request: Request, trial: Option<&Trial>) -> Vec<u8> {
    let Some(trial @ Trial { config, images, .. }) = trial else {
        return FORMAT.write_file(&RequestMetadata { request, setup: None }, &RawTensors::new());
    };
    let state = trial.trainer.save_state();
    let mut tensors = to_raw_tensors(&state);
    for (name, array) in IMAGE_TENSOR_NAMES.into_iter().zip([&images.training, &images.reference, &images.held_out]) {
        let bytes = array.as_slice().expect("images are in standard layout").into();
        tensors.insert(name.into(), RawTensor { dtype: Dtype::U8, shape: array.shape().into(), bytes });
    }
    let config = ModelConfig { backend: Some(BackendChoice::Cpu), ..config.clone() };
    let setup = Some(Setup { config, labels: images.labels.clone(), step: trial.step() });
    FORMAT.write_file(&RequestMetadata { request, setup }, &tensors)
}

/// Returns the evaluation and the state in a reply. They are `None` and empty unless the request asked for them.
pub fn read_reply(reply: &[u8]) -> Result<(Option<Evaluation>, Tensors)> {
    let (ReplyMetadata { evaluation }, tensors) = FORMAT.read_file(reply).map_err(create_error)?;
    Ok((evaluation, from_raw_tensors(tensors)?))
}

/// Carries out the request in `message`, and returns the reply. After an error the worker no longer has the trial.
pub fn handle_message(message: Vec<u8>) -> BoxedFuture<'static, Vec<u8>> {
    Box::pin(async move {
        let (RequestMetadata { request, setup }, tensors) = FORMAT.read_file(&message).map_err(create_error)?;
        let existing_trial = TRIALS.with_borrow_mut(|trials| trials.remove(&request.trial_index));
        let mut trial = match setup {
            Some(setup) => create_trial(setup, tensors).await?,
            None => existing_trial.ok_or_else(|| create_error(format!("there is no lane {}", request.trial_index)))?,
        };
        trial.train_until(request.step).await?;
        let evaluation = request.should_evaluate.then(|| trial.evaluate_model()).transpose()?;
        let state = if request.should_evaluate { trial.trainer.save_state() } else { Tensors::new() };
        TRIALS.with_borrow_mut(|trials| trials.insert(request.trial_index, trial));
        Ok(FORMAT.write_file(&ReplyMetadata { evaluation }, &to_raw_tensors(&state)))
    })
}

async fn create_trial(Setup { config, labels, step }: Setup, mut tensors: RawTensors<'_>) -> Result<Trial> {
    let images = IMAGE_TENSOR_NAMES.map(|name| {
        let RawTensor { shape, bytes, .. } = tensors.remove(name)?;
        Array4::from_shape_vec(<[usize; 4]>::try_from(shape).ok()?, bytes.into()).ok()
    });
    let [Some(training), Some(reference), Some(held_out)] = images else {
        return Err(create_error("its images are missing".into()));
    };
    let mut trial = Trial::create(config, Rc::new(TrialImages { training, reference, held_out, labels })).await?;
    trial.trainer.restore_state(step, &from_raw_tensors(tensors)?)?;
    Ok(trial)
}

fn to_raw_tensors(tensors: &Tensors) -> RawTensors<'_> {
    tensors.iter().map(|(name, tensor)| (name.clone(), RawTensor::from_array(tensor))).collect()
}

fn from_raw_tensors(tensors: RawTensors) -> Result<Tensors> {
    let tensors = tensors.into_iter().map(|(name, tensor)| Some((name, tensor.into_array()?)));
    tensors.collect::<Option<_>>().ok_or_else(|| create_error("a tensor is not of floating-point type".into()))
}

fn create_error(reason: String) -> Error {
    Error::InvalidInput(format!("a worker's message cannot be used, because {reason}"))
}
