//! Shapes of AIR, as text. Values go round in `%x`, an `i32` in memory, as in an unoptimised module.

use shadelift::Options;

use super::{File, MANY, Shape, call_tree, each};

const PARAMETERS: &str = "ptr addrspace(1) %out, ptr addrspace(1) %other, ptr %x";

const DECLARATIONS: &str = r#"target triple = "air64-apple-macosx14.0.0"
@shared = internal addrspace(3) global [256 x i32] undef, align 4
declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_shuffle.u.i32(i32, i16)
declare i32 @air.simd_sum.u.i32(i32)
declare float @air.pow.f32(float, float)
declare float @air.tan.f32(float)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float>, <64 x float>, <64 x float>)
!air.kernel = !{!0}
!0 = !{ptr @main, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint"}
"#;

const AT: &str = "%at = getelementptr i32, ptr addrspace(1) %out, i32 %a";
const LOAD: &str = "%z = load i32, ptr addrspace(1) %at";

/// Each makes `%z` of `%a`, with `%at` a pointer that follows from `%a`. `;` ends a line.
const CODE: [(&str, &str); 17] = [
    ("nothing", "%z = add i32 %a, 0"),
    ("sums", "%b = mul i32 %a, %a; %z = xor i32 %b, 5"),
    ("longs", "%b = load i64, ptr addrspace(1) %at; %c = sdiv i64 -7, %b; %d = mul i64 %c, %b; %z = trunc i64 %d to i32"),
    ("powers", "%b = bitcast i32 %a to float; %c = call float @air.tan.f32(float %b)
        %d = call float @air.pow.f32(float %c, float %b); %z = bitcast float %d to i32"),
    ("halves", "%b = load <4 x half>, ptr addrspace(1) %at, align 2; %c = fdiv <4 x half> %b, %b
        store <4 x half> %c, ptr addrspace(1) %at, align 1; %z = add i32 %a, 1"),
    ("vectors", "%b = load <64 x i8>, ptr addrspace(1) %at, align 1; %c = insertelement <64 x i8> %b, i8 1, i32 %a
        store <64 x i8> %c, ptr addrspace(1) %at, align 1; %z = add i32 %a, 1"),
    ("aggregates", "%b = load [4000 x i32], ptr addrspace(1) %out; %c = insertvalue [4000 x i32] %b, i32 %a, 1
        %z = extractvalue [4000 x i32] %c, 2"),
    ("copies", "call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %at, ptr addrspace(1) %other, i64 250, i1 false)
        %z = add i32 %a, 1"),
    ("locals", "%l = alloca [4000 x i32]; %p = getelementptr i32, ptr %l, i32 %a; store i32 1, ptr %p; %z = load i32, ptr %l"),
    ("fixed locals", "%l = alloca [4000000 x i32]; %p = getelementptr i32, ptr %l, i32 3999999; store i32 %a, ptr %p
        %z = load i32, ptr %p"),
    ("filled locals", "%l = alloca [4000 x i32]
        call void @llvm.memcpy.p0.p1.i64(ptr %l, ptr addrspace(1) %at, i64 16000, i1 false); %z = load i32, ptr %l"),
    ("choices", "%c = icmp eq i32 %a, 0; %p = select i1 %c, ptr addrspace(1) %at, ptr addrspace(1) %other
        store i32 1, ptr addrspace(1) %p; %z = load i32, ptr addrspace(1) %at"),
    ("exchanges", "%p = getelementptr i32, ptr addrspace(3) @shared, i32 %a; store i32 %a, ptr addrspace(3) %p
        %b = call i32 @air.simd_sum.u.i32(i32 %a); %z = load i32, ptr addrspace(3) @shared"),
    ("shuffles", "%c = icmp eq i32 %a, 0; br i1 %c, label %t, label %e; t:; %b = call i32 @air.simd_sum.u.i32(i32 %a)
        store i32 %b, ptr addrspace(1) %at; br label %e; e:; %z = call i32 @air.simd_shuffle.u.i32(i32 %a, i16 3)"),
    ("matrices", "%b = load <64 x float>, ptr addrspace(1) %at
        %c = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %b, <64 x float> %b, <64 x float> %b)
        %d = extractelement <64 x float> %c, i32 0; %z = bitcast float %d to i32"),
    ("waits", "br label %l; l:; call void @air.wg.barrier(i32 2, i32 1); %z = load volatile i32, ptr addrspace(1) %at
        %c = icmp eq i32 %z, 0; br i1 %c, label %l, label %e; e:"),
    ("tiles", "%t = alloca [8 x i32]; br label %s; s:; br label %l; l:; %i = phi i32 [0, %s], [%n, %l]
        %p = getelementptr i32, ptr %t, i32 %i; %b = call i32 @air.simd_shuffle.u.i32(i32 %i, i16 3); store i32 %b, ptr %p
        %n = add i32 %i, 1; %c = icmp ult i32 %n, 8; br i1 %c, label %l, label %e; e:
        %y = load i32, ptr %t; %z = add i32 %y, %a"),
];

fn file(before: &str, body: &str) -> File {
    let text = format!(
        "{DECLARATIONS}{before}
        define void @main(ptr addrspace(1) %out, ptr addrspace(1) %other, i32 %id) {{
        start:; %x = alloca i32; store i32 %id, ptr %x; {body}
        %last = load i32, ptr %x; store i32 %last, ptr addrspace(1) %out; ret void; }}"
    );
    let mut options = Options::default();
    options.workgroup_size = Some([64, 1, 1]);
    (text.replace(';', "\n").into_bytes(), options)
}

fn list(count: usize, item: &str) -> String {
    each(count, item).trim_end().replace('\n', ",")
}

fn vertex(fields: &str, rest: &str) -> File {
    let text = format!(
        "target triple = \"air64\"; %out = type {{ {fields} }}; define %out @main() {{; ret %out zeroinitializer; }}; {rest}"
    );
    (text.replace(';', "\n").into_bytes(), Options::default())
}

fn called(count: usize, code: &str) -> File {
    let (levels, called) = call_tree(count);
    let leaf = format!(
        "define void @f0({PARAMETERS}) {{; %a = load i32, ptr %x; {AT}; {code}; store i32 %z, ptr %x; ret void; }}\n"
    );
    let call = format!("call void @f#({PARAMETERS})");
    let tree = each(
        levels - 1,
        &format!("define void @f^({PARAMETERS}) {{; {call}; {call}; ret void; }}"),
    );
    let calls: String = called.map(|level| call.replace('#', &level.to_string()) + "\n").collect();
    file(&(leaf + &tree), &calls)
}

/// A block `b#` that stirs `%x`, and sets `%c#` by it.
const BLOCK: &str = "b#:; %a# = load i32, ptr %x; %m# = mul i32 %a#, %a#; store i32 %m#, ptr %x; %c# = icmp eq i32 %m#, #";

fn graph(count: usize, target: fn(usize, usize) -> usize) -> File {
    let block = |number: usize| {
        let branch =
            format!("br i1 %c#, label %b{}, label %b{}\n", target(number, count), number + 1);
        format!("{BLOCK}; {branch}").replace('#', &number.to_string())
    };
    file("", &format!("br label %b0; {}b{count}:", (0..count).map(block).collect::<String>()))
}

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (name, code) in CODE {
        shapes.push(Shape::new(format!("air called {name}"), MANY, move |size| called(size, code)));
    }
    let mut add = |name: &str, most, build: fn(usize) -> File| {
        shapes.push(Shape::new(format!("air {name}"), most, build));
    };
    add("exits", 6000, |size| graph(size, |_, count| count));
    add("rounds", 6000, |size| graph(size, |_, _| 0));
    add("nested branches", 6000, |size| {
        graph(size, |number, count| (count - number).max(number + 1))
    });
    add("nested loops", 1990, |size| {
        graph(size, |number, count| (count - 1 - number).min(number + 1))
    });
    add("tangle", 6000, |size| graph(size, |number, count| (number * 7919 + 13) % count));
    add("called exits", MANY, |size| {
        let exits = each(100, &format!("{BLOCK}; br i1 %c#, label %b100, label %b^"));
        called(size, &format!("br label %b0; {exits}b100:; {LOAD}"))
    });
    add("called dead blocks", MANY, |size| {
        let dead = each(20_000, "b#:; br label %b^");
        called(size, &format!("br i1 true, label %b20000, label %b0; {dead}b20000:; {LOAD}"))
    });
    add("called cases", MANY, |size| {
        let cases = each(20_000, "i32 #, label %t");
        called(
            size,
            &format!(
                "switch i32 %a, label %e [; {cases}]; t:; store i32 1, ptr addrspace(1) %at; br label %e; e:; {LOAD}"
            ),
        )
    });
    add("live aggregates", 5000, |size| {
        let step = "b#:; %v^ = phi [4000 x i32] [%v#, %b#], [%v, %a#]; %c# = icmp eq i32 %id, #; br i1 %c#, label %b#, label %a^";
        let steps = each(size, &format!("a#:; br label %b#; {step}"));
        let load = "load [4000 x i32], ptr addrspace(1)";
        let end = format!("a{size}:; store [4000 x i32] %v{size}, ptr addrspace(1) %out");
        file("", &format!("%v = {load} %out; %v0 = {load} %other; br label %a0; {steps}{end}"))
    });
    add("nested types", 20_000, |size| {
        let types = each(size, "%t^ = type { %t#, %t# }");
        file(
            &format!("%t0 = type {{}}\n{types}"),
            &format!(
                "%v = load %t{size}, ptr addrspace(1) %out; store %t{size} %v, ptr addrspace(1) %other"
            ),
        )
    });
    add("zero tables", 5000, |size| {
        let tables = each(
            size,
            "@t# = internal addrspace(2) constant { i32, [400000 x i32] } { i32 #, [400000 x i32] zeroinitializer }",
        );
        let reads = each(
            size,
            "%p# = getelementptr i32, ptr addrspace(2) @t#, i32 %i#; %i^ = load i32, ptr addrspace(2) %p#",
        );
        file(&tables, &format!("%i0 = add i32 %id, 0; {reads}store i32 %i{size}, ptr %x"))
    });
    add("many pointees", 3000, |size| {
        let globals = each(size + 1, "@g# = internal addrspace(3) global [4 x i32] undef");
        let step = "%c# = icmp eq i32 %id, #; %p^ = select i1 %c#, ptr addrspace(3) %p#, ptr addrspace(3) @g^; store i32 #, ptr addrspace(3) %p^";
        file(
            &globals,
            &format!(
                "%p0 = getelementptr i32, ptr addrspace(3) @g0, i32 %id; {}",
                each(size, step)
            ),
        )
    });
    add("called unions", MANY, |size| {
        let step = "%c# = icmp eq i32 %a, #; %p^ = select i1 %c#, ptr addrspace(3) %p#, ptr addrspace(3) @g^";
        let (text, options) = called(
            size,
            &format!(
                "%p0 = getelementptr i32, ptr addrspace(3) @g0, i32 %a; {}{LOAD}",
                each(250, step)
            ),
        );
        (
            [
                text,
                format!("\n{}", each(251, "@g# = internal addrspace(3) global [4 x i32] undef"))
                    .into_bytes(),
            ]
            .concat(),
            options,
        )
    });
    add("called long intrinsics", MANY, |size| {
        let name = format!("llvm.lifetime.start.p0{}", "n".repeat(400_000));
        let (text, options) = called(size, &format!("call void @{name}(i64 4, ptr %x); {LOAD}"));
        ([text, format!("\ndeclare void @{name}(i64, ptr)").into_bytes()].concat(), options)
    });
    add("chain of calls", 12_000, |size| {
        let chain = each(size, "define void @f^(ptr %x) {; call void @f#(ptr %x); ret void; }");
        let leaf = "define void @f0(ptr %x) {; store volatile i32 1, ptr %x; ret void; }\n";
        file(&format!("{leaf}{chain}"), &each(100, &format!("call void @f{size}(ptr %x)")))
    });
    add("called in many attempts", MANY, |size| {
        let phis = each(22, "%p# = phi ptr addrspace(1) [%at, %s], [%p^, %l]");
        let code = format!(
            "br label %s; s:; br label %l; l:; {phis}%p22 = getelementptr i32, ptr addrspace(1) %other, i32 %a
            %z = load i32, ptr addrspace(1) %p0; %c = icmp eq i32 %z, 0; br i1 %c, label %l, label %e; e:"
        );
        called(size, &code)
    });
    add("many outputs", 9000, |size| {
        let outputs = each(
            size,
            r#"!1# = !{!"air.vertex_output", !"user(n#)", !"air.arg_type_name", !"float"}"#,
        );
        vertex(
            &list(size, "float"),
            &format!(
                "!air.vertex = !{{!0}}; !0 = !{{ptr @main, !{{{}}}, !{{}}}}; {outputs}",
                list(size, "!1#")
            ),
        )
    });
    add("shared signatures", 100_000, |size| {
        let output = r#"!1 = !{!"air.vertex_output", !"user(n)", !"air.arg_type_name", !"float"}"#;
        let other = format!(
            "!2 = !{{ptr @other, !{{{}}}, !{{}}}}; !3 = !{{{}}}",
            list(size, "!3"),
            list(1000, "null")
        );
        let entries = format!(
            "!air.vertex = !{{!0, {}}}; !0 = !{{ptr @main, !{{!1}}, !{{}}}}",
            list(size, "!2")
        );
        let (text, mut options) = vertex(
            "float",
            &format!("define void @other() {{; ret void; }}; {entries}; {output}; {other}"),
        );
        options.entry = Some("main".to_owned());
        (text, options)
    });
    add("nested argument buffers", 5000, |size| {
        let field = r#"!"air.struct_type_info", !10#, i32 0, i32 8, i32 0, !"s", !"f", !"air.indirect_argument", i32 0"#;
        let levels = each(size, &format!("!10^ = !{{{field}, {field}}}"));
        let (text, options) = file(
            &format!("!100 = !{{}}\n{levels}"),
            "%p = load ptr addrspace(1), ptr addrspace(1) %other; store i32 1, ptr addrspace(1) %p",
        );
        let text = String::from_utf8_lossy(&text).replace(
            r#"i32 1, !"air.buffer","#,
            &format!(r#"i32 1, !"air.indirect_buffer", !"air.struct_type_info", !10{size},"#),
        );
        (text.into_bytes(), options)
    });
    add("long names", 4000, |size| {
        let name = "n".repeat(400_000);
        let call = format!(
            "define i32 @{name}(i32 %a) {{; ret i32 %a; }}; define void @g() {{; call i32 @{name}(i32 1); ret void; }}"
        );
        file(&call, &each(size, "call void @g()"))
    });
    shapes
}
