//! What code is made of: values, instructions, the operation table and its meaning.

mod census;
mod detail;
pub mod float;
mod function;
mod instruction;
mod integer;
mod op;
mod op_set;
mod runtime_data;
mod value;
mod value_map;

pub use census::Census;
pub use detail::{Access, AtomicOp, BarrierScope, Reduction, TextureOperands};
pub use function::{Edge, Function, Shader};
pub(crate) use instruction::Head;
pub use instruction::{Flags, Instruction};
pub use op::{Class, Definition, Effect, Op, Signature, evaluate};
pub use op_set::OpSet;
pub use value::{Type, Value};
pub use value_map::ValueMap;
