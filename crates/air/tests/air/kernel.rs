//! Wraps a few instructions in a kernel, and runs it.

use std::collections::BTreeMap;

use shadelift_ir::interface::RuntimeValue;
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::{Builder, Host, Options, Result, Shader};

pub fn lift_with(input: impl AsRef<[u8]>, options: &Options) -> Result<Shader> {
    let mut lifter = shadelift_air::Lifter::default();
    let shader = lifter.lift(&mut Builder::default(), input.as_ref(), options, &Host::vulkan())?;
    shadelift_ir::verify(&shader).expect("the lifter makes valid IR");
    Ok(shader)
}

pub fn lift(input: impl AsRef<[u8]>) -> Result<Shader> {
    lift_with(input, &Options::default())
}

/// A kernel with the buffers `%in` and `%out` and the thread's position `%t`.
#[derive(Clone, Default)]
pub struct Kernel {
    body: String,
    rest: String,
    /// Each further parameter, with its description.
    arguments: Vec<(String, String)>,
    pub options: Options,
    pub bindings: Bindings,
    pub settings: Settings,
    /// Where slots are bound. The others are bound somewhere.
    pub addresses: BTreeMap<&'static str, u64>,
}

impl Kernel {
    /// `device` stands for a device pointer's type. Intrinsics need no declarations.
    pub fn new(body: impl Into<String>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    /// Adds globals, functions or metadata. Nodes from `!100` up are free.
    pub fn with(mut self, rest: &str) -> Self {
        self.rest += rest;
        self
    }

    pub fn argument(mut self, parameter: &str, description: &str) -> Self {
        self.arguments.push((parameter.into(), description.into()));
        self
    }

    pub fn text(&self) -> String {
        let buffer = |slot: u32| {
            format!(r#"!"air.buffer", !"air.location_index", i32 {slot}, i32 1, !"air.read_write""#)
        };
        let mut arguments = vec![
            ("device %in".to_owned(), buffer(0)),
            ("device %out".to_owned(), buffer(1)),
            ("i32 %t".to_owned(), r#"!"air.thread_position_in_grid""#.to_owned()),
        ];
        arguments.extend(self.arguments.iter().cloned());
        let parameters: Vec<&str> = arguments.iter().map(|argument| &*argument.0).collect();
        let inputs: Vec<String> = (0..)
            .zip(&arguments)
            .map(|(position, argument)| format!("!{{i32 {position}, {}}}", argument.1))
            .collect();
        let text = format!(
            "define void @main({}) {{\nentry:\n{}\n  ret void\n}}\n{}\n!air.kernel = !{{!0}}\n!0 = !{{ptr @main, !{{}}, !{{{}}}}}\n",
            parameters.join(", "),
            self.body,
            self.rest,
            inputs.join(", ")
        );
        with_declarations(&text.replace("device ", "ptr addrspace(1) "))
    }

    pub fn lift(&self) -> Result<Shader> {
        lift_with(self.text(), &self.options)
    }

    /// Runs one workgroup, and gives the words of `%out`, which start as `output`.
    pub fn run_on(&mut self, threads: u32, input: &[u32], output: &[u32]) -> Vec<u32> {
        self.options.workgroup_size = Some([threads, 1, 1]);
        self.dispatch([1, 1, 1], input, output)
    }

    pub fn dispatch(&mut self, workgroups: [u32; 3], input: &[u32], output: &[u32]) -> Vec<u32> {
        let shader = self.lift().unwrap_or_else(|error| panic!("{error}"));
        let mut bindings = self.bindings.clone();
        let address = |name: &String| self.addresses.get(&**name).copied().unwrap_or(1 << 40);
        let answers = shader.interface.runtime_data.iter().filter_map(|word| match word {
            RuntimeValue::IsBound(name) => Some((address(name) != 0).into()),
            RuntimeValue::AddressLow(name) => Some(address(name) as u32),
            RuntimeValue::AddressHigh(name) => Some((address(name) >> 32) as u32),
            _ => None,
        });
        if let answers @ [_, ..] = &answers.collect::<Vec<u32>>()[..] {
            bindings.bind_words("runtime_data", answers);
        }
        bindings.bind_words("buffer0", input);
        let output = bindings.bind_words("buffer1", output);
        dispatch(&shader, &mut bindings, workgroups, &self.settings).unwrap();
        bindings.words(output)
    }

    pub fn run(&mut self, threads: u32, input: &[u32], output_words: usize) -> Vec<u32> {
        self.run_on(threads, input, &vec![0; output_words])
    }
}

/// Declares every intrinsic that the text calls. Only the types at a call matter.
pub fn with_declarations(text: &str) -> String {
    let is_intrinsic = |name: &&str| name.starts_with("air.") || name.starts_with("llvm.");
    let called = text
        .split('@')
        .filter_map(|rest| Some(rest.split_once('(')?.0))
        .filter(|name| !name.contains(' '));
    let names: std::collections::BTreeSet<&str> = called.filter(is_intrinsic).collect();
    names
        .into_iter()
        .fold(text.to_owned(), |text, name| text + &format!("declare void @{name}()\n"))
}

/// Runs `%r = INSTRUCTIONS` on each row of operands `%a` to `%d`, which have the type `operand`.
pub fn map(operand: &str, result: &str, instructions: &str, rows: &[[u64; 4]]) -> Vec<u64> {
    let loads: String = (0..).zip(["a", "b", "c", "d"]).map(|(position, name)| {
        format!("%p{name} = getelementptr [4 x i64], device %in, i32 %t, i32 {position}\n%{name} = load {operand}, device %p{name}\n")
    }).collect();
    let mut kernel = Kernel::new(format!(
        "{loads}{instructions}\n%p = getelementptr i64, device %out, i32 %t\nstore {result} %r, device %p"
    ));
    kernel.options.workgroup_size = Some([64, 1, 1]);
    let input: Vec<u32> =
        rows.iter().flatten().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    let words =
        kernel.dispatch([rows.len().div_ceil(64) as u32, 1, 1], &input, &vec![0; rows.len() * 2]);
    words.as_chunks().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low)).collect()
}

/// A seeded stream of random bits (SplitMix64).
pub fn random(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

/// The bytes 0, 1, 2 and so on, as words.
pub fn counting_bytes(words: u32) -> Vec<u32> {
    (0..words).map(|word| 0x0302_0100 + word * 0x0404_0404).collect()
}
