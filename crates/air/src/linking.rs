//! Locations for the values between stages, which Metal links by name.
//!
//! A function is translated alone, so its partners are taken from its file: any vertex or mesh function
//! that writes all that a fragment function reads. Outputs go in order of declaration, and an input goes
//! where its partners put it. If they disagree, as `{uv}` and `{color, uv}` do, each name gets one location
//! throughout the file: `uv` 0 and `color` 1. Either way every pair in the file links.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use shadelift_ir::Options;

use crate::entry::{EntryPoint, FunctionKind, Node};
use crate::library;

/// The locations that every host has. More outputs, some of which function constants may rule out, are
/// better packed by the lifter.
const COMMON_LOCATIONS: usize = 16;
/// Metal links no more values than this.
const MAX_NAMES: usize = 128;
/// Bounds the search for partners, in names compared.
const MAX_WORK: usize = 1 << 22;

pub(crate) type Locations = FxHashMap<String, u32>;

const LINKED_ROLES: [&str; 4] =
    ["air.vertex_output", "air.fragment_input", "air.mesh_vertex_data", "air.mesh_primitive_data"];

/// The link name in what follows an input's or output's role.
pub(crate) fn link_name<'a>(whole: Node<'a>, rest: Node<'a>) -> &'a str {
    let own = rest.strings().next().filter(|name| !name.starts_with("air."));
    own.or_else(|| whole.after("air.arg_name")?.string(0)).unwrap_or_default()
}

/// The location that a name spells itself: `user(locn3)`.
pub(crate) fn spelled_location(name: &str) -> Option<u32> {
    name.strip_prefix("user(locn")?.strip_suffix(')')?.parse().ok()
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Link {
    name: String,
    /// An input that is unused, or an input or output that function constants may rule out.
    is_optional: bool,
}

/// What one function passes on, or takes, in order of declaration.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    is_fragment: bool,
    links: Vec<Link>,
}

impl Signature {
    /// Many functions may share long lists, so it pays for reading them out of `work_left`.
    fn of(entry: EntryPoint<'_>, work_left: &mut usize) -> Option<Self> {
        let mut pay = |list: Node<'_>| {
            (*work_left > 0).then_some(())?;
            let members = list.len() + list.nodes().map(Node::len).sum::<usize>();
            *work_left = work_left.saturating_sub(members);
            (*work_left > 0).then_some(())
        };
        let lists = match entry.kind {
            FunctionKind::Vertex => vec![entry.outputs],
            FunctionKind::Fragment => vec![entry.inputs],
            FunctionKind::Mesh => {
                pay(entry.inputs)?;
                let mesh = entry.inputs.nodes().find_map(|it| it.after("air.mesh")?.node(0))?;
                vec![mesh.node(1)?, mesh.node(2)?]
            }
            _ => return None,
        };
        lists.iter().copied().try_for_each(pay)?;
        let links = lists.into_iter().flat_map(Node::nodes).filter_map(|node| {
            let rest = LINKED_ROLES.iter().find_map(|role| node.after(role))?;
            let is_optional = node.has("air.arg_unused") || node.has("air.function_constant");
            Some(Link { name: link_name(node, rest).to_owned(), is_optional })
        });
        let links: Vec<Link> = links.take(MAX_NAMES + 1).collect();
        let is_fragment = entry.kind == FunctionKind::Fragment;
        (1..=MAX_NAMES).contains(&links.len()).then_some(Self { is_fragment, links })
    }

    fn is_packed(&self) -> bool {
        self.links.len() > COMMON_LOCATIONS && self.links.iter().any(|link| link.is_optional)
    }

    fn in_order(&self) -> Locations {
        let place = |(link, position): (&Link, u32)| {
            (link.name.clone(), spelled_location(&link.name).unwrap_or(position))
        };
        self.links.iter().zip(0..).map(place).collect()
    }

    fn is_fed_by(&self, outputs: &Locations) -> bool {
        self.links.iter().all(|link| link.is_optional || outputs.contains_key(&link.name))
    }

    /// Where its partners put each input. `None` if they disagree.
    fn agreed(&self, producers: &[Locations]) -> Option<Locations> {
        let mut agreed = Locations::default();
        for outputs in producers.iter().filter(|outputs| self.is_fed_by(outputs)) {
            for (name, &location) in
                self.links.iter().filter_map(|it| outputs.get_key_value(&it.name))
            {
                (*agreed.entry(name.clone()).or_insert(location) == location).then_some(())?;
            }
        }
        let distinct: FxHashSet<_> = agreed.values().collect();
        (distinct.len() == agreed.len()).then_some(agreed)
    }
}

