//! Finds a heap's schemas by name. It is a tree linked through them, so it needs no memory.

use core::cell::Cell;
use core::hash::{BuildHasher, BuildHasherDefault};
use std::hash::DefaultHasher;

use super::object::Type;
use crate::types::Schema;

/// Each bit of a name's hash chooses a branch, which keeps the tree balanced.
#[derive(Default)]
pub(super) struct NameIndex(Cell<Type>);

impl NameIndex {
    /// The link that leads to the schema of that name, or else the empty one that would.
    fn link(&self, name: &str) -> &Cell<Type> {
        let (mut link, mut path) =
            (&self.0, BuildHasherDefault::<DefaultHasher>::new().hash_one(name));
        while let Some(other) = link.get().filter(|other| other.name != name) {
            (link, path) = (&other.branches[path as usize % 2], path.rotate_right(1));
        }
        link
    }

    pub fn get(&self, name: &str) -> Type {
        self.link(name).get()
    }

    /// No other schema may have its name.
    pub fn insert(&mut self, schema: &'static Schema) {
        self.link(schema.name).set(Some(schema));
    }
}
