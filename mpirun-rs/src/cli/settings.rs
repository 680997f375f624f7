//! What is made from the table of settings: flags, the variables they stand for, and the manual's page.

use std::fmt::Write;

use clap::{Arg, ArgAction, ArgMatches};
use rankwise_collectives::Selector;
use rankwise_transport::settings::{
    Form, LAUNCHER_VARIABLES, PREFIX, SETTINGS, Setting, Settings, read_file,
};

use crate::{Job, hosts::slurm, protocol::Variables};

/// Sent to every host without `-x`, like the settings.
const ALSO_SENT: [&str; 2] = ["RUST_LOG", "RUST_BACKTRACE"];

pub fn flags() -> impl Iterator<Item = Arg> {
    SETTINGS.iter().map(|setting| {
        let Setting { variable, flag, default, .. } = *setting;
        let note = match (setting.form, default) {
            (Form::Switch(value), _) => format!("[env: {variable}={value}]"),
            (_, "") => format!("[env: {variable}]"),
            _ => format!("[env: {variable}] [default: {default}]"),
        };
        let help = format!("{} {note}", setting.help());
        let arg = Arg::new(variable).long(flag).help(help).help_heading("Settings");
        let checked = move |text: &str| setting.check(text).map(|()| text.to_owned());
        match setting.form {
            Form::Value(name) => arg.value_name(name).value_parser(checked),
            Form::List(name) => {
                arg.value_name(name).value_parser(checked).action(ArgAction::Append)
            }
            Form::Switch(value) => {
                arg.action(ArgAction::Set).num_args(0).default_missing_value(value)
            }
            Form::File => arg.value_name("FILE").value_hint(clap::ValueHint::FilePath),
        }
    })
}

/// The variables that every rank gets: those of the launcher's own that concern rankwise, then
/// `given`, then the flags in `matches`, then the text of each file that one of them names.
pub fn variables(matches: &ArgMatches, given: Variables) -> Result<Variables, String> {
    let is_sent = |name: &str| {
        ALSO_SENT.contains(&name)
            || slurm::TASK_OPTIONS.contains(&name)
            || (name.starts_with(PREFIX) && !LAUNCHER_VARIABLES.contains(&name))
    };
    let inherited = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_sent));
    let mut variables: Variables = inherited.chain(given).collect();
    for setting in SETTINGS {
        let flagged = matches.get_many::<String>(setting.variable);
        let flagged =
            flagged.map(|values| values.map(String::as_str).collect::<Vec<_>>().join(","));
        variables.extend(flagged.map(|value| (setting.variable.into(), value.into())));

        let last = |name: &str| variables.iter().rposition(|(set, _)| set == name);
        if let (Some(carrier), Some(named)) = (setting.text_variable(), last(setting.variable))
            && !variables[named].1.is_empty()
            && (matches.contains_id(setting.variable) || last(&carrier).is_none())
        {
            let text = read_file(&variables[named].1.to_string_lossy())
                .map_err(|problem| format!("--{}: {problem}", setting.flag))?;
            variables.push((carrier.into(), text.into()));
        }
    }
    Ok(variables)
}

/// Refuses the algorithms and tuning rules that every rank would refuse.
pub fn check_algorithms(job: &Job) -> Result<(), String> {
    for program in &job.programs {
        let variables = job.variables.iter().chain(&program.variables).cloned();
        let settings = Settings::from_variables(variables).map_err(|error| error.to_string())?;
        Selector::new(&settings.algorithm, settings.tuning.as_deref())
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}

/// The text of docs/settings.md.
pub fn settings_page() -> String {
    let mut page = String::from(include_str!("settings_page.md"));
    for setting in SETTINGS {
        let Setting { variable, flag, default, .. } = *setting;
        let flag = match setting.form {
            Form::Value(name) => format!("`--{flag} {name}`"),
            Form::List(name) => format!("`--{flag} {name}`, repeatable"),
            Form::Switch(value) => format!("`--{flag}` sets `{value}`"),
            Form::File => format!("`--{flag} FILE`"),
        };
        let default = if default.is_empty() { "none".into() } else { format!("`{default}`") };
        let flag = flag.replace('|', "\\|");
        let _ = writeln!(page, "| `{variable}` | {flag} | {default} | {} |", setting.help());
    }
    page
}
