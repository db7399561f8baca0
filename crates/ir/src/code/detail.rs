//! The small structures that some operations keep in their immediate or spread over their operands.

use super::{Op, Type, Value, float};

/// The shape of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// Components that follow one another in memory: 1 to 4.
    pub count: u8,
    /// A power of two, up to 16. Bits of the offset below it are ignored.
    pub alignment: u8,
}

impl Access {
    pub const fn detail(self) -> u16 {
        u16::from_le_bytes([self.count, self.alignment])
    }

    pub const fn from_detail(detail: u16) -> Self {
        let [count, alignment] = detail.to_le_bytes();
        Self { count, alignment }
    }
}

/// What an atomic operation writes, given the old value, the operand and, for some, a comparand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    /// Writes nothing, and has no operand.
    Load,
    /// Writes the operand, and gives no result.
    Store,
    Exchange,
    /// Writes the operand if the old value equals the comparand. It never fails spuriously.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    /// `old >= operand ? 0 : old + 1`
    IncrementWrap,
    /// `old == 0 || old > operand ? operand : old - 1`
    DecrementWrap,
    /// `old >= operand ? old - operand : 0`
    SubSaturate,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    pub const ALL: [Self; 19] = [
        Self::Load,
        Self::Store,
        Self::Exchange,
        Self::CompareExchange,
        Self::Add,
        Self::Sub,
        Self::And,
        Self::Or,
        Self::Xor,
        Self::UMin,
        Self::UMax,
        Self::SMin,
        Self::SMax,
        Self::IncrementWrap,
        Self::DecrementWrap,
        Self::SubSaturate,
        Self::FAdd,
        Self::FMin,
        Self::FMax,
    ];

    /// The inverse of `op as u16`. The verifier rejects any other detail.
    pub fn from_detail(detail: u16) -> Self {
        Self::ALL[usize::from(detail)]
    }

    /// How many of the operand and the comparand it takes.
    pub fn operand_count(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }

    /// The operation that combines the old value with the operand, where one does.
    pub fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::SMin => Op::SMin,
            Self::SMax => Op::SMax,
            Self::FAdd => Op::FAdd,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
            _ => return None,
        })
    }
}

/// What a barrier waits for, and which writes it makes visible. A set of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarrierScope(pub u32);

impl BarrierScope {
    /// Waits for every invocation of the workgroup (or patch) that has not returned.
    pub const WORKGROUP: Self = Self(1);
    /// Waits for the active lanes of the wave.
    pub const WAVE: Self = Self(1 << 1);
    /// Orders accesses to workgroup memory.
    pub const SHARED_MEMORY: Self = Self(1 << 2);
    /// Orders accesses to buffers and textures, within the workgroup.
    pub const RESOURCES: Self = Self(1 << 3);
    /// With [`Self::RESOURCES`]: orders them for the whole device.
    pub const DEVICE: Self = Self(1 << 4);

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for BarrierScope {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The operation of a reduction or scan over a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction(pub Op);

impl Reduction {
    pub fn from_immediate(immediate: u32) -> Option<Self> {
        let reduction = Self(*Op::ALL.get(immediate as usize)?);
        reduction.identity(Type::B32).map(|_| reduction)
    }

    /// The value that changes nothing, or `None` if the operation cannot reduce.
    pub fn identity(self, ty: Type) -> Option<u64> {
        Some(match self.0 {
            Op::Add | Op::Or | Op::Xor | Op::UMax | Op::FAdd => 0,
            Op::Mul => 1,
            Op::And | Op::UMin => ty.mask(),
            Op::SMin => ty.mask() >> 1,
            Op::SMax => ty.sign_bit(),
            Op::FMul => float::encode(ty, 1.0),
            Op::FMin => float::encode(ty, f64::INFINITY),
            Op::FMax => float::encode(ty, f64::NEG_INFINITY),
            _ => return None,
        })
    }
}

/// The operands of every texture operation, each 32 bits wide. Those left out are [`Value::NONE`].
///
/// Coordinates, layer and level are floats for `sample`, `gather` and `query_lod`, and integers elsewhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureOperands {
    /// Which texture of an array of bindings.
    pub texture_index: Value,
    /// As many as the dimension has: three for a cube, none for an attachment.
    pub coordinates: [Value; 3],
    /// The layer of an arrayed texture. A float rounds to nearest even and is clamped.
    pub layer: Value,
    /// An explicit mip level. `sample` with neither this nor gradients takes derivatives.
    pub level: Value,
    /// Which sampler of an array of bindings.
    pub sampler_index: Value,
    /// The depth to compare with.
    pub reference: Value,
    pub bias: Value,
    pub minimum_level: Value,
    /// Which sample of a multisampled texture; for `gather`, which channel, as a constant.
    pub sample: Value,
    /// What `texel_store` writes; the operand and the comparand of `texel_atomic`.
    pub data: [Value; 4],
    /// Signed offsets in texels: one for each coordinate, or none.
    pub offsets: [Value; 3],
    pub gradient_x: [Value; 3],
    pub gradient_y: [Value; 3],
}

impl TextureOperands {
    /// The length of a full operand list. An instruction leaves out the absent ones at its end.
    pub const COUNT: usize = 24;
    /// The position of `sampler_index` in it.
    pub const SAMPLER_INDEX: usize = 6;

    pub fn from_operands(operands: &[Value]) -> Self {
        let at = |position: usize| operands.get(position).copied().unwrap_or_default();
        let three = |first: usize| [at(first), at(first + 1), at(first + 2)];
        Self {
            texture_index: at(0),
            coordinates: three(1),
            layer: at(4),
            level: at(5),
            sampler_index: at(6),
            reference: at(7),
            bias: at(8),
            minimum_level: at(9),
            sample: at(10),
            data: [at(11), at(12), at(13), at(14)],
            offsets: three(15),
            gradient_x: three(18),
            gradient_y: three(21),
        }
    }

    pub fn to_operands(&self) -> [Value; Self::COUNT] {
        let mut operands = [Value::NONE; Self::COUNT];
        operands[0] = self.texture_index;
        operands[1..4].copy_from_slice(&self.coordinates);
        operands[4..7].copy_from_slice(&[self.layer, self.level, self.sampler_index]);
        operands[7..11].copy_from_slice(&[
            self.reference,
            self.bias,
            self.minimum_level,
            self.sample,
        ]);
        operands[11..15].copy_from_slice(&self.data);
        operands[15..18].copy_from_slice(&self.offsets);
        operands[18..21].copy_from_slice(&self.gradient_x);
        operands[21..24].copy_from_slice(&self.gradient_y);
        operands
    }

    /// Whether `sample` with these operands finds its level from derivatives.
    pub fn has_implicit_level(&self) -> bool {
        self.level.is_none() && self.gradient_x[0].is_none()
    }
}
