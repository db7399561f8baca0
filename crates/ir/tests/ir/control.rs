//! Variables, blocks and exits through many levels: random programs, built and run as a syntax tree.

use std::array::from_fn;

use fastrand::Rng;
use shadelift_ir::{Builder, Label, Op, Type, Value, Variable};

use crate::harness::{self, Row};

/// The variables of the function, beside the one that counts rounds.
const VARIABLES: usize = 4;
/// The rounds that all loops together may start.
const ROUNDS: u64 = 24;

/// Variables and labels are numbered from the outermost.
#[derive(Debug)]
enum Statement {
    Constant(usize, u64),
    Copy(usize, usize),
    Mix(usize, usize, usize),
    Trace(usize),
    /// A new variable, which starts as a copy of another, and its scope.
    Declare(usize, Vec<Self>),
    /// Tests a bit of a variable.
    If(usize, u32, Vec<Self>, Vec<Self>),
    Dispatch(usize, Vec<Vec<Self>>),
    Loop(Vec<Self>),
    Block(Vec<Self>),
    Break(usize),
    Continue(usize),
    Return,
}

struct Generator {
    random: Rng,
    variables: usize,
    /// Whether each open label is a loop.
    labels: Vec<bool>,
}

impl Generator {
    fn body(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.u8(..5)).map(|_| self.statement(depth)).collect()
    }

    fn labelled_body(&mut self, is_loop: bool, depth: u32) -> Vec<Statement> {
        self.labels.push(is_loop);
        let body = (0..self.random.u8(1..6)).map(|_| self.statement(depth)).collect();
        self.labels.pop();
        body
    }

    fn exit(&mut self) -> Statement {
        match self.random.choice(0..self.labels.len()).filter(|_| self.random.u8(..12) > 0) {
            Some(label) if self.labels[label] && self.random.bool() => Statement::Continue(label),
            Some(label) => Statement::Break(label),
            None => Statement::Return,
        }
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let [first, second, third] = from_fn(|_| self.random.usize(..self.variables));
        let bit = self.random.u32(..3);
        match self.random.u8(..if depth == 0 { 7 } else { 16 }) {
            0 => Statement::Constant(first, self.random.u64(..4)),
            1 => Statement::Copy(first, second),
            2 | 3 => Statement::Mix(first, second, third),
            4 => Statement::Trace(first),
            5 | 6 if self.labels.is_empty() => Statement::Trace(first),
            5 => Statement::If(first, bit, vec![self.exit()], Vec::new()),
            6 if self.random.u8(..3) == 0 => self.exit(),
            6 => Statement::If(
                first,
                bit,
                Vec::new(),
                vec![Statement::Copy(second, third), self.exit()],
            ),
            7..=9 => Statement::If(first, bit, self.body(depth - 1), self.body(depth - 1)),
            10 | 11 => Statement::Loop(self.labelled_body(true, depth - 1)),
            12 | 13 => Statement::Block(self.labelled_body(false, depth - 1)),
            14 => Statement::Dispatch(first, (0..=bit).map(|_| self.body(depth - 1)).collect()),
            _ => {
                self.variables += 1;
                let scope = self.body(depth - 1);
                self.variables -= 1;
                Statement::Declare(first, scope)
            }
        }
    }
}

enum Exit {
    Break(usize),
    Continue(usize),
    Return,
}

struct Model {
    variables: Vec<u64>,
    rounds_left: u64,
    trace: u64,
}

impl Model {
    fn body(&mut self, body: &[Statement], labels: usize) -> Result<(), Exit> {
        body.iter().try_for_each(|statement| self.statement(statement, labels))
    }

    fn statement(&mut self, statement: &Statement, labels: usize) -> Result<(), Exit> {
        let variables = &mut self.variables;
        match *statement {
            Statement::Constant(target, bits) => variables[target] = bits,
            Statement::Copy(target, source) => variables[target] = variables[source],
            Statement::Mix(target, left, right) => {
                variables[target] = (variables[left] >> 1).wrapping_add(!variables[right]);
            }
            Statement::Trace(source) => self.trace = harness::traced(self.trace, variables[source]),
            Statement::Declare(source, ref scope) => {
                variables.push(variables[source]);
                let outcome = self.body(scope, labels);
                self.variables.pop();
                outcome?;
            }
            Statement::If(source, bit, ref if_set, ref if_clear) => {
                let arm = if variables[source] >> bit & 1 == 1 { if_set } else { if_clear };
                self.body(arm, labels)?;
            }
            Statement::Dispatch(source, ref cases) => {
                let case = (variables[source] as usize % 4).min(cases.len() - 1);
                self.body(&cases[case], labels)?;
            }
            Statement::Loop(ref body) => self.repeat(body, labels)?,
            Statement::Block(ref body) => match self.body(body, labels + 1) {
                Err(Exit::Break(label)) if label == labels => {}
                outcome => outcome?,
            },
            Statement::Break(label) => return Err(Exit::Break(label)),
            Statement::Continue(label) => return Err(Exit::Continue(label)),
            Statement::Return => return Err(Exit::Return),
        }
        Ok(())
    }

