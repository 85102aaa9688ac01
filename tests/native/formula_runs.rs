//! The parameter `formula` of `stereogram`.

use coherence_playground::{backend::BackendChoice, error::Error, objectives::LossName};

use crate::support::{
    BlockingRun, assert_close, assert_resumes_exactly, create_run, read_series, train_run, try_create_run,
};

const SMALL_SETTINGS: &str = "cases=200&steps=300&units=6&modules=3";

#[test]
fn model_two_as_a_formula_learns_as_the_built_in_objective_does() {
    let expected = train_run("stereogram", "steps=800").compute_metrics();
    let mut run = train_run("stereogram", &format!("steps=800&formula={}", LossName::ModelTwo.get_formula_text()));
    let metrics = run.compute_metrics();
    assert!(metrics["score"] > 0.9, "{metrics:?}");
    assert_close(&[metrics["score"]], &[expected["score"]], 0.005);
    assert_close(&[metrics["objective"]], &[expected["objective"]], 0.05);
    assert_close(&[metrics["term.signal_entropy"] - metrics["term.noise_entropy"]], &[metrics["objective"]], 1e-5);
    assert_eq!(read_series(&mut run, "terms")[1].last(), Some(&metrics["term.noise_entropy"]));
    assert_eq!(run.build_snapshot().warning, None);
}

#[test]
fn a_collapsing_formula_is_reported_and_its_terms_do_not_replace_metrics() {
    let mut run = train_run("stereogram", &format!("{SMALL_SETTINGS}&formula=step = mean((a - b) ** 2)"));
    let metrics = run.compute_metrics();
    assert!(metrics["step"] == 300.0 && metrics["term.step"] < 1e-3, "{metrics:?}");
    assert!(run.build_snapshot().warning.unwrap().contains("do not follow depth"));
}

#[test]
fn a_formula_resumes_exactly_with_every_optimiser() {
    for settings in ["", "&cases=50&batch=64", "&optimiser=lbfgs"] {
        let query = format!("{SMALL_SETTINGS}{settings}&formula={}", LossName::Vicreg.get_formula_text());
        assert_resumes_exactly("stereogram", &query);
    }
}

#[test]
fn invalid_formulas_are_refused_and_a_blank_one_is_ignored() {
    for (text, cause) in [
        ("x = 1\nmean(a @ b)", "line 2, column 6: the shapes [64, 1] and [64, 1]"),
        ("mean(a", "line 1, column 5"),
        ("mean(a - moving_average(mean(a), 0.9))", "moving_average"),
    ] {
        let error = try_create_run("stereogram", &format!("formula={text}")).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let compute_metrics =
        |text| create_run("stereogram", &format!("{SMALL_SETTINGS}&formula={text}")).compute_metrics();
    assert_eq!(compute_metrics(" \n"), compute_metrics(""));
}

#[test]
fn a_diverging_formula_stops_with_the_name_of_its_term() {
    for (text, expected_term) in [
        ("fit = var(a - b); barrier = log(10 - mean(a)); fit + barrier", "barrier"),
        ("fit = var(a - b); root = sum(sqrt(a - a)); fit + root", "root"),
        ("fit = var(a - b); invalid = log(-fit); fit + invalid", "invalid"),
    ] {
        let mut run = create_run("stereogram", &format!("{SMALL_SETTINGS}&rate=0.05&formula={text}"));
        let result = run.train_steps(300);
        assert!(matches!(&result, Err(Error::TermDiverged { term, .. }) if term == expected_term), "{result:?}");
        if expected_term != "invalid" {
            assert!(BlockingRun::load(&run.save(), BackendChoice::Cpu).is_ok());
        }
    }
}
