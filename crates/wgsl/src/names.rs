//! Names from the source, made into identifiers that are valid, distinct, and shadow nothing in use.

use rustc_hash::FxHashSet;
use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{Direction, Format, Slot, Varying};
use shadelift_ir::{ResourceId, Shader, VaryingId};

use crate::plan::Types;

/// WGSL's keywords and reserved words, and what the writer itself uses or declares.
const RESERVED: &str = "\
    NULL Output Self abs abstract active alias alignas alignof array arrayLength as asm \
    asm_fragment async atomic attempt attribute auto await become binding_array bitcast bits_of \
    bool break case cast catch ceil class co_await co_return co_yield coherent column_major common \
    comparand compile compile_fragment concept const const_assert const_cast consteval constexpr \
    constinit continue continuing cos countOneBits crate debugger decltype default delete demote \
    demote_to_helper diagnostic discard do dpdxCoarse dpdxFine dpdyCoarse dpdyFine dynamic_cast \
    element else enable enum exp2 explicit export extends extern external extractBits f16 f32 \
    fallthrough false filter final finally firstLeadingBit firstTrailingBit floor fma fn for found \
    fract friend from function fxgroup get goto groupshared half_of highp i32 if impl implements \
    import inline insertBits instanceof interface inverseSqrt layout let log2 loop lowp \
    macro macro_rules main match max mediump meta min mod module move mut mutable namespace new \
    nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of \
    old opaque operator outcome output override pack2x16float package packoffset partition pass \
    patch pixelfragment precise precision premerge priv private protected pub public read \
    read_write readonly ref regardless register reinterpret_cast require requires resource \
    restrict return reverseBits round sampler sampler_comparison saturate select self set shared \
    sin sizeof smooth snorm sqrt static static_assert static_cast std storage storageBarrier \
    struct subroutine super switch target template this thread_local throw trait true trunc try \
    type typedef typeid typename typeof u32 uniform union unless unorm unpack2x16float unsafe \
    unsized use using value var varying vec2 vec2f vec2i vec2u vec3f vec3i vec3u vec4f vec4i vec4u \
    virtual volatile wgsl where while with workgroup workgroupBarrier workgroupUniformLoad write \
    writeonly yield";

/// Families of built-in functions and types, which go on with a capital or an underscore.
const RESERVED_PREFIXES: [&str; 3] = ["atomic", "subgroup", "texture"];

/// Longer names are cut.
const LONGEST: usize = 64;

pub(crate) struct Names {
    reserved: FxHashSet<&'static str>,
    taken: FxHashSet<String>,
    resources: Vec<String>,
    varyings: Vec<String>,
    pub functions: Vec<String>,
    pub overrides: Vec<String>,
}

impl Default for Names {
    fn default() -> Self {
        let formats = Format::ALL.iter().map(|format| format.name());
        Self {
            reserved: RESERVED.split(' ').chain(formats).collect(),
            taken: FxHashSet::default(),
            resources: Vec::new(),
            varyings: Vec::new(),
            functions: Vec::new(),
            overrides: Vec::new(),
        }
    }
}

impl Names {
    pub fn choose(&mut self, shader: &Shader, usage: &Usage, types: &Types) {
        let interface = &shader.interface;
        self.taken.clear();
        self.resources = (interface.resource_ids().zip(&interface.resources))
            .map(|(id, resource)| {
                let wanted = resource.label.as_ref().unwrap_or(&resource.name);
                if usage.resource(id).is_used { self.claim(wanted) } else { String::new() }
            })
            .collect();
        self.varyings.clear();
        for (id, varying) in interface.varying_ids().zip(&interface.varyings) {
            let port = types.port(id);
            let name = match self.varyings.get(usize::from(port.owner.0)) {
                Some(shared) => shared.clone(),
                None => self.claim(&varying_name(varying, port.is_shared)),
            };
            self.varyings.push(name);
        }
        self.functions = shader.functions.iter().map(|routine| self.claim(&routine.name)).collect();
        self.overrides = interface.overrides.iter().map(|it| self.claim(&it.name)).collect();
    }

    pub fn resource(&self, resource: ResourceId) -> &str {
        &self.resources[usize::from(resource.0)]
    }

    pub fn varying(&self, varying: VaryingId) -> &str {
        &self.varyings[usize::from(varying.0)]
    }

    /// The result never holds two underscores in a row, so a name made by adding `__suffix` is free.
    fn claim(&mut self, wanted: &str) -> String {
        let mut name = String::with_capacity(wanted.len().min(LONGEST));
        let parts = wanted.split(|character: char| !character.is_ascii_alphanumeric());
        for part in parts.filter(|part| !part.is_empty()) {
            name.extend((!name.is_empty()).then_some('_'));
            name.push_str(part);
        }
        name.truncate(LONGEST);
        name.truncate(name.trim_end_matches('_').len());
        if self.is_reserved(&name) {
            name.insert_str(0, if name.is_empty() { "unnamed" } else { "the_" });
        }
        // Numbering from the count keeps the search short, however many names are equal.
        let (stem, mut number) = (name.len(), self.taken.len());
        while !self.taken.insert(name.clone()) {
            name = format!("{}_{number}", &name[..stem]);
            number += 1;
        }
        name
    }

    fn is_reserved(&self, name: &str) -> bool {
        let is_local = name
            .strip_prefix(['v', 'p'])
            .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()));
        let is_built_in = |prefix: &&str| {
            let rest = name.strip_prefix(prefix).unwrap_or("-");
            rest.is_empty()
                || rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
        };
        !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || is_local
            || self.reserved.contains(name)
            || RESERVED_PREFIXES.iter().any(is_built_in)
    }
}

/// Inputs and outputs often share a semantic, so the inputs say what they are.
fn varying_name(varying: &Varying, is_shared: bool) -> String {
    let prefix = if varying.direction == Direction::Input { "in_" } else { "" };
    match varying.slot {
        Slot::BuiltIn(built_in) => crate::declare::built_in_name(built_in, varying.direction)
            .unwrap_or_default()
            .to_owned(),
        Slot::Location { location, .. } if is_shared || varying.name.is_empty() => {
            format!("{prefix}location{location}")
        }
        _ => [prefix, &varying.name].concat(),
    }
}
