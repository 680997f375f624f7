//! The serde `Deserializer` of the format. It converts nothing: a type gets only what was sent as
//! that type.

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::format::{FormatError, Tag};
use super::reader::{Reader, report_malformed};
use super::stack::StackLimit;

type Result<T> = std::result::Result<T, FormatError>;

/// Stack that is reserved for each level of a value that `deserialize_any` reads. Serde buffers
/// such a value, and then recurses over the buffer without calling the decoder.
const BUFFERED_LEVEL_BYTES: usize = 4096;

pub(super) struct Decoder<'de> {
    pub input: Reader<'de>,
    stack: StackLimit,
}

impl<'de> Decoder<'de> {
    #[inline(always)]
    pub fn new(input: Reader<'de>) -> Decoder<'de> {
        Decoder { input, stack: StackLimit::new() }
    }

    /// Reads a sequence or a map, all of whose elements `visit` must take.
    #[inline(always)]
    fn read_container<T>(
        &mut self,
        tag: Tag,
        visit: impl FnOnce(Elements<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        self.stack.check()?;
        let length_hint = self.input.read_length(tag)?;
        let value = visit(Elements { key: self.input, decoder: self, length_hint })?;
        self.input.expect_tag(Tag::End)?;
        Ok(value)
    }

    /// Reads the value that comes next as whatever its tag says.
    fn read_any<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.input.peek_tag()? {
            Tag::End => Err(report_malformed()),
            Tag::Unit => self.deserialize_unit(visitor),
            Tag::Bool => self.deserialize_bool(visitor),
            Tag::I8 => self.deserialize_i8(visitor),
            Tag::I16 => self.deserialize_i16(visitor),
            Tag::I32 => self.deserialize_i32(visitor),
            Tag::I64 => self.deserialize_i64(visitor),
            Tag::I128 => self.deserialize_i128(visitor),
            Tag::U8 => self.deserialize_u8(visitor),
            Tag::U16 => self.deserialize_u16(visitor),
            Tag::U32 => self.deserialize_u32(visitor),
            Tag::U64 => self.deserialize_u64(visitor),
            Tag::U128 => self.deserialize_u128(visitor),
            Tag::F32 => self.deserialize_f32(visitor),
            Tag::F64 => self.deserialize_f64(visitor),
            Tag::Char => self.deserialize_char(visitor),
            Tag::Str => self.deserialize_str(visitor),
            Tag::Bytes => self.deserialize_bytes(visitor),
            Tag::None | Tag::Some => self.deserialize_option(visitor),
            Tag::Seq => self.deserialize_seq(visitor),
            Tag::Map => self.deserialize_map(visitor),
            // Serde's buffer holds a variant as its name, or as a map of one entry.
            Tag::UnitVariant => {
                self.input.expect_tag(Tag::UnitVariant)?;
                self.deserialize_str(visitor)
            }
            Tag::Variant => {
                self.stack.check()?;
                self.input.expect_tag(Tag::Variant)?;
                let mut entry = VariantEntry { decoder: self, unread_count: 2 };
                let value = visitor.visit_map(&mut entry)?;
                match entry.unread_count {
                    0 => Ok(value),
                    _ => Err(FormatError::new("the receiver ignores an enum variant")),
                }
            }
        }
    }
}

macro_rules! deserialize_numbers {
    ($($method:ident $visit:ident $type:ty => $tag:ident,)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(<$type>::from_le_bytes(self.input.read_number(Tag::$tag)?))
        }
    )*};
}

