//! File names made from names in the input. They stay in their folder, on any file system.

use std::collections::{HashMap, HashSet};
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

/// Extensions of compiled shaders, and of the files that lie beside them.
const COMPILED: &str =
    "air bc cs cso co ds dso dxbc dxc fxc fxo gs gso hs hsaco hso ir ll metallib ps pso sb vs vso";
const COMPANIONS: &str = "asm c cl comp cpp cu frag fx geom glsl h hip hlsl hlsli json lst md metal pdb png s \
    spv tesc tese txt vert wgsl";

/// Where the outputs of one file go, without their extension.
pub struct Stem {
    /// For its only entry point.
    pub file: PathBuf,
    /// For several.
    pub folder: PathBuf,
}

/// The stem of each path, told from the paths alone, so that none depends on what another file holds.
///
/// A file loses its extension, unless another that is as likely to be a shader would then have the same
/// name: `a.pso` and `a.vso` give `a.pso` and `a.vso`, while `a.pso` beside `a.hlsl` gives `a`.
pub fn stems(paths: &[&Path], reads_raw_code: bool) -> Vec<Stem> {
    let likelihood = |path: &Path| {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_among = |list: &str| list.split(' ').any(|known| known == extension);
        let is_compiled = is_among(COMPILED) || reads_raw_code && extension == "bin";
        usize::from(is_compiled) + usize::from(!is_among(COMPANIONS))
    };
    let (mut namesakes, mut folders) = (HashMap::<_, [usize; 3]>::new(), HashSet::new());
    for &path in paths {
        namesakes.entry(key(&path.with_extension(""))).or_default()[likelihood(path)] += 1;
        folders.extend(path.ancestors().skip(1).filter(|_| likelihood(path) > 0).map(key));
    }
    let stem = |&path: &&Path| {
        let bare = path.with_extension("");
        let rivals: usize = namesakes[&key(&bare)][likelihood(path)..].iter().sum();
        if rivals > 1 { path.to_owned() } else { bare }
    };
    let mut stems: Vec<_> = paths.iter().map(stem).collect();
    let mut likely_first: Vec<_> = paths.iter().zip(&mut stems).collect();
    likely_first.sort_by_cached_key(|(path, _)| std::cmp::Reverse(likelihood(path)));
    make_distinct(likely_first.into_iter().map(|(_, stem)| stem));
    let with_folder = |(file, &path): (PathBuf, &&Path)| {
        let folder = if folders.contains(&key(&file)) { path.to_owned() } else { file.clone() };
        Stem { file, folder }
    };
    stems.into_iter().zip(paths).map(with_folder).collect()
}

fn key(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// Appends `-2`, `-3` and so on to each path that repeats an earlier one, in upper or lower case.
pub fn make_distinct<'a>(paths: impl Iterator<Item = &'a mut PathBuf>) {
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
    fn only_rivals_keep_their_extensions() {
        let paths = [
            "a.pso", "A.vso", "b.dxbc", "b.hlsl", "b.data", "c.x", "c.y", "d.air", "d/e", "f.ll",
            "f.ll",
        ];
        let stems = stems(&paths.map(Path::new), false);
        let files: Vec<_> = stems.iter().map(|stem| stem.file.to_str().unwrap()).collect();
        assert_eq!(
            files,
            ["a.pso", "A.vso", "b", "b.hlsl", "b.data", "c.x", "c.y", "d", "d/e", "f.ll", "f.ll-2"]
        );
        assert_eq!([&stems[2].folder, &stems[7].folder], ["b", "d.air"].map(Path::new));
    }

    #[test]
    fn repeats_get_numbers() {
        let mut paths = ["a", "a-2", "A", "a", "b/a"].map(PathBuf::from);
        make_distinct(paths.iter_mut());
        assert_eq!(paths, ["a", "a-2", "A-3", "a-4", "b/a"].map(PathBuf::from));
    }
}
