//! The accessors for slots.
//!
//! Each takes a *place*: a root and an offset, under a C type that says what lies there. A type has
//! functions for its own fields only, and those for a nested value give its place. So their number
//! follows the description, and not the paths through it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use core::any::TypeId;

use super::function::Function;
use crate::c::names::{Scope, Style, variant_names, words};
use crate::c::plan::{Item, Plan};
use crate::c::text::Source;
use crate::parts::{self, Part};
use crate::tagged::Tagged;
use crate::{Column, Enum, Shape, SlotKind};

const OWNER: &str = "const lma_gc_root_t *owner";
const TARGET: &str = "const lma_gc_root_t *target";

/// Writes them into a header, for one type after another.
pub(super) struct Places<'a> {
    plan: &'a Plan,
    /// The C function that moves an offset on to a field or an element.
    step: String,
    /// The place of each type so far, when it lies within another.
    inline: BTreeMap<TypeId, String>,
}

impl<'a> Places<'a> {
    #[inline]
    pub(super) fn new(prefix: &str, plan: &'a Plan, scope: &mut Scope, out: &mut Source) -> Self {
        let step = scope.claim(Style::Private, &format!("{prefix}_gc_step"));
        // A bad index leads to an offset that the collector refuses.
        Function::returning("lma_size_t ", &step)
            .parameters(["base", "offset", "index", "count", "stride"].map(size))
            .statement("if (base == LMA_GC_NO_FIELD || index >= count)")
            .statement("    return LMA_GC_NO_FIELD;")
            .finish("base + offset + index * stride", out);
        Self { plan, step, inline: BTreeMap::new() }
    }

    #[inline]
    pub(super) fn write(&mut self, item: &Item, scope: &mut Scope, out: &mut Source) {
        let Item { ty, stem, .. } = item;
        if item.opaque.is_some() || !self.plan.has_slots(ty) {
            return;
        }
        let mut place = Place::declare(self, stem.clone(), scope, out);
        place.at();
        match &ty.shape {
            Shape::Struct(record) if record.split => {
                place.fields(&parts::of_column(ty, record, Column::Topology));
                if item.unsplit_table.is_some() {
                    place = Place::declare(self, format!("{stem}_unsplit"), scope, out);
                    place.fields(&parts::of_struct(record));
                }
            }
            Shape::Struct(record) => place.fields(&parts::of_struct(record)),
            Shape::Enum(choice) => place.variants(choice),
            Shape::Slice { element } => {
                let first = Part { name: "element", ty: element(), offset: ty.layout.size() };
                place.part(first.name, &first, Repeat::AsElements);
            }
            _ => place.fields(&[Part::whole(ty)]),
        }
        let typedef = place.typedef;
        self.inline.insert(ty.id, typedef);
    }
}

/// How often a part occurs in its value.
#[derive(Clone, Copy)]
enum Repeat {
    Once,
    AsElements,
}

/// Writes the functions that take one type of place.
struct Place<'a> {
    all: &'a Places<'a>,
    stem: String,
    typedef: String,
    scope: &'a mut Scope,
    out: &'a mut Source,
}

impl<'a> Place<'a> {
    #[inline]
    fn declare(all: &'a Places, stem: String, scope: &'a mut Scope, out: &'a mut Source) -> Self {
        let (words, typedef) = scope.claim_type(&format!("{stem}_place"));
        let tag = scope.claim(Style::Tag, &words);
        writeln!(out, "\ntypedef struct {tag}\n{{\n    {OWNER};");
        writeln!(out, "    lma_size_t offset;\n}} {typedef};");
        Self { all, stem, typedef, scope, out }
    }

    /// The function that gives the place of a whole object.
    #[inline]
    fn at(&mut self) {
        let name = self.name("at");
        Function::returning(&format!("{} ", self.typedef), &name)
            .parameter(OWNER)
            .local(format!("{} ret = {{owner, 0}}", self.typedef))
            .write(self.out);
    }

    #[inline]
    fn fields(&mut self, fields: &[Part]) {
        for (name, part) in named(fields) {
            self.part(&name, part, Repeat::Once);
        }
    }

