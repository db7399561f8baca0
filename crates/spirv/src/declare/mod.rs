//! What stands outside the functions: the entry point, and the variables of its interface.

mod entry;
mod resources;
mod varyings;

pub(crate) use resources::{ResourceVariable, View};
use shadelift_ir::Interface;
use spirv::{Decoration, MemorySemantics, Op, StorageClass};
pub(crate) use varyings::VaryingVariable;

use crate::Emitter;
use crate::module::{Id, Kind, version};

/// The variables declared so far.
#[derive(Default)]
pub(crate) struct Globals {
    resources: Vec<[Option<ResourceVariable>; View::COUNT]>,
    /// For each resource, whether it is declared as rows of floats.
    float_rows: Vec<bool>,
    varyings: Vec<Option<VaryingVariable>>,
    overrides: Vec<Option<Id>>,
    is_helper: Option<Id>,
    /// Whether anything orders buffers and textures, once that is asked.
    orders_resources: Option<bool>,
    /// The kinds of resource that are written, likewise.
    pub written_memory: Option<MemorySemantics>,
    /// What the entry point lists.
    listed: Vec<Id>,
}

impl Globals {
    pub fn begin(&mut self, interface: &Interface) {
        self.resources.clear();
        self.resources.resize(interface.resources.len(), Default::default());
        self.varyings.clear();
        self.varyings.resize(interface.varyings.len(), None);
        self.overrides.clear();
        self.overrides.resize(interface.overrides.len(), None);
        self.listed.clear();
        (self.is_helper, self.orders_resources, self.written_memory) = (None, None, None);
    }
}

impl Emitter<'_> {
    fn variable(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>, name: &str) -> Id {
        let pointer = self.module.pointer(class, ty);
        let operands = [class as u32, initializer.unwrap_or_default()];
        let id = self.module.global(
            Op::Variable,
            pointer,
            &operands[..1 + usize::from(initializer.is_some())],
        );
        if matches!(class, StorageClass::Input | StorageClass::Output)
            || self.module.version >= version(4)
        {
            self.globals.listed.push(id);
        }
        self.module.sizes.variables += 1;
        // The entry point has five words before its list.
        self.module.sizes.note_instruction(5 + self.globals.listed.len());
        self.name(id, name);
        id
    }

    /// The built-in value that says whether the invocation started as a helper.
    pub(crate) fn helper_variable(&mut self) -> Id {
        self.globals.is_helper.unwrap_or_else(|| {
            let ty = self.module.numeric(Kind::Bool, 1);
            let id = self.variable(StorageClass::Input, ty, None, "is_helper");
            self.module.decorate(
                id,
                Decoration::BuiltIn,
                &[spirv::BuiltIn::HelperInvocation as u32],
            );
            *self.globals.is_helper.insert(id)
        })
    }

    pub(crate) fn name(&mut self, id: Id, name: &str) {
        if self.options.debug && !name.is_empty() {
            self.module.names.push_text(Op::Name, &[id], name, &[]);
        }
    }

    /// The specialization constant for an override.
    pub(crate) fn override_constant(&mut self, index: usize) -> Id {
        if let Some(id) = self.globals.overrides[index] {
            return id;
        }
        let (source, ty) =
            (&self.shader.interface.overrides[index], self.module.numeric(Kind::U32, 1));
        let id = self.module.global(Op::SpecConstant, ty, &[source.default]);
        self.module.decorate(id, Decoration::SpecId, &[index as u32]);
        self.name(id, &source.name);
        *self.globals.overrides[index].insert(id)
    }
}
