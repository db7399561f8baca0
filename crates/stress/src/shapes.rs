//! Compute shaders of each format that grow in one direction, with input that grows in step.

use std::fmt::Write;

use shadelift::Options;
use shadelift::options::WaveSize;

pub const FORMATS: [&str; 3] = ["dxbc", "air", "rdna2"];

/// A direction to grow in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Steps in a row, each of which needs the last.
    Length,
    /// Branches inside one another, with a loop every 25 levels: WGSL allows few of those.
    Nesting,
    /// Values that are all made before a loop, changed in it, and used after it.
    Registers,
    /// Branches in a row, each with a store.
    Branches,
    /// Branches in a row that all leave one loop.
    Exits,
    /// The cases of one switch.
    Cases,
}

impl Shape {
    pub const ALL: [Self; 6] =
        [Self::Length, Self::Nesting, Self::Registers, Self::Branches, Self::Exits, Self::Cases];

    /// The smallest of the three sizes that are measured.
    pub fn base(self, format: &str) -> usize {
        match (self, format) {
            (Self::Length, "dxbc") => 10_000,
            // A step is two instructions of RDNA2 and five of AIR.
            (Self::Length, "rdna2") => 5_000,
            (Self::Length, _) => 2_000,
            (Self::Nesting, _) => 10,
            // The machine has 256 vector registers, and Direct3D 4,096 temporaries.
            (Self::Registers, "rdna2") => 2,
            (Self::Registers, _) => 40,
            // A branch of RDNA2 reaches 32,767 words.
            (Self::Exits, "rdna2") => 80,
            (Self::Cases, "rdna2") => 40,
            (Self::Branches | Self::Exits | Self::Cases, _) => 100,
        }
    }

    /// The file, and the options that it needs.
    pub fn build(self, format: &str, size: usize) -> (Vec<u8>, Options) {
        let (steps, mut options) = (self.steps(size), Options::default());
        options.workgroup_size = Some([64, 1, 1]);
        // The longest are far past the defaults.
        options.limits.instructions *= 4;
        options.limits.ir_instructions *= 24;
        let bytes = match format {
            "dxbc" => dxbc(&steps),
            "air" => air(&steps),
            _ => {
                let state = options.rdna2.get_or_insert_default();
                (state.user_sgpr_count, state.wave_size) = (Some(4), Some(WaveSize::Wave32));
                rdna2(&steps)
            }
        };
        (bytes, options)
    }

    fn steps(self, size: usize) -> Vec<Step> {
        use Step::{BreakIf, EndIf, EndLoop, If, Loop, Mix, Store};
        let is_loop = |level: usize| level % 25 == 3;
        let mut steps: Vec<Step> = match self {
            Self::Length => vec![Mix { into: 0, from: 0 }; size],
            Self::Nesting => {
                let begin = |level| [if is_loop(level) { Loop } else { If }, Step::STIR];
                let end = |level| match is_loop(level) {
                    true => vec![BreakIf, EndLoop],
                    false => vec![Store, EndIf],
                };
                (0..size).flat_map(begin).chain((0..size).rev().flat_map(end)).collect()
            }
            Self::Registers => {
                let chain = (1..=size).map(|into| Mix { into, from: into - 1 });
                let round = [Mix { into: 0, from: size }, BreakIf, EndLoop];
                let sum = (1..=size).map(|from| Mix { into: 0, from });
                chain.clone().chain([Loop]).chain(chain).chain(round).chain(sum).collect()
            }
            Self::Branches => [If, Step::STIR, Store, EndIf].repeat(size),
            Self::Exits => [vec![Loop], [Step::STIR, BreakIf].repeat(size), vec![EndLoop]].concat(),
            Self::Cases => {
                let case = |number| [Step::Case(number), Step::STIR, Store, Step::EndCase];
                let cases = (0..size as u32).flat_map(case).collect();
                [vec![Step::Switch(size as u32)], cases, vec![Step::EndSwitch]].concat()
            }
        };
        steps.push(Store);
        steps
    }
}