    #[inline]
    fn variants(&mut self, choice: &Enum) {
        let tagged = Tagged::of(choice).expect("an enum without a tag is opaque");
        let names = variant_names(choice);
        for ((variant, placed), name) in choice.variants.iter().zip(&tagged.variants).zip(names) {
            let name = words(&name);
            let fields = parts::of_variant(variant, placed, tagged.union_offset);
            self.setter(&name, tagged.bits(variant.discriminant), &fields);
            let wraps = matches!(fields[..], [Part { name: "0", .. }]);
            for (field, part) in named(&fields) {
                let name = if wraps { name.clone() } else { format!("{name}_{field}") };
                self.part(&name, part, Repeat::Once);
            }
        }
    }

    /// The function that changes to a variant and stores its first reference.
    #[inline]
    fn setter(&mut self, variant: &str, tag: u128, fields: &[Part]) {
        let function = self.taking_place("int ", &format!("set_{variant}"));
        let first = fields.iter().find(|field| matches!(field.ty.shape, Shape::Reference(_)));
        let (function, slot) = match first {
            Some(Part { offset, .. }) => {
                (function.parameter(TARGET), format!("place.offset + {offset}, target"))
            }
            None => (function, "LMA_GC_NO_FIELD, NULL".into()),
        };
        let call = format!("LMA_gcStoreVariant(place.owner, place.offset, {tag}u, {slot})");
        function.finish(&call, self.out);
    }

    /// The functions for a part, if it is a slot or has any.
    #[inline]
    fn part(&mut self, name: &str, part: &Part, repeat: Repeat) {
        if !self.all.plan.has_slots(part.ty) {
            return;
        }
        let (leaf, _) = parts::without_arrays(part.ty);
        let Shape::Reference(reference) = leaf.shape else {
            let result = format!("{} ", self.all.inline[&leaf.id]);
            let function = self.taking_place(&result, &format!("at_{name}"));
            return (self.reaching(function, part, repeat))
                .local(result + "ret = {place.owner, 0}")
                .statement("ret.offset = place.offset;")
                .write(self.out);
        };
        let mut slot = |verb: &str, callee: &str, parameters: &[&str], arguments: &str| {
            let function = self.taking_place("int ", &format!("{verb}_{name}"));
            (self.reaching(function, part, repeat))
                .parameters(parameters.iter().copied())
                .finish(&format!("{callee}(place.owner, place.offset, {arguments})"), self.out);
        };
        slot("load", "LMA_gcLoadInto", &["lma_gc_root_t *destination"], "destination");
        slot("store", "LMA_gcStore", &[TARGET], "target");
        if reference.kind == SlotKind::Atomic {
            let parameters = ["lma_gc_root_t *expected", TARGET];
            slot("compare_exchange", "LMA_gcCompareExchange", &parameters, "expected, target");
        }
    }

    /// Has `function` take an index for each array, and move its place to `part`.
    #[inline]
    fn reaching(&self, function: Function, part: &Part, repeat: Repeat) -> Function {
        let step = |to: String| format!("place.offset = {}(place.offset, {to});", self.all.step);
        let (mut stride, offset) = (part.ty.layout.size(), part.offset);
        let mut function = match repeat {
            Repeat::Once if offset == 0 => function,
            Repeat::Once => function.statement(step(format!("{offset}, 0, 1, 0"))),
            // The collector checks the index against the length. Here it only must not wrap round.
            Repeat::AsElements => function.parameter(size("index")).statement(step(format!(
                "{offset}, index, (LMA_GC_NO_FIELD - {offset}) / {stride}, {stride}"
            ))),
        };
        for (depth, len) in parts::without_arrays(part.ty).1.into_iter().enumerate() {
            stride /= len;
            function = function
                .parameter(size(&format!("index_{depth}")))
                .statement(step(format!("0, index_{depth}, {len}, {stride}")));
        }
        function
    }

    #[inline]
    fn taking_place(&mut self, result: &str, verb: &str) -> Function {
        Function::returning(result, &self.name(verb)).parameter(format!("{} place", self.typedef))
    }

    #[inline]
    fn name(&mut self, verb: &str) -> String {
        self.scope.claim(Style::Function, &format!("{}_{verb}", self.stem))
    }
}

/// The declaration of a size or an index.
#[inline]
fn size(name: &str) -> String {
    format!("lma_size_t {name}")
}

/// Those of `parts` that have bytes, with the words of their C members.
#[inline]
fn named(parts: &[Part]) -> impl Iterator<Item = (String, &Part)> {
    Scope::default().claim_parts(parts).map(|(name, part)| (words(&name), part))
}
