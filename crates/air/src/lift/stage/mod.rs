//! The entry point's outside: its stage, the arguments that it is given and the values that it returns.

mod bindings;
mod built_ins;
mod fragment;
mod function_constants;
mod mesh;
mod patches;
mod samplers;
mod varyings;

use shadelift_ir::interface::{Domain, NoteKind, Stage, Tessellation};
use shadelift_ir::{Error, Interface, Result, Value};

use super::Lifter;
use super::intrinsics::Call;
use super::memory::{Access, Root, RootKey, RootKind, RootSet};
use super::values::Run;
use crate::entry::{FunctionKind, Node};
use crate::llvm::{TypeId, ValueId};

pub(super) use bindings::{BindingName, texture_shape};
pub(super) use function_constants::settle_required_constants;
pub(super) use samplers::{Reduction, static_sampler};

/// What one attempt has made of the stage so far.
#[derive(Default)]
pub(super) struct State {
    /// For the global of each function constant, whether the constant is defined.
    defined_constants: Vec<(ValueId, Value)>,
    /// The names of the threadgroup buffers whose length nothing gives.
    open_threadgroup_buffers: Vec<String>,
    /// The size of this workgroup and the thread's place in it, where the workgroup may be partial.
    partial_workgroup: Option<built_ins::Workgroup>,
    /// The body runs between `begin_interlock` and `end_interlock`.
    is_interlocked: bool,
    control_points: Option<patches::ControlPoints>,
    mesh: Option<mesh::Outputs>,
    /// The workgroup memory that holds what a mesh or object function says at its end.
    epilogue_memory: Option<shadelift_ir::ResourceId>,
}

/// An input or output: the first key, and what follows it.
#[derive(Clone, Copy)]
struct Item<'a> {
    /// Without `air.`.
    role: &'a str,
    rest: Node<'a>,
    whole: Node<'a>,
}

impl<'a> Item<'a> {
    fn new(whole: Node<'a>) -> Result<Self> {
        let key = whole.strings().find(|&key| key != "air.function_constant");
        let key = key.ok_or_else(|| Error::malformed("an input or output has no role"))?;
        Ok(Self {
            role: key.strip_prefix("air.").unwrap_or(key),
            rest: whole.after(key).unwrap_or(whole),
            whole,
        })
    }

