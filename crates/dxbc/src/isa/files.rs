//! The register files that an operand can name.

macro_rules! files {
    ($($file:ident $name:literal,)*) => {
        /// A kind of register. The discriminant is its number in an operand token.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum File {
            $($file,)*
        }

        impl File {
            pub const ALL: &[Self] = &[$(Self::$file,)*];

            /// The prefix of a register in a listing.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$file => $name,)*
                }
            }
        }
    };
}

files! {
    Temp "r",
    Input "v",
    Output "o",
    IndexableTemp "x",
    Immediate32 "l",
    Immediate64 "d",
    Sampler "s",
    Resource "t",
    ConstantBuffer "cb",
    ImmediateConstants "icb",
    Label "l",
    PrimitiveId "vPrim",
    Depth "oDepth",
    Null "null",
    Rasterizer "rasterizer",
    OutputCoverage "oMask",
    Stream "m",
    FunctionBody "fb",
    FunctionTable "ft",
    Interface "fp",
    FunctionInput "fi",
    FunctionOutput "fo",
    OutputControlPointId "vOutputControlPointID",
    ForkInstanceId "vForkInstanceID",
    JoinInstanceId "vJoinInstanceID",
    InputControlPoint "vicp",
    OutputControlPoint "vocp",
    PatchConstant "vpc",
    DomainPoint "vDomain",
    This "this",
    Uav "u",
    Shared "g",
    ThreadId "vThreadID",
    GroupId "vThreadGroupID",
    ThreadIdInGroup "vThreadIDInGroup",
    InputCoverage "vCoverage",
    ThreadIndexInGroup "vThreadIDInGroupFlattened",
    GeometryInstanceId "vGSInstanceID",
    DepthGreaterEqual "oDepthGE",
    DepthLessEqual "oDepthLE",
    CycleCounter "vCycleCounter",
    StencilReference "oStencilRef",
    InnerCoverage "vInnerCoverage",
}

impl File {
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).copied()
    }

    /// Whether the application binds these registers. Shader model 5.1 declares them in ranges.
    pub fn is_bound(self) -> bool {
        matches!(self, Self::Sampler | Self::Resource | Self::ConstantBuffer | Self::Uav)
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Self::Immediate32 | Self::Immediate64)
    }
}
