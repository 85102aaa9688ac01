//! The syntax tree. It is a flat list in evaluation order, so that nothing that reads it is recursive.

use std::ops::Range;

use serde::Serialize;

use super::Function;
use crate::error::Error;

/// A range of bytes of the text.
pub type Span = Range<usize>;

/// An index of [`SyntaxTree::expressions`]. It is greater than those of the expression's operands.
pub type ExpressionId = usize;

/// A name that every formula can use, unless it has assigned that name itself.
#[derive(Debug, Serialize)]
pub struct Variable {
    pub name: &'static str,
    pub description: &'static str,
}

/// The predefined names.
pub const VARIABLES: [Variable; 12] = [
    Variable { name: "a", description: "The outputs for the first view, [n, d]." },
    Variable { name: "b", description: "The outputs for the second view, [n, d]." },
    Variable { name: "p_a", description: "The predictor's outputs for the first view, or a if there is no predictor." },
    Variable { name: "p_b", description: "The same for the second view." },
    Variable { name: "t_a", description: "The target network's outputs for the first view, or a if there is none." },
    Variable { name: "t_b", description: "The same for the second view." },
    Variable { name: "n", description: "The batch size." },
    Variable { name: "d", description: "The number of outputs." },
    Variable { name: "pi", description: "3.14159…" },
    Variable { name: "True", description: "1." },
    Variable { name: "False", description: "0." },
    Variable { name: "None", description: "A new axis in a subscript, or the default of an argument." },
];

#[derive(Debug, Default)]
pub struct SyntaxTree {
    pub expressions: Vec<Expression>,
    /// The last is the loss. All others have a name.
    pub statements: Vec<Statement>,
}

impl SyntaxTree {
    /// Iterates over `(name, value, span of the number)` of each statement that first assigns a number to a name.
    pub fn iter_constants(&self) -> impl Iterator<Item = (&str, f64, Span)> {
        self.statements.iter().enumerate().filter_map(|(index, Statement { name, value })| {
            let Expression { syntax, span } = &self.expressions[*value];
            let number = match *syntax {
                Syntax::Number(number) => number,
                Syntax::Negation(id) if let Syntax::Number(number) = self.expressions[id].syntax => -number,
                _ => return None,
            };
            let is_first = self.statements[..index].iter().all(|earlier| earlier.name != *name);
            is_first.then_some((name.as_deref()?, number, span.clone()))
        })
    }
}

#[derive(Debug)]
pub struct Statement {
    pub name: Option<String>,
    pub value: ExpressionId,
}

#[derive(Debug)]
pub struct Expression {
    pub syntax: Syntax,
    pub span: Span,
}

#[derive(Debug)]
pub enum Syntax {
    Number(f64),
    /// One of [`VARIABLES`].
    Variable(&'static str),
    /// The value of an earlier statement.
    Reference(ExpressionId),
    Parentheses(ExpressionId),
    List(Vec<ExpressionId>),
    Negation(ExpressionId),
    Binary(Operator, ExpressionId, ExpressionId),
    /// `x.T`.
    Transpose(ExpressionId),
    /// `x.shape`.
    Shape(ExpressionId),
    Index(ExpressionId, Vec<Subscript<ExpressionId>>),
    /// One argument for each parameter. `None` stands for its default.
    Call(&'static Function, Vec<Option<ExpressionId>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    MatrixProduct,
    Power,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

/// What is selected from one axis.
#[derive(Clone, Copy, Debug)]
pub enum Subscript<Index> {
    Item(Index),
    /// `start:end`.
    Range(Option<Index>, Option<Index>),
    NewAxis,
}

/// An error in the part `span` of the text.
#[derive(Debug)]
pub struct SpanError {
    pub span: Span,
    pub reason: String,
}

impl SpanError {
    /// Converts the span to a line and a column of `text`.
    pub fn locate_in(self, text: &str) -> Error {
        let prefix = text[..self.span.start].replace("\r\n", "\n");
        let lines = Vec::from_iter(prefix.split(['\n', '\r']));
        Error::InvalidFormula {
            line: lines.len(),
            column: lines[lines.len() - 1].encode_utf16().count() + 1,
            length: text[self.span].encode_utf16().count(),
            reason: self.reason,
        }
    }
}

/// Returns a clause that suggests the candidate closest to the misspelt `name`, or nothing if none is close.
pub fn format_suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let lower_case_name = name.to_lowercase();
    let distances = candidates.map(|other| (strsim::osa_distance(&lower_case_name, &other.to_lowercase()), other));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((distance, closest)) if 3 * distance <= name.len() + 1 => format!("; the closest is `{closest}`"),
        _ => String::new(),
    }
}
