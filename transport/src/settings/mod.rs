//! The `RANKWISE_*` variables: one table, from which the launcher's flags, its `--help` and
//! docs/settings.md are made.

pub mod parse;
mod table;

use std::{ffi::OsString, fs::File, io::Read};

pub use table::{SETTINGS, Settings};

/// What every variable's name starts with.
pub const PREFIX: &str = "RANKWISE_";

/// Holds the rank in the job.
pub const RANK: &str = "RANKWISE_RANK";
/// Holds the number of ranks in the job.
pub const SIZE: &str = "RANKWISE_SIZE";
/// Holds the rank among those on the same host.
pub const LOCAL_RANK: &str = "RANKWISE_LOCAL_RANK";
/// Holds the number of ranks on the same host.
pub const LOCAL_SIZE: &str = "RANKWISE_LOCAL_SIZE";
/// Identifies the sockets that a rank inherits from mpirun-rs.
pub const CONTROL: &str = "RANKWISE_CONTROL";
/// Set if standard output is a pipe for want of a pseudo-terminal, so C should flush each line.
pub const LINE_BUFFERED: &str = "RANKWISE_LINE_BUFFERED";
/// Holds the passphrase of launchers that meet at a rendezvous. Ranks do not inherit it.
pub const SECRET: &str = "RANKWISE_SECRET";
/// Holds the key of one agent's link to the launcher. Ranks do not inherit it.
pub const LINK_KEY: &str = "RANKWISE_LINK_KEY";

/// The variables that belong to the launcher and are not settings.
pub const LAUNCHER_VARIABLES: [&str; 8] =
    [RANK, SIZE, LOCAL_RANK, LOCAL_SIZE, CONTROL, LINE_BUFFERED, SECRET, LINK_KEY];

/// Linux refuses to start a program with a variable over 128 KiB.
const MAX_FILE: usize = 120 << 10;

/// How ranks reach each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TransportChoice {
    /// Shared memory inside a host, TCP between hosts.
    #[default]
    Auto,
    /// Shared memory only.
    Shm,
    /// TCP only.
    Tcp,
}

/// Which TCP connections between ranks are encrypted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Encryption {
    /// Those between hosts.
    #[default]
    BetweenHosts,
    /// None.
    Off,
    /// Also those within a host.
    Always,
}

/// How a setting's flag is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The flag takes one value, shown in help under this name.
    Value(&'static str),
    /// The flag may be repeated; the variable holds the values joined by commas.
    List(&'static str),
    /// The flag takes no value and gives the variable this one.
    Switch(&'static str),
    /// Flag and variable name a file. Its text travels in [`Setting::text_variable`].
    File,
}

/// One row of the table.
#[derive(Debug)]
pub struct Setting {
    /// The environment variable.
    pub variable: &'static str,
    /// The launcher's flag, without its dashes.
    pub flag: &'static str,
    /// How the flag is written.
    pub form: Form,
    /// The value when the variable is unset or empty. Empty for none.
    pub default: &'static str,
    help: &'static str,
    apply: fn(&mut Settings, &str) -> Result<(), String>,
}

impl Setting {
    /// What the setting does, and how to choose a value.
    pub fn help(&self) -> &'static str {
        self.help.trim()
    }

    /// Says what is wrong with `value`, if anything.
    pub fn check(&self, value: &str) -> Result<(), String> {
        (self.apply)(&mut Settings::default(), value.trim())
    }

    /// For a [`Form::File`], the variable that carries the text to hosts without the file.
    pub fn text_variable(&self) -> Option<String> {
        (self.form == Form::File).then(|| format!("{}_TEXT", self.variable))
    }
}

/// A variable that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingsError {
    /// The variable starts with `RANKWISE_` but is not in the table.
    #[error("{0} is not a setting; `mpirun-rs --help` lists them")]
    Unknown(String),
    /// The variable's value is not valid.
    #[error("{variable}: {problem}")]
    Invalid {
        /// The variable's name.
        variable: String,
        /// The value and what is wrong with it.
        problem: String,
    },
}

impl Settings {
    /// The settings in this process's environment.
    pub fn from_env() -> Result<Settings, SettingsError> {
        Settings::from_variables(std::env::vars_os())
    }

