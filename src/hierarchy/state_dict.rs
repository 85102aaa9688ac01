//! Learned parameters by name, for checkpoints.

use std::collections::BTreeMap;

use crate::{
    error::{Error, Result},
    math::vectors::RowMajorMatrix,
};

/// Matrices under keys of the form `{prefix}.{name}`. All values must be finite and non-negative.
#[derive(Default)]
pub struct StateDict(pub BTreeMap<String, RowMajorMatrix>);

impl StateDict {
    /// Stores `tensor` under `{prefix}.{name}`.
    pub fn insert_tensor(&mut self, prefix: &str, name: &str, tensor: RowMajorMatrix) {
        self.0.insert(format!("{prefix}.{name}"), tensor);
    }

    /// Returns a copy of the tensor `{prefix}.{name}`.
    ///
    /// Returns [`Error::InvalidCheckpoint`] if it is missing, has a negative or non-finite value, or fails `is_valid`.
    pub fn get_validated(
        &self,
        prefix: &str,
        name: &str,
        is_valid: &dyn Fn(&RowMajorMatrix) -> bool,
    ) -> Result<RowMajorMatrix> {
        let key = format!("{prefix}.{name}");
        match self.0.get(&key) {
            Some(tensor)
                if tensor.values.iter().all(|value| (0.0..f32::INFINITY).contains(value)) && is_valid(tensor) =>
            {
                Ok(tensor.clone())
            }
            _ => Err(Error::InvalidCheckpoint(format!("its tensor \"{key}\" is missing or does not fit its settings"))),
        }
    }

    /// As [`Self::get_validated`], for a tensor that must have shape `[row_count, column_count]`.
    pub fn get_with_shape(
        &self,
        prefix: &str,
        name: &str,
        row_count: usize,
        column_count: usize,
    ) -> Result<RowMajorMatrix> {
        self.get_validated(prefix, name, &|tensor| {
            tensor.row_count() == row_count && tensor.column_count == column_count
        })
    }
}
