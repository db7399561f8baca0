//! Shapes of DXBC. In these listings `;` ends a line.

use shadelift::Options;

use super::{File, MANY, Shape, call_tree, each};

const COMPUTE: &str = "cs_5_0; dcl_constantbuffer cb0[64], dynamicIndexed; dcl_uav_raw u0
    dcl_uav_typed_texture2d (uint,uint,uint,uint) u1; dcl_input vThreadID.x; dcl_temps 4096
    dcl_indexableTemp x0[64], 4; dcl_tgsm_raw g0, 1024; dcl_thread_group 64, 1, 1";
const COMPUTE_ENDS: [&str; 2] =
    ["ld_raw r0.xyzw, vThreadID.x, u0.xyzw", "store_raw u0.xyzw, vThreadID.x, r0.xyzw; ret"];
const PIXEL: &str =
    "ps_5_0; dcl_sampler s0, mode_default; dcl_resource_texture2d (float,float,float,float) t0
    dcl_uav_raw u1; dcl_input_ps linear v0.xyzw; dcl_output o0.xyzw; dcl_temps 2";
const PIXEL_ENDS: [&str; 2] = ["mov r0.xyzw, v0.xyzw", "mov o0.xyzw, r0.xyzw; ret"];

const STIR: &str = "imad r0.x, r0.x, r0.x, r0.y";

const COMPUTE_CODE: [(&str, &str); 17] = [
    ("nothing", "nop"),
    ("sums", "imad r0.xyzw, r0.xyzw, r0.yzwx, r0.zwxy"),
    (
        "floats",
        "sincos r1.xyzw, r0.xyzw, r0.xyzw; div_sat r0.xyzw, r0.xyzw, r1.xyzw; ftou r0.xyzw, r0.xyzw",
    ),
    ("doubles", "ddiv r0.xyzw, r0.xyzw, r0.zwxy; dfma r0.xyzw, r0.xyzw, r0.xyzw, r0.zwxy"),
    (
        "quotients",
        "udiv r0.xyzw, r1.xyzw, r0.xyzw, r0.yzwx; umul r0.xyzw, r1.xyzw, r0.xyzw, r1.xyzw",
    ),
    ("loads", "ld_raw r0.xyzw, r0.x, u0.xyzw; store_raw u0.xyzw, r0.y, r0.xyzw"),
    ("rows", "mov r0.xyzw, cb0[r0.x + 0].xyzw"),
    (
        "texels",
        "imm_atomic_iadd r0.x, u1, r0.xyxx, r0.z; store_uav_typed u1.xyzw, r0.xyxx, r0.xxxx",
    ),
    ("arrays", "mov x0[r0.x + 0].xyzw, r0.xyzw; mov r0.xyzw, x0[r0.y + 0].xyzw"),
    ("shared", "store_raw g0.x, r0.x, r0.y; sync_g_t; ld_raw r0.x, r0.y, g0.xxxx"),
    ("exchanges", "store_raw g0.x, r0.x, r0.y; ld_raw r0.x, r0.y, g0.xxxx"),
    ("branches", "if_nz r0.x; ld_raw r0.xyzw, r0.x, u0.xyzw; endif"),
    ("loops", "loop; breakc_z r0.x; ld_raw r0.x, r0.x, u0.xxxx; endloop"),
    ("waits", "loop; breakc_z r0.x; sync_g_t; ld_raw r0.x, r0.x, u0.xxxx; endloop"),
    (
        "returns",
        "loop; loop; retc_z r0.y; breakc_z r0.x; sync_g_t; ld_raw r0.xy, r0.x, u0.xyxx; endloop; endloop",
    ),
    (
        "switches",
        "switch r0.x; case l(1); ld_raw r0.x, r0.y, u0.xxxx; case l(2); sync_g_t; break; default; break; endswitch",
    ),
    (
        "bounds",
        "umin r1.x, r0.x, l(60); iadd r1.x, r1.x, r0.y; and r0.y, r1.x, l(28); ld_raw r0.x, r1.x, g0.xxxx",
    ),
];

const PIXEL_CODE: [(&str, &str); 3] = [
    (
        "samples",
        "if_nz r0.w; sample r0.xyzw, r0.xyxx, t0.xyzw, s0; endif; deriv_rtx_fine r0.w, r0.x",
    ),
    ("discards", "discard_nz r0.x; imm_atomic_iadd r0.x, u1, r0.x, r0.y"),
    (
        "levels",
        "lod r0.xy, r0.xyxx, t0.xyxx, s0; gather4_po r0.xyzw, r0.xyxx, r0.zwzz, t0.xyzw, s0.x",
    ),
];

