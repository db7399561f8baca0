//! Debugging probes: what the options ask to see of a running program.

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::options::{Probe, ProbedRegister};
use shadelift_ir::{AtomicOp, Error, Op, Place, Result, Type as Width, Value, Variable};

use super::Wave;
use super::access::{Data, NO_DATA};
use crate::Analysis;
use crate::semantics::scalar::ScalarUnit;

/// A record is a count, and then this many values.
const VALUES: u64 = 64;
const RECORD_BYTES: u32 = 4 * (1 + VALUES as u32);

#[derive(Default)]
pub(super) struct Probes<'a> {
    list: &'a [Probe],
    buffer: Option<shadelift_ir::ResourceId>,
    /// The colour that a `show` has taken.
    shown: [Option<Variable>; 4],
}

impl<'a> Probes<'a> {
    pub(super) fn new(analysis: &Analysis, options: &'a shadelift_ir::Options) -> Result<Self> {
        let wanted = options
            .rdna2
            .as_ref()
            .filter(|it| it.probed_code.is_none_or(|hash| hash == analysis.code_hash()));
        let list = wanted.map_or(&[][..], |options| &options.probes);
        for probe in list {
            if let Probe::Show { offset, .. } | Probe::Record { offset, .. } = *probe
                && analysis.instruction_at(offset as usize).is_none()
            {
                return Err(Error::malformed(format!(
                    "a probe is at {offset:#x}, where no instruction that can be reached starts"
                )));
            }
        }
        Ok(Self { list, ..Self::default() })
    }
}

impl Wave<'_, '_> {
    /// Runs the probes that come before the instruction at `place`.
    pub(super) fn probe(&mut self, place: u32) {
        for (number, probe) in (0..).zip(self.program.probes.list) {
            match *probe {
                Probe::Show { offset, ref registers } if offset == place => self.show(registers),
                Probe::Record { offset, register } if offset == place => {
                    self.record(number, register)
                }
                _ => {}
            }
        }
    }

    fn probed(&mut self, register: ProbedRegister) -> Value {
        match register {
            ProbedRegister::Scalar(number) => self.scalar(number, 0),
            ProbedRegister::Vector(number) => self.vector_word(number, 0),
        }
    }

    fn show(&mut self, registers: &[ProbedRegister]) {
        for (channel, &register) in registers.iter().enumerate().take(4) {
            let (value, active, zero) = (self.probed(register), self.active(), self.builder.u32(0));
            let shown = &mut self.program.probes.shown[channel];
            let variable =
                *shown.get_or_insert_with(|| self.builder.function_variable(Width::B32, zero));
            let old = self.builder.get(variable);
            let new = self.builder.select(active, value, old);
            self.builder.set(variable, new);
        }
    }

    fn record(&mut self, number: u32, register: Option<ProbedRegister>) {
        let resource =
            self.shared_resource("probes", ResourceKind::StorageBuffer { stride: None }, true);
        let buffer =
            *self.program.probes.buffer.get_or_insert_with(|| self.builder.add_resource(resource));
        let value = register.map(|register| self.probed(register));
        let lane = self.stage().has_workgroups().then(|| self.lane());
        self.when_active(|builder| {
            let (start, one) = (builder.u32(number.saturating_mul(RECORD_BYTES)), builder.u32(1));
            let arrival = builder.atomic(
                AtomicOp::Add,
                Place::new(buffer, start),
                Width::B32,
                one,
                Value::NONE,
            );
            if let Some(value) = value {
                let position = builder.binary_with(Op::URem, lane.unwrap_or(arrival), VALUES);
                let word = builder.add(position, one);
                let offset = builder.binary_with(Op::Mul, word, 4);
                let offset = builder.add(start, offset);
                builder.store(Place::new(buffer, offset), &[value]);
            }
            NO_DATA
        });
    }

    /// What a probe puts in place of every colour that the program exports.
    pub(super) fn probed_color(&mut self) -> Option<Data> {
        let probes = &self.program.probes;
        probes.list.iter().rev().find_map(|probe| match probe {
            Probe::Color(color) => {
                Some(color.map(|channel| self.builder.f32(f32::from(channel) / 255.0)))
            }
            Probe::Show { .. } => Some([0, 1, 2, 3].map(|channel| match probes.shown[channel] {
                Some(variable) => self.builder.get(variable),
                None => self.builder.f32(if channel == 3 { 1.0 } else { 0.0 }),
            })),
            _ => None,
        })
    }
}
