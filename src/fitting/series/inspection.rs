//! What the playground needs of a [`Recording`], beyond training and scoring. Its network is not a `Model`.

use ndarray::{Array1, Array2, Axis};

use super::recording::{EncodeFn, Recording, truncate_segments};
use crate::{
    data::InputMatrix,
    error::Result,
    fitting::{metrics::compute_output_correlations, output_transform::OutputTransform},
};

const SENSITIVITY_WINDOW_COUNT: usize = 64;
/// For finite differences of inputs whose mean variance is 1.
const DIFFERENCE_STEP: f32 = 0.05;
const MAX_AUTOCORRELATION_STEP_COUNT: usize = 10_000;

impl Recording {
    /// Returns `[step, embedding]` for every step, as a model with these outputs and this `transform` would.
    pub fn embed_steps(&self, encode: &EncodeFn, transform: &OutputTransform) -> Result<Array2<f32>> {
        let embed = &|inputs| Ok(transform.transform_outputs(encode(inputs)?.view()));
        let (mut embeddings, rows) = self.encode_segments(&self.sequences, embed)?;
        transform.smooth_embeddings(&mut embeddings, &rows);
        Ok(embeddings)
    }

    /// As [`Self::embed_steps`], for one sequence of the same columns. It must be finite, and have a step.
    pub fn embed_other_series(
        &self,
        series: InputMatrix,
        encode: &EncodeFn,
        transform: &OutputTransform,
    ) -> Result<Array2<f32>> {
        let mut bin_means = self.channel_map.compute_channels(series);
        self.window.average_bins(bin_means.view_mut());
        let sequences = Vec::from_iter(std::iter::once(0..bin_means.nrows()));
        Self { sequences, bin_means: bin_means.into_shared(), ..self.clone() }.embed_steps(encode, transform)
    }

    /// Returns, for each column of the series, the mean over some training windows of the squared derivatives of the
    /// outputs of `encode`, with respect to the column's standardised mean in each bin.
    pub fn compute_sensitivities(&self, encode: &EncodeFn) -> Result<Array1<f64>> {
        let [inputs, _] = self.gather_pairs(&self.pairs, &self.examples.training, SENSITIVITY_WINDOW_COUNT);
        let (outputs, projection) = (encode(inputs.clone())?, &self.channel_map.projection);
        let mut sensitivities = Array1::zeros(projection.nrows());
        for bin in 0..self.window.bin_count() {
            let mut derivatives = Array2::zeros((self.channel_count(), outputs.len()));
            for (channel, mut row) in derivatives.rows_mut().into_iter().enumerate() {
                let mut shifted = inputs.clone();
                shifted.column_mut(bin * self.channel_count() + channel).mapv_inplace(|input| input + DIFFERENCE_STEP);
                row.assign(&((encode(shifted)? - &outputs) / DIFFERENCE_STEP).flatten());
            }
            let products = projection.dot(&derivatives.dot(&derivatives.t())) * projection;
            sensitivities += &products.sum_axis(Axis(1)).mapv(|sum| f64::from(sum) / inputs.nrows() as f64);
        }
        Ok(sensitivities)
    }

    /// Returns `[lag, output]`: the correlation between the outputs for test steps that are each of `lags` apart. It ends
    /// before the first lag that is longer than the test segments.
    pub fn compute_autocorrelations(&self, encode: &EncodeFn, lags: &[usize]) -> Result<Vec<Vec<f64>>> {
        let segments = truncate_segments(&self.split.test, MAX_AUTOCORRELATION_STEP_COUNT);
        let (outputs, rows) = self.encode_segments(&segments, encode)?;
        let correlations = lags.iter().map_while(|&lag| {
            let steps = Vec::from_iter(rows.iter().flat_map(|rows| rows.start..rows.end.saturating_sub(lag)));
            let pair = [0, lag].map(|lag| {
                Array2::from_shape_fn((steps.len(), outputs.ncols()), |(index, output)| {
                    outputs[[steps[index] + lag, output]]
                })
            });
            (!steps.is_empty()).then(|| compute_output_correlations(&pair))
        });
        Ok(correlations.collect())
    }
}
