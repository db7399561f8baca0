//! AGC headers, both kinds of `.sb` file, and damaged files.

use shadelift_ir::{Builder, ErrorKind, Host, Options, Shader};
use shadelift_rdna2::{Analysis, Program, disassemble, lift};

use crate::support::machine::bytes_of;
use crate::support::random::Random;

/// ds_write_b32 v0, v1; v_mov_b32 v1, s3; global_store_dword v0, v1, s[0:1]; s_endpgm
const CODE: &[u32] =
    &[0xd834_0000, 0x0000_0100, 0x7e02_0203, 0xdc70_8000, 0x0000_0100, 0xbf81_0000];
/// 8 by 4 threads, three user SGPRs, the workgroup's y, and 1 KiB of LDS.
const REGISTERS: &[u32] = &[0x207, 8, 0x208, 4, 0x209, 1, 0x213, 3 << 1 | 1 << 8 | 2 << 15];
const HEADER_BYTES: u64 = 0x60;

fn put(bytes: &mut [u8], offset: usize, value: u64, size: usize) {
    bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

/// A header and its registers. `pointer` turns a field's offset and its target's into the field's value.
fn header(pointer: impl Fn(u64, u64) -> u64) -> Vec<u8> {
    let mut header =
        [b"1234", &[0x18][..], &[0; HEADER_BYTES as usize - 5], &bytes_of(REGISTERS)].concat();
    let code = header.len() as u64;
    put(&mut header, 0x10, pointer(0x10, code), 8);
    put(&mut header, 0x20, pointer(0x20, HEADER_BYTES), 8);
    header[0x5c] = REGISTERS.len() as u8 / 2;
    header
}

fn flat_file() -> Vec<u8> {
    [header(|_, target| target), bytes_of(CODE)].concat()
}

fn elf_file() -> Vec<u8> {
    let sections = [
        (0, b"\0.shader_header\0.shader_text\0".to_vec()),
        (1, header(|field, target| target - field)),
        (16, bytes_of(CODE)),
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
    let (code, loaded) = (bytes_of(CODE), header(|_, target| 0x9000 + target));
    let mut builder = Builder::default();
    let program = Program::with_header(&code, &loaded, Some(0x9000)).unwrap();
    let analysis = Analysis::new(&program, &Options::default(), None, &mut builder).unwrap();
    let mut by_options = Options::default();
    by_options.rdna2.get_or_insert_default().shader_registers =
        REGISTERS.chunks(2).map(|pair| (pair[0], pair[1])).collect();
    let shaders = [
        lifted(&flat_file(), &Options::default()),
        lifted(&elf_file(), &Options::default()),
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
    let mut file = flat_file();
    let last = file.len() - 4;
    file[last..].fill(0xff);
    assert_eq!(lifted(&file, &Options::default()).unwrap_err().offset(), Some(last));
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
    damage(&flat_file(), &Options::default(), 1000);
    damage(&elf_file(), &Options::default(), 1000);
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
