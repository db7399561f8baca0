//! The operation table. One row gives an operation's name, signature, effect and meaning, and the
//! printer, parser, verifier, folder and interpreter all read it.
//!
//! Every operation is total. Where a host's own instruction is not, lowering adds the guard.

use std::cmp::Ordering;

use super::{Flags, OpSet, Type};

/// The operands and result of an operation. `T` is one type throughout a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// `(T) -> T`
    Unary,
    /// `(T, T) -> T`
    Binary,
    /// `(T, T) -> T`, in either order.
    Commutative,
    /// `(T, T, T) -> T`
    Ternary,
    /// `(T, T, T, T) -> T`
    Quaternary,
    /// `(T, b32) -> T`
    Shift,
    /// `(T, T) -> b1`
    Compare,
    /// `(T) -> b32`
    Count,
    /// `(T) -> U`
    Convert,
    /// The row's comment gives the operands. The result is one value, or none.
    Special,
    /// The row's comment gives the operands. The result is a tuple, which only `extract` reads.
    Tuple,
}

/// How an operation reads or writes bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    Integer,
    Float,
    /// The bits only pass through, or the class depends on a resource or varying.
    #[default]
    Any,
}

/// What an operation does beside giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: equal instructions are merged, and unused ones dropped.
    Pure,
    /// It reads what may change. It is dropped if unused, and merged only if its resource is read-only.
    Reads,
    /// It depends on which invocations run it together. It is dropped if unused, and only a shuffle is merged.
    Convergent,
    /// It always stays.
    Writes,
    /// It is part of control flow, which only the builder's own methods make.
    Control,
}

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Definition {
    pub name: &'static str,
    pub signature: Signature,
    pub operand_class: Class,
    pub result_class: Class,
    pub effect: Effect,
    meaning: Option<fn(&Inputs) -> u64>,
}

/// What a row's meaning is given.
#[derive(Clone, Copy)]
pub(super) struct Inputs {
    pub bits: [u64; 4],
    /// The type of the first operand.
    pub source: Type,
    pub result: Type,
    pub flags: Flags,
}

/// The result of `op` on constants, or `None` if it depends on more than its operands.
///
/// `source` is the type of the first operand. Operands and result are zero-extended.
#[inline]
pub fn evaluate(op: Op, source: Type, result: Type, flags: Flags, bits: [u64; 4]) -> Option<u64> {
    let meaning = op.definition().meaning?;
    Some(meaning(&Inputs { bits, source, result, flags }) & result.mask())
}

