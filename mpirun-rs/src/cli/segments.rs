//! The parts of mpiexec's traditional syntax that clap does not know: `:` between programs, long
//! options with one dash, files of arguments, and other launchers' flags.

use std::{collections::VecDeque, ffi::OsString, os::unix::ffi::OsStrExt};

use clap::{Arg, Command};
use rankwise_transport::settings::read_file;

use super::foreign::{self, Dialect, Translation};

/// Flags that Hydra spells with one dash, and that Open MPI has with another meaning.
const AMBIGUOUS: [&str; 4] = ["-hostfile", "-machinefile", "-bind-to", "-map-by"];
/// Bounds the nesting of files of arguments.
const MAX_FILE_COUNT: usize = 16;

/// Cuts `arguments` at each `:`, and rewrites the options for `command`. A program's own arguments
/// stay as they are, and so does everything after a `--` that ends the options.
pub fn split(
    command: &Command,
    arguments: Vec<OsString>,
) -> Result<(Vec<Vec<OsString>>, Translation), String> {
    let translation = Translation::default();
    let mut parser = Parser { command, arguments: arguments.into(), translation, file_count: 0 };
    let mut segments = Vec::new();
    loop {
        let mut segment = Vec::new();
        while let Some(word) =
            parser.arguments.pop_front_if(|word| word.as_bytes().starts_with(b"-"))
        {
            if word == "--" {
                segment.extend([word].into_iter().chain(parser.arguments.drain(..)));
                break;
            }
            segment.extend(parser.rewrite_option(word)?);
        }
        segment.extend(std::iter::from_fn(|| parser.arguments.pop_front_if(|word| word != ":")));
        segments.push(segment);
        if parser.arguments.pop_front().is_none() {
            break;
        }
    }
    let mut translation = parser.translation;
    translation.finish();
    segments[0].splice(..0, translation.defaults.drain(..).chain(translation.global.drain(..)));
    Ok((segments, translation))
}

struct Parser<'a> {
    command: &'a Command,
    arguments: VecDeque<OsString>,
    translation: Translation,
    file_count: usize,
}

impl Parser<'_> {
    /// Takes the values of the option `word`, and returns the arguments for clap.
    fn rewrite_option(&mut self, word: OsString) -> Result<Vec<OsString>, String> {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
        let spelling = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
        let attached = parts.next().map(|value| std::ffi::OsStr::from_bytes(value).to_owned());
        let name = spelling.trim_start_matches('-');
        if AMBIGUOUS.contains(&&*spelling) {
            self.translation.dialect = self.translation.dialect.max(Dialect::Ambiguous);
        }
        self.translation.has_shared_flag |= spelling == "-x" || spelling == "-H";
        if let Some(flag) = foreign::find_flag(name) {
            let mut values = Vec::from_iter(attached);
            // Hydra also takes `-env NAME=VALUE`.
            let is_complete = |values: &[OsString]| match values {
                [pair] if name.ends_with("env") => pair.as_bytes().contains(&b'='),
                _ => values.len() >= flag.value_count,
            };
            while !is_complete(&values) {
                let missing = || format!("{spelling} needs {} value(s)", flag.value_count);
                values.push(self.arguments.pop_front().ok_or_else(missing)?);
            }
            if let "app" | "configfile" = name {
                return self.insert_file(&values[0].to_string_lossy()).map(|()| Vec::new());
            }
            return self.translation.translate(flag, &spelling, &values);
        }
        let is_named = |argument: &&Arg| list_names(argument).any(|own| own == name);
        let Some(argument) = self.command.get_arguments().find(is_named) else {
            return match word.as_bytes() {
                [b'-', b'n', b'0'..=b'9', ..] | [b'-', b'H', _, ..] => Ok(vec![word]),
                [b'-', b'x', next, ..] if attached.is_some() || next.is_ascii_uppercase() => {
                    Ok(vec![word])
                }
                _ => Err(self.describe_unknown(&spelling)),
            };
        };
        let takes_value = argument.get_action().takes_values()
            && argument.get_num_args().is_none_or(|range| range.takes_values());
        let mut option = OsString::from(if name.len() == 1 { "-" } else { "--" }.to_owned() + name);
        if let Some(value) = &attached {
            option.extend(["=".as_ref(), value.as_os_str()]);
        }
        let value = self.arguments.pop_front_if(|_| takes_value && attached.is_none());
        Ok([option].into_iter().chain(value).collect())
    }

    /// Puts the lines of the file at `path`, one for each program, before the remaining arguments.
    fn insert_file(&mut self, path: &str) -> Result<(), String> {
        self.file_count += 1;
        if self.file_count > MAX_FILE_COUNT {
            return Err(format!(
                "{path} is beyond the limit of {MAX_FILE_COUNT} files of arguments"
            ));
        }
        let mut programs = Vec::new();
        for (index, line) in read_file(path)?.replace("\r\n", "\n").split(['\n', '\r']).enumerate()
        {
            let unclosed = || format!("{path} line {}: a quote is not closed", index + 1);
            let mut words = shlex::split(line).ok_or_else(unclosed)?;
            words.pop_if(|word| word == ":");
            programs.extend((!words.is_empty()).then_some(words));
        }
        let words = programs.join(&":".to_owned());
        words.into_iter().rev().for_each(|word| self.arguments.push_front(word.into()));
        Ok(())
    }

    fn describe_unknown(&self, spelling: &str) -> String {
        let name = spelling.trim_start_matches('-');
        let shown = self.command.get_arguments().filter(|argument| !argument.is_hide_set());
        let similarity = |own: &&str| (strsim::jaro_winkler(own, name) * 1000.0) as u32;
        let nearest = shown.filter_map(Arg::get_long).max_by_key(similarity).unwrap_or("help");
        format!("{spelling} is not a flag; the nearest is --{nearest}, and --help lists them all")
    }
}

fn list_names(argument: &Arg) -> impl Iterator<Item = String> {
    argument.get_long().map(String::from).into_iter().chain(argument.get_short().map(String::from))
}
