//! The bit fields of tokens, with the spelling of each value.

/// Some bits of a token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    shift: u32,
    width: u32,
    /// The spelling of each value from zero up, or nothing for a plain number.
    pub names: &'static [&'static str],
}

/// Stands for a value that the format leaves unassigned.
pub(crate) const UNASSIGNED: &str = "?";

impl Field {
    const fn number(shift: u32, width: u32) -> Self {
        Self { shift, width, names: &[] }
    }

    const fn named(shift: u32, width: u32, names: &'static [&'static str]) -> Self {
        Self { shift, width, names }
    }

    pub const fn get(self, token: u32) -> u32 {
        token >> self.shift & self.max()
    }

    pub const fn is_set(self, token: u32) -> bool {
        self.get(token) != 0
    }

    /// The token bits that hold this value.
    #[cfg(feature = "assembler")]
    pub const fn put(self, value: u32) -> u32 {
        (value & self.max()) << self.shift
    }

    pub const fn max(self) -> u32 {
        (1 << self.width) - 1
    }

    /// The spelling of this field in a token.
    pub fn name(self, token: u32) -> &'static str {
        self.names.get(self.get(token) as usize).copied().unwrap_or(UNASSIGNED)
    }

    /// The field of the same width that lies `index` places above this one.
    pub const fn nth(self, index: usize) -> Self {
        Self { shift: self.shift + self.width * index as u32, ..self }
    }
}

// The version token.
pub(crate) const MINOR_VERSION: Field = Field::number(0, 4);
pub(crate) const MAJOR_VERSION: Field = Field::number(4, 4);
pub(crate) const STAGE: Field = Field::named(16, 16, &["ps", "vs", "gs", "hs", "ds", "cs"]);

/// In an opcode token, an operand token or an extension: another extension follows.
pub(crate) const EXTENDED: Field = Field::number(31, 1);
pub(crate) const EXTENSION_KIND: Field = Field::number(0, 6);

// The opcode token of an operation.
pub(crate) const OPCODE: Field = Field::number(0, 11);
pub(crate) const LENGTH: Field = Field::number(24, 7);
pub(crate) const SATURATE: Field = Field::named(13, 1, &["", "_sat"]);
pub(crate) const TEST_NONZERO: Field = Field::named(18, 1, &["_z", "_nz"]);
pub(crate) const PRECISE: Field = Field::number(19, 4);
pub(crate) const RESINFO_RESULT: Field = Field::named(11, 2, &["", "_rcpFloat", "_uint"]);
pub(crate) const SAMPLEINFO_UINT: Field = Field::named(11, 1, &["", "_uint"]);
pub(crate) const SYNC_THREADS: Field = Field::named(11, 1, &["", "_t"]);
pub(crate) const SYNC_SHARED: Field = Field::named(12, 1, &["", "_g"]);
pub(crate) const SYNC_UAV_GROUP: Field = Field::named(13, 1, &["", "_ugroup"]);
pub(crate) const SYNC_UAV_GLOBAL: Field = Field::named(14, 1, &["", "_uglobal"]);

// Opcode extensions, and the kind of each.
pub(crate) const OFFSETS_EXTENSION: u32 = 1;
pub(crate) const DIMENSION_EXTENSION: u32 = 2;
pub(crate) const RETURN_TYPE_EXTENSION: u32 = 3;
/// The first of three signed texel offsets.
pub(crate) const TEXEL_OFFSET: Field = Field::number(9, 4);
pub(crate) const EXTENSION_DIMENSION: Field = Field::named(6, 5, DIMENSIONS);
pub(crate) const EXTENSION_STRIDE: Field = Field::number(11, 12);
/// Four of [`RETURN_TYPE`].
pub(crate) const EXTENSION_RETURN_TYPES: Field = Field::number(6, 16);

