//! The C types and constants that mirror one Rust type.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::alloc::Layout;
use core::fmt::Display;

use super::aggregate::{Aggregate, CType, Keyword, Member};
use super::names::{Scope, Style, words};
use super::plan::{Item, Plan};
use super::text::{Source, integer};
use crate::parts::{self, Part};
use crate::short_name::short_name;
use crate::tagged::Tagged;
use crate::{Descriptor, Enum, Scalar, Shape, Struct};

/// Writes definitions into a header.
pub(super) struct Definitions<'a> {
    pub(super) plan: &'a Plan,
    pub(super) scope: &'a mut Scope,
    pub(super) out: &'a mut Source,
}

impl Definitions<'_> {
    /// Defines `item`, which must not be opaque.
    #[inline]
    pub(super) fn write(&mut self, item: &Item) {
        let Item { ty, stem, typedef, .. } = item;
        match &ty.shape {
            Shape::Struct(record) => {
                if record.split {
                    self.columns(item, record);
                }
                if !record.split || item.unsplit_table.is_some() {
                    self.record(stem, typedef, ty.layout, &parts::of_struct(record));
                }
            }
            Shape::Enum(choice) => self.tagged_union(item, choice),
            Shape::Slice { element } => self.slice(item, element()),
            _ => self.record(stem, typedef, ty.layout, &[Part::whole(ty)]),
        }
    }

    #[inline]
    fn columns(&mut self, Item { ty, stem, .. }: &Item, record: &Struct) {
        for (column, word) in parts::COLUMNS {
            let (stem, typedef) = self.derived(stem, word);
            self.record(&stem, &typedef, ty.column(column), &parts::of_column(ty, record, column));
        }
    }

    /// A struct of `parts` and their offsets, unless it would be empty, which C forbids.
    #[inline]
    fn record(&mut self, stem: &str, typedef: &str, layout: Layout, parts: &[Part]) {
        if layout.size() > 0 {
            let members = self.members(parts, Scope::default());
            self.offsets(stem, &members, 0);
            self.aggregate(Keyword::Struct, stem, typedef, layout, members);
        }
    }

    /// C finds `value.tag` and `value.as.variant.field` whichever `repr` the enum has.
    #[inline]
    fn tagged_union(&mut self, Item { ty, stem, typedef, .. }: &Item, choice: &Enum) {
        let tagged = Tagged::of(choice).expect("an enum without a tag is opaque");
        let names: Vec<_> = choice.variants.iter().map(|variant| variant.name).collect();
        let names = Scope::default().claim_members(&names);
        for (variant, name) in choice.variants.iter().zip(&names) {
            let value = integer(tagged.value(variant.discriminant));
            self.constant(&format!("{stem}_tag_{}", words(name)), value);
        }
        let variants: Vec<_> = (names.into_iter().enumerate())
            .filter_map(|(index, name)| self.variant(stem, name, choice, &tagged, index))
            .collect();

        let (mut keyword, mut members) = (Keyword::Struct, vec![self.tag(&tagged)]);
        if !variants.is_empty() {
            let (stem, union) = self.derived(stem, "variants");
            self.aggregate(Keyword::Union, &stem, &union, tagged.union, variants);
            members.push(Member::named("as", &union, tagged.union, tagged.union_offset));
            if tagged.union_offset == 0 {
                keyword = Keyword::Union;
            }
        }
        self.aggregate(keyword, stem, typedef, ty.layout, members);
    }

    /// Defines a variant's struct and gives it as a member of the union, if its fields have bytes.
    #[inline]
    fn variant(
        &mut self,
        stem: &str,
        name: String,
        choice: &Enum,
        tagged: &Tagged,
        index: usize,
    ) -> Option<Member> {
        let placed = &tagged.variants[index];
        let tag = (tagged.union_offset == 0).then(|| self.tag(tagged));
        let taken = tag.iter().map(|tag| tag.name.clone()).collect();
        let mut members =
            self.members(&parts::of_variant(&choice.variants[index], placed, 0), taken);
        if members.is_empty() {
            return None;
        }
        let (stem, typedef) = self.derived(stem, &words(&name));
        self.offsets(&stem, &members, tagged.union_offset);
        members.extend(tag);
        self.aggregate(Keyword::Struct, &stem, &typedef, placed.layout, members);
        Some(Member::named(&name, &typedef, placed.layout, 0))
    }

    #[inline]
    fn tag(&self, tagged: &Tagged) -> Member {
        self.member("tag".into(), &Part { name: "tag", ty: tagged.tag, offset: 0 })
    }

    /// C++ has no flexible array members, so a function finds the elements.
    #[inline]
    fn slice(&mut self, Item { ty, stem, typedef, .. }: &Item, element: &'static Descriptor) {
        let length = Member::named("length", "lma_size_t", Layout::new::<usize>(), 0);
        self.aggregate(Keyword::Struct, stem, typedef, ty.layout, vec![length]);
        if element.layout.size() == 0 {
            return;
        }
        let (_, name) = self.derived(stem, "element");
        let function = self.scope.claim(Style::Function, &format!("{stem}_elements"));
        let CType { before, after, .. } = self.c_type(element);
        let size = element.layout.size();
        writeln!(self.out, "\ntypedef {before}{name}{after};");
        writeln!(self.out, "LMA_GC_STATIC_ASSERT(sizeof({name}) == {size}, \"size of {name}\");");
        writeln!(self.out, "\nstatic inline {name} *{function}({typedef} *slice)\n{{");
        writeln!(self.out, "    return ({name} *)(void *)(slice + 1);\n}}");
    }

    /// The members for those of `parts` that have bytes, under names that are free in `scope`.
    #[inline]
    fn members(&self, parts: &[Part], mut scope: Scope) -> Vec<Member> {
        let parts = parts.iter().filter(|part| part.ty.layout.size() > 0);
        let names: Vec<_> = parts.clone().map(|part| part.name).collect();
        let names = scope.claim_members(&names).into_iter();
        names.zip(parts).map(|(name, part)| self.member(name, part)).collect()
    }

    #[inline]
    fn member(&self, name: String, part: &Part) -> Member {
        let (leaf, _) = parts::without_arrays(part.ty);
        let obvious = name == part.name && !matches!(leaf.shape, Shape::Reference(_));
        let note = (!obvious).then(|| format!("{}: {}", part.name, short_name((part.ty.name)())));
        Member { name, ty: self.c_type(part.ty), layout: part.ty.layout, offset: part.offset, note }
    }

    #[inline]
    fn c_type(&self, ty: &'static Descriptor) -> CType {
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
            _ => format!("{} ", self.plan[leaf].typedef),
        };
        let after = lengths.iter().map(|len| format!("[{len}]")).collect();
        CType { before, after, underaligned: wide }
    }

    /// The stem and the typedef of a type that exists only in C.
    #[inline]
    fn derived(&mut self, stem: &str, word: &str) -> (String, String) {
        self.scope.claim_type(&format!("{stem}_{word}"))
    }

    /// A constant for the offset of each member of a struct that lies at `base` in its object.
    #[inline]
    fn offsets(&mut self, stem: &str, members: &[Member], base: usize) {
        writeln!(self.out);
        for Member { name, offset, .. } in members {
            let value = format_args!("((lma_size_t){})", base + offset);
            self.constant(&format!("{stem}_offset_{}", words(name)), value);
        }
    }

    #[inline]
    fn constant(&mut self, words: &str, value: impl Display) {
        writeln!(self.out, "#define {} {value}", self.scope.claim(Style::Macro, words));
    }

    #[inline]
    fn aggregate(
        &mut self,
        keyword: Keyword,
        stem: &str,
        typedef: &str,
        layout: Layout,
        members: Vec<Member>,
    ) {
        let tag = &self.scope.claim(Style::Tag, stem);
        Aggregate { keyword, tag, typedef, layout, members }.write(self.out);
    }
}
