//! Marks as the JSON array of the Trace Event Format: a process for each rank, and a thread for
//! each of its rows. Viewers also read an array that was never closed.

use std::io::{self, Write};

use rankwise_transport::observation::{Mark, Slice};

use super::lanes::Lanes;

/// The names of the two families of rows, in the order in which they are shown.
const FAMILIES: [&str; 2] = ["program", "MPI"];

/// The name of the point at each end of an arrow, and the key that says which end it is.
const TAIL: (&str, &str) = ("sent", "flow_out");
const HEAD: (&str, &str) = ("received", "flow_in");

fn family(slice: Slice) -> usize {
    usize::from(!matches!(slice, Slice::Span(_)))
}

#[derive(Default)]
struct Process {
    /// 0 until the rank is added.
    id: u32,
    /// The id that is kept for the row of its outermost spans.
    top_thread: u32,
    lanes: [Lanes; 2],
    /// The ids of the rows of each family.
    threads: [Vec<u32>; 2],
    latest: u64,
}

/// Where an event is: its rank, the id of its row, and nanoseconds since the job began.
#[derive(Clone, Copy)]
struct Spot(u32, u32, u64);

pub struct Json<W> {
    out: W,
    /// The text of the next events.
    text: Vec<u8>,
    pub written: u64,
    pub lost: u64,
    processes: Vec<Process>,
    /// Processes and threads are numbered together from 1, as an operating system's are.
    last_id: u32,
    /// The details and arrows of the next beginning or end.
    details: Vec<u8>,
    arrows: Vec<u64>,
}

impl<W: Write> Json<W> {
    /// `hosts` has each rank's host.
    pub fn new(out: W, hosts: &[String]) -> io::Result<Json<W>> {
        let mut json = Json {
            out,
            text: b"[".to_vec(),
            written: 0,
            lost: 0,
            processes: Vec::new(),
            last_id: 2 * hosts.len() as u32,
            details: Vec::new(),
            arrows: Vec::new(),
        };
        for (rank, host) in (0..).zip(hosts) {
            json.label_process(rank, host, [rank + 1, hosts.len() as u32 + rank + 1])?;
        }
        Ok(json)
    }

    /// Adds a rank that has been spawned, unless it is there already.
    pub fn add_process(&mut self, rank: u32, host: &str) -> io::Result<()> {
        if self.processes.get(rank as usize).is_some_and(|process| process.id != 0) {
            return Ok(());
        }
        self.last_id += 2;
        self.label_process(rank, host, [self.last_id - 1, self.last_id])
    }

    fn label_process(
        &mut self,
        rank: u32,
        host: &str,
        [id, top_thread]: [u32; 2],
    ) -> io::Result<()> {
        self.processes.resize_with(self.processes.len().max(rank as usize + 1), Process::default);
        self.processes[rank as usize] = Process { id, top_thread, ..Process::default() };
        self.label(Spot(rank, id, 0), "process", &format!("rank {rank} ({host})"), rank as usize)
    }

    /// Writes a rank's marks, whose clock read `origin` when the job began.
    pub fn write(&mut self, rank: u32, marks: &[u8], origin: i64) -> io::Result<()> {
        let since = |time: u64| (time as i64).saturating_sub(origin).max(0) as u64;
        for mark in Mark::read(marks) {
            match mark {
                Mark::Number(name, value) => self.detail(name, &value)?,
                Mark::Text(name, value) => self.detail(name, &value)?,
                Mark::Arrow(id) => self.arrows.push(id),
                Mark::Begin { time, slice, parent, name } => {
                    self.begin(rank, since(time), (slice, parent), name)?;
                }
                Mark::End { time, slice } => self.end(rank, since(time), slice)?,
                Mark::Lost(count) => {
                    self.lost += count;
                    self.cut(rank, 0, "unknown: marks were dropped here")?;
                }
            }
        }
        self.flush()
    }

    /// Ends the array. Slices that have not ended last until `now`.
    pub fn close(&mut self, now: Option<u64>) -> io::Result<()> {
        for rank in 0..self.processes.len() as u32 {
            self.cut(rank, now.unwrap_or(0), "unfinished")?;
        }
        self.text.extend(b"\n]\n");
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.written += self.text.len() as u64;
        self.out.write_all(&std::mem::take(&mut self.text))
    }

