//! The comments that open a listing: features, bindings, signatures and classes.

use std::fmt::{self, Formatter};

use shadelift_ir::{Printable, Result};

use crate::container::signature::{Element, FORMATS, NO_REGISTER, SYSTEM_VALUES, Side};
use crate::container::{Classes, Container, NamedBinding};
use crate::decode::Version;
use crate::isa::{COMPONENT_NAMES, fields};

pub(super) struct Header<'a> {
    version: Version,
    features: Vec<&'static str>,
    bindings: Vec<NamedBinding<'a>>,
    signatures: Vec<(Side, Vec<Element<'a>>)>,
    classes: Option<Classes<'a>>,
}

impl<'a> Header<'a> {
    pub fn read(container: &Container<'a>, version: Version) -> Result<Self> {
        let signatures = Side::ALL.into_iter().map(|side| Ok((side, container.signature(side)?)));
        Ok(Self {
            version,
            features: container.features()?.collect(),
            bindings: container.bindings()?,
            signatures: signatures.collect::<Result<_>>()?,
            classes: container.classes()?,
        })
    }
}

impl fmt::Display for Header<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if !self.features.is_empty() {
            writeln!(formatter, "// Needs: {}\n//", self.features.join(", "))?;
        }
        if !self.bindings.is_empty() {
            write_bindings(formatter, &self.bindings)?;
        }
        for (side, elements) in self.signatures.iter().filter(|(_, list)| !list.is_empty()) {
            write_signature(formatter, *side, side.is_read_by(self.version), elements)?;
        }
        self.classes.iter().try_for_each(|classes| write_classes(formatter, classes))
    }
}

impl Side {
    /// Whether this signature is an input of the stage.
    pub(crate) fn is_read_by(self, version: Version) -> bool {
        self == Self::Input || self == Self::Patch && fields::STAGE.name(version.token) == "ds"
    }
}

fn write_bindings(formatter: &mut Formatter<'_>, bindings: &[NamedBinding<'_>]) -> fmt::Result {
    writeln!(formatter, "// Resource Bindings:\n//")?;
    writeln!(formatter, "// Name                           Register Space Count")?;
    writeln!(formatter, "// ------------------------------ -------- ----- -----")?;
    for NamedBinding { name, file, space, register, count } in bindings {
        let name = Printable(name).to_string();
        let register = format!("{}{register}", file.name());
        let count = if *count == 0 { "*".to_owned() } else { count.to_string() };
        writeln!(formatter, "// {name:30} {register:>8} {space:5} {count:>5}")?;
    }
    writeln!(formatter, "//")
}

fn write_signature(
    formatter: &mut Formatter<'_>,
    side: Side,
    is_input: bool,
    elements: &[Element<'_>],
) -> fmt::Result {
    writeln!(formatter, "// {}\n//", side.heading())?;
    writeln!(formatter, "// Name                 Index   Mask Register SysValue  Format   Used")?;
    writeln!(formatter, "// -------------------- ----- ------ -------- -------- ------- ------")?;
    let has_streams = elements.iter().any(|element| element.stream != 0);
    for element in elements {
        let stream = if has_streams { format!("m{}:", element.stream) } else { String::new() };
        let name = format!("{stream}{}", Printable(&element.name));
        let register = match element.register {
            NO_REGISTER => "N/A".to_owned(),
            register => register.to_string(),
        };
        let system_value = spelling(&SYSTEM_VALUES, element.system_value);
        let format = spelling(&FORMATS, (element.component_type, element.precision));
        let used = if is_input { element.usage } else { element.mask & !element.usage };
        let (index, mask, used) = (element.index, columns(element.mask), columns(used));
        let row = format!(
            "{name:20} {index:5} {mask:>6} {register:>8} {system_value:>8} {format:>7} {used:>6}"
        );
        writeln!(formatter, "// {}", row.trim_end())?;
    }
    writeln!(formatter, "//")
}

fn spelling<T: PartialEq>(names: &[(T, &'static str)], value: T) -> &'static str {
    names.iter().find(|(key, _)| *key == value).map_or("unknown", |(_, name)| name)
}

/// A mask with each component in its own column.
fn columns(mask: u8) -> String {
    let letters = COMPONENT_NAMES.into_iter().enumerate();
    letters.map(|(bit, letter)| if mask >> bit & 1 != 0 { letter } else { ' ' }).collect()
}

fn write_classes(formatter: &mut Formatter<'_>, classes: &Classes<'_>) -> fmt::Result {
    for (id, name) in classes.types.iter().enumerate() {
        writeln!(formatter, "// Class {id}: {}", Printable(name))?;
    }
    for instance in &classes.instances {
        let (name, class, this) = (Printable(&instance.name), instance.type_id, instance.this);
        writeln!(formatter, "// Instance {name}: class {class}, this = {this:?}")?;
    }
    let mut first = 0_u64;
    for slots in &classes.slots {
        write!(formatter, "// Interface fp{first}[{}]:", slots.count)?;
        for (class, table) in &slots.tables {
            write!(formatter, " class {class} is ft{table};")?;
        }
        writeln!(formatter)?;
        first += u64::from(slots.count);
    }
    writeln!(formatter, "//")
}
