//! The specialised scanner.

use proc_macro2::TokenStream;
use quote::quote;

use super::Context;

/// The methods of `Trace`.
pub(super) fn methods(cx: &Context<'_>) -> TokenStream {
    let private = &cx.private;
    let body = cx.cases().map(|cases| {
        let arms = cases.iter().map(|case| {
            let pattern = case.pattern(&quote!(ref));
            let scans = case.bindings().map(|(binding, field)| {
                let managed = cx.as_managed(field);
                quote!(#managed::scan_field(#private::address(#binding), __tracer);)
            });
            quote!(#pattern => { #(#scans)* })
        });
        quote!(unsafe { match *self { #(#arms)* } })
    });
    quote! {
        #[inline]
        fn trace(&self, __tracer: &mut #private::Tracer<'_>) {
            __tracer.visit(self);
        }

        #[inline(always)]
        unsafe fn scan(&self, __tracer: &mut #private::Tracer<'_>) {
            #body
        }

        #[inline]
        fn type_is_leaf() -> #private::bool {
            <Self as #private::Managed>::CONTENTS.is_empty()
        }
    }
}
