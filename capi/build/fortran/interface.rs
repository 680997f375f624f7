//! Writes the interfaces of the modules `mpi` and `mpi_f08`.

use std::collections::BTreeMap;

use super::get_profiling_name;
use crate::table::{Function, Parameter, add_prefix};

#[derive(Clone, Copy, PartialEq)]
enum Module {
    Mpi,
    /// The `_cptr` forms in `mpi`.
    MpiWithPointer,
    F08,
}

/// The Fortran type of the C type `base`. All of MPI's 64-bit kinds are the same.
fn get_number_type(base: &str) -> &'static str {
    match base {
        "Aint" | "Count" | "Offset" => "integer(MPI_ADDRESS_KIND)",
        "double" => "double precision",
        _ => "integer",
    }
}

fn format_declaration(function: &Function, parameter: &Parameter, module: Module) -> String {
    let Parameter { name, kind, base, .. } = parameter;
    let is_f08 = module == Module::F08;
    let is_input = parameter.constant || parameter.pointers() == 0;
    let mut shape = if parameter.length.is_some() { "(*)" } else { "" };
    let fortran_type: String = match &**kind {
        _ if parameter.is_callback() && is_f08 => {
            return format!("procedure({}) :: {name}", parameter.get_callback_type());
        }
        _ if parameter.is_callback() => return format!("external :: {name}"),
        "void" if is_f08 => "type(*), dimension(..), asynchronous".into(),
        "void" | "ADDRESS" if !is_f08 && name != "baseptr" => {
            return format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*) :: {name}(*)");
        }
        "ADDRESS" if module != Module::Mpi => "type(c_ptr)".into(),
        "ADDRESS" | "ATTRIBUTE" | "STATE" => {
            shape = "";
            get_number_type(if function.is_from_mpi_1() { "int" } else { "Aint" }).into()
        }
        "BOOL" | "LOGICAL" => "logical".into(),
        "char" => {
            shape = if parameter.pointers() == 3 { "(count, *)" } else { shape };
            "character(len=*)".into()
        }
        _ if is_f08 && (parameter.is_handle() || base == "Status") => format!("type(MPI_{base})"),
        "Status" => {
            shape = if shape.is_empty() { "(MPI_STATUS_SIZE)" } else { "(MPI_STATUS_SIZE, *)" };
            "integer".into()
        }
        _ if function.is_from_mpi_1() => "integer".into(),
        _ => {
            shape = if parameter.brackets == "[][3]" { "(3, *)" } else { shape };
            get_number_type(base).into()
        }
    };
    format!("{fortran_type}{} :: {name}{shape}", if is_input { ", intent(in)" } else { "" })
}

fn list_declarations(function: &Function, module: Module) -> Vec<String> {
    let declare = |parameter| format_declaration(function, parameter, module);
    function.list_fortran_parameters().map(declare).collect()
}

/// The interface body of `function` under `name`.
fn format_body(function: &Function, name: &str, module: Module) -> String {
    let mut names: Vec<_> = function.list_fortran_parameters().map(|it| &*it.name).collect();
    let mut declarations = list_declarations(function, module);
    if function.has_ierror() {
        names.push("ierror");
        let optional = if module == Module::F08 { ", optional" } else { "" };
        declarations.push(format!("integer{optional}, intent(out) :: ierror"));
    }
    let unit = if function.gives.is_some() { "function" } else { "subroutine" };
    declarations
        .extend(function.gives.iter().map(|it| format!("{} :: {name}", get_number_type(it))));
    // A line has at most 132 characters.
    let names: Vec<_> = names.chunks(4).map(|chunk| chunk.join(", ")).collect();
    let (names, declarations) = (names.join(", &\n"), declarations.join("\n"));
    format!("{unit} {name}({names})\nimport\n{declarations}\nend {unit}\n")
}

/// A generic interface `name` with `bodies`, and its twin under `PMPI_`.
fn format_generic(name: &str, bodies: &[(String, String)]) -> String {
    let (mut text, mut twins) = (format!("interface {name}\n"), String::new());
    text.extend(bodies.iter().map(|(_, body)| &**body));
    text += "end interface\n";
    for (specific_name, _) in bodies {
        text += &format!("procedure({specific_name}) :: {}\n", get_profiling_name(specific_name));
        twins += &format!("procedure {}\n", get_profiling_name(specific_name));
    }
    text + &format!("interface P{name}\n{twins}end interface\n")
}

/// The functions that the modules declare, in an order that does not depend on the chapters.
fn list_declared(functions: &[Function]) -> impl Iterator<Item = &Function> {
    let declared = functions.iter().filter(|it| it.has_fortran_binding() && it.is_declared());
    declared.map(|it| (&it.name, it)).collect::<BTreeMap<_, _>>().into_values()
}

pub fn format_mpi_interfaces(functions: &[Function]) -> String {
    let format_interface = |function: &Function| {
        let name = add_prefix(&function.name);
        let body = format_body(function, &name, Module::Mpi);
        if !function.has_pointer_form() {
            return format!("interface\n{body}end interface\nprocedure({name}) :: P{name}\n");
        }
        let format_both = |name: &str| {
            let integer_body = format_body(function, name, Module::Mpi);
            let pointer_body =
                format_body(function, &format!("{name}_cptr"), Module::MpiWithPointer);
            format!("interface {name}\n{integer_body}{pointer_body}end interface\n")
        };
        format_both(&name) + &format_both(&format!("P{name}"))
    };
    list_declared(functions).filter(|it| !it.is_large()).map(format_interface).collect()
}

pub fn format_f08_interfaces(functions: &[Function]) -> String {
    let mut generics = BTreeMap::<&str, Vec<&Function>>::new();
    for function in list_declared(functions).filter(|it| !it.is_from_mpi_1()) {
        // A callback's type cannot select a specific procedure.
        let has_callback = function.list_parameters().any(Parameter::is_callback);
        let name = function.name.strip_suffix("_c").filter(|_| !has_callback);
        generics.entry(name.unwrap_or(&function.name)).or_default().push(function);
    }
    let format_interface = |(name, mut specifics): (&str, Vec<&Function>)| {
        specifics.dedup_by_key(|function| list_declarations(function, Module::F08));
        let format_specific = |function: &Function| {
            let name = format!("{}_{}", add_prefix(&function.name), function.get_f08_suffix());
            let body = format_body(function, &name, Module::F08);
            (name, body)
        };
        let bodies: Vec<_> = specifics.into_iter().map(format_specific).collect();
        format_generic(&add_prefix(name), &bodies)
    };
    generics.into_iter().map(format_interface).collect()
}
