//! A ragged array of discrete states.

/// Many non-empty sequences of states, stored contiguously.
#[derive(Clone, Default)]
pub struct StateSequences {
    states: Vec<u32>,
    /// The exclusive end of each finished sequence in `states`.
    end_offsets: Vec<u32>,
}

impl StateSequences {
    /// A collection that holds only `sequence`, or nothing if it is empty.
    pub fn from_sequence(sequence: &[u32]) -> Self {
        let mut sequences = Self::default();
        sequences.push_sequence(sequence);
        sequences
    }

    /// Appends `state` to the current sequence.
    pub fn push_state(&mut self, state: u32) {
        self.states.push(state);
    }

    /// Finishes the current sequence. Does nothing if it is empty.
    pub fn end_sequence(&mut self) {
        if self.states.len() as u32 > self.end_offsets.last().copied().unwrap_or(0) {
            self.end_offsets.push(self.states.len() as u32);
        }
    }

    /// Appends all of `sequence` to the current sequence and finishes it.
    pub fn push_sequence(&mut self, sequence: &[u32]) {
        self.states.extend(sequence);
        self.end_sequence();
    }

    /// Iterates over the finished sequences.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.end_offsets.iter().enumerate().map(|(index, &end)| {
            let start = index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous]);
            &self.states[start as usize..end as usize]
        })
    }

    /// All sequences, concatenated.
    pub fn states(&self) -> &[u32] {
        &self.states
    }

    /// Returns the number of pairs of consecutive states within sequences.
    pub fn count_transitions(&self) -> usize {
        self.states.len() - self.end_offsets.len()
    }

    /// Returns how often each state in `0..state_count` occurs.
    pub fn count_occurrences(&self, state_count: usize) -> Vec<f32> {
        let mut counts = vec![0.0; state_count];
        self.states.iter().for_each(|&state| counts[state as usize] += 1.0);
        counts
    }
}