/// A step of a program in no format. Register 0 starts as the thread's id, and the conditions test it.
#[derive(Clone, Copy)]
enum Step {
    /// `into = into * from + id`
    Mix {
        into: usize,
        from: usize,
    },
    Store,
    If,
    EndIf,
    Loop,
    BreakIf,
    EndLoop,
    /// It has the cases below this number, in order.
    Switch(u32),
    Case(u32),
    EndCase,
    EndSwitch,
}

impl Step {
    const STIR: Self = Self::Mix { into: 0, from: 0 };
}

fn register_count(steps: &[Step]) -> usize {
    let written = |step: &Step| if let Step::Mix { into, .. } = step { *into } else { 0 };
    1 + steps.iter().map(written).max().unwrap_or(0)
}

fn dxbc(steps: &[Step]) -> Vec<u8> {
    let registers = register_count(steps);
    let mut listing = format!(
        "cs_5_0\ndcl_uav_raw u0\ndcl_input vThreadID.x\ndcl_temps {registers}\ndcl_thread_group 64, 1, 1\n"
    );
    listing.extend((0..registers).map(|register| format!("mov r{register}.x, vThreadID.x\n")));
    for step in steps {
        match *step {
            Step::Mix { into, from } => {
                _ = write!(listing, "imad r{into}.x, r{into}.x, r{from}.x, vThreadID.x");
            }
            Step::Store => listing += "store_raw u0.x, vThreadID.x, r0.x",
            Step::If => listing += "if_nz r0.x",
            Step::EndIf => listing += "endif",
            Step::Loop => listing += "loop",
            Step::BreakIf => listing += "breakc_z r0.x",
            Step::EndLoop => listing += "endloop",
            Step::Switch(_) => listing += "switch r0.x",
            Step::Case(number) => _ = write!(listing, "case l({number})"),
            Step::EndCase => listing += "break",
            Step::EndSwitch => listing += "endswitch",
        }
        listing.push('\n');
    }
    shadelift_dxbc::assemble(&(listing + "ret")).expect("the listing is sound")
}

/// Registers are local variables, as in an unoptimised module, and are loaded again only in a new block.
fn air(steps: &[Step]) -> Vec<u8> {
    let mut text = String::from(
        "target triple = \"air64-apple-macosx14.0.0\"\n\
         define void @grown(ptr addrspace(1) %out, i32 %id) {\n\
         %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id\n",
    );
    for register in 0..register_count(steps) {
        _ = writeln!(text, "%r{register} = alloca i32\nstore i32 %id, ptr %r{register}");
    }
    let mut open = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let test = || format!("%a{at} = load i32, ptr %r0\n%c{at} = icmp ne i32 %a{at}, 0");
        _ = match *step {
            Step::Mix { into, from } => writeln!(
                text,
                "%a{at} = load i32, ptr %r{into}\n%b{at} = load i32, ptr %r{from}\n\
                 %c{at} = mul i32 %a{at}, %b{at}\n%d{at} = add i32 %c{at}, %id\n\
                 store i32 %d{at}, ptr %r{into}"
            ),
            Step::Store => writeln!(
                text,
                "%a{at} = load i32, ptr %r0\nstore i32 %a{at}, ptr addrspace(1) %slot"
            ),
            Step::If | Step::BreakIf => {
                open.extend(matches!(step, Step::If).then_some(at));
                let end = open[open.len() - 1];
                writeln!(text, "{}\nbr i1 %c{at}, label %in{at}, label %end{end}\nin{at}:", test())
            }
            Step::Loop => {
                open.push(at);
                writeln!(text, "br label %in{at}\nin{at}:")
            }
            Step::EndIf | Step::EndLoop => {
                let start = open.pop().expect("the steps nest");
                let next = if matches!(step, Step::EndIf) { "end" } else { "in" };
                writeln!(text, "br label %{next}{start}\nend{start}:")
            }
            Step::Switch(count) => {
                let cases: String =
                    (0..count).map(|it| format!("i32 {it}, label %case{it}\n")).collect();
                writeln!(text, "{}\nswitch i32 %a{at}, label %after [\n{cases}]", test())
            }
            Step::Case(number) => writeln!(text, "case{number}:"),
            Step::EndCase => writeln!(text, "br label %after"),
            Step::EndSwitch => writeln!(text, "after:"),
        };
    }
    text += r#"ret void
}
!air.kernel = !{!0}
!0 = !{ptr @grown, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint"}
"#;
    text.into_bytes()
}

