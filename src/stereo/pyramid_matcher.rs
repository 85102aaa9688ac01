//! Coarse-to-fine matching of a whole pyramid, resumable after any row.

use std::rc::Rc;

use super::{
    MatchingConfig, PatchMatcher, PyramidLevel,
    level_matcher::LevelMatcher,
    postprocessing::{fill_gaps, postprocess_disparities},
    row_band::RowBand,
};
use crate::{math::vectors::RowMajorMatrix, model::Trainer};

/// This level and the coarser ones are small enough to be matched again whenever the weights change.
const PREVIEW_LEVEL: usize = 2;
/// Regions of fewer pixels than this, at level 0, are removed as speckles.
const MIN_REGION_SIZE: usize = 64;

/// Disparity estimates for the pixels of the left image, at the resolution of level 0.
#[derive(Clone)]
pub struct DisparityMap {
    /// In pixels.
    pub disparities: RowMajorMatrix,
    /// Row-major: true where the match passed the left-right consistency check, and postprocessing kept it.
    pub is_consistent: Vec<bool>,
    /// Row-major: true where the match passed the left-right consistency check and has a low matching cost.
    pub is_confirmed: Vec<bool>,
}

impl DisparityMap {
    /// Returns the fraction of pixels whose match is confirmed.
    pub fn compute_confirmed_fraction(&self) -> f64 {
        let confirmed_count: u32 = self.is_confirmed.iter().copied().map(u32::from).sum();
        f64::from(confirmed_count) / self.is_confirmed.len() as f64
    }

    /// Returns the disparities of an image of `[width, height]`, by nearest-neighbour interpolation, in
    /// pixels of that image.
    pub fn resize_disparities(&self, [width, height]: [usize; 2]) -> RowMajorMatrix {
        let source = &self.disparities;
        let to_source_index = |index: usize, length: usize, source_length: usize| {
            ((index as f64 + 0.5) * source_length as f64 / length as f64) as usize
        };
        let source_columns = Vec::from_iter((0..width).map(|x| to_source_index(x, width, source.column_count)));
        let scale = width as f32 / source.column_count as f32;
        RowMajorMatrix::from_fn(height, width, |y, x| {
            scale * source.row(to_source_index(y, height, source.row_count()))[source_columns[x]]
        })
    }
}

/// Matches the levels of a pyramid from the coarsest to the finest, with one fixed network.
///
/// Progress is a fraction `step / step_count`. At 0, only the small preview levels are matched, and at 1, all levels.
pub struct PyramidMatcher {
    levels: Rc<[PyramidLevel]>,
    patch_matcher: PatchMatcher,
    config: MatchingConfig,
    /// The finest level that is complete.
    finished_level: Option<FinishedLevel>,
    /// `None` once level 0 is complete.
    current_level: Option<LevelMatcher>,
    /// The band that contains the next row, once it has been extracted.
    band: Option<RowBand>,
    /// Summed over levels.
    matched_row_count: usize,
    /// If true, each odd row reuses the predicted shifts of the row above.
    is_subsampled: bool,
}

struct FinishedLevel {
    matcher: LevelMatcher,
    postprocessed_disparities: RowMajorMatrix,
}

impl PyramidMatcher {
    /// Creates a matcher for `levels`, the result of [`super::build_pyramid`], with no rows matched.
    pub fn new(levels: Rc<[PyramidLevel]>, patch_matcher: PatchMatcher, config: MatchingConfig) -> Self {
        Self {
            current_level: Some(LevelMatcher::new(&levels, levels.len() - 1, config)),
            levels,
            patch_matcher,
            config,
            finished_level: None,
            band: None,
            matched_row_count: 0,
            is_subsampled: false,
        }
    }

    /// Evaluates the network on even rows only, for use with [`Self::match_rows_on_cpu`]. This changes the result little.
    pub fn with_row_subsampling(self) -> Self {
        Self { is_subsampled: true, ..self }
    }

    /// Matches rows until the progress is `step / step_count`. The network runs on the GPU while that is the back end
    /// of `trainer`.
    pub async fn match_rows(&mut self, trainer: &mut Trainer, step: usize, step_count: usize) {
        for _ in 0..self.count_pending_rows(step, step_count) {
            if self.band.is_none() {
                let mut band = self.extract_next_band();
                let request = self.patch_matcher.build_gpu_request(&band);
                band.gpu_shifts = trainer.try_run_dense_inference_on_gpu(&request).await;
                self.band = Some(band);
            }
            self.match_next_row();
        }
    }

    /// As [`Self::match_rows`], but always on the CPU.
    pub fn match_rows_on_cpu(&mut self, step: usize, step_count: usize) {
        for _ in 0..self.count_pending_rows(step, step_count) {
            if self.band.is_none() {
                self.band = Some(self.extract_next_band());
            }
            self.match_next_row();
        }
    }

