//! Letting the library's events be seen in a program that has no `tracing` subscriber.
//!
//! A process has one global subscriber, which the program may set at any time, so the library
//! leaves that place free and lends its own subscriber to the code that has something to say.

use std::sync::OnceLock;

use tracing::{Dispatch, Level, dispatcher, subscriber::NoSubscriber};

/// Gives the subscriber to lend for events of a level, unless it would not show them.
pub static STAND_IN: OnceLock<fn(Level) -> Option<&'static Dispatch>> = OnceLock::new();

/// Whether an event on this thread would reach nobody.
pub fn is_unheard() -> bool {
    dispatcher::get_default(|current| current.is::<NoSubscriber>())
}

/// Runs `work`, whose events of `level` go to the program's subscriber, or else to the stand-in.
pub fn heard<R>(level: Level, work: impl FnOnce() -> R) -> R {
    match STAND_IN.get().filter(|_| is_unheard()).and_then(|stand_in| stand_in(level)) {
        Some(stand_in) => dispatcher::with_default(stand_in, work),
        None => work(),
    }
}

/// `tracing::event!` at the level of this name, [`heard`] also without a subscriber.
#[macro_export]
macro_rules! log {
    ($level:ident, $($event:tt)+) => {
        $crate::log::heard(::tracing::Level::$level, || {
            ::tracing::event!(::tracing::Level::$level, $($event)+)
        })
    };
}
