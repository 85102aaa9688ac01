//! Checks the objectives against reference values from JAX, finite differences and their own invariances.

mod gmax;
mod imax;
mod interpolators;
mod population;

pub use imax::IMAX_VARIANTS;
