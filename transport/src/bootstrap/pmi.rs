//! The PMI-1 line format (Flux RFC 13), for clients and for the launcher's server.

/// The field of `init` by which a rank tells mpirun-rs that it reads the control channel.
pub const CONTROL_FIELD: &str = "rankwise";

/// The field of `abort` that holds its message.
pub const MESSAGE_FIELD: &str = "error_msg";

/// The value of `key` in a line of `key=value` words.
pub fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    tail(line, key).map(|rest| rest.split([' ', '\t']).next().unwrap_or(rest))
}

/// The rest of the line after `key=`, for a last field that may hold spaces.
pub fn tail<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let mut rest = line.trim_end_matches('\n');
    loop {
        if let Some(value) = rest.strip_prefix(key).and_then(|after| after.strip_prefix('=')) {
            return Some(value);
        }
        rest = rest.split_once([' ', '\t'])?.1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_by_its_whole_name() {
        let line = "cmd=put  subkey=no key=k\tvalue=a=b c\n";
        assert_eq!(field(line, "key"), Some("k"));
        assert_eq!(tail(line, "value"), Some("a=b c"));
        assert_eq!(field(line, "val"), None);
    }
}
