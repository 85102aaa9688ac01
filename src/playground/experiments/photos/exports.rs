//! The files that a run generates.

use crate::{
    playground::experiment::Export,
    stereo::{
        AlignedPair, ConfidenceMap, DisparityMap, PointCloud,
        file_formats::{encode_disparity_png, encode_pfm, encode_ply},
    },
};

const PNG_NAME: &str = "disparity.png";
const PFM_NAME: &str = "disparity.pfm";
const PLY_NAME: &str = "points.ply";

pub fn list_exports() -> Vec<Export> {
    vec![
        Export { name: PNG_NAME, label: "16-bit PNG" },
        Export { name: PFM_NAME, label: "PFM" },
        Export { name: PLY_NAME, label: "PLY point cloud" },
    ]
}

/// Generates the file `name` from `map`, which is in the frame of the left image of `pair`.
pub fn export_file(name: &str, pair: &AlignedPair, map: &DisparityMap) -> Option<Vec<u8>> {
    let restore_size = || map.resize_disparities(pair.original.original_sizes[0]);
    match name {
        PNG_NAME => Some(encode_disparity_png(&restore_size())),
        PFM_NAME => Some(encode_pfm(&restore_size())),
        PLY_NAME => Some(encode_ply(&PointCloud::reconstruct_scene(pair, map, &ConfidenceMap::new(pair, map), 1))),
        _ => None,
    }
}