/// Defines methods that ignore their extra arguments, and call another.
macro_rules! forward {
    ($($method:ident($($ignored:ty),*) => $target:ident,)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

type Name = &'static str;

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = FormatError;

    deserialize_numbers! {
        deserialize_i8 visit_i8 i8 => I8,
        deserialize_i16 visit_i16 i16 => I16,
        deserialize_i32 visit_i32 i32 => I32,
        deserialize_i64 visit_i64 i64 => I64,
        deserialize_i128 visit_i128 i128 => I128,
        deserialize_u8 visit_u8 u8 => U8,
        deserialize_u16 visit_u16 u16 => U16,
        deserialize_u32 visit_u32 u32 => U32,
        deserialize_u64 visit_u64 u64 => U64,
        deserialize_u128 visit_u128 u128 => U128,
        deserialize_f32 visit_f32 f32 => F32,
        deserialize_f64 visit_f64 f64 => F64,
    }

    forward! {
        deserialize_string() => deserialize_str,
        deserialize_byte_buf() => deserialize_bytes,
        deserialize_unit_struct(Name) => deserialize_unit,
        deserialize_tuple(usize) => deserialize_seq,
        deserialize_tuple_struct(Name, usize) => deserialize_seq,
        deserialize_struct(Name, &'static [Name]) => deserialize_map,
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.stack.reserved += BUFFERED_LEVEL_BYTES;
        let value = self.read_any(visitor);
        self.stack.reserved -= BUFFERED_LEVEL_BYTES;
        value
    }

    /// Refuses to drop a field: if it was renamed to an `Option`, the receiver would get `None`.
    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(FormatError::new("the receiver has no such field"))
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.input.read_number(Tag::Bool)? != [0])
    }

    #[inline]
    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let code = u32::from_le_bytes(self.input.read_number(Tag::Char)?);
        visitor.visit_char(char::from_u32(code).ok_or_else(report_malformed)?)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.input.read_str()?)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.starts_with(Tag::Str) {
            true => visitor.visit_borrowed_str(self.input.read_name()?),
            // The keys of a flattened map can have any type.
            false => self.read_any(visitor),
        }
    }

    /// A handwritten implementation may write bytes and read a `Vec<u8>`, or the reverse.
    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.starts_with(Tag::Seq) {
            true => visitor.visit_byte_buf(Vec::deserialize(self)?),
            false => visitor.visit_borrowed_bytes(self.input.read_bytes(Tag::Bytes)?),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.input.starts_with(Tag::Bytes) {
            return visit_bytes_as_sequence(self.input.read_bytes(Tag::Bytes)?, visitor);
        }
        self.read_container(Tag::Seq, |elements| visitor.visit_seq(elements))
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.read_container(Tag::Map, |elements| visitor.visit_map(elements))
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.input.accept_tag(Tag::None) {
            return visitor.visit_none();
        }
        self.stack.check()?;
        self.input.expect_tag(Tag::Some)?;
        visitor.visit_some(self)
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.input.expect_tag(Tag::Unit)?;
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.stack.check()?;
        let start = self.input;
        if !self.input.accept_tag(Tag::UnitVariant) {
            self.input.expect_tag(Tag::Variant)?;
        }
        visitor.visit_enum(Variant { decoder: self, start })
    }
}

#[inline(never)]
fn visit_bytes_as_sequence<'de, V: Visitor<'de>>(bytes: &[u8], visitor: V) -> Result<V::Value> {
    SeqDeserializer::new(bytes.iter().copied()).deserialize_seq(visitor)
}

/// The elements of a sequence, or the entries of a map.
struct Elements<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    length_hint: usize,
    /// The input at the latest key, to name it in an error.
    key: Reader<'de>,
}

impl<'de> de::SeqAccess<'de> for Elements<'_, 'de> {
    type Error = FormatError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.decoder.input.starts_with(Tag::End) {
            true => Ok(None),
            false => seed.deserialize(&mut *self.decoder).map(Some),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.length_hint.min(self.decoder.input.0.len())).filter(|&length| length > 0)
    }
}

impl<'de> de::MapAccess<'de> for Elements<'_, 'de> {
    type Error = FormatError;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.key = self.decoder.input;
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.decoder).map_err(|error| self.key.name_field(error))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

/// An enum variant whose tag has been read.
struct Variant<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    /// The input at that tag.
    start: Reader<'de>,
}

impl<'de> Variant<'_, 'de> {
    /// Calls `read` for the variant's data, if the variant was sent with `tag`.
    #[inline(always)]
    fn read_data<T>(
        mut self,
        tag: Tag,
        read: impl FnOnce(&mut Decoder<'de>) -> Result<T>,
    ) -> Result<T> {
        let name = Reader(&self.start.0[1..]);
        let data = self.start.expect_tag(tag).and_then(|()| read(self.decoder));
        data.map_err(|error| name.name_field(error))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = FormatError;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<FormatError>::new(self.decoder.input.read_name()?);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = FormatError;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        self.read_data(Tag::UnitVariant, |_| Ok(()))
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read_data(Tag::Variant, |decoder| seed.deserialize(decoder))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.read_data(Tag::Variant, |decoder| decoder.deserialize_seq(visitor))
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, _: &'static [Name], visitor: V) -> Result<V::Value> {
        self.read_data(Tag::Variant, |decoder| decoder.deserialize_map(visitor))
    }
}

/// A variant's name and data, as a map of one entry.
struct VariantEntry<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    /// How many of the two are not read yet.
    unread_count: u8,
}

impl<'de> de::MapAccess<'de> for VariantEntry<'_, 'de> {
    type Error = FormatError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        (self.unread_count > 0).then(|| self.next_value_seed(seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.unread_count = self.unread_count.saturating_sub(1);
        seed.deserialize(&mut *self.decoder)
    }
}
