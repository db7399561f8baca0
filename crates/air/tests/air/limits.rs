//! Deep input needs no deep stack, and input that explodes meets a limit.

use shadelift_ir::{ErrorKind, Options};

use crate::kernel::Kernel;

const DEPTH: usize = 1000;

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

/// `@f0` to `@f{depth}`, each of which adds one and calls the next `calls` times.
fn call_chain(depth: usize, calls: usize) -> Kernel {
    let function = |level: usize| {
        let calls: String = (0..calls)
            .map(|call| format!("%v{} = call i32 @f{}(i32 %v{call})\n", call + 1, level + 1))
            .collect();
        format!("define i32 @f{level}(i32 %x) {{\n%v0 = add i32 %x, 1\n{calls}ret i32 %v1\n}}\n")
    };
    let functions: String = (0..depth).map(function).collect();
    Kernel::new("%r = call i32 @f0(i32 %t)\nstore i32 %r, device %out")
        .with(&format!("{functions}define i32 @f{depth}(i32 %x) {{\nret i32 %x\n}}"))
}

#[test]
fn calls_nest_deeply() {
    on_small_stack(|| assert_eq!(call_chain(DEPTH, 1).run(1, &[], 1), [DEPTH as u32]));
}

#[test]
fn types_constants_and_metadata_nest_deeply() {
    on_small_stack(|| {
        let ty = format!("{}i32{}", "[1 x ".repeat(DEPTH), "]".repeat(DEPTH));
        let pointer = format!(
            "{}@table{}",
            "getelementptr (i8, ptr addrspace(2) ".repeat(DEPTH),
            ", i32 1)".repeat(DEPTH)
        );
        let rest = format!(
            "@table = addrspace(2) constant [251 x i32] [{}i32 7]\n!notes = !{{!100}}\n!100 = {}{}",
            "i32 0, ".repeat(DEPTH / 4),
            "!{".repeat(DEPTH),
            "}".repeat(DEPTH)
        );
        let mut kernel = Kernel::new(format!(
            "%v = load {ty}, ptr addrspace(2) {pointer}\nstore {ty} %v, device %out"
        ))
        .with(&rest);
        assert_eq!(kernel.run(1, &[], 1), [7]);
        assert!(
            shadelift_air::disassemble(kernel.text().as_bytes(), &Options::default())
                .unwrap()
                .text
                .contains(&ty)
        );
    });
}

#[test]
fn calls_that_multiply_meet_the_instruction_limit() {
    let mut kernel = call_chain(60, 2);
    kernel.options.limits.instructions = 10_000;
    assert_eq!(kernel.lift().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn huge_values_and_variables_meet_a_limit() {
    for body in [
        "%v = load [4000000000 x i32], device %in",
        "%v = alloca [4000000000 x [4000000000 x i64]]",
    ] {
        assert_eq!(Kernel::new(body).lift().unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn what_cannot_be_translated_is_named() {
    let refusal =
        |body: &str, rest: &str| Kernel::new(body).with(rest).lift().unwrap_err().to_string();
    assert!(
        refusal("call void @f()", "define void @f() {\ncall void @f()\nret void\n}")
            .contains("calls itself")
    );
    assert!(refusal("call void @air.intersect.triangle_data()", "").contains("ray tracing"));
    assert!(
        refusal("call void @elsewhere()", "declare void @elsewhere()")
            .contains("`elsewhere` is in another library")
    );
    assert!(
        refusal("%v = load %loop, device %in", "%loop = type { %loop }")
            .contains("contains itself")
    );
    assert!(refusal("%a = add i32 %b, 1\n%b = add i32 %a, 1", "").contains("before it is defined"));
}

#[test]
fn the_entry_block_has_no_predecessors() {
    for jump in [
        "br label %entry",
        "br i1 %c, label %end, label %entry",
        "switch i1 %c, label %entry [i1 0, label %end]",
        "switch i1 %c, label %end [i1 0, label %entry]",
    ] {
        let callee = format!("define void @f(i1 %c) {{\nentry:\n{jump}\nend:\nret void\n}}");
        let error = Kernel::new("call void @f(i1 false)").with(&callee).lift().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed, "{jump}");
        assert!(error.to_string().contains("entry block"), "{error}");
    }
}
