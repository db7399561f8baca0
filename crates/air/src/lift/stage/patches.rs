//! The control points of a post-tessellation vertex function, which is a domain shader.
//!
//! Metal fetches them from vertex buffers. Here each attribute is an arrayed input at its own location,
//! which the host's vertex and hull shaders pass through. The code reads one point at a time, by
//! calling a function that the metadata names and the module only declares.

use shadelift_ir::interface::Direction;
use shadelift_ir::{Error, Op, Result, VaryingId};

use super::Item;
use super::varyings::{components_in_name, located_varying};
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Run, mismatch};
use crate::llvm::{TypeId, ValueId};

/// What Metal allows in a patch.
const MAX_CONTROL_POINTS: u32 = 32;

pub(super) struct ControlPoints {
    function: usize,
    count: u32,
    /// Each scalar of a point: its attribute, unless the code never reads it, and its component.
    scalars: Vec<(Option<VaryingId>, u32)>,
}

impl Lifter<'_> {
    /// The item lists the function, and then the attributes.
    pub(super) fn control_points_argument(&mut self, item: Item<'_>, ty: TypeId) -> Result<Run> {
        let Some(function) =
            item.rest.node(0).and_then(|node| self.module.function(node.value(1)?))
        else {
            return self.undefined(ty);
        };
        let count = self.builder.interface.modes.tessellation.map_or(0, |patch| patch.input_points);
        if !(1..=MAX_CONTROL_POINTS).contains(&count) {
            return Err(Error::unsupported(
                "the function reads control points, and does not say how many a patch has",
            ));
        }
        let mut scalars = Vec::new();
        for node in item.rest.skip(1).nodes() {
            let attribute = Item { role: "", rest: node, whole: node };
            let components = components_in_name(attribute.type_name());
            let mut varying =
                located_varying(attribute, Direction::Input, self.location(node)?.0, components)?;
            varying.array = Some(count);
            let is_read = !node.has("air.arg_unused") && !self.is_absent(attribute)?;
            let varying = is_read.then(|| self.declare_varying(varying)).transpose()?;
            scalars.extend((0..components as u32).map(|component| (varying, component)));
        }
        self.stage.control_points = Some(ControlPoints { function, count, scalars });
        self.undefined(ty)
    }

    /// Lifts a call of `callee`, if that is the function which gives a control point.
    pub(in crate::lift) fn fetch_control_point(
        &mut self,
        callee: usize,
        arguments: &[ValueId],
        ty: TypeId,
    ) -> Result<Option<Run>> {
        let points = self.stage.control_points.as_ref().filter(|points| points.function == callee);
        let Some((scalars, count)) = points.map(|points| (points.scalars.clone(), points.count))
        else {
            return Ok(None);
        };
        let leaves = self.leaves_of(ty)?;
        let (Some(&index), true) = (arguments.first(), leaves.len() == scalars.len()) else {
            return mismatch();
        };
        let index = self.lanes(index)?;
        let index = self.word(index, 0, Sign::Unsigned)?;
        let point = self.builder.binary_with(Op::UMin, index, (count - 1).into());
        let run = self.collect(scalars.len(), |lifter, position| {
            let word = match scalars[position] {
                (Some(varying), component) => lifter.builder.input(varying, point, component),
                (None, _) => lifter.builder.u32(0),
            };
            lifter.narrow_from_word(lifter.leaf(leaves, position).kind, word)
        });
        run.map(Some)
    }
}
