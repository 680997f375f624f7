//! Writes the symbols that Fortran programs call, which translate their arguments and call the C
//! function. `src/fortran` has what they use.

use super::get_profiling_name;
use crate::table::{Constant, Function, Parameter, add_prefix};

/// The parts of an entry point.
#[derive(Default)]
struct Entry {
    /// The lengths of strings, which the compiler passes after all other arguments.
    lengths: String,
    before: String,
    arguments: Vec<String>,
    after: String,
}

impl Entry {
    /// Adds the statements for `parameter`, and gives the C function's argument.
    fn translate(&mut self, function: &Function, parameter: &Parameter, is_f08: bool) -> String {
        let Parameter { name, kind, constant, .. } = parameter;
        let is_narrow = function.is_from_mpi_1();
        let (is_pointer, is_array) = (parameter.pointers() > 0, parameter.length.is_some());
        let mut add_local = |value: String, after: String| {
            self.before += &format!("let mut {name}_c = {value};\n");
            self.after += &after;
        };
        let local_pointer = format!("Ptr::lent(&mut {name}_c).cast()");
        match &**kind {
            "KEYVAL" if !is_pointer => format!("attribute::read_keyval({name})"),
            "File" if !is_pointer => format!("fortran::read::<i32>({name}).into()"),
            "Aint" if is_narrow && !is_pointer => format!("fortran::read::<i32>({name}).into()"),
            _ if !is_pointer => format!("fortran::read({name})"),
            _ if function.is_missing() => "Ptr::mark(0)".into(),
            "void" if is_f08 => {
                add_local(format!("fortran::Section::new({name})"), String::new());
                let has_datatype = function.has_kind("Datatype");
                format!("{name}_c.{}()", if has_datatype { "get_buffer" } else { "get_address" })
            }
            "void" => format!("fortran::import_buffer({name})"),
            "Status" => format!("fortran::import_status({name})"),
            "WEIGHT" => format!("fortran::import_weights({name})"),
            "int" if name == "array_of_errcodes" => format!("fortran::import_errcodes({name})"),
            "char" if parameter.pointers() > 1 => {
                self.lengths += &format!(", {name}_length: usize");
                let (reader, count) = match &**name {
                    "argv" => ("read_arguments", ""),
                    "array_of_commands" => ("read_commands", ", count"),
                    _ => ("read_argument_table", ", count"),
                };
                let list = format!("fortran::TextList::{reader}({name}, {name}_length{count})");
                add_local(format!("fortran::is_root(root, comm).then(|| {list})"), String::new());
                format!("{name}_c.as_mut().map_or(Ptr::mark(0), |it| it.get_pointer())")
            }
            "char" => {
                self.lengths += &format!(", {name}_length: usize");
                // MPI keeps leading blanks in the names of objects and the texts of errors.
                let trims_start = !name.ends_with("_name") && name != "string";
                let text = format!("{name}, {name}_length");
                match constant {
                    true => add_local(format!("Text::read({text}, {trims_start})"), String::new()),
                    false => {
                        add_local("Text::allocate()".into(), format!("{name}_c.store({text});\n"))
                    }
                }
                format!("{name}_c.get_pointer()")
            }
            "File" => {
                let store = format!("fortran::write({name}, i32::from({name}_c));\n");
                add_local(format!("crate::abi::File::from(fortran::read::<i32>({name}))"), store);
                local_pointer
            }
            "Aint" if is_narrow && is_array => {
                let length = parameter.length.as_ref().expect("it is an array");
                add_local(format!("fortran::widen({name}, {length})"), String::new());
                format!("Ptr::to({name}_c.as_ptr())")
            }
            "Aint" if is_narrow => {
                add_local("0_i64".into(), format!("fortran::write({name}, {name}_c as i32);\n"));
                local_pointer
            }
            "LENGTH" => {
                let store = format!("fortran::write({name}, ({name}_c - 1).max(0));\n");
                add_local(format!("fortran::import_length({name})"), store);
                local_pointer
            }
            "INDEX" if is_array => {
                let length = parameter.length.as_ref().expect("it is an array");
                self.after += &format!("fortran::export_indexes(code, {name}, {length});\n");
                format!("{name}.cast()")
            }
            "INDEX" => {
                let store = format!("fortran::write({name}, fortran::export_index({name}_c));\n");
                add_local("crate::abi::UNDEFINED".into(), store);
                local_pointer
            }
            // Without mpi_f08, the argument is a buffer that need not have room for an address.
            "ADDRESS" if name == "buffer_addr" && !is_f08 => "Ptr::lent(&mut 0_i64).cast()".into(),
            "ATTRIBUTE" if is_array => {
                let keyval = function.get_name_of_kind("KEYVAL");
                let arguments = format!("code, flag, {keyval}, {name}_c, {name}, {is_narrow}");
                add_local("Address::mark(0)".into(), format!("attribute::store({arguments});\n"));
                local_pointer
            }
            "ATTRIBUTE" => {
                add_local(format!("attribute::retain({name}, {is_narrow})"), String::new());
                format!("{name}_c.get_address()")
            }
            "STATE" => {
                let callbacks = function.format_callback_addresses();
                format!("fortran::callback::wrap_state(&[{callbacks}], {name}, {is_narrow})")
            }
            _ if parameter.is_callback() && function.has_kind("STATE") => {
                parameter.format_proxy("fortran::callback")
            }
            // Operators and error handlers take references in C too.
            _ if parameter.is_callback() => name.clone(),
            _ => format!("{name}.cast()"),
        }
    }
}

