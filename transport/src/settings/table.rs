//! The table of settings. An entry's comment is its help text.

use std::{ops::RangeInclusive, time::Duration};

use super::{
    Encryption,
    Form::{File, List, Switch, Value},
    Setting, TransportChoice, parse,
};

macro_rules! settings {
    ($(
        $(#[doc = $help:literal])+
        $field:ident: $type:ty = $default:literal, $variable:literal, $flag:literal, $form:expr, $parse:expr;
    )+) => {
        /// The value of every setting.
        #[derive(Clone, Debug)]
        pub struct Settings {
            $($(#[doc = $help])+ pub $field: $type,)+
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings {
                    $($field: match $default {
                        "" => Default::default(),
                        text => $parse(text).expect("the table's defaults are valid"),
                    },)+
                }
            }
        }

        /// Every setting, in the order of `--help`.
        pub static SETTINGS: &[Setting] = &[$(Setting {
            variable: $variable,
            flag: $flag,
            form: $form,
            default: $default,
            help: concat!($($help),+),
            apply: |settings, text| $parse(text).map(|value| settings.$field = value),
        },)+];
    };
}

settings! {
    /// How ranks reach each other. `auto` uses shared memory inside a host and TCP between hosts;
    /// force `tcp` to try a program's network behaviour on one machine.
    transport: TransportChoice = "auto",
        "RANKWISE_TRANSPORT", "transport", Value("auto|shm|tcp"), parse::transport;

    /// The most payload that a rank holds for messages it has not asked for yet; one sender
    /// may fill half of it. Raise it if
    /// senders run far ahead of their receivers; lower it when memory is short.
    budget: usize = "64MiB",
        "RANKWISE_BUDGET", "budget", Value("SIZE"), parse::size;

    /// The largest message that is sent before its receive is posted. Raise it on links with a
    /// long round trip; lower it to save a copy of messages that arrive early.
    eager_limit: usize = "2MiB",
        "RANKWISE_EAGER_LIMIT", "eager-limit", Value("SIZE"), parse::size;

    /// How long a waiting rank polls before it sleeps. Raise it if ranks own their cores and
    /// messages come at longer intervals; `0` saves the most CPU.
    spin: Duration = "2ms",
        "RANKWISE_SPIN", "spin", Value("TIME"), parse::duration;

    /// Forces a collective's algorithm. Use it to compare algorithms; otherwise they are chosen
    /// by message size and rank count.
    algorithm: String = "",
        "RANKWISE_ALGORITHM", "algorithm", List("COLLECTIVE=NAME"), parse::text;

    /// A file of rules for choosing algorithms, for a machine where the built-in ones are not the
    /// fastest. The launcher sends its text to every host.
    tuning: Option<String> = "",
        "RANKWISE_TUNING", "tuning", File, |text| parse::text(text).map(Some);

    /// Whether receiving another element type than was sent is an error. Turn the check off only
    /// for a program that reinterprets bytes on purpose.
    type_checks: bool = "on",
        "RANKWISE_TYPE_CHECKS", "no-type-checks", Switch("off"), parse::switch;

    /// Makes every send wait for its receive. Use it to expose, at small sizes, a deadlock that
    /// buffering hides.
    sync_sends: bool = "off",
        "RANKWISE_SYNC_SENDS", "sync-sends", Switch("on"), parse::switch;

    /// How long an awaited operation may make no progress before the launcher prints who waits for
    /// whom. The job runs on. Raise it for a program with long serial phases; `0` turns it off.
    stall_after: Duration = "60s",
        "RANKWISE_STALL_AFTER", "stall-after", Value("TIME"), parse::duration;

    /// Has the launcher write one timeline of all ranks to this file, for the Perfetto UI. Use it
    /// on a short run: each operation takes some hundred bytes.
    trace: Option<String> = "",
        "RANKWISE_TRACE", "trace", Value("FILE"), |text| parse::text(text).map(Some);

    /// Measures waiting, and has the launcher print each rank's statistics when the job ends. Use
    /// it to find an uneven load, or a budget that is too small.
    stats: bool = "off",
        "RANKWISE_STATS", "stats", Switch("on"), parse::switch;

    /// Has the launcher write the statistics to this file as JSON, for a script to read.
    stats_json: Option<String> = "",
        "RANKWISE_STATS_JSON", "stats-json", Value("FILE"), |text| parse::text(text).map(Some);

    /// The network interfaces to use between hosts, by name or CIDR. All are tried by default; name
    /// one to keep traffic on the fast network.
    interfaces: Vec<String> = "",
        "RANKWISE_INTERFACES", "interface", List("NAME|CIDR"), parse::list;

    /// The TCP ports to listen on. Set it to what a firewall lets through, with a port for each
    /// rank on a host.
    ports: Option<RangeInclusive<u16>> = "",
        "RANKWISE_PORTS", "port-range", Value("LOW-HIGH"), |text| parse::ports(text).map(Some);

    /// Whether messages between hosts are encrypted and checked. Turn it off, for the whole job,
    /// only on a network that you trust. `always` also encrypts TCP within a host, to measure the
    /// cost.
    encryption: Encryption = "on",
        "RANKWISE_ENCRYPTION", "no-encryption", Switch("off"), parse::encryption;

    /// How long another host may stay silent before it counts as lost. Lower it to fail sooner;
    /// raise it on a network with long outages. A slow or stopped rank is not silence.
    peer_timeout: Duration = "30s",
        "RANKWISE_PEER_TIMEOUT", "peer-timeout", Value("TIME"), parse::positive_duration;

    /// The size of the shared-memory ring between two ranks, by default chosen from the rank count.
    /// Raise it for long bursts of small messages.
    ring_bytes: Option<usize> = "",
        "RANKWISE_RING_BYTES", "ring-bytes", Value("SIZE"), |text| parse::size(text).map(Some);

    /// The size of each rank's shared-memory pool for large messages, by default chosen from the
    /// rank count. Raise it if a rank streams to many peers at once.
    pool_bytes: Option<usize> = "",
        "RANKWISE_POOL_BYTES", "pool-bytes", Value("SIZE"), |text| parse::size(text).map(Some);
}
