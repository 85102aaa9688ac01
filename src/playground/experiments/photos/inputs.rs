//! Loads the stereo pair: the user's images, or the built-in Middlebury "Motorcycle" scene.

use crate::{
    data::ByteImage,
    datasets::png::decode_png,
    error::{Error, Result},
    evaluation::DisparityGroundTruth,
    math::vectors::RowMajorMatrix,
    playground::{
        inputs::{InputKind, InputSpec, UserInputs},
        spec::AssetLoader,
    },
    stereo::StereoPair,
};

const LEFT_INPUT: &str = "left";
const RIGHT_INPUT: &str = "right";
const SIDE_BY_SIDE_INPUT: &str = "sideBySide";
/// The right image of the built-in pair may not contain the columns before this one.
const FIRST_SCORED_COLUMN: usize = 64;

/// Declares the images that the user can load.
pub fn declare_inputs() -> Vec<InputSpec> {
    let help = "One of two photographs of a still scene, taken side by side. An MPO or JPS file gives both.";
    vec![
        InputSpec { name: LEFT_INPUT, label: "Left photo", help, kind: InputKind::PairedImage },
        InputSpec { name: RIGHT_INPUT, label: "Right photo", help, kind: InputKind::PairedImage },
        InputSpec {
            name: SIDE_BY_SIDE_INPUT,
            label: "Or both: side by side, MPO",
            help: "An MPO or JPS file from a 3-D camera, or one image with a photograph in each half, in either order.",
            kind: InputKind::Image,
        },
    ]
}

/// Builds the pair from either two images or one side-by-side image.
pub fn read_user_pair(user_inputs: &UserInputs) -> Result<StereoPair> {
    match [LEFT_INPUT, RIGHT_INPUT, SIDE_BY_SIDE_INPUT].map(|name| user_inputs.get_image(name)) {
        [Some(left), Some(right), None] => StereoPair::from_images(left, right),
        [None, None, Some(image)] => StereoPair::from_side_by_side(image),
        _ => Err(Error::InvalidInput(format!(
            "give both \"{LEFT_INPUT}\" and \"{RIGHT_INPUT}\", or else \"{SIDE_BY_SIDE_INPUT}\" alone"
        ))),
    }
}

/// Returns the built-in pair and the measured disparities of its left image.
pub async fn load_built_in_pair(load_asset: &AssetLoader) -> Result<(StereoPair, DisparityGroundTruth)> {
    let load_png = async |name| decode_png(name, &load_asset(name).await?);
    let load_image =
        async |name| load_png(name).await.map(|(width, samples)| ByteImage { width, channel_count: 1, samples });
    let left = load_image("motorcycle-left.png").await?;
    let right = load_image("motorcycle-right.png").await?;

    // 16-bit samples in 256ths of a pixel, with 0 where there is no measurement.
    let (width, bytes) = load_png("motorcycle-disparity.png").await?;
    let values = bytes.as_chunks().0.iter().map(|&sample| match u16::from_be_bytes(sample) {
        0 => f32::NAN,
        fixed_point => f32::from(fixed_point) / 256.0,
    });
    let disparities = RowMajorMatrix { column_count: width, values: values.collect() };
    Ok((
        StereoPair::from_images(&left, &right)?,
        DisparityGroundTruth { disparities, first_scored_column: FIRST_SCORED_COLUMN },
    ))
}
