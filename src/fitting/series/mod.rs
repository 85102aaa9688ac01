//! The data set of a time series, whose views are two windows that are a random lag apart.
//!
//! The columns become a few channels (`channels.rs`), a pilot study selects the window and the lag (`time_scale.rs`), a
//! network is trained on pairs of windows, and its outputs are ordered and smoothed (`readout.rs`).

mod channels;
#[cfg(feature = "playground")]
mod inspection;
mod preprocessing;
mod readout;
mod recording;
mod scores;
mod time_scale;
mod window;

use async_trait::async_trait;
use ndarray::{Array2, Axis, concatenate};
pub(super) use preprocessing::SeriesPreprocessing;
pub(crate) use recording::Recording;
#[cfg(feature = "playground")]
pub(crate) use {recording::EncodeFn, scores::Diagnosis};

use super::{
    Layers, ModelConfig,
    dataset::{Evaluator, PreparedDataset, Preprocessing},
    metrics::Scores,
    model_trainer::TrainedNetwork,
    output_transform::OutputTransform,
    plan::Defaults,
    view_validation::validate_series,
    views,
};
use crate::{
    data::{InputArray, ViewSource, locate_sequences},
    error::{Error, Result},
    objectives::LossName,
};

/// A series with more channels than this has more outputs by default.
const MAX_NARROW_CHANNEL_COUNT: usize = 8;

pub(super) struct SeriesDataset {
    recording: Recording,
    smooths_outputs: bool,
}

impl SeriesDataset {
    /// Also fills in the options of `config` that only a series has.
    pub fn prepare(
        series: &InputArray,
        sequence_lengths: &[usize],
        column_names: Vec<String>,
        config: &mut ModelConfig,
    ) -> Result<PreparedDataset> {
        config.reject_inapplicable_options("series")?;
        if !*config.shared_encoder.get_or_insert(true) {
            return Err(Error::InvalidConfig("a series has one encoder, so \"sharedEncoder\" must be true".into()));
        }
        let series = validate_series(series, None, &column_names)?;
        let (step_count, width) = series.dim();
        let recording = Recording::new(series, locate_sequences(sequence_lengths, step_count)?, config, true)?;
        let Recording { window, ref pairs, ref bin_means, .. } = recording;
        let smooths_outputs = *config.smooth_outputs.get_or_insert(config.window_size.is_none());
        (config.window_size, config.max_lag) = (Some(window.size), Some(*recording.lags.end()));

        let stride = if window.bin_count() > 1 { window.stride } else { 1 };
        Ok(PreparedDataset {
            source: ViewSource::from_series(bin_means.clone(), stride, pairs.clone()),
            split: recording.examples.clone(),
            preprocessing: Preprocessing::Series(SeriesPreprocessing {
                width,
                column_names: [column_names.clone(), column_names],
                channel_count: recording.channel_count(),
                window,
                channel_map: recording.channel_map.clone(),
            }),
            defaults: get_defaults(config, &recording),
            evaluator: Box::new(Self { recording, smooths_outputs }),
        })
    }
}

/// Adapts the defaults for two views.
fn get_defaults(config: &ModelConfig, recording: &Recording) -> Defaults {
    let defaults = views::get_defaults(config, recording.examples.training.len(), recording.held_out_fraction);
    let is_population = !recording.is_in_dynamics && recording.channel_count() > MAX_NARROW_CHANNEL_COUNT;
    let loss_name = config.get_loss_name();
    Defaults {
        output_size: defaults.output_size.max(if is_population { 16 } else { 0 }),
        min_network_output_size: loss_name.map_or(0, |_| recording.get_min_network_output_size()),
        layers: match defaults.layers {
            Layers::Sizes(_) => Layers::Sizes(vec![64; 2]),
            specs => specs,
        },
        constants: match loss_name {
            Some(LossName::Imax) if is_population => vec![("relative_ridge", 0.03)],
            _ => defaults.constants,
        },
        step_count: if recording.is_in_dynamics { 1000 } else { 400 },
        batch_size: defaults.batch_size.max(256),
        shared_encoder: true,
        ..defaults
    }
}

/// Returns a function from `inputs[window, input]` to the readout's features. It runs on the CPU, since the back end
/// has only the windows of the examples.
fn create_encoder(network: &TrainedNetwork) -> Result<impl Fn(Array2<f32>) -> Result<Array2<f32>> + use<>> {
    let (encoders, step) = (network.copy_encoders()?, network.get_step());
    Ok(move |inputs: Array2<f32>| {
        let source = ViewSource::from_view(inputs.clone(), 0);
        let outputs = encoders.compute_activations(source, inputs.nrows(), 0, None)?;
        match outputs.iter().all(|output| output.is_finite()) {
            true => Ok(concatenate![Axis(1), outputs, inputs]),
            false => Err(Error::Diverged(step)),
        }
    })
}

#[async_trait(?Send)]
impl Evaluator for SeriesDataset {
    /// Only the number of `example_indices` matters.
    async fn fit_output_transforms(
        &self,
        network: &mut TrainedNetwork<'_>,
        example_indices: &[u32],
        output_size: usize,
    ) -> Result<[OutputTransform; 2]> {
        let (encode, pair_count) = (&create_encoder(network)?, example_indices.len());
        let mut transform = self.recording.fit_readout(encode, output_size, pair_count)?;
        if self.smooths_outputs {
            transform = self.recording.fit_smoothing(encode, transform, pair_count)?;
        }
        Ok([transform.clone(), transform])
    }

    async fn compute_scores(
        &self,
        network: &mut TrainedNetwork<'_>,
        [transform, _]: &[OutputTransform; 2],
    ) -> Result<Scores> {
        let encode = create_encoder(network)?;
        let embed = |inputs| Ok(transform.transform_outputs(encode(inputs)?.view()));
        self.recording.compute_scores(&embed, transform.matrix.ncols())
    }
}
