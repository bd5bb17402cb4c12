//! The accessors' names, types, number and cost. `examples/c` runs them on the collector.

#![cfg(feature = "alloc")]

mod common;

use common::cc::Project;
use common::forge::*;
use common::zoo::*;
use common::*;
use lma_layout::{Descriptor, c_header};

/// A C function whose `body` sees `gc`, `root` and `object`.
fn function(name: &str, prefix: &str, body: &str) -> String {
    format!(
        "int {name}(const {prefix}_gc_t *gc, lma_gc_root_t *root, lma_gc_ref_t object)
        {{ (void)gc; (void)root; (void)object; {body} }}\n"
    )
}

fn project(name: &str, header: &str, functions: &str) -> Project {
    let main = format!("#include \"types.h\"\n{functions}");
    Project::new(name, &[("types.h", header), ("main.c", &main)])
}

/// A program of one [`function`].
fn program(name: &str, prefix: &str, types: &[&'static Descriptor], body: &str) -> Project {
    project(name, &c_header(prefix, types).unwrap(), &function("user", prefix, body))
}

#[test]
fn each_shape_has_its_accessors() {
    let body = "const zoo_body_topology_t *edges; zoo_body_payload_t *mass;
        const zoo_slice_any_2_element_t *row; zoo_only_edges_topology_t *only;
        lma_gc_borrow_t *borrow; zoo_zoo_place_t zoo = LMA_zooZooAt(root);
        return LMA_zooBodyView(gc, object, &edges) + LMA_zooBodyEditPayload(gc, object, &mass)
            + LMA_zooOnlyEdgesBorrow(gc, root, &borrow, &only)
            + LMA_zooMarkerAlloc(gc, &object) + LMA_zooStrNewInto(gc, 3, root)
            + LMA_zooSliceAny2ViewElement(gc, object, 0, &row)
            + LMA_zooSliceAny2LoadElement(LMA_zooSliceAny2At(root), 5, 1, root)
            + LMA_zooZooStoreGrid(zoo, 1, 2, root)
            + LMA_zooBodyUnsplitLoadNext(LMA_zooZooAtBody(zoo), root)
            + LMA_zooOuterSetEdge(LMA_zooZooAtOuters(zoo, 1), root)
            + LMA_zooAnyLoadValue(LMA_zooAnyAt(root), root);";
    program("shapes", "zoo", &[Targets::DESCRIPTOR], body).check();
}

/// Each accessor, and what a program would write without it.
const CALLS: [(&str, &str); 17] = [
    ("LMA_zooBodyNewInto(gc, root)", "LMA_gcNewInto(gc->thread, gc->body_type, root)"),
    ("LMA_zooStrNewInto(gc, 3, root)", "LMA_gcNewArrayInto(gc->thread, gc->str_type, 3, root)"),
    ("LMA_zooZooAlloc(gc, NULL, &object)", "LMA_gcAlloc(gc->thread, gc->zoo_type, NULL, &object)"),
    (
        "const zoo_zoo_t *it; int ret = LMA_zooZooView(gc, object, &it);
            ret + it->colour.tag",
        "const void *it; int ret = LMA_gcView(gc->thread, gc->zoo_type, object, &it);
            ret + ((const zoo_zoo_t *)it)->colour.tag",
    ),
    (
        "zoo_body_payload_t *it; int ret = LMA_zooBodyEditPayload(gc, object, &it);
            ret + it->fixed",
        "void *it; int ret = LMA_gcEditPayload(gc->thread, gc->body_type, object, &it);
            ret + ((zoo_body_payload_t *)it)->fixed",
    ),
    (
        "uint8_t *it; int ret = LMA_zooStrEditElement(gc, object, 2, &it);
            ret + *it",
        "void *it; int ret = LMA_gcEditElement(gc->thread, gc->str_type, object, 2, &it);
            ret + *(uint8_t *)it",
    ),
    (
        "LMA_zooZooLoadName(LMA_zooZooAt(root), root)",
        "LMA_gcLoadInto(root, offsetof(zoo_zoo_t, name), root)",
    ),
    (
        "LMA_zooZooStoreGrid(LMA_zooZooAt(root), 1, 2, NULL)",
        "LMA_gcStore(root, offsetof(zoo_zoo_t, grid[1][2]), NULL)",
    ),
    (
        "LMA_zooBodyLoadNext(LMA_zooBodyAt(root), root)",
        "LMA_gcLoadInto(root, offsetof(zoo_body_topology_t, next), root)",
    ),
    (
        "LMA_zooBodyUnsplitLoadNext(LMA_zooZooAtBody(LMA_zooZooAt(root)), root)",
        "LMA_gcLoadInto(root, offsetof(zoo_zoo_t, body.next), root)",
    ),
    (
        "LMA_zooInnerLoadEdgeEdge(LMA_zooZooAtInner(LMA_zooZooAt(root)), root)",
        "LMA_gcLoadInto(root, offsetof(zoo_zoo_t, inner.as.edge.edge), root)",
    ),
    (
        "LMA_zooOuterSetEdge(LMA_zooZooAtOuters(LMA_zooZooAt(root), 1), root)",
        "LMA_gcStoreVariant(root, offsetof(zoo_zoo_t, outers[1].tag), ZOO_OUTER_TAG_EDGE,
            offsetof(zoo_zoo_t, outers[1].as.edge.edge), root)",
    ),
    (
        "LMA_zooOuterSetSmall(LMA_zooOuterAt(root))",
        "LMA_gcStoreVariant(root, 0, ZOO_OUTER_TAG_SMALL, LMA_GC_NO_FIELD, NULL)",
    ),
    (
        "LMA_zooSliceAny2LoadElement(LMA_zooSliceAny2At(root), 5, 1, root)",
        "LMA_gcLoadInto(root, sizeof(zoo_slice_any_2_t) + 11 * sizeof(lma_gc_ref_t), root)",
    ),
    // A bad index must not lead to a neighbour, by way of a later step or of wrapping round.
    (
        "LMA_zooZooLoadGrid(LMA_zooZooAt(root), 0, 3, root)",
        "LMA_gcLoadInto(root, LMA_GC_NO_FIELD, root)",
    ),
    (
        "LMA_zooOuterLoadEdgeEdge(LMA_zooZooAtOuters(LMA_zooZooAt(root), 2), root)",
        "LMA_gcLoadInto(root, LMA_GC_NO_FIELD, root)",
    ),
    (
        "LMA_zooSliceAny2LoadElement(LMA_zooSliceAny2At(root), SIZE_MAX / 16 + 1, 0, root)",
        "LMA_gcLoadInto(root, LMA_GC_NO_FIELD, root)",
    ),
];

