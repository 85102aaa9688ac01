//! How a call's arguments are matched to a function's parameters, and read.

use serde::Serialize;

use super::{
    FUNCTIONS,
    array::{Array, Built, Object},
    syntax::{ExpressionId, format_suggestion},
};
use crate::autodiff::{Graph, Tensor};

/// Other spellings of functions and keywords, mostly PyTorch's, with the name that each stands for.
const ALIASES: [(&str, &str); 14] = [
    ("normalise", "normalize"),
    ("standardise", "standardize"),
    ("detach", "stop_gradient"),
    ("cat", "concatenate"),
    ("concat", "concatenate"),
    ("clamp", "clip"),
    ("pow", "power"),
    ("dot", "matmul"),
    ("inverse", "inv"),
    ("diagonal", "diag"),
    ("ln", "log"),
    ("dim", "axis"),
    ("keepdim", "keepdims"),
    ("correction", "ddof"),
];

/// A function of the language. It serialises to its entry in the reference.
#[derive(Debug, Serialize)]
pub struct Function {
    pub name: &'static str,
    /// As in Python, such as `x, axis=None`. Calls are checked against this text, and take their defaults from it.
    pub parameters: &'static str,
    pub description: &'static str,
    #[serde(skip)]
    pub(super) build: BuildFunction,
}

pub(super) type BuildFunction = for<'a> fn(&mut Call<'a, '_>) -> Built<Array<'a>>;

impl Function {
    pub(super) fn find_by_name(name: &str) -> Built<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == resolve_alias(name)).ok_or_else(|| {
            let suggestion = format_suggestion(name, FUNCTIONS.iter().map(|function| function.name));
            format!("there is no function `{name}`{suggestion}")
        })
    }

    /// Iterates over `(name, default)`.
    pub(super) fn iter_parameters(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> + use<> {
        self.parameters.split(", ").map(|text| text.split_once('=').map_or((text, None), |(x, y)| (x, Some(y))))
    }

    /// Puts each `(keyword, value)` of `arguments` at the index of its parameter.
    pub(super) fn bind_arguments(
        &self,
        arguments: &[(Option<&str>, ExpressionId)],
    ) -> Built<Vec<Option<ExpressionId>>> {
        let fail = |problem: String| Err(format!("`{}({})` {problem}", self.name, self.parameters));
        let parameters = Vec::from_iter(self.iter_parameters());
        let mut values = vec![None; parameters.len()];
        for (position, &(keyword, value)) in arguments.iter().enumerate() {
            let index = match keyword.map(resolve_alias) {
                None if position < parameters.len() => position,
                None => return fail(format!("has no argument {}", position + 1)),
                Some(keyword) => match parameters.iter().position(|&(name, _)| name == keyword) {
                    Some(index) => index,
                    None => return fail(format!("has no parameter `{keyword}`")),
                },
            };
            if values[index].replace(value).is_some() {
                return fail(format!("has two values for `{}`", parameters[index].0));
            }
        }
        match parameters.iter().zip(&values).find(|((_, default), value)| default.is_none() && value.is_none()) {
            Some(((name, _), _)) => fail(format!("needs a value for `{name}`")),
            None => Ok(values),
        }
    }
}

fn resolve_alias(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, original)| original)
}

/// The state that the moving averages of a formula occupy so far.
pub struct StateAllocation<'a> {
    pub next_offset: usize,
    pub updates: Vec<(usize, Tensor<'a>)>,
}

/// One call of a function, with the defaults filled in.
pub struct Call<'a, 'b> {
    /// `(parameter name, value)`.
    pub arguments: Vec<(&'static str, Object<'a>)>,
    pub graph: &'a Graph,
    pub state: &'b mut StateAllocation<'a>,
}

impl<'a> Call<'a, '_> {
    /// Returns the argument `name`. A parameter that the function lacks is `None`.
    pub fn get_object(&self, name: &str) -> &Object<'a> {
        self.arguments.iter().find(|(other, _)| *other == name).map_or(&Object::None, |(_, object)| object)
    }

    pub fn get_array(&self, name: &str) -> Built<Array<'a>> {
        self.get_object(name).to_array().map_err(|reason| format!("for `{name}`, {reason}"))
    }

    pub fn get_optional_array(&self, name: &str) -> Built<Option<Array<'a>>> {
        if matches!(self.get_object(name), Object::None) { Ok(None) } else { self.get_array(name).map(Some) }
    }

    pub fn get_number(&self, name: &str) -> Built<f64> {
        self.get_array(name)?.to_constant().map_err(|reason| format!("for `{name}`, {reason}"))
    }

    pub fn get_integer(&self, name: &str) -> Built<isize> {
        self.get_array(name)?.to_integer().map_err(|reason| format!("for `{name}`, {reason}"))
    }

    /// Returns the argument `name`, which must be a positive integer.
    pub fn get_size(&self, name: &str) -> Built<usize> {
        self.get_array(name)?.to_size().map_err(|reason| format!("for `{name}`, {reason}"))
    }
}
