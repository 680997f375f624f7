//! The header of a `.npy` file: a magic string, a version, a length and a Python dictionary.

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy pads the header so that the data starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// The most bytes before the data. NumPy itself refuses more than 10,000 by default.
pub const MAX_HEADER_LEN: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub struct Header {
    /// The element type without its byte order, such as `f8`.
    pub element: String,
    pub is_big_endian: bool,
    pub is_fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// The bytes before the data, in version 1 if its 16-bit length allows.
    pub fn encode(&self) -> Vec<u8> {
        let Header { element, is_big_endian, is_fortran_order, shape } = self;
        let byte_order = if *is_big_endian { '>' } else { '<' };
        let order = if *is_fortran_order { "True" } else { "False" };
        let shape: String = shape.iter().map(|len| format!("{len}, ")).collect();
        let text = format!(
            "{{'descr': '{byte_order}{element}', 'fortran_order': {order}, 'shape': ({shape}), }}"
        );
        let (version, field_len) =
            if text.len() + ALIGNMENT <= u16::MAX.into() { (1, 2) } else { (2, 4) };
        let prefix_len = MAGIC.len() + 2 + field_len;
        let text_len = (prefix_len + text.len() + 1).next_multiple_of(ALIGNMENT) - prefix_len;
        let mut bytes =
            [MAGIC, &[version, 0], &text_len.to_le_bytes()[..field_len], text.as_bytes()].concat();
        bytes.resize(prefix_len + text_len - 1, b' ');
        bytes.push(b'\n');
        bytes
    }

    /// Parses the first [`MAX_HEADER_LEN`] bytes of a file, or all of a shorter one. Also returns
    /// the offset of the data.
    pub fn parse(bytes: &[u8]) -> Result<(Header, usize), String> {
        let truncated = || format!("it ends inside its header, after {} bytes", bytes.len());
        let rest = bytes.strip_prefix(MAGIC).ok_or("it is not a .npy file")?;
        let (field_len, rest) = match rest.split_first_chunk().ok_or_else(truncated)? {
            ([1, 0], rest) => (2, rest),
            ([2 | 3, 0], rest) => (4, rest),
            ([major, minor], _) => {
                return Err(format!("its format version is {major}.{minor}, not 1.0, 2.0 or 3.0"));
            }
        };
        let (field, rest) = rest.split_at_checked(field_len).ok_or_else(truncated)?;
        let text_len = field.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
        let data_offset = bytes.len() - rest.len() + text_len;
        if data_offset > MAX_HEADER_LEN {
            return Err(format!(
                "its header has {data_offset} bytes, and the limit is {MAX_HEADER_LEN}"
            ));
        }
        let text = String::from_utf8_lossy(rest.get(..text_len).ok_or_else(truncated)?);
        let header = Parser(&text).parse_dictionary().ok_or_else(|| {
            format!(
                "its header does not describe an array of plain numbers: {:.200}",
                text.trim().escape_debug().to_string()
            )
        })?;
        Ok((header, data_offset))
    }
}

/// The text that is left. Each method skips white space first.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn parse_dictionary(mut self) -> Option<Header> {
        let (mut descr, mut is_fortran_order, mut shape) = (None, None, None);
        self.parse_sequence("{", "}", |parser| {
            let key = parser.parse_string()?;
            parser.skip(":")?;
            match key {
                "descr" => descr = Some(parser.parse_string()?),
                "fortran_order" => is_fortran_order = Some(parser.parse_bool()?),
                "shape" => shape = Some(parser.parse_sequence("(", ")", Parser::parse_number)?),
                _ => return None,
            }
            Some(())
        })?;
        let descr = descr.filter(|_| self.0.trim().is_empty())?;
        Some(Header {
            element: descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr).into(),
            is_big_endian: descr.starts_with('>')
                || cfg!(target_endian = "big") && !descr.starts_with('<'),
            is_fortran_order: is_fortran_order?,
            shape: shape?,
        })
    }

    fn skip(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }

    /// Items between brackets, with commas between them and perhaps after the last.
    fn parse_sequence<T>(
        &mut self,
        open: &str,
        close: &str,
        mut parse_item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        self.skip(open)?;
        while self.skip(close).is_none() {
            items.push(parse_item(self)?);
            if self.skip(",").is_none() {
                return self.skip(close).map(|()| items);
            }
        }
        Some(items)
    }

    fn parse_string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.skip(quote).is_some())?;
        let string;
        (string, self.0) = self.0.split_once(quote)?;
        Some(string)
    }

    fn parse_bool(&mut self) -> Option<bool> {
        self.skip("True").map(|()| true).or_else(|| self.skip("False").map(|()| false))
    }

    fn parse_number(&mut self) -> Option<usize> {
        let text = self.0.trim_start();
        let (digits, rest) = text.split_at(text.find(|next: char| !next.is_ascii_digit())?);
        // Python 2 wrote long integers with this suffix.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        digits.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_text(text: &str) -> Result<Header, String> {
        let bytes = [MAGIC, &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
        Header::parse(&bytes).map(|(header, _)| header)
    }

    #[test]
    fn an_encoded_header_is_aligned_and_no_prefix_of_it_parses() {
        for shape in [vec![], vec![7], vec![usize::MAX; 9]] {
            let header = Header {
                element: "c16".into(),
                is_big_endian: true,
                is_fortran_order: true,
                shape,
            };
            let bytes = header.encode();
            assert_eq!(bytes.len() % ALIGNMENT, 0);
            assert!((0..bytes.len()).all(|len| Header::parse(&bytes[..len]).is_err()));
            assert_eq!(Header::parse(&bytes), Ok((header, bytes.len())));
        }
    }

    #[test]
    fn other_writers_dictionaries_parse() {
        let expected = Header {
            element: "i4".into(),
            is_big_endian: false,
            is_fortran_order: false,
            shape: vec![3, 4],
        };
        for text in [
            "{'descr': '<i4', 'fortran_order': False, 'shape': (3L, 4L), }   \n",
            "{\"shape\":(3,4,),\t\"fortran_order\":False,\"descr\":\"<i4\"}\r\n",
        ] {
            assert_eq!(parse_text(text).as_ref(), Ok(&expected));
        }
    }

    #[test]
    fn invalid_dictionaries_are_refused() {
        for text in [
            "{'descr': [('x', '<i4')], 'fortran_order': False, 'shape': (3,), }",
            "{'descr': '<i4', 'shape': (3,), }",
            "{'descr': '<i4', 'fortran_order': False, 'shape': (-3,), }",
            "{'descr': '<i4', 'fortran_order': False, 'shape': (99999999999999999999,), }",
            "{'descr': '<i4', 'fortran_order': False, 'shape': (3,), } 1",
        ] {
            assert!(parse_text(text).unwrap_err().contains("plain numbers"), "{text}");
        }
        assert!(parse_text(&" ".repeat(MAX_HEADER_LEN)).unwrap_err().contains("limit"));
    }
}
