//! Translating other launchers' flags into ours.

mod table;

use std::ffi::{OsStr, OsString};

use rankwise_transport::settings::parse;

use super::flags::{Flags, count};
use crate::{hosts::slurm, link::command::DEFAULT_SSH, protocol::Variables};
use table::{Action, MCA_PARAMETERS, USE_OUTPUT_DIR};
use table::{FLAGS, ForeignFlag};

/// Variables that `-genvall` leaves out, because they describe this host or this launcher.
const HOST_SPECIFIC: [&str; 10] = [
    "HOSTNAME",
    "PWD",
    "DISPLAY",
    "SSH_",
    "XDG_",
    "SLURM",
    "PMI",
    "RANKWISE_",
    "CUDA_VISIBLE_",
    "ROCR_VISIBLE_",
];

/// The launcher that a command line was written for. A later variant is stronger evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// No flag shows another launcher.
    #[default]
    Native,
    /// It has flags that all three share, with one dash, which is Hydra's spelling.
    Ambiguous,
    OpenMpi,
    Hydra,
    /// A relative of Hydra.
    Intel,
}

/// What the flags so far have shown.
#[derive(Default)]
pub struct Translation {
    pub dialect: Dialect,
    /// Whether a flag is both ours and Open MPI's, and not Hydra's.
    pub has_shared_flag: bool,
    /// Lines for standard error.
    pub notes: Vec<String>,
    /// Arguments that go before all others, so that any other overrides them.
    pub defaults: Vec<OsString>,
    /// Arguments for the whole job, which Hydra also takes after a `:`.
    pub global: Vec<OsString>,
    ignored_flags: Vec<String>,
    ignored_parameters: Vec<String>,
}

pub fn find_flag(name: &str) -> Option<&'static ForeignFlag> {
    FLAGS.iter().find(|flag| has_word(flag.names, name))
}

fn has_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|item| item == word)
}

fn join(parts: &[&OsStr]) -> OsString {
    parts.iter().copied().collect()
}

impl Translation {
    /// Our arguments for the program that `flag`, spelled `spelling`, is given to.
    pub fn translate(
        &mut self,
        flag: &ForeignFlag,
        spelling: &str,
        values: &[OsString],
    ) -> Result<Vec<OsString>, String> {
        self.dialect = self.dialect.max(flag.dialect.unwrap_or_default());
        match flag.action {
            Action::Special => self.translate_special(spelling, values),
            action => self.apply(action, spelling, values.first().map_or("".as_ref(), |it| it)),
        }
    }

    /// Settles the dialect, and adds the lines about what was ignored.
    pub fn finish(&mut self) {
        if self.dialect == Dialect::Ambiguous && self.has_shared_flag {
            self.dialect = Dialect::OpenMpi;
        }
        if !self.ignored_parameters.is_empty() {
            let names = self.ignored_parameters.join(", ");
            self.notes.push(format!("the MCA settings do not apply here and are ignored: {names}"));
        }
        if !self.ignored_flags.is_empty() {
            let names = self.ignored_flags.join(", ");
            self.notes.push(format!("these flags do not apply here and are ignored: {names}"));
        }
    }

    fn apply(
        &mut self,
        action: Action,
        spelling: &str,
        value: &OsStr,
    ) -> Result<Vec<OsString>, String> {
        let fill = |template: &&str| match template.split_once("{}") {
            Some((before, after)) => join(&[before.as_ref(), value, after.as_ref()]),
            None => template.into(),
        };
        match action {
            Action::Replace(templates) => Ok(templates.iter().map(fill).collect()),
            Action::Refuse(advice) => Err(format!("{spelling} is not supported; {advice}")),
            Action::Ignore | Action::Special => {
                self.ignored_flags.push(spelling.into());
                Ok(Vec::new())
            }
        }
    }

