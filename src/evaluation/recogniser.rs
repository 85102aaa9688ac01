//! An open-set classifier: the nearest named frame by cosine, or "none of these".

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::NoveltyDetector;
use crate::math::{linalg::normalise_rows, statistics::find_argmax};

/// A frame with a lower cosine to every named frame shows something that has no name.
const MIN_SIMILARITY: f64 = 0.4;
/// Cosines are divided by this to give logits.
const TEMPERATURE: f64 = 0.1;
/// The odds that a frame is familiar are its squared distance in [`NoveltyDetector`] to minus this power.
const NOVELTY_EXPONENT: i32 = 6;

/// What a network computes from frames.
pub struct EncodedFrames {
    /// `[frame, output]`.
    pub embeddings: Array2<f32>,
    /// `[frame, feature]`: activations that keep more of what an embedding has learned to ignore.
    pub features: Array2<f32>,
}

/// What one frame shows. The probabilities are scores from 0 to 1, and are not calibrated.
#[derive(Clone, Debug, PartialEq)]
pub struct Recognition {
    /// `nearest_label`, or `None` if the frame is unfamiliar or unlike every named frame.
    pub label: Option<usize>,
    /// The label of the nearest named frame.
    pub nearest_label: usize,
    /// The probability of `nearest_label`, when "none of these" is a further option.
    pub confidence: f32,
    /// The probability of each label, given that one of them is right.
    pub probabilities: Vec<f32>,
}

/// The named frames' embeddings, and a model of the frames that resemble them.
#[derive(Clone, Debug, PartialEq)]
pub struct Recogniser {
    /// `[named frame, output]`, of unit length.
    pub embeddings: Array2<f64>,
    /// Of each named frame.
    pub labels: Vec<usize>,
    /// It has a class for each label.
    pub novelty: NoveltyDetector,
}

impl Recogniser {
    /// `frames` are the familiar frames, at least two, in time order. Each of `examples` is the index of one of them
    /// and its label. There must be an example.
    pub fn fit(frames: &EncodedFrames, examples: &[(usize, usize)]) -> Self {
        let (indices, labels): (Vec<_>, Vec<_>) = examples.iter().copied().unzip();
        let label_count = labels.iter().max().expect("there is an example") + 1;
        let directions = normalise_rows(frames.embeddings.mapv(f64::from));
        let embeddings = directions.select(Axis(0), &indices);
        // Familiar frames without a name form one further class.
        let classes = Vec::from_iter(directions.rows().into_iter().map(|direction| {
            let similarities = compute_similarities(direction, &embeddings, &labels, label_count);
            let label = find_argmax(similarities.view());
            if similarities[label] < MIN_SIMILARITY { label_count } else { label }
        }));
        let mut novelty = NoveltyDetector::fit(frames.features.mapv(f64::from).view(), &classes, label_count + 1);
        novelty.means = novelty.means.slice(s![..label_count, ..]).to_owned();
        Self { embeddings, labels, novelty }
    }

    pub fn recognise_frames(&self, frames: &EncodedFrames) -> Vec<Recognition> {
        let label_count = self.novelty.means.nrows();
        let similarities = Vec::from_iter(
            (normalise_rows(frames.embeddings.mapv(f64::from)).rows().into_iter())
                .map(|direction| compute_similarities(direction, &self.embeddings, &self.labels, label_count)),
        );
        let labels = Vec::from_iter(similarities.iter().map(|similarities| find_argmax(similarities.view())));
        let distances = self.novelty.compute_squared_distances(frames.features.mapv(f64::from).view(), &labels);
        let recognise_frame = |((similarities, nearest_label), squared_distance): ((Array1<f64>, usize), f64)| {
            let odds = similarities.mapv(|similarity| ((similarity - MIN_SIMILARITY) / TEMPERATURE).exp());
            let probabilities = &odds / odds.sum();
            let known_odds = odds[nearest_label].min(squared_distance.powi(-NOVELTY_EXPONENT));
            Recognition {
                label: (known_odds >= 1.0).then_some(nearest_label),
                nearest_label,
                confidence: (probabilities[nearest_label] * known_odds / (1.0 + known_odds)) as f32,
                probabilities: probabilities.iter().map(|&probability| probability as f32).collect(),
            }
        };
        similarities.into_iter().zip(labels).zip(distances).map(recognise_frame).collect()
    }
}

/// Returns, for each label, the highest cosine between `direction` and a row of `embeddings` that has that label.
fn compute_similarities(
    direction: ArrayView1<f64>,
    embeddings: &Array2<f64>,
    labels: &[usize],
    label_count: usize,
) -> Array1<f64> {
    let mut similarities = Array1::from_elem(label_count, -1.0_f64);
    for (similarity, &label) in embeddings.dot(&direction).into_iter().zip(labels) {
        similarities[label] = similarities[label].max(similarity);
    }
    similarities
}
