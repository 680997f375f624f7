//! Jobs on two hosts, each of which is this one behind a stand-in for ssh.

use std::path::Path;

use rankwise::Comm;
use rustix::process::Signal;

use super::command::Launcher;
use super::has_line;
use super::timeline::Timeline;

#[test]
fn a_rank_on_another_host_is_in_the_report_and_a_signal_repeats_it() {
    let body = async |comm: Comm| Ok(comm.recv::<u8>(1 - comm.rank(), 7).await.map(drop)?);
    let mut launcher =
        Launcher::start(&["--host=a,b", "--transport=tcp", "--stall-after=1s"], body);
    let reports = [Signal::QUIT, Signal::TERM].map(|signal| {
        let report = launcher.read_until("cycle: 0 -> 1 -> 0");
        launcher.signal(signal);
        report
    });
    assert_eq!(launcher.finish().0, Some(143), "{reports:#?}");
    for (report, heading) in reports.iter().zip(["no rank has made", "what the ranks are doing"]) {
        has_line(report, &[heading]);
        has_line(report, &["rank 0 (a, pid ", "receiving from rank 1 with tag 7"]);
        has_line(report, &["rank 1 (b, pid ", "receiving from rank 0 with tag 7"]);
    }
}

#[test]
fn one_trace_and_one_table_cover_both_hosts() {
    let path = format!("{}/hosts-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let body = async |comm: Comm| {
        for _ in 0..20 {
            comm.send(&0u8, 1 - comm.rank(), 0).await?;
            comm.recv::<u8>(1 - comm.rank(), 0).await?;
        }
        Ok(())
    };
    let flags = ["--host=a,b", "--transport=tcp", "--trace", &path, "--stats"];
    let (_, text) = Launcher::start(&flags, body).finish();
    assert_eq!(text.matches("0 B        20       20 B").count(), 2, "{text}");
    let timeline = Timeline::read(Path::new(&path));
    std::fs::remove_file(&path).unwrap();
    assert_eq!(timeline.arrows.iter().filter(|(from, _)| from.name == "send").count(), 40);
    assert!(timeline.arrows.iter().all(|(from, to)| from.begin < to.end));
}
