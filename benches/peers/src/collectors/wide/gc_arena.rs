//! The wide workloads on gc-arena.

#![expect(clippy::type_complexity, reason = "`Rootable!` expands to a long type")]

#[path = "../gc_arena_pacing.rs"]
mod pacing;

use std::hint::black_box;
use std::iter;
use std::marker::PhantomData;

use gc_arena::barrier::field;
use gc_arena::{
    Arena, Collect, DynamicRoot, DynamicRootSet, Gc, GcRefLock, Lock, Mutation, RefLock, Rootable,
    unsize,
};
use lma_peers::per_type;
use lma_peers::wide::{self, Collector, HashMap, PerType, Store, digest, put, splay, text};

use pacing::{paced, safepoint};

pub struct GcArena;

impl Collector for GcArena {
    type Strings = Rooted<Vector<Text>>;
    type Slices = Rooted<Vector<Slice>>;
    type Buffers = Rooted<Vector<Buffer>>;
    type Types = Rooted<Vector<AnyType>>;
    type Roots<const TEMPORARIES: usize> = Roots<TEMPORARIES>;
    type List = Rooted<List>;
    type Splay = Rooted<Splay>;
    type Maps<const KEYS: usize> = Rooted<Maps<KEYS>>;
}

/// A store that lies wholly in an arena's root.
pub trait Structure: 'static {
    type Root<'gc>: Collect<'gc> + Default + 'gc;

    fn store<'gc>(mc: &Mutation<'gc>, root: &mut Self::Root<'gc>, key: usize, value: u64);
    fn sum<'gc>(mc: &Mutation<'gc>, root: &Self::Root<'gc>) -> u64;
}

pub struct Rooted<S: Structure>(Arena<Rootable![S::Root<'_>]>);

impl<S: Structure> Default for Rooted<S> {
    fn default() -> Self {
        Self(paced(Arena::new(|_| Default::default())))
    }
}

impl<S: Structure> Store for Rooted<S> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        self.0.mutate_root(|mc, root| {
            entries.for_each(|(key, value)| S::store(mc, root, key, value))
        });
        safepoint(&mut self.0);
    }

    fn sum(&mut self) -> u64 {
        self.0.mutate(|mc, root| S::sum(mc, root))
    }
}

pub trait Item: 'static {
    type Object<'gc>: ?Sized + 'gc;

    fn make<'gc>(mc: &Mutation<'gc>, value: u64) -> Gc<'gc, Self::Object<'gc>>;
    fn read(object: &Self::Object<'_>) -> u64;
}

pub struct Vector<T>(PhantomData<T>);

impl<T: Item> Structure for Vector<T> {
    type Root<'gc> = Vec<Gc<'gc, T::Object<'gc>>>;

    fn store<'gc>(mc: &Mutation<'gc>, items: &mut Self::Root<'gc>, key: usize, value: u64) {
        put(items, key, T::make(mc, value));
    }

    fn sum<'gc>(_: &Mutation<'gc>, items: &Self::Root<'gc>) -> u64 {
        items.iter().map(|item| T::read(item)).sum()
    }
}

/// gc-arena cannot allocate an object whose length is chosen at run time, so these are boxed.
pub struct Text;
pub struct Slice;

impl Item for Text {
    type Object<'gc> = Box<str>;

    fn make<'gc>(mc: &Mutation<'gc>, value: u64) -> Gc<'gc, Box<str>> {
        Gc::new(mc, text(value).into())
    }

    fn read(text: &Box<str>) -> u64 {
        digest(text.as_bytes())
    }
}

impl Item for Slice {
    type Object<'gc> = Box<[Gc<'gc, u64>]>;

    fn make<'gc>(mc: &Mutation<'gc>, value: u64) -> Gc<'gc, Self::Object<'gc>> {
        Gc::new(mc, vec![Gc::new(mc, value); wide::slice_len(value)].into())
    }

    fn read(leaves: &Self::Object<'_>) -> u64 {
        leaves.iter().map(|leaf| **leaf).sum()
    }
}

#[derive(Collect)]
#[collect(require_static)]
pub struct Buffer(Vec<u8>);

impl Drop for Buffer {
    fn drop(&mut self) {
        wide::count_drop();
    }
}

impl Item for Buffer {
    type Object<'gc> = Self;

    fn make<'gc>(mc: &Mutation<'gc>, value: u64) -> Gc<'gc, Self> {
        Gc::new(mc, Self(text(value).into()))
    }

    fn read(buffer: &Self) -> u64 {
        digest(&buffer.0)
    }
}

#[derive(Collect)]
#[collect(require_static)]
struct Numbered<const ROW: u8, const COLUMN: u8>(u64);

pub trait Valued {
    fn value(&self) -> u64;
}

impl<const ROW: u8, const COLUMN: u8> Valued for Numbered<ROW, COLUMN> {
    fn value(&self) -> u64 {
        self.0
    }
}

type Maker = for<'gc> fn(&Mutation<'gc>, u64) -> Gc<'gc, dyn Valued>;

