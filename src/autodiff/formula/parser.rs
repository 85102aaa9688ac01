//! The grammar, which is Python's:
//!
//! ```text
//! statement  = [name ("=" | "+=" | "-=" | "*=" | "/=")] expression
//! expression = factor {operator factor}
//! factor     = ("-" | "+") factor | postfix ["**" factor]
//! postfix    = atom {"." name [arguments] | "[" subscripts "]"}
//! atom       = number | name [arguments] | "(" expressions ")" | "[" expressions "]"
//! ```

use winnow::{
    LocatingSlice, Parser, Stateful,
    ascii::{digit0, digit1},
    combinator::{Infix, alt, eof, expression, not, opt, peek, preceded, repeat, terminated},
    error::ParserError,
    stream::Location,
    token::{any, one_of, take_till, take_while},
};

use super::{
    Function,
    syntax::{
        Expression, ExpressionId, Operator, Span, SpanError, Statement, Subscript, Syntax, SyntaxTree, VARIABLES,
        format_suggestion,
    },
};

/// The limit on the bytes of a formula.
pub const MAX_TEXT_LENGTH: usize = 10_000;
/// The limit on nested brackets, signs and powers, which bounds the parser's recursion.
pub const MAX_NESTING_DEPTH: usize = 40;

/// Ignored before a name.
const MODULE_NAMES: [&str; 7] = ["np", "numpy", "torch", "F", "linalg", "math", "jnp"];

#[derive(Debug, Default)]
struct State {
    tree: SyntaxTree,
    nesting_depth: usize,
    /// Inside brackets, a line break is a blank.
    open_bracket_count: usize,
}

type Input<'a> = Stateful<LocatingSlice<&'a str>, State>;
type Parsed<T> = Result<T, Failure>;

enum Failure {
    /// Another alternative may match.
    Mismatch,
    Fatal(SpanError),
}

impl ParserError<Input<'_>> for Failure {
    type Inner = Self;

    fn from_input(_: &Input) -> Self {
        Self::Mismatch
    }

    fn is_backtrack(&self) -> bool {
        matches!(self, Self::Mismatch)
    }

    fn into_inner(self) -> Parsed<Self> {
        Ok(self)
    }
}

pub fn parse_tree(text: &str) -> Result<SyntaxTree, SpanError> {
    if text.len() > MAX_TEXT_LENGTH {
        let reason = format!("it has {} bytes, and the limit is {MAX_TEXT_LENGTH}", text.len());
        return Err(SpanError { span: 0..0, reason });
    }
    let mut input = Stateful { input: LocatingSlice::new(text), state: State::default() };
    match parse_statements(&mut input) {
        Ok(()) => Ok(input.state.tree),
        Err(Failure::Fatal(error)) => Err(error),
        Err(Failure::Mismatch) => Err(describe_next_token(&mut input, "a statement")),
    }
}

fn parse_statements(input: &mut Input) -> Parsed<()> {
    loop {
        while parse_separator(input)? {}
        match (input.is_empty(), input.state.tree.statements.last()) {
            (true, Some(_)) => return Ok(()),
            (true, None) => return fail(0..0, "it is empty; write a loss, such as `mean((a - b) ** 2)`"),
            (false, Some(&Statement { name: None, value })) => {
                let reason = "only the last line is the loss, so this line needs a name, as in `term = ...`";
                return fail(get_span(input, value), reason);
            }
            (false, _) => {}
        }
        let statement = parse_statement(input)?;
        input.state.tree.statements.push(statement);
        if !parse_separator(input)? && !input.is_empty() {
            return Err(Failure::Fatal(describe_next_token(input, "an operator or the end of the line")));
        }
    }
}

fn parse_separator(input: &mut Input) -> Parsed<bool> {
    skip_blanks(input)?;
    Ok(opt(one_of(['\n', '\r', ';'])).parse_next(input)?.is_some())
}

