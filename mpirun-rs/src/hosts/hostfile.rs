//! Reading `--host` lists and hostfiles, in the forms of Open MPI, Hydra and PBS.

use std::{fs::File, io::Read, net::Ipv6Addr, path::Path};

use super::{CountSyntax, Host, MAX_RANKS, is_plain_name};

const MAX_BYTES: u64 = 16 << 20;

/// Variables by which PBS, and Kubeflow's mpi-operator for each kind of MPI, name a hostfile.
pub const VARIABLES: [&str; 4] =
    ["PBS_NODEFILE", "OMPI_MCA_orte_default_hostfile", "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"];

pub fn read(path: &Path) -> Result<Vec<Host>, String> {
    let (name, mut bytes) = (path.display(), Vec::new());
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read the hostfile {name}: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("{name} is over a hostfile's limit of {} MiB", MAX_BYTES >> 20));
    }
    parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|problem| format!("{name} {problem}"))
}

/// The entries in the text of a hostfile, of which several may name one host.
pub fn parse(text: &str) -> Result<Vec<Host>, String> {
    let mut hosts = Vec::new();
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if !line.is_empty() {
            hosts.push(entry(line).map_err(|problem| format!("line {}: {problem}", index + 1))?);
        }
    }
    some(hosts)
}

/// The hosts of `a:4,b:4`.
pub fn list(text: &str) -> Result<Vec<Host>, String> {
    let entries = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    let hosts = entries.map(entry).collect::<Result<_, _>>();
    hosts.and_then(some).map_err(|problem| format!("--host: {problem}"))
}

fn some(hosts: Vec<Host>) -> Result<Vec<Host>, String> {
    let hosts: Vec<_> = hosts.into_iter().filter(|host| host.slots > 0).collect();
    Some(hosts).filter(|hosts| !hosts.is_empty()).ok_or("names no host with a slot".into())
}

/// One host: `NAME`, `NAME:N`, `NAME N` or `NAME slots=N max_slots=M`.
fn entry(line: &str) -> Result<Host, String> {
    let line = line.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    let (name, count) =
        split_name(first).ok_or_else(|| format!("{} is not a host", quote(first)))?;
    let mut slots =
        count.filter(|text| !text.is_empty()).map(|text| number(first, text)).transpose()?;
    let mut max_slots = None;
    for word in words {
        let (key, value) = word.split_once('=').unwrap_or(("slots", word));
        let place = match key.to_ascii_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" => &mut slots,
            "max_slots" => &mut max_slots,
            _ => return Err(format!("{} is neither slots=N nor max_slots=N", quote(word))),
        };
        if place.replace(number(word, value)?).is_some() {
            return Err(format!("{} repeats a count for {name}", quote(word)));
        }
    }
    let syntax = match slots {
        _ if line.contains('=') => CountSyntax::Keyword,
        Some(_) => CountSyntax::Other,
        None => CountSyntax::Absent,
    };
    let slots = slots.or(max_slots).unwrap_or(1);
    if max_slots.is_some_and(|most| most < slots) {
        return Err(format!("{name} has more slots than max_slots"));
    }
    Ok(Host { name, slots, max_slots, syntax })
}

/// The name in `word` and what follows its colon.
fn split_name(word: &str) -> Option<(String, Option<&str>)> {
    let ipv6 = |name: &str| {
        let (address, zone) = name.split_once('%').unwrap_or((name, "none"));
        address.parse::<Ipv6Addr>().is_ok() && is_plain_name(zone)
    };
    let (user, rest) = match word.split_once('@') {
        Some((user, rest)) => (is_plain_name(user).then(|| format!("{user}@"))?, rest),
        None => (String::new(), word),
    };
    let (name, count) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((name, "")) => (name, None),
        Some((name, after)) => (name, Some(after.strip_prefix(':')?)),
        None if ipv6(rest) => (rest, None),
        None => rest.split_once(':').map_or((rest, None), |(name, count)| (name, Some(count))),
    };
    (is_plain_name(name) || ipv6(name)).then(|| (user + name, count))
}

fn number(word: &str, text: &str) -> Result<usize, String> {
    let number = text.parse().map_err(|_| format!("{} is not a number", quote(word)))?;
    if number > MAX_RANKS {
        return Err(format!("{} is over the limit of {MAX_RANKS} slots", quote(word)));
    }
    Ok(number)
}

fn quote(word: &str) -> String {
    format!("{:?}", word.chars().take(80).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dialect_is_read_and_slots_add_up() {
        let text = "# rack 1\r\na.east slots=2 max-slots=4\r\n\r\n\ta.west:3 # fast\rA.East\n\
                    [::1]\n[fe80::2%eth0]:2\n2001:db8::7 SLOTS = 5\nme@b 6\n";
        let hosts = super::super::merge(parse(text).unwrap());
        let hosts: Vec<_> = hosts.into_iter().map(|h| (h.name, h.slots)).collect();
        let expected = [
            ("a.east", 3),
            ("a.west", 3),
            ("::1", 1),
            ("fe80::2%eth0", 2),
            ("2001:db8::7", 5),
            ("me@b", 6),
        ];
        assert_eq!(hosts, expected.map(|(name, slots)| (name.to_owned(), slots)));
    }

    #[test]
    fn a_bad_line_is_named_with_its_number() {
        let error = |line: &str| parse(&format!("a\n\n{line}\n")).unwrap_err();
        assert_eq!(error("b slots=two"), "line 3: \"slots=two\" is not a number");
        for line in
            ["-oProxyCommand=x", "b;c", "[::1", "b:-1", "b:2 slots=3", "b gpus=1", "b:999999"]
        {
            assert!(error(line).starts_with("line 3: \""), "{line}");
        }
        assert!(parse("# nothing\n").is_err());
    }
}
