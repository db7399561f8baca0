//! Buffer, flat, scratch, scalar and shared memory: addressing, bounds and atomic operations.

use shadelift_rdna2::{BindBuffers, Target, WaveSize};

use crate::support::machine::{Machine, RAW, bytes_of, descriptor, wave64};

const DATA: u64 = 0x4_0000_0000;
const SIZE: u32 = 4096;

/// Byte `offset` of the data. Past it there is nothing.
fn byte(offset: u32) -> u32 {
    (offset * 37 + offset / 256 + 11) % 256
}

fn word(offset: u32) -> u32 {
    (0..4).map(|index| byte(offset + index) << (8 * index)).sum()
}

/// The data is mapped, with `words` in s4 to s7 and its address in s[8:9].
fn machine(words: [u32; 4]) -> Machine {
    let mut machine = wave64();
    machine.map(DATA, &(0..SIZE).step_by(4).map(word).collect::<Vec<_>>());
    machine.state().user_sgprs = [&words[..], &[DATA as u32, (DATA >> 32) as u32]].concat();
    machine.state().scratch_bytes = Some(64);
    machine.state().lds_bytes = Some(SIZE);
    machine
}

/// With a binding and a fixed layout, with a binding alone, and with neither.
#[track_caller]
fn every_way(words: [u32; 4], text: &str, expected: impl Fn(u32) -> u32) {
    every_way_on(Target::Gfx1013, words, text, expected);
}

#[track_caller]
fn every_way_on(target: Target, words: [u32; 4], text: &str, expected: impl Fn(u32) -> u32) {
    for (bind_buffers, run_time) in
        [(BindBuffers::Always, false), (BindBuffers::Always, true), (BindBuffers::Never, false)]
    {
        let mut machine = machine(words);
        machine.state().target = Some(target);
        (machine.state().bind_buffers, machine.state().run_time_descriptors) =
            (bind_buffers, run_time);
        machine.expect(text, &expected);
    }
}

