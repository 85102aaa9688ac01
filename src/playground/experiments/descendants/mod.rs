//! Five networks start from the same weights and see the same batches. Only their objectives differ.

mod comparison;
mod methods;
mod params;
mod views;

use comparison::ObjectiveComparison;
use params::DescendantsParams;

use crate::playground::{
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "descendants",
        title: "Descendants",
        chapter: "Beyond",
        summary: "Told only to agree, a network collapses. Four methods prevent that.",
        params: DescendantsParams::declare().into_params(),
        presets: params::create_presets(),
        paper: Paper::new(
            "Becker 1992, eq. 7.1; van den Oord and others 2018; Zbontar and others 2021; Bardes and others 2022",
            &[
                "Only the objectives are compared. The two views are neighbouring patches, not augmentations of one image, and there is no projection head.",
                "With two outputs, VICReg's and Barlow Twins' decorrelating terms have weight 1, against 0.04 and 0.005 (`covariance`, `lambda`).",
                "VICReg follows its paper's equations, which sum the agreement over outputs. Its authors' code takes the mean, so with two outputs that code's weights equal `covariance=0.08`.",
                "InfoNCE compares by squared distance, since the cosine of one output is only its sign. Its negatives come from a part of the batch (`lineUp`).",
                "Imax has a small ridge on both covariance matrices.",
            ],
        )
        .with_figure("Plain agreement: standard deviation of the output", "default", "agreementSpread", None)
        .with_figure("VICReg", "default", "vicregScore", None)
        .with_figure("Barlow Twins", "default", "barlowScore", None)
        .with_figure("InfoNCE", "default", "infoNceScore", None)
        .with_figure("Linear CCA", "default", "ccaScore", None)
        .with_figure("Two outputs: VICReg", "two", "vicregScore", None)
        .with_figure("Two outputs: Barlow Twins", "two", "barlowScore", None)
        .with_figure("Two outputs: InfoNCE", "two", "infoNceScore", None),
        inputs: Vec::new(),
        create: ObjectiveComparison::create,
    }
}