    fn repeat(&mut self, body: &[Statement], own_label: usize) -> Result<(), Exit> {
        while self.rounds_left > 0 {
            self.rounds_left -= 1;
            match self.body(body, own_label + 1) {
                Err(Exit::Break(label)) if label == own_label => break,
                Err(Exit::Continue(label)) if label == own_label => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

struct Compiler {
    variables: Vec<Variable>,
    rounds_left: Variable,
    labels: Vec<Label>,
}

impl Compiler {
    fn body(&mut self, builder: &mut Builder, body: &[Statement]) {
        body.iter().for_each(|statement| self.statement(builder, statement));
    }

    fn masked(&self, builder: &mut Builder, source: usize, mask: u64) -> Value {
        let value = builder.get(self.variables[source]);
        builder.binary_with(Op::And, value, mask)
    }

    fn statement(&mut self, builder: &mut Builder, statement: &Statement) {
        match *statement {
            Statement::Constant(target, bits) => {
                let value = builder.constant(Type::B64, bits);
                builder.set(self.variables[target], value);
            }
            Statement::Copy(target, source) => {
                let value = builder.get(self.variables[source]);
                builder.set(self.variables[target], value);
            }
            Statement::Mix(target, left, right) => {
                let [left, right] = [left, right].map(|source| builder.get(self.variables[source]));
                let (halved, inverted) =
                    (builder.binary_with(Op::UShr, left, 1), builder.not(right));
                let sum = builder.add(halved, inverted);
                builder.set(self.variables[target], sum);
            }
            Statement::Trace(source) => {
                let value = builder.get(self.variables[source]);
                harness::trace(builder, value);
            }
            Statement::Declare(source, ref scope) => {
                let value = builder.get(self.variables[source]);
                self.variables.push(builder.variable(value));
                self.body(builder, scope);
                self.variables.pop();
            }
            Statement::If(source, bit, ref if_set, ref if_clear) => {
                let masked = self.masked(builder, source, 1 << bit);
                let is_set = builder.is_not_zero(masked);
                builder.begin_if(is_set);
                self.body(builder, if_set);
                builder.begin_else();
                self.body(builder, if_clear);
                builder.end_if();
            }
            Statement::Dispatch(source, ref cases) => {
                let selector = self.masked(builder, source, 3);
                let mut case =
                    |builder: &mut Builder, case: u32| self.body(builder, &cases[case as usize]);
                builder.dispatch(selector, cases.len() as u32, &mut case);
            }
            Statement::Loop(ref body) => self.repeat(builder, body),
            Statement::Block(ref body) => {
                self.labels.push(builder.begin_block());
                self.body(builder, body);
                self.labels.pop();
                builder.end_block();
            }
            Statement::Break(label) => builder.break_from(self.labels[label]),
            Statement::Continue(label) => builder.continue_at(self.labels[label]),
            Statement::Return => builder.return_values(&[]),
        }
    }

    fn repeat(&mut self, builder: &mut Builder, body: &[Statement]) {
        let label = builder.begin_loop();
        let left = builder.get(self.rounds_left);
        let (is_spent, fewer) = (builder.is_zero(left), builder.binary_with(Op::Sub, left, 1));
        builder.break_if(label, is_spent);
        builder.set(self.rounds_left, fewer);
        self.labels.push(label);
        self.body(builder, body);
        self.labels.pop();
        builder.end_loop();
    }
}

fn check_program(builder: &mut Builder, mut program: Vec<Statement>, seed: u64) {
    program.extend((0..VARIABLES).map(Statement::Trace));
    let mut random = Rng::with_seed(!seed);
    let inputs: [Row; VARIABLES] = from_fn(|_| from_fn(|_| random.u64(..)));
    let expected = from_fn(|thread| {
        let mut model = Model {
            variables: inputs.map(|row| row[thread]).to_vec(),
            rounds_left: ROUNDS,
            trace: 0,
        };
        assert!(matches!(model.body(&program, 0), Ok(()) | Err(Exit::Return)));
        model.trace
    });

    harness::begin(builder);
    let initial: [Value; VARIABLES] = from_fn(|row| harness::input(builder, row, Type::B64));
    let rounds = builder.constant(Type::B32, ROUNDS);
    let variables = initial.map(|value| builder.variable(value)).to_vec();
    Compiler { variables, rounds_left: builder.variable(rounds), labels: Vec::new() }
        .body(builder, &program);
    let shader = builder.finish().unwrap();
    harness::check(builder, shader, &inputs, &[expected], seed);
}

#[test]
fn programs_do_what_their_syntax_trees_do() {
    let mut builder = Builder::default();
    for seed in 0..500 {
        let mut generator =
            Generator { random: Rng::with_seed(seed), variables: VARIABLES, labels: Vec::new() };
        let program = (0..3).map(|_| generator.statement(1 + seed as u32 % 4)).collect();
        check_program(&mut builder, program, seed);
    }
}
