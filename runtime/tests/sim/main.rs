//! The engine's promises, in the simulator.

// The serial reference of the schedules' own tests, and the modules that it refers to.
#[allow(dead_code)]
#[path = "../../../collectives/tests/schedules"]
mod schedules {
    pub mod case;
    pub mod hazards;
    pub mod interpreter;
    pub mod values;
}
use schedules::{hazards, interpreter, values};

mod harness;
mod reference;

mod agreement;
mod algorithms;
mod cancel;
mod collectives;
mod ending;
mod flood;
mod misuse;
mod order;
mod recovery;
mod shared;
mod simulator;
mod value_reductions;
mod windows;