    fn begin(
        &mut self,
        rank: u32,
        time: u64,
        (slice, parent): (Slice, Option<Slice>),
        name: &str,
    ) -> io::Result<()> {
        let (family, process) = (family(slice), &mut self.processes[rank as usize]);
        let lane = process.lanes[family].begin(slice, parent);
        if process.threads[family].len() < process.lanes[family].len() {
            // Perfetto sorts rows by id, so each rank has a low one kept for its outermost spans.
            let is_top = (family, lane) == (0, 0);
            self.last_id += u32::from(!is_top);
            let thread = if is_top { process.top_thread } else { self.last_id };
            process.threads[family].push(thread);
            let order = family << 24 | lane;
            self.label(Spot(rank, thread, 0), "thread", FAMILIES[family], order)?;
        }
        let spot = self.spot(rank, (family, lane), time);
        self.open('B', spot)?;
        self.text.extend(br#","name":"#);
        serde_json::to_writer(&mut self.text, name)?;
        self.close_with_details();
        self.draw_arrows(TAIL, (rank, (family, lane), time))
    }

    fn end(&mut self, rank: u32, time: u64, slice: Slice) -> io::Result<()> {
        let family = family(slice);
        let ended = self.processes[rank as usize].lanes[family].end(slice);
        let (lane, count) = ended.unwrap_or_default();
        for left in (0..count).rev() {
            self.draw_arrows(HEAD, (rank, (family, lane), time))?;
            let spot = self.spot(rank, (family, lane), time);
            self.open('E', spot)?;
            if left == 0 { self.close_with_details() } else { self.text.push(b'}') }
        }
        self.details.clear();
        self.arrows.clear();
        Ok(())
    }

    /// Ends all of a rank's slices, at `time` or at its last mark.
    fn cut(&mut self, rank: u32, time: u64, outcome: &str) -> io::Result<()> {
        let lanes = &self.processes[rank as usize].lanes;
        for slice in lanes.each_ref().map(Lanes::unfinished).concat() {
            self.detail("outcome", &outcome)?;
            self.end(rank, time, slice)?;
        }
        Ok(())
    }

    /// The place of a rank's next mark. It is later than the last even if the clock has been
    /// corrected, so no viewer has to break a tie.
    fn spot(&mut self, rank: u32, (family, lane): (usize, usize), time: u64) -> Spot {
        let process = &mut self.processes[rank as usize];
        process.latest = time.max(process.latest + 1);
        Spot(rank, process.threads[family][lane], process.latest)
    }

    fn open(&mut self, phase: char, Spot(rank, thread, time): Spot) -> io::Result<()> {
        let comma = if self.written == 0 && self.text.len() == 1 { "" } else { "," };
        let (process, micros, nanos) = (self.processes[rank as usize].id, time / 1000, time % 1000);
        write!(self.text, "{comma}\n{{\"ph\":\"{phase}\",\"pid\":{process},\"tid\":{thread},")?;
        write!(self.text, "\"ts\":{micros}.{nanos:03}")
    }

    fn detail(&mut self, name: &str, value: &impl serde::Serialize) -> io::Result<()> {
        self.details.push(b',');
        serde_json::to_writer(&mut self.details, name)?;
        self.details.push(b':');
        Ok(serde_json::to_writer(&mut self.details, value)?)
    }

    fn close_with_details(&mut self) {
        if let Some((_comma, details)) = self.details.split_first() {
            self.text.extend(br#","args":{"#);
            self.text.extend(details);
            self.text.push(b'}');
        }
        self.details.clear();
        self.text.push(b'}');
    }

    /// Writes the ends of arrows, each on a point of its own. Perfetto draws an arrow from the
    /// earlier slice to the later, which would turn it round for a receive that is posted early.
    fn draw_arrows(
        &mut self,
        (name, end): (&str, &str),
        (rank, row, time): (u32, (usize, usize), u64),
    ) -> io::Result<()> {
        while let Some(id) = self.arrows.pop() {
            let spot = self.spot(rank, row, time);
            self.open('X', spot)?;
            write!(self.text, r#","dur":0,"name":"{name}","bind_id":"{id:#x}","{end}":true}}"#)?;
        }
        Ok(())
    }

    /// Gives a process or a thread its name and its place in the order.
    fn label(&mut self, spot: Spot, kind: &str, name: &str, order: usize) -> io::Result<()> {
        for (key, value) in [("name", serde_json::json!(name)), ("sort_index", order.into())] {
            self.open('M', spot)?;
            write!(self.text, r#","name":"{kind}_{key}","args":{{"{key}":{value}}}}}"#)?;
        }
        Ok(())
    }
}
