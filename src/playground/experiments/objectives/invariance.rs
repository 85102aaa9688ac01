//! Finds which changes of scale a loss ignores. A trial is measured without those, and with all others: outputs that
//! differ only in length are one point to a loss on cosines, and outputs that shrink are not to a loss on correlations.

use crate::{
    autodiff::{
        Graph,
        formula::{Formula, FormulaInputs},
        reference::ReferenceInputs,
    },
    error::Result,
    math::random::{Purpose, create_rng, sample_normal},
};

/// The loss is tested on a random batch of at most this many examples.
const MAX_BATCH_SIZE: usize = 64;
/// Allows for the epsilon of a normalisation.
const RELATIVE_TOLERANCE: f64 = 1e-3;

/// The widest change of the outputs that leaves a loss's value unchanged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScaleInvariance {
    /// A factor for each example.
    PerExample,
    /// One factor for the whole batch.
    Global,
    None,
}

impl ScaleInvariance {
    /// Tests the formula `text` on outputs of `[batch_size, output_size]`. If `has_predictor`, the predictions are not
    /// scaled, since the predictor can undo a scale.
    pub fn detect(text: &str, [batch_size, output_size]: [usize; 2], has_predictor: bool) -> Result<Self> {
        let batch_size = batch_size.min(MAX_BATCH_SIZE);
        let (graph, length) = (Graph::default(), batch_size * output_size);
        let [a, b, p_a, p_b] = [0, 1, 2, 3].map(|index| graph.read_feed(index * length, &[1, batch_size, output_size]));
        let predictions = if has_predictor { [p_a, p_b] } else { [a, b] };
        let inputs = FormulaInputs { predictions, ..FormulaInputs::from_outputs([a, b], 0) };
        let loss = Formula::parse(text)?.build_loss(inputs)?;
        let program = graph.build_program(&[loss.value], &[])?;

        // All four arrays share a signal, as those of a trained network do.
        let rng = &mut create_rng(0, Purpose::Sample, 0);
        let signal = Vec::from_iter((0..length).map(|_| sample_normal(rng)));
        let values = Vec::from_iter(signal.repeat(4).into_iter().map(|value| value + 0.5 * sample_normal(rng)));
        let compute_loss = |get_factor: fn(usize) -> f64| {
            let feed = values.iter().enumerate().map(|(index, value)| match index < 2 * length {
                true => (value * get_factor(index / output_size)) as f32,
                false => *value as f32,
            });
            let state = vec![0.0; loss.state_length];
            ReferenceInputs { feed: feed.collect(), state, ..Default::default() }.evaluate_outputs(&program)[0]
        };
        let expected = compute_loss(|_| 1.0);
        let is_unchanged =
            |get_factor| (compute_loss(get_factor) - expected).abs() <= RELATIVE_TOLERANCE * expected.abs();
        Ok(match is_unchanged(|_| 3.0) {
            true if is_unchanged(|row| (1 + row % 5) as f64) => Self::PerExample,
            true => Self::Global,
            false => Self::None,
        })
    }
}
