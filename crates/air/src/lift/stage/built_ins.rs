//! Inputs that the pipeline gives: thread positions, vertex numbers, and what is known of a pixel.

use shadelift_ir::interface::{BuiltIn, Direction, RuntimeValue, Sampling, Stage};
use shadelift_ir::{Op, Result, Value};

use super::Item;
use crate::lift::Lifter;
use crate::lift::intrinsics::{QUAD_SIZE, SIMDGROUP_SIZE};
use crate::lift::values::{Run, mismatch};
use crate::llvm::TypeId;

const AXES: usize = 3;

/// The built-in inputs of graphics stages that mean the same in the IR.
const GRAPHICS: [(&str, Stage, BuiltIn); 15] = [
    ("vertex_id", Stage::Vertex, BuiltIn::VertexIndex),
    ("instance_id", Stage::Vertex, BuiltIn::InstanceIndex),
    ("base_vertex", Stage::Vertex, BuiltIn::BaseVertex),
    ("base_instance", Stage::Vertex, BuiltIn::BaseInstance),
    ("position_in_patch", Stage::Domain, BuiltIn::DomainPoint),
    ("patch_id", Stage::Domain, BuiltIn::PrimitiveId),
    ("position", Stage::Pixel, BuiltIn::PixelPosition),
    ("front_facing", Stage::Pixel, BuiltIn::FrontFacing),
    ("point_coord", Stage::Pixel, BuiltIn::PointCoordinate),
    ("sample_id", Stage::Pixel, BuiltIn::SampleIndex),
    ("sample_mask_in", Stage::Pixel, BuiltIn::SampleMask),
    ("primitive_id", Stage::Pixel, BuiltIn::PrimitiveId),
    ("render_target_array_index", Stage::Pixel, BuiltIn::Layer),
    ("viewport_array_index", Stage::Pixel, BuiltIn::Viewport),
    ("barycentric_coord", Stage::Pixel, BuiltIn::Barycentrics),
];

#[derive(Clone, Copy)]
pub(super) struct Workgroup {
    size: [Value; AXES],
    position: [Value; AXES],
}

