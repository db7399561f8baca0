//! The built command, used as a script would use it.

#[path = "../../air/tests/air/metallib.rs"]
mod metallib;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const DXBC: &[u8] = include_bytes!("../../../examples/histogram.dxbc");
const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

const STORE_SEVEN: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[1,1,1]}}
resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
function
  store $0:0x401 _ 4:b32 7:b32
"#;

/// A folder to run in.
struct Sandbox(TempDir);

struct Ended {
    code: i32,
    output: Vec<u8>,
    errors: String,
}

impl Ended {
    #[track_caller]
    fn expect(self, code: i32, message: &str) -> Self {
        assert!(
            self.code == code && self.errors.contains(message),
            "{}: {}",
            self.code,
            self.errors
        );
        self
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.output).unwrap()
    }
}

impl Sandbox {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for (name, bytes) in files {
            fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
            fs::write(sandbox.path(name), bytes).unwrap();
        }
        sandbox
    }

    fn with_job(changes: &Value) -> Self {
        let mut job = json!({"shader": "seven.ir", "workgroups": [1, 1, 1], "buffers": {"out": {"zeros": 8}}});
        job.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let text = format!("\u{feff}{job:#}").replace('\n', "\r\n");
        Self::with(&[("seven.ir", STORE_SEVEN.as_bytes()), ("job.json", text.as_bytes())])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shadelift"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Ended {
        end(&mut self.command(line))
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten();
        let name =
            |path: &Path| path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| name(entry.path()))
            .collect()
    }
}

fn end(command: &mut Command) -> Ended {
    let ended = command.output().unwrap();
    Ended {
        code: ended.status.code().unwrap(),
        output: ended.stdout,
        errors: String::from_utf8(ended.stderr).unwrap(),
    }
}

#[test]
fn one_file_goes_to_a_file_or_to_standard_output() {
    let sandbox = Sandbox::with(&[("a.dxbc", DXBC)]);
    sandbox
        .run("translate a.dxbc --to spirv -o b.spv --reflect")
        .expect(0, "1 translated, 0 failed\n");
    assert!(sandbox.read("b.spv").starts_with(&SPIRV_MAGIC));
    assert_eq!(
        serde_json::from_slice::<Value>(&sandbox.read("b.json")).unwrap()["stage"],
        "compute"
    );
    assert!(sandbox.run("translate a.dxbc --to wgsl -o -").text().contains("@compute"));
}

#[test]
fn a_folder_is_mirrored_and_one_failure_does_not_stop_the_rest() {
    let sandbox = Sandbox::with(&[
        ("in/a.cso", DXBC),
        ("in/a.dxbc", DXBC),
        ("in/cut.dxbc", &DXBC[..200]),
        ("in/deep/b", DXBC),
        ("in/notes.txt", b"no shader"),
    ]);
    let ended =
        sandbox.run("translate in --to spirv -o out -j 2").expect(1, "cut.dxbc: malformed input");
    assert!(ended.errors.ends_with("3 translated, 1 failed\n"));
    assert_eq!(sandbox.files_in("out"), ["a.cso.spv", "a.dxbc.spv", "deep/b.spv"]);
}

