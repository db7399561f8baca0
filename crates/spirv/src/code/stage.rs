//! Inputs and outputs, the operations of particular stages, and those on subgroups.

use shadelift_ir::interface::{BuiltIn, Slot};
use shadelift_ir::options::Feature;
use shadelift_ir::{BarrierScope, Instruction, Op, Reduction, Value};
use spirv::{Capability, GlslStd450Op as Glsl, GroupOperation, Op as Core, Scope};

use super::Body;
use super::values::Shape;
use crate::declare::VaryingVariable;
use crate::module::{Id, Kind};

impl Body<'_, '_> {
    pub(super) fn stage_operation(
        &mut self,
        instruction: &Instruction,
        operands: &[Value],
    ) -> bool {
        match instruction.op {
            Op::Output => self.output(instruction, operands[0], &operands[1..]),
            op if op.has_varying() => return self.input(instruction, operands),
            op if op.is_cross_lane() => return self.subgroup(instruction, operands),
            Op::Barrier => self.barrier(BarrierScope(instruction.immediate)),
            Op::Demote => self.demote(),
            Op::IsHelper if !self.emitter.host.has(Feature::Demote) => {
                let variable = self.emitter.helper_variable();
                let is_helper = self.module().scalar(Core::Load, Kind::Bool, &[variable]);
                self.define(is_helper);
            }
            Op::IsHelper => {
                self.module().capabilities.need(Capability::DemoteToHelperInvocation);
                let is_helper = self.module().scalar(Core::IsHelperInvocationEXT, Kind::Bool, &[]);
                self.define(is_helper);
            }
            Op::BeginInterlock => self.module().code.push(Core::BeginInvocationInterlockEXT, &[]),
            Op::EndInterlock => self.module().code.push(Core::EndInvocationInterlockEXT, &[]),
            Op::EmitVertex => {
                self.on_stream(instruction.immediate, Core::EmitVertex, Core::EmitStreamVertex)
            }
            Op::EndPrimitive => {
                self.on_stream(instruction.immediate, Core::EndPrimitive, Core::EndStreamPrimitive)
            }
            Op::SetMeshCounts => {
                let counts = [self.integer(operands[0]), self.integer(operands[1])];
                self.module().code.push(Core::SetMeshOutputsEXT, &counts);
            }
            Op::LaunchMeshes => self.launch_meshes(operands),
            Op::Clock => self.clock(),
            _ => return false,
        }
        true
    }

    /// A pointer to one vertex's worth of a varying, or to one `component` of that.
    fn varying_pointer(
        &mut self,
        variable: VaryingVariable,
        vertex: Value,
        component: Option<u32>,
    ) -> Id {
        let steps = [
            vertex.present().map(|vertex| self.integer(vertex)),
            component.map(|component| self.module().u32(component)),
        ];
        let path: &[Id] = match steps {
            [None, None] => return variable.id,
            [Some(only), None] | [None, Some(only)] => &[variable.id, only],
            [Some(vertex), Some(component)] => &[variable.id, vertex, component],
        };
        let pointee =
            if component.is_some() { self.module().numeric(variable.kind, 1) } else { variable.ty };
        let ty = self.module().pointer(variable.class, pointee);
        self.module().result(Core::AccessChain, ty, path)
    }

    fn input(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let variable = self.emitter.varying_variable(instruction.varying());
        let interpolation: Option<(Glsl, &[Id])> = match instruction.op {
            Op::InputAtCentroid => Some((Glsl::InterpolateAtCentroid, &[variable.id])),
            Op::InputAtSample => {
                Some((Glsl::InterpolateAtSample, &[variable.id, self.integer(operands[0])]))
            }
            Op::InputAtOffset => {
                Some((Glsl::InterpolateAtOffset, &[variable.id, self.vector(operands, Kind::F32)]))
            }
            _ => None,
        };
        let id = if let Some((function, arguments)) = interpolation {
            self.module().capabilities.need(Capability::InterpolationFunction);
            self.module().extended(function, variable.ty, arguments)
        } else {
            let pointer = self.varying_pointer(variable, operands[0], None);
            self.module().result(Core::Load, variable.ty, &[pointer])
        };
        let shape = match variable.components {
            _ if variable.is_array => Shape::Aggregate,
            1 => Shape::Scalar,
            count => Shape::Vector(count as u8),
        };
        self.define_tuple(id, shape, variable.kind)
    }

    fn output(&mut self, instruction: &Instruction, vertex: Value, components: &[Value]) {
        let variable = self.emitter.varying_variable(instruction.varying());
        let is_whole = components.len() == variable.components
            && components.iter().all(|value| value.is_some());
        if is_whole && !variable.is_array {
            let words = [
                self.varying_pointer(variable, vertex, None),
                self.vector(components, variable.kind),
            ];
            return self.module().code.push(Core::Store, &words);
        }
        for (component, &value) in (0..).zip(components).filter(|(_, value)| value.is_some()) {
            let words = [
                self.varying_pointer(variable, vertex, Some(component)),
                self.value(value, variable.kind),
            ];
            self.module().code.push(Core::Store, &words);
        }
    }

