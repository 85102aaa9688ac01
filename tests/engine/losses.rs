//! The built-in losses and the language's functions, against JAX, lightly, PyTorch, NumPy and the hand-written Imax.

use std::collections::HashMap;

use coherence_playground::{
    autodiff::{
        Graph, Program, ProgramData, Schedule, Tensor,
        formula::{Formula, FormulaInputs},
        reference::ReferenceInputs,
    },
    backend::cpu::CpuDevice,
    math::random::{Purpose, create_rng},
    objectives::{EmbeddingObjective, Imax, LossName, Objective, PenaltyWeights},
};
use ndarray::{Array3, Axis, aview1};
use serde::Deserialize;
use serde_json::Value;

use crate::support::{assert_all_close, sample_values};

const IMAX_VARIANTS: [Imax; 6] = [
    Imax::ModelOne { kappa: 0.01 },
    Imax::ModelTwo,
    Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false },
    Imax::LogDeterminant { ridge: 1e-2, uses_contrasts: true },
    Imax::Discrete { is_pooled: false },
    Imax::Discrete { is_pooled: true },
];

/// `losses.json`. A loss is its value, followed by its gradient with respect to `inputs`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fixture {
    shape: [usize; 3],
    inputs: Vec<f64>,
    losses: HashMap<LossName, Vec<f64>>,
    row_losses: Vec<Vec<f64>>,
    expressions: Vec<ExpressionCase>,
}

#[derive(Deserialize)]
struct ExpressionCase {
    text: String,
    shape: Vec<usize>,
    values: Vec<f64>,
}

fn read_fixture() -> Fixture {
    serde_json::from_str(include_str!("../fixtures/losses.json")).unwrap()
}

/// Uses the six views as `a`, `b`, `p_a`, `p_b`, `t_a` and `t_b`.
fn assign_roles(views: Tensor) -> FormulaInputs {
    let [outputs, predictions, targets] = [0, 2, 4].map(|start| [start, start + 1].map(|i| views.slice(0, i..i + 1)));
    FormulaInputs { outputs, predictions, targets, state_offset: views.count_elements() }
}

fn pair_neighbours(views: Tensor) -> FormulaInputs {
    let view_count = views.get_length(0);
    let outputs = [views.slice(0, 0..view_count - 1), views.slice(0, 1..view_count)];
    FormulaInputs::from_outputs(outputs, views.count_elements())
}

/// A program that reads `[view, example, output]` from the state, and outputs a loss and its gradient.
struct LossProgram {
    program: Program,
    state_length: usize,
}

impl LossProgram {
    fn new(text: &str, shape: [usize; 3], create_inputs: fn(Tensor) -> FormulaInputs) -> Self {
        let graph = Graph::default();
        let views = graph.read_state(0, &shape);
        let loss = Formula::parse(text).and_then(|formula| formula.build_loss(create_inputs(views)));
        let loss = loss.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let outputs = [loss.value, loss.value.compute_gradients(&[views])[0]];
        let program = graph.build_program(&outputs, &loss.state_updates).unwrap();
        Self { program, state_length: views.count_elements() + loss.state_length }
    }

    /// Returns the outputs of the third run, when the moving averages have changed twice.
    fn evaluate_in_f64(&self, views: &[f64]) -> Vec<f64> {
        let mut reference = ReferenceInputs { state: views.to_vec(), ..Default::default() };
        reference.state.resize(self.state_length, 0.0);
        let [_, _, outputs] = std::array::from_fn(|_| reference.evaluate_outputs(&self.program));
        outputs
    }

    fn evaluate_in_f32(&self, views: &[f64]) -> Vec<f32> {
        let mut state = Vec::from_iter(views.iter().map(|&value| value as f32));
        state.resize(self.state_length, 0.0);
        let mut device = CpuDevice::new(ProgramData::default(), self.state_length);
        device.write_state(&state);
        let id = device.compile_schedule(&Schedule::new(&self.program));
        device.run_schedule(id, aview1(&[0.0; 3]).insert_axis(Axis(1))).outputs.row(2).to_vec()
    }

    #[track_caller]
    fn assert_outputs(&self, views: &[f64], expected: &[f64], context: &str) {
        assert_all_close(&self.evaluate_in_f64(views), expected, 1e-7, context);
        assert_all_close(&self.evaluate_in_f32(views), expected, 2e-4, &format!("{context} in f32"));
    }
}

fn sample_views(seed: u32, shape: [usize; 3]) -> Vec<f64> {
    let values = sample_values(&mut create_rng(seed, Purpose::Sample, 0), shape.iter().product());
    values.into_iter().map(f64::from).collect()
}

#[test]
fn modern_losses_match_lightly_and_pytorch() {
    let fixture = read_fixture();
    assert_eq!(fixture.losses.len(), 10);
    for (name, expected) in &fixture.losses {
        let program = LossProgram::new(name.get_formula_text(), fixture.shape, assign_roles);
        program.assert_outputs(&fixture.inputs, expected, &format!("{name:?}"));
    }
}

#[test]
fn embedding_objectives_match_pytorch_on_a_row_of_modules() {
    let objectives = [
        EmbeddingObjective::Agreement,
        EmbeddingObjective::VicReg(PenaltyWeights { variance: 1.5, covariance: 0.7 }),
        EmbeddingObjective::BarlowTwins { lambda: 0.3 },
        EmbeddingObjective::InfoNce { candidate_count: 3 },
    ];
    let fixture = read_fixture();
    for (index, objective) in objectives.into_iter().enumerate() {
        let program = LossProgram::new(&objective.format_formula(), fixture.shape, pair_neighbours);
        program.assert_outputs(&fixture.inputs, &fixture.row_losses[index], &format!("{objective:?}"));
    }
}

