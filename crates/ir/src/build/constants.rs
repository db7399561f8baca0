//! Constants. A function lists each once.

use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Type, Value};

const RECENT: usize = 512;
/// Up to this many constants, a search of the list is quicker than a map.
const FEW: usize = 24;

pub(super) struct Index {
    /// By a hash, where a constant may be in the list. A guess is checked, so it may be left from any function.
    guesses: [u32; RECENT],
    /// The start of the list. It catches up when it is needed.
    known: FxHashMap<(Type, u64), u32>,
}

impl Default for Index {
    fn default() -> Self {
        Self { guesses: [0; RECENT], known: FxHashMap::default() }
    }
}

impl Index {
    pub(super) fn clear(&mut self) {
        self.known.clear();
    }

    fn find(&mut self, list: &[(Type, u64)], constant: (Type, u64)) -> Option<usize> {
        if list.len() <= FEW {
            return list.iter().position(|&known| known == constant);
        }
        let first_missing = self.known.len();
        self.known.extend(list[first_missing..].iter().copied().zip(first_missing as u32..));
        self.known.get(&constant).map(|&index| index as usize)
    }
}

impl Builder {
    /// The constant with the low bits of `bits`.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let place = super::scatter(bits ^ (ty as u64) << 40, RECENT);
        let guess = self.constants.guesses[place] as usize;
        match self.function.constants.get(guess) {
            Some(&known) if known == (ty, bits) => Value::pooled(guess),
            _ => self.find_or_add_constant(ty, bits, place),
        }
    }

    #[inline(never)]
    fn find_or_add_constant(&mut self, ty: Type, bits: u64, place: usize) -> Value {
        let list = &mut self.function.constants;
        let index = self.constants.find(list, (ty, bits)).unwrap_or_else(|| {
            list.push((ty, bits));
            list.len() - 1
        });
        self.constants.guesses[place] = index as u32;
        Value::pooled(index)
    }

    /// Starts the list of a new function with the constants of another, which keep their numbers.
    pub(crate) fn adopt_constants(&mut self, constants: &[(Type, u64)]) {
        if self.function.constants.is_empty() {
            self.function.constants.extend_from_slice(constants);
        }
        debug_assert!(self.function.constants.starts_with(constants));
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.function.constant(value)
    }
}
