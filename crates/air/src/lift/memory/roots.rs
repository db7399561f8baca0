//! What pointers point into, and which roots reach each place where pointers meet.
//!
//! There is no separate analysis. Lifting assumes that a [`Junction`] holds only the roots seen so far,
//! and that a local variable is reached only at constant offsets. Where later code proves an assumption
//! wrong, the facts kept here are corrected and the entry point is lifted again.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Resource, ResourceKind, Role};
use shadelift_ir::options::SlotName;
use shadelift_ir::{Error, ResourceId, Result, VaryingId};

use super::argument_buffers::HandleField;
use crate::entry::Node;
use crate::lift::stage::Reduction;
use crate::llvm::{List, TypeId, ValueId};

/// The tag of the first root. No device address is this high.
pub(super) const FIRST_TAG: u32 = 0xffff_0000;
/// Each access through a pointer is emitted once for each of its roots.
const MAX_ROOTS_OF_POINTER: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::lift) struct RootId(u16);

impl RootId {
    pub const NULL: Self = Self(0);
    /// Whatever a device address reaches.
    pub const ADDRESSES: Self = Self(1);

    pub fn tag(self) -> u32 {
        if self == Self::NULL { 0 } else { FIRST_TAG | u32::from(self.0) }
    }
}

/// Names a root in the same way on every attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::lift) enum RootKey {
    /// A global, an entry point's parameter or an `alloca`, in one inlined call.
    Value { call: u32, value: ValueId },
    /// What a global at program scope is bound to.
    Binding(ValueId),
    /// An argument that a call passes by value.
    Copy { call: u32, instruction: u32, argument: u32 },
    /// The handle or pointer at an offset of an argument buffer.
    Field { buffer: RootId, offset: u32 },
    /// What the options say that several slots hold.
    Shared(SlotName),
}

pub(in crate::lift) enum RootKind<'a> {
    /// A buffer, workgroup memory or a table.
    Memory,
    /// A thread's own variable. It is a set of SSA variables while it has `cells`.
    Local {
        ty: TypeId,
        cells: Option<List>,
        needs_memory: bool,
    },
    /// A buffer that holds handles, or an array of handles, which has no bytes of its own.
    Handles {
        description: Node<'a>,
        fields: Option<Vec<HandleField>>,
    },
    Texture,
    Sampler {
        in_pixels: bool,
        reduction: Option<Reduction>,
    },
    /// A fragment input that the code interpolates itself.
    Interpolant(VaryingId),
    /// Something that has no contents, and what it is for.
    Opaque(&'static str),
}

pub(in crate::lift) struct Root<'a> {
    pub kind: RootKind<'a>,
    /// What the shader declares when the root is first used.
    pub template: Option<Resource>,
    /// The resources declared in this attempt. A texture or sampler may need two views.
    pub resources: [Option<ResourceId>; 2],
    pub is_written: bool,
}

impl<'a> Root<'a> {
    pub fn new(kind: RootKind<'a>, template: Resource) -> Self {
        Self { kind, template: Some(template), resources: [None; 2], is_written: false }
    }

    pub fn unbound(kind: RootKind<'a>) -> Self {
        Self { kind, template: None, resources: [None; 2], is_written: false }
    }

    pub fn resource_kind(&self) -> Option<&ResourceKind> {
        self.template.as_ref().map(|template| &template.kind)
    }

    /// Its description, if it is what the host binds at a slot.
    pub fn slot(&self) -> Option<&Resource> {
        self.template.as_ref().filter(|it| it.is_bound() && it.role == Role::Source)
    }

    /// Whether only this shader can write it, so that a pointer in it is one that the shader put there.
    pub fn is_owned(&self) -> bool {
        matches!(self.resource_kind(), Some(ResourceKind::Memory { .. }))
    }
}

/// An interned set of roots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::lift) struct RootSet(u32);

impl RootSet {
    pub const EMPTY: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const ADDRESSES: Self = Self(2);
}

/// A place where pointers from several instructions meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::lift) enum Junction {
    /// One scalar of a phi, or of a call's result.
    Scalar { call: u32, value: ValueId, position: u32 },
    /// What is stored at a constant offset.
    Stored(RootId, u32),
    /// What is stored at computed offsets.
    StoredAnywhere(RootId),
    /// All that is stored in a root.
    AllStored(RootId),
    /// The pointers of an address space that have become integers.
    Exposed(u32),
}

#[derive(Clone, Copy, Default)]
struct Contents {
    roots: RootSet,
    /// Code of this attempt relies on `roots` being complete.
    is_read: bool,
}

pub(in crate::lift) struct Roots<'a> {
    roots: Vec<Root<'a>>,
    /// The set of each root alone.
    singletons: Vec<RootSet>,
    ids: FxHashMap<RootKey, RootId>,
    /// Sorted runs of `members`.
    sets: Vec<List>,
    members: Vec<RootId>,
    larger_sets: FxHashMap<Vec<RootId>, RootSet>,
    junctions: FxHashMap<Junction, Contents>,
    /// An assumption of this attempt has proved wrong.
    pub is_stale: bool,
    /// What joining sets has cost since it was last paid for.
    pub work: usize,
}

impl<'a> std::ops::Index<RootId> for Roots<'a> {
    type Output = Root<'a>;

    fn index(&self, root: RootId) -> &Root<'a> {
        &self.roots[usize::from(root.0)]
    }
}

