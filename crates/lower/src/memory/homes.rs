//! Where the words of each resource will live on this host, and what bounds them.

use shadelift_ir::interface::{Resource, ResourceKind, Role, Space, Stage};
use shadelift_ir::options::Feature;
use shadelift_ir::{
    AtomicOp, Error, Host, Instruction, Interface, Op, ResourceId, Result, Shader, Type, Value,
    Variable,
};

use crate::Context;

/// A longer table is bound as a buffer. Direct3D's largest still fits.
const LONGEST_INLINE_TABLE: usize = 16 << 10;
/// Likewise, on a host with [`Feature::SlowTables`].
const LONGEST_SLOW_TABLE: usize = 3 << 10;
/// A private array with more words is not kept in values, even if it could be.
const MOST_PROMOTED_WORDS: u32 = 4 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// An array of this many words, declared in the shader.
    Array {
        words: u32,
        is_shared: bool,
    },
    /// A private array that is reached only at constant offsets: a variable for each word.
    Values {
        words: u32,
    },
    /// This many rows of four words are declared. If fewer may be bound, the host checks for that.
    Rows {
        rows: u32,
        is_indexed: bool,
    },
    Storage {
        stride: Option<u32>,
    },
    /// Workgroup memory in each workgroup's slice of the scratch buffer.
    Spilled {
        scratch: ResourceId,
        first_word: u32,
        words: u32,
    },
    /// The host's own addresses.
    Physical,
    /// Addresses that the table turns into the host's, or into offsets in a pool.
    Translated {
        pool: Option<ResourceId>,
    },
    /// Not memory, or not used.
    Nowhere,
}

pub(super) struct Homes {
    homes: Vec<Home>,
    accesses: Vec<Accesses>,
    pub has_spilled: bool,
    /// The words of each workgroup's slice.
    pub scratch_words: u32,
    pub variables: rustc_hash::FxHashMap<(ResourceId, u32), Variable>,
}

#[derive(Clone, Copy, Default)]
struct Accesses {
    is_used: bool,
    is_computed: bool,
    has_long_atomics: bool,
    may_be_unaligned: bool,
    is_written: bool,
    /// The start of the outermost loop in which it was last loaded.
    loading_loop: Option<Value>,
    /// A load may follow a write.
    is_read_back: bool,
    has_atomic_results: bool,
}

fn survey(shader: &Shader) -> Vec<Accesses> {
    let mut all = vec![Accesses::default(); shader.interface.resources.len()];
    for function in &shader.functions {
        let (mut outermost, mut depth) = (None, 0);
        for (value, instruction) in function.landmark_values() {
            match instruction.op {
                Op::Loop => (outermost, depth) = (outermost.or(Some(value)), depth + 1),
                Op::EndLoop => (outermost, depth) = (outermost.filter(|_| depth > 1), depth - 1),
                _ => {}
            }
            if !matches!(instruction.op, Op::Load | Op::Store | Op::Atomic) {
                continue;
            }
            let accesses = &mut all[usize::from(instruction.resource().0)];
            accesses.is_used = true;
            accesses.is_computed |= instruction.op == Op::Atomic
                || function.operands(instruction)[1].instruction().is_some();
            accesses.has_long_atomics |=
                instruction.op == Op::Atomic && instruction.ty == Type::B64;
            accesses.may_be_unaligned |=
                instruction.op != Op::Atomic && instruction.access().alignment == 1;
            if instruction.op == Op::Load {
                (accesses.loading_loop, accesses.is_read_back) = (outermost, accesses.is_written);
            } else {
                accesses.is_read_back |= outermost.is_some() && accesses.loading_loop == outermost;
                accesses.is_written = true;
            }
        }
        if function.census.has(Op::Atomic) {
            let operands = function.instructions.iter().flat_map(|it| function.operands(it));
            for used in
                operands.filter_map(|&it| function.definition(it)).filter(|it| it.op == Op::Atomic)
            {
                all[usize::from(used.resource().0)].has_atomic_results = true;
            }
        }
    }
    all
}

