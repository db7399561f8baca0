//! Mesh and object functions.
//!
//! In Metal any thread may set the primitive count or the mesh grid, at any time. The IR wants counts
//! before the first output, and the launch last. So those numbers, and the indices, wait in workgroup
//! memory: a mesh always has its largest size, and the end of the shader culls what is left over.

use shadelift_ir::interface::{
    BuiltIn, Direction, Mesh, Primitive, Rate, Resource, ResourceKind, Space, Stage, Varying,
};
use shadelift_ir::{BarrierScope, Error, Op, Place, Result, Type, Value, VaryingId};

use super::Item;
use super::varyings::{Linker, components_in_name};
use crate::entry::Node;
use crate::lift::Lifter;
use crate::lift::intrinsics::Call;
use crate::lift::numbers::Sign;
use crate::lift::values::Run;
use crate::llvm::TypeId;

/// The words at the start of the waiting memory: the primitive count, or the three sizes of the grid.
const HEADER_WORDS: u32 = 3;
/// Metal's own limits.
const MAX_VERTICES: u32 = 256;
const MAX_PRIMITIVES: u32 = 512;

pub(super) struct Outputs {
    shape: Mesh,
    /// Each output by its role and, for the programmer's own, its index.
    varyings: Vec<(String, u32, VaryingId)>,
    /// Where the flags that the code gives for culling wait, in words.
    first_flag: u32,
}

