//! The Metal AIR front end: reads `.metallib` files, LLVM bitcode and LLVM text, without LLVM.
//!
//! [`Library`] lists the functions of any of the three. Reading one gives a [`Module`], which is
//! the same whichever form it came from.

mod bitcode;
#[expect(dead_code, reason = "the lifter reads the rest")]
mod entry;
mod library;
#[expect(dead_code, reason = "the lifter reads the rest")]
mod llvm;
mod text;

pub use entry::FunctionKind;
pub use library::{Library, LibraryFunction, recognizes};
pub use llvm::Module;
