//! Arrays of bindings. An index is kept inside its array; and where the host cannot index the array, each
//! element becomes a binding of its own, and a computed index a tree of branches.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Resource, Role};
use shadelift_ir::options::Feature;
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Flags, Instruction, Op, ResourceId, Result, Shader, Signature, TextureOperands, Type,
    Value, Variable,
};

use crate::Context;

/// A computed index into a longer array is not turned into branches.
const LONGEST_SPLIT_ARRAY: u32 = 128;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if shader.interface.resources.iter().all(|resource| resource.array.is_none()) {
        return Ok(());
    }
    for resource in
        shader.interface.resources.iter_mut().filter(|resource| resource.array == Some(0))
    {
        resource.array = Some(context.options.resource(&resource.name).count.unwrap_or(0));
    }
    let has_indexing = context.host.has(Feature::DescriptorIndexing);
    let is_simple = |resource: &Resource| {
        let is_texel_buffer = resource
            .texture()
            .is_some_and(|it| it.dimension == shadelift_ir::interface::Dimension::Buffer);
        resource.array != Some(0) && !is_texel_buffer
    };
    let is_native = |resource: &Resource| {
        context.host.has(Feature::BindingArrays) && (has_indexing || is_simple(resource))
    };
    let mut is_split: Vec<bool> =
        shader.interface.resources.iter().map(|resource| !is_native(resource)).collect();
    for instruction in shader.functions.iter().flat_map(|function| function.landmarks()) {
        if instruction.op.has_resource()
            && instruction.flags.contains(Flags::NON_UNIFORM)
            && !has_indexing
        {
            is_split[usize::from(instruction.resource().0)] = true;
            is_split[usize::from(
                if instruction.op.has_sampler() {
                    instruction.sampler()
                } else {
                    instruction.resource()
                }
                .0,
            )] = true;
        }
    }
    rewrite::apply(
        shader,
        context.builder,
        &mut Arrays { is_split, has_indexing, elements: FxHashMap::default() },
    )
}

struct Arrays {
    is_split: Vec<bool>,
    has_indexing: bool,
    elements: FxHashMap<(ResourceId, u32), ResourceId>,
}

/// One of the two resources that an instruction may name.
#[derive(Clone, Copy)]
enum Part {
    Main,
    Sampler,
}

impl Part {
    fn resource(self, instruction: &Instruction) -> ResourceId {
        match self {
            Self::Main => instruction.resource(),
            Self::Sampler => instruction.sampler(),
        }
    }

    fn index_position(self) -> usize {
        match self {
            Self::Main => 0,
            Self::Sampler => TextureOperands::SAMPLER_INDEX,
        }
    }

    fn renamed(self, instruction: Instruction, resource: ResourceId) -> Instruction {
        match self {
            Self::Main => instruction.on(resource, instruction.detail()),
            Self::Sampler => instruction.on(instruction.resource(), resource.0),
        }
    }
}

impl Pass for Arrays {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let is_indexed =
            |part: &Part| operands.get(part.index_position()).is_some_and(|index| index.is_some());
        let named =
            usize::from(instruction.op.has_resource()) + usize::from(instruction.op.has_sampler());
        let parts: Vec<Part> =
            [Part::Main, Part::Sampler].into_iter().take(named).filter(is_indexed).collect();
        if parts.is_empty() {
            return Ok(None);
        }
        let is_tuple = instruction.op.signature() == Signature::Tuple;
        let count = if is_tuple {
            builder.interface.tuple_length(instruction, operands)
        } else {
            usize::from(instruction.ty != Type::Void)
        };
        let results: Vec<Variable> =
            (0..count).map(|_| builder.unset_variable(instruction.ty)).collect();
        self.resolve(builder, *instruction, operands.to_vec(), &parts, &results);
        let values: Vec<Value> = results.iter().map(|&result| builder.get(result)).collect();
        Ok(Some(if is_tuple {
            builder.bundle(&values)
        } else {
            values.first().copied().unwrap_or_default()
        }))
    }
}

impl Arrays {
    fn resolve(
        &mut self,
        builder: &mut Builder,
        instruction: Instruction,
        mut operands: Vec<Value>,
        parts: &[Part],
        results: &[Variable],
    ) {
        let Some((&part, rest)) = parts.split_first() else {
            let value = builder.emit(instruction, &operands);
            for (component, &result) in (0..).zip(results) {
                let value = if instruction.op.signature() == Signature::Tuple {
                    builder.extract(value, component)
                } else {
                    value
                };
                builder.set(result, value);
            }
            return;
        };
        let array = part.resource(&instruction);
        let length = builder.interface[array].array.unwrap_or(0);
        let index = builder.binary_with(
            Op::UMin,
            operands[part.index_position()],
            length.wrapping_sub(1).into(),
        );
        if !self.is_split[usize::from(array.0)] {
            operands[part.index_position()] = index;
            // Lavapipe cannot compile these otherwise, and the flag is always allowed.
            let is_marked = self.has_indexing
                && instruction.op == Op::TexelAtomic
                && builder.as_constant(index).is_none();
            let flags = instruction.flags | Flags::NON_UNIFORM.when(is_marked);
            return self.resolve(builder, instruction.with_flags(flags), operands, rest, results);
        }
        operands[part.index_position()] = Value::NONE;
        let mut case = |builder: &mut Builder, position: u32| {
            let element = self.element(builder, array, position);
            self.resolve(
                builder,
                part.renamed(instruction, element),
                operands.clone(),
                rest,
                results,
            );
        };
        match builder.as_constant(index) {
            Some(position) => case(builder, position as u32),
            None if (1..=LONGEST_SPLIT_ARRAY).contains(&length) => {
                builder.dispatch(index, length, &mut case)
            }
            None => {
                let name = &builder.interface[array].name;
                let user = format!(
                    "a computed index into `{name}`, unless its `count` is at most {LONGEST_SPLIT_ARRAY},"
                );
                builder.fail(Feature::DescriptorIndexing.missing(&user));
            }
        }
    }

    fn element(&mut self, builder: &mut Builder, array: ResourceId, index: u32) -> ResourceId {
        *self.elements.entry((array, index)).or_insert_with(|| {
            let mut element = Resource { array: None, ..builder.interface[array].clone() };
            element.role = match element.role {
                Role::Counter(buffer) => Role::Counter(format!("{buffer}_{index}")),
                Role::TexelMirror(texture) => Role::TexelMirror(format!("{texture}[{index}]")),
                _ => Role::Element { array: element.name.clone(), index },
            };
            element.name = format!("{}_{index}", element.name);
            element.label = element.label.map(|label| format!("{label}_{index}"));
            element
                .register
                .iter_mut()
                .for_each(|register| register.index = register.index.saturating_add(index));
            builder.add_resource(element)
        })
    }
}
