//! The races that show one contrast each.

use super::{
    exercises::create_exercise_presets,
    keys::{METHOD_KEYS, METHOD_SLOT_COUNT},
};
use crate::playground::params::Preset;

pub fn create_presets() -> Vec<Preset> {
    let races = [
        set_trials(
            Preset::new("distillation", "Self-distillation", "No term of these losses repels two images."),
            &["simSiam", "byol", "dino", "jepa"],
            &[],
        ),
        set_trials(
            Preset::new("imax", "Inside Imax", "The signal term prevents a point, and the determinant a line."),
            &["imax"; 3],
            &["signal2", "determinant3"],
        ),
        set_trials(
            Preset::new("negatives", "With and without negatives", "Attraction alone is smallest for a constant."),
            &["infoNce", "infoNce", "clip", "clip"],
            &["negatives2", "negatives4"],
        ),
        set_trials(
            Preset::new(
                "vicreg",
                "Inside VICReg",
                "The variance term prevents a point, and the covariance term a line.",
            ),
            &["vicreg"; 3],
            &["variance2", "covariance3"],
        ),
        set_trials(
            Preset::new("simSiam", "Inside SimSiam", "The loss is the same in all lanes. Only its gradient differs."),
            &["simSiam"; 3],
            &["stopGradient2", "predictor3"],
        ),
        set_trials(
            Preset::new(
                "dino",
                "Inside DINO",
                "Centring and sharpening each prevent the collapse that the other causes.",
            ),
            &["dino"; 3],
            &["centring2", "sharpening3"],
        ),
        set_trials(
            Preset::new_control("collapse", "No defences", "Each method lacks one defence against collapse."),
            &["imax", "infoNce", "vicreg", "byol"],
            &["determinant1", "negatives2", "variance3", "predictor4"],
        ),
    ];
    races.into_iter().chain(create_exercise_presets().map(|preset| set_trials(preset, &[], &[]))).collect()
}

/// Fills the first slots with `methods`, empties the others, and turns off the switches `removed_keys`.
fn set_trials(preset: Preset, methods: &[&str], removed_keys: &[&str]) -> Preset {
    let preset = (0..METHOD_SLOT_COUNT)
        .fold(preset, |preset, slot| preset.with_value(METHOD_KEYS[slot], *methods.get(slot).unwrap_or(&"none")));
    removed_keys.iter().fold(preset, |preset, key| preset.with_value(key, false))
}
