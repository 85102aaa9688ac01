//! SIMD primitives, small dense linear algebra, statistics, sorting, seeded random number generators and a profiler.

pub mod axial_k_means;
pub mod blur;
pub mod exp_log;
pub mod interpolation;
pub mod k_means;
pub mod linalg;
pub mod principal_axes;
pub mod profiler;
pub mod random;
pub mod simd;
pub mod smoothing;
pub mod softmax;
pub mod sorting;
pub mod statistics;
pub mod vectors;
