//! What takes a look at the whole module, and so is shared by all its entry points.

use std::sync::OnceLock;

use super::memory;
use super::values::Slot;
use crate::llvm::{Module, ValueId, ValueKind};

pub(crate) struct Survey {
    /// By [`ValueId`]: the variables that are expected to need memory.
    pub(super) is_indexed: Vec<bool>,
    /// Whether the code needs more of a buffer's address than its low bits, once that has been asked.
    pub(super) needs_addresses: OnceLock<bool>,
    pub(super) globals: Vec<ValueId>,
    /// By [`ValueId`]. A function empties its own when it is entered.
    pub(super) slots: Vec<Slot>,
    /// The constants whose slots are filled.
    pub(super) evaluated: Vec<ValueId>,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        let values = (0..).map(ValueId).zip(&module.values);
        let globals = values.filter(|(_, value)| matches!(value.kind, ValueKind::Global(_)));
        Self {
            is_indexed: memory::indexed_values(module),
            needs_addresses: OnceLock::new(),
            globals: globals.map(|(id, _)| id).collect(),
            slots: vec![Slot::default(); module.values.len()],
            evaluated: Vec::new(),
        }
    }
}
