//! The constructs around the places where lanes meet, for a pass that emits several lanes in one invocation.

use shadelift_ir::{Function, Op};

pub(super) struct Spine {
    /// For the start of each construct, whether it belongs to the spine.
    pub includes: Vec<bool>,
    /// From here on no lane needs another, so each may return by itself.
    pub tail: usize,
}

impl Spine {
    /// It also takes in the constructs around each exit from it.
    pub fn around(function: &Function, is_meeting: impl Fn(usize) -> bool) -> Self {
        let (code, parents) = (&function.instructions, function.parents());
        let tail = (0..code.len()).rfind(|&index| is_meeting(index)).map_or(0, |last| {
            let outermost = std::iter::successors(Some(last), |&inner| parents[inner]).last();
            extent(function, outermost.unwrap_or(last)).end
        });
        let mut includes = vec![false; code.len()];
        let mark = |includes: &mut Vec<bool>, index: usize| {
            let mut around = parents[index];
            while let Some(start) =
                around.filter(|&start| !std::mem::replace(&mut includes[start], true))
            {
                around = parents[start];
            }
        };
        (0..tail)
            .filter(|&index| is_meeting(index) || code[index].op == Op::Return)
            .for_each(|index| mark(&mut includes, index));
        for index in (0..tail).filter(|&index| matches!(code[index].op, Op::Break | Op::Continue)) {
            if includes[code[index].partner()] {
                mark(&mut includes, index);
            }
        }
        Self { includes, tail }
    }
}

/// The instruction at `index`, or the whole construct that it starts, with its phis.
pub(super) fn extent(function: &Function, index: usize) -> std::ops::Range<usize> {
    match function.instructions[index].op {
        Op::If | Op::Loop => index..function.phis_after(function.end_of(index)).end,
        _ => index..index + 1,
    }
}
