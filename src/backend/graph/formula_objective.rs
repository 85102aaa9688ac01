//! A formula as an [`Objective`], so that it can be evaluated on outputs that are on the host.

use std::{cell::RefCell, ops::Range, rc::Rc};

use ndarray::{Array2, Array3, ArrayView3};

use super::programs::split_into_pairs;
use crate::{
    autodiff::{
        Graph, ProgramData, Schedule,
        formula::{Formula, FormulaInputs},
    },
    backend::{ScheduleId, cpu::CpuDevice},
    error::Result,
    lazy_load::load_on_demand,
    objectives::{BatchContext, Objective, ObjectiveOutput, Weights},
};

/// Minus the loss that a formula spells.
///
/// A graph back end compiles the formula into its training step. [`Objective::evaluate_batch`] runs it alone, with no
/// predictor or target network, and with its moving averages at 0.
pub struct FormulaObjective {
    formula: Formula,
    /// If set, outputs are evaluated in batches of this size and the results are averaged, since the value and the cost
    /// of a contrastive loss depend on it. An incomplete batch is dropped, or filled cyclically if it is the only one.
    batch_size: Option<usize>,
    evaluators: RefCell<Vec<Evaluator>>,
    /// The latest outputs that gave a result that is not finite.
    non_finite_outputs: RefCell<Option<Array3<f64>>>,
}

/// What a program outputs for one batch.
#[derive(Clone, Copy, PartialEq)]
enum Query {
    /// The loss, then its gradient.
    LossGradient,
    /// The term with this index, then its gradient.
    TermGradient(usize),
    /// The loss, then every term.
    Terms,
}

/// A compiled query. Its feed is `[view, example, output]`.
struct Evaluator {
    query: Query,
    shape: [usize; 3],
    term_names: Vec<String>,
    device: CpuDevice,
    schedule_id: ScheduleId,
}

impl FormulaObjective {
    /// Fails if `text` is not a formula.
    pub fn parse(text: &str) -> Result<Self> {
        let formula = Formula::parse(text)?;
        Ok(Self { formula, batch_size: None, evaluators: RefCell::default(), non_finite_outputs: RefCell::default() })
    }

    /// Fetches the formula code if necessary, and returns the objective `text` for a row of modules whose training
    /// batches have outputs of `batch_shape`, which is `[module, example, output]`.
    ///
    /// # Errors
    ///
    /// If `text` is not a formula, does not apply to `batch_shape`, or has a moving average.
    pub async fn load_for_modules(text: &str, batch_shape: [usize; 3]) -> Result<Rc<dyn Objective>> {
        type CreateFn = fn(&str, [usize; 3]) -> Result<Rc<dyn Objective>>;
        load_on_demand!(formulas, FormulaObjective::create_for_modules, CreateFn).await?(text, batch_shape)
    }

    fn create_for_modules(text: &str, batch_shape: [usize; 3]) -> Result<Rc<dyn Objective>> {
        let objective = Self { batch_size: Some(batch_shape[1]), ..Self::parse(text)? };
        objective.formula.reject_moving_average()?;
        let evaluator = objective.compile_query(Query::LossGradient, batch_shape)?;
        objective.evaluators.borrow_mut().push(evaluator);
        Ok(Rc::new(objective))
    }

    fn compile_query(&self, query: Query, shape: [usize; 3]) -> Result<Evaluator> {
        let graph = Graph::default();
        let views = graph.read_feed(0, &shape);
        let loss = self.formula.build_loss(FormulaInputs::from_outputs(split_into_pairs(views), 0))?;
        let (term_names, terms): (Vec<_>, Vec<_>) = loss.terms.into_iter().unzip();
        let outputs = match query {
            Query::LossGradient => vec![loss.value, loss.value.compute_gradients(&[views])[0]],
            Query::TermGradient(index) => vec![terms[index], terms[index].compute_gradients(&[views])[0]],
            Query::Terms => [vec![loss.value], terms].concat(),
        };
        let mut device = CpuDevice::new(ProgramData::default(), loss.state_length);
        let schedule_id = device.compile_schedule(&Schedule::new(&graph.build_program(&outputs, &[])?));
        Ok(Evaluator { query, shape, term_names, device, schedule_id })
    }

    /// Returns one row of results for each batch of `outputs`, which is `[view, output, example]`.
    fn run_query(&self, query: Query, outputs: ArrayView3<f64>) -> Result<Array2<f32>> {
        let (view_count, output_size, example_count) = outputs.dim();
        let batch_size = self.batch_size.unwrap_or(example_count);
        let shape = [view_count, batch_size, output_size];
        let mut evaluators = self.evaluators.borrow_mut();
        let index = evaluators.iter().position(|evaluator| (evaluator.query, evaluator.shape) == (query, shape));
        let evaluator = match index {
            Some(index) => &mut evaluators[index],
            None => evaluators.push_mut(self.compile_query(query, shape)?),
        };

        let outputs = outputs.as_standard_layout();
        let values = outputs.as_slice().expect("the layout is standard");
        let feed_length = view_count * batch_size * output_size;
        let mut feeds = Array2::zeros(((example_count / batch_size).max(1), feed_length));
        let feed_values = feeds.as_slice_mut().expect("the layout is standard");
        visit_segments(shape, example_count, |Segment { output_range, batch_index, feed_offset }| {
            let feed = feed_values[batch_index * feed_length + feed_offset..].iter_mut();
            zip_strided(values[output_range].iter(), feed, output_size, |(&value, feed)| *feed = value as f32);
        });
        let results = evaluator.device.run_schedule(evaluator.schedule_id, feeds.view()).outputs;
        if !are_all_finite(&results) {
            self.non_finite_outputs.replace(Some(outputs.to_owned()));
        }
        Ok(results)
    }

