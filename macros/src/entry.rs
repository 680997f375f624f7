//! `#[rankwise::main]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, ItemFn, MetaNameValue, Result, Token};

pub fn expand(arguments: TokenStream, function: ItemFn) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    if sig.asyncness.is_none() || sig.inputs.len() != 1 || !sig.generics.params.is_empty() {
        return Err(Error::new_spanned(
            sig,
            "#[rankwise::main] goes on `async fn main(comm: Comm)`",
        ));
    }
    let options = Punctuated::<MetaNameValue, Token![,]>::parse_terminated.parse2(arguments)?;
    let has_option = |name| options.iter().any(|option| option.path.is_ident(name));
    let flavor = (!has_option("flavor") && !has_option("worker_threads"))
        .then(|| quote!(flavor = "current_thread",));
    let name = &sig.ident;
    let report = quote_spanned!(sig.output.span()=> (&output).get_reporter().report(output));
    Ok(quote! {
        #(#attrs)*
        #[::rankwise::__private::tokio::main(crate = "::rankwise::__private::tokio", #flavor #options)]
        #vis async fn #name() {
            #sig #block

            ::rankwise::__private::run_main(async |comm| {
                #[allow(unused_imports)]
                use ::rankwise::__private::{ByDisplay as _, ByTermination as _};
                let output = #name(comm).await;
                #report
            })
            .await
        }
    })
}
