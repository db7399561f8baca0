//! Options that name nothing are errors: `U0` for `u0` would else be ignored, and the output wrong.
//!
//! [`Names`] gathers what some shaders declare, whether or not they use it. One shader, the stages of a
//! pipeline and a batch are then all checked alike.

use std::collections::BTreeSet;

use shadelift_ir::interface::OverrideSource;
use shadelift_ir::{Interface, offer_nearest};

use crate::{Error, Options, Reflection, Result};

/// Bindings that come and go with the host, the other options and an RDNA2 key, so that options for several may place them.
const ADDED: [&str; 11] = [
    "class_instances",
    "gds",
    "indices",
    "probes",
    "tessellation_factors",
    "address_pool",
    "address_table",
    "faults",
    "runtime_data",
    "samplers",
    "scratch",
];
/// How the names begin of the arrays that resources share.
const ARRAYS: [&str; 3] = ["combined_textures_", "storage_", "textures_"];

/// What options may name in some shaders.
#[derive(Debug, Default)]
pub struct Names {
    resources: BTreeSet<String>,
    locations: BTreeSet<String>,
    constants: BTreeSet<u32>,
    /// The workgroup size of a shader that fixes another than the options do, and whether any other does not.
    other_size: Option<[u32; 3]>,
    takes_size: bool,
    /// Resources are numbered as an RDNA2 key has it, which the caller cannot foresee.
    pub has_key: bool,
}

enum Unknown<'a> {
    Resource(&'a str),
    Location(&'a str),
    Constant(u32),
    Size([u32; 3], [u32; 3]),
}

impl Names {
    /// Whether there is anything to check.
    pub fn matter(options: &Options) -> bool {
        !options.allow_unknown_names && (options.has_names() || options.workgroup_size.is_some())
    }

    pub(crate) fn add_interface(&mut self, interface: &Interface) {
        self.resources.extend(interface.resources.iter().map(|resource| resource.name.clone()));
        self.constants.extend(interface.overrides.iter().filter_map(|it| match it.source {
            OverrideSource::Constant { index, .. } | OverrideSource::ConstantIsDefined(index) => {
                Some(index)
            }
            _ => None,
        }));
    }

    #[cfg(feature = "air")]
    pub(crate) fn add_air(&mut self, declared: &shadelift_air::Declared, interface: &Interface) {
        self.resources.extend(declared.resources.iter().cloned());
        let varyings = interface.varyings.iter().map(|varying| &varying.name);
        self.locations.extend(declared.locations.iter().chain(varyings).cloned());
        self.constants.extend(&declared.constants);
    }

    /// `own` is the workgroup size that a shader fixes.
    pub(crate) fn add_size(&mut self, own: Option<[u32; 3]>, options: &Options) {
        match own.filter(|&own| Some(own) != options.workgroup_size) {
            Some(own) => self.other_size = Some(own),
            None => self.takes_size = true,
        }
    }

    /// Adds the bindings that lowering made.
    pub fn add_reflection(&mut self, reflection: &Reflection) {
        let names = reflection.bindings.iter().flat_map(|it| [&it.name, it.place_name()]);
        self.resources.extend(names.map(str::to_owned));
    }

    /// Adds those of another shader.
    pub fn merge(&mut self, other: Self) {
        self.resources.extend(other.resources);
        self.locations.extend(other.locations);
        self.constants.extend(other.constants);
        self.other_size = self.other_size.max(other.other_size);
        self.takes_size |= other.takes_size;
        self.has_key |= other.has_key;
    }

    /// Whether [`Self::check`] passes.
    pub fn cover(&self, options: &Options) -> bool {
        self.first_unknown(options).is_none()
    }

    /// Fails on the first thing that the options name in vain.
    pub fn check(&self, options: &Options) -> Result<()> {
        let lacks = |option: &str, name: &str, offer: String| {
            format!("`{option}` names `{name}`, which no shader here declares{offer}")
        };
        let message = match self.first_unknown(options) {
            None => return Ok(()),
            Some(Unknown::Resource(name)) => {
                let known = self.resources.iter().map(String::as_str).chain(ADDED);
                lacks("resources", name, offer_nearest(name, known))
            }
            Some(Unknown::Location(name)) => {
                let offer = offer_nearest(name, self.locations.iter().map(String::as_str));
                let offer = if offer.is_empty() {
                    " among Metal's inputs and outputs".into()
                } else {
                    offer
                };
                lacks("locations", name, offer)
            }
            Some(Unknown::Constant(index)) => {
                let nearest = self.constants.iter().min_by_key(|known| known.abs_diff(index));
                let offer = nearest.map(|known| format!("; the nearest is `{known}`"));
                lacks("constants", &index.to_string(), offer.unwrap_or_default())
            }
            Some(Unknown::Size(given, own)) => {
                format!("`workgroup_size` is {given:?}, but the shader's own is {own:?}")
            }
        };
        Err(Error::malformed(format!("{message} (for shared options, set `allow_unknown_names`)")))
    }

    fn first_unknown<'a>(&self, options: &'a Options) -> Option<Unknown<'a>> {
        let resource = options.resources.keys().find(|name| !self.has_resource(name));
        let location = options.locations.keys().find(|&name| !self.locations.contains(name));
        let constant = options.constants.keys().find(|&index| !self.constants.contains(index));
        let sizes = options.workgroup_size.zip(self.other_size).filter(|_| !self.takes_size);
        let unknown = (resource.map(|name| Unknown::Resource(name)))
            .or(location.map(|name| Unknown::Location(name)))
            .or(constant.copied().map(Unknown::Constant))
            .or(sizes.map(|(given, own)| Unknown::Size(given, own)));
        unknown.filter(|_| !options.allow_unknown_names)
    }

    /// A name counts that some host would make of a declared one: `u0_counter`, `t0_3`, `t0_with_s0`, and the
    /// `buffer0.texture1` of an argument buffer.
    fn has_resource(&self, mut name: &str) -> bool {
        let is_numbered = |name: &str, kinds: &[&str]| {
            let kind = name.trim_end_matches(|it: char| it.is_ascii_digit());
            kind != name && kinds.contains(&kind)
        };
        if ADDED.contains(&name) || ARRAYS.iter().any(|start| name.starts_with(start)) {
            return true;
        }
        while !self.resources.contains(name) {
            if self.has_key && is_numbered(name, &["buffer", "image", "sampler"]) {
                break;
            }
            let element = name.rsplit_once('_').filter(|(_, index)| index.parse::<u32>().is_ok());
            let member = name.rsplit_once('.');
            let member =
                member.filter(|(_, it)| is_numbered(it, &["buffer", "sampler", "texture"]));
            let whole = name.split_once("_with_").or(element).or(member).map(|(whole, _)| whole);
            let Some(whole) =
                whole.or(["_counter", "_nearest"].iter().find_map(|it| name.strip_suffix(it)))
            else {
                return false;
            };
            name = whole;
        }
        true
    }
}
