//! Every opcode of shader models 4.0 to 5.1: its number, mnemonic, operands and listing syntax.

use super::fields::*;
use super::form::Kind::*;
use super::form::Part::{self, *};
use super::form::{Form, conditional, declaration, operation, setting};

/// Every opcode is below this.
const NUMBERS: usize = 256;
const SPACE: Part = Text(" ");
const COMMA: Part = Text(", ");

macro_rules! opcodes {
    ($($number:literal $opcode:ident $name:literal $form:expr;)*) => {
        /// What an instruction does. The discriminant is its number in the opcode token.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub(crate) enum Opcode {
            $($opcode = $number,)*
        }

        impl Opcode {
            #[inline]
            pub fn from_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$opcode),)*
                    _ => None,
                }
            }

            /// The mnemonic, without suffixes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$opcode => $name,)*
                }
            }

            #[inline]
            pub fn form(self) -> &'static Form {
                &FORMS[self as usize]
            }
        }

        static FORMS: [Form; NUMBERS] = {
            let mut forms = [operation(&[], &[]); NUMBERS];
            $(forms[$number] = $form;)*
            forms
        };
    };
}

impl Opcode {
    /// Whether it declares an input or an output.
    pub fn declares_varying(self) -> bool {
        (Self::DclInput as u8..=Self::DclOutputSiv as u8).contains(&(self as u8))
    }
}

