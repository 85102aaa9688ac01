//! One level of a hierarchy: its subnets, its connectivity and a cache of inference results.

use std::{cell::RefCell, rc::Rc};

use rustc_hash::FxHashMap;

use super::{Belief, LevelConfig, MarkovOrder, StateDistribution, Subnet, observation::ObservationModelKind};

/// The cache stops growing at this many atomic states.
const MAX_CACHED_STATES: usize = 2_000_000;
/// Each cache entry counts as this many extra states, which keeps entry indices within a `u16`.
const CACHE_ENTRY_OVERHEAD: usize = 64;

/// Memoises the observation model, which dominates the cost of inference. No result depends on its contents.
#[derive(Default)]
struct InferenceCache {
    /// The key is the subnet index followed by each child's [`Belief::cache_id`].
    entry_indices: FxHashMap<Vec<u16>, u32>,
    entries: Vec<CacheEntry>,
    /// The size that is compared with [`MAX_CACHED_STATES`].
    state_count: usize,
    /// Reused between lookups to avoid an allocation.
    key_buffer: Vec<u16>,
}

struct CacheEntry {
    atomic_states: StateDistribution,
    /// The belief that `atomic_states` give without a previous frame.
    stateless_belief: Option<Rc<Belief>>,
}

/// A grid of units and the subnets that they use.
pub struct Level {
    pub config: LevelConfig,
    /// Empty until the level has recorded its training clips.
    pub subnets: Vec<Subnet>,
    /// For each unit, its index into `subnets`.
    pub subnet_indices: Vec<usize>,
    /// For each unit, the inputs in its receptive field, as [`get_child_indices`] gives them.
    ///
    /// [`get_child_indices`]: super::LevelLayout::get_child_indices
    pub child_indices: Vec<Vec<usize>>,
    /// For each input, the units whose receptive fields contain it.
    pub(super) parent_indices: Vec<Vec<usize>>,
    cache: RefCell<InferenceCache>,
}

impl Level {
    pub(super) fn new(config: LevelConfig) -> Self {
        let layout = config.layout;
        let subnet_indices = (0..layout.count_units()).map(|unit_index| layout.get_subnet_index(unit_index)).collect();
        let child_indices =
            Vec::from_iter((0..layout.count_units()).map(|unit_index| layout.get_child_indices(unit_index)));
        let mut parent_indices = vec![Vec::new(); layout.input_size[0] * layout.input_size[1] + 1];
        for (unit_index, children) in child_indices.iter().enumerate() {
            children.iter().for_each(|&child_index| parent_indices[child_index].push(unit_index));
        }
        // The last index is the padding.
        parent_indices.pop();
        Self { config, subnets: Vec::new(), subnet_indices, child_indices, parent_indices, cache: RefCell::default() }
    }

    /// The number of positions in the level's grid.
    pub fn unit_count(&self) -> usize {
        self.subnet_indices.len()
    }

    /// Returns the subnet that a unit uses.
    pub fn get_subnet(&self, unit_index: usize) -> &Subnet {
        &self.subnets[self.subnet_indices[unit_index]]
    }

    /// Returns the largest class count of any subnet, including blank.
    pub fn count_classes(&self) -> usize {
        self.subnets.iter().map(|subnet| subnet.prior().len()).max().unwrap_or(1)
    }

    /// Returns the class that represents `belief` in the training data of the level above.
    ///
    /// This is the maximum a posteriori class, except for an unclustered codebook. There it is the maximum likelihood
    /// class, so that a rare pattern is passed on unchanged and not explained as noise.
    pub(super) fn select_output_class(&self, belief: &Belief) -> u16 {
        if self.config.observation_model == ObservationModelKind::Codebook && self.config.order == MarkovOrder::Zero {
            let entry = belief.entries.iter().max_by(|a, b| a.likelihood_ratio.total_cmp(&b.likelihood_ratio));
            entry.map_or(0, |entry| entry.class)
        } else {
            belief.get_best_class()
        }
    }

    /// Returns one unit's belief.
    ///
    /// `inputs` holds the belief of every node of the level below, followed by the padding. `previous_belief` is the
    /// unit's belief at the previous frame, if the level is stateful.
    pub(super) fn infer_unit(
        &self,
        unit_index: usize,
        inputs: &[&Belief],
        previous_belief: Option<&Belief>,
    ) -> Rc<Belief> {
        let subnet = self.get_subnet(unit_index);
        let child_indices = &self.child_indices[unit_index];
        let infer_atomic_states = || {
            let children = Vec::from_iter(child_indices.iter().map(|&index| inputs[index]));
            subnet.observation_model.infer_states(&children, self.config.pruning.beam_width).states
        };

        let InferenceCache { entry_indices, entries, state_count, key_buffer: key } = &mut *self.cache.borrow_mut();
        key.clear();
        key.push(self.subnet_indices[unit_index] as u16);
        key.extend(child_indices.iter().map_while(|&index| inputs[index].cache_id));
        let is_cacheable = key.len() > child_indices.len();
        let entry_index = match is_cacheable.then(|| entry_indices.get(key)).flatten() {
            Some(&entry_index) => entry_index,
            None if !is_cacheable || *state_count >= MAX_CACHED_STATES => {
                return Rc::new(subnet.infer_belief(&self.config, infer_atomic_states(), previous_belief));
            }
            None => {
                let entry_index = entries.len() as u32;
                let atomic_states = infer_atomic_states();
                *state_count += atomic_states.len() + CACHE_ENTRY_OVERHEAD;
                entry_indices.insert(key.clone(), entry_index);
                entries.push(CacheEntry { atomic_states, stateless_belief: None });
                entry_index
            }
        };

        let CacheEntry { atomic_states, stateless_belief } = &mut entries[entry_index as usize];
        let infer_belief = || subnet.infer_belief(&self.config, atomic_states.clone(), previous_belief);
        match previous_belief {
            Some(_) => Rc::new(infer_belief()),
            None => stateless_belief
                .get_or_insert_with(|| Rc::new(Belief { cache_id: Some(entry_index as u16), ..infer_belief() }))
                .clone(),
        }
    }

    /// Empties the cache. Call it after an observation model has changed.
    pub(super) fn clear_cache(&mut self) {
        *self.cache.get_mut() = InferenceCache::default();
    }

    /// Drops the cached beliefs and keeps the cached atomic states. Call it after contexts or classes have changed.
    pub(super) fn clear_cached_beliefs(&mut self) {
        self.cache.get_mut().entries.iter_mut().for_each(|entry| entry.stateless_belief = None);
    }
}
