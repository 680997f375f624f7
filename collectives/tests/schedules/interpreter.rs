//! Runs the schedules of all ranks under the strictest reading of their contract.
//!
//! Nothing is buffered: steps that are joined by messages, even through a multicast or a
//! reduction, all finish together, once all of them have started.

use rankwise_collectives::{Operand, Schedule, Span, Step, Team};

use crate::hazards::{self, operands, target};
use crate::values::{Memory, Operator};

/// A rank of either group. Processes are numbered through the first group and then the second.
pub struct Process {
    pub team: Team,
    pub schedule: Schedule,
    /// The number of its group's rank 0.
    pub base: usize,
}

/// What a run cost, and who heard from whom.
#[derive(Debug)]
pub struct Trace {
    pub rounds: usize,
    /// The most that one rank sent or received.
    pub bytes: usize,
    pub messages: usize,
    /// For each process, a bit for each of the first 128 whose start came before its end.
    pub heard: Vec<u128>,
}

/// A process and the index of one of its steps.
type At = (usize, usize);

#[derive(Clone, Copy, Default)]
struct Progress {
    rounds: usize,
    heard: u128,
}

struct Machine<'a> {
    processes: &'a [Process],
    data: Option<(&'a mut [Memory], &'a mut Operator)>,
    /// The number of each process's first step among all steps.
    first: Vec<usize>,
    /// Each message as its receiving and its sending step, sorted.
    links: Vec<(At, At)>,
}

/// Without `data`, only the messages are followed.
pub fn run(
    processes: &[Process],
    data: Option<(&mut [Memory], &mut Operator)>,
) -> Result<Trace, String> {
    let mut first = vec![0];
    for (id, process) in processes.iter().enumerate() {
        hazards::check(&process.schedule, process.team.rank).map_err(|e| format!("{id}: {e}"))?;
        first.push(first[id] + process.schedule.steps.len());
    }
    let mut machine = Machine { processes, data, first, links: Vec::new() };
    let bytes = machine.pair()?;
    let ends = machine.execute()?;
    Ok(Trace {
        rounds: ends.iter().map(|end| end.rounds).max().unwrap_or(0),
        bytes,
        messages: machine.links.len(),
        heard: ends.iter().map(|end| end.heard).collect(),
    })
}

