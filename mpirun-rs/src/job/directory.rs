//! The job's ports and service names, without I/O.

use std::collections::{HashMap, HashSet, VecDeque};

use rankwise_transport::bootstrap::service::{Reply, Side};

/// A rank, and the number of its call.
pub type Caller = (u32, u64);

/// The replies that a step has made due.
pub type Replies = Vec<(Caller, Result<Reply, String>)>;

struct Port {
    owner: u32,
    /// Those who accept, or those who connect, oldest first.
    waiting: VecDeque<(Caller, Side)>,
    /// Which of the two they are.
    has_acceptors: bool,
}

#[derive(Default)]
pub struct Directory {
    ports: HashMap<String, Port>,
    services: HashMap<String, String>,
}

fn describe_unknown_port(name: &str) -> String {
    format!("no port named {name:?} is open in this job")
}

fn describe_unknown_service(service: &str) -> String {
    format!("no service named {service:?} is published in this job")
}

impl Directory {
    pub fn open_port(&mut self, owner: u32) -> Reply {
        let port = format!("rankwise-port-{:032x}", fastrand::u128(..));
        let empty = Port { owner, waiting: VecDeque::new(), has_acceptors: false };
        self.ports.insert(port.clone(), empty);
        Reply { port, ..Reply::default() }
    }

    /// Returns the failures of those who wait at it.
    pub fn close_port(&mut self, name: &str) -> Result<Replies, String> {
        let port = self.ports.remove(name).ok_or_else(|| describe_unknown_port(name))?;
        let fail = |(caller, _)| (caller, Err(format!("the port {name:?} has been closed")));
        Ok(port.waiting.into_iter().map(fail).collect())
    }

    /// Pairs an accept with a connect, or lets `caller` wait.
    pub fn meet(&mut self, name: &str, (caller, side): (Caller, Side), accepts: bool) -> Replies {
        let Some(port) = self.ports.get_mut(name) else {
            return vec![(caller, Err(describe_unknown_port(name)))];
        };
        let Some((other, theirs)) = port.waiting.pop_front_if(|_| port.has_acceptors != accepts)
        else {
            port.waiting.push_back((caller, side));
            port.has_acceptors = accepts;
            return Vec::new();
        };
        let members: HashSet<_> = side.peers.iter().copied().collect();
        let shared = theirs.peers.iter().copied().find(|peer| members.contains(peer));
        let context = side.context.min(theirs.context);
        let create_reply = |peers| match shared {
            Some(rank) => Err(format!("rank {rank} is in both groups that meet at {name:?}")),
            None => Ok(Reply { side: Side { context, peers }, ..Reply::default() }),
        };
        vec![(caller, create_reply(theirs.peers)), (other, create_reply(side.peers))]
    }

    pub fn cancel(&mut self, is_cancelled: impl Fn(Caller) -> bool) {
        self.ports.values_mut().for_each(|port| port.waiting.retain(|it| !is_cancelled(it.0)));
    }

    /// Forgets the calls of a rank that has left, and closes its ports.
    pub fn remove_rank(&mut self, rank: u32) -> Replies {
        self.cancel(|(caller, _)| caller == rank);
        let owned = self.ports.iter().filter(|(_, port)| port.owner == rank);
        let names: Vec<_> = owned.map(|(name, _)| name.clone()).collect();
        names.iter().flat_map(|name| self.close_port(name).unwrap_or_default()).collect()
    }

    pub fn publish(&mut self, service: String, port: String) -> Result<Reply, String> {
        if self.services.contains_key(&service) {
            return Err(format!("the service {service:?} is published already"));
        }
        self.services.insert(service, port);
        Ok(Reply::default())
    }

    pub fn unpublish(&mut self, service: &str) -> Result<Reply, String> {
        let removed = self.services.remove(service);
        removed.map(|_| Reply::default()).ok_or_else(|| describe_unknown_service(service))
    }

    pub fn look_up(&self, service: &str) -> Result<Reply, String> {
        let port = self.services.get(service).ok_or_else(|| describe_unknown_service(service))?;
        Ok(Reply { port: port.clone(), ..Reply::default() })
    }
}
