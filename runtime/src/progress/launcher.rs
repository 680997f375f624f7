//! The conversation with mpirun-rs: its notices, and this rank's calls.

use std::mem::DropGuard;
use std::sync::atomic::Ordering::Relaxed;

use rankwise_transport::bootstrap::service::{Reply, Request};
use rankwise_transport::bootstrap::{Control, Notice, Report};
use rankwise_transport::{Mesh, Peer};
use rustc_hash::FxHashMap;
use rustix::process::{Signal, getpid, kill_process};
use tokio::sync::oneshot;

use super::{Core, Guard};
use crate::observe::Timeline;

#[derive(Default)]
pub(super) struct Conversation {
    next_id: u64,
    has_added_peers: bool,
    /// The calls that have no reply yet.
    waiting: FxHashMap<u64, oneshot::Sender<Result<Reply, String>>>,
}

impl Core {
    /// Whether mpirun-rs has started this rank.
    pub fn has_launcher(&self) -> bool {
        self.control.is_some()
    }

    /// Makes a request of the launcher. Dropping the future withdraws it.
    pub async fn call_launcher(&self, request: Request) -> Result<Reply, String> {
        if !self.has_launcher() {
            return Err("only mpirun-rs starts and connects ranks in a running job, and it has \
                        not started this one"
                .into());
        }
        if self.lock().is_exiting() {
            return Err(crate::Error::Finalized.to_string());
        }
        let (sender, reply) = oneshot::channel();
        let id = {
            let calls = &mut *self.conversation.lock();
            calls.next_id += 1;
            calls.waiting.insert(calls.next_id, sender);
            calls.next_id
        };
        let _cancel = DropGuard::new(id, |id| {
            if self.conversation.lock().waiting.remove(&id).is_some() {
                self.report(&Report::Cancel(id));
            }
        });
        self.report(&Report::Call(id, request));
        reply.await.expect("the sender stays until it is used")
    }

    pub(super) fn handle_notices(&self, control: &Control) {
        loop {
            match control.try_recv() {
                Ok(None) => return,
                Ok(Some(Notice::Gone { rank, cause, failed })) => {
                    self.lock_in_background().on_peer_exit(rank, &cause, failed)
                }
                Ok(Some(Notice::Traced(bytes))) => {
                    Timeline::get().inspect(|timeline| timeline.confirm(bytes));
                }
                Ok(Some(Notice::Ask(question))) => self.answer(question),
                Ok(Some(Notice::Reply(id, reply))) => {
                    let sender = self.conversation.lock().waiting.remove(&id);
                    drop(sender.map(|sender| sender.send(reply)));
                }
                Ok(Some(Notice::Listen { spans_hosts })) => {
                    let card = get_mesh(&mut self.lock_in_background()).listen(spans_hosts);
                    self.report(&Report::Listening(card.map_err(|error| error.to_string())));
                }
                Ok(Some(Notice::AddPeers(cards))) => {
                    self.report(&Report::PeersAdded(self.add_peers(&cards)))
                }
                Err(_) if self.signals.must_stop.load(Relaxed) => return,
                // No process outlives its job, even one that has left the launcher's reach.
                Ok(Some(Notice::Evict)) | Err(_) => _ = kill_process(getpid(), Signal::KILL),
            }
        }
    }

    fn add_peers(&self, cards: &[Option<Vec<u8>>]) -> Result<(), String> {
        let mut engine = self.lock_in_background();
        let result = get_mesh(&mut engine).add_peers(cards);
        // A spawned rank starts with links to all earlier ranks, and has now first heard of them.
        let is_first = !std::mem::replace(&mut self.conversation.lock().has_added_peers, true);
        let new_peers = if is_first { 0 } else { engine.peers().size() }..cards.len();
        engine.set_job_size(cards.len());
        for peer in new_peers.filter(|&peer| cards[peer].is_none()).map(|peer| peer as Peer) {
            if !engine.peers().is_in_world(peer) {
                engine.on_peer_exit(peer, "it has left the job", false);
            }
        }
        result.map_err(|error| error.to_string())
    }
}

fn get_mesh<'a>(engine: &'a mut Guard<'_>) -> &'a mut Mesh {
    engine.peers().transport().as_mesh().expect("a job with a launcher is not simulated")
}
