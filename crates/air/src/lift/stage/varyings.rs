//! Vertex attributes, the values between stages, and a function's results.
//!
//! Stages link by name. A name gets its location from the options, from its own spelling if that is
//! `user(locnN)`, or from the other functions of the file ([`linking`]). What is left goes in order of
//! declaration, which is right where both stages use one struct.

use shadelift_ir::interface::{
    BuiltIn, DepthBound, Direction, Interpolation, NoteKind, Rate, Sampling, Scalar as Number,
    Slot, Stage, Varying,
};
use shadelift_ir::{Error, Result, Value, VaryingId};

use super::Item;
use super::bindings::number_kind;
use crate::lift::Lifter;
use crate::lift::memory::{Root, RootKey, RootKind};
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Lanes, Run, mismatch};
use crate::linking;
use crate::llvm::{List, Type, TypeId};

const MAX_COMPONENTS: usize = 4;

/// The built-in outputs, and whether a fragment function writes them.
const OUTPUTS: [(&str, BuiltIn, bool); 9] = [
    ("position", BuiltIn::Position, false),
    ("point_size", BuiltIn::PointSize, false),
    ("clip_distance", BuiltIn::ClipDistance, false),
    ("render_target_array_index", BuiltIn::Layer, false),
    ("viewport_array_index", BuiltIn::Viewport, false),
    ("primitive_id", BuiltIn::PrimitiveId, false),
    ("depth", BuiltIn::Depth, true),
    ("stencil", BuiltIn::StencilReference, true),
    ("sample_mask", BuiltIn::SampleMask, true),
];

/// Hands out locations in the order of declaration.
#[derive(Default)]
pub(super) struct Linker {
    next: u32,
}

/// The lanes of a Metal type such as `half3`.
pub(super) fn components_in_name(type_name: &str) -> usize {
    let digit = type_name
        .trim_end_matches('>')
        .split(',')
        .next()
        .and_then(|name| name.chars().last()?.to_digit(10));
    digit.map_or(1, |digit| digit as usize)
}

