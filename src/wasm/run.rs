//! [`Run`] for JavaScript.

use std::rc::Rc;

use js_sys::{Function, Object, Promise};
use serde::Serialize;
use tsify::Ts;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{
    options::{to_run_options, to_user_inputs},
    run_setup::RunSetup,
    to_js, to_typed_js, to_values,
};
use crate::{
    backend::{BackendChoice, BackendKind},
    error::Error,
    interruption::InterruptionCheck,
    playground::{
        experiment::{Sample, TrueValue},
        experiments,
        run::{Run, Snapshot},
    },
};

/// A run in this thread's wasm memory. A method must not be called while the promise of another is pending.
#[wasm_bindgen]
pub struct CoreRun(Run);

#[wasm_bindgen]
impl CoreRun {
    /// Creates a run at step 0. `fetch_asset` takes an asset's name and returns a promise of its bytes.
    /// `send_message` takes a worker's index and bytes, and returns a promise of that worker's `handleWorkerMessage`.
    pub async fn create(
        id: String,
        requested_values: Object,
        backend: Ts<BackendChoice>,
        user_inputs: Object,
        fetch_asset: Function,
        send_message: Option<Function>,
    ) -> Result<CoreRun, JsError> {
        let options = to_run_options(backend, &user_inputs, fetch_asset, send_message)?;
        Ok(Self(Run::create(&id, &to_values(&requested_values), options).await?))
    }

    /// Resumes a saved run. `user_inputs` supplies the collections of images that a checkpoint omits.
    pub async fn load(
        bytes: Vec<u8>,
        backend: Ts<BackendChoice>,
        user_inputs: Object,
        fetch_asset: Function,
        send_message: Option<Function>,
    ) -> Result<CoreRun, JsError> {
        Ok(Self(Run::load(&bytes, to_run_options(backend, &user_inputs, fetch_asset, send_message)?).await?))
    }

    /// Serialises the run as a safetensors file.
    pub async fn save(&self) -> Vec<u8> {
        self.0.save().await
    }

    /// As `save`, but with the user's inputs whole, and without collections of images.
    #[wasm_bindgen(js_name = checkpoint)]
    pub async fn save_checkpoint(&self) -> Vec<u8> {
        self.0.save_checkpoint().await
    }

    /// Generates the file `name`, one of the snapshot's `exports`.
    #[wasm_bindgen(js_name = export)]
    pub fn export_file(&self, name: &str) -> Result<Vec<u8>, JsError> {
        Ok(self.0.export_file(name)?)
    }

    /// The number of steps taken so far.
    pub fn step(&self) -> usize {
        self.0.step()
    }

    /// The number of steps in the schedule.
    #[wasm_bindgen(js_name = total)]
    pub fn total_steps(&self) -> usize {
        self.0.total_steps()
    }

    /// The back end in use.
    #[wasm_bindgen(js_name = backend)]
    pub fn backend_kind(&self) -> Result<Ts<BackendKind>, JsError> {
        to_typed_js(&self.0.backend_report().kind)
    }

    /// Takes `step_count` steps.
    #[wasm_bindgen(js_name = advance)]
    pub async fn train_steps(&mut self, step_count: usize) -> Result<(), JsError> {
        Ok(self.0.train_steps(step_count).await?)
    }

    /// Takes one step, unless `should_stop` returns true or a promise of true. Returns whether the step was taken.
    #[wasm_bindgen(js_name = trainInterruptibleStep)]
    pub async fn train_interruptible_step(&mut self, should_stop: Function) -> Result<bool, JsError> {
        let check: InterruptionCheck = Rc::new(move || {
            let reply = should_stop.call0(&JsValue::NULL);
            Box::pin(async move {
                let reply = match reply.map(JsCast::dyn_into::<Promise>) {
                    Ok(Ok(promise)) => JsFuture::from(promise).await,
                    Ok(Err(value)) => Ok(value),
                    Err(error) => Err(error),
                };
                if reply.is_ok_and(|reply| reply.is_falsy()) { Ok(()) } else { Err(Error::Interrupted) }
            })
        });
        match self.0.train_interruptible_step(check).await {
            Err(Error::Interrupted) => Ok(false),
            result => Ok(result.map(|()| true)?),
        }
    }

    /// If the metrics are not finite, rolls back to the last step at which they were, and rejects.
    #[wasm_bindgen(js_name = verify)]
    pub async fn verify_finite(&mut self) -> Result<(), JsError> {
        self.0.verify_finite().await?;
        Ok(())
    }

    /// Returns the current metrics.
    #[wasm_bindgen(js_name = metrics, unchecked_return_type = "Metrics")]
    pub async fn compute_metrics(&mut self) -> Result<JsValue, JsError> {
        to_js(&self.0.compute_metrics().await)
    }

