use crate::document::{Document, Place, Refusal};

#[test]
fn the_example_tells_its_story() {
    let mut out = Vec::new();
    crate::edit(&mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    let ending = "\
Bread
  Ingredients
    Flour
  Method
    Knead
    Bake

Freed while the clipboard holds a part of the story: 0
Freed once it is cleared: 2
The story's handle still works: false
Moving the title into the method: a node cannot go inside itself
";
    assert!(out.ends_with(ending), "{out}");
}

/// A wrong link back shows in the second move, or keeps a detached node alive.
#[test]
fn any_two_moves_among_siblings_match_a_vec() {
    const NAMES: [&str; 3] = ["a", "b", "c"];
    let moves = || (0..3).flat_map(|moved| (0..=3).map(move |before| (moved, before)));
    for pair in moves().flat_map(|first| moves().map(move |second| [first, second])) {
        let mut document = Document::new("top");
        let nodes = NAMES.map(|name| document.add(document.top(), name));
        let mut order = vec![0, 1, 2];
        for (moved, before) in pair {
            let last = Place::LastIn(document.top());
            let place = nodes.get(before).map_or(last, |&next| Place::Before(next));
            document.place(nodes[moved], place).unwrap();
            if moved != before {
                order.retain(|&other| other != moved);
                order.insert(order.iter().position(|&other| other == before).unwrap_or(2), moved);
            }
        }
        let rows: String = order.iter().map(|&index| format!("  {}\n", NAMES[index])).collect();
        assert_eq!(document.to_string(), format!("top\n{rows}"), "{pair:?}");
        for node in nodes {
            document.detach(node);
            assert_eq!(document.collect(), 1, "{pair:?}");
        }
    }
}

#[test]
fn a_refused_move_changes_nothing() {
    let mut document = Document::new("top");
    let outer = document.add(document.top(), "outer");
    let inner = document.add(outer, "inner");
    for place in [Place::LastIn(outer), Place::LastIn(inner), Place::Before(inner)] {
        assert_eq!(document.place(outer, place), Err(Refusal::InsideItself));
    }
    assert_eq!(document.place(inner, Place::Before(document.top())), Err(Refusal::NoParent));
    assert_eq!(document.to_string(), "top\n  outer\n    inner\n");
}

#[test]
fn a_very_deep_tree_is_kept_and_freed_without_recursion() {
    let mut document = Document::new("top");
    let first = document.add(document.top(), "first");
    (1..100_000).fold(first, |parent, _| document.add(parent, "deeper"));
    assert_eq!(document.collect(), 0);
    document.detach(first);
    assert_eq!(document.collect(), 100_000);
}
