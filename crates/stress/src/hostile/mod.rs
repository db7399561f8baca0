//! Small files that ask for much work. Each shape is a way to multiply some code, and grows with one number.
//!
//! The costliest file of a shape is the largest that no limit refuses, or else one that is refused late. So
//! `stress hostile` searches each shape for that size.

mod air;
mod dxbc;
mod rdna2;

use shadelift::Options;

/// The promise about time and memory is for files up to this size.
pub const LARGEST_FILE: usize = 1 << 20;
/// More copies than any limit allows.
const MANY: usize = 1 << 22;

pub struct Shape {
    /// The format, the way in which it multiplies, and what.
    pub name: String,
    /// The largest size that is worth a try.
    pub most: usize,
    build: Box<dyn Fn(usize) -> File + Send + Sync>,
}

/// With the options that it needs.
pub type File = (Vec<u8>, Options);

impl Shape {
    fn new(
        name: String,
        most: usize,
        build: impl Fn(usize) -> File + Send + Sync + 'static,
    ) -> Self {
        Self { name, most, build: Box::new(build) }
    }

    pub fn all() -> Vec<Self> {
        [dxbc::shapes(), rdna2::shapes(), air::shapes()].into_iter().flatten().collect()
    }

    pub fn build(&self, size: usize) -> File {
        (self.build)(size)
    }
}

/// `text` once for each number below `count`, which takes the place of `#`. `^` is the next number.
fn each(count: usize, text: &str) -> String {
    let line = |number: usize| {
        text.replace('#', &number.to_string()).replace('^', &(number + 1).to_string()) + "\n"
    };
    (0..count).map(line).collect()
}

/// The levels of a tree of calls, and those to call for `count` runs of its leaf. Level 0 is the leaf, and each
/// other calls the one below twice.
fn call_tree(count: usize) -> (usize, impl Iterator<Item = usize>) {
    let levels = count.max(1).ilog2() as usize + 1;
    (levels, (0..levels).filter(move |level| count >> level & 1 == 1))
}
