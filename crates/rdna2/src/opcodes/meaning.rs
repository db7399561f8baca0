//! What opcodes do. Widths, signedness and float or integer come from the row's operand types.

/// What an opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// A hint, with no effect on results.
    Nothing,
    /// Waits for memory operations, which the IR completes in order.
    Wait,
    Refused(Refusal),

    Scalar(Operation, SccRule),
    /// The first source if SCC is set, else the second source or the destination's old value.
    ScalarSelect,
    ScalarCompare(Condition),
    /// Combines the source with EXEC into EXEC, and returns the old EXEC.
    SaveExec(Operation),
    /// Combines the source with EXEC into EXEC, and returns the new EXEC.
    WriteExec(Operation),
    GetProgramCounter,
    GetWaveIndex,
    GetHardwareRegister,
    SetHardwareRegister,
    /// Sets four bits of the MODE register, from this one.
    SetModeBits(u8),
    Flow(Control),
    /// Ends the wave if the immediate is odd.
    Kill,
    Barrier,
    SendMessage,

    /// In each active lane; with packed types, on each half.
    Vector(Operation),
    /// As `Vector`, with the first two sources exchanged.
    Reversed(Operation),
    /// The first operation on two sources, then the second on that and the third source.
    Chain(Operation, Operation),
    /// The operation on each of two sources, giving the halves of one register.
    Pair(Operation),
    /// Also writes a lane mask. A third source of type `Mask` is the carry in.
    Carrying(Operation),
    /// A fused multiply-add whose sources are each f32 or f16.
    Mixed(Part),
    /// A fused multiply-add that undoes `DivisionScale` in the lanes of VCC.
    DivisionMultiplyAdd,
    /// Four sums of differences, over a window that moves by a byte.
    SlidingDifferences(Differences),
    Compare(Condition),
    CompareToExec(Condition),
    Lane(LaneOperation),
    MoveRelative(Relative),
    Swap,
    SwapRelative,

    Memory(Access),
    /// Moves a counter by the number of active lanes.
    Counter(Update),
    InvalidateCache(CacheLevel),

    /// With a set of [`image_operands`].
    Image(Texel, u16),
    Interpolate(InterpolationStep),
    Export,
}

impl Meaning {
    /// False for the opcodes that are refused, and for those that only the decoder knows.
    pub(crate) fn is_translated(self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

/// Why an opcode is not translated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Privileged,
    Debugging,
    /// An even immediate does nothing.
    Halt,
    Clock,
    GlobalWaveSync,
    OrderedCount,
}

impl Refusal {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Privileged => "it is privileged: only the trap handler may use it",
            Self::Debugging => "it halts the wave or talks to a debugger",
            Self::Halt => "with an odd operand, it halts the wave for a debugger",
            Self::Clock => "it reads the guest's clock, which a host does not have",
            Self::GlobalWaveSync => {
                "it waits for other workgroups, which a host need not run at the same time"
            }
            Self::OrderedCount => {
                "it waits for the waves launched earlier, whose order a host does not keep"
            }
        }
    }
}

/// Whose writes an invalidation makes visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CacheLevel {
    /// Those of the vector unit, to scalar loads.
    Scalar,
    Workgroup,
    Device,
}

/// A function of up to three values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Move,
    /// The second source where the mask is set, else the first.
    Select,

    Not,
    And,
    Or,
    Xor,
    AndNot,
    OrNot,
    NotAnd,
    NotOr,
    Nand,
    Nor,
    Xnor,
    ShiftLeft,
    ShiftRight,
    /// Shifts two joined words right, in units of this many bits.
    Funnel(u8),
    ReverseBits,
    /// Adds the second source, if there is one.
    CountOnes,
    CountZeros,
    LowestOne,
    LowestZero,
    /// Counts leading zeros, or leading sign bits for a signed type; -1 if there is no other bit.
    LeadingBits,
    FieldMask,
    ExtractField,
    /// As `ExtractField`, with offset and width in one source.
    ExtractPackedField,
    SelectBits,
    SetBit,
    ClearBit,
    SignExtend(u8),
    /// Joins the given half of each source.
    PackHalves(u8, u8),
    PermuteBytes,
    WholeQuads,
    QuadMask,
    DoubleBits,

    Add,
    Subtract,
    SubtractReversed,
    Multiply,
    /// For floats, rounds twice.
    MultiplyAdd,
    Min,
    Max,
    Median,
    /// Over elements of this many bits, added to the third source.
    Dot(u8),

    MultiplyHigh,
    /// Adds the third source, if there is one.
    Multiply24,
    MultiplyHigh24,
    /// Shifts the first source left by this much, and adds the second.
    ScaleAdd(u8),
    Absolute,
    AbsoluteDifference,
    AverageBytes,
    SumOfDifferences(Differences),
    Saturate,
    SaturateToBytes,

    FusedMultiplyAdd,
    /// Zero times anything is zero.
    LegacyMultiply,
    LegacyMultiplyAdd,
    LegacyFusedMultiplyAdd,
    LightingMultiply,
    Truncate,
    Ceiling,
    Floor,
    RoundEven,
    Fraction,
    Exp2,
    Log2,
    Reciprocal,
    SquareRoot,
    InverseSquareRoot,
    /// Of an angle in turns.
    Sine,
    Cosine,
    Exponent,
    Mantissa,
    ScaleByPowerOfTwo,
    Cube(CubePart),
    DivisionScale,
    DivisionFixup,
    /// 53 bits of 2/π, for range reduction.
    TwoOverPi,

    Convert,
    ConvertHalfUp,
    ConvertFloor,
    ConvertTowardZero,
    ConvertSixteenths,
    ConvertByte(u8),
    /// To a 16-bit normalized integer.
    Normalize,
    InsertFloatAsByte,
}

