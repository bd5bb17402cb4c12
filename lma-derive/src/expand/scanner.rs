//! The specialised scanner.

use proc_macro2::TokenStream;
use quote::quote;

use super::Context;

/// The methods of `Trace`.
pub(super) fn methods(cx: &Context<'_>) -> TokenStream {
    let body = cx.cases().map(|cases| {
        let arms = cases.iter().map(|case| {
            let pattern = case.pattern(&quote!(ref));
            let scans = case.bindings().map(|(binding, field)| {
                let managed = field.as_managed();
                quote!(#managed::scan_field(__lma::address(#binding), __tracer);)
            });
            quote!(#pattern => { #(#scans)* })
        });
        quote!(unsafe { match *self { #(#arms)* } })
    });
    quote! {
        #[inline]
        fn trace(&self, __tracer: &mut __lma::Tracer<'_>) {
            __lma::Tracer::visit(__tracer, self);
        }

        #[inline(always)]
        unsafe fn scan(&self, __tracer: &mut __lma::Tracer<'_>) {
            #body
        }

        #[inline]
        fn type_lacks_handles() -> __lma::bool {
            !<Self as __lma::Managed>::CONTENTS.may_hold_handles()
        }

        #[inline]
        fn type_is_leaf() -> __lma::bool {
            <Self as __lma::Managed>::CONTENTS.is_empty()
        }
    }
}
