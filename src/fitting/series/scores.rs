//! The held-out scores of a series' embeddings, beside smoothing with PCA and linear slow feature analysis (SFA).

use std::ops::RangeInclusive;

use ndarray::Array2;

use super::{
    readout::fit_slow_directions,
    recording::{EncodeFn, Recording},
};
use crate::{
    data::{LagSampler, SequenceSplit},
    error::Result,
    evaluation::LinearProjection,
    fitting::{
        Baseline, Verdict,
        metrics::{Scores, compute_output_correlations},
    },
    math::random::{Purpose, create_rng},
};

const MAX_SCORED_PAIR_COUNT: usize = 5000;
/// In standard errors. Windows of white noise exceed it in about one output of 5,000.
const CRITICAL_VALUE: f64 = 3.5;
/// In standard deviations. The significance test clips the embeddings to this, so that a few outliers cannot pass it.
const MAX_TESTED_VALUE: f32 = 3.0;
/// A weaker agreement is too noisy to compare between lags, and misleads no one.
const MIN_DIAGNOSED_CORRELATION: f64 = 0.3;
/// A feature of a smooth series is fast if its correlation is below the second value after the first number of steps.
const MIN_SLOW_LAG: usize = 100;
const MIN_SLOW_CORRELATION: f64 = 0.3;

/// What the held-out steps show about an embedding.
pub(crate) struct Diagnosis {
    pub verdict: Verdict,
    /// The verdict, as sentences without the last full stop.
    pub finding: String,
    pub shared_output_count: usize,
}

impl Recording {
    /// Returns each output's correlation between paired test windows. It is empty if there are none.
    pub fn compute_correlations(&self, encode: &EncodeFn) -> Result<Vec<f64>> {
        self.correlate_at_lags(encode, self.lags.clone()).map(Option::unwrap_or_default)
    }

    /// Fits and scores at most `output_size` features of each baseline, on the same windows as a network.
    pub fn compute_baselines(&self, output_size: usize) -> Result<[Baseline; 2]> {
        let input_count = self.count_inputs();
        let pair_count = LinearProjection::get_max_example_count(input_count);
        let pca = self.fit_principal_components(output_size, pair_count);
        let inputs = self.gather_pairs(&self.pairs, &self.examples.training, pair_count);
        let sfa = fit_slow_directions(&inputs, None, output_size.min(input_count));
        let score = |name: &str, encode: &EncodeFn| -> Result<_> {
            Ok(Baseline { name: name.into(), correlations: self.compute_correlations(encode)? })
        };
        Ok([
            score("smoothing + PCA", &|inputs| Ok(pca.transform_outputs(self.average_windows(inputs.view()).view())))?,
            score("linear SFA", &|inputs| Ok(sfa.transform_outputs(inputs.view())))?,
        ])
    }

    /// Returns the correlation that the test pairs of a series without memory rarely exceed.
    fn get_significant_correlation(&self) -> f64 {
        // Overlapping windows give about one independent pair for each window, and a pair may be drawn from either end.
        let variance = 2.0 * self.window.size as f64 / self.examples.test.len().max(1) as f64;
        CRITICAL_VALUE * variance.max(1.0 / MAX_SCORED_PAIR_COUNT as f64).sqrt()
    }

    /// Tests whether the white embeddings of `encode` agree between windows, and whether the first of them is slow.
    pub fn diagnose_embeddings(&self, encode: &EncodeFn) -> Result<Diagnosis> {
        let conclude = |verdict, finding, shared_output_count| Ok(Diagnosis { verdict, finding, shared_output_count });
        let threshold = self.get_significant_correlation();
        if threshold >= 1.0 {
            return conclude(Verdict::Untested, "There are too few test windows to tell what is slow".into(), 0);
        }
        let encode = &|inputs| Ok(encode(inputs)?.clamp(-MAX_TESTED_VALUE, MAX_TESTED_VALUE));
        let correlations = self.compute_correlations(encode)?;
        let count = correlations.iter().filter(|&&correlation| correlation > threshold).count();
        let (min_lag, max_lag) = (*self.lags.start(), *self.lags.end());
        let windows = format!("windows that are {min_lag} to {max_lag} steps apart");
        if count == 0 {
            let finding = format!("No slow feature was found: {windows} agree no better than chance");
            return conclude(Verdict::NoSharedSignal, finding, 0);
        }

        // A slow signal's correlation r is still about r² to r³ at half as much again as the lag. That of chaos is less.
        let near = correlations[0];
        let mut checks = vec![(max_lag + 1..=(3 * max_lag / 2).max(max_lag + 4), 0.5 * near.powi(4))];
        if self.is_smooth && 2 * max_lag < MIN_SLOW_LAG {
            checks.push((MIN_SLOW_LAG..=2 * MIN_SLOW_LAG, MIN_SLOW_CORRELATION));
        }
        for (lags, min_correlation) in checks.into_iter().filter(|_| near > MIN_DIAGNOSED_CORRELATION) {
            let far = self.correlate_at_lags(encode, lags.clone())?.map(|correlations| correlations[0]);
            if let Some(far) = far.filter(|&far| far < min_correlation) {
                let finding = format!(
                    "The agreement only reflects predictable fast dynamics: the first output correlates {near:.2} between \
                     {windows}, but {far:.2} at {} to {}. To look for something slower, raise \"maxLag\" and \"windowSize\"",
                    lags.start(),
                    lags.end(),
                );
                return conclude(Verdict::FastDynamics, finding, count);
            }
        }
        let finding = format!("{count} of {} outputs are slow: they agree between {windows}", correlations.len());
        conclude(Verdict::SharedSignal, finding, count)
    }

    /// Scores the `output_size` embeddings of `encode`, without their smoothing, which would make windows overlap.
    pub(super) fn compute_scores(&self, encode: &EncodeFn, output_size: usize) -> Result<Scores> {
        let correlations = self.compute_correlations(encode)?;
        if correlations.is_empty() {
            return Ok(Scores::new_untested("pairs of windows"));
        }
        let baselines = self.compute_baselines(output_size)?;
        let Diagnosis { verdict, finding, shared_output_count } = self.diagnose_embeddings(encode)?;
        let [best, pca_best, sfa_best] = [&correlations, &baselines[0].correlations, &baselines[1].correlations]
            .map(|values| values.iter().copied().fold(-1.0, f64::max));
        let summary = format!(
            "{finding}. On {} test windows, the highest correlation is {best:.3}, against {pca_best:.3} for smoothing + \
             PCA and {sfa_best:.3} for linear SFA.",
            self.examples.test.len()
        );
        Ok(Scores { correlations, baselines: baselines.into(), verdict, shared_output_count, summary })
    }

    /// Returns each output's correlation between test windows that are `lags` apart, or `None` if there are too few.
    fn correlate_at_lags(&self, encode: &EncodeFn, lags: RangeInclusive<usize>) -> Result<Option<Vec<f64>>> {
        let split = SequenceSplit { test: self.split.test.clone(), ..SequenceSplit::default() };
        let rng = &mut create_rng(self.seed, Purpose::HeldOut, 1);
        let (pairs, [.., examples]) = LagSampler::new(&split, self.window.size, lags, rng);
        if examples.len() <= self.examples.test.len() / 4 {
            return Ok(None);
        }
        let [a, b] = self.gather_pairs(&pairs, &examples, MAX_SCORED_PAIR_COUNT);
        let outputs: [Array2<f32>; 2] = [encode(a)?, encode(b)?];
        Ok(Some(compute_output_correlations(&outputs)))
    }
}
