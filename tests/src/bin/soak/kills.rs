//! Killing one process of each job, at any moment from start-up to finalize.

use std::time::{Duration, Instant};

use fastrand::Rng;
use rankwise_tests::process::Process;
use rankwise_tests::wait_until;
use rustix::process::{Signal, WaitOptions, getpid, set_child_subreaper, wait};

use crate::job::Job;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Rank,
    Keeper,
    Agent,
    Launcher,
}

impl Victim {
    /// The processes of this kind that the job has by now.
    fn find(self, job: &Job) -> Vec<Process> {
        let is_one = |process: &Process| {
            let read = |file| std::fs::read(process.path().join(file)).unwrap_or_default();
            let is_keeper = read("comm") == b"rankwise-keeper\n";
            let words = read("cmdline");
            match (self, words.split(|&byte| byte == 0).nth(1)) {
                (Victim::Keeper, _) => is_keeper,
                (Victim::Rank, Some(b"rank")) | (Victim::Agent, Some(b"--agent")) => !is_keeper,
                _ => false,
            }
        };
        match self {
            Victim::Launcher => vec![job.launcher()],
            _ => job.launcher().descendants().into_iter().filter(is_one).collect(),
        }
    }

    fn gives(self, status: i32, job: &Job) -> bool {
        let output = job.output();
        let last = output.lines().last().unwrap_or_default();
        match self {
            // It was on its way out already.
            _ if status == 0 => job.is_complete(),
            Victim::Launcher => status == 137,
            Victim::Rank => status == 137 && last.contains("was killed by SIGKILL"),
            Victim::Keeper | Victim::Agent => last.starts_with("mpirun-rs: "),
        }
    }
}

/// Runs a job, and says how long it lasted after the kill. `None`: it ended before that.
fn kill(victim: Victim, random: &mut Rng, lifetime: Duration) -> Option<Duration> {
    let agents = victim == Victim::Agent || random.bool();
    let mut job = Job::start(random, agents);
    std::thread::sleep(lifetime.mul_f64(random.f64()));
    let mut target = None;
    wait_until("there is a victim", || {
        target = random.choice(victim.find(&job)).filter(|process| !process.has_ended());
        target.is_some() || job.launcher().has_ended()
    });
    target.inspect(|process| process.signal(Signal::KILL));

    let (killed, status) = (Instant::now(), job.wait());
    wait_until("no process of the job is left", || {
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        Process::current().descendants().is_empty()
    });
    let lasted = killed.elapsed();
    assert!(victim.gives(status, &job), "{victim:?} {target:?} killed: status {status} of {job}");
    assert!(!job.has_left_files(), "files are left of {job}");
    target.filter(|_| status != 0).map(|_| lasted)
}

pub fn run(count: u64, seed: u64, within: Duration) {
    // Whatever a job leaves running then stays a descendant of this process.
    set_child_subreaper(Some(getpid())).unwrap();
    let (mut random, start) = (Rng::with_seed(seed), Instant::now());
    assert_eq!(Job::start(&mut random, true).wait(), 0);
    let (mut lifetime, mut longest) = (start.elapsed(), Duration::ZERO);

    let victims = [Victim::Rank, Victim::Launcher, Victim::Rank, Victim::Agent, Victim::Keeper];
    for victim in victims.into_iter().cycle().take(count as usize) {
        // The range of moments follows the jobs' length, so that about one kill in five is late.
        let lasted = loop {
            match kill(victim, &mut random, lifetime) {
                Some(lasted) => break lasted,
                None => lifetime = lifetime.mul_f64(0.8),
            }
        };
        lifetime = lifetime.mul_f64(1.05);
        assert!(lasted <= within, "a job lasted {lasted:?} after its {victim:?} was killed");
        longest = longest.max(lasted);
    }
    println!("{count} killed jobs ended well, the slowest after {longest:.2?}");
}
