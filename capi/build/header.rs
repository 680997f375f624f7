//! Writes the tables as C, for either ABI.

use crate::table::{Constant, Function, Parameter, Table, add_prefix};

fn c_type(base: &str) -> String {
    if base.starts_with(char::is_uppercase) { format!("MPI_{base}") } else { base.into() }
}

fn define(constant: &Constant, value: &str) -> String {
    let name = add_prefix(&constant.name);
    match constant.c_type.as_str() {
        "int" if !value.starts_with('-') => format!("#define {name} {value}"),
        "int" => format!("#define {name} ({value})"),
        kind => format!("#define {name} (({}){value})", c_type(kind)),
    }
}

fn declare(parameter: &Parameter) -> String {
    let Parameter { constant, base, stars, name, brackets, .. } = parameter;
    let constant = if *constant { "const " } else { "" };
    let base = if parameter.is_callback() { parameter.get_callback_type() } else { c_type(base) };
    match base.as_str() {
        "..." => base,
        _ => format!("{constant}{base} {}{name}{brackets}", "*".repeat(*stars)),
    }
}

/// Each function is declared once, by a macro that gives it both of its names.
fn prototype(function: &Function) -> String {
    let list: Vec<_> = function.parameters.iter().map(declare).collect();
    let list = if list.is_empty() { "void".into() } else { list.join(", ") };
    let gives = c_type(function.gives.as_deref().unwrap_or("int"));
    format!("RANKWISE_DECLARE({gives}, {}, ({list}))", add_prefix(&function.name))
}

fn list_prototypes(table: &Table, is_included: impl Fn(&Function) -> bool) -> Vec<String> {
    let declared = table.functions.iter().filter(|it| it.is_declared() && is_included(it));
    declared.map(prototype).collect()
}

/// `mpi.h`: `template` with the constants and the functions filled in.
pub fn fill(template: &str, table: &Table) -> String {
    let constants: Vec<_> = table.constants.iter().map(|it| define(it, &it.value)).collect();
    template
        .replace("@CONSTANTS@", &constants.join("\n"))
        .replace("@FUNCTIONS@", &list_prototypes(table, |it| !it.is_missing()).join("\n"))
        .replace("@MISSING@", &list_prototypes(table, Function::is_missing).join("\n"))
}

/// The same for `mpi_abi.h`. That ABI has no `MPI_Fint`, and no extensions.
pub fn fill_standard(template: &str, table: &Table) -> String {
    let define = |it: &Constant| Some(define(it, it.standard_value.as_ref()?));
    let constants: Vec<_> = table.constants.iter().filter_map(define).collect();
    let mut prototypes = list_prototypes(table, |function| {
        !["X_", "2f", "2c"].iter().any(|part| function.name.contains(part))
    });
    prototypes.sort();
    template
        .replace("@CONSTANTS@", &constants.join("\n"))
        .replace("@FUNCTIONS@", &prototypes.join("\n").replace("MPI_Fint", "int"))
}