    fn type_name(self) -> &'a str {
        self.whole.after("air.arg_type_name").and_then(|rest| rest.string(0)).unwrap_or_default()
    }

    fn blame(self, error: Error) -> Error {
        error.in_instruction(format_args!("argument {}", self.name()))
    }

    fn name(self) -> &'a str {
        self.whole.after("air.arg_name").and_then(|rest| rest.string(0)).unwrap_or_default()
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn lift_entry_point(&mut self) -> Result<()> {
        let interface = self.interface()?;
        self.builder.begin(interface);
        self.builder.origin =
            self.module.body(&self.module.functions[self.entry.function])[0].offset;
        self.initialize_globals()?;
        self.leave_partial_workgroup();
        self.begin_mesh_stage()?;
        let arguments = self.arguments()?;
        self.begin_raster_order();
        let result = self.run_function(self.entry.function, &arguments)?;
        self.end_raster_order();
        self.write_outputs(result)?;
        self.finish_mesh_stage()
    }

    fn extra(&self, key: &str) -> Option<Node<'a>> {
        self.entry
            .extras
            .after(key)
            .or_else(|| self.entry.extras.nodes().find_map(|extra| extra.after(key)))
    }

    fn interface(&self) -> Result<Interface> {
        let patch = self.extra("air.patch");
        let stage = match self
            .entry
            .kind
            .stage()
            .filter(|_| self.entry.kind != FunctionKind::Intersection)
        {
            Some(Stage::Vertex) if patch.is_some() => Stage::Domain,
            Some(stage) => stage,
            None => {
                return Err(Error::unsupported(
                    "an intersection function needs ray tracing, which shadelift does not translate",
                ));
            }
        };
        let mut interface = Interface { name: self.entry.name.to_owned(), ..Interface::new(stage) };
        let modes = &mut interface.modes;
        modes.workgroup_size = self.options.workgroup_size.filter(|_| stage.has_workgroups());
        modes.early_depth_test =
            stage == Stage::Pixel && self.extra("early_fragment_tests").is_some();
        if let Some(patch) = patch {
            let mut tessellation = Tessellation::default();
            tessellation.domain =
                Some(if patch.has("quad") { Domain::Quads } else { Domain::Triangles });
            tessellation.input_points =
                patch.after("air.patch_control_point").and_then(|rest| rest.number(0)).unwrap_or(0);
            modes.tessellation = Some(tessellation);
        }
        let most = self
            .extra("air.max_work_group_size")
            .and_then(|rest| rest.number(0))
            .unwrap_or(u32::MAX);
        match modes.workgroup_threads() {
            Some(0) => Err(Error::malformed("the workgroup size has a zero in it")),
            Some(threads) if threads > most => Err(Error::malformed(format!(
                "the workgroup has {threads} threads, and the function allows {most}"
            ))),
            _ => Ok(interface),
        }
    }

    /// The value of the global that a piece of metadata names, if the function constants decide it.
    fn global_number(&mut self, global: ValueId) -> Result<Option<u64>> {
        let Some(ty) = self.module.global(global).map(|global| global.ty) else { return Ok(None) };
        let pointer = self.pointer(global)?;
        let run = self.load(Access::new(pointer, 1), ty)?;
        Ok(self.scalars[run.range()]
            .first()
            .and_then(|scalar| self.builder.as_constant(scalar.value)))
    }

    /// Whether the function constants rule an input or output out.
    fn is_absent(&mut self, item: Item<'_>) -> Result<bool> {
        let predicate =
            item.whole.after("air.function_constant").and_then(|rest| rest.node(0)?.value(0));
        predicate.map_or(Ok(false), |global| Ok(self.global_number(global)? == Some(0)))
    }

    /// A slot or index, which may be a function constant.
    fn index_at(&mut self, node: Node<'_>, position: usize) -> Result<u32> {
        let value = node
            .value(position)
            .ok_or_else(|| Error::malformed("an input or output lacks its index"))?;
        let number = self
            .module
            .constant_bits(value)
            .map_or_else(|| self.global_number(value), |bits| Ok(Some(bits)))?;
        let number = number.ok_or_else(|| {
            Error::malformed("an index is a function constant, so the options must give its value")
        })?;
        Ok(number as u32)
    }

    /// The first slot of a binding or attribute, and how many it takes.
    pub(super) fn location(&mut self, description: Node<'_>) -> Result<(u32, u32)> {
        let rest = description
            .after("air.location_index")
            .ok_or_else(|| Error::malformed("an argument has no location"))?;
        Ok((self.index_at(rest, 0)?, rest.number(1).unwrap_or(1).max(1)))
    }

    fn arguments(&mut self) -> Result<Vec<Run>> {
        let function = &self.module.functions[self.entry.function];
        let mut arguments = vec![None; self.module.types.signature(function.ty)?.1.len()];
        let mut linked = varyings::Linker::default();
        for node in self.entry.inputs.nodes() {
            let item = Item::new(node)?;
            let position = node
                .number(0)
                .map(|position| position as usize)
                .filter(|&position| arguments.get(position) == Some(&None));
            let position = position.ok_or_else(|| {
                Error::malformed(format!("the input `{}` has no parameter of its own", item.name()))
            })?;
            let parameter = ValueId((function.values.range().start + position) as u32);
            let (key, ty) = (RootKey::Value { call: 0, value: parameter }, self.type_of(parameter));
            let run =
                self.argument(item, key, ty, &mut linked).map_err(|error| item.blame(error))?;
            arguments[position] = Some(run);
        }
        arguments
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| Error::malformed("a parameter of the entry point is not described"))
    }

    /// Gives a global at program scope its argument.
    pub(super) fn bind_global(&mut self, global: ValueId, description: Node<'a>) -> Result<()> {
        let item = Item::new(description)?;
        let ty = self.module.global(global).map(|global| global.ty).ok_or_else(|| {
            item.blame(Error::malformed("a binding at program scope has no global"))
        })?;
        let run = self.argument(item, RootKey::Binding(global), ty, &mut Default::default());
        let (run, pointer) = (run.map_err(|error| item.blame(error))?, self.pointer(global)?);
        self.store(Access::new(pointer, 1), run, ty)
    }

    fn argument(
        &mut self,
        item: Item<'a>,
        key: RootKey,
        ty: TypeId,
        linked: &mut varyings::Linker,
    ) -> Result<Run> {
        if self.is_absent(item)? {
            return self.zeros(ty, RootSet::NULL);
        }
        match item.role {
            "buffer" | "indirect_buffer" | "texture" | "sampler" | "payload" => {
                self.binding_argument(item, key, ty)
            }
            "patch_control_point_input" => self.control_points_argument(item, ty),
            "vertex_input" | "fragment_input" | "patch_input" => {
                self.varying_argument(item, key, ty, linked)
            }
            "render_target" => self.fetch_attachment(item, ty),
            "mesh" | "mesh_grid_properties" => self.mesh_argument(item, ty),
            _ => match self.built_in_argument(item, ty)? {
                Some(run) => Ok(run),
                None => self.unknown_argument(item, key, ty),
            },
        }
    }

    fn unknown_argument(&mut self, item: Item<'_>, key: RootKey, ty: TypeId) -> Result<Run> {
        // A handle is refused where it is used, as function constants may rule that code out.
        let is_handle = self.lane_kind(ty).is_ok_and(|kind| kind.is_pointer());
        let stage = self.entry.kind.name();
        match super::intrinsics::absent_feature(item.role) {
            _ if item.whole.has("air.arg_unused") => self.undefined(ty),
            Some(feature) if is_handle => {
                let root = self.roots.add(key, Root::unbound(RootKind::Opaque(feature)))?;
                let pointer = self.pointer_to(root);
                Ok(self.single(pointer))
            }
            Some(feature) => Err(Error::unsupported(format!(
                "the input `{}` needs {feature}, which shadelift does not translate",
                item.role
            ))),
            None => Err(Error::unsupported(format!(
                "the input `{}` of a {stage} function has no counterpart",
                item.role
            ))),
        }
    }

    /// No host can abort a dispatch, so the thread just ends, unless the stage has work left for the end.
    pub(super) fn trap(&mut self) {
        self.builder.note(NoteKind::Approximation, "a trap is not reported to the host");
        if self.stage.epilogue_memory.is_none() && !self.stage.is_interlocked {
            self.builder.return_values(&[]);
        }
    }

    pub(super) fn stage_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        match self.builder.interface.stage {
            Stage::Pixel => self.fragment_intrinsic(call),
            Stage::Mesh | Stage::Task => self.mesh_intrinsic(call),
            _ => Ok(None),
        }
    }
}
