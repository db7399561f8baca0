//! The verifier: checks every rule that passes and writers rely on. It runs between passes in debug
//! builds, and always on IR read from text.

mod stage;

pub(crate) use stage::check_stage;

use crate::interface::{Dimension, Direction, ResourceKind, Varying};
use crate::{
    AtomicOp, Class, Error, Function, Instruction, Interface, Op, Reduction, Result, Shader,
    Signature, TextureOperands, Type, Value,
};

/// The rule that an instruction breaks.
type Checked = std::result::Result<(), &'static str>;

fn require(condition: bool, rule: &'static str) -> Checked {
    if condition { Ok(()) } else { Err(rule) }
}

/// Gives an internal error that names the first instruction to break a rule.
pub fn verify(shader: &Shader) -> Result<()> {
    check_interface(&shader.interface).map_err(Error::internal)?;
    check_calls(shader).map_err(Error::internal)?;
    for (number, function) in shader.functions.iter().enumerate() {
        let mut verifier =
            Verifier { shader, function, is_entry: number == 0, scope_ends: scope_ends(function) };
        verifier.run().map_err(|(index, rule)| {
            let place =
                format!("function {number}, %{index} ({})", function.instructions[index].op.name());
            Error::internal(format!("{place}: {rule}"))
                .at(function.instructions[index].origin as usize)
        })?;
    }
    Ok(())
}

fn check_interface(interface: &Interface) -> Checked {
    require(
        interface.resources.len().max(interface.varyings.len()) <= u16::MAX.into(),
        "the interface is too large",
    )?;
    let is_sized =
        |varying: &Varying| (1..=Varying::MOST_COMPONENTS).contains(&varying.components.into());
    require(interface.varyings.iter().all(is_sized), "a varying must have 1 to 8 components")?;
    for texture in interface.resources.iter().filter_map(|resource| resource.texture()) {
        let is_plane = matches!(texture.dimension, Dimension::Two | Dimension::Attachment(_));
        require(is_plane || !texture.multisampled, "only a 2D texture can be multisampled")?;
        let has_no_layers = matches!(texture.dimension, Dimension::Three | Dimension::Buffer);
        require(!(has_no_layers && texture.arrayed), "a 3D texture or a buffer has no layers")?;
    }
    let modes = &interface.modes;
    require(
        modes.wave_size.is_none_or(|size| size.is_power_of_two() && size <= 128),
        "the wave size is impossible",
    )?;
    require(
        modes.lockstep.is_none_or(|size| {
            matches!(size, 32 | 64) && modes.wave_size.is_none_or(|wave| wave == size)
        }),
        "lockstep is of whole waves of 32 or 64",
    )?;
    require(
        !modes.idle_lanes
            || (interface.stage == crate::interface::Stage::Pixel
                && matches!(modes.wave_size, Some(32 | 64))),
        "only pixel waves of 32 or 64 have idle lanes",
    )?;
    require(modes.workgroup_threads() != Some(0), "a workgroup must have a thread")
}

/// Removes the functions whose callers are all gone, until none is left.
fn check_calls(shader: &Shader) -> Checked {
    let entry = shader.functions.first().ok_or("there is no entry point")?;
    require(
        entry.parameters.is_empty() && entry.results.is_empty(),
        "the entry point has parameters or results",
    )?;
    let has_code = |routine: &Function| !routine.instructions.is_empty();
    require(shader.functions[1..].iter().all(has_code), "a routine must return")?;
    let callees = |caller: usize| {
        let calls = shader.functions[caller]
            .instructions
            .iter()
            .filter(|instruction| instruction.op == Op::Call);
        calls.map(|call| call.immediate as usize)
    };
    let mut callers = vec![0; shader.functions.len()];
    for callee in (0..callers.len()).flat_map(callees) {
        *callers.get_mut(callee).filter(|_| callee != 0).ok_or("a call names no routine")? += 1;
    }
    let mut uncalled: Vec<usize> =
        (0..callers.len()).filter(|&function| callers[function] == 0).collect();
    while let Some(function) = uncalled.pop() {
        for callee in callees(function) {
            callers[callee] -= 1;
            if callers[callee] == 0 {
                uncalled.push(callee);
            }
        }
    }
    require(callers.iter().all(|&count| count == 0), "routines call one another in a circle")
}

