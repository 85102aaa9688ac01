//! The data set of two views of the same rows.

use async_trait::async_trait;
use ndarray::{ArcArray2, Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::{
    Layers, ModelConfig,
    dataset::{Evaluator, PreparedDataset, Preprocessing},
    metrics::Scores,
    model_file::TensorMap,
    model_trainer::TrainedNetwork,
    output_transform::OutputTransform,
    plan::Defaults,
    split::{RowOrder, RowSplit, Split, detect_row_order, take_indices},
    view_scores::{fit_linear_cca, score_embeddings},
    view_validation::{MAX_WIDTH, validate_inputs, validate_views},
};
use crate::{
    data::{
        InputArray, ViewSource,
        feature_scaler::{FeatureScaler, Scaling},
    },
    error::{Error, Result},
    math::random::{Purpose, create_rng},
    network::LayerSpec,
    objectives::LossName,
};

/// The scaling is fitted to at most this many training rows.
const MAX_SCALER_ROW_COUNT: usize = 100_000;
/// The number of values that are standardised at once for encoding, at most, and the number of rows.
const MAX_CHUNK_SIZE: [usize; 2] = [1 << 22, 1 << 14];

/// The standardisation of each view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ViewsPreprocessing {
    pub widths: [usize; 2],
    pub column_names: [Vec<String>; 2],
    #[serde(skip)]
    scalers: [FeatureScaler; 2],
}

/// The standardised rows, which it shares with the back end.
pub(super) struct ViewsDataset {
    /// `[example, feature of view 0, then of view 1]`.
    rows: ArcArray2<f32>,
    first_width: usize,
    split: Split,
    block_length: usize,
    order: RowOrder,
    seed: u32,
}

impl ViewsDataset {
    pub fn prepare(
        views: &[InputArray; 2],
        column_names: [Vec<String>; 2],
        config: &ModelConfig,
    ) -> Result<PreparedDataset> {
        config.reject_inapplicable_options("views")?;
        let views = validate_views(views, &column_names)?;
        let (row_count, widths) = (views[0].dim().0, views.map(|view| view.dim().1));
        let (order, seed) = (detect_row_order(views), config.get_seed());
        // A small data set needs a larger share for a significant test, and a large one needs less.
        let default_fraction = (400.0 / row_count as f64).clamp(0.2, 0.4).min(20_000.0 / row_count as f64);
        let held_out_fraction = config.held_out_fraction.unwrap_or(default_fraction);
        let RowSplit { split, rows: row_indices, block_length } =
            RowSplit::new(row_count, held_out_fraction, order, &mut create_rng(seed, Purpose::Training, 0));

        let mut scaler_rows = row_indices[..split.training.len().min(MAX_SCALER_ROW_COUNT)].to_vec();
        scaler_rows.sort_unstable();
        let scalers = views.map(|view| {
            let gather_column = |column| scaler_rows.iter().map(|&row| view.get_value(row as usize, column)).collect();
            FeatureScaler::fit((0..view.dim().1).map(gather_column), Scaling::Clipped)
        });
        if let Some(view) = scalers.iter().position(|scaler| scaler.scale.iter().all(|&scale| scale == 0.0)) {
            return Err(Error::InvalidInput(format!("every column of view {view} is constant in the training rows")));
        }
        let mut rows = Array2::zeros((row_indices.len(), widths[0] + widths[1]));
        for (mut inputs, &row) in rows.rows_mut().into_iter().zip(&row_indices) {
            let (a, b) = inputs.as_slice_mut().expect("a row is contiguous").split_at_mut(widths[0]);
            scalers[0].standardise_row(views[0].iter_row(row as usize), a);
            scalers[1].standardise_row(views[1].iter_row(row as usize), b);
        }
        let rows = rows.into_shared();
        Ok(PreparedDataset {
            source: ViewSource::from_rows(rows.clone(), widths.into()),
            defaults: get_defaults(config, split.training.len(), held_out_fraction),
            preprocessing: Preprocessing::Views(ViewsPreprocessing { widths, column_names, scalers }),
            split: split.clone(),
            evaluator: Box::new(Self { rows, first_width: widths[0], split, block_length, order, seed }),
        })
    }

    fn get_views(&self, examples: &std::ops::Range<usize>) -> [ArrayView2<'_, f32>; 2] {
        [0..self.first_width, self.first_width..self.rows.ncols()]
            .map(|columns| self.rows.slice(s![examples.clone(), columns]))
    }
}