    /// The settings in `variables`. Names that do not start with `RANKWISE_` are skipped.
    pub fn from_variables<N: Into<OsString>, V: Into<OsString>>(
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Settings, SettingsError> {
        let mut given = std::collections::BTreeMap::new();
        for (name, value) in variables {
            let name = name.into().to_string_lossy().into_owned();
            let ours = name.starts_with(PREFIX) && !name.starts_with("RANKWISE_TEST_");
            if ours && !LAUNCHER_VARIABLES.contains(&name.as_str()) {
                given.insert(name, value.into().to_string_lossy().into_owned());
            }
        }
        let mut settings = Settings::default();
        for setting in SETTINGS {
            let value = given.remove(setting.variable).unwrap_or_default();
            let carried = setting.text_variable().and_then(|name| given.remove(&name));
            let text = match (carried, value.trim()) {
                (Some(text), _) => Ok(text),
                (None, "") => continue,
                (None, path) if setting.form == Form::File => read_file(path),
                (None, value) => Ok(value.to_owned()),
            };
            text.and_then(|text| (setting.apply)(&mut settings, &text)).map_err(|problem| {
                SettingsError::Invalid { variable: setting.variable.into(), problem }
            })?;
        }
        match given.into_keys().next() {
            Some(name) => Err(SettingsError::Unknown(name)),
            None => Ok(settings),
        }
    }
}

/// The text of the file that a [`Form::File`] setting names.
pub fn read_file(path: &str) -> Result<String, String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE as u64 + 1).read_to_string(&mut text))
        .map_err(|error| format!("cannot read {path}: {error}"))?;
    if text.len() > MAX_FILE {
        return Err(format!("{path} is over the limit of {} KiB", MAX_FILE >> 10));
    }
    if text.contains('\0') {
        return Err(format!("{path} is not UTF-8 text"));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn error(name: &str, value: &str) -> String {
        Settings::from_variables([(name, value)]).unwrap_err().to_string()
    }

    #[test]
    fn defaults_come_from_the_table() {
        let settings = Settings::default();
        assert_eq!((settings.budget, settings.eager_limit), (64 << 20, 2 << 20));
        assert_eq!(settings.spin, Duration::from_millis(2));
        assert!(settings.type_checks && !settings.sync_sends);
        assert_eq!((settings.ports, settings.tuning, settings.ring_bytes), (None, None, None));
    }

    #[test]
    fn values_read_as_people_type_them() {
        let settings = Settings::from_variables([
            ("RANKWISE_TRANSPORT", "TCP\r"),
            ("RANKWISE_BUDGET", "1.5 mib"),
            ("RANKWISE_EAGER_LIMIT", ""),
            ("RANKWISE_TYPE_CHECKS", "No"),
            ("RANKWISE_INTERFACES", "eth0, 10.0.0.0/8,"),
            ("RANKWISE_PORTS", "5000:5010"),
            ("RANKWISE_PEER_TIMEOUT", "1.5"),
            ("RANKWISE_TUNING", "/on/another/host"),
            ("RANKWISE_TUNING_TEXT", "a = 1\n"),
            ("RANKWISE_RANK", "3"),
            ("RANKWISE_TEST_SEED", "x"),
        ])
        .unwrap();
        assert_eq!(settings.transport, TransportChoice::Tcp);
        assert_eq!((settings.budget, settings.eager_limit), (3 << 19, 2 << 20));
        assert!(!settings.type_checks);
        assert_eq!(settings.interfaces, ["eth0", "10.0.0.0/8"]);
        assert_eq!(settings.ports, Some(5000..=5010));
        assert_eq!(settings.peer_timeout, Duration::from_millis(1500));
        assert_eq!(settings.tuning.as_deref(), Some("a = 1\n"));
    }

    #[test]
    fn errors_name_the_variable_and_the_value() {
        assert!(error("RANKWISE_BUGDET", "1").starts_with("RANKWISE_BUGDET is not a setting"));
        for (name, value) in [
            ("RANKWISE_BUDGET", "-1"),
            ("RANKWISE_BUDGET", "99999999999999999999GiB"),
            ("RANKWISE_TRANSPORT", "udp"),
            ("RANKWISE_SPIN", "1e30"),
            ("RANKWISE_PEER_TIMEOUT", "0s"),
            ("RANKWISE_PORTS", "9-1"),
            ("RANKWISE_SYNC_SENDS", "maybe"),
            ("RANKWISE_TUNING", "/dev/zero"),
        ] {
            let message = error(name, value);
            assert!(message.starts_with(name) && message.contains(value), "{message}");
        }
    }
}
