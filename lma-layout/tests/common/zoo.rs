//! Types that between them have every layout that C can represent.

use super::{Any, Ref, Slice, Str, choice, record};

record!(
    #[repr(align(64))]
    Aligned { byte: u8 }
);
record!(Marker {});
record!(Reordered { small: u8, edge: Ref<Reordered>, medium: u16, wide: i128, flag: bool });
record!(
    #[repr(C)]
    Gaps { a: u8, before: [u32; 0], b: u8, marker: Marker, after: [u64; 0] }
);
record!(Scalars { letter: char, half: f32, full: f64, raw: *const u8, wides: [u128; 2], low: i8 });
record!(Pair<T> { left: T, right: (u8, T) });
record!(Body {
    fixed: bool => Payload,
    next: Ref<Body> => Topology,
    mass: f64 => Payload,
    pair: Pair<Any> => Topology,
});
record!(OnlyEdges { edge: Any => Topology });

choice!(#[repr(C, u8)] Outer[u8, true] {
    Nil {} = 0, Small { byte: u8 } = 1, Edge { byte: u8, edge: Any } = 2, Wide { wide: u128 } = 3,
});
choice!(#[repr(u16)] Inner[u16, false] {
    Nil {} = 0, Small { byte: u8 } = 1, Edge { tag: u8, edge: Any } = 2,
});
choice!(#[repr(C, align(32))] Plain[i32, true] { Small { byte: u8 } = 0, Edge { edge: Any } = 1 });
choice!(#[repr(u8)] Colour[u8, false] { Red {} = 0, Green {} = 1 });

record!(Zoo {
    aligned: Aligned,
    reordered: Reordered,
    gaps: Gaps,
    scalars: Scalars,
    grid: [[Any; 3]; 2],
    pairs: [Pair<Any>; 2],
    numbers: Pair<u16>,
    body: Body,
    outers: [Outer; 2],
    inner: Inner,
    plain: Plain,
    colour: Colour,
    none: [Any; 0],
    name: Ref<Str, false>,
});
record!(Targets {
    zoo: Ref<Zoo>,
    marker: Ref<Marker>,
    number: Ref<u128>,
    array: Ref<[Any; 2]>,
    handle: Ref<Any>,
    edges: Ref<OnlyEdges>,
    rows: Ref<Slice<[Any; 2]>>,
    outers: Ref<Slice<Outer>>,
    units: Ref<Slice<()>>,
});
