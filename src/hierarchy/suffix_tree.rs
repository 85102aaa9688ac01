//! The probabilistic suffix tree and its automaton (Dean, section 5; Ron, Singer and Tishby 1996).
//!
//! ```text
//! keep the context c if   Σ N(c σ) log P(σ | c) / P(σ | c without its oldest symbol)  >  threshold
//! ```
//!
//! A symbol is an atomic state, and a context (a string of symbols) is a composite state. Input is soft: a string is
//! counted with the product of its symbols' probabilities. Symbol 0, blank, can be predicted but resets the context.

use rustc_hash::FxHashMap;

use super::{StateDistribution, belief::merge_duplicate_states};
use crate::math::sorting::IndirectSort;

/// An occurrence of a string is counted and extended only if it is more probable than this.
const MIN_STRING_PROBABILITY: f32 = 1e-4;
/// [`SuffixAutomaton::propagate_distribution`] uses at most this many states and this many symbols.
const MAX_PROPAGATED_ENTRY_COUNT: usize = 32;

/// One string of symbols.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The state of the string without its last symbol.
    prefix: u32,
    /// The state of the string without its first symbol.
    suffix: u32,
    last_symbol: u32,
    length: usize,
}

/// A deterministic automaton whose states are a set of contexts, closed under taking prefixes and suffixes.
///
/// Closure under prefixes is what turns a suffix tree into an automaton. State 0 is the empty context, and the
/// context of a single symbol has that symbol as its state.
#[derive(Clone)]
pub struct SuffixAutomaton {
    /// Indexed by state.
    nodes: Vec<Node>,
    /// From `(prefix, last_symbol)` to the state.
    extensions: FxHashMap<(u32, u32), u32>,
}

impl SuffixAutomaton {
    /// Creates an automaton with one state per symbol. `symbol_count` includes blank.
    pub fn new_first_order(symbol_count: usize) -> Self {
        let mut automaton = Self { nodes: vec![Node::default()], extensions: FxHashMap::default() };
        for symbol in 1..symbol_count as u32 {
            automaton.insert_context(0, symbol);
        }
        automaton
    }

    /// Returns the state of the context `prefix` followed by `symbol`. Adds it and its suffixes if they are new.
    pub fn insert_context(&mut self, prefix: u32, symbol: u32) -> u32 {
        if let Some(&state) = self.extensions.get(&(prefix, symbol)) {
            return state;
        }
        let prefix_node = self.nodes[prefix as usize];
        let suffix = if prefix == 0 { 0 } else { self.insert_context(prefix_node.suffix, symbol) };
        let state = self.nodes.len() as u32;
        self.extensions.insert((prefix, symbol), state);
        self.nodes.push(Node { prefix, suffix, last_symbol: symbol, length: prefix_node.length + 1 });
        state
    }

    /// The number of contexts, including the empty one.
    pub fn state_count(&self) -> usize {
        self.nodes.len()
    }

    /// Returns the most recent symbol of the state's context, or 0 for the empty context.
    pub fn get_last_symbol(&self, state: u32) -> u32 {
        self.nodes[state as usize].last_symbol
    }

    /// Returns the state of the context without its most recent symbol.
    pub fn get_prefix(&self, state: u32) -> u32 {
        self.nodes[state as usize].prefix
    }

    /// Returns the state of the context without its oldest symbol, which is its parent in the suffix tree.
    pub fn get_suffix(&self, state: u32) -> u32 {
        self.nodes[state as usize].suffix
    }

    /// Returns the state's context, oldest symbol first.
    pub fn get_symbols(&self, state: u32) -> Vec<u32> {
        if state == 0 {
            return Vec::new();
        }
        let mut symbols = self.get_symbols(self.get_prefix(state));
        symbols.push(self.get_last_symbol(state));
        symbols
    }

    /// The transition function: returns the longest context that is a suffix of `state` followed by `symbol`.
    pub fn get_next_state(&self, mut state: u32, symbol: u32) -> u32 {
        while state != 0 && symbol != 0 {
            match self.extensions.get(&(state, symbol)) {
                Some(&next_state) => return next_state,
                None => state = self.get_suffix(state),
            }
        }
        symbol
    }

