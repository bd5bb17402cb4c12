//! Why an object is alive: a breadth-first search from the origins.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use lma_layout::oracle::ScanError;

use super::numbering::Numbering;
use super::{Edge, Hold, Node, Origin, Origins, Walk};
use crate::directory::Life;
use crate::gc::RawHandle;
use crate::{AnyGc, Error};

/// How many hops are printed at each end of a long path.
const SHOWN: usize = 16;

/// What [`Heap::why_alive`](crate::Heap::why_alive) gives: a shortest path to an object, if there
/// is one.
///
/// It prints a line for each hop. The middle of a long path is left out, unless the format is
/// `{:#}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retention {
    origin: Option<Origin>,
    hops: Vec<Hop>,
    subject: String,
}

/// One reference on a path, and the object to which it leads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// Where the reference lies in the object before, such as `.slots[3].Env.0`. It is empty for
    /// the first hop, and where that object is nothing but a handle.
    pub field: String,
    /// For the value of an ephemeron or a weak map, the key. Something else keeps that alive.
    pub key: Option<AnyGc>,
    /// The object.
    pub object: AnyGc,
    /// Its type, as [`type_name`](core::any::type_name) spells it.
    pub type_name: &'static str,
    description: String,
}

impl Retention {
    /// Where the path starts, or `None` if nothing leads to the object.
    #[inline]
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    /// The path, which ends at the object. It is empty if nothing leads there.
    #[inline]
    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    #[inline]
    pub(crate) fn find(walk: &Walk<'_>, origins: &Origins, subject: Node) -> Result<Self, Error> {
        let mut search = Search::new(walk, origins);
        let (origin, hops) =
            if search.run(subject)? { search.retrace(subject) } else { (None, Vec::new()) };
        Ok(Self { origin, hops, subject: walk.describe(subject) })
    }
}

impl fmt::Display for Retention {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(origin), [first, rest @ ..]) = (self.origin, &*self.hops) else {
            return write!(
                f,
                "nothing leads to {}: a full collection will find it dead",
                self.subject
            );
        };
        let lines = |f: &mut fmt::Formatter<'_>, hops: &[Hop]| {
            hops.iter().try_for_each(|Hop { field, description, .. }| {
                let gap = if field.is_empty() { "" } else { " " };
                write!(f, "\n  {field}{gap}-> {description}")
            })
        };
        write!(f, "{origin} -> {}", first.description)?;
        if f.alternate() || rest.len() <= 3 * SHOWN {
            return lines(f, rest);
        }
        lines(f, &rest[..SHOWN])?;
        write!(f, "\n  <{} more>", rest.len() - 2 * SHOWN)?;
        lines(f, &rest[rest.len() - SHOWN..])
    }
}

/// An edge and the object that holds it, unless an origin does.
type Arrival = (Option<AnyGc>, Edge);

/// An ephemeron's value is reached only after its key, so no answer rests on itself.
struct Search<'a> {
    walk: &'a Walk<'a>,
    origins: &'a Origins,
    numbering: Numbering,
    /// The holder through which each object was reached. One that an origin holds has itself.
    holders: Vec<Option<AnyGc>>,
    /// The key of each object that was reached as an ephemeron's value.
    keys: BTreeMap<RawHandle, RawHandle>,
    /// The ephemerons that wait for each key.
    waiting: BTreeMap<RawHandle, Vec<Arrival>>,
    unscanned: VecDeque<RawHandle>,
}

impl<'a> Search<'a> {
    #[inline]
    fn new(walk: &'a Walk<'a>, origins: &'a Origins) -> Self {
        let numbering = Numbering::of(walk);
        Self {
            walk,
            origins,
            holders: vec![None; numbering.len],
            numbering,
            keys: BTreeMap::new(),
            waiting: BTreeMap::new(),
            unscanned: VecDeque::new(),
        }
    }

    #[inline]
    fn holder_of(&self, node: Node) -> Option<AnyGc> {
        self.holders[self.numbering.number(node)]
    }

