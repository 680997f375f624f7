//! `#[rankwise::test]`: one `#[test]` for each combination of rank count, transport and flavour.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Expr, Ident, ItemFn, LitInt, LitStr, Result, Token, bracketed, token};

const TRANSPORTS: [&str; 3] = ["auto", "shm", "tcp"];
const FLAVORS: [&str; 2] = ["current_thread", "multi_thread"];

/// One value of an option that may have several: its part of the test's name, and its call on
/// the `TestJob`.
type Choice = (String, TokenStream);

#[derive(Default)]
struct Options {
    ranks: Vec<usize>,
    transports: Vec<Choice>,
    flavors: Vec<Choice>,
    /// Calls on the `TestJob` of every test.
    calls: Vec<TokenStream>,
}

impl Options {
    fn add(&mut self, option: ParseNestedMeta) -> Result<()> {
        let name = option.path.require_ident()?.to_string();
        match name.as_str() {
            "ranks" => self.ranks = one_or_several(option.value()?, rank_count)?,
            "transport" | "transports" => {
                self.transports = one_or_several(option.value()?, transport)?;
            }
            "flavor" | "flavors" => self.flavors = one_or_several(option.value()?, flavor)?,
            "timeout" => {
                let text: LitStr = option.value()?.parse()?;
                let limit = humantime::parse_duration(&text.value())
                    .map_err(|error| Error::new(text.span(), error))?;
                let millis = u64::try_from(limit.as_millis()).unwrap_or(u64::MAX);
                self.calls.push(quote!(.timeout(::core::time::Duration::from_millis(#millis))));
            }
            "seed" => self.calls.push(match option.value()?.parse()? {
                Expr::Path(word) if word.path.is_ident("random") => quote!(.random_seed()),
                seed => quote!(.seed(#seed)),
            }),
            "settings" => option.parse_nested_meta(|setting| {
                let name = setting.path.require_ident()?.to_string();
                let value: Expr = setting.value()?.parse()?;
                self.calls.push(quote!(.setting(#name, #value)));
                Ok(())
            })?,
            _ => {
                return Err(option.error(
                    "the options are ranks, transports, flavor, timeout, seed and settings",
                ));
            }
        }
        Ok(())
    }
}

fn one_or_several<T>(input: ParseStream, one: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![one(input)?]);
    }
    let list;
    let brackets = bracketed!(list in input);
    if list.is_empty() {
        return Err(Error::new(brackets.span.join(), "an empty list would run no test"));
    }
    Ok(list.parse_terminated(one, Token![,])?.into_iter().collect())
}

fn rank_count(input: ParseStream) -> Result<usize> {
    let count = LitInt::parse(input)?;
    match count.base10_parse()? {
        0 => Err(Error::new(count.span(), "a job has at least one rank")),
        count => Ok(count),
    }
}

/// One of `known`, with or without quotes.
fn word(input: ParseStream, known: &[&str]) -> Result<String> {
    let span = input.span();
    let word = match input.peek(LitStr) {
        true => input.parse::<LitStr>()?.value(),
        false => input.parse::<Ident>()?.to_string(),
    };
    match known.contains(&word.as_str()) {
        true => Ok(word),
        false => Err(Error::new(span, format!("expected one of {}", known.join(", ")))),
    }
}

fn transport(input: ParseStream) -> Result<Choice> {
    let name = word(input, &TRANSPORTS)?;
    Ok((format!("_{name}"), quote!(.transport(#name))))
}

fn flavor(input: ParseStream) -> Result<Choice> {
    let name = word(input, &FLAVORS)?;
    let variant = if name == FLAVORS[0] { quote!(CurrentThread) } else { quote!(MultiThread) };
    Ok((format!("_{name}"), quote!(.flavor(::rankwise::testing::Flavor::#variant))))
}

fn or_default(choices: Vec<Choice>) -> Vec<Choice> {
    if choices.is_empty() { vec![Choice::default()] } else { choices }
}

/// Takes out the attributes with one of these names.
fn extract(attributes: &mut Vec<Attribute>, names: &[&str]) -> Vec<Attribute> {
    let named = |attribute: &mut Attribute| names.iter().any(|n| attribute.path().is_ident(n));
    attributes.extract_if(.., named).collect()
}

pub fn expand(arguments: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let mut options = Options::default();
    syn::meta::parser(|option| options.add(option)).parse2(arguments)?;
    let Options { ranks, transports, flavors, calls } = options;
    if ranks.is_empty() {
        let message = "say on how many ranks: #[rankwise::test(ranks = [1, 3, 8])]";
        return Err(Error::new(Span::call_site(), message));
    }
    let sig = &function.sig;
    if sig.asyncness.is_none() || sig.inputs.len() != 1 || !sig.generics.params.is_empty() {
        let message = "#[rankwise::test] goes on `async fn name(comm: Comm)`";
        return Err(Error::new_spanned(sig, message));
    }

    let name = &sig.ident;
    let of_tests = extract(&mut function.attrs, &["ignore", "should_panic"]);
    let (transports, flavors) = (or_default(transports), or_default(flavors));
    let mut tests = Vec::new();
    for count in ranks {
        for (transport_name, transport) in &transports {
            for (flavor_name, flavor) in &flavors {
                let test = format_ident!("ranks_{count}{transport_name}{flavor_name}");
                tests.push(quote! {
                    #[::core::prelude::v1::test]
                    #(#of_tests)*
                    fn #test() {
                        ::rankwise::testing::TestJob::new(#count) #transport #flavor #(#calls)*
                            .run(async |comm| {
                                ::rankwise::testing::Returned::into_result(super::#name(comm).await)
                            });
                    }
                });
            }
        }
    }
    Ok(quote! {
        #[cfg(test)]
        #function

        #[cfg(test)]
        mod #name {
            #[allow(unused_imports)]
            use super::*;

            #(#tests)*
        }
    })
}

#[cfg(test)]
mod tests {
    use quote::quote;

    #[test]
    fn bad_options_are_errors_that_say_what_is_expected() {
        for (options, expected) in [
            (quote!(), "how many ranks"),
            (quote!(ranks = 0), "at least one rank"),
            (quote!(ranks = []), "no test"),
            (quote!(ranks = 2, transports = [udp]), "auto, shm, tcp"),
            (quote!(ranks = 2, flavor = "fast"), "current_thread, multi_thread"),
            (quote!(ranks = 2, timeout = "5"), "unit"),
            (quote!(rank = 2), "the options are"),
        ] {
            let function = syn::parse_quote! { async fn name(comm: Comm) {} };
            let error = super::expand(options, function).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
