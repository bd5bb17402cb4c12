//! The JSON of V8's `.heapsnapshot` files.
//!
//! Nodes and edges are rows of numbers in two flat arrays. Each node has the next `edge_count`
//! edges, and names are positions in an array of strings that comes last. Readers rely on that
//! order.

use std::io::{self, BufWriter, Write};

const NODE_FIELDS: usize = 5;

/// The types are listed as V8 lists them, because some readers know them by position.
const META: &str = concat!(
    r#"{"node_fields":["type","name","id","self_size","edge_count"],"#,
    r#""node_types":[["hidden","array","string","object","code","closure","regexp","number","#,
    r#""native","synthetic","concatenated string","sliced string","symbol","bigint"],"#,
    r#""string","number","number","number"],"#,
    r#""edge_fields":["type","name_or_index","to_node"],"#,
    r#""edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"#,
    r#""string_or_number","node"]}"#,
);

#[derive(Clone, Copy)]
pub(super) enum NodeType {
    String = 2,
    Object = 3,
    Synthetic = 9,
}

#[derive(Clone, Copy)]
pub(super) enum EdgeType {
    /// It has an index in place of a name.
    Element = 1,
    Property = 2,
    Internal = 3,
    Weak = 6,
}

pub(super) struct NodeRow {
    pub ty: NodeType,
    pub name: usize,
    pub id: u32,
    pub bytes: usize,
    pub edges: usize,
}

#[derive(Clone, Copy)]
pub(super) struct EdgeRow {
    pub ty: EdgeType,
    pub name: u32,
    /// The position of a node.
    pub target: u32,
}

/// Writes the three arrays in turn.
pub(super) struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    /// What goes before the next item.
    separator: &'static str,
}

impl<'a> Writer<'a> {
    /// Writes the header, and starts the nodes.
    #[inline]
    pub fn start(out: &'a mut dyn Write, nodes: usize, edges: usize) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        write!(out, r#"{{"snapshot":{{"meta":{META},"node_count":{nodes},"edge_count":{edges},"#)?;
        write!(out, "\"trace_function_count\":0}},\n\"nodes\":[")?;
        Ok(Self { out, separator: "" })
    }

    #[inline]
    pub fn start_array(&mut self, name: &str) -> io::Result<()> {
        self.separator = "";
        write!(self.out, "],\n\"{name}\":[")
    }

    #[inline]
    fn item(&mut self) -> io::Result<&mut impl Write> {
        self.out.write_all(core::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(&mut self.out)
    }

    #[inline]
    pub fn node(&mut self, NodeRow { ty, name, id, bytes, edges }: NodeRow) -> io::Result<()> {
        // Readers keep each number in 32 bits.
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        write!(self.item()?, "{},{name},{id},{bytes},{edges}", ty as u8)
    }

    #[inline]
    pub fn edge(&mut self, EdgeRow { ty, name, target }: EdgeRow) -> io::Result<()> {
        write!(self.item()?, "{},{name},{}", ty as u8, target as usize * NODE_FIELDS)
    }

    /// Writes ASCII only, so that a reader may cut the file into chunks anywhere.
    #[inline]
    pub fn string(&mut self, text: &str) -> io::Result<()> {
        let out = self.item()?;
        out.write_all(b"\"")?;
        for unit in text.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ (b'"' | b'\\')) => out.write_all(&[b'\\', byte]),
                Ok(byte @ b' '..=b'~') => out.write_all(&[byte]),
                _ => write!(out, "\\u{unit:04x}"),
            }?;
        }
        out.write_all(b"\"")
    }

    #[inline]
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(b"]}\n")?;
        self.out.flush()
    }
}
