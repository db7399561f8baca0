//! Shares `var`s among phis, in a function that would otherwise pass WGSL's limit on their bytes.
//!
//! A phi then has its variable only while its construct is open, and goes into a `let` at the end. So
//! variables are taken and given back like a stack: a thousand `if`s in a row need only those of one.

use shadelift_ir::{Function, Op};

use crate::scalar::Kind;

/// WGSL promises 8,192 bytes for the variables of a function, of which the outputs may take some.
pub(super) const MOST_VARIABLES: usize = (8192 - 512) / 4;

const KINDS: [Kind; 5] = [Kind::Bool, Kind::U32, Kind::I32, Kind::F32, Kind::F16];

pub(super) struct SharedVariables {
    /// The kind of each variable. Their names count from 1.
    pub kinds: Vec<Kind>,
    /// By instruction: the number in the name of a phi's variable.
    pub numbers: Vec<u32>,
}

impl SharedVariables {
    /// `None` if each phi can have a variable of its own.
    pub fn plan(function: &Function, kinds: &[Kind]) -> Option<Self> {
        let code = &function.instructions;
        if code.len() <= MOST_VARIABLES
            || code.iter().filter(|it| it.op == Op::Phi).count() <= MOST_VARIABLES
        {
            return None;
        }
        let mut shared = Self { kinds: Vec::new(), numbers: vec![0; code.len()] };
        let (mut made, mut taken) = (KINDS.map(|_| Vec::new()), [0; KINDS.len()]);
        let mut outer = Vec::new();
        for (index, instruction) in code.iter().enumerate() {
            let header = match instruction.op {
                Op::If => 0..0,
                Op::Loop => function.phis_after(index),
                Op::EndIf | Op::EndLoop => {
                    taken = outer.pop().unwrap_or_default();
                    continue;
                }
                _ => continue,
            };
            outer.push(taken);
            for phi in header.chain(function.phis_after(function.end_of(index))) {
                let (made, taken) =
                    (&mut made[kinds[phi] as usize], &mut taken[kinds[phi] as usize]);
                if *taken == made.len() {
                    shared.kinds.push(kinds[phi]);
                    made.push(shared.kinds.len() as u32);
                }
                shared.numbers[phi] = made[*taken];
                *taken += 1;
            }
        }
        Some(shared)
    }
}
