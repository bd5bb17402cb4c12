//! A C struct or union whose members are made to lie at given offsets.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::iter;

use super::names::{Scope, Style};
use super::plan::Plan;
use super::text::{Source, comment};
use crate::{Descriptor, Scalar, Shape, parts};

/// The two halves of a C declaration, which go before and after the name.
pub(super) struct CType {
    /// Such as `uint8_t ` or `void *`.
    pub(super) before: String,
    /// Such as `[4][2]`.
    pub(super) after: String,
    /// Whether C gives the type less alignment than it needs.
    pub(super) underaligned: bool,
}

impl CType {
    /// How C declares a value of `ty`.
    #[inline]
    pub(super) fn of(plan: &Plan, ty: &'static Descriptor) -> Self {
        let (leaf, lengths) = parts::without_arrays(ty);
        let bits = 8 * leaf.layout.size();
        let wide = matches!(leaf.shape, Shape::Scalar(_)) && bits == 128;
        let before = match leaf.shape {
            Shape::Reference(_) => "lma_gc_ref_t ".into(),
            Shape::Scalar(Scalar::Bool) => "bool ".into(),
            Shape::Scalar(Scalar::Pointer) => "void *".into(),
            Shape::Scalar(Scalar::Float) if bits == 32 => "float ".into(),
            Shape::Scalar(Scalar::Float) => "double ".into(),
            Shape::Scalar(Scalar::Signed) if wide => "lma_gc_int128_t ".into(),
            Shape::Scalar(Scalar::Unsigned) if wide => "lma_gc_uint128_t ".into(),
            Shape::Scalar(Scalar::Signed) => format!("int{bits}_t "),
            Shape::Scalar(Scalar::Unsigned | Scalar::Char) => format!("uint{bits}_t "),
            _ => format!("{} ", plan[leaf].typedef),
        };
        let after = lengths.iter().map(|len| format!("[{len}]")).collect();
        Self { before, after, underaligned: wide }
    }

    #[inline]
    fn named(name: &str) -> Self {
        Self { before: format!("{name} "), after: String::new(), underaligned: false }
    }
}

/// A member of an [`Aggregate`]. It has at least one byte.
pub(super) struct Member {
    pub(super) name: String,
    pub(super) ty: CType,
    pub(super) layout: Layout,
    pub(super) offset: usize,
    /// What the C type does not say.
    pub(super) note: Option<String>,
}

impl Member {
    /// A member whose type has a C name of its own.
    #[inline]
    pub(super) fn named(name: &str, typedef: &str, layout: Layout, offset: usize) -> Self {
        Self { name: name.into(), ty: CType::named(typedef), layout, offset, note: None }
    }
}

/// A definition with at least one member.
pub(super) struct Aggregate<'a> {
    pub(super) keyword: Keyword,
    pub(super) tag: &'a str,
    pub(super) typedef: &'a str,
    pub(super) layout: Layout,
    pub(super) members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Struct,
    Union,
}

impl Aggregate<'_> {
    /// Writes the definition, and assertions that the C compiler agrees with every figure.
    #[inline]
    pub(super) fn write(mut self, out: &mut Source) {
        self.members.sort_by_key(|member| member.offset);
        if self.keyword == Keyword::Struct {
            self.pad();
        }
        let Self { tag, typedef, layout, .. } = self;
        let keyword = if self.keyword == Keyword::Struct { "struct" } else { "union" };
        writeln!(out, "\ntypedef {keyword} {tag}\n{{");
        self.write_members(out);
        writeln!(out, "}} {typedef};");
        writeln!(out, "LMA_GC_ASSERT_LAYOUT({typedef}, {}, {});", layout.size(), layout.align());
        for Member { name, offset, layout, .. } in &self.members {
            writeln!(out, "LMA_GC_ASSERT_MEMBER({typedef}, {name}, {offset}, {});", layout.size());
        }
    }

    /// Fills the gaps that C would not leave by itself. Zero-sized fields can cause them.
    #[inline]
    fn pad(&mut self) {
        let starts = self.members.iter().map(|member| (member.offset, member.layout.align()));
        let ends = self.members.iter().map(|member| member.offset + member.layout.size());
        let gaps: Vec<_> = iter::once(0)
            .chain(ends)
            .zip(starts.chain([(self.layout.size(), self.layout.align())]))
            .filter(|&(end, (start, align))| end.next_multiple_of(align) < start)
            .map(|(end, (start, _))| (end, start - end))
            .collect();
        let mut scope: Scope = self.members.iter().map(|member| member.name.clone()).collect();
        self.members.extend(gaps.into_iter().map(|(offset, size)| Member {
            name: scope.claim(Style::Member, "padding"),
            ty: CType { after: format!("[{size}]"), ..CType::named("uint8_t") },
            layout: Layout::array::<u8>(size).expect("a gap is smaller than its type"),
            offset,
            note: None,
        }));
        self.members.sort_by_key(|member| member.offset);
    }

    #[inline]
    fn write_members(&self, out: &mut Source) {
        // C cannot align a type as such, so the first member carries what no member's type does.
        let natural = self.members.iter().any(|it| it.layout.align() == self.layout.align());
        let mut whole = (!natural).then_some(self.layout.align());
        for Member { name, ty, layout, note, .. } in &self.members {
            write!(out, "    ");
            if let Some(align) = whole.take().or(ty.underaligned.then_some(layout.align())) {
                write!(out, "LMA_GC_ALIGNAS({align}) ");
            }
            write!(out, "{}{name}{};", ty.before, ty.after);
            match note {
                Some(note) => writeln!(out, " {}", comment(note)),
                None => writeln!(out),
            }
        }
    }
}