impl std::ops::IndexMut<RootId> for Roots<'_> {
    fn index_mut(&mut self, root: RootId) -> &mut Self::Output {
        &mut self.roots[usize::from(root.0)]
    }
}

impl<'a> Roots<'a> {
    pub fn new() -> Self {
        let (roots, singletons, ids, members, larger_sets, junctions) = Default::default();
        let sets = vec![List::default()];
        let mut all = Self {
            roots,
            singletons,
            ids,
            sets,
            members,
            larger_sets,
            junctions,
            is_stale: false,
            work: 0,
        };
        let addresses =
            Resource::new("addresses", ResourceKind::AddressSpace { is_physical: false });
        all.push(Root::unbound(RootKind::Opaque("nothing")));
        all.push(Root::new(RootKind::Memory, addresses));
        all
    }

    /// Forgets the code of the last attempt, and keeps what was learnt from it.
    pub fn restart(&mut self) {
        self.is_stale = false;
        self.junctions.values_mut().for_each(|contents| contents.is_read = false);
        for root in &mut self.roots {
            root.resources = [None; 2];
            if let RootKind::Local { cells, .. } = &mut root.kind {
                *cells = None;
            }
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Root<'a>> {
        self.roots.iter()
    }

    fn push(&mut self, root: Root<'a>) -> RootId {
        let id = RootId(self.roots.len() as u16);
        self.roots.push(root);
        self.singletons.push(RootSet(self.sets.len() as u32));
        self.sets.push(List::append(&mut self.members, [id]));
        id
    }

    pub fn find(&self, key: RootKey) -> Option<RootId> {
        self.ids.get(&key).copied()
    }

    /// The root that `key` names. It is `root`, unless an earlier attempt made it.
    pub fn add(&mut self, key: RootKey, root: Root<'a>) -> Result<RootId> {
        if let Some(id) = self.find(key) {
            return Ok(id);
        }
        if self.roots.len() > usize::from(u16::MAX) {
            return Err(Error::limit(format!(
                "the function has over {} variables and resources",
                u16::MAX
            )));
        }
        let id = self.push(root);
        self.ids.insert(key, id);
        Ok(id)
    }

    /// Makes `key` one more name of `root`.
    pub fn add_key(&mut self, key: RootKey, root: RootId) {
        self.ids.insert(key, root);
    }

    /// The root of a pointer whose high half is `tag`.
    pub fn with_tag(&self, tag: u32) -> RootId {
        match tag.checked_sub(FIRST_TAG) {
            Some(index) if (index as usize) < self.roots.len() => RootId(index as u16),
            _ if tag == 0 => RootId::NULL,
            _ => RootId::ADDRESSES,
        }
    }

    pub fn only(&self, root: RootId) -> RootSet {
        self.singletons[usize::from(root.0)]
    }

    pub fn members(&self, set: RootSet) -> &[RootId] {
        &self.members[self.sets[set.0 as usize].range()]
    }

    pub fn has_addresses(&self, set: RootSet) -> bool {
        self.members(set).iter().take(2).any(|&root| root == RootId::ADDRESSES)
    }

    #[inline]
    pub fn union(&mut self, first: RootSet, second: RootSet) -> Result<RootSet> {
        match (first, second) {
            (RootSet::EMPTY, other) | (other, RootSet::EMPTY) => Ok(other),
            _ if first == second => Ok(first),
            _ => self.merge_sets(first, second),
        }
    }

    fn merge_sets(&mut self, first: RootSet, second: RootSet) -> Result<RootSet> {
        let mut members = [self.members(first), self.members(second)].concat();
        self.work += members.len() / 4;
        members.sort_unstable();
        members.dedup();
        if members.len() > MAX_ROOTS_OF_POINTER {
            return Err(Error::limit(format!(
                "a pointer may point into over {MAX_ROOTS_OF_POINTER} objects"
            )));
        }
        Ok(*self.larger_sets.entry(members).or_insert_with_key(|members| {
            self.sets.push(List::append(&mut self.members, members.iter().copied()));
            RootSet(self.sets.len() as u32 - 1)
        }))
    }

    pub fn read(&mut self, junction: Junction) -> RootSet {
        let contents = self.junctions.entry(junction).or_default();
        contents.is_read = true;
        contents.roots
    }

    pub fn write(&mut self, junction: Junction, roots: RootSet) -> Result<()> {
        if roots == RootSet::EMPTY {
            return Ok(());
        }
        let before = self.junctions.get(&junction).copied().unwrap_or_default();
        let roots = self.union(before.roots, roots)?;
        if roots != before.roots {
            self.is_stale |= before.is_read;
            self.junctions.insert(junction, Contents { roots, ..before });
        }
        Ok(())
    }

    /// What a pointer loaded from `root` may point into. `offset` is given if it is constant.
    pub fn read_stored(&mut self, root: RootId, offset: Option<u32>) -> Result<RootSet> {
        let Some(offset) = offset else { return Ok(self.read(Junction::AllStored(root))) };
        let (here, anywhere) =
            (self.read(Junction::Stored(root, offset)), self.read(Junction::StoredAnywhere(root)));
        self.union(here, anywhere)
    }

    pub fn write_stored(
        &mut self,
        root: RootId,
        offset: Option<u32>,
        roots: RootSet,
    ) -> Result<()> {
        self.write(
            offset.map_or(Junction::StoredAnywhere(root), |offset| Junction::Stored(root, offset)),
            roots,
        )?;
        self.write(Junction::AllStored(root), roots)
    }
}
