//! A PMI-1 client that stores byte strings of any length in the job's key-value space.
//!
//! A string is cut into parts that fit the launcher's limit. Each is stored as
//! `PARTS x HEX`, because launchers differ in which other characters they accept.

use std::{
    io::{self, BufRead, BufReader, Read},
    os::unix::net::UnixStream,
};

use super::{
    control::send_all,
    pmi::{CONTROL_FIELD, MESSAGE_FIELD, field},
};

/// Room in a value for the count of parts, the `x` and the C terminator.
const OVERHEAD: usize = 16;
/// The most bytes in a line from the launcher.
const LONGEST_REPLY: u64 = 64 << 10;
/// The most requests that are made, and to mpirun-rs sent, at a time.
const BATCH: usize = 256;

#[derive(Debug)]
pub(super) struct Kvs {
    socket: BufReader<UnixStream>,
    name: String,
    part_bytes: usize,
    /// Whether the launcher is mpirun-rs, which takes many requests in one write. The protocol
    /// itself is lock-step.
    ours: bool,
}

impl Kvs {
    /// Greets the launcher. Also returns the application number.
    pub fn open(socket: UnixStream, ours: bool) -> io::Result<(Kvs, usize)> {
        let mut kvs =
            Kvs { socket: BufReader::new(socket), name: String::new(), part_bytes: 0, ours };
        let mark = if ours { format!(" {CONTROL_FIELD}=1") } else { String::new() };
        let replies = kvs.ask(&[
            format!("cmd=init pmi_version=1 pmi_subversion=1{mark}\n"),
            "cmd=get_maxes\n".into(),
            "cmd=get_my_kvsname\n".into(),
            "cmd=get_appnum\n".into(),
        ])?;
        let longest = field(&replies[1], "vallen_max").and_then(|text| text.parse::<usize>().ok());
        let longest = longest.filter(|&n| n >= 2 * OVERHEAD).ok_or_else(|| bad(&replies[1]))?;
        // Some servers read a whole request into a buffer no longer than their value limit.
        kvs.part_bytes = (longest.min(768) - OVERHEAD) / 2;
        kvs.name = field(&replies[2], "kvsname").ok_or_else(|| bad(&replies[2]))?.into();
        // Slurm answers -1 unless it runs several programs.
        let appnum = field(&replies[3], "appnum").and_then(|text| text.parse().ok());
        Ok((kvs, appnum.unwrap_or(0)))
    }

    pub fn is_ours(&self) -> bool {
        self.ours
    }

    /// Stores `entry`, if any, and waits until every rank has published.
    pub fn publish(&mut self, entry: Option<(&str, &[u8])>) -> io::Result<()> {
        let mut requests = Vec::new();
        if let Some((key, bytes)) = entry {
            let parts = bytes.len().div_ceil(self.part_bytes).max(1);
            let mut chunks = bytes.chunks(self.part_bytes);
            requests.extend((0..parts).map(|part| {
                let (name, text) = (&self.name, hex::encode(chunks.next().unwrap_or_default()));
                format!("cmd=put kvsname={name} key=rankwise-{key}-{part} value={parts}x{text}\n")
            }));
        }
        requests.push("cmd=barrier_in\n".into());
        self.ask(&requests).map(drop)
    }

    /// The strings published under `keys`.
    pub fn fetch(&mut self, keys: &[String]) -> io::Result<Vec<Vec<u8>>> {
        let firsts = self.get(keys.iter().map(|key| (key, 0)))?;
        let mut strings = Vec::with_capacity(keys.len());
        for (key, (parts, mut bytes)) in keys.iter().zip(firsts) {
            // The count is only a claim, so memory follows the parts that really come.
            for first in (1..parts).step_by(BATCH) {
                for (_, more) in self.get((first..parts).take(BATCH).map(|part| (key, part)))? {
                    bytes.extend(more);
                }
            }
            strings.push(bytes);
        }
        Ok(strings)
    }

    pub fn finalize(mut self) -> io::Result<()> {
        self.ask(&["cmd=finalize\n".into()]).map(drop)
    }

    pub fn abort(self, status: i32, message: &str) {
        let mut request = format!("cmd=abort exitcode={status}");
        if self.ours {
            let one_line = message.chars().take(2000).map(|c| if c.is_control() { ' ' } else { c });
            request += &format!(" {MESSAGE_FIELD}={}", one_line.collect::<String>());
        }
        // A launcher that is gone needs no telling.
        let _ = send_all(self.socket.get_ref(), (request + "\n").as_bytes());
    }

    /// For each part, how many parts its string has and its bytes.
    fn get<'a>(
        &mut self,
        parts: impl Iterator<Item = (&'a String, usize)>,
    ) -> io::Result<Vec<(usize, Vec<u8>)>> {
        let name = &self.name;
        let requests: Vec<_> = parts
            .map(|(key, part)| format!("cmd=get kvsname={name} key=rankwise-{key}-{part}\n"))
            .collect();
        let decode = |reply: &str| {
            let (parts, text) = field(reply, "value")?.split_once('x')?;
            Some((parts.parse().ok()?, hex::decode(text).ok()?))
        };
        self.ask(&requests)?.iter().map(|reply| decode(reply).ok_or_else(|| bad(reply))).collect()
    }

    /// Sends `requests` and returns their replies, all of which report success.
    fn ask(&mut self, requests: &[String]) -> io::Result<Vec<String>> {
        let lost = |error| io::Error::other(format!("lost the launcher: {error}"));
        let mut replies = Vec::with_capacity(requests.len());
        for batch in requests.chunks(if self.ours { BATCH } else { 1 }) {
            send_all(self.socket.get_ref(), batch.concat().as_bytes()).map_err(lost)?;
            for request in batch {
                let mut reply = String::new();
                let mut limited = self.socket.by_ref().take(LONGEST_REPLY);
                limited.read_line(&mut reply).map_err(lost)?;
                if !reply.ends_with('\n') {
                    return Err(match limited.limit() {
                        0 => bad(&reply),
                        _ => lost(io::ErrorKind::UnexpectedEof.into()),
                    });
                }
                if field(&reply, "rc").is_some_and(|code| code != "0") {
                    let command = field(request, "cmd").unwrap_or_default();
                    let reply = reply.trim_end();
                    return Err(io::Error::other(format!("PMI {command} was refused: {reply}")));
                }
                replies.push(reply);
            }
        }
        Ok(replies)
    }
}

fn bad(reply: &str) -> io::Error {
    let start = &reply[..reply.floor_char_boundary(200)];
    io::Error::other(format!("the launcher sent a PMI reply that makes no sense: {start:?}"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The error of a fetch that is answered with `replies`, and then with nothing more.
    fn fetch_error(replies: &str) -> String {
        let (mut launcher, rank) = UnixStream::pair().unwrap();
        write!(launcher, "rc=0\nvallen_max=1024\nkvsname=job\nappnum=0\n{replies}").unwrap();
        launcher.shutdown(std::net::Shutdown::Write).unwrap();
        let (mut kvs, _) = Kvs::open(rank, false).unwrap();
        kvs.fetch(&["key".into()]).unwrap_err().to_string()
    }

    #[test]
    fn a_reply_cannot_take_unlimited_memory_or_pass_when_cut_short() {
        assert!(fetch_error("value=99999999999999x00\n").starts_with("lost the launcher"));
        assert!(fetch_error("value=1x00").starts_with("lost the launcher"));
        let endless = fetch_error(&format!("value=1x{}", "0".repeat(70_000)));
        assert!(endless.contains("makes no sense") && endless.len() < 300, "{endless}");
    }
}
