//! A switch and a strength for each kind of augmentation.

use crate::{
    data::{Augmentation, AugmentationKind},
    fitting::ImageDefaults,
    playground::params::{Choice, Param, ParamGroup, define_parameters},
};

pub const VIEWS_KEY: &str = "views";

/// The options of the parameter `views`.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewKind {
    Augmented,
    AdjacentPatches,
}

impl Choice for ViewKind {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Augmented, "augmented", "Augmented"), (Self::AdjacentPatches, "patches", "Adjacent patches")];
}

/// How the page presents one kind of augmentation.
#[derive(Clone, Copy)]
pub struct Control {
    kind: AugmentationKind,
    pub switch_key: &'static str,
    strength_key: &'static str,
    label: &'static str,
    strength_label: &'static str,
    /// What the augmentation declares irrelevant.
    help: &'static str,
    strength_help: &'static str,
    /// The strength when it is switched on, if [`ImageDefaults`] has none.
    fallback_strength: f64,
    /// It is left out for grey images.
    is_for_colour_only: bool,
}

macro_rules! list_controls {
    ($(is_for_colour_only: $is_for_colour_only:literal {
        $($kind:ident, $key:literal, $label:literal, $strength:literal, $help:literal, $strength_help:literal;)*
    })*) => {
        [$($(Control {
            kind: AugmentationKind::$kind,
            switch_key: $key,
            strength_key: concat!($key, "Strength"),
            label: $label,
            strength_label: concat!($label, ": strength"),
            help: $help,
            strength_help: $strength_help,
            fallback_strength: $strength,
            is_for_colour_only: $is_for_colour_only,
        },)*)*]
    };
}

/// In the order in which they are applied.
pub const CONTROLS: [Control; CONTROL_COUNT] = list_controls! {
    is_for_colour_only: false {
        Rotate, "rotate", "Rotate", 20.0, "Declares that tilt is irrelevant.", "The largest angle, in degrees.";
        Scale, "scale", "Scale", 0.2, "Declares that size is irrelevant.", "The largest logarithm of the factor.";
        Aspect, "aspect", "Stretch", 0.1,
            "Declares that proportion is irrelevant.", "The largest logarithm of the factor.";
        Shear, "shear", "Shear", 0.3, "Declares that slant is irrelevant.", "The largest slope.";
        Shift, "shift", "Shift", 0.1, "Declares that position is irrelevant.", "The largest fraction of a side.";
        Warp, "warp", "Elastic warp", 0.1,
            "Declares that small bends are irrelevant.", "The largest fraction of a side.";
        Crop, "crop", "Crop", 0.3,
            "Declares that the margins are irrelevant.", "The largest fraction of a side to cut.";
        Flip, "flip", "Flip", 0.5, "Declares that left and right are irrelevant.", "The probability of a mirror image.";
        Gamma, "gamma", "Gamma", 0.7, "Declares that tone is irrelevant.", "The largest logarithm of the gamma.";
    }
    is_for_colour_only: true {
        Crop, "colourCrop", "Reframe", 0.5,
            "Declares that framing is irrelevant in colour pictures.", "The largest fraction of a side to crop.";
        Brightness, "brightness", "Brightness", 0.3,
            "Declares that exposure is irrelevant in colour pictures.", "The largest logarithm of the gain.";
        Colour, "colour", "Colour", 0.4,
            "Declares that tint and saturation are irrelevant.", "The largest relative change of saturation.";
        Greyscale, "greyscale", "Greyscale", 0.2,
            "Declares that colour is irrelevant.", "The probability of a grey view.";
    }
    is_for_colour_only: false {
        Contrast, "contrast", "Contrast", 0.3,
            "Declares that contrast is irrelevant.", "The largest logarithm of the gain.";
        Noise, "noise", "Noise", 0.1, "Declares that single pixels are irrelevant.", "The deviation, where white is 1.";
        Mask, "mask", "Mask", 0.3,
            "Declares that any one part is irrelevant.", "The hidden square's fraction of a side.";
    }
};
pub const CONTROL_COUNT: usize = 16;

define_parameters! {
    /// The parameters of one of [`CONTROLS`].
    pub struct AugmentationParams(control: Control) {
        is_enabled: bool = Param::switch(control.switch_key, control.label, control.find_default_strength().is_some())
            .with_help(control.help),
        strength: f32 = Param::number(
            control.strength_key,
            control.strength_label,
            control.find_default_strength().unwrap_or(control.fallback_strength),
            0.0..=widen_decimal(control.kind.max_strength()),
        )
        .with_help(control.strength_help)
        .shown_when(control.switch_key, [true]),
    }
}

impl Control {
    /// Returns its strength in [`ImageDefaults`], if it is on by default.
    pub fn find_default_strength(self) -> Option<f64> {
        let defaults: &[_] =
            if self.is_for_colour_only { &ImageDefaults::COLOUR_AUGMENTATIONS } else { &ImageDefaults::AUGMENTATIONS };
        defaults.iter().find(|default| default.kind == self.kind).map(|default| widen_decimal(default.strength))
    }

    /// Declares its parameters. Those that are off by default are folded, and the built-in sets have no colour.
    pub fn declare_params(self) -> ParamGroup<AugmentationParams> {
        let group = AugmentationParams::declare(self).map_all(|param| Param {
            is_advanced: self.find_default_strength().is_none(),
            requires_file: self.is_for_colour_only.then_some(true),
            ..param.in_input_column()
        });
        // A condition of a parameter that needs a file would need the file too.
        match self.is_for_colour_only {
            true => group,
            false => group.map_all(|param| param.shown_when(VIEWS_KEY, [ViewKind::Augmented])),
        }
    }
}

/// Returns the augmentations that are switched on, for images with `channel_count` channels.
pub fn list_augmentations(params: &[AugmentationParams; CONTROL_COUNT], channel_count: usize) -> Vec<Augmentation> {
    let applicable =
        CONTROLS.iter().zip(params).filter(|(control, _)| channel_count > 1 || !control.is_for_colour_only);
    let enabled = applicable.filter(|(_, params)| params.is_enabled);
    enabled.map(|(control, params)| Augmentation::new(control.kind, params.strength)).collect()
}

/// Converts to the f64 with the same shortest decimal form, so that 0.2 is not shown as 0.20000000298.
fn widen_decimal(value: f32) -> f64 {
    value.to_string().parse().expect("a formatted number parses")
}