/// For each instruction, the index of the marker that ends its arm.
fn scope_ends(function: &Function) -> Vec<usize> {
    let mut open = vec![function.instructions.len()];
    let end = |instruction: &Instruction| {
        if matches!(instruction.op, Op::Else | Op::EndIf | Op::EndLoop) {
            open.pop();
        }
        if matches!(instruction.op, Op::If | Op::Else | Op::Loop) {
            open.push(instruction.partner());
        }
        open[open.len() - 1]
    };
    function.instructions.iter().map(end).collect()
}

struct Verifier<'a> {
    shader: &'a Shader,
    function: &'a Function,
    is_entry: bool,
    scope_ends: Vec<usize>,
}

impl Verifier<'_> {
    fn run(&mut self) -> std::result::Result<(), (usize, &'static str)> {
        let code = &self.function.instructions;
        // How many edges lead to each group of phis, and whether any of them is taken.
        let mut edges = vec![(0, false); code.len() + 1];
        let mut is_reachable = true;
        for (index, instruction) in code.iter().enumerate() {
            let is_marker = matches!(instruction.op, Op::Else | Op::EndIf | Op::EndLoop);
            let mut outcome = require(is_reachable || is_marker, "it is unreachable");
            if let Some(edge) = self.function.edge(index) {
                edges[edge.phis.start] =
                    (edge.position + 1, edges[edge.phis.start].1 || is_reachable);
                for phi in edge.phis {
                    let operand = self
                        .function
                        .operands_at(phi)
                        .get(edge.position)
                        .copied()
                        .unwrap_or_default();
                    outcome = outcome.and(self.check_scope(operand, index));
                }
            }
            outcome.and_then(|()| self.check(index)).map_err(|rule| (index, rule))?;
            is_reachable = match instruction.op {
                Op::Break | Op::Continue | Op::Return => false,
                Op::EndIf | Op::EndLoop => edges[index + 1].1,
                _ => true,
            };
        }
        for (index, phi) in
            code.iter().enumerate().filter(|(_, instruction)| instruction.op == Op::Phi)
        {
            let is_whole = self.function.operands(phi).len() == edges[phi.partner() + 1].0;
            require(is_whole, "it needs one operand for each edge")
                .map_err(|rule| (index, rule))?;
        }
        match code.len() {
            length if length > 0 && is_reachable && !self.is_entry => {
                Err((length - 1, "a routine must return"))
            }
            _ => Ok(()),
        }
    }

    fn check_scope(&self, operand: Value, user: usize) -> Checked {
        let is_in_scope = operand
            .instruction()
            .is_none_or(|index| index < user && user <= self.scope_ends[index]);
        require(is_in_scope, "an operand is out of scope")
    }

    fn check(&self, index: usize) -> Checked {
        let instruction = &self.function.instructions[index];
        let operands = self.function.operands(instruction);
        for &operand in operands {
            if instruction.op != Op::Phi {
                self.check_scope(operand, index)?;
            }
            let is_tuple = self
                .function
                .definition(operand)
                .is_some_and(|made| made.op.signature() == Signature::Tuple);
            require(
                is_tuple == (instruction.op == Op::Extract),
                "tuples, and only tuples, go to `extract`",
            )?;
            require(
                operand.is_none() || self.function.type_of(operand) != Type::Void,
                "an operand has no value",
            )?;
        }
        let types: Vec<Type> =
            operands.iter().map(|&operand| self.function.type_of(operand)).collect();
        match instruction.op {
            op if op.has_resource() => self.check_resource(instruction, operands, &types),
            op if op.has_varying() => self.check_varying(instruction, &types),
            Op::Phi => {
                let previous =
                    index.checked_sub(1).map(|previous| self.function.instructions[previous].op);
                require(
                    matches!(previous, Some(Op::Phi | Op::Loop | Op::EndIf | Op::EndLoop)),
                    "it follows no marker",
                )?;
                require(
                    types.iter().all(|&ty| ty == instruction.ty || ty == Type::Void),
                    "an operand has another type",
                )
            }
            Op::Extract => self.check_extract(instruction, operands),
            op if matches!(op.signature(), Signature::Special | Signature::Tuple) => {
                self.check_special(instruction, &types)
            }
            _ => self.check_regular(instruction, &types),
        }
    }

    fn check_regular(&self, instruction: &Instruction, types: &[Type]) -> Checked {
        let (op, ty, definition) = (instruction.op, instruction.ty, instruction.op.definition());
        let source =
            *types.first().filter(|&&source| source != Type::Void).ok_or("it needs an operand")?;
        let (expected, result): (&[Type], Type) = match definition.signature {
            Signature::Binary | Signature::Commutative => (&[source; 2], source),
            Signature::Ternary => (&[source; 3], source),
            Signature::Quaternary => (&[source; 4], source),
            Signature::Shift => (&[source, Type::B32], source),
            Signature::Compare => (&[source; 2], Type::B1),
            Signature::Count => (&[source], Type::B32),
            Signature::Convert => (&[source], ty),
            _ => (&[source], source),
        };
        require(types == expected && ty == result, "its types do not match its signature")?;
        let is_logic = matches!(op, Op::And | Op::Or | Op::Xor | Op::Not | Op::Any);
        require(source != Type::B1 || is_logic, "it does not take 1-bit values")?;
        require(
            definition.operand_class != Class::Float || source >= Type::B16,
            "no float has its operand's width",
        )?;
        require(
            definition.result_class != Class::Float || ty >= Type::B16,
            "no float has its result's width",
        )?;
        let widths_fit = match op {
            Op::ZeroExtend | Op::SignExtend => ty > source,
            Op::Truncate => ty < source && ty > Type::B1,
            Op::FConvert => ty != source,
            Op::FToSigned | Op::FToUnsigned => ty > Type::B1,
            Op::Any => source == Type::B1,
            Op::High => source == Type::B64,
            Op::UField | Op::SField | Op::InsertField => source == Type::B32,
            Op::FToHalfTowardZero => (source, ty) == (Type::B32, Type::B16),
            _ if op.is_transcendental() || op.is_derivative() => source != Type::B64,
            _ => true,
        };
        require(widths_fit, "it does not exist at these widths")?;
        if matches!(op, Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan) {
            let reduction = Reduction::from_immediate(instruction.immediate)
                .ok_or("its operation cannot reduce")?;
            require(!reduction.0.is_float() || ty >= Type::B16, "no float has its width")?;
        }
        self.check_context(op)
    }

    fn check_context(&self, op: Op) -> Checked {
        let is_on_waves = op.is_cross_lane() || op == Op::LaneBit;
        require(
            !is_on_waves || self.shader.interface.modes.wave_size.is_some(),
            "the shader has no wave size",
        )?;
        let is_plain = op.is_arithmetic() || op.effect() == crate::Effect::Control;
        let is_allowed = is_plain
            || matches!(op, Op::Parameter | Op::Call | Op::Load | Op::ReadElement | Op::BufferSize);
        require(self.is_entry || is_allowed, "a routine must be pure")
    }

    fn check_special(&self, instruction: &Instruction, types: &[Type]) -> Checked {
        use Type::{B1, B32, B64, Void};
        let (ty, immediate) = (instruction.ty, instruction.immediate as usize);
        let (expected, result): (&[Type], Type) = match instruction.op {
            Op::Select if ty != Void => (&[B1, ty, ty], ty),
            Op::Pack => (&[B32, B32], B64),
            Op::If => (&[B1], Void),
            Op::Return => (&self.function.results, Void),
            Op::Parameter => {
                (&[], *self.function.parameters.get(immediate).ok_or("there is no such parameter")?)
            }
            Op::Call => {
                let callee = &self.shader.functions[immediate];
                (&callee.parameters, *callee.results.first().ok_or("the routine has no result")?)
            }
            Op::Override if immediate < self.shader.interface.overrides.len() => (&[], B32),
            Op::IsHelper | Op::IsIdle => (&[], B1),
            Op::Clock => (&[], B64),
            Op::SetMeshCounts => (&[B32; 2], Void),
            Op::LaunchMeshes => (&[B32; 3], Void),
            Op::Ballot if immediate < 4 => (&[B1], B32),
            Op::LaneBit if self.shader.interface.modes.wave_size > Some(32) => (&[B32; 2], B1),
            Op::LaneBit => (&[B32, Void], B1),
            Op::Select | Op::Override | Op::Ballot => {
                return Err("its type or immediate is impossible");
            }
            Op::Bundle | Op::Alias => return Err("it may not stay in finished code"),
            _ => (&[], Void),
        };
        require(types == expected && ty == result, "its types do not match its signature")?;
        self.check_context(instruction.op)
    }

    fn check_extract(&self, instruction: &Instruction, operands: &[Value]) -> Checked {
        let [tuple] = *operands else { return Err("it takes one tuple") };
        let tuple = self.function.definition(tuple).ok_or("it takes one tuple")?;
        let component = instruction.immediate as usize;
        require(
            component < self.shader.tuple_length(self.function, tuple),
            "there is no such component",
        )?;
        let ty = if tuple.op == Op::Call {
            self.shader.functions[tuple.partner()].results[component]
        } else {
            tuple.ty
        };
        require(instruction.ty == ty, "the component has another type")
    }

    fn check_resource(
        &self,
        instruction: &Instruction,
        operands: &[Value],
        types: &[Type],
    ) -> Checked {
        let (op, resources) = (instruction.op, &self.shader.interface.resources);
        let resource = resources
            .get(usize::from(instruction.resource().0))
            .ok_or("there is no such resource")?;
        let index = if resource.array.is_some() { Type::B32 } else { Type::Void };
        require(
            types.first() == Some(&index),
            "it needs an index if, and only if, the resource is an array",
        )?;
        self.check_context(op)?;
        require(self.is_entry || !resource.writable, "a routine may read only what is read-only")?;
        let writes = op.effect() == crate::Effect::Writes;
        require(!writes || resource.writable, "the resource is not writable")?;
        if matches!(op, Op::Atomic | Op::AtomicElement | Op::TexelAtomic) {
            require(
                usize::from(instruction.detail()) < AtomicOp::ALL.len(),
                "there is no such atomic operation",
            )?;
        }
        require(
            op.is_texture() == resource.texture().is_some(),
            "the resource is of another kind",
        )?;
        if op.is_texture() {
            require(
                types.iter().all(|ty| matches!(ty, Type::B32 | Type::Void)),
                "its operands must be 32 bits",
            )?;
            require(operands.len() <= TextureOperands::COUNT, "it has too many operands")?;
            return self.check_texture(instruction, &TextureOperands::from_operands(operands));
        }
        let offset = match resource.kind {
            ResourceKind::Sampler { .. } => return Err("the resource is a sampler"),
            ResourceKind::AddressSpace { .. } => Type::B64,
            ResourceKind::StorageBuffer { .. } | ResourceKind::Memory { .. } => Type::B32,
            _ if writes => return Err("the resource is of a read-only kind"),
            _ => Type::B32,
        };
        if op == Op::BufferSize {
            let is_buffer = matches!(resource.kind, ResourceKind::StorageBuffer { .. });
            return require(
                is_buffer && types.len() == 1 && instruction.ty == Type::B32,
                "it takes a storage buffer",
            );
        }
        require(types.get(1) == Some(&offset), "its offset has the wrong width")?;
        check_memory_data(instruction, &types[2..])
    }

    fn check_texture(&self, instruction: &Instruction, operands: &TextureOperands) -> Checked {
        let (op, interface) = (instruction.op, &self.shader.interface);
        let texture =
            interface[instruction.resource()].texture().ok_or("the resource is no texture")?;
        require(
            instruction.ty == if op == Op::TexelStore { Type::Void } else { Type::B32 },
            "its type is wrong",
        )?;
        let count = |values: &[Value]| values.iter().take_while(|value| value.is_some()).count();
        let TextureOperands { coordinates, data, offsets, gradient_x, gradient_y, .. } = operands;
        for values in [&coordinates[..], data, offsets, gradient_x, gradient_y] {
            let rest = &values[count(values)..];
            require(rest.iter().all(|value| value.is_none()), "a list of its operands has a gap")?;
        }
        let coordinates = texture.dimension.coordinates();
        if !matches!(op, Op::TextureSize | Op::TextureLevels | Op::TextureSamples) {
            require(
                count(&operands.coordinates) == coordinates,
                "its coordinates do not fit the dimension",
            )?;
            require(
                operands.layer.is_some() == (texture.arrayed && op != Op::QueryLod),
                "its layer does not fit",
            )?;
        }
        for values in [offsets, gradient_x, gradient_y] {
            require(
                [0, coordinates].contains(&count(values)),
                "its offsets or gradients do not fit the dimension",
            )?;
        }
        require(
            count(&operands.gradient_x) == count(&operands.gradient_y),
            "it needs both gradients",
        )?;
        if op.has_sampler() {
            let sampler = interface
                .resources
                .get(usize::from(instruction.sampler().0))
                .ok_or("there is no sampler")?;
            require(
                matches!(sampler.kind, ResourceKind::Sampler { .. }),
                "its sampler is of another kind",
            )?;
            require(
                operands.sampler_index.is_some() == sampler.array.is_some(),
                "its sampler index does not fit",
            )?;
            let is_flat = coordinates == 0 || texture.dimension == Dimension::Buffer;
            require(
                !texture.storage && !texture.multisampled && !is_flat,
                "the texture cannot be sampled",
            )?;
        }
        let has_channel = operands.sample.is_none()
            || self.function.constant(operands.sample).is_some_and(|it| it < 4);
        match op {
            Op::Sample => require(
                operands.has_implicit_level() || operands.bias.is_none(),
                "a bias needs derivatives",
            ),
            Op::Gather => require(has_channel, "its channel must be a constant"),
            Op::TexelLoad => require(
                operands.sample.is_some() == texture.multisampled,
                "its sample does not fit",
            ),
            Op::TexelStore => require(
                texture.storage && count(&operands.data) == 4,
                "it writes four channels to storage",
            ),
            Op::TexelAtomic => {
                let expected = AtomicOp::from_detail(instruction.detail()).operand_count();
                require(
                    texture.storage && count(&operands.data) == expected,
                    "its data do not fit the operation",
                )
            }
            _ => Ok(()),
        }
    }

    fn check_varying(&self, instruction: &Instruction, types: &[Type]) -> Checked {
        let varyings = &self.shader.interface.varyings;
        let varying =
            varyings.get(instruction.immediate as usize).ok_or("there is no such varying")?;
        let is_output = matches!(instruction.op, Op::Output | Op::ReadOutput);
        require(
            is_output == (varying.direction == Direction::Output),
            "the varying goes the other way",
        )?;
        self.check_context(instruction.op)?;
        let vertex = if varying.array.is_some() { Type::B32 } else { Type::Void };
        let width = varying.scalar.width();
        let fits = match (instruction.op, types) {
            (Op::Output, [first, components @ ..]) => {
                let is_typed = components.iter().all(|&ty| ty == width || ty == Type::Void);
                *first == vertex && is_typed && components.len() <= varying.components.into()
            }
            (Op::Input | Op::ReadOutput, _) => types == [vertex],
            (Op::InputAtCentroid, _) => types.is_empty(),
            (Op::InputAtSample, _) => types == [Type::B32],
            (op, _) => op == Op::InputAtOffset && types == [Type::B32; 2],
        };
        let result = if instruction.op == Op::Output { Type::Void } else { width };
        require(fits && instruction.ty == result, "its types do not fit the varying")
    }
}

fn check_memory_data(instruction: &Instruction, data: &[Type]) -> Checked {
    let ty = instruction.ty;
    if matches!(instruction.op, Op::Atomic | Op::AtomicElement) {
        let count = AtomicOp::from_detail(instruction.detail()).operand_count();
        let expected = [0, 1].map(|position| if position < count { ty } else { Type::Void });
        return require(ty >= Type::B32 && data == expected, "its data do not fit the operation");
    }
    let access = instruction.access();
    let is_aligned = access.alignment.is_power_of_two() && access.alignment <= 16;
    require((1..=4).contains(&access.count) && is_aligned, "its count or alignment is impossible")?;
    let is_load = matches!(instruction.op, Op::Load | Op::ReadElement);
    let element = if is_load { ty } else { data.first().copied().unwrap_or(Type::Void) };
    require(
        data.len() == if is_load { 0 } else { access.count.into() },
        "its count does not match its operands",
    )?;
    require(
        element >= Type::B8 && data.iter().all(|&other| other == element),
        "its components have the wrong type",
    )
}