    /// Returns the metrics at evenly spaced steps, followed by the current ones.
    #[wasm_bindgen(js_name = history, unchecked_return_type = "Metrics[]")]
    pub async fn compute_history(&mut self) -> Result<JsValue, JsError> {
        to_js(&self.0.compute_history().await)
    }

    /// Returns the diagnosis of the current step, such as overfitting, if there is one.
    #[wasm_bindgen(js_name = warning)]
    pub async fn compute_warning(&mut self) -> Option<String> {
        self.0.compute_warning().await
    }

    /// Returns the experiment, settings and user inputs.
    #[wasm_bindgen(js_name = setup)]
    pub fn get_setup(&self) -> Result<Ts<RunSetup>, JsError> {
        to_typed_js(&RunSetup::from(&self.0))
    }

    /// Builds the metrics and all panels of the current step, and saves a restore point.
    #[wasm_bindgen(js_name = snapshot)]
    pub async fn build_snapshot(&mut self) -> Result<Ts<Snapshot>, JsError> {
        let snapshot = self.0.build_snapshot().await;
        self.0.save_restore_point().await;
        to_typed_js(&snapshot)
    }

    /// Returns to `step`, which is that of one of the last two snapshots.
    #[wasm_bindgen(js_name = revertToStep)]
    pub async fn revert_to_step(&mut self, step: usize) -> Result<(), JsError> {
        Ok(self.0.revert_to_step(step).await?)
    }

    /// Changes test parameters and keeps the weights.
    #[wasm_bindgen(js_name = setTest)]
    pub fn set_test_parameters(&mut self, changes: Object) -> Result<(), JsError> {
        Ok(self.0.set_test_parameters(&to_values(&changes))?)
    }

    /// Draws `example_count` held-out examples. A sequence is returned as a list of frames.
    #[wasm_bindgen(js_name = sample)]
    pub fn sample_examples(&mut self, example_count: usize) -> Result<Ts<Sample>, JsError> {
        #[derive(Serialize)]
        struct SequenceSample<'a> {
            inputs: Vec<Vec<&'a [f64]>>,
            truth: &'a [TrueValue],
        }
        let sample = self.0.sample_examples(example_count)?;
        let Some(frame_length) = self.0.frame_length() else { return to_typed_js(&sample) };
        let inputs = sample.inputs.iter().map(|row| row.chunks(frame_length).collect()).collect();
        Ok(Ts::new_unchecked(to_js(&SequenceSample { inputs, truth: &sample.ground_truth })?))
    }

    /// Returns one row of predictions for each element of `inputs`, which has the form of a sample's `inputs`.
    #[wasm_bindgen(js_name = predict, unchecked_return_type = "number[][]")]
    pub async fn predict_batch(&self, inputs: JsValue) -> Result<JsValue, JsError> {
        let to_error =
            |expected: &str, error| Error::InvalidInput(format!("predict takes a list of {expected} ({error})"));
        let rows: Vec<Vec<f64>> = match self.0.frame_length() {
            None => serde_wasm_bindgen::from_value(inputs).map_err(|error| to_error("rows of numbers", error))?,
            Some(frame_length) => {
                let sequences = serde_wasm_bindgen::from_value(inputs)
                    .map_err(|error| to_error("sequences of frames of numbers", error))?;
                concatenate_frames(sequences, frame_length)?
            }
        };
        to_js(&self.0.predict_batch(&rows).await?)
    }

    /// Returns one value for each pixel of `images`, in row-major order.
    #[wasm_bindgen(js_name = predictPictures)]
    pub async fn predict_images(&mut self, images: Object) -> Result<Vec<f32>, JsError> {
        Ok(self.0.predict_images(&to_user_inputs(&images)?).await?)
    }
}

/// Replies to a message that a run in another thread has sent to this one.
#[wasm_bindgen(js_name = handleWorkerMessage)]
pub async fn handle_worker_message(message: Vec<u8>) -> Result<Vec<u8>, JsError> {
    Ok(experiments::handle_worker_message(message).await?)
}

/// Joins the frames of each sequence into one row, after checking that each has `frame_length` values.
fn concatenate_frames(sequences: Vec<Vec<Vec<f64>>>, frame_length: usize) -> Result<Vec<Vec<f64>>, Error> {
    let mut rows = Vec::with_capacity(sequences.len());
    for (sequence_index, frames) in sequences.into_iter().enumerate() {
        if let Some(frame_index) = frames.iter().position(|frame| frame.len() != frame_length) {
            return Err(Error::InvalidInput(format!(
                "frame {frame_index} of sequence {sequence_index} has {} values, and a frame needs {frame_length}",
                frames[frame_index].len()
            )));
        }
        rows.push(frames.concat());
    }
    Ok(rows)
}