// Custom data, and the classes of it that mean something.
pub(crate) const DATA_CLASS: Field = Field::number(11, 21);
pub(crate) const IMMEDIATE_CONSTANTS_CLASS: u32 = 3;
pub(crate) const MESSAGE_CLASS: u32 = 4;
/// A message begins with its id, format, text length, operand count and operand length.
pub(crate) const MESSAGE_HEADER_WORDS: usize = 5;
pub(crate) const MESSAGE_IDS: [(u32, &str); 2] = [(0x0020_0102, "printf"), (0x0020_0103, "errorf")];

// The opcode token of a declaration.
#[rustfmt::skip]
const DIMENSIONS: &[&str] = &[
    "unknown", "buffer", "texture1d", "texture2d", "texture2dms", "texture3d", "texturecube",
    "texture1darray", "texture2darray", "texture2dmsarray", "texturecubearray", "raw_buffer",
    "structured_buffer",
];
pub(crate) const STRUCTURED_DIMENSION: u32 = 12;
pub(crate) const DIMENSION: Field = Field::named(11, 5, DIMENSIONS);
pub(crate) const SAMPLE_COUNT: Field = Field::number(16, 7);
pub(crate) const COHERENT: Field = Field::named(16, 1, &["", "_glc"]);
pub(crate) const RASTERIZER_ORDERED: Field = Field::named(17, 1, &["", "_rov"]);
pub(crate) const ORDERED_COUNTER: Field = Field::named(23, 1, &["", "_opc"]);
pub(crate) const DYNAMIC_INDEX: Field =
    Field::named(11, 1, &["immediateIndexed", "dynamicIndexed"]);
pub(crate) const DYNAMIC_INTERFACE: Field = Field::named(11, 1, &["", "_dynamicindexed"]);
pub(crate) const SAMPLER_MODE: Field =
    Field::named(11, 4, &["mode_default", "mode_comparison", "mode_mono"]);
#[rustfmt::skip]
pub(crate) const INTERPOLATION: Field = Field::named(11, 4, &[
    "", " constant", " linear", " linear centroid", " linear noperspective",
    " linear noperspective centroid", " linear sample", " linear noperspective sample",
]);
#[rustfmt::skip]
pub(crate) const INPUT_PRIMITIVE: Field = Field::named(11, 6, &[
    "undefined", "point", "line", "triangle", UNASSIGNED, UNASSIGNED, "lineadj", "triangleadj",
    "patch1", "patch2", "patch3", "patch4", "patch5", "patch6", "patch7", "patch8", "patch9",
    "patch10", "patch11", "patch12", "patch13", "patch14", "patch15", "patch16", "patch17",
    "patch18", "patch19", "patch20", "patch21", "patch22", "patch23", "patch24", "patch25",
    "patch26", "patch27", "patch28", "patch29", "patch30", "patch31", "patch32",
]);
#[rustfmt::skip]
pub(crate) const OUTPUT_TOPOLOGY: Field = Field::named(11, 6, &[
    "undefined", "pointlist", "linelist", "linestrip", "trianglelist", "trianglestrip",
]);
pub(crate) const CONTROL_POINTS: Field = Field::number(11, 6);
pub(crate) const DOMAIN: Field =
    Field::named(11, 2, &["domain_undefined", "domain_isoline", "domain_tri", "domain_quad"]);
#[rustfmt::skip]
pub(crate) const PARTITIONING: Field = Field::named(11, 3, &[
    "partitioning_undefined", "partitioning_integer", "partitioning_pow2",
    "partitioning_fractional_odd", "partitioning_fractional_even",
]);
#[rustfmt::skip]
pub(crate) const TESSELLATOR_OUTPUT: Field = Field::named(11, 3, &[
    "output_undefined", "output_point", "output_line", "output_triangle_cw", "output_triangle_ccw",
]);
/// The names are those of the bits, from the lowest.
#[rustfmt::skip]
pub(crate) const GLOBAL_FLAGS: Field = Field::named(11, 13, &[
    "refactoringAllowed", "enableDoublePrecisionFloatOps", "forceEarlyDepthStencil",
    "enableRawAndStructuredBuffers", "skipOptimization", "enableMinimumPrecision",
    "enable11_1DoubleExtensions", "enable11_1ShaderExtensions", "allResourcesBound",
]);
pub(crate) const REFACTORING_ALLOWED: Field = Field::number(11, 1);
pub(crate) const EARLY_DEPTH_STENCIL: Field = Field::number(13, 1);