#[test]
fn beckers_losses_match_jax() {
    fn flatten_numbers(json: &Value) -> Vec<f64> {
        json.as_array().map_or_else(|| vec![json.as_f64().unwrap()], |x| x.iter().flat_map(flatten_numbers).collect())
    }
    let set_constant = |name: LossName, constant, value| {
        Formula::parse(name.get_formula_text()).unwrap().with_constant(constant, value).unwrap().text().to_owned()
    };
    let discrete_imax = LossName::DiscreteImax.get_formula_text();
    let golden: Value = serde_json::from_str(include_str!("../fixtures/golden.json")).unwrap();
    for (key, input_names, text) in [
        ("model_1", ["ya", "yb"], set_constant(LossName::ModelOne, "kappa", 0.01)),
        ("model_2", ["ya", "yb"], LossName::ModelTwo.get_formula_text().into()),
        ("log_determinant", ["ya", "yb"], set_constant(LossName::Imax, "relative_ridge", 0.0)),
        ("nvalued_mi", ["xa", "xb"], discrete_imax.into()),
        ("binary_mi", ["pa", "pb"], format!("a = log(a / (1 - a))\nb = log(b / (1 - b))\n{discrete_imax}")),
    ] {
        let case = &golden["objectives"][key];
        let read_views = |field: &str| input_names.map(|name| flatten_numbers(&case[field][name])).concat();
        let example_count = case["inputs"][input_names[0]].as_array().unwrap().len();
        let views = read_views("inputs");
        let objective = [flatten_numbers(&case["value"]), read_views("gradient")].concat();
        let program = LossProgram::new(&text, [2, example_count, views.len() / 2 / example_count], pair_neighbours);
        program.assert_outputs(&views, &Vec::from_iter(objective.iter().map(|x| -x)), key);
    }
}

#[test]
fn imax_formulas_match_the_hand_written_gradients() {
    for (imax, (module_index, output_index)) in
        IMAX_VARIANTS.into_iter().flat_map(|imax| ndarray::indices((3, 3)).into_iter().map(move |index| (imax, index)))
    {
        let has_contrasts = matches!(imax, Imax::LogDeterminant { uses_contrasts: true, .. });
        let shape = [2 + module_index, 13, 1 + usize::from(has_contrasts) + output_index];
        let views = sample_views(module_index as u32, shape);
        let outputs = Array3::from_shape_vec(shape, views.clone()).unwrap().permuted_axes([0, 2, 1]);
        let (value, gradient) = imax.evaluate_outputs(outputs.view());
        let expected = Vec::from_iter([value].into_iter().chain(gradient.permuted_axes([0, 2, 1])).map(|x| -x));
        let program = LossProgram::new(&imax.to_formula().unwrap(), shape, pair_neighbours);
        program.assert_outputs(&views, &expected, &format!("{imax:?} on {shape:?}"));
    }
}

#[test]
fn losses_are_finite_in_f32_on_collapsed_tiny_and_huge_outputs() {
    let shape = [6, 32, 4];
    for name in LossName::ALL {
        assert!(!name.get_source().starts_with('#') && !name.get_departures().is_empty());
        let program = LossProgram::new(name.get_formula_text(), shape, assign_roles);
        for (scale, offset) in [(0.0, 0.0), (0.0, 3.0), (1e-6, 0.0), (1e-3, 100.0), (1e3, 0.0)] {
            let views = Vec::from_iter(sample_views(0, shape).into_iter().map(|x| scale * x + offset));
            let is_finite = program.evaluate_in_f32(&views).iter().all(|x| x.is_finite());
            assert!(is_finite, "{name:?} with scale {scale} and offset {offset}");
        }
    }
}

#[test]
fn expressions_match_numpy_and_finite_differences() {
    let Fixture { shape, inputs, expressions, .. } = read_fixture();
    assert!(!expressions.is_empty());
    let direction = sample_views(0, shape);
    for case in expressions {
        let error = Formula::parse(&format!("({})[None, None, None]", case.text)).unwrap().check(shape[1], shape[2]);
        let padded_shape = format!("{:?}", [&[1, 1, 1], &case.shape[..]].concat());
        assert!(error.as_ref().unwrap_err().to_string().contains(&padded_shape), "{}: {error:?}", case.text);

        for (index, &expected) in ndarray::indices(&case.shape[..]).into_iter().zip(&case.values) {
            let subscripts = String::from_iter((0..case.shape.len()).map(|axis| format!("[{}]", index[axis])));
            let text = format!("({}){subscripts}", case.text);
            let program = LossProgram::new(&text, shape, assign_roles);
            let outputs = program.evaluate_in_f64(&inputs);
            assert_all_close(&outputs[..1], &[expected], 1e-8, &text);

            let [forward, backward] = [1e-6, -1e-6].map(|step| {
                program.evaluate_in_f64(&Vec::from_iter(inputs.iter().zip(&direction).map(|(x, y)| x + step * y)))[0]
            });
            let derivative: f64 = outputs[1..].iter().zip(&direction).map(|(x, y)| x * y).sum();
            assert_all_close(&[derivative], &[(forward - backward) / 2e-6], 1e-6, &format!("the gradient of {text}"));
        }
    }
}
