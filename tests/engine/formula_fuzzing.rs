//! Seeded fuzzing of the parser, the checker, the TeX writer, the graph builder and the CPU executor.
//!
//! `FUZZ_COUNT=1000000 cargo test --test engine formula_fuzzing` tries more texts.

use coherence_playground::{
    autodiff::{
        Graph, ProgramData, Schedule,
        formula::{FUNCTIONS, Formula, FormulaInputs, MAX_NODE_COUNT, MAX_VALUE_COUNT},
    },
    backend::cpu::CpuDevice,
    error::{Error, Result},
    math::random::{Purpose, Rng, create_rng, sample_index},
    objectives::LossName,
};
use ndarray::Array2;

const DEFAULT_TEXT_COUNT: u32 = 12_000;
/// Larger schedules are lowered but not run.
const MAX_EXECUTED_VALUE_COUNT: usize = 20_000;
/// Bounds the backward pass, as a multiple of the limits on the forward pass.
const MAX_BACKWARD_FACTOR: u64 = 8;

const ARRAYS: [&str; 9] = ["a", "b", "t_a", "a[0]", "a.T", "cov(a)", "mean(b)", "x", "y"];
const ARGUMENTS: [&str; 9] = ["eye(2)", "0", "1", "-1", "0.5", "n", "d", "None", "[a, b]"];
const EXTREME_NUMBERS: [&str; 10] =
    ["257", "4096", "65536", "16777216", "-16777216", "4294967296", "3e38", "1e-46", "(0 / 0)", "(1 / 0)"];
const OPERATORS: [&str; 9] = ["+", "-", "*", "/", "//", "**", "@", "<", "!="];
const SUFFIXES: [&str; 9] = [".T", ".shape", "[0]", "[:, -1]", "[1:]", "[None]", "[:, None]", "[-9:9, :1]", "[]"];
const CHARACTERS: &str = "()[]{}:,.=*/@-+<>#\\;$%&^~'\"`\n\r\t\0 01e_aTéτ𝑥😀\u{301}\u{a0}\u{2028}\u{feff}";

fn choose_item<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[sample_index(rng, items.len())]
}

/// Returns an expression with valid syntax and random shapes.
fn generate_expression(rng: &mut Rng, depth: usize) -> String {
    let generate_operand = |rng: &mut Rng| generate_expression(rng, depth - 1);
    match if depth == 0 { 0 } else { sample_index(rng, 8) } {
        0 | 1 => match sample_index(rng, 10) {
            0 => choose_item(rng, &EXTREME_NUMBERS).to_string(),
            1..4 => choose_item(rng, &ARGUMENTS).to_string(),
            _ => choose_item(rng, &ARRAYS).to_string(),
        },
        2 => format!("({} {} {})", generate_operand(rng), choose_item(rng, &OPERATORS), generate_operand(rng)),
        3 => format!("({}){}", generate_operand(rng), choose_item(rng, &SUFFIXES)),
        4 if sample_index(rng, 2) == 0 => format!("[{}, {}]", generate_operand(rng), generate_operand(rng)),
        4 => format!("a[{}:{}]", generate_expression(rng, 0), generate_expression(rng, 0)),
        _ => {
            let function = choose_item(rng, FUNCTIONS);
            let arguments = function.parameters.split(", ").filter_map(|parameter| match parameter.split_once('=') {
                Some(_) if sample_index(rng, 2) == 0 => None,
                Some((name, _)) => Some(format!("{name}={}", generate_expression(rng, 0))),
                None => Some(generate_operand(rng)),
            });
            format!("{}({})", function.name, Vec::from_iter(arguments).join(", "))
        }
    }
}

/// Returns a program in which a line may be repeated, so that its shapes or its depth grow.
fn generate_program(rng: &mut Rng) -> String {
    let assignment = choose_item(rng, &["x =", "y =", "x +=", "y *=", "a ="]);
    let line = format!("{assignment} {}\n", generate_expression(rng, 2));
    let lines = line.repeat(*choose_item(rng, &[0, 0, 1, 1, 1, 2, 3, 60]));
    format!("x = a\ny = {}\n{lines}mean({}) + mean(b)", choose_item(rng, &ARGUMENTS), generate_expression(rng, 2))
}

