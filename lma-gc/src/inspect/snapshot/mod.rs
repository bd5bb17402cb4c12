//! A heap as a Chrome `.heapsnapshot`.
//!
//! The header needs the number of edges, so the objects are scanned twice: to count and to write.
//! All that is kept in between is a count for each object, and the ephemerons.
//!
//! | Array | Holds, in this order |
//! |---|---|
//! | nodes | the top node, one for each origin, the objects |
//! | strings | the text of each `str`, the name of each ephemeron, the names of types and fields |

mod format;
mod names;

use core::fmt::Display;
use std::format;
use std::io::{self, Write};
use std::string::String;
use std::vec::Vec;

use lma_layout::oracle::short_name;

use self::format::{EdgeRow, EdgeType, NodeRow, NodeType, Writer};
use self::names::Names;
use super::numbering::Numbering;
use super::{Edge, Node, Origin, Origins, Walk};
use crate::gc::RawHandle;

const FIRST_OBJECT: usize = 1 + Origin::ALL.len();

/// Stands in for an edge that has gone since it was counted: another thread, or the writer, can
/// change what an object shares through an `Arc`. It retains nothing, and any string serves as its
/// name.
const FILLER: EdgeRow = EdgeRow { ty: EdgeType::Weak, name: 0, target: 0 };

/// What becomes a node.
#[derive(Clone, Copy)]
enum Holder {
    Top,
    Origin(Origin),
    Object(Node),
}

impl Holder {
    /// An object keeps its id from one snapshot to the next. None has page zero, which leaves room
    /// for the other nodes.
    #[inline]
    fn id(self) -> u32 {
        match self {
            Self::Top => 1,
            Self::Origin(origin) => 2 + origin as u32,
            Self::Object(node) => id(node.handle),
        }
    }
}

#[inline]
fn id(object: RawHandle) -> u32 {
    object.0 as u32
}

/// An ephemeron. As in V8, both its holder and its key get an edge to its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    holder_id: u32,
    key: RawHandle,
    value: RawHandle,
}

struct Snapshot<'a> {
    walk: &'a Walk<'a>,
    origins: &'a Origins,
    numbering: Numbering,
    /// For each node, the number of its edges that are not those of ephemerons.
    counts: Vec<u32>,
    pairs: Vec<Pair>,
    /// The id of each holder and each key with the position of its pair, in order.
    pair_ends: Vec<(u32, usize)>,
    /// How many objects are strings.
    texts: usize,
}

#[inline]
pub(crate) fn write_snapshot(
    walk: &Walk<'_>,
    origins: &Origins,
    out: &mut dyn Write,
) -> io::Result<()> {
    let snapshot = Snapshot::count(walk, origins);
    let plain_edges: usize = snapshot.counts.iter().map(|&count| count as usize).sum();
    let mut writer =
        Writer::start(out, snapshot.counts.len(), plain_edges + snapshot.pair_ends.len())?;
    let mut names = Names::after(snapshot.texts + snapshot.pairs.len());
    snapshot.write_nodes(&mut writer, &mut names)?;
    writer.start_array("edges")?;
    snapshot.write_edges(&mut writer, &mut names)?;
    writer.start_array("strings")?;
    let texts = walk.nodes().filter_map(|node| walk.preview(node));
    let pairs = snapshot.pairs.iter().map(|&pair| snapshot.name_of(pair));
    texts.chain(pairs).chain(names.in_order()).try_for_each(|text| writer.string(&text))?;
    writer.finish()
}

impl<'a> Snapshot<'a> {
    #[inline]
    fn count(walk: &'a Walk<'a>, origins: &'a Origins) -> Self {
        let numbering = Numbering::of(walk);
        let mut counts = Vec::with_capacity(FIRST_OBJECT + numbering.len);
        let (mut pairs, mut texts) = (Vec::new(), 0);
        for holder in holders(walk) {
            let mut count = if let Holder::Top = holder { Origin::ALL.len() as u32 } else { 0 };
            edges(walk, origins, holder, |Edge { target, hold }, _, _| match hold.key() {
                Some(key) => pairs.push(Pair { holder_id: holder.id(), key, value: target }),
                None => count = count.saturating_add(1),
            });
            counts.push(count);
            texts += usize::from(matches!(holder, Holder::Object(node) if node.is_text()));
        }
        // DevTools matches the two edges of a pair by their name, which must be theirs alone.
        pairs.sort_unstable();
        pairs.dedup();
        let ends = |(position, pair): (usize, &Pair)| {
            [(pair.holder_id, position), (id(pair.key), position)]
        };
        let mut pair_ends: Vec<_> = pairs.iter().enumerate().flat_map(ends).collect();
        pair_ends.sort_unstable();
        Self { walk, origins, numbering, counts, pairs, pair_ends, texts }
    }

