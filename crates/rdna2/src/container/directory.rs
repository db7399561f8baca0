//! Finds the kernels of one code object after another, and reads its symbols and metadata only once.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::{Kept, Result};

use super::bytes::Bytes;
use super::elf::Elf;
use super::{Program, choose, code_object, programs};

/// Each kernel by its name: all but the bytes, and where its code lies.
type Kernels = FxHashMap<Box<str>, (Program<'static>, Range<usize>)>;

#[derive(Default)]
pub struct Directory {
    pub kept: Kept<Kernels>,
}

impl Directory {
    /// As [`super::find_program`].
    pub fn find<'a>(
        &mut self,
        file: &'a [u8],
        options: &shadelift_ir::Options,
    ) -> Result<Program<'a>> {
        let known = self.kept.get(file);
        let is_known = known.is_some();
        if let Some((kernel, code)) = known.and_then(|it| it.get(options.entry.as_deref()?)) {
            let image = code_object::image(&Elf::read(Bytes::new(file))?)?;
            let code = Bytes { data: &file[code.clone()], start: code.start };
            let program = Program { code, image: Some(image), ..kernel.clone() };
            return program.with_back_from(&crate::own_options(options));
        }
        let programs = programs(file)?;
        if programs.len() > 1 && !is_known {
            self.kept.keep(file, programs.iter().filter_map(without_bytes).collect());
        }
        choose(programs, options)
    }
}

/// A program without its bytes, and where its code is in the file.
type Bare = (Program<'static>, Range<usize>);

fn without_bytes(program: &Program) -> Option<(Box<str>, Bare)> {
    let Program { kind, code, entry, code_offset, default_threads, kernel, .. } = *program;
    let (name, state) = (program.name()?, program.state.clone());
    let bare = Program {
        name: Some(name.to_owned().into()),
        code: Bytes::new(&[]),
        back: None,
        image: None,
        kind,
        entry,
        code_offset,
        state,
        default_threads,
        kernel,
    };
    Some((name.into(), (bare, code.start..code.start + code.data.len())))
}
