//! This process's marks, on their way to the launcher.
//!
//! A thread of its own sends them soon after they are made, so that a rank which is killed loses
//! only its last moments. Recording never waits for the launcher: with no room, marks are dropped.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rankwise_transport::bootstrap::Report;
use rankwise_transport::observation::{Mark, Slice, TRACE_WINDOW, clock};

/// The most bytes of marks that wait to be sent.
const ROOM: usize = 16 << 20;
/// The longest detail, in bytes.
const LONGEST_TEXT: usize = 1 << 10;
/// Marks gather for at most this long, and at most this share of the rank's life so far.
const GATHERING: Duration = Duration::from_millis(20);
const SHARE_OF_LIFE: u32 = 16;
/// How long a rank that leaves at once waits for the launcher to read its host's clock.
const ALIGNING: Duration = Duration::from_secs(2);

static TIMELINE: OnceLock<Timeline> = OnceLock::new();

#[derive(Default)]
pub(crate) struct Timeline {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Held from taking marks until they are sent, which keeps them in order.
    sending: Mutex<()>,
}

#[derive(Default)]
struct Queue {
    marks: Vec<u8>,
    lost: u64,
    /// Bytes of marks since the start.
    sent: usize,
    /// The launcher says this first when it knows this host's clock.
    written: Option<usize>,
    closed: bool,
}

/// The details of a beginning or an end.
pub(crate) struct Entry<'a>(&'a mut Vec<u8>);

impl Entry<'_> {
    pub fn number(&mut self, name: &str, value: impl Into<u64>) {
        Mark::Number(name, value.into()).write(self.0);
    }

    pub fn text(&mut self, name: &str, value: &str) {
        Mark::Text(name, &value[..value.floor_char_boundary(LONGEST_TEXT)]).write(self.0);
    }

    pub fn arrow(&mut self, id: u64) {
        Mark::Arrow(id).write(self.0);
    }
}

impl Timeline {
    pub(super) fn start() {
        TIMELINE.get_or_init(Timeline::default);
    }

    /// The timeline, if the job is traced.
    pub fn get() -> Option<&'static Timeline> {
        TIMELINE.get()
    }

    pub fn begin(
        &self,
        slice: Slice,
        parent: Option<Slice>,
        name: &str,
        details: impl FnOnce(&mut Entry<'_>),
    ) {
        self.record(details, |time| Mark::Begin { time, slice, parent, name });
    }

    pub fn end(&self, slice: Slice, details: impl FnOnce(&mut Entry<'_>)) {
        self.record(details, |time| Mark::End { time, slice });
    }

    fn record<'a>(&self, details: impl FnOnce(&mut Entry<'_>), mark: impl FnOnce(u64) -> Mark<'a>) {
        let mut queue = self.queue.lock();
        let before = queue.marks.len();
        if before >= ROOM || queue.closed {
            queue.lost += 1;
            return;
        }
        details(&mut Entry(&mut queue.marks));
        mark(clock()).write(&mut queue.marks);
        if before == 0 {
            self.changed.notify_all();
        }
    }

    /// Is the sending thread, until [`close`](Self::close).
    pub fn serve(&self, report: impl Fn(&Report)) {
        let born = Instant::now();
        // The first report, even if empty, has the launcher read this host's clock.
        while self.send(false, &report) {
            self.changed.wait_while(&mut self.queue.lock(), |queue| {
                let is_ahead = queue.sent - queue.written.unwrap_or(0) >= TRACE_WINDOW;
                !queue.closed && (queue.marks.is_empty() || is_ahead)
            });
            std::thread::sleep(GATHERING.min(born.elapsed() / SHARE_OF_LIFE));
        }
    }

    /// Notes how many bytes the launcher has written since the start.
    pub fn confirm(&self, written: usize) {
        let mut queue = self.queue.lock();
        queue.written = Some(written.min(queue.sent));
        self.changed.notify_all();
    }

    /// Sends what is left. Nothing is recorded afterwards.
    pub fn close(&self, report: impl Fn(&Report)) {
        if self.send(true, report) {
            self.changed.notify_all();
            self.changed.wait_while_for(&mut self.queue.lock(), |q| q.written.is_none(), ALIGNING);
        }
    }

    /// False if the timeline was closed before.
    fn send(&self, last: bool, report: impl Fn(&Report)) -> bool {
        let _turn = self.sending.lock();
        let mut queue = self.queue.lock();
        if queue.closed {
            return false;
        }
        let mut marks = std::mem::take(&mut queue.marks);
        if queue.lost > 0 {
            Mark::Lost(std::mem::take(&mut queue.lost)).write(&mut marks);
        }
        queue.sent += marks.len();
        queue.closed = last;
        drop(queue);
        report(&Report::Trace(marks));
        true
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn marks_that_find_no_room_are_counted_and_not_kept() {
        let (timeline, text) = (Timeline::default(), "x".repeat(4 * LONGEST_TEXT));
        let made = 2 * (ROOM / LONGEST_TEXT) as u64;
        for span in 0..made {
            timeline.begin(Slice::Span(span), None, "", |entry| entry.text("", &text));
        }
        let accounted = Cell::new(0);
        timeline.send(true, |report| {
            let Report::Trace(marks) = report else { panic!("{report:?}") };
            assert!(marks.len() < ROOM + 2 * LONGEST_TEXT);
            let count = |mark| match mark {
                Mark::Lost(count) => count,
                mark => matches!(mark, Mark::Begin { .. }).into(),
            };
            accounted.set(Mark::read(marks).map(count).sum());
        });
        assert_eq!(accounted.get(), made);
    }
}
