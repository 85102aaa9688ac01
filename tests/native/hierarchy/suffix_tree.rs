use std::collections::{BTreeMap, BTreeSet};

use coherence_playground::{
    hierarchy::{ContextCounter, StateDistribution, SuffixAutomaton},
    math::random::{Rng, sample_index},
};

use super::{assert_close_f32, enumerate_strings};
use crate::support::create_test_rng;

/// Includes blank.
const SYMBOL_COUNT: usize = 4;
const MAX_CONTEXT_LENGTH: usize = 3;

/// A distribution over symbols for each time step.
type SoftSequence = Vec<StateDistribution>;

/// Samples a noisy second-order Markov chain. Each time step gives probability `uncertainty` to a second symbol.
fn sample_sequence(length: usize, uncertainty: f32, rng: &mut Rng) -> SoftSequence {
    let mut history = [1, 2];
    let sample_distribution = |_| {
        let is_noise = sample_index(rng, 4) == 0;
        let symbol = if is_noise { sample_index(rng, SYMBOL_COUNT) } else { 1 + (history[0] + 2 * history[1]) % 3 };
        history = [history[1], symbol];
        let other_symbol = (symbol + 1 + sample_index(rng, SYMBOL_COUNT - 1)) % SYMBOL_COUNT;
        let pairs = [(symbol as u32, 1.0 - uncertainty), (other_symbol as u32, uncertainty)];
        pairs.into_iter().filter(|&(_, probability)| probability > 0.0).collect()
    };
    (0..length).map(sample_distribution).collect()
}

fn compute_string_probability(distributions: &[StateDistribution], string: &[usize]) -> f64 {
    let get_probability = |(distribution, &symbol): (&StateDistribution, &usize)| {
        distribution.iter().find(|pair| pair.0 as usize == symbol).map_or(0.0, |pair| f64::from(pair.1))
    };
    distributions.iter().zip(string).map(get_probability).product()
}

/// Returns every context of at least two symbols with its log-likelihood gain, computed by brute force.
fn compute_context_gains(sequences: &[SoftSequence]) -> Vec<(Vec<usize>, f64)> {
    let count_next_symbols = |context: &[usize]| -> [f64; SYMBOL_COUNT] {
        std::array::from_fn(|symbol| {
            let string = [context, &[symbol]].concat();
            let windows = sequences.iter().flat_map(|sequence| sequence.windows(string.len()));
            windows.map(|window| compute_string_probability(window, &string)).sum()
        })
    };
    let compute_gain = |context: Vec<usize>| {
        let counts = count_next_symbols(&context);
        let suffix_counts = count_next_symbols(&context[1..]);
        let scale = suffix_counts.iter().sum::<f64>() / counts.iter().sum::<f64>();
        let count_pairs = counts.iter().zip(suffix_counts).filter(|(count, _)| **count > 0.0);
        let gain = count_pairs.map(|(count, suffix_count)| count * (scale * count / suffix_count).ln()).sum();
        (context, gain)
    };
    (2..=MAX_CONTEXT_LENGTH)
        .flat_map(|length| enumerate_strings(SYMBOL_COUNT, length))
        .filter(|context| !context.contains(&0))
        .map(compute_gain)
        .collect()
}

fn count_contexts(sequences: &[SoftSequence]) -> ContextCounter {
    let mut counter = ContextCounter::new(SYMBOL_COUNT, MAX_CONTEXT_LENGTH);
    sequences.iter().for_each(|sequence| counter.add_sequence(sequence.iter().map(Vec::as_slice)));
    counter
}

/// Returns the symbols of each state of `automaton`.
fn list_contexts(automaton: &SuffixAutomaton) -> Vec<Vec<usize>> {
    let get_context = |state| automaton.get_symbols(state).into_iter().map(|symbol| symbol as usize).collect();
    (0..automaton.state_count() as u32).map(get_context).collect()
}

#[test]
fn adds_contexts_in_order_of_gain_with_all_substrings() {
    for uncertainty in [0.0, 0.2] {
        let mut rng = create_test_rng(1);
        let sequences = Vec::from_iter((1..30).map(|length| sample_sequence(length, uncertainty, &mut rng)));
        let counter = count_contexts(&sequences);
        let mut gains = compute_context_gains(&sequences);
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        assert!(gains.len() > 30 && gains[30].1 > 0.01);
        for threshold in gains[..30].iter().flat_map(|(_, gain)| [gain + 1e-4, gain - 1e-4]) {
            let mut expected = BTreeSet::from([vec![], vec![1], vec![2], vec![3]]);
            for (context, _) in gains.iter().filter(|(_, gain)| *gain > threshold) {
                expected.extend((1..=context.len()).flat_map(|length| context.windows(length)).map(<[_]>::to_vec));
            }
            let actual = BTreeSet::from_iter(list_contexts(&counter.build_automaton(threshold, 1000)));
            assert_eq!(actual, expected, "uncertainty = {uncertainty}");
        }
        let smallest_automaton = counter.build_automaton(0.0, 1);
        assert!(list_contexts(&smallest_automaton).contains(&gains[0].0));
        assert!(smallest_automaton.state_count() <= SYMBOL_COUNT + MAX_CONTEXT_LENGTH);
    }
}

#[test]
fn state_is_longest_context_that_is_suffix_of_history() {
    let mut rng = create_test_rng(2);
    let automaton = count_contexts(&[sample_sequence(300, 0.0, &mut rng)]).build_automaton(0.0, 16);
    let contexts = list_contexts(&automaton);
    assert!((1..20).contains(&contexts.iter().filter(|context| context.len() == MAX_CONTEXT_LENGTH).count()));
    let find_longest_suffix = |history: &[usize]| {
        let states = (0..contexts.len()).filter(|&state| history.ends_with(&contexts[state]));
        states.max_by_key(|&state| contexts[state].len()).unwrap() as u32
    };
    for history in enumerate_strings(SYMBOL_COUNT, 5) {
        let state = history.iter().fold(0, |state, &symbol| automaton.get_next_state(state, symbol as u32));
        assert_eq!(state, find_longest_suffix(&history));
    }

    let sequence = sample_sequence(6, 0.3, &mut rng);
    let mut expected = BTreeMap::new();
    for history in enumerate_strings(SYMBOL_COUNT, sequence.len()) {
        let probability = compute_string_probability(&sequence, &history);
        if probability > 0.0 {
            *expected.entry(find_longest_suffix(&history)).or_insert(0.0) += probability as f32;
        }
    }
    let actual =
        sequence.iter().fold(vec![(0, 1.0)], |states, symbols| automaton.propagate_distribution(&states, symbols));
    assert!(actual.len() == expected.len() && actual.is_sorted_by(|a, b| a.1 >= b.1));
    actual.iter().for_each(|(state, probability)| assert_close_f32(&[*probability], &[expected[state]], 1e-6));
}
