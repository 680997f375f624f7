//! `--example` and `--bin`: a release build with cargo.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

/// Builds the `kind` (`example` or `bin`) called `name`, in whichever workspace member has it.
pub fn build(kind: &str, name: &str, features: &[String]) -> Result<PathBuf, String> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--workspace", "--message-format=json-render-diagnostics"])
        .arg(format!("--{kind}={name}"))
        .args(features.iter().map(|list| format!("--features={list}")))
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("--{kind} needs cargo: {error}"))?;
    if !output.status.success() {
        return Err(format!("cargo could not build --{kind} {name}"));
    }
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut built = messages
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == name && message["target"]["kind"][0] == kind)
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    match (built.next(), built.next()) {
        (Some(path), None) => Ok(path),
        (None, _) => Err(format!("--{kind} {name} is not a program")),
        _ => Err(format!("--{kind} {name} is in more than one package; run it by its path")),
    }
}