    /// See [`Objective::compute_terms`].
    fn evaluate_terms(&self, outputs: ArrayView3<f64>) -> (f64, Vec<(String, f64)>) {
        let Ok(results) = self.run_query(Query::Terms, outputs) else { return (f64::NAN, Vec::new()) };
        let term_values = (1..).map(|column| average_column(&results, column));
        (-average_column(&results, 0), self.list_term_names().into_iter().zip(term_values).collect())
    }
}

impl Objective for FormulaObjective {
    /// The value is NaN if the formula does not apply to the shape of `outputs`.
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, _: Weights, _: &BatchContext) -> ObjectiveOutput {
        let mut gradient = Array3::zeros(outputs.dim());
        let Ok(results) = self.run_query(Query::LossGradient, outputs) else {
            return ObjectiveOutput::new(f64::NAN, gradient);
        };
        let (view_count, output_size, example_count) = outputs.dim();
        let shape = [view_count, self.batch_size.unwrap_or(example_count), output_size];
        let batch_weight = 1.0 / results.nrows() as f64;
        let totals = gradient.as_slice_mut().expect("the layout is standard");
        let result_values = results.as_slice().expect("the layout is standard");
        visit_segments(shape, example_count, |Segment { output_range, batch_index, feed_offset }| {
            let batch_gradient = result_values[batch_index * results.ncols() + 1 + feed_offset..].iter();
            zip_strided(totals[output_range].iter_mut(), batch_gradient, output_size, |(total, &value)| {
                *total -= batch_weight * f64::from(value);
            });
        });
        ObjectiveOutput::new(-average_column(&results, 0), gradient)
    }

    fn to_formula(&self) -> Option<String> {
        Some(self.formula.text().into())
    }

    fn compute_terms(&self, outputs: ArrayView3<f64>, _: Weights, _: &BatchContext) -> (f64, Vec<(String, f64)>) {
        self.evaluate_terms(outputs)
    }

    fn list_term_names(&self) -> Vec<String> {
        self.evaluators.borrow().last().map(|evaluator| evaluator.term_names.clone()).unwrap_or_default()
    }

    fn find_non_finite_term(&self) -> Option<String> {
        let outputs = self.non_finite_outputs.borrow().clone()?;
        let (_, mut terms) = self.evaluate_terms(outputs.view());
        let has_non_finite_gradient = |&index: &usize| {
            self.run_query(Query::TermGradient(index), outputs.view()).is_ok_and(|results| !are_all_finite(&results))
        };
        let index = terms.iter().position(|(_, value)| !value.is_finite());
        Some(terms.swap_remove(index.or_else(|| (0..terms.len()).find(has_non_finite_gradient))?).0)
    }
}

/// Consecutive examples of one output of one view, in one batch.
struct Segment {
    /// Their indices in the flattened `[view, output, example]`.
    output_range: Range<usize>,
    batch_index: usize,
    /// The index of the first in the batch's feed, in which they are `output_size` apart.
    feed_offset: usize,
}

/// Divides `example_count` examples into batches of `batch_shape`, which is `[view, example, output]`.
fn visit_segments(batch_shape: [usize; 3], example_count: usize, mut visit: impl FnMut(Segment)) {
    let [view_count, batch_size, output_size] = batch_shape;
    for batch_index in 0..(example_count / batch_size).max(1) {
        for (view, output) in (0..view_count).flat_map(|view| (0..output_size).map(move |output| (view, output))) {
            let start = (view * output_size + output) * example_count + batch_index * batch_size;
            for row in (0..batch_size).step_by(example_count) {
                let output_range = start..start + example_count.min(batch_size - row);
                let feed_offset = (view * batch_size + row) * output_size + output;
                visit(Segment { output_range, batch_index, feed_offset });
            }
        }
    }
}

/// Calls `visit` with each item of `contiguous` and every `stride`th item of `strided`. A stride of 1 is vectorised.
#[inline(always)]
fn zip_strided<A, B>(
    contiguous: impl Iterator<Item = A>,
    strided: impl Iterator<Item = B>,
    stride: usize,
    visit: impl FnMut((A, B)),
) {
    match stride {
        1 => contiguous.zip(strided).for_each(visit),
        _ => contiguous.zip(strided.step_by(stride)).for_each(visit),
    }
}

fn average_column(results: &Array2<f32>, column: usize) -> f64 {
    results.column(column).iter().map(|&value| f64::from(value)).sum::<f64>() / results.nrows() as f64
}

fn are_all_finite(results: &Array2<f32>) -> bool {
    results.fold(true, |is_finite, value| is_finite & value.is_finite())
}
