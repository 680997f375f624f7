//! Reading a trace as a viewer does.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Map, Value};

#[derive(Debug, Clone)]
pub struct Slice {
    pub rank: u64,
    pub name: String,
    /// The name of the slice around it.
    pub parent: Option<String>,
    /// Microseconds.
    pub begin: f64,
    pub end: f64,
    pub details: Map<String, Value>,
}

pub struct Timeline {
    pub slices: Vec<Slice>,
    /// The slices at the tail and at the head of each arrow that has both.
    pub arrows: Vec<(Slice, Slice)>,
    /// How many arrows have one end only.
    pub loose: usize,
}

impl Timeline {
    /// Panics unless the file is JSON in which time runs forward and slices nest in their rows.
    pub fn read(path: &Path) -> Timeline {
        let events: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let mut slices = Vec::<Slice>::new();
        let mut rows = HashMap::<u64, (f64, Vec<usize>)>::new();
        let mut ends = HashMap::<&str, [Option<usize>; 2]>::new();
        for event in events.iter().filter(|event| event["ph"] != "M") {
            let time = event["ts"].as_f64().unwrap();
            let (latest, stack) = rows.entry(event["tid"].as_u64().unwrap()).or_default();
            assert!(std::mem::replace(latest, time) < time, "{event}");
            let details = event["args"].as_object().cloned().unwrap_or_default();
            match event["ph"].as_str().unwrap() {
                "B" => {
                    let parent = stack.last().map(|&at| slices[at].name.clone());
                    let (rank, name) = (event["pid"].as_u64().unwrap() - 1, &event["name"]);
                    let name = name.as_str().unwrap().into();
                    stack.push(slices.len());
                    slices.push(Slice { rank, name, parent, begin: time, end: time, details });
                }
                "E" => {
                    let slice = &mut slices[stack.pop().unwrap()];
                    slice.end = time;
                    slice.details.extend(details);
                }
                _ => {
                    let arrow = ends.entry(event["bind_id"].as_str().unwrap()).or_default();
                    let end = &mut arrow[usize::from(event["flow_in"] == true)];
                    assert!(end.replace(*stack.last().unwrap()).is_none(), "{event}");
                }
            }
        }
        assert!(rows.values().all(|(_, stack)| stack.is_empty()));
        let whole = |ends: &[Option<usize>; 2]| Some((ends[0]?, ends[1]?));
        let arrows = ends.values().filter_map(whole);
        let arrows: Vec<_> = arrows.map(|(a, b)| (slices[a].clone(), slices[b].clone())).collect();
        Timeline { loose: ends.len() - arrows.len(), arrows, slices }
    }

    pub fn named(&self, rank: u64, name: &str) -> Vec<&Slice> {
        self.slices.iter().filter(|slice| slice.rank == rank && slice.name == name).collect()
    }
}
