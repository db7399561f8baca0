//! Random loads, stores and atomics give the same results and leave the same memory, before and after
//! lowering for each kind of host. The interpreter refuses any access that the host would not check.

use fastrand::Rng;
use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    AtomicOp, Builder, Host, Interface, Op, Options, Place, ResourceId, Result, Shader, Type,
    Value, text,
};

const MEMORY: ResourceId = ResourceId(0);
const OFFSETS: ResourceId = ResourceId(1);
const RESULTS: ResourceId = ResourceId(2);
const GUEST_ADDRESS: u64 = 0x12_ffff_ffe0;
const ACCESSES: usize = 12;
const RESULT_BYTES: usize = 1024;

fn kind_of_memory(random: &mut Rng, words: &[u32]) -> ResourceKind {
    let size = size_of_val(words) as u32;
    match random.u8(..9) {
        0 | 1 => ResourceKind::StorageBuffer { stride: None },
        2 => ResourceKind::StorageBuffer { stride: Some(1 << size.trailing_zeros()) },
        3 => ResourceKind::UniformBuffer { size, is_indexed: random.bool() },
        4 => ResourceKind::Table { words: words.to_vec() },
        5 | 6 => ResourceKind::Memory { space: Space::Private, size },
        7 => ResourceKind::Memory { space: Space::Workgroup, size },
        _ => ResourceKind::AddressSpace { is_physical: false },
    }
}

/// A program of one thread, and its input.
struct Case {
    shader: Shader,
    words: Vec<u32>,
    offsets: Vec<u64>,
}

struct Generator<'a> {
    builder: &'a mut Builder,
    random: Rng,
    size: u64,
    is_address_space: bool,
    /// Of the offsets, in hundredths.
    computed_share: u8,
    offsets: Vec<u64>,
    results: u32,
}

impl Generator<'_> {
    /// An offset at which each piece of an access lies wholly in the memory or wholly past it.
    fn offset(&mut self, alignment: u64, piece: u64, bytes: u64) -> u64 {
        loop {
            let offset = match self.random.u8(..8) {
                0 => u64::from(u32::MAX - self.random.u32(..40)),
                1 => (1 << self.random.u32(8..32)) + self.random.u64(..self.size),
                2 | 3 => self.size + 8 - self.random.u64(..24),
                _ => self.random.u64(..self.size),
            };
            let room = self.size.saturating_sub(offset & !(alignment - 1));
            if room >= bytes || room.is_multiple_of(piece) {
                return offset;
            }
        }
    }

    fn place(&mut self, alignment: u8, ty: Type, count: usize) -> Place {
        let bytes = u64::from(ty.bytes()) * count as u64;
        let (width, start, piece) = match self.is_address_space {
            true => (Type::B64, GUEST_ADDRESS, bytes.next_power_of_two() * 2),
            false => (Type::B32, 0, ty.bytes().max(alignment.into()).into()),
        };
        let bits = start + self.offset(alignment.into(), piece, bytes);
        if self.random.u8(..100) >= self.computed_share {
            return Place { alignment, ..Place::new(MEMORY, self.builder.constant(width, bits)) };
        }
        let position = self.builder.u32(size_of_val(self.offsets.as_slice()) as u32);
        let loaded = self.builder.load(Place::new(OFFSETS, position), width);
        // Lowering makes use of known bits, and of a constant that is added last.
        let low_bits = (1 << self.random.u8(..6)) - 1;
        let high = self.builder.binary_with(Op::And, loaded, !low_bits);
        self.offsets.push(bits);
        Place {
            alignment,
            ..Place::new(MEMORY, self.builder.binary_with(Op::Add, high, bits & low_bits))
        }
    }

    fn record(&mut self, value: Value) {
        let (position, wide) =
            (self.builder.u32(self.results * 8), self.builder.resize(Type::B64, value));
        self.builder.store(Place::new(RESULTS, position), &[wide]);
        self.results += 1;
    }

    fn data(&mut self, ty: Type) -> Value {
        let bits = if self.random.u8(..4) == 0 { 0 } else { self.random.u64(..) };
        self.builder.constant(ty, bits)
    }

    fn access(&mut self, has_long_atomics: bool) {
        let ty = self.random.choice([Type::B8, Type::B16, Type::B32, Type::B64]).unwrap();
        let (count, alignment) = (self.random.usize(1..=4), 1 << self.random.u8(..5));
        match self.random.u8(..if self.builder.interface[MEMORY].writable { 5 } else { 2 }) {
            0 | 1 => {
                let place = self.place(alignment, ty, count);
                let tuple = self.builder.load_tuple(place, ty, count);
                for component in 0..count as u32 {
                    let value = self.builder.extract(tuple, component);
                    self.record(value);
                }
            }
            2 | 3 => {
                let place = self.place(alignment, ty, count);
                let values: Vec<Value> = (0..count).map(|_| self.data(ty)).collect();
                self.builder.store(place, &values);
            }
            _ => self.atomic(if has_long_atomics { ty.max(Type::B32) } else { Type::B32 }),
        }
    }

    fn atomic(&mut self, ty: Type) {
        let op = self.random.choice(AtomicOp::ALL).unwrap();
        let place = self.place(ty.bytes() as u8, ty, 1);
        let [operand, comparand] =
            [0, 1].map(
                |position| if position < op.operand_count() { self.data(ty) } else { Value::NONE },
            );
        let old = self.builder.atomic(op, place, ty, operand, comparand);
        if op != AtomicOp::Store {
            self.record(old);
        }
    }
}

