//! What ties a key, and the options of an emission, to one analysis.

use sha2::{Digest as _, Sha256};
use shadelift_ir::{Error, Result};

use super::Analysis;
use crate::Options;

/// SHA-256, so that no guest can write two programs that share their keys.
pub(crate) type Digest = [u32; 8];

/// Takes lists of numbers, each with its length, so that different lists give different bytes.
struct Hasher(Sha256);

impl Hasher {
    fn wide(&mut self, numbers: impl ExactSizeIterator<Item = u64>) {
        self.0.update((numbers.len() as u64).to_le_bytes());
        numbers.for_each(|number| self.0.update(number.to_le_bytes()));
    }

    fn words(&mut self, words: &[u32]) {
        self.wide([words.len() as u64].into_iter());
        words.iter().for_each(|word| self.0.update(word.to_le_bytes()));
    }
}

impl Analysis {
    /// Of all in the program that its translation depends on. Keys store it, so no release may change it.
    #[inline]
    pub(crate) fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| self.compute_digest())
    }

    /// For an analysis whose keys go no further, and so need not be tied to it.
    #[doc(hidden)]
    pub fn without_digest(mut self) -> Self {
        self.digest = Digest::default().into();
        self
    }

    fn compute_digest(&self) -> Digest {
        let mut hasher = Hasher(Sha256::new());
        hasher.wide(self.name.bytes().map(u64::from));
        let inputs = self
            .kernel
            .map(|it| [it.scratch_descriptor, it.dispatch_packet, it.arguments, it.scratch_size]);
        let inputs = inputs.as_ref().map_or(&[][..], |inputs| inputs);
        hasher.wide(inputs.iter().map(|register| register.map_or(u64::MAX, u64::from)));
        hasher.wide(self.code.lines.iter().map(|line| line.position));
        hasher.words(&self.code.words);
        hasher.words(&self.findings.constants);
        let mut tables: Vec<_> =
            self.findings.tables.values().map(|it| (it.position, &it.words)).collect();
        tables.sort_unstable();
        tables.dedup();
        hasher.wide(tables.iter().map(|table| table.0));
        tables.iter().for_each(|table| hasher.words(table.1));
        for block in self.blocks.iter().filter(|block| !block.targets.is_empty()) {
            hasher.wide(block.targets.iter().copied());
        }
        let bytes = hasher.0.finalize();
        std::array::from_fn(|index| u32::from_be_bytes(bytes.as_chunks().0[index]))
    }

    /// Refuses an option that would have changed the analysis. One at its default says nothing.
    pub(crate) fn check_options(&self, common: &shadelift_ir::Options) -> Result<()> {
        let contradiction = |name: &str| {
            Error::malformed(format!(
                "`{name}` is not what the program was analysed with: analyse it again"
            ))
        };
        if common.entry.as_ref().is_some_and(|entry| *entry != self.name) {
            return Err(contradiction("entry"));
        }
        let Some(given) = common.rdna2.as_ref().filter(|given| **given != self.options) else {
            return Ok(());
        };
        let (own, default) = (&self.options, Options::default());
        let state_with = |options: &Options| {
            let mut state = self.state.clone();
            state.apply(options);
            state.stated = Default::default();
            state
        };
        macro_rules! check {
            (state: $($state:ident),*; others: $($other:ident),*) => {
                $(if given.$state != default.$state && given.$state != own.$state {
                    let mut changed = own.clone();
                    changed.$state.clone_from(&given.$state);
                    if state_with(&changed) != state_with(own) {
                        return Err(contradiction(stringify!($state)));
                    }
                })*
                $(if given.$other != default.$other && given.$other != own.$other {
                    return Err(contradiction(stringify!($other)));
                })*
            };
        }
        check! {
            state: target, wave_size, shader_registers, context_registers, stage, color_targets, topology,
                index_bytes, restart_index, offchip_bytes, rectangles_in_vertex_stage, vertex_attributes,
                lds_bytes, scratch_bytes, user_sgpr_count, workgroup_id_sgprs, wave_info_sgpr, float_mode,
                dx10_clamp, ieee_mode, vgpr_count, partial_workgroups;
            others: bind_buffers, run_time_descriptors, bake_user_data, table_entries, compare_in_shader,
                formatless_storage
        }
        Ok(())
    }
}
