//! The table of opcodes in the documentation.

use std::fmt::Write;

use super::{FAMILIES, Meaning, Opcode};

/// The page `docs/rdna2-opcodes.md`, which a test keeps up to date.
#[doc(hidden)]
pub fn opcode_table() -> String {
    let rows = || FAMILIES.iter().flat_map(|(_, rows)| rows.iter());
    let refused = rows().filter(|row| !row.meaning.is_translated()).count();
    let mut page = format!(
        "# RDNA2 opcodes\n\n\
         Of {} mnemonics, {} are translated and {refused} are refused.\n\
         The VOP3 spellings of VOP1, VOP2, VOPC and VINTRP opcodes are not listed again. [RDNA2](rdna2.md) describes the translation.\n\n\
         This page is made from the opcode table: `UPDATE_DOCS=1 cargo test -p shadelift-rdna2 opcode_page`.\n",
        rows().count(),
        rows().count() - refused,
    );
    for (family, rows) in FAMILIES {
        let title = format!("{family:?}").to_uppercase();
        // Writing to a string cannot fail.
        _ = write!(
            page,
            "\n## {title}\n\n| Number | Mnemonic | Only on | Status |\n|---|---|---|---|\n"
        );
        for row in rows {
            let only = row.only.map(|target| target.to_string()).unwrap_or_default();
            _ = writeln!(
                page,
                "| {:#04x} | `{}` | {only} | {} |",
                row.number,
                row.name,
                status(row)
            );
        }
    }
    page
}

fn status(row: &Opcode) -> String {
    match row.meaning {
        Meaning::Refused(refusal) => format!("refused: {}", refusal.reason()),
        Meaning::Nothing => "translated: it changes no result".to_owned(),
        _ => "translated".to_owned(),
    }
}
