//! Prints the metadata that describes a module, without its debug nodes.

use rustc_hash::FxHashMap;

use super::Piece::{Number, Text, Typed};
use super::Printer;
use crate::llvm::{List, Metadata, MetadataId};

impl Printer<'_> {
    /// Prints the named lists and the nodes they reach, numbered in the order of first mention.
    pub(super) fn metadata(&mut self) {
        let module = self.module;
        let mut nodes = NodeNumbers::default();
        self.text.push('\n');
        for named in &module.named_metadata {
            let members = &module.metadata_operands[named.nodes.range()];
            let is_node =
                |id: &MetadataId| matches!(module.metadata[id.0 as usize], Metadata::Node(_));
            if members.iter().flatten().all(is_node) {
                self.name('!', named.name, ("metadata", 0));
                self.tuple(named.nodes, &mut nodes);
            }
        }
        let mut number = 0;
        while let Some(&members) = nodes.members.get(number) {
            self.write(format_args!("!{number}"));
            self.tuple(members, &mut nodes);
            number += 1;
        }
    }

    fn tuple(&mut self, members: List, nodes: &mut NodeNumbers) {
        let module = self.module;
        self.add([Text(" = !{")]);
        for (position, member) in module.metadata_operands[members.range()].iter().enumerate() {
            self.add([Text(if position > 0 { ", " } else { "" })]);
            match member.map(|id| (id, module.metadata[id.0 as usize])) {
                None | Some((_, Metadata::Skipped)) => self.add([Text("null")]),
                Some((_, Metadata::Value(value))) => self.add([Typed(value)]),
                Some((id, Metadata::Node(list))) => {
                    self.add([Text("!"), Number(nodes.number(id, list))])
                }
                Some((_, Metadata::String(_))) if self.text.len() > self.limit => {}
                Some((_, Metadata::String(string))) => {
                    self.add([Text("!")]);
                    self.flush();
                    self.quoted(module.string(string));
                }
            }
        }
        self.add([Text("}\n")]);
        self.flush();
    }
}

#[derive(Default)]
struct NodeNumbers {
    numbers: FxHashMap<u32, i64>,
    members: Vec<List>,
}

impl NodeNumbers {
    fn number(&mut self, node: MetadataId, members: List) -> i64 {
        *self.numbers.entry(node.0).or_insert_with(|| {
            self.members.push(members);
            self.members.len() as i64 - 1
        })
    }
}
