//! One call on every rank of a job, and what a serial program says that it should give.

use std::sync::Arc;

use rankwise_collectives::Kind::{self, *};
use rankwise_collectives::{Algorithm, Call, Counts, Root, Scale, Selector, Team};

use crate::interpreter::{self, Process, Trace};
use crate::values::{Memory, Operator, UNWRITTEN, Value, input, product};

/// The host of each process.
pub type Placement = fn(usize) -> usize;

pub const PLACEMENTS: [Placement; 7] = [
    |_| 0,
    |id| id,
    |id| id / 4,
    |id| id / 6,
    |id| id % 3,
    |id| 9 - (id + 2) / 7,
    |id| (id / 2 * 7 + id / 6) % 4,
];

/// Which processes call in place, where MPI allows it.
pub const IN_PLACE: [fn(usize) -> bool; 3] = [|_| false, |_| true, |id| id % 3 == 1];

pub fn is_rooted(kind: Kind) -> bool {
    matches!(kind, Bcast | Gather | Gatherv | Scatter | Scatterv | Reduce)
}

pub fn reduces(kind: Kind) -> bool {
    matches!(kind, Reduce | Allreduce | ReduceScatterBlock | ReduceScatter | Scan | Exscan)
}

pub fn is_ragged(kind: Kind) -> bool {
    matches!(kind, Gatherv | Scatterv | Allgatherv | Alltoallv | ReduceScatter)
}

/// Every collective but those of a neighbourhood.
pub fn global_kinds() -> impl Iterator<Item = Kind> {
    Kind::ALL.into_iter().filter(|kind| !kind.name().starts_with("neighbor"))
}

pub fn forcing(kind: Kind, algorithm: &Algorithm) -> Selector {
    Selector::new(&format!("{}={}", kind.name(), algorithm.name), None).unwrap()
}

#[derive(Debug, Clone)]
pub struct Case {
    pub kind: Kind,
    /// The sizes of the two groups; the second may be empty.
    pub groups: [usize; 2],
    /// A process of either group.
    pub root: usize,
    /// Elements in the message or in the largest block.
    pub count: usize,
    pub element: usize,
    pub exact: bool,
    pub in_place: fn(usize) -> bool,
    pub hosts: Arc<[u32]>,
    pub crowded: bool,
    pub one_machine: bool,
}

impl Case {
    pub fn new(kind: Kind, groups: [usize; 2], count: usize, placement: Placement) -> Case {
        Case {
            kind,
            groups,
            root: 0,
            count,
            element: if reduces(kind) { 8 } else { 1 },
            exact: false,
            in_place: IN_PLACE[0],
            hosts: (0..groups[0] + groups[1]).map(|id| placement(id) as u32).collect(),
            crowded: false,
            one_machine: false,
        }
    }

    fn is_inter(&self) -> bool {
        self.groups[1] > 0
    }

    fn group(&self, id: usize) -> std::ops::Range<usize> {
        if id < self.groups[0] { 0..self.groups[0] } else { self.groups[0]..self.hosts.len() }
    }

    /// The processes that `id` gives to and takes from.
    fn partners(&self, id: usize) -> std::ops::Range<usize> {
        self.group(if self.is_inter() { self.group(id).end % self.hosts.len() } else { id })
    }

    fn is_in_place(&self, id: usize) -> bool {
        let allowed = self.kind != Bcast && (!is_rooted(self.kind) || id == self.root);
        allowed && !self.is_inter() && (self.in_place)(id)
    }

    /// Elements in the block that `from` has for `to`.
    fn block(&self, from: usize, to: usize) -> usize {
        let ragged = |seed: usize| self.count * ((seed * 7 + seed / 3 + 3) % 5).min(3) / 3;
        match self.kind {
            Barrier => 0,
            Gatherv | Allgatherv => ragged(from),
            Scatterv => ragged(to),
            Alltoallv if (0..2).any(|id| self.is_in_place(id)) => ragged(from * to + from + to),
            Alltoallv => ragged(from * 3 + to),
            // Two groups must have vectors of one length.
            ReduceScatter | ReduceScatterBlock if self.is_inter() => {
                let (group, even) = (self.group(to), self.count * self.partners(to).len());
                let moves = self.kind == ReduceScatter && group.len() > 1;
                if moves && to < group.start + 2 { (to - group.start) * 2 * even } else { even }
            }
            ReduceScatter => ragged(to),
            Allgather | Alltoall if from >= self.groups[0] => self.count / 2,
            _ => self.count,
        }
    }

    /// Where the block for `to` starts in the input of `from`.
    fn start(&self, from: usize, to: usize) -> usize {
        let before = |first: usize| (first..to).map(|other| self.block(from, other)).sum();
        match self.kind {
            Scatter | Scatterv | Alltoall | Alltoallv => before(self.partners(from).start),
            ReduceScatter | ReduceScatterBlock => before(self.group(to).start),
            _ => 0,
        }
    }

    pub fn team(&self, id: usize) -> Team {
        let group = self.group(id);
        let mut hosts = self.hosts.clone();
        if group.start > 0 {
            Arc::make_mut(&mut hosts).rotate_left(group.start);
        }
        let (rank, size) = (id - group.start, group.len());
        let (remote, crowded, one_machine) = (hosts.len() - size, self.crowded, self.one_machine);
        Team { rank, size, remote, hosts, crowded, one_machine, neighbours: None }
    }

