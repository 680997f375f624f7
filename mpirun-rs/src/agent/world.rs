//! Running one host's ranks of one world.

use std::{collections::BTreeMap, os::fd::AsFd, rc::Rc, time::Duration};

use rankwise_transport::{bootstrap::reconnect, machine};
use tokio::{
    io::Interest,
    net::UnixStream,
    sync::{
        Semaphore,
        mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    },
    task::JoinSet,
    time::timeout,
};

use super::keeper::{Keeper, News};
use super::rank::{self, Mail};
use super::spawn::RankSetup;
use super::{Events, allow_descriptors, channel, count_tasks, pipes, pmi};
use crate::cpus::binding;
use crate::protocol::{Ending, Event, Input, Order, Plan, Stream};

/// How long a pipe may stay open after the job, if a rank passed it to a process outside the job.
const DRAIN: Duration = Duration::from_secs(3);

/// Runs `plan` until no process of it is left. If `orders` closes, that is at once.
pub async fn run(plan: Plan, mut orders: UnboundedReceiver<Order>, events: Events) {
    match allow_descriptors(&plan).and_then(|()| World::start(&plan, events.clone())) {
        Ok(world) => world.serve(&mut orders).await,
        Err(error) => events(failure(&plan, error)),
    }
    events(Event::Done(plan.first_rank));
}

struct World<'a> {
    plan: &'a Plan,
    events: Events,
    keeper: Keeper,
    /// Where a rank asks for new sockets.
    listener: reconnect::Listener,
    /// A copy of the listener's descriptor, which the reactor watches.
    listener_readiness: UnixStream,
    space: Rc<pmi::Space>,
    /// The ranks that have started and not ended, by their rank in the job.
    ranks: BTreeMap<u32, UnboundedSender<Mail>>,
    /// Holds requests for new sockets that come before the news of their rank's start.
    early_requests: BTreeMap<u32, Mail>,
    /// Holds input that comes before its rank has started.
    input: (UnboundedSender<Vec<u8>>, Option<UnboundedReceiver<Vec<u8>>>),
    /// Bytes of output that may be sent before the top launcher has printed more.
    credit: Rc<Semaphore>,
    /// Tasks that may still have something to say.
    tasks: JoinSet<()>,
}

