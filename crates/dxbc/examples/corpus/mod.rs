//! Finds the shaders of a corpus.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// The `.dxbc` files under the folder that the command line names, in order.
pub fn shaders() -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let root = env::args_os().nth(1).ok_or("give the corpus folder as the argument")?;
    let (mut folders, mut shaders) = (vec![PathBuf::from(root)], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "dxbc") {
                shaders.push(path);
            }
        }
    }
    if shaders.is_empty() {
        return Err("the folder has no .dxbc files".into());
    }
    shaders.sort();
    Ok(shaders)
}