fn with_bounds(rule: u32) -> u32 {
    RAW & !(3 << 28) | rule << 28
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn loads_are_exact_at_any_byte() {
    type Expected = fn(u32) -> u32;
    let loads: [(&str, &str, Expected); 9] = [
        ("ubyte", "u8", byte),
        ("sbyte", "i8", |at| byte(at) as i8 as u32),
        ("ushort", "", |at| word(at) & 0xffff),
        ("sshort", "", |at| word(at) as i16 as u32),
        ("dword", "", word),
        ("ubyte_d16", "u8_d16", |at| 0xffff_0000 | byte(at)),
        ("sbyte_d16_hi", "i8_d16_hi", |at| (byte(at) as i8 as u32) << 16 | 0xffff),
        ("short_d16", "", |at| 0xffff_0000 | word(at)),
        ("short_d16_hi", "", |at| word(at) << 16 | 0xffff),
    ];
    let raw = descriptor(DATA + 1, 0, 1000, RAW);
    for (name, shared_name, expected) in loads {
        every_way_on(
            Target::Gfx1030,
            raw,
            &format!("v_mov_b32 v1, -1; buffer_load_{name} v1, v0, s[4:7], 2 offen offset:4"),
            |lane| expected(lane + 7),
        );
        let pointer = "v_mov_b32 v1, -1; v_add_co_u32 v2, vcc, s8, v0; v_mov_b32 v3, s9";
        machine(raw).expect(&format!("{pointer}; flat_load_{name} v1, v[2:3] offset:7"), |lane| {
            expected(lane + 7)
        });
        machine(raw).expect(
            &format!(
                "{pointer}; v_add_nc_u32 v2, 9, v0; global_load_{name} v1, v2, s[8:9] offset:-2"
            ),
            |lane| expected(lane + 7),
        );
        if !shared_name.is_empty() {
            let fill =
                "v_lshlrev_b32 v2, 2, v0; global_load_dword v3, v2, s[8:9]; ds_write_b32 v2, v3";
            machine(raw).expect(
                &format!("{fill}; v_mov_b32 v1, -1; ds_read_{shared_name} v1, v0 offset:7"),
                |lane| expected(lane + 7),
            );
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_console_drops_the_low_bits_of_a_word_address() {
    for start in [0, 1, 3] {
        let (raw, records) = (
            descriptor(DATA + u64::from(start), 0, 999, RAW),
            descriptor(DATA + u64::from(start), 6, 99, with_bounds(1)),
        );
        let load = "buffer_load_dwordx2 v[1:2], v0, s[4:7], 2 offen offset:5";
        every_way(raw, load, |lane| word((start + lane + 7) & !3));
        every_way(raw, &load.replace("dwordx2 v[1:2]", "ubyte v1"), |lane| byte(start + lane + 7));
        let indexed = "buffer_load_dword v1, v0, s[4:7], 0 idxen offset:1";
        every_way(records, indexed, |lane| word((start + 6 * lane + 1) & !3));
    }
    let round_trip = "v_mad_u32_u24 v2, v0, 4, 3; buffer_store_dword v0, v2, s[4:7], 0 offen
        buffer_atomic_add v0, v2, s[4:7], 0 offen; v_lshlrev_b32 v2, 2, v0
        buffer_load_dword v1, v2, s[4:7], 0 offen glc";
    every_way(descriptor(DATA, 0, 256, RAW), round_trip, |lane| 2 * lane);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn stores_change_only_their_bytes() {
    const VALUE: [u32; 4] = [0x0403_0201, 0x0807_0605, 0x0c0b_0a09, 0x100f_0e0d];
    let value = bytes_of(&VALUE);
    let moves: String =
        (4..).zip(VALUE).map(|(number, word)| format!("v_mov_b32 v{number}, {word}; ")).collect();
    let stores = [
        ("byte v4", 0..1),
        ("byte_d16_hi v4", 2..3),
        ("short v4", 0..2),
        ("short_d16_hi v4", 2..4),
        ("dword v4", 0..4),
        ("dwordx3 v[4:6]", 0..12),
    ];
    for (store, bytes) in stores {
        let (name, data) = store.split_once(' ').unwrap();
        for text in [
            format!("buffer_store_{store}, v2, s[0:3], 0 offen"),
            format!("global_store_{name} v2, {data}, s[4:5]"),
        ] {
            let mut machine = machine(descriptor(DATA, 0, SIZE, RAW));
            machine.state().target = Some(Target::Gfx1030);
            let after = machine
                .run(&machine.assemble(&format!("{moves}v_mul_u32_u24 v2, 17, v0; {text}")))
                .unwrap();
            let mut expected = machine.memory.0[0].1.clone();
            (0..64).for_each(|lane| {
                expected[17 * lane..][..bytes.len()].copy_from_slice(&value[bytes.clone()])
            });
            assert!(after.0[0].1 == expected, "{text}");
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_four_bounds_rules() {
    let load = "v_lshrrev_b32 v2, 3, v0; v_and_b32 v3, 7, v0; v_lshlrev_b32 v3, 2, v3
        buffer_load_dwordx2 v[4:5], v[2:3], s[4:7], 8 idxen offen; v_mov_b32 v1, v5";
    type Rule = fn(u32, u32) -> bool;
    let rules: [(u32, u32, Rule); 5] = [
        (0, 5, |index, offset| index < 5 && offset + 4 <= 20),
        (1, 5, |index, _| index < 5),
        (2, 5, |_, _| true),
        (2, 0, |_, _| false),
        (3, 26, |_, offset| 8 + offset + 4 <= 26),
    ];
    for (rule, records, is_inside) in rules {
        every_way(descriptor(DATA, 20, records, with_bounds(rule)), load, |lane| {
            let (index, offset) = (lane / 8, lane % 8 * 4 + 4);
            if is_inside(index, offset) { word(8 + 20 * index + offset) } else { 0 }
        });
    }
    let store = "v_lshlrev_b32 v2, 3, v0; v_mov_b32 v4, 1; v_mov_b32 v5, 2; buffer_store_dwordx2 v[4:5], v2, s[4:7], 0 offen
        v_lshlrev_b32 v2, 2, v0; global_load_dword v1, v2, s[8:9] glc";
    machine(descriptor(DATA, 0, 20, RAW))
        .expect(store, |lane| if lane < 5 { 1 + lane % 2 } else { word(4 * lane) });
    every_way(
        descriptor(DATA, 4, 3, RAW),
        "s_buffer_load_dwordx8 s[16:23], s[4:7], 4; s_add_u32 s16, s17, s18; v_add_nc_u32 v1, s16, s23",
        |_| word(8),
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn swizzled_records_and_lane_indices() {
    const ADD_LANE: u32 = 1 << 23;
    const SWIZZLE: u32 = 1 << 15;
    for (code, group) in (0..).zip([8, 16, 32, 64]) {
        let words = descriptor(DATA, SWIZZLE | 24, 64, RAW | ADD_LANE | code << 21);
        every_way(
            words,
            "buffer_load_dwordx2 v[2:3], off, s[4:7], 16 offset:8; v_mov_b32 v1, v3",
            |lane| word(16 + (lane / group * 24 + 12) * group + lane % group * 4),
        );
    }
    every_way(
        descriptor(DATA, 12, 10, with_bounds(1) | ADD_LANE),
        "buffer_load_dword v1, off, s[4:7], 0",
        |lane| if lane < 10 { word(12 * lane) } else { 0 },
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn scratch_memory_and_the_apertures() {
    let machine = machine([0; 4]);
    machine.expect("s_mov_b32 s10, 8; scratch_store_dword off, v0, s10 offset:4; v_mov_b32 v2, 13; scratch_load_ubyte v1, v2, off offset:-1", |lane| lane);
    let shared = "s_mov_b64 s[10:11], src_shared_base; v_lshlrev_b32 v2, 2, v0; v_mov_b32 v3, s11; flat_store_dword v[2:3], v0";
    machine.expect(&format!("{shared}; v_xor_b32 v2, 4, v2; ds_read_b32 v1, v2"), |lane| lane ^ 1);
    let private = "s_getreg_b32 s10, hwreg(15, 0, 16); s_lshl_b32 s10, s10, 16; v_mov_b32 v2, 4; v_mov_b32 v3, s10; flat_store_dword v[2:3], v0";
    machine.expect(&format!("{private}; scratch_load_dword v1, v2, off"), |lane| lane);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn shared_memory_addressing() {
    let machine = machine(descriptor(DATA, 0, SIZE, RAW));
    let start = "v_lshlrev_b32 v2, 2, v0; v_add_nc_u32 v3, 100, v0; v_add_nc_u32 v4, 200, v0; v_mov_b32 v5, 0; s_mov_b32 m0, 16";
    type Expected = fn(u32) -> u32;
    let cases: [(&str, Expected); 9] = [
        (
            "ds_write2st64_b32 v2, v3, v4 offset0:1 offset1:3; ds_read_b32 v1, v2 offset:768",
            |lane| 200 + lane,
        ),
        (
            "ds_write_b32 v2, v3; ds_read2_b64 v[6:9], v5 offset0:1 offset1:5; v_lshl_or_b32 v1, v7, 8, v9",
            |_| 103 << 8 | 111,
        ),
        (
            "ds_write_b32 v2, v3 offset:256; ds_wrxchg2_rtn_b32 v[6:7], v2, v0, v4 offset1:64; ds_read_b32 v1, v2 offset:256; v_add_nc_u32 v1, v1, v7",
            |lane| 300 + 2 * lane,
        ),
        ("ds_write_addtid_b32 v3 offset:4; ds_read_b32 v1, v2 offset:20", |lane| 100 + lane),
        ("ds_write_b32 v2, v3 offset:24; ds_read_addtid_b32 v1 offset:8", |lane| 100 + lane),
        (
            "buffer_load_dword v2, s[4:7], 0 offen offset:8 lds; ds_read_b32 v1, v2 offset:24",
            |lane| word(4 * lane + 8),
        ),
        (
            "ds_write2_b32 v2, v3, v4 offset1:64; ds_add_src2_u32 v2 offset:64; ds_read_b32 v1, v2",
            |lane| 300 + 2 * lane,
        ),
        (
            "ds_write2_b32 v2, v3, v4 offset1:64; v_add_nc_u32 v6, 0xff800100, v2; ds_write_src2_b32 v6 offset:0x8000; ds_read_b32 v1, v2 offset:256",
            |lane| 100 + lane,
        ),
        ("ds_write_b32 v2, v3 offset:5000; ds_read_b32 v1, v2 offset:5000", |_| 0),
    ];
    for (text, expected) in cases {
        machine.expect(&format!("{start}; {text}"), expected);
    }
    let window = "s_mov_b32 m0, 0x1000010; ds_write_b32 v2, v3 gds; s_mov_b32 m0, 0x1000; ds_read_b32 v1, v2 offset:256 gds";
    machine.expect(&format!("{start}; {window}"), |lane| if lane < 4 { 100 + lane } else { 0 });
    let counter = "ds_append v1 offset:4 gds; s_mov_b64 exec, 7; ds_consume v1 offset:4 gds; s_mov_b64 exec, -2; ds_append v1 offset:4 gds";
    machine.expect(&format!("{start}; {counter}"), |lane| if lane == 0 { 64 } else { 61 });
    let mut desktop = machine.clone();
    desktop.state().target = Some(Target::Gfx1030);
    desktop.expect("global_load_dword_addtid v1, s[8:9] offset:12", |lane| word(4 * lane + 12));
}

/// The new value, from the old one, the operand and the second operand. It is cut to the width afterwards.
type Update = fn(i128, i128, i128) -> i128;

/// The name in buffer, flat and scalar opcodes, the name in DS opcodes, and the meaning.
const ATOMICS: [(&str, &str, Update); 16] = [
    ("swap", "wrxchg_b", |_, new, _| new),
    ("cmpswap", "", |old, new, wanted| if old == wanted { new } else { old }),
    ("", "cmpst_b", |old, wanted, new| if old == wanted { new } else { old }),
    ("add", "add_u", |old, operand, _| old + operand),
    ("sub", "sub_u", |old, operand, _| old - operand),
    ("", "rsub_u", |old, operand, _| operand - old),
    ("smin", "min_i", |old, operand, _| old.min(operand)),
    ("umin", "min_u", |old, operand, _| old.min(operand)),
    ("smax", "max_i", |old, operand, _| old.max(operand)),
    ("umax", "max_u", |old, operand, _| old.max(operand)),
    ("and", "and_b", |old, operand, _| old & operand),
    ("or", "or_b", |old, operand, _| old | operand),
    ("xor", "xor_b", |old, operand, _| old ^ operand),
    ("inc", "inc_u", |old, limit, _| if old >= limit { 0 } else { old + 1 }),
    ("dec", "dec_u", |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 }),
    ("", "mskor_b", |old, mask, bits| old & !mask | bits),
];

/// Runs `text` once for each case, with the old value at s[0:1] and in LDS at v1, and the operands
/// from v8 and from s16. Checks the value that it leaves there, and that v8 or s16 gets the old one.
fn check_atomic(target: Target, text: &str, bits: u32, cases: &[[u64; 4]]) {
    let words =
        |value: u64| [value as u32, (value >> 32) as u32].into_iter().take(bits as usize / 32);
    let mut machine = Machine::new(target, WaveSize::Wave64);
    (machine.options.workgroup_size, machine.workgroups[0]) = (Some([1; 3]), cases.len() as u32);
    // WebGPU has no 64-bit atomics.
    machine.lowers = bits == 32;
    let record = |[old, first, second, _]: [u64; 4]| {
        let mut record: Vec<u32> =
            words(old).chain([0; 4]).take(4).chain(words(first)).chain(words(second)).collect();
        record.resize(8, 0);
        record
    };
    let machine = machine.with_buffer(&cases.iter().copied().flat_map(record).collect::<Vec<_>>());
    let start = "s_lshl_b32 s4, s4, 5; s_add_u32 s0, s0, s4; v_mov_b32 v1, 0; v_mov_b32 v2, s0; v_mov_b32 v3, s1
        s_load_dwordx4 s[16:19], s[0:1], 16; global_load_dwordx4 v[8:11], v1, s[0:1] offset:16";
    let text = match &text[..2] {
        "ds" => format!(
            "global_load_dwordx2 v[4:5], v1, s[0:1]; ds_write_b64 v1, v[4:5]; {text}; ds_read_b64 v[4:5], v1; global_store_dwordx2 v1, v[4:5], s[0:1]"
        ),
        "s_" => format!("{text}; v_mov_b32 v8, s16; v_mov_b32 v9, s17"),
        _ => text.to_owned(),
    };
    let after = machine
        .run(&machine.assemble(&format!(
            "{start}; {text}; global_store_dwordx2 v1, v[8:9], s[0:1] offset:8"
        )))
        .unwrap();
    for (case, record) in cases.iter().zip(after.words(crate::support::machine::BUFFER).chunks(8)) {
        let is_at = |first: usize, value: u64| {
            words(value).eq(record[first..][..bits as usize / 32].iter().copied())
        };
        assert!(is_at(0, case[3]) && is_at(2, case[0]), "{text} on {case:x?} leaves {record:x?}");
    }
}

fn registers(file: char, first: u32, count: u32) -> String {
    format!("{file}[{first}:{}]", first + count - 1)
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn integer_atomics() {
    for ((name, shared_name, update), bits) in
        ATOMICS.into_iter().flat_map(|atomic| [(atomic, 32), (atomic, 64)])
    {
        let values = [0, 5, 1 << (bits - 1) | 6, u64::MAX >> (64 - bits)];
        let number = |value: u64| {
            if shared_name.ends_with('i') {
                i128::from((value << (64 - bits)) as i64 >> (64 - bits))
            } else {
                value.into()
            }
        };
        let case = |index: usize| {
            let [old, first, second] =
                [index % 4, index / 4 % 4, index / 16].map(|index| values[index]);
            [old, first, second, update(number(old), number(first), number(second)) as u64]
        };
        let (cases, count): (Vec<_>, _) = ((0..64).map(case).collect(), bits / 32);
        let (result, operands) =
            (registers('v', 8, count), if name == "cmpswap" { 2 * count } else { count });
        let (vectors, scalars) = (registers('v', 8, operands), registers('s', 16, operands));
        let mut texts = Vec::new();
        if !name.is_empty() {
            let name = format!("atomic_{name}{}", if bits == 64 { "_x2" } else { "" });
            texts.push(format!("buffer_{name} {vectors}, off, s[0:3], 0 glc"));
            texts.push(format!("global_{name} {result}, v1, {vectors}, s[0:1] glc"));
            texts.push(format!("flat_{name} {result}, v[2:3], {vectors} glc"));
            texts.push(format!("s_{name} {scalars}, s[0:1], 0 glc"));
            texts.push(format!("s_buffer_{name} {scalars}, s[0:3], 0 glc"));
        }
        if let Some((operation, letter)) = shared_name.split_once('_') {
            let second = if matches!(operation, "cmpst" | "mskor") {
                format!(", {}", registers('v', 8 + count, count))
            } else {
                String::new()
            };
            texts.push(format!("ds_{operation}_rtn_{letter}{bits} {result}, v1, {result}{second}"));
        }
        texts.iter().for_each(|text| check_atomic(Target::Gfx1013, text, bits, &cases));
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn float_and_rare_atomics() {
    let singles = |case: [f32; 4]| case.map(|number| u64::from(number.to_bits()));
    let doubles = |case: [f64; 4]| case.map(f64::to_bits);
    let cases: [(&str, u32, &[[u64; 4]]); 9] = [
        (
            "buffer_atomic_fmin v8, off, s[0:3], 0 glc",
            32,
            &[singles([-1.0, -2.0, 0.0, -2.0]), singles([1.0, f32::NAN, 0.0, 1.0])],
        ),
        (
            "global_atomic_fmax_x2 v[8:9], v1, v[8:9], s[0:1] glc",
            64,
            &[doubles([-1.0, -2.0, 0.0, -1.0])],
        ),
        (
            "buffer_atomic_fcmpswap v[8:9], off, s[0:3], 0 glc",
            32,
            &[singles([-0.0, 3.0, 0.0, 3.0]), singles([f32::NAN, 3.0, f32::NAN, f32::NAN])],
        ),
        (
            "ds_cmpst_rtn_f64 v[8:9], v1, v[8:9], v[10:11]",
            64,
            &[doubles([0.0, -0.0, 3.0, 3.0]), doubles([1.0, 2.0, 3.0, 1.0])],
        ),
        ("ds_add_rtn_f32 v8, v1, v8", 32, &[singles([1.5, 2.0, 0.0, 3.5])]),
        ("ds_max_rtn_f32 v8, v1, v8", 32, &[singles([-1.5, -2.0, 0.0, -1.5])]),
        ("ds_wrap_rtn_b32 v8, v1, v8, v9", 32, &[[9, 4, 100, 5], [3, 4, 100, 103]]),
        (
            "ds_condxchg32_rtn_b64 v[8:9], v1, v[8:9]",
            64,
            &[[0x1_0000_0002, 0x8000_0003_0000_0004, 0, 0x3_0000_0002]],
        ),
        ("global_atomic_csub v8, v1, v8, s[0:1] glc", 32, &[[9, 4, 0, 5], [3, 4, 0, 0]]),
    ];
    for (text, bits, cases) in cases {
        check_atomic(Target::Gfx1030, text, bits, cases);
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn scalar_accesses_happen_once_whatever_exec_is() {
    let machine = machine([0; 4]);
    let read = "s_load_dword s10, s[8:9], 132; s_mov_b64 exec, -1; v_mov_b32 v1, s10";
    machine.expect(
        &format!("s_mov_b64 exec, 0; s_mov_b32 s10, 3; s_atomic_add s10, s[8:9], 132; {read}"),
        |_| word(132) + 3,
    );
    machine.expect(&format!("s_mov_b64 exec, 0; s_mov_b32 s10, 2; s_scratch_store_dword s10, s[8:9], s10 offset:4; {read}"), |_| 2);
}

/// Each of these sizes and starts gives another key, and some leave the check to the binding.
#[test]
#[ignore = "needs llvm-mc-19"]
fn raw_buffers_end_at_their_size_and_offsets_never_wrap() {
    for (start, size) in [(0, 64), (0, 72), (0, 70), (0, 0), (16, 48), (20, 44), (20, 40), (2, 62)]
    {
        let raw = descriptor(DATA + u64::from(start), 0, size, RAW);
        // Lanes go from 8 steps below zero.
        for (step, scalar) in [(16, 0), (16, 16), (4, 0), (4, 4), (16, 0xffff_fff0), (1, 0)] {
            let offsets = format!(
                "s_mov_b32 s12, {scalar}; v_add_nc_u32 v2, -8, v0; v_mul_lo_u32 v2, {step}, v2"
            );
            let load = format!(
                "{offsets}; buffer_load_dwordx4 v[4:7], v2, s[4:7], s12 offen; v_mov_b32 v1, v5"
            );
            every_way_on(Target::Gfx1030, raw, &load, |lane| {
                let offset = u64::from(lane.wrapping_sub(8).wrapping_mul(step)) + scalar + 4;
                if offset + 4 <= size.into() { word(start + offset as u32) } else { 0 }
            });
        }
        let store =
            "v_add_nc_u32 v2, -8, v0; v_lshlrev_b32 v2, 4, v2; v_mov_b32 v4, 0; v_mov_b32 v5, 0
            v_mov_b32 v6, 0; v_mov_b32 v7, 0; buffer_store_dwordx4 v[4:7], v2, s[0:3], 0 offen";
        let mut machine = machine(raw);
        machine.state().target = Some(Target::Gfx1030);
        let mut expected = machine.memory.0[0].1.clone();
        expected[start as usize..][..size as usize & !3].fill(0);
        assert!(
            machine.run(&machine.assemble(store)).unwrap().0[0].1 == expected,
            "{start} {size}"
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn scalar_loads_end_at_their_buffer_s_size() {
    for (start, records) in [(0, 16), (0, 14), (4, 15), (16, 12)] {
        for offset in [0, 32, 48, 0xffff_fff0_u32] {
            let text = format!(
                "s_mov_b32 s12, {offset}; s_buffer_load_dwordx8 s[16:23], s[4:7], s12; v_mov_b32 v1, s21"
            );
            let last = u64::from(offset) + 24;
            every_way(
                descriptor(DATA + u64::from(start), 4, records, with_bounds(1)),
                &text,
                |_| {
                    if last <= u64::from(4 * records) { word(start + offset + 20) } else { 0 }
                },
            );
        }
    }
}
