//! The shader's resources, each declared when it is first used, and its run-time data.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{NoteKind, Resource, ResourceKind, RuntimeValue, Space};
use shadelift_ir::{Interface, ResourceId, Type as Width, Value, Variable};

use super::Wave;
use crate::Analysis;
use crate::analysis::Table;
use crate::resources::plan::input;
use crate::resources::{Binding, Key, buffer_name, descriptor};

#[derive(Default)]
pub(super) struct Resources {
    buffers: Vec<Option<ResourceId>>,
    /// LDS and scratch memory, if nothing gives their size.
    pub(super) of_unknown_size: [Option<ResourceId>; 2],
    /// And samplers, by name.
    pub(super) images: FxHashMap<String, ResourceId>,
    /// By the load from a table of descriptors, the low word of its last address.
    table_addresses: FxHashMap<Value, Variable>,
    tables: FxHashMap<(u64, usize), ResourceId>,
    guest: Option<ResourceId>,
    lds: Option<ResourceId>,
    gds: Option<ResourceId>,
    scratch: Option<ResourceId>,
}

impl Resources {
    pub(super) fn new(key: &Key) -> Self {
        Self { buffers: vec![None; key.buffers.len()], ..Self::default() }
    }
}

impl Analysis {
    /// Gives each word that the host traces its expression as a name.
    pub(super) fn name_runtime_data(&self, interface: &mut Interface) {
        for word in &mut interface.runtime_data {
            if let RuntimeValue::Source { name, index } = word {
                *name = self.sources.plan.describe(*index);
            }
        }
    }
}

impl Wave<'_, '_> {
    /// The word that the host works out in a slot of the plan.
    pub(super) fn slot(&mut self, slot: u32) -> Value {
        let baked =
            self.program.key.baked_user_data.get(slot as usize).filter(|_| slot < input::CODE_LOW);
        match self
            .program
            .analysis
            .sources
            .plan
            .constant(slot)
            .map(|bits| bits as u32)
            .or(baked.copied())
        {
            Some(bits) => self.builder.u32(bits),
            None if slot < input::CODE_LOW => {
                self.builder.runtime_value(RuntimeValue::UserData(slot))
            }
            None => self
                .builder
                .runtime_value(RuntimeValue::Source { name: String::new(), index: slot }),
        }
    }

    /// The offset from the program's address of the address whose low word is `address`.
    pub(super) fn position_of(&mut self, address: Value) -> Value {
        let start = self.slot(input::CODE_LOW);
        self.builder.sub(address, start)
    }

    pub(super) fn table_address(&mut self, load: Value) -> Variable {
        let addresses = &mut self.program.resources.table_addresses;
        *addresses
            .entry(load)
            .or_insert_with(|| self.builder.function_variable(Width::B32, Value::NONE))
    }

    /// The bytes that the host's alignment leaves in front of a bound buffer.
    pub(super) fn buffer_offset(&mut self, number: usize) -> Value {
        let alignment = self.program.host.limits.storage_buffer_alignment;
        let baked = self.program.key.baked_offsets.get(number).copied().flatten();
        match baked.filter(|_| alignment <= 1 << u8::BITS) {
            Some(low_byte) => self.builder.u32(u32::from(low_byte) % alignment.max(1)),
            None => self.builder.runtime_value(RuntimeValue::BufferOffset(buffer_name(number))),
        }
    }

    pub(super) fn shared_resource(
        &self,
        name: &str,
        kind: ResourceKind,
        writable: bool,
    ) -> Resource {
        let coherent = writable && self.program.analysis.code.usage.synchronises_workgroups;
        Resource { writable, coherent, ..Resource::new(name, kind) }
    }

    /// Everything that a guest address reaches.
    pub(super) fn guest_memory(&mut self) -> ResourceId {
        self.program.resources.guest.unwrap_or_else(|| {
            let writable = self.program.analysis.code.usage.writes_memory;
            let resource = self.shared_resource(
                "guest_memory",
                ResourceKind::AddressSpace { is_physical: false },
                writable,
            );
            *self.program.resources.guest.insert(self.builder.add_resource(resource))
        })
    }

    pub(super) fn gds(&mut self) -> ResourceId {
        self.program.resources.gds.unwrap_or_else(|| {
            let resource =
                self.shared_resource("gds", ResourceKind::StorageBuffer { stride: None }, true);
            *self.program.resources.gds.insert(self.builder.add_resource(resource))
        })
    }

    pub(super) fn lds(&mut self) -> ResourceId {
        self.program.resources.lds.unwrap_or_else(|| {
            let size = self.program.analysis.state.lds_bytes;
            let resource = self.own_memory(
                "lds",
                if self.is_alone() { Space::Private } else { Space::Workgroup },
                size,
            );
            self.program.resources.of_unknown_size[0] = (size == 0).then_some(resource);
            *self.program.resources.lds.insert(resource)
        })
    }

    pub(super) fn scratch(&mut self) -> ResourceId {
        self.program.resources.scratch.unwrap_or_else(|| {
            let size = self.program.analysis.state.scratch_bytes;
            let resource = self.own_memory("scratch", Space::Private, size);
            self.program.resources.of_unknown_size[1] = (size == 0).then_some(resource);
            *self.program.resources.scratch.insert(resource)
        })
    }

    fn own_memory(&mut self, name: &str, space: Space, size: u32) -> ResourceId {
        // Until its accesses are known, none must seem out of range.
        let size = if size == 0 { 1 << 30 } else { size };
        self.builder.add_resource(Resource::new(
            name,
            ResourceKind::Memory { space, size: size.next_multiple_of(4) },
        ))
    }

    pub(super) fn table(&mut self, table: &Table) -> ResourceId {
        let number = self.program.resources.tables.len();
        *self.program.resources.tables.entry((table.position, table.words.len())).or_insert_with(
            || {
                self.builder.add_resource(Resource::new(
                    format!("jump_table{number}"),
                    ResourceKind::Table { words: table.words.to_vec() },
                ))
            },
        )
    }

    pub(super) fn bound_buffer(&mut self, number: usize) -> ResourceId {
        if let Some(resource) = self.program.resources.buffers[number] {
            return resource;
        }
        let sources = &self.program.analysis.sources;
        let (name, source) = (buffer_name(number), &sources.buffers[number]);
        if let Binding::Assumed(layout) = self.program.key.buffers[number] {
            let layout = match descriptor::get(layout.second_word, descriptor::STRIDE) {
                0 => "raw bytes".to_owned(),
                stride => format!("records of {stride} bytes"),
            };
            let message = format!(
                "{name} is assumed to be word-aligned {layout}, not swizzled, whose format is four floats"
            );
            self.builder.note(NoteKind::AssumedDefault, message);
        }
        let mut resource = self.shared_resource(
            &name,
            ResourceKind::StorageBuffer { stride: None },
            source.is_written,
        );
        resource.label = Some(format!("descriptor at {}", sources.plan.describe(source.slots[0])));
        *self.program.resources.buffers[number].insert(self.builder.add_resource(resource))
    }
}
