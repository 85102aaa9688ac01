//! Explains why a disparity map may be wrong.

use crate::{playground::experiment::Metrics, stereo::AlignedPair};

/// The module has learned a variable if the absolute correlation of its output with it exceeds this.
const MIN_LEARNED_CORRELATION: f64 = 0.5;
/// A complete map with a lower expected accuracy gets a warning.
const MIN_CONFIDENCE: f64 = 0.7;
/// The search range must contain this fraction of the sparse matches.
const MIN_RANGE_COVERAGE: f32 = 0.9;

/// Returns a fault of `pair` that no training can make up for.
pub fn diagnose_pair(pair: &AlignedPair) -> Option<String> {
    let message = match &pair.geometry {
        None => "Too few points match between the two images. They must show one scene, from nearby positions.",
        Some(geometry) if !geometry.has_parallax => {
            "There is no parallax: the two images show the scene from the same position, so they hold no depth."
        }
        _ if pair.is_order_correct() == Some(false) => {
            "The occlusions show that left and right are reversed, so near and far are inverted. Swap the images."
        }
        _ => return None,
    };
    Some(message.into())
}

/// Returns a fault of the complete map of `pair`, which has `metrics`.
pub fn diagnose_result(pair: &AlignedPair, metrics: &Metrics) -> Option<String> {
    if metrics["shiftCorrelation"] <= MIN_LEARNED_CORRELATION {
        return Some(match metrics["brightnessCorrelation"] > MIN_LEARNED_CORRELATION {
            true => "The module learned brightness instead of the shift.".into(),
            false => "The module did not learn the shift.".into(),
        });
    }
    let geometry = pair.geometry.as_ref()?;
    if geometry.compute_coverage(pair.search_range) < MIN_RANGE_COVERAGE {
        let ([far, near], [min, max]) = (geometry.disparity_bounds, pair.search_range);
        return Some(format!(
            "The scene's disparities run from {far:.0} to {near:.0} px, but only {min} to {max} were searched."
        ));
    }
    let cause = match geometry.misalignment == pair.correction {
        true => "The pair may be noisy, blurred or plain, or the scene may have moved.",
        false => "The rows of the two images do not correspond. Turn on \"Align the rows\".",
    };
    let confidence = metrics["confidence"];
    (confidence < MIN_CONFIDENCE)
        .then(|| format!("Only about {:.0}% of this map is right. {cause}", 100.0 * confidence))
}
