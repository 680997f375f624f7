//! The syntax of values. Each error quotes the text and shows a valid form.

use std::{ops::RangeInclusive, time::Duration};

use super::{Encryption, TransportChoice};

/// Keeps every deadline far from overflowing a clock.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// A number of bytes, with an optional `KiB`, `MiB` or `GiB`. `K` and `KB` also mean 1,024.
pub fn size(text: &str) -> Result<usize, String> {
    let invalid = || format!("{text:?} is not a size, such as 4096, 64KiB or 2MiB");
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return Err(invalid()),
    };
    let bytes = number.parse::<f64>().map_err(|_| invalid())? * f64::from(1 << shift);
    if bytes > (1u64 << 40) as f64 {
        return Err(format!("{text:?} is over the limit of 1024GiB"));
    }
    Ok(bytes as usize)
}

/// A time such as `500us`, `2ms` or `1h 30m`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| *time <= LONGEST)
        .ok_or_else(|| format!("{text:?} is not a time of up to ten years, such as 2ms, 30s or 5m"))
}

/// A [`duration`] that is not zero.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    match duration(text)? {
        Duration::ZERO => Err(format!("{text:?} must be more than zero")),
        time => Ok(time),
    }
}

pub(super) fn transport(text: &str) -> Result<TransportChoice, String> {
    match text.to_ascii_lowercase().as_str() {
        "auto" => Ok(TransportChoice::Auto),
        "shm" => Ok(TransportChoice::Shm),
        "tcp" => Ok(TransportChoice::Tcp),
        _ => Err(format!("{text:?} is not one of auto, shm and tcp")),
    }
}

pub(super) fn encryption(text: &str) -> Result<Encryption, String> {
    match switch(text) {
        Ok(true) => Ok(Encryption::BetweenHosts),
        Ok(false) => Ok(Encryption::Off),
        Err(_) if text.eq_ignore_ascii_case("always") => Ok(Encryption::Always),
        Err(_) => Err(format!("{text:?} is not one of on, off and always")),
    }
}

pub(super) fn switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "yes" | "true" => Ok(true),
        "0" | "off" | "no" | "false" => Ok(false),
        _ => Err(format!("{text:?} is neither on nor off")),
    }
}

pub(super) fn ports(text: &str) -> Result<RangeInclusive<u16>, String> {
    let (low, high) = text.split_once(['-', ':']).unwrap_or((text, text));
    match (low.trim().parse(), high.trim().parse()) {
        (Ok(low), Ok(high)) if 0 < low && low <= high => Ok(low..=high),
        _ => Err(format!("{text:?} is not a range of ports, such as 50000-50100")),
    }
}

pub(super) fn list(text: &str) -> Result<Vec<String>, String> {
    Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect())
}

pub(super) fn text(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}