/// What a scalar operation does with SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SccRule {
    Kept,
    NonZero,
    Carry,
    CarryInAndOut,
    Overflow,
    FirstChosen,
}

/// A comparison. For floats, only `Unordered`, `Always` and the `Not` forms hold on NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Never,
    Always,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    Different,
    GreaterOrEqual,
    Ordered,
    Unordered,
    NotLess,
    NotEqual,
    NotLessOrEqual,
    NotGreater,
    NotDifferent,
    NotGreaterOrEqual,
    Class,
    BitSet,
    BitClear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    End,
    Jump,
    /// Taken when the flag's being non-zero equals the boolean.
    Branch(Flag, bool),
    JumpIndirect,
    Call,
    CallIndirect,
    /// Starts a loop that runs once for each half of a wave64.
    HalvesBegin,
    HalvesEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    Scc,
    Vcc,
    Exec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneOperation {
    ReadFirst,
    Read,
    Write,
    PermuteRow,
    PermuteOtherRow,
    /// Counts the bits of this word of a mask that belong to lower lanes.
    CountBelow(u8),
    Swizzle,
    Gather,
    Scatter,
}

/// Which register numbers M0 is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relative {
    Source,
    Destination,
    Both,
    /// Bits 0 to 9 for the source, 16 to 25 for the destination.
    Split,
}

/// A part of a register. Writing a half keeps the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Differences {
    Bytes,
    BytesToHighHalf,
    /// Leaves out the bytes that are zero in the second source.
    MaskedBytes,
    Halves,
    Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CubePart {
    Face,
    Across,
    Down,
    MajorAxis,
}

/// A memory access. The family says which memory, and how it is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Load(Part),
    Store(Part),
    /// This many channels. `Low` packs two in each register.
    LoadFormat(u8, Part),
    StoreFormat(u8, Part),
    /// Each lane adds four times its index to the address.
    LoadByLane,
    StoreByLane,
    /// The register offset counts 64 bytes.
    LoadScaled,
    StoreScaled,
    /// Two loads, stores or exchanges, whose offsets count this many elements.
    Paired(u8),
    Atomic(Update),
    /// The operand is read from a second address.
    AtomicFromMemory(Update, super::Type),
}

impl Access {
    pub(crate) fn only_reads(self) -> bool {
        matches!(self, Self::Load(_) | Self::LoadFormat(..) | Self::LoadByLane | Self::LoadScaled)
    }
}

/// What an atomic operation writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Update {
    Exchange,
    CompareExchange,
    Add,
    Subtract,
    SubtractReversed,
    SubtractClamped,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Wraps to zero at the operand.
    Increment,
    /// Wraps to the operand at zero.
    Decrement,
    /// Clears the first operand's bits and sets the second's.
    MaskOr,
    /// Subtracts the first operand if it fits, else adds the second.
    Wrap,
    /// Writes each word whose top bit is set, without that bit.
    ExchangeMarked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Texel {
    Load,
    LoadSamples,
    Store,
    Atomic(Update),
    Sample,
    Gather,
    GatherRow,
    Size,
    Level,
    /// With a node pointer of this many words.
    IntersectRay(u8),
}

/// The optional operands and variants of an image opcode.
pub(crate) mod image_operands {
    pub(crate) const OFFSET: u16 = 1 << 0;
    pub(crate) const BIAS: u16 = 1 << 1;
    pub(crate) const COMPARE: u16 = 1 << 2;
    pub(crate) const GRADIENTS: u16 = 1 << 3;
    pub(crate) const HALF_GRADIENTS: u16 = 1 << 4;
    pub(crate) const COARSE: u16 = 1 << 5;
    pub(crate) const LEVEL: u16 = 1 << 6;
    pub(crate) const LEVEL_ZERO: u16 = 1 << 7;
    pub(crate) const LEVEL_CLAMP: u16 = 1 << 8;
    pub(crate) const UNCONVERTED: u16 = 1 << 9;
    pub(crate) const SIGNED: u16 = 1 << 10;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InterpolationStep {
    First,
    Second,
    Parameter,
}
