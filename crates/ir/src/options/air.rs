//! What a Metal pipeline or dispatch says that the module does not.

use serde::{Deserialize, Serialize};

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
