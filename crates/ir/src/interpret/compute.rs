//! A dispatch: workgroups one after another, and their waves in turn between barriers.

use super::machine::{Machine, Program, Stop};
use super::wave::Wave;
use super::{Bindings, Components, Invocations, Settings, Variation};
use crate::interface::{BuiltIn, OverrideSource, Slot, Stage};
use crate::{Error, Interface, Result, Shader, VaryingId};

const MOST_THREADS: u32 = 1 << 16;

/// Runs a compute shader on `workgroups` workgroups. Its results are left in `bindings`.
pub fn dispatch(
    shader: &Shader,
    bindings: &mut Bindings,
    workgroups: [u32; 3],
    settings: &Settings,
) -> Result<()> {
    let interface = &shader.interface;
    if interface.stage != Stage::Compute {
        let stage = interface.stage.name();
        return Err(Error::malformed(format!("a {stage} shader cannot be dispatched")));
    }
    let program = Program::new(shader);
    let mut machine = Machine::new(&program, bindings, settings)?;
    let size = workgroup_size(&machine)?;
    let threads = std::array::from_fn(|axis| size[axis].wrapping_mul(workgroups[axis]));
    machine.storage.supply_runtime_data(settings, threads)?;
    machine.storage.supply_scratch(workgroups)?;
    if workgroups.contains(&0) {
        return Ok(());
    }
    // Hosts keep lockstep only where it is seen to matter, so another order must show where else it does.
    let lockstep = interface.modes.lockstep.filter(|_| settings.variation != Variation::Order);
    let wave_size = interface.modes.wave_size.or(lockstep).unwrap_or(1);
    let along = |axis: usize| settings.variation.order(workgroups[axis].into()).map(|id| id as u32);
    for z in along(2) {
        for y in along(1) {
            for x in along(0) {
                Workgroup { interface, id: [x, y, z], count: workgroups, size, wave_size }
                    .run(&mut machine)?;
            }
        }
    }
    Ok(())
}

fn workgroup_size(machine: &Machine) -> Result<[u32; 3]> {
    let interface = &machine.program.shader.interface;
    let mut size = interface.modes.workgroup_size.or(machine.settings.workgroup_size);
    for (number, constant) in interface.overrides.iter().enumerate() {
        if let (OverrideSource::WorkgroupSize(axis @ 0..3), None) =
            (constant.source, interface.modes.workgroup_size)
        {
            size.get_or_insert([1; 3])[axis as usize] = machine.override_value(number);
        }
    }
    let size = size.ok_or_else(|| Error::malformed("nothing gives the workgroup's size"))?;
    match size.into_iter().fold(1, u32::saturating_mul) {
        1..=MOST_THREADS => Ok(size),
        _ => Err(Error::limit(format!("a workgroup must have 1 to {MOST_THREADS} threads"))),
    }
}

struct Workgroup<'a> {
    interface: &'a Interface,
    id: [u32; 3],
    count: [u32; 3],
    size: [u32; 3],
    wave_size: u32,
}

impl Workgroup<'_> {
    fn run(&mut self, machine: &mut Machine) -> Result<()> {
        let (threads, width) =
            (self.size.iter().product::<u32>() as usize, self.wave_size as usize);
        machine.storage.start_workgroup();
        let mut waiting = Vec::new();
        for number in machine.settings.variation.order(threads.div_ceil(width) as u64) {
            let first = number as usize * width;
            let wave = machine.start_wave(width, first..threads.min(first + width))?;
            self.advance(machine, wave, &mut waiting)?;
        }
        while !waiting.is_empty() {
            if machine.settings.checks_barriers {
                check_barrier(&waiting, threads.div_ceil(width))?;
            }
            for wave in std::mem::take(&mut waiting) {
                self.advance(machine, wave, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn advance<'a>(
        &mut self,
        machine: &mut Machine<'a>,
        mut wave: Wave<'a>,
        waiting: &mut Vec<Wave<'a>>,
    ) -> Result<()> {
        match machine.run(&mut wave, self)? {
            Stop::Barrier => waiting.push(wave),
            Stop::End => machine.retire(wave),
        }
        Ok(())
    }
}

fn check_barrier(waiting: &[Wave], wave_count: usize) -> Result<()> {
    let first = &waiting[0];
    let is_there = |wave: &Wave| wave.position == first.position && wave.active == wave.present;
    if waiting.len() == wave_count && waiting.iter().all(is_there) {
        return Ok(());
    }
    let barrier = &first.code.function.instructions[first.position - 1];
    Err(Error::malformed("only part of the workgroup reaches a barrier")
        .at(barrier.origin as usize))
}

impl Invocations for Workgroup<'_> {
    fn input(
        &self,
        invocation: usize,
        varying: VaryingId,
        _: u32,
        _: [f32; 2],
    ) -> Result<Components> {
        let (index, [width, height, _]) = (invocation as u32, self.size);
        let local = [index % width, index / width % height, index / width / height];
        let [x, y, z] = match self.interface[varying].slot {
            Slot::BuiltIn(BuiltIn::GlobalId) => std::array::from_fn(|axis| {
                self.id[axis].wrapping_mul(self.size[axis]).wrapping_add(local[axis])
            }),
            Slot::BuiltIn(BuiltIn::LocalId) => local,
            Slot::BuiltIn(BuiltIn::LocalIndex) => [index; 3],
            Slot::BuiltIn(BuiltIn::WorkgroupId) => self.id,
            Slot::BuiltIn(BuiltIn::WorkgroupCount) => self.count,
            Slot::BuiltIn(BuiltIn::WorkgroupSize) => self.size,
            Slot::BuiltIn(BuiltIn::WaveIndex) => [index / self.wave_size; 3],
            slot => {
                return Err(Error::malformed(format!("a compute shader has no input {slot:?}")));
            }
        };
        Ok([x, y, z, 0, 0, 0, 0, 0])
    }

    /// Nothing follows a compute shader that could read an output.
    fn output(&mut self, _: usize, _: VaryingId, _: usize, _: u32) {}
}
