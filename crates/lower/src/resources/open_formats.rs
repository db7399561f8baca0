//! Typed buffers whose format neither the source nor the options give.
//!
//! A storage buffer has no format for the API to check, so a guess would go unnoticed. Instead an override
//! with no default picks among every format of whole words, and the driver drops the code of the others.

use shadelift_ir::interface::{Format, Layout, Number, Override, OverrideSource, Register, Scalar};
use shadelift_ir::{Builder, Instruction, Interface, Op, ResourceId, Routine, Type, Value, texel};

type Words = [Value; 4];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OpenFormat {
    /// The position of its override.
    position: u32,
    scalar: Scalar,
}

fn choices(scalar: Scalar) -> Vec<Format> {
    let fits = |format: &Format| {
        let layout = format.layout();
        layout.scalar() == scalar
            && layout.bytes() >= 4
            && layout.number != Number::Srgb
            && !format.is_depth()
    };
    Format::ALL.iter().copied().filter(fits).collect()
}

/// The body of a routine that takes the choice and four words, and gives four.
fn convert(
    builder: &mut Builder,
    parameters: &[Value],
    scalar: Scalar,
    codec: fn(&mut Builder, Layout, Words) -> Words,
) {
    let (formats, words) = (choices(scalar), std::array::from_fn(|word| parameters[word + 1]));
    let results = words.map(|word| builder.variable(word));
    builder.dispatch(parameters[0], formats.len() as u32, &mut |builder, choice| {
        let converted = codec(builder, formats[choice as usize].layout(), words);
        results.into_iter().zip(converted).for_each(|(result, word)| builder.set(result, word));
    });
    let results = results.map(|result| builder.get(result));
    builder.return_values(&results);
}

macro_rules! routines {
    ($codec:ident) => {
        [
            routines!($codec, Float, "float"),
            routines!($codec, Sint, "sint"),
            routines!($codec, Uint, "uint"),
        ]
    };
    ($codec:ident, $scalar:ident, $name:literal) => {
        Routine {
            name: concat!(stringify!($codec), "_", $name, "_texel"),
            parameters: &[Type::B32; 5],
            results: &[Type::B32; 4],
            body: |builder, parameters| {
                convert(builder, parameters, Scalar::$scalar, texel::$codec)
            },
        }
    };
}

/// In the order of [`Scalar`].
static DECODERS: [Routine; 3] = routines!(decode);
static ENCODERS: [Routine; 3] = routines!(encode);

impl OpenFormat {
    pub fn declare(
        interface: &mut Interface,
        id: ResourceId,
        register: Register,
        scalar: Scalar,
    ) -> Self {
        let scalar = if scalar == Scalar::Bool { Scalar::Uint } else { scalar };
        let name = format!("{}_format", interface[id].name);
        let mut choice = Override::new(OverrideSource::Format(register), name, 0);
        (choice.required, choice.formats) = (true, choices(scalar));
        interface.overrides.push(choice);
        Self { position: interface.overrides.len() as u32 - 1, scalar }
    }

    fn choice(self, builder: &mut Builder) -> Value {
        builder.emit(Instruction::new(Op::Override, Type::B32).with_immediate(self.position), &[])
    }

    /// The words of a texel, looked up in a number that has two bits for each format.
    pub fn words(self, builder: &mut Builder) -> Value {
        let formats = choices(self.scalar);
        let table =
            formats.iter().rev().fold(0, |table, it| table << 2 | (it.layout().bytes() / 4 - 1));
        let (table, choice) = (builder.u32(table), self.choice(builder));
        let choice = builder.binary_with(Op::UMin, choice, formats.len() as u64 - 1);
        let shift = builder.add(choice, choice);
        let shifted = builder.binary(Op::UShr, table, shift);
        let fewer = builder.bits(shifted, 0, 2);
        builder.binary_with(Op::Add, fewer, 1)
    }

    pub fn decode(self, builder: &mut Builder, words: Words) -> Words {
        self.call(builder, &DECODERS, words)
    }

    pub fn encode(self, builder: &mut Builder, channels: Words) -> Words {
        self.call(builder, &ENCODERS, channels)
    }

    fn call(self, builder: &mut Builder, routines: &'static [Routine; 3], words: Words) -> Words {
        let [x, y, z, w] = words.map(|word| word.present().unwrap_or_else(|| builder.u32(0)));
        let choice = self.choice(builder);
        builder.call(&routines[self.scalar as usize], &[choice, x, y, z, w])
    }
}