/// Returns a built-in loss with some characters inserted, deleted, moved, repeated or taken from another.
fn mutate_loss(rng: &mut Rng) -> String {
    let alphabet = Vec::from_iter(CHARACTERS.chars());
    let [mut characters, other_characters] =
        [(); 2].map(|()| Vec::from_iter(choose_item(rng, &LossName::ALL).get_formula_text().chars()));
    for _ in 0..=sample_index(rng, 3) {
        let [index, other_index] = [(); 2].map(|()| sample_index(rng, characters.len()));
        let insertion = match sample_index(rng, 7) {
            0 => vec![*choose_item(rng, &alphabet)],
            1 => choose_item(rng, &EXTREME_NUMBERS).chars().collect(),
            2 => other_characters[sample_index(rng, other_characters.len())..].to_vec(),
            3 => characters[index..characters.len().min(index + 1 + other_index % 6)].repeat(sample_index(rng, 400)),
            mutation => {
                match mutation {
                    4 => characters.swap(index, other_index),
                    5 => characters[index] = ' ',
                    _ => characters.truncate(index.max(other_index) + 1),
                }
                Vec::new()
            }
        };
        characters.splice(index..index, insertion);
    }
    String::from_iter(characters)
}

/// Asserts that `tex` has balanced groups, and none of the characters with which text could end or alter them.
fn assert_tex_is_balanced(tex: &str) {
    assert!(!tex.contains(['#', '$', '%', '&', '~', '\'', '"', '`', '\n', '\r', '\0']), "{tex}");
    let depth = tex.chars().try_fold(0_usize, |depth, character| match character {
        '{' => Some(depth + 1),
        '}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    assert_eq!((depth, tex.matches(r"\left").count()), (Some(0), tex.matches(r"\right").count()), "{tex}");
}

/// Does all that the editor and a run do with `text`, for outputs of `shape`.
fn exercise_formula(text: &str, shape: [usize; 3]) -> Result<()> {
    let formula = Formula::parse(text)?;
    let tex_lines = formula.format_tex_lines();
    tex_lines.iter().for_each(|tex| assert_tex_is_balanced(tex));
    assert!(tex_lines.concat().len() <= 40 * text.len());
    let code_units = Vec::from_iter(text.encode_utf16());
    if let Some(constant) = formula.list_constants().pop() {
        assert!(String::from_utf16(&code_units[constant.span]).unwrap().contains(|c: char| c.is_ascii_digit()));
        if let Ok(changed) = formula.with_constant(&constant.name, 7.0) {
            assert_eq!(changed.list_constants().pop().unwrap().value, 7.0);
        }
    }

    let graph = Graph::default();
    let view_length: usize = shape.iter().product();
    let outputs = [0, view_length].map(|offset| graph.read_feed(offset, &shape));
    let loss = formula.build_loss(FormulaInputs::from_outputs(outputs, 0))?;
    assert!(loss.terms.iter().all(|(name, _)| formula.locate_value(name).end <= code_units.len()));
    let terms = loss.terms.iter().map(|(_, term)| *term);
    let results = Vec::from_iter([loss.value].into_iter().chain(terms).chain(loss.value.compute_gradients(&outputs)));
    let schedule = Schedule::new(&graph.build_program(&results, &loss.state_updates).unwrap());
    assert!(schedule.scratch_length as u64 <= MAX_BACKWARD_FACTOR * MAX_VALUE_COUNT);
    assert!(schedule.instructions.len() as u64 <= MAX_BACKWARD_FACTOR * MAX_NODE_COUNT as u64);
    if schedule.scratch_length.max(loss.state_length) <= MAX_EXECUTED_VALUE_COUNT {
        let mut device = CpuDevice::new(ProgramData::default(), loss.state_length);
        let schedule_id = device.compile_schedule(&schedule);
        let feed = Array2::from_shape_fn((1, 2 * view_length), |(_, index)| (index as f32).sin());
        assert_eq!(device.run_schedule(schedule_id, feed.view()).outputs.len(), schedule.output_length);
    }
    Ok(())
}

#[test]
fn random_text_gives_a_loss_or_a_located_error() {
    let text_count = std::env::var("FUZZ_COUNT").map_or(DEFAULT_TEXT_COUNT, |count| count.parse().unwrap());
    let generators = [generate_program, mutate_loss];
    let mut valid_counts = [0; 2];
    for seed in 0..text_count {
        let rng = &mut create_rng(seed, Purpose::Sample, 0);
        let generator_index = seed as usize % generators.len();
        let text = generators[generator_index](rng);
        let shape = [3, 5, 3].map(|max_length| 1 + sample_index(rng, max_length));
        match std::panic::catch_unwind(|| exercise_formula(&text, shape)) {
            Ok(Ok(())) => valid_counts[generator_index] += 1,
            Ok(Err(Error::InvalidFormula { line, column, length, .. })) => {
                let normalised_text = text.replace("\r\n", "\n");
                let earlier_lines = normalised_text.split(['\n', '\r']).take(line - 1);
                let line_start: usize = earlier_lines.map(|line| line.encode_utf16().count() + 1).sum();
                assert!(line_start + column - 1 + length <= text.encode_utf16().count(), "{text:?}");
            }
            result => panic!("seed {seed}: {text:?} with the shape {shape:?} gave {result:?}"),
        }
    }
    assert!(valid_counts.iter().all(|&count| count > text_count / 40), "{valid_counts:?}");
}
