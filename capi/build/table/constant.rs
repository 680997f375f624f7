//! Reads `table/constants.txt`.

use super::{HANDLE_TYPES, list_lines, parse_heading};

/// A constant, without its `MPI_`.
pub struct Constant {
    pub name: String,
    /// Its C type, in the table's notation.
    pub c_type: String,
    /// The type of the parameters that take it, such as `RANK`; empty if there is none.
    pub kind: String,
    /// Its value in the MPICH ABI.
    pub value: String,
    /// Its value in the standard ABI, if it exists there.
    pub standard_value: Option<String>,
}

fn parse_number(text: &str) -> i32 {
    let hexadecimal = text.strip_prefix("0x").map(|digits| i64::from_str_radix(digits, 16));
    hexadecimal.unwrap_or_else(|| text.parse()).expect("a constant is a number") as i32
}

impl Constant {
    pub fn is_handle(&self) -> bool {
        HANDLE_TYPES.contains(&&*self.c_type)
    }

    pub fn get_number(&self) -> i32 {
        parse_number(&self.value)
    }

    pub fn get_standard_number(&self) -> Option<i32> {
        self.standard_value.as_deref().map(parse_number)
    }
}

pub fn parse(text: &str) -> Vec<Constant> {
    let (mut constants, mut c_type, mut kind) = (Vec::new(), "", "");
    for line in list_lines(text) {
        if let Some(heading) = parse_heading(line) {
            let has_kind = |(_, last): &(_, &str)| last.starts_with(char::is_uppercase);
            (c_type, kind) = heading.split_once(' ').filter(has_kind).unwrap_or((heading, ""));
            continue;
        }
        for entry in line.split_whitespace() {
            let (name, values) = entry.split_once('=').expect("NAME=VALUE");
            let (value, standard_value) = values.split_once('/').unwrap_or((values, values));
            constants.push(Constant {
                name: name.into(),
                c_type: c_type.into(),
                kind: kind.into(),
                value: value.into(),
                standard_value: (!standard_value.is_empty()).then(|| standard_value.into()),
            });
        }
    }
    constants
}
