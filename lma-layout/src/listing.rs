//! A type's layout, for people to read.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::fmt::{self, Display};

use crate::parts::{self, Part};
use crate::short_name::short_name;
use crate::tagged::Tagged;
use crate::{Descriptor, Enum, Reference, Shape, SlotKind, graph};

impl Descriptor {
    /// Lists the layout of a heap object of this type: its fields in memory order, padding,
    /// columns, variants and reference slots.
    ///
    /// ```text
    /// Body: split
    /// offset   size  topology: size 8, align 8
    ///      0      8  next: Option<Gc<Body>> -> Body (strong, nullable)
    /// offset   size  payload: size 16, align 8
    ///      0      8  mass: f64
    ///      8      1  fixed: bool
    ///      9      7  (padding)
    /// ```
    ///
    /// A nested value is opened if it may hold references, and an array shows its first element.
    /// An offset that only the compiler knows shows as `?`. A descriptor that is not
    /// [valid](Self::validate) lists its flaw instead. The format is not meant for parsing.
    #[inline]
    pub fn listing(&'static self) -> impl Display {
        fmt::from_fn(move |f| match self.validate() {
            Ok(()) => Listing { f, depth: 0 }.object(self),
            Err(invalid) => writeln!(f, "{invalid}"),
        })
    }
}

/// Bytes from the start of the object's part of a column, if that is known.
type Offset = Option<usize>;

struct Listing<'a, 'f> {
    f: &'a mut fmt::Formatter<'f>,
    depth: usize,
}

impl Listing<'_, '_> {
    #[inline]
    fn object(&mut self, ty: &'static Descriptor) -> fmt::Result {
        let name = short_name((ty.name)());
        match &ty.shape {
            Shape::Struct(record) if record.split => {
                writeln!(self.f, "{name}: split")?;
                for (column, title) in parts::COLUMNS {
                    let layout = ty.column(column);
                    self.heading(title, layout)?;
                    self.parts(parts::of_column(ty, record, column), Some(0), layout.size())?;
                }
                Ok(())
            }
            _ => {
                self.heading(&name, ty.layout)?;
                self.contents(ty, Some(0))
            }
        }
    }

    /// The rows for what a `ty` at `base` consists of.
    #[inline]
    fn contents(&mut self, ty: &'static Descriptor, base: Offset) -> fmt::Result {
        let size = ty.layout.size();
        match &ty.shape {
            Shape::Struct(record) => self.parts(parts::of_struct(record), base, size),
            Shape::Enum(choice) => self.variants(choice, base, size),
            Shape::Array { len: 0, .. } => Ok(()),
            Shape::Array { element, len } => self.value(&format!("[0..{len}]"), element(), base),
            Shape::Slice { element } => {
                self.row(base, size_of::<usize>(), "length: usize")?;
                self.padding(base, size_of::<usize>(), size)?;
                self.value("[0..length]", element(), Some(size))
            }
            _ => self.value("value", ty, base),
        }
    }

    #[inline]
    fn variants(&mut self, choice: &Enum, base: Offset, size: usize) -> fmt::Result {
        let tagged = Tagged::of(choice);
        for (index, variant) in choice.variants.iter().enumerate() {
            self.cells("", "", format_args!("{} = {}", variant.name, variant.discriminant))?;
            self.nested(|this| match &tagged {
                Some(tagged) => {
                    let placed = &tagged.variants[index];
                    let mut parts = parts::of_variant(variant, placed, tagged.union_offset);
                    parts.push(Part { name: "(tag)", ty: tagged.tag, offset: 0 });
                    this.parts(parts, base, size)
                }
                None => {
                    let mut fields = variant.fields.iter();
                    fields.try_for_each(|member| this.value(member.name, (member.ty)(), None))
                }
            })?;
        }
        Ok(())
    }

    /// The rows for `size` bytes at `base`, which are `parts` and padding.
    #[inline]
    fn parts(&mut self, mut parts: Vec<Part>, base: Offset, size: usize) -> fmt::Result {
        parts.sort_by_key(|part| (part.offset, part.ty.layout.size()));
        let mut end = 0;
        for part in parts {
            self.padding(base, end, part.offset)?;
            self.value(part.name, part.ty, base.map(|base| base + part.offset))?;
            end = end.max(part.offset + part.ty.layout.size());
        }
        self.padding(base, end, size)
    }

    #[inline]
    fn value(&mut self, label: &str, ty: &'static Descriptor, offset: Offset) -> fmt::Result {
        let size = ty.layout.size();
        let scanned = size > 0 && graph::holds_references(ty);
        let (note, open) = match &ty.shape {
            Shape::Reference(reference) => (slot_note(reference), false),
            Shape::Custom(_) => (" (hand-written scanner)".into(), false),
            Shape::Sequence(_) if scanned => (" (holds references)".into(), false),
            _ => (String::new(), scanned),
        };
        self.row(offset, size, format_args!("{label}: {}{note}", short_name((ty.name)())))?;
        if open { self.nested(|this| this.contents(ty, offset)) } else { Ok(()) }
    }

    #[inline]
    fn padding(&mut self, base: Offset, start: usize, end: usize) -> fmt::Result {
        if start < end {
            self.row(base.map(|base| base + start), end - start, "(padding)")?;
        }
        Ok(())
    }

    #[inline]
    fn nested(&mut self, rows: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.depth += 1;
        rows(self)?;
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    fn heading(&mut self, title: &str, layout: Layout) -> fmt::Result {
        let (size, align) = (layout.size(), layout.align());
        self.cells("offset", "size", format_args!("{title}: size {size}, align {align}"))
    }

    #[inline]
    fn row(&mut self, offset: Offset, size: usize, text: impl Display) -> fmt::Result {
        match offset {
            Some(offset) => self.cells(offset, size, text),
            None => self.cells('?', size, text),
        }
    }

    #[inline]
    fn cells(
        &mut self,
        offset: impl Display,
        size: impl Display,
        text: impl Display,
    ) -> fmt::Result {
        writeln!(self.f, "{offset:>6} {size:>6}  {:indent$}{text}", "", indent = 2 * self.depth)
    }
}

#[inline]
fn slot_note(reference: &Reference) -> String {
    let target = reference.target.map_or("any type".into(), |link| short_name((link().name)()));
    let kind = match reference.kind {
        SlotKind::Strong => "strong",
        SlotKind::Atomic => "atomic",
        SlotKind::Weak => "weak",
    };
    format!(" -> {target} ({kind}{})", if reference.nullable { ", nullable" } else { "" })
}
