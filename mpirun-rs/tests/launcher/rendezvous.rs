//! Launchers that meet on loopback, as those of several containers would.

use std::{
    io::Write,
    net::{Ipv4Addr, TcpListener, TcpStream},
};

use rustix::process::Signal;

use crate::{
    failures::{FAMILY, all_die, family},
    harness::{Launcher, Running, Scratch, wait_until},
};

pub fn flags(nodes: usize) -> String {
    // On a loopback address of its own, no other test takes the port once it is free again.
    let own = Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
    let address = TcpListener::bind((own, 0)).unwrap().local_addr().unwrap();
    format!("--secret-file secret --nodes {nodes} --rendezvous {address}")
}

pub fn write_secret(scratch: &Scratch) {
    scratch.write("secret", "\u{feff}correct horse battery staple\r\n");
}

/// Starts a launcher and waits until it leads. Also returns a silent connection to it.
fn lead(scratch: &Scratch, flags: &str, script: &str) -> (Running, TcpStream) {
    write_secret(scratch);
    let running = scratch.job(flags, script).start();
    let address = flags.split(' ').find(|word| word.starts_with("127.")).unwrap();
    (running, wait_until("it listens", || TcpStream::connect(address).ok()))
}

#[test]
fn ranks_are_shared_evenly_and_every_launcher_returns_the_jobs_status() {
    let (scratch, flags) = (Scratch::new(), flags(3) + " -n 6 --keep-going");
    write_secret(&scratch);
    let script = "echo $rank $RANKWISE_LOCAL_RANK; [ $rank != 4 ] || exit 6";
    let runs = [(); 3].map(|()| scratch.job(&flags, script).start()).map(Running::finish);
    runs.iter().for_each(|run| run.fails(6, &["rank 4 ("]));
    let mut lines: Vec<_> = runs.iter().flat_map(|run| run.stdout.lines()).collect();
    lines.sort_unstable();
    assert_eq!(lines, ["0 0", "1 1", "2 0", "3 1", "4 0", "5 1"]);
}

#[test]
fn strays_and_a_wrong_secret_are_turned_away_and_the_job_goes_on() {
    let (scratch, flags) = (Scratch::new(), flags(2) + " -n 2");
    let script = "echo $rank $RANKWISE_SECRET";
    let (leader, silent) = lead(&scratch, &flags, script);
    let mut garbage = TcpStream::connect(silent.peer_addr().unwrap()).unwrap();
    garbage.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();

    let flags = flags.replace("--secret-file secret", "");
    let join = |secret| scratch.job(&flags, script).env("RANKWISE_SECRET", secret).run();
    join("another passphrase entirely").fails(2, &["cannot join", "secret"]);
    assert!(join("correct horse battery staple").lines().is_empty());
    assert_eq!(leader.finish().lines(), ["0", "1"]);
}

#[test]
fn the_top_launcher_cannot_turn_off_anothers_encryption() {
    let (scratch, flags) = (Scratch::new(), flags(2) + " -n 2");
    let (leader, _) = lead(&scratch, &format!("{flags} --no-encryption"), "touch ran-$rank");
    scratch.job(&flags, "true").run().fails(2, &["--no-encryption", "all or none"]);
    leader.finish().fails(1, &["cannot start ranks"]);
    assert!(!scratch.path("ran-1").exists());
}

#[test]
fn it_refuses_to_start_without_a_secret() {
    let flags = flags(1).replace("--secret-file secret", "");
    Scratch::new().job(&flags, "true").run().fails(2, &["--secret-file", "RANKWISE_SECRET"]);
}

#[test]
fn a_node_that_never_comes_is_counted() {
    let scratch = Scratch::new();
    write_secret(&scratch);
    let run = scratch.job(&(flags(2) + " --start-timeout 0.3"), "true").run();
    run.fails(2, &["only 1 of 2 nodes", "300ms"]);
}

#[test]
fn a_signal_to_any_launcher_or_its_death_ends_the_job_everywhere() {
    for (signal, status, cause) in
        [(Signal::TERM, 143, "SIGTERM on"), (Signal::KILL, 1, "rank 1 (")]
    {
        let (scratch, flags) = (Scratch::new(), flags(2) + " -n 2");
        let script = format!("echo up; {FAMILY}");
        let (leader, _) = lead(&scratch, &flags, &script);
        let follower = scratch.job(&flags, &script).start();
        let pids = family(&scratch);
        wait_until("both are up", || (leader.stdout() == "up\nup\n").then_some(()));
        follower.signal(signal);
        leader.finish().fails(status, &[cause]);
        all_die(&pids);
    }
}
