//! The three steps: what is traced, what the key holds, and what happens without guest memory.

use shadelift_ir::interface::{NoteKind, ResourceKind, RuntimeValue};
use shadelift_ir::{Builder, Host, Shader};
use shadelift_rdna2::{Analysis, GuestMemory, Key, Resolution, Written};

use crate::support::machine::{BUFFER, Machine, RAW, bytes_of, descriptor, wave64};

const TABLE: u64 = 0x2_0000_1000;
const INNER: u64 = 0x2_0000_2000;
const FIRST: u64 = 0x4_0000_0000;
const SECOND: u64 = 0x4_0000_1000;

fn pointer(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// The user SGPRs point to a pointer, which points to two descriptors and a constant.
fn machine(first: [u32; 4], second: [u32; 4]) -> Machine {
    let mut machine = wave64();
    machine.map(TABLE, &pointer(INNER));
    machine.map(INNER, &[&first[..], &second, &[1000]].concat());
    machine.map(FIRST, &(0..64).collect::<Vec<_>>());
    machine.map(SECOND, &(100..164).collect::<Vec<_>>());
    machine.state().user_sgprs = pointer(TABLE).to_vec();
    machine
}

fn ordinary() -> Machine {
    machine(descriptor(FIRST, 4, 64, 0), descriptor(SECOND, 4, 64, 0))
}

/// Adds the constant to each word of the first buffer, into the second.
#[rustfmt::skip]
const COPY: &[u32] = &[
    0xf404_0100, 0xfa00_0000, // s_load_dwordx2 s[4:5], s[0:1], 0
    0xf40c_0202, 0xfa00_0000, // s_load_dwordx8 s[8:15], s[4:5], 0
    0xf400_0182, 0xfa00_0020, // s_load_dword s6, s[4:5], 32
    0xe030_2000, 0x8002_0100, // buffer_load_dword v1, v0, s[8:11], 0 idxen
    0x4a02_0206,              // v_add_nc_u32 v1, s6, v1
    0xe070_2000, 0x8003_0100, // buffer_store_dword v1, v0, s[12:15], 0 idxen
];

fn resolve(analysis: &Analysis, memory: &dyn GuestMemory) -> Resolution {
    let mut resolution = Resolution::default();
    analysis.resolve(&pointer(TABLE), 0, memory, &mut resolution).unwrap();
    resolution
}

fn emit(analysis: &Analysis, key: &Key) -> shadelift_ir::Result<Shader> {
    analysis.emit(key, &Default::default(), &Host::vulkan(), &mut Builder::default())
}

fn uses_addresses(shader: &Shader) -> bool {
    let mut accesses =
        shader.entry().instructions.iter().filter(|instruction| instruction.op.has_resource());
    accesses.any(|access| {
        matches!(shader.interface[access.resource()].kind, ResourceKind::AddressSpace { .. })
    })
}

#[test]
fn descriptors_and_constants_behind_two_pointers_are_traced() {
    let machine = ordinary();
    assert_eq!(
        machine.run(&bytes_of(COPY)).unwrap().words(SECOND),
        (1000..1064).collect::<Vec<_>>()
    );
    let analysis = machine.analyse(&bytes_of(COPY)).unwrap();
    let resolution = resolve(&analysis, &machine.memory);
    let ranges: Vec<_> = resolution
        .buffers()
        .iter()
        .flatten()
        .map(|range| (range.address, range.size, range.is_written, range.may_overrun))
        .collect();
    assert_eq!(ranges, [(FIRST, 256, false, false), (SECOND, 256, true, false)]);
    assert_eq!(resolution.reads(), [TABLE..TABLE + 8, INNER..INNER + 32, INNER + 32..INNER + 36]);
    let shader = emit(&analysis, resolution.key()).unwrap();
    assert!(!uses_addresses(&shader));
    // The constant, and each buffer's record count. The pointers, addresses and offsets are gone.
    assert_eq!(shader.interface.runtime_data.len(), 3);
    let RuntimeValue::Source { name, .. } = &shader.interface.runtime_data[2] else { panic!() };
    assert_eq!(name, "[pack([pack(s0, s1) + 0x0], [pack(s0, s1) + 0x4]) + 0x20]");
}

#[test]
fn the_key_has_layouts_and_no_addresses() {
    let analysis = ordinary().analyse(&bytes_of(COPY)).unwrap();
    let key_of = |first| {
        resolve(&analysis, &machine(first, descriptor(SECOND, 4, 64, 0)).memory).key().clone()
    };
    let key = key_of(descriptor(FIRST, 4, 64, 0));
    assert_eq!(
        key,
        key_of(descriptor(FIRST + 64, 4, 9, 0x7_7fac)),
        "address, size and an unused format"
    );
    assert_ne!(key, key_of(descriptor(FIRST, 8, 64, 0)));
    assert_ne!(key, key_of(descriptor(FIRST, 4, 64, RAW)));

    let stored: Key = serde_json::from_str(&serde_json::to_string(&key).unwrap()).unwrap();
    let again = ordinary().analyse(&bytes_of(COPY)).unwrap();
    assert_eq!(emit(&again, &stored).unwrap(), emit(&analysis, &key).unwrap());
    let other = ordinary().analyse(&bytes_of(&[COPY, &[0xbf80_0000]].concat())).unwrap();
    assert!(emit(&other, &stored).unwrap_err().message().contains("another program"));
}

#[test]
fn memory_that_the_host_cannot_read_is_read_by_the_shader() {
    let mut machine = ordinary();
    machine.stale = Some(INNER);
    assert_eq!(
        machine.run(&bytes_of(COPY)).unwrap().words(SECOND),
        (1000..1064).collect::<Vec<_>>()
    );
    let analysis = machine.analyse(&bytes_of(COPY)).unwrap();
    let resolution = resolve(&analysis, &|_, _: &mut [u32]| false);
    assert_eq!(resolution.buffers(), [None, None]);
    assert!(uses_addresses(&emit(&analysis, resolution.key()).unwrap()));
}

#[test]
fn buffers_that_overlap_a_written_one_are_not_bound() {
    let analysis = ordinary().analyse(&bytes_of(COPY)).unwrap();
    for (address, overlaps) in [
        (SECOND - 256, false),
        (SECOND - 252, true),
        (SECOND, true),
        (SECOND + 252, true),
        (SECOND + 256, false),
    ] {
        let machine = machine(descriptor(address, 4, 64, 0), descriptor(SECOND, 4, 64, 0));
        let shader = emit(&analysis, resolve(&analysis, &machine.memory).key()).unwrap();
        assert_eq!(uses_addresses(&shader), overlaps, "{address:#x}");
    }
}

#[test]
fn default_descriptors_are_reported() {
    let shader = shadelift_rdna2::lift(
        &mut Builder::default(),
        &bytes_of(COPY),
        &Default::default(),
        &Host::vulkan(),
    )
    .unwrap();
    let notes: Vec<_> = shader
        .interface
        .notes
        .iter()
        .filter(|note| note.kind == NoteKind::AssumedDefault)
        .map(|note| &note.message)
        .collect();
    assert!(
        notes.len() == 2 && notes[0].contains("buffer0") && notes[1].contains("16 bytes"),
        "{notes:?}"
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn descriptors_are_followed_through_scalar_code() {
    let start = "s_load_dwordx2 s[6:7], s[4:5], 0; s_load_dwordx8 s[8:15], s[6:7], 0";
    // The code, what it adds to the lane's index, and whether the host can tell the descriptor.
    let cases = [
        ("s_add_u32 s8, s8, 0x1000; s_addc_u32 s9, s9, 0", 100, true),
        ("s_cmp_lg_u32 s4, 0; s_cselect_b32 s8, s12, s8", 100, true),
        (
            "v_writelane_b32 v9, s12, 3; s_mov_b32 s12, 0; s_cbranch_execz skip; v_mov_b32 v8, 0; skip: v_readlane_b32 s8, v9, 3",
            100,
            true,
        ),
        (
            "s_mov_b32 s20, 3; again: s_sub_u32 s20, s20, 1; s_cmp_lg_u32 s20, 0; s_cbranch_scc1 again",
            0,
            true,
        ),
        (
            "s_mov_b64 s[16:17], s[6:7]; s_mov_b32 s18, 32; s_mov_b32 s19, 0; s_buffer_load_dwordx4 s[8:11], s[16:19], 16",
            100,
            true,
        ),
        ("s_cbranch_execz skip; s_mov_b32 s8, s12; skip:", 100, false),
        (
            "v_mov_b32 v2, 16; v_readfirstlane_b32 s20, v2; s_load_dwordx4 s[8:11], s[6:7], s20",
            100,
            false,
        ),
    ];
    for (text, addend, is_traced) in cases {
        let text = format!("{start}; {text}; buffer_load_dword v1, v0, s[8:11], 0 idxen");
        let mut machine = ordinary();
        machine.expect(&text, |lane| lane + addend);
        machine.state().user_sgprs = [&[0; 4], &pointer(TABLE)[..]].concat();
        let analysis = machine.analyse(&machine.assemble(&text)).unwrap();
        let mut resolution = Resolution::default();
        analysis.resolve(&analysis.user_sgprs(), 0, &machine.memory, &mut resolution).unwrap();
        let last = resolution.buffers().last().and_then(|range| Some(range.as_ref()?.address));
        assert_eq!(last, is_traced.then_some(if addend == 0 { FIRST } else { SECOND }), "{text}");
    }
}

#[test]
fn baked_user_data_is_in_the_key_and_not_in_run_time_data() {
    #[rustfmt::skip]
    const FILL: &[u32] = &[
        0x7e02_0204,              // v_mov_b32 v1, s4
        0xe070_0008, 0x8000_0100, // buffer_store_dword v1, off, s[0:3], 0 offset:8
    ];
    let mut machine = wave64().with_buffer(&[0; 64]);
    machine.state().user_sgprs.push(5);
    for is_baked in [false, true] {
        machine.state().bake_user_data = is_baked;
        assert_eq!(machine.run(&bytes_of(FILL)).unwrap().words(BUFFER)[..4], [0, 0, 5, 0]);
        let analysis = machine.analyse(&bytes_of(FILL)).unwrap();
        let [first, second] = [5, 6].map(|value| {
            let (mut user_sgprs, mut resolution) =
                (analysis.user_sgprs().to_vec(), Resolution::default());
            user_sgprs[4] = value;
            analysis.resolve(&user_sgprs, 0, &machine.memory, &mut resolution).unwrap();
            resolution
        });
        assert_eq!(first.key() != second.key(), is_baked);
        assert_eq!(
            emit(&analysis, first.key()).unwrap().interface.runtime_data.is_empty(),
            is_baked
        );
        let [Written::Range(range)] = &first.written().collect::<Vec<_>>()[..] else { panic!() };
        assert!(range.contains(&(BUFFER + 11)) && range.end < BUFFER + 32, "{range:x?}");
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn descriptors_give_the_words_of_samplers_and_formats() {
    const R32_FLOAT: u32 = 22;
    let mut machine = wave64();
    machine.map(TABLE, &pointer(INNER));
    machine.state().user_sgprs = pointer(TABLE).to_vec();
    let image = [0x100, R32_FLOAT << 20, 0, 9 << 28 | 0o7654, 0, 0, 0, 0];
    // Levels from 1 to 2.5 with a bias of 0.5, linear but where it minifies.
    let sampler = [0, 0x280 << 12 | 0x100, 2 << 26 | 1 << 20 | 0x80, 0];
    machine.map(INNER, &[&image[..], &sampler, &descriptor(SECOND, 4, 64, 0)].concat());
    let code = machine.assemble(
        "s_load_dwordx2 s[4:5], s[0:1], 0; s_load_dwordx16 s[8:23], s[4:5], 0
        image_sample_l v4, v[0:2], s[8:15], s[16:19] dmask:1 dim:2d
        buffer_store_dword v4, v0, s[20:23], 0 idxen",
    );
    let resolution = resolve(&machine.analyse(&code).unwrap(), &machine.memory);
    let word = |word: fn(String) -> RuntimeValue, name: &str| {
        resolution.runtime_value(&word(name.to_owned()), 16)
    };
    assert_eq!(word(RuntimeValue::FormatTraits, "image0"), Some(1));
    assert_eq!(word(RuntimeValue::SamplerModes, "sampler0[0]"), Some(5));
    let levels =
        [RuntimeValue::SamplerMinLevel, RuntimeValue::SamplerMaxLevel, RuntimeValue::SamplerBias];
    assert_eq!(
        levels.map(|it| word(it, "sampler0")),
        [1.0_f32, 2.5, 0.5].map(|it| Some(it.to_bits()))
    );
}
