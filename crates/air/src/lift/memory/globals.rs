//! Global variables: workgroup memory, constant tables, constexpr samplers, and those that the
//! static initializers compute.

use rustc_hash::FxHashSet;
use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::{Error, Result};

use super::{Access, Root, RootId, RootKey, RootKind, space};
use crate::entry::short;
use crate::lift::Lifter;
use crate::lift::stage::static_sampler;
use crate::lift::values::Scalar;
use crate::llvm::{Global, Type, ValueId, ValueKind};

const SAMPLER_PREFIX: &str = "__air_sampler_state";
const FUNCTION_CONSTANT_MARKS: [&str; 2] = [".MTL_FC_INIT_", "__air_fc_init."];
/// Globals that only describe the module to the linker.
const DIRECTIVE_PREFIXES: [&str; 2] = ["llvm.", "air."];

fn key(value: ValueId) -> RootKey {
    RootKey::Value { call: 0, value }
}

impl<'a> Lifter<'a> {
    fn globals(&self) -> impl Iterator<Item = (ValueId, &'a Global)> + use<'a> {
        let module = self.module;
        self.globals.iter().filter_map(|&id| match module.value(id).kind {
            ValueKind::Global(index) => Some((id, &module.globals[index as usize])),
            _ => None,
        })
    }

    /// The functions that `llvm.global_ctors` lists, in the order they run.
    fn static_initializers(&self) -> Vec<usize> {
        let module = self.module;
        let members = |value| module.constant_operands(module.value(value).kind);
        let list =
            module.globals.iter().find(|global| module.string(global.name) == "llvm.global_ctors");
        let entries = list.and_then(|list| list.initializer).map_or(&[][..], members);
        let mut entries: Vec<_> =
            entries.iter().filter_map(|&entry| members(entry).first_chunk::<2>()).collect();
        entries.sort_by_key(|[priority, _]| module.constant_bits(*priority));
        entries.into_iter().filter_map(|[_, function]| module.function(*function)).collect()
    }

    /// Gives the globals their first values, and runs the static initializers.
    pub(in crate::lift) fn initialize_globals(&mut self) -> Result<()> {
        let initializers = self.static_initializers();
        let bindings = self.module.global_bindings()?;
        let constants = self.module.named_nodes("air.function_constants").nodes();
        let given = constants.filter_map(|constant| constant.value(0));
        let given: FxHashSet<ValueId> = given.chain(bindings.iter().map(|it| it.0)).collect();
        let mut variables = Vec::new();
        for (value, global) in self.globals() {
            let name = self.module.string(global.name);
            let is_ordinary = global.space != space::THREADGROUP
                && !name.starts_with(SAMPLER_PREFIX)
                && !DIRECTIVE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let may_change = !global.is_constant
                && (global.space != space::CONSTANT || !initializers.is_empty());
            let is_given = given.contains(&value)
                || FUNCTION_CONSTANT_MARKS.iter().any(|mark| name.contains(mark));
            if global.is_externally_initialized && !is_given {
                continue;
            }
            if is_ordinary && (may_change || is_given || self.table(global)?.is_none()) {
                variables.push((self.add_local(key(value), global.ty, 1, true)?, global));
            }
        }
        for &(root, global) in &variables {
            let is_defined = |&value: &ValueId| {
                !matches!(self.module.value(value).kind, ValueKind::Undefined | ValueKind::Poison)
            };
            if let Some(initializer) = global.initializer.filter(is_defined) {
                let (contents, pointer) = (self.operand(initializer)?, self.pointer_to(root));
                self.store(Access::new(pointer, 1), contents, global.ty)?;
            }
        }
        self.set_function_constants()?;
        // The initializers may read a binding, or compute whether it exists and at which slot.
        let (early, late): (Vec<_>, Vec<_>) = bindings.into_iter().partition(|(_, description)| {
            let slot = description.after("air.location_index");
            !description.has("air.function_constant")
                && slot.is_none_or(|it| it.number(0).is_some())
        });
        early.into_iter().try_for_each(|(global, node)| self.bind_global(global, node))?;
        for initializer in initializers {
            self.run_function(initializer, &[])?;
        }
        late.into_iter().try_for_each(|(global, node)| self.bind_global(global, node))?;
        for (root, _) in variables.into_iter().filter(|(_, global)| global.space == space::CONSTANT)
        {
            self.freeze(root);
        }
        Ok(())
    }

    pub(in crate::lift) fn global_pointer(&mut self, value: ValueId) -> Result<Scalar> {
        let root = match self.roots.find(key(value)) {
            Some(root) => root,
            None => self.add_global(value)?,
        };
        Ok(self.pointer_to(root))
    }

    fn add_global(&mut self, value: ValueId) -> Result<RootId> {
        let ValueKind::Global(index) = self.module.value(value).kind else {
            return self.roots.add(key(value), Root::unbound(RootKind::Opaque("a function")));
        };
        let global = &self.module.globals[index as usize];
        let label = self.module.string(global.name);
        if global.is_externally_initialized && global.space != space::THREADGROUP {
            return Err(Error::unsupported(format!(
                "the global `{label}` is set from outside, but is neither a binding nor a function constant"
            )));
        }
        let named = |prefix: &str, kind| Resource {
            label: Some(short(label).to_owned()),
            ..Resource::new(format!("{prefix}{index}"), kind)
        };
        let root = if global.space == space::THREADGROUP {
            let size = self.declared_size(self.module.types.layout(global.ty).size)?;
            Root::new(
                RootKind::Memory,
                named("shared", ResourceKind::Memory { space: Space::Workgroup, size }),
            )
        } else {
            let words = self.table(global)?.ok_or_else(|| {
                Error::unsupported(format!("the global `{label}` is not plain data"))
            })?;
            match words[..] {
                [low, high, ..] if label.starts_with(SAMPLER_PREFIX) => {
                    let is_sampler = |global: &&Global| {
                        self.module.string(global.name).starts_with(SAMPLER_PREFIX)
                    };
                    let number =
                        self.module.globals[..index as usize].iter().filter(is_sampler).count();
                    static_sampler(u64::from(high) << 32 | u64::from(low), number)?
                }
                _ => Root::new(RootKind::Memory, named("table", ResourceKind::Table { words })),
            }
        };
        self.roots.add(key(value), root)
    }

    /// The words of a global's initializer, unless it holds pointers.
    fn table(&mut self, global: &Global) -> Result<Option<Vec<u32>>> {
        let module = self.module;
        let types = &module.types;
        let Some(initializer) = global.initializer else {
            return Err(Error::unsupported(format!(
                "the global `{}` is in another library",
                module.string(global.name)
            )));
        };
        let mut bytes = vec![0; self.declared_size(types.layout(global.ty).size)? as usize];
        self.spend(bytes.len() / 16)?;
        let mut pending = vec![(initializer, 0u64)];
        while let Some((value, offset)) = pending.pop() {
            let value = module.value(value);
            let element_size =
                || types.member(value.ty, 0).map(|element| types.layout(element).size);
            let mut write = |offset: u64, bits: u64, size: u64| {
                let target = usize::try_from(offset)
                    .ok()
                    .and_then(|offset| bytes.get_mut(offset..)?.get_mut(..size as usize));
                let target = target
                    .ok_or_else(|| Error::malformed("an initializer is larger than its global"))?;
                target.iter_mut().zip(bits.to_le_bytes()).for_each(|(target, byte)| *target = byte);
                Ok(())
            };
            match (value.kind, types[value.ty]) {
                (ValueKind::Zero | ValueKind::Undefined | ValueKind::Poison, _) => {}
                (ValueKind::Bits(bits), _) => write(offset, bits, types.layout(value.ty).size)?,
                (ValueKind::Data(numbers), _) => {
                    let size = element_size()?;
                    self.spend(numbers.len() / 16)?;
                    let mut numbers = module.data[numbers.range()].iter().zip(0..);
                    numbers.try_for_each(|(&bits, position)| {
                        write(offset.saturating_add(position * size), bits, size)
                    })?;
                }
                (ValueKind::Aggregate(members), ty) => {
                    self.spend(members.len())?;
                    for (position, &member) in module.operands[members.range()].iter().enumerate() {
                        let start = match ty {
                            Type::Struct { fields, .. } => types
                                .fields(fields)
                                .get(position)
                                .map_or(u64::MAX, |field| field.offset),
                            _ => element_size()?.saturating_mul(position as u64),
                        };
                        pending.push((member, offset.saturating_add(start)));
                    }
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()))
    }
}
