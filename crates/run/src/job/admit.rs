//! What is asked of a job before anything is loaded for it.

use super::Job;
use crate::{Error, Result};

/// Of one draw, where a vertex is the least that an instance costs.
const MOST_INSTANCES: u32 = 1 << 24;

impl Job {
    pub(crate) fn admit(&self) -> Result<()> {
        refuse_repeats("overrides", &self.overrides)?;
        refuse_repeats("runtime_data", &self.runtime_data)?;
        if self.draw.as_ref().and_then(|draw| draw.instances) > Some(MOST_INSTANCES) {
            return Err(Error::Job(format!("a draw may have {MOST_INSTANCES} instances")));
        }
        self.check_memory()
    }

    /// A failed allocation would end the process, so this asks first for as much as the run will.
    fn check_memory(&self) -> Result<()> {
        /// The plan's, one in guest memory or on the way to a texture, the device's and the outcome's.
        const COPIES: usize = 4;
        let buffers = self.buffers.values().map(|buffer| &buffer.contents);
        let textures = self.textures.values().map(|texture| &texture.contents);
        let sizes = buffers.chain(textures).map(|contents| contents.size_hint(&self.folder));
        let bytes = sizes.fold(0, usize::saturating_add);
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(bytes.saturating_mul(COPIES)).map_err(|_| {
            Error::Job(format!("the job has {bytes} bytes, and memory is short of {COPIES} copies"))
        })?;
        std::hint::black_box(room);
        Ok(())
    }
}

fn refuse_repeats<K: PartialEq + serde::Serialize>(list: &str, pairs: &[(K, u32)]) -> Result<()> {
    for (position, (key, _)) in pairs.iter().enumerate() {
        if pairs[..position].iter().any(|(earlier, _)| earlier == key) {
            let key = serde_json::to_string(key).unwrap_or_default();
            return Err(Error::Job(format!("`{list}` has {key} twice")));
        }
    }
    Ok(())
}
