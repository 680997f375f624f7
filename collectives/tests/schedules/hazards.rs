//! The rules that one schedule must keep on its own.

use rankwise_collectives::{Buffer, Operand, Schedule, Span, Step};

/// The span that a step writes.
pub fn target(step: &Step) -> Option<Span> {
    match *step {
        Step::Recv { into, .. } | Step::Reduce { into, .. } | Step::Copy { into, .. } => Some(into),
        Step::Zero(span) => Some(span),
        Step::Send { .. } | Step::Wait => None,
    }
}

/// What a step's result is made of.
pub fn operands(step: &Step) -> Vec<Operand> {
    match *step {
        Step::Recv { from, .. } => vec![Operand::Peer(from)],
        Step::Copy { from, .. } => vec![Operand::Local(from)],
        Step::Reduce { ref operands, .. } => operands.clone(),
        Step::Send { .. } | Step::Zero(_) | Step::Wait => Vec::new(),
    }
}

pub fn check(schedule: &Schedule, rank: usize) -> Result<(), String> {
    for stage in schedule.steps.split(|step| *step == Step::Wait) {
        let mut accesses = Vec::new();
        stage.iter().try_for_each(|step| list(step, rank, &mut accesses))?;
        accesses.retain(|(span, _)| span.len > 0);
        accesses.sort_unstable_by_key(|(span, _)| (span.buffer as usize, span.offset));
        // For each buffer, how far reads and writes reach so far.
        let mut reach = [[0; 2]; 3];
        for (span, writes) in accesses {
            let [read, written] = reach[span.buffer as usize];
            if span.offset < written || (writes && span.offset < read) {
                return Err(format!("a hazard at {span:?}"));
            }
            if writes && span.buffer == Buffer::Input {
                return Err("the input is written".into());
            }
            let reach = &mut reach[span.buffer as usize][usize::from(writes)];
            *reach = (span.offset + span.len).max(*reach);
        }
    }
    Ok(())
}

/// Checks one step, and adds each span that it touches and whether it writes there.
fn list(step: &Step, rank: usize, accesses: &mut Vec<(Span, bool)>) -> Result<(), String> {
    let (mut peers, into) = (vec![rank], target(step));
    accesses.extend(into.map(|into| (into, true)));
    if let Step::Send { from, to } = step {
        accesses.push((*from, false));
        peers.extend(to);
    }
    let reduces = matches!(step, Step::Reduce { .. });
    let operands = operands(step);
    if reduces && operands.len() < 2 {
        return Err(format!("{step:?} has too few operands"));
    }
    for operand in operands {
        match operand {
            Operand::Peer(peer) => peers.push(peer),
            Operand::Local(span) if into.is_some_and(|into| into.len != span.len) => {
                return Err(format!("{step:?} mixes lengths"));
            }
            Operand::Local(span) if reduces && into == Some(span) => {}
            Operand::Local(span) => accesses.push((span, false)),
        }
    }
    peers.sort_unstable();
    match peers.windows(2).any(|pair| pair[0] == pair[1]) {
        true => Err(format!("{step:?} repeats a peer or names its own rank")),
        false => Ok(()),
    }
}
