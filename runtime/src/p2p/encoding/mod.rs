//! The bytes of a serde value: its type's name, then the value in a format that describes itself.
//!
//! Each value has a tag for its type, and fields and variants have their names, so a receiver with
//! another declaration gets the right value or an error. MessagePack and CBOR would not do: they
//! write `Some(None)` as `None`, and do not keep the types of numbers.

mod decoder;
mod encoder;
mod format;
mod reader;
mod stack;
#[cfg(test)]
mod tests;

use std::any::type_name;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};
use decoder::Decoder;
use encoder::Encoder;
use format::{FormatError, Tag};
use reader::Reader;

/// Why bytes are not a value of the type asked for.
#[derive(Debug)]
pub(crate) enum Undecodable {
    /// They are of the type with this name.
    OtherType(String),
    /// They are of a type with the same name and other contents, for this reason.
    OtherContents(String),
}

impl From<FormatError> for Undecodable {
    #[cold]
    fn from(error: FormatError) -> Undecodable {
        Undecodable::OtherContents(error.to_string())
    }
}

/// Appends a value and its type's name to `bytes`.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let (name, mut encoder) = (type_name::<T>(), Encoder::new(bytes));
    match name.serialize(&mut encoder).and_then(|()| value.serialize(&mut encoder)) {
        Ok(()) => Ok(encoder.bytes),
        Err(error) => Err(Error::Value(format!("cannot encode a {name}: {error}"))),
    }
}

/// The value that [`encode`] made all of `bytes` from.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Undecodable> {
    let (name, mut decoder) = (type_name::<T>(), Decoder::new(Reader(bytes)));
    // As bytes, a name that is the expected one needs no check of its UTF-8.
    let sent = decoder.input.read_bytes(Tag::Str)?;
    if sent != name.as_bytes() {
        check_alike(sent, name)?;
    }
    let value = T::deserialize(&mut decoder)?;
    match decoder.input.0 {
        [] => Ok(value),
        _ => Err(decoder.input.report_mismatch(Tag::End).into()),
    }
}

fn check_alike(sent: &[u8], name: &str) -> Result<(), Undecodable> {
    let sent = String::from_utf8_lossy(sent);
    match plain_name(&sent).eq(plain_name(name)) {
        true => Ok(()),
        false => Err(Undecodable::OtherType(sent.into())),
    }
}

/// A type's name without what makes no difference on the wire: module paths, which differ
/// between two programs of one job, and whether the value was borrowed, boxed or shared.
fn plain_name(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':' | '[' | '('));
    let words = words.flat_map(|word| word.split_inclusive(['[', '(']));
    words.filter_map(|word| match word.rsplit("::").next()? {
        "" | "_" | "mut" | "Box" | "Rc" | "Arc" | "Cow" => None,
        "str" => Some("String"),
        "[" => Some("Vec"),
        word => Some(word),
    })
}
