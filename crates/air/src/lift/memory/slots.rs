//! What the options and run-time data say of the host's slots: which are null, and which hold the same.

use shadelift_ir::interface::{Resource, ResourceKind, RuntimeValue};
use shadelift_ir::options::SlotName;
use shadelift_ir::{Error, Op, Result, Value};

use super::{Root, RootId, RootKey, RootKind};
use crate::lift::Lifter;

/// Each element of an array of bindings that is asked about takes a word of run-time data.
const MAX_ELEMENTS_ASKED: u32 = 1024;

impl<'a> Lifter<'a> {
    /// The root of an argument: its own, the null root, or one that it shares with other slots.
    pub(in crate::lift) fn add_slot(&mut self, key: RootKey, mut root: Root<'a>) -> Result<RootId> {
        let is_open = !self.options.resources.is_empty() && self.roots.find(key).is_none();
        let Some(own) = root.slot().filter(|_| is_open).cloned() else {
            return self.roots.add(key, root);
        };
        let name = self.last_of_chain(&own.name)?;
        let id = match name.parse::<SlotName>() {
            _ if self.options.resource(&name).unbound == Some(true) => RootId::NULL,
            Ok(slot) if self.options.resources.values().any(|it| it.same_as == Some(slot)) => {
                let register = Some(slot.register());
                if register.map(|it| it.class) != own.register.map(|it| it.class) {
                    return Err(cannot_share(&own.name, &name));
                }
                root.template = Some(Resource { name: name.clone(), register, ..own.clone() });
                self.share(slot, root, &own)?
            }
            _ => return self.roots.add(key, root),
        };
        if id == RootId::NULL || name != own.name {
            self.settled_slots.push(own);
        }
        self.roots.add_key(key, id);
        Ok(id)
    }

    /// Follows `same_as` to the slot that gets the binding.
    fn last_of_chain(&mut self, first: &str) -> Result<String> {
        let mut name = first.to_owned();
        self.spend(self.options.resources.len())?;
        for _ in 0..=self.options.resources.len() {
            let given = self.options.resource(&name);
            match given.same_as {
                None => return Ok(name),
                Some(_) if given.unbound == Some(true) => {
                    return Err(Error::malformed(format!(
                        "`{name}` cannot be both `unbound` and `same_as` another"
                    )));
                }
                Some(other) => name = other.to_string(),
            }
        }
        Err(Error::malformed(format!("`same_as` leads from `{first}` round in a circle")))
    }

    /// Makes the root of `slot` serve as `root` too.
    fn share(&mut self, slot: SlotName, root: Root<'a>, own: &Resource) -> Result<RootId> {
        let is_memory = matches!(root.kind, RootKind::Memory);
        let holds_handles = matches!(root.kind, RootKind::Handles { .. });
        let Some(id) = self.roots.find(RootKey::Shared(slot)) else {
            return self.roots.add(RootKey::Shared(slot), root);
        };
        let are_memory = is_memory && matches!(self.roots[id].kind, RootKind::Memory);
        let Some(shared) = &mut self.roots[id].template else { return Ok(id) };
        let before = shared.clone();
        if are_memory && shared.kind != own.kind {
            shared.kind = ResourceKind::StorageBuffer { stride: None };
        } else if holds_handles || is_memory != are_memory || shared.kind != own.kind {
            return Err(cannot_share(&own.name, &shared.name));
        }
        if shared.array != own.array {
            return Err(cannot_share(&own.name, &shared.name));
        }
        shared.writable |= own.writable;
        if shared.name == own.name {
            shared.label.clone_from(&own.label);
        }
        self.roots.is_stale |= *shared != before;
        Ok(id)
    }

    pub(in crate::lift) fn slot_name(&self, root: RootId) -> String {
        self.roots[root].slot().map(|slot| slot.name.clone()).unwrap_or_default()
    }

    /// The word of run-time data about a slot. `index` counts if it is an array of bindings.
    pub(in crate::lift) fn ask_of_slot(
        &mut self,
        root: RootId,
        index: Value,
        question: fn(String) -> RuntimeValue,
    ) -> Result<Value> {
        let name = self.slot_name(root);
        let elements = match (
            self.roots[root].slot().and_then(|it| it.array),
            self.builder.as_constant(index),
        ) {
            (None, _) => return self.ask(question(name)),
            (_, Some(index)) => index..index + 1,
            (Some(count @ 1..=MAX_ELEMENTS_ASKED), _) => 0..count.into(),
            _ => {
                return Err(Error::unsupported(format!(
                    "the code asks about any element of `{name}`, so `resources.{name}.count` must be \
                     at most {MAX_ELEMENTS_ASKED}"
                )));
            }
        };
        let mut answer = self.builder.u32(0);
        for element in elements {
            let word = self.ask(question(format!("{name}[{element}]")))?;
            let is_chosen = self.builder.binary_with(Op::Equal, index, element);
            answer = self.builder.select(is_chosen, word, answer);
        }
        Ok(answer)
    }

    fn ask(&mut self, question: RuntimeValue) -> Result<Value> {
        let interface = &self.builder.interface;
        self.spend(1 + interface.runtime_data.len() + interface.resources.len())?;
        Ok(self.builder.runtime_value(question))
    }

    /// Whether `root` is a slot of which the options do not say that it is bound.
    pub(super) fn may_be_unbound(&self, root: RootId) -> bool {
        let is_open = |slot: &Resource| self.options.resource(&slot.name).unbound.is_none();
        !self.options.air.other_slots_distinct && self.roots[root].slot().is_some_and(is_open)
    }
}

fn cannot_share(own: &str, other: &str) -> Error {
    Error::unsupported(format!(
        "`same_as` makes one binding of `{own}` and `{other}`, but the code declares them in ways that \
         need two"
    ))
}