fn file(parts: &[&str]) -> File {
    let listing = parts.join("\n").replace(';', "\n");
    let mut options = Options::default();
    options.dxbc.lockstep_threads = listing.starts_with("cs").then_some(32);
    options.loop_budget = listing.contains("retc_z").then_some(1000);
    options.resources.entry("u1".into()).or_default().format =
        Some(shadelift::options::Format::R32Uint);
    options.allow_unknown_names = true;
    (shadelift_dxbc::assemble(&listing).expect("the listing is sound"), options)
}

fn compute(body: &str) -> File {
    file(&[COMPUTE, COMPUTE_ENDS[0], body, COMPUTE_ENDS[1]])
}

/// Calls that run `code` so many times, and the subroutines for them.
fn calls(count: usize, code: &str) -> [String; 2] {
    let (levels, called) = call_tree(count);
    let routines =
        format!("label l0; {code}; ret\n{}", each(levels - 1, "label l^; call l#; call l#; ret"));
    [called.map(|level| format!("call l{level}\n")).collect(), routines]
}

/// So many temporaries are given values before `body`, and summed afterwards.
fn live(registers: usize, body: &str) -> String {
    let sum = each(registers, "iadd r0.xyzw, r0.xyzw, r^.xyzw");
    format!("{}{body}\n{sum}", each(registers, "imad r^.xyzw, r#.xyzw, r#.yzwx, r0.xyzw"))
}

