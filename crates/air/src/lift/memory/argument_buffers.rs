//! Argument buffers and arrays of handles.
//!
//! Each texture, sampler or pointer that the metadata places at a fixed offset becomes a binding of
//! its own, and loading the field gives a pointer to that binding. The offset of a texture or sampler
//! handle is its index in its array of bindings.

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{Error, Op, Result, Type, Value};

use super::{Access, RootId, RootKey, RootKind, RootSet, space};
use crate::entry::Node;
use crate::lift::Lifter;
use crate::lift::stage::BindingName;
use crate::lift::values::Scalar;

const HANDLE_BYTES: u32 = 8;
const MAX_FIELDS: usize = 4096;

/// `count` handles that follow one another, and share a root.
#[derive(Clone, Copy)]
pub(in crate::lift) struct HandleField {
    offset: u32,
    count: u32,
    root: RootId,
}

/// A struct whose fields are still to be looked at.
struct Struct<'a> {
    members: Node<'a>,
    offset: u32,
    first_id: u32,
}

impl<'a> Lifter<'a> {
    /// The size of one element, if `root` is an array of argument structs.
    fn element_stride(&self, root: RootId) -> Option<u32> {
        let RootKind::Handles { description, .. } = self.roots[root].kind else { return None };
        let is_array =
            matches!(self.roots[root].resource_kind(), Some(ResourceKind::StorageBuffer { .. }))
                && !description.has("air.buffer_size");
        description.after("air.arg_type_size")?.number(0).filter(|&stride| is_array && stride > 0)
    }

    fn handle_fields(&mut self, root: RootId) -> Result<Vec<HandleField>> {
        let RootKind::Handles { description, fields } = &self.roots[root].kind else {
            return Ok(Vec::new());
        };
        let description = *description;
        let fields = match (
            fields.clone(),
            description.after("air.struct_type_info").and_then(|rest| rest.node(0)),
        ) {
            (Some(fields), _) => return self.spend(fields.len()).map(|()| fields),
            (None, Some(members)) => {
                self.find_fields(root, Struct { members, offset: 0, first_id: 0 })?
            }
            (None, None) if self.roots[root].template.is_some() => Vec::new(),
            (None, None) => {
                let (slot, count) = self.location(description)?;
                let name = BindingName { slot, parent: None };
                let binding = self.describe_binding(description, &name, None, Some(count))?;
                vec![HandleField {
                    offset: 0,
                    count,
                    root: self.add_slot(RootKey::Field { buffer: root, offset: 0 }, binding)?,
                }]
            }
        };
        self.roots[root].kind = RootKind::Handles { description, fields: Some(fields.clone()) };
        Ok(fields)
    }

    /// Each member is an optional nested description; an offset, a size, an array length, a type and a
    /// name; and then keys with one value each. That of `air.indirect_argument` is a description or a first id.
    fn find_fields(&mut self, buffer: RootId, outermost: Struct<'a>) -> Result<Vec<HandleField>> {
        const MEMBER_LENGTH: usize = 5;
        let damaged = || Error::malformed("the description of an argument buffer is damaged");
        let mut fields = Vec::new();
        let mut pending = vec![outermost];
        while let Some(Struct { mut members, offset: base, first_id }) = pending.pop() {
            if members.len() == 0 {
                continue;
            }
            self.spend(1)?;
            let nested =
                members.node(1).filter(|_| members.string(0) == Some("air.struct_type_info"));
            members = members.skip(if nested.is_some() { 2 } else { 0 });
            let offset = members
                .number(0)
                .and_then(|offset| offset.checked_add(base))
                .ok_or_else(damaged)?;
            let (size, length) = members.number(1).zip(members.number(2)).ok_or_else(damaged)?;
            members = members.skip(MEMBER_LENGTH);
            let mut argument = None;
            while let Some(key) = members.string(0).filter(|&key| key != "air.struct_type_info") {
                argument = argument.or((key == "air.indirect_argument").then(|| members.skip(1)));
                members = members.skip(2);
            }
            pending.push(Struct { members, offset: base, first_id });
            match (nested, argument.and_then(|argument| argument.node(0))) {
                (Some(members), _) if argument.is_some() => {
                    let first_id = first_id.saturating_add(
                        argument.and_then(|argument| argument.number(0)).unwrap_or(0),
                    );
                    let ids = count_ids(members);
                    let elements = (0..length.clamp(1, MAX_FIELDS as u32)).map(|element| Struct {
                        members,
                        offset: offset.saturating_add(element.saturating_mul(size)),
                        first_id: first_id.saturating_add(element.saturating_mul(ids)),
                    });
                    self.spend(elements.len())?;
                    pending.extend(elements);
                }
                (_, Some(_)) if fields.len() == MAX_FIELDS => {
                    return Err(Error::limit(format!(
                        "an argument buffer has over {MAX_FIELDS} handles"
                    )));
                }
                (_, Some(description)) => fields.extend(self.describe_field(
                    buffer,
                    description,
                    [offset, length, first_id],
                )?),
                _ => {}
            }
        }
        Ok(fields)
    }

