//! The accessors that make, test, view and borrow the objects of one type.

use alloc::format;
use alloc::string::String;

use super::Context;
use super::function::Function;
use crate::Shape;
use crate::c::definitions::Typedefs;
use crate::c::names::{Scope, Style, words};
use crate::c::plan::Item;
use crate::c::text::{Source, comment};

/// Writes them into a header.
pub(super) struct Objects<'a> {
    pub(super) context: &'a Context,
    pub(super) item: &'a Item,
    /// The context's member for the type.
    pub(super) member: &'a str,
    pub(super) typedefs: &'a Typedefs,
    pub(super) scope: &'a mut Scope,
    pub(super) out: &'a mut Source,
}

impl Objects<'_> {
    #[inline]
    pub(super) fn write(&mut self) {
        writeln!(self.out, "\n{}", comment((self.item.ty.name)()));
        self.is();
        if self.item.opaque.is_some() {
            return;
        }
        self.new_into();
        self.alloc();
        let Typedefs { topology, payload, element } = self.typedefs;
        for (part, typedef) in [("", topology), ("Payload", payload), ("Element", element)] {
            if let Some(typedef) = typedef {
                self.address("View", "const ", part, typedef);
                self.address("Edit", "", part, typedef);
            }
        }
        if let Some(element) = element {
            self.const_elements(element);
        }
        self.borrow();
    }

    #[inline]
    fn is(&mut self) {
        let name = self.name("is");
        let test = format!(
            "object != LMA_GC_NULL_REF && LMA_gcTypeOf(gc->thread, object, &type) == LMA_OK &&
           type == gc->{}",
            self.member
        );
        (self.context.pass_to(Function::returning("bool ", &name)))
            .parameter("lma_gc_ref_t object")
            .local("const lma_gc_type_t *type")
            .finish(&test, self.out);
    }

    #[inline]
    fn new_into(&mut self) {
        let (function, array, arguments) = self.maker("new_into");
        let call = format!("LMA_gcNew{array}Into({arguments}, destination)");
        function.parameter("lma_gc_root_t *destination").finish(&call, self.out);
    }

    #[inline]
    fn alloc(&mut self) {
        let (mut function, array, arguments) = self.maker("alloc");
        let Typedefs { topology, element, .. } = self.typedefs;
        let mut initial = "NULL";
        if let Some(typedef) = if self.is_slice() { element } else { topology } {
            initial = "initial";
            function = function.parameter(format!("const {typedef} *initial"));
        }
        let call = format!("LMA_gcAlloc{array}({arguments}, {initial}, out_object)");
        function.parameter("lma_gc_ref_t *out_object").finish(&call, self.out);
    }

    /// Starts a function that makes an object. Also gives the word that the callee has in its name
    /// for a slice, and its first arguments.
    #[inline]
    fn maker(&mut self, verb: &str) -> (Function, &'static str, String) {
        let function = self.context.pass_to(Function::returning("int ", &self.name(verb)));
        let arguments = format!("gc->thread, gc->{}", self.member);
        if self.is_slice() {
            (function.parameter("lma_size_t length"), "Array", arguments + ", length")
        } else {
            (function, "", arguments)
        }
    }

    /// Wraps `LMA_gcView`, `LMA_gcEditPayload` or one of their kin.
    #[inline]
    fn address(&mut self, verb: &str, qualifier: &str, part: &str, typedef: &str) {
        let name = self.name(&words(&format!("{verb}{part}")));
        let mut function =
            self.context.pass_to(Function::fallible(&name)).parameter("lma_gc_ref_t object");
        let mut arguments = format!("gc->thread, gc->{}, object", self.member);
        if part == "Element" {
            function = function.parameter("lma_size_t index");
            arguments += ", index";
        }
        let address = "out_address != NULL ? &address : NULL";
        function
            .parameter(format!("{qualifier}{typedef} **out_address"))
            .local(format!("{qualifier}void *address"))
            .attempt(format!("LMA_gc{verb}{part}({arguments}, {address})"))
            .output("out_address", &format!("{}address", self.cast(qualifier, typedef)))
            .write(self.out);
    }

    #[inline]
    fn const_elements(&mut self, element: &str) {
        let cast = self.cast("const ", element);
        Function::returning(&format!("const {element} *"), &self.name("const_elements"))
            .parameter(format!("const {} *slice", self.item.typedef))
            .finish(&format!("{cast}(const void *)(slice + 1)"), self.out);
    }

    /// `LMA_gcBorrowBegin` takes no type, so this checks that before it casts the address. It gives
    /// both columns, because nothing could check the type of the borrow later.
    #[inline]
    fn borrow(&mut self) {
        let Typedefs { topology, payload, .. } = self.typedefs;
        let name = self.name("borrow");
        let mut function = (self.context.pass_to(Function::fallible(&name)))
            .parameter("const lma_gc_root_t *root")
            .parameter("lma_gc_borrow_t **out_borrow")
            .local("void *address = NULL")
            .output("out_borrow", "NULL")
            .attempt(format!("LMA_gcTypeCheck(root, gc->{})", self.member))
            .attempt("LMA_gcBorrowBegin(root, out_borrow, &address)");
        if let Some(typedef) = topology {
            function = function
                .parameter(format!("{typedef} **out_address"))
                .output("out_address", &format!("({typedef} *)address"));
        }
        if let Some(typedef) = payload {
            function = function
                .parameter(format!("{typedef} **out_payload"))
                .attempt("LMA_gcBorrowPayload(*out_borrow, &address)")
                .output("out_payload", &format!("({typedef} *)address"));
        }
        function.write(self.out);
    }

    /// Before C23 an array of constants is not itself constant, so GCC would see a `const` lost.
    #[inline]
    fn cast(&self, qualifier: &str, typedef: &str) -> String {
        let of_arrays = matches!(self.item.ty.shape, Shape::Slice { element }
            if matches!(element().shape, Shape::Array { .. }));
        format!("({qualifier}{typedef} *){}", if of_arrays { "(uintptr_t)" } else { "" })
    }

    #[inline]
    fn is_slice(&self) -> bool {
        matches!(self.item.ty.shape, Shape::Slice { .. })
    }

    #[inline]
    fn name(&mut self, verb: &str) -> String {
        self.scope.claim(Style::Function, &format!("{}_{verb}", self.item.stem))
    }
}
