//! The state of the stages before the rasterizer. Register names are those of AMD's headers.

use serde::{Deserialize, Serialize};
use shadelift_ir::interface::{
    Domain, Partitioning, Primitive, Rings, Stage, Tessellation, Topology, Winding,
};
use shadelift_ir::{Error, Result};

use crate::decode::Word;
use crate::{Options, WaveSize};

/// `PA_SU_SC_MODE_CNTL`
const RASTERIZER_MODE: u32 = 0x205;
/// `PA_CL_VS_OUT_CNTL`
const VERTEX_OUTPUTS: u32 = 0x207;
/// `PA_SU_POINT_SIZE`
const POINT_SIZE: u32 = 0x280;
/// `VGT_HOS_MAX_TESS_LEVEL` and `VGT_HOS_MIN_TESS_LEVEL`
const LARGEST_FACTOR: u32 = 0x286;
const SMALLEST_FACTOR: u32 = 0x287;
/// `VGT_GS_ONCHIP_CNTL`
const GROUP_LIMITS: u32 = 0x291;
/// `VGT_GS_OUT_PRIM_TYPE`
const OUTPUT_TYPE: u32 = 0x29b;
/// `VGT_ESGS_RING_ITEMSIZE`
const VERTEX_STRIDE: u32 = 0x2ab;
/// `VGT_GS_MAX_VERT_OUT`
const EMITTED_VERTICES: u32 = 0x2ce;
/// `GE_NGG_SUBGRP_CNTL`
const AMPLIFICATION: u32 = 0x2d3;
/// `VGT_SHADER_STAGES_EN`
const STAGES: u32 = 0x2d5;
/// `VGT_LS_HS_CONFIG`
const PATCHES: u32 = 0x2d6;
/// `VGT_TF_PARAM`
const TESSELLATOR: u32 = 0x2db;
/// `VGT_GS_INSTANCE_CNT`
const INVOCATIONS: u32 = 0x2e4;

const MOST_PATCH_POINTS: u32 = 32;
const MOST_GROUP_THREADS: u32 = 256;
const DEFAULT_OFFCHIP_BYTES: u32 = 32 << 10;
/// A quad has the most factors: six.
const PATCH_FACTOR_BYTES: u32 = 24;

/// Registers are kept as they are, or as zero where nothing gave them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Primitives {
    stages: u32,
    group_limits: u32,
    output_type: Option<u32>,
    vertex_stride: u32,
    amplification: u32,
    invocations: u32,
    patches: Option<u32>,
    tessellator: Option<u32>,
    factor_range: [u32; 2],
    point_size: Option<u32>,
    offchip_bytes: Option<u32>,
    /// The most that one invocation of a geometry shader emits.
    pub(crate) emitted_vertices: u32,
    pub(crate) vertex_outputs: u32,
    pub(crate) last_vertex_provokes: bool,
    /// Triangles may be drawn as their edges or corners.
    draws_outlines: bool,
    /// The program is for the vertex stage that came before NGG.
    pub(crate) is_legacy: bool,
    pub(crate) topology: Option<Topology>,
    pub(crate) index_bytes: u32,
    pub(crate) restart_index: Option<u32>,
    pub(crate) rectangles_in_vertex_stage: bool,
    pub(super) vertex_attributes: bool,
}

/// The shape of a hull program's group.
#[derive(Clone, Copy)]
pub(crate) struct Patches {
    pub(crate) count: u32,
    pub(crate) input_points: u32,
    pub(crate) output_points: u32,
}

impl Patches {
    pub(crate) fn threads(self) -> u32 {
        self.count * self.input_points.max(self.output_points)
    }
}

