//! What an entry point's metadata declares, which is more than lifting meets: function constants can turn
//! arguments off, and a constant that is given leaves no trace.

use crate::entry::{EntryPoint, Node};
use crate::llvm::Module;

const THREADGROUP_SPACE: u32 = 3;

/// The names that options may use.
#[derive(Default)]
pub struct Declared {
    pub resources: Vec<String>,
    pub locations: Vec<String>,
    pub constants: Vec<u32>,
}

impl Declared {
    pub(crate) fn of(module: &Module, entry: EntryPoint<'_>) -> Self {
        let constants = module.named_nodes("air.function_constants").nodes();
        let constants = constants.filter_map(|constant| constant.number(3)).collect();
        let mut declared = Self { constants, ..Self::default() };
        let globals = module.global_bindings().unwrap_or_default().into_iter().map(|(_, it)| it);
        for item in entry.inputs.nodes().chain(entry.outputs.nodes()).chain(globals) {
            declared.resources.extend(resource_name(item));
            let is_link = |name: &&str| name.starts_with("user(") || name.starts_with("generated(");
            let own = item.after("air.arg_name").and_then(|rest| rest.string(0));
            let name = item.strings().find(is_link).or(own.filter(|_| is_varying(item)));
            declared.locations.extend(name.map(str::to_owned));
        }
        declared
    }
}

fn is_varying(item: Node<'_>) -> bool {
    item.has("air.vertex_output") || item.has("air.fragment_input")
}

fn resource_name(item: Node<'_>) -> Option<String> {
    let slot = item.after("air.location_index")?.number(0)?;
    let space = item.after("air.address_space").and_then(|rest| rest.number(0));
    let kind = match item.strings().find(|&key| key != "air.function_constant")? {
        "air.texture" => "texture",
        "air.sampler" => "sampler",
        "air.buffer" if space == Some(THREADGROUP_SPACE) => "threadgroup",
        "air.buffer" | "air.indirect_buffer" => "buffer",
        _ => return None,
    };
    Some(format!("{kind}{slot}"))
}
