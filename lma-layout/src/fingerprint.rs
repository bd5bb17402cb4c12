//! A hash of a type's representation.
//!
//! Users store fingerprints in C headers, so what is hashed here, and in which order, must never
//! change. A new shape, scalar or kind of slot takes a new word.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::short_name::short_name;
use crate::{Column, Descriptor, Holding, Member, Scalar, Shape, SlotKind, graph};

impl Descriptor {
    /// A number that changes when the representation of this type does, or that of any type that it
    /// holds or refers to. It is never 0.
    ///
    /// For each of those types it covers the size, alignment and shape, which type each part has,
    /// and:
    ///
    /// | Shape | What else is covered |
    /// |---|---|
    /// | Scalar | Bare name; kind |
    /// | Reference | Slot kind; nullability; the target's type, or that it may have any |
    /// | Struct | Bare name; each field's name and offset, in order; whether it is split, and if so each field's column |
    /// | Array | Length |
    /// | Enum | Bare name; the tag's type and placement; each variant's name, discriminant and field names, in order |
    /// | Slice | Bare name, which tells `str` from `[u8]` |
    /// | Sequence | Bare name; how it holds its parts; their names |
    /// | Opaque, Custom | The name with its generic arguments, since nothing else is known |
    ///
    /// A bare name has no generic arguments, and no name has a module path. So renaming a type
    /// changes the fingerprint, but moving it does not. Addresses, `TypeId`s and code are not
    /// covered, and nor is where the compiler puts the fields of an enum that has no tag.
    ///
    /// Equal descriptions give equal fingerprints in every build, run and release. The hash guards
    /// against accidents, not forgery. Each type is hashed once, however often it is mentioned.
    #[inline]
    pub fn fingerprint(&'static self) -> u64 {
        let types: Vec<_> = graph::reach(&[self], graph::linked).collect();
        // A mention is hashed as a position in the walk, which cuts cycles and hides identities.
        let positions: BTreeMap<_, _> = types.iter().map(|ty| ty.id).zip(0..).collect();
        let mut hash = Hash::new();
        for ty in types {
            hash.node(ty);
            graph::linked(ty).iter().for_each(|edge| hash.number(positions[&edge.ty.id]));
        }
        hash.0.max(1)
    }
}

/// 64-bit FNV-1a, over an encoding that no two descriptions share.
struct Hash(u64);

impl Hash {
    const fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    /// Everything about `ty` but the types that it mentions. This fixes how many of those follow.
    #[inline]
    fn node(&mut self, ty: &Descriptor) {
        let name = short_name((ty.name)());
        let bare = name.split(|c: char| c.is_ascii() && !c.is_alphanumeric() && c != '_').next();
        self.word(match ty.shape {
            Shape::Opaque | Shape::Custom(_) => &name,
            Shape::Reference(_) | Shape::Array { .. } => "",
            _ => bare.unwrap_or_default(),
        });
        self.number(ty.layout.size());
        self.number(ty.layout.align());
        match &ty.shape {
            Shape::Opaque => self.word("opaque"),
            Shape::Custom(_) => self.word("custom"),
            Shape::Slice { .. } => self.word("slice"),
            Shape::Scalar(scalar) => self.word(match scalar {
                Scalar::Bool => "bool",
                Scalar::Char => "char",
                Scalar::Signed => "signed",
                Scalar::Unsigned => "unsigned",
                Scalar::Float => "float",
                Scalar::Pointer => "pointer",
            }),
            Shape::Reference(reference) => {
                self.word(match reference.kind {
                    SlotKind::Strong => "strong",
                    SlotKind::Atomic => "atomic",
                    SlotKind::Weak => "weak",
                });
                self.number(reference.nullable.into());
                self.number(reference.target.is_some().into());
            }
            Shape::Array { len, .. } => {
                self.word("array");
                self.number(*len);
            }
            Shape::Struct(record) => {
                self.word(if record.split { "split" } else { "struct" });
                self.number(record.fields.len());
                for field in record.fields {
                    self.word(field.name);
                    self.number(field.offset);
                    self.number((record.split && field.column == Column::Payload).into());
                }
            }
            Shape::Enum(choice) => {
                self.word(match choice.tag {
                    None => "enum",
                    Some(tag) if tag.before_union => "tag before union",
                    Some(_) => "tag in union",
                });
                self.number(choice.variants.len());
                for variant in choice.variants {
                    self.word(variant.name);
                    self.bytes(&variant.discriminant.to_le_bytes());
                    self.members(variant.fields);
                }
            }
            Shape::Sequence(sequence) => {
                self.word(match sequence.holding {
                    Holding::Owned => "owned",
                    Holding::Shared(_) => "shared",
                    Holding::Guarded => "guarded",
                    Holding::Ephemeral => "ephemeral",
                });
                self.members(sequence.parts);
            }
        }
    }

    #[inline]
    fn members(&mut self, members: &[Member]) {
        self.number(members.len());
        members.iter().for_each(|member| self.word(member.name));
    }

    #[inline]
    fn word(&mut self, word: &str) {
        self.number(word.len());
        self.bytes(word.as_bytes());
    }

    #[inline]
    fn number(&mut self, number: usize) {
        self.bytes(&(number as u64).to_le_bytes());
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}