    pub fn call(&self, id: usize) -> Call {
        let (kind, element, at_root) = (self.kind, self.element, id == self.root);
        let bytes = |from, to| self.block(from, to) * element;
        let (send, recv) = (Vec::new(), Vec::new());
        let mut counts = Counts { send, recv };
        if (kind == Scatterv && at_root) || (kind == Alltoallv && !self.is_in_place(id)) {
            counts.send = self.partners(id).map(|to| bytes(id, to)).collect();
        }
        let two_sizes = matches!(kind, Allgather | Alltoall) && self.is_inter();
        if (kind == Gatherv && at_root) || matches!(kind, Allgatherv | Alltoallv) || two_sizes {
            counts.recv = self.partners(id).map(|from| bytes(from, id)).collect();
        } else if kind == ReduceScatter {
            counts.recv = self.group(id).map(|to| bytes(id, to)).collect();
        }
        let root = match self.partners(id) {
            _ if !is_rooted(kind) => Root::None,
            partners if partners.contains(&self.root) => Root::Rank(self.root - partners.start),
            _ if at_root => Root::Here,
            _ => Root::None,
        };
        Call {
            kind,
            root,
            bytes: if matches!(kind, Alltoallv | ReduceScatter) { 0 } else { bytes(id, id) },
            counts: (is_ragged(kind) || two_sizes).then(|| Arc::new(counts)),
            element,
            exact: self.exact,
            in_place: self.is_in_place(id),
            sparse: false,
        }
    }

    fn input(&self, id: usize) -> Vec<Value> {
        let gives = match self.kind {
            Bcast | Scatter | Scatterv => id == self.root,
            Gather | Gatherv | Reduce => self.partners(id).contains(&self.root),
            _ => true,
        };
        let last = self.partners(id).end - 1;
        let len = if gives { self.start(id, last) + self.block(id, last) } else { 0 };
        (0..len).map(|index| input(id, index)).collect()
    }

    /// The serial reference: what the output of `id` must begin with.
    pub fn expected(&self, id: usize, operator: &mut Operator) -> Vec<Value> {
        let sources = match self.kind {
            Bcast | Scatter | Scatterv if !self.partners(id).contains(&self.root) => 0..0,
            Scatter | Scatterv if self.is_in_place(id) => 0..0,
            Bcast | Scatter | Scatterv => self.root..self.root + 1,
            Gather | Gatherv | Reduce if id != self.root => 0..0,
            Scan => 0..id + 1,
            Exscan => 0..id,
            _ => self.partners(id),
        };
        let indices = |from| self.start(from, id)..self.start(from, id) + self.block(from, id);
        if reduces(self.kind) && !sources.is_empty() {
            let column = |index| sources.clone().map(|from| input(from, index)).collect();
            indices(sources.start).map(|index| operator.tree(column(index))).collect()
        } else {
            sources.flat_map(|from| indices(from).map(move |index| input(from, index))).collect()
        }
    }

    pub fn memory(&self, id: usize, results: usize, scratch: usize) -> Memory {
        let (mut input, mut output) = (self.input(id), vec![UNWRITTEN; results]);
        match self.kind {
            Bcast if id == self.root => output = std::mem::take(&mut input),
            Scatter | Scatterv => {}
            _ if !self.is_in_place(id) => {}
            Gather | Gatherv | Allgather | Allgatherv => {
                let start: usize = (0..id).map(|from| self.block(from, id)).sum();
                output.splice(start..start + input.len(), std::mem::take(&mut input));
            }
            _ => output = std::mem::take(&mut input),
        }
        let scratch = vec![UNWRITTEN; scratch / self.element];
        Memory { buffers: [input, output, scratch], element: self.element }
    }

    pub fn plan(&self, selector: &Selector) -> Vec<Process> {
        let process = |id| {
            let team = self.team(id);
            let schedule = selector.plan(&team, &self.call(id));
            Process { team, schedule, base: self.group(id).start }
        };
        (0..self.hosts.len()).map(process).collect()
    }

    /// Follows the messages alone, which is quick at any length.
    pub fn trace(&self, selector: &Selector) -> Trace {
        interpreter::run(&self.plan(selector), None).unwrap_or_else(|e| panic!("{e}: {self:?}"))
    }

    /// Runs the call and compares every output with the reference.
    pub fn check(&self, selector: &Selector) -> Result<Trace, String> {
        let processes = self.plan(selector);
        let mut operator = match (reduces(self.kind), self.exact) {
            (true, false) => Operator::Symbolic(Default::default()),
            (true, true) => Operator::Function(product),
            (false, _) => Operator::Or,
        };
        let ids = 0..processes.len();
        let expected: Vec<_> = ids.clone().map(|id| self.expected(id, &mut operator)).collect();
        let memory =
            |id: usize| self.memory(id, expected[id].len(), processes[id].schedule.scratch);
        let mut memories: Vec<Memory> = ids.clone().map(memory).collect();
        let trace = interpreter::run(&processes, Some((&mut memories, &mut operator)))?;
        for id in ids {
            if !memories[id].buffers[1].starts_with(&expected[id]) {
                return Err(format!("{id} has the wrong result"));
            }
            let result = expected[id].len();
            if matches!(self.kind, ReduceScatter | ReduceScatterBlock)
                && memories[id].buffers[1][result..] != memory(id).buffers[1][result..]
            {
                return Err(format!("{id} has changed its buffer beyond the result"));
            }
            let missed = self.partners(id).find(|other| trace.heard[id] >> other & 1 == 0);
            if let Some(other) = missed.filter(|_| self.kind == Barrier) {
                return Err(format!("{id} can leave before {other} enters"));
            }
        }
        Ok(trace)
    }

    pub fn scale(&self) -> Scale {
        let on_host = |host: &u32| self.hosts.iter().filter(|&other| other == host).count();
        let largest = (0..self.hosts.len()).map(|id| self.block(id, id)).max().unwrap_or(0);
        Scale {
            ranks: self.hosts.len(),
            bytes: largest.max(self.count) * self.element,
            host_ranks: self.hosts.iter().map(on_host).max().unwrap_or(0),
        }
    }
}