fn parse_statement(input: &mut Input) -> Parsed<Statement> {
    let assignment = alt((
        parse_equals_sign.value(None),
        token("+=").value(Some(Operator::Add)),
        token("-=").value(Some(Operator::Subtract)),
        token("*=").value(Some(Operator::Multiply)),
        token("/=").value(Some(Operator::Divide)),
    ));
    let Some(((name, name_span), operator)) = opt((parse_name, assignment)).parse_next(input)? else {
        return Ok(Statement { name: None, value: parse_expression(input)? });
    };
    let value = match operator {
        Some(operator) => {
            let old_value = resolve_name(input, name, name_span)?;
            let operand = parse_expression(input)?;
            let operand = match (operator, &input.state.tree.expressions[operand].syntax) {
                (Operator::Subtract | Operator::Multiply, Syntax::Binary(..)) => {
                    push_expression(input, Syntax::Parentheses(operand), get_span(input, operand))
                }
                _ => operand,
            };
            add_binary(input, operator, old_value, operand)?
        }
        None => parse_expression(input)?,
    };
    Ok(Statement { name: Some(name.into()), value })
}

fn parse_expression(input: &mut Input) -> Parsed<ExpressionId> {
    macro_rules! infix {
        ($symbol:literal, $associativity:ident, $precedence:literal, $operator:ident) => {
            $symbol.value(Infix::$associativity($precedence, |input, left, right| {
                add_binary(input, Operator::$operator, left, right)
            }))
        };
    }
    let arithmetic = alt((
        infix!("+", Left, 3, Add),
        infix!("-", Left, 3, Subtract),
        infix!("*", Left, 5, Multiply),
        infix!("//", Left, 5, FloorDivide),
        infix!("/", Left, 5, Divide),
        infix!("@", Left, 5, MatrixProduct),
    ));
    let comparison = alt((
        infix!("<=", Neither, 1, LessOrEqual),
        infix!("<", Neither, 1, Less),
        infix!(">=", Neither, 1, GreaterOrEqual),
        infix!(">", Neither, 1, Greater),
        infix!("==", Neither, 1, Equal),
        infix!("!=", Neither, 1, NotEqual),
    ));
    expression(parse_factor).infix(token(alt((arithmetic, comparison)))).parse_next(input)
}

/// Every cycle of the grammar passes through this function.
fn parse_factor(input: &mut Input) -> Parsed<ExpressionId> {
    skip_blanks(input)?;
    let start = input.current_token_start();
    input.state.nesting_depth += 1;
    if input.state.nesting_depth > MAX_NESTING_DEPTH {
        return fail(start..start, format!("it is nested more than {MAX_NESTING_DEPTH} deep"));
    }
    let factor = match opt(one_of(['-', '+'])).parse_next(input)? {
        Some('-') => {
            let operand = parse_factor(input)?;
            add_expression(input, Syntax::Negation(operand), start)
        }
        Some(_) => parse_factor(input)?,
        None => {
            let base = parse_postfix(input, start)?;
            match opt((token("**"), parse_factor)).parse_next(input)? {
                Some((_, exponent)) => add_binary(input, Operator::Power, base, exponent)?,
                None => base,
            }
        }
    };
    input.state.nesting_depth -= 1;
    Ok(factor)
}

fn parse_postfix(input: &mut Input, start: usize) -> Parsed<ExpressionId> {
    let mut operand = parse_atom(input, start)?;
    loop {
        let syntax = if let Some((_, (name, name_span))) = opt((token("."), parse_name)).parse_next(input)? {
            match (name, parse_call(input, name, &name_span, Some(operand))?) {
                (_, Some(call)) => call,
                ("T", None) => Syntax::Transpose(operand),
                ("shape", None) => Syntax::Shape(operand),
                _ => return fail(name_span, format!("`.{name}` is not `.T`, `.shape` or a call such as `.mean()`")),
            }
        } else if let Some((subscripts, _)) = parse_list(input, ["[", "]"], parse_subscript)? {
            Syntax::Index(operand, subscripts)
        } else {
            return Ok(operand);
        };
        operand = add_expression(input, syntax, start);
    }
}

