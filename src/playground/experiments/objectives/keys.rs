//! The keys of the parameters, metrics and panels that exist once for each trial. A *slot* is an index into their lists.

/// The slots of built-in methods, which are the first.
pub const METHOD_SLOT_COUNT: usize = 4;
/// The slot of the user's formula.
pub const FORMULA_SLOT: usize = METHOD_SLOT_COUNT;

/// One key for each slot.
pub type SlotKeys = [&'static str; FORMULA_SLOT + 1];

/// Returns the [`SlotKeys`] that start with `$prefix`.
macro_rules! list_slot_keys {
    ($prefix:literal) => {
        [
            concat!($prefix, 1),
            concat!($prefix, 2),
            concat!($prefix, 3),
            concat!($prefix, 4),
            concat!($prefix, "Formula"),
        ]
    };
}

pub(super) use list_slot_keys;

pub const METHOD_KEYS: SlotKeys = list_slot_keys!("method");
pub const PROBE_KEYS: SlotKeys = list_slot_keys!("probe");
pub const UNTRAINED_KEYS: SlotKeys = list_slot_keys!("untrainedProbe");
pub const RANK_KEYS: SlotKeys = list_slot_keys!("rank");
pub const SPREAD_KEYS: SlotKeys = list_slot_keys!("spread");
/// Of the metric, and of the panel that shows the formula.
pub const LOSS_KEYS: SlotKeys = list_slot_keys!("loss");
/// Of the panel that charts the terms.
pub const TERMS_KEYS: SlotKeys = list_slot_keys!("terms");

/// Returns the key of the metric of the loss's term `name`, such as `terms3.variance`.
pub fn format_term_key(slot: usize, name: &str) -> String {
    format!("{}.{name}", TERMS_KEYS[slot])
}
