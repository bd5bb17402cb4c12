//! Where the fields of a heap object lie. The sums are `const`, so accessors compile to offsets.

use core::alloc::Layout;

use crate::{Descriptor, Shape};

/// One of the two arrays in which a page keeps its objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// What the marker reads: all of an unsplit object, and the fields of a split one that may hold
    /// references.
    Topology,
    /// The other fields of a split object.
    Payload,
}

impl Column {
    /// `==` for constant code.
    #[doc(hidden)]
    pub const fn is(self, other: Self) -> bool {
        self as u8 == other as u8
    }
}

/// The position of a field in a heap object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The column that holds the field.
    pub column: Column,
    /// Bytes from the start of the object's part of that column.
    pub offset: usize,
}

impl Descriptor {
    /// Whether a heap object of this type lies in two columns.
    pub const fn is_split(&self) -> bool {
        matches!(&self.shape, Shape::Struct(record) if record.split)
    }

    /// Size and alignment of one heap object's part of `column`.
    pub const fn column(&self, column: Column) -> Layout {
        let fields = match (&self.shape, column) {
            (Shape::Struct(record), _) if record.split => record.fields,
            (_, Column::Topology) => return self.layout,
            (_, Column::Payload) => return Layout::new::<()>(),
        };
        let (mut size, mut align, mut index) = (0, 1, 0);
        while index < fields.len() {
            let field = &fields[index];
            if field.column.is(column) {
                size += field.layout.size();
                if field.layout.align() > align {
                    align = field.layout.align();
                }
            }
            index += 1;
        }
        match Layout::from_size_align(size, align) {
            Ok(layout) => layout.pad_to_align(),
            Err(_) => panic!("a column is no larger than its struct"),
        }
    }

    /// Where the field declared at `index` lies in a heap object.
    ///
    /// A column keeps its fields by falling alignment and then in declaration order, so the only
    /// padding is at its end.
    ///
    /// # Panics
    ///
    /// If this is not a struct with such a field.
    pub const fn place(&self, index: usize) -> Place {
        let Shape::Struct(record) = &self.shape else { panic!("only structs have places") };
        let field = &record.fields[index];
        if !record.split {
            return Place { column: Column::Topology, offset: field.offset };
        }
        let (mut offset, mut other_index) = (0, 0);
        while other_index < record.fields.len() {
            let other = &record.fields[other_index];
            let (align, other_align) = (field.layout.align(), other.layout.align());
            let comes_first = other_align > align || (other_align == align && other_index < index);
            if comes_first && other.column.is(field.column) {
                offset += other.layout.size();
            }
            other_index += 1;
        }
        Place { column: field.column, offset }
    }
}
