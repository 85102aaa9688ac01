//! The `senses` experiment on tables whose rows are time steps.

use coherence_playground::{
    BackendChoice,
    math::{random::sample_normal, statistics::compute_correlation},
};
use ndarray::aview1;

use crate::{
    senses::{export_features, train_run_on, try_create_run_on},
    support::{BlockingRun, create_test_rng},
};

/// The column `x` is a logistic map, whose rate the column `drive` changes by `gain`.
fn generate_logistic_table(row_count: usize, gain: f64) -> String {
    let mut x = 0.3;
    let rows = (0..row_count).map(|row| {
        let drive = (row as f64 / 90.0).sin();
        x *= (3.8 + gain * drive) * (1.0 - x);
        format!("{drive:.4},{x:.6}\n")
    });
    "drive,x\n".to_owned() + &String::from_iter(rows)
}

fn read_exported_column(run: &BlockingRun, name: &str) -> Vec<String> {
    let rows = export_features(run);
    let index = rows[0].iter().position(|cell| cell == name).unwrap();
    rows[1..].iter().map(|row| row[index].clone()).collect()
}

#[test]
fn defaults_find_the_drive_of_a_chaotic_series() {
    let mut run = train_run_on(&generate_logistic_table(8000, 0.15), "pairNext=true&viewA=x");
    let [drive, feature] = ["drive", "A1"]
        .map(|name| Vec::from_iter(read_exported_column(&run, name).iter().map(|cell| cell.parse().unwrap())));
    assert!(compute_correlation(aview1(&drive), aview1(&feature)).abs() > 0.95);
    assert_eq!(run.build_snapshot().warning, None);
}

#[test]
fn agreement_on_fast_dynamics_gets_a_warning() {
    let query = "pairNext=true&viewA=x&windowSize=1&maxLag=2&steps=500";
    let warning = train_run_on(&generate_logistic_table(4000, 0.0), query).build_snapshot().warning;
    assert!(warning.unwrap().contains("fast dynamics"));
}

#[test]
fn trials_are_held_out_whole_and_survive_saving() {
    let rng = &mut create_test_rng(1);
    let rows = (0..2000).map(|row| {
        let x = if row == 7 { String::new() } else { format!("{:.3}", (row as f64 / 30.0).sin() + sample_normal(rng)) };
        format!("{},private,{x}\n", ["left", "right"][row / 50 % 2])
    });
    let table = "Trial,note,x\n".to_owned() + &String::from_iter(rows);
    let run = train_run_on(&table, "pairNext=true&steps=20");
    let splits = read_exported_column(&run, "split");
    assert!(splits[50..].chunks(50).all(|trial| trial.iter().all(|split| *split == trial[0])));
    assert!(splits[7] == "unused" && splits.contains(&"held out".into()));

    let restored = BlockingRun::load(&run.save(), BackendChoice::Cpu).unwrap();
    assert_eq!(read_exported_column(&restored, "A1"), read_exported_column(&run, "A1"));
    let error = try_create_run_on(&table, "pairNext=true&trial=block").err().unwrap().to_string();
    assert!(error.contains("\"trial\" must be auto, none or columns of the table"), "{error}");
}

#[test]
fn the_widest_table_trains_as_two_views_and_as_a_recording() {
    let rng = &mut create_test_rng(1);
    let format_line = |cells: Vec<String>| cells.join(",") + "\n";
    let mut table = format_line((0..5000).map(|index| format!("n{index}")).collect());
    for row in 0..120 {
        let signal = (row as f64 / 15.0).sin();
        table += &format_line((0..5000).map(|_| format!("{:.1}", signal + sample_normal(rng))).collect());
    }
    for query in ["viewA=n0:n2999&blocks=false&steps=10&units=2", "pairNext=true&viewA=n*&steps=10"] {
        assert!(train_run_on(&table, query).build_snapshot().formula_values["pca"] > 0.7, "{query}");
    }
}
