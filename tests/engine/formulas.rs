//! The formula language's syntax, errors, limits and editor support.

use coherence_playground::{
    autodiff::{
        Graph, Schedule,
        formula::{Formula, FormulaInputs, MAX_NESTING_DEPTH, MAX_TEXT_LENGTH},
        reference::ReferenceInputs,
    },
    error::{Error, Result},
    math::random::{Purpose, create_rng},
};

use crate::support::sample_values;

/// Returns the loss, the terms and the gradient for `pair_count` pairs of `[4, 2]`, having also lowered the program.
fn evaluate_formula(text: &str, pair_count: usize) -> Result<Vec<f64>> {
    let formula = Formula::parse(text)?;
    assert!(!formula.format_tex_lines().is_empty());
    assert!(formula.list_constants().iter().all(|constant| constant.value.is_finite()));
    let graph = Graph::default();
    let outputs = [0, 8 * pair_count].map(|offset| graph.read_feed(offset, &[pair_count, 4, 2]));
    let loss = formula.build_loss(FormulaInputs::from_outputs(outputs, 0))?;
    let terms = loss.terms.iter().map(|(_, term)| *term);
    let results = Vec::from_iter([loss.value].into_iter().chain(terms).chain(loss.value.compute_gradients(&outputs)));
    let program = graph.build_program(&results, &loss.state_updates).unwrap();
    assert!(!Schedule::new(&program).instructions.is_empty());
    let feed = sample_values(&mut create_rng(0, Purpose::Sample, 0), 16 * pair_count);
    Ok(ReferenceInputs { feed, state: vec![0.0; loss.state_length], ..Default::default() }.evaluate_outputs(&program))
}

/// Returns `([line, column, length], reason)` for outputs of `[128, 4]`.
#[track_caller]
fn get_error(text: &str) -> ([usize; 3], String) {
    match Formula::parse(text).and_then(|formula| formula.check(128, 4)) {
        Err(Error::InvalidFormula { line, column, length, reason }) => ([line, column, length], reason),
        result => panic!("{text:?} gave {result:?}"),
    }
}

#[test]
fn layout_and_spelling_do_not_change_the_loss() {
    let expected = evaluate_formula("mean((a - b) ** 2)", 1).unwrap();
    for text in [
        "\u{feff}# A comment (\r\n\r\n  x = a-b  # )\r\n\tmean(x**2)\r\n\r\n# End",
        "np.mean(\n  (a\n  - b) ** 2,  # squared\n)",
        "x = a; x -= b; x *= a - b; x.mean()",
        "torch.mean((a \\\n - b).pow(2), dim=None)",
        "d = a - b\nn = 2\nF = d ** n\nF.mean()",
        "λ = 1.\nlambda = 10E-1\nλ * lambda * mean(square(a\u{a0}- b))",
    ] {
        assert_eq!(evaluate_formula(text, 1), Ok(expected.clone()), "{text:?}");
    }
}

#[test]
fn terms_are_the_named_scalars_that_depend_on_the_batch() {
    let text = "w = 2\nm = len(a) * w\nx = mean(a)\nv = var(a, 0)\ns = std(detach(b))\nx = sum(v)\nloss = w * x / s";
    assert_eq!(Formula::parse(text).unwrap().check(8, 1).unwrap(), ["s", "x", "loss"]);
    let [loss, s, x, last_term] = evaluate_formula(text, 1).unwrap()[..4] else { panic!() };
    assert_eq!([loss, last_term], [2.0 * x / s; 2]);
}

#[test]
fn a_weight_of_zero_removes_a_term_that_is_not_finite() {
    assert_eq!(evaluate_formula("mean(a) + 0 * mean(log(-abs(b)))", 2), evaluate_formula("mean(a)", 2));
}

#[test]
fn errors_give_the_position_and_the_cause() {
    for (text, position, cause) in [
        ("  # nothing", [1, 1, 0], "empty"),
        ("x = 1\r\nmean(a ^ 2)", [2, 8, 1], "`**`"),
        ("maen(a)", [1, 1, 4], "the closest is `mean`"),
        ("signal = var(a)\n\n-signl", [3, 2, 5], "the closest is `signal`"),
        ("mean(A)", [1, 6, 1], "the closest is `a`"),
        ("x = mean(a\ny = 2", [1, 9, 1], "has no `)`"),
        ("mean(a))", [1, 8, 1], "not `)`"),
        ("mean(2a)", [1, 7, 1], "expected an operator"),
        ("x = mean(a) +\n mean(b)", [1, 14, 0], "the line ends"),
        ("mean(a)\n+ mean(b)", [1, 1, 7], "needs a name"),
        ("𝑥 = 1; mean(a − b)", [1, 16, 1], "not `−`"),
        ("mean(a[::2])", [1, 9, 1], "no step"),
        ("mean(0 < a < 1)", [1, 12, 1], "not `<`"),
        ("mean(a, axes=0)", [1, 1, 15], "no parameter `axes`"),
        ("mean(a, 0, axis=0)", [1, 1, 18], "two values"),
        ("mean()", [1, 1, 6], "needs a value for `x`"),
        ("a.mean", [1, 3, 4], "`.mean()`"),
        ("1e39 * mean(a)", [1, 1, 4], "too large"),
        ("x = 1\nmean((a + x) @ b)", [2, 6, 11], "[128, 4] and [128, 4]"),
        ("mean(a - mean(a, 1))", [1, 6, 14], "[128, 4] and [128] do not broadcast"),
        ("mean(a, 2)", [1, 1, 10], "[128, 4] has no axis 2"),
        ("max(0, 1 - std(a))", [1, 1, 18], "`maximum`"),
        ("logdet(a)", [1, 1, 9], "square matrix, not the shape [128, 4]"),
        ("mean(a[:, 4])", [1, 6, 7], "out of range"),
        ("mean(a[:, 4:])", [1, 6, 8], "empty"),
        ("mean(a[:, None] - b)", [1, 6, 10], "more than 2 axes"),
        ("var(a, 0)", [1, 1, 9], "scalar, not of shape [4]"),
        ("x = mean(a)\nn + len(b)", [2, 1, 10], "does not depend"),
        ("mean(detach(a) * (b > 0))", [1, 1, 25], "no gradient"),
        ("mean(a - moving_average(a[0], 2))", [1, 10, 23], "from 0 to 1"),
    ] {
        let (actual_position, reason) = get_error(text);
        assert!(actual_position == position && reason.contains(cause), "{text:?}: {actual_position:?} {reason}");
    }
}

