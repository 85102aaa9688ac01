//! Losses written as text, in a subset of NumPy. `docs/formulas.md` describes the language.
//!
//! ```
//! use coherence_playground::autodiff::formula::Formula;
//!
//! let formula = Formula::parse("weight = 2\ndistance = mean((a - b) ** 2)\nweight * distance").unwrap();
//! assert_eq!(formula.check(128, 4).unwrap(), ["distance"]);
//! assert_eq!(formula.list_constants()[0].value, 2.0);
//!
//! let error = Formula::parse("mean(a @ b)").unwrap().check(128, 4).unwrap_err();
//! assert!(error.to_string().contains("line 1, column 6"));
//! ```

mod array;
mod builder;
mod functions;
mod parser;
mod signature;
mod syntax;
mod tex;

use std::{ops::Range, sync::Arc};

pub use builder::{MAX_MULTIPLY_ADD_COUNT, MAX_NODE_COUNT, MAX_VALUE_COUNT};
pub use functions::{FUNCTION_GROUPS, FUNCTIONS, MAX_INVERSE_SIZE};
pub use parser::{MAX_NESTING_DEPTH, MAX_TEXT_LENGTH};
use serde::Serialize;
pub use signature::Function;
use syntax::{Span, SpanError, Syntax, SyntaxTree};
pub use syntax::{VARIABLES, Variable};

use super::{Graph, Tensor};
use crate::error::{Error, Result};

/// A parsed loss, whose names and function calls are valid. Its shapes are checked when it is built.
#[derive(Clone, Debug)]
pub struct Formula {
    text: Arc<str>,
    tree: Arc<SyntaxTree>,
}

