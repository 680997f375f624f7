//! Where the ranks' output goes.
//!
//! Writing happens on a thread, started by the first output, because a full pipe or a paused
//! terminal must not hold up signals, heartbeats or the end of a failed job.

mod lines;

use std::{
    fs::{self, File},
    io::{self, Write},
    os::fd::BorrowedFd,
    path::{Path, PathBuf},
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::Errno,
};
use tokio::sync::{mpsc::UnboundedSender, oneshot};

use crate::{
    Job,
    protocol::{Order, Stream},
};
use lines::Lines;

/// Output from one source, and the agent to tell once it is dealt with.
pub struct Chunk {
    /// A rank, or `None` for the launcher.
    pub source: Option<u32>,
    pub stream: Stream,
    pub bytes: Vec<u8>,
    pub agent: Option<UnboundedSender<Order>>,
}

/// The event loop's handle on the writing thread.
pub struct Printer {
    /// Until the thread starts.
    idle: Option<Writer>,
    running: Option<(mpsc::Sender<Chunk>, oneshot::Receiver<Writer>)>,
}

impl Printer {
    pub fn new(writer: Writer) -> Printer {
        Printer { idle: Some(writer), running: None }
    }

    pub fn print(&mut self, chunk: Chunk) {
        if let Some(writer) = self.idle.take_if(|_| !chunk.bytes.is_empty()) {
            let ((chunks, queue), (done, finished)) = (mpsc::channel(), oneshot::channel());
            let (handover, received) = mpsc::channel::<Writer>();
            let serve = move || received.recv().map(|writer| drop(done.send(writer.serve(&queue))));
            if std::thread::Builder::new().spawn(serve).is_err() {
                // At the limit on threads, the event loop has to wait for the reader itself.
                let (single, queue) = mpsc::channel();
                drop((single.send(chunk), single));
                return self.idle = Some(writer.serve(&queue));
            }
            let _ = handover.send(writer);
            self.running = Some((chunks, finished));
        }
        if let Some((chunks, _)) = &self.running {
            let _ = chunks.send(chunk);
        }
    }

    /// Prints a line of the launcher's own.
    pub fn note(&mut self, text: &str) {
        let bytes = format!("mpirun-rs: {text}\n").into_bytes();
        self.print(Chunk { source: None, stream: Stream::Stderr, bytes, agent: None });
    }

    /// Waits until all is written.
    pub async fn finish(self) -> Writer {
        match self.running {
            Some((chunks, finished)) => {
                drop(chunks);
                finished.await.expect("the writing thread does not panic")
            }
            None => self.idle.expect("a printer is idle or running"),
        }
    }
}

/// The destinations of standard output and standard error, in that order.
pub struct Writer {
    lines: [Lines; 2],
    /// Whether both are one file, such as a terminal, in which their lines must not mix either.
    joined: bool,
    /// Takes the output in place of the launcher's own streams.
    pub captured: Option<[Vec<u8>; 2]>,
    directory: Option<PathBuf>,
    /// The first write that failed.
    pub error: Option<io::Error>,
    on_error: Box<dyn Fn(&io::Error) + Send>,
}

impl Writer {
    pub fn new(job: &Job, capture: bool, on_error: impl Fn(&io::Error) + Send + 'static) -> Writer {
        let identity =
            |stream| rustix::fs::fstat(stream).ok().map(|file| (file.st_dev, file.st_ino));
        Writer {
            joined: !capture
                && identity(rustix::stdio::stdout()) == identity(rustix::stdio::stderr()),
            lines: [(); 2].map(|()| Lines::new(job.tag_output)),
            captured: capture.then(Default::default),
            directory: job.output_dir.clone(),
            error: None,
            on_error: Box::new(on_error),
        }
    }

    /// Writes the launcher's last line, on a line of its own.
    pub fn conclude(&mut self, text: &str) {
        let gap = if self.lines[Stream::Stderr as usize].is_open() { "\n" } else { "" };
        self.write(Stream::Stderr, format!("{gap}mpirun-rs: {text}\n").as_bytes());
    }

    fn serve(mut self, queue: &mpsc::Receiver<Chunk>) -> Writer {
        let mut wait = None;
        loop {
            match queue.recv_timeout(wait.unwrap_or(Duration::MAX)) {
                Ok(chunk) => {
                    self.take(&chunk);
                    // While this thread is held up, the rest of a line may already be queued.
                    let chunks = queue.try_iter().inspect(|chunk| self.take(chunk));
                    let batch: Vec<_> = chunks.chain([chunk]).collect();
                    wait = self.drain();
                    for Chunk { source, bytes, agent, .. } in batch {
                        if let (Some(rank), Some(agent)) = (source, agent) {
                            let _ = agent.send(Order::Printed(rank, bytes.len()));
                        }
                    }
                }
                Err(RecvTimeoutError::Timeout) => wait = self.drain(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.lines.iter_mut().for_each(Lines::close);
        self.drain();
        self
    }

    fn take(&mut self, chunk: &Chunk) {
        if let (Some(directory), Some(rank)) = (&self.directory, chunk.source) {
            // Opened for each write, so that a large job needs no more descriptors.
            let path = file(directory, rank, chunk.stream);
            let opened = File::options().append(true).open(&path);
            let written = opened.and_then(|mut file| file.write_all(&chunk.bytes));
            self.check(written.map_err(|error| about(&path, &error)));
        } else {
            let destination = if self.joined { Stream::Stderr } else { chunk.stream };
            self.lines[destination as usize].push(
                (chunk.source, chunk.stream),
                &chunk.bytes,
                Instant::now(),
            );
        }
    }

    fn drain(&mut self) -> Option<Duration> {
        let now = Instant::now();
        let waits = [Stream::Stdout, Stream::Stderr].map(|stream| {
            let mut due = Vec::new();
            let wait = self.lines[stream as usize].drain(now, &mut due);
            self.write(stream, &due);
            wait
        });
        waits.into_iter().flatten().min()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match (&mut self.captured, stream) {
            (Some(captured), _) => captured[stream as usize].extend_from_slice(bytes),
            (None, Stream::Stdout) => self.check(write_all(rustix::stdio::stdout(), bytes)),
            (None, Stream::Stderr) => self.check(write_all(rustix::stdio::stderr(), bytes)),
        }
    }

    fn check(&mut self, result: io::Result<()>) {
        if let (Err(error), None) = (result, &self.error) {
            (self.on_error)(&error);
            self.error = Some(error);
        }
    }
}

/// With an output directory, creates the files of `ranks`, empty.
pub fn create_files(job: &Job, ranks: std::ops::Range<u32>) -> io::Result<()> {
    let Some(directory) = &job.output_dir else { return Ok(()) };
    fs::create_dir_all(directory).map_err(|error| about(directory, &error))?;
    for rank in ranks {
        for path in [Stream::Stdout, Stream::Stderr].map(|stream| file(directory, rank, stream)) {
            File::create(&path).map_err(|error| about(&path, &error))?;
        }
    }
    Ok(())
}

fn file(directory: &Path, rank: u32, stream: Stream) -> PathBuf {
    directory.join(format!("{rank}.{}", if stream == Stream::Stdout { "out" } else { "err" }))
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}

/// Also waits on a descriptor that another process, such as ssh, has made non-blocking.
fn write_all(descriptor: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(descriptor, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&descriptor, PollFlags::OUT)], None)),
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
