//! From the flags and the scheduler's variables to the layout of a job.

use std::{
    collections::{HashMap, hash_map::Entry},
    io::{self, Write},
    path::Path,
};

use rankwise_transport::machine;

use super::{Request, flags::words, foreign::Dialect, mapping::RankBy};
use crate::{
    cpus::{binding::bind_ranks, topology::read_usable_cpus},
    hosts::{
        self, CountSyntax, Host, hostfile,
        placement::{Order, Placement},
        slurm,
    },
    job::{Layout, Reach, Site, count_ranks},
    link::{
        Limits, Link,
        command::{DEFAULT_SSH, RemoteCommand},
    },
};

/// The hosts of a job, before ranks are placed on them.
pub struct Cluster<'a> {
    request: &'a Request,
    /// As they were listed, so perhaps with repeats.
    hosts: Vec<Host>,
    /// The launcher that the list was written for.
    dialect: Dialect,
    /// After a rendezvous, the link to each host but the first.
    links: Option<Vec<Link<'static>>>,
}

impl<'a> Cluster<'a> {
    /// The hosts that the flags name, or else a scheduler, or else this one.
    pub fn named(request: &'a Request) -> io::Result<Cluster<'a>> {
        let (hosts, dialect) = find_hosts(request).map_err(io::Error::other)?;
        Ok(Cluster { request, hosts, dialect, links: None })
    }

    /// This host, and the `others` that it met.
    pub fn met(
        request: &'a Request,
        others: Vec<(Host, Link<'static>)>,
    ) -> io::Result<Cluster<'a>> {
        let (others, links): (Vec<_>, _) = others.into_iter().unzip();
        let hosts = [this_host()?].into_iter().chain(others).map(|host| with_cores(host, request));
        Ok(Cluster {
            request,
            hosts: hosts.collect(),
            dialect: request.dialect,
            links: Some(links),
        })
    }

    fn choose_order(&self) -> Order {
        let is_hydra = self.dialect >= Dialect::Hydra || self.dialect == Dialect::Ambiguous;
        let default = if is_hydra { Order::Cyclic } else { Order::Slot };
        self.request.flags.map_by.and_then(|map| map.order).unwrap_or(default)
    }

    /// Applies the flags that change a list's hosts and slots.
    fn adjust(&self, hosts: &[Host], order: Order) -> Result<Vec<Host>, String> {
        let Request { flags, mapping, .. } = self.request;
        let map = flags.map_by.unwrap_or_default();
        let mut hosts = match order {
            // Containers may have one name.
            _ if self.links.is_some() => hosts.to_vec(),
            Order::Cyclic => hosts::merge_adjacent(hosts),
            Order::Slot | Order::Node => hosts::merge(hosts.iter().cloned()),
        };
        if flags.no_local || map.skips_local_host {
            hosts.retain(|host| !host.is_here());
            if hosts.is_empty() || self.links.is_some() {
                return Err("-nolocal needs a list of other hosts to start".into());
            }
        }
        let is_capped = flags.no_oversubscribe
            || map.forbids_oversubscription
            || mapping.ranks_per_host.is_some();
        for host in &mut hosts {
            host.slots = mapping.ranks_per_host.or(flags.ppn).unwrap_or(host.slots);
            if is_capped {
                host.max_slots = Some(host.max_slots.unwrap_or(usize::MAX).min(host.slots));
            }
        }
        Ok(hosts)
    }

    fn place_ranks(&self) -> io::Result<Placement> {
        let Request { flags, job, program_hosts, mapping, .. } = self.request;
        let order = self.choose_order();
        let mut hosts = self.adjust(&self.hosts, order).map_err(io::Error::other)?;
        let slots = hosts.iter().map(|host| host.slots).sum();
        let counts = count_ranks(job, slots)?;
        let size = counts.iter().sum();
        let mut placement = Placement::default();
        let outcome = if self.links.is_some() {
            if size != slots && flags.ppn.or(mapping.ranks_per_host).is_none() {
                // Containers are alike, and each was started to get its share of `-n`.
                hosts.iter_mut().for_each(|host| host.slots = 1);
            }
            Placement::on_distinct_hosts(&hosts, size, order).map(|all| placement = all)
        } else if program_hosts.iter().any(Option::is_some) || order == Order::Node && size <= slots
        {
            program_hosts.iter().zip(counts).try_for_each(|(own, count)| match own {
                Some(own) => placement.add_ranks(&self.adjust(own, order)?, count, order),
                None => placement.add_ranks(&hosts, count, order),
            })
        } else {
            placement.add_ranks(&hosts, size, order)
        };
        outcome.map_err(io::Error::other)?;
        match flags.rank_by {
            Some(RankBy::Slot) => placement.renumber(Order::Slot),
            Some(RankBy::Node) => placement.renumber(Order::Node),
            None => {}
        }
        self.warn_of_missing_counts(order, size);
        Ok(placement)
    }

    /// Two launchers give a host without a count one slot for each core, which takes asking it.
    fn warn_of_missing_counts(&self, order: Order, size: usize) {
        let Request { flags, mapping, .. } = self.request;
        let merged = hosts::merge(self.hosts.iter().cloned());
        let has_bare_host = merged.iter().any(|host| host.syntax == CountSyntax::Absent);
        let is_from_file = flags.hostfile.is_some() && flags.first.host.is_empty();
        let launcher = match self.dialect {
            Dialect::OpenMpi | Dialect::Ambiguous if is_from_file => "Open MPI",
            Dialect::Intel => "Intel MPI",
            _ => return,
        };
        let matters =
            merged.len() > 1 && order != Order::Node && size > 1 || flags.first.ranks.is_none();
        if has_bare_host && matters && flags.ppn.or(mapping.ranks_per_host).is_none() {
            super::complain(&format!(
                "a host without a count has one slot here, and one for each core under {launcher}; \
                 give --ppn N or slots=N, and check with --dry-run"
            ));
        }
    }

    /// With `--report-bindings`, the CPUs are those that a host like this one would give.
    pub fn print_places(&self) -> io::Result<()> {
        let (Placement { names, host_indices }, job) = (self.place_ranks()?, &self.request.job);
        let mut ranks_of_hosts = vec![Vec::new(); names.len()];
        host_indices.iter().zip(0..).for_each(|(&host, rank)| ranks_of_hosts[host].push(rank));
        let mut lines: Vec<_> = host_indices.iter().map(|&host| names[host].clone()).collect();
        if job.report_bindings {
            let cpus = read_usable_cpus()?;
            for ranks in ranks_of_hosts.iter().filter(|ranks| !ranks.is_empty()) {
                let shares = bind_ranks(&cpus, ranks[0], ranks.len(), job.bind, job.cpus_per_rank);
                for (&rank, share) in ranks.iter().zip(shares.map_err(io::Error::other)?) {
                    let numbers: Vec<_> = share.iter().map(usize::to_string).collect();
                    lines[rank] += &format!(" {}", numbers.join(","));
                }
            }
        }
        let mut text = Vec::new();
        for (rank, line) in lines.iter().enumerate() {
            writeln!(text, "{rank} {}", line.trim_end())?;
        }
        super::print(&text)
    }

    pub fn layout(mut self, limits: Limits) -> io::Result<Layout> {
        let Placement { names, host_indices: mut places } = self.place_ranks()?;
        let mut sites = Vec::new();
        if let Some(links) = self.links.take() {
            // A host without ranks still waits for the job's status.
            let reaches = [Reach::Here].into_iter().chain(links.into_iter().map(Reach::Socket));
            for (Host { name, slots, .. }, reach) in self.hosts.iter().cloned().zip(reaches) {
                sites.push(Site { name, slots, reach });
            }
        } else {
            let merged = hosts::merge(self.hosts.iter().cloned());
            let slots: HashMap<_, _> = merged.iter().map(|it| (it.get_key(), it.slots)).collect();
            let hosts: Vec<_> = names.iter().map(|name| Host::new(name, 1)).collect();
            // Hosts with ranks come first, and all the names of this host are one site.
            let (mut sites_of_hosts, mut own_site) = (HashMap::new(), None);
            let gpu_counts = slurm::query_gpu_counts();
            for index in places.iter().copied().chain(0..hosts.len()) {
                let Entry::Vacant(entry) = sites_of_hosts.entry(index) else { continue };
                let (host, is_here) = (&hosts[index], hosts[index].is_here());
                let site = if is_here { *own_site.get_or_insert(sites.len()) } else { sites.len() };
                if *entry.insert(site) == sites.len() {
                    let gpu_count = gpu_counts.get(&host.name).copied();
                    let reach = match is_here {
                        true => Reach::Here,
                        false => Reach::Command(self.build_command(&host.name, gpu_count)?),
                    };
                    sites.push(Site { name: host.name.clone(), slots: 0, reach });
                }
                sites[site].slots += slots.get(&host.get_key()).unwrap_or(&1);
            }
            places.iter_mut().for_each(|place| *place = sites_of_hosts[place]);
        }
        Ok(Layout { sites, places, limits })
    }

    /// The command that starts an agent on `host`.
    fn build_command(&self, host: &str, gpu_count: Option<usize>) -> io::Result<RemoteCommand> {
        let flags = &self.request.flags;
        let agent_path = flags.agent_path.clone().map_or_else(std::env::current_exe, Ok)?;
        let mut ssh = match &flags.ssh {
            Some(ssh) => Some(ssh.0.clone()),
            None if slurm::allocation().is_some() => None,
            None => Some(words(DEFAULT_SSH).map_err(io::Error::other)?),
        };
        if let Some(ssh) = &mut ssh {
            ssh.extend(flags.ssh_args.iter().flat_map(|arguments| arguments.0.clone()));
        }
        Ok(RemoteCommand { ssh, host: host.into(), agent_path, gpu_count })
    }
}

/// The job's hosts, and the launcher that their list was written for.
fn find_hosts(request: &Request) -> Result<(Vec<Host>, Dialect), String> {
    let (flags, mut dialect) = (&request.flags, request.dialect);
    let read_variable = |name: &'static &str| {
        Some((*name, std::env::var_os(name).filter(|path| !path.is_empty())?))
    };
    let hosts = if !flags.first.host.is_empty() {
        let hosts = hostfile::list(&flags.first.host.join(","))?;
        flags.hostfile.iter().try_for_each(|path| check_listed(&hosts, path))?;
        hosts
    } else if let Some(path) = &flags.hostfile {
        hostfile::read(path)?
    } else if let Some(allocation) = slurm::allocation() {
        allocation?
    } else if let Some((name, path)) = hostfile::VARIABLES.iter().find_map(read_variable) {
        if name.contains("HYDRA") {
            dialect = dialect.max(Dialect::Hydra);
        }
        hostfile::read(path.as_ref())?
    } else {
        vec![with_cores(this_host().map_err(|error| error.to_string())?, request)]
    };
    // Hydra has no `slots=`, and knows a list on the command line as `-hosts`.
    let has_keyword = hosts.iter().any(|host| host.syntax == CountSyntax::Keyword);
    if dialect == Dialect::Ambiguous && (has_keyword || !flags.first.host.is_empty()) {
        dialect = Dialect::OpenMpi;
    }
    Ok((hosts, dialect))
}

/// Beside a hostfile, `--host` selects some of its hosts.
fn check_listed(hosts: &[Host], path: &Path) -> Result<(), String> {
    let listed = hostfile::read(path)?;
    let listed: std::collections::HashSet<_> = listed.iter().map(Host::get_key).collect();
    match hosts.iter().find(|host| !listed.contains(&host.get_key())) {
        Some(host) => {
            Err(format!("--host names {}, which is not in {}", host.name, path.display()))
        }
        None => Ok(()),
    }
}

fn this_host() -> io::Result<Host> {
    Ok(Host::new(machine::host_name(), machine::usable_cores()?))
}

/// For a host whose slots are its cores.
fn with_cores(host: Host, request: &Request) -> Host {
    let slots = match request.mapping.local_slots {
        Some(slots) => slots.min(host.slots),
        None => host.slots / request.flags.cpus_per_rank.unwrap_or(1),
    };
    Host::new(host.name, slots.clamp(1, hosts::MAX_RANKS))
}
