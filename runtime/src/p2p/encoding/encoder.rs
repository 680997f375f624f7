//! The serde `Serializer` of the format.

use serde::ser::{self, Serialize};

use super::format::{FormatError, Tag};
use super::stack::StackLimit;

type Result<T = ()> = std::result::Result<T, FormatError>;

/// Appends values to `bytes`.
pub(super) struct Encoder {
    pub bytes: Vec<u8>,
    stack: StackLimit,
}

impl Encoder {
    #[inline(always)]
    pub fn new(bytes: Vec<u8>) -> Encoder {
        Encoder { bytes, stack: StackLimit::new() }
    }

    /// Appends two slices after one check of the capacity.
    #[inline(always)]
    fn append(&mut self, head: &[u8], body: &[u8]) {
        let (len, added) = (self.bytes.len(), head.len() + body.len());
        self.bytes.reserve(added);
        // SAFETY: `added` bytes are reserved, and all are written from other allocations.
        unsafe {
            let end = self.bytes.as_mut_ptr().add(len);
            end.copy_from_nonoverlapping(head.as_ptr(), head.len());
            end.add(head.len()).copy_from_nonoverlapping(body.as_ptr(), body.len());
            self.bytes.set_len(len + added);
        }
    }

    #[inline(always)]
    fn write(&mut self, tag: Tag, body: &[u8]) -> Result {
        self.append(&[tag as u8], body);
        Ok(())
    }

    #[inline(always)]
    fn write_with_length(&mut self, tag: Tag, length: usize, body: &[u8]) -> Result {
        match length {
            ..0x80 => self.append(&[tag as u8, length as u8], body),
            _ => self.write_with_long_length(tag, length, body),
        }
        Ok(())
    }

    #[inline(never)]
    fn write_with_long_length(&mut self, tag: Tag, mut length: usize, body: &[u8]) {
        self.bytes.push(tag as u8);
        while length >= 0x80 {
            self.bytes.push(length as u8 | 0x80);
            length >>= 7;
        }
        self.append(&[length as u8], body);
    }

    #[inline(always)]
    fn write_str(&mut self, text: &str) -> Result {
        self.write_with_length(Tag::Str, text.len(), text.as_bytes())
    }

    #[inline(always)]
    fn write_variant(&mut self, tag: Tag, name: &str) -> Result {
        self.stack.check()?;
        self.write(tag, &[])?;
        self.write_str(name)
    }

    /// Begins a sequence or a map.
    #[inline(always)]
    fn begin_container(&mut self, tag: Tag, length_hint: usize) -> Result<&mut Encoder> {
        self.stack.check()?;
        self.write_with_length(tag, length_hint, &[])?;
        Ok(self)
    }
}

macro_rules! serialize_numbers {
    ($($method:ident $type:ty => $tag:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result {
            self.write(Tag::$tag, &value.to_le_bytes())
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for &mut Encoder {
    type Ok = ();
    type Error = FormatError;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    serialize_numbers! {
        serialize_i8 i8 => I8,
        serialize_i16 i16 => I16,
        serialize_i32 i32 => I32,
        serialize_i64 i64 => I64,
        serialize_i128 i128 => I128,
        serialize_u8 u8 => U8,
        serialize_u16 u16 => U16,
        serialize_u32 u32 => U32,
        serialize_u64 u64 => U64,
        serialize_u128 u128 => U128,
        serialize_f32 f32 => F32,
        serialize_f64 f64 => F64,
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result {
        self.write(Tag::Bool, &[value.into()])
    }

    #[inline]
    fn serialize_char(self, value: char) -> Result {
        self.write(Tag::Char, &u32::from(value).to_le_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result {
        self.write_str(value)
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result {
        self.write_with_length(Tag::Bytes, value.len(), value)
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.write(Tag::None, &[])
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        self.stack.check()?;
        self.write(Tag::Some, &[])?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.write(Tag::Unit, &[])
    }

    #[inline]
    fn serialize_unit_struct(self, _: Name) -> Result {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Result {
        self.write_variant(Tag::UnitVariant, variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        self.write_variant(Tag::Variant, variant)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Result<Self> {
        self.begin_container(Tag::Seq, length.unwrap_or(0))
    }

    #[inline]
    fn serialize_tuple(self, length: usize) -> Result<Self> {
        self.begin_container(Tag::Seq, length)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, length: usize) -> Result<Self> {
        self.begin_container(Tag::Seq, length)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        length: usize,
    ) -> Result<Self> {
        self.write_variant(Tag::Variant, variant)?;
        self.begin_container(Tag::Seq, length)
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Self> {
        self.begin_container(Tag::Map, length.unwrap_or(0))
    }

    #[inline]
    fn serialize_struct(self, _: Name, length: usize) -> Result<Self> {
        self.begin_container(Tag::Map, length)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        length: usize,
    ) -> Result<Self> {
        self.write_variant(Tag::Variant, variant)?;
        self.begin_container(Tag::Map, length)
    }
}

/// Implements the traits of containers. Each method writes its name argument, if it has one, and
/// then its value.
macro_rules! containers {
    ($($trait:ident { $($method:ident($($name:ident)?))+ })*) => {$(
        impl ser::$trait for &mut Encoder {
            type Ok = ();
            type Error = FormatError;

            $(
                #[inline(always)]
                fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Result {
                    $(self.write_str($name)?;)?
                    value.serialize(&mut **self)
                }
            )+

            #[inline]
            fn end(self) -> Result {
                self.write(Tag::End, &[])
            }
        }
    )*};
}

containers! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
