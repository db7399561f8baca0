//! LLVM instructions, with one table for the text name and the bitcode number of each operator.

use super::{List, TypeId, ValueId};

/// Declares an enum whose variants each have a name in text and a number in bitcode.
macro_rules! operators {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident = $name:literal, $code:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $kind {
            $($variant,)*
        }

        impl $kind {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

operators! {
    /// Bitcode gives a float operator its integer twin's number; here it has that plus `FLOAT_CODE`.
    Binary {
        Add = "add", 0;
        Subtract = "sub", 1;
        Multiply = "mul", 2;
        UnsignedDivide = "udiv", 3;
        SignedDivide = "sdiv", 4;
        UnsignedRemainder = "urem", 5;
        SignedRemainder = "srem", 6;
        ShiftLeft = "shl", 7;
        LogicalShiftRight = "lshr", 8;
        ArithmeticShiftRight = "ashr", 9;
        And = "and", 10;
        Or = "or", 11;
        Xor = "xor", 12;
        FloatAdd = "fadd", 16;
        FloatSubtract = "fsub", 17;
        FloatMultiply = "fmul", 18;
        FloatDivide = "fdiv", 20;
        FloatRemainder = "frem", 22;
    }
}

impl Binary {
    pub const FLOAT_CODE: u64 = 16;
}

operators! {
    Cast {
        Truncate = "trunc", 0;
        ZeroExtend = "zext", 1;
        SignExtend = "sext", 2;
        FloatToUnsigned = "fptoui", 3;
        FloatToSigned = "fptosi", 4;
        UnsignedToFloat = "uitofp", 5;
        SignedToFloat = "sitofp", 6;
        FloatTruncate = "fptrunc", 7;
        FloatExtend = "fpext", 8;
        PointerToInteger = "ptrtoint", 9;
        IntegerToPointer = "inttoptr", 10;
        Bits = "bitcast", 11;
        AddressSpace = "addrspacecast", 12;
    }
}

operators! {
    /// The names carry their instruction, as `ult` means one thing to `icmp` and another to `fcmp`.
    Predicate {
        Never = "fcmp false", 0;
        OrderedEqual = "fcmp oeq", 1;
        OrderedGreater = "fcmp ogt", 2;
        OrderedGreaterEqual = "fcmp oge", 3;
        OrderedLess = "fcmp olt", 4;
        OrderedLessEqual = "fcmp ole", 5;
        OrderedNotEqual = "fcmp one", 6;
        Ordered = "fcmp ord", 7;
        Unordered = "fcmp uno", 8;
        UnorderedEqual = "fcmp ueq", 9;
        UnorderedGreater = "fcmp ugt", 10;
        UnorderedGreaterEqual = "fcmp uge", 11;
        UnorderedLess = "fcmp ult", 12;
        UnorderedLessEqual = "fcmp ule", 13;
        UnorderedNotEqual = "fcmp une", 14;
        Always = "fcmp true", 15;
        Equal = "icmp eq", 32;
        NotEqual = "icmp ne", 33;
        UnsignedGreater = "icmp ugt", 34;
        UnsignedGreaterEqual = "icmp uge", 35;
        UnsignedLess = "icmp ult", 36;
        UnsignedLessEqual = "icmp ule", 37;
        SignedGreater = "icmp sgt", 38;
        SignedGreaterEqual = "icmp sge", 39;
        SignedLess = "icmp slt", 40;
        SignedLessEqual = "icmp sle", 41;
    }
}

/// What an instruction does. Operands are in the order of LLVM's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opcode {
    Binary(Binary),
    Cast(Cast),
    Compare(Predicate),
    Negate,
    Freeze,
    Select,
    /// Holds the type that the first index steps over.
    GetElementPointer(TypeId),
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    /// One block number for each operand.
    Phi,
    /// Holds the element type; the operand is the count.
    Alloca(TypeId),
    Load,
    Store,
    /// The callee, then the arguments.
    Call,
    Return,
    /// One block number, or a condition and two.
    Branch,
    /// The selector and then the cases' values; the default block and then the cases' blocks.
    Switch,
    Unreachable,
}

impl Opcode {
    /// Stands for the type of an opcode that [`Self::from_name`] returns.
    const UNREAD: TypeId = TypeId(0);

    const NAMES: [(&'static str, Self); 18] = [
        ("fneg", Self::Negate),
        ("freeze", Self::Freeze),
        ("select", Self::Select),
        ("getelementptr", Self::GetElementPointer(Self::UNREAD)),
        ("extractelement", Self::ExtractElement),
        ("insertelement", Self::InsertElement),
        ("shufflevector", Self::Shuffle),
        ("extractvalue", Self::ExtractValue),
        ("insertvalue", Self::InsertValue),
        ("phi", Self::Phi),
        ("alloca", Self::Alloca(Self::UNREAD)),
        ("load", Self::Load),
        ("store", Self::Store),
        ("call", Self::Call),
        ("ret", Self::Return),
        ("br", Self::Branch),
        ("switch", Self::Switch),
        ("unreachable", Self::Unreachable),
    ];

    /// The opcode of a word. Its type or predicate, if it has one, is still to be read.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "icmp" => Some(Self::Compare(Predicate::Equal)),
            "fcmp" => Some(Self::Compare(Predicate::Never)),
            _ => (Self::NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1))
                .or_else(|| Binary::from_name(name).map(Self::Binary))
                .or_else(|| Cast::from_name(name).map(Self::Cast)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Binary(operator) => operator.name(),
            Self::Cast(cast) => cast.name(),
            Self::Compare(predicate) => predicate.name(),
            _ => Self::NAMES
                .iter()
                .find(|entry| std::mem::discriminant(&entry.1) == std::mem::discriminant(&self))
                .map_or("", |entry| entry.0),
        }
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Return | Self::Branch | Self::Switch | Self::Unreachable)
    }
}