impl Lifter<'_> {
    pub(super) fn mesh_argument(&mut self, item: Item<'_>, ty: TypeId) -> Result<Run> {
        match (item.role, self.builder.interface.stage, item.rest.node(0)) {
            ("mesh_grid_properties", Stage::Task, _) => {}
            ("mesh", Stage::Mesh, Some(description)) if self.stage.mesh.is_none() => {
                self.declare_mesh(description)?
            }
            _ => {
                return Err(Error::malformed(format!(
                    "the input `{}` does not belong here",
                    item.role
                )));
            }
        }
        self.undefined(ty)
    }

    /// Declares the waiting memory and clears it.
    fn begin_waiting(&mut self, words: u32) -> Result<()> {
        let memory = Resource::new(
            "mesh_state",
            ResourceKind::Memory { space: Space::Workgroup, size: words * 4 },
        );
        self.stage.epilogue_memory = Some(self.builder.add_resource(memory));
        self.share_out(words, |lifter, word| {
            let zero = lifter.builder.u32(0);
            lifter.keep(word, zero);
            Ok(())
        })?;
        self.builder.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY);
        Ok(())
    }

    /// Runs `body` once for each number below `count`, in some thread of the workgroup.
    fn share_out(
        &mut self,
        count: u32,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let sizes = self.all_axes(BuiltIn::WorkgroupSize);
        let bounds = [
            self.builder.built_in(BuiltIn::LocalIndex, 0),
            self.builder.u32(count),
            self.volume(sizes),
        ];
        self.repeat(bounds, body)
    }

    fn waiting_place(&mut self, word: Value) -> Option<Place> {
        Some(Place::new(self.stage.epilogue_memory?, self.builder.binary_with(Op::Mul, word, 4)))
    }

    fn keep(&mut self, word: Value, value: Value) {
        if let Some(place) = self.waiting_place(word) {
            self.builder.store(place, &[value]);
        }
    }

    fn kept(&mut self, base: Value, offset: u32) -> Value {
        let word = self.builder.binary_with(Op::Add, base, offset.into());
        match self.waiting_place(word) {
            Some(place) => self.builder.load(place, Type::B32),
            None => self.builder.u32(0),
        }
    }

    /// Prepares an object function. A mesh function is prepared by its mesh argument.
    pub(super) fn begin_mesh_stage(&mut self) -> Result<()> {
        if self.builder.interface.stage == Stage::Task {
            self.begin_waiting(HEADER_WORDS)
        } else {
            Ok(())
        }
    }

    /// After its key, the description lists the vertex outputs, the primitive outputs, the largest
    /// counts of both, and the topology.
    fn declare_mesh(&mut self, description: Node<'_>) -> Result<()> {
        let damaged = || Error::malformed("the description of the mesh is damaged");
        let topologies = [
            ("air.point", Primitive::Points),
            ("air.line", Primitive::Lines),
            ("air.triangle", Primitive::Triangles),
        ];
        let mut shape = Mesh::default();
        shape.output =
            topologies.into_iter().find(|row| description.has(row.0)).ok_or_else(damaged)?.1;
        shape.max_vertices = description
            .number(3)
            .filter(|&count| count <= MAX_VERTICES)
            .ok_or_else(damaged)?
            .max(1);
        shape.max_primitives = description
            .number(4)
            .filter(|&count| count <= MAX_PRIMITIVES)
            .ok_or_else(damaged)?
            .max(1);
        let (mut linker, mut varyings) = (Linker::default(), Vec::new());
        for (position, rate, count) in
            [(1, Rate::Vertex, shape.max_vertices), (2, Rate::Primitive, shape.max_primitives)]
        {
            for node in description.node(position).ok_or_else(damaged)?.nodes() {
                let item = Item::new(node)?;
                if item.role == "primitive_culled" {
                    continue;
                }
                let distances =
                    item.rest.after("air.clip_distance_array_size").and_then(|rest| rest.number(0));
                let components =
                    distances.map_or(components_in_name(item.type_name()), |count| count as usize);
                let (mut varying, index) = match item.role.strip_prefix("mesh_") {
                    Some(_) => (
                        self.linked_varying(item, Direction::Output, components, &mut linker)?,
                        self.index_at(item.rest, 0)?,
                    ),
                    None => (self.built_in_output(item, components)?, 0),
                };
                (varying.rate, varying.array) = (rate, Some(count));
                varyings.push((
                    item.role.trim_start_matches("mesh_").to_owned(),
                    index,
                    self.declare_varying(varying)?,
                ));
            }
        }
        self.builder.interface.modes.mesh = Some(shape);
        let first_flag = HEADER_WORDS + shape.max_primitives * shape.output.vertices();
        self.stage.mesh = Some(Outputs { shape, varyings, first_flag });
        let counts =
            [shape.max_vertices, shape.max_primitives].map(|count| self.builder.u32(count));
        self.builder.effect(Op::SetMeshCounts, 0, &counts);
        self.begin_waiting(first_flag + shape.max_primitives)
    }

    pub(super) fn mesh_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let name = call
            .operation
            .strip_prefix("set_")
            .and_then(|name| name.rsplit_once("_mesh"))
            .map(|parts| parts.0);
        let first_flag = self.stage.mesh.as_ref().map(|outputs| outputs.first_flag);
        let (first_word, is_indexed) = match (name, first_flag) {
            (Some("threadgroups_per_grid"), None) | (Some("primitive_count"), Some(_)) => {
                (0, false)
            }
            (Some("index" | "indices"), Some(_)) => (HEADER_WORDS, true),
            (Some("primitive_culled"), Some(first_flag)) => (first_flag, true),
            (Some(role), Some(_)) => {
                return self.write_mesh_output(call, role).map(|()| Some(Run::default()));
            }
            _ => return Ok(None),
        };
        let index = if is_indexed { self.word_argument(call, 1)? } else { self.builder.u32(0) };
        let values = self.lanes(call.argument(1 + usize::from(is_indexed))?)?;
        for lane in 0..values.len() {
            let word =
                self.builder.binary_with(Op::Add, index, u64::from(first_word) + lane as u64);
            let value = self.word(values, lane, Sign::Unsigned)?;
            self.keep(word, value);
        }
        Ok(Some(Run::default()))
    }

    /// The programmer's own outputs and clip distances have an index before the vertex or primitive.
    fn write_mesh_output(&mut self, call: &Call<'_>, role: &str) -> Result<()> {
        let has_index = call.arguments.len() > 3;
        let index = if has_index { self.module.constant_bits(call.argument(1)?) } else { Some(0) };
        let index =
            index.ok_or_else(|| Error::unsupported("a mesh output is chosen at run time"))? as u32;
        let is_distance = role == "clip_distance";
        let mut varyings = self.stage.mesh.iter().flat_map(|outputs| &outputs.varyings);
        let varying =
            varyings.find(|row| row.0 == role && (is_distance || row.1 == index)).map(|row| row.2);
        let varying = varying.ok_or_else(|| {
            Error::malformed(format!("the mesh has no output `{role}` with index {index}"))
        })?;
        let first = 1 + usize::from(has_index);
        let (element, lanes) =
            (self.word_argument(call, first)?, self.lanes(call.argument(first + 1)?)?);
        let Varying { array, components, .. } = self.builder.interface[varying];
        let exists = self.builder.binary_with(Op::ULess, element, array.unwrap_or(0).into());
        self.builder.begin_if(exists);
        if is_distance && index < components.into() {
            let mut words = [Value::NONE; Varying::MOST_COMPONENTS];
            words[index as usize] = self.float32(lanes, 0)?;
            self.builder.output(varying, element, &words[..components.into()]);
        } else {
            self.write_varying(varying, element, lanes)?;
        }
        self.builder.end_if();
        Ok(())
    }

    pub(super) fn finish_mesh_stage(&mut self) -> Result<()> {
        if !matches!(self.builder.interface.stage, Stage::Mesh | Stage::Task) {
            return Ok(());
        }
        self.builder.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY);
        let zero = self.builder.u32(0);
        match (self.builder.interface.stage, self.stage.mesh.take()) {
            (Stage::Task, _) => {
                let grid = [0, 1, 2].map(|axis| self.kept(zero, axis));
                self.builder.effect(Op::LaunchMeshes, 0, &grid);
                Ok(())
            }
            (_, Some(outputs)) => {
                let count = self.kept(zero, 0);
                self.write_primitives(&outputs, count)
            }
            _ => Err(Error::malformed("the mesh function has no mesh argument")),
        }
    }

    fn write_primitives(&mut self, outputs: &Outputs, count: Value) -> Result<()> {
        let corners = outputs.shape.output.vertices();
        let [indices, culled] = [(BuiltIn::PrimitiveIndices, corners), (BuiltIn::CullPrimitive, 1)]
            .map(|(built_in, components)| {
                let mut varying = Varying::built_in(Direction::Output, built_in);
                (varying.rate, varying.array, varying.components) =
                    (Rate::Primitive, Some(outputs.shape.max_primitives), components as u8);
                self.builder.add_varying(varying)
            });
        self.share_out(outputs.shape.max_primitives, |lifter, primitive| {
            let first = lifter.builder.binary_with(Op::Mul, primitive, corners.into());
            let vertices: Vec<_> =
                (0..corners).map(|corner| lifter.kept(first, HEADER_WORDS + corner)).collect();
            lifter.builder.output(indices, primitive, &vertices);
            let flag = lifter.kept(primitive, outputs.first_flag);
            let reasons = (
                lifter.builder.is_not_zero(flag),
                lifter.builder.binary(Op::ULessEqual, count, primitive),
            );
            let is_culled = lifter.builder.or(reasons.0, reasons.1);
            lifter.builder.output(culled, primitive, &[is_culled]);
            Ok(())
        })
    }
}
