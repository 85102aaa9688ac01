//! The declaration of one parameter. Controls, links and validation all derive from it.

use std::{fmt, ops::RangeInclusive};

use serde::Serialize;

use super::{Choice, FormulaContext, Settings, Value, Values};
use crate::{
    autodiff::formula::MAX_TEXT_LENGTH,
    data::{PenStroke, strokes::MAX_ENCODED_LENGTH},
    error::{Error, Result},
};

/// A parameter's type and its valid values. Ranges are inclusive.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ParamKind {
    Integer {
        min: f64,
        max: f64,
    },
    Number {
        min: f64,
        max: f64,
    },
    Switch,
    /// `labels[i]` is the on-screen name of `choices[i]`.
    Choice {
        choices: Vec<&'static str>,
        labels: Vec<&'static str>,
    },
    /// A string of `length` zeros and ones, edited by toggling the pixels of an image.
    Bits {
        length: usize,
    },
    /// A string of at most `max_length` characters.
    Text {
        #[serde(rename = "longest")]
        max_length: usize,
    },
    /// The text of a [`Formula`](crate::autodiff::formula::Formula), of at most `max_length` bytes, or nothing. It is
    /// parsed when the run is created, so that settings keep a formula with an error.
    Formula {
        #[serde(rename = "longest")]
        max_length: usize,
        #[serde(skip)]
        get_context: fn(&Settings) -> FormulaContext,
    },
    /// Pen strokes in the encoding of [`PenStroke::decode_all`], edited by drawing on a raster view.
    Strokes,
}

/// The page's columns, from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Column {
    #[serde(rename = "stimulus")]
    Input,
    #[serde(rename = "learner")]
    Model,
    #[serde(rename = "result")]
    Results,
}

/// What a change of the parameter affects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// A change restarts the run.
    Training,
    /// A change affects only the test input or the views, and keeps the weights.
    Test,
}

/// True while the parameter `name` has one of `values`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Condition {
    pub name: &'static str,
    pub values: Vec<Value>,
    /// If true, the condition holds while the parameter has none of `values`.
    #[serde(rename = "isNegated", skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub is_negated: bool,
}

impl Condition {
    /// `values` must hold a value for every parameter.
    pub fn is_met(&self, values: &Values) -> bool {
        self.values.contains(&values[self.name]) != self.is_negated
    }
}

/// One setting of an experiment, and how the page presents it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Param {
    /// The key in links and saved runs.
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    #[serde(flatten)]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ParamKind"))]
    pub kind: ParamKind,
    pub default: Value,
    /// Shown after the value, such as "px".
    pub unit: &'static str,
    pub column: Column,
    pub effect: Effect,
    /// The control is rarely used, and is collapsed by default.
    #[serde(rename = "folded")]
    pub is_advanced: bool,
    /// A view edits the value, so there is no separate control.
    #[serde(rename = "pictured")]
    pub is_edited_in_view: bool,
    /// The slider has a logarithmic scale.
    #[serde(rename = "logarithmic")]
    pub is_logarithmic: bool,
    /// The parameter applies, and its control is shown, only while all of these hold.
    pub conditions: Vec<Condition>,
    /// The key of an earlier parameter whose value replaces `default`.
    #[serde(rename = "follows")]
    pub default_source: Option<&'static str>,
    /// If true, the parameter describes the user's file and applies only while one is loaded. If false, it applies
    /// only to the built-in data.
    #[serde(rename = "withFile")]
    pub requires_file: Option<bool>,
    /// For a switch that chooses values automatically: the keys of the parameters that it replaces.
    #[serde(rename = "manualKeys", skip_serializing_if = "<[_]>::is_empty")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional, type = "string[]"))]
    pub manual_keys: &'static [&'static str],
}

impl Param {
    /// Declares a training parameter in the model column.
    pub fn new(name: &'static str, label: &'static str, kind: ParamKind, default: Value) -> Self {
        Self {
            name,
            label,
            help: "",
            is_edited_in_view: matches!(kind, ParamKind::Bits { .. } | ParamKind::Strokes),
            kind,
            default,
            unit: "",
            column: Column::Model,
            effect: Effect::Training,
            is_advanced: false,
            is_logarithmic: false,
            conditions: Vec::new(),
            default_source: None,
            requires_file: None,
            manual_keys: &[],
        }
    }

    /// Declares an integer in `range`.
    pub fn integer(name: &'static str, label: &'static str, default: i64, range: RangeInclusive<i64>) -> Self {
        let kind = ParamKind::Integer { min: *range.start() as f64, max: *range.end() as f64 };
        Self::new(name, label, kind, Value::Number(default as f64))
    }

    /// Declares a real number in `range`.
    pub fn number(name: &'static str, label: &'static str, default: f64, range: RangeInclusive<f64>) -> Self {
        Self::new(name, label, ParamKind::Number { min: *range.start(), max: *range.end() }, default.into())
    }

    /// Declares a boolean.
    pub fn switch(name: &'static str, label: &'static str, default: bool) -> Self {
        Self::new(name, label, ParamKind::Switch, default.into())
    }

