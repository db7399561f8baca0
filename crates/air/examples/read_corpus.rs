//! Prints or times the modules of AIR files: `read_corpus (print|time) FILE...`.

use shadelift_air::Library;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let prints = arguments.next().is_some_and(|mode| mode == "print");
    for path in arguments {
        let bytes = std::fs::read(&path)?;
        let start = std::time::Instant::now();
        let library = Library::parse(&bytes).map_err(|error| format!("{path}: {error}"))?;
        let listed = start.elapsed();
        for function in library.functions() {
            let module = library.module(function).map_err(|error| format!("{path}: {error}"))?;
            if prints {
                print!("{}", module.disassemble()?);
            }
        }
        if !prints {
            println!("{path}: listed in {listed:?}, read in {:?}", start.elapsed());
        }
    }
    Ok(())
}