impl<'a> Machine<'a> {
    fn step(&self, (id, index): At) -> &'a Step {
        &self.processes[id].schedule.steps[index]
    }

    fn process_of(&self, id: usize, peer: usize) -> usize {
        assert!(peer < self.processes.len(), "{id} names peer {peer}");
        (self.processes[id].base + peer) % self.processes.len()
    }

    fn payload(&self, at: At) -> Span {
        let Step::Send { from, .. } = self.step(at) else { unreachable!() };
        *from
    }

    /// Pairs sends with receives, and returns the most bytes in or out of one rank.
    fn pair(&mut self) -> Result<usize, String> {
        let (mut sends, mut receives) = (Vec::new(), Vec::new());
        for (id, process) in self.processes.iter().enumerate() {
            for (index, step) in process.schedule.steps.iter().enumerate() {
                if let Step::Send { to, .. } = step {
                    sends.extend(to.iter().map(|&peer| ((self.process_of(id, peer), id), index)));
                }
                for operand in operands(step) {
                    if let Operand::Peer(peer) = operand {
                        receives.push(((id, self.process_of(id, peer)), index));
                    }
                }
            }
        }
        sends.sort_unstable();
        receives.sort_unstable();
        if !sends.iter().map(|send| send.0).eq(receives.iter().map(|receive| receive.0)) {
            return Err("a message is unmatched".into());
        }
        let mut traffic = vec![[0; 2]; self.processes.len()];
        for (((to, from), send), (_, receive)) in sends.into_iter().zip(receives) {
            let len = self.payload((from, send)).len;
            if target(self.step((to, receive))).map(|into| into.len) != Some(len) {
                return Err(format!("{to} expects another length than {from}'s {len}"));
            }
            traffic[from][0] += len;
            traffic[to][1] += len;
            self.links.push(((to, receive), (from, send)));
        }
        self.links.sort_unstable();
        Ok(traffic.into_iter().flatten().max().unwrap_or(0))
    }

    /// For each step, a number that it shares with the steps that finish together with it.
    fn knots(&self) -> Vec<usize> {
        fn find(parents: &mut [usize], mut step: usize) -> usize {
            while parents[step] != step {
                parents[step] = parents[parents[step]];
                step = parents[step];
            }
            step
        }
        let mut parents: Vec<usize> = (0..self.first[self.processes.len()]).collect();
        for &(receive, send) in &self.links {
            let [a, b] = [receive, send].map(|(id, i)| find(&mut parents, self.first[id] + i));
            parents[a] = b;
        }
        (0..parents.len()).map(|step| find(&mut parents, step)).collect()
    }

    fn execute(&mut self) -> Result<Vec<Progress>, String> {
        let (knots, count) = (self.knots(), self.processes.len());
        let mut sizes = vec![0; knots.len()];
        knots.iter().for_each(|&knot| sizes[knot] += 1);
        let mut started: Vec<Vec<At>> = vec![Vec::new(); knots.len()];
        // What each process knew when its stage began, and what it knows now.
        let entered = |id: usize| Progress { rounds: 0, heard: 1u128.unbounded_shl(id as u32) };
        let mut before: Vec<Progress> = (0..count).map(entered).collect();
        let mut now = before.clone();
        let (mut next, mut pending) = (vec![0; count], vec![0; count]);
        let mut ready: Vec<usize> = (0..count).collect();
        while let Some(id) = ready.pop() {
            let steps = &self.processes[id].schedule.steps;
            let Some(rest) = steps.get(next[id]..) else { continue };
            let len = rest.iter().take_while(|step| **step != Step::Wait).count();
            let stage = next[id]..next[id] + len;
            (next[id], pending[id], before[id]) = (stage.end + 1, len, now[id]);
            ready.extend((len == 0).then_some(id));
            for index in stage {
                let knot = knots[self.first[id] + index];
                started[knot].push((id, index));
                if started[knot].len() < sizes[knot] {
                    continue;
                }
                for at in std::mem::take(&mut started[knot]) {
                    for (_, (from, _)) in self.incoming(at) {
                        let rounds = before[*from].rounds + 1;
                        now[*from].rounds = now[*from].rounds.max(rounds);
                        now[at.0].rounds =
                            now[at.0].rounds.max(rounds).max(before[at.0].rounds + 1);
                        now[at.0].heard |= before[*from].heard;
                    }
                    self.compute(at).map_err(|error| format!("{at:?}: {error}"))?;
                    pending[at.0] -= 1;
                    ready.extend((pending[at.0] == 0).then_some(at.0));
                }
            }
        }
        match pending.iter().position(|&steps| steps > 0) {
            Some(id) => Err(format!("{id} is in a deadlock")),
            None => Ok(now),
        }
    }

    fn incoming(&self, at: At) -> &[(At, At)] {
        let links = &self.links[self.links.partition_point(|link| link.0 < at)..];
        &links[..links.iter().take_while(|link| link.0 == at).count()]
    }

    fn compute(&mut self, at: At) -> Result<(), String> {
        let step = self.step(at);
        let Some(into) = target(step).filter(|_| self.data.is_some()) else { return Ok(()) };
        let locate = |operand| match operand {
            Operand::Local(span) => (at.0, span),
            Operand::Peer(peer) => {
                let from = self.process_of(at.0, peer);
                let link = self.incoming(at).iter().find(|link| link.1.0 == from);
                (from, self.payload(link.expect("every receive is paired").1))
            }
        };
        let sources: Vec<(usize, Span)> = operands(step).into_iter().map(locate).collect();
        let Some((memories, operator)) = &mut self.data else { return Ok(()) };
        let inputs = sources.into_iter().map(|(id, span)| memories[id].read(span));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        for (index, cell) in memories[at.0].cells(into)?.iter_mut().enumerate() {
            *cell = match &inputs[..] {
                [] => 0,
                [only] => only[index],
                _ => operator.tree(inputs.iter().map(|input| input[index]).collect()),
            };
        }
        Ok(())
    }
}
