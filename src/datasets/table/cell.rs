//! Parses the text of one cell.

/// A larger number, or its square, would overflow the network's arithmetic or its statistics.
const MAX_MAGNITUDE: f64 = 1e30;
/// How spreadsheets and statistics programs write a missing value.
const MISSING_VALUE_MARKERS: [&str; 13] =
    ["", "na", "n/a", "nan", "null", "none", "nil", "missing", "?", ".", "-", "–", "—"];
const CURRENCY_SYMBOLS: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// The character between the integer and fractional parts of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The parsed content of a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// Empty, a missing-value marker, or a spreadsheet error such as `#DIV/0!`.
    Missing,
    Text,
    /// A value, with the decimal mark that its text implies, if any.
    Number(f64, Option<DecimalMark>),
    /// Text such as `1,234`. It has this value if the mark is decimal, and 1000 times this value otherwise.
    AmbiguousNumber(f64, DecimalMark),
}

impl Cell {
    /// Parses `text`, which may have surrounding whitespace and quotation marks.
    pub fn parse(text: &str) -> Self {
        let text = trim_cell(text);
        if let Some(number) = parse_plain_number(text) {
            return number;
        }
        let is_spreadsheet_error = text.starts_with('#') && text.len() > 1 && !text.contains(char::is_lowercase);
        if is_spreadsheet_error || MISSING_VALUE_MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        parse_formatted_number(text).unwrap_or(Self::Text)
    }

    /// Returns the value of a numeric cell, reading an ambiguous mark as decimal.
    pub fn to_number(self) -> Option<f64> {
        match self {
            Self::Number(value, _) | Self::AmbiguousNumber(value, _) => Some(value),
            Self::Missing | Self::Text => None,
        }
    }

    /// Returns true for [`Self::Number`] and [`Self::AmbiguousNumber`].
    pub fn is_number(self) -> bool {
        self.to_number().is_some()
    }
}

/// Removes surrounding whitespace, and any quotation marks that the CSV reader kept because whitespace preceded them.
pub fn trim_cell(text: &str) -> &str {
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0'));
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(text, str::trim)
}

/// Returns the unit of a cell such as `12.5 cm`. A capital directly after the number, as in `4B`, is not a unit.
pub fn find_unit_suffix(text: &str) -> Option<&str> {
    let (number, suffix) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°')?);
    let is_label = !number.ends_with(char::is_whitespace) && suffix.starts_with(char::is_uppercase);
    let is_single_word = !suffix.contains(|c: char| c.is_ascii_digit() || c == ' ');
    (!is_label && is_single_word && Cell::parse(number).is_number()).then_some(suffix)
}

/// Parses a floating-point literal.
fn parse_plain_number(text: &str) -> Option<Cell> {
    let value = text.parse().ok().filter(|value: &f64| value.abs() <= MAX_MAGNITUDE)?;
    Some(if !text.contains('.') {
        Cell::Number(value, None)
    } else if has_digit_grouping(text.trim_start_matches(['-', '+']), '.') {
        Cell::AmbiguousNumber(value, DecimalMark::Point)
    } else {
        Cell::Number(value, Some(DecimalMark::Point))
    })
}

/// Parses a number with a decimal comma, thousands separators, a currency symbol, a per cent sign, full-width digits or
/// an accountant's negative sign.
fn parse_formatted_number(text: &str) -> Option<Cell> {
    let text = String::from_iter(text.strip_prefix('\'').unwrap_or(text).chars().map(convert_full_width_to_ascii))
        .replace(CURRENCY_SYMBOLS, "")
        .replace(['−', '–'], "-");
    let text = text.trim();
    let parenthesised = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let (sign, text) = match parenthesised.or(text.strip_prefix('-')).or(text.strip_suffix('-')) {
        Some(magnitude) => ("-", magnitude),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |percentage| (percentage, "e-2"));
    let text = text.trim().replace([' ', '\u{a0}', '\u{202f}', '\u{2009}', '’'], "'");

    let parse_with_marks = |decimal_mark: char, thousands_mark: char| {
        let (integer, fraction) = text.split_at(text.find(decimal_mark).unwrap_or(text.len()));
        let separator = [thousands_mark, '\''].into_iter().find(|&separator| has_digit_grouping(integer, separator));
        let integer = separator.map_or(integer.into(), |separator| integer.replace(separator, ""));
        let literal = [sign, &integer, &fraction.replacen(decimal_mark, ".", 1), exponent].concat();
        parse_plain_number(&literal).filter(|_| !integer.contains(thousands_mark))?.to_number()
    };
    // The mark in a percentage is always read as decimal.
    let build_ambiguous_cell =
        |value, mark| if exponent.is_empty() { Cell::AmbiguousNumber(value, mark) } else { Cell::Number(value, None) };
    Some(match (parse_with_marks('.', ','), parse_with_marks(',', '.')) {
        (Some(point_value), Some(comma_value)) if point_value == comma_value => Cell::Number(point_value, None),
        (Some(point_value), Some(_)) if text.contains('.') => build_ambiguous_cell(point_value, DecimalMark::Point),
        (Some(_), Some(comma_value)) => build_ambiguous_cell(comma_value, DecimalMark::Comma),
        (Some(point_value), None) => Cell::Number(point_value, Some(DecimalMark::Point)),
        (None, comma_value) => Cell::Number(comma_value?, Some(DecimalMark::Comma)),
    })
}

fn convert_full_width_to_ascii(character: char) -> char {
    match character {
        '！'..='～' => char::from((character as u32 - '！' as u32) as u8 + b'!'),
        _ => character,
    }
}

/// Returns true if `text` is digits grouped by `separator`, in thousands (1,234,567) or Indian lakhs (12,34,567).
fn has_digit_grouping(text: &str, separator: char) -> bool {
    let is_group = |group: &str, min_length: usize| {
        (min_length..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut groups = text.split(separator);
    groups.next().is_some_and(|first| is_group(first, 1) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| is_group(last, 3))
        && groups.all(|group| is_group(group, 2))
}