    /// For a host that cannot demote, lowering has moved this to where the shader ends.
    fn demote(&mut self) {
        if self.emitter.host.has(Feature::Demote) {
            self.module().capabilities.need(Capability::DemoteToHelperInvocation);
            self.module().code.push(Core::DemoteToHelperInvocation, &[]);
        } else {
            self.terminate(Core::Kill, &[]);
            self.begin_new_block();
        }
    }

    fn on_stream(&mut self, stream: u32, plain: Core, numbered: Core) {
        if stream == 0
            && self.emitter.shader.interface.varyings.iter().all(|varying| varying.stream == 0)
        {
            return self.module().code.push(plain, &[]);
        }
        self.module().capabilities.need(Capability::GeometryStreams);
        let stream = self.module().u32(stream);
        self.module().code.push(numbered, &[stream]);
    }

    fn launch_meshes(&mut self, counts: &[Value]) {
        let mut words: Vec<Id> = counts.iter().map(|&count| self.integer(count)).collect();
        words.extend(self.emitter.payload_variable());
        self.terminate(Core::EmitMeshTasksEXT, &words);
    }

    fn clock(&mut self) {
        let module = self.module();
        module.capabilities.need(Capability::ShaderClockKHR);
        let scope = module.u32(Scope::Subgroup as u32);
        let time = module.scalar(Core::ReadClockKHR, Kind::U64, &[scope]);
        self.define(time);
    }

    /// The constant by which `lane` differs from this invocation's own, if it is made that way.
    fn flipped_lane_bits(&self, lane: Value) -> Option<Value> {
        let [own, bits, _] = self.function.operands_of(lane, Op::Xor)?;
        let [tuple, ..] = self.function.operands_of(own, Op::Extract)?;
        let input = self.function.definition(tuple).filter(|it| it.op == Op::Input)?;
        let slot = self.emitter.shader.interface[input.varying()].slot;
        self.function
            .constant(bits)
            .and((slot == Slot::BuiltIn(BuiltIn::LaneIndex)).then_some(bits))
    }

    fn subgroup(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let kind = self.kind_at(self.index);
        let scope = self.module().u32(Scope::Subgroup as u32);
        let value = if instruction.op == Op::Ballot {
            self.integer(operands[0])
        } else {
            self.value(operands[0], kind)
        };
        let (id, capability) = match instruction.op {
            Op::Ballot => {
                let ty = self.module().numeric(Kind::U32, 4);
                let words = self.module().result(Core::GroupNonUniformBallot, ty, &[scope, value]);
                (
                    self.module().scalar(
                        Core::CompositeExtract,
                        kind,
                        &[words, instruction.immediate],
                    ),
                    Capability::GroupNonUniformBallot,
                )
            }
            Op::Shuffle => {
                let (core, lane) = match self.flipped_lane_bits(operands[1]) {
                    Some(bits) => (Core::GroupNonUniformShuffleXor, self.integer(bits)),
                    None => (Core::GroupNonUniformShuffle, self.integer(operands[1])),
                };
                (
                    self.module().scalar(core, kind, &[scope, value, lane]),
                    Capability::GroupNonUniformShuffle,
                )
            }
            Op::ReadFirstLane => (
                self.module().scalar(Core::GroupNonUniformBroadcastFirst, kind, &[scope, value]),
                Capability::GroupNonUniformBallot,
            ),
            op => {
                let Some(core) =
                    Reduction::from_immediate(instruction.immediate).and_then(reduction)
                else {
                    return false;
                };
                let span = match op {
                    Op::InclusiveScan => GroupOperation::InclusiveScan,
                    Op::ExclusiveScan => GroupOperation::ExclusiveScan,
                    _ => GroupOperation::Reduce,
                };
                (
                    self.module().scalar(core, kind, &[scope, span as u32, value]),
                    Capability::GroupNonUniformArithmetic,
                )
            }
        };
        self.module().capabilities.need(Capability::GroupNonUniform);
        self.module().capabilities.need(capability);
        self.define(id)
    }
}

fn reduction(reduction: Reduction) -> Option<Core> {
    Some(match reduction.0 {
        Op::Add => Core::GroupNonUniformIAdd,
        Op::Mul => Core::GroupNonUniformIMul,
        Op::And => Core::GroupNonUniformBitwiseAnd,
        Op::Or => Core::GroupNonUniformBitwiseOr,
        Op::Xor => Core::GroupNonUniformBitwiseXor,
        Op::UMin => Core::GroupNonUniformUMin,
        Op::UMax => Core::GroupNonUniformUMax,
        Op::SMin => Core::GroupNonUniformSMin,
        Op::SMax => Core::GroupNonUniformSMax,
        Op::FAdd => Core::GroupNonUniformFAdd,
        Op::FMul => Core::GroupNonUniformFMul,
        Op::FMin => Core::GroupNonUniformFMin,
        Op::FMax => Core::GroupNonUniformFMax,
        _ => return None,
    })
}
