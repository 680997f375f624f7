//! The addresses at which other hosts may reach this one.

use std::{io, net::IpAddr};

use ipnet::IpNet;
use sha2::{Digest, Sha256};

/// Bounds a rank's card, and the sockets that one dial opens.
const MOST_ADDRESSES: usize = 8;

/// Up to eight addresses of this host's running interfaces, IPv4 first.
///
/// `filter` holds interface names, CIDRs or single addresses; an empty one allows all. Loopback
/// and IPv6 link-local addresses are never among the result, which may therefore be empty. A
/// filter that matches nothing at all is an error.
pub fn candidate_addresses(filter: &[String]) -> io::Result<Vec<IpAddr>> {
    let interfaces = if_addrs::get_if_addrs()?;
    let running = interfaces.iter().filter(|it| it.is_oper_up());
    select(&running.map(|it| (it.name.as_str(), it.ip())).collect::<Vec<_>>(), filter)
}

/// A number that is equal within a network namespace, and differs between two that can reach each
/// other. It is 0 where a sandbox hides the interfaces.
pub fn digest_addresses() -> u64 {
    let Ok(interfaces) = if_addrs::get_if_addrs() else { return 0 };
    // Link-local addresses come and go with every container that the host starts.
    let stable = interfaces.iter().filter(|it| !it.is_link_local());
    let mut addresses: Vec<_> = stable.map(|it| it.ip().to_string()).collect();
    addresses.sort_unstable();
    bytemuck::pod_read_unaligned(&Sha256::digest(addresses.join(" "))[..8])
}

fn select(present: &[(&str, IpAddr)], filter: &[String]) -> io::Result<Vec<IpAddr>> {
    let invalid = |why| io::Error::new(io::ErrorKind::InvalidInput, why);
    let mut chosen = Vec::new();
    if filter.is_empty() {
        chosen.extend(present.iter().map(|&(_, address)| address));
    }
    for entry in filter.iter().map(|entry| entry.trim()) {
        let network = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)).ok();
        if network.is_none() && entry.contains('/') {
            return Err(invalid(format!("interface {entry:?} is not a CIDR such as 10.0.0.0/24")));
        }
        let matching = present.iter().filter(|(name, address)| {
            *name == entry || network.is_some_and(|network| network.contains(address))
        });
        chosen.extend(matching.map(|&(_, address)| address));
    }
    if chosen.is_empty() && !filter.is_empty() {
        let known: Vec<_> = present.iter().map(|(name, ip)| format!("{name} ({ip})")).collect();
        let (filter, known) = (filter.join(","), known.join(", "));
        return Err(invalid(format!("no interface matches {filter:?}; this host has {known}")));
    }
    chosen.sort_by_key(IpAddr::is_ipv6);
    let mut offered = Vec::new();
    for address in chosen {
        let link_local = matches!(address, IpAddr::V6(v6) if v6.is_unicast_link_local());
        if !address.is_loopback() && !link_local && !offered.contains(&address) {
            offered.push(address);
        }
    }
    offered.truncate(MOST_ADDRESSES);
    Ok(offered)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(filter: &[&str]) -> io::Result<String> {
        let present = [
            ("lo", "127.0.1.1"),
            ("lo", "::1"),
            ("eth0", "2001:db8::5"),
            ("eth0", "fe80::1"),
            ("eth0", "192.0.2.5"),
            ("ib0", "198.51.100.5"),
        ];
        let filter: Vec<_> = filter.iter().map(|entry| entry.to_string()).collect();
        let chosen = select(&present.map(|(name, ip)| (name, ip.parse().unwrap())), &filter)?;
        Ok(chosen.iter().map(IpAddr::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn loopback_and_link_local_addresses_are_never_offered() {
        assert_eq!(offered(&[]).unwrap(), "192.0.2.5 198.51.100.5 2001:db8::5");
        assert_eq!(offered(&["lo"]).unwrap(), "");
    }

    #[test]
    fn names_and_networks_select_addresses() {
        assert_eq!(offered(&["eth0", "192.0.2.5"]).unwrap(), "192.0.2.5 2001:db8::5");
        assert_eq!(offered(&["198.51.100.0/24", "absent0"]).unwrap(), "198.51.100.5");
        assert_eq!(offered(&["2001:db8::/32"]).unwrap(), "2001:db8::5");
    }

    #[test]
    fn a_useless_filter_is_an_error_that_names_it() {
        let error = offered(&["eth9"]).unwrap_err().to_string();
        assert!(error.contains("eth9") && error.contains("ib0"), "{error}");
        assert!(offered(&["eth0", "10.0.0.0/33"]).unwrap_err().to_string().contains("CIDR"));
    }
}