opcodes! {
      0 Add                    "add"                        operation(&[Float], &[Float, Float]);
      1 And                    "and"                        operation(&[Uint], &[Uint, Uint]);
      2 Break                  "break"                      operation(&[], &[]);
      3 BreakIf                "breakc"                     conditional(&[Uint]);
      4 Call                   "call"                       operation(&[], &[Name]);
      5 CallIf                 "callc"                      conditional(&[Uint, Name]);
      6 Case                   "case"                       operation(&[], &[Int]);
      7 Continue               "continue"                   operation(&[], &[]);
      8 ContinueIf             "continuec"                  conditional(&[Uint]);
      9 Cut                    "cut"                        operation(&[], &[]);
     10 Default                "default"                    operation(&[], &[]);
     11 DerivX                 "deriv_rtx"                  operation(&[Float], &[Float]);
     12 DerivY                 "deriv_rty"                  operation(&[Float], &[Float]);
     13 Discard                "discard"                    conditional(&[Uint]);
     14 Div                    "div"                        operation(&[Float], &[Float, Float]);
     15 Dp2                    "dp2"                        operation(&[Float], &[Float, Float]);
     16 Dp3                    "dp3"                        operation(&[Float], &[Float, Float]);
     17 Dp4                    "dp4"                        operation(&[Float], &[Float, Float]);
     18 Else                   "else"                       operation(&[], &[]);
     19 Emit                   "emit"                       operation(&[], &[]);
     20 EmitThenCut            "emit_then_cut"              operation(&[], &[]);
     21 EndIf                  "endif"                      operation(&[], &[]);
     22 EndLoop                "endloop"                    operation(&[], &[]);
     23 EndSwitch              "endswitch"                  operation(&[], &[]);
     24 Eq                     "eq"                         operation(&[Uint], &[Float, Float]);
     25 Exp                    "exp"                        operation(&[Float], &[Float]);
     26 Frc                    "frc"                        operation(&[Float], &[Float]);
     27 FToI                   "ftoi"                       operation(&[Int], &[Float]);
     28 FToU                   "ftou"                       operation(&[Uint], &[Float]);
     29 Ge                     "ge"                         operation(&[Uint], &[Float, Float]);
     30 IAdd                   "iadd"                       operation(&[Int], &[Int, Int]);
     31 If                     "if"                         conditional(&[Uint]);
     32 IEq                    "ieq"                        operation(&[Uint], &[Int, Int]);
     33 IGe                    "ige"                        operation(&[Uint], &[Int, Int]);
     34 ILt                    "ilt"                        operation(&[Uint], &[Int, Int]);
     35 IMad                   "imad"                       operation(&[Int], &[Int, Int, Int]);
     36 IMax                   "imax"                       operation(&[Int], &[Int, Int]);
     37 IMin                   "imin"                       operation(&[Int], &[Int, Int]);
     38 IMul                   "imul"                       operation(&[Int, Int], &[Int, Int]);
     39 INe                    "ine"                        operation(&[Uint], &[Int, Int]);
     40 INeg                   "ineg"                       operation(&[Int], &[Int]);
     41 IShl                   "ishl"                       operation(&[Int], &[Int, Uint]);
     42 IShr                   "ishr"                       operation(&[Int], &[Int, Uint]);
     43 IToF                   "itof"                       operation(&[Float], &[Int]);
     44 Label                  "label"                      operation(&[], &[Name]);
     45 Ld                     "ld"                         operation(&[Bits], &[Int, Name]);
     46 LdMs                   "ldms"                       operation(&[Bits], &[Int, Name, Int]);
     47 Log                    "log"                        operation(&[Float], &[Float]);
     48 Loop                   "loop"                       operation(&[], &[]);
     49 Lt                     "lt"                         operation(&[Uint], &[Float, Float]);
     50 Mad                    "mad"                        operation(&[Float], &[Float, Float, Float]);
     51 Min                    "min"                        operation(&[Float], &[Float, Float]);
     52 Max                    "max"                        operation(&[Float], &[Float, Float]);
     53 CustomData             "customdata"                 setting(&[Data]);
     54 Mov                    "mov"                        operation(&[Bits], &[Bits]);
     55 MovC                   "movc"                       operation(&[Bits], &[Uint, Bits, Bits]);
     56 Mul                    "mul"                        operation(&[Float], &[Float, Float]);
     57 Ne                     "ne"                         operation(&[Uint], &[Float, Float]);
     58 Nop                    "nop"                        operation(&[], &[]);
     59 Not                    "not"                        operation(&[Uint], &[Uint]);
     60 Or                     "or"                         operation(&[Uint], &[Uint, Uint]);
     61 ResInfo                "resinfo"                    operation(&[Bits], &[Uint, Name]).with_syntax(&[Control(RESINFO_RESULT), Control(SATURATE), Precise, Operands]);
     62 Ret                    "ret"                        operation(&[], &[]);
     63 RetIf                  "retc"                       conditional(&[Uint]);
     64 RoundNearest           "round_ne"                   operation(&[Float], &[Float]);
     65 RoundDown              "round_ni"                   operation(&[Float], &[Float]);
     66 RoundUp                "round_pi"                   operation(&[Float], &[Float]);
     67 RoundToZero            "round_z"                    operation(&[Float], &[Float]);
     68 Rsq                    "rsq"                        operation(&[Float], &[Float]);
     69 Sample                 "sample"                     operation(&[Float], &[Float, Name, Name]);
     70 SampleC                "sample_c"                   operation(&[Float], &[Float, Name, Name, Float]);
     71 SampleCLz              "sample_c_lz"                operation(&[Float], &[Float, Name, Name, Float]);
     72 SampleL                "sample_l"                   operation(&[Float], &[Float, Name, Name, Float]);
     73 SampleD                "sample_d"                   operation(&[Float], &[Float, Name, Name, Float, Float]);
     74 SampleB                "sample_b"                   operation(&[Float], &[Float, Name, Name, Float]);
     75 Sqrt                   "sqrt"                       operation(&[Float], &[Float]);
     76 Switch                 "switch"                     operation(&[], &[Int]);
     77 SinCos                 "sincos"                     operation(&[Float, Float], &[Float]);
     78 UDiv                   "udiv"                       operation(&[Uint, Uint], &[Uint, Uint]);
     79 ULt                    "ult"                        operation(&[Uint], &[Uint, Uint]);
     80 UGe                    "uge"                        operation(&[Uint], &[Uint, Uint]);
     81 UMul                   "umul"                       operation(&[Uint, Uint], &[Uint, Uint]);
     82 UMad                   "umad"                       operation(&[Uint], &[Uint, Uint, Uint]);
     83 UMax                   "umax"                       operation(&[Uint], &[Uint, Uint]);
     84 UMin                   "umin"                       operation(&[Uint], &[Uint, Uint]);
     85 UShr                   "ushr"                       operation(&[Uint], &[Uint, Uint]);
     86 UToF                   "utof"                       operation(&[Float], &[Uint]);
     87 Xor                    "xor"                        operation(&[Uint], &[Uint, Uint]);
     88 DclResource            "dcl_resource_"              declaration(&[Control(DIMENSION), SampleCount, SPACE, ReturnTypes, Binding, Space]);
     89 DclConstantBuffer      "dcl_constantbuffer"         declaration(&[Binding, Rows, COMMA, Control(DYNAMIC_INDEX), Space]);
     90 DclSampler             "dcl_sampler"                declaration(&[Binding, COMMA, Control(SAMPLER_MODE), Space]);
     91 DclIndexRange          "dcl_indexrange"             declaration(&[Operands, SPACE, Number]);
     92 DclOutputTopology      "dcl_outputtopology"         setting(&[SPACE, Control(OUTPUT_TOPOLOGY)]);
     93 DclInputPrimitive      "dcl_inputprimitive"         setting(&[SPACE, Control(INPUT_PRIMITIVE)]);
     94 DclMaxOutputVertices   "dcl_maxout"                 setting(&[SPACE, Number]);
     95 DclInput               "dcl_input"                  declaration(&[Operands]);
     96 DclInputSgv            "dcl_input_sgv"              declaration(&[Operands, COMMA, SystemValue]);
     97 DclInputSiv            "dcl_input_siv"              declaration(&[Operands, COMMA, SystemValue]);
     98 DclInputPs             "dcl_input_ps"               declaration(&[Control(INTERPOLATION), Operands]);
     99 DclInputPsSgv          "dcl_input_ps_sgv"           declaration(&[Control(INTERPOLATION), Operands, COMMA, SystemValue]);
    100 DclInputPsSiv          "dcl_input_ps_siv"           declaration(&[Control(INTERPOLATION), Operands, COMMA, SystemValue]);
    101 DclOutput              "dcl_output"                 declaration(&[Operands]);
    102 DclOutputSgv           "dcl_output_sgv"             declaration(&[Operands, COMMA, SystemValue]);
    103 DclOutputSiv           "dcl_output_siv"             declaration(&[Operands, COMMA, SystemValue]);
    104 DclTemps               "dcl_temps"                  setting(&[SPACE, Number]);
    105 DclIndexableTemp       "dcl_indexableTemp"          setting(&[Text(" x"), Number, Text("["), Number, Text("]"), COMMA, Number]);
    106 DclGlobalFlags         "dcl_globalFlags"            setting(&[Flags(GLOBAL_FLAGS)]);
    108 Lod                    "lod"                        operation(&[Float], &[Float, Name, Name]);
    109 Gather4                "gather4"                    operation(&[Bits], &[Float, Name, Name]);
    110 SamplePos              "samplepos"                  operation(&[Float], &[Name, Uint]);
    111 SampleInfo             "sampleinfo"                 operation(&[Bits], &[Name]).with_syntax(&[Control(SAMPLEINFO_UINT), Control(SATURATE), Precise, Operands]);
    113 HsDecls                "hs_decls"                   operation(&[], &[]);
    114 HsControlPointPhase    "hs_control_point_phase"     operation(&[], &[]);
    115 HsForkPhase            "hs_fork_phase"              operation(&[], &[]);
    116 HsJoinPhase            "hs_join_phase"              operation(&[], &[]);
    117 EmitStream             "emit_stream"                operation(&[], &[Name]);
    118 CutStream              "cut_stream"                 operation(&[], &[Name]);
    119 EmitThenCutStream      "emit_then_cut_stream"       operation(&[], &[Name]);
    120 InterfaceCall          "fcall"                      operation(&[], &[Name]).with_syntax(&[CallSite]);
    121 BufInfo                "bufinfo"                    operation(&[Uint], &[Name]);
    122 DerivXCoarse           "deriv_rtx_coarse"           operation(&[Float], &[Float]);
    123 DerivXFine             "deriv_rtx_fine"             operation(&[Float], &[Float]);
    124 DerivYCoarse           "deriv_rty_coarse"           operation(&[Float], &[Float]);
    125 DerivYFine             "deriv_rty_fine"             operation(&[Float], &[Float]);
    126 Gather4C               "gather4_c"                  operation(&[Float], &[Float, Name, Name, Float]);
    127 Gather4Po              "gather4_po"                 operation(&[Bits], &[Float, Int, Name, Name]);
    128 Gather4PoC             "gather4_po_c"               operation(&[Float], &[Float, Int, Name, Name, Float]);
    129 Rcp                    "rcp"                        operation(&[Float], &[Float]);
    130 F32ToF16               "f32tof16"                   operation(&[Uint], &[Float]);
    131 F16ToF32               "f16tof32"                   operation(&[Float], &[Uint]);
    132 UAddC                  "uaddc"                      operation(&[Uint, Uint], &[Uint, Uint]);
    133 USubB                  "usubb"                      operation(&[Uint, Uint], &[Uint, Uint]);
    134 CountBits              "countbits"                  operation(&[Uint], &[Uint]);
    135 FirstBitHi             "firstbit_hi"                operation(&[Uint], &[Uint]);
    136 FirstBitLo             "firstbit_lo"                operation(&[Uint], &[Uint]);
    137 FirstBitShi            "firstbit_shi"               operation(&[Uint], &[Int]);
    138 UBfe                   "ubfe"                       operation(&[Uint], &[Uint, Uint, Uint]);
    139 IBfe                   "ibfe"                       operation(&[Int], &[Uint, Uint, Int]);
    140 Bfi                    "bfi"                        operation(&[Uint], &[Uint, Uint, Uint, Uint]);
    141 BfRev                  "bfrev"                      operation(&[Uint], &[Uint]);
    142 SwapC                  "swapc"                      operation(&[Bits, Bits], &[Uint, Bits, Bits]);
    143 DclStream              "dcl_stream"                 declaration(&[Operands]);
    144 DclFunctionBody        "dcl_function_body"          setting(&[Text(" fb"), Number]);
    145 DclFunctionTable       "dcl_function_table"         setting(&[Text(" ft"), Number, Bodies]);
    146 DclInterface           "dcl_interface"              setting(&[Control(DYNAMIC_INTERFACE), Text(" fp"), Number, Tables]);
    147 DclInputControlPoints  "dcl_input_control_point_count" setting(&[SPACE, Control(CONTROL_POINTS)]);
    148 DclOutputControlPoints "dcl_output_control_point_count" setting(&[SPACE, Control(CONTROL_POINTS)]);
    149 DclDomain              "dcl_tessellator_domain"     setting(&[SPACE, Control(DOMAIN)]);
    150 DclPartitioning        "dcl_tessellator_partitioning" setting(&[SPACE, Control(PARTITIONING)]);
    151 DclTessellatorOutput   "dcl_tessellator_output_primitive" setting(&[SPACE, Control(TESSELLATOR_OUTPUT)]);
    152 DclMaxTessFactor       "dcl_hs_max_tessfactor"      setting(&[Text(" l("), FloatNumber, Text(")")]);
    153 DclForkInstances       "dcl_hs_fork_phase_instance_count" setting(&[SPACE, Number]);
    154 DclJoinInstances       "dcl_hs_join_phase_instance_count" setting(&[SPACE, Number]);
    155 DclThreadGroup         "dcl_thread_group"           setting(&[SPACE, Number, COMMA, Number, COMMA, Number]);
    156 DclUavTyped            "dcl_uav_typed_"             declaration(&[Control(DIMENSION), Control(COHERENT), Control(RASTERIZER_ORDERED), SPACE, ReturnTypes, Binding, Space]);
    157 DclUavRaw              "dcl_uav_raw"                declaration(&[Control(COHERENT), Control(RASTERIZER_ORDERED), Binding, Space]);
    158 DclUavStructured       "dcl_uav_structured"         declaration(&[Control(COHERENT), Control(RASTERIZER_ORDERED), Control(ORDERED_COUNTER), Binding, COMMA, Number, Space]);
    159 DclSharedRaw           "dcl_tgsm_raw"               declaration(&[Operands, COMMA, Number]);
    160 DclSharedStructured    "dcl_tgsm_structured"        declaration(&[Operands, COMMA, Number, COMMA, Number]);
    161 DclResourceRaw         "dcl_resource_raw"           declaration(&[Binding, Space]);
    162 DclResourceStructured  "dcl_resource_structured"    declaration(&[Binding, COMMA, Number, Space]);
    163 LdUavTyped             "ld_uav_typed"               operation(&[Bits], &[Uint, Name]);
    164 StoreUavTyped          "store_uav_typed"            operation(&[Name], &[Uint, Bits]);
    165 LdRaw                  "ld_raw"                     operation(&[Bits], &[Uint, Name]);
    166 StoreRaw               "store_raw"                  operation(&[Name], &[Uint, Bits]);
    167 LdStructured           "ld_structured"              operation(&[Bits], &[Uint, Uint, Name]);
    168 StoreStructured        "store_structured"           operation(&[Name], &[Uint, Uint, Bits]);
    169 AtomicAnd              "atomic_and"                 operation(&[Name], &[Uint, Uint]);
    170 AtomicOr               "atomic_or"                  operation(&[Name], &[Uint, Uint]);
    171 AtomicXor              "atomic_xor"                 operation(&[Name], &[Uint, Uint]);
    172 AtomicCmpStore         "atomic_cmp_store"           operation(&[Name], &[Uint, Uint, Uint]);
    173 AtomicIAdd             "atomic_iadd"                operation(&[Name], &[Uint, Int]);
    174 AtomicIMax             "atomic_imax"                operation(&[Name], &[Uint, Int]);
    175 AtomicIMin             "atomic_imin"                operation(&[Name], &[Uint, Int]);
    176 AtomicUMax             "atomic_umax"                operation(&[Name], &[Uint, Uint]);
    177 AtomicUMin             "atomic_umin"                operation(&[Name], &[Uint, Uint]);
    178 ImmAtomicAlloc         "imm_atomic_alloc"           operation(&[Uint, Name], &[]);
    179 ImmAtomicConsume       "imm_atomic_consume"         operation(&[Uint, Name], &[]);
    180 ImmAtomicIAdd          "imm_atomic_iadd"            operation(&[Int, Name], &[Uint, Int]);
    181 ImmAtomicAnd           "imm_atomic_and"             operation(&[Uint, Name], &[Uint, Uint]);
    182 ImmAtomicOr            "imm_atomic_or"              operation(&[Uint, Name], &[Uint, Uint]);
    183 ImmAtomicXor           "imm_atomic_xor"             operation(&[Uint, Name], &[Uint, Uint]);
    184 ImmAtomicExch          "imm_atomic_exch"            operation(&[Uint, Name], &[Uint, Uint]);
    185 ImmAtomicCmpExch       "imm_atomic_cmp_exch"        operation(&[Uint, Name], &[Uint, Uint, Uint]);
    186 ImmAtomicIMax          "imm_atomic_imax"            operation(&[Int, Name], &[Uint, Int]);
    187 ImmAtomicIMin          "imm_atomic_imin"            operation(&[Int, Name], &[Uint, Int]);
    188 ImmAtomicUMax          "imm_atomic_umax"            operation(&[Uint, Name], &[Uint, Uint]);
    189 ImmAtomicUMin          "imm_atomic_umin"            operation(&[Uint, Name], &[Uint, Uint]);
    190 Sync                   "sync"                       operation(&[], &[]).with_syntax(&[Control(SYNC_UAV_GLOBAL), Control(SYNC_UAV_GROUP), Control(SYNC_SHARED), Control(SYNC_THREADS)]);
    191 DAdd                   "dadd"                       operation(&[Double], &[Double, Double]);
    192 DMax                   "dmax"                       operation(&[Double], &[Double, Double]);
    193 DMin                   "dmin"                       operation(&[Double], &[Double, Double]);
    194 DMul                   "dmul"                       operation(&[Double], &[Double, Double]);
    195 DEq                    "deq"                        operation(&[Uint], &[Double, Double]);
    196 DGe                    "dge"                        operation(&[Uint], &[Double, Double]);
    197 DLt                    "dlt"                        operation(&[Uint], &[Double, Double]);
    198 DNe                    "dne"                        operation(&[Uint], &[Double, Double]);
    199 DMov                   "dmov"                       operation(&[Double], &[Double]);
    200 DMovC                  "dmovc"                      operation(&[Double], &[Uint, Double, Double]);
    201 DToF                   "dtof"                       operation(&[Float], &[Double]);
    202 FToD                   "ftod"                       operation(&[Double], &[Float]);
    203 EvalSnapped            "eval_snapped"               operation(&[Float], &[Float, Int]);
    204 EvalSampleIndex        "eval_sample_index"          operation(&[Float], &[Float, Int]);
    205 EvalCentroid           "eval_centroid"              operation(&[Float], &[Float]);
    206 DclGsInstances         "dcl_gsinstances"            setting(&[SPACE, Number]);
    207 Abort                  "abort"                      operation(&[], &[]);
    208 DebugBreak             "debug_break"                operation(&[], &[]);
    210 DDiv                   "ddiv"                       operation(&[Double], &[Double, Double]);
    211 DFma                   "dfma"                       operation(&[Double], &[Double, Double, Double]);
    212 DRcp                   "drcp"                       operation(&[Double], &[Double]);
    213 Msad                   "msad"                       operation(&[Uint], &[Uint, Uint, Uint]);
    214 DToI                   "dtoi"                       operation(&[Int], &[Double]);
    215 DToU                   "dtou"                       operation(&[Uint], &[Double]);
    216 IToD                   "itod"                       operation(&[Double], &[Int]);
    217 UToD                   "utod"                       operation(&[Double], &[Uint]);
    219 Gather4Status          "gather4_s"                  operation(&[Bits, Uint], &[Float, Name, Name]);
    220 Gather4CStatus         "gather4_c_s"                operation(&[Float, Uint], &[Float, Name, Name, Float]);
    221 Gather4PoStatus        "gather4_po_s"               operation(&[Bits, Uint], &[Float, Int, Name, Name]);
    222 Gather4PoCStatus       "gather4_po_c_s"             operation(&[Float, Uint], &[Float, Int, Name, Name, Float]);
    223 LdStatus               "ld_s"                       operation(&[Bits, Uint], &[Int, Name]);
    224 LdMsStatus             "ldms_s"                     operation(&[Bits, Uint], &[Int, Name, Int]);
    225 LdUavTypedStatus       "ld_uav_typed_s"             operation(&[Bits, Uint], &[Uint, Name]);
    226 LdRawStatus            "ld_raw_s"                   operation(&[Bits, Uint], &[Uint, Name]);
    227 LdStructuredStatus     "ld_structured_s"            operation(&[Bits, Uint], &[Uint, Uint, Name]);
    228 SampleLStatus          "sample_l_s"                 operation(&[Float, Uint], &[Float, Name, Name, Float]);
    229 SampleCLzStatus        "sample_c_lz_s"              operation(&[Float, Uint], &[Float, Name, Name, Float]);
    230 SampleClampStatus      "sample_cl_s"                operation(&[Float, Uint], &[Float, Name, Name, Float]);
    231 SampleBClampStatus     "sample_b_cl_s"              operation(&[Float, Uint], &[Float, Name, Name, Float, Float]);
    232 SampleDClampStatus     "sample_d_cl_s"              operation(&[Float, Uint], &[Float, Name, Name, Float, Float, Float]);
    233 SampleCClampStatus     "sample_c_cl_s"              operation(&[Float, Uint], &[Float, Name, Name, Float, Float]);
    234 CheckAccessFullyMapped "check_access_fully_mapped"  operation(&[Uint], &[Uint]);
}
