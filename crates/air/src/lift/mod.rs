//! Lifts one entry point of a module to the IR.
//!
//! Vectors and aggregates become scalars ([`values`]), pointers become a root and an offset
//! ([`memory`]), and every call is inlined ([`control`]). An attempt that made a wrong
//! assumption about pointers is thrown away, and the entry point is lifted again.

mod arithmetic;
mod control;
mod intrinsics;
mod math;
mod members;
mod memory;
mod numbers;
mod plan;
mod stage;
mod survey;
mod values;

use std::rc::Rc;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::Resource;
use shadelift_ir::{Builder, Error, Host, Options, Result, Shader};

use crate::entry::EntryPoint;
use crate::linking::Locations;
use crate::llvm::{List, Module, ValueId};
use memory::{Cell, Roots};
use plan::Plan;
pub(crate) use survey::Survey;
use values::{Carrier, Leaf, Scalar, Slot};

/// Each attempt follows pointers once more around the loops. Real code settles within three.
const MAX_ATTEMPTS: usize = 24;
const USUAL_VALUES: usize = 4096;
/// A scalar is cheaper than an instruction, and all attempts share the budget.
const WORK_PER_INSTRUCTION: usize = 3;

struct Lifter<'a> {
    builder: &'a mut Builder,
    module: &'a Module,
    entry: EntryPoint<'a>,
    options: &'a Options,
    /// Where the file's functions put the names that link stages, if it can tell.
    locations: Option<&'a Locations>,
    /// Whether the module was compiled with fast math.
    is_fast_math: bool,

    // What lasts from one attempt to the next.
    roots: Roots<'a>,
    is_indexed: &'a [bool],
    globals: &'a [ValueId],
    /// The plan of each function that has been called.
    plans: Vec<Option<Rc<Plan>>>,
    /// Numbers each inlined call by its caller's number and its instruction's.
    calls: FxHashMap<(u32, usize), u32>,
    leaves: Vec<Leaf>,
    type_leaves: Vec<Option<List>>,
    /// Whether the code needs more of a buffer's address than its low bits, once that has been asked.
    needs_addresses: Option<bool>,
    module_needs_addresses: &'a OnceLock<bool>,
    /// The slots that the options make null, or the same as another.
    settled_slots: Vec<Resource>,
    /// How much more work may be done, in scalars.
    budget: usize,

    // What belongs to one attempt.
    /// The number of the inlined call being lifted.
    call: u32,
    instructions: u32,
    /// By [`ValueId`]. There is no recursion, so a function has one call open at most.
    slots: &'a mut [Slot],
    evaluated: &'a mut Vec<ValueId>,
    scalars: Vec<Scalar>,
    carriers: Vec<Carrier>,
    cells: Vec<Cell>,
    stage: stage::State,
}

/// Lifts one entry point of `module`.
pub(crate) fn lift(
    builder: &mut Builder,
    (module, survey): (&Module, &mut Survey),
    entry: EntryPoint<'_>,
    locations: Option<&Locations>,
    options: &Options,
    host: &Host,
) -> Result<Shader> {
    let mut compile_options = module.named_nodes("air.compile_options").nodes();
    builder.instruction_limit = options.limits.ir_instructions as usize;
    let mut lifter = Lifter {
        builder,
        module,
        entry,
        options,
        locations,
        is_fast_math: compile_options.any(|option| option.has("air.compile.fast_math_enable")),
        roots: Roots::new(),
        is_indexed: &survey.is_indexed,
        globals: &survey.globals,
        plans: vec![None; module.functions.len()],
        calls: FxHashMap::default(),
        leaves: Vec::new(),
        type_leaves: vec![None; module.types.len()],
        needs_addresses: None,
        module_needs_addresses: &survey.needs_addresses,
        settled_slots: Vec::new(),
        budget: (options.limits.ir_instructions as usize).saturating_mul(WORK_PER_INSTRUCTION),
        call: 0,
        instructions: 0,
        slots: &mut survey.slots,
        evaluated: &mut survey.evaluated,
        scalars: Vec::with_capacity(module.values.len().min(USUAL_VALUES) * 2),
        carriers: Vec::new(),
        cells: Vec::new(),
        stage: stage::State::default(),
    };
    for _ in 0..MAX_ATTEMPTS {
        let outcome = lifter.attempt();
        // An error that follows a wrong assumption may be only its consequence.
        if !lifter.roots.is_stale || lifter.budget == 0 {
            outcome?;
            return lifter.finish(host);
        }
    }
    Err(Error::limit(format!(
        "pointers pass through more than {MAX_ATTEMPTS} rounds of a loop before they settle"
    )))
}

impl Lifter<'_> {
    fn attempt(&mut self) -> Result<()> {
        self.roots.restart();
        (self.call, self.instructions) = (0, 0);
        self.evaluated.drain(..).for_each(|value| self.slots[value.index()] = Slot::default());
        self.scalars.clear();
        self.carriers.clear();
        self.cells.clear();
        self.stage = stage::State::default();
        self.lift_entry_point()?;
        self.builder.check()
    }

    fn finish(mut self, host: &Host) -> Result<Shader> {
        // Source code often leaves out `const`, and a buffer that is only read is easier on every host.
        for root in self.roots.iter().filter(|root| !root.is_written && !root.is_owned()) {
            for resource in root.resources.into_iter().flatten() {
                let resource = &mut self.builder.interface[resource];
                resource.writable &= resource.coherent;
            }
        }
        let interface = &mut self.builder.interface;
        interface.modes.lockstep =
            interface.stage.has_workgroups().then_some(intrinsics::SIMDGROUP_SIZE);
        // Unused, so they get no binding. The options name them all the same.
        for slot in std::mem::take(&mut self.settled_slots) {
            self.builder.add_resource(slot);
        }
        let mut shader = self.builder.finish()?;
        if !shader.interface.runtime_data.is_empty() {
            shader.drop_unused_runtime_data();
        }
        self.fit_threadgroup_buffers(&mut shader);
        stage::settle_required_constants(&mut shader, host);
        Ok(shader)
    }

    /// Counts work against the limit, so that no input can make lifting run on.
    #[inline]
    fn spend(&mut self, work: usize) -> Result<()> {
        self.budget = self.budget.saturating_sub(work + std::mem::take(&mut self.roots.work));
        if self.budget == 0 {
            return Err(Error::limit(format!(
                "the shader has more scalars than the {} of `limits.ir_instructions` allow",
                self.options.limits.ir_instructions
            )));
        }
        Ok(())
    }

    fn type_of(&self, value: ValueId) -> crate::llvm::TypeId {
        self.module.value(value).ty
    }
}