    /// Declares a switch that replaces the parameters `manual_keys` by automatic values. It is on unless one of them is
    /// requested, and requesting it resets them.
    pub fn automatic(name: &'static str, label: &'static str, manual_keys: &'static [&'static str]) -> Self {
        Self { manual_keys, ..Self::switch(name, label, true) }
    }

    /// Declares a choice among all options of `C`.
    pub fn choice<C: Choice>(name: &'static str, label: &'static str, default: C) -> Self {
        Self::choice_among(name, label, default, C::OPTIONS)
    }

    /// Declares a choice among `options`, a subset of [`Choice::OPTIONS`].
    pub fn choice_among<C: Choice>(
        name: &'static str,
        label: &'static str,
        default: C,
        options: &[(C, &'static str, &'static str)],
    ) -> Self {
        let (choices, labels) = options.iter().map(|&(_, key, label)| (key, label)).unzip();
        Self::new(name, label, ParamKind::Choice { choices, labels }, default.into())
    }

    /// Declares a string of zeros and ones with the length of `default`.
    pub fn bits(name: &'static str, label: &'static str, default: &str) -> Self {
        Self::new(name, label, ParamKind::Bits { length: default.len() }, default.into())
    }

    /// Declares a string of at most `max_length` characters.
    pub fn text(name: &'static str, label: &'static str, default: &str, max_length: usize) -> Self {
        Self::new(name, label, ParamKind::Text { max_length }, default.into())
    }

    /// Declares the text of a loss, empty by default. The editor calls `get_context` with the current settings.
    pub fn formula(name: &'static str, label: &'static str, get_context: fn(&Settings) -> FormulaContext) -> Self {
        Self::new(name, label, ParamKind::Formula { max_length: MAX_TEXT_LENGTH, get_context }, "".into())
    }

    /// Declares a list of pen strokes, empty by default.
    pub fn strokes(name: &'static str, label: &'static str) -> Self {
        Self::new(name, label, ParamKind::Strokes, "".into())
    }

    /// Sets the help text of the control.
    pub fn with_help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    /// Sets the unit that is shown after the value.
    pub fn with_unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// Moves the control to the input column, for a parameter of the training data.
    pub fn in_input_column(self) -> Self {
        Self { column: Column::Input, ..self }
    }

    /// Makes this a test parameter ([`Effect::Test`]) with its control in `column`.
    pub fn test_only(self, column: Column) -> Self {
        Self { column, effect: Effect::Test, ..self }
    }

    /// Sets [`Self::is_advanced`].
    pub fn mark_advanced(self) -> Self {
        Self { is_advanced: true, ..self }
    }

    /// Sets [`Self::is_edited_in_view`].
    pub fn mark_edited_in_view(self) -> Self {
        Self { is_edited_in_view: true, ..self }
    }

    /// Sets [`Self::is_logarithmic`].
    pub fn with_log_scale(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    /// Takes the default from the current value of the earlier parameter named `key`.
    pub fn with_default_from(self, key: &'static str) -> Self {
        Self { default_source: Some(key), ..self }
    }

    /// Applies only while a user's file is loaded (`is_loaded` true), or only while none is (false).
    pub fn shown_when_file_loaded(self, is_loaded: bool) -> Self {
        Self { requires_file: Some(is_loaded), ..self }
    }

    /// Applies only while the parameter named `key` has one of `values`.
    pub fn shown_when<V: Into<Value>>(mut self, key: &'static str, values: impl IntoIterator<Item = V>) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        self.conditions.push(Condition { name: key, values, is_negated: false });
        self
    }

    /// Applies only while the parameter named `key` has none of `values`.
    pub fn shown_unless<V: Into<Value>>(mut self, key: &'static str, values: impl IntoIterator<Item = V>) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        self.conditions.push(Condition { name: key, values, is_negated: true });
        self
    }

    /// Validates `value` and converts it to this parameter's kind. Text is parsed, since a link holds only text.
    pub fn parse_value(&self, value: &Value) -> Result<Value> {
        let text = value.to_string();
        let parse_in_range =
            |min: &f64, max: &f64| text.trim().parse::<f64>().ok().filter(|number| (min..=max).contains(&number));
        let accept_text_if = |is_valid: bool| is_valid.then(|| Value::Text(text.clone()));
        let parsed = match &self.kind {
            ParamKind::Integer { min, max } => {
                parse_in_range(min, max).filter(|number| number.fract() == 0.0).map(Value::Number)
            }
            ParamKind::Number { min, max } => parse_in_range(min, max).map(Value::Number),
            ParamKind::Switch => text.parse().ok().map(Value::Switch),
            ParamKind::Choice { choices, .. } => accept_text_if(choices.contains(&text.as_str())),
            ParamKind::Bits { length } => {
                accept_text_if(text.len() == *length && text.bytes().all(|bit| b"01".contains(&bit)))
            }
            ParamKind::Text { max_length } => accept_text_if(text.chars().count() <= *max_length),
            ParamKind::Formula { .. } if text.trim().is_empty() => Some("".into()),
            ParamKind::Formula { max_length, .. } => accept_text_if(text.len() <= *max_length),
            ParamKind::Strokes => accept_text_if(PenStroke::decode_all(&text).is_some()),
        };
        parsed.ok_or_else(|| Error::InvalidParameter {
            name: self.name.into(),
            expected: self.kind.to_string(),
            actual: format!("\"{text:.40}\""),
        })
    }
}

/// Describes the valid values, for error messages.
impl fmt::Display for ParamKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer { min, max } => write!(formatter, "an integer from {min} to {max}"),
            Self::Number { min, max } => write!(formatter, "a number from {min} to {max}"),
            Self::Switch => write!(formatter, "true or false"),
            Self::Choice { choices, .. } => write!(formatter, "one of {}", choices.join(", ")),
            Self::Bits { length } => write!(formatter, "a string of {length} zeros and ones"),
            Self::Text { max_length } => write!(formatter, "text of at most {max_length} characters"),
            Self::Formula { max_length, .. } => write!(formatter, "a formula of at most {max_length} bytes"),
            Self::Strokes => write!(formatter, "encoded pen strokes of at most {MAX_ENCODED_LENGTH} characters"),
        }
    }
}