fn change(registers: usize) -> String {
    each(registers, "xor r^.xyzw, r^.xyzw, r#.yzwx")
}

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    let mut add = |name: &str, most, build: Box<dyn Fn(usize) -> File + Send + Sync>| {
        shapes.push(Shape::new(format!("dxbc {name}"), most, build));
    };
    let compute_code = COMPUTE_CODE.map(|code| (code, COMPUTE, COMPUTE_ENDS));
    let pixel_code = PIXEL_CODE.map(|code| (code, PIXEL, PIXEL_ENDS));
    for ((name, code), head, [start, end]) in compute_code.into_iter().chain(pixel_code) {
        let inside = move |size, [open, close]: [String; 2]| {
            let [calls, routines] = calls(size, code);
            file(&[head, start, &open, &calls, &close, end, &routines])
        };
        add(
            &format!("called {name}"),
            MANY,
            Box::new(move |size| inside(size, Default::default())),
        );
        if ["sums", "shared", "branches", "waits", "samples"].contains(&name) {
            let open = each(40, "loop; breakc_z r0.w") + &each(900, &format!("{STIR}; if_nz r0.x"));
            let around = [open, each(900, "endif") + &each(40, "endloop")];
            add(&format!("deep {name}"), MANY, Box::new(move |size| inside(size, around.clone())));
        }
    }
    let nest = |name: &'static str, open: &'static str, close: &'static str| {
        let build = move |levels: usize| {
            compute(&live(4095, &(each(levels, open) + &change(4095) + &each(levels, close))))
        };
        (name, 999, Box::new(build) as Box<dyn Fn(usize) -> File + Send + Sync>)
    };
    let row = |name: &'static str, step: &'static str| {
        let build = move |count: usize| {
            compute(&live(4095, &format!("loop\n{}{}endloop", change(4095), each(count, step))))
        };
        (name, 8_000, Box::new(build) as Box<dyn Fn(usize) -> File + Send + Sync>)
    };
    for (name, most, build) in [
        nest("live in loops", "loop; breakc_z r0.x", "endloop"),
        nest("live in waits", "loop; breakc_z r0.x; sync_g_t", "endloop"),
        nest("live in branches", "ld_raw r0.x, r0.x, u0.xxxx; if_nz r0.x", "endif"),
        row("live at exits", "ld_raw r0.x, r0.x, u0.xxxx; breakc_z r0.x"),
        row("live at rounds", "ld_raw r0.x, r0.x, u0.xxxx; continuec_z r0.x; breakc_z r0.y"),
        row("live at waits", "ld_raw r0.x, r0.x, u0.xxxx; breakc_z r0.x; sync_g_t"),
    ] {
        add(name, most, build);
    }
    for (name, most, open, step, close) in [
        ("exits", 20_000, "loop", "ld_raw r0.x, r0.x, u0.xxxx; breakc_z r0.x", "endloop"),
        (
            "waiting exits",
            20_000,
            "loop",
            "ld_raw r0.x, r0.x, u0.xxxx; breakc_z r0.x; sync_g_t",
            "endloop",
        ),
        ("cases", 20_000, "switch r0.x", "case l(#); iadd r0.x, r0.y, l(#); break", "endswitch"),
        (
            "falling cases",
            20_000,
            "switch r0.x",
            "case l(#); imad r0.x, r0.y, r0.x, l(#)",
            "endswitch",
        ),
        ("labels", 80_000, "switch r0.x", "case l(#)", "iadd r0.x, r0.y, r0.z; break; endswitch"),
        ("early returns", 20_000, "", "ld_raw r0.x, r0.x, u0.xxxx; retc_z r0.x; sync_g_t", ""),
        ("constants", 30_000, "", "imad r0.x, r0.x, l(#), l(^)", ""),
    ] {
        add(
            &format!("row of {name}"),
            most,
            Box::new(move |size| compute(&format!("{open}\n{}{close}", each(size, step)))),
        );
    }
    for (name, tables, body) in [
        ("interfaces", 4000, "iadd r0.x, r0.x, l(#)"),
        ("empty methods", 4000, ""),
        ("class slots", 2, "mov r1.xyzw, this[0].xyzw; mov r0.xyzw, cb[r1.x + 0][r0.y + 0].xyzw"),
    ] {
        let build = move |size| {
            let declare = each(tables, "dcl_function_body fb#; dcl_function_table ft# = {fb#}");
            let names = each(tables, "ft#").trim_end().replace('\n', ", ");
            let interface = format!("dcl_interface_dynamicindexed fp0[200][1] = {{{names}}}");
            let [calls, routines] = calls(size, "fcall fp0[r0.x + 0][0]");
            let ([start, end], bodies) =
                (COMPUTE_ENDS, each(tables, &format!("label fb#; {body}; ret")));
            file(&[COMPUTE, &declare, &interface, start, &calls, end, &routines, &bodies])
        };
        add(&format!("called {name}"), MANY, Box::new(build));
    }
    add(
        "called pairs",
        MANY,
        Box::new(|size| {
            let head = "ps_5_1; dcl_resource_texture2d (float,float,float,float) T0[0:127], space=0
            dcl_sampler S0[0:127], mode_default, space=0; dcl_input_ps linear v0.xyzw; dcl_output o0.xyzw; dcl_temps 1";
            let [calls, routines] =
                calls(size, "sample r0.xyzw, r0.xyxx, T0[r0.z + 0].xyzw, S0[r0.w + 0]");
            file(&[head, PIXEL_ENDS[0], &calls, PIXEL_ENDS[1], &routines])
        }),
    );
    add(
        "shift register",
        4095,
        Box::new(|size| {
            let shift = each(size, "mov r#.xyzw, r^.xyzw");
            compute(&format!(
                "loop; breakc_z r0.x; sync_g_t\n{shift}ld_raw r{size}.xyzw, vThreadID.x, u0.xyzw; endloop"
            ))
        }),
    );
    for (name, declare, code) in [
        ("buffers", "dcl_uav_raw U#[#:#], space=0", "imm_atomic_iadd r0.x, U#[#], r0.x, r0.x"),
        ("counters", "dcl_uav_structured U#[#:#], 4, space=0", "imm_atomic_alloc r0.x, U#[#]"),
        (
            "textures",
            "dcl_resource_texture2d (uint,uint,uint,uint) T#[#:#], space=0",
            "ld r0.x, r0.x, T#[#].xxxx",
        ),
        (
            "images",
            "dcl_uav_typed_texture2d (uint,uint,uint,uint) U#[#:#], space=0",
            "imm_atomic_iadd r0.x, U#[#], r0.xxxx, r0.x",
        ),
        ("ranges", "dcl_resource_raw T#[0:127], space=#", "ld_raw r0.x, r0.x, T#[r0.x + 0].xxxx"),
        (
            "long ranges",
            "dcl_resource_raw T#[0:4000000000], space=#",
            "ld_raw r0.x, r0.x, T#[r0.x + 0].xxxx",
        ),
        (
            "constant buffers",
            "dcl_constantbuffer CB#[#:#][4], dynamicIndexed, space=0",
            "mov r0.x, CB#[#][r0.x + 0].x",
        ),
        (
            "temporary arrays",
            "dcl_indexableTemp x#[4096], 4",
            "mov x#[r0.x + 0].x, r0.x; mov r0.x, x#[r0.x + 1].x",
        ),
        (
            "fixed arrays",
            "dcl_indexableTemp x#[4096], 4",
            "mov x#[4000].x, r0.x; iadd r0.x, x#[4000].x, x#[1].x",
        ),
        (
            "shared arrays",
            "dcl_tgsm_raw g#, 32768",
            "imm_atomic_iadd r0.x, g#, r0.x, r0.x; sync_g_t",
        ),
        (
            "shared words",
            "dcl_tgsm_raw g#, 4",
            "store_raw g#.x, l(0), r0.x; ld_raw r0.x, r0.x, g#.xxxx",
        ),
    ] {
        add(
            &format!("many {name}"),
            16_000,
            Box::new(move |size| {
                let head = "dcl_uav_raw U99999[0:0], space=99999; dcl_input vThreadID.x; dcl_temps 1; dcl_thread_group 64, 1, 1";
                let end = "store_raw U99999[0].x, l(0), r0.x; ret";
                file(&[
                    "cs_5_1",
                    &each(size, declare),
                    head,
                    "mov r0.x, vThreadID.x",
                    &each(size, code),
                    end,
                ])
            }),
        );
    }
    shapes
}
