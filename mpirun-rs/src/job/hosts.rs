//! The job's hosts as the top launcher sees them, and the links to their agents.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};

use super::{Happening, Reach, Site};
use crate::agent;
use crate::link::Limits;
use crate::protocol::{Order, Plan};

enum Link {
    /// The host has had no ranks yet.
    Unused(Reach, UnboundedReceiver<Order>),
    Open(AbortHandle),
    Lost,
}

pub struct Host {
    pub name: String,
    pub slots: usize,
    pub is_here: bool,
    pub orders: UnboundedSender<Order>,
    link: Link,
    /// Whether its agent has answered.
    pub is_up: bool,
    /// The worlds that it has been given and has not reported as done.
    pub world_count: usize,
    /// Whether it has yet to confirm an [`Order::Suspend`].
    pub is_suspending: bool,
}

impl Host {
    pub fn is_open(&self) -> bool {
        matches!(self.link, Link::Open(_))
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.link, Link::Lost)
    }

    /// Whether processes of the job may be running there.
    pub fn is_busy(&self) -> bool {
        self.world_count > 0
    }

    /// Drops the link. An agent that loses its link kills its ranks.
    pub fn give_up(&mut self) {
        if let Link::Open(task) = std::mem::replace(&mut self.link, Link::Lost) {
            task.abort();
        }
        self.world_count = 0;
    }
}

/// A list of hosts, by site.
pub struct Hosts {
    hosts: Vec<Host>,
    links: JoinSet<()>,
    inbox: UnboundedSender<Happening>,
    limits: Limits,
}

impl Hosts {
    pub fn new(sites: Vec<Site>, inbox: UnboundedSender<Happening>, limits: Limits) -> Hosts {
        let create_host = |Site { name, slots, reach }| {
            let ((orders, queue), is_here) = (unbounded_channel(), matches!(reach, Reach::Here));
            let link = Link::Unused(reach, queue);
            let (is_up, world_count, is_suspending) = Default::default();
            Host { name, slots, is_here, orders, link, is_up, world_count, is_suspending }
        };
        let hosts = sites.into_iter().map(create_host).collect();
        Hosts { hosts, links: JoinSet::new(), inbox, limits }
    }

    /// Gives each host its share of a world, and starts the agents that this needs.
    pub fn start_world(&mut self, plans: Vec<Plan>) {
        for (index, (host, plan)) in self.hosts.iter_mut().zip(plans).enumerate() {
            // An agent that has come to a rendezvous waits for the job's status in any case.
            if plan.ranks.is_empty() && !matches!(host.link, Link::Unused(Reach::Socket(_), _)) {
                continue;
            }
            host.world_count += 1;
            host.link = match std::mem::replace(&mut host.link, Link::Lost) {
                Link::Unused(reach, queue) => {
                    let served = serve(index, reach, plan, queue, self.inbox.clone(), self.limits);
                    Link::Open(self.links.spawn_local(served))
                }
                link => {
                    let _ = host.orders.send(Order::Start(plan.into()));
                    link
                }
            };
        }
    }

    pub fn send_to_all(&self, order: &Order) {
        let hosts = self.iter().filter(|host| host.is_open());
        hosts.for_each(|host| _ = host.orders.send(order.clone()));
    }

    /// Waits until every link has ended.
    pub async fn join_links(&mut self) {
        while self.links.join_next().await.is_some() {}
    }
}

impl Deref for Hosts {
    type Target = [Host];

    fn deref(&self) -> &[Host] {
        &self.hosts
    }
}

impl DerefMut for Hosts {
    fn deref_mut(&mut self) -> &mut [Host] {
        &mut self.hosts
    }
}

/// Runs or reaches one site's agent, until it is finished or lost.
async fn serve(
    index: usize,
    reach: Reach,
    plan: Plan,
    mut orders: UnboundedReceiver<Order>,
    inbox: UnboundedSender<Happening>,
    limits: Limits,
) {
    let sender = inbox.clone();
    let events = move |event| drop(sender.send(Happening::Event(index, event)));
    let reason = match reach {
        Reach::Here => return agent::run(plan, &mut orders, Rc::new(events)).await,
        Reach::Command(command) => command.lead(plan, orders, events, limits).await,
        Reach::Socket(link) => link.lead(plan, orders, events, limits).await,
    };
    let _ = inbox.send(Happening::Lost(index, reason));
}
