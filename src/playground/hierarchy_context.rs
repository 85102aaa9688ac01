//! A hierarchy in training, with its held-out clips, baselines and cached evaluation.

use std::rc::Rc;

use super::{experiment::Metrics, views::ReferenceMetric};
use crate::{
    data::sequences::{Clip, SequenceDataset, Split},
    error::Result,
    evaluation::nearest_neighbour::{FrameFeatures, NearestNeighbour},
    hierarchy::{Belief, BeliefPropagation, Hierarchy, HierarchyConfig, LevelBeliefs, NaiveBayesClassifier},
    math::{
        random::{Purpose, Rng, create_rng},
        vectors::find_max_index,
    },
};

/// The belief cache stops growing at this size. The remaining clips are inferred again at each evaluation.
const MAX_CACHED_BYTE_COUNT: usize = 200_000_000;

/// How a hierarchy is scored. Clip counts are rounded up to a multiple of the class count, so that a constant
/// prediction scores exactly chance level.
pub struct EvaluationConfig {
    /// The number of held-out clips.
    pub clip_count: usize,
    /// The number of those clips that are used until all levels are trained.
    pub early_clip_count: usize,
    /// The feature space of each nearest-neighbour baseline.
    pub baselines: &'static [FrameFeatures],
}

/// A classifier with its predictions on the held-out clips.
pub struct ClassifierEvaluation {
    /// As [`HierarchyContext::get_or_fit_classifier`] returns it.
    pub classifier: Option<NaiveBayesClassifier>,
    /// The predicted label of each of the first held-out clips. All are 0 if there is no classifier.
    pub predictions: Vec<usize>,
}

/// Everything that a [`ClassifierEvaluation`] depends on.
#[derive(PartialEq)]
struct EvaluationKey {
    revision: usize,
    label_count: usize,
    clip_count: usize,
}

/// The last level's beliefs on the first held-out clips.
#[derive(Default)]
struct BeliefCache {
    /// The [`Hierarchy::revision`] that they were inferred at.
    revision: usize,
    /// `[clip][frame][unit]`.
    beliefs: Vec<Vec<LevelBeliefs>>,
    byte_count: usize,
}

/// A nearest-neighbour classifier of the last frame of each held-out clip.
struct Baseline {
    metric_key: &'static str,
    label: &'static str,
    help: &'static str,
    classifier: NearestNeighbour,
}

/// The state that every hierarchy experiment shares.
pub struct HierarchyContext {
    pub hierarchy: Hierarchy,
    pub dataset: Rc<dyn SequenceDataset>,
    pub held_out_clips: Vec<Clip>,
    seed: u32,
    early_clip_count: usize,
    belief_cache: BeliefCache,
    cached_evaluation: Option<(EvaluationKey, Rc<ClassifierEvaluation>)>,
    baselines: Vec<Baseline>,
    /// The number of labelled frames that each baseline holds.
    baseline_label_count: usize,
}

impl HierarchyContext {
    /// Creates an untrained hierarchy and generates its held-out clips.
    pub fn new(
        config: HierarchyConfig,
        dataset: Rc<dyn SequenceDataset>,
        evaluation: &EvaluationConfig,
        seed: u32,
    ) -> Result<Self> {
        let hierarchy = Hierarchy::new(config, dataset.clone(), seed)?;
        let class_count = dataset.class_names().len();
        let held_out_clips: Vec<_> = (0..evaluation.clip_count.next_multiple_of(class_count))
            .map(|clip_index| dataset.sample_labelled_clip(Split::HeldOut, clip_index, seed))
            .collect();
        let queries: Vec<_> = held_out_clips.iter().map(Clip::get_last_frame).collect();
        let [frame_width, _] = dataset.frame_size();
        let baselines =
            evaluation.baselines.iter().map(|&features| Baseline::new(features, frame_width, &queries)).collect();
        Ok(Self {
            hierarchy,
            dataset,
            held_out_clips,
            seed,
            early_clip_count: evaluation.early_clip_count.next_multiple_of(class_count),
            belief_cache: BeliefCache::default(),
            cached_evaluation: None,
            baselines,
            baseline_label_count: 0,
        })
    }

    /// Returns the number of labelled frames that the score and the baselines currently use.
    pub fn count_used_labels(&self) -> usize {
        let Hierarchy { config, classifier, .. } = &self.hierarchy;
        match classifier {
            Some(classifier) => classifier.example_count,
            None => config.early_label_count.min(config.labelled_frame_count),
        }
    }

    /// Returns the hierarchy's classifier or, while the last level trains, a provisional one fitted to a few labels.
    ///
    /// Returns `None` until the last level is initialised.
    pub fn get_or_fit_classifier(&self) -> Option<NaiveBayesClassifier> {
        let hierarchy = &self.hierarchy;
        if hierarchy.classifier.is_some() || hierarchy.get_initialised_levels().len() < hierarchy.levels.len() {
            return hierarchy.classifier.clone();
        }
        let mut classifier = hierarchy.create_classifier();
        hierarchy.fit_classifier(&mut classifier, self.count_used_labels());
        Some(classifier)
    }

