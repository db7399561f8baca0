//! The `air.*` metadata that describes a module's entry points.
//!
//! Every description is a flat tuple of string keys, each followed by its values. [`Node`] looks
//! keys up, so that their order, and keys that newer compilers add, do not matter.

use shadelift_ir::interface::Stage;
use shadelift_ir::{Error, Result};

use crate::llvm::{Metadata, MetadataId, Module, ValueId};

/// What a function of a library is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FunctionKind {
    /// A vertex or post-tessellation vertex function.
    Vertex,
    /// A fragment function.
    Fragment,
    /// A compute kernel.
    Kernel,
    /// A mesh function.
    Mesh,
    /// An object function, which launches mesh functions.
    Object,
    /// A ray-tracing intersection function.
    Intersection,
    /// A function that other functions call.
    Callable,
}

impl FunctionKind {
    /// Each kind of entry point, its name in the source, and its number in a `.metallib`.
    const ENTRY_POINTS: [(Self, &'static str, u8); 6] = [
        (Self::Vertex, "vertex", 0),
        (Self::Fragment, "fragment", 1),
        (Self::Kernel, "kernel", 2),
        (Self::Intersection, "intersection", 6),
        (Self::Mesh, "mesh", 7),
        (Self::Object, "object", 8),
    ];

    pub(crate) fn from_library_number(number: u8) -> Self {
        Self::ENTRY_POINTS.iter().find(|row| row.2 == number).map_or(Self::Callable, |row| row.0)
    }

    /// The stage that runs it. Intersection functions run inside the kernel that traces their ray.
    pub fn stage(self) -> Option<Stage> {
        Some(match self {
            Self::Vertex => Stage::Vertex,
            Self::Fragment => Stage::Pixel,
            Self::Kernel | Self::Intersection => Stage::Compute,
            Self::Mesh => Stage::Mesh,
            Self::Object => Stage::Task,
            Self::Callable => return None,
        })
    }

    /// The word for this kind in Metal source.
    pub fn name(self) -> &'static str {
        Self::ENTRY_POINTS.iter().find(|row| row.0 == self).map_or("callable", |row| row.1)
    }
}

/// Names are copied into reflection, and many things may share one.
pub(crate) fn short(name: &str) -> &str {
    const LONGEST_NAME: usize = 1024;
    if name.len() > LONGEST_NAME { &name[..name.floor_char_boundary(LONGEST_NAME)] } else { name }
}

/// A metadata tuple, or the part of one after a key.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    module: &'a Module,
    members: &'a [Option<MetadataId>],
}

impl<'a> Node<'a> {
    fn member(self, position: usize) -> Option<Metadata> {
        Some(self.module.metadata[(*self.members.get(position)?)?.0 as usize])
    }

    pub fn len(self) -> usize {
        self.members.len()
    }

    pub fn string(self, position: usize) -> Option<&'a str> {
        let Metadata::String(string) = self.member(position)? else { return None };
        Some(short(self.module.string(string)))
    }

    pub fn value(self, position: usize) -> Option<ValueId> {
        let Metadata::Value(value) = self.member(position)? else { return None };
        Some(value)
    }

    pub fn number(self, position: usize) -> Option<u32> {
        u32::try_from(self.module.constant_bits(self.value(position)?)?).ok()
    }

    pub fn node(self, position: usize) -> Option<Self> {
        let Metadata::Node(members) = self.member(position)? else { return None };
        Some(Self { members: &self.module.metadata_operands[members.range()], ..self })
    }

    /// The members that are tuples.
    pub fn nodes(self) -> impl Iterator<Item = Self> {
        (0..self.len()).filter_map(move |position| self.node(position))
    }

    /// The members that are strings.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).filter_map(move |position| self.string(position))
    }

    pub fn skip(self, count: usize) -> Self {
        Self { members: self.members.get(count..).unwrap_or_default(), ..self }
    }

    /// What follows a key.
    pub fn after(self, key: &str) -> Option<Self> {
        (0..self.len())
            .find(|&position| self.string(position) == Some(key))
            .map(|position| self.skip(position + 1))
    }

    pub fn has(self, key: &str) -> bool {
        self.after(key).is_some()
    }
}

/// Where a module lists an entry point, among the operands of its metadata.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    kind: FunctionKind,
    position: usize,
}

/// One entry point. Each input and output is a [`Node`] whose first key is its role.
#[derive(Clone, Copy)]
pub(crate) struct EntryPoint<'a> {
    pub kind: FunctionKind,
    pub listing: Listing,
    pub name: &'a str,
    /// The function's index in the module.
    pub function: usize,
    pub outputs: Node<'a>,
    pub inputs: Node<'a>,
    /// What follows the inputs, such as the largest workgroup.
    pub extras: Node<'a>,
}

impl Module {
    /// The tuples of a named list, which is empty if the module lacks it.
    pub(crate) fn named_nodes(&self, name: &str) -> Node<'_> {
        let list = self.named_metadata.iter().find(|list| self.string(list.name) == name);
        Node {
            module: self,
            members: list.map_or(&[], |list| &self.metadata_operands[list.nodes.range()]),
        }
    }

    /// The globals at program scope that are arguments of every entry point, with their descriptions.
    pub(crate) fn global_bindings(&self) -> Result<Vec<(ValueId, Node<'_>)>> {
        let bindings = self.named_nodes("air.global_bindings").nodes();
        bindings.map(|node| node.value(1).zip(node.node(2))).collect::<Option<_>>().ok_or_else(
            || Error::malformed("a binding at program scope needs a global and a description"),
        )
    }

    pub(crate) fn entry_points(&self) -> Result<Vec<EntryPoint<'_>>> {
        let mut entry_points = Vec::new();
        for list in &self.named_metadata {
            let name = self.string(list.name).strip_prefix("air.");
            let Some(&(kind, ..)) =
                FunctionKind::ENTRY_POINTS.iter().find(|row| Some(row.1) == name)
            else {
                continue;
            };
            let listings = list.nodes.range().map(|position| Listing { kind, position });
            for listing in listings.filter(|&listing| self.listed(listing).is_some()) {
                entry_points.push(self.entry_point_at(listing)?);
            }
        }
        Ok(entry_points)
    }

    fn listed(&self, Listing { position, .. }: Listing) -> Option<Node<'_>> {
        Node { module: self, members: &self.metadata_operands[position..] }.node(0)
    }

    pub(crate) fn entry_point_at(&self, listing: Listing) -> Result<EntryPoint<'_>> {
        self.listed(listing).and_then(|node| self.entry_point(listing, node)).ok_or_else(|| {
            let kind = listing.kind.name();
            Error::malformed(format!("air.{kind} needs a defined function, outputs and inputs"))
        })
    }

    /// A library may list the one entry point of a module under another name.
    pub(crate) fn entry_point_named(&self, name: &str) -> Result<EntryPoint<'_>> {
        match self.entry_points()?[..] {
            [only] => Ok(only),
            ref all => all.iter().find(|entry| entry.name == name).copied().ok_or_else(|| {
                Error::unsupported(format!(
                    "`{name}` is not an entry point, but a function for other functions to call"
                ))
            }),
        }
    }

    fn entry_point<'a>(&'a self, listing: Listing, node: Node<'a>) -> Option<EntryPoint<'a>> {
        let function = self
            .function(node.value(0)?)
            .filter(|&index| self.functions[index].blocks.len() > 0)?;
        let name = self.string(self.functions[function].name);
        Some(EntryPoint {
            kind: listing.kind,
            listing,
            name,
            function,
            outputs: node.node(1)?,
            inputs: node.node(2)?,
            extras: node.skip(3),
        })
    }
}
