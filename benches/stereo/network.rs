//! The network of a `photos` run, extracted so that it can match many pairs.

use coherence_playground::{
    backend::BackendChoice,
    data::StandardScaler,
    network::{Activation, Architecture},
    playground::{
        inputs::{InputData, UserInputs},
        params::Values,
        run::{Run, saved_run::SavedRun},
        spec::RunOptions,
    },
    stereo::{PATCH_SIZE, PatchMatcher},
};
use ndarray::{Array1, ArrayView2, Axis, aview1, concatenate};

use crate::scene::Scene;

const INPUT_SIZE: usize = 2 * PATCH_SIZE * PATCH_SIZE;

pub struct Network {
    weights: Vec<f64>,
    unit_count: usize,
    /// The scale and offset that convert the output to pixels.
    calibration: [f64; 2],
}

impl Network {
    /// Trains `photos` with its defaults on `scene`, for `step_count` steps.
    pub fn train(scene: &Scene, step_count: usize) -> Self {
        let images = scene.to_pair().colour_images.map(InputData::Image);
        let user_inputs = UserInputs(["left", "right"].map(String::from).into_iter().zip(images).collect());
        let options = RunOptions { user_inputs, ..BackendChoice::Cpu.into() };
        let (saved_bytes, inputs, predictions) = pollster::block_on(async {
            let mut run = Run::create("photos", &Values::new(), options).await.unwrap();
            run.train_steps(step_count).await.unwrap();
            let inputs = run.sample_examples(2).unwrap().inputs;
            let predictions = run.predict_batch(&inputs).await.unwrap().concat();
            (run.save().await, inputs, predictions)
        });
        let tensors = SavedRun::from_bytes(&saved_bytes).unwrap().tensors;
        // Each is `[input, unit]`, with the biases as the last input.
        let layers =
            ["layer0", "layer1"].map(|name| tensors[name].index_axis(Axis(0), 0).into_dimensionality().unwrap());
        let apply_layer =
            |layer: ArrayView2<f64>, input: Array1<f64>| concatenate![Axis(0), input, aview1(&[1.0])].dot(&layer);
        let [first, second] = [0, 1].map(|example| {
            let hidden = apply_layer(layers[0], inputs[example].clone().into()).mapv(|value| value.max(0.0));
            apply_layer(layers[1], hidden)[0]
        });
        let scale = (predictions[1] - predictions[0]) / (second - first);
        Self {
            weights: layers.iter().flatten().copied().collect(),
            unit_count: layers[0].ncols(),
            calibration: [scale, predictions[0] - scale * first],
        }
    }

    pub fn create_matcher(&self) -> PatchMatcher {
        let architecture = Architecture {
            module_count: 2,
            has_shared_weights: true,
            layer_sizes: vec![INPUT_SIZE, self.unit_count, 1],
            activation: Activation::Relu,
        };
        let [scale, offset] = self.calibration;
        PatchMatcher::new(&architecture, &StandardScaler::identity(INPUT_SIZE), &self.weights, scale, offset)
    }
}