fn parse_atom(input: &mut Input, start: usize) -> Parsed<ExpressionId> {
    let module = (parse_name.verify(|(name, _): &(&str, Span)| MODULE_NAMES.contains(name)), '.');
    let first_name = opt(peek(parse_name)).parse_next(input)?;
    if first_name.is_some_and(|(name, _)| find_statement(input, name).is_none()) {
        repeat(0.., module).map(|()| ()).parse_next(input)?;
    }
    let syntax = if let Some(number) = opt(parse_number).parse_next(input)? {
        if !(number as f32).is_finite() {
            return fail(start..input.previous_token_end(), "this number is too large for 32-bit floating point");
        }
        Syntax::Number(number)
    } else if let Some((name, name_span)) = opt(parse_name).parse_next(input)? {
        match parse_call(input, name, &name_span, None)? {
            Some(call) => call,
            None => return resolve_name(input, name, name_span),
        }
    } else if let Some((items, ends_with_comma)) = parse_list(input, ["(", ")"], parse_expression)? {
        if items.len() == 1 && !ends_with_comma { Syntax::Parentheses(items[0]) } else { Syntax::List(items) }
    } else if let Some((items, _)) = parse_list(input, ["[", "]"], parse_expression)? {
        Syntax::List(items)
    } else {
        return Err(Failure::Fatal(describe_next_token(input, "a number, a name or `(`")));
    };
    Ok(add_expression(input, syntax, start))
}

/// Parses the arguments of the function `name`, if any follow. `receiver` is the `x` of `x.name()`.
fn parse_call(input: &mut Input, name: &str, span: &Span, receiver: Option<ExpressionId>) -> Parsed<Option<Syntax>> {
    if opt(peek(token("("))).parse_next(input)?.is_none() {
        return Ok(None);
    }
    let function = Function::find_by_name(name).or_else(|reason| fail(span.clone(), reason))?;
    let (mut arguments, _) = parse_list(input, ["(", ")"], parse_argument)?.unwrap_or_default();
    arguments.splice(0..0, receiver.map(|receiver| (None, receiver)));
    match function.bind_arguments(&arguments) {
        Ok(arguments) => Ok(Some(Syntax::Call(function, arguments))),
        Err(reason) => fail(span.start..input.previous_token_end(), reason),
    }
}

/// Returns `(keyword, value)`.
fn parse_argument<'a>(input: &mut Input<'a>) -> Parsed<(Option<&'a str>, ExpressionId)> {
    (opt(terminated(parse_name, parse_equals_sign).map(|(name, _)| name)), parse_expression).parse_next(input)
}

fn parse_subscript(input: &mut Input) -> Parsed<Subscript<ExpressionId>> {
    let parse_bound = |input: &mut Input| {
        skip_blanks(input)?;
        if input.starts_with([':', ',', ']']) { Ok(None) } else { parse_expression(input).map(Some) }
    };
    match (parse_bound(input)?, opt(token(":")).parse_next(input)?) {
        (start, Some(_)) => Ok(Subscript::Range(start, parse_bound(input)?)),
        (Some(index), None) => Ok(match input.state.tree.expressions[index].syntax {
            Syntax::Variable("None") => Subscript::NewAxis,
            _ => Subscript::Item(index),
        }),
        (None, None) => Err(Failure::Fatal(describe_next_token(input, "an index or `:`"))),
    }
}

/// Parses a comma-separated list, if its opening bracket follows. Also returns whether it ends with a comma.
fn parse_list<'a, T>(
    input: &mut Input<'a>,
    [opening, closing]: [&'static str; 2],
    parse_item: fn(&mut Input<'a>) -> Parsed<T>,
) -> Parsed<Option<(Vec<T>, bool)>> {
    let Some(opening_span) = opt(token(opening.span())).parse_next(input)? else { return Ok(None) };
    input.state.open_bracket_count += 1;
    let (mut items, mut expects_item) = (Vec::new(), true);
    while opt(token(closing)).parse_next(input)?.is_none() {
        // After a missing bracket, the next token is usually on a later line.
        let (_, blanks) = skip_blanks.with_taken().parse_next(input)?;
        if input.is_empty() || !expects_item && blanks.contains(['\n', '\r']) {
            return fail(opening_span, format!("this `{opening}` has no `{closing}`"));
        }
        if !expects_item {
            return Err(Failure::Fatal(describe_next_token(input, &format!("an operator, `,` or `{closing}`"))));
        }
        items.push(parse_item(input)?);
        expects_item = opt(token(",")).parse_next(input)?.is_some();
    }
    input.state.open_bracket_count -= 1;
    Ok(Some((items, expects_item)))
}

fn parse_number(input: &mut Input) -> Parsed<f64> {
    let mantissa = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    (mantissa, opt(exponent)).take().parse_to().parse_next(input)
}

fn parse_name<'a>(input: &mut Input<'a>) -> Parsed<(&'a str, Span)> {
    let first = one_of(|c: char| c.is_alphabetic() || c == '_');
    let rest = take_while(0.., |c: char| c.is_alphabetic() || c.is_ascii_digit() || c == '_');
    token((first, rest).take().with_span()).parse_next(input)
}

