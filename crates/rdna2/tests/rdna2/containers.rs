//! AGC headers, both kinds of `.sb` file, and damaged files.

use shadelift_ir::interface::{Launch, Stage};
use shadelift_ir::{Builder, ErrorKind, Host, Options, Shader};
use shadelift_rdna2::{Analysis, Program, disassemble, join_halves, lift};

use crate::support::machine::bytes_of;
use crate::support::random::Random;

/// ds_write_b32 v0, v1; v_mov_b32 v1, s3; global_store_dword v0, v1, s[0:1]; s_endpgm
const CODE: &[u32] =
    &[0xd834_0000, 0x0000_0100, 0x7e02_0203, 0xdc70_8000, 0x0000_0100, 0xbf81_0000];
/// 8 by 4 threads, three user SGPRs, the workgroup's y, and 1 KiB of LDS.
const REGISTERS: &[(u32, u32)] =
    &[(0x207, 8), (0x208, 4), (0x209, 1), (0x213, 3 << 1 | 1 << 8 | 2 << 15)];
const COMPUTE: Header = Header { kind: 0, shader: REGISTERS, context: &[], special: &[] };
const HEADER_BYTES: usize = 0x60;

fn put(bytes: &mut [u8], offset: usize, value: u64, size: usize) {
    bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub kind: u8,
    pub shader: &'a [(u32, u32)],
    pub context: &'a [(u32, u32)],
    pub special: &'a [(u32, u32)],
}

impl Header<'_> {
    /// With its lists after it. `pointer` turns a field's offset and its target's into the field's value.
    fn bytes(&self, pointer: impl Fn(u64, u64) -> u64) -> Vec<u8> {
        let mut header = [b"1234", &[0x18][..], &[0; HEADER_BYTES - 5]].concat();
        let counts = [self.kind, self.context.len() as u8, self.shader.len() as u8];
        header[0x5a..0x5d].copy_from_slice(&counts);
        for (field, list) in
            [(0x18, self.context), (0x20, self.shader), (0x28, self.special), (0x10, &[])]
        {
            if !list.is_empty() || field == 0x10 {
                let target = pointer(field as u64, header.len() as u64);
                put(&mut header, field, target, 8);
            }
            header.extend(list.iter().flat_map(|&(offset, value)| bytes_of(&[offset, value])));
        }
        header
    }
}

fn flat_file(header: &Header, code: &[u32]) -> Vec<u8> {
    [header.bytes(|_, target| target), bytes_of(code)].concat()
}

pub fn elf_file(header: &Header, code: &[u8]) -> Vec<u8> {
    let sections = [
        (0, b"\0.shader_header\0.shader_text\0".to_vec()),
        (1, header.bytes(|field, target| target - field)),
        (16, code.to_vec()),
    ];
    let mut file = [b"\x7fELF\x02\x01", &[0; 64 * 4 - 6][..]].concat();
    put(&mut file, 0x28, 64, 8);
    put(&mut file, 0x3c, 3, 2);
    for (start, (name, contents)) in (64..).step_by(64).zip(sections) {
        let offset = file.len() as u64;
        put(&mut file, start, name, 4);
        put(&mut file, start + 0x18, offset, 8);
        put(&mut file, start + 0x20, contents.len() as u64, 8);
        file.extend(contents);
    }
    file
}

fn lifted(file: &[u8], options: &Options) -> shadelift_ir::Result<Shader> {
    lift(&mut Builder::default(), file, options, &Host::vulkan())
}

