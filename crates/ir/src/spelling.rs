//! Offers the name that a misspelt one may have meant.

/// `; the nearest is ...`, to end a message with, or nothing if there is no candidate.
pub fn offer_nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    /// Of a name that is compared, and the steps of all comparisons: both come from the input.
    const LONGEST: usize = 256;
    const MOST_STEPS: usize = 1 << 26;
    let lower = |name: &str| name.bytes().take(LONGEST).map(|it| it.to_ascii_lowercase()).collect();
    let (wanted, mut steps): (Vec<u8>, usize) = (lower(wanted), 0);
    let distances = candidates.into_iter().filter(|name| !name.is_empty()).map_while(|name| {
        let candidate: Vec<u8> = lower(name);
        steps += wanted.len() * candidate.len();
        (steps < MOST_STEPS).then(|| (distance(&wanted, &candidate), name))
    });
    let nearest = distances.min_by_key(|&(distance, _)| distance);
    nearest.map_or_else(String::new, |(_, name)| format!("; the nearest is `{name}`"))
}

/// Levenshtein's.
fn distance(first: &[u8], second: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=second.len()).collect();
    for (done, left) in first.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (at, right) in second.iter().enumerate() {
            let least = (diagonal + usize::from(left != right)).min(row[at].min(row[at + 1]) + 1);
            diagonal = std::mem::replace(&mut row[at + 1], least);
        }
    }
    row[second.len()]
}
