//! Decides which types a header describes, in which order and under which names.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ops::Index;

use super::error::{HeaderError, Obstacle, Unrepresentable};
use super::names::{Scope, Style, words};
use crate::graph::{self, Edge, Role};
use crate::short_name::short_name;
use crate::validate::valid_types;
use crate::{Descriptor, Shape};

/// A type that has a table.
pub(super) struct Item {
    pub(super) ty: &'static Descriptor,
    /// The words that its identifiers start with.
    pub(super) stem: String,
    /// The C type of an unsplit value. It is not defined if that has no bytes or never occurs.
    pub(super) typedef: String,
    /// The function that gives the table of a heap object.
    pub(super) table: String,
    /// That for an unsplit value, if the type is split and also lies within another.
    pub(super) unsplit_table: Option<String>,
    /// Why the type is opaque, if it is.
    pub(super) opaque: Option<Unrepresentable>,
}

/// The contents of a header.
pub(super) struct Plan {
    /// Each comes after those that lie within it.
    pub(super) items: Vec<Item>,
    positions: BTreeMap<TypeId, usize>,
    with_slots: BTreeSet<TypeId>,
}

impl Plan {
    #[inline]
    pub(super) fn new(
        prefix: &str,
        roots: &[&'static Descriptor],
        scope: &mut Scope,
    ) -> Result<Self, HeaderError> {
        let types = valid_types(roots)?;
        let mut opaque = unrepresentable(&types);
        if let Some(refusal) = roots.iter().find_map(|root| opaque.remove(&root.id)) {
            return Err(HeaderError::Unrepresentable(refusal));
        }

        let edges =
            |ty: &Descriptor| if opaque.contains_key(&ty.id) { Vec::new() } else { visible(ty) };
        let mut tabled: BTreeSet<_> = roots.iter().map(|root| root.id).collect();
        let mut embedded = BTreeSet::new();
        for Edge { role, ty } in graph::reach(roots, edges).flat_map(edges) {
            if matches!(role, Role::Target) {
                tabled.insert(ty.id);
            } else if matches!(ty.shape, Shape::Struct(_) | Shape::Enum(_)) {
                tabled.insert(ty.id);
                embedded.insert(ty.id);
            }
        }

        let with_slots = with_slots(&types);
        let types: Vec<_> = types.into_iter().filter(|ty| tabled.contains(&ty.id)).collect();
        let positions = types.iter().map(|ty| ty.id).zip(0..).collect();
        let items = types.iter().zip(stems(&types)).map(|(&ty, stem)| {
            let (stem, typedef) = scope.claim_type(&format!("{prefix}_{stem}"));
            Item {
                ty,
                typedef,
                table: scope.claim(Style::Function, &format!("{stem}_table")),
                unsplit_table: (ty.is_split() && embedded.contains(&ty.id))
                    .then(|| scope.claim(Style::Function, &format!("{stem}_unsplit_table"))),
                opaque: opaque.remove(&ty.id),
                stem,
            }
        });
        Ok(Self { items: items.collect(), positions, with_slots })
    }

    /// Whether a reference slot lies within a value of `ty`.
    #[inline]
    pub(super) fn has_slots(&self, ty: &Descriptor) -> bool {
        self.with_slots.contains(&ty.id)
    }
}

impl Index<&Descriptor> for Plan {
    type Output = Item;

    #[inline]
    fn index(&self, ty: &Descriptor) -> &Item {
        &self.items[self.positions[&ty.id]]
    }
}

/// The mentions of other types that show in C, which has no values without bytes.
#[inline]
fn visible(ty: &Descriptor) -> Vec<Edge> {
    let mut edges = graph::linked(ty);
    let has_bytes = |part: &Descriptor| ty.layout.size() > 0 && part.layout.size() > 0;
    edges.retain(|edge| matches!(edge.role, Role::Target) || has_bytes(edge.ty));
    edges
}

/// Those of `types`, which come after their parts, that have a reference slot within them.
#[inline]
fn with_slots(types: &[&'static Descriptor]) -> BTreeSet<TypeId> {
    let mut found = BTreeSet::new();
    for ty in types.iter().filter(|ty| ty.layout.size() > 0) {
        let in_part = graph::inline(ty).iter().any(|part| found.contains(&part.ty.id));
        if in_part || matches!(ty.shape, Shape::Reference(_)) {
            found.insert(ty.id);
        }
    }
    found
}

/// Those of `types`, which come after their parts, that C cannot represent.
#[inline]
fn unrepresentable(types: &[&'static Descriptor]) -> BTreeMap<TypeId, Unrepresentable> {
    let mut found = BTreeMap::<_, Unrepresentable>::new();
    for ty in types {
        let name = (ty.name)();
        let own = |obstacle| Unrepresentable { ty: name, field: None, culprit: name, obstacle };
        let inherited = |part: &Edge| {
            let inner = found.get(&part.ty.id)?;
            let steps = part.role.field().into_iter().chain(inner.field.clone());
            let field = steps.reduce(|outer, inner| format!("{outer}.{inner}"));
            Some(Unrepresentable { ty: name, field, ..*inner })
        };
        let why = obstacle(ty).map(own).or_else(|| graph::inline(ty).iter().find_map(inherited));
        found.extend(why.map(|why| (ty.id, why)));
    }
    found
}

/// What keeps C from representing `ty`, whatever its parts are.
#[inline]
fn obstacle(ty: &Descriptor) -> Option<Obstacle> {
    match &ty.shape {
        Shape::Opaque => Some(Obstacle::Opaque),
        Shape::Sequence(_) => Some(Obstacle::Sequence),
        Shape::Custom(_) => Some(Obstacle::Custom),
        Shape::Enum(choice) => match choice.tag {
            None => Some(Obstacle::Untagged),
            Some(tag) => ((tag.ty)().layout.size() > size_of::<u64>()).then_some(Obstacle::WideTag),
        },
        Shape::Scalar(_)
        | Shape::Reference(_)
        | Shape::Struct(_)
        | Shape::Array { .. }
        | Shape::Slice { .. } => None,
    }
}

/// The words for each of `types`. If short names clash, all of those types take their full names,
/// so that C code written for one cannot quietly get another.
#[inline]
fn stems(types: &[&'static Descriptor]) -> Vec<String> {
    let short: Vec<_> = types.iter().map(|ty| stem(ty, &short_name((ty.name)()))).collect();
    let mut uses = BTreeMap::<_, usize>::new();
    short.iter().for_each(|stem| *uses.entry(stem).or_default() += 1);
    let stems = types.iter().zip(&short);
    stems
        .map(|(ty, short)| if uses[short] == 1 { short.clone() } else { stem(ty, (ty.name)()) })
        .collect()
}

/// The words of `name`, after one for its brackets if it starts with any.
#[inline]
fn stem(ty: &Descriptor, name: &str) -> String {
    let kind = match (name.chars().next(), &ty.shape) {
        (Some('('), _) => "tuple",
        (Some('['), Shape::Slice { .. }) => "slice",
        (Some('['), _) => "array",
        _ => "",
    };
    words(&format!("{kind} {name}"))
}