macro_rules! operations {
    (@meaning) => { None };
    (@meaning $meaning:expr) => { Some($meaning) };
    ($(
        $(#[$comment:meta])*
        $variant:ident $name:literal $signature:ident $operands:ident -> $result:ident $effect:ident $(= $meaning:expr)?;
    )*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op { $($(#[$comment])* $variant,)* }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }

        impl OpSet {
            /// The operations with the signature `Commutative`.
            pub const COMMUTATIVE: Self = {
                let mut set = Self::EMPTY;
                $(if matches!(Signature::$signature, Signature::Commutative) { set.insert(Op::$variant) })*
                set
            };
        }

        static DEFINITIONS: [Definition; Op::ALL.len()] = [$(Definition {
            name: $name,
            signature: Signature::$signature,
            operand_class: Class::$operands,
            result_class: Class::$result,
            effect: Effect::$effect,
            meaning: operations!(@meaning $($meaning)?),
        },)*];
    };
}

operations! {
    // Integers. Of these, 1-bit values take only `and`, `or`, `xor`, `not` and `select`.
    Add "add" Commutative Integer -> Integer Pure = |x| x.bits[0].wrapping_add(x.bits[1]);
    Sub "sub" Binary Integer -> Integer Pure = |x| x.bits[0].wrapping_sub(x.bits[1]);
    Mul "mul" Commutative Integer -> Integer Pure = |x| x.bits[0].wrapping_mul(x.bits[1]);
    UMulHigh "umul_high" Commutative Integer -> Integer Pure = Inputs::unsigned_high_product;
    SMulHigh "smul_high" Commutative Integer -> Integer Pure = Inputs::signed_high_product;
    /// Division by zero gives all ones, here and in the next three.
    UDiv "udiv" Binary Integer -> Integer Pure = |x| x.bits[0].checked_div(x.bits[1]).unwrap_or(u64::MAX);
    URem "urem" Binary Integer -> Integer Pure = |x| x.bits[0].checked_rem(x.bits[1]).unwrap_or(u64::MAX);
    /// Rounds toward zero, and wraps on overflow.
    SDiv "sdiv" Binary Integer -> Integer Pure = |x| x.signed_division(i64::wrapping_div);
    /// Takes the sign of the dividend.
    SRem "srem" Binary Integer -> Integer Pure = |x| x.signed_division(i64::wrapping_rem);
    And "and" Commutative Integer -> Integer Pure = |x| x.bits[0] & x.bits[1];
    Or "or" Commutative Integer -> Integer Pure = |x| x.bits[0] | x.bits[1];
    Xor "xor" Commutative Integer -> Integer Pure = |x| x.bits[0] ^ x.bits[1];
    Not "not" Unary Integer -> Integer Pure = |x| !x.bits[0];
    /// The amount is taken modulo the width, here and in the next two.
    Shl "shl" Shift Integer -> Integer Pure = |x| x.bits[0] << x.shift_amount();
    UShr "ushr" Shift Integer -> Integer Pure = |x| x.bits[0] >> x.shift_amount();
    SShr "sshr" Shift Integer -> Integer Pure = |x| (x.signed(0) >> x.shift_amount()) as u64;
    UMin "umin" Commutative Integer -> Integer Pure = |x| x.bits[0].min(x.bits[1]);
    UMax "umax" Commutative Integer -> Integer Pure = |x| x.bits[0].max(x.bits[1]);
    SMin "smin" Commutative Integer -> Integer Pure = |x| x.signed(0).min(x.signed(1)) as u64;
    SMax "smax" Commutative Integer -> Integer Pure = |x| x.signed(0).max(x.signed(1)) as u64;
    Equal "eq" Compare Integer -> Integer Pure = |x| u64::from(x.bits[0] == x.bits[1]);
    NotEqual "ne" Compare Integer -> Integer Pure = |x| u64::from(x.bits[0] != x.bits[1]);
    ULess "ult" Compare Integer -> Integer Pure = |x| u64::from(x.bits[0] < x.bits[1]);
    ULessEqual "ule" Compare Integer -> Integer Pure = |x| u64::from(x.bits[0] <= x.bits[1]);
    SLess "slt" Compare Integer -> Integer Pure = |x| u64::from(x.signed(0) < x.signed(1));
    SLessEqual "sle" Compare Integer -> Integer Pure = |x| u64::from(x.signed(0) <= x.signed(1));
    PopCount "pop_count" Count Integer -> Integer Pure = |x| u64::from(x.bits[0].count_ones());
    /// The index, from bit 0, of the highest one; all ones for zero.
    HighestBit "highest_bit" Count Integer -> Integer Pure = |x| x.bits[0].checked_ilog2().map_or(u64::MAX, u64::from);
    /// The index of the lowest one; all ones for zero.
    LowestBit "lowest_bit" Count Integer -> Integer Pure
        = |x| if x.bits[0] == 0 { u64::MAX } else { u64::from(x.bits[0].trailing_zeros()) };
    BitReverse "bit_reverse" Unary Integer -> Integer Pure = |x| x.bits[0].reverse_bits() >> (64 - x.source.bits());
    /// `(value, offset, count)`, 32 bits only. Offset and count use 5 bits, and a field ends at bit 31.
    UField "ufield" Ternary Integer -> Integer Pure = |x| x.field(x.bits[0] as i64, false);
    /// As `ufield`, extending the sign.
    SField "sfield" Ternary Integer -> Integer Pure = |x| x.field(x.signed(0), true);
    /// `(base, inserted, offset, count)`, with the rules of `ufield`.
    InsertField "insert_field" Quaternary Integer -> Integer Pure = Inputs::insert_field;
    /// `(condition: b1, if_true: T, if_false: T) -> T`
    Select "select" Special Any -> Any Pure = |x| if x.bits[0] == 0 { x.bits[2] } else { x.bits[1] };
    ZeroExtend "zero_extend" Convert Integer -> Integer Pure = |x| x.bits[0];
    SignExtend "sign_extend" Convert Integer -> Integer Pure = |x| x.signed(0) as u64;
    Truncate "truncate" Convert Integer -> Integer Pure = |x| x.bits[0];
    /// `(low: b32, high: b32) -> b64`
    Pack "pack" Special Integer -> Integer Pure = |x| x.bits[0] | x.bits[1] << 32;
    /// The upper half of a 64-bit value.
    High "high" Count Integer -> Integer Pure = |x| x.bits[0] >> 32;

    // Floats of 16, 32 and 64 bits. Results round to nearest even, and a NaN result is the default quiet NaN.
    FAdd "fadd" Commutative Float -> Float Pure = |x| x.rounded(x.float(0) + x.float(1));
    FSub "fsub" Binary Float -> Float Pure = |x| x.rounded(x.float(0) - x.float(1));
    FMul "fmul" Commutative Float -> Float Pure = |x| x.rounded(x.float(0) * x.float(1));
    FDiv "fdiv" Binary Float -> Float Pure = |x| x.rounded(x.float(0) / x.float(1));
    /// Rounds once. An unfused multiply-add is `fmul` and `fadd`.
    FFma "ffma" Ternary Float -> Float Pure = Inputs::fused_multiply_add;
    /// Changes only the sign bit, as does `fabs`.
    FNeg "fneg" Unary Float -> Float Pure = |x| x.bits[0] ^ x.source.sign_bit();
    FAbs "fabs" Unary Float -> Float Pure = |x| x.bits[0] & !x.source.sign_bit();
    /// Skips NaN, and puts -0 below +0, as does `fmax`.
    FMin "fmin" Commutative Float -> Float Pure = |x| x.extreme(Ordering::Less);
    FMax "fmax" Commutative Float -> Float Pure = |x| x.extreme(Ordering::Greater);
    /// Clamps to 0..=1. NaN gives 0.
    FSaturate "fsaturate" Unary Float -> Float Pure = Inputs::saturated;
    FFloor "ffloor" Unary Float -> Float Pure = |x| x.map(f64::floor);
    FCeil "fceil" Unary Float -> Float Pure = |x| x.map(f64::ceil);
    FTrunc "ftrunc" Unary Float -> Float Pure = |x| x.map(f64::trunc);
    FRoundEven "fround_even" Unary Float -> Float Pure = |x| x.map(f64::round_ties_even);
    /// `x - floor(x)`, kept below 1.
    FFract "ffract" Unary Float -> Float Pure = Inputs::fraction;
    FSqrt "fsqrt" Unary Float -> Float Pure = |x| x.map(f64::sqrt);
    /// A host approximates this and the next four, which exist at 16 and 32 bits only.
    FRsqrt "frsqrt" Unary Float -> Float Pure = |x| x.map(|number| 1.0 / number.sqrt());
    FExp2 "fexp2" Unary Float -> Float Pure = |x| x.map(f64::exp2);
    FLog2 "flog2" Unary Float -> Float Pure = |x| x.map(f64::log2);
    /// In radians. Hosts are accurate only from -pi to pi.
    FSin "fsin" Unary Float -> Float Pure = |x| x.map(f64::sin);
    FCos "fcos" Unary Float -> Float Pure = |x| x.map(f64::cos);
    /// False for NaN, as are `flt` and `fle`. The unordered comparisons are `not` of these.
    FEqual "feq" Compare Float -> Integer Pure = |x| u64::from(x.float(0) == x.float(1));
    FLess "flt" Compare Float -> Integer Pure = |x| u64::from(x.float(0) < x.float(1));
    FLessEqual "fle" Compare Float -> Integer Pure = |x| u64::from(x.float(0) <= x.float(1));
    /// Rounds toward zero and saturates, and NaN gives 0, as in `fto_unsigned`.
    FToSigned "fto_signed" Convert Float -> Integer Pure = |x| x.to_signed();
    FToUnsigned "fto_unsigned" Convert Float -> Integer Pure = |x| (x.float(0) as u64).min(x.result.mask());
    SignedToF "signed_tof" Convert Integer -> Float Pure = |x| x.integer_rounded(x.signed(0).into());
    UnsignedToF "unsigned_tof" Convert Integer -> Float Pure = |x| x.integer_rounded(x.bits[0].into());
    /// From one float width to another.
    FConvert "fconvert" Convert Float -> Float Pure = |x| x.map(|number| number);
    /// `(b32) -> b16`, rounding toward zero, so that only infinity gives infinity.
    FToHalfTowardZero "fto_half_toward_zero" Convert Float -> Float Pure = Inputs::half_toward_zero;

    // Control flow. The immediate is the index of the partner named; `Function` describes the rules.
    /// `(condition)`. Partner: its `else`.
    If "if" Special Any -> Any Control;
    /// Partner: its `end_if`.
    Else "else" Special Any -> Any Control;
    /// Partner: its `if`.
    EndIf "end_if" Special Any -> Any Control;
    /// Partner: its `end_loop`.
    Loop "loop" Special Any -> Any Control;
    /// Goes round again. Partner: its `loop`.
    EndLoop "end_loop" Special Any -> Any Control;
    /// Leaves the innermost loop, which is its partner.
    Break "break" Special Any -> Any Control;
    /// Starts the next round of the innermost loop, which is its partner.
    Continue "continue" Special Any -> Any Control;
    /// `(results...)`. The entry point has none.
    Return "return" Special Any -> Any Control;
    /// `(one value for each edge)`. It follows `loop`, `end_if` or `end_loop`, which is its partner.
    Phi "phi" Special Any -> Any Control;

    // Routines and tuples.
    /// The immediate is its position.
    Parameter "parameter" Special Any -> Any Pure;
    /// `(arguments...)`. The immediate is the index of the function. Each `extract` has its own type.
    Call "call" Tuple Any -> Any Pure;
    /// `(tuple)`. The immediate is the component.
    Extract "extract" Special Any -> Any Pure;
    /// `(components...)`. It stands in for a tuple while a pass replaces it, and is never in finished code.
    Bundle "bundle" Tuple Any -> Any Pure;
    /// `(value)`. What the builder leaves of a needless phi or loop. It is never in finished code.
    Alias "alias" Special Any -> Any Pure;
    /// A 32-bit constant that the pipeline sets. The immediate is its index in the interface.
    Override "override" Special Any -> Integer Pure;

    // Memory. The first operand picks from an array of bindings, and is absent for a single one.
    // Out of range, each component of a load is 0 and each component of a store is dropped. Where memory
    // ends inside a component, inside a block of the access's alignment, or anywhere inside an access to
    // an address space, the bytes of that piece which are in range may count as out of range or not.
    /// `(index, byte offset)`. The offset is 64 bits in an address space, else 32. Detail: an `Access`.
    Load "load" Tuple Any -> Any Reads;
    /// `(index, byte offset, components...)`
    Store "store" Special Any -> Any Writes;
    /// `(index, byte offset, operand, comparand) -> old value`, on 32 or 64 bits. Detail: an `AtomicOp`.
    /// Offset bits below the width are ignored. It orders nothing else. Out of range it gives 0.
    Atomic "atomic" Special Any -> Any Writes;
    /// `(index) -> b32`: the bytes bound.
    BufferSize "buffer_size" Special Integer -> Integer Reads;
    /// `(index, element)`: a lowered `load`, of memory seen as elements of `count` words. In an address
    /// space the element is the host's own 64-bit address, as in the next two.
    ReadElement "read_element" Tuple Any -> Any Reads;
    /// `(index, element, components...)`: a lowered `store`. With an alignment of 1 or 2, the elements
    /// have that many bytes, and take the low bits of one word.
    WriteElement "write_element" Special Any -> Any Writes;
    /// `(index, element, operand, comparand)`: a lowered `atomic`, on elements of its width.
    AtomicElement "atomic_element" Special Any -> Any Writes;
    /// The immediate is a `BarrierScope`.
    Barrier "barrier" Special Any -> Any Writes;

    // Textures and texel buffers. The operands are `TextureOperands`; results are four 32-bit channels.
    /// Detail: the sampler. A comparison gives one channel.
    Sample "sample" Tuple Any -> Any Convergent;
    /// Detail: the sampler. Gives the texels (0,1), (1,1), (1,0), (0,0) of the footprint at level 0.
    Gather "gather" Tuple Any -> Any Reads;
    /// Detail: the sampler. Gives the clamped level and the unclamped one.
    QueryLod "query_lod" Tuple Any -> Float Convergent;
    /// Out of range, the format's channels are 0. Channels that it lacks are always (0, 0, 0, 1).
    TexelLoad "texel_load" Tuple Any -> Any Reads;
    /// Out of range it is dropped.
    TexelStore "texel_store" Special Any -> Any Writes;
    /// Detail: an `AtomicOp`. Gives the old value, or 0 out of range.
    TexelAtomic "texel_atomic" Special Any -> Any Writes;
    /// One size for each dimension (two for a cube), then the layers of an array. All 0 for a missing level.
    TextureSize "texture_size" Tuple Integer -> Integer Pure;
    TextureLevels "texture_levels" Special Integer -> Integer Pure;
    TextureSamples "texture_samples" Special Integer -> Integer Pure;

    // The stage's inputs and outputs. The immediate is the varying; `vertex` is absent unless that is arrayed.
    /// `(vertex)`: all its components.
    Input "input" Tuple Any -> Any Pure;
    /// `(vertex, components...)`. Absent components are left as they are.
    Output "output" Special Any -> Any Writes;
    /// `(vertex)`: what a hull shader wrote.
    ReadOutput "read_output" Tuple Any -> Any Reads;
    InputAtCentroid "input_at_centroid" Tuple Any -> Float Pure;
    /// `(sample)`
    InputAtSample "input_at_sample" Tuple Integer -> Float Pure;
    /// `(x, y)`, in pixels from the centre.
    InputAtOffset "input_at_offset" Tuple Float -> Float Pure;

    // Pixel shaders.
    DerivativeXCoarse "derivative_x_coarse" Unary Float -> Float Convergent;
    DerivativeYCoarse "derivative_y_coarse" Unary Float -> Float Convergent;
    DerivativeXFine "derivative_x_fine" Unary Float -> Float Convergent;
    DerivativeYFine "derivative_y_fine" Unary Float -> Float Convergent;
    /// Discards the pixel. The invocation runs on as a helper, for derivatives, and writes nothing more.
    Demote "demote" Special Any -> Any Writes;
    /// `() -> b1`
    IsHelper "is_helper" Special Any -> Integer Reads;
    /// `() -> b1`: the lane is in no quad. Only `Modes::idle_lanes` has such lanes, and they count as helpers.
    IsIdle "is_idle" Special Any -> Integer Reads;
    /// Starts the part that overlapping pixels run in order. Once, outside all control flow, as is its end.
    BeginInterlock "begin_interlock" Special Any -> Any Writes;
    EndInterlock "end_interlock" Special Any -> Any Writes;

    // Geometry, mesh and task shaders.
    /// The immediate is the stream. Outputs must be written again afterwards.
    EmitVertex "emit_vertex" Special Any -> Any Writes;
    /// The immediate is the stream.
    EndPrimitive "end_primitive" Special Any -> Any Writes;
    /// `(vertices, primitives)`: once, in uniform control flow, before any output.
    SetMeshCounts "set_mesh_counts" Special Integer -> Any Writes;
    /// `(x, y, z)`: the last instruction of a task shader, outside all control flow.
    LaunchMeshes "launch_meshes" Special Integer -> Any Writes;
    /// `() -> b64`: a counter that runs with time.
    Clock "clock" Special Any -> Integer Reads;

    // Waves of `Modes::wave_size` lanes. Only the lanes that reach an instruction together take part in it.
    /// `(b1) -> b32`: one bit for each active lane where it holds. The immediate says which 32 lanes.
    Ballot "ballot" Special Integer -> Integer Convergent;
    /// `(low, high) -> b1`: this lane's bit of a mask. `high` is absent in waves of 32.
    LaneBit "lane_bit" Special Integer -> Integer Pure;
    /// `(value, lane)`: the value in that lane, modulo the wave size. An inactive lane gives any value.
    Shuffle "shuffle" Shift Any -> Any Convergent;
    /// Whether a condition holds in any active lane.
    Any "any" Unary Integer -> Integer Convergent;
    /// The value in the lowest active lane.
    ReadFirstLane "read_first_lane" Unary Any -> Any Convergent;
    /// Combines the active lanes, in any order. The immediate is a `Reduction`'s operation, as in the scans.
    Reduce "reduce" Unary Any -> Any Convergent;
    InclusiveScan "inclusive_scan" Unary Any -> Any Convergent;
    ExclusiveScan "exclusive_scan" Unary Any -> Any Convergent;
}

impl Op {
    #[inline]
    pub const fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }

    #[inline]
    pub fn effect(self) -> Effect {
        self.definition().effect
    }

    #[inline]
    pub fn signature(self) -> Signature {
        self.definition().signature
    }

    #[inline]
    fn is_between(self, first: Self, last: Self) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }

    /// Whether [`evaluate`] knows it.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        self.is_between(Self::Add, Self::FToHalfTowardZero)
    }

    /// Whether it is arithmetic that reads or gives a float.
    #[inline]
    pub fn is_float(self) -> bool {
        self.is_between(Self::FAdd, Self::FToHalfTowardZero)
    }

    /// Whether it is arithmetic whose operands and result are floats of one width.
    #[inline]
    pub fn is_float_to_same(self) -> bool {
        self.is_between(Self::FAdd, Self::FCos)
    }

    /// Whether it is neither `extract` nor arithmetic that stays within one class.
    #[inline]
    pub fn is_landmark(self) -> bool {
        (self as u8 > Self::FCos as u8) & (self != Self::Extract)
    }

    /// Whether its effect is [`Effect::Control`].
    #[inline]
    pub fn is_control(self) -> bool {
        self.is_between(Self::If, Self::Phi)
    }

    /// Whether hosts only approximate it.
    #[inline]
    pub fn is_transcendental(self) -> bool {
        self.is_between(Self::FRsqrt, Self::FCos)
    }

    /// Whether its operands are `TextureOperands`.
    #[inline]
    pub fn is_texture(self) -> bool {
        self.is_between(Self::Sample, Self::TextureSamples)
    }

    /// Whether its immediate names a resource.
    #[inline]
    pub fn has_resource(self) -> bool {
        self.is_between(Self::Load, Self::AtomicElement) || self.is_texture()
    }

    /// Whether its detail names a sampler.
    #[inline]
    pub fn has_sampler(self) -> bool {
        self.is_between(Self::Sample, Self::QueryLod)
    }

    /// Whether its immediate names a varying.
    #[inline]
    pub fn has_varying(self) -> bool {
        self.is_between(Self::Input, Self::InputAtOffset)
    }

    #[inline]
    pub fn is_derivative(self) -> bool {
        self.is_between(Self::DerivativeXCoarse, Self::DerivativeYFine)
    }

    /// Whether it reads other lanes of the wave.
    #[inline]
    pub fn is_cross_lane(self) -> bool {
        self == Self::Ballot || self.is_between(Self::Shuffle, Self::ExclusiveScan)
    }
}
