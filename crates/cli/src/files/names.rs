//! File names made from names in the input. They stay in their folder, on any file system.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Leaves room for a number and an extension within the usual 255 bytes.
const LONGEST_NAME: usize = 200;

/// What Windows takes for a device, also with a digit or an extension after it.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

pub fn file_name(name: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "-.[]".contains(character);
    let plain = name
        .chars()
        .take(LONGEST_NAME)
        .map(|character| if is_plain(character) { character } else { '_' });
    let mut name: String = plain.collect();
    let first_word = name.split('.').next().unwrap_or_default().to_lowercase();
    let is_device =
        DEVICES.contains(&first_word.trim_end_matches(|digit: char| digit.is_ascii_digit()));
    if is_device || first_word.is_empty() {
        name.insert(0, '_');
    }
    name
}

/// Appends `-2`, `-3` and so on to each path that repeats an earlier one, in upper or lower case.
pub fn make_distinct<'a>(paths: impl Iterator<Item = &'a mut PathBuf>) {
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut uses = HashMap::<String, usize>::new();
    for path in paths {
        let original = path.clone();
        while uses.contains_key(&key(path)) {
            let count = uses.entry(key(&original)).or_default();
            *count += 1;
            *path = with_suffix(&original, &format!("-{count}"));
        }
        uses.insert(key(path), 1);
    }
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_names_stay_in_their_folder() {
        let names = ["../../x", "", "a\n\u{1b}b", "NUL.x", "C:\\x", "t0[1]"].map(file_name);
        assert_eq!(names, ["_.._.._x", "_", "a__b", "_NUL.x", "C__x", "t0[1]"]);
    }

    #[test]
    fn repeats_get_numbers() {
        let mut paths = ["a", "a-2", "A", "a", "b/a"].map(PathBuf::from);
        make_distinct(paths.iter_mut());
        assert_eq!(paths, ["a", "a-2", "A-3", "a-4", "b/a"].map(PathBuf::from));
    }
}
