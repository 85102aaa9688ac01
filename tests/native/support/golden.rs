//! Reference values and gradients from JAX's automatic differentiation.

use ndarray::{Array, ArrayD, Dimension};
use serde_json::Value;

use super::assert_close;

const TOLERANCE: f64 = 1e-9;

/// One objective's entry in `golden.json`. Its matrices are transposed on reading, so that examples are the last axis.
pub struct Golden(Value);

impl Golden {
    pub fn load(objective_name: &str) -> Self {
        let mut fixture: Value = serde_json::from_str(include_str!("../../fixtures/golden.json")).unwrap();
        Self(fixture["objectives"][objective_name].take())
    }

    pub fn get_input<D: Dimension>(&self, name: &str) -> Array<f64, D> {
        parse_transposed(&self.0["inputs"][name]).into_dimensionality().unwrap()
    }

    pub fn get_gradient(&self, name: &str) -> ArrayD<f64> {
        parse_transposed(&self.0["gradient"][name])
    }

    pub fn get_constant(&self, name: &str) -> f64 {
        self.0["constants"][name].as_f64().unwrap()
    }

    #[track_caller]
    pub fn assert_value(&self, actual: f64) {
        assert_close([&actual], [&self.0["value"].as_f64().unwrap()], TOLERANCE);
    }

    #[track_caller]
    pub fn assert_gradient<'a>(&self, name: &str, actual: impl IntoIterator<Item = &'a f64>) {
        assert_close(&Vec::from_iter(actual.into_iter().copied()), &self.get_gradient(name), TOLERANCE);
    }
}

fn parse_transposed(json: &Value) -> ArrayD<f64> {
    match serde_json::from_value::<Vec<Vec<f64>>>(json.clone()) {
        Ok(rows) => ArrayD::from_shape_fn(vec![rows[0].len(), rows.len()], |index| rows[index[1]][index[0]]),
        Err(_) => Array::from_vec(serde_json::from_value(json.clone()).unwrap()).into_dyn(),
    }
}
