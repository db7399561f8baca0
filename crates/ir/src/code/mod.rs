//! What code is made of: values, instructions, the operation table and its meaning.

mod detail;
pub mod float;
mod function;
mod instruction;
mod integer;
mod op;
mod runtime_data;
mod value;
mod value_map;

pub use detail::{Access, AtomicOp, BarrierScope, Reduction, TextureOperands};
pub use function::{Census, Edge, Function, Shader};
pub use instruction::{Flags, Instruction};
pub use op::{Class, Definition, Effect, Op, Signature, evaluate};
pub use value::{Type, Value};
pub use value_map::ValueMap;
