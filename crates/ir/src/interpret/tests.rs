use super::{Binding, Bindings, Image, Settings, codec, dispatch};
use crate::interface::{
    BuiltIn, Filter, Format, Resource, ResourceKind, SamplerState, Space, Texture,
};
use crate::{
    BarrierScope, Builder, ErrorKind, Flags, Interface, Op, Place, Result, Routine,
    TextureOperands, Type, Value,
};

const THREADS: u32 = 8;

/// What `body` gives in each thread of one workgroup.
fn results(
    wave_size: u32,
    mut bindings: Bindings,
    body: impl Fn(&mut Builder, Value) -> Value,
) -> Result<Vec<u32>> {
    let mut builder = Builder::default();
    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([THREADS, 1, 1]);
    builder.interface.modes.wave_size = Some(wave_size);
    let output = Resource::new("output", ResourceKind::StorageBuffer { stride: None });
    let output = builder.add_resource(Resource { writable: true, ..output });
    let thread = builder.built_in(BuiltIn::LocalIndex, 0);
    let result = body(&mut builder, thread);
    let offset = builder.binary_with(Op::Mul, thread, 4);
    builder.store(Place::new(output, offset), &[result]);
    let shader = builder.finish()?;
    crate::verify(&shader)?;
    let output = bindings.bind_words("output", &[0; THREADS as usize]);
    dispatch(
        &shader,
        &mut bindings,
        [1; 3],
        &Settings { step_limit: 100_000, ..Settings::default() },
    )?;
    Ok(bindings.words(output))
}

static COLLATZ_STEP: Routine = Routine {
    name: "collatz_step",
    parameters: &[Type::B32],
    results: &[Type::B32],
    body: |builder, parameters| {
        let low_bit = builder.binary_with(Op::And, parameters[0], 1);
        let is_even = builder.is_zero(low_bit);
        builder.when(is_even, |builder| {
            let half = builder.binary_with(Op::UShr, parameters[0], 1);
            builder.return_values(&[half]);
        });
        let triple = builder.binary_with(Op::Mul, parameters[0], 3);
        let next = builder.binary_with(Op::Add, triple, 1);
        builder.return_values(&[next]);
    },
};

#[test]
fn lanes_part_in_loops_and_routines_and_meet_again() {
    let steps_to_one = |builder: &mut Builder, thread| {
        let (start, zero) = (builder.binary_with(Op::Add, thread, 1), builder.u32(0));
        let (number, steps) = (builder.variable(start), builder.variable(zero));
        let label = builder.begin_loop();
        let (current, count) = (builder.get(number), builder.get(steps));
        let is_done = builder.binary_with(Op::Equal, current, 1);
        builder.break_if(label, is_done);
        let [next] = builder.call(&COLLATZ_STEP, &[current]);
        let count = builder.binary_with(Op::Add, count, 1);
        builder.set(number, next);
        builder.set(steps, count);
        builder.end_loop();
        builder.get(steps)
    };
    for wave_size in [1, 4, 128] {
        let steps = results(wave_size, Bindings::default(), steps_to_one).unwrap();
        assert_eq!(steps, [0, 1, 7, 2, 5, 8, 16, 3]);
    }
}

#[test]
fn a_missing_barrier_shows() {
    let reversed = |has_barrier: bool| {
        results(4, Bindings::default(), |builder, thread| {
            let memory = ResourceKind::Memory { space: Space::Workgroup, size: 4 * THREADS };
            let memory = builder.add_resource(Resource::new("memory", memory));
            let own = builder.binary_with(Op::Mul, thread, 4);
            builder.store(Place::new(memory, own), &[thread]);
            if has_barrier {
                builder.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY);
            }
            let other = builder.binary_with(Op::Xor, own, 28);
            builder.load(Place::new(memory, other), Type::B32)
        })
    };
    assert_eq!(reversed(true).unwrap(), [7, 6, 5, 4, 3, 2, 1, 0]);
    assert_eq!(reversed(false).unwrap()[0], super::PATTERN as u32);
}

#[test]
fn a_scan_takes_only_the_active_lanes_of_its_wave() {
    let sums = results(4, Bindings::default(), |builder, thread| {
        let (sum, takes_part) =
            (builder.variable(thread), builder.binary_with(Op::NotEqual, thread, 5));
        builder.when(takes_part, |builder| {
            let before = builder.reduce(Op::ExclusiveScan, Op::Add, thread);
            builder.set(sum, before);
        });
        builder.get(sum)
    });
    assert_eq!(sums.unwrap(), [0, 0, 1, 3, 0, 5, 4, 10]);
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let endless = results(1, Bindings::default(), |builder, thread| {
        let label = builder.begin_loop();
        let is_first = builder.is_zero(thread);
        builder.break_if(label, is_first);
        builder.end_loop();
        thread
    });
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_linear_sampler_blends_between_texel_centres() {
    let mut bindings = Bindings::default();
    let texels = [0.0_f32, 8.0].iter().flat_map(|texel| texel.to_le_bytes()).collect();
    bindings.bind_image("texture", Image::new(Format::R32Float, [2, 1, 1]), texels);
    bindings.bind(
        "sampler",
        Binding::Sampler(SamplerState { magnify: Filter::Linear, ..SamplerState::default() }),
    );
    let samples = results(1, bindings, |builder, thread| {
        let texture = builder
            .add_resource(Resource::new("texture", ResourceKind::Texture(Texture::default())));
        let sampler = builder
            .add_resource(Resource::new("sampler", ResourceKind::Sampler { is_comparison: false }));
        let (position, eighth) =
            (builder.convert(Op::UnsignedToF, Type::B32, thread), builder.f32(0.125));
        let coordinates = [builder.binary(Op::FMul, position, eighth), eighth, Value::NONE];
        let operands =
            TextureOperands { coordinates, level: builder.f32(0.0), ..TextureOperands::default() };
        let color = builder.texture(Op::Sample, texture, sampler.0, Flags::NONE, &operands);
        builder.extract(color, 0)
    });
    assert_eq!(samples.unwrap(), [0.0, 0.0, 0.0, 2.0, 4.0, 6.0, 8.0, 8.0].map(f32::to_bits));
}

#[test]
fn texels_have_the_bits_that_the_specifications_give() {
    let cases: [(Format, [f32; 4], &[u8]); 5] = [
        (Format::Bgra8Unorm, [1.0, 0.2, 0.0, 0.4], &[0, 51, 255, 102]),
        (Format::Rg8Snorm, [-1.0, 1.0, 0.0, 1.0], &[0x81, 0x7f]),
        (Format::B5g6r5Unorm, [1.0, 0.0, 0.0, 1.0], &[0, 0xf8]),
        (Format::R16Float, [-2.0, 0.0, 0.0, 1.0], &[0, 0xc0]),
        (Format::Rg11b10Ufloat, [1.0, 65024.0, 0.5, 1.0], &0x703d_fbc0_u32.to_le_bytes()),
    ];
    for (format, channels, bytes) in cases {
        let (channels, mut encoded) = (channels.map(f32::to_bits), vec![0; bytes.len()]);
        codec::encode(format.layout(), channels, &mut encoded);
        assert_eq!(encoded, bytes, "{format:?}");
        assert_eq!(codec::decode(format.layout(), bytes), channels, "{format:?}");
    }
}
