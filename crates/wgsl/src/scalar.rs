//! WGSL's scalar types.

use shadelift_ir::interface::Scalar;
use shadelift_ir::{Class, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    #[default]
    U32,
    I32,
    F32,
    F16,
}

impl Kind {
    /// Lowering leaves 16 bits only to floats.
    pub fn of(ty: Type, class: Class) -> Self {
        match (ty, class) {
            (Type::B1, _) => Self::Bool,
            (Type::B16, _) => Self::F16,
            (_, Class::Float) => Self::F32,
            _ => Self::U32,
        }
    }

    pub fn name(self) -> &'static str {
        ["bool", "u32", "i32", "f32", "f16"][self as usize]
    }

    /// The type of one to four components. They are 32 bits wide, unless there is only one.
    pub fn vector(self, components: usize) -> &'static str {
        let names = match self {
            Self::I32 => ["vec2i", "vec3i", "vec4i"],
            Self::F32 => ["vec2f", "vec3f", "vec4f"],
            _ => ["vec2u", "vec3u", "vec4u"],
        };
        components.checked_sub(2).and_then(|index| names.get(index).copied()).unwrap_or(self.name())
    }

    pub fn class(self) -> Class {
        if matches!(self, Self::F32 | Self::F16) { Class::Float } else { Class::Integer }
    }
}

impl From<Scalar> for Kind {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Float => Self::F32,
            Scalar::Sint => Self::I32,
            Scalar::Bool => Self::Bool,
            _ => Self::U32,
        }
    }
}
