//! The CSV reader: format detection, column kinds, errors and limits.

use coherence_playground::{
    datasets::table::{
        Column, ColumnKind, Header, MAX_CELL_COUNT, MAX_COLUMN_COUNT, MAX_ROW_COUNT, ReadOptions, Table, select_columns,
    },
    math::random::sample_normal,
};
use proptest::prelude::*;

use crate::support::{create_proptest_config, create_test_rng};

/// Returns the column names and values, with -1 for a missing value.
fn parse_columns(text: &str) -> (Vec<String>, Vec<Vec<f64>>) {
    let columns = Table::from_csv(text).unwrap_or_else(|error| panic!("{error}\n{text}")).columns;
    let replace_nan =
        |values: Vec<f64>| values.into_iter().map(|value| if value.is_nan() { -1.0 } else { value }).collect();
    columns.into_iter().map(|column| (column.name, replace_nan(column.values))).unzip()
}

fn get_parse_error(text: &str) -> String {
    Table::from_csv(text).err().unwrap_or_else(|| panic!("expected an error for {text:.200}")).to_string()
}

#[test]
fn parses_each_csv_dialect_to_the_same_table() {
    let expected = (vec!["mass".into(), "top speed".into()], vec![vec![1.5, -2.0, 0.25], vec![1234.5, 7.0, 2000.0]]);
    for text in [
        "mass,top speed\n1.5,1234.5\n-2,7\n0.25,2000",
        "\u{feff}mass,top speed\r\n1.5,1234.5\r\n\r\n-2,7\r\n , \r\n0.25,2000\r\n,\r\n",
        "mass\ttop speed\r1,5\t1234,5\r-2\t7\r0,25\t2000\r",
        "sep=;\nmass;top speed;\n1,5;1.234,5;\n−2;7;\n0,25;2.000;\n",
        "mass;top\u{a0} speed\n1,5;1\u{202f}234,5\n(2);7\n25 %;2 000\n",
        " mass , \"top speed\" \n 1.5 ,\"$1,234.50\"\n2-,７\n2.5e-1,\"2,000\"\n",
        "Trial 4, second day\n\nmass,top speed\nkg,m/s\n1.5,1234.5\n-2,7\n0.25,2000\n",
        "Results,\nRate,100\nmass,top speed\n1.5,1234.5\n-2,7\nmass,top speed\n0.25,2000\nTotal,3241.5\nFrom the lab\n",
        "mass,top speed\n1.5 kg,1234.5\n-2 kg,7\n0.25kg,2000",
    ] {
        assert_eq!(parse_columns(text), expected, "{text}");
    }
}

#[test]
fn assigns_unique_column_names_with_or_without_header() {
    for (text, expected_names, expected_row_count) in [
        (",x,x,X\n0,5,1,2\n1,3,8,1\n", "column 1|x|x (2)|X", 2),
        ("5,1,2\n3,8,1\n", "column 1|column 2|column 3", 2),
        ("land,1990,2000,2010\nA,5,1,2\nB,3,8,1\n", "land|1990|2000|2010", 2),
        ("\"a, b\",\"c\nd\"\n5,1\n", "a, b|c d", 1),
    ] {
        let (names, values) = parse_columns(text);
        assert_eq!((names.join("|").as_str(), values[0].len()), (expected_names, expected_row_count));
    }
}

#[test]
fn keeps_row_alignment_with_missing_cells() {
    let (_, values) = parse_columns("a,b,c\n1,NA,3\n4,5\n,#DIV/0!,6\n7,oops,inf\n8,9,10\n2,3,4\n5,6,1\n4,4,4");
    assert_eq!(values[0][..5], [1.0, 4.0, -1.0, 7.0, 8.0]);
    assert_eq!(values[1][..5], [-1.0, 5.0, -1.0, -1.0, 9.0]);
}