    /// Returns the current classifier and its predictions, which are cached until the hierarchy changes.
    pub fn evaluate_classifier(&mut self) -> Rc<ClassifierEvaluation> {
        let clip_count =
            if self.hierarchy.classifier.is_some() { self.held_out_clips.len() } else { self.early_clip_count };
        let key =
            EvaluationKey { revision: self.hierarchy.revision, label_count: self.count_used_labels(), clip_count };
        if let Some((cached_key, evaluation)) = &self.cached_evaluation
            && *cached_key == key
        {
            return evaluation.clone();
        }
        let classifier = self.get_or_fit_classifier();
        let predictions = match &classifier {
            Some(classifier) => self.predict_held_out_labels(classifier, clip_count),
            None => vec![0; clip_count],
        };
        let evaluation = Rc::new(ClassifierEvaluation { classifier, predictions });
        self.cached_evaluation = Some((key, evaluation.clone()));
        evaluation
    }

    /// Returns the most probable label at the last frame of each of the first `clip_count` held-out clips.
    pub fn predict_held_out_labels(&mut self, classifier: &NaiveBayesClassifier, clip_count: usize) -> Vec<usize> {
        let cache = &mut self.belief_cache;
        if cache.revision != self.hierarchy.revision {
            *cache = BeliefCache { revision: self.hierarchy.revision, ..BeliefCache::default() };
        }
        let predict_label = |beliefs: &Vec<LevelBeliefs>| find_max_index(&classifier.predict_probabilities(beliefs));
        let mut predictions = Vec::from_iter(cache.beliefs.iter().take(clip_count).map(predict_label));
        if predictions.len() < clip_count {
            let inference = BeliefPropagation::new(&self.hierarchy.levels);
            for clip in &self.held_out_clips[predictions.len()..clip_count] {
                let beliefs = inference.infer_last_level(&clip.frames);
                predictions.push(predict_label(&beliefs));
                if cache.byte_count < MAX_CACHED_BYTE_COUNT {
                    cache.byte_count += beliefs.iter().flatten().map(count_owned_bytes).sum::<usize>();
                    cache.beliefs.push(beliefs);
                }
            }
        }
        predictions
    }

    /// Returns the accuracy of `predictions`, which are for the first held-out clips.
    pub fn compute_accuracy(&self, predictions: &[usize]) -> f64 {
        let pairs = predictions.iter().zip(&self.held_out_clips);
        pairs.filter(|&(&prediction, clip)| prediction == clip.label).count() as f64 / predictions.len() as f64
    }

    /// Gives the baselines the same labelled frames as the classifier.
    fn update_baselines(&mut self) {
        let label_count = self.count_used_labels();
        for clip_index in self.baseline_label_count..label_count {
            let clip = self.dataset.sample_labelled_clip(Split::Training, clip_index, self.seed);
            for baseline in &mut self.baselines {
                baseline.classifier.add_example(clip.get_last_frame(), clip.label);
            }
        }
        self.baseline_label_count = label_count;
    }

    /// Returns `objective`, `score`, `labelsUsed` and the accuracy of each baseline.
    pub fn compute_metrics(&mut self) -> Metrics {
        let evaluation = self.evaluate_classifier();
        let mut metrics = Metrics::from([
            ("objective".into(), self.hierarchy.compute_likelihood_gain()),
            ("score".into(), self.compute_accuracy(&evaluation.predictions)),
            ("labelsUsed".into(), self.count_used_labels() as f64),
        ]);
        self.update_baselines();
        for baseline in &self.baselines {
            metrics.insert(baseline.metric_key.into(), self.compute_accuracy(&baseline.classifier.predict_labels()));
        }
        metrics
    }

    /// Returns the accuracy of each baseline, for display.
    pub fn evaluate_baselines(&mut self) -> Vec<ReferenceMetric> {
        self.update_baselines();
        let evaluate_baseline = |Baseline { label, help, classifier, .. }: &Baseline| ReferenceMetric {
            label,
            value: self.compute_accuracy(&classifier.predict_labels()),
            help,
        };
        self.baselines.iter().map(evaluate_baseline).collect()
    }

    /// Returns the generator for the view data numbered `stream_index`. It is the same at every step.
    pub fn create_display_rng(&self, stream_index: usize) -> Rng {
        create_rng(self.seed, Purpose::Display, stream_index)
    }
}

impl Baseline {
    fn new(features: FrameFeatures, frame_width: usize, queries: &[&[u8]]) -> Self {
        let classifier = NearestNeighbour::new(features, frame_width, queries);
        match features {
            FrameFeatures::Pixels => Self {
                metric_key: "nearestNeighbour",
                label: "Nearest neighbour",
                help: "Predicts the label of the labelled frame whose pixels are closest to the last frame's.",
                classifier,
            },
            FrameFeatures::PatchHistogram => Self {
                metric_key: "bagOfPatches",
                label: "Bag of patches",
                help: "Nearest neighbour on counts of 3 x 3 patches. Its invariance is built in, not learned.",
                classifier,
            },
        }
    }
}

/// Returns the memory that `belief` keeps alive. A shared belief costs only the pointer.
fn count_owned_bytes(belief: &Rc<Belief>) -> usize {
    let heap_byte_count =
        size_of::<Belief>() + size_of_val(&belief.entries[..]) + size_of::<(u32, f32)>() * belief.states.capacity();
    size_of_val(belief) + if Rc::strong_count(belief) == 1 { heap_byte_count } else { 0 }
}
