//! The values of `--map-by`, `--rank-by` and `--bind`, in which Open MPI's and Hydra's are included.

use super::{
    flags::{Flags, count},
    foreign::Dialect,
};
use crate::{
    Bind, CpuLayout, Level,
    cpus::topology::{group_by, read_usable_cpus},
    hosts::placement::Order,
};

const LEVELS: &str = "socket, numa, l3cache, l2cache, l1cache, core or hwthread";

/// The value of `--map-by`.
#[derive(Clone, Copy, Default)]
pub struct MapBy {
    /// How ranks are dealt to hosts, unless that is left to the list of hosts.
    pub order: Option<Order>,
    /// The objects within a host that ranks are dealt to.
    level: Option<Level>,
    /// The N of `ppr:N:OBJECT`.
    ranks_per_object: Option<usize>,
    /// The N of `:PE=N`.
    width: Option<usize>,
    counts_threads: bool,
    pub skips_local_host: bool,
    pub forbids_oversubscription: bool,
}

/// The value of `--bind`.
#[derive(Clone, Copy, PartialEq)]
pub enum BindTo {
    Auto,
    None,
    /// This many objects at this level.
    Objects(Level, usize),
}

/// The value of `--rank-by`: how the ranks are numbered once their hosts are chosen.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum RankBy {
    #[value(alias = "fill", alias = "core")]
    Slot,
    Node,
}

fn parse_level(name: &str) -> Option<Level> {
    let name = match name {
        "package" => "socket",
        "l1dcache" => "l1cache",
        "hwthreads" | "thread" => "hwthread",
        name => name,
    };
    Level::ALL.into_iter().find(|level| level.to_string() == name)
}

pub fn parse_map_by(text: &str) -> Result<MapBy, String> {
    let text = text.trim().to_ascii_lowercase();
    let (mut parts, mut map) = (text.split([':', ',']), MapBy::default());
    let mut object = parts.next().unwrap_or_default();
    if object == "ppr" {
        map.ranks_per_object = Some(count(parts.next().unwrap_or_default())?);
        object = parts.next().unwrap_or_default();
    }
    match object {
        "node" if map.ranks_per_object.is_none() => map.order = Some(Order::Node),
        "node" | "slot" => map.order = Some(Order::Slot),
        "seq" => map.order = Some(Order::Cyclic),
        "" | "machine" | "board" => {}
        _ => {
            let expected = || format!("expected slot, node, seq, ppr:N:OBJECT, {LEVELS}");
            map.level = Some(parse_level(object).ok_or_else(expected)?);
        }
    }
    for modifier in parts {
        match modifier {
            "oversubscribe" | "corecpus" | "inherit" | "noinherit" => {}
            "nooversubscribe" => map.forbids_oversubscription = true,
            "nolocal" => map.skips_local_host = true,
            "hwtcpus" => map.counts_threads = true,
            "span" => return Err("span is not supported; use ppr:N:OBJECT".into()),
            _ => {
                let unknown = || format!("{modifier} is not supported; PE=N and NOLOCAL are");
                map.width = Some(count(modifier.strip_prefix("pe=").ok_or_else(unknown)?)?);
            }
        }
    }
    Ok(map)
}

pub fn parse_bind(text: &str) -> Result<BindTo, String> {
    let text = text.trim().to_ascii_lowercase();
    let mut parts = text.split([':', ',']);
    let level = match parts.next().unwrap_or_default() {
        "auto" => return Ok(BindTo::Auto),
        "none" | "machine" | "board" => return Ok(BindTo::None),
        "user" => return Err("for a list of CPUs, use --wrap 'RANKS=taskset -c LIST'".into()),
        name => parse_level(name).ok_or_else(|| format!("expected auto, none, {LEVELS}"))?,
    };
    let mut widths = parts.filter(|part| !["overload-allowed", "if-supported"].contains(part));
    Ok(BindTo::Objects(level, widths.next().map_or(Ok(1), count)?))
}

/// What the flags say about the CPUs of each host.
pub struct Mapping {
    pub bind: Bind,
    /// The ranks that `ppr` puts on every host.
    pub ranks_per_host: Option<usize>,
    /// The slots of this host, if the flags count them in other units than CPUs.
    pub local_slots: Option<usize>,
}

pub fn resolve(flags: &Flags, dialect: Dialect) -> Result<Mapping, String> {
    let map = flags.map_by.unwrap_or_default();
    let count_objects = |level| {
        Ok::<_, String>(group_by(&read_usable_cpus().map_err(|it| it.to_string())?, level).len())
    };
    // Other hosts are not asked before ranks are placed, so each checks this count.
    let object_count = map.ranks_per_object.and(map.level).map(count_objects).transpose()?;
    let ranks_per_host = map.ranks_per_object.map(|ranks| ranks * object_count.unwrap_or(1));
    let counts_threads =
        map.counts_threads || flags.hwthread_cpus || map.level == Some(Level::HardwareThread);
    let unit = if counts_threads { Level::HardwareThread } else { Level::Core };
    let width = map.width.or(flags.cpus_per_rank);
    let simple = |bind| Ok(Mapping { bind, ranks_per_host, local_slots: None });
    let (bind_level, width) = match (flags.bind, map.level, width) {
        (Some(BindTo::None), _, Some(_)) => {
            return Err(
                "--cpus-per-rank and PE=N bind ranks, so they cannot go with --bind none".into()
            );
        }
        (Some(BindTo::None), ..) => return simple(Bind::None),
        (None | Some(BindTo::Auto), None, _) if map.width.is_none() => return simple(Bind::Auto),
        (Some(BindTo::Objects(Level::Core, 1)), None, _)
            if map.width.is_none() && dialect == Dialect::Native =>
        {
            return simple(Bind::Core);
        }
        (Some(BindTo::Objects(Level::HardwareThread, _)), _, Some(width)) => {
            (Level::HardwareThread, width)
        }
        (_, _, Some(width)) => (unit, width),
        (Some(BindTo::Objects(level, width)), _, None) => (level, width),
        (_, level, None) => (level.unwrap_or(unit), 1),
    };
    // Hydra has neither `ppr` nor the orders of hosts.
    let is_open_mpi = matches!(dialect, Dialect::Native | Dialect::OpenMpi)
        || map.order.is_some()
        || map.ranks_per_object.or(map.width).is_some();
    let default_level = if map.order.is_some() { bind_level.max(unit) } else { bind_level };
    let layout = CpuLayout {
        map_level: map.level.unwrap_or(default_level),
        ranks_per_object: map.level.and(map.ranks_per_object),
        object_count,
        numbers_by_object: is_open_mpi,
        bind_level,
        width,
    };
    let local_slots = Some((count_objects(bind_level.max(unit))? / width).max(1));
    Ok(Mapping { bind: Bind::Layout(layout), ranks_per_host, local_slots })
}
