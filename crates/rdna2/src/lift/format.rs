//! Formatted buffer accesses. With a constant format only its own code is emitted.

use shadelift_ir::interface::{Layout, Number, Scalar};
use shadelift_ir::{Builder, Flags, Op, Routine, Type as Width, Value, texel};

use super::access::{Data, Location, NO_DATA, choose};
use crate::opcodes::{Part, Type};
use crate::resources::descriptor::IDENTITY_SELECTS;
use crate::semantics::{any_set, half, join_halves};

const NUMBERS: [Number; 7] = [
    Number::Unorm,
    Number::Snorm,
    Number::Uscaled,
    Number::Sscaled,
    Number::Uint,
    Number::Sint,
    Number::Float,
];
const ALL: std::ops::Range<usize> = 0..7;
const NO_FLOAT: std::ops::Range<usize> = 0..6;
const WORDS: std::ops::Range<usize> = 4..7;

/// The formats from number 1: channel widths from bit 0, each with a range of [`NUMBERS`].
const FORMATS: [([u8; 4], std::ops::Range<usize>); 14] = [
    ([8, 0, 0, 0], NO_FLOAT),
    ([16, 0, 0, 0], ALL),
    ([8, 8, 0, 0], NO_FLOAT),
    ([32, 0, 0, 0], WORDS),
    ([16, 16, 0, 0], ALL),
    ([11, 11, 10, 0], ALL),
    ([10, 11, 11, 0], ALL),
    ([2, 10, 10, 10], NO_FLOAT),
    ([10, 10, 10, 2], NO_FLOAT),
    ([8, 8, 8, 8], NO_FLOAT),
    ([32, 32, 0, 0], WORDS),
    ([16, 16, 16, 16], ALL),
    ([32, 32, 32, 0], WORDS),
    ([32, 32, 32, 32], WORDS),
];
const LAST_FORMAT: u32 = 77;

/// A channel select from this value up names a channel. Below it, 1 is one and the others are zero.
pub(super) const FIRST_CHANNEL: u64 = 4;

pub(super) fn layout(number: u32) -> Option<Layout> {
    let mut layouts = FORMATS.into_iter().flat_map(|(bits, numbers)| {
        NUMBERS[numbers].iter().map(move |&number| Layout { bits, number, is_bgr: false })
    });
    layouts.nth(number.checked_sub(1)? as usize)
}

pub(crate) fn buffer_format_bytes(number: u32) -> Option<u32> {
    layout(number).map(|layout| layout.bytes())
}

/// The selects of an instruction with its own format: each channel in its place, and zero for those it lacks.
pub(super) fn own_selects(number: u32) -> u32 {
    let channels = layout(number).map_or(0, |layout| layout.channels());
    IDENTITY_SELECTS & ((1 << (3 * channels)) - 1)
}

/// Something that depends on the format. It gives zeros for a number that is no format.
struct Codec {
    for_layout: fn(&mut Builder, Layout, Data) -> Data,
    /// The same for a format that is known only as the shader runs.
    routine: Routine,
}

macro_rules! codec {
    ($name:ident, $routine:literal, $for_layout:expr) => {
        static $name: Codec = Codec {
            for_layout: $for_layout,
            routine: Routine {
                name: $routine,
                parameters: &[Width::B32; 5],
                results: &[Width::B32; 4],
                body: |builder, parameters| $name.build_routine(builder, parameters),
            },
        };
    };
}

codec!(DECODE, "decode_buffer_format", texel::decode);
codec!(ENCODE, "encode_buffer_format", texel::encode);
codec!(DESCRIBE, "describe_buffer_format", |builder, layout, _| {
    let (is_integer, is_signed) = (texel::is_integer(layout.number), layout.number == Number::Sint);
    let one = if is_integer { 1 } else { 1f32.to_bits() };
    [layout.bytes(), one, is_integer.into(), is_signed.into()].map(|word| builder.u32(word))
});

impl Codec {
    fn apply(&'static self, builder: &mut Builder, format: Value, words: Data) -> Data {
        let words = words.map(|word| word.present().unwrap_or_else(|| builder.u32(0)));
        match builder.as_constant(format) {
            Some(number) => self.for_number(builder, number as u32, words),
            None => builder.call(&self.routine, &[format, words[0], words[1], words[2], words[3]]),
        }
    }

    fn for_number(&self, builder: &mut Builder, number: u32, words: Data) -> Data {
        match layout(number) {
            Some(layout) => (self.for_layout)(builder, layout, words),
            None => [builder.u32(0); 4],
        }
    }

    fn build_routine(&self, builder: &mut Builder, parameters: &[Value]) {
        builder.float_flags = Flags::KEEP_NAN;
        let words = [1, 2, 3, 4].map(|index| parameters[index]);
        builder.dispatch(parameters[0], LAST_FORMAT + 2, &mut |builder, number| {
            let results = self.for_number(builder, number, words);
            builder.return_values(&results);
        });
    }
}

/// A format's number, and three bits for each channel that say where it comes from.
pub(super) struct Format {
    pub(super) number: Value,
    pub(super) selects: Value,
}

