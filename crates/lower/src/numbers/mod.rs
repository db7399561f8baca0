//! Arithmetic: leaves only the widths that the host has, with operands for which its instructions are defined.
//!
//! The passes run in the order of this list, and each may emit what a later one removes:
//!
//! 1. [`floats`] puts [`software`] in place of the float arithmetic that the host lacks or, under
//!    `strict`, does not promise. [`gaps`] notes what is left to the host.
//! 2. [`narrow`] computes 8 and 16-bit integers in words.
//! 3. [`wide`] computes 64-bit integers in pairs of words.
//! 4. [`guards`] closes the gap between the IR's total operations and the host's partial ones.
//!
//! The first and the last leave their own output alone, so most of their work is done earlier, in
//! [`crate::instructions`].

mod float_ranges;
pub(crate) mod floats;
pub(crate) mod gaps;
pub(crate) mod guards;
pub(crate) mod narrow;
mod pair;
mod software;
pub(crate) mod wide;

use shadelift_ir::term;
