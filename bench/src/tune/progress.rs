//! A progress bar that passes through a launcher.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};

/// A rank's stderr is a pipe that the launcher forwards by the line, often into a log. So each
/// state of the bar is a line of its own, with no cursor movement.
#[derive(Debug)]
struct Lines;

impl TermLike for Lines {
    fn width(&self) -> u16 {
        120
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        match text.trim() {
            "" => Ok(()),
            text => writeln!(io::stderr(), "{text}"),
        }
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.write_line(text)
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }
}

/// A bar that counts sizes.
pub fn bar(sizes: usize, shown: bool) -> ProgressBar {
    let target = match shown {
        true => ProgressDrawTarget::term_like(Box::new(Lines)),
        false => ProgressDrawTarget::hidden(),
    };
    let style =
        ProgressStyle::with_template("tuning [{bar:33}] {pos}/{len} sizes, {elapsed} {msg}");
    let bar = ProgressBar::with_draw_target(Some(sizes as u64), target)
        .with_style(style.expect("the template is valid").progress_chars("=> "));
    bar.tick();
    bar
}
