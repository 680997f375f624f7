//! Reads the format's tags, lengths and strings from a slice.

use super::format::{FormatError, Tag};

type Result<T> = std::result::Result<T, FormatError>;

/// The bytes that are not read yet.
#[derive(Clone, Copy)]
pub(super) struct Reader<'de>(pub &'de [u8]);

#[cold]
pub(super) fn report_malformed() -> FormatError {
    FormatError::new("the message is malformed")
}

impl<'de> Reader<'de> {
    #[inline]
    pub fn peek_tag(self) -> Result<Tag> {
        self.0.first().copied().and_then(Tag::from_byte).ok_or_else(report_malformed)
    }

    #[inline(always)]
    pub fn starts_with(self, tag: Tag) -> bool {
        self.0.first() == Some(&(tag as u8))
    }

    /// Reads the next tag if it is `tag`, and says whether it was.
    #[inline(always)]
    pub fn accept_tag(&mut self, tag: Tag) -> bool {
        let matches = self.starts_with(tag);
        if matches {
            self.0 = &self.0[1..];
        }
        matches
    }

    #[inline(always)]
    pub fn expect_tag(&mut self, tag: Tag) -> Result<()> {
        if self.accept_tag(tag) { Ok(()) } else { Err(self.report_mismatch(tag)) }
    }

    #[cold]
    #[inline(never)]
    pub fn report_mismatch(self, expected: Tag) -> FormatError {
        match self.peek_tag() {
            Ok(sent) if sent != expected => {
                let (sent, expected) = (sent.describe(), expected.describe());
                FormatError::new(format_args!("the sender has {sent}, and the receiver {expected}"))
            }
            _ => report_malformed(),
        }
    }

    /// Reads `tag` and the `N` bytes of its number.
    #[inline(always)]
    pub fn read_number<const N: usize>(&mut self, tag: Tag) -> Result<[u8; N]> {
        match self.0.split_at_checked(1 + N) {
            Some(([first, number @ ..], rest)) if *first == tag as u8 => {
                self.0 = rest;
                Ok(number.try_into().expect("the slice has N bytes"))
            }
            _ => Err(self.report_mismatch(tag)),
        }
    }

    /// Reads `tag` and the length that follows it.
    #[inline(always)]
    pub fn read_length(&mut self, tag: Tag) -> Result<usize> {
        let length;
        (length, self.0) = match *self.0 {
            [first, length @ ..0x80, ref rest @ ..] if first == tag as u8 => (length.into(), rest),
            _ => self.split_long_length(tag)?,
        };
        Ok(length)
    }

    #[inline(never)]
    fn split_long_length(mut self, tag: Tag) -> Result<(usize, &'de [u8])> {
        self.expect_tag(tag)?;
        let mut length = 0;
        for (index, &byte) in self.0.iter().enumerate().take(usize::BITS.div_ceil(7) as usize) {
            length |= usize::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok((length, &self.0[index + 1..]));
            }
        }
        Err(report_malformed())
    }

    /// Reads `tag`, a length and that many bytes.
    #[inline(always)]
    pub fn read_bytes(&mut self, tag: Tag) -> Result<&'de [u8]> {
        let length = self.read_length(tag)?;
        self.0.split_off(..length).ok_or_else(report_malformed)
    }

    #[inline(always)]
    pub fn read_str(&mut self) -> Result<&'de str> {
        str::from_utf8(self.read_bytes(Tag::Str)?).map_err(|_| report_malformed())
    }

    /// [`read_str`](Self::read_str) for a field or variant, which is usually short and ASCII.
    #[inline(always)]
    pub fn read_name(&mut self) -> Result<&'de str> {
        match self.read_bytes(Tag::Str)? {
            // SAFETY: ASCII is UTF-8.
            name if name.iter().all(u8::is_ascii) => Ok(unsafe { str::from_utf8_unchecked(name) }),
            name => str::from_utf8(name).map_err(|_| report_malformed()),
        }
    }

    /// Adds the next value to `error` as the name of its field, if that value is a string.
    #[cold]
    #[inline(never)]
    pub fn name_field(mut self, error: FormatError) -> FormatError {
        match self.read_str() {
            Ok(name) => error.in_field(name),
            Err(_) => error,
        }
    }
}
