//! Encodes one operand.

use super::scanner::{Scanner, mask_of};
use crate::isa::File;
use crate::isa::fields::{self, COMPONENT_COUNT, FOUR_COMPONENTS, ONE_COMPONENT, SELECTION_MODE};

/// Deeper than the decoder reads, so that its limit can be tested.
const MAX_INDEX_DEPTH: u32 = 8;

/// What the letters after a register mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Letters {
    Mask,
    Swizzle,
}

pub(super) fn encode(scanner: &mut Scanner<'_>, letters: Letters) -> Option<Vec<u32>> {
    encode_nested(scanner, letters, 0)
}

fn encode_nested(scanner: &mut Scanner<'_>, letters: Letters, depth: u32) -> Option<Vec<u32>> {
    let mut modifiers = fields::NEGATE.put(scanner.eat("-").into());
    let is_absolute = scanner.eat("|");
    let (token, tail) = if scanner.eat("l(") {
        immediate(File::Immediate32, scanner.list(")", Scanner::literal)?, 1)?
    } else if scanner.eat("d(") {
        let doubles = scanner.list(")", Scanner::double)?;
        let words = doubles.into_iter().flat_map(|bits| [bits as u32, (bits >> 32) as u32]);
        immediate(File::Immediate64, words.collect(), 2)?
    } else {
        register(scanner, letters, depth)?
    };
    if is_absolute {
        scanner.expect("|")?;
        modifiers |= fields::ABSOLUTE.put(1);
    }
    while scanner.eat("{") {
        modifiers |= annotation(scanner)?;
    }
    let head = match modifiers {
        0 => vec![token],
        _ => vec![token | fields::EXTENDED.put(1), modifiers | fields::MODIFIER_EXTENSION],
    };
    Some([head, tail].concat())
}

fn annotation(scanner: &mut Scanner<'_>) -> Option<u32> {
    let modifier = match scanner.eat("nonuniform") {
        true => fields::NON_UNIFORM.put(1),
        false => scanner.field(fields::PRECISION)?,
    };
    if scanner.eat("as") {
        scanner.field(fields::PRECISION)?;
    }
    scanner.expect("}").map(|()| modifier)
}

fn immediate(file: File, words: Vec<u32>, scalar_words: usize) -> Option<(u32, Vec<u32>)> {
    let count = match words.len() {
        4 => FOUR_COMPONENTS,
        length if length == scalar_words => ONE_COMPONENT,
        _ => return None,
    };
    Some((fields::FILE.put(file as u32) | COMPONENT_COUNT.put(count), words))
}

pub(super) fn file(scanner: &mut Scanner<'_>) -> Option<File> {
    let names = File::ALL.iter().map(|file| match file.is_immediate() {
        true => fields::UNASSIGNED,
        false => file.name(),
    });
    Some(File::ALL[scanner.choice(names)?])
}

fn register(scanner: &mut Scanner<'_>, letters: Letters, depth: u32) -> Option<(u32, Vec<u32>)> {
    let file = file(scanner)?;
    let mut token = fields::FILE.put(file as u32);
    let mut words = Vec::new();
    if scanner.rest.starts_with(|character: char| character.is_ascii_digit()) {
        words.push(scanner.integer()?);
    }
    let mut count = words.len();
    // The last bracket after an interface is the call site, which is not part of the operand.
    let most = if file == File::Interface { 2 } else { 3 };
    while count < most && scanner.eat("[") {
        token |= fields::INDEX_FORM.nth(count).put(index(scanner, &mut words, depth)?);
        scanner.expect("]")?;
        count += 1;
    }
    token |= fields::INDEX_COUNT.put(count as u32);
    let components = if scanner.eat(".") { scanner.components() } else { Vec::new() };
    Some((token | selection(file, &components, letters)?, words))
}

/// Adds the words of an index, and gives its form.
fn index(scanner: &mut Scanner<'_>, words: &mut Vec<u32>, depth: u32) -> Option<u32> {
    let mut attempt = *scanner;
    if let Some(constant) = attempt.integer() {
        *scanner = attempt;
        words.push(constant);
        return Some(fields::INDEX_IMMEDIATE);
    }
    if depth == MAX_INDEX_DEPTH {
        return None;
    }
    let register = encode_nested(scanner, Letters::Swizzle, depth + 1)?;
    let constant = if scanner.eat("+") { scanner.integer()? } else { 0 };
    words.extend((constant != 0).then_some(constant).into_iter().chain(register));
    Some(if constant == 0 { fields::INDEX_RELATIVE } else { fields::INDEX_SUM })
}

fn selection(file: File, components: &[u32], letters: Letters) -> Option<u32> {
    let bits = match (components, letters) {
        ([], _) => return Some(COMPONENT_COUNT.put(is_scalar(file).into())),
        (_, Letters::Mask) => fields::MASK.put(mask_of(components)),
        (&[one], _) => SELECTION_MODE.put(fields::SELECT_MODE) | fields::COMPONENT.put(one),
        // A short swizzle repeats its last letter.
        (&[.., last], _) if components.len() <= 4 => {
            (0..4).fold(SELECTION_MODE.put(fields::SWIZZLE_MODE), |bits, lane| {
                bits | fields::COMPONENT.nth(lane).put(*components.get(lane).unwrap_or(&last))
            })
        }
        _ => return None,
    };
    Some(COMPONENT_COUNT.put(FOUR_COMPONENTS) | bits)
}

/// Whether a register with no letters has one component, and not none.
fn is_scalar(file: File) -> bool {
    use File::*;
    !file.is_bound()
        && !matches!(file, Null | Label | Stream | FunctionBody | Interface | Shared | Rasterizer)
}