/// The optional words of an instruction. The low byte is bitcode's fast-math field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NO_NANS: Self = Self(1 << 1);
    pub const NO_INFINITIES: Self = Self(1 << 2);
    pub const NO_SIGNED_ZEROS: Self = Self(1 << 3);
    pub const RECIPROCAL: Self = Self(1 << 4);
    pub const CONTRACT: Self = Self(1 << 5);
    pub const APPROXIMATE: Self = Self(1 << 6);
    pub const REASSOCIATE: Self = Self(1 << 7);
    pub const FAST: Self = Self(0xfe);
    pub const NO_UNSIGNED_WRAP: Self = Self(1 << 8);
    pub const NO_SIGNED_WRAP: Self = Self(1 << 9);
    pub const EXACT: Self = Self(1 << 10);
    pub const IN_BOUNDS: Self = Self(1 << 11);
    pub const VOLATILE: Self = Self(1 << 12);

    /// In printing order. The words with no bits are hints of newer LLVM versions.
    pub const NAMES: [(&'static str, Self); 17] = [
        ("fast", Self::FAST),
        ("reassoc", Self::REASSOCIATE),
        ("nnan", Self::NO_NANS),
        ("ninf", Self::NO_INFINITIES),
        ("nsz", Self::NO_SIGNED_ZEROS),
        ("arcp", Self::RECIPROCAL),
        ("contract", Self::CONTRACT),
        ("afn", Self::APPROXIMATE),
        ("inbounds", Self::IN_BOUNDS),
        ("nuw", Self::NO_UNSIGNED_WRAP),
        ("nsw", Self::NO_SIGNED_WRAP),
        ("exact", Self::EXACT),
        ("volatile", Self::VOLATILE),
        ("disjoint", Self::NONE),
        ("nneg", Self::NONE),
        ("nusw", Self::NONE),
        ("samesign", Self::NONE),
    ];

    /// Reads bitcode's fast-math field, whose lowest bit once stood for all the others.
    pub fn from_fast_math(field: u64) -> Self {
        if field & 1 != 0 { Self::FAST } else { Self(field as u16 & Self::FAST.0) }
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

/// An instruction, or a constant expression.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The type of the result, which may be `void`.
    pub ty: TypeId,
    pub result: Option<ValueId>,
    pub operands: List,
    /// A call's argument attributes, or the numbers that the opcode describes.
    pub details: List,
    /// In bytes, for memory instructions; 0 where it is not stated.
    pub align: u32,
    /// The byte offset in the input file.
    pub offset: u32,
}

impl Instruction {
    pub fn new(opcode: Opcode, ty: TypeId) -> Self {
        let (operands, details) = Default::default();
        Self {
            opcode,
            flags: Flags::NONE,
            ty,
            result: None,
            operands,
            details,
            align: 0,
            offset: 0,
        }
    }
}
