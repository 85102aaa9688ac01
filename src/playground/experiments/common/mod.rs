//! Parameters and views that several experiments share.

pub mod binary_shifts;
pub mod clustering;
pub mod clustering_task;
pub mod competing_units;
pub mod digit_pad;
pub mod dot_patches;
pub mod dot_strips;
pub mod hierarchy_params;
pub mod hierarchy_views;
pub mod images;
pub mod network_diagram;
pub mod network_params;
pub mod plots;
pub mod surface_profile;
