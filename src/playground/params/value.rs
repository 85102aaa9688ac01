//! Parameter values, and their conversion to typed fields.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use crate::data::PenStroke;

/// Parameter values by key.
pub type Values = BTreeMap<String, Value>;

/// Copies `entries`, given as `(key, value)`.
pub fn collect_values(entries: &[(&str, Value)]) -> Values {
    entries.iter().map(|(key, value)| (key.to_string(), value.clone())).collect()
}

/// The value of one parameter. Choices, bit strings and pen strokes are `Text`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum Value {
    Switch(bool),
    Number(f64),
    Text(String),
}

/// An enum whose variants are the options of a choice parameter.
pub trait Choice: Copy + PartialEq + 'static {
    /// Each option as `(variant, key, label)`. Links and saved runs store the key, so it must not change.
    const OPTIONS: &[(Self, &str, &str)];

    /// Returns the key of this variant.
    fn get_key(self) -> &'static str {
        Self::OPTIONS.iter().find(|(variant, ..)| *variant == self).expect("every variant is an option").1
    }
}

/// The type of a field that one parameter fills.
pub trait FromValue {
    /// Converts a validated value. Panics if the parameter's kind does not match `Self`, which is a declaration bug.
    fn from_value(value: &Value) -> Self;
}

macro_rules! impl_from_number_value {
    ($($type:ty),*) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Self {
                let Value::Number(number) = value else { panic!("expected a number, got {value}") };
                *number as Self
            }
        }
    )*};
}

impl_from_number_value!(f64, f32, usize, isize, u32);

impl FromValue for bool {
    fn from_value(value: &Value) -> Self {
        let Value::Switch(is_on) = value else { panic!("expected a boolean, got {value}") };
        *is_on
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Self {
        value.to_string()
    }
}

impl FromValue for Vec<PenStroke> {
    fn from_value(value: &Value) -> Self {
        PenStroke::decode_all(&value.to_string()).expect("the value was validated as pen strokes")
    }
}

impl<C: Choice> FromValue for C {
    fn from_value(value: &Value) -> Self {
        let key = value.to_string();
        C::OPTIONS.iter().find(|option| option.1 == key).expect("the value was validated as an option").0
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Switch(is_on) => is_on.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

impl From<bool> for Value {
    fn from(is_on: bool) -> Self {
        Self::Switch(is_on)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<C: Choice> From<C> for Value {
    fn from(choice: C) -> Self {
        choice.get_key().into()
    }
}
