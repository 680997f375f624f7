//! `#[derive(Datatype)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, LitStr, Path, Result, parse_quote, parse_quote_spanned};

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) => &data.fields,
        Data::Enum(data) => {
            let reason = "an enum cannot be a Datatype, since received bytes might name no variant; \
                          send an integer, or use serde and the `_value` calls";
            return Err(Error::new(data.enum_token.span, reason));
        }
        Data::Union(data) => {
            let reason = "a union cannot be a Datatype, since its bytes have no one type";
            return Err(Error::new(data.union_token.span, reason));
        }
    };
    let root = crate_path(&input)?;
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    // A bound for each field reports an unfit one once, at its type, and serves generics too.
    let bounds = &mut input.generics.make_where_clause().predicates;
    for ty in &types {
        bounds.push(parse_quote_spanned!(ty.span()=> #ty: #root::Datatype));
    }
    bounds.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));

    let sizes: Vec<_> = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as #root::Datatype>::PACKED))
        .collect();
    let starts: Vec<_> = (0..sizes.len()).map(|index| sum(&sizes[..index])).collect();
    let packed = sum(&sizes);
    let list = quote!(&[#(#root::Field::of::<#types>(::core::mem::offset_of!(Self, #members))),*]);
    let name = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters #root::Datatype for #name #arguments #bounds {
            const PACKED: usize = #packed;
            const PRIMITIVE: ::core::option::Option<#root::Primitive> = #root::Field::primitive::<Self>(#list);

            fn layout() -> #root::Layout {
                unsafe { #root::Field::layout::<Self>(#list) }
            }

            #[inline]
            unsafe fn read_packed(_from: *const u8) -> Self {
                Self { #(#members: unsafe { <#types as #root::Datatype>::read_packed(_from.add(#starts)) }),* }
            }

            #[inline]
            unsafe fn write_packed(self, _into: *mut u8) {
                #(unsafe { <#types as #root::Datatype>::write_packed(self.#members, _into.add(#starts)) };)*
            }
        }
    })
}

fn sum(terms: &[TokenStream]) -> TokenStream {
    if terms.is_empty() { quote!(0) } else { quote!(#(#terms)+*) }
}

fn crate_path(input: &DeriveInput) -> Result<Path> {
    let mut path = parse_quote!(::rankwise::datatype);
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("datatype")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(meta.error("the only option is `crate = \"path\"`"));
            }
            path = meta.value()?.parse::<LitStr>()?.parse()?;
            Ok(())
        })?;
    }
    Ok(path)
}