    /// Tells whether anything leads to `subject`. Fails if the answer may lie in what cannot be
    /// read.
    #[inline]
    fn run(&mut self, subject: Node) -> Result<bool, Error> {
        let (walk, origins) = (self.walk, self.origins);
        let mut unreadable = origins.unreadable;
        for edge in Origin::ALL.into_iter().flat_map(|origin| origins.edges(origin)) {
            self.arrive((None, edge));
        }
        while self.holder_of(subject).is_none() {
            let Some(holder) = self.unscanned.pop_front().and_then(|handle| walk.node(handle))
            else {
                return unreadable.map_or(Ok(false), Err);
            };
            let scanned =
                walk.edges(holder, |edge, _| self.arrive((Some(gc(holder.handle)), edge)));
            if let Err(ScanError::Locked { ty, .. } | ScanError::TooDeep { ty, .. }) = scanned {
                unreadable = Some(Error::Unreadable { type_name: ty });
            }
        }
        Ok(true)
    }

    /// Follows an edge, and then the ephemerons that have waited for what it reaches.
    #[inline]
    fn arrive(&mut self, first: Arrival) {
        let (mut next, mut released) = (Some(first), Vec::new());
        while let Some(arrival) = next {
            if self.reach(arrival) {
                released.extend(self.waiting.remove(&arrival.1.target).unwrap_or_default());
            }
            next = released.pop();
        }
    }

    /// Tells whether this edge is the first to reach its target.
    #[inline]
    fn reach(&mut self, arrival @ (holder, edge): Arrival) -> bool {
        let is_new = |node: &Node| node.found.life == Life::Live && self.holder_of(*node).is_none();
        let Some(target) = self.walk.node(edge.target).filter(is_new) else { return false };
        match edge.hold {
            Hold::Strong => {}
            Hold::Weak => return false,
            Hold::While(key)
                if self.walk.node(key).and_then(|key| self.holder_of(key)).is_none() =>
            {
                self.waiting.entry(key).or_default().push(arrival);
                return false;
            }
            Hold::While(key) => _ = self.keys.insert(edge.target, key),
        }
        self.holders[self.numbering.number(target)] = holder.or(Some(gc(edge.target)));
        self.unscanned.push_back(edge.target);
        true
    }

    /// The path to an object that has been reached.
    #[inline]
    fn retrace(&self, mut node: Node) -> (Option<Origin>, Vec<Hop>) {
        let mut hops = Vec::new();
        loop {
            let hold = self.keys.get(&node.handle).map_or(Hold::Strong, |&key| Hold::While(key));
            let edge = Edge { target: node.handle, hold };
            let holder = self.holder_of(node).and_then(|holder| self.walk.node(holder.raw()));
            let holder = holder.filter(|holder| holder.handle != node.handle);
            hops.push(self.hop(holder, edge, node));
            let Some(holder) = holder else {
                hops.reverse();
                let has_edge =
                    |&origin: &Origin| self.origins.edges(origin).any(|other| other == edge);
                return (Origin::ALL.into_iter().find(has_edge), hops);
            };
            node = holder;
        }
    }

    #[inline]
    fn hop(&self, holder: Option<Node>, edge: Edge, target: Node) -> Hop {
        let mut field = None;
        if let Some(holder) = holder {
            // The search has read this far before.
            let _ = self.walk.edges(holder, |other, place| {
                if other == edge {
                    field.get_or_insert_with(|| place.path.to_string());
                }
            });
        }
        let mut description = self.walk.describe(target);
        if let Some(key) = edge.hold.key().and_then(|key| self.walk.node(key)) {
            description.extend([", while its key ", &self.walk.describe(key), " lives"]);
        }
        Hop {
            field: field.unwrap_or_default(),
            key: edge.hold.key().map(gc),
            object: gc(target.handle),
            type_name: target.type_name(),
            description,
        }
    }
}

#[inline]
fn gc(object: RawHandle) -> AnyGc {
    AnyGc::from_bits(object.0).expect("no object has the null handle")
}
