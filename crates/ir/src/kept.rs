//! What a front end has read of a file with many entry points, kept so that each does not read it again.

use std::sync::Arc;

/// A value that belongs to one file, and is given only for a file with the same bytes.
pub struct Kept<T> {
    last: Option<(Arc<Vec<u8>>, T)>,
    offered: Option<Arc<Vec<u8>>>,
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { last: None, offered: None }
    }
}

impl<T> Kept<T> {
    /// Says that the next file may be this one. It can then be kept with no copy and, as nothing can change it,
    /// be known by its address.
    pub fn offer(&mut self, file: &Arc<Vec<u8>>) {
        self.offered = Some(Arc::clone(file));
    }

    /// What was kept of another file is dropped.
    pub fn get(&mut self, file: &[u8]) -> Option<&mut T> {
        self.last.take_if(|(own, _)| !std::ptr::eq(own.as_slice(), file) && **own != file);
        self.last.as_mut().map(|(_, value)| value)
    }

    pub fn keep(&mut self, file: &[u8], value: T) -> &mut T {
        let offered = self.offered.take().filter(|own| std::ptr::eq(own.as_slice(), file));
        &mut self.last.insert((offered.unwrap_or_else(|| Arc::new(file.to_vec())), value)).1
    }
}
