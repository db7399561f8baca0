//! Reading the text form. The result has passed the verifier, and is exactly what was written: nothing is folded.

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::{MAGIC, VERSION, without_byte_order_mark};
use crate::{
    Error, Flags, Function, Instruction, Interface, Op, Result, Shader, Type, Value, verify,
};

/// A cause that has no place yet.
type Parsed<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: usize,
    offset: usize,
}

impl<'a> Line<'a> {
    fn error(&self, cause: String) -> Error {
        Error::malformed(format!("line {}: {cause}", self.number)).at(self.offset)
    }

    fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.split(';').next().unwrap_or_default().split_whitespace()
    }

    fn keyword(&self) -> &'a str {
        self.words().next().unwrap_or_default()
    }

    fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let json = &self.text.trim_start()[self.keyword().len()..];
        serde_json::from_str(json).map_err(|error| self.error(error.to_string()))
    }
}

pub fn parse(bytes: &[u8]) -> Result<Shader> {
    let text = str::from_utf8(without_byte_order_mark(bytes))
        .map_err(|error| Error::malformed("IR text must be UTF-8").at(error.valid_up_to()))?;
    let mut offset = bytes.len() - text.len();
    let numbered = text.split_inclusive('\n').zip(1..).map(|(text, number)| {
        offset += text.len();
        Line { text, number, offset: offset - text.len() }
    });
    let lines: Vec<Line<'_>> = numbered.filter(|line| !line.keyword().is_empty()).collect();
    if !lines.first().is_some_and(|first| first.words().eq([MAGIC, VERSION])) {
        return Err(Error::malformed(format!(
            "this release reads only IR text that starts `{MAGIC} {VERSION}`"
        ))
        .at(0));
    }
    let mut sections = lines.chunk_by(|_, next| next.keyword() != "function");
    let interface = parse_interface(&sections.next().unwrap_or(&lines)[1..])?;
    let shader =
        Shader { interface, functions: sections.map(parse_function).collect::<Result<_>>()? };
    verify(&shader).map_err(|error| Error::malformed(error.message()))?;
    verify::check_stage(&shader)?;
    Ok(shader)
}