fn generate(builder: &mut Builder, host: &Host, seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let mut words: Vec<u32> = (0..random.u8(8..20)).map(|_| random.u32(..)).collect();
    let mut kind = kind_of_memory(&mut random, &words);
    if let ResourceKind::UniformBuffer { size, .. } = &mut kind {
        *size &= !15;
        words.truncate(*size as usize / 4);
    }
    let is_owned = matches!(kind, ResourceKind::Memory { .. });
    let is_address_space = matches!(kind, ResourceKind::AddressSpace { .. });
    let writable = !matches!(kind, ResourceKind::UniformBuffer { .. } | ResourceKind::Table { .. });

    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([1; 3]);
    builder.add_resource(Resource { writable, ..Resource::new("memory", kind) });
    let buffer = |name| Resource::new(name, ResourceKind::StorageBuffer { stride: None });
    builder.add_resource(buffer("offsets"));
    builder.add_resource(Resource { writable: true, ..buffer("results") });
    let owned_words = (0..).step_by(4).zip(&words).filter(|_| is_owned);
    for (offset, &word) in owned_words.clone() {
        let (offset, word) = (builder.u32(offset), builder.u32(word));
        builder.store(Place::new(MEMORY, offset), &[word]);
    }
    let (size, computed_share) =
        (size_of_val(words.as_slice()) as u64, random.choice([0, 70, 100]).unwrap());
    let mut generator = Generator {
        builder,
        random,
        size,
        is_address_space,
        computed_share,
        offsets: Vec::new(),
        results: 0,
    };
    (0..ACCESSES).for_each(|_| generator.access(host.has(Feature::Int64Atomics)));
    for (offset, _) in owned_words {
        let offset = generator.builder.u32(offset);
        let word = generator.builder.load(Place::new(MEMORY, offset), Type::B32);
        generator.record(word);
    }
    Case { offsets: generator.offsets, shader: builder.finish().unwrap(), words }
}

/// The results, and the memory afterwards.
fn run(case: &Case, host: &Host) -> Result<[Vec<u32>; 2]> {
    let to_bytes =
        |numbers: &[u64]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    let mut bindings = Bindings::default();
    bindings.bind_buffer("offsets", to_bytes(&case.offsets));
    let results = bindings.bind_buffer("results", vec![0; RESULT_BYTES]);
    let is_address_space =
        matches!(case.shader.interface[MEMORY].kind, ResourceKind::AddressSpace { .. });
    let is_pooled =
        case.shader.interface.resources.iter().any(|resource| resource.name == "address_pool");
    let memory =
        bindings.bind_words(if is_pooled { "address_pool" } else { "memory" }, &case.words);
    if is_address_space {
        bindings.map(GUEST_ADDRESS, memory);
        let place = if is_pooled { 0 } else { bindings.device_address(memory) };
        let size = size_of_val(case.words.as_slice()) as u64;
        bindings.bind_buffer("address_table", to_bytes(&[1, 0, GUEST_ADDRESS, size, place, 0]));
    }
    let settings =
        Settings { checks_buffer_bounds: !host.has(Feature::RobustBuffers), ..Settings::default() };
    dispatch(&case.shader, &mut bindings, [1; 3], &settings)?;
    Ok([bindings.words(results), bindings.words(memory)])
}

fn check(host: &Host) {
    let mut builder = Builder::default();
    for seed in 0..250 {
        let mut case = generate(&mut builder, host, seed);
        let (listing, expected) = (text::print(&case.shader), run(&case, host).unwrap());
        let lowered =
            shadelift_lower::lower(&mut case.shader, &mut builder, host, &Options::default());
        let found = lowered.and_then(|_| run(&case, host));
        assert!(
            found.as_ref().is_ok_and(|found| *found == expected),
            "seed {seed}:\n{listing}\nat {:x?}\ngave {found:x?}\n not {expected:x?}",
            case.offsets
        );
    }
}

#[test]
fn on_a_desktop_gpu() {
    check(&Host::vulkan());
}

#[test]
fn without_robust_buffers_or_room_in_the_workgroup() {
    let mut host = Host::vulkan();
    host.features.set(Feature::RobustBuffers, false);
    host.limits.workgroup_bytes = 0;
    check(&host);
}

#[test]
fn on_the_least_of_vulkan() {
    check(&Host::minimal(Api::Vulkan1_1));
}

#[test]
fn on_webgpu() {
    check(&Host::minimal(Api::WebGpu));
}