impl Lifter<'_> {
    pub(super) fn built_in_argument(&mut self, item: Item<'_>, ty: TypeId) -> Result<Option<Run>> {
        let stage = self.builder.interface.stage;
        let (Ok(kind), count) = (self.lane_kind(ty), self.leaves_of(ty)?.len()) else {
            return Ok(None);
        };
        if item.whole.has("air.arg_unused") {
            return Ok(None);
        }
        let mut words = [Value::NONE; 4];
        for (word, component) in words.iter_mut().zip(0..count as u32) {
            let value = match GRAPHICS.iter().find(|row| (row.0, row.1) == (item.role, stage)) {
                Some(&(.., built_in)) => self.graphics_built_in(item, built_in, component),
                None => self.thread_built_in(item.role, component as usize),
            };
            let Some(value) = value else {
                return if component == 0 { Ok(None) } else { mismatch() };
            };
            *word = value;
        }
        if count > words.len() {
            return mismatch();
        }
        self.collect(count, |lifter, lane| lifter.narrow_from_word(kind, words[lane])).map(Some)
    }

    fn graphics_built_in(
        &mut self,
        item: Item<'_>,
        mut built_in: BuiltIn,
        component: u32,
    ) -> Option<Value> {
        if built_in == BuiltIn::Barycentrics && item.rest.has("air.no_perspective") {
            built_in = BuiltIn::LinearBarycentrics;
        }
        let varying = self.builder.built_in_varying(Direction::Input, built_in);
        if built_in == BuiltIn::PixelPosition && item.rest.has("air.sample") {
            self.builder.interface[varying].sampling = Sampling::Sample;
        }
        (component < self.builder.interface[varying].components.into())
            .then(|| self.builder.input(varying, Value::NONE, component))
    }

    fn thread_built_in(&mut self, role: &str, axis: usize) -> Option<Value> {
        let has_workgroups = self.builder.interface.stage.has_workgroups();
        if has_workgroups
            && axis < AXES
            && let Some(value) = self.position_built_in(role, axis)
        {
            return Some(value);
        }
        Some(match (role, axis, has_workgroups) {
            ("thread_index_in_simdgroup", 0, false) => self.lane_index(),
            ("threads_per_simdgroup" | "thread_execution_width", 0, _) => {
                self.builder.u32(SIMDGROUP_SIZE)
            }
            ("thread_index_in_quadgroup", 0, false) => {
                let lane = self.lane_index();
                self.builder.binary_with(Op::URem, lane, QUAD_SIZE.into())
            }
            ("amplification_id", 0, false) => self.builder.u32(0),
            ("amplification_count", 0, false) => self.builder.u32(1),
            (_, 0, true) => return self.index_built_in(role),
            _ => return None,
        })
    }

    /// The built-ins that count the threads of a workgroup in one dimension.
    fn index_built_in(&mut self, role: &str) -> Option<Value> {
        let size = u64::from(if role.contains("quadgroup") { QUAD_SIZE } else { SIMDGROUP_SIZE });
        Some(match role {
            "thread_index_in_threadgroup" => self.builder.built_in(BuiltIn::LocalIndex, 0),
            "thread_index_in_simdgroup" => self.lane_index(),
            "simdgroup_index_in_threadgroup" => {
                self.use_waves();
                self.builder.built_in(BuiltIn::WaveIndex, 0)
            }
            "thread_index_in_quadgroup" | "quadgroup_index_in_threadgroup" => {
                let index = self.builder.built_in(BuiltIn::LocalIndex, 0);
                self.builder.binary_with(
                    if role.starts_with("thread") { Op::URem } else { Op::UDiv },
                    index,
                    size,
                )
            }
            "simdgroups_per_threadgroup"
            | "quadgroups_per_threadgroup"
            | "dispatch_simdgroups_per_threadgroup"
            | "dispatch_quadgroups_per_threadgroup" => {
                let sizes =
                    match self.stage.partial_workgroup.filter(|_| !role.starts_with("dispatch")) {
                        Some(workgroup) => workgroup.size,
                        None => self.all_axes(BuiltIn::WorkgroupSize),
                    };
                let threads = self.volume(sizes);
                let rounded = self.builder.binary_with(Op::Add, threads, size - 1);
                self.builder.binary_with(Op::UDiv, rounded, size)
            }
            _ => return None,
        })
    }

    fn position_built_in(&mut self, role: &str, axis: usize) -> Option<Value> {
        let mut built_in = |built_in| self.builder.built_in(built_in, axis as u32);
        Some(match (role, self.stage.partial_workgroup) {
            ("threadgroup_position_in_grid", _) => built_in(BuiltIn::WorkgroupId),
            ("threadgroups_per_grid", _) => built_in(BuiltIn::WorkgroupCount),
            ("dispatch_threads_per_threadgroup", _) | ("threads_per_threadgroup", None) => {
                built_in(BuiltIn::WorkgroupSize)
            }
            ("threads_per_threadgroup", Some(workgroup)) => workgroup.size[axis],
            ("thread_position_in_threadgroup", None) => built_in(BuiltIn::LocalId),
            ("thread_position_in_threadgroup", Some(workgroup)) => workgroup.position[axis],
            ("thread_position_in_grid", None) => built_in(BuiltIn::GlobalId),
            ("thread_position_in_grid", Some(workgroup)) => {
                let first = self.times_workgroup_size(BuiltIn::WorkgroupId, axis);
                self.builder.add(first, workgroup.position[axis])
            }
            ("threads_per_grid", None) => self.times_workgroup_size(BuiltIn::WorkgroupCount, axis),
            ("threads_per_grid", Some(_)) => {
                self.builder.runtime_value(RuntimeValue::GridThreads(axis as u32))
            }
            _ => return None,
        })
    }

    fn times_workgroup_size(&mut self, built_in: BuiltIn, axis: usize) -> Value {
        let [count, size] = [built_in, BuiltIn::WorkgroupSize]
            .map(|built_in| self.builder.built_in(built_in, axis as u32));
        self.builder.mul(count, size)
    }

    pub(super) fn all_axes(&mut self, built_in: BuiltIn) -> [Value; AXES] {
        std::array::from_fn(|axis| self.builder.built_in(built_in, axis as u32))
    }

    pub(super) fn volume(&mut self, [width, height, depth]: [Value; AXES]) -> Value {
        let area = self.builder.mul(width, height);
        self.builder.mul(area, depth)
    }

    /// A host runs only whole workgroups. In one that the grid cuts short, the first invocations take
    /// the positions that exist, so that simdgroups are packed as in Metal, and the others return.
    pub(super) fn leave_partial_workgroup(&mut self) {
        if !self.options.air.dispatch_threads || self.builder.interface.stage != Stage::Compute {
            return;
        }
        let whole = self.all_axes(BuiltIn::WorkgroupSize);
        let size = std::array::from_fn(|axis| {
            let (grid, first) = (
                self.builder.runtime_value(RuntimeValue::GridThreads(axis as u32)),
                self.times_workgroup_size(BuiltIn::WorkgroupId, axis),
            );
            let first = self.builder.binary(Op::UMin, first, grid);
            let left = self.builder.sub(grid, first);
            self.builder.binary(Op::UMin, left, whole[axis])
        });
        let (threads, builder) = (self.volume(size), &mut *self.builder);
        let index = builder.built_in(BuiltIn::LocalIndex, 0);
        let is_spare = builder.binary(Op::ULessEqual, threads, index);
        builder.when(is_spare, |builder| builder.return_values(&[]));
        let row = builder.binary(Op::UDiv, index, size[0]);
        let position = [
            builder.binary(Op::URem, index, size[0]),
            builder.binary(Op::URem, row, size[1]),
            builder.binary(Op::UDiv, row, size[1]),
        ];
        self.stage.partial_workgroup = Some(Workgroup { size, position });
    }
}
