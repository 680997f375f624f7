//! A step of point-to-point messages, sent and received in random forms and often cancelled.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, poll_immediate, try_join, try_join_all};
use rankwise::{Comm, Origin, Result, Status, View, ViewMut};
use rankwise_tests::pattern::{assert_same, pattern};

use crate::gapped::Gapped;
use crate::lane::{Lane, TAGS, pause, share};

#[derive(Clone, Copy)]
pub struct Message {
    pub from: usize,
    pub to: usize,
    pub tag: u32,
    pub key: u64,
    pub len: usize,
}

/// A receive's source and tag.
type Filter = (Origin, Option<u32>);

impl Message {
    fn fits(&self, (from, tag): Filter) -> bool {
        [Origin::Any, Origin::Rank(self.from)].contains(&from)
            && tag.is_none_or(|it| it == self.tag)
    }
}

async fn send(comm: Comm, message: Message, form: u8, block: usize) -> Result<()> {
    let Message { to, tag, key, len, .. } = message;
    let data = pattern(key, len);
    match form {
        0 => comm.send(&data, to, tag).await,
        1 => comm.ssend(&data, to, tag).await,
        2 => comm.isend(data, to, tag).await.map(drop),
        3 => comm.issend(data, to, tag).await.map(drop),
        5 => comm.send(&share(&comm, &data), to, tag).await,
        6 => comm.isend(share(&comm, &data), to, tag).await.map(drop),
        _ => {
            let gapped = Gapped::holding(&data, block)?;
            comm.send(&View::new(&gapped.memory, 1, &gapped.layout)?, to, tag).await
        }
    }
}

/// Receives at most `room` elements. No form waits again once it has its message, so dropping
/// the future puts the message back.
async fn receive(
    comm: &Comm,
    (from, tag): Filter,
    room: usize,
    form: u8,
    block: usize,
) -> Result<(Vec<u32>, Status)> {
    let mut buffer = vec![0; room];
    let status = match form {
        0 => return comm.recv(from, tag).await,
        1 => return comm.irecv(from, tag).await,
        2 => return comm.mprobe(from, tag).await?.recv().await,
        3 => {
            let status = comm.probe(from, tag).await?;
            comm.recv_into(&mut buffer, status.source, status.tag).await?
        }
        4 => comm.recv_into(&mut buffer, from, tag).await?,
        5 => {
            let status;
            (buffer, status) = comm.irecv_into(buffer, from, tag).await?;
            status
        }
        7 => {
            let mut shared = share(comm, &buffer);
            let status = comm.recv_into(&mut shared, from, tag).await?;
            buffer.copy_from_slice(&shared);
            status
        }
        _ => {
            let mut gapped = Gapped::holding(&buffer, block)?;
            let mut view = ViewMut::new(&mut gapped.memory, 1, &gapped.layout)?;
            let status = comm.recv_into(&mut view, from, tag).await?;
            buffer = gapped.into_elements();
            status
        }
    };
    assert!(buffer.drain(status.count::<u32>()..).all(|untouched| untouched == 0));
    Ok((buffer, status))
}

impl Lane {
    pub async fn traffic(&mut self) -> Result<()> {
        let (rank, size) = (self.comm.rank(), self.comm.size());
        // Some steps have a single pair, whose messages queue behind each other.
        let (senders, receivers) = (self.shared.usize(1..=size), self.shared.usize(1..=size));
        // A burst has many messages, most of them short.
        let is_burst = self.shared.u8(..12) == 0;
        let count = self.shared.usize(..=if is_burst { 600 } else { 4 * size });
        let plan = (0..count).map(|_| Message {
            from: self.shared.usize(..senders),
            to: self.shared.usize(size - receivers..size),
            tag: self.first_tag + self.shared.u32(..TAGS),
            key: self.shared.u64(..),
            len: match is_burst && self.shared.u8(..50) > 0 {
                true => self.length() % 40,
                false => self.length(),
            },
        });
        let mut plan: Vec<_> = plan.collect();
        if self.own.u8(..4) < if is_burst { 3 } else { 1 } {
            return self.batch(&plan).await;
        }

        let mut sends: Vec<BoxFuture<'static, Result<()>>> = Vec::new();
        for &message in plan.iter().filter(|message| message.from == rank) {
            let mut sending =
                send(self.comm.clone(), message, self.own.u8(..7), self.block()).boxed();
            // The first poll fixes its place, and from then on it is delivered even if dropped.
            match poll_immediate(&mut sending).await {
                Some(result) => result?,
                None if self.own.u8(..4) == 0 => {}
                None => sends.push(sending),
            }
            self.dawdle().await;
        }
        plan.retain(|message| message.to == rank);
        try_join(try_join_all(sends), self.receive_all(plan)).await.map(drop)
    }

    pub fn block(&mut self) -> usize {
        let most = 1 << self.own.u32(3..13);
        self.own.usize(most / 2..most)
    }

    async fn receive_all(&mut self, mut due: Vec<Message>) -> Result<()> {
        while let Some(&wanted) = self.own.choice(&due) {
            // With both wildcards, another rank's message of the next step could match.
            let filter = match self.own.u8(..3) {
                0 => (Origin::Any, Some(wanted.tag)),
                1 if self.is_alone => (Origin::Rank(wanted.from), None),
                _ => (Origin::Rank(wanted.from), Some(wanted.tag)),
            };
            let room = due.iter().filter(|it| it.fits(filter)).map(|it| it.len).max().unwrap();
            let polls = if self.own.u8(..3) == 0 { self.own.usize(1..6) } else { usize::MAX };
            let (comm, form, block) = (self.comm.clone(), self.own.u8(..8), self.block());
            let Some(received) = within(polls, receive(&comm, filter, room, form, block)).await
            else {
                continue;
            };
            let (got, status) = received?;
            let oldest = due.iter().position(|it| it.fits(filter) && it.from == status.source);
            let message = due.remove(oldest.expect("the message was sent"));
            assert_eq!(status.tag, message.tag);
            assert_same(&got, &pattern(message.key, message.len));
            self.dawdle().await;
        }
        Ok(())
    }
}

/// Drops `future` if it is not finished after that many polls.
async fn within<T>(polls: usize, future: impl Future<Output = T>) -> Option<T> {
    let mut future = Box::pin(future);
    if polls == usize::MAX {
        return Some(future.await);
    }
    for _ in 0..polls {
        if let Some(output) = poll_immediate(&mut future).await {
            return Some(output);
        }
        pause().await;
    }
    None
}
