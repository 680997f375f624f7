//! Fills in the templates of `mpif.h` and the modules.

use super::interface::{format_f08_interfaces, format_mpi_interfaces};
use crate::table::{Constant, HANDLE_TYPES, Table, add_prefix};

/// The lines that define a constant, which are valid in fixed form and in free form.
fn format_constant(constant: &Constant, is_f08: bool) -> Option<String> {
    let (name, c_type) = (add_prefix(&constant.name), &constant.c_type);
    if c_type.contains('*') {
        return None;
    }
    // As in MPICH, most limits of strings leave out the terminator, and predefined keys are C's plus 1.
    let value = constant.get_number()
        + match &*constant.name {
            "MAX_ERROR_STRING" | "MAX_LIBRARY_VERSION_STRING" | "MAX_PROCESSOR_NAME" => 0,
            name if name.starts_with("MAX_") => -1,
            name => i32::from(constant.kind == "KEYVAL" && name != "KEYVAL_INVALID"),
        };
    let (fortran_type, value) = match &**c_type {
        _ if is_f08 && constant.is_handle() => {
            (format!("TYPE(MPI_{c_type})"), format!("MPI_{c_type}({value})"))
        }
        "Offset" => ("INTEGER(MPI_OFFSET_KIND)".into(), value.to_string()),
        _ => ("INTEGER".into(), value.to_string()),
    };
    Some(format!("      {fortran_type} {name}\n      PARAMETER ({name}={value})\n"))
}

/// Repeats the text between `@EACH TYPE@` and `@END@` for each type of handle, as `@TYPE@`.
fn repeat_for_handles(template: &str) -> String {
    let Some((before, rest)) = template.split_once("@EACH TYPE@\n") else { return template.into() };
    let (repeated, after) = rest.split_once("@END@\n").expect("@EACH TYPE@ has an @END@");
    before.to_owned() + &HANDLE_TYPES.map(|name| repeated.replace("@TYPE@", name)).concat() + after
}

pub fn fill(template: &str, Table { constants, functions }: &Table) -> String {
    let format_constants =
        |is_f08| constants.iter().filter_map(|it| format_constant(it, is_f08)).collect::<String>();
    repeat_for_handles(template)
        .replace("@CONSTANTS@\n", &format_constants(false))
        .replace("@F08 CONSTANTS@\n", &format_constants(true))
        .replace("@INTERFACES@\n", &format_mpi_interfaces(functions))
        .replace("@F08 INTERFACES@\n", &format_f08_interfaces(functions))
}
