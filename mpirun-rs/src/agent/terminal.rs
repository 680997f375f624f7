//! The pseudo-terminal that is a rank's standard output.
//!
//! C, Fortran and Python buffer whole blocks for a pipe, and lose them in a crash. For a terminal
//! they write each line at once.

use std::{io, os::fd::OwnedFd};

use rustix::{
    fs::{Mode, OFlags, open},
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, ptsname, unlockpt},
    termios::{OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize},
};

/// The most ranks of a host that get one. Linux has 4,096 for all users, logins included.
pub const MAX_TERMINALS: usize = 1024;

/// The agent's end and the rank's end of a terminal that passes every byte unchanged. It is not
/// the rank's controlling terminal, so it sends no signals.
pub fn open_terminal((rows, columns): (u16, u16)) -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let master = openpt(flags)?;
    unlockpt(&master)?;
    // Some sandboxes lack the ioctl.
    let slave = ioctl_tiocgptpeer(&master, flags)
        .or_else(|_| open(ptsname(&master, Vec::new())?, OFlags::from(flags), Mode::empty()))?;
    let mut attributes = tcgetattr(&slave)?;
    attributes.make_raw();
    tcsetattr(&slave, OptionalActions::Now, &attributes)?;
    tcsetwinsize(&slave, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?;
    Ok((master, slave))
}
