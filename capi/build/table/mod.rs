//! Reads the tables. `table/notation.txt` and the top of `table/constants.txt` describe them.

mod constant;
mod function;
mod parameter;

use std::path::Path;
use std::{fs, io};

pub use constant::Constant;
pub use function::Function;
pub use parameter::{HANDLE_TYPES, Parameter};

/// Everything that the tables say.
pub struct Table {
    pub constants: Vec<Constant>,
    pub functions: Vec<Function>,
}

impl Table {
    /// Reads the constants and every chapter in `directory`.
    pub fn read(directory: &Path) -> io::Result<Table> {
        let constants = constant::parse(&fs::read_to_string(directory.join("constants.txt"))?);
        let notation = fs::read_to_string(directory.join("notation.txt"))?;
        let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
        let mut chapters = paths.collect::<io::Result<Vec<_>>>()?;
        chapters.retain(|path| {
            path.extension().is_some_and(|it| it == "txt") && !path.ends_with("constants.txt")
        });
        chapters.sort();
        let mut functions = Vec::new();
        for path in chapters {
            let text = notation.clone() + &fs::read_to_string(path)?;
            functions.extend(function::parse(&text, &constants));
        }
        Ok(Table { constants, functions })
    }
}

/// The lines that are neither blank nor comments.
pub fn list_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse_heading(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']')
}

/// The name of a constant, type or function with its `MPI_` or `MPIX_`.
pub fn add_prefix(name: &str) -> String {
    name.strip_prefix("X_").map_or(format!("MPI_{name}"), |rest| format!("MPIX_{rest}"))
}