impl Format {
    /// The registers for `count` channels.
    pub(super) fn load(
        &self,
        builder: &mut Builder,
        location: &Location,
        count: u8,
        part: Part,
    ) -> Data {
        let [bytes, one, is_integer, _] = DESCRIBE.apply(builder, self.number, NO_DATA);
        let fits = location.has_room(builder, bytes);
        let steered = location.steered(builder, fits);
        let words = by_size(builder, bytes, &steered.unwrap_or(*location), |builder, at, kind| {
            at.load(builder, kind)
        });
        // In every format, a channel that is stored as zeros is zero.
        let is_zeroed = steered.is_some() && builder.as_constant(self.number).is_some();
        let channels = DECODE.apply(builder, self.number, words).map(|channel| {
            let is_stored = builder.as_constant(channel).is_none();
            if is_zeroed && is_stored { channel } else { builder.keep_if(fits, channel) }
        });
        let mut results = NO_DATA;
        for (index, result) in (0..count).zip(&mut results) {
            *result = selected_channel(builder, self.selects, index.into(), channels, one);
        }
        if part == Part::Whole {
            return results;
        }
        let is_integer = builder.is_not_zero(is_integer);
        let halves = results.map(|result| {
            let result = result.present()?;
            let (integer, float) = (
                builder.resize(Width::B16, result),
                builder.convert(Op::FConvert, Width::B16, result),
            );
            Some(builder.select(is_integer, integer, float))
        });
        let [low, high] = [0, 2].map(|first| match (halves[first], halves[first + 1]) {
            (Some(low), Some(high)) => join_halves(builder, low, high),
            (low, _) => low.map_or(Value::NONE, |low| builder.resize(Width::B32, low)),
        });
        [low, high, Value::NONE, Value::NONE]
    }

    /// Stores `count` channels from `registers`. The format's other channels become zero.
    pub(super) fn store(
        &self,
        builder: &mut Builder,
        location: &Location,
        count: u8,
        part: Part,
        registers: Data,
    ) {
        let [bytes, _, is_integer, is_signed] = DESCRIBE.apply(builder, self.number, NO_DATA);
        let [is_integer, is_signed] = [is_integer, is_signed].map(|flag| any_set(builder, flag, 1));
        let mut given = NO_DATA;
        for (index, value) in given.iter_mut().enumerate().take(count.into()) {
            *value = if part == Part::Whole {
                registers[index]
            } else {
                let half =
                    half(builder, registers[index / 2], index % 2 == 1 || part == Part::High);
                let (signed, unsigned) =
                    (builder.resize_signed(Width::B32, half), builder.resize(Width::B32, half));
                let (integer, float) = (
                    builder.select(is_signed, signed, unsigned),
                    builder.convert(Op::FConvert, Width::B32, half),
                );
                builder.select(is_integer, integer, float)
            };
        }
        let channels = stored_channels(builder, self.selects, given);
        let (words, fits) =
            (ENCODE.apply(builder, self.number, channels), location.has_room(builder, bytes));
        let steered = location.steered(builder, fits);
        let runs = if steered.is_some() { builder.bool(true) } else { fits };
        builder.when(runs, |builder| {
            by_size(builder, bytes, &steered.unwrap_or(*location), |builder, location, kind| {
                location.store(builder, kind, words);
                NO_DATA
            })
        });
    }
}

/// Runs `access` with the type that has `bytes` bytes. A texel is checked whole, so not here.
fn by_size(
    builder: &mut Builder,
    bytes: Value,
    location: &Location,
    access: impl Fn(&mut Builder, &Location, Type) -> Data,
) -> Data {
    let location = Location { room: Value::NONE, ..*location };
    [Type::U8, Type::U16, Type::U32, Type::U64, Type::B96, Type::B128].into_iter().fold(
        NO_DATA,
        |others, kind| {
            let is_it = builder.binary_with(Op::Equal, bytes, (kind.bits() / 8).into());
            choose(builder, is_it, |builder| access(builder, &location, kind), |_| others)
        },
    )
}

/// What the program sees as `channel`, of the channels that are stored.
pub(super) fn selected_channel(
    builder: &mut Builder,
    selects: Value,
    channel: u32,
    stored: Data,
    one: Value,
) -> Value {
    let select = builder.bits(selects, 3 * channel, 3);
    let is_one = builder.binary_with(Op::Equal, select, 1);
    (FIRST_CHANNEL..).zip(stored).fold(builder.keep_if(is_one, one), |others, (number, value)| {
        let is_it = builder.binary_with(Op::Equal, select, number);
        builder.select(is_it, value, others)
    })
}

/// Puts each channel that is given where its select reads from. The others are zero.
pub(super) fn stored_channels(builder: &mut Builder, selects: Value, given: Data) -> Data {
    let mut stored = [builder.u32(0); 4];
    for (channel, value) in given.into_iter().enumerate().rev().filter(|(_, value)| value.is_some())
    {
        let select = builder.bits(selects, 3 * channel as u32, 3);
        for (number, place) in (FIRST_CHANNEL..).zip(&mut stored) {
            let is_it = builder.binary_with(Op::Equal, select, number);
            *place = builder.select(is_it, value, *place);
        }
    }
    stored
}

/// Images have the formats of buffers, and more. Blocks, shared exponents and depth with stencil have no layout.
pub(crate) fn image_layout(number: u32) -> Option<Layout> {
    let (bits, number) = match number {
        128 => ([8, 0, 0, 0], Number::Srgb),
        129 => ([8, 8, 0, 0], Number::Srgb),
        130 => ([8, 8, 8, 8], Number::Srgb),
        133 => ([5, 6, 5, 0], Number::Unorm),
        134 => ([5, 5, 5, 1], Number::Unorm),
        135 => ([1, 5, 5, 5], Number::Unorm),
        136 => ([4, 4, 4, 4], Number::Unorm),
        137 => ([4, 4, 0, 0], Number::Unorm),
        _ => return layout(number),
    };
    Some(Layout { bits, number, is_bgr: false })
}

/// What a program reads from an image of this format.
pub(crate) fn image_scalar(number: u32) -> Scalar {
    const OTHER_UINT: [u32; 5] = [142, 144, 145, 149, 153];
    match image_layout(number) {
        Some(layout) => layout.scalar(),
        None if OTHER_UINT.contains(&number) => Scalar::Uint,
        None => Scalar::Float,
    }
}
