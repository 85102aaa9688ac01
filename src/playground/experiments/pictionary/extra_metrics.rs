//! Evaluations that test parameters enable: accuracy under noise, inpainting, and accuracy against label count.

use crate::{
    datasets::drawings::{DRAWING_SIZE, Drawing, FRAME_SIZE, MAX_OFFSET, flip_random_pixels},
    hierarchy::{BeliefPropagation, NaiveBayesClassifier},
    math::{random::sample_index, vectors::find_max_index},
    playground::hierarchy_context::HierarchyContext,
};

/// Dean's Table 1, as `(labelled frames, accuracy)`.
pub const PUBLISHED_ACCURACIES: [(usize, f64); 9] = [
    (500, 0.3556),
    (750, 0.3836),
    (1000, 0.4521),
    (1250, 0.4056),
    (1500, 0.4720),
    (1750, 0.5140),
    (2000, 0.4699),
    (2500, 0.5355),
    (2750, 0.5549),
];

/// The number of examples in an evaluation. It is smaller during training, when every dashboard repeats it.
struct ExampleCounts {
    during_training: usize,
    after_training: usize,
}

const NOISY_CLIP_COUNTS: ExampleCounts = ExampleCounts { during_training: 48, after_training: 960 };
const MASKED_FRAME_COUNTS: ExampleCounts = ExampleCounts { during_training: 24, after_training: 240 };

/// Computes each evaluation on demand, and caches it until the hierarchy or its test parameter changes.
#[derive(Default)]
pub struct ExtraMetrics {
    noisy_accuracy: CachedMetric<f64>,
    inpainting_f1: CachedMetric<usize>,
    /// A separate classifier, which is fitted up to each label count of Table 1 in turn.
    table_classifier: Option<NaiveBayesClassifier>,
    /// Its accuracy at each label count so far.
    table_accuracies: Vec<f64>,
}

/// The last value of a metric that depends on the hierarchy and on one test parameter of type `P`.
#[derive(Default)]
struct CachedMetric<P> {
    key: Option<MetricKey<P>>,
    value: f64,
}

#[derive(PartialEq)]
struct MetricKey<P> {
    revision: usize,
    label_count: usize,
    example_count: usize,
    parameter: P,
}

impl<P: PartialEq> CachedMetric<P> {
    /// Returns `compute_metric(context, classifier, example_count)`, or `None` if there is no classifier yet.
    fn get_or_compute(
        &mut self,
        context: &mut HierarchyContext,
        parameter: P,
        example_counts: ExampleCounts,
        compute_metric: impl Fn(&HierarchyContext, &NaiveBayesClassifier, usize) -> f64,
    ) -> Option<f64> {
        let evaluation = context.evaluate_classifier();
        let classifier = evaluation.classifier.as_ref()?;
        let hierarchy = &context.hierarchy;
        let label_count = classifier.example_count;
        let is_trained = hierarchy.classifier.is_some() && label_count == hierarchy.config.labelled_frame_count;
        let example_count = if is_trained { example_counts.after_training } else { example_counts.during_training };
        let key = Some(MetricKey { revision: hierarchy.revision, label_count, example_count, parameter });
        if self.key != key {
            *self = Self { key, value: compute_metric(context, classifier, example_count) };
        }
        Some(self.value)
    }
}

impl ExtraMetrics {
    /// Returns the held-out accuracy when each pixel is flipped with `flip_probability`.
    pub fn compute_noisy_accuracy(&mut self, context: &mut HierarchyContext, flip_probability: f64) -> Option<f64> {
        let compute_accuracy = |context: &HierarchyContext, classifier: &NaiveBayesClassifier, clip_count: usize| {
            let inference = BeliefPropagation::new(&context.hierarchy.levels);
            let mut rng = context.create_display_rng(2);
            let mut predictions = Vec::new();
            for clip in &context.held_out_clips[..clip_count] {
                let mut frames = clip.frames.clone();
                flip_random_pixels(&mut frames, flip_probability, &mut rng);
                let probabilities = classifier.predict_probabilities(&inference.infer_last_level(&frames));
                predictions.push(find_max_index(&probabilities));
            }
            context.compute_accuracy(&predictions)
        };
        self.noisy_accuracy.get_or_compute(context, flip_probability, NOISY_CLIP_COUNTS, compute_accuracy)
    }

    /// Returns the F1 score of the inpainted foreground pixels, in random squares of side `mask_size` in `drawings`.
    pub fn compute_inpainting_f1(
        &mut self,
        context: &mut HierarchyContext,
        drawings: &[Drawing],
        mask_size: usize,
    ) -> Option<f64> {
        let compute_f1 = |context: &HierarchyContext, classifier: &NaiveBayesClassifier, frame_count: usize| {
            let inference = BeliefPropagation::new(&context.hierarchy.levels);
            let mut rng = context.create_display_rng(3);
            let mut true_positive_count = 0;
            // Actual positives plus predicted positives.
            let mut positive_count = 0;
            for drawing in drawings.iter().cycle().take(frame_count) {
                let drawing_offset = [(); 2].map(|()| sample_index(&mut rng, MAX_OFFSET + 1));
                let mask_corner =
                    drawing_offset.map(|offset| offset + sample_index(&mut rng, DRAWING_SIZE - mask_size + 1));
                let masked_pixels = list_square_pixels(mask_corner, mask_size);
                let frame = drawing.render_at(drawing_offset);
                let probabilities = inference.inpaint_frame(classifier, &frame, &masked_pixels);
                for pixel_index in masked_pixels {
                    let is_foreground = frame[pixel_index] > 0;
                    let is_predicted = probabilities[pixel_index] > 0.5;
                    true_positive_count += u32::from(is_foreground && is_predicted);
                    positive_count += u32::from(is_foreground) + u32::from(is_predicted);
                }
            }
            f64::from(2 * true_positive_count) / f64::from(positive_count.max(1))
        };
        self.inpainting_f1.get_or_compute(context, mask_size, MASKED_FRAME_COUNTS, compute_f1)
    }

    /// Returns the held-out accuracy at each label count of [`PUBLISHED_ACCURACIES`] that training has reached.
    pub fn compute_table_accuracies(&mut self, context: &mut HierarchyContext) -> &[f64] {
        if context.hierarchy.classifier.is_none() {
            return &[];
        }
        let classifier = self.table_classifier.get_or_insert_with(|| context.hierarchy.create_classifier());
        for &(label_count, _) in &PUBLISHED_ACCURACIES[self.table_accuracies.len()..] {
            if label_count > context.count_used_labels() {
                break;
            }
            context.hierarchy.fit_classifier(classifier, label_count);
            let predictions = context.predict_held_out_labels(classifier, context.held_out_clips.len());
            self.table_accuracies.push(context.compute_accuracy(&predictions));
        }
        &self.table_accuracies
    }
}

/// Returns the pixel indices of the square with corner `[left, top]` and side `size`, which must lie in the frame.
pub fn list_square_pixels([left, top]: [usize; 2], size: usize) -> Vec<usize> {
    (0..size * size).map(|index| (top + index / size) * FRAME_SIZE + left + index % size).collect()
}
