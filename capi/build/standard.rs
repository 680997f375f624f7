//! Writes the standard ABI's entry points, which translate their arguments and call the native
//! function, and the translations of its constants. `src/standard` has what they use.

use std::collections::{BTreeMap, BTreeSet};

use crate::rust::{format_signature, list_names};
use crate::table::{Constant, Function, Parameter};

/// Pairs of a native value and the standard ABI's.
type Pairs = BTreeSet<(i32, i32)>;

/// The pairs of each kind of integer and each type of handle.
fn collect_pairs(constants: &[Constant]) -> BTreeMap<&str, Pairs> {
    let mut kinds = BTreeMap::<_, Pairs>::new();
    for constant in constants {
        let kind = if constant.is_handle() { &constant.c_type } else { &constant.kind };
        if let Some(standard) = constant.get_standard_number().filter(|_| !kind.is_empty()) {
            kinds.entry(&**kind).or_default().insert((constant.get_number(), standard));
        }
    }
    kinds
}

/// Adds pairs until the mapping is a permutation, so that an invalid value stays invalid.
fn complete_permutation(pairs: &Pairs) -> Pairs {
    let (native, standard): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().copied().unzip();
    let rest = standard.difference(&native).copied().zip(native.difference(&standard).copied());
    pairs.iter().copied().chain(rest).collect()
}

/// An expression that maps `value` from the first number of a pair to the second.
fn format_mapping(pairs: impl Iterator<Item = (i32, i32)>, is_bit_set: bool) -> String {
    if is_bit_set {
        return format!("map_bits(value, &{:?})", pairs.collect::<Vec<_>>());
    }
    let arms: String = pairs.map(|(from, to)| format!("{from} => {to}, ")).collect();
    format!("match value {{ {arms}other => other }}")
}

/// An implementation of `Kind` for each kind of integer and each type of handle.
pub fn format_kinds(constants: &[Constant]) -> String {
    let format_kind = |(kind, pairs): (&str, Pairs)| {
        let example = constants.iter().find(|it| it.kind == kind || it.c_type == kind);
        let example = example.expect("a kind has constants");
        let is_bit_set = example.name.starts_with("MODE_");
        let pairs = if example.is_handle() { pairs } else { complete_permutation(&pairs) };
        let import = format_mapping(pairs.iter().map(|&(a, b)| (b, a)), is_bit_set);
        let export = format_mapping(pairs.into_iter(), is_bit_set);
        match &*example.c_type {
            "int" => format!("integer_kind!({kind}, i32, value, {import}, {export});\n"),
            "Offset" => format!("integer_kind!({kind}, i64, value, {import}, {export});\n"),
            _ => format!("handle_kind!({kind}, value, {import}, {export});\n"),
        }
    };
    collect_pairs(constants).into_iter().map(format_kind).collect()
}

/// The `Kind` that translates a parameter, or what it points to.
fn get_kind(parameter: &Parameter, constants: &[Constant]) -> Option<String> {
    let Parameter { kind, base, .. } = parameter;
    if parameter.is_handle() || base == "Status" {
        return Some(format!("crate::abi::{base}"));
    }
    let is_translated = kind == "ADDRESS" || constants.iter().any(|it| it.kind == *kind);
    is_translated.then(|| format!("standard::kind::{kind}"))
}

/// An expression for the number of elements in an array.
fn format_length(length: &str, parameter: &Parameter) -> String {
    match length {
        "PEERS" if parameter.name == "sendtypes" => {
            "if sendbuf.is(crate::abi::IN_PLACE) { 0 } else { standard::count_peers(comm) }".into()
        }
        "PEERS" => "standard::count_peers(comm)".into(),
        "ROOT_COUNT" => "if comm.has_rank(root) { count.max(0) as usize } else { 0 }".into(),
        "INDEGREE" => "comm.degrees().unwrap_or_default().0".into(),
        "OUTDEGREE" => "comm.degrees().unwrap_or_default().1".into(),
        _ => format!("usize::try_from({length}).unwrap_or(0)"),
    }
}

/// The statements that translate a function's arguments.
#[derive(Default)]
struct Translation {
    /// These come first, since the lengths of arrays depend on them.
    values: String,
    pointers: String,
    results: String,
}

impl Translation {
    fn add(&mut self, function: &Function, parameter: &Parameter, constants: &[Constant]) {
        let Parameter { name, kind, .. } = parameter;
        let value = match (get_kind(parameter, constants), &**kind) {
            (Some(kind), _) if parameter.pointers() > 0 => {
                return self.add_pointer(function, parameter, &kind);
            }
            (Some(kind), _) if parameter.is_handle() => {
                format!("{kind}::import(i32::from({name}) as isize)")
            }
            (Some(kind), _) => format!("{kind}::import({name})"),
            (_, "void") => format!("standard::import_buffer({name})"),
            (_, "WEIGHT") => format!("standard::import_weights({name})"),
            (_, "STATE") => {
                let callbacks = function.format_callback_addresses();
                let state = format!("standard::callback::wrap_state(&[{callbacks}], {name})");
                self.values.insert_str(0, &format!("let {name} = {state};\n"));
                return;
            }
            (_, "ATTRIBUTE") if parameter.length.is_some() => {
                let keyval = function.get_name_of_kind("KEYVAL");
                self.results +=
                    &format!("standard::export_attribute(code, {keyval}, {name}, flag);\n");
                return;
            }
            _ if parameter.is_callback() && function.has_kind("STATE") => {
                parameter.format_proxy("standard::callback")
            }
            _ => return,
        };
        self.values += &format!("let {name} = {value};\n");
    }

    fn add_pointer(&mut self, function: &Function, parameter: &Parameter, kind: &str) {
        let name = &parameter.name;
        let is_output = function.is_output(parameter);
        let (copy, method) = match &parameter.length {
            None => (
                format!("Scalar::<{kind}>::new({name}.cast(), {is_output})"),
                "get_pointer()".into(),
            ),
            Some(length) => {
                let length = format_length(length, parameter);
                (
                    format!("Array::<{kind}>::new({name}.cast())"),
                    format!("load({length}, {is_output})"),
                )
            }
        };
        self.pointers += &format!("let mut {name}_copy = standard::{copy};\n");
        self.pointers += &format!("let {name} = {name}_copy.{method}.cast();\n");
        if !parameter.constant {
            self.results += &format!("{name}_copy.store();\n");
        }
    }
}

/// `standard_NAME`, which has the native function's Rust signature: a handle that is passed by
/// value has all its bits in the low half of its register.
pub fn format_entry(function: &Function, constants: &[Constant]) -> String {
    let mut translation = Translation::default();
    // A missing function reads only the handle whose error handler it calls.
    let is_read = |it: &&Parameter| !function.is_missing() || it.is_handle() && it.length.is_none();
    for parameter in function.list_parameters().filter(is_read) {
        translation.add(function, parameter, constants);
    }
    let Translation { values, pointers, results } = translation;
    let (name, signature) = (&function.name, format_signature(function));
    let call = format!("native_{name}({})", list_names(function));
    let result = match function.gives {
        Some(_) => "code",
        None => "standard::export_code(code)",
    };
    format!(
        "#[inline(never)] extern \"C\" fn standard_{name}{signature} {{\n\
         if !standard::is_active() {{ return {call}; }}\n\
         {values}{pointers}let code = {call};\n{results}{result}\n}}\n"
    )
}