#[test]
fn limits_are_enforced_on_a_small_stack() {
    let check_limits = || {
        for [opening, closing] in
            [["(", ")"], ["abs(", ")"], ["-", ""], ["a ** ", ""], ["a[", "]"], ["a < a + a * a.dot(", ")"]]
        {
            let text = format!("{}a{}", opening.repeat(400), closing.repeat(400));
            assert!(get_error(&text).1.contains("nested"), "{opening}");
        }
        let depth = MAX_NESTING_DEPTH - 2;
        evaluate_formula(&format!("mean({}a{})", "a + a * tanh(".repeat(depth), ")".repeat(depth)), 1).unwrap();
        evaluate_formula(&format!("mean(a{})", "+b".repeat(1500)), 1).unwrap();
        evaluate_formula(&format!("mean(a{})", ".T".repeat(4000)), 1).unwrap();
        for (text, cause) in [
            ("a".repeat(MAX_TEXT_LENGTH + 1), "bytes"),
            (format!("mean(a{})", "+b".repeat(4000)), "operations"),
            ("mean(a) * sum(eye(12000))".into(), "intermediate values"),
            ("mean(a) * sum(eye(1e7))".into(), "values"),
            ("mean(a) * sum(eye(1e30))".into(), "integer"),
            ("mean(a) * sum(eye(2000) @ eye(2000))".into(), "multiply-adds"),
            ("logdet(mean(a) * eye(257))".into(), "257 rows"),
            (format!("{}mean(a)", "a = cat([a, a, a, a, a, a, a, a])\n".repeat(20)), "intermediate values"),
        ] {
            assert!(get_error(&text).1.contains(cause), "{}", get_error(&text).1);
        }
    };
    // A quarter of the stack of a wasm module.
    std::thread::Builder::new().stack_size(256 << 10).spawn(check_limits).unwrap().join().unwrap();
}

#[test]
fn constants_are_listed_and_replaced_in_place() {
    let formula = Formula::parse("# τ 😀\nτ = 0.5  # warm\nshift = -2\nk = 2 * τ\nτ = 3\nmean(a + shift) * τ").unwrap();
    let constants = formula.list_constants().into_iter().map(|constant| (constant.name, constant.value, constant.span));
    assert_eq!(Vec::from_iter(constants), [("τ".into(), 0.5, 11..14), ("shift".into(), -2.0, 31..33)]);

    let changed = formula.with_constant("τ", -1e-7).unwrap().with_constant("shift", 0.25).unwrap();
    assert_eq!(changed.text(), formula.text().replace("0.5", "-1e-7").replace("-2", "0.25"));
    assert!(formula.with_constant("k", 1.0).is_err() && formula.with_constant("τ", f64::NAN).is_err());
}

#[test]
fn tex_keeps_the_structure_and_escapes_names() {
    let text =
        "lambda = 1e-4 # \\href{x}\ndef_x = (a + p_a).T @ b / (n - 1)\n-sum(sqrt(def_x) ** (2 * lambda), axis=0)[0]";
    let expected = [
        r"{\lambda} = 10^{-4}",
        r"\text{def\_x} = \frac{{\left(a + p_a\right)}^{\top} \, b}{n - 1}",
        r"\mathcal{L} = -{\operatorname{sum}_{0}\left({\sqrt{\text{def\_x}}}^{2 \cdot {\lambda}}\right)}_{0}",
    ];
    assert_eq!(Formula::parse(text).unwrap().format_tex_lines(), expected);
}

#[test]
fn names_and_comments_do_not_reach_the_schedule_from_which_shaders_are_generated() {
    let format_schedule = |text: &str| {
        let graph = Graph::default();
        let outputs = [0, 8].map(|offset| graph.read_feed(offset, &[1, 4, 2]));
        let loss = Formula::parse(text).unwrap().build_loss(FormulaInputs::from_outputs(outputs, 0)).unwrap();
        let results = [vec![loss.value, loss.terms[0].1], loss.value.compute_gradients(&outputs)].concat();
        format!("{:?}", Schedule::new(&graph.build_program(&results, &[]).unwrap()))
    };
    let text = "discard = 2 # */ } fn main() { loop {} }\nworkgroupBarrier = var(a - b)\ndiscard * workgroupBarrier";
    assert_eq!(format_schedule(text), format_schedule("w = 2.0; x = var(a-b); w*x"));
}
