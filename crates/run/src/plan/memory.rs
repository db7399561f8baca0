//! The job's contents, as blocks.

use std::collections::BTreeMap;

use shadelift::reflection::Format;
use shadelift_ir::interpret::Image;

use super::guest_images::GuestView;
use super::{Block, Region, Relocation, Span};
use crate::job::to_bytes;
use crate::{Error, Job, Result};

pub(super) const WORD: usize = size_of::<u32>();

/// A buffer, counter or texture of the job.
#[derive(Clone)]
pub(super) struct Item {
    pub span: Span,
    /// Where its contents are afterwards.
    pub result: Span,
    pub address: Option<u64>,
    pub format: Option<Format>,
    pub image: Option<Image>,
}

impl Item {
    fn new(span: Span) -> Self {
        Self { result: span.clone(), span, address: None, format: None, image: None }
    }

    pub fn texture(span: Span, image: Image) -> Self {
        Self { format: Some(image.format), image: Some(image), ..Self::new(span) }
    }
}

#[derive(Default)]
pub(super) struct Memory {
    pub blocks: Vec<Block>,
    pub items: BTreeMap<String, Item>,
    pub relocations: Vec<Relocation>,
    pub regions: Vec<Region>,
    pub views: Vec<GuestView>,
    /// The one block that all regions lie in, where a shader needs that.
    pub pool: Option<usize>,
    /// The job's own pass is bound, so a texture may now get a second use.
    pub is_transferring: bool,
}

/// Splits `t0[3]` into its array and index.
pub(super) fn split_element(name: &str) -> Option<(&str, u32)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok()?))
}

pub(super) fn counter_name(buffer: &str) -> String {
    match split_element(buffer) {
        Some((array, index)) => format!("{array}_counter[{index}]"),
        None => format!("{buffer}_counter"),
    }
}

impl Memory {
    pub fn load(job: &Job) -> Result<Self> {
        let mut memory = Self::default();
        for (name, buffer) in &job.buffers {
            let item = memory.add_item(name, buffer.contents.load(name, &job.folder)?)?;
            (item.address, item.format) = (buffer.address, buffer.format);
            if let Some(counter) = buffer.counter {
                memory.add_item(&counter_name(name), to_bytes(&[counter]))?;
            }
        }
        for (name, texture) in &job.textures {
            let (image, bytes) = (texture.image(name)?, texture.contents.load(name, &job.folder)?);
            if bytes.len() != image.bytes() {
                let (given, needed) = (bytes.len(), image.bytes());
                return Err(Error::Job(format!(
                    "`{name}` has {given} bytes, but its format and size make {needed}"
                )));
            }
            let item = memory.add_item(name, bytes)?;
            (item.image, item.format) = (Some(image), Some(image.format));
        }
        Ok(memory)
    }

    pub fn add_item(&mut self, name: &str, bytes: Vec<u8>) -> Result<&mut Item> {
        if self.items.contains_key(name) {
            return Err(Error::Job(format!("the job has `{name}` twice")));
        }
        let item = Item::new(self.add(bytes));
        Ok(self.items.entry(name.to_owned()).or_insert(item))
    }

    /// Adds a block, and gives the span of `bytes` in it.
    pub fn add(&mut self, mut bytes: Vec<u8>) -> Span {
        let range = 0..bytes.len();
        bytes.resize(bytes.len().max(1).next_multiple_of(WORD), 0);
        self.blocks.push(Block { bytes, texture: None });
        Span { block: self.blocks.len() - 1, range }
    }

    pub fn bytes(&self, span: &Span) -> &[u8] {
        &self.blocks[span.block].bytes[span.range.clone()]
    }
}