fn add_buffer(
    interface: &mut Interface,
    name: &str,
    role: Role,
    writable: bool,
) -> Result<ResourceId> {
    if let Some(known) = interface.find_role(&role) {
        interface[known].writable |= writable;
        return Ok(known);
    }
    let id = u16::try_from(interface.resources.len() + 1)
        .map_err(|_| Error::limit("too many resources"))?
        - 1;
    interface.resources.push(Resource {
        role,
        writable,
        ..Resource::new(name, ResourceKind::StorageBuffer { stride: None })
    });
    Ok(ResourceId(id))
}

impl Homes {
    pub fn choose(shader: &mut Shader, context: &mut Context<'_>) -> Result<Self> {
        let accesses = survey(shader);
        let reserved = crate::barriers::reserved_bytes(shader, context.host);
        let room = context.host.limits.workgroup_bytes.saturating_sub(reserved);
        let interface = &mut shader.interface;
        let mut homes = Vec::with_capacity(accesses.len());
        for (id, &accesses) in interface.resource_ids().zip(&accesses) {
            homes.push(if accesses.is_used {
                home_of(interface, id, accesses, context)?
            } else {
                Home::Nowhere
            });
        }
        let needs_proof = |(home, accesses): (&Home, &Accesses)| {
            let is_array = matches!(home, Home::Array { .. });
            accesses.is_computed && (is_array || accesses.may_be_unaligned)
        };
        let has_proofs = homes.iter().zip(&accesses).any(needs_proof);
        let mut chosen = Self {
            homes,
            accesses: Vec::new(),
            has_spilled: false,
            scratch_words: 0,
            variables: Default::default(),
        };
        chosen.spill(interface, &accesses, room)?;
        chosen.homes.resize(interface.resources.len(), Home::Storage { stride: None });
        chosen.accesses = accesses;
        if has_proofs {
            super::proofs::refine(shader);
        }
        Ok(chosen)
    }

    #[inline]
    pub fn of(&self, resource: ResourceId) -> Home {
        self.homes[usize::from(resource.0)]
    }

    /// Whether robustness leaves open what `access` gives out of range. A load may give what the invocation
    /// has stored there, and an atomic anything.
    pub fn defeats_robustness(&self, access: &Instruction) -> bool {
        let Some(accesses) = self.accesses.get(usize::from(access.resource().0)) else {
            return false;
        };
        match access.op {
            Op::Load => accesses.is_read_back,
            Op::Atomic => {
                accesses.has_atomic_results
                    || !super::atomics::is_everywhere(AtomicOp::from_detail(access.detail()))
            }
            _ => false,
        }
    }

    /// Whether any array is kept in values.
    pub fn has_values(&self) -> bool {
        self.homes.iter().any(|home| matches!(home, Home::Values { .. }))
    }

    /// Keeps the smallest workgroup arrays that fit. One with 64-bit atomics needs a buffer's second view.
    fn spill(
        &mut self,
        interface: &mut Interface,
        accesses: &[Accesses],
        mut room: u32,
    ) -> Result<()> {
        const SLOT_BYTES: u32 = 16;
        let size_of = |index: usize| match interface.resources[index].kind {
            ResourceKind::Memory { space: Space::Workgroup, size } if accesses[index].is_used => {
                Some((size, index))
            }
            _ => None,
        };
        let mut arrays: Vec<(u32, usize)> = (0..accesses.len()).filter_map(size_of).collect();
        arrays.sort_unstable();
        arrays.retain(|&(size, index)| {
            let left = room
                .checked_sub(size.next_multiple_of(SLOT_BYTES))
                .filter(|_| !accesses[index].has_long_atomics);
            room = left.unwrap_or(room);
            left.is_none()
        });
        if arrays.is_empty() {
            return Ok(());
        }
        // The mesh workgroups of different tasks have the same ids, and would share a slice.
        let has_payload = |resource: &Resource| {
            matches!(resource.kind, ResourceKind::Memory { space: Space::Payload, .. })
        };
        if interface.stage == Stage::Mesh && interface.resources.iter().any(has_payload) {
            return Err(Error::limit(
                "a mesh shader that follows a task shader needs more workgroup memory than the host has",
            ));
        }
        let bytes = arrays
            .iter()
            .try_fold(0u32, |sum, (size, _)| sum.checked_add(size.next_multiple_of(SLOT_BYTES)));
        let bytes_per_workgroup =
            bytes.ok_or_else(|| Error::limit("workgroup memory exceeds 4 GiB"))?;
        let scratch =
            add_buffer(interface, "scratch", Role::Scratch { bytes_per_workgroup }, true)?;
        for (size, index) in arrays {
            self.homes[index] =
                Home::Spilled { scratch, first_word: self.scratch_words, words: size.div_ceil(4) };
            self.scratch_words += size.next_multiple_of(SLOT_BYTES) / 4;
        }
        self.has_spilled = true;
        Ok(())
    }
}

