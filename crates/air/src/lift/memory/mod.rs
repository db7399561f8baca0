//! Pointers and memory.
//!
//! A pointer is a *root* (a buffer, a variable, a texture) and a byte offset. Address arithmetic is
//! integer arithmetic on the offset, so pointee types never matter. As bits, the offset is a pointer's
//! low half and a tag that names the root is its high half; any other high half is a device address.
//! Each pointer also carries the set of roots that it may have, and an access branches on the tag
//! only where that set has several members.

mod access;
mod addresses;
mod argument_buffers;
mod atomics;
mod copy;
mod demand;
mod forecast;
mod globals;
mod locals;
mod pointers;
mod roots;
mod slots;

pub(super) use access::Access;
pub(super) use forecast::indexed_values;
pub(super) use locals::Cell;
pub(super) use roots::{Junction, Root, RootId, RootKey, RootKind, RootSet, Roots};

/// AIR's address spaces.
pub(super) mod space {
    pub const DEVICE: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const THREADGROUP: u32 = 3;
}
