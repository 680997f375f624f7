//! Promise 9: only the job can talk to the job.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;

use rankwise::testing::TestJob;
use rankwise::{Comm, Result};
use rankwise_tests::process::Process;
use rankwise_transport::Exchange;
use rankwise_transport::bootstrap::Launch;

/// The ports that this process listens on, each with whether that is on loopback alone.
fn listeners() -> Vec<(u16, bool)> {
    let ours = Process::current().descriptors();
    let tables = ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/self/net/{name}")));
    let rows = tables.iter().flatten().flat_map(|table| table.lines().skip(1));
    let loopback = format!("{:08X}", u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets()));
    let listener = |row: &str| {
        let columns: Vec<_> = row.split_whitespace().collect();
        let (address, port) = columns[1].split_once(':')?;
        let is_ours = ours.contains(&PathBuf::from(format!("socket:[{}]", columns[9])));
        let port = u16::from_str_radix(port, 16).unwrap();
        (is_ours && columns[3] == "0A").then_some((port, address == loopback))
    };
    rows.filter_map(listener).collect()
}

#[rankwise::test(ranks = 2, transports = [auto, shm])]
async fn a_job_on_shared_memory_listens_on_no_port(_: Comm) {
    assert_eq!(listeners(), []);
}

#[rankwise::test(ranks = 2, transports = tcp)]
async fn a_job_on_one_host_listens_on_loopback_only(_: Comm) {
    let listeners = listeners();
    assert!(!listeners.is_empty() && listeners.iter().all(|it| it.1), "{listeners:?}");
}

#[test]
fn the_secret_is_on_no_command_line_and_in_no_environment() {
    TestJob::new(2).run_process(|| {
        let mut launch = Launch::from_env()?;
        let raw = launch.secret().0[..8].to_vec();
        let hex: String = raw.iter().map(|byte| format!("{byte:02x}")).collect();
        let forms = [raw, hex.to_uppercase().into_bytes(), hex.into_bytes()];
        // The rank, its keeper and the launcher.
        for process in std::iter::successors(Some(Process::current()), |it| it.parent()).take(3) {
            for file in ["cmdline", "environ"] {
                let text = fs::read(process.path().join(file))?;
                assert!(!forms.iter().any(|form| text.windows(form.len()).any(|it| it == form)));
            }
        }
        // Nor is it there in any other encoding: nothing that the job adds is long enough.
        for (name, value) in std::env::vars().filter(|(name, _)| name.starts_with("RANKWISE_")) {
            assert!(value.split([',', ':']).all(|word| word.len() < 32), "{name}");
        }
        Ok(launch.finalize()?)
    });
}

#[rankwise::test(ranks = 2, transports = tcp, settings(peer_timeout = "2s"))]
async fn stray_clients_are_dropped_and_hold_up_nothing(comm: Comm) -> Result<()> {
    let (other, port) = (1 - comm.rank(), listeners()[0].0);
    let strays = [&b""[..], b"rank", b"GET / HTTP/1.1\r\n\r\n", &[0; 4096]].map(|greeting| {
        let mut stray = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        stray.write_all(greeting).unwrap();
        stray
    });
    assert_eq!(comm.sendrecv(&1u8, other, 0, other, 0).await?.0, [1]);
    for mut stray in strays {
        // It returns at the end of the stream, or at a reset.
        let _ = stray.read_to_end(&mut Vec::new());
    }
    assert_eq!(comm.sendrecv(&2u8, other, 0, other, 0).await?.0, [2]);
    Ok(())
}