impl Lifter<'_> {
    /// The varying that an item describes by its link name.
    pub(super) fn linked_varying(
        &mut self,
        item: Item<'_>,
        direction: Direction,
        components: usize,
        linker: &mut Linker,
    ) -> Result<Varying> {
        let name = linking::link_name(item.whole, item.rest);
        let given = self.options.locations.get(name).copied().or(linking::spelled_location(name));
        let location = given.or_else(|| self.locations?.get(name).copied()).unwrap_or_else(|| {
            let message = "the file does not tell where the other stage has each value, so they go in order of \
                           declaration, unless `locations` or `link` says";
            self.builder.note(NoteKind::AssumedDefault, message);
            linker.next
        });
        linker.next += 1;
        let mut varying = located_varying(item, direction, location, components)?;
        varying.name = name.to_owned();
        Ok(varying)
    }

    /// Declares a varying, unless its place is taken.
    pub(super) fn declare_varying(&mut self, varying: Varying) -> Result<VaryingId> {
        let varyings = &self.builder.interface.varyings;
        let clash = varyings
            .iter()
            .find(|other| (other.direction, other.slot) == (varying.direction, varying.slot));
        if let Some(other) = clash {
            return Err(Error::malformed(format!(
                "`{}` and `{}` have the same location",
                other.name, varying.name
            )));
        }
        self.spend(varyings.len())?;
        Ok(self.builder.add_varying(varying))
    }

    pub(super) fn varying_argument(
        &mut self,
        item: Item<'_>,
        key: RootKey,
        ty: TypeId,
        linker: &mut Linker,
    ) -> Result<Run> {
        let kind = self.lane_kind(ty)?;
        let interpolant = item.type_name().strip_prefix("interpolant<").unwrap_or(item.type_name());
        let count = if kind.is_pointer() {
            components_in_name(interpolant)
        } else {
            self.leaves_of(ty)?.len()
        };
        let mut varying = match (item.role, self.builder.interface.stage) {
            ("vertex_input", Stage::Vertex) | ("patch_input", Stage::Domain) => {
                located_varying(item, Direction::Input, self.location(item.whole)?.0, count)?
            }
            ("fragment_input", Stage::Pixel) => {
                self.linked_varying(item, Direction::Input, count, linker)?
            }
            _ => return self.unknown_argument(item, key, ty),
        };
        if item.role == "patch_input" {
            varying.rate = Rate::Patch;
        } else if item.rest.has("air.flat") {
            varying.interpolation = Interpolation::Flat;
        } else if varying.scalar == Number::Float {
            varying.interpolation = if item.rest.has("air.no_perspective") {
                Interpolation::Linear
            } else {
                Interpolation::Perspective
            };
            let samplings =
                [("air.centroid", Sampling::Centroid), ("air.sample", Sampling::Sample)];
            varying.sampling = samplings
                .into_iter()
                .find(|row| item.rest.has(row.0))
                .map_or(Sampling::Center, |row| row.1);
        }
        let varying = self.declare_varying(varying)?;
        if kind.is_pointer() {
            let root = self.roots.add(key, Root::unbound(RootKind::Opaque("an interpolant")))?;
            self.roots[root].kind = RootKind::Interpolant(varying);
            let pointer = self.pointer_to(root);
            return Ok(self.single(pointer));
        }
        self.collect(count, |lifter, lane| {
            let word = lifter.builder.input(varying, Value::NONE, lane as u32);
            lifter.narrow_from_word(kind, word)
        })
    }

    /// The varying for a built-in output of this stage.
    pub(super) fn built_in_output(&self, item: Item<'_>, components: usize) -> Result<Varying> {
        let is_fragment = self.builder.interface.stage == Stage::Pixel;
        let has_outputs = !matches!(self.builder.interface.stage, Stage::Compute | Stage::Task);
        let row =
            OUTPUTS.iter().find(|row| has_outputs && (row.0, row.2) == (item.role, is_fragment));
        let (_, built_in, _) = row.ok_or_else(|| {
            Error::unsupported(format!("the output `{}` has no counterpart here", item.role))
        })?;
        let mut varying = Varying::built_in(Direction::Output, *built_in);
        varying.name = item.name().to_owned();
        varying.invariant = *built_in == BuiltIn::Position;
        if *built_in == BuiltIn::ClipDistance
            && (1..=Varying::MOST_COMPONENTS).contains(&components)
        {
            varying.components = components as u8;
        }
        if usize::from(varying.components) == components { Ok(varying) } else { mismatch() }
    }

    fn output_varying(
        &mut self,
        item: Item<'_>,
        components: usize,
        linker: &mut Linker,
    ) -> Result<Varying> {
        match (item.role, self.builder.interface.stage) {
            ("vertex_output", Stage::Vertex | Stage::Domain) => {
                self.linked_varying(item, Direction::Output, components, linker)
            }
            ("render_target", Stage::Pixel) => {
                let mut varying = located_varying(
                    item,
                    Direction::Output,
                    self.index_at(item.rest, 0)?,
                    components,
                )?;
                if item.rest.value(1).is_some() && self.index_at(item.rest, 1)? != 0 {
                    varying.slot = Slot::SecondBlendSource;
                }
                Ok(varying)
            }
            _ => {
                let bounds = [
                    ("air.greater", DepthBound::GreaterEqual),
                    ("air.less", DepthBound::LessEqual),
                ];
                if let Some((_, bound)) =
                    bounds.into_iter().find(|row| item.role == "depth" && item.rest.has(row.0))
                {
                    self.builder.interface.modes.depth_bound = Some(bound);
                }
                self.built_in_output(item, components)
            }
        }
    }

    /// Each output is one field of the returned struct, or the whole result if it is the only one.
    pub(super) fn write_outputs(&mut self, result: Run) -> Result<()> {
        let types = &self.module.types;
        let (ty, _) = types.signature(self.module.functions[self.entry.function].ty)?;
        let fields: Vec<(TypeId, u32)> = match types[ty] {
            Type::Struct { fields, .. } => {
                types.fields(fields).iter().map(|field| (field.ty, field.first_scalar)).collect()
            }
            Type::Void => Vec::new(),
            _ => vec![(ty, 0)],
        };
        if fields.len() != self.entry.outputs.nodes().count() {
            return Err(Error::malformed(
                "the outputs that the metadata lists are not those that the function returns",
            ));
        }
        let mut linker = Linker::default();
        for (node, (ty, first)) in self.entry.outputs.nodes().zip(fields) {
            let (item, leaves) = (Item::new(node)?, self.leaves_of(ty)?);
            if !self.is_absent(item)? {
                let varying = self.output_varying(item, leaves.len(), &mut linker)?;
                let varying = self.declare_varying(varying)?;
                let start = result.range().start + first as usize;
                let lanes = Lanes {
                    run: List::new(start, start + leaves.len()),
                    kind: self.leaf(leaves, 0).kind,
                };
                if self.leaves[leaves.range()].iter().any(|leaf| leaf.kind != lanes.kind) {
                    return mismatch();
                }
                self.write_varying(varying, Value::NONE, lanes)?;
            }
        }
        Ok(())
    }

    /// `vertex` is absent unless the varying is a mesh's.
    pub(super) fn write_varying(
        &mut self,
        id: VaryingId,
        vertex: Value,
        lanes: Lanes,
    ) -> Result<()> {
        let Varying { scalar, components, .. } = self.builder.interface[id];
        if lanes.len() != usize::from(components)
            || lanes.kind.is_float() != (scalar == Number::Float)
            || matches!(lanes.kind, Kind::Pointer(_))
        {
            return mismatch();
        }
        let mut words = [Value::NONE; Varying::MOST_COMPONENTS];
        for (lane, word) in words[..lanes.len()].iter_mut().enumerate() {
            *word = self.widen_to_word(
                lanes,
                lane,
                if scalar == Number::Sint { Sign::Signed } else { Sign::Unsigned },
            )?;
        }
        self.builder.output(id, vertex, &words[..lanes.len()]);
        Ok(())
    }
}

pub(super) fn located_varying(
    item: Item<'_>,
    direction: Direction,
    location: u32,
    components: usize,
) -> Result<Varying> {
    if !(1..=MAX_COMPONENTS).contains(&components) {
        return Err(Error::malformed(format!("`{}` is not a scalar or a vector", item.name())));
    }
    let slot = Slot::Location { location, component: 0 };
    let mut varying =
        Varying::new(direction, slot, number_kind(item.type_name()), components as u8);
    varying.name = item.name().to_owned();
    Ok(varying)
}
