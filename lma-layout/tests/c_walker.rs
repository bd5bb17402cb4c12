//! A C program that knows only tables finds the references that the oracle finds.

#![cfg(feature = "alloc")]

mod common;

use std::fmt::Write;

use common::cc::Project;
use common::zoo::*;
use common::*;
use lma_layout::oracle::scan_object;
use lma_layout::{Access, Descriptor, c_header};

/// Gives what `LMA_walkObject` reports for each call of `walk(table, topology)` in `body`, by line.
fn walk(name: &str, header: &str, body: &str) -> String {
    let main = format!(
        r#"#include <inttypes.h>
#include <stdio.h>
#include "walk_tables.h"
#include "types.h"
static void print(void *stream, lma_gc_ref_t reference, const lma_gc_slot_t *slot)
{{
    (void)slot;
    fprintf((FILE *)stream, "%" PRIu64 " ", reference);
}}
static void walk(const lma_gc_table_t *table, const void *topology)
{{
    puts(LMA_walkObject(table, topology, print, stdout) ? "done" : "stopped");
}}
int main(void)
{{
{body}
    return 0;
}}
"#
    );
    Project::new(name, &[("types.h", header), ("main.c", &main)]).run()
}

/// C calls on copies of Rust objects, and what the oracle says that they will print.
#[derive(Default)]
struct Comparison {
    body: String,
    expected: String,
}

impl Comparison {
    /// Copies the references and the given bytes of an object, and fills the rest with a lure.
    ///
    /// # Safety
    ///
    /// `object` must be laid out as the topology of a `ty` is.
    unsafe fn add<T>(
        &mut self,
        table: &str,
        ty: &'static Descriptor,
        object: &T,
        known: &[(*const u8, &[u8])],
    ) {
        let mut image = vec![0xAA; size_of::<T>()];
        let mut copy = |at: *const u8, bytes: &[u8]| {
            image[at.addr() - address(object).addr()..][..bytes.len()].copy_from_slice(bytes);
        };
        known.iter().for_each(|(at, bytes)| copy(*at, bytes));
        // SAFETY: The caller vouches for the layout.
        unsafe {
            scan_object(ty, address(object), Access::Shared, &mut |slot| {
                copy(slot.address.unwrap(), &slot.bits.to_ne_bytes());
                write!(self.expected, "{} ", slot.bits).unwrap();
            })
        }
        .unwrap();
        self.expected += "done\n";
        let image: String = image.iter().map(|byte| format!("{byte},")).collect();
        let call = format!("walk(LMA_zoo{table}Table(), image);");
        writeln!(self.body, "{{ static const unsigned char image[] = {{{image}}}; {call} }}")
            .unwrap();
    }
}

fn pair(first: u64) -> Pair<Any> {
    Pair { left: Any(first), right: (9, Any(first + 1)) }
}

fn zoo() -> Zoo {
    Zoo {
        aligned: Aligned { byte: 9 },
        reordered: Reordered { small: 9, edge: handle(1), medium: 9, wide: 9, flag: true },
        gaps: Gaps { a: 9, before: [], b: 9, marker: Marker {}, after: [] },
        scalars: Scalars { letter: 'a', half: 0.5, full: 1.0, raw: &9, wides: [9; 2], low: 9 },
        grid: [[Any(2), Any(0), Any(3)], [Any(4), Any(5), Any(u64::MAX)]],
        pairs: [pair(6), pair(8)],
        numbers: Pair { left: 9, right: (9, 9) },
        body: Body { fixed: true, next: handle(10), mass: 1.0, pair: pair(11) },
        outers: [Outer::Wide { wide: 9 }, Outer::Edge { byte: 9, edge: Any(13) }],
        inner: Inner::Edge { tag: 9, edge: Any(14) },
        plain: Plain::Edge { edge: Any(15) },
        colour: Colour::Green {},
        none: [],
        name: handle(16),
    }
}

#[test]
fn the_walker_agrees_with_the_oracle() {
    #[repr(C)]
    struct BodyTopology(Ref<Body>, Pair<Any>);

    let zoo = zoo();
    let tags_and_nulls: [(_, &[u8]); _] = [
        (address(&zoo.grid[0][1]), &[0; 8]),
        (address(&zoo.outers[0]), &[3]),
        (address(&zoo.outers[1]), &[2]),
        (address(&zoo.inner), &2u16.to_ne_bytes()),
        (address(&zoo.plain), &1i32.to_ne_bytes()),
    ];
    let edge = |bits| Outer::Edge { byte: 9, edge: Any(bits) };
    let outers = Slice { len: 2, elements: [edge(1), edge(2), edge(3)] };
    let rows = Slice { len: 2, elements: [[Any(1), Any(2)], [Any(3), Any(4)]] };
    let length = 2usize.to_ne_bytes();
    let mut in_outers = Vec::from(outers.elements.each_ref().map(|it| (address(it), &[2][..])));
    in_outers.push((address(&outers), &length));

    let mut all = Comparison::default();
    // SAFETY: Each value has the type described, or is its topology column or a longer slice of it.
    unsafe {
        all.add("Zoo", Zoo::DESCRIPTOR, &zoo, &tags_and_nulls);
        all.add("Body", Body::DESCRIPTOR, &BodyTopology(handle(1), pair(2)), &[]);
        all.add("SliceOuter", link::<Slice<Outer>>(), &outers, &in_outers);
        all.add("SliceAny2", link::<Slice<[Any; 2]>>(), &rows, &[(address(&rows), &length)]);
        all.add("ArrayAny2", link::<[Any; 2]>(), &[Any(1), Any(2)], &[]);
        all.add("Any", Any::DESCRIPTOR, &Any(1), &[]);
    }
    let header = c_header("zoo", &[Targets::DESCRIPTOR]).unwrap();
    assert_eq!(walk("walk", &header, &all.body), all.expected);
}

#[test]
fn the_walker_stops_at_what_it_cannot_read() {
    let header = c_header("x", &[link::<(Inner, Ref<String>)>()]).unwrap();
    let body = "x_inner_t value;
        lma_gc_table_t later = *LMA_xInnerTable();
        later.version++;
        value.as.edge.edge = 7;
        value.tag = X_INNER_TAG_EDGE;
        walk(LMA_xInnerTable(), &value);
        walk(&later, &value);
        walk(LMA_xStringTable(), &value);
        value.tag += 256;
        walk(LMA_xInnerTable(), &value);";
    assert_eq!(walk("stop", &header, body), "7 done\nstopped\nstopped\nstopped\n");
}
