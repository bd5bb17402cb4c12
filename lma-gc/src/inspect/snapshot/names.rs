//! The names of types and fields in a snapshot, each kept once.

use core::fmt::{Display, Write};
use std::collections::{BTreeMap, HashMap};
use std::string::String;
use std::vec::Vec;

use lma_layout::oracle::short_name;

use super::format::EdgeType;
use crate::inspect::{Hold, Node};
use crate::types::Identity;

/// Past this many names, new ones lose their indices. A long list would take one for each element.
const MAX_INDEXED: usize = 1 << 16;

/// The end of a snapshot's strings.
pub(super) struct Names {
    /// How many strings come before these.
    first: usize,
    positions: HashMap<String, usize>,
    types: BTreeMap<Identity, usize>,
    path: String,
}

impl Names {
    #[inline]
    pub fn after(first: usize) -> Self {
        Self { first, positions: HashMap::new(), types: BTreeMap::new(), path: String::new() }
    }

    #[inline]
    pub fn of(&mut self, name: &str) -> usize {
        let next = self.first + self.positions.len();
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.into(), next);
            next
        })
    }

    #[inline]
    pub fn of_type(&mut self, node: Node) -> usize {
        self.types.get(&node.identity()).copied().unwrap_or_else(|| {
            let position = self.of(&short_name(node.type_name()));
            self.types.insert(node.identity(), position);
            position
        })
    }

    /// The type of the edge that lies at `path`, and its name or index.
    #[inline]
    pub fn of_edge(&mut self, hold: Hold, path: impl Display) -> (EdgeType, usize) {
        let mut text = core::mem::take(&mut self.path);
        text.clear();
        write!(text, "{path}").expect("a string takes anything");
        let index = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        let edge = match (hold, index) {
            (Hold::Weak, _) => (EdgeType::Weak, self.of_field(&mut text)),
            (_, Some(index)) => (EdgeType::Element, index),
            (_, None) => (EdgeType::Property, self.of_field(&mut text)),
        };
        self.path = text;
        edge
    }

    #[inline]
    fn of_field(&mut self, path: &mut String) -> usize {
        if path.starts_with('.') {
            path.remove(0);
        }
        if let Some(&position) = self.positions.get(path) {
            return position;
        }
        if self.positions.len() >= MAX_INDEXED {
            let mut in_brackets = false;
            path.retain(|c| {
                let is_index = in_brackets && c != ']';
                in_brackets = is_index || c == '[';
                !is_index
            });
        }
        self.of(if path.is_empty() { "self" } else { path })
    }

    #[inline]
    pub fn in_order(self) -> impl Iterator<Item = String> {
        let mut names: Vec<_> = self.positions.into_iter().collect();
        names.sort_unstable_by_key(|&(_, position)| position);
        names.into_iter().map(|(name, _)| name)
    }
}
