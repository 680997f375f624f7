//! The PMI-1 server (Flux RFC 13), without I/O.
//!
//! Puts travel to the top launcher with the rank's entry into the barrier and come back to every
//! host with its release, so a get never leaves the host.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use rankwise_transport::bootstrap::{
    Welcome, encode_frame,
    pmi::{CONTROL_FIELD, MESSAGE_FIELD, field, tail},
};

use crate::protocol::{Entries, Plan, Step};

/// The reply to `barrier_in`, once every rank has sent it.
pub const RELEASE: &[u8] = b"cmd=barrier_out rc=0\n";

const LONGEST_KEY: usize = 64;
const LONGEST_VALUE: usize = 1024;
const LONGEST_LINE: usize = 64 << 10;

/// What the ranks of one host share.
pub struct Space {
    name: String,
    size: u32,
    /// The first frame on the control channel.
    welcome: Vec<u8>,
    values: RefCell<HashMap<String, String>>,
}

impl Space {
    pub fn new(plan: &Plan) -> Space {
        // Without the mapping, MPICH compares host names.
        let mapping = (plan.mapping.len() < LONGEST_VALUE)
            .then(|| ("PMI_process_mapping".into(), plan.mapping.clone()));
        let values = RefCell::new(mapping.into_iter().collect());
        let welcome = Welcome::new(plan.secret.clone(), plan.first_rank, plan.slot_count);
        Space { name: plan.name.clone(), size: plan.size, welcome: encode_frame(&welcome), values }
    }

    pub fn extend(&self, entries: Entries) {
        self.values.borrow_mut().extend(entries);
    }
}

/// Answers one rank.
pub struct Server {
    space: Rc<Space>,
    appnum: usize,
    /// Since the last barrier.
    puts: Entries,
}

impl Server {
    pub fn new(space: Rc<Space>, appnum: usize) -> Server {
        Server { space, appnum, puts: Vec::new() }
    }

    pub fn get_welcome(&self) -> &[u8] {
        &self.space.welcome
    }

    /// Takes the whole lines off `received`, and adds their answers to `replies`.
    pub fn answer(&mut self, received: &mut Vec<u8>, replies: &mut String) -> Vec<Step> {
        let whole = received.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let mut steps = Vec::new();
        for line in String::from_utf8_lossy(&received[..whole]).lines() {
            let (reply, step) = self.answer_line(line);
            if !reply.is_empty() {
                replies.extend(["cmd=", &reply, "\n"]);
            }
            steps.extend(step);
            if matches!(steps.last(), Some(Step::Abort { .. })) {
                break;
            }
        }
        received.drain(..whole);
        if received.len() > LONGEST_LINE {
            steps.push(refusal(&String::from_utf8_lossy(received)));
        }
        steps
    }

    fn answer_line(&mut self, line: &str) -> (String, Option<Step>) {
        let mut step = None;
        let space = &self.space;
        let reply = match (field(line, "cmd").unwrap_or_default(), field(line, "key")) {
            _ if line.len() > LONGEST_LINE => return (String::new(), Some(refusal(line))),
            ("init", _) => {
                step = Some(Step::Init { listens: field(line, CONTROL_FIELD).is_some() });
                "response_to_init pmi_version=1 pmi_subversion=1 rc=0".into()
            }
            ("get_maxes", _) => {
                let limits = format!("keylen_max={LONGEST_KEY} vallen_max={LONGEST_VALUE}");
                format!("maxes kvsname_max=256 {limits} rc=0")
            }
            ("get_appnum", _) => format!("appnum appnum={} rc=0", self.appnum),
            ("get_universe_size", _) => format!("universe_size size={} rc=0", space.size),
            ("get_my_kvsname", _) => format!("my_kvsname kvsname={} rc=0", space.name),
            ("put", Some(key)) => match tail(line, "value").unwrap_or_default().trim_end() {
                _ if key.len() > LONGEST_KEY => "put_result rc=-1 msg=key_too_long".into(),
                value if value.len() > LONGEST_VALUE => {
                    "put_result rc=-1 msg=value_too_long".into()
                }
                value => {
                    self.puts.push((key.into(), value.into()));
                    "put_result rc=0".into()
                }
            },
            ("get", Some(key)) => {
                let own = self.puts.iter().rfind(|(put, _)| put == key).map(|(_, value)| value);
                match own.or(space.values.borrow().get(key)) {
                    Some(value) => format!("get_result rc=0 msg=success value={value}"),
                    None => "get_result rc=-1 msg=no_such_key value=unknown".into(),
                }
            }
            ("barrier_in", _) => {
                step = Some(Step::Barrier(std::mem::take(&mut self.puts)));
                String::new()
            }
            ("finalize", _) => {
                step = Some(Step::Finalize);
                "finalize_ack rc=0".into()
            }
            ("abort", _) => {
                let status =
                    field(line, "exitcode").and_then(|code| code.parse().ok()).unwrap_or(1);
                let message =
                    tail(line, MESSAGE_FIELD).or(tail(line, "message")).unwrap_or_default();
                step = Some(Step::Abort { status, message: message.into() });
                String::new()
            }
            (command @ ("publish_name" | "unpublish_name" | "lookup_name"), _) => {
                format!("{} rc=-1 msg=no_name_service", command.replace("name", "result"))
            }
            _ => return (String::new(), Some(refusal(line))),
        };
        (reply, step)
    }
}

fn refusal(line: &str) -> Step {
    let start: String = line.chars().take(60).collect();
    Step::Abort {
        status: 1,
        message: format!("mpirun-rs does not serve the PMI request {start:?}"),
    }
}
