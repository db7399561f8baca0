//! Constexpr samplers: 64 bits of state in a global, which become a binding that reflection describes.

use std::ops::Range;

use shadelift_ir::interface::{
    AddressMode, BorderColor, Comparison, Filter, Resource, ResourceKind, Role, SamplerState,
};
use shadelift_ir::{Error, Op, Result, Type, float};

use crate::lift::memory::{Root, RootKind};
use crate::llvm::low_bits;

const ADDRESS: [Range<u32>; 3] = [0..3, 3..6, 6..9];
const MAGNIFY: Range<u32> = 9..11;
const MINIFY: Range<u32> = 11..13;
const MIP: Range<u32> = 13..15;
const IN_PIXELS: Range<u32> = 15..16;
const COMPARE: Range<u32> = 16..20;
const ANISOTROPY: Range<u32> = 20..24;
const MIN_LEVEL: Range<u32> = 24..40;
const MAX_LEVEL: Range<u32> = 40..56;
const BORDER: Range<u32> = 56..58;
const REDUCTION: Range<u32> = 58..60;

/// The first is "clamp to zero", which is a transparent black border.
const ADDRESS_MODES: [AddressMode; 5] = [
    AddressMode::Border,
    AddressMode::Clamp,
    AddressMode::Repeat,
    AddressMode::Mirror,
    AddressMode::Border,
];
const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
const MIP_FILTERS: [Option<Filter>; 3] = [None, Some(Filter::Nearest), Some(Filter::Linear)];
const BORDERS: [BorderColor; 3] =
    [BorderColor::TransparentBlack, BorderColor::OpaqueBlack, BorderColor::OpaqueWhite];
const COMPARISONS: [Comparison; 9] = [
    Comparison::Never,
    Comparison::Less,
    Comparison::LessEqual,
    Comparison::Greater,
    Comparison::GreaterEqual,
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::Always,
    Comparison::Never,
];

const REDUCTIONS: [Option<Op>; 3] = [None, Some(Op::FMin), Some(Op::FMax)];

/// A sampler that gives the least or greatest texel of its footprint, and not their weighted mean.
#[derive(Clone, Copy)]
pub(in crate::lift) struct Reduction {
    pub op: Op,
    /// What decides the footprint. The sampler that is bound takes single texels.
    pub state: SamplerState,
}

fn field(bits: u64, range: Range<u32>) -> u64 {
    low_bits(bits >> range.start, range.len() as u32)
}

fn choice<T: Copy>(bits: u64, range: Range<u32>, table: &[T]) -> Result<T> {
    let choice = table.get(field(bits, range) as usize).copied();
    choice.ok_or_else(|| {
        Error::unsupported(format!("the sampler state {bits:#x} has a setting that no host has"))
    })
}

/// The root for the module's `number`th constexpr sampler.
pub(in crate::lift) fn static_sampler(bits: u64, number: usize) -> Result<Root<'static>> {
    let mut state = SamplerState::default();
    for (mode, range) in state.address.iter_mut().zip(ADDRESS) {
        *mode = choice(bits, range, &ADDRESS_MODES)?;
    }
    state.magnify = choice(bits, MAGNIFY, &FILTERS)?;
    state.minify = choice(bits, MINIFY, &FILTERS)?;
    state.mip = choice(bits, MIP, &MIP_FILTERS)?;
    state.compare = Some(choice(bits, COMPARE, &COMPARISONS)?);
    state.border = choice(bits, BORDER, &BORDERS)?;
    state.max_anisotropy = field(bits, ANISOTROPY) as u32 + 1;
    let level =
        |range| (float::decode(Type::B16, field(bits, range)) as f32).max(0.0).min(state.max_level);
    (state.min_level, state.max_level) = (level(MIN_LEVEL), level(MAX_LEVEL));
    let blends =
        [Some(state.magnify), Some(state.minify), state.mip].contains(&Some(Filter::Linear));
    let reduction =
        choice(bits, REDUCTION, &REDUCTIONS)?.filter(|_| blends).map(|op| Reduction { op, state });
    if reduction.is_some() {
        (state.magnify, state.minify, state.max_anisotropy) = (Filter::Nearest, Filter::Nearest, 1);
        state.mip = state.mip.and(Some(Filter::Nearest));
        (state.min_level, state.max_level) = (state.min_level.floor(), state.max_level.ceil());
    }
    let resource = Resource::new(
        format!("static_sampler{number}"),
        ResourceKind::Sampler { is_comparison: false },
    );
    Ok(Root::new(
        RootKind::Sampler { in_pixels: field(bits, IN_PIXELS) != 0, reduction },
        Resource { role: Role::StaticSampler(state), ..resource },
    ))
}
