//! A job's `tolerance`, which applies to the numbers that the data holds and never to its bits.
//!
//! A format says what those are. A plain buffer has none, and jobs give its floats as `f32`, as a file, and
//! by their bits. So its words are floats, unless they cannot be meant so: read as floats, all integers
//! below 2^29 are within any tolerance of zero, and all small negative ones are NaN.

use shadelift::reflection::{Format, Scalar};
use shadelift_ir::interface::{Layout, Number};
use shadelift_ir::interpret::codec;

use crate::job::{Expected, Job, words};

const WORD: usize = size_of::<u32>();

#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    tolerance: f64,
    layout: Layout,
    /// The words are given as integers, and some may be just that, between the floats.
    may_be_mixed: bool,
}

impl Tolerance {
    /// `data` is what the job left, and what it expects.
    pub fn of(job: &Job, name: &str, expected: &Expected, data: [&[u8]; 2]) -> Option<Self> {
        let (tolerance, contents) = (expected.tolerance?, &expected.contents);
        let own = job.textures.get(name).map(|texture| texture.format);
        let own = own.or_else(|| job.buffers.get(name)?.format);
        // Shaders often keep floats in a view of 32-bit integers.
        let own = own.filter(|format| contents.f32.is_none() || format.layout().bits[0] != 32);
        let stated = expected.format.or(own);
        let format = stated.unwrap_or_else(|| match contents {
            _ if contents.f32.is_some() => Format::R32Float,
            // A smaller tolerance lets no byte differ.
            _ if contents.u8.is_some() && tolerance >= 1.0 / 255.0 => Format::R8Uint,
            _ if data.into_iter().flat_map(words).any(is_usual_float) => Format::R32Float,
            _ => Format::R32Sint,
        });
        let mut layout = format.layout();
        if layout.number == Number::Srgb {
            // One step of what is stored counts alike everywhere on the curve.
            layout.number = Number::Unorm;
        }
        Some(Self { tolerance, layout, may_be_mixed: stated.is_none() && contents.u32.is_some() })
    }

    /// Whether the numbers that have bits in this word are near enough.
    pub fn allows(self, word: usize, data: [&[u8]; 2]) -> bool {
        let (size, start) = (self.layout.bytes() as usize, word * WORD);
        let texels = start / size..(start + WORD).min(data[0].len()).div_ceil(size);
        texels.into_iter().all(|texel| {
            let [Some(actual), Some(expected)] =
                data.map(|it| it.get(texel * size..(texel + 1) * size))
            else {
                return false;
            };
            // Of a texel of several words, the others are judged in their own turn.
            let mut mixed = [0; 16];
            mixed[..size].copy_from_slice(expected);
            let own = if size > WORD { start % size..start % size + WORD } else { 0..size };
            mixed[own.clone()].copy_from_slice(&actual[own]);
            let [actual, expected] =
                [&mixed[..size], expected].map(|it| codec::decode(self.layout, it));
            actual
                .into_iter()
                .zip(expected)
                .all(|(actual, expected)| self.is_near(actual, expected))
        })
    }

    fn is_near(self, actual: u32, expected: u32) -> bool {
        let is_integer =
            self.may_be_mixed && expected != 0 && (-0x1_0000..1 << 23).contains(&(expected as i32));
        let number = |bits: u32| match self.layout.scalar() {
            Scalar::Uint => f64::from(bits),
            Scalar::Float if !is_integer => f32::from_bits(bits).into(),
            _ => (bits as i32).into(),
        };
        actual == expected || is_near([actual, expected].map(number), self.tolerance)
    }
}

/// Of a moderate size, or one of the special values as devices spell them.
fn is_usual_float(bits: u32) -> bool {
    let magnitude = bits & !(1 << 31);
    (64..192).contains(&(magnitude >> 23))
        || [0x7f80_0000, 0x7fc0_0000].contains(&magnitude)
        || bits == 1 << 31
}

pub(crate) fn is_near([actual, expected]: [f64; 2], tolerance: f64) -> bool {
    let is_near = (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
    (is_near && expected.is_finite()) || (actual.is_nan() && expected.is_nan())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::job::to_bytes;
    use crate::{Job, Outcome};

    /// The words that are wrong.
    fn wrong(format: Option<&str>, actual: &[u32], expected: Value) -> Vec<usize> {
        let job =
            json!({"buffers": {"x": {"format": format, "zeros": 0}}, "expect": {"x": expected}});
        let job: Job = serde_json::from_value(job).unwrap();
        let outcome =
            Outcome { contents: [("x".into(), to_bytes(actual))].into(), ..Outcome::default() };
        let mismatches = outcome.mismatches(&job).unwrap();
        mismatches.iter().flat_map(|it| &it.differences).map(|&(word, ..)| word).collect()
    }

    #[test]
    fn channels_are_compared_in_their_format() {
        let blue =
            json!({"u8": [0, 0, 255, 255, 0, 0, 255, 255, 0, 0, 255, 255], "tolerance": 0.004});
        for format in ["rgba8unorm", "bgra8unorm-srgb"] {
            assert_eq!(
                wrong(Some(format), &[0xffff_ffff, 0xfffe_0001, 0xffff_0002], blue.clone()),
                [0, 2]
            );
        }
        // The halves are 1, but for 2 in the low half of the first word, and a step above 1 in the second.
        let ones = json!({"u32": [0x3c00_3c00, 0x3c00_3c00], "tolerance": 0.001});
        assert_eq!(wrong(Some("rgba16float"), &[0x3c00_4000, 0x3c01_3c00], ones), [0]);
        let halves = json!({"u32": [0x3c00_3c00], "format": "r16float", "tolerance": 0.001});
        assert_eq!(wrong(None, &[0x3c00_4000], halves), [0]);
        let signed = json!({"u32": [0xffff_fc18_u32, 1000], "tolerance": 0.01});
        assert_eq!(wrong(Some("r32sint"), &[-995_i32 as u32, 1011], signed), [1]);
    }

    #[test]
    fn plain_words_are_floats_unless_they_cannot_be() {
        let bits = |words: &[u32]| json!({"u32": words, "tolerance": 1e-6});
        let one = 1f32.to_bits();
        assert_eq!(wrong(None, &[2, 4], bits(&[999_999, 123_456_789])), [0, 1]);
        assert_eq!(wrong(None, &[2, u32::MAX], bits(&[0, u32::MAX - 1])), [0, 1]);
        assert_eq!(wrong(None, &[one + 1, 1e-7f32.to_bits(), 0, 6], bits(&[one, 0, 5, 5])), [2, 3]);
        assert_eq!(wrong(None, &[one + 100], bits(&[one])), [0]);
        let bytes = json!({"u8": [10, 20, 30, 64], "tolerance": 0.01});
        assert_eq!(wrong(None, &[0x401e_0000], bytes), [0]);
    }
}