impl<'a> World<'a> {
    fn start(plan: &'a Plan, events: Events) -> std::io::Result<World<'a>> {
        let listener = reconnect::Listener::bind()?;
        let setups: Vec<_> = (binding::assign(plan)?.into_iter().zip(&plan.ranks))
            .map(|(cpus, rank)| RankSetup { cpus, reconnect_address: listener.describe(rank.rank) })
            .collect();
        let listener_readiness = channel::register(listener.as_fd().try_clone_to_owned()?)?;
        let keeper = Keeper::fork(plan, &setups)
            .map_err(|error| machine::explain_task_limit(error, count_tasks(plan)))?;
        let (sender, receiver) = unbounded_channel();
        Ok(World {
            plan,
            events,
            keeper,
            listener,
            listener_readiness,
            early_requests: BTreeMap::new(),
            space: Rc::new(pmi::Space::new(plan)),
            ranks: BTreeMap::new(),
            input: (sender, Some(receiver)),
            credit: Rc::new(Semaphore::new(pipes::WINDOW)),
            tasks: JoinSet::new(),
        })
    }

    async fn serve(mut self, orders: &mut UnboundedReceiver<Order>) {
        let mut led = true;
        loop {
            tokio::select! {
                order = orders.recv(), if led => {
                    led = order.is_some();
                    self.obey(order.unwrap_or(Order::Kill));
                }
                Ok(request) = self.listener_readiness.async_io(Interest::READABLE, || self.listener.receive()) => {
                    request.into_iter().for_each(|request| self.forward_request(request));
                }
                news = self.keeper.next() => match news {
                    Ok(Some((news, ends))) => {
                        if let Err(error) = self.hear(news, ends) {
                            (self.events)(failure(self.plan, error));
                        }
                    }
                    Ok(None) => break,
                    Err(error) => {
                        (self.events)(failure(self.plan, error));
                        break;
                    }
                },
            }
        }
        self.keeper.finish();
        for mailbox in self.ranks.values() {
            let reason = "the process that kept its ranks was killed".into();
            let _ = mailbox.send(Mail::Ended(Ending::Lost(reason)));
        }
        // No writer is left, so what remains in the pipes is bounded.
        self.credit.close();
        let _ = timeout(DRAIN, self.tasks.join_all()).await;
    }

    fn forward_request(&mut self, reconnect::Request { rank, sockets }: reconnect::Request) {
        let mail = Mail::Reconnect(sockets);
        match self.ranks.get(&rank) {
            Some(mailbox) => drop(mailbox.send(mail)),
            None => drop(self.early_requests.insert(rank, mail)),
        }
    }

    fn obey(&mut self, order: Order) {
        let post = |to: Option<u32>, mail: &dyn Fn() -> Mail| {
            let range = to.map_or(0..=u32::MAX, |rank| rank..=rank);
            self.ranks.range(range).for_each(|(_, mailbox)| drop(mailbox.send(mail())));
        };
        match order {
            Order::Release(_, entries) => {
                self.space.extend(entries);
                post(None, &|| Mail::Release);
            }
            Order::Notify(to, notice) => post(to, &|| Mail::Notice(notice.clone())),
            Order::Signal(signal) => self.keeper.signal(signal),
            Order::Start(_) => unreachable!("the agent starts worlds"),
            Order::Kill | Order::Discard(_) | Order::End(..) => self.keeper.kill(),
            Order::Suspend => {
                self.keeper.signal(libc::SIGSTOP);
                (self.events)(Event::Suspended);
            }
            Order::Resume => self.keeper.signal(libc::SIGCONT),
            Order::Input(bytes) => drop(self.input.0.send(bytes)),
            Order::Printed(_, bytes) => self.credit.add_permits(bytes),
        }
    }

    fn hear(&mut self, news: News, ends: Vec<std::os::fd::OwnedFd>) -> std::io::Result<()> {
        match news {
            News::Started { local, pid, cpus } => {
                let planned = &self.plan.ranks[local];
                let (rank, events) = (planned.rank, &self.events);
                events(Event::Started { rank, pid, cpus });
                let mut ends = ends.into_iter();
                let mut next = || ends.next().ok_or(rustix::io::Errno::MFILE);

                let (mailbox, mail) = unbounded_channel();
                let server = pmi::Server::new(self.space.clone(), planned.program);
                let served = rank::Rank::new(rank, server, next()?, next()?, events.clone())?;
                self.tasks.spawn_local(served.serve(mail));
                self.early_requests.remove(&rank).map(|mail| mailbox.send(mail));
                self.ranks.insert(rank, mailbox);

                if planned.input != Input::Terminal {
                    for stream in [Stream::Stdout, Stream::Stderr] {
                        let (credit, events) = (self.credit.clone(), events.clone());
                        self.tasks.spawn_local(pipes::output(
                            rank,
                            stream,
                            next()?,
                            credit,
                            events,
                        )?);
                    }
                }
                if let Some(chunks) = self.input.1.take_if(|_| planned.input == Input::Relayed) {
                    tokio::task::spawn_local(pipes::input(next()?, chunks, events.clone())?);
                }
            }
            News::Ended { local, ending } => {
                if let Some(mailbox) = self.ranks.remove(&self.plan.ranks[local].rank) {
                    let _ = mailbox.send(Mail::Ended(ending));
                }
            }
            News::Failed { status, message } => {
                (self.events)(Event::Failed { first_rank: self.plan.first_rank, status, message })
            }
        }
        Ok(())
    }
}

fn failure(plan: &Plan, error: std::io::Error) -> Event {
    Event::Failed {
        first_rank: plan.first_rank,
        status: 1,
        message: format!("cannot run ranks on {}: {error}", plan.host),
    }
}
