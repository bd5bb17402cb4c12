//! Numbers the objects of a heap without gaps, in two bits for each slot.

use alloc::vec::Vec;

use super::{Node, Walk};
use crate::bits::{WORD, count};

/// Gives each object its place in [`Walk::nodes`].
pub(super) struct Numbering {
    /// For each page number, where its words start.
    pages: Vec<usize>,
    words: Vec<Word>,
    pub len: usize,
}

#[derive(Clone, Copy)]
struct Word {
    /// The number of its first object.
    first: usize,
    objects: u64,
}

impl Numbering {
    #[inline]
    pub fn of(walk: &Walk<'_>) -> Self {
        let (mut pages, mut words, mut len) = (Vec::new(), Vec::new(), 0);
        for Node { handle, found } in walk.nodes() {
            pages.resize(handle.page() + 1, words.len());
            let word = pages[handle.page()] + found.position / WORD;
            words.resize(word + 1, Word { first: len, objects: 0 });
            words[word].objects |= 1 << (found.position % WORD);
            len += 1;
        }
        Self { pages, words, len }
    }

    #[inline]
    pub fn number(&self, Node { handle, found }: Node) -> usize {
        let word = self.words[self.pages[handle.page()] + found.position / WORD];
        word.first + count(word.objects & !(u64::MAX << (found.position % WORD)))
    }
}