#[test]
fn an_accessor_compiles_to_the_call_that_it_wraps() {
    let header = c_header("zoo", &[Targets::DESCRIPTOR]).unwrap();
    let instructions = |name, bodies: [&str; CALLS.len()]| {
        let define = |(index, body): (usize, &str)| {
            let (setup, result) = body.rsplit_once(';').unwrap_or(("", body));
            function(&format!("user_{index}"), "zoo", &format!("{setup}; return {result};"))
        };
        project(name, &header, &String::from_iter(bodies.into_iter().enumerate().map(define)))
            .instructions()
    };
    let typed = instructions("typed", CALLS.map(|(typed, _)| typed));
    assert_eq!(typed, instructions("untyped", CALLS.map(|(_, untyped)| untyped)));
    assert_eq!(typed.iter().filter(|line| line.contains("LMA_gc")).count(), CALLS.len());
}

#[test]
fn the_place_of_another_type_does_not_compile() {
    let body = "return LMA_zooBodyLoadNext(LMA_zooZooAtBody(LMA_zooZooAt(root)), root);";
    let output = program("mistyped", "zoo", &[Zoo::DESCRIPTOR], body).cc(&["-c", "main.c"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("incompatible type"));
}

#[test]
fn without_the_interface_a_header_stands_alone() {
    let main = "#include \"zoo.h\"\nint main(void) { return LMA_zooZooTable()->version != 1; }
        int LMA_zooOpen;\n";
    let header = c_header("zoo", &[Targets::DESCRIPTOR]).unwrap();
    Project::new("alone", &[("zoo.h", &header), ("main.c", main)]).alone().run();
}

#[test]
fn an_accessor_takes_no_name_from_a_definition() {
    record!(Node { table: Any, elements: Any });
    let types = [
        Node::DESCRIPTOR,
        bytes_named::<[(); 1]>(|| "app::NodeLoad", &["a"]),
        bytes_named::<[(); 2]>(|| "app::NodePlace", &["a"]),
    ];
    let body = "x_node_place_t user = {1};
        x_node_place_2_t place = LMA_xNodeAt(root);
        return LMA_xNodeLoadTable()->version + LMA_xNodeLoadTable2(place, root) + user.a;";
    program("precedence", "x", &types, body).check();
}

#[test]
fn names_capture_nothing_of_the_accessors_or_the_interface() {
    choice!(#[repr(C, u8)] Odd[u8, true] {
        Int { place: u8, ret: bool, address: f32, target: Any, int: Any, _ret: *const u8 } = 0,
        Thread { gc: [Any; 2], index_0: u8 } = 1,
    });
    let types = [
        Odd::DESCRIPTOR,
        bytes_named::<[(); 1]>(|| "app::Ephemeron", &["a"]),
        bytes_named::<[(); 2]>(|| "app::Thread", &["a"]),
        bytes_named::<[(); 3]>(|| "app::tree::Int<ä>", &["a"]),
        bytes_named::<[(); 4]>(|| "app::list::Int<ä>", &["a"]),
    ];
    let body = "gc_odd_place_t odd = LMA_gcOddAt(root);
        return LMA_gcOddSetInt(odd, root) + LMA_gcOddLoadIntInt(odd, root)
            + LMA_gcOddStoreThreadGc(odd, 1, root) + LMA_gcEphemeronNewInto2(gc, root)
            + LMA_gcAppTreeIntU00e4Is(gc, object) + (gc->thread_type == gc->odd_type);";
    program("capture", "gc", &types, body).check();
}

#[test]
fn a_header_grows_with_the_types_and_not_with_the_paths() {
    macro_rules! diamonds {
        ($last:ident) => {};
        ($inner:ident $outer:ident $($rest:ident)*) => {
            record!($outer { left: $inner, right: [$inner; 1] });
            diamonds!($outer $($rest)*);
        };
    }
    diamonds!(Any A B C D E F G H I J K L M N O P Q R);
    let [f, l, r] = [F::DESCRIPTOR, L::DESCRIPTOR, R::DESCRIPTOR]
        .map(|ty| c_header("x", &[ty]).unwrap().lines().count());
    assert_eq!(r - l, l - f);
}