fn parse_equals_sign(input: &mut Input) -> Parsed<()> {
    token(("=", not("="))).void().parse_next(input)
}

/// Returns a parser that skips blanks before `parser`.
fn token<'a, T>(parser: impl Parser<Input<'a>, T, Failure>) -> impl Parser<Input<'a>, T, Failure> {
    preceded(skip_blanks, parser)
}

/// Skips spaces, comments and escaped line breaks.
fn skip_blanks(input: &mut Input) -> Parsed<()> {
    let is_in_brackets = input.state.open_bracket_count > 0;
    let is_blank =
        |c: char| if matches!(c, '\n' | '\r') { is_in_brackets } else { c.is_whitespace() || c == '\u{feff}' };
    let comment = ('#', take_till(0.., ['\n', '\r'])).void();
    let continuation = ('\\', alt(("\r\n", "\n", eof))).void();
    repeat(0.., alt((take_while(1.., is_blank).void(), comment, continuation))).parse_next(input)
}

fn find_statement(input: &Input, name: &str) -> Option<ExpressionId> {
    let statements = &input.state.tree.statements;
    statements.iter().rfind(|statement| statement.name.as_deref() == Some(name)).map(|statement| statement.value)
}

fn resolve_name(input: &mut Input, name: &str, span: Span) -> Parsed<ExpressionId> {
    let variable_names = VARIABLES.iter().map(|variable| variable.name);
    let syntax = match (find_statement(input, name), variable_names.clone().find(|&other| other == name)) {
        (Some(value), _) => Syntax::Reference(value),
        (None, Some(name)) => Syntax::Variable(name),
        _ if Function::find_by_name(name).is_ok() => {
            return fail(span, format!("`{name}` is a function, so it needs arguments, as in `{name}(a)`"));
        }
        _ => {
            let assigned_names = input.state.tree.statements.iter().filter_map(|statement| statement.name.as_deref());
            let suggestion = format_suggestion(name, assigned_names.chain(variable_names.map(|name| name as &str)));
            return fail(
                span,
                format!("`{name}` is not a predefined name, and no earlier line assigns it{suggestion}"),
            );
        }
    };
    Ok(push_expression(input, syntax, span))
}

fn add_binary(input: &mut Input, operator: Operator, left: ExpressionId, right: ExpressionId) -> Parsed<ExpressionId> {
    let span = get_span(input, left).start..get_span(input, right).end;
    Ok(push_expression(input, Syntax::Binary(operator, left, right), span))
}

/// Adds the expression that runs from the byte `start` to the current position.
fn add_expression(input: &mut Input, syntax: Syntax, start: usize) -> ExpressionId {
    push_expression(input, syntax, start..input.previous_token_end())
}

fn push_expression(input: &mut Input, syntax: Syntax, span: Span) -> ExpressionId {
    input.state.tree.expressions.push(Expression { syntax, span });
    input.state.tree.expressions.len() - 1
}

fn get_span(input: &Input, id: ExpressionId) -> Span {
    input.state.tree.expressions[id].span.clone()
}

fn fail<T>(span: Span, reason: impl Into<String>) -> Parsed<T> {
    Err(Failure::Fatal(SpanError { span, reason: reason.into() }))
}

/// Returns the error for a token that is not `expected`. The blanks before it have been skipped.
fn describe_next_token(input: &mut Input, expected: &str) -> SpanError {
    let start = input.current_token_start();
    let found = alt((parse_name.take(), any.take())).parse_next(input).unwrap_or_default();
    let reason = match found {
        "" | "\n" | "\r" => format!("expected {expected}, but the line ends; to continue a line, enclose it in `()`"),
        "^" => "`^` is not an operator; write `**` for a power".into(),
        ":" => "unexpected `:`; a slice is `[start:end]`, with no step".into(),
        _ => format!("expected {expected}, not `{found}`"),
    };
    SpanError { span: start..start + found.trim_end().len(), reason }
}
