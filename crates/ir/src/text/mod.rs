//! The text form, for debugging and tests. It is no promise: only the current version is read.
//!
//! ```text
//! shadelift-ir 1
//! shader {"stage":"compute","modes":{"workgroup_size":[64,1,1]}}
//! resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
//! varying {"direction":"input","slot":{"built_in":"local_index"},"scalar":"uint","components":1}
//! function
//!   %ids = input.b32 $0 _
//!   %id = extract.b32 $0 %ids
//!   %offset = shl.b32 %id 2:b32
//!   store $0:0x401 _ %offset %id @0x10
//! ```
//!
//! An instruction is `[%name =] op[.type][.flag]... [$immediate[:detail]] operands... [@origin]`. An operand
//! is a `%name`, a constant `bits:type`, or `_`. A routine opens with `function name (types) -> (types)`.
//! A comment runs from `;` to the end of the line.

mod parse;
mod print;

pub use parse::parse;
pub use print::{print, printable_json};

const MAGIC: &str = "shadelift-ir";
const VERSION: &str = "1";

/// Whether `bytes` start as the text form does, in any version.
pub fn recognizes(bytes: &[u8]) -> bool {
    without_byte_order_mark(bytes).starts_with(MAGIC.as_bytes())
}

fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