/// What the graphics functions of one file say of each other.
#[derive(Default)]
struct Partners {
    producers: Vec<Locations>,
    /// Each name's location throughout the file, if the order of declaration does not serve.
    table: Option<Locations>,
}

impl Partners {
    fn new(mut signatures: Vec<Signature>) -> Option<Self> {
        let mut seen = FxHashSet::default();
        signatures.retain(|signature| seen.insert(signature.clone()));
        let names: usize = signatures.iter().map(|signature| signature.links.len()).sum();
        if names.saturating_mul(signatures.len().max(MAX_NAMES)) > MAX_WORK {
            return None;
        }
        let producers = signatures.iter().filter(|it| !it.is_fragment && !it.is_packed());
        let producers: Vec<_> = producers.map(Signature::in_order).collect();
        let agree = signatures.iter().all(|it| !it.is_fragment || it.agreed(&producers).is_some());
        Some(Self { producers, table: (!agree).then(|| one_location_each(&signatures)) })
    }

    fn locations(&self, own: &Signature) -> Option<Locations> {
        let is_alone = own.is_fragment && !self.producers.iter().any(|it| own.is_fed_by(it));
        match &self.table {
            _ if is_alone || own.is_packed() => None,
            Some(table) => {
                let known = own.links.iter().filter_map(|link| table.get_key_value(&link.name));
                Some(known.map(|(name, &location)| (name.clone(), location)).collect())
            }
            None if !own.is_fragment => Some(own.in_order()),
            None => {
                let mut agreed = own.agreed(&self.producers)?;
                // An input that no partner writes must not read another's value.
                let last = self
                    .producers
                    .iter()
                    .filter(|it| own.is_fed_by(it))
                    .flat_map(Locations::values)
                    .max();
                let mut free = last.map_or(0, |last| last.saturating_add(1));
                for link in &own.links {
                    agreed.entry(link.name.clone()).or_insert_with(|| {
                        free = free.saturating_add(1);
                        free - 1
                    });
                }
                Some(agreed)
            }
        }
    }
}

/// Gives each name in turn the lowest location that no name beside it has.
fn one_location_each(signatures: &[Signature]) -> Locations {
    let mut users: FxHashMap<&str, Vec<&Signature>> = FxHashMap::default();
    let mut table = Locations::default();
    for signature in signatures {
        for link in &signature.links {
            users.entry(&link.name).or_default().push(signature);
            table
                .extend(spelled_location(&link.name).map(|location| (link.name.clone(), location)));
        }
    }
    for link in signatures.iter().flat_map(|signature| &signature.links) {
        if !table.contains_key(&link.name) {
            let beside = users[link.name.as_str()].iter().flat_map(|signature| &signature.links);
            let taken: FxHashSet<u32> =
                beside.filter_map(|it| table.get(&it.name).copied()).collect();
            table.insert(
                link.name.clone(),
                (0..=u32::MAX).find(|it| !taken.contains(it)).unwrap_or(0),
            );
        }
    }
    table
}

/// Remembers the last file's partners, so that a batch decodes them once.
#[derive(Default)]
pub(crate) struct Linking {
    last: Option<(u64, Option<Partners>)>,
    pub is_for_one_file: bool,
}

impl Linking {
    /// The location of each of the entry point's names. `None` if its file cannot tell, or need not.
    pub fn locations(
        &mut self,
        file: &[u8],
        entry: EntryPoint<'_>,
        options: &Options,
    ) -> Option<Locations> {
        let own = Signature::of(entry, &mut { MAX_WORK })?;
        let is_settled = |it: &Link| {
            options.locations.contains_key(&it.name) || spelled_location(&it.name).is_some()
        };
        if own.links.iter().all(is_settled) {
            return None;
        }
        let modules = library::graphics_modules(file);
        let mut hasher = FxHasher::default();
        if !self.is_for_one_file {
            modules.hash(&mut hasher);
        }
        let key = hasher.finish();
        if self.last.as_ref().is_none_or(|last| last.0 != key) {
            let (mut signatures, mut work_left) = (Vec::new(), MAX_WORK);
            // A damaged function is no partner.
            for module in modules.into_iter().filter_map(|it| library::loose_module(it).ok()) {
                signatures.extend(
                    module
                        .entry_points()
                        .into_iter()
                        .flatten()
                        .filter_map(|entry| Signature::of(entry, &mut work_left)),
                );
            }
            self.last = Some((key, Partners::new(signatures).filter(|_| work_left > 0)));
        }
        self.last.as_ref()?.1.as_ref()?.locations(&own)
    }
}
