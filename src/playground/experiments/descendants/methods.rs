//! The compared methods: each one's name, objective and formula.

use super::params::DescendantsParams;
use crate::{
    objectives::{EmbeddingObjective, Imax, PenaltyWeights},
    playground::views::ColourRole,
};

pub const IMAX: Imax = Imax::LogDeterminant { ridge: 1e-4, uses_contrasts: false };

pub struct Method {
    /// The id of its panel, and the prefix of its metric keys and tensor names.
    pub id: &'static str,
    pub name: &'static str,
    /// Short enough for an axis tick.
    pub short_name: &'static str,
    pub colour: ColourRole,
    /// What it maximises, with one output and with two. Asterisks enclose the term that prevents collapse. VICReg's
    /// penalties are written once, and apply to both modules.
    pub formulas: [&'static str; 2],
}

/// The index of Imax in [`METHODS`].
pub const IMAX_INDEX: usize = 1;

/// The networks, in the order of [`format_formulas`], and then linear CCA.
pub const METHODS: [Method; 6] = [
    Method {
        id: "agreement",
        name: "Plain agreement",
        short_name: "Plain",
        colour: ColourRole::Category(5),
        formulas: ["−⟨(a − b)²⟩", "−⟨|a − b|²⟩"],
    },
    Method {
        id: "imax",
        name: "Imax",
        short_name: "Imax",
        colour: ColourRole::Accent,
        formulas: ["−log V(a − b) *+ log V(a + b)*", "−log |Q(a − b)| *+ log |Q(a + b)|*"],
    },
    Method {
        id: "vicreg",
        name: "VICReg",
        short_name: "VICReg",
        colour: ColourRole::Category(2),
        formulas: ["−⟨(a − b)²⟩ *− μ max(0, 1 − σ)*", "−⟨|a − b|²⟩ *− μ (1 − σ)₊ − ν Q₁₂²*"],
    },
    Method {
        id: "barlow",
        name: "Barlow Twins",
        short_name: "Barlow",
        colour: ColourRole::Category(3),
        formulas: ["−(1 − cov(a, b) */ σ(a) σ(b)*)²", "−Σ (1 − *Cᵢᵢ*)² *− λ (C₁₂² + C₂₁²)*"],
    },
    Method {
        id: "infoNce",
        name: "InfoNCE",
        short_name: "InfoNCE",
        colour: ColourRole::Category(1),
        formulas: ["−(a − b)² *− log Σ exp −(a − b′)²*", "−|a − b|² *− log Σ exp −|a − b′|²*"],
    },
    Method {
        id: "cca",
        name: "Linear CCA",
        short_name: "CCA",
        colour: ColourRole::Muted,
        formulas: ["−⟨(a − b)²⟩ *with V(a) = V(b) = 1*", "−⟨|a − b|²⟩ *with Q(a) = Q(b) = I*"],
    },
];

impl Method {
    /// Returns the key of this method's metric `suffix`: "Score" or "Spread".
    pub fn format_metric_key(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.id)
    }
}

/// Returns the loss of each method that trains a network, or `None` for [`IMAX`].
pub fn format_formulas(params: &DescendantsParams) -> [Option<String>; 5] {
    let penalties = PenaltyWeights { variance: params.variance_weight, covariance: params.covariance_weight };
    [
        Some(EmbeddingObjective::Agreement),
        None,
        Some(EmbeddingObjective::VicReg(penalties)),
        Some(EmbeddingObjective::BarlowTwins { lambda: params.redundancy_weight }),
        Some(EmbeddingObjective::InfoNce { candidate_count: params.candidate_count }),
    ]
    .map(|objective| objective.map(EmbeddingObjective::format_formula))
}