#[test]
fn every_container_gives_the_state_of_its_registers() {
    let (code, loaded) = (bytes_of(CODE), COMPUTE.bytes(|_, target| 0x9000 + target));
    let mut builder = Builder::default();
    let program = Program::with_header(&code, &loaded, Some(0x9000)).unwrap();
    let analysis = Analysis::new(&program, &Options::default(), None, &mut builder).unwrap();
    let mut by_options = Options::default();
    by_options.rdna2.get_or_insert_default().shader_registers = REGISTERS.to_vec();
    let shaders = [
        lifted(&flat_file(&COMPUTE, CODE), &Options::default()),
        lifted(&elf_file(&COMPUTE, &bytes_of(CODE)), &Options::default()),
        lifted(&code, &by_options),
        analysis.emit(&analysis.default_key(), &Options::default(), &Host::vulkan(), &mut builder),
    ];
    for shader in shaders.map(Result::unwrap) {
        assert_eq!(shader.interface.modes.workgroup_size, Some([8, 4, 1]));
        let text = shadelift_ir::text::print(&shader);
        assert!(text.contains(r#""size":1024"#) && text.contains("BuiltIn(WorkgroupId)"), "{text}");
        assert!(shader.interface.notes.is_empty());
    }
}

#[test]
fn errors_give_offsets_in_the_file() {
    let mut file = flat_file(&COMPUTE, CODE);
    let last = file.len() - 4;
    file[last..].fill(0xff);
    assert_eq!(lifted(&file, &Options::default()).unwrap_err().offset(), Some(last));
}

/// s_setpc_b64 s[6:7]
const FRONT: &[u32] = &[0xbe80_2006];
/// exp pos0 v0, v0, v0, v0 done; s_endpgm
const EXPORT: &[u32] = &[0xf800_08cf, 0, 0xbf81_0000];

/// The halves of a tessellated geometry program in wave32, or of a hull program.
fn halves(is_hull: bool) -> [Vec<u8>; 2] {
    let context = [(0x2ce, 5), (0x2d6, 20 | 4 << 8 | 3 << 14), (0x2db, 2 | 2 << 2 | 2 << 5)];
    let special =
        [(0x25b, 0), (0x2d5, 1 << 22 | 1 << 13 | 1 << 5 | 1 << 3), (0, 0), (0, 0), (0x29b, 1)];
    let header = |kind| Header {
        kind: kind + u8::from(is_hull),
        shader: &[],
        context: &context,
        special: &special,
    };
    [flat_file(&header(4), FRONT), flat_file(&header(6), if is_hull { CODE } else { EXPORT })]
}

#[test]
fn two_halves_are_one_program() {
    for (is_hull, stage, threads, launch) in
        [(false, Stage::Mesh, 32, Launch::DomainMesh), (true, Stage::Compute, 128, Launch::Hull)]
    {
        let [front, back] = halves(is_hull);
        let mut options = Options::default();
        options.rdna2.get_or_insert_default().lds_bytes = is_hull.then_some(1024);
        let interface = lifted(&join_halves(&front, &back), &options).unwrap().interface;
        assert_eq!(
            (interface.stage, interface.modes.workgroup_size),
            (stage, Some([threads, 1, 1]))
        );
        let assembly = interface.modes.assembly.unwrap();
        assert_eq!((assembly.launch, assembly.primitives(163)), (launch, 40));
        assert_eq!(assembly.workgroups(163, 7), [if is_hull { 2 } else { 40 }, 7, 1]);
    }
}

#[test]
fn halves_that_do_not_fit_are_named() {
    let ([front, back], [_, other]) = (halves(false), halves(true));
    let mut by_name = Options::default();
    by_name.rdna2.get_or_insert_default().back_half = Some("back.sb".to_owned());
    let mut overlapping = Options::default();
    overlapping.rdna2.get_or_insert_default().back_offset = Some(-4);
    for (file, options, cause) in [
        (front.clone(), Options::default(), "the second was not given"),
        (back.clone(), Options::default(), "give its first"),
        (join_halves(&back, &front), Options::default(), "not the first and the second half"),
        (join_halves(&front, &other), Options::default(), "not the first and the second half"),
        (join_halves(&front, &back), overlapping, "do not overlap"),
        (front, by_name, "join_halves"),
    ] {
        let error = lifted(&file, &options).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_error_in_the_second_half_counts_on_from_the_first() {
    let [front, mut back] = halves(false);
    let last = back.len() - 4;
    back[last..].fill(0xff);
    let error = lifted(&join_halves(&front, &back), &Options::default()).unwrap_err();
    assert_eq!(error.offset(), Some(front.len() + last));
}

/// Damages `file` many times over. Whatever comes of it must be a shader or an ordinary error.
pub fn damage(file: &[u8], options: &Options, rounds: usize) {
    let mut random = Random(file.len() as u64);
    for _ in 0..rounds {
        let mut file = file.to_vec();
        for _ in 0..=random.below(3) {
            let position = random.below(file.len() as u64) as usize;
            file[position] = [random.next() as u8, 0xff, 0, file[position] ^ 1 << random.below(8)]
                [random.below(4) as usize];
        }
        if random.one_in(8) {
            file.truncate(random.below(file.len() as u64) as usize);
        }
        let results = [
            disassemble(&file, options).map(drop),
            lifted(&file, options).and_then(|shader| shadelift_ir::verify(&shader)),
        ];
        for error in results.into_iter().filter_map(Result::err) {
            assert_ne!(error.kind(), ErrorKind::Internal, "{error} in {file:x?}");
        }
    }
}

#[test]
fn damaged_files_are_ordinary_errors() {
    damage(&flat_file(&COMPUTE, CODE), &Options::default(), 1000);
    damage(&elf_file(&COMPUTE, &bytes_of(CODE)), &Options::default(), 1000);
    for [front, back] in [false, true].map(halves) {
        damage(&join_halves(&front, &back), &Options::default(), 1000);
    }
}

#[test]
fn any_instruction_lifts_or_is_an_ordinary_error() {
    let mut random = Random(7);
    let mut lifted_count = 0;
    for round in 0..20_000 {
        let mut options = Options::default();
        options.rdna2.get_or_insert_default().wave_size =
            Some((32 << (round % 2)).try_into().unwrap());
        let mut words = [(); 2].map(|()| random.next() as u32);
        if random.one_in(4) {
            // A short vector instruction, with SDWA or DPP.
            words[0] = words[0] & 0x7fff_fe00 | random.pick(&[233, 249, 250]);
        }
        match lifted(&bytes_of(&words), &options).and_then(|shader| shadelift_ir::verify(&shader)) {
            Ok(()) => lifted_count += 1,
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error} in {words:x?}"),
        }
    }
    assert!(lifted_count > 2000, "{lifted_count}");
}
