//! Writes the symbols of `table/foreign.symbols`, which exist only so that programs load.

use crate::table::list_lines;

pub fn format_symbols(text: &str) -> String {
    let format_symbol = |entry: &str| match entry.split_once('=') {
        Some((name, size)) => {
            format!("#[unsafe(no_mangle)] static mut {name}: [u8; {size}] = [0; _];\n")
        }
        None => format!(
            "#[unsafe(no_mangle)] extern \"C\" fn {entry}() {{ crate::missing::end_job({entry:?}) }}\n"
        ),
    };
    list_lines(text).flat_map(str::split_whitespace).map(format_symbol).collect()
}
