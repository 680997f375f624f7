//! The agent: runs one host's ranks for the top launcher.
//!
//! On the launcher's own host it is a task. Elsewhere it is a process at the far end of a
//! [link](crate::link).

mod channel;
mod drop_in;
mod environment;
mod keeper;
mod pipes;
mod pmi;
mod rank;
mod spawn;
mod terminal;
mod world;

use std::{collections::BTreeMap, rc::Rc};

use rankwise_transport::machine;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::JoinSet,
};

use crate::protocol::{Event, Order, Plan};

/// The keeper, and the launcher's threads for input, output and traces.
pub const LAUNCHER_TASK_COUNT: usize = 4;

/// How an agent speaks to the top launcher.
pub type Events = Rc<dyn Fn(Event)>;

/// Runs `plan` and those that `orders` bring, until it is told to end or kill the job and no
/// process is left. If `orders` closes, it kills the job.
pub async fn run(plan: Plan, orders: &mut UnboundedReceiver<Order>, events: Events) {
    events(Event::Up);
    // By their first ranks.
    let mut worlds = BTreeMap::<u32, (u32, UnboundedSender<Order>)>::new();
    let (mut tasks, mut order) = (JoinSet::new(), Order::Start(plan.into()));
    loop {
        let target = match order {
            Order::Discard(rank) | Order::Release(rank, _) | Order::Printed(rank, _) => Some(rank),
            Order::Notify(rank, _) => rank,
            // Only the first world reads standard input.
            Order::Input(_) => Some(0),
            _ => None,
        };
        match (order, target) {
            (Order::Start(plan), _) => {
                worlds.retain(|_, (_, orders)| !orders.is_closed());
                while tasks.try_join_next().is_some() {}
                let (sender, receiver) = unbounded_channel();
                worlds.insert(plan.first_rank, (plan.first_rank + plan.size, sender));
                tasks.spawn_local(world::run(*plan, receiver, events.clone()));
            }
            (Order::Kill | Order::End(..), _) => break,
            (order, Some(rank)) => {
                let world = worlds.range(..=rank).next_back().filter(|(_, (end, _))| rank < *end);
                drop(world.map(|(_, (_, orders))| orders.send(order)));
            }
            (order, None) => worlds.values().for_each(|(_, orders)| _ = orders.send(order.clone())),
        }
        order = orders.recv().await.unwrap_or(Order::Kill);
    }
    drop(worlds);
    tasks.join_all().await;
}

/// How many processes and threads the launcher and the ranks of `plan` start at most.
fn count_tasks(plan: &Plan) -> usize {
    LAUNCHER_TASK_COUNT + plan.ranks.len() * machine::THREADS_PER_RANK
}

/// Raises the soft limit on descriptors if the job may need it. Ranks inherit the new limit, as
/// each may connect to every other.
fn allow_descriptors(plan: &Plan) -> std::io::Result<()> {
    let needed = 4 * plan.ranks.len() as u64 + 32;
    let ample = needed.max(4 * u64::from(plan.first_rank + plan.size)) + 512;
    let limit = getrlimit(Resource::Nofile);
    let hard = limit.maximum.unwrap_or(u64::MAX);
    if hard < needed {
        return Err(std::io::Error::other(format!(
            "{} ranks need {needed} file descriptors, and `ulimit -Hn` is {hard}",
            plan.ranks.len()
        )));
    }
    if limit.current.is_some_and(|soft| soft < ample) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(ample.min(hard)), ..limit })?;
    }
    Ok(())
}