/// The id is in v0 and register `n` in `v[n + 1]`. An outermost `if` masks lanes, as a compiler's
/// does. Other branches follow the lanes' vote, since there are too few registers to save EXEC in.
fn rdna2(steps: &[Step]) -> Vec<u8> {
    const V_MOV_FROM_ID: u32 = 0x7e00_0300;
    const V_MUL_U32_U24: u32 = 0x1600_0100;
    const V_ADD_NC_U32_ID: u32 = 0x4a00_0100;
    const V_CMP_NE_U32_ZERO_V1: u32 = 0x7d8a_0280;
    const BUFFER_STORE_DWORD_V1: [u32; 2] = [0xe070_2000, 0x8000_0100];
    const S_AND_SAVEEXEC_S8_VCC: u32 = 0xbe88_3c6a;
    const S_MOV_EXEC_S8: u32 = 0xbefe_0308;
    const V_READFIRSTLANE_S9_V1: u32 = 0x7e12_0501;
    const S_CMPK_EQ_U32_S9: u32 = 0xb489_0000;
    const S_CBRANCH_SCC0: u32 = 0xbf84_0000;
    const S_BRANCH: u32 = 0xbf82_0000;
    const S_CBRANCH_VCCZ: u32 = 0xbf86_0000;
    const S_CBRANCH_EXECZ: u32 = 0xbf88_0000;
    const S_ENDPGM: u32 = 0xbf81_0000;
    let distance = |from: usize, to: usize| u32::from(to.wrapping_sub(from + 1) as u16);

    let vector = |register: usize| register as u32 + 1;
    let registers = 0..register_count(steps);
    let mut code: Vec<u32> = registers.map(|into| V_MOV_FROM_ID | vector(into) << 17).collect();
    // Where each open construct starts, and the branches to its end.
    let mut open = Vec::<(usize, Vec<usize>)>::new();
    for step in steps {
        match *step {
            Step::Mix { into, from } => {
                let in_place = vector(into) << 17 | vector(into) << 9;
                code.extend([V_MUL_U32_U24 | in_place | vector(from), V_ADD_NC_U32_ID | in_place]);
            }
            Step::Store => code.extend(BUFFER_STORE_DWORD_V1),
            Step::Loop => open.push((code.len(), Vec::new())),
            Step::Switch(_) => {
                code.push(V_READFIRSTLANE_S9_V1);
                open.push((code.len(), Vec::new()));
            }
            Step::Case(number) => {
                code.extend([S_CMPK_EQ_U32_S9 | number, S_CBRANCH_SCC0]);
                open.push((code.len(), vec![code.len() - 1]));
            }
            Step::If if open.is_empty() => {
                code.extend([V_CMP_NE_U32_ZERO_V1, S_AND_SAVEEXEC_S8_VCC, S_CBRANCH_EXECZ]);
                open.push((code.len(), vec![code.len() - 1]));
            }
            Step::If => {
                code.extend([V_CMP_NE_U32_ZERO_V1, S_CBRANCH_VCCZ]);
                open.push((code.len(), vec![code.len() - 1]));
            }
            Step::BreakIf => {
                code.extend([V_CMP_NE_U32_ZERO_V1, S_CBRANCH_VCCZ]);
                open.last_mut().expect("a loop is open").1.push(code.len() - 1);
            }
            Step::EndIf | Step::EndLoop | Step::EndCase | Step::EndSwitch => {
                let (start, branches) = open.pop().expect("the steps nest");
                match (step, open.last_mut()) {
                    (Step::EndLoop, _) => code.push(S_BRANCH | distance(code.len(), start)),
                    (Step::EndCase, Some((_, to_end_of_switch))) => {
                        to_end_of_switch.push(code.len());
                        code.push(S_BRANCH);
                    }
                    _ => {}
                }
                for branch in branches {
                    code[branch] |= distance(branch, code.len());
                }
                let is_masked = matches!(step, Step::EndIf) && open.is_empty();
                code.extend(is_masked.then_some(S_MOV_EXEC_S8));
            }
        }
    }
    code.push(S_ENDPGM);
    code.into_iter().flat_map(u32::to_le_bytes).collect()
}