fn parse_interface(lines: &[Line<'_>]) -> Result<Interface> {
    let mut interface = Interface::default();
    for (position, line) in lines.iter().enumerate() {
        match line.keyword() {
            "shader" if position == 0 => interface = line.json()?,
            "resource" => interface.resources.push(line.json()?),
            "varying" => interface.varyings.push(line.json()?),
            other => return Err(line.error(format!("`{other}` does not belong here"))),
        }
    }
    Ok(interface)
}

fn parse_function(lines: &[Line<'_>]) -> Result<Function> {
    let (header, body) = (lines[0], &lines[1..]);
    let mut parser = FunctionParser::default();
    parser.header(header).map_err(|cause| header.error(cause))?;
    for (index, line) in body.iter().enumerate().filter(|(_, line)| line.keyword().starts_with('%'))
    {
        if parser.values.insert(line.keyword(), Value::result_of(index)).is_some() {
            return Err(line.error(format!("{} is defined twice", line.keyword())));
        }
    }
    body.iter()
        .try_for_each(|&line| parser.instruction(line).map_err(|cause| line.error(cause)))?;
    if let Some(open) = parser.open.last() {
        return Err(header.error(format!("the function ends inside `{}`", open.name())));
    }
    parser.function.link();
    parser.function.unsettled = parser.function.values().collect();
    Ok(parser.function)
}

#[derive(Default)]
struct FunctionParser<'a> {
    function: Function,
    values: FxHashMap<&'a str, Value>,
    constants: FxHashMap<(Type, u64), Value>,
    open: Vec<Op>,
    open_loops: usize,
}

impl<'a> FunctionParser<'a> {
    fn header(&mut self, line: Line<'a>) -> Parsed<()> {
        let mut words = line.words().skip(1);
        self.function.name = words.next().unwrap_or_default().to_owned();
        if !self.function.name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_')) {
            return Err("a routine's name has only lower-case letters, digits and `_`".into());
        }
        let mut list = &mut self.function.parameters;
        for word in words.map(|word| word.trim_matches(['(', ')'])).filter(|word| !word.is_empty())
        {
            match word {
                "->" => list = &mut self.function.results,
                _ => list.push(parse_type(word)?),
            }
        }
        Ok(())
    }

    fn instruction(&mut self, line: Line<'a>) -> Parsed<()> {
        let mut words = line.words().peekable();
        if words.next_if(|word| word.starts_with('%')).is_some() && words.next() != Some("=") {
            return Err("`=` must follow a name".into());
        }
        let mut instruction = parse_mnemonic(words.next().ok_or("an operation is missing")?)?;
        let mut operands = Vec::new();
        for word in words {
            if let Some(immediate) = word.strip_prefix('$') {
                let (low, detail) = immediate.split_once(':').unwrap_or((immediate, "0"));
                instruction.immediate =
                    parse_number::<u32>(low)? | u32::from(parse_number::<u16>(detail)?) << 16;
            } else if let Some(origin) = word.strip_prefix('@') {
                instruction.origin = parse_number(origin)?;
            } else {
                operands.push(self.operand(word)?);
            }
        }
        self.nest(instruction.op)?;
        let instruction = self.function.attach(instruction, &operands);
        self.function.instructions.push(instruction);
        Ok(())
    }

    fn operand(&mut self, word: &str) -> Parsed<Value> {
        if word == "_" {
            return Ok(Value::NONE);
        }
        let Some((number, ty)) = word.split_once(':') else {
            return self.values.get(word).copied().ok_or_else(|| format!("{word} is not defined"));
        };
        let key = (parse_type(ty)?, parse_number::<u64>(number)?);
        if key.1 > key.0.mask() {
            return Err(format!("{number} does not fit {ty}"));
        }
        Ok(*self.constants.entry(key).or_insert_with(|| {
            self.function.constants.push(key);
            Value::pooled(self.function.constants.len() - 1)
        }))
    }

    fn nest(&mut self, op: Op) -> Parsed<()> {
        let is_in_place = match op {
            Op::Else => self.open.pop() == Some(Op::If),
            Op::EndIf => self.open.pop() == Some(Op::Else),
            Op::EndLoop => self.open.pop() == Some(Op::Loop),
            Op::Break | Op::Continue => self.open_loops > 0,
            _ => true,
        };
        if !is_in_place {
            return Err(format!(
                "`{}` matches nothing; every `if` has an `else` and an `end_if`",
                op.name()
            ));
        }
        self.open_loops =
            self.open_loops + usize::from(op == Op::Loop) - usize::from(op == Op::EndLoop);
        if matches!(op, Op::If | Op::Else | Op::Loop) {
            self.open.push(op);
        }
        Ok(())
    }
}

fn parse_mnemonic(word: &str) -> Parsed<Instruction> {
    let mut parts = word.split('.');
    let name = parts.next().unwrap_or_default();
    let op = Op::from_name(name).ok_or_else(|| format!("there is no operation `{name}`"))?;
    parts.try_fold(Instruction::new(op, Type::Void), |instruction, part| {
        Ok(match Flags::NAMES.iter().find(|(_, name)| *name == part) {
            Some(&(flag, _)) => instruction.with_flags(instruction.flags | flag),
            None => Instruction { ty: parse_type(part)?, ..instruction },
        })
    })
}

fn parse_type(word: &str) -> Parsed<Type> {
    let bits = word.strip_prefix('b').and_then(|bits| bits.parse().ok());
    bits.and_then(Type::from_bits).ok_or_else(|| format!("`{word}` is not a type"))
}

fn parse_number<T: TryFrom<u64>>(word: &str) -> Parsed<T> {
    let number = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
    number
        .ok()
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| format!("`{word}` is not a number that fits"))
}
