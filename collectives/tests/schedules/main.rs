//! Runs the schedules of whole teams in an interpreter, against a serial reference.

mod case;
mod hazards;
mod interpreter;
mod values;

mod costs;
mod faults;
mod manual;
mod neighbours;
mod planner;
mod results;
mod selection;
mod tuning;
