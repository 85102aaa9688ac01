//! The simpler methods that the network is compared with.

use super::{frames::Frames, training_set::TrainingSet};
use crate::{evaluation::frame_baselines::FrameBaseline, playground::views::ReferenceMetric};

/// A score, and the key under which the metrics have it.
pub struct Baseline {
    pub key: &'static str,
    pub metric: ReferenceMetric,
}

const METHODS: [(FrameBaseline, &str, &str, &str); 3] = [
    (FrameBaseline::Pixels, "pixels", "Pixels", "Distances between the frames themselves."),
    (
        FrameBaseline::SlowFeatures,
        "slowFeatures",
        "Linear SFA",
        "Slow feature analysis: the weighted sums of pixels that change least.",
    ),
    (
        FrameBaseline::TraceRule,
        "traceRule",
        "Trace rule",
        "Földiák's Hebbian rule, in which a unit's activity lingers.",
    ),
];

impl Baseline {
    /// Scores chance, and the methods that need no network. Those that learn get `feature_count` features.
    pub fn compute_all(frames: &Frames, training_set: &TrainingSet, feature_count: usize, seed: u32) -> Vec<Self> {
        let protocol = &frames.protocol;
        let indices = protocol.select_scored_indices(|max_count| frames.list_indices(max_count));
        let [training, scored] = [&training_set.indices, &indices].map(|indices| frames.gather_frames(indices));
        let lengths = &training_set.sequence_lengths;
        let score_method = |(method, key, label, help): (FrameBaseline, _, _, _)| {
            let features = method.compute_features(training.view(), lengths, scored.view(), feature_count, seed);
            Self { key, metric: ReferenceMetric { label, value: protocol.score_features(features, &indices), help } }
        };
        let value = protocol.compute_chance_score();
        let chance = ReferenceMetric { label: "Chance", value, help: "A guess that ignores the frame." };
        METHODS.into_iter().map(score_method).chain([Self { key: "chance", metric: chance }]).collect()
    }

    /// `score` is that of the second network.
    pub fn from_augmentation_score(score: f64) -> Self {
        let help = "A second network, trained on two augmented views of one frame, and so without time.";
        Self { key: "augmentationAlone", metric: ReferenceMetric { label: "Augmentation", value: score, help } }
    }
}
