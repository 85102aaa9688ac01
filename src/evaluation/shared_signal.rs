//! A significance test of the correlation between two views' outputs on held-out rows, which may be in time order.
//!
//! It is a permutation test of rank correlations, so it holds for any distribution and sample size. Independent series
//! are often correlated, so for those it tests their innovations instead, at two time scales, or asks for
//! far stronger evidence.

use ndarray::{Array2, Array3, ArrayView1, ArrayView2, ArrayView3, Axis, s};
use rand::seq::SliceRandom;

use super::agreement::{compute_innovations, standardise_rows};
use crate::math::{
    linalg::get_contiguous_slice_mut,
    random::Rng,
    statistics::subtract_mean,
    vectors::{add_products, compute_dot_product},
};

/// Independent views exceed the maximum over this many permutations with probability 1/500.
const PERMUTATION_COUNT: usize = 499;
/// With fewer values, even a perfect correlation is hardly significant.
const MIN_SAMPLE_SIZE: usize = 8;
/// Only the start of a longer block is tested for correlation from row to row.
const MAX_BLOCK_LENGTH: usize = 1000;
/// At the coarse time scale, a block is averaged into this many bins.
const BIN_COUNT: usize = 20;
/// In standard errors of the lag-1 autocorrelation.
const MIN_AUTOCORRELATION: f64 = 2.5;
const MAX_LAG: usize = 100;
/// These two are empirical. A network's outputs for independent random walks, which track the time, typically have an
/// effective sample size of 9 and a z of 4.5.
const MIN_EFFECTIVE_SAMPLE_SIZE: f64 = 14.0;
const MIN_FISHER_Z: f64 = 6.0;

/// Held-out outputs of two views.
pub struct HeldOutOutputs<'a> {
    /// Each `[output, row]`, with signs that make the correlation positive on other rows.
    pub outputs: [ArrayView2<'a, f64>; 2],
    /// The rows are runs of this many consecutive rows of the data. It must be positive.
    pub block_length: usize,
    /// Whether the inputs are known to be autocorrelated.
    pub is_series: bool,
}

impl HeldOutOutputs<'_> {
    /// Returns the number of outputs that are significantly correlated, or `None` if there are too few rows to tell.
    pub fn count_shared_outputs(&self, rng: &mut Rng) -> Option<usize> {
        if !self.is_autocorrelated() {
            let row_count = self.outputs[0].ncols().min(5 * MAX_BLOCK_LENGTH);
            return count_correlated_rows(self.outputs.map(|view| view.slice_move(s![.., ..row_count])), false, rng);
        }
        let coarse_bin_length = (self.block_length / BIN_COUNT).max(1);
        let counts = [1].into_iter().chain((coarse_bin_length > 1).then_some(coarse_bin_length)).map(|bin_length| {
            let [a, b] = self.average_bins(bin_length).map(|means| compute_block_innovations(means.view()));
            count_correlated_rows([a.view(), b.view()], true, rng)
        });
        Some(counts.max().flatten()?.max(count_recurrent_outputs(self.average_bins(coarse_bin_length))))
    }

    /// Returns each view's `[output, block, bin]`: the means of consecutive runs of `bin_length` rows.
    fn average_bins(&self, bin_length: usize) -> [Array3<f64>; 2] {
        let bin_count = (self.block_length / bin_length).min(MAX_BLOCK_LENGTH);
        self.outputs.map(|view| {
            let shape = (view.nrows(), view.ncols() / self.block_length, bin_count);
            Array3::from_shape_fn(shape, |(output, block, bin)| {
                let start = block * self.block_length + bin * bin_length;
                view.slice(s![output, start..start + bin_length]).sum() / bin_length as f64
            })
        })
    }

    /// Returns true if the rows cannot be taken for independent samples.
    pub fn is_autocorrelated(&self) -> bool {
        let has_memory = |view: &ArrayView2<f64>| {
            let threshold = MIN_AUTOCORRELATION / (view.ncols() as f64).sqrt();
            rank_rows(view.view()).rows().into_iter().any(|row| compute_autocorrelation(row, 1) > threshold)
        };
        self.is_series || self.outputs.iter().all(has_memory)
    }
}

/// Returns the innovations of `series[output, block, time]`, as `[output, innovation]`. Each block's are centred, since
/// a network can infer the time from either of two drifting series, and so give both outputs the same drift.
fn compute_block_innovations(series: ArrayView3<f64>) -> Array2<f64> {
    let (output_size, block_count, length) = series.dim();
    let centres = Vec::from_iter((0..block_count * length).filter(|index| (1..length - 1).contains(&(index % length))));
    let mut innovations = Array2::zeros((output_size, centres.len()));
    for (mut row, series) in innovations.rows_mut().into_iter().zip(series.outer_iter()) {
        let mut values = compute_innovations(series.flatten().view(), &centres);
        get_contiguous_slice_mut(&mut values).chunks_mut(length.max(3) - 2).for_each(subtract_mean);
        row.assign(&values);
    }
    innovations
}