pub(super) fn get_defaults(config: &ModelConfig, training_count: usize, held_out_fraction: f64) -> Defaults {
    use LossName::{BarlowTwins, Byol, Dino, DiscreteImax, InfoNce, Jepa, SimSiam, Vicreg};
    let loss_name = config.get_loss_name();
    let size = if training_count < 1000 { 64 } else { 128 };
    Defaults {
        output_size: config.cluster_count.unwrap_or(0).max(4),
        // Spare outputs escape many local optima, but a formula is promised outputs of `output_size`.
        min_network_output_size: loss_name.map_or(0, |_| (training_count / 25).min(16)),
        layers: match loss_name {
            // Without batch normalisation, these find little more than linear relations.
            Some(Byol | SimSiam | Dino | Jepa | DiscreteImax) => {
                Layers::Specs([LayerSpec::Dense { size }, LayerSpec::BatchNorm, LayerSpec::Relu].repeat(2))
            }
            _ => Layers::Sizes(vec![size; 2]),
        },
        augmentations: Vec::new(),
        // The papers' values are for hundreds of outputs.
        constants: match loss_name {
            Some(InfoNce) => vec![("temperature", 0.1)],
            Some(Vicreg) => vec![("covariance_weight", 10.0)],
            Some(BarlowTwins) => vec![("redundancy_weight", 0.1)],
            _ => Vec::new(),
        },
        step_count: training_count.clamp(500, 3000),
        // Discrete Imax estimates a joint distribution from each batch.
        batch_size: if loss_name == Some(DiscreteImax) { 512 } else { 128 },
        learning_rate: 0.005,
        weight_decay: 0.1,
        target_momentum: if loss_name == Some(Dino) { 0.99 } else { 0.9 },
        shared_encoder: false,
        held_out_fraction,
    }
}

#[async_trait(?Send)]
impl Evaluator for ViewsDataset {
    async fn fit_output_transforms(
        &self,
        network: &mut TrainedNetwork<'_>,
        example_indices: &[u32],
        output_size: usize,
    ) -> Result<[OutputTransform; 2]> {
        let (a, b) =
            (network.compute_outputs(example_indices, 0).await?, network.compute_outputs(example_indices, 1).await?);
        Ok(OutputTransform::fit_canonical_pair([a.view(), b.view()], output_size))
    }

    async fn compute_scores(
        &self,
        network: &mut TrainedNetwork<'_>,
        transforms: &[OutputTransform; 2],
    ) -> Result<Scores> {
        if self.split.test.is_empty() {
            return Ok(Scores::new_untested("rows"));
        }
        let test_embeddings = network.encode_views(&take_indices(&self.split.test, usize::MAX), transforms).await?;
        let rng = &mut create_rng(self.seed, Purpose::HeldOut, 1);
        let [fitted, test] = [&(0..self.split.validation.end), &self.split.test].map(|range| self.get_views(range));
        let baseline = fit_linear_cca(fitted, test, test_embeddings[0].ncols(), rng);
        let embeddings = test_embeddings.map(|view| view.mapv(f64::from));
        Ok(score_embeddings(embeddings, baseline, self.block_length, self.order == RowOrder::Series, rng))
    }
}

impl ViewsPreprocessing {
    /// See [`Preprocessing::visit_sources`].
    pub fn visit_sources(
        &self,
        inputs: &InputArray,
        view: usize,
        visit: &mut dyn FnMut(ViewSource, usize) -> Result<()>,
    ) -> Result<()> {
        let matrix = validate_inputs(inputs, view, self.widths, &self.column_names[view])?;
        let (row_count, width) = matrix.dim();
        let chunk_length = (MAX_CHUNK_SIZE[0] / width).min(MAX_CHUNK_SIZE[1]);
        for start in (0..row_count).step_by(chunk_length) {
            let mut rows = Array2::zeros((chunk_length.min(row_count - start), width));
            for (row, inputs) in (start..).zip(rows.rows_mut()) {
                self.scalers[view]
                    .standardise_row(matrix.iter_row(row), inputs.into_slice().expect("a row is contiguous"));
            }
            let example_count = rows.nrows();
            visit(ViewSource::from_view(rows, view), example_count)?;
        }
        Ok(())
    }

    /// Writes `views.V.input.{min, max, mean, scale}`, each `[feature]`.
    pub fn write_tensors(&self, tensors: &mut TensorMap) {
        for (view, scaler) in self.scalers.iter().enumerate() {
            tensors.insert_scaler(&format!("views.{view}.input"), scaler);
        }
    }

    pub fn read_tensors(&mut self, tensors: &mut TensorMap) -> Result<()> {
        for (view, width) in self.widths.into_iter().enumerate() {
            self.scalers[view] = tensors.take_scaler(&format!("views.{view}.input"), width)?;
            if width > MAX_WIDTH || ![0, width].contains(&self.column_names[view].len()) {
                return Err(Error::InvalidModelFile(format!("its description of view {view} is inconsistent")));
            }
        }
        Ok(())
    }
}