    /// Returns the index of the finest level that has a matched row.
    ///
    /// # Panics
    ///
    /// If no rows have been matched yet.
    pub fn get_finest_level_index(&self) -> usize {
        self.get_finest_estimate(0).0.level_index
    }

    /// Returns the best estimate so far: each row is upsampled from the finest level that has matched it.
    ///
    /// # Panics
    ///
    /// If no rows have been matched yet.
    pub fn build_disparity_map(&self) -> DisparityMap {
        let (width, height) = (self.levels[0].width(), self.levels[0].height());
        let mut disparities = Vec::with_capacity(width * height);
        let [mut is_consistent, mut is_confirmed] = [0; 2].map(|_| Vec::with_capacity(width * height));
        let mut previous_source = None;
        for y in 0..height {
            let (matcher, level_disparities) = self.get_finest_estimate(y);
            let level_index = matcher.level_index;
            let level_y = y >> level_index;
            if previous_source.replace((level_index, level_y)) == Some((level_index, level_y)) {
                disparities.extend_from_within((y - 1) * width..);
                is_consistent.extend_from_within((y - 1) * width..);
                is_confirmed.extend_from_within((y - 1) * width..);
                continue;
            }
            let mut row = level_disparities.row(level_y).to_vec();
            fill_gaps(&mut row);
            let scale = (1 << level_index) as f32;
            disparities.extend((0..width).map(|x| scale * row[x >> level_index]));
            let raw_row = matcher.disparities.row(level_y);
            is_consistent.extend((0..width).map(|x| (raw_row[x >> level_index] - row[x >> level_index]).abs() <= 1.0));
            let row_mask = &matcher.is_confirmed[level_y * level_disparities.column_count..];
            is_confirmed.extend((0..width).map(|x| row_mask[x >> level_index]));
        }
        DisparityMap {
            disparities: RowMajorMatrix { column_count: width, values: disparities },
            is_consistent,
            is_confirmed,
        }
    }

    fn count_pending_rows(&self, step: usize, step_count: usize) -> usize {
        let count_rows = |levels: &[PyramidLevel]| levels.iter().map(PyramidLevel::height).sum::<usize>();
        let (fine_levels, preview_levels) = self.levels.split_at(PREVIEW_LEVEL);
        let target_row_count = count_rows(preview_levels) + count_rows(fine_levels) * step.min(step_count) / step_count;
        target_row_count.saturating_sub(self.matched_row_count)
    }

    fn extract_next_band(&self) -> RowBand {
        let matcher = self.current_level.as_ref().expect("a level has unmatched rows");
        let images = &self.levels[matcher.level_index].normalised_images;
        let range = matcher.disparity_range;
        RowBand::new(images, matcher.matched_row_count(), range.min - 1, range.padded_count())
    }

    fn match_next_row(&mut self) {
        let matcher = self.current_level.as_mut().expect("a level has unmatched rows");
        let band = self.band.as_ref().expect("the band of the next row has been extracted");
        let level_index = matcher.level_index;
        let level = &self.levels[level_index];
        let y = matcher.matched_row_count();
        let shifts = if self.is_subsampled && y % 2 == 1 {
            self.patch_matcher.latest_shifts()
        } else {
            self.patch_matcher.predict_row_shifts(band, y)
        };
        matcher.match_next_row(shifts, &level.left_image, self.finished_level.as_ref().map(|coarser| &coarser.matcher));
        self.matched_row_count += 1;

        self.band.take_if(|band| y + 1 == band.row_range.end.min(level.height()));
        if let Some(matcher) = self.current_level.take_if(|_| y + 1 == level.height()) {
            let postprocessed_disparities =
                postprocess_disparities(matcher.disparities.clone(), MIN_REGION_SIZE >> (2 * level_index));
            self.current_level =
                level_index.checked_sub(1).map(|finer_index| LevelMatcher::new(&self.levels, finer_index, self.config));
            self.finished_level = Some(FinishedLevel { matcher, postprocessed_disparities });
        }
    }

    /// Returns the finest level that has matched row `y` of level 0, and that level's disparities.
    fn get_finest_estimate(&self, y: usize) -> (&LevelMatcher, &RowMajorMatrix) {
        match (&self.current_level, &self.finished_level) {
            (Some(matcher), _) if y >> matcher.level_index < matcher.matched_row_count() => {
                (matcher, &matcher.disparities)
            }
            (_, Some(finished)) => (&finished.matcher, &finished.postprocessed_disparities),
            _ => panic!("no rows have been matched: call `match_rows` first"),
        }
    }
}