impl Primitives {
    /// Takes in a context register, and gives the wave size if that is what it sets.
    pub(crate) fn set_register(
        &mut self,
        stage: Stage,
        offset: u32,
        value: u32,
    ) -> Option<WaveSize> {
        let word = Word(value);
        match offset {
            RASTERIZER_MODE => {
                self.draws_outlines = word.field(3, 2) != 0;
                self.last_vertex_provokes = word.flag(19);
            }
            VERTEX_OUTPUTS => self.vertex_outputs = value,
            POINT_SIZE => self.point_size = Some(word.field(16, 16)),
            LARGEST_FACTOR => self.factor_range[1] = value,
            SMALLEST_FACTOR => self.factor_range[0] = value,
            GROUP_LIMITS => self.group_limits = value,
            OUTPUT_TYPE => self.output_type = Some(word.field(0, 6)),
            VERTEX_STRIDE => self.vertex_stride = word.field(0, 15),
            EMITTED_VERTICES => self.emitted_vertices = word.field(0, 11),
            AMPLIFICATION => self.amplification = word.field(0, 9),
            PATCHES => self.patches = Some(value),
            TESSELLATOR => self.tessellator = Some(word.field(0, 8)),
            INVOCATIONS => self.invocations = value,
            STAGES => {
                self.stages = value;
                let is_narrow = word.flag(if stage == Stage::Hull { 21 } else { 22 });
                return Some(if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 });
            }
            _ => {}
        }
        None
    }

    pub(crate) fn apply(&mut self, options: &Options) {
        self.topology = options.topology;
        self.index_bytes = options.index_bytes;
        self.restart_index = options.restart_index;
        self.offchip_bytes = options.offchip_bytes;
        self.rectangles_in_vertex_stage = options.rectangles_in_vertex_stage;
        self.vertex_attributes = options.vertex_attributes;
    }

    /// One hardware stage runs vertex, domain and geometry programs. This tells which it is given.
    pub(crate) fn refine(&self, stage: Stage) -> Stage {
        match stage {
            Stage::Vertex | Stage::Domain if Word(self.stages).flag(5) => Stage::Geometry,
            Stage::Vertex if self.is_tessellated() => Stage::Domain,
            other => other,
        }
    }

    pub(crate) fn is_tessellated(&self) -> bool {
        const DOMAIN: u32 = 1;
        let stages = Word(self.stages);
        stages.flag(2) || stages.field(3, 2) == DOMAIN
    }

    pub(crate) fn is_ngg(&self) -> bool {
        Word(self.stages).flag(13)
    }

    /// The program is given each primitive packed, and promises to export it unchanged.
    pub(crate) fn is_pass_through(&self) -> bool {
        Word(self.stages).flag(25)
    }

    /// What the hardware multiplies the vertex numbers of a primitive by.
    pub(crate) fn vertex_stride(&self) -> u32 {
        self.vertex_stride.max(1)
    }

    /// The most input vertices and primitives that the program expects in a group.
    pub(super) fn group_limits(&self) -> [u32; 2] {
        [0, 11].map(|first| match Word(self.group_limits).field(first, 11) {
            0 => MOST_GROUP_THREADS,
            limit => limit,
        })
    }

    /// The most primitives that one invocation of a geometry shader exports.
    pub(crate) fn emitted_primitives(&self) -> u32 {
        if self.amplification == 0 { self.emitted_vertices } else { self.amplification }
    }

    pub(super) fn invocations(&self) -> u32 {
        let word = Word(self.invocations);
        if word.flag(0) { word.field(2, 7).max(1) } else { 1 }
    }

    pub(super) fn has_group_for_each_invocation(&self) -> bool {
        Word(self.invocations).flag(31)
    }

    pub(crate) fn states_emitted_primitive(&self) -> bool {
        self.output_type.is_some()
    }

    pub(super) fn emitted_primitive(&self) -> Result<Primitive> {
        match self.output_type {
            Some(0) => Ok(Primitive::Points),
            Some(1) => Ok(Primitive::Lines),
            Some(2) | None => Ok(Primitive::Triangles),
            Some(_) => Err(Error::unsupported("a geometry program that emits rectangles")),
        }
    }

    /// The corner that gives a primitive its flat values, its layer and its viewport.
    pub(crate) fn provoking_corner(&self, corners: usize) -> usize {
        if self.last_vertex_provokes { corners - 1 } else { 0 }
    }

    /// Whether an edge flag could hide anything: they apply only to outlines. A vertex may export one too.
    pub(crate) fn uses_edge_flags(&self) -> bool {
        self.draws_outlines || Word(self.vertex_outputs).flag(17)
    }

    /// For points whose program exports no size. The register holds half of it, in sixteenths.
    pub(crate) fn point_size(&self) -> f32 {
        self.point_size.map_or(1.0, |size| size as f32 / 8.0)
    }

    pub(crate) fn patches(&self) -> Patches {
        let word = Word(self.patches.unwrap_or(1 | 3 << 8 | 3 << 14));
        Patches {
            count: word.field(0, 8),
            input_points: word.field(8, 6),
            output_points: word.field(14, 6),
        }
    }

    pub(crate) fn rings(&self) -> Rings {
        let [smallest, largest] = self.factor_range.map(f32::from_bits);
        let mut rings = Rings::default();
        rings.patches = self.patches().count;
        rings.offchip_bytes = self.offchip_bytes.unwrap_or(DEFAULT_OFFCHIP_BYTES);
        rings.factor_bytes = rings.patches * PATCH_FACTOR_BYTES;
        let largest = if largest > 0.0 { largest.min(64.0) } else { 64.0 };
        rings.factor_range = [smallest.max(0.0).min(largest), largest];
        rings
    }

    pub(crate) fn tessellation(&self) -> Tessellation {
        const CLOCKWISE_TRIANGLES: u32 = 1 | 2 << 5;
        let word = Word(self.tessellator.unwrap_or(CLOCKWISE_TRIANGLES));
        let mut modes = Tessellation::default();
        modes.domain = Some(match word.field(0, 2) {
            0 => Domain::Isolines,
            1 => Domain::Triangles,
            _ => Domain::Quads,
        });
        // For powers of two the program has rounded its factors, and the tessellator takes them as integers.
        modes.partitioning = Some(match word.field(2, 3) {
            2 => Partitioning::FractionalOdd,
            3 => Partitioning::FractionalEven,
            _ => Partitioning::Integer,
        });
        let output = word.field(5, 3);
        modes.points = output == 0;
        modes.winding =
            Some(if output == 3 { Winding::CounterClockwise } else { Winding::Clockwise });
        modes.input_points = 1;
        modes
    }

    /// What a hull or domain program has to assume.
    pub(super) fn tessellation_questions(&self, stage: Stage) -> [Option<&'static str>; 2] {
        [
            self.patches
                .is_none()
                .then_some("give 0x2d6 in `context_registers`: it has the size of a patch"),
            (self.tessellator.is_none() && stage != Stage::Hull)
                .then_some("give 0x2db in `context_registers`: it has the tessellator's modes"),
        ]
    }

    /// Refuses what the hardware could not start, and the modes that are not translated.
    pub(crate) fn check(&self, stage: Stage) -> Result<()> {
        let patches = self.patches();
        let has_points = |points| (1..=MOST_PATCH_POINTS).contains(&points);
        let fits = has_points(patches.input_points)
            && has_points(patches.output_points)
            && (1..=MOST_GROUP_THREADS).contains(&patches.threads());
        if !fits && (self.is_tessellated() || matches!(stage, Stage::Hull | Stage::Domain)) {
            return Err(Error::malformed(
                "context register 0x2d6 must give patches of 1 to 32 points, and 1 to 256 points in a group",
            ));
        }
        let emitted = [self.emitted_vertices, self.emitted_primitives()];
        if stage == Stage::Geometry
            && !emitted.iter().all(|count| (1..=MOST_GROUP_THREADS).contains(count))
        {
            return Err(Error::malformed(
                "a geometry program needs context register 0x2ce, and emits 1 to 256 vertices and primitives",
            ));
        }
        if ![0, 1, 2, 4].contains(&self.index_bytes) {
            return Err(Error::malformed("`index_bytes` must be 0, 1, 2 or 4"));
        }
        let refusals = [
            (Word(self.stages).field(19, 2) != 0, "fast launch, in which a program has no inputs"),
            (Word(self.vertex_outputs).flag(20), "the kill flag of a vertex"),
            (
                self.is_legacy && stage != Stage::Vertex,
                "a domain or geometry program that is not NGG",
            ),
        ];
        match refusals.iter().find(|(applies, _)| *applies && stage != Stage::Hull) {
            Some((_, what)) => Err(Error::unsupported(format!("{what} is not translated"))),
            None => Ok(()),
        }
    }
}