    fn translate_special(
        &mut self,
        spelling: &str,
        values: &[OsString],
    ) -> Result<Vec<OsString>, String> {
        let name = spelling.trim_start_matches('-');
        let (first, last) =
            (values.first(), values.last().map_or("".as_ref(), OsString::as_os_str));
        let text = first.map(|value| value.to_string_lossy()).unwrap_or_default();
        let with_value = format!("{spelling} {text}");
        let export_flag = OsStr::new(if name.starts_with('g') { "-x" } else { "--program-env=" });
        let exports: Vec<_> = match name {
            "env" | "genv" => vec![values.join("=".as_ref())],
            "envlist" | "genvlist" => text.split(',').map(Into::into).collect(),
            "envall" | "genvall" => {
                let is_shared = |name: &OsString| {
                    let name = name.as_encoded_bytes();
                    !HOST_SPECIFIC.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
                };
                let names = std::env::vars_os().map(|(name, _)| name).filter(is_shared);
                self.defaults.extend(names.flat_map(|name| ["-x".into(), name]));
                return Ok(Vec::new());
            }
            "hosts-group" => {
                let hosts = slurm::expand_names(&text);
                let hosts = hosts.ok_or(format!("{with_value} is not a list such as n[1-4],m"))?;
                return Ok(vec![format!("--host={}", hosts.join(",")).into()]);
            }
            "launcher-exec" | "bootstrap-exec" if last.as_encoded_bytes().ends_with(b"srun") => {
                return self.apply(Action::Ignore, &with_value, last);
            }
            "launcher-exec" | "bootstrap-exec" => {
                let quoted = shlex::try_quote(&text).map_err(|error| error.to_string())?;
                return Ok(vec![format!("--ssh={quoted}").into()]);
            }
            "launcher" | "bootstrap" if text == "ssh" || text == "rsh" => {
                let command = if text == "ssh" { DEFAULT_SSH } else { "rsh" };
                self.defaults.push(format!("--ssh={command}").into());
                return Ok(Vec::new());
            }
            "launcher" | "bootstrap" | "rmk" | "output" | "with-ft" => {
                return self.apply(choose_action(name, &text.to_lowercase()), &with_value, last);
            }
            _ => {
                let known = MCA_PARAMETERS.iter().find(|(names, _)| has_word(names, &text));
                if let Some(&(_, action)) = known {
                    return self.apply(action, &with_value, last);
                }
                self.ignored_parameters.push(text.into());
                return Ok(Vec::new());
            }
        };
        if export_flag == "-x" {
            self.global.extend(exports.into_iter().flat_map(|export| ["-x".into(), export]));
            return Ok(Vec::new());
        }
        Ok(exports.iter().map(|export| join(&[export_flag, export])).collect())
    }
}

/// For a flag whose `value` is a keyword.
fn choose_action(name: &str, value: &str) -> Action {
    match (name, value) {
        ("output", "tag") => Action::Replace(&["--tag-output"]),
        ("output", _) => Action::Refuse(USE_OUTPUT_DIR),
        ("with-ft", "no" | "false") => Action::Replace(&[]),
        ("with-ft", _) => Action::Replace(&["--keep-going"]),
        ("rmk", "user" | "slurm" | "pbs") | (_, "slurm" | "srun" | "fork") => Action::Ignore,
        ("rmk", _) => Action::Refuse("give that scheduler's list of hosts with --hostfile FILE"),
        _ => Action::Refuse("use --ssh COMMAND, which is run as COMMAND HOST SHELL_TEXT"),
    }
}

/// Applies the variables by which job scripts configure other launchers, from the job's `variables`
/// or the environment. Returns the dialect that they and `dialect` show together.
pub fn apply_variables(
    flags: &mut Flags,
    variables: &Variables,
    dialect: Dialect,
) -> Result<Dialect, String> {
    let all: Variables = std::env::vars_os().chain(variables.iter().cloned()).collect();
    let read = |name: &str| {
        let (_, value) = all.iter().rfind(|(set, _)| set == name)?;
        Some(value.to_string_lossy()).filter(|value| !value.is_empty())
    };
    for name in ["MPIEXEC_TIMEOUT", "I_MPI_JOB_TIMEOUT"] {
        // Zero and negative numbers mean no limit there.
        flags.timeout = flags.timeout.or_else(|| parse::positive_duration(&read(name)?).ok());
    }
    let list_names = |prefix: &'static str| {
        let names = all.iter().map(|(name, _)| name.to_string_lossy());
        names.filter(move |name| name.starts_with(prefix))
    };
    let pinning: Vec<_> = list_names("I_MPI_PIN").collect();
    if !pinning.is_empty() && flags.bind.is_none() && flags.cpus_per_rank.is_none() {
        let names = pinning.join(", ");
        super::complain(&format!("{names}: ignored; use --bind or --cpus-per-rank"));
    }
    if let Some(text) = read("I_MPI_PERHOST").filter(|text| !text.starts_with("all")) {
        let ppn = count(&text).map_err(|problem| format!("I_MPI_PERHOST: {problem}"))?;
        flags.ppn.get_or_insert(ppn);
        return Ok(Dialect::Intel);
    }
    let is_intel = dialect == Dialect::Hydra && list_names("I_MPI_").next().is_some();
    Ok(if is_intel { Dialect::Intel } else { dialect })
}