fn make_numbered<'gc, const ROW: u8, const COLUMN: u8>(
    mc: &Mutation<'gc>,
    value: u64,
) -> Gc<'gc, dyn Valued> {
    unsize!(Gc::new(mc, Numbered::<ROW, COLUMN>(value)) => dyn Valued)
}

pub struct AnyType;

impl Item for AnyType {
    type Object<'gc> = dyn Valued + 'gc;

    fn make<'gc>(mc: &Mutation<'gc>, value: u64) -> Gc<'gc, dyn Valued> {
        static MAKERS: PerType<Maker> = per_type!(make_numbered);
        wide::pick_type(&MAKERS, value)(mc, value)
    }

    fn read(object: &Self::Object<'_>) -> u64 {
        object.value()
    }
}

pub struct Roots<const TEMPORARIES: usize> {
    arena: Arena<Rootable![DynamicRootSet<'_>]>,
    roots: Vec<DynamicRoot<Rootable![u64]>>,
}

impl<const TEMPORARIES: usize> Default for Roots<TEMPORARIES> {
    fn default() -> Self {
        Self { arena: paced(Arena::new(|mc| DynamicRootSet::new(mc))), roots: Vec::new() }
    }
}

impl<const TEMPORARIES: usize> Store for Roots<TEMPORARIES> {
    fn batch(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        self.arena.mutate(|mc, set| {
            for (key, value) in entries {
                (0..TEMPORARIES).for_each(|_| _ = black_box(Gc::new(mc, value)));
                put(&mut self.roots, key, set.stash(mc, Gc::new(mc, value)));
            }
        });
        safepoint(&mut self.arena);
    }

    fn sum(&mut self) -> u64 {
        self.arena.mutate(|_, set| self.roots.iter().map(|root| *set.fetch(root)).sum())
    }
}

#[derive(Collect)]
#[collect(no_drop)]
pub struct Link<'gc> {
    next: Option<Gc<'gc, Link<'gc>>>,
    value: u64,
}

pub struct List;

impl Structure for List {
    type Root<'gc> = Option<Gc<'gc, Link<'gc>>>;

    fn store<'gc>(mc: &Mutation<'gc>, head: &mut Self::Root<'gc>, _: usize, value: u64) {
        *head = Some(Gc::new(mc, Link { next: *head, value }));
    }

    fn sum<'gc>(_: &Mutation<'gc>, head: &Self::Root<'gc>) -> u64 {
        iter::successors(*head, |link| link.next).map(|link| link.value).sum()
    }
}

#[derive(Collect)]
#[collect(no_drop)]
pub struct Node<'gc> {
    children: [Lock<Option<Gc<'gc, Node<'gc>>>>; 2],
    key: usize,
    value: Gc<'gc, u64>,
}

struct Nodes<'a, 'gc>(&'a Mutation<'gc>);

impl<'gc> splay::Nodes for Nodes<'_, 'gc> {
    type Node = Gc<'gc, Node<'gc>>;

    fn alloc(&mut self, key: usize, value: u64, children: [Option<Self::Node>; 2]) -> Self::Node {
        Gc::new(
            self.0,
            Node { children: children.map(Lock::new), key, value: Gc::new(self.0, value) },
        )
    }

    fn key(&self, &node: &Self::Node) -> usize {
        node.key
    }

    fn value(&self, &node: &Self::Node) -> u64 {
        *node.value
    }

    fn child(&self, &node: &Self::Node, side: usize) -> Option<Self::Node> {
        node.children[side].get()
    }

    fn set_child(&mut self, &node: &Self::Node, side: usize, child: Option<Self::Node>) {
        field!(Gc::write(self.0, node), Node, children)[side].unlock().set(child);
    }
}

pub struct Splay;

impl Structure for Splay {
    type Root<'gc> = Option<Gc<'gc, Node<'gc>>>;

    fn store<'gc>(mc: &Mutation<'gc>, root: &mut Self::Root<'gc>, key: usize, value: u64) {
        splay::insert(&mut Nodes(mc), root, (key, value));
    }

    fn sum<'gc>(mc: &Mutation<'gc>, root: &Self::Root<'gc>) -> u64 {
        splay::sum(&Nodes(mc), *root)
    }
}

pub struct Maps<const KEYS: usize>;

impl<const KEYS: usize> Structure for Maps<KEYS> {
    type Root<'gc> = Vec<GcRefLock<'gc, HashMap<usize, Gc<'gc, u64>>>>;

    fn store<'gc>(mc: &Mutation<'gc>, maps: &mut Self::Root<'gc>, key: usize, value: u64) {
        if key / KEYS == maps.len() {
            maps.push(Gc::new(mc, RefLock::default()));
        }
        maps[key / KEYS].borrow_mut(mc).insert(key, Gc::new(mc, value));
    }

    fn sum<'gc>(_: &Mutation<'gc>, maps: &Self::Root<'gc>) -> u64 {
        maps.iter().map(|map| map.borrow().values().map(|leaf| **leaf).sum::<u64>()).sum()
    }
}
