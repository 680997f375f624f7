//! A program of one thread, in which rank 0 receives from any rank while the others finalize.
//!
//! A test's own ranks cannot stand in for it, since the harness gives them a second thread.

use std::assert_matches;
use std::thread;
use std::time::Duration;

use rankwise::{Any, Error, Result};

/// Long enough for a receive to count as stalled, and for the other ranks to answer.
const STALL: Duration = Duration::from_millis(500);

fn main() -> Result<()> {
    let comm = rankwise::init().wait()?;
    if comm.rank() == 0 {
        let posted = comm.irecv::<u8>(Any, 1);
        // Another thread may send.
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(STALL);
                comm.send(&7u8, 0, 0).wait().unwrap();
            });
            assert_eq!(comm.recv::<u8>(Any, 0).wait().unwrap().0, [7]);
        });
        // So may this one, while it is not blocked.
        thread::sleep(STALL);
        comm.send(&8u8, 0, 1).wait()?;
        assert_eq!(posted.wait()?.0, [8]);

        let posted = comm.irecv::<u8>(Any, 1);
        for result in
            [comm.recv::<u8>(Any, 0).wait().map(drop), comm.probe(Any, 0).wait().map(drop)]
        {
            assert_matches!(result, Err(Error::RankFinalized { waiting: 0, .. }));
        }
        assert!(posted.cancel().is_none());
    }
    comm.finalize().wait()
}
