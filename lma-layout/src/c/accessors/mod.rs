//! Typed inline functions over `lma_gc.h`.
//!
//! A context holds a thread and the registered types. [`Objects`] writes the functions on whole
//! objects, and [`Places`] those on their slots. They lie on the hot paths of C programs, so each
//! compiles to the call that it wraps, and leaves the checks to that.

mod function;
mod objects;
mod places;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::function::Function;
use self::objects::Objects;
use self::places::Places;
use super::definitions::Typedefs;
use super::names::{Scope, Style};
use super::plan::Plan;
use super::text::Source;

/// A compiler without `__has_include` gets the accessors if the program includes the file itself.
const CONDITION: &str = r#"
/* The rest needs the collector's interface. */
#if defined(__has_include)
#if __has_include("lma_gc.h")
#include "lma_gc.h"
#endif
#endif
#if defined(LMA_GC_H)"#;

/// Writes the accessors of a header, given the `typedefs` of each item.
#[inline]
pub(super) fn write(
    prefix: &str,
    plan: &Plan,
    typedefs: &[Typedefs],
    scope: &mut Scope,
    out: &mut Source,
) {
    // The one function of `lma_gc.h` that an accessor could be named like.
    scope.claim(Style::Function, "gc_ephemeron_new_into");
    writeln!(out, "{CONDITION}");
    let context = &Context::write(prefix, plan, scope, out);
    let mut places = Places::new(prefix, plan, scope, out);
    for ((item, typedefs), member) in plan.items.iter().zip(typedefs).zip(&context.members) {
        Objects { context, item, member, typedefs, scope, out }.write();
        places.write(item, scope, out);
    }
    writeln!(out, "\n#endif /* LMA_GC_H */");
}

/// The struct that holds a thread and its heap's type for each table.
struct Context {
    typedef: String,
    /// For each item.
    members: Vec<String>,
}

impl Context {
    #[inline]
    fn write(prefix: &str, plan: &Plan, scope: &mut Scope, out: &mut Source) -> Self {
        let (stem, typedef) = scope.claim_type(&format!("{prefix}_gc"));
        let tag = scope.claim(Style::Tag, &stem);
        let mut taken = Scope::default();
        let stems = plan.items.iter().map(|item| &item.stem[prefix.len() + "_".len()..]);
        let members: Vec<_> =
            stems.map(|stem| taken.claim(Style::Member, &format!("{stem}_type"))).collect();

        writeln!(out, "\n/* One thread's access to the types of this header. */");
        writeln!(out, "typedef struct {tag}\n{{\n    lma_gc_thread_t *thread;");
        members.iter().for_each(|member| writeln!(out, "    const lma_gc_type_t *{member};"));
        writeln!(out, "}} {typedef};");

        let context = Self { typedef, members };
        context.open(&scope.claim(Style::Function, &format!("{prefix}_open")), plan, out);
        context
    }

    #[inline]
    fn open(&self, name: &str, plan: &Plan, out: &mut Source) {
        let typedef = &self.typedef;
        let mut open = Function::fallible(name)
            .parameter("lma_gc_thread_t *thread")
            .parameter(format!("{typedef} *out_gc"))
            .local(format!("static {typedef} empty"))
            .local(format!("{typedef} gc"))
            .local("lma_gc_t *heap")
            .statement("gc.thread = thread;")
            // The call refuses a null output, and so leaves the reason for `LMA_errorText`.
            .attempt("LMA_gcThreadHeap(thread, out_gc != NULL ? &heap : NULL)");
        for (item, member) in plan.items.iter().zip(&self.members) {
            let moves = item.opaque.is_none() && item.ty.is_relocatable();
            let flags = if moves { "LMA_GC_TYPE_RELOCATABLE" } else { "0" };
            let table = &item.table;
            open = open
                .attempt(format!("LMA_gcTypeRegister(thread, {table}(), {flags}, &gc.{member})"));
        }
        open.output("out_gc", "ret == LMA_OK ? gc : empty").write(out);
    }

    /// Gives `function` the parameter `gc`.
    #[inline]
    fn pass_to(&self, function: Function) -> Function {
        function.parameter(format!("const {} *gc", self.typedef))
    }
}
