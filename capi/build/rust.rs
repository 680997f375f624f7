//! Writes the tables as Rust.

use crate::table::{Constant, Function, Parameter, Table, add_prefix};

/// The kinds of handle that have error handlers. A function's failure goes to its first such
/// parameter.
const HANDLER_OWNERS: [&str; 4] = ["Comm", "File", "Session", "Win"];

pub fn rust_type(base: &str) -> String {
    match base {
        "int" | "Fint" => "i32".into(),
        "Aint" | "Count" | "Offset" => "i64".into(),
        "double" => "f64".into(),
        "char" => "u8".into(),
        "F08_status" => "crate::abi::Status".into(),
        _ => format!("crate::abi::{base}"),
    }
}

/// The constants whose types the library has a use for.
pub fn constants(constants: &[Constant]) -> String {
    let define = |Constant { name, c_type: kind, value, .. }: &Constant| {
        let name = name.replacen('2', "TWO_", usize::from(name.starts_with('2')));
        let value = match kind.as_str() {
            "int" => return Some(format!("pub const {name}: i32 = {value};\n")),
            "Offset" => format!("i64 = {value}"),
            "void *" | "Status *" => format!("isize = {value}"),
            _ if value.starts_with("0x") => format!("{kind} = {kind}({value}_u32 as i32)"),
            _ => return None,
        };
        Some(format!("pub const {name}: {value};\n"))
    };
    constants.iter().filter_map(define).collect()
}

pub fn format_type(parameter: &Parameter, missing: bool) -> String {
    let Parameter { base, brackets, .. } = parameter;
    match parameter.pointers() {
        0 => rust_type(base),
        1 if missing || base == "void" => "Address".into(),
        1 if parameter.is_callback() => format!("Option<crate::abi::callback::{base}>"),
        1 if brackets == "[][3]" => "Ptr<[i32; 3]>".into(),
        1 => format!("Ptr<{}>", rust_type(base)),
        _ => "Address".into(),
    }
}

/// The names of a function's parameters, as arguments for another.
pub fn list_names(function: &Function) -> String {
    function.list_parameters().map(|parameter| format!("{}, ", parameter.name)).collect()
}

/// A function's parameters and result in Rust.
pub fn format_signature(function: &Function) -> String {
    let declare =
        |it: &Parameter| format!("{}: {}, ", it.name, format_type(it, function.is_missing()));
    let parameters: String = function.list_parameters().map(declare).collect();
    format!("({parameters}) -> {}", rust_type(function.gives.as_deref().unwrap_or("int")))
}

/// `native_NAME`, which takes the MPICH ABI's arguments and calls the function's code.
fn format_native(function: &Function) -> String {
    let Function { name, module, callee, .. } = function;
    let c_name = add_prefix(name);
    let call = match function.is_missing() {
        true => {
            format!("crate::{module}().inspect_err(|it| crate::missing::report({c_name:?}, it))")
        }
        false => format!("crate::{module}::{callee}({})", function.arguments.join(", ")),
    };
    let named = || function.list_parameters();
    let owner = named().find(|p| HANDLER_OWNERS.contains(&&*p.base) && p.pointers() == 0);
    let owner = owner.map_or("crate::abi::COMM_NULL", |owner| &owner.name);
    let outputs = named().filter(|it| it.is_handle() && function.is_output(it));
    let reset =
        |it: &Parameter| format!("boundary::reset::<{}>({}.cast());", rust_type(&it.base), it.name);
    let resets: String = outputs.map(reset).collect();
    let body = match function.gives {
        Some(_) => format!("{call}.into()"),
        None => format!(
            "let code = boundary::cross({c_name:?}, {owner}, move || {call});\n\
             if code != 0 {{ {resets} }}\ncode"
        ),
    };
    let signature = format_signature(function);
    format!("#[inline(never)] extern \"C\" fn native_{name}{signature} {{ {body} }}\n")
}

/// The C function under both of its names, for both ABIs. A variadic function reads no variadic
/// argument, and every supported calling convention passes the others as usual.
fn format_exports(function: &Function, constants: &[Constant]) -> String {
    let (name, c_name) = (&function.name, add_prefix(&function.name));
    if function.callee == "number" {
        let alias = |prefix| format!("alias!(\"{prefix}{c_name}\", crate::abi::number);\n");
        return ["", "P"].map(alias).concat();
    }
    let (signature, names) = (format_signature(function), list_names(function));
    let format_export = |prefix| {
        format!(
            "#[inline(never)] #[unsafe(no_mangle)] extern \"C\" fn {prefix}{c_name}{signature} {{\n\
             if standard::is_ruled_out() {{ native_{name}({names}) }}\n\
             else {{ standard_{name}({names}) }}\n}}\n"
        )
    };
    let standard_entry = crate::standard::format_entry(function, constants);
    format_native(function) + &standard_entry + &["", "P"].map(format_export).concat()
}

/// Every function's entry points, for C and Fortran.
pub fn exports(Table { constants, functions }: &Table) -> String {
    let format_all =
        |it| format_exports(it, constants) + &crate::fortran::entry::format_entries(it);
    functions.iter().map(format_all).collect()
}
