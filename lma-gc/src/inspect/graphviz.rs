//! A small heap in the DOT language.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use super::{Edge, Hold, Origin, Origins, Walk};
use crate::Error;
use crate::directory::Life;

const MAX_OBJECTS: usize = 1000;
const MAX_EDGES: usize = 5000;
const TOO_LARGE: Error =
    Error::NotSupported("a Graphviz export of more than 1000 objects or 5000 references");

#[inline]
pub(crate) fn graphviz(walk: &Walk<'_>, origins: &Origins) -> Result<String, Error> {
    if walk.nodes().nth(MAX_OBJECTS).is_some() {
        return Err(TOO_LARGE);
    }
    let text = "digraph heap {\n  rankdir=LR;\n  node [shape=box];\n".into();
    let mut drawing = Drawing { walk, text, edges: 0 };
    for origin in Origin::ALL.into_iter().filter(|&origin| origins.edges(origin).next().is_some()) {
        let name = origin.to_string();
        drawing.text += &format!("  \"{name}\" [shape=ellipse];\n");
        origins.edges(origin).for_each(|edge| drawing.edge(&name, edge, &""));
    }
    for node in walk.nodes() {
        let (name, label) = (node.handle.to_string(), escape(&walk.describe(node)));
        let style = if node.found.life == Life::Live { "" } else { ", color=gray" };
        drawing.text += &format!("  \"{name}\" [label=\"{label}\"{style}];\n");
        // What cannot be read is left out.
        let _ = walk.edges(node, |edge, field| drawing.edge(&name, edge, field.path));
    }
    if drawing.edges > MAX_EDGES { Err(TOO_LARGE) } else { Ok(drawing.text + "}\n") }
}

struct Drawing<'a> {
    walk: &'a Walk<'a>,
    text: String,
    edges: usize,
}

impl Drawing<'_> {
    #[inline]
    fn edge(&mut self, from: &str, edge: Edge, field: &dyn Display) {
        let Some(target) = self.walk.follow(edge) else { return };
        self.edges += 1;
        if self.edges > MAX_EDGES {
            return;
        }
        let (label, style) = match edge.hold {
            Hold::Strong => (field.to_string(), ""),
            Hold::Weak => (field.to_string(), ", style=dotted"),
            Hold::While(key) => (format!("{field} while {key} lives"), ", style=dashed"),
        };
        let (to, label) = (target.handle, escape(&label));
        self.text += &format!("  \"{from}\" -> \"{to}\" [label=\"{label}\"{style}];\n");
    }
}

/// Makes one line of text fit between the quotes of a label, where `\N` and `&lt;` have meanings.
#[inline]
fn escape(line: &str) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