    /// Returns the distribution of [`Self::get_next_state`] for independent distributions `states` and `symbols`.
    pub fn propagate_distribution(&self, states: &[(u32, f32)], symbols: &[(u32, f32)]) -> StateDistribution {
        let mut next_states = Vec::new();
        for &(state, state_probability) in states.iter().take(MAX_PROPAGATED_ENTRY_COUNT) {
            next_states.extend(symbols.iter().take(MAX_PROPAGATED_ENTRY_COUNT).map(|&(symbol, symbol_probability)| {
                (self.get_next_state(state, symbol), state_probability * symbol_probability)
            }));
        }
        merge_duplicate_states(next_states)
    }
}

/// Accumulates expected n-gram counts, from which it selects the contexts of a [`SuffixAutomaton`].
pub struct ContextCounter {
    symbol_count: usize,
    max_context_length: usize,
    /// Every string counted so far: a context followed by one symbol.
    strings: SuffixAutomaton,
    /// Indexed by the states of `strings`.
    counts: Vec<f64>,
}

impl ContextCounter {
    /// Creates a counter with no data. `symbol_count` includes blank.
    pub fn new(symbol_count: usize, max_context_length: usize) -> Self {
        let strings = SuffixAutomaton::new_first_order(symbol_count);
        Self { symbol_count, max_context_length, strings, counts: Vec::new() }
    }

    /// Counts the strings in `sequence`, which yields `(symbol, probability)` pairs for each time step.
    pub fn add_sequence<'a>(&mut self, sequence: impl Iterator<Item = &'a [(u32, f32)]>) {
        // The contexts that end at the previous time step and at this one, with their probabilities.
        let mut contexts = vec![(0, 1.0)];
        let mut next_contexts = Vec::new();
        for symbols in sequence {
            next_contexts.push((0, 1.0));
            for (context, context_probability) in contexts.drain(..) {
                for &(symbol, symbol_probability) in symbols {
                    let probability = context_probability * symbol_probability;
                    if probability > MIN_STRING_PROBABILITY {
                        let string = self.strings.insert_context(context, symbol);
                        self.counts.resize(self.strings.state_count(), 0.0);
                        self.counts[string as usize] += f64::from(probability);
                        if symbol != 0 && self.strings.nodes[string as usize].length <= self.max_context_length {
                            next_contexts.push((string, probability));
                        }
                    }
                }
            }
            std::mem::swap(&mut contexts, &mut next_contexts);
        }
    }

    /// Returns the automaton of the contexts whose log-likelihood gain exceeds `gain_threshold` nats.
    ///
    /// Contexts are added in descending order of gain, until `max_context_count` of them are longer than one symbol.
    pub fn build_automaton(&self, gain_threshold: f64, max_context_count: usize) -> SuffixAutomaton {
        let gains = self.compute_context_gains();
        let mut contexts: Vec<_> = (0..gains.len()).filter(|&context| gains[context] > gain_threshold).collect();
        contexts.indirect_sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));

        let mut automaton = SuffixAutomaton::new_first_order(self.symbol_count);
        for context in contexts {
            if automaton.state_count() >= self.symbol_count + max_context_count {
                break;
            }
            let mut state = 0;
            for symbol in self.strings.get_symbols(context as u32) {
                state = automaton.insert_context(state, symbol);
            }
        }
        automaton
    }

    /// Returns the left side of the module's formula for each state of `strings`. It is 0 for a single symbol.
    fn compute_context_gains(&self) -> Vec<f64> {
        let nodes = &self.strings.nodes;
        let mut continuation_counts = vec![0.0; nodes.len()];
        for (node, count) in nodes.iter().zip(&self.counts) {
            continuation_counts[node.prefix as usize] += count;
        }
        // P(last symbol | prefix).
        let get_conditional = |string: usize| self.counts[string] / continuation_counts[nodes[string].prefix as usize];
        let mut gains = vec![0.0; nodes.len()];
        for (string, (node, count)) in nodes.iter().zip(&self.counts).enumerate() {
            if node.length > 2 && *count > 0.0 {
                let ratio = get_conditional(string) / get_conditional(node.suffix as usize);
                gains[node.prefix as usize] += count * ratio.ln();
            }
        }
        gains
    }
}
