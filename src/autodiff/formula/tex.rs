//! Typesets a syntax tree. Names have only letters, digits and underscores, so no text of the formula becomes a command.

use std::mem::take;

use super::{
    Function,
    syntax::{Expression, ExpressionId, Operator, Subscript, Syntax, SyntaxTree},
};

const GREEK_LETTERS: [&str; 16] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lambda", "mu", "nu", "pi", "rho", "sigma",
    "tau", "phi",
];

/// A numerator with more bytes of TeX is written as a factor, since a fraction cannot wrap.
const MAX_NUMERATOR_LENGTH: usize = 120;

/// Returns the TeX of each statement of `tree`, which was parsed from `text`.
pub fn format_statements(tree: &SyntaxTree, text: &str) -> Vec<String> {
    let mut formatter = Formatter { tree, fragments: Vec::new() };
    for expression in &tree.expressions {
        let fragment = formatter.format_expression(expression, &text[expression.span.clone()]);
        formatter.fragments.push(fragment);
    }
    Vec::from_iter(tree.statements.iter().map(|statement| {
        let left_side = statement.name.as_deref().map_or(r"\mathcal{L}".into(), format_name);
        format!("{left_side} = {}", formatter.take_bare(statement.value))
    }))
}

struct Formatter<'a> {
    tree: &'a SyntaxTree,
    /// The TeX of each expression, until its parent takes it. That of parentheses is their content.
    fragments: Vec<String>,
}

impl Formatter<'_> {
    /// Takes the TeX of an expression, without its outer parentheses.
    fn take_bare(&mut self, id: ExpressionId) -> String {
        take(&mut self.fragments[id])
    }

    fn take_operand(&mut self, id: ExpressionId) -> String {
        match self.tree.expressions[id].syntax {
            Syntax::Parentheses(_) => format!(r"\left({}\right)", self.take_bare(id)),
            _ => self.take_bare(id),
        }
    }

    fn format_expression(&mut self, expression: &Expression, source: &str) -> String {
        match expression.syntax {
            Syntax::Number(number) => format_number(number),
            Syntax::Variable(_) | Syntax::Reference(_) => format_name(source),
            Syntax::Parentheses(id) => self.take_bare(id),
            Syntax::List(ref ids) => {
                format!(r"\left[{}\right]", Vec::from_iter(ids.iter().map(|&id| self.take_bare(id))).join(", "))
            }
            Syntax::Negation(id) => format!("-{}", self.take_operand(id)),
            Syntax::Binary(operator, left, right) => self.format_binary(operator, left, right),
            Syntax::Transpose(id) => format!(r"{{{}}}^{{\top}}", self.take_operand(id)),
            Syntax::Shape(id) => format!(r"\operatorname{{shape}}\left({}\right)", self.take_bare(id)),
            Syntax::Index(id, ref subscripts) => {
                let mut format_bound = |id: Option<ExpressionId>| id.map_or(String::new(), |id| self.take_bare(id));
                let subscripts = Vec::from_iter(subscripts.iter().map(|&subscript| match subscript {
                    Subscript::Item(id) => format_bound(Some(id)),
                    Subscript::Range(start, end) => format!("{}{{:}}{}", format_bound(start), format_bound(end)),
                    Subscript::NewAxis => format_name("None"),
                }));
                format!("{{{}}}_{{{}}}", self.take_operand(id), subscripts.join(r",\,"))
            }
            Syntax::Call(function, ref arguments) => self.format_call(function, arguments),
        }
    }

    fn format_binary(&mut self, operator: Operator, left: ExpressionId, right: ExpressionId) -> String {
        let symbol = match operator {
            Operator::Power => return format!("{{{}}}^{{{}}}", self.take_operand(left), self.take_bare(right)),
            Operator::Divide if self.fragments[left].len() > MAX_NUMERATOR_LENGTH => {
                return format!(r"\frac{{1}}{{{}}} \cdot {}", self.take_bare(right), self.take_operand(left));
            }
            Operator::Divide | Operator::FloorDivide => {
                let fraction = format!(r"\frac{{{}}}{{{}}}", self.take_bare(left), self.take_bare(right));
                let is_exact = operator == Operator::Divide;
                return if is_exact { fraction } else { format!(r"\left\lfloor{fraction}\right\rfloor") };
            }
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => r"\cdot",
            Operator::MatrixProduct => r"\,",
            Operator::Less => "<",
            Operator::LessOrEqual => r"\le",
            Operator::Greater => ">",
            Operator::GreaterOrEqual => r"\ge",
            Operator::Equal => "=",
            Operator::NotEqual => r"\ne",
        };
        let is_right_negated = matches!(self.tree.expressions[right].syntax, Syntax::Negation(_));
        let [left, right] = [left, right].map(|id| self.take_operand(id));
        if is_right_negated {
            format!(r"{left} {symbol} \left({right}\right)")
        } else {
            format!("{left} {symbol} {right}")
        }
    }

    /// The axis becomes a subscript, and other optional arguments keep their keywords.
    fn format_call(&mut self, function: &Function, arguments: &[Option<ExpressionId>]) -> String {
        let (mut subscript, mut values) = (String::new(), Vec::new());
        for ((name, default), id) in function.iter_parameters().zip(arguments) {
            match (name, default, id.map(|id| self.take_bare(id))) {
                (_, _, None) => {}
                ("axis", _, Some(value)) => subscript = format!("_{{{value}}}"),
                ("y", _, Some(value)) | (_, None, Some(value)) => values.push(value),
                (_, _, Some(value)) => values.push(format!(r"\mathrm{{{name}}}{{=}}{value}")),
            }
        }
        let values = values.join(", ");
        match function.name {
            "sqrt" => format!(r"\sqrt{{{values}}}"),
            "abs" => format!(r"\left|{values}\right|"),
            "eye" => format!("I_{{{values}}}"),
            name => format!(r"\operatorname{{{}}}{subscript}\left({values}\right)", name.replace('_', r"\_")),
        }
    }
}

fn format_name(name: &str) -> String {
    match name.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => name.into(),
        [letter, b'_', index] if letter.is_ascii_alphabetic() && index.is_ascii_alphanumeric() => name.into(),
        _ if GREEK_LETTERS.contains(&name) => format!(r"{{\{name}}}"),
        _ => format!(r"\text{{{}}}", name.replace('_', r"\_")),
    }
}

fn format_number(number: f64) -> String {
    match format!("{number:e}").split_once('e') {
        Some((mantissa, exponent)) if number != 0.0 && !(1e-3..1e5).contains(&number) => match mantissa {
            "1" => format!("10^{{{exponent}}}"),
            _ => format!(r"\left({mantissa} \times 10^{{{exponent}}}\right)"),
        },
        _ => number.to_string(),
    }
}
