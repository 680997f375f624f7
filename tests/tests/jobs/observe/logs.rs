//! Logs, with and without a subscriber of the program's own.

use rankwise::Comm;
use rankwise::op::Sum;
use rankwise::testing::{Outcome, TestJob, TestResult};

use super::{has_line, stderr};

const WARNING: &str = "allreduce=ring needs";

/// A job in which a sum of floats makes the library warn.
fn job(filter: &str) -> TestJob {
    TestJob::new(3).setting("algorithm", "allreduce=ring").variable("RUST_LOG", filter)
}

async fn provoke(comm: &Comm) -> TestResult {
    Ok(comm.allreduce_in_place(&mut [1.0f64; 9], Sum).await?)
}

fn subscribe() {
    tracing_subscriber::fmt().with_writer(std::io::stdout).init();
}

fn own_subscriber_got_everything(outcome: Outcome) {
    assert_eq!((outcome.status, stderr(&outcome).as_str()), (0, ""));
    let text = String::from_utf8(outcome.stdout).unwrap();
    assert_eq!((text.matches(WARNING).count(), text.matches("mine").count()), (3, 3), "{text}");
}

#[test]
fn a_warning_shows_by_default_with_its_rank_and_nothing_else_does() {
    let body = async |comm| {
        tracing::info!("mine");
        provoke(&comm).await
    };
    job("").inspect(body, |outcome| {
        let text = stderr(&outcome);
        has_line(&text, &["rank 2:", "WARN", WARNING]);
        assert_eq!(text.lines().count(), 3, "{text}");
    });
}

#[test]
fn rust_log_shows_the_librarys_and_the_programs_events_with_their_ranks() {
    let body = async |_| {
        tracing::trace!("too fine");
        std::thread::spawn(|| tracing::debug!(step = 4, "mine")).join().unwrap();
        Ok(())
    };
    job("debug").inspect(body, |outcome| {
        let text = stderr(&outcome);
        has_line(&text, &["rank 1:", "DEBUG", "joined the job"]);
        has_line(&text, &["rank 2:", "mine step=4"]);
        assert!(text.lines().all(|line| line.starts_with("rank ") && !line.contains("too fine")));
    });
}

#[test]
fn a_subscriber_set_before_init_gets_the_events() {
    let main = || {
        subscribe();
        let comm = rankwise::init().wait()?;
        tracing::info!("mine");
        rankwise::block_on(provoke(&comm))?;
        Ok(comm.finalize().wait()?)
    };
    job("info").inspect_process(main, own_subscriber_got_everything);
}

#[test]
fn a_subscriber_set_after_init_gets_the_events() {
    for filter in ["", "info"] {
        let body = async |comm| {
            subscribe();
            tracing::info!("mine");
            provoke(&comm).await
        };
        job(filter).inspect(body, own_subscriber_got_everything);
    }
}

#[test]
fn a_subscriber_can_still_be_set_after_the_library_has_logged() {
    let body = async |comm| {
        provoke(&comm).await?;
        subscribe();
        tracing::info!("mine");
        Ok(())
    };
    job("debug").inspect(body, |outcome| {
        has_line(&stderr(&outcome), &["rank 0:", WARNING]);
        has_line(&String::from_utf8_lossy(&outcome.stdout), &["INFO", "mine"]);
    });
}
