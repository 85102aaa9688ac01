//! Checks the text of a formula parameter for its editor, and sets its named constants.

use std::ops::Range;

use serde::Serialize;

use super::{
    params::{FormulaContext, FormulaTemplate, ParamKind, Settings, Values},
    spec::ExperimentSpec,
};
use crate::{
    autodiff::formula::{FUNCTION_GROUPS, FUNCTIONS, Formula, Function, NamedConstant, VARIABLES, Variable},
    error::{Error, Result},
    lazy_load::load_on_demand,
    objectives::LossName,
};

/// What the editor shows about one text.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct FormulaReport {
    /// The first error. After a syntax error, the other fields are empty.
    pub error: Option<FormulaError>,
    /// One for each statement.
    pub tex_lines: Vec<String>,
    pub constants: Vec<NamedConstant>,
    /// The terms, followed by the loss, whose name is empty.
    pub terms: Vec<NamedSpan>,
}

/// The fields of [`Error::InvalidFormula`].
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FormulaError {
    pub line: usize,
    pub column: usize,
    pub length: usize,
    pub reason: String,
}

/// The expression that gives a name its value.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NamedSpan {
    pub name: String,
    /// In UTF-16 code units.
    pub span: Range<usize>,
}

/// What the editor offers, whatever its text.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct FormulaReference {
    pub batch_size: usize,
    pub output_size: usize,
    /// The experiment's own, followed by the other built-in losses that apply to it.
    pub templates: Vec<FormulaTemplate>,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "{ name: string; description: string }[]"))]
    pub variables: &'static [Variable],
    #[cfg_attr(target_arch = "wasm32", tsify(type = "{ name: string; parameters: string; description: string }[]"))]
    pub functions: &'static [Function],
    /// See [`FUNCTION_GROUPS`].
    pub function_groups: &'static [(&'static str, &'static str)],
}

/// Returns the context of the formula parameter `name`.
///
/// # Errors
///
/// If `spec` has no formula parameter of that name.
pub fn get_formula_context(spec: &ExperimentSpec, settings: &Settings, name: &str) -> Result<FormulaContext> {
    match Settings::find_param(&spec.params, name)?.kind {
        ParamKind::Formula { get_context, .. } => Ok(get_context(settings)),
        _ => Err(Error::InvalidInput(format!("the parameter \"{name}\" is not a formula"))),
    }
}

/// Parses `text` and checks its shapes, as a run with `context` would.
pub fn inspect_formula(text: &str, context: &FormulaContext) -> FormulaReport {
    let mut report = FormulaReport::default();
    let result = Formula::parse(text).and_then(|formula| {
        report.tex_lines = formula.format_tex_lines();
        report.constants = formula.list_constants();
        let term_names = check_formula(&formula, context)?;
        let locate_name = |name: String| NamedSpan { span: formula.locate_value(&name), name };
        report.terms = term_names.into_iter().chain([String::new()]).map(locate_name).collect();
        Ok(())
    });
    report.error = result.err().map(|error| match error {
        Error::InvalidFormula { line, column, length, reason } => FormulaError { line, column, length, reason },
        error => FormulaError { line: 1, column: 1, length: 0, reason: error.to_string().trim_end_matches('.').into() },
    });
    report
}

/// Returns the names of the terms.
fn check_formula(formula: &Formula, context: &FormulaContext) -> Result<Vec<String>> {
    if !context.allows_moving_average {
        formula.reject_moving_average()?;
    }
    formula.check_pairs(context.batch_shape)
}

/// Lists the templates and the predefined names for an editor with `context`.
pub fn build_formula_reference(context: FormulaContext) -> FormulaReference {
    let mut templates = context.templates.clone();
    for text in LossName::ALL.map(LossName::get_formula_text) {
        // The first line of a built-in loss is `# Name: source`.
        let heading = text.lines().next().unwrap_or_default();
        let is_listed = templates.iter().any(|template| template.text.starts_with(heading));
        if !is_listed && Formula::parse(text).and_then(|formula| check_formula(&formula, &context)).is_ok() {
            let label = heading.trim_start_matches("# ").split(':').next().unwrap_or_default();
            templates.push(FormulaTemplate::new(label, text));
        }
    }
    let [_, batch_size, output_size] = context.batch_shape;
    FormulaReference {
        batch_size,
        output_size,
        templates,
        variables: &VARIABLES,
        functions: FUNCTIONS,
        function_groups: &FUNCTION_GROUPS,
    }
}

/// As [`ExperimentSpec::resolve_settings`], but a key such as `formula.temperature` replaces that named constant in the
/// text of the parameter `formula`.
///
/// # Errors
///
/// Also if that text is not a formula or has no such constant, or if the value is not a finite number.
pub async fn resolve_with_constants(spec: &ExperimentSpec, requested_values: &Values) -> Result<Settings> {
    if !requested_values.keys().any(|key| key.contains('.')) {
        return spec.resolve_settings(requested_values);
    }
    type ResolveFn = fn(&ExperimentSpec, &Values) -> Result<Settings>;
    load_on_demand!(formulas, substitute_constants, ResolveFn).await?(spec, requested_values)
}

fn substitute_constants(spec: &ExperimentSpec, requested_values: &Values) -> Result<Settings> {
    let is_formula = |name: &str| {
        spec.params.iter().any(|param| param.name == name && matches!(param.kind, ParamKind::Formula { .. }))
    };
    let (mut values, mut constants) = (Values::new(), Vec::new());
    for (key, value) in requested_values {
        match key.split_once('.') {
            Some((name, constant_name)) if is_formula(name) => constants.push((key, name, constant_name, value)),
            _ => _ = values.insert(key.clone(), value.clone()),
        }
    }
    for (key, name, constant_name, value) in constants {
        let create_error =
            |expected: String, actual: String| Error::InvalidParameter { name: format!("{key:.40}"), expected, actual };
        let text = spec.resolve_settings(&values)?.values()[name].to_string();
        if text.is_empty() {
            return Err(create_error(format!("given with a \"{name}\" that assigns it"), "alone".into()));
        }
        let formula = Formula::parse(&text)?;
        let known_names = Vec::from_iter(formula.list_constants().into_iter().map(|constant| constant.name));
        if !known_names.iter().any(|known_name| known_name == constant_name) {
            let known = if known_names.is_empty() { "it has none".into() } else { known_names.join(", ") };
            return Err(create_error(format!("a named constant of the formula ({known})"), "another name".into()));
        }
        let value_text = value.to_string();
        let number = value_text.trim().parse::<f64>().ok().filter(|&number| (number as f32).is_finite());
        let number = number.ok_or_else(|| create_error("a finite number".into(), format!("\"{value_text:.40}\"")))?;
        values.insert(name.into(), formula.with_constant(constant_name, number)?.text().into());
    }
    spec.resolve_settings(&values)
}
