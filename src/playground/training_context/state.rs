//! Conversion of a network's training state to and from the tensors of a saved run.

use ndarray::{ArrayD, Axis, aview1, s};

use super::TrainingContext;
use crate::{
    error::{Error, Result},
    objectives::Weights,
    playground::experiment::Tensors,
};

impl TrainingContext {
    /// Returns the tensors `input.mean`, `input.scale`, `head`, `optimiser`, and for each layer `layerN` with shape
    /// `[weight set, input + 1, unit]`.
    pub fn save_state(&self) -> Tensors {
        let architecture = self.architecture();
        let mut tensors = Tensors::from([
            ("input.mean".into(), self.scaler.mean.mapv(f64::from).into_dyn()),
            ("input.scale".into(), self.scaler.scale.mapv(f64::from).into_dyn()),
            ("head".into(), aview1(self.head()).to_owned().into_dyn()),
            ("optimiser".into(), self.trainer.save_optimiser_state().into_dyn()),
        ]);
        for (layer_index, layer) in architecture.iter_layers().enumerate() {
            let matrices =
                (0..architecture.count_weight_sets()).map(|index| layer.view_matrix(self.get_module_weights(index)));
            let stacked = ndarray::stack(Axis(0), &Vec::from_iter(matrices)).expect("the matrices have equal shapes");
            tensors.insert(format!("layer{layer_index}"), stacked.into_dyn());
        }
        tensors
    }

    /// Validates and adopts the tensors of [`Self::save_state`]. The scaler is not read: the settings determine it.
    pub fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        let architecture = self.architecture();
        let weight_set_count = architecture.count_weight_sets();
        let mut network = vec![0.0; architecture.count_weights()];
        for (layer_index, layer) in architecture.iter_layers().enumerate() {
            let expected_shape = [weight_set_count, layer.input_size + 1, layer.output_size];
            let saved = get_tensor(tensors, &format!("layer{layer_index}"), |shape| shape == expected_shape)?;
            for index in 0..weight_set_count {
                let weights = &mut network[architecture.get_weight_range(index)];
                layer.view_matrix_mut(weights).assign(&saved.slice(s![index, .., ..]));
            }
        }
        let head = Vec::from_iter(get_tensor(tensors, "head", |shape| shape == [self.head().len()])?.iter().copied());
        let weight_count = network.len() + head.len();
        let optimiser =
            get_tensor(tensors, "optimiser", |shape| matches!(shape, [_, count] if *count == weight_count))?;
        let optimiser = optimiser.view().into_dimensionality().expect("the shape was validated");
        self.trainer.restore_state(step, Weights { network: &network, head: &head }, optimiser)
    }
}

fn get_tensor<'a>(
    tensors: &'a Tensors,
    name: &str,
    is_valid_shape: impl Fn(&[usize]) -> bool,
) -> Result<&'a ArrayD<f64>> {
    let tensor = tensors.get(name).filter(|tensor| is_valid_shape(tensor.shape()));
    tensor.ok_or_else(|| Error::InvalidCheckpoint(format!("its tensor \"{name}\" is missing or has the wrong shape")))
}
