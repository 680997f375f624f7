//! Messages from the even rank of each pair to the odd one, which then acknowledges them.

use std::marker::PhantomData;

use futures_util::future::try_join_all;
use rankwise::{Comm, Result};

use super::Case;
use super::pattern::Pattern;
use crate::timing::Timed;

pub type Joined<'a> = Stream<'a, Futures>;
pub type Requests<'a> = Stream<'a, Owned>;
pub type Huge<'a> = Stream<'a, Single>;

/// A form of the calls that move a stream's messages.
pub trait Form {
    const MESSAGES: usize;

    async fn send(comm: &Comm, messages: &mut Vec<Vec<f64>>, to: usize) -> Result<()>;

    async fn receive(comm: &Comm, messages: &mut Vec<Vec<f64>>, from: usize) -> Result<()>;
}

pub struct Futures;

impl Form for Futures {
    const MESSAGES: usize = 1000;

    async fn send(comm: &Comm, messages: &mut Vec<Vec<f64>>, to: usize) -> Result<()> {
        let sends = messages.iter().zip(1..).map(|(data, tag)| comm.send(data, to, tag));
        try_join_all(sends).await.map(drop)
    }

    async fn receive(comm: &Comm, messages: &mut Vec<Vec<f64>>, from: usize) -> Result<()> {
        let tagged = messages.iter_mut().zip(1u32..);
        try_join_all(tagged.map(|(data, tag)| comm.recv_into(data, from, tag))).await.map(drop)
    }
}

pub struct Owned;

impl Form for Owned {
    const MESSAGES: usize = 64;

    async fn send(comm: &Comm, messages: &mut Vec<Vec<f64>>, to: usize) -> Result<()> {
        let requests: Vec<_> = messages.drain(..).map(|data| comm.isend(data, to, 1)).collect();
        for request in requests {
            messages.push(request.await?);
        }
        Ok(())
    }

    async fn receive(comm: &Comm, messages: &mut Vec<Vec<f64>>, from: usize) -> Result<()> {
        let requests: Vec<_> =
            messages.drain(..).map(|data| comm.irecv_into(data, from, 1)).collect();
        for request in requests {
            messages.push(request.await?.0);
        }
        Ok(())
    }
}

pub struct Single;

impl Form for Single {
    const MESSAGES: usize = 1;

    async fn send(comm: &Comm, messages: &mut Vec<Vec<f64>>, to: usize) -> Result<()> {
        comm.send(&messages[0], to, 1).await
    }

    async fn receive(comm: &Comm, messages: &mut Vec<Vec<f64>>, from: usize) -> Result<()> {
        comm.recv_into(&mut messages[0], from, 1).await.map(drop)
    }
}

pub struct Stream<'a, F> {
    comm: &'a Comm,
    /// What an even rank sends, or an odd one receives.
    messages: Vec<Vec<f64>>,
    form: PhantomData<F>,
}

impl<'a, F: Form> Stream<'a, F> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        let messages = (0..F::MESSAGES).map(|_| vec![0.0; count]).collect();
        Stream { comm, messages, form: PhantomData }
    }

    fn sends(&self) -> bool {
        self.comm.rank().is_multiple_of(2)
    }
}

impl<F: Form> Timed for Stream<'_, F> {
    async fn run(&mut self) -> Result<()> {
        let (comm, partner) = (self.comm, self.comm.rank() ^ 1);
        if self.sends() {
            F::send(comm, &mut self.messages, partner).await?;
            comm.recv_into(&mut [0u8; 0], partner, 0).await.map(drop)
        } else {
            F::receive(comm, &mut self.messages, partner).await?;
            comm.send(&[0u8; 0], partner, 0).await
        }
    }
}

impl<F: Form> Case for Stream<'_, F> {
    fn operations(&self) -> usize {
        F::MESSAGES
    }

    fn fill(&mut self, pattern: Pattern) {
        if self.sends() {
            self.messages.iter_mut().zip(0..).for_each(|(data, first)| pattern.fill(data, first));
        }
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        if !self.sends() {
            for (first, data) in self.messages.iter().enumerate() {
                pattern.expect_from(data, self.comm.rank() ^ 1, first);
            }
        }
        Ok(())
    }
}