/// The variables of a formula. Every tensor is `[pair, example, output]`.
///
/// The formula sees `[example, output]`. It is evaluated for each pair of views, and the results are averaged.
#[derive(Clone, Copy)]
pub struct FormulaInputs<'a> {
    /// `a` and `b`.
    pub outputs: [Tensor<'a>; 2],
    /// `p_a` and `p_b`.
    pub predictions: [Tensor<'a>; 2],
    /// `t_a` and `t_b`.
    pub targets: [Tensor<'a>; 2],
    /// The index in the state at which the moving averages start.
    pub state_offset: usize,
}

impl<'a> FormulaInputs<'a> {
    /// The inputs of a model with no predictor and no target network. The targets keep their gradient.
    pub fn from_outputs(outputs: [Tensor<'a>; 2], state_offset: usize) -> Self {
        Self { outputs, predictions: outputs, targets: outputs, state_offset }
    }
}

/// The nodes that a formula added to a graph.
pub struct Loss<'a> {
    /// The scalar to minimise.
    pub value: Tensor<'a>,
    /// Each named scalar that depends on the batch, in the order of the text.
    pub terms: Vec<(String, Tensor<'a>)>,
    /// `(state offset, new value)` of each moving average.
    pub state_updates: Vec<(usize, Tensor<'a>)>,
    /// The number of state values from [`FormulaInputs::state_offset`]. They must start at 0.
    pub state_length: usize,
}

/// A line of the form `name = number`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NamedConstant {
    pub name: String,
    pub value: f64,
    /// The number's range in the text, in UTF-16 code units, as JavaScript counts.
    pub span: Range<usize>,
}

impl Formula {
    /// Parses `text`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidFormula`] for a syntax error, an unknown name, or text that is too long or too deeply nested.
    pub fn parse(text: &str) -> Result<Self> {
        let tree = parser::parse_tree(text).map_err(|error| error.locate_in(text))?;
        Ok(Self { text: text.into(), tree: tree.into() })
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Adds the loss to the graph of `inputs`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidFormula`] if shapes do not match, a size limit is exceeded, or the result is not a scalar with a
    /// gradient.
    pub fn build_loss<'a>(&self, inputs: FormulaInputs<'a>) -> Result<Loss<'a>> {
        inputs.outputs[0].graph().check_shapes()?;
        builder::build_loss(&self.tree, inputs).map_err(|error| error.locate_in(&self.text))
    }

    /// Checks the shapes for outputs of `[batch_size, output_size]`, without computing any value. Returns the names of
    /// [`Loss::terms`].
    ///
    /// # Errors
    ///
    /// As for [`Self::build_loss`].
    pub fn check(&self, batch_size: usize, output_size: usize) -> Result<Vec<String>> {
        self.check_pairs([1, batch_size, output_size])
    }

    /// As [`Self::check`], for outputs of `shape`, which is `[pair, example, output]`.
    ///
    /// # Errors
    ///
    /// As for [`Self::build_loss`].
    pub fn check_pairs(&self, shape: [usize; 3]) -> Result<Vec<String>> {
        let graph = Graph::default();
        let outputs = [0, 1].map(|offset| graph.read_feed(offset, &shape));
        let loss = self.build_loss(FormulaInputs::from_outputs(outputs, 0))?;
        Ok(loss.terms.into_iter().map(|(name, _)| name).collect())
    }

    /// For a trainer that keeps no state between steps.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidFormula`] at the first call of `moving_average`.
    pub fn reject_moving_average(&self) -> Result<()> {
        let is_stateful = |syntax: &Syntax| matches!(syntax, Syntax::Call(Function { name: "moving_average", .. }, _));
        let Some(call) = self.tree.expressions.iter().find(|call| is_stateful(&call.syntax)) else { return Ok(()) };
        let reason = "`moving_average` is not available in this experiment".into();
        Err(SpanError { span: call.span.clone(), reason }.locate_in(&self.text))
    }

    /// Returns the range, in UTF-16 code units, of the last expression that is assigned to `name`, or else of the loss.
    pub fn locate_value(&self, name: &str) -> Range<usize> {
        let statements = &self.tree.statements;
        let index = statements.iter().rposition(|statement| statement.name.as_deref() == Some(name));
        self.to_utf16_range(&self.tree.expressions[statements[index.unwrap_or(statements.len() - 1)].value].span)
    }

    fn to_utf16_range(&self, span: &Span) -> Range<usize> {
        let [start, end] = [span.start, span.end].map(|index| self.text[..index].encode_utf16().count());
        start..end
    }

    /// Returns the named constants, in the order of the text.
    pub fn list_constants(&self) -> Vec<NamedConstant> {
        Vec::from_iter(self.tree.iter_constants().map(|(name, value, span)| NamedConstant {
            name: name.into(),
            value,
            span: self.to_utf16_range(&span),
        }))
    }

    /// Returns the formula with `value` written in place of the number of the constant `name`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidParameter`] if there is no such constant, or `value` is not finite.
    pub fn with_constant(&self, name: &str, value: f64) -> Result<Self> {
        let create_error = |expected: &str, actual: String| Error::InvalidParameter {
            name: name.into(),
            expected: expected.into(),
            actual,
        };
        let Some((_, _, span)) = self.tree.iter_constants().find(|constant| constant.0 == name) else {
            return Err(create_error("a named constant of the formula", "another name".into()));
        };
        if !value.is_finite() {
            return Err(create_error("a finite number", value.to_string()));
        }
        let is_plain = value == 0.0 || (1e-4..1e9).contains(&value.abs());
        let number = if is_plain { value.to_string() } else { format!("{value:e}") };
        Self::parse(&[&self.text[..span.start], &number, &self.text[span.end..]].concat())
    }

    /// Returns the formula with the same named lines, and with `expression` as its loss.
    ///
    /// # Errors
    ///
    /// As for [`Self::parse`].
    pub fn with_loss(&self, expression: &str) -> Result<Self> {
        let unnamed_loss = self.tree.statements.last().filter(|statement| statement.name.is_none());
        let end = unnamed_loss.map_or(self.text.len(), |statement| self.tree.expressions[statement.value].span.start);
        Self::parse(&format!("{}\n{expression}\n", self.text[..end].trim_end()))
    }

    /// Returns each statement as TeX, for math mode.
    pub fn format_tex_lines(&self) -> Vec<String> {
        tex::format_statements(&self.tree, &self.text)
    }
}