    /// The field for the argument at `offset`, unless it is plain data. `length` is that of a C array.
    fn describe_field(
        &mut self,
        buffer: RootId,
        description: Node<'a>,
        [offset, length, first_id]: [u32; 3],
    ) -> Result<Option<HandleField>> {
        let is_pointer = description.has("air.buffer") || description.has("air.indirect_buffer");
        if !(is_pointer || description.has("air.texture") || description.has("air.sampler")) {
            return Ok(None);
        }
        let (id, count) = self.location(description)?;
        let (count, is_repeated) = (count.max(length), self.element_stride(buffer).is_some());
        // Pointers that an index chooses among stay device addresses.
        if is_pointer && (is_repeated || count > 1) {
            return Ok(Some(HandleField { offset, count, root: RootId::ADDRESSES }));
        }
        let name = BindingName {
            slot: first_id.saturating_add(id),
            parent: self.roots[buffer].template.clone(),
        };
        let array = if is_repeated { Some(0) } else { Some(count).filter(|&count| count > 1) };
        let binding = self.describe_binding(description, &name, None, array)?;
        Ok(Some(HandleField {
            offset,
            count,
            root: self.add_slot(RootKey::Field { buffer, offset }, binding)?,
        }))
    }

    /// The pointer that `access` reads if it meets a handle or pointer field of `root`, and whether it
    /// does. `space` is the pointer's address space, where the load states one.
    pub(super) fn load_handle(
        &mut self,
        root: RootId,
        access: Access,
        space: Option<u32>,
    ) -> Result<Option<(Scalar, Value)>> {
        let fields = self.handle_fields(root)?;
        if fields.is_empty() {
            return Ok(None);
        }
        let (element, offset) = match self.element_stride(root) {
            Some(stride) => self.divide_offset(access.pointer.value, stride),
            None => (self.builder.u32(0), access.pointer.value),
        };
        let mut chosen = None;
        for field in fields {
            let within = self.builder.binary_with(Op::Sub, offset, field.offset.into());
            let position = self.builder.binary_with(Op::UDiv, within, HANDLE_BYTES.into());
            let is_chosen = self.builder.binary_with(Op::ULess, position, field.count.into());
            let is_ruled_out =
                match (self.builder.truth_of(is_chosen), &self.roots[field.root].kind) {
                    (Some(is_chosen), _) => !is_chosen,
                    (_, RootKind::Texture) => space == Some(space::CONSTANT),
                    (_, RootKind::Sampler { .. }) => space == Some(space::DEVICE),
                    _ => false,
                };
            if is_ruled_out {
                continue;
            }
            let handle = if field.root == RootId::ADDRESSES {
                let [value, tag, ..] = self.read(root, access, Type::B32, 2)?;
                Scalar { value, tag, roots: RootSet::ADDRESSES }
            } else {
                let first = self.builder.binary_with(Op::Mul, element, field.count.into());
                let index =
                    if field.count == 1 { first } else { self.builder.add(first, position) };
                Scalar { value: index, ..self.pointer_to(field.root) }
            };
            chosen = Some(match chosen {
                Some((other, is_other)) => (
                    self.select_scalar(is_chosen, handle, other)?,
                    self.builder.or(is_chosen, is_other),
                ),
                None => (handle, is_chosen),
            });
        }
        Ok(chosen)
    }

    /// The quotient and remainder of an offset. Where it is `index * stride + field`, the remainder
    /// is a constant, so that only one field's binding is used.
    fn divide_offset(&mut self, offset: Value, stride: u32) -> (Value, Value) {
        let function = self.builder.function();
        let with_constant = |value, op| {
            let [left, right, _] = function.operands_of(value, op)?;
            Some((left, function.constant(right)?))
        };
        let (scaled, field) = with_constant(offset, Op::Add).unwrap_or((offset, 0));
        let shifted =
            with_constant(scaled, Op::Shl).map(|(index, amount)| (index, 1 << (amount % 32)));
        let stride = u64::from(stride);
        match shifted.or_else(|| with_constant(scaled, Op::Mul)) {
            Some((index, factor)) if factor == stride && field < stride => {
                (index, self.builder.u32(field as u32))
            }
            _ => (
                self.builder.binary_with(Op::UDiv, offset, stride),
                self.builder.binary_with(Op::URem, offset, stride),
            ),
        }
    }

    /// Replaces the handles among `length` copied bytes by pointers to their bindings.
    pub(super) fn copy_handles(
        &mut self,
        target: (RootId, Access),
        source: (RootId, Access),
        length: u32,
    ) -> Result<()> {
        for offset in (0..length / HANDLE_BYTES).map(|position| position * HANDLE_BYTES) {
            self.spend(1)?;
            let (to, from) = (self.access_at(target.1, offset), self.access_at(source.1, offset));
            let fixed = self
                .element_stride(source.0)
                .map(|stride| self.divide_offset(from.pointer.value, stride).1);
            if self.builder.as_constant(fixed.unwrap_or(from.pointer.value)).is_none() {
                return Err(Error::unsupported(
                    "handles are copied from a computed place in an argument buffer",
                ));
            }
            if let Some((handle, _)) = self.load_handle(source.0, from, None)? {
                self.store_pointer(target.0, to, handle)?;
            }
        }
        Ok(())
    }
}

/// How many ids the arguments of a struct take, not counting nested structs.
fn count_ids(members: Node<'_>) -> u32 {
    let end = |description: Node<'_>| {
        let location = description.after("air.location_index")?;
        location.number(0)?.checked_add(location.number(1)?)
    };
    members.nodes().filter_map(end).max().unwrap_or(0)
}
