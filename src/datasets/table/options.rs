//! The settings with which a table is read.

use std::ops::RangeInclusive;

/// The character between cells. The discriminant is its ASCII code.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Separator {
    /// `,`
    Comma = b',',
    /// `;`
    Semicolon = b';',
    /// U+0009.
    Tab = b'\t',
    /// `|`
    Bar = b'|',
    /// One or more spaces.
    Space = b' ',
}

/// The position of the header row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Header {
    /// The file has none, and column names are generated.
    Absent,
    /// The first non-empty row that starts on or after this line, counted from 1.
    Line(usize),
}

/// Overrides of what the reader would otherwise detect. `None` selects detection.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The character between cells.
    pub separator: Option<Separator>,
    /// The position of the header row.
    pub header: Option<Header>,
    /// The numbers that stand for a missing value, in every column.
    pub missing_codes: Option<Vec<f64>>,
    /// Lines that are not data, in increasing order of their start.
    pub skipped_lines: Vec<RangeInclusive<usize>>,
}