/// The function `rust_name`, with Fortran's calling convention.
fn format_function(function: &Function, rust_name: &str, is_f08: bool) -> String {
    let (mut entry, mut parameters) = (Entry::default(), Vec::new());
    for parameter in function.list_parameters() {
        let argument = if function.is_command_line(parameter) {
            if parameter.pointers() > 0 { "Ptr::mark(0)" } else { "0" }.into()
        } else {
            let rust_type = match parameter.is_callback() {
                true => crate::rust::format_type(parameter, function.is_missing()),
                false => "Address".into(),
            };
            parameters.push(format!("{}: {rust_type}", parameter.name));
            entry.translate(function, parameter, is_f08)
        };
        entry.arguments.push(argument);
    }
    // As in MPICH, a profiling library for C sees calls from mpif.h and `use mpi`.
    let callee = match is_f08 || function.is_variadic() {
        true => format!("native_{}", function.name),
        false => add_prefix(&function.name),
    };
    let result =
        function.gives.as_ref().map(|gives| format!("-> {}", crate::rust::rust_type(gives)));
    let ending = if function.has_ierror() {
        parameters.push("ierror: Address".into());
        "fortran::write(ierror, code);"
    } else {
        if result.is_some() { "code" } else { "" }
    };
    let Entry { lengths, before, arguments, after } = entry;
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    format!(
        "extern \"C\" fn {rust_name}({parameters}{lengths}) {} {{\n\
         {before}let code = {callee}({arguments});\n{after}{ending}\n}}\n",
        result.unwrap_or_default(),
    )
}

fn format_aliases(target: &str, names: &[String]) -> String {
    names.iter().map(|name| format!("alias!({name:?}, {target});\n")).collect()
}

/// The entry points of `function`, under the names that MPICH has for them.
pub fn format_entries(function: &Function) -> String {
    if !function.has_fortran_binding() {
        return String::new();
    }
    let (name, mut text) = (add_prefix(&function.name), String::new());
    let mut target = format!("fortran_{}", function.name);
    if !function.is_large() {
        text += &format_function(function, &target, false);
        let pointer_form = function.has_pointer_form().then(|| format!("{name}_cptr"));
        for name in
            [name.to_lowercase()].into_iter().chain(pointer_form.map(|it| it.to_lowercase()))
        {
            let mut names = ["", "_", "__"].map(|suffix| format!("p{name}{suffix}")).to_vec();
            names.extend([format!("{name}_"), format!("P{}", name.to_uppercase())]);
            text += &format_aliases(&target, &names);
        }
    }
    if !function.is_from_mpi_1() {
        if function.is_large() || function.has_kind("void") || function.has_kind("ADDRESS") {
            target = format!("f08_{}", function.name);
            text += &format_function(function, &target, true);
        }
        let name = format!("{name}_{}_", function.get_f08_suffix());
        let names = [get_profiling_name(&name).to_lowercase(), name.to_lowercase()];
        text += &format_aliases(&target, &names);
    }
    text
}

/// The handles of `mpi_f08`. gfortran passes the address of the module's copy.
pub fn format_constants(constants: &[Constant]) -> String {
    let format_constant = |constant: &Constant| {
        let name = add_prefix(&constant.name).to_lowercase();
        format!(
            "#[unsafe(no_mangle)] static __mpi_f08_compile_constants_MOD_{name}: i32 = {};\n",
            constant.get_number()
        )
    };
    constants.iter().filter(|constant| constant.is_handle()).map(format_constant).collect()
}