fn home_of(
    interface: &mut Interface,
    id: ResourceId,
    accesses: Accesses,
    context: &mut Context<'_>,
) -> Result<Home> {
    let resource = &mut interface[id];
    Ok(match resource.kind {
        ResourceKind::UniformBuffer { size, is_indexed } => {
            let is_indexed = is_indexed && accesses.is_computed;
            uniform_home(interface, id, size, is_indexed, context)
        }
        ResourceKind::PushConstants { size } => {
            Home::Rows { rows: size.div_ceil(16), is_indexed: false }
        }
        ResourceKind::StorageBuffer { stride } => Home::Storage { stride },
        ResourceKind::Memory { size, .. }
            if size > context.options.limits.declared_bytes.min(1 << 30) =>
        {
            return Err(Error::limit(format!("`{}` declares {size} bytes", resource.name)));
        }
        ResourceKind::Memory { space: Space::Private, size }
            if !accesses.is_computed && size / 4 <= MOST_PROMOTED_WORDS =>
        {
            Home::Values { words: size.div_ceil(4) }
        }
        ResourceKind::Memory { space, size } => {
            Home::Array { words: size.div_ceil(4), is_shared: space != Space::Private }
        }
        ResourceKind::Table { ref mut words }
            if words.len() > longest_inline_table(context.host) && accesses.is_computed =>
        {
            resource.role = Role::ConstantData(std::mem::take(words));
            resource.kind = ResourceKind::StorageBuffer { stride: None };
            Home::Storage { stride: None }
        }
        ResourceKind::Table { ref words } => {
            Home::Array { words: words.len() as u32, is_shared: false }
        }
        ResourceKind::AddressSpace { is_physical } => {
            let writable = resource.writable;
            let has_addresses =
                context.host.has(Feature::DeviceAddresses) && context.host.has(Feature::Int64);
            if is_physical && has_addresses {
                return Ok(Home::Physical);
            }
            add_buffer(interface, "address_table", Role::AddressTable, false)?;
            if context.options.report_faults {
                add_buffer(interface, "faults", Role::Faults, true)?;
            }
            let pool = (!has_addresses)
                .then(|| add_buffer(interface, "address_pool", Role::AddressPool, writable));
            Home::Translated { pool: pool.transpose()? }
        }
        _ => Home::Nowhere,
    })
}

/// A uniform buffer cannot tell its own size, so one that is read up to what is bound needs a host that
/// checks, or the size from the options, or else becomes a storage buffer.
fn uniform_home(
    interface: &mut Interface,
    id: ResourceId,
    size: u32,
    is_indexed: bool,
    context: &mut Context<'_>,
) -> Home {
    let (limits, resource) = (context.host.limits, &mut interface[id]);
    let given = context.options.resource(&resource.name).size.filter(|_| is_indexed);
    let (size, is_indexed) = (given.unwrap_or(size), is_indexed && given.is_none());
    let push_end =
        context.options.push_constant_offset.saturating_add(size.saturating_add(15) & !15);
    if resource.role == Role::RuntimeData && push_end <= limits.push_constant_bytes {
        resource.kind = ResourceKind::PushConstants { size };
    } else if size > limits.uniform_buffer_bytes
        || (is_indexed
            && (context.host.has(Feature::CoarseUniformBounds)
                || !context.take(Feature::RobustBuffers)))
    {
        resource.kind = ResourceKind::StorageBuffer { stride: Some(16).filter(|_| is_indexed) };
        return Home::Storage { stride: Some(16).filter(|_| is_indexed) };
    } else {
        resource.kind = ResourceKind::UniformBuffer { size, is_indexed };
    }
    let rows = if is_indexed { limits.indexed_uniform_bytes(size) } else { size }.div_ceil(16);
    Home::Rows { rows, is_indexed }
}

fn longest_inline_table(host: &Host) -> usize {
    if host.has(Feature::SlowTables) { LONGEST_SLOW_TABLE } else { LONGEST_INLINE_TABLE }
}
