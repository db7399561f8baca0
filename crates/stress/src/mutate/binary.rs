//! Damage to bits, bytes and words, and truncation.

use fastrand::Rng;

use super::{edge_number, edit_count};

pub fn mutate(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    if random.u8(..16) == 0 || bytes.len() < 4 {
        bytes.truncate(random.usize(..=bytes.len()));
        return bytes;
    }
    for _ in 0..edit_count(random) {
        let words = bytes.as_chunks_mut::<4>().0;
        let (place, other) = (random.usize(..words.len()), random.usize(..words.len()));
        let length = random.usize(1..=12).min(words.len() - place.max(other));
        match random.u8(..10) {
            0..=3 => words[place][random.usize(..4)] ^= 1 << random.u8(..8),
            4 | 5 => words[place][random.usize(..4)] = random.u8(..),
            6 => words[place] = edge_number(random).to_le_bytes(),
            7 => words[place] = random.u32(..).to_le_bytes(),
            8 => words.swap(place, other),
            _ => words.copy_within(other..other + length, place),
        }
    }
    bytes
}