#[test]
fn a_wrong_call_exits_with_two_and_writes_nothing() {
    let sandbox = Sandbox::with(&[("a", DXBC), ("b", DXBC), ("options", br#"{"flip_x": true}"#)]);
    sandbox.run("translate a").expect(2, "--to");
    sandbox.run("translate a --to spirv --host metal").expect(2, "vulkan1.1");
    sandbox.run("translate a --to spirv --host chrome").expect(2, "does not take");
    sandbox.run("translate a --to spirv --options options").expect(2, "flip_x");
    sandbox.run("translate a b --to spirv -o one.spv").expect(2, "2 entry points");
    sandbox.run("run a --via interpreter --subgroup-size 24").expect(2, "power of two");
    assert_eq!(sandbox.files_in(""), ["a", "b", "options"]);
}

#[test]
fn what_is_missing_or_foreign_is_named() {
    let sandbox = Sandbox::with(&[("a", DXBC), ("module", &SPIRV_MAGIC)]);
    sandbox.run("translate absent a --to spirv").expect(1, "1 translated, 1 failed");
    sandbox.run("translate module --to wgsl").expect(1, "this is SPIR-V");
    sandbox.run("translate a --to wgsl --entry other").expect(1, "`other`");
    sandbox.run("translate module --to wgsl --entry other").expect(1, "0 translated, 1 failed");
}

#[test]
fn source_text_is_refused_by_name() {
    let utf16 =
        "\u{feff}float4 main()".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let files: [(&[u8], &str); 5] = [
        (b"[numthreads(1, 1, 1)] void CSMain() { }", "source text"),
        (b"kernel void add(device uint *sum) { }", "source text"),
        (
            b"@group(0) @binding(0) var<storage> x: u32;\n@compute fn f() { let y = x; }",
            "source text",
        ),
        (b"cs_5_0\ndcl_thread_group 1, 1, 1\nret", "a listing"),
        (&utf16, "UTF-16"),
    ];
    for (bytes, cause) in files {
        Sandbox::with(&[("shader", bytes)]).run("translate shader --to spirv").expect(1, cause);
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::with(&[("a.spv", DXBC), ("b.json", DXBC)]);
    sandbox.run("translate a.spv --to spirv").expect(1, "is an input");
    sandbox.run("translate b.json --to spirv --reflect").expect(1, "is an input");
    assert_eq!(sandbox.files_in(""), ["a.spv", "b.json"]);
    assert_eq!([sandbox.read("a.spv"), sandbox.read("b.json")], [DXBC; 2]);
}

#[cfg(unix)]
#[test]
fn nor_is_it_through_a_link() {
    let sandbox = Sandbox::with(&[("in/a.spv", DXBC)]);
    std::os::unix::fs::symlink("in", sandbox.path("out")).unwrap();
    std::os::unix::fs::symlink("in/a.spv", sandbox.path("b")).unwrap();
    sandbox.run("translate in --to spirv -o out").expect(1, "is an input");
    sandbox.run("translate b --to spirv -o in/a.spv").expect(1, "is an input");
    assert_eq!(sandbox.read("in/a.spv"), DXBC);
}

#[test]
fn only_a_file_of_the_same_kind_is_replaced() {
    let air = include_bytes!("../../../examples/ripples.ll");
    let job = br#"{"shader": "a.ir", "workgroups": [1, 1, 1], "buffers": {"out": {"zeros": 8}},
        "textures": {"t": {"format": "r8unorm", "size": [1, 1], "zeros": 1}}}"#;
    let verify = "verify a.ir --via interpreter --host webgpu --keep --out out";
    let own: &[u8] = br#"{"shader": "a.ir", "stage": "the user's own"}"#;
    for (line, outputs) in [
        ("translate a.ir --to spirv -o out --reflect", &["a.json", "a.spv"][..]),
        ("translate a.ir --to wgsl -o out/a.wgsl", &["a.wgsl"]),
        ("rectangles -o out --reflect", &["rectangles.hull.json", "rectangles.domain.spv"]),
        ("extract m.ll --entry checkers -o out/m.air", &["m.air"]),
        ("run job --via interpreter --out out", &["job/out.bin", "job/t.png"]),
        (verify, &["a.json", "a.shader0"]),
    ] {
        let inputs = [("a.ir", STORE_SEVEN.as_bytes()), ("m.ll", air), ("job", job)];
        let sandbox = Sandbox::with(&inputs);
        sandbox.run(line).expect(0, "");
        sandbox.run(line).expect(0, "");
        for output in outputs.iter().map(|name| format!("out/{name}")) {
            let sandbox = Sandbox::with(&[&inputs[..], &[(&output, own)]].concat());
            sandbox.run(line).expect(1, "is not overwritten");
            assert_eq!((sandbox.read(&output), sandbox.files_in("out").len()), (own.to_vec(), 1));
        }
    }
}

#[test]
fn a_name_does_not_depend_on_the_health_of_another_file() {
    for damaged in [&DXBC[..200], b"no shader any more"] {
        let sandbox = Sandbox::with(&[("in/blur.pso", damaged), ("in/blur.vso", DXBC)]);
        sandbox.run("translate in --to spirv -o out");
        assert_eq!(sandbox.files_in("out"), ["blur.vso.spv"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_memory_cannot_hold_is_passed_over_or_refused() {
    let sandbox = Sandbox::with_job(&json!({"buffers": {"out": {"zeros": 400 << 20}}}));
    fs::File::create(sandbox.path("huge")).unwrap().set_len(3 << 30).unwrap();
    let capped = |line: &str| {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            &format!("ulimit -d 1000000; exec \"$0\" {line}"),
            env!("CARGO_BIN_EXE_shadelift"),
        ]);
        end(command.current_dir(sandbox.path("")))
    };
    capped("translate . --to spirv -o out -j 1").expect(0, "1 translated, 0 failed");
    capped("inspect huge").expect(1, "no shader");
    capped("run job.json --via interpreter").expect(1, "memory is short");
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_draft() {
    use std::os::unix::process::ExitStatusExt;

    use nix::sys::signal::{Signal, kill};
    let names: Vec<_> = (0..2000).map(|number| format!("in/{number}")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), STORE_SEVEN.as_bytes())).collect();
    let sandbox = Sandbox::with(&files);
    for out in (0..8).map(|round| format!("out{round}")) {
        let mut command =
            sandbox.command(&format!("translate in --to spirv --reflect -j 8 -o {out}"));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while sandbox.files_in(&out).len() < 20 && child.try_wait().unwrap().is_none() {}
        _ = kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGTERM);
        let status = child.wait().unwrap();
        assert!(status.signal() == Some(Signal::SIGTERM as i32) || status.success());
        assert_eq!(sandbox.files_in(&out).iter().find(|name| name.starts_with('.')), None);
    }
}

#[test]
fn options_must_name_what_some_shader_has() {
    let air = include_bytes!("../../../examples/ripples.ll");
    let sandbox = Sandbox::with(&[("a", DXBC), ("b", STORE_SEVEN.as_bytes()), ("c", air)]);
    let with = |options: Value, line: &str| {
        fs::write(sandbox.path("options"), options.to_string()).unwrap();
        sandbox.run(&format!("{line} --options options"))
    };
    let misspelt = json!({"resources": {"U0": {"binding": 7}}});
    for line in [
        "inspect a",
        "ir a",
        "translate a b --to spirv -o out",
        "verify a --via interpreter --host webgpu",
    ] {
        with(misspelt.clone(), line)
            .expect(1, "`U0`, which no shader here declares; the nearest is `u0`");
    }
    assert!(!sandbox.path("out").exists());
    with(
        json!({"resources": {"out": {}, "u0": {}, "runtime_data": {}}}),
        "translate a b --to spirv",
    )
    .expect(0, "2 translated");
    with(json!({"resources": {"U0": {}}, "allow_unknown_names": true}), "inspect a").expect(0, "");
    with(json!({"constants": {"77": 1}}), "inspect c").expect(1, "`constants` names `77`");
    with(json!({"locations": {"colour": 1}}), "inspect c").expect(1, "`locations` names `colour`");
    with(json!({"entry": "checker"}), "ir c").expect(1, "the nearest is `checkers`");
    with(json!({"entry": "main"}), "ir a").expect(1, "no entry point `main`");
    with(json!({"workgroup_size": [8, 8, 1]}), "inspect a").expect(1, "own is [16, 16, 1]");
    with(json!({"workgroup_size": [16, 16, 1]}), "inspect a").expect(0, "");
    with(json!({"workgroup_size": [8, 8, 1]}), "translate a c --to spirv -o out")
        .expect(0, "0 failed");
    fs::write(sandbox.path("options"), r#"{"resources": {"u0": {"binding": 1}, "u0": {}}}"#)
        .unwrap();
    sandbox.run("inspect a --options options").expect(2, "duplicate key `u0`");
}

#[test]
fn checking_nothing_is_no_success() {
    let sandbox = Sandbox::with(&[("empty/notes.txt", b"no shader"), ("a", DXBC)]);
    sandbox.run("verify empty --via interpreter --host webgpu").expect(1, "no shader");
    sandbox.run("translate empty --to spirv").expect(1, "no shader");
    sandbox.run("verify a --via interpreter").expect(2, "`--host`");
}

#[test]
fn scanning_finds_containers_in_a_wrapper() {
    let sandbox = Sandbox::with(&[("cache", &[b"DXBC and text", DXBC, b"...", DXBC].concat())]);
    sandbox.run("translate cache --to spirv -o out --scan").expect(0, "2 translated");
    assert_eq!(
        sandbox.files_in("out/cache"),
        [13, 16 + DXBC.len()].map(|start| format!("{start:08x}.spv"))
    );
}

#[test]
fn scanning_finds_a_metal_library_in_a_program() {
    let module = include_bytes!("../../air/tests/air/data/typed.bc");
    let library = metallib::library(&[("sum \"of\" four", module)], true);
    let program = [b"MTLB and code", &library[..], b"more code"].concat();
    let sandbox = Sandbox::with(&[("program", &program), ("alone", &library)]);
    sandbox.run("translate program --to spirv -o out --scan").expect(0, "1 translated");
    sandbox.run("translate alone --to spirv -o alone.spv").expect(0, "");
    let found = sandbox.files_in("out");
    assert!(found[0].starts_with("program/0000000d"), "{found:?}");
    assert_eq!(sandbox.read(&format!("out/{}", found[0])), sandbox.read("alone.spv"));
}

#[test]
fn scanning_finds_a_lone_shader_in_what_starts_like_one() {
    let size = 44 + DXBC.len() as u32;
    let counts = [0, 0, 0, 0, 1, size, 1, 36].map(u32::to_le_bytes);
    let chunk = [b"FX10", &(size - 44).to_le_bytes()[..], DXBC].concat();
    let effect = [b"DXBC", counts.as_flattened(), &chunk].concat();
    let sandbox = Sandbox::with(&[("effect", &effect), ("program", &[b"\x7fELF", DXBC].concat())]);
    sandbox.run("translate effect program --to spirv -o out --scan").expect(0, "2 translated");
    assert_eq!(sandbox.files_in("out"), ["effect/0000002c.spv", "program/00000004.spv"]);
}

#[test]
fn json_carries_control_characters_only_as_escapes() {
    let named = STORE_SEVEN.replace(r#""out""#, r#""a\u009b\u007fb""#);
    let sandbox = Sandbox::with(&[("named.ir", named.as_bytes())]);
    for command in ["inspect --json named.ir", "ir named.ir"] {
        assert!(sandbox.run(command).text().contains(r#""a\u009b\u007fb""#), "{command}");
    }
}

#[test]
fn names_from_the_input_stay_text() {
    let kernel = |name| format!("define void @\"{name}\"() {{\n  ret void\n}}\n");
    let metadata = "!air.kernel = !{!0, !1}\n!0 = !{ptr @\"../../x\", !2, !2}\n!1 = !{ptr @\"a\\1B[2J\", !2, !2}\n!2 = !{}\n";
    let module = format!(
        "target triple = \"air64-apple-macosx14.0.0\"\n{}{}{metadata}",
        kernel("../../x"),
        kernel("a\\1B[2J")
    );
    let sandbox = Sandbox::with(&[("two.ll", module.as_bytes())]);
    sandbox.run("translate two.ll --to spirv -o out").expect(0, "2 translated");
    assert_eq!(sandbox.files_in(""), ["out/two/_.._.._x.spv", "out/two/a_[2J.spv", "two.ll"]);
    assert!(sandbox.run("inspect two.ll").text().contains("compute shader a\\u{1b}[2J"));
}

#[cfg(unix)]
#[test]
fn link_loops_and_dangling_links_do_not_stop_a_batch() {
    let sandbox = Sandbox::with(&[("in/a.dxbc", DXBC)]);
    for (target, link) in [(".", "in/again"), ("absent", "in/dangling"), ("itself", "in/itself")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    sandbox.run("translate in --to spirv -o out").expect(1, "1 translated, 2 failed");
    sandbox.run("translate in/itself in/a.dxbc --to spirv").expect(1, "1 translated, 1 failed");
    sandbox.run("translate in/a.dxbc --to spirv -o in/itself/a.spv").expect(1, "in/itself/a.spv");
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_does_not_stop_a_batch() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;

    let sandbox = Sandbox::with(&[("in/a", DXBC), ("in/shut/b", DXBC), ("in/z", DXBC)]);
    let set_mode = |name, mode| {
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(mode)).unwrap();
    };
    [("", 0o777), ("in", 0o755), ("in/z", 0o644), ("in/a", 0), ("in/shut", 0)]
        .into_iter()
        .for_each(|(name, mode)| set_mode(name, mode));
    let mut command = sandbox.command("translate in --to spirv -o out");
    // Root reads anything, so another user runs a copy of the command.
    if fs::read(sandbox.path("in/a")).is_ok() {
        let (copy, plain) = (sandbox.path("shadelift"), command);
        end(Command::new("install").arg(plain.get_program()).arg(&copy)).expect(0, "");
        command = Command::new(copy);
        command.args(plain.get_args()).current_dir(sandbox.path("")).uid(NOBODY);
    }
    let ended = end(&mut command);
    set_mode("in/shut", 0o755);
    ended
        .expect(1, "in/a: Permission denied")
        .expect(1, "in/shut: Permission denied")
        .expect(1, "1 translated, 2 failed\n");
    assert_eq!(sandbox.files_in("out"), ["z.spv"]);
}

#[cfg(unix)]
#[test]
fn a_write_that_stops_halfway_leaves_the_old_file_and_no_other() {
    let sandbox =
        Sandbox::with(&[("a", DXBC), ("out/a.spv", b"old"), ("b", STORE_SEVEN.as_bytes())]);
    // Files may have 1,024 bytes, which the second output fits in. The first fills that and then fails.
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" translate a b --to spirv -o out";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_shadelift")]).current_dir(sandbox.path(""));
    end(&mut command).expect(1, "out/a.spv: File too large").expect(1, "1 translated, 1 failed");
    assert_eq!(sandbox.files_in("out"), ["a.spv", "b.spv"]);
    assert_eq!(sandbox.read("out/a.spv"), b"old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::with(&[("a", DXBC)]);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    end(sandbox.command("translate a --to spirv -o -").stdout(full)).expect(1, "No space left");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::with_job(&json!({}));
    fs::write(sandbox.path("a"), DXBC).unwrap();
    let lines = [
        "disasm a",
        "inspect a",
        "ir a",
        "translate a --to wgsl -o -",
        "completions bash",
        "run job.json --via interpreter",
        "verify seven.ir --via interpreter --host webgpu",
    ];
    for line in lines {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        assert!(
            sandbox.command(line).stdout(closed()).stderr(closed()).status().unwrap().success()
        );
    }
}

#[test]
fn a_shader_can_be_looked_at() {
    let sandbox = Sandbox::with(&[("a", DXBC)]);
    assert!(sandbox.run("disasm a").text().contains("dcl_thread_group"));
    assert!(sandbox.run("inspect a").text().contains("u0 at 0."));
    let summary: Value = serde_json::from_slice(&sandbox.run("inspect a --json").output).unwrap();
    assert_eq!(summary["entry_points"][0]["reflection"]["stage"], "compute");
    assert!(!sandbox.run("ir a").text().contains("read_element"));
    assert!(sandbox.run("ir a --lowered").text().contains("read_element"));
    sandbox.run("extract a -o b").expect(1, "no Metal library");
}

#[test]
fn printed_ir_translates_like_its_source() {
    let sandbox = Sandbox::with(&[("a", DXBC)]);
    fs::write(sandbox.path("b"), sandbox.run("ir a").output).unwrap();
    sandbox.run("translate a b --to spirv --host vulkan").expect(0, "2 translated");
    assert_eq!(sandbox.read("a.spv"), sandbox.read("b.spv"));
}

#[test]
fn a_job_passes_or_shows_its_wrong_words() {
    let run = |changes| Sandbox::with_job(&changes).run("run job.json --via interpreter");
    run(json!({})).expect(0, "1 passed, 0 failed\n");
    run(json!({"expect": {"out": {"u32": [0, 7]}}})).expect(0, "1 passed");
    run(json!({"expect": {"out": {"u32": [0, 8]}}}))
        .expect(1, "word 1: 0x00000007")
        .expect(1, "0 passed, 1 failed\n");
    run(json!({"expect": {"out": {"f32": [0.001, 0], "tolerance": 0.01}}})).expect(0, "1 passed");
    run(json!({"expect": {"out": {"f32": [0.1, 0], "tolerance": 0.01}}})).expect(1, "word 0");
}

#[test]
fn a_faulty_job_is_told_what_is_wrong() {
    let cases = [
        (json!({"workgroup": [1, 1, 1]}), "`workgroup`"),
        (json!({"buffers": {"out": {"zero": 8}}}), "`zero`"),
        (json!({"buffers": {"out": {"zeros": 8, "u32": []}}}), "exactly one"),
        (json!({"buffers": {"out": {"zeros": 1_u64 << 40}}}), "limit"),
        (json!({"buffers": {"out": {"file": "absent.data"}}}), "absent.data"),
        (json!({"buffers": {}}), "needs the buffer `out`"),
        (json!({"textures": {"t": {"format": "r8unorm", "size": [2, 2], "zeros": 3}}}), "make 4"),
        (json!({"expect": {"uot": {"zeros": 8}}}), "`uot`"),
        (json!({"expect": {"out": {"zeros": 4}}}), "4 are expected"),
        (json!({"overrides": [[{"workgroup_size": 0}, 1], [{"workgroup_size": 0}, 2]]}), "twice"),
        (json!({"draw": {"vertices": 0, "instances": 4_000_000_000_u32}}), "instances"),
        (json!({"options": {"resources": {"Out": {}}}}), "the nearest is `out`"),
        (json!({"constants": {"3": 1}}), "`constants` names `3`"),
        (json!({"workgroup_size": [2, 1, 1]}), "own is [1, 1, 1]"),
        (json!({"overrides": [[{"constant_is_defined": 3}, 1]]}), "in `overrides`"),
        (json!({"version": 2}), "not version 2"),
    ];
    for (changes, message) in cases {
        Sandbox::with_job(&changes).run("run job.json --via interpreter").expect(1, message);
    }
}

#[test]
fn results_are_saved_and_pictures_load_again() {
    let pixels = [1, 2, 3, 4, 5, 6, 7, 8];
    let texture = |contents: Value| json!({"textures": {"../t": contents}});
    let first =
        Sandbox::with_job(&texture(json!({"format": "rgba8unorm", "size": [2, 1], "u8": pixels})));
    first.run("run job.json --via interpreter --out out").expect(0, "1 passed");
    assert_eq!(first.files_in("out/job"), ["_.._t.bin", "_.._t.png", "out.bin"]);
    assert_eq!(first.read("out/job/out.bin"), [0, 0, 0, 0, 7, 0, 0, 0]);
    let png = first.path("out/job/_.._t.png");
    let second =
        Sandbox::with_job(&texture(json!({"format": "rgba8unorm", "size": [2, 1], "png": png})));
    second.run("run job.json --via interpreter --out out").expect(0, "1 passed");
    assert_eq!(second.read("out/job/_.._t.bin"), pixels);
}

#[test]
fn a_job_that_never_ends_is_stopped() {
    let sandbox = Sandbox::with_job(&json!({"workgroups": [1 << 30, 1 << 30, 1]}));
    sandbox.run("run job.json --via interpreter --time-limit 0.01").expect(1, "time limit");
}

#[test]
fn a_missing_device_is_an_error() {
    let sandbox = Sandbox::with_job(&json!({}));
    let mut command = sandbox.command("run job.json --via vulkan");
    let no_driver = sandbox.path("absent.json");
    end(command.env("VK_ICD_FILENAMES", &no_driver).env("VK_DRIVER_FILES", &no_driver))
        .expect(1, "no device");
}

#[test]
fn verify_passes_what_agrees_and_never_a_race() {
    let race = STORE_SEVEN
        .replace("function\n", concat!(
            r#"varying {"direction":"input","slot":{"built_in":"workgroup_id"},"scalar":"uint","components":3}"#,
            "\nfunction\n%ids = input.b32 $0 _\n%x = extract.b32 $0 %ids\n"
        ))
        .replace("7:b32", "%x");
    let sandbox = Sandbox::with(&[("seven", STORE_SEVEN.as_bytes()), ("race", race.as_bytes())]);
    let ended = sandbox
        .run("verify seven race --via interpreter --host webgpu")
        .expect(0, "order of invocations");
    assert!(ended.errors.ends_with("1 passed, 0 failed, 1 inconclusive\n"));
}

#[test]
fn verify_writes_a_job_that_shows_a_difference() {
    // This breaks its promise to stay in range, which only a host without robust buffers notices.
    let liar =
        STORE_SEVEN.replace("store $0:0x401 _ 4:b32", "store.in_bounds $0:0x401 _ 0x100000:b32");
    let sandbox = Sandbox::with(&[("liar", liar.as_bytes())]);
    sandbox
        .run("verify liar --via interpreter --host webgpu --out found")
        .expect(1, "0 passed, 1 failed, 0 inconclusive");
    sandbox.run("run found/liar.json --via interpreter").expect(0, "1 passed");
    sandbox.run("run found/liar.json --via interpreter --host webgpu").expect(1, "out of range");
}

#[test]
fn verify_gives_up_on_a_shader_that_takes_too_long() {
    let sandbox = Sandbox::with(&[("a", DXBC), ("b", DXBC)]);
    sandbox
        .run("verify a b --via interpreter --host webgpu -j 1 --time-limit 0.00001")
        .expect(1, "b: it took more than")
        .expect(1, "nothing was checked")
        .expect(1, "0 passed, 0 failed, 2 inconclusive");
}

#[test]
fn verify_gives_no_driver_a_megabyte_of_arrays_for_each_thread() {
    let memory = r#"resource {"name":"x","kind":{"memory":{"space":"private","size":1048576}},"writable":true}"#;
    let code = "%at = load.b32 $0:0x401 _ 0:b32\n%offset = extract.b32 $0 %at\n\
        store $1:0x401 _ %offset 7:b32\n%found = load.b32 $1:0x401 _ 4:b32\n%word = extract.b32 $0 %found";
    let large = STORE_SEVEN
        .replace("7:b32", "%word")
        .replace("function\n", &format!("{memory}\nfunction\n{code}\n"));
    let sandbox = Sandbox::with(&[("large", large.as_bytes())]);
    sandbox
        .run("verify large --via interpreter --host webgpu")
        .expect(1, "1048576 bytes of arrays");
}

/// An OpenAGC file of this shader type, with no registers and one instruction.
fn half(kind: u8, instruction: u32) -> Vec<u8> {
    let mut file = [&b"1234\x18"[..], &[0; 0x5b], &instruction.to_le_bytes()].concat();
    (file[0x10], file[0x5a]) = (0x60, kind);
    file
}

#[test]
fn halves_are_joined_and_helper_stages_are_written() {
    // s_setpc_b64 s[6:7], and s_endpgm.
    let (front, back) = (half(4, 0xbe80_2006), half(6, 0xbf81_0000));
    let sandbox =
        Sandbox::with(&[("in/a_front.sb", &front), ("in/a_back.sb", &back), ("alone.sb", &front)]);
    sandbox.run("translate in --to spirv -o joined").expect(0, "1 translated, 0 failed");
    assert_eq!(sandbox.files_in("joined"), ["a_front.spv"]);
    sandbox.run("translate alone.sb --to spirv -o none").expect(1, "half");

    let line = "translate alone.sb --back-half in/a_back.sb --topology rectangle-list --helpers";
    sandbox.run(&format!("{line} --to spirv -o helped")).expect(0, "1 translated");
    assert_eq!(sandbox.files_in("helped"), ["alone.domain.spv", "alone.hull.spv", "alone.spv"]);
    sandbox.run(&format!("{line} --to wgsl -o web")).expect(0, "1 translated");
    assert_eq!(sandbox.files_in("web"), ["alone.wgsl"]);
}

#[test]
fn rectangle_stages_carry_the_parameters_that_are_named() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("rectangles --parameters 0,5 --flat 2 --reflect -o out").expect(0, "");
    assert!(sandbox.read("out/rectangles.hull.spv").starts_with(&SPIRV_MAGIC));
    let domain: Value =
        serde_json::from_slice(&sandbox.read("out/rectangles.domain.json")).unwrap();
    let parameters = domain["outputs"].as_array().unwrap()[1..]
        .iter()
        .map(|output| json!([output["slot"]["location"]["location"], output["interpolation"]]));
    assert_eq!(
        parameters.collect::<Value>(),
        json!([[0, "perspective"], [2, "flat"], [5, "perspective"]])
    );
}