    /// The positions of the pairs of which this is the holder or the key.
    #[inline]
    fn pairs_of(&self, holder: Holder) -> impl Iterator<Item = usize> {
        let first = self.pair_ends.partition_point(|&(end, _)| end < holder.id());
        let ends = self.pair_ends[first..].iter().take_while(move |&&(end, _)| end == holder.id());
        ends.map(|&(_, position)| position)
    }

    #[inline]
    fn write_nodes(&self, writer: &mut Writer<'_>, names: &mut Names) -> io::Result<()> {
        let mut texts = 0;
        holders(self.walk).zip(&self.counts).try_for_each(|(holder, &count)| {
            let (ty, name) = match holder {
                Holder::Top => (NodeType::Synthetic, names.of("")),
                Holder::Origin(origin) => (NodeType::Synthetic, names.of(&format!("({origin}s)"))),
                Holder::Object(node) if node.is_text() => {
                    texts += 1;
                    (NodeType::String, texts - 1)
                }
                Holder::Object(node) => (NodeType::Object, names.of_type(node)),
            };
            let bytes = match holder {
                Holder::Object(node) => {
                    node.slot_bytes().saturating_add(self.walk.buffer_bytes(node))
                }
                Holder::Top | Holder::Origin(_) => 0,
            };
            let edges = count as usize + self.pairs_of(holder).count();
            writer.node(NodeRow { ty, name, id: holder.id(), bytes, edges })
        })
    }

    #[inline]
    fn write_edges(&self, writer: &mut Writer<'_>, names: &mut Names) -> io::Result<()> {
        // The writer is the user's code, so it waits until the object has been scanned.
        let mut rows = Vec::new();
        holders(self.walk).zip(&self.counts).try_for_each(|(holder, &count)| {
            if let Holder::Top = holder {
                let to_origin = |node| EdgeRow { ty: EdgeType::Element, name: node, target: node };
                rows.extend((1..FIRST_OBJECT as u32).map(to_origin));
            }
            edges(self.walk, self.origins, holder, |edge, target, path| {
                if edge.hold.key().is_none() {
                    let (ty, name) = names.of_edge(edge.hold, path);
                    rows.push(self.row(ty, name, target));
                }
            });
            rows.resize(count as usize, FILLER);
            rows.extend(self.pairs_of(holder).map(|position| {
                let value = self.counted(self.pairs[position].value);
                self.row(EdgeType::Internal, self.texts + position, value)
            }));
            rows.drain(..).try_for_each(|row| writer.edge(row))
        })
    }

    #[inline]
    fn row(&self, ty: EdgeType, name: usize, target: Node) -> EdgeRow {
        EdgeRow {
            ty,
            name: name as u32,
            target: (FIRST_OBJECT + self.numbering.number(target)) as u32,
        }
    }

    #[inline]
    fn counted(&self, object: RawHandle) -> Node {
        self.walk.node(object).expect("nothing is freed during a snapshot")
    }

    /// DevTools knows an ephemeron by a name of this form, and counts the value towards the key.
    #[inline]
    fn name_of(&self, Pair { holder_id, key, value }: Pair) -> String {
        let [key, value] = [key, value].map(|object| {
            format!("{} @{}", short_name(self.counted(object).type_name()), id(object))
        });
        format!("1 / part of key ({key}) -> value ({value}) pair in WeakMap (table @{holder_id})")
    }
}

#[inline]
fn holders(walk: &Walk<'_>) -> impl Iterator<Item = Holder> {
    let origins = Origin::ALL.map(Holder::Origin);
    [Holder::Top].into_iter().chain(origins).chain(walk.nodes().map(Holder::Object))
}

/// Visits each edge that leads from `holder` to an object, with that object and the edge's place.
#[inline]
fn edges(
    walk: &Walk<'_>,
    origins: &Origins,
    holder: Holder,
    mut visit: impl FnMut(Edge, Node, &dyn Display),
) {
    let mut follow = |edge, path: &dyn Display| {
        walk.follow(edge).inspect(|&target| visit(edge, target, path));
    };
    match holder {
        Holder::Top => {}
        Holder::Origin(origin) => {
            origins
                .edges(origin)
                .enumerate()
                .for_each(|(index, edge)| follow(edge, &format_args!("[{index}]")));
        }
        // What cannot be read is left out.
        Holder::Object(node) => _ = walk.edges(node, |edge, field| follow(edge, field.path)),
    }
}
