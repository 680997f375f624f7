//! `--trace`.

use std::time::Duration;

use rankwise::op::Sum;
use rankwise::testing::{TestJob, TestResult};
use rankwise::{Any, Comm};
use rustix::process::{Signal, getpid, kill_process};
use tracing::{Instrument, info_span};
use tracing_subscriber::prelude::*;

use super::timeline::Timeline;
use super::{has_line, stderr};

const AWKWARD: &str = "a \"quote\", \\, \n, \u{1}, é and \"}]";

fn traced(
    job: TestJob,
    body: impl AsyncFnOnce(Comm) -> TestResult,
    status: i32,
    check: impl FnOnce(Timeline),
) {
    // A rank exits without dropping it, so only the test's own process makes one.
    let is_rank = std::env::var_os("RANKWISE_RANK").is_some();
    let file = (!is_rank).then(|| tempfile::NamedTempFile::new().unwrap());
    let path = file.as_ref().map(|file| file.path().to_owned()).unwrap_or_default();
    job.variable("RANKWISE_TRACE", &path).inspect(body, |outcome| {
        assert_eq!(outcome.status, status, "{}", stderr(&outcome));
        check(Timeline::read(&path));
    });
}

#[test]
fn each_message_is_an_arrow_from_its_send_to_its_receive() {
    let body = async |comm: Comm| {
        let right = (comm.rank() + 1) % comm.size();
        assert!(comm.irecv::<u8>(Any, 9).cancel().is_none());
        let sizes = [(1, 0), (2, 1), (3, 0), (3 << 20, 1)];
        let sending = sizes.map(|(len, tag)| comm.isend(vec![0u8; len], right, tag));
        for tag in [1, 1, 0, 0] {
            comm.recv::<u8>(Any, tag).await?;
        }
        Ok(futures_util::future::try_join_all(sending).await.map(drop)?)
    };
    traced(TestJob::new(3), body, 0, |timeline| {
        let messages = Vec::from_iter(timeline.arrows.iter().filter(|it| it.0.name == "send"));
        assert_eq!((messages.len(), timeline.loose), (12, 0));
        for (send, receive) in messages {
            assert_eq!((receive.name.as_str(), receive.rank), ("recv", (send.rank + 1) % 3));
            assert_eq!(send.details["bytes"], receive.details["bytes"]);
            assert_eq!(send.details["file"], file!());
            assert!(send.begin < receive.end);
        }
        assert_eq!(timeline.named(0, "recv")[0].details["outcome"], "cancelled");
    });
}

#[test]
fn a_collective_shows_its_algorithm_and_its_steps_with_their_arrows() {
    let job = TestJob::new(4).setting("algorithm", "allreduce=recursive_doubling");
    let body = async |comm: Comm| Ok(comm.allreduce(&1u64, Sum).await.map(|_: u64| ())?);
    traced(job, body, 0, |timeline| {
        assert_eq!(timeline.named(2, "allreduce")[0].details["algorithm"], "recursive_doubling");
        let own = timeline.arrows.iter().filter(|it| it.0.parent.as_deref() == Some("allreduce"));
        let mut pairs: Vec<_> = own.map(|(from, to)| (from.rank, to.rank)).collect();
        pairs.sort_unstable();
        assert_eq!(pairs, [(0, 1), (0, 2), (1, 0), (1, 3), (2, 0), (2, 3), (3, 1), (3, 2)]);
        assert_eq!(timeline.loose, 0);
    });
}

async fn in_spans(comm: Comm) -> TestResult {
    comm.set_name(AWKWARD);
    let outer = info_span!("outer", text = AWKWARD);
    let inner = info_span!(parent: &outer, "in\"ner", step = 3);
    Ok(tokio::spawn(async move { comm.barrier().await }.instrument(inner)).await??)
}

fn shows_the_spans(timeline: Timeline) {
    for rank in 0..2 {
        let [outer, inner, barrier] =
            ["outer", "in\"ner", "barrier"].map(|name| timeline.named(rank, name)[0]);
        assert_eq!(outer.details["text"], AWKWARD);
        assert_eq!(barrier.details["communicator"], AWKWARD);
        assert_eq!(inner.parent.as_deref(), Some("outer"));
        assert_eq!(inner.details["step"], "3");
        assert!(inner.begin < barrier.begin && barrier.end < inner.end);
    }
}

#[test]
fn spans_reach_the_trace_with_no_subscriber_and_text_stays_text() {
    traced(TestJob::new(2), in_spans, 0, shows_the_spans);
}

#[test]
fn spans_reach_the_trace_through_a_layer_added_after_init() {
    let body = async |comm| {
        tracing_subscriber::registry().with(rankwise::observe::layer()).init();
        in_spans(comm).await
    };
    traced(TestJob::new(2), body, 0, shows_the_spans);
}

#[test]
fn a_killed_rank_leaves_its_trace_and_what_it_was_in() {
    let body = async |comm: Comm| {
        let _doomed = info_span!("doomed");
        for _ in 0..100 {
            comm.barrier().await?;
        }
        if comm.rank() == 1 {
            std::thread::sleep(Duration::from_secs(1));
            kill_process(getpid(), Signal::KILL)?;
        }
        Ok(comm.recv::<u8>(1, 0).await.map(drop)?)
    };
    traced(TestJob::new(2), body, 137, |timeline| {
        assert_eq!(timeline.named(1, "barrier").len(), 100);
        assert_eq!(timeline.named(1, "doomed")[0].details["outcome"], "unfinished");
        assert!(timeline.named(0, "recv")[0].details.contains_key("error"));
    });
}

#[test]
fn a_trace_larger_than_the_window_is_complete() {
    let body = async |_| {
        let text = "x".repeat(1000);
        for _ in 0..6 {
            (0..1000).for_each(|_| drop(info_span!("filler", text)));
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    };
    traced(TestJob::new(1), body, 0, |it| assert_eq!(it.named(0, "filler").len(), 6000));
}

#[test]
fn a_file_that_cannot_be_made_or_written_fails_the_job() {
    TestJob::new(1).setting("trace", "/dev/full").inspect(
        async |_| Ok(()),
        |outcome| {
            assert_eq!(outcome.status, 1);
            has_line(&stderr(&outcome), &["--trace /dev/full: No space left"]);
        },
    );
    TestJob::new(1).setting("trace", "/dev/null/trace").inspect(
        async |_| Ok(()),
        |outcome| has_line(&outcome.failure.unwrap(), &["--trace /dev/null/trace: Not a direc"]),
    );
}
