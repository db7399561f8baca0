//! Whether two lanes of one wave can touch the same bytes, in two given accesses.
//!
//! Take the footprint `lanes 0, 4, 8 ... 124, common 4 * base + 32 * round` against itself. In one round the
//! common terms cancel, and no two lanes are within four bytes. In two rounds, 32 times any number is left.
//! Lanes 0 and 8 are equal modulo 32, so they may meet; and one round apart they do, whatever `base` is.

use super::footprint::{Footprint, Footprints, Leaf};

const MOST_SPREAD: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    None,
    /// It depends on what the shader is given.
    Possible,
    /// It follows from the code alone.
    Evident,
}

/// What is left of the common terms of two footprints, when one is taken from the other.
struct Remainder {
    /// It is a multiple of this plus one, beside what `spreads` has.
    mask: u32,
    /// The most that each footprint adds, in terms that are too small to reach the next lane.
    spreads: [u32; 2],
    /// All of it counts rounds of loops.
    is_decided: bool,
    /// And the code says how many.
    is_bounded: bool,
    /// What one more round adds, for each loop that both accesses are in.
    steps: Vec<u32>,
}

impl Footprint {
    fn has_aligned_lanes(&self) -> bool {
        self.lanes.iter().all(|offset| offset % self.alignment == 0)
    }

    /// How far each lane is from the one before, if that is always the same.
    fn pitch(&self) -> Option<u32> {
        let mut gaps = self.lanes.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        gaps.next().filter(|&first| gaps.all(|gap| gap == first))
    }
}

impl Footprints<'_> {
    /// The loop in each round of which a leaf is new.
    fn loop_of(&self, leaf: Leaf) -> Option<usize> {
        match leaf {
            Leaf::Value(value) => self.loop_around(value.instruction()?),
            Leaf::Round(start) => Some(start),
            _ => None,
        }
    }

    fn remainder(
        &mut self,
        earlier: &Footprint,
        later: &Footprint,
        is_later_round: bool,
    ) -> Remainder {
        let mut around =
            std::iter::successors(self.loop_around(earlier.index), |&it| self.loop_around(it));
        let shared_loop = around.find(|&start| {
            is_later_round && (start..self.function.end_of(start)).contains(&later.index)
        });
        let pitch =
            earlier.lanes.get(1).map_or(0, |next| next.abs_diff(earlier.lanes[0])).min(MOST_SPREAD);
        let (mut left_over, mut spreads, mut steps) =
            (0u32, [earlier.spread, later.spread], Vec::new());
        let (mut is_decided, mut is_bounded) = (spreads == [0; 2], true);
        let only_later = later.common.keys().filter(|leaf| !earlier.common.contains_key(leaf));
        for leaf in earlier.common.keys().chain(only_later) {
            let [first, second] =
                [earlier, later].map(|it| it.common.get(leaf).copied().unwrap_or(0));
            let home = self.loop_of(*leaf);
            let is_renewed = is_later_round && home.is_some();
            if first == second && !is_renewed {
                continue;
            }
            let bound = self.bound(*leaf);
            let most = [first, second].map(|factor| bound.saturating_mul(factor));
            if most.iter().all(|&it| it < pitch) {
                spreads = [0, 1].map(|side| spreads[side] + most[side]);
            } else {
                left_over |= if is_renewed { first | second } else { first.wrapping_sub(second) };
            }
            match leaf {
                Leaf::Round(_) => {
                    is_bounded &= bound < MOST_SPREAD;
                    steps.extend((shared_loop.is_some() && first == second).then_some(first));
                }
                Leaf::WaveStart(_) => is_bounded = false,
                // It may as well be in one round of a loop further out.
                _ if first == second && (shared_loop.is_none() || home < shared_loop) => {
                    is_bounded = false
                }
                _ => is_decided = false,
            }
        }
        let mask = (left_over & left_over.wrapping_neg()).wrapping_sub(1);
        Remainder { mask, spreads, is_decided, is_bounded, steps }
    }

    /// Of two different lanes. With `is_later_round`, a loop may have gone round between the accesses.
    pub fn overlap(
        &mut self,
        earlier: &Footprint,
        later: &Footprint,
        is_later_round: bool,
    ) -> Overlap {
        if earlier.only_lane.is_some() && earlier.only_lane == later.only_lane {
            return Overlap::None;
        }
        if earlier.spread.max(later.spread) > MOST_SPREAD {
            return Overlap::Possible;
        }
        let Remainder { mask, spreads, is_decided, is_bounded, mut steps } =
            self.remainder(earlier, later, is_later_round);
        // Bits below the alignment are dropped, which moves an access unless it moves both alike.
        let is_rounded_alike = earlier.alignment == later.alignment
            && mask >= earlier.alignment - 1
            && spreads == [0; 2]
            && earlier.has_aligned_lanes()
            && later.has_aligned_lanes();
        let slack = [earlier, later].map(|it| {
            let is_aligned = it.has_aligned_lanes()
                && it.common.values().all(|factor| factor % it.alignment == 0);
            if is_aligned || is_rounded_alike { 0 } else { it.alignment - 1 }
        });
        let are_evenly_spaced = earlier.pitch().is_some_and(|pitch| later.pitch() == Some(pitch));
        let meet = |shift: u32, mask: u32, spreads: [u32; 2]| {
            let reaches =
                [earlier.bytes + spreads[0] + slack[1], later.bytes + spreads[1] + slack[0]];
            let touch = |first: u32, second: u32| {
                let distance = second.wrapping_add(shift).wrapping_sub(first);
                (distance & mask < reaches[0]) | (distance.wrapping_neg() & mask < reaches[1])
            };
            let (firsts, seconds) = (&earlier.lanes, &later.lanes);
            if are_evenly_spaced {
                // Then only how many lanes apart two are matters, and the first lane sees every such number.
                return (1..firsts.len())
                    .any(|lane| touch(firsts[0], seconds[lane]) | touch(firsts[lane], seconds[0]));
            }
            firsts.iter().zip(seconds).any(|(&first, &own)| {
                let all = seconds.iter().filter(|&&second| touch(first, second)).count();
                all > usize::from(touch(first, own))
            })
        };
        if steps.is_empty() {
            steps.push(0);
        }
        if !meet(0, mask, spreads) {
            if earlier.is_irregular || later.is_irregular {
                Overlap::Possible
            } else {
                Overlap::None
            }
        } else if is_decided
            && (is_bounded || steps.iter().any(|&step| meet(step, u32::MAX, [0; 2])))
        {
            Overlap::Evident
        } else {
            Overlap::Possible
        }
    }
}
