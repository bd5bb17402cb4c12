use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::rc::Rc;

use lma_gc::{Gc, Heap, Managed, WeakMap};
use serde_json::Value;

use crate::{Node, chain, finalizing, leaf};

/// A node of a snapshot, with the type, name and target's id of each edge.
#[derive(Debug)]
pub struct Parsed {
    pub name: String,
    id: u64,
    bytes: u64,
    edges: Vec<(String, String, u64)>,
}

/// Reads a snapshot by its own description of its rows, and checks its counts.
pub fn parse(file: &[u8]) -> Vec<Parsed> {
    assert!(file.is_ascii());
    let json: Value = serde_json::from_slice(file).unwrap();
    let meta = &json["snapshot"]["meta"];
    let fields = |kind| meta[format!("{kind}_fields")].as_array().unwrap();
    let rows = |kind| {
        let numbers = json[format!("{kind}s")].as_array().unwrap();
        assert_eq!(json["snapshot"][format!("{kind}_count")], numbers.len() / fields(kind).len());
        numbers.chunks(fields(kind).len())
    };
    let get = |kind, row: &[Value], name| {
        row[fields(kind).iter().position(|field| field == name).unwrap()].as_u64().unwrap()
    };
    let string = |strings: &Value, at| strings[at as usize].as_str().unwrap().to_owned();
    let mut edges = rows("edge").map(|row| {
        let ty = string(&meta["edge_types"][0], get("edge", row, "type"));
        let name = get("edge", row, "name_or_index");
        let name = if ty == "element" { name.to_string() } else { string(&json["strings"], name) };
        let target = &json["nodes"].as_array().unwrap()[get("edge", row, "to_node") as usize..];
        (ty, name, get("node", target, "id"))
    });
    let node = |row| Parsed {
        name: string(&json["strings"], get("node", row, "name")),
        id: get("node", row, "id"),
        bytes: get("node", row, "self_size"),
        edges: (0..get("node", row, "edge_count")).map(|_| edges.next().unwrap()).collect(),
    };
    let nodes: Vec<_> = rows("node").map(node).collect();
    assert_eq!(edges.next(), None);
    assert_eq!(nodes.iter().map(|node| node.id).collect::<BTreeSet<_>>().len(), nodes.len());
    nodes
}

fn snapshot(heap: &mut Heap) -> Vec<Parsed> {
    let mut file = Vec::new();
    heap.write_snapshot(&mut file).unwrap();
    parse(&file)
}

fn id<T: ?Sized>(gc: Gc<T>) -> u64 {
    u64::from(gc.to_bits() as u32)
}

fn find<T: ?Sized>(nodes: &[Parsed], gc: Gc<T>) -> &Parsed {
    nodes.iter().find(|node| node.id == id(gc)).unwrap()
}

fn edge<T: ?Sized>(ty: &str, name: &str, target: Gc<T>) -> (String, String, u64) {
    (ty.into(), name.into(), id(target))
}

#[test]
fn objects_have_their_names_sizes_and_edges() {
    let mut heap = Heap::new();
    let (strong, weak) = (leaf(&heap), leaf(&heap));
    let top = heap.alloc(Node { next: None, items: vec![strong], weak: Some(weak.downgrade()) });
    let slice = heap.alloc_slice(&[weak, top]);
    let nodes = snapshot(&mut heap);
    let Parsed { name, bytes, edges, .. } = find(&nodes, top);
    assert_eq!((&**name, *bytes), ("Node", size_of::<Node>() as u64 + 8));
    assert_eq!(*edges, [edge("property", "items[0]", strong), edge("weak", "weak", weak)]);
    assert_eq!(find(&nodes, slice).edges, [edge("element", "0", weak), edge("element", "1", top)]);

    heap.collect_with(&top);
    assert_eq!(find(&snapshot(&mut heap), top).edges, [edge("property", "items[0]", strong)]);
}