// The words after the operand of a declaration.
/// The first of four return types.
#[rustfmt::skip]
pub(crate) const RETURN_TYPE: Field = Field::named(0, 4, &[
    UNASSIGNED, "unorm", "snorm", "sint", "uint", "float", "mixed", "double", "<continued>",
    "<unused>",
]);
#[rustfmt::skip]
pub(crate) const SYSTEM_VALUE: Field = Field::named(0, 16, &[
    "undefined", "position", "clip_distance", "cull_distance", "rendertarget_array_index",
    "viewport_array_index", "vertex_id", "primitive_id", "instance_id", "is_front_face",
    "sampleIndex", "finalQuadUeq0EdgeTessFactor", "finalQuadVeq0EdgeTessFactor",
    "finalQuadUeq1EdgeTessFactor", "finalQuadVeq1EdgeTessFactor", "finalQuadUInsideTessFactor",
    "finalQuadVInsideTessFactor", "finalTriUeq0EdgeTessFactor", "finalTriVeq0EdgeTessFactor",
    "finalTriWeq0EdgeTessFactor", "finalTriInsideTessFactor", "finalLineDetailTessFactor",
    "finalLineDensityTessFactor",
]);
pub(crate) const INTERFACE_TABLES: Field = Field::number(0, 16);
pub(crate) const INTERFACE_LENGTH: Field = Field::number(16, 16);
/// The upper bound of a range that has none.
pub(crate) const UNBOUNDED: u32 = u32::MAX;

// The operand token.
/// The count, the mode, and the mask, swizzle or component.
pub(crate) const COMPONENT_CHOICE: Field = Field::number(0, 12);
pub(crate) const COMPONENT_COUNT: Field = Field::number(0, 2);
pub(crate) const ONE_COMPONENT: u32 = 1;
pub(crate) const FOUR_COMPONENTS: u32 = 2;
pub(crate) const SELECTION_MODE: Field = Field::number(2, 2);
pub(crate) const MASK_MODE: u32 = 0;
pub(crate) const SWIZZLE_MODE: u32 = 1;
pub(crate) const SELECT_MODE: u32 = 2;
pub(crate) const MASK: Field = Field::number(4, 4);
pub(crate) const SWIZZLE: Field = Field::number(4, 8);
/// The first of the four components of a swizzle, or the one component selected.
pub(crate) const COMPONENT: Field = Field::number(4, 2);
pub(crate) const FILE: Field = Field::number(12, 8);
pub(crate) const INDEX_COUNT: Field = Field::number(20, 2);
/// The first of three.
pub(crate) const INDEX_FORM: Field = Field::number(22, 3);
/// The forms of all indices, and [`EXTENDED`].
pub(crate) const BEYOND_INDEX_COUNT: Field = Field::number(22, 10);
pub(crate) const INDEX_IMMEDIATE: u32 = 0;
pub(crate) const INDEX_IMMEDIATE64: u32 = 1;
pub(crate) const INDEX_RELATIVE: u32 = 2;
pub(crate) const INDEX_SUM: u32 = 3;
pub(crate) const INDEX_SUM64: u32 = 4;

// The operand extension.
pub(crate) const MODIFIER_EXTENSION: u32 = 1;
pub(crate) const NEGATE: Field = Field::number(6, 1);
pub(crate) const ABSOLUTE: Field = Field::number(7, 1);
pub(crate) const PRECISION: Field =
    Field::named(14, 3, &["def32", "min16f", "min2_8f", UNASSIGNED, "min16i", "min16u"]);
pub(crate) const NON_UNIFORM: Field = Field::number(17, 1);
