//! Packs modules into a Metal library. The command line's tests use it too.

/// A `.metallib` of kernels. Old ones leave out the length of each module.
pub fn library(functions: &[(&str, &[u8])], has_lengths: bool) -> Vec<u8> {
    let tag = |name: &str, body: &[u8]| {
        [name.as_bytes(), &(body.len() as u16).to_le_bytes(), body].concat()
    };
    let (mut list, mut modules) = ((functions.len() as u32).to_le_bytes().to_vec(), Vec::new());
    for (name, module) in functions {
        let offsets = [0, 0, modules.len() as u64].map(u64::to_le_bytes).concat();
        let length =
            tag(if has_lengths { "MDSZ" } else { "XXXX" }, &(module.len() as u64).to_le_bytes());
        let record = [
            tag("NAME", format!("{name}\0").as_bytes()),
            tag("TYPE", &[2]),
            tag("OFFT", &offsets),
            length,
            b"ENDT".to_vec(),
        ]
        .concat();
        list.extend((record.len() as u32 + 4).to_le_bytes().into_iter().chain(record));
        modules.extend_from_slice(module);
    }
    let sections = [88, list.len() - 4, 0, 0, 0, 0, 88 + list.len(), modules.len()];
    [
        b"MTLB".to_vec(),
        vec![0; 12],
        ((88 + list.len() + modules.len()) as u64).to_le_bytes().to_vec(),
        sections.map(|number| (number as u64).to_le_bytes()).concat(),
        list,
        modules,
    ]
    .concat()
}