#[test]
fn the_first_node_leads_to_each_origin() {
    let (mut heap, dead) = finalizing();
    let (root, loan, further) = (heap.root(leaf(&heap)), heap.loan(leaf(&heap)), leaf(&heap));
    let mut file = Vec::new();
    heap.write_snapshot_with(&mut file, &further).unwrap();
    let nodes = parse(&file);
    let origins =
        nodes[0].edges.iter().map(|edge| nodes.iter().find(|node| node.id == edge.2).unwrap());
    let origins: Vec<_> = origins.map(|node| (&*node.name, node.edges.clone())).collect();
    let expected = [
        ("(roots)", root.gc()),
        ("(loans)", loan.gc()),
        ("(further roots)", further),
        ("(queued finalizers)", dead),
    ];
    assert_eq!(origins, expected.map(|(name, gc)| (name, vec![edge("element", "0", gc)])));
}

#[test]
fn an_ephemeron_has_an_edge_from_its_table_and_one_from_its_key() {
    let mut heap = Heap::new();
    let (map, key, value) = (heap.alloc(WeakMap::new()), leaf(&heap), heap.alloc_str("value"));
    heap[map].insert(key, (value, value));
    let nodes = snapshot(&mut heap);
    let [table_id, key_id, value_id] = [id(map), id(key), id(value)];
    let name = format!(
        "1 / part of key (Node @{key_id}) -> value (str @{value_id}) pair in WeakMap (table @{table_id})"
    );
    assert_eq!(find(&nodes, key).edges, [edge("internal", &name, value)]);
    assert_eq!(
        find(&nodes, map).edges,
        [edge("weak", "[0].key", key), edge("internal", &name, value)]
    );
}

#[test]
fn names_and_texts_are_escaped_and_long_texts_are_cut() {
    #[derive(Managed)]
    struct Größe<const QUOTE: char> {
        länge: Gc<str>,
    }

    let mut heap = Heap::new();
    let awkward = "\"\\ \0\n\u{7f} é 🦀 ]}";
    let (text, long) = (heap.alloc_str(awkward), heap.alloc_str(&"é".repeat(61)));
    let holder = heap.alloc(Größe::<'"'> { länge: text });
    let nodes = snapshot(&mut heap);
    assert_eq!(find(&nodes, text).name, awkward);
    assert_eq!(find(&nodes, long).name, "é".repeat(60) + "...");
    assert_eq!(find(&nodes, holder).name, "Größe<'\"'>");
    assert_eq!(find(&nodes, holder).edges, [edge("property", "länge", text)]);
}

#[test]
fn a_very_long_list_does_not_take_a_name_for_each_element() {
    let mut heap = Heap::new();
    let node = leaf(&heap);
    heap[node].items = vec![node; 70_000];
    let nodes = snapshot(&mut heap);
    let edges = &find(&nodes, node).edges;
    assert_eq!([&edges[60_000].1, &edges[69_999].1], ["items[60000]", "items[]"]);
}

/// Calls back before each write.
struct Spy<F>(Vec<u8>, F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Spy<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1(bytes)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn the_file_is_streamed_and_stays_sound_if_shared_parts_change_meanwhile() {
    for len in [0, 5] {
        let mut heap = Heap::new();
        let node = chain(&heap, 10_000, leaf(&heap));
        let shared = Rc::new(RefCell::new(vec![node; 2]));
        let holder = heap.alloc(shared.clone());
        let mut spy = Spy(Vec::new(), |bytes: &[u8]| {
            assert!(bytes.len() <= 64 << 10);
            shared.borrow_mut().resize(len, node);
            Ok(())
        });
        heap.write_snapshot(&mut spy).unwrap();
        let nodes = parse(&spy.0);
        let edges = find(&nodes, holder).edges.iter();
        assert_eq!(edges.filter(|edge| edge.2 == id(node)).count(), len.min(2));
    }
}

#[test]
fn a_failed_write_is_passed_on() {
    let full = Spy(Vec::new(), |_: &[u8]| Err(io::ErrorKind::StorageFull.into()));
    assert_eq!(Heap::new().write_snapshot(full).unwrap_err().kind(), io::ErrorKind::StorageFull);
}
