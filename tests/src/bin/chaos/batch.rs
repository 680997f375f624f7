//! A rank's part of a step of messages, with all its sends and receives outstanding at once.

use futures_util::future::{try_join, try_join_all};
use rankwise::Result;
use rankwise_tests::pattern::{assert_same, pattern};

use crate::lane::Lane;
use crate::traffic::Message;

impl Lane {
    pub async fn batch(&mut self, plan: &[Message]) -> Result<()> {
        let (comm, rank) = (self.comm.clone(), self.comm.rank());
        let outgoing = plan.iter().filter(|it| it.from == rank);
        let outgoing: Vec<_> = outgoing.map(|&it| (it, pattern(it.key, it.len))).collect();
        let incoming = plan.iter().filter(|it| it.to == rank);
        let mut incoming: Vec<_> = incoming.map(|&it| (it, vec![0u32; it.len])).collect();

        match self.own.u8(..3) {
            0 => {
                let work = comm.scope(|s| {
                    for (it, buffer) in &mut incoming {
                        s.recv_into(buffer, it.from, it.tag);
                    }
                    for (it, data) in &outgoing {
                        match self.own.u8(..8) {
                            0 => s.ssend(data, it.to, it.tag),
                            _ => s.send(data, it.to, it.tag),
                        }
                    }
                    if self.own.bool() {
                        self.block_thread();
                    }
                });
                work.await?;
            }
            1 => {
                let (mut sends, mut receives) = (Vec::new(), Vec::new());
                for (it, data) in &outgoing {
                    sends.push(comm.send(data, it.to, it.tag));
                }
                for (it, buffer) in &mut incoming {
                    receives.push(comm.recv_into(buffer, it.from, it.tag));
                }
                try_join(try_join_all(sends), try_join_all(receives)).await?;
            }
            _ => {
                let (mut sends, mut receives) = (Vec::new(), Vec::new());
                for (it, buffer) in &mut incoming {
                    receives.push(comm.irecv_into(std::mem::take(buffer), it.from, it.tag));
                }
                for (it, data) in outgoing {
                    sends.push(comm.isend(data, it.to, it.tag));
                }
                let received = self.in_any_order(receives).await?;
                for ((_, buffer), (filled, _)) in incoming.iter_mut().zip(received) {
                    *buffer = filled;
                }
                self.in_any_order(sends).await?;
            }
        }
        for (it, got) in incoming {
            assert_same(&got, &pattern(it.key, it.len));
        }
        Ok(())
    }
}
