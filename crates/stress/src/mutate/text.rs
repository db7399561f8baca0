//! Edits to a listing that often leave it readable. They know no language.

use std::ops::Range;

use fastrand::Rng;

use super::{edge_number, edit_count};

/// `donor` is another listing, which lends lines and words.
pub fn mutate(listing: &str, donor: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = listing.lines().map(str::to_owned).collect();
    let (own, lent) = (statements(listing), statements(donor));
    for _ in 0..edit_count(random) {
        let mut pick = |statements| random.choice::<&Vec<_>>(statements).copied();
        let (Some((place, _)), Some((other, own_line)), Some((_, lent_line))) =
            (pick(&own), pick(&own), pick(&lent))
        else {
            break;
        };
        match random.u8(..12) {
            0 => lines[place].clear(),
            1 => lines.swap(place, other),
            2 => lines[place] += &format!("\n{own_line}"),
            3 => lines[place] += &format!("\n{lent_line}"),
            4 if random.bool() => rename(&mut lines[place], random),
            4..=6 => replace_number(&mut lines[place], random),
            7..=9 => replace_word(&mut lines[place], &own, random),
            _ => replace_word(&mut lines[place], &lent, random),
        }
    }
    lines.join("\n")
}

/// The lines that say something, with their numbers. The rows of a signature are comments that do.
fn statements(listing: &str) -> Vec<(usize, &str)> {
    let says_something = |line: &str| line.len() > 2 && !line.starts_with("attributes");
    listing.lines().enumerate().filter(|(_, line)| says_something(line)).collect()
}

fn runs(line: &str, belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in line.as_bytes().chunk_by(|&left, &right| belongs(left) == belongs(right)) {
        if belongs(run[0]) {
            runs.push(start..start + run.len());
        }
        start += run.len();
    }
    runs
}

fn words(line: &str) -> Vec<Range<usize>> {
    runs(line, |byte| byte.is_ascii_alphanumeric() || b"_%".contains(&byte))
}

/// Replaces the last quoted text, which is mostly a name, with one that means something elsewhere.
fn rename(line: &mut String, random: &mut Rng) {
    const NAMES: [&str; 12] =
        ["", "../../x", "fn", "a*/b", "//", "\u{1b}[2J", "\\0A", "main", "__x", "_", "v1", "vec4f"];
    let mut quotes = line.rmatch_indices('"').map(|(place, _)| place);
    if let (Some(end), Some(start)) = (quotes.next(), quotes.next()) {
        line.replace_range(start + 1..end, NAMES[random.usize(..NAMES.len())]);
    }
}

fn replace_number(line: &mut String, random: &mut Rng) {
    if let Some(number) = random.choice(runs(line, |byte| byte.is_ascii_digit())) {
        line.replace_range(number, &edge_number(random).to_string());
    }
}

/// Takes the word in the same position of a line with as many words, which is likely of the same kind.
fn replace_word(line: &mut String, source: &[(usize, &str)], random: &mut Rng) {
    const ATTEMPTS: usize = 32;
    let places = words(line);
    let Some(position) = random.choice(0..places.len()) else { return };
    for attempt in 1..=ATTEMPTS {
        let (_, other) = source[random.usize(..source.len())];
        let found = words(other);
        let word = match attempt {
            ATTEMPTS => random.choice(&found),
            _ => found.get(position).filter(|_| found.len() == places.len()),
        };
        let word = word.map(|word| &other[word.clone()]);
        if let Some(word) = word.filter(|&word| *word != line[places[position].clone()]) {
            return line.replace_range(places[position].clone(), word);
        }
    }
}
