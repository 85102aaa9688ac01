//! The conversion of a user's series to the windows that a network reads.

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use super::{channels::ChannelMap, window::Window};
use crate::{
    data::{InputArray, Segment, ViewSource, locate_sequences},
    error::{Error, Result},
    fitting::{
        model_file::TensorMap,
        view_validation::{MAX_WIDTH, validate_series},
    },
};

/// The number of windows that are gathered at once for encoding.
const CHUNK_LENGTH: usize = 1 << 13;
/// No fit has a longer window, or more values in one.
const MAX_WINDOW_LENGTH: usize = 10_000;

/// The channels and the window of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::fitting) struct SeriesPreprocessing {
    pub width: usize,
    /// The same for both views.
    pub column_names: [Vec<String>; 2],
    pub(super) channel_count: usize,
    pub(super) window: Window,
    #[serde(skip)]
    pub(super) channel_map: ChannelMap,
}

impl SeriesPreprocessing {
    /// The length of the network's input.
    pub fn count_inputs(&self) -> usize {
        self.window.bin_count() * self.channel_count
    }

    /// Validates `series`, and passes the window around each of its steps to `visit`, as
    /// [`Preprocessing::visit_sources`](crate::fitting::dataset::Preprocessing::visit_sources) does.
    pub fn visit_sources(
        &self,
        series: &InputArray,
        sequence_lengths: &[usize],
        view: usize,
        visit: &mut dyn FnMut(ViewSource, usize) -> Result<()>,
    ) -> Result<()> {
        let series = validate_series(series, Some(self.width), &self.column_names[0])?;
        let sequences = locate_sequences(sequence_lengths, series.dim().0)?;
        let mut bin_means = self.channel_map.compute_channels(series);
        sequences.iter().for_each(|steps| self.window.average_bins(bin_means.slice_mut(s![steps.clone(), ..])));
        visit_window_chunks(self.window, &sequences, &mut |windows| {
            let inputs = self.window.gather_inputs(bin_means.view(), windows);
            visit(ViewSource::from_view(inputs, view), windows.len())
        })
    }

    /// Writes `series.input.{min, max, mean, scale}`, each `[column]`, and `series.input.projection`.
    pub fn write_tensors(&self, tensors: &mut TensorMap) {
        let ChannelMap { scaler, projection } = &self.channel_map;
        tensors.insert_scaler("series.input", scaler);
        tensors.insert("series.input.projection".into(), projection.shape(), projection.iter().copied());
    }

    pub fn read_tensors(&mut self, tensors: &mut TensorMap) -> Result<()> {
        let Self { width, channel_count, window: Window { size, stride }, .. } = *self;
        let is_valid = (1..=MAX_WIDTH).contains(&width)
            && self.column_names.iter().all(|names| [0, width].contains(&names.len()))
            && (1..=width).contains(&channel_count)
            && size <= MAX_WINDOW_LENGTH
            && (1..=size).contains(&stride)
            && self.count_inputs() <= MAX_WINDOW_LENGTH;
        if !is_valid {
            return Err(Error::InvalidModelFile("its description of the series is inconsistent".into()));
        }
        let projection = tensors.take_f32("series.input.projection", &[width, channel_count])?;
        self.channel_map = ChannelMap {
            scaler: tensors.take_scaler("series.input", width)?,
            projection: Array2::from_shape_vec((width, channel_count), projection).expect("the shape was checked"),
        };
        Ok(())
    }
}

/// Passes the window around each step of `sequences` to `visit`, in order, in lists of limited length.
pub(super) fn visit_window_chunks(
    window: Window,
    sequences: &[Segment],
    visit: &mut dyn FnMut(&[Segment]) -> Result<()>,
) -> Result<()> {
    let mut windows = sequences.iter().flat_map(|steps| steps.clone().map(|step| window.locate_around(step, steps)));
    loop {
        match &Vec::from_iter(windows.by_ref().take(CHUNK_LENGTH))[..] {
            [] => return Ok(()),
            chunk => visit(chunk)?,
        }
    }
}