/// Counts the outputs of `[view][output, block, time]` that rise and fall together too often to be a trend. This finds
/// a smooth signal, whose innovations are lost in noise.
fn count_recurrent_outputs(views: [Array3<f64>; 2]) -> usize {
    let (output_size, block_count, length) = views[0].dim();
    let shape = (output_size, block_count * length);
    let [a, b] = views.map(|view| rank_rows(view.to_shape(shape).expect("the size is the same").view()));
    let is_recurrent = |&output: &usize| {
        let (a, b) = (a.row(output), b.row(output));
        let sample_size = shape.1 as f64 / estimate_variance_inflation(a, b);
        let fisher_z = (a.dot(&b) / shape.1 as f64).min(0.999).atanh() * (sample_size - 3.0).sqrt();
        sample_size >= MIN_EFFECTIVE_SAMPLE_SIZE && fisher_z > MIN_FISHER_Z
    };
    (0..output_size).filter(is_recurrent).count()
}

/// Counts the rows of `views[0]` whose rank correlation with the same row of `views[1]` exceeds that of every row in
/// every permutation of the columns. If `is_series`, each correlation is first discounted for autocorrelation.
fn count_correlated_rows(views: [ArrayView2<f64>; 2], is_series: bool, rng: &mut Rng) -> Option<usize> {
    let (output_size, sample_size) = views[0].dim();
    if sample_size < MIN_SAMPLE_SIZE {
        return None;
    }
    let [a, b] = views.map(rank_rows);
    let [samples_a, samples_b] = [&a, &b].map(|ranks| Vec::from_iter(ranks.t().iter().copied()));
    let sum_products = |permutation: &[usize]| {
        let mut sums = vec![0.0; output_size];
        for (sample_a, index) in samples_a.chunks_exact(output_size).zip(permutation) {
            add_products(&mut sums, sample_a, &samples_b[index * output_size..][..output_size]);
        }
        sums
    };
    let mut permutation = Vec::from_iter(0..sample_size);
    let observed_sums = sum_products(&permutation);
    let null_sums = (0..PERMUTATION_COUNT).flat_map(|_| {
        permutation.shuffle(rng);
        sum_products(&permutation)
    });
    // The margin keeps rounding from deciding a tie.
    let threshold = null_sums.fold(0.0, f64::max) + 1e-6;
    let is_significant = |&(output, sum): &(usize, f64)| {
        let inflation = if is_series { estimate_variance_inflation(a.row(output), b.row(output)) } else { 1.0 };
        sum / inflation.sqrt() > threshold
    };
    Some(observed_sums.into_iter().enumerate().filter(is_significant).count())
}

/// Bartlett's factor on the variance of the correlation of two independent standardised series, and at least 1.
///
/// It is limited to twice its value for the first positive lobe of the autocorrelations. Otherwise it would grow with
/// the length of a periodic signal, which could then never be significant.
fn estimate_variance_inflation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let lags = 1..=MAX_LAG.min(a.len() / 4);
    let pairs = Vec::from_iter(lags.map(|lag| [compute_autocorrelation(a, lag), compute_autocorrelation(b, lag)]));
    let sum_lags = |pairs: &[[f64; 2]]| 1.0 + 2.0 * pairs.iter().map(|[a, b]| a * b).sum::<f64>().max(0.0);
    let first_lobe_length = pairs.iter().take_while(|[a, b]| *a > 0.0 && *b > 0.0).count();
    sum_lags(&pairs).min(2.0 * sum_lags(&pairs[..first_lobe_length]))
}

/// `series` must be standardised and contiguous.
fn compute_autocorrelation(series: ArrayView1<f64>, lag: usize) -> f64 {
    let values = series.to_slice().expect("series must be contiguous");
    let overlap = values.len().saturating_sub(lag);
    compute_dot_product(&values[..overlap], &values[values.len() - overlap..]) / values.len() as f64
}

/// Returns the standardised ranks within each row. Equal values share their mean rank.
fn rank_rows(values: ArrayView2<f64>) -> Array2<f64> {
    let mut ranks = Array2::zeros(values.dim());
    for (mut ranks, values) in ranks.axis_iter_mut(Axis(0)).zip(values.rows()) {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        ranks.zip_mut_with(&values, |rank, value| {
            *rank = (sorted.partition_point(|x| x < value) + sorted.partition_point(|x| x <= value)) as f64;
        });
    }
    standardise_rows(ranks)
}
