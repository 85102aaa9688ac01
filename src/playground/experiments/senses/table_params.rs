//! The parameters that override how the user's table is read.

use std::ops::RangeInclusive;

use crate::{
    datasets::table::{Header, ReadOptions, Separator},
    error::{Error, Result},
    math::sorting::IndirectSort,
    playground::params::{Choice, Param, Parameters, Settings, Values, define_parameters},
};

/// The key of the parameter that lists the missing-value codes.
pub const MISSING_KEY: &str = "missing";
const SEPARATOR_KEY: &str = "separator";
const HEADER_KEY: &str = "header";
const SKIP_LINES_KEY: &str = "skipLines";
const AUTO: &str = "auto";
const NONE: &str = "none";
/// In characters: enough to list every second line of the longest table.
const MAX_LINE_LIST_LENGTH: usize = 8_000_000;

impl Choice for Option<Separator> {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (None, AUTO, "Detect"),
        (Some(Separator::Comma), "comma", "Comma"),
        (Some(Separator::Semicolon), "semicolon", "Semicolon"),
        (Some(Separator::Tab), "tab", "Tab"),
        (Some(Separator::Bar), "bar", "Vertical bar"),
        (Some(Separator::Space), "space", "Spaces"),
    ];
}

define_parameters! {
    pub struct ReadParams {
        separator: Option<Separator> = edit_in_preview(Param::choice(SEPARATOR_KEY, "Separator", None::<Separator>))
            .with_help("The character between cells."),
        header: String = edit_in_preview(Param::text(HEADER_KEY, "Header line", AUTO, 20))
            .with_help("The number of the line that names the columns, or none, or auto."),
        missing_codes: String = edit_in_preview(Param::text(MISSING_KEY, "Missing codes", AUTO, 200))
            .with_help("Numbers that stand for a missing value, such as -999, 99. Or none, or auto."),
        skipped_lines: String = edit_in_preview(Param::text(SKIP_LINES_KEY, "Skip lines", "", MAX_LINE_LIST_LENGTH))
            .with_help("Lines of the file that are not data, such as 5, 101-103."),
    }
}

fn edit_in_preview(param: Param) -> Param {
    param.in_input_column().mark_edited_in_view().shown_when_file_loaded(true)
}

impl ReadParams {
    /// Detects everything, but takes no number for a missing value.
    pub fn without_missing_codes() -> Self {
        Self { separator: None, header: AUTO.into(), missing_codes: NONE.into(), skipped_lines: String::new() }
    }

    /// Returns true if the user has left the missing-value codes to the reader.
    pub fn detects_missing_codes(&self) -> bool {
        matches!(parse_keyword(&self.missing_codes), Some(AUTO))
    }

    /// Parses the text parameters.
    pub fn to_options(&self) -> Result<ReadOptions> {
        let create_error = |key: &str, expected: &str, text: &str| Error::InvalidParameter {
            name: key.into(),
            expected: expected.into(),
            actual: format!("\"{text:.40}\""),
        };
        let header = match parse_keyword(&self.header) {
            Some(keyword) => (keyword == NONE).then_some(Header::Absent),
            None => Some(
                parse_line_number(&self.header)
                    .map(Header::Line)
                    .ok_or_else(|| create_error(HEADER_KEY, "auto, none or a line number from 1", &self.header))?,
            ),
        };
        let missing_codes = match parse_keyword(&self.missing_codes) {
            Some(keyword) => (keyword == NONE).then(Vec::new),
            None => Some(parse_list(&self.missing_codes, |item| item.parse().ok()).ok_or_else(|| {
                create_error(MISSING_KEY, "auto, none or numbers such as -999, 99", &self.missing_codes)
            })?),
        };
        let mut skipped_lines = parse_list(&self.skipped_lines, parse_line_range)
            .ok_or_else(|| create_error(SKIP_LINES_KEY, "line numbers such as 5, 101-103", &self.skipped_lines))?;
        skipped_lines.indirect_sort_by_key(|lines| *lines.start());
        Ok(ReadOptions { separator: self.separator, header, missing_codes, skipped_lines })
    }
}

/// Validates and parses `values` of the parameters `separator`, `header`, `missing` and `skipLines`.
pub fn parse_read_options(values: &Values) -> Result<ReadOptions> {
    Settings::resolve(&ReadParams::declare().into_params(), &[], values)?.to_params::<ReadParams>().to_options()
}

/// The inverse of [`ReadParams::to_options`].
pub fn convert_options_to_values(options: &ReadOptions) -> Values {
    let missing_codes = match options.missing_codes.as_deref() {
        None => AUTO.into(),
        Some([]) => NONE.into(),
        Some(codes) => Vec::from_iter(codes.iter().map(f64::to_string)).join(","),
    };
    let format_range = |lines: &RangeInclusive<usize>| match lines.start() == lines.end() {
        true => lines.start().to_string(),
        false => format!("{}-{}", lines.start(), lines.end()),
    };
    let header = options.header.map_or(AUTO.into(), |header| match header {
        Header::Absent => NONE.into(),
        Header::Line(line_number) => line_number.to_string(),
    });
    let skipped_lines = Vec::from_iter(options.skipped_lines.iter().map(format_range)).join(",");
    Values::from([
        (SEPARATOR_KEY.into(), options.separator.into()),
        (HEADER_KEY.into(), header.as_str().into()),
        (MISSING_KEY.into(), missing_codes.as_str().into()),
        (SKIP_LINES_KEY.into(), skipped_lines.as_str().into()),
    ])
}

/// Returns [`AUTO`] or [`NONE`] if `text` is one of them in any letter case. Blank text means [`AUTO`].
fn parse_keyword(text: &str) -> Option<&'static str> {
    let text = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(AUTO);
    [AUTO, NONE].into_iter().find(|keyword| keyword.eq_ignore_ascii_case(text))
}

/// Parses comma-separated items, or a JSON list of them.
fn parse_list<Item>(text: &str, parse_item: impl Fn(&str) -> Option<Item>) -> Option<Vec<Item>> {
    let items = text.split([',', '[', ']', '"']).map(str::trim);
    items.filter(|item| !item.is_empty()).map(parse_item).collect()
}

fn parse_line_number(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|&line_number| line_number > 0)
}

fn parse_line_range(text: &str) -> Option<RangeInclusive<usize>> {
    let (start, end) = text.split_once('-').unwrap_or((text, text));
    Some(parse_line_number(start)?..=parse_line_number(end)?).filter(|lines| !lines.is_empty())
}
