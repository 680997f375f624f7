//! Reads one parameter of a function.

use super::Constant;

pub const HANDLE_TYPES: [&str; 11] = [
    "Comm",
    "Datatype",
    "Errhandler",
    "File",
    "Group",
    "Info",
    "Message",
    "Op",
    "Request",
    "Session",
    "Win",
];

/// A parameter of a C function.
#[derive(Clone)]
pub struct Parameter {
    pub constant: bool,
    /// The C type under all pointers, without its `MPI_`.
    pub base: String,
    /// The type as the table writes it, which may say more, such as `BOOL` or `RANK`.
    pub kind: String,
    pub stars: usize,
    pub name: String,
    /// C's array brackets after the name.
    pub brackets: String,
    /// What the table has in the first brackets, if there are any.
    pub length: Option<String>,
}

/// What a parameter's meaning depends on, besides its text.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub constants: &'a [Constant],
    /// Whether the function is a `_c` form.
    pub is_large: bool,
    /// The index of the function among the names of its line.
    pub name_index: usize,
}

impl Parameter {
    pub fn parse(text: &str, context: Context<'_>) -> Parameter {
        let (text, array) = match text.split_once('[') {
            Some((text, array)) => (text, array.split_once(']')),
            None => (text, None),
        };
        let mut words = text.split([' ', '*']).filter(|word| !word.is_empty()).peekable();
        let constant = words.next_if_eq(&"const").is_some();
        let kind = words.next().expect("a type");
        let of_kind = context.constants.iter().find(|constant| constant.kind == kind);
        let base = match (kind, context.is_large) {
            ("COUNT" | "DISPL", false) | ("BOOL" | "INDEX" | "WEIGHT" | "LENGTH", _) => "int",
            ("DISPL", true) | ("BYTES", false) => "Aint",
            ("COUNT" | "BYTES", true) => "Count",
            ("ADDRESS" | "ATTRIBUTE" | "STATE" | "LOGICAL", _) => "void",
            _ => of_kind.map_or(kind, |constant| &constant.c_type),
        };
        let name = match words.next() {
            Some(names) => names.split('|').nth(context.name_index).unwrap_or(names).into(),
            None if base == "File" => "fh".into(),
            None => kind.to_lowercase(),
        };
        // As an array, a status parameter would make gcc warn about MPI_STATUSES_IGNORE.
        let is_pointer = base == "void" || base == "Status" && array.is_some();
        let brackets = array.filter(|_| !is_pointer).map(|(_, rest)| format!("[]{rest}"));
        Parameter {
            constant,
            base: base.into(),
            kind: kind.into(),
            stars: text.matches('*').count().max(is_pointer.into()),
            name,
            brackets: brackets.unwrap_or_default(),
            // `ATTRIBUTE*` has one star in C too, so it is recorded as an array.
            length: match array {
                None if kind == "ATTRIBUTE" && text.contains('*') => Some("1".into()),
                _ => array.map(|(length, _)| length.into()),
            },
        }
    }

    pub fn pointers(&self) -> usize {
        self.stars + usize::from(!self.brackets.is_empty())
    }

    pub fn is_handle(&self) -> bool {
        HANDLE_TYPES.contains(&&*self.base)
    }

    pub fn is_callback(&self) -> bool {
        self.base.contains("_function")
    }

    /// A Rust expression for the C callback in `module` that stands in for this one.
    pub fn format_proxy(&self, module: &str) -> String {
        let Parameter { name, base, .. } = self;
        if !base.starts_with("Datarep_conversion") {
            return format!("Some({module}::{} as _)", base.to_lowercase());
        }
        // The two conversions have one type, and being null has a meaning for them.
        let (index, count) =
            (u8::from(name.starts_with("write")), if base.ends_with("_c") { 64 } else { 32 });
        let proxy = format!("{module}::convert_data::<i{count}, {index}>");
        format!(
            "{name}.filter(|&it| !{module}::is_null_conversion(it as usize)).map(|_| {proxy} as _)"
        )
    }

    /// A callback's type in C and Fortran. The table has one type for all kinds of object.
    pub fn get_callback_type(&self) -> String {
        match self.name.strip_suffix("_fn") {
            Some(stem) if stem.ends_with("_attr") || stem.ends_with("_errhandler") => {
                format!("MPI_{}{}_function", stem[..1].to_uppercase(), &stem[1..])
            }
            _ => format!("MPI_{}", self.base),
        }
    }
}
