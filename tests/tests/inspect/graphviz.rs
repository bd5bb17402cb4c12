use lma_gc::{Ephemeron, Error, Heap};

use crate::{Node, chain, finalizing, id, leaf};

const MAX_OBJECTS: usize = 1000;
const MAX_EDGES: usize = 5000;

#[track_caller]
fn assert_has(drawing: &str, statement: &str) {
    assert!(
        drawing.lines().any(|line| line == format!("  {statement};")),
        "no {statement} in {drawing}"
    );
}

#[test]
fn each_kind_of_reference_has_its_style() {
    let (mut heap, dead) = finalizing();
    let (strong, weak) = (leaf(&heap), leaf(&heap));
    let top = heap.alloc(Node { next: None, items: vec![strong], weak: Some(weak.downgrade()) });
    let pair = heap.alloc(Ephemeron::new(top, weak));
    let drawing = heap.to_graphviz_with(&top).unwrap();
    let [dead, strong, weak, top, pair] = [id(dead), id(strong), id(weak), id(top), id(pair)];
    for statement in [
        format!(r#""{top}" [label="Node {top}"]"#),
        format!(r#""{dead}" [label="Node {dead}", color=gray]"#),
        format!(r#""queued finalizer" -> "{dead}" [label=""]"#),
        format!(r#""further root" -> "{top}" [label=""]"#),
        format!(r#""{top}" -> "{strong}" [label=".items[0]"]"#),
        format!(r#""{top}" -> "{weak}" [label=".weak", style=dotted]"#),
        format!(r#""{pair}" -> "{weak}" [label="[0].value while {top} lives", style=dashed]"#),
    ] {
        assert_has(&drawing, &statement);
    }
}

#[test]
fn labels_are_escaped() {
    let mut heap = Heap::new();
    let text = id(heap.alloc_str("\"\\N\n&lt;"));
    let statement = format!(r#""{text}" [label="str {text} \"\\\"\\\\N\\n&amp;lt;\""]"#);
    assert_has(&heap.to_graphviz().unwrap(), &statement);
}

#[track_caller]
fn assert_refused(heap: &mut Heap, limit: usize) {
    let error = heap.to_graphviz().unwrap_err();
    assert!(
        matches!(error, Error::NotSupported(what) if what.contains(&format!(" {limit} "))),
        "{error}"
    );
}

#[test]
fn one_object_too_many_is_refused() {
    let mut heap = Heap::new();
    chain(&heap, MAX_OBJECTS - 1, leaf(&heap));
    assert!(heap.to_graphviz().is_ok());
    leaf(&heap);
    assert_refused(&mut heap, MAX_OBJECTS);
}

#[test]
fn one_reference_too_many_is_refused() {
    let mut heap = Heap::new();
    let node = leaf(&heap);
    heap[node].items = vec![node; MAX_EDGES];
    assert_eq!(heap.to_graphviz().unwrap().matches("->").count(), MAX_EDGES);
    let _root = heap.root(node);
    assert_refused(&mut heap, MAX_EDGES);
}
