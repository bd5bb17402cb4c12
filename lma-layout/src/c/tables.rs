//! The functions that give a type's tables, in the format of `lma_gc_table.h`.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::alloc::Layout;

use super::plan::{Item, Plan};
use super::text::{Source, literal};
use crate::parts::{self, Part};
use crate::tagged::Tagged;
use crate::{Column, Enum, Shape, SlotKind};

/// The figures of one table.
#[derive(Default)]
struct Table {
    shape: &'static str,
    topology: Option<Layout>,
    payload: Option<Layout>,
    element_size: usize,
    parts: Vec<Part>,
    tag_size: usize,
    variants: Vec<Variant>,
}

struct Variant {
    name: &'static str,
    tag: u128,
    parts: Vec<Part>,
}

impl Table {
    /// That of a heap object.
    #[inline]
    fn object(item: &Item) -> Self {
        let ty = item.ty;
        match &ty.shape {
            _ if item.opaque.is_some() => Self { shape: "OPAQUE", ..Self::default() },
            Shape::Struct(record) if record.split => Self {
                shape: "RECORD",
                topology: Some(ty.column(Column::Topology)),
                payload: Some(ty.column(Column::Payload)),
                parts: parts::of_column(ty, record, Column::Topology),
                ..Self::default()
            },
            _ => Self::unsplit(item),
        }
    }

    #[inline]
    fn unsplit(&Item { ty, .. }: &Item) -> Self {
        let table = Self { shape: "RECORD", topology: Some(ty.layout), ..Self::default() };
        match &ty.shape {
            Shape::Struct(record) => Self { parts: parts::of_struct(record), ..table },
            Shape::Enum(choice) => table.with_variants(choice),
            Shape::Slice { element } => Self {
                shape: "SLICE",
                element_size: element().layout.size(),
                parts: vec![Part::whole(element())],
                ..table
            },
            _ => Self { parts: vec![Part::whole(ty)], ..table },
        }
    }

    #[inline]
    fn with_variants(self, choice: &Enum) -> Self {
        let tagged = Tagged::of(choice).expect("an enum without a tag is opaque");
        let variants =
            choice.variants.iter().zip(&tagged.variants).map(|(variant, placed)| Variant {
                name: variant.name,
                tag: tagged.bits(variant.discriminant),
                parts: parts::of_variant(variant, placed, tagged.union_offset),
            });
        let tag_size = tagged.tag.layout.size();
        Self { shape: "UNION", tag_size, variants: variants.collect(), ..self }
    }
}

/// Writes tables into a header.
pub(super) struct Tables<'a> {
    pub(super) plan: &'a Plan,
    pub(super) out: &'a mut Source,
}

impl Tables<'_> {
    /// Declares every function, so that tables can lead to each other in any order.
    #[inline]
    pub(super) fn declare(&mut self) {
        for item in &self.plan.items {
            for function in [&item.table].into_iter().chain(&item.unsplit_table) {
                writeln!(self.out, "static inline const lma_gc_table_t *{function}(void);");
            }
        }
    }

    /// Defines the functions of `item`, given the name of the constant for its fingerprint.
    #[inline]
    pub(super) fn write(&mut self, item: &Item, fingerprint: &str) {
        let name = (item.ty.name)();
        self.function(&item.table, name, fingerprint, &Table::object(item));
        if let Some(function) = &item.unsplit_table {
            self.function(function, name, fingerprint, &Table::unsplit(item));
        }
    }

    #[inline]
    fn function(&mut self, function: &str, name: &str, fingerprint: &str, table: &Table) {
        writeln!(self.out, "\nstatic inline const lma_gc_table_t *{function}(void)\n{{");
        let slots = self.slots("slots", &table.parts);
        let variants = table.variants.iter().enumerate().map(|(index, variant)| {
            let slots = self.slots(&format!("slots_{index}"), &variant.parts);
            format!("{}, {}u, {slots}", literal(variant.name), variant.tag)
        });
        let variants: Vec<_> = variants.collect();
        let variants = self.array("lma_gc_variant_t", "variants", &variants);

        let Table { shape, element_size, tag_size, .. } = table;
        let flags = if table.payload.is_some() { "LMA_GC_TABLE_SPLIT" } else { "0" };
        let [topology, payload] = [table.topology, table.payload].map(|column| {
            column.map_or("0, 0".into(), |layout| format!("{}, {}", layout.size(), layout.align()))
        });
        let name = literal(name);
        writeln!(
            self.out,
            "    static const lma_gc_table_t table =
    {{
        LMA_GC_TABLE_VERSION, LMA_GC_SHAPE_{shape}, {flags}, 0,
        {fingerprint}, {name},
        /* topology */ {topology}, /* payload */ {payload}, /* element */ {element_size},
        {slots}, /* tag */ 0, {tag_size}, {variants}
    }};
    return &table;
}}"
        );
    }

    /// Defines the slots among `parts` as [`Self::array`] does.
    #[inline]
    fn slots(&mut self, name: &str, parts: &[Part]) -> String {
        let parts = parts.iter().filter(|part| self.plan.has_slots(part.ty));
        let rows: Vec<_> = parts.map(|part| self.slot(part)).collect();
        self.array("lma_gc_slot_t", name, &rows)
    }

    /// One run covers a whole array, however deeply arrays nest.
    #[inline]
    fn slot(&self, part: &Part) -> String {
        let (leaf, lengths) = parts::without_arrays(part.ty);
        let (kind, flags, table) = match leaf.shape {
            Shape::Reference(reference) => (
                match reference.kind {
                    SlotKind::Strong => "STRONG",
                    SlotKind::Atomic => "ATOMIC",
                    SlotKind::Weak => "WEAK",
                },
                if reference.nullable { "LMA_GC_SLOT_NULLABLE" } else { "0" },
                reference.target.map_or("NULL", |target| &self.plan[target()].table),
            ),
            _ => {
                let item = &self.plan[leaf];
                ("INLINE", "0", item.unsplit_table.as_deref().unwrap_or(&item.table))
            }
        };
        let (name, offset) = (literal(part.name), part.offset);
        let (count, stride) = (lengths.iter().product::<usize>(), leaf.layout.size());
        format!("{name}, LMA_GC_SLOT_{kind}, {flags}, {offset}, {count}, {stride}, {table}")
    }

    /// Defines an array unless it is empty, and gives the initialisers of its count and pointer.
    #[inline]
    fn array(&mut self, element: &str, name: &str, rows: &[String]) -> String {
        if rows.is_empty() {
            return "0, NULL".into();
        }
        writeln!(self.out, "    static const {element} {name}[] =\n    {{");
        rows.iter().for_each(|row| writeln!(self.out, "        {{{row}}},"));
        writeln!(self.out, "    }};");
        format!("{}, {name}", rows.len())
    }
}
