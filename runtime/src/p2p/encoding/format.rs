//! The tags of the format, and the error of its encoder and decoder.

use std::fmt::{self, Display};

macro_rules! tags {
    ($($(#[$doc:meta])* $name:ident $description:literal,)*) => {
        /// The first byte of every value. A number follows its tag in full width, little-endian.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub(super) enum Tag {
            $($(#[$doc])* $name,)*
        }

        impl Tag {
            pub fn from_byte(byte: u8) -> Option<Tag> {
                [$(Tag::$name),*].get(usize::from(byte)).copied()
            }

            pub fn describe(self) -> &'static str {
                [$($description),*][self as usize]
            }
        }
    };
}

tags! {
    /// Closes a sequence or a map.
    End "no more elements",
    Unit "()",
    Bool "bool",
    I8 "i8",
    I16 "i16",
    I32 "i32",
    I64 "i64",
    I128 "i128",
    U8 "u8",
    U16 "u16",
    U32 "u32",
    U64 "u64",
    U128 "u128",
    F32 "f32",
    F64 "f64",
    Char "char",
    /// A length in LEB128, then that many bytes of UTF-8.
    Str "a string",
    /// A length, then that many bytes.
    Bytes "bytes",
    None "an Option",
    /// One value follows.
    Some "an Option",
    /// A length that is only a hint, then values up to `End`. Tuples are sequences too.
    Seq "a sequence or tuple",
    /// A length that is only a hint, then keys and values up to `End`. A struct is a map from its
    /// fields' names.
    Map "a struct or map",
    /// The variant's name follows as a `Str`.
    UnitVariant "an enum variant without data",
    /// The variant's name follows as a `Str`, and then its data as one value.
    Variant "an enum variant with data",
}

/// Why a value cannot be encoded or decoded. It is boxed, so that results stay small.
#[derive(Debug)]
pub(super) struct FormatError(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: String,
    /// The innermost field or variant around the cause.
    field: Option<String>,
}

impl FormatError {
    #[cold]
    #[inline(never)]
    pub fn new(cause: impl Display) -> FormatError {
        FormatError(Box::new(Details { cause: cause.to_string(), field: None }))
    }

    /// Names the field or variant around the cause, unless an inner one is named already.
    #[cold]
    pub fn in_field(mut self, name: &str) -> FormatError {
        self.0.field.get_or_insert_with(|| name.into());
        self
    }
}

impl Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.field {
            Some(field) => write!(f, "in `{field}`: {}", self.0.cause),
            None => f.write_str(&self.0.cause),
        }
    }
}

impl std::error::Error for FormatError {}

impl serde::ser::Error for FormatError {
    fn custom<T: Display>(cause: T) -> FormatError {
        FormatError::new(cause)
    }
}

impl serde::de::Error for FormatError {
    fn custom<T: Display>(cause: T) -> FormatError {
        FormatError::new(cause)
    }
}
