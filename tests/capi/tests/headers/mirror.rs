//! Restates the Rust side of the interface in C, as code that compiles only if the headers agree.
//!
//! Rust's types do not say which pointers C may write through, so `const` is left out of both.

use std::collections::BTreeSet;
use std::fs;

use lma_capi_tests::workspace;
use syn::{
    Expr, FnArg, GenericArgument, Item, ItemStruct, Lit, PathArguments, ReturnType, Type, UnOp,
    Visibility,
};

const PRELUDE: &str = r#"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define const
/* Tells it from uint64_t, which is the same type on this target but not on all. */
#define size_t unsigned long long
/* One Rust type serves for each pair. */
#define LmaGcTicket LmaGcBorrow
#define LmaGcRangeRoot LmaGcRoot
#include "lma_gc.h"

#define SAME_MEMBER(real, mirror, member) \
        _Static_assert(offsetof(real, member) == offsetof(mirror, member) && \
                       _Generic(((real *)0)->member, __typeof__(((mirror *)0)->member): 1), \
                       #real "." #member)
"#;

/// The C type for a Rust type without arguments.
fn named(rust: &str) -> &'static str {
    match rust {
        "bool" => "bool",
        "c_char" => "char",
        "c_int" => "int",
        "c_void" => "void",
        "u32" => "uint32_t",
        "u64" | "RawHandle" => "uint64_t",
        "usize" => "lma_size_t",
        "Borrow" => "lma_gc_borrow_t",
        "Coordinator" => "lma_gc_t",
        "Counters" => "lma_gc_stats_t",
        "Device" => "lma_gc_device_t",
        "Port" => "lma_gc_port_t",
        "Range" => "lma_gc_range_t",
        "Root" => "lma_gc_root_t *",
        "Settings" => "lma_gc_config_t",
        "Table" => "lma_gc_table_t",
        "TableSlot" => "lma_gc_slot_t",
        "TableVariant" => "lma_gc_variant_t",
        "Thread" => "lma_gc_thread_t",
        "Type" => "lma_gc_type_t *",
        _ => panic!("`{rust}` crosses the boundary: add its C type here"),
    }
}

fn c_type(rust: &Type) -> String {
    match rust {
        Type::Ptr(pointer) => c_type(&pointer.elem) + " *",
        Type::Reference(reference) => c_type(&reference.elem) + " *",
        Type::FnPtr(function) => {
            let parameters = function.inputs.iter().map(|parameter| &parameter.ty);
            format!("__typeof__({})", signature("(*)", parameters, &function.output))
        }
        Type::Path(path) => {
            let last = path.path.segments.last().unwrap();
            let PathArguments::AngleBracketed(generic) = &last.arguments else {
                return named(&last.ident.to_string()).into();
            };
            match (&*last.ident.to_string(), &generic.args[0]) {
                ("Out", GenericArgument::Type(inner)) => c_type(inner) + " *",
                (
                    "Option",
                    GenericArgument::Type(inner @ (Type::FnPtr(_) | Type::Reference(_))),
                ) => c_type(inner),
                (other, _) => panic!("this `{other}` has no C type"),
            }
        }
        _ => panic!("a type that crosses the boundary has no C type"),
    }
}

fn signature<'a>(
    name: &str,
    parameters: impl Iterator<Item = &'a Type>,
    output: &ReturnType,
) -> String {
    let list = parameters.map(c_type).reduce(|list, next| list + ", " + &next);
    let result = if let ReturnType::Type(_, ty) = output { c_type(ty) } else { "void".into() };
    format!("{result} {name}({})", list.as_deref().unwrap_or("void"))
}

fn c_value(rust: &Expr) -> String {
    match rust {
        Expr::Lit(literal) if let Lit::Int(number) = &literal.lit => number.base10_digits().into(),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            format!("-{}", c_value(&unary.expr))
        }
        Expr::Path(path)
            if path.path.segments.iter().map(|part| &part.ident).eq(["usize", "MAX"]) =>
        {
            "SIZE_MAX".into()
        }
        _ => panic!("a constant of the interface is not a plain number"),
    }
}

/// A struct with Rust's fields, and the assertions that the header's is like it.
fn layout(rust: &ItemStruct) -> String {
    let (real, mirror) = (named(&rust.ident.to_string()), format!("struct {}", rust.ident));
    let (mut members, mut checks) = (String::new(), String::new());
    for field in &rust.fields {
        let name = field.ident.as_ref().unwrap();
        members += &format!("{} {name}; ", c_type(&field.ty));
        checks += &format!("SAME_MEMBER({real}, {mirror}, {name});\n");
    }
    format!(
        "{mirror} {{ {members}}};\n{checks}\
         _Static_assert(sizeof({real}) == sizeof({mirror}), \"{real}\");\n"
    )
}

/// Whether it is public and `repr(C)`.
fn is_shared_with_c(rust: &ItemStruct) -> bool {
    let mut reprs = rust.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    matches!(rust.vis, Visibility::Public(_))
        && reprs.any(|repr| repr.parse_args::<syn::Ident>().is_ok_and(|repr| repr == "C"))
}

pub struct Mirror {
    pub code: String,
    pub constants: BTreeSet<String>,
}

impl Mirror {
    pub fn of_library() -> Self {
        let sources = workspace().join("lma-gc/src");
        let files = fs::read_dir(sources.join("capi")).unwrap().map(|entry| entry.unwrap().path());
        let mut mirror = Self { code: PRELUDE.into(), constants: BTreeSet::new() };
        for file in files.chain([sources.join("roots/foreign.rs")]) {
            let file = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
            file.items.iter().for_each(|item| mirror.add(item));
        }
        mirror.check_nothing_is_left_out();
        mirror
    }

    fn add(&mut self, item: &Item) {
        match item {
            Item::Fn(function) if function.sig.ident.to_string().starts_with("LMA_") => {
                let syn::Signature { ident, inputs, output, .. } = &function.sig;
                let parameters = inputs.iter().filter_map(|input| match input {
                    FnArg::Typed(parameter) => Some(&*parameter.ty),
                    FnArg::Receiver(_) => None,
                });
                self.code += &(signature(&ident.to_string(), parameters, output) + ";\n");
            }
            Item::Const(constant) if constant.ident.to_string().starts_with("LMA_") => {
                let (name, value) = (constant.ident.to_string(), c_value(&constant.expr));
                self.code += &format!("_Static_assert({name} == {value}, \"{name}\");\n");
                self.constants.insert(name);
            }
            Item::Struct(rust) if is_shared_with_c(rust) => self.code += &layout(rust),
            _ => {}
        }
    }

    /// A function or struct that has moved to where this does not look would go unchecked.
    fn check_nothing_is_left_out(&self) {
        for function in crate::declared_functions() {
            assert!(self.code.contains(&format!(" {function}(")), "{function} was not found");
        }
        for name in ["config", "device", "port", "range", "slot", "stats", "table", "variant"] {
            assert!(
                self.code.contains(&format!("sizeof(lma_gc_{name}_t)")),
                "{name} was not found"
            );
        }
    }
}
