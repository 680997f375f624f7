//! The subscriber for a program that has none: `RUST_LOG` on standard error, and the timeline.
//!
//! Setting the global subscriber in `init` would make a program panic that sets its own just
//! after. So the library's events only borrow this one, and it becomes the global subscriber when
//! the program itself first has a span or an event for it, having set none.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use rankwise_transport::log::{STAND_IN, is_unheard};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Dispatch, Event, Level, Metadata, Subscriber, dispatcher};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{EnvFilter, Layer};

/// The crates whose events are the library's own.
const LIBRARY: [&str; 3] = ["rankwise", "rankwise_collectives", "rankwise_transport"];

struct Wishes {
    rank: usize,
    /// The value of `RUST_LOG`.
    filter: Option<String>,
    traces: bool,
}

static WISHES: OnceLock<Wishes> = OnceLock::new();

/// Made on first use, so that it costs nothing in a job with nothing to say.
static SUBSCRIBER: LazyLock<Dispatch> = LazyLock::new(|| {
    let Wishes { filter, traces, .. } = WISHES.wait();
    let directives = format!("warn,{}", filter.as_deref().unwrap_or_default());
    // The rank takes the place of the time, at the start of the line.
    let rank: fn(&mut Writer<'_>) -> fmt::Result = |to| write!(to, "rank {}:", WISHES.wait().rank);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_timer(rank)
        .with_filter(EnvFilter::builder().parse_lossy(directives));
    let spans = traces.then(|| super::layer().with_filter(filter_fn(|site| site.is_span())));
    Dispatch::new(tracing_subscriber::registry().with(lines).with(spans))
});

static LOOKOUT: OnceLock<Dispatch> = OnceLock::new();

pub(super) fn start(rank: usize, traces: bool) {
    let filter = std::env::var(EnvFilter::DEFAULT_ENV).ok().filter(|filter| !filter.is_empty());
    let wishes = WISHES.get_or_init(|| Wishes { rank, filter, traces });
    STAND_IN.get_or_init(|| {
        |level| (level <= Level::WARN || WISHES.wait().filter.is_some()).then(|| &*SUBSCRIBER)
    });
    if (wishes.traces || wishes.filter.is_some()) && is_unheard() {
        LOOKOUT.get_or_init(|| Dispatch::new(Lookout(SUBSCRIBER.clone())));
    }
}

/// Is nobody's subscriber. Once a process has two dispatchers, `tracing` tells all of them of each
/// place in the code that is about to make its first span or event, and this one waits for that.
struct Lookout(Dispatch);

impl Subscriber for Lookout {
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        let interest = self.0.register_callsite(site);
        let is_ours = site.target().split("::").next().is_some_and(|name| LIBRARY.contains(&name));
        let is_asked_for = site.is_span() || WISHES.wait().filter.is_some();
        if !is_ours && is_asked_for && !interest.is_never() && is_unheard() {
            // It fails if another thread has just set one, which then serves.
            let _ = dispatcher::set_global_default(self.0.clone());
        }
        interest
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::OFF)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        false
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        unreachable!("it enables no span")
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