#[test]
fn rejects_ambiguous_or_malformed_text_with_specific_message() {
    for (text, expected_message) in [
        (" \n,\n", "no rows of numbers"),
        ("", "is empty"),
        ("a:b\n1.5:2.5\n", "commas, semicolons, tabs or spaces"),
        ("\u{fffd}\u{fffd}a\0,\0b\0", "not UTF-8"),
        ("a\tb\r\n\r\n1\t2\r\n3\t1,234\r\n", "\"1,234\" on line 4 of the table, under \"b\", could be"),
        ("a;b\n1,5;1\n2.5;1\n1.250;1\n", "\"1.250\" on line 4"),
        ("a,b\n1,2\n1,5,2\n3,4\n5,6\n7,8\n", "line 3 of the table has 3 cells, but there are 2 columns"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 1 does not name that many columns"),
        ("a,b\n1,2\n5,6\n7,8\n9,1\n\"3,4\n5,6\n7,8\n", "line 6 of the table opens a quotation mark"),
    ] {
        assert!(get_parse_error(text).contains(expected_message), "{text}: {}", get_parse_error(text));
    }
}

#[test]
fn infers_column_kinds() {
    let table = Table::from_csv(
        "no.,time,userId,order,dose,site,name,gaps,blank\n\
         1,0.1,73,3,2.5,4,a,,\n2,0.2,15,1,0.5,4,b,,\n3,0.9,44,5,1.5,4,c,1.5,\n5,1.0,15,2,7.5,4,d,0.5,\n9,4.5,90,4,2.5,4,e,,",
    );
    let kinds = Vec::from_iter(table.unwrap().columns.iter().map(|column| column.kind));
    assert_eq!(kinds[..4], [ColumnKind::Index; 4]);
    assert_eq!(
        kinds[4..],
        [ColumnKind::Numeric, ColumnKind::Constant, ColumnKind::Text, ColumnKind::Sparse, ColumnKind::Empty]
    );
}

#[test]
fn reads_row_names_and_space_separated_columns() {
    let expected = (vec!["a".into(), "b".into()], vec![vec![0.1, 0.5, 0.25], vec![0.2, -3.0, 7.0]]);
    for text in [
        "a,b\nr1,0.1,0.2\nr2,0.5,-3\nr3,0.25,7\n",
        "\"a\" \"b\"\n\"1\" 0.1 0.2\n\"2\" 0.5 -3\n\"3\" 0.25 7\n",
        "Results of the second trial\n   a     b\n 0.1   0.2 \n 0.5    -3\n0.25     7\n",
        "# a b\n0.1 0.2\n0.5 -3\n0.25 7\n",
        "a b\n0,1 0,2\n0,5 -3\n0,25 7\n",
    ] {
        let (names, values) = parse_columns(text);
        assert_eq!((names[names.len() - 2..].to_vec(), values[values.len() - 2..].to_vec()), expected, "{text}");
    }
}

#[test]
fn detects_header_of_numbers_unless_it_resembles_the_data() {
    let rows =
        String::from_iter((0..30).map(|index| format!("0.{}1,-0.{}3,0.{index}7,1.{index}9\n", index % 7, index % 9)));
    for (first_line, expected_header) in [
        ("412.5,698,701.5,850", Header::Line(1)),
        ("0,1,2,0", Header::Line(1)),
        ("0,0,0,0", Header::Absent),
        ("0.5,-0.25,0.3,1.5", Header::Absent),
    ] {
        assert_eq!(
            Table::from_csv(&format!("{first_line}\n{rows}")).unwrap().header(),
            expected_header,
            "{first_line}"
        );
    }
}

#[test]
fn skips_summary_rows_but_not_categories_with_the_same_label() {
    for (rows, expected_line_numbers) in [
        ("Good,1,5\nAverage,2,6\nPoor,3,1\nAverage,4,4\n", &[2, 3, 4, 5][..]),
        ("Shell,1,5\nTotal,2,6\nEsso,3,1\n", &[2, 3, 4]),
        ("p,1,5\nq,2,6\nSubtotal,3,11\nr,3,1\ns,4,4\nSubtotal,7,5\nTotal,10,16\nMean,2.5,4\n", &[2, 3, 5, 6]),
        ("p,1,5\nq,absent,absent\n\n,,\nr,3,1\n", &[2, 3, 6]),
    ] {
        assert_eq!(
            Table::from_csv(&format!("label,x,y\n{rows}")).unwrap().line_numbers,
            expected_line_numbers,
            "{rows}"
        );
    }
}

/// Parses a column of 500 values of `get_value(row_index, normal_draw)`.
fn parse_generated_column(name: &str, get_value: impl Fn(usize, f64) -> f64) -> Column {
    let rng = &mut create_test_rng(1);
    let rows = (0..500).map(|row_index| format!("{}\n", get_value(row_index, sample_normal(rng))));
    Table::from_csv(&format!("{name}\n{}", String::from_iter(rows))).unwrap().columns.remove(0)
}

#[test]
fn distinguishes_identifiers_from_integer_measurements() {
    let get_serial_number = |row_index: usize, _| (100_000 + row_index * 69_169 % 900_000) as f64;
    assert_eq!(parse_generated_column("Matrikel", get_serial_number).kind, ColumnKind::Index);
    for column in [
        parse_generated_column("age", |row_index, _| (18 + row_index / 9) as f64),
        parse_generated_column("price", |_, z| (400_000.0 + 70_000.0 * z).round()),
        parse_generated_column("patient age", |_, z| (50.0 + 9.0 * z).round()),
    ] {
        assert_eq!(column.kind, ColumnKind::Numeric, "{}", column.name);
    }
}

#[test]
fn detects_missing_codes_but_not_zeros_or_heavy_tails() {
    let check_codes = |codes: &[f64], period: usize, transform: fn(f64) -> f64| {
        let get_value = |row_index: usize, z| codes.get(row_index % period).copied().unwrap_or_else(|| transform(z));
        assert_eq!(parse_generated_column("x", get_value).missing_codes, codes);
    };
    check_codes(&[-999.0], 50, |z| z);
    check_codes(&[-999.0, -998.0, 9999.0], 100, |z| z);
    check_codes(&[-200.0], 5, |z| (180.0 * (0.8 * z).exp()).round());
    check_codes(&[99.0], 30, |z| (3.0 + z).round().clamp(1.0, 5.0));
    check_codes(&[], 1, |z| (2.0 * z).exp().round());
    check_codes(&[], 1, |z| (8.0 * z - 10.0).round().max(0.0));
    check_codes(&[], 1, |z| if z < 0.0 { 0.0 } else { 1000.0 + z });
    check_codes(&[], 1, |z| z.round().clamp(-1.0, 1.0));
}

#[test]
fn accepts_sizes_at_the_limits_and_rejects_larger() {
    let build_csv = |row_count: usize, column_count: usize| {
        let build_line = |cell: &str| vec![cell; column_count].join(",") + "\n";
        build_line("x") + &build_line("1").repeat(row_count)
    };
    assert_eq!(Table::from_csv(&build_csv(MAX_ROW_COUNT, 1)).unwrap().row_count, MAX_ROW_COUNT);
    assert_eq!(Table::from_csv(&build_csv(9, MAX_COLUMN_COUNT)).unwrap().columns.len(), MAX_COLUMN_COUNT);
    assert!(get_parse_error(&build_csv(MAX_ROW_COUNT + 1, 1)).contains("limit of 1,000,000 rows"));
    assert!(get_parse_error(&build_csv(9, MAX_COLUMN_COUNT + 1)).contains("limit of 5,000 columns"));
    assert!(get_parse_error(&build_csv(MAX_CELL_COUNT / 500 + 1, 500)).contains("limit of 10,000,000 cells"));
    assert!(get_parse_error(&build_csv(1, 600_000)).contains("characters in a line"));
}

proptest! {
    #![proptest_config(create_proptest_config(400))]

    #[test]
    fn round_trips_numbers_in_any_dialect(
        rows in (2..6_usize).prop_flat_map(|column_count| {
            prop::collection::vec(prop::collection::vec(-9_999_999..9_999_999, column_count), 1..12)
        }),
        delimiter in prop::sample::select(&[",", ";", "\t"][..]),
        line_ending in prop::sample::select(&["\n", "\r\n", "\r", "\n\n"][..]),
        title in prop::sample::select(&["", "\u{feff}", "Results of 2024\n", "Day 3, site 4; dry\n\n\n"][..]),
        (has_decimal_comma, is_quoted, is_padded) in any::<(bool, bool, bool)>(),
    ) {
        let to_value = |hundredths: i32| f64::from(hundredths) / 100.0;
        let format_cell = |text: String| match (is_quoted || text.contains(delimiter), is_padded) {
            (true, _) => format!("\"{text}\""),
            (false, true) => format!(" {text} "),
            (false, false) => text,
        };
        let names = Vec::from_iter((0..rows[0].len()).map(|index| format!("x{index}")));
        let mut text = title.to_owned() + &Vec::from_iter(names.iter().cloned().map(format_cell)).join(delimiter);
        let decimal_mark = if has_decimal_comma { "," } else { "." };
        for row in &rows {
            let cells = row.iter().map(|&hundredths| format!("{:.2}", to_value(hundredths)).replace('.', decimal_mark));
            text = text + line_ending + &Vec::from_iter(cells.map(format_cell)).join(delimiter);
        }
        let get_column = |index: usize| Vec::from_iter(rows.iter().map(|row| to_value(row[index])));
        let columns = Vec::from_iter((0..names.len()).map(get_column));
        prop_assert_eq!(parse_columns(&text), (names, columns), "{}", text);

        let table = Table::from_csv(&text).unwrap();
        let (separator, header) = (Some(table.separator()), Some(table.header()));
        let options = ReadOptions { separator, header, ..ReadOptions::default() };
        let copy = Table::from_csv_with_options(&table.write_columns(&[1]), &options).unwrap();
        prop_assert_eq!((&copy.columns[0].values, &copy.line_numbers), (&table.columns[1].values, &table.line_numbers));
    }
}

proptest! {
    #![proptest_config(create_proptest_config(4000))]

    #[test]
    fn returns_consistent_table_or_error_for_arbitrary_text(
        text in "([0-9]{1,4}|[0-9],|[,;\t\n]|[,.\n\r\" ()%$#'e−１é°\u{feff}\0-]|x|NA|1e99|Total){0,60}",
    ) {
        if let Ok(table) = Table::from_csv(&text) {
            let data_rows = table.read_all_rows(&text).filter(|row| table.line_numbers.contains(&row.line_number));
            prop_assert_eq!(data_rows.count(), table.row_count);
            for (index, column) in table.columns.iter().enumerate() {
                prop_assert_eq!(column.values.len(), table.row_count);
                prop_assert!(!column.values.iter().any(|value| value.is_infinite()));
                prop_assert_eq!(table.find_columns(&column.name), [index]);
            }
        }
    }
}

#[test]
fn selects_measurements_by_name_pattern_and_range() {
    let text = "id,n0,n1,note,N2,n*,t:0,t:1\n1,4,5,x,9,1,2,8\n2,1,5,y,2,9,9,1\n3,9,5,z,7,3,1,6\n";
    let columns = Table::from_csv(text).unwrap().columns;
    let select_names = |patterns: &str| {
        let indices = select_columns(&columns, &Vec::from_iter(patterns.split(' ').map(String::from)), "view");
        indices.map(|indices| Vec::from_iter(indices.into_iter().map(|index| &*columns[index].name)).join(" "))
    };
    for (patterns, expected) in [
        ("n?", "n0 n1 n*"),
        ("n*", "n*"),
        ("T*", "t:0 t:1"),
        ("id:n2", "n0 n1 N2"),
        ("N2:n1", "n1 N2"),
        ("t:0:t:1", "t:0 t:1"),
        ("t:1 *:?", "t:1 t:0"),
    ] {
        assert_eq!(select_names(patterns).unwrap(), expected, "{patterns}");
    }
    for (patterns, expected) in [("no*", "matches no column of measurements"), ("n0:n9", "does not have")] {
        assert!(select_names(patterns).unwrap_err().to_string().contains(expected), "{patterns}");
    }
}
