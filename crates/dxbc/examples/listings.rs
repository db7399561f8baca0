//! Checks the disassembler and the assembler on a corpus folder.
//!
//! Each `.dxbc` file that has an `.asm` listing from Microsoft's compiler beside it must disassemble
//! to the same instructions, spacing and the spelling of numbers aside. Every file must also
//! disassemble, assemble and disassemble again to the same instructions and signatures.

mod corpus;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use shadelift_dxbc::{assemble, disassemble};
use shadelift_ir::Options;

/// What version 10 of Microsoft's compiler prints and version 9 may leave out, and what it leaves.
const OLDER_SPELLINGS: [(&str, &str); 3] =
    [("_aoffimmi", ""), ("discard_nz", "discard"), ("_sgv constant", "_sgv")];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let shaders = corpus::shaders()?;
    let (mut listings, mut agreeing, mut older, mut round_trips) = (0, 0, 0, 0);
    for path in &shaders {
        let ours = disassemble(&fs::read(path)?, &Options::default())
            .map(|listing| listing.text)
            .map_err(|error| format!("{path:?}: {error}"))?;
        round_trips += report(path, round_trip(&ours));
        let listing = path.with_extension("asm");
        if listing.exists() {
            listings += 1;
            let theirs = String::from_utf8_lossy(&fs::read(listing)?).into_owned();
            if theirs.contains("Shader Compiler 9.") && agrees_in_older_spelling(&ours, &theirs) {
                older += 1;
            } else {
                agreeing += report(path, compare(&ours, &theirs));
            }
        }
    }
    println!("{agreeing} of {listings} listings agree, and {older} more in an older spelling");
    println!("{round_trips} of {} shaders survive the assembler", shaders.len());
    let passed = listings > 0 && agreeing + older == listings && round_trips == shaders.len();
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a failure, and gives the number of passes.
fn report(path: &Path, outcome: Result<(), Box<dyn Error>>) -> usize {
    outcome.inspect_err(|error| println!("{}: {error}", path.display())).is_ok().into()
}

fn round_trip(listing: &str) -> Result<(), Box<dyn Error>> {
    let again = disassemble(&assemble(listing)?, &Options::default())?.text;
    // The assembler writes no names, features or classes, which are the other comments.
    let mut original = listing.lines();
    match again.lines().find(|line| !original.any(|other| other == *line)) {
        Some(line) => Err(format!("`{line}` is new after assembly").into()),
        None if instructions(listing) != instructions(&again) => Err("assembly loses lines".into()),
        None => Ok(()),
    }
}

fn compare(ours: &str, theirs: &str) -> Result<(), Box<dyn Error>> {
    let (ours, theirs) = (instructions(ours), instructions(theirs));
    if let Some((ours, theirs)) = ours.iter().zip(&theirs).find(|(a, b)| !same_line(a, b)) {
        return Err(format!("we print `{ours}` for `{theirs}`").into());
    }
    if ours.len() != theirs.len() {
        return Err(format!("we print {} lines for {}", ours.len(), theirs.len()).into());
    }
    Ok(())
}

fn agrees_in_older_spelling(ours: &str, theirs: &str) -> bool {
    let respelled = OLDER_SPELLINGS.iter().map(|(newer, older)| ours.replace(newer, older));
    respelled.filter(|older| older != ours).any(|older| compare(&older, theirs).is_ok())
}

/// The lines from the profile on. This leaves out the shader model 2 code that may come first.
fn instructions(listing: &str) -> Vec<&str> {
    let is_profile = |line: &str| line.get(1..4).is_some_and(|part| matches!(part, "s_4" | "s_5"));
    let lines = listing.lines().map(|line| line.split("//").next().unwrap_or_default());
    let lines =
        lines.map(|line| line.trim_matches([' ', '\t', '\0'])).filter(|line| !line.is_empty());
    lines.skip_while(|line| !is_profile(line)).collect()
}

fn same_line(ours: &str, theirs: &str) -> bool {
    let (ours, theirs) = (pieces(ours), pieces(theirs));
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same_piece(a, b))
}

/// The words and the brackets of a line.
fn pieces(line: &str) -> Vec<&str> {
    const BRACKETS: [char; 4] = ['(', ')', '{', '}'];
    let words = line.split([' ', ',']).flat_map(|word| word.split_inclusive(BRACKETS));
    let pieces = words.flat_map(|word| {
        <[&str; 2]>::from(word.split_at(word.find(BRACKETS).unwrap_or(word.len())))
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

fn same_piece(ours: &str, theirs: &str) -> bool {
    /// Microsoft prints six decimal places.
    const PRINTED_ERROR: f64 = 0.500_001e-6;
    // Older compilers declare `cb0` and newer ones `CB0`.
    if ours == theirs || ours.starts_with("cb") && ours.to_uppercase() == theirs {
        return true;
    }
    let Some(our_bits) = bits(ours) else { return false };
    let is_rounded =
        |printed: f64| (f64::from(f32::from_bits(our_bits)) - printed).abs() <= PRINTED_ERROR;
    bits(theirs) == Some(our_bits) || theirs.contains('.') && theirs.parse().is_ok_and(is_rounded)
}

fn bits(literal: &str) -> Option<u32> {
    match (literal.strip_prefix("0x"), literal.parse::<i64>()) {
        (Some(digits), _) => u32::from_str_radix(digits, 16).ok(),
        (None, Ok(integer)) => Some(integer as u32),
        (None, Err(_)) => literal.parse().ok().map(f32::to_bits),
    }
}
