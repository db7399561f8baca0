//! What a Metal pipeline or dispatch says that the module does not.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::interface::RegisterClass;

/// The options that only AIR has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AirOptions {
    /// The function constants that are not given are undefined, as in a Metal pipeline, and not overrides.
    pub other_constants_undefined: bool,
    /// The grid is counted in threads, as by `dispatchThreads`, so its last workgroups may be partial.
    /// The host supplies the counts as run-time data.
    pub dispatch_threads: bool,
    /// Each slot that `resources` calls neither `unbound` nor `same_as` another has a resource of its own.
    /// Without this, code that compares pointers or tests them for null asks run-time data.
    pub other_slots_distinct: bool,
}

const PREFIXES: [(&str, RegisterClass); 3] = [
    ("buffer", RegisterClass::Buffer),
    ("texture", RegisterClass::Texture),
    ("sampler", RegisterClass::Sampler),
];

/// A Metal slot, spelled as its binding's name: `buffer0`, or `buffer2.texture5` in an argument buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SlotName {
    /// The slot of the argument buffer that holds it.
    parent: Option<u32>,
    /// A row of [`PREFIXES`].
    class: u8,
    index: u32,
}

impl SlotName {
    #[doc(hidden)]
    pub fn register(self) -> crate::interface::Register {
        let space = self.parent.map_or(0, |parent| parent.saturating_add(1));
        crate::interface::Register::new(PREFIXES[usize::from(self.class)].1, space, self.index)
    }

    fn parse(name: &str) -> Option<Self> {
        let (parent, own) = match name.split_once('.') {
            Some((parent, own)) => (Some(parent.strip_prefix("buffer")?.parse().ok()?), own),
            None => (None, name),
        };
        (0..).zip(PREFIXES).find_map(|(class, (prefix, _))| {
            Some(Self { parent, class, index: own.strip_prefix(prefix)?.parse().ok()? })
        })
    }
}

impl FromStr for SlotName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::parse(name).ok_or_else(|| {
            Error::malformed(format!("`{name}` is not a slot like `buffer0` or `buffer2.texture5`"))
        })
    }
}

impl fmt::Display for SlotName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = self.parent {
            write!(formatter, "buffer{parent}.")?;
        }
        write!(formatter, "{}{}", PREFIXES[usize::from(self.class)].0, self.index)
    }
}

impl TryFrom<String> for SlotName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map_err(|error: Error| error.message().to_owned())
    }
}

impl From<SlotName> for String {
    fn from(slot: SlotName) -> Self {
        slot.to_string()
    }
}

/// The value of a function constant. A number must fit the constant's type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(untagged)]
#[non_exhaustive]
pub enum ConstantValue {
    /// For a `bool`.
    Bool(bool),
    /// For an integer, a float, or a `bool` as 0 or 1.
    Unsigned(u64),
    /// For a signed integer or a float.
    Signed(i64),
    /// For a float of any width.
    Float(f64),
    /// One value for each component of a vector.
    #[cfg_attr(feature = "typescript", ts(type = "(boolean | number)[]"))]
    Vector(Vec<ConstantValue>),
}
