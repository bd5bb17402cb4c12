//! The C types and constants that mirror one Rust type.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::alloc::Layout;
use core::fmt::Display;

use super::aggregate::{Aggregate, CType, Keyword, Member};
use super::names::{Scope, Style, variant_names, words};
use super::plan::{Item, Plan};
use super::text::{Source, integer};
use crate::parts::{self, Part};
use crate::short_name::short_name;
use crate::tagged::Tagged;
use crate::{Column, Descriptor, Enum, Shape, Struct};

/// The C types of a heap object's parts. A part without bytes has none.
#[derive(Default)]
pub(super) struct Typedefs {
    /// All of an object that is not split, or the length of a slice.
    pub(super) topology: Option<String>,
    pub(super) payload: Option<String>,
    pub(super) element: Option<String>,
}

/// Writes definitions into a header.
pub(super) struct Definitions<'a> {
    pub(super) plan: &'a Plan,
    pub(super) scope: &'a mut Scope,
    pub(super) out: &'a mut Source,
}

impl Definitions<'_> {
    /// Defines `item`, which must not be opaque.
    #[inline]
    pub(super) fn write(&mut self, item: &Item) -> Typedefs {
        let Item { ty, stem, typedef, .. } = item;
        let topology = (ty.layout.size() > 0).then(|| typedef.clone());
        let mut typedefs = Typedefs { topology, ..Typedefs::default() };
        match &ty.shape {
            Shape::Struct(record) => {
                if record.split {
                    [typedefs.topology, typedefs.payload] =
                        parts::COLUMNS.map(|column| self.column(item, record, column));
                }
                if !record.split || item.unsplit_table.is_some() {
                    self.record(stem, typedef, ty.layout, &parts::of_struct(record));
                }
            }
            Shape::Enum(choice) => self.tagged_union(item, choice),
            Shape::Slice { element } => typedefs.element = self.slice(item, element()),
            _ => self.record(stem, typedef, ty.layout, &[Part::whole(ty)]),
        }
        typedefs
    }

    #[inline]
    fn column(
        &mut self,
        Item { ty, stem, .. }: &Item,
        record: &Struct,
        (column, word): (Column, &str),
    ) -> Option<String> {
        let (stem, typedef) = self.derived(stem, word);
        self.record(&stem, &typedef, ty.column(column), &parts::of_column(ty, record, column));
        (ty.column(column).size() > 0).then_some(typedef)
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
        let names = variant_names(choice);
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

    /// C++ has no flexible array members, so a function finds the elements. Gives their type.
    #[inline]
    fn slice(
        &mut self,
        Item { ty, stem, typedef, .. }: &Item,
        element: &'static Descriptor,
    ) -> Option<String> {
        let length = Member::named("length", "lma_size_t", Layout::new::<usize>(), 0);
        self.aggregate(Keyword::Struct, stem, typedef, ty.layout, vec![length]);
        if element.layout.size() == 0 {
            return None;
        }
        let (_, name) = self.derived(stem, "element");
        let function = self.scope.claim(Style::Function, &format!("{stem}_elements"));
        let CType { before, after, .. } = CType::of(self.plan, element);
        let size = element.layout.size();
        writeln!(self.out, "\ntypedef {before}{name}{after};");
        writeln!(self.out, "LMA_GC_STATIC_ASSERT(sizeof({name}) == {size}, \"size of {name}\");");
        writeln!(self.out, "\nstatic inline {name} *{function}({typedef} *slice)\n{{");
        writeln!(self.out, "    return ({name} *)(void *)(slice + 1);\n}}");
        Some(name)
    }

    /// The members for those of `parts` that have bytes, under names that are free in `scope`.
    #[inline]
    fn members(&self, parts: &[Part], mut scope: Scope) -> Vec<Member> {
        scope.claim_parts(parts).map(|(name, part)| self.member(name, part)).collect()
    }

    #[inline]
    fn member(&self, name: String, part: &Part) -> Member {
        let (leaf, _) = parts::without_arrays(part.ty);
        let obvious = name == part.name && !matches!(leaf.shape, Shape::Reference(_));
        let note = (!obvious).then(|| format!("{}: {}", part.name, short_name((part.ty.name)())));
        let ty = CType::of(self.plan, part.ty);
        Member { name, ty, layout: part.ty.layout, offset: part.offset, note }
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
