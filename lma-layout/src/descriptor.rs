//! The description of a type, as constant data.

use core::alloc::Layout;
use core::any::{TypeId, type_name};

use crate::Column;

/// Leads to another type's descriptor. It is a function because a constant cannot mention itself,
/// and types are recursive.
pub type Link = fn() -> &'static Descriptor;

/// Where the references of a type lie, and what surrounds them.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// Gives the type's full Rust name, as [`type_name`] spells it.
    pub name: fn() -> &'static str,
    /// Identifies the type. A descriptor's address does not, and neither does its name.
    pub id: TypeId,
    /// Size and alignment of a value. For a [`Shape::Slice`], those of an empty one.
    pub layout: Layout,
    /// Whether the type itself asks to keep its address in the heap. See `is_relocatable`.
    pub stable: bool,
    /// What a value consists of.
    pub shape: Shape,
}

impl Descriptor {
    /// Describes `T` as having `shape`, taking the rest from the compiler.
    pub const fn of<T: 'static>(shape: Shape) -> Self {
        Self {
            name: type_name::<T>,
            id: TypeId::of::<T>(),
            layout: Layout::new::<T>(),
            stable: false,
            shape,
        }
    }

    /// Sets [`stable`](#structfield.stable).
    pub const fn stable(self, stable: bool) -> Self {
        Self { stable, ..self }
    }
}

/// The kinds of node in a description.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// A primitive that C has too.
    Scalar(Scalar),
    /// Data without references whose representation is not ours to know, such as a `String`.
    Opaque,
    /// An 8-byte handle.
    Reference(Reference),
    /// Fields at fixed offsets: a struct or a tuple.
    Struct(Struct),
    /// A fixed number of adjacent elements.
    Array {
        /// The type of each element.
        element: Link,
        /// How many there are.
        len: usize,
    },
    /// One of several variants.
    Enum(Enum),
    /// A heap slice or string: a `usize` length, then the elements from offset `layout.size()`.
    Slice {
        /// The type of each element.
        element: Link,
    },
    /// A container, pointer or cell that only its own code can look into.
    Sequence(Sequence),
    /// A value that only a hand-written scanner understands. The function reports the bits of each
    /// handle in the value at the given address.
    Custom(unsafe fn(*const u8, Access, &mut dyn FnMut(u64)) -> Result<(), Locked>),
}

/// A primitive type. Its width is the descriptor's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// `bool`.
    Bool,
    /// `char`.
    Char,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An IEEE 754 number.
    Float,
    /// A thin raw pointer, which the collector never follows.
    Pointer,
}

/// A reference slot.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// What the slot does for its target.
    pub kind: SlotKind,
    /// Whether zero, the null reference, is a valid value.
    pub nullable: bool,
    /// The type of the target, or `None` if it may have any.
    pub target: Option<Link>,
}

/// What a reference slot does for its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// Keeps it alive.
    Strong,
    /// Keeps it alive, and is only ever accessed atomically.
    Atomic,
    /// Does not keep it alive, and may be stale.
    Weak,
}

/// The fields of a struct or tuple.
#[derive(Clone, Copy, Debug)]
pub struct Struct {
    /// In declaration order.
    pub fields: &'static [Field],
    /// Whether a heap object of this type lies in two columns. A value inside another object, a
    /// slice or a container is never split.
    pub split: bool,
}

/// One field of a [`Struct`].
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name without any `r#`, or its position in a tuple.
    pub name: &'static str,
    /// Its type.
    pub ty: Link,
    /// Its offset in an unsplit value.
    pub offset: usize,
    /// Repeats `ty().layout`, because constant code cannot follow a link.
    pub layout: Layout,
    /// The column that holds it when the struct is split.
    pub column: Column,
}

/// A named part of a value that has no offset known in advance.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its name without any `r#`, or its position in a tuple variant.
    pub name: &'static str,
    /// Its type.
    pub ty: Link,
}

/// The variants of an enum, with projections in place of offsets.
#[derive(Clone, Copy, Debug)]
pub struct Enum {
    /// In declaration order.
    pub variants: &'static [Variant],
    /// The tag, if a `repr` attribute fixes the layout.
    pub tag: Option<Tag>,
    /// Gives the position in `variants` of the value at an address.
    pub variant_of: unsafe fn(*const u8) -> usize,
    /// Gives the address of the nth field of the value at an address, which must have that many.
    pub field_of: unsafe fn(*const u8, usize) -> *const u8,
}

/// One variant of an [`Enum`].
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// Its name without any `r#`.
    pub name: &'static str,
    /// Its discriminant, which is what a [`Tag`] stores.
    pub discriminant: i128,
    /// In declaration order.
    pub fields: &'static [Member],
}

/// The integer at offset 0 of an enum whose layout the language fixes.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    /// The integer's type.
    pub ty: Link,
    /// With `repr(C)` the fields lie in a union after the tag. With only an integer `repr`, each
    /// variant is a C struct that starts with the tag.
    pub before_union: bool,
}

/// A value whose parts a projection finds: a `Vec`, a map, a `Box`, an `Rc`, a `RefCell`.
#[derive(Clone, Copy, Debug)]
pub struct Sequence {
    /// The kinds of part, such as a map's key, value and hasher.
    pub parts: &'static [Member],
    /// How the value holds them.
    pub holding: Holding,
    /// Finds them.
    pub project: Projection,
}

/// Calls back with the position in [`Sequence::parts`] and the address of each part of the value at
/// an address.
pub type Projection =
    unsafe fn(*const u8, Access, &mut dyn FnMut(usize, *const u8)) -> Result<(), Locked>;

/// How a [`Sequence`] holds its parts.
#[derive(Clone, Copy, Debug)]
pub enum Holding {
    /// It owns them, and their addresses are good for as long as its own is.
    Owned,
    /// Other values may hold them too, even in a cycle. The function gives an address that tells
    /// this allocation from others of the type, or `None` if the value is its only holder.
    Shared(unsafe fn(*const u8, Access) -> Option<usize>),
    /// They are in a cell or behind a lock, and their addresses are good only during the callback.
    Guarded,
    /// They come in pairs: a weak key, and then a value whose references count only while the key's
    /// object lives. Their addresses are good only during the callback.
    Ephemeral,
}

/// Who else can reach a value that is being scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nobody, so a cell that is locked has a forgotten guard and can be read all the same.
    Exclusive,
    /// Somebody may, so a cell that is locked cannot be read.
    Shared,
}

/// A cell or lock could not be read, because somebody may be writing to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locked;
