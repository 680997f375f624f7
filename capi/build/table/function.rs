//! Reads a chapter's functions.

use std::collections::HashMap;

use super::parameter::Context;
use super::{Constant, Parameter, list_lines, parse_heading};

/// One exported function: a line of the table in one of its forms and widths.
pub struct Function {
    pub name: String,
    pub flags: String,
    pub parameters: Vec<Parameter>,
    /// The type of its result, unless that is an error code.
    pub gives: Option<String>,
    /// The Rust module that has its code.
    pub module: String,
    /// The function there, and its arguments as Rust expressions.
    pub callee: String,
    pub arguments: Vec<String>,
}

impl Function {
    pub fn is_missing(&self) -> bool {
        self.module.starts_with("missing")
    }

    /// Whether the headers and modules have it.
    pub fn is_declared(&self) -> bool {
        !(self.is_missing() && (self.name.starts_with("T_") || self.name.starts_with("X_")))
    }

    pub fn is_variadic(&self) -> bool {
        self.list_parameters().count() < self.parameters.len()
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.list_parameters().any(|parameter| parameter.kind == kind)
    }

    pub fn get_name_of_kind(&self, kind: &str) -> &str {
        let parameter = self.list_parameters().find(|parameter| parameter.kind == kind);
        &parameter.unwrap_or_else(|| panic!("{} has no {kind} parameter", self.name)).name
    }

    /// Whether it only writes through the pointer `parameter`.
    pub fn is_output(&self, parameter: &Parameter) -> bool {
        let is_first = parameter.name == self.parameters[0].name;
        let may_be_read = parameter.length.is_some() && parameter.base != "Status";
        let is_input = parameter.constant || parameter.pointers() == 0;
        !(is_input || is_first || may_be_read || parameter.base == "Message")
    }

    /// Rust expressions for the addresses of its callbacks.
    pub fn format_callback_addresses(&self) -> String {
        let callbacks = self.list_parameters().filter(|parameter| parameter.is_callback());
        callbacks.map(|it| format!("{}.map_or(0, |it| it as usize), ", it.name)).collect()
    }

    /// Its parameters, without the `...` of a variadic function.
    pub fn list_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.base != "...")
    }
}

/// Splits `before(inside)after`.
fn split_parentheses(text: &str) -> (&str, &str, &str) {
    let (before, rest) = text.split_once('(').unwrap_or((text, ")"));
    let (inside, after) = rest.split_once(')').expect("a closing parenthesis");
    (before.trim(), inside, after)
}

fn split_items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// The name, further parameters and `Form` of each form that `flags` ask for.
fn list_forms(name: &str, flags: &str) -> Vec<(String, &'static str, Option<&'static str>)> {
    if !flags.contains('i') {
        return vec![(name.into(), "", None)];
    }
    let mut forms = vec![
        match flags.contains('s') {
            true => (name.into(), "Status*", Some("Form::Blocking(status)")),
            false => (name.into(), "", Some("Form::BLOCKING")),
        },
        (format!("I{}", name.to_lowercase()), "Request*", Some("Form::Started(request)")),
    ];
    for (flag, more) in [('p', "Request*"), ('P', "Info, Request*")] {
        if flags.contains(flag) {
            forms.push((format!("{name}_init"), more, Some("Form::Persistent(request)")));
        }
    }
    forms
}

/// The maker and the members of each `@NAME`.
type Groups<'a> = HashMap<&'a str, (&'a str, &'a str)>;

/// The parameters in `list`, and the Rust function's arguments for them.
fn parse_list(list: &str, groups: &Groups, context: Context) -> (Vec<Parameter>, Vec<String>) {
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for item in split_items(list) {
        let (maker, members) = groups.get(item).copied().unwrap_or(("", item));
        let members: Vec<_> = split_items(members).map(|m| Parameter::parse(m, context)).collect();
        let values: Vec<_> = members.iter().map(|m| format!("{}.into()", m.name)).collect();
        if item != "..." {
            arguments.push(format!("{maker}({})", values.join(", ")));
        }
        parameters.extend(members);
    }
    (parameters, arguments)
}

pub fn parse(text: &str, constants: &[Constant]) -> Vec<Function> {
    let (mut functions, mut module, mut groups) = (Vec::new(), "", Groups::new());
    for line in list_lines(text) {
        if let Some(heading) = parse_heading(line) {
            module = heading;
            continue;
        }
        let (head, list, tail) = split_parentheses(line);
        if let Some((group, maker)) = head.split_once(" =") {
            groups.insert(group, (maker.trim(), list));
            continue;
        }
        let (names, flags) = head.split_once(" +").unwrap_or((head, ""));
        let (gives, callee) = tail.split_once('=').map_or((tail, None), |(a, b)| (a, Some(b)));
        let widths = if flags.contains('c') { &[false, true][..] } else { &[false] };
        let variants = names.split_whitespace().enumerate().flat_map(|(index, name)| {
            list_forms(name, flags).into_iter().map(move |form| (index, name, form))
        });
        for (name_index, name, (full_name, more, form)) in variants {
            for &is_large in widths {
                let context = Context { constants, is_large, name_index };
                let (mut parameters, mut arguments) = parse_list(list, &groups, context);
                parameters.extend(parse_list(more, &groups, context).0);
                arguments.extend(form.map(String::from));
                let width = if is_large { "Width::Large" } else { "Width::Int" };
                arguments.extend(flags.contains('w').then(|| width.into()));
                functions.push(Function {
                    name: if is_large { format!("{full_name}_c") } else { full_name.clone() },
                    flags: flags.into(),
                    parameters,
                    gives: gives.trim().strip_prefix("-> ").map(String::from),
                    module: module.into(),
                    callee: callee.unwrap_or(name).trim().to_lowercase(),
                    arguments,
                });
            }
        }
    }
    functions
}
