//! Every form of input gives the same shader, and damaged input gives an error.

use std::io::Write;
use std::process::{Command, Stdio};

use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::{Builder, ErrorKind, Host, Options, Shader};

use crate::kernel::{lift, lift_with, random};
use crate::metallib::library;
use crate::stages::STAGES;

const TEXT: &str = include_str!("data/typed.ll");
const BITCODE: &[u8] = include_bytes!("data/typed.bc");
const NAME: &str = "sum \"of\" four";

fn wrapped(bitcode: &[u8]) -> Vec<u8> {
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, u32::MAX];
    [&header.map(u32::to_le_bytes).concat(), bitcode].concat()
}

fn entry(name: &str) -> Options {
    let mut options = Options::default();
    options.entry = Some(name.into());
    options
}

fn sum(shader: &Shader) -> f32 {
    let mut bindings = Bindings::default();
    bindings.bind_words("buffer0", &[0x4400_4400, 0x4400_4400]);
    let output = bindings.bind_words("buffer1", &[0]);
    dispatch(
        shader,
        &mut bindings,
        [1; 3],
        &Settings { workgroup_size: Some([1; 3]), ..Settings::default() },
    )
    .unwrap();
    f32::from_bits(bindings.words(output)[0])
}

#[test]
fn every_form_of_a_module_computes_the_same() {
    let printed = shadelift_air::disassemble(BITCODE, &Options::default()).unwrap().text;
    let forms = [
        TEXT.as_bytes().to_vec(),
        format!("\u{feff}{}", TEXT.replace('\n', "\r\n")).into_bytes(),
        printed.into_bytes(),
        [BITCODE, &[0; 13]].concat(),
        wrapped(BITCODE),
        library(&[(NAME, &wrapped(BITCODE))], true),
        library(&[(NAME, &wrapped(BITCODE))], false),
    ];
    for (position, form) in forms.iter().enumerate() {
        assert!(shadelift_air::recognizes(form), "form {position}");
        let shader = lift(form).unwrap();
        assert_eq!(
            (&*shader.interface.name, sum(&shader)),
            (NAME, 0.25 + 1.0 + 2.0 - 0.5 + 4.0 * 4.0),
            "form {position}"
        );
    }
}

#[test]
fn a_library_decodes_only_the_function_that_is_asked_for() {
    let module = wrapped(BITCODE);
    for has_lengths in [true, false] {
        let file = library(
            &[("broken", b"not bitcode"), ("good", &module), ("after", b"junk")],
            has_lengths,
        );
        assert_eq!(shadelift_air::entry_points(&file, &Options::default()).unwrap().len(), 3);
        assert_eq!(shadelift_air::extract(&file, &entry("good")).unwrap(), module);
        assert!(lift_with(&file, &entry("good")).is_ok());
        assert_eq!(lift_with(&file, &entry("broken")).unwrap_err().kind(), ErrorKind::Malformed);
    }
}

#[test]
fn a_lifter_is_not_misled_by_the_last_library() {
    let (module, junk) = (wrapped(BITCODE), vec![0; BITCODE.len() + 20]);
    let mut lifter = shadelift_air::Lifter::default();
    for functions in [[("a", &module[..]), ("b", &junk)], [("b", &junk), ("a", &module)]] {
        lifter
            .lift(&mut Builder::default(), &library(&functions, true), &entry("a"), &Host::vulkan())
            .unwrap();
    }
}

#[test]
fn an_offset_leads_back_to_its_instruction() {
    let file = library(&[(NAME, &wrapped(BITCODE))], true);
    let store = lift(&file).unwrap().entry().instructions.last().unwrap().origin;
    let text = shadelift_air::Lifter::default().instruction_at(&file, &Options::default(), store);
    assert_eq!(text.as_deref(), Some("store float %14, ptr addrspace(1) %17, align 4"));
}

#[test]
fn an_error_in_text_names_its_line() {
    let text = TEXT.replace("fadd float %7, %13", "fadd float %7, %missing");
    let error = lift(&text).unwrap_err();
    assert_eq!(
        (error.offset(), error.instruction()),
        (text.find("%missing"), Some("%14 = fadd float %7, %missing"))
    );
}

#[test]
fn a_cut_file_is_refused() {
    let file = library(&[(NAME, &wrapped(BITCODE))], true);
    for length in 0..file.len() {
        assert!(lift(&file[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn damaged_input_gives_an_error_or_valid_code() {
    let mut next = random(7);
    let check = |input: &[u8], options: &Options| {
        let errors =
            [lift_with(input, options).err(), shadelift_air::disassemble(input, options).err()];
        assert!(
            errors.iter().flatten().all(|error| error.kind() != ErrorKind::Internal),
            "{errors:?}"
        );
    };
    for _ in 0..3000 {
        let mut bytes = BITCODE.to_vec();
        bytes[next() as usize % BITCODE.len()] ^= 1 << (next() % 8);
        check(&bytes, &Options::default());
    }
    for (text, name) in [
        (TEXT, NAME),
        (STAGES, "vertex"),
        (STAGES, "fragment"),
        (STAGES, "mesh"),
        (STAGES, "patch"),
    ] {
        let words: Vec<&str> = text.split(' ').collect();
        for _ in 0..400 {
            let mut changed = words.clone();
            changed[next() as usize % words.len()] = words[next() as usize % words.len()];
            check(changed.join(" ").as_bytes(), &entry(name));
        }
    }
}

#[test]
#[ignore = "needs llvm-as-19"]
fn bitcode_from_a_current_llvm_reads_as_its_text_does() {
    for text in [TEXT, STAGES] {
        // Through the printer, so that LLVM also judges what that writes.
        let printed =
            shadelift_air::disassemble(text.as_bytes(), &Options::default()).unwrap().text;
        let mut assembler = Command::new("llvm-as-19")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("llvm-as-19 is on PATH");
        assembler.stdin.take().unwrap().write_all(printed.as_bytes()).unwrap();
        let bitcode = assembler.wait_with_output().unwrap().stdout;
        for (name, _) in shadelift_air::entry_points(text.as_bytes(), &Options::default()).unwrap()
        {
            let [from_text, from_bitcode] = [text.as_bytes(), &bitcode].map(|input| {
                let mut shader = lift_with(input, &entry(&name)).unwrap();
                shader
                    .functions
                    .iter_mut()
                    .flat_map(|function| &mut function.instructions)
                    .for_each(|instruction| instruction.origin = 0);
                shader.interface.notes.clear();
                shadelift_ir::text::print(&shader)
            });
            assert_eq!(from_text, from_bitcode);
        }
    }
}
