//! The program's own `tracing` spans, as slices of the timeline.

use std::fmt::Debug;

use rankwise_transport::observation::Slice;
use tracing::Subscriber;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::Timeline;

/// The type of [`layer`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct TraceLayer;

/// A layer that puts spans on the timeline of `mpirun-rs --trace`, for a program with its own
/// subscriber. It may be added before or after `init`, and does nothing in a job with no trace.
///
/// A span lasts from its creation to its close, and shows the fields that it was created with.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// let lines = tracing_subscriber::fmt::layer();
/// tracing_subscriber::registry().with(lines).with(rankwise::observe::layer()).init();
/// ```
pub fn layer() -> TraceLayer {
    TraceLayer
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(timeline) = Timeline::get() else { return };
        // Formatting runs the program's code, so it comes before the timeline is locked.
        let mut fields = Fields(Vec::new());
        attributes.record(&mut fields);
        let parent = context.span(id).and_then(|span| Some(slice(&span.parent()?.id())));
        timeline.begin(slice(id), parent, attributes.metadata().name(), |entry| {
            fields.0.iter().for_each(|(name, value)| entry.text(name, value));
        });
    }

    fn on_close(&self, id: Id, _: Context<'_, S>) {
        if let Some(timeline) = Timeline::get() {
            timeline.end(slice(&id), |_| {});
        }
    }
}

fn slice(id: &Id) -> Slice {
    Slice::Span(id.into_u64())
}

struct Fields(Vec<(&'static str, String)>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.push((field.name(), value.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.0.push((field.name(), format!("{value:?}")));
    }
}
