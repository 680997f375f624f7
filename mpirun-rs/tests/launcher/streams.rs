//! Standard input, output and error.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
};

use rustix::{
    pty,
    termios::{Winsize, tcsetwinsize},
};

use crate::{
    failures::all_die,
    harness::{Launcher, Scratch, job, wait_until},
};

/// Three megabytes of every byte value.
pub fn noise() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| random.u8(..)).take(3_000_000).collect()
}

/// The keyboard of a new terminal, and the terminal.
fn terminal() -> (File, File) {
    let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC;
    let keyboard = pty::openpt(flags).unwrap();
    pty::unlockpt(&keyboard).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    (keyboard.into(), terminal.into())
}

#[test]
fn long_lines_of_many_ranks_stay_whole_and_in_order() {
    let script =
        r#"line=$(printf "$rank%.0s" {1..9000}); for i in {100..199}; do echo $i $line; done"#;
    let run = job("-n 4 --tag-output", script);
    assert_eq!(run.lines().len(), 400);
    for rank in 0..4 {
        let own = run.stdout.lines().filter(|line| line.starts_with(&format!("[{rank}]")));
        let expected =
            (100..200).map(|i| format!("[{rank}] {i} {}", rank.to_string().repeat(9000)));
        assert!(own.eq(expected), "rank {rank}");
    }
}

#[test]
fn a_prompt_shows_without_a_newline() {
    let scratch = Scratch::new();
    let running = scratch.job("-n 1", "printf 'name? '; await answer; echo ok; echo e >&2").start();
    wait_until("the prompt shows", || (running.stdout() == "name? ").then_some(()));
    scratch.write("answer", "");
    let run = running.finish();
    assert_eq!((&*run.stdout, &*run.stderr), ("name? ok\n", "e\n"));
}

#[test]
fn input_reaches_one_rank_and_comes_back_byte_for_byte() {
    let scratch = Scratch::new();
    scratch.write("in", noise());
    let run = scratch.shell("cat in | $MPIRUN -n 3 cat | cmp - in && echo same").run();
    assert_eq!(run.lines(), ["same"]);
    let count = |flag| format!("$MPIRUN -n 2 --tag-output --stdin {flag} wc -c < in");
    assert_eq!(scratch.shell(&count("1")).run().lines(), ["[0] 0", "[1] 3000000"]);
    assert_eq!(scratch.shell(&count("none")).run().lines(), ["[0] 0", "[1] 0"]);
}

#[test]
fn typing_reaches_rank_0_and_a_wrapped_rank_gets_the_terminal_itself() {
    for (flags, expected) in [("-n 2", "0 hello"), ("-n 2 --wrap 1=env", "1 hello at a terminal")] {
        let (scratch, (mut keyboard, terminal)) = (Scratch::new(), terminal());
        let script = "read word || exit 0; echo $rank $word $([ -t 0 ] && echo at a terminal)";
        let running = scratch.job(flags, script).stdin(terminal).start();
        keyboard.write_all(b"hello\n").unwrap();
        assert_eq!(running.finish().lines(), [expected]);
    }
}

#[test]
fn an_output_directory_gets_two_files_for_each_rank() {
    let scratch = Scratch::new();
    scratch.write("logs/1.err", "from an earlier job");
    let run =
        scratch.job("-n 2 --output-dir logs", "printf out$rank; [ $rank = 1 ] || echo e >&2").run();
    assert!(run.lines().is_empty());
    let files =
        ["0.out", "0.err", "1.out", "1.err"].map(|name| scratch.read(&format!("logs/{name}")));
    assert_eq!(files, ["out0", "e\n", "out1", ""]);
}

#[test]
fn output_that_cannot_be_written_ends_the_job() {
    let scratch = Scratch::new();
    scratch.shell("set -o pipefail; $MPIRUN -n 2 yes | head -1").run().fails(141, &["Broken pipe"]);
    scratch.shell("$MPIRUN -n 1 echo x > /dev/full").run().fails(1, &["No space left"]);
}

#[test]
fn a_reader_that_is_stuck_holds_ranks_back_but_not_their_end() {
    let scratch = Scratch::new();
    let script = "$MPIRUN -n 2 sh -c '[ $RANKWISE_RANK = 1 ] && echo $$ > rank && exec yes
                  until [ -s rank ]; do sleep 0.05; done; sleep 1; exit 8' |
                  { until [ -e go ]; do sleep 0.05; done; wc -c; }";
    let running = scratch.shell(script).start();
    all_die(&[scratch.pid("rank")]);
    scratch.write("go", "");
    let run = running.finish();
    assert!(run.lines()[0].parse::<usize>().unwrap() < 2 << 20, "{run:#?}");
    assert!(run.stderr.contains("status 8"), "{run:#?}");
}

/// Prints through C's stdio, which buffers a pipe, and is killed before it can flush.
const PRINT_AND_CRASH: &str = r#"
    mkfifo lines-$rank
    sed p < lines-$rank &
    exec 3> lines-$rank
    echo marker $rank >&3
    await crash
    kill -KILL $! $$
"#;

#[test]
fn a_line_in_a_stdio_buffer_shows_when_printed_and_outlasts_a_crash() {
    for flags in ["-n 2", "--ssh 'sh ssh' -H a,b"] {
        let scratch = Scratch::new();
        let running = scratch.job(flags, PRINT_AND_CRASH).start();
        wait_until("all lines show", || (running.stdout().lines().count() == 4).then_some(()));
        scratch.write("crash", "");
        let run = running.finish();
        run.fails(137, &["SIGKILL"]);
        assert_eq!(
            ["marker 0\n", "marker 1\n"].map(|line| run.stdout.matches(line).count()),
            [2, 2]
        );
    }
}

#[test]
fn the_terminal_passes_every_byte_unchanged_up_to_a_crash() {
    let scratch = Scratch::new();
    scratch.write("in", noise());
    let script = "$MPIRUN -n 1 sh -c 'test -t 1 && cat in; kill -KILL $$' | cmp - in && echo same";
    assert_eq!(scratch.shell(script).run().lines(), ["same"]);
}

#[test]
fn ranks_get_a_dumb_terminal_unless_a_terminal_shows_their_output() {
    let script = "echo $TERM $(stty size <&3)";
    let command = |flags| format!("TERM=xterm $MPIRUN -n 1 {flags} sh -c 'exec 3>&1; {script}'");
    assert_eq!(Scratch::new().shell(&command("")).run().lines(), ["dumb 24 80"]);
    assert_eq!(Scratch::new().shell(&command("-x TERM")).run().lines(), ["xterm 24 80"]);

    let (scratch, (screen, terminal)) = (Scratch::new(), terminal());
    let size = Winsize { ws_row: 50, ws_col: 132, ws_xpixel: 0, ws_ypixel: 0 };
    tcsetwinsize(&terminal, size).unwrap();
    let run = scratch.shell(&(command("--stdin none") + " >&0")).stdin(terminal).run();
    assert_eq!(run.status, Some(0));
    assert_eq!(BufReader::new(screen).lines().next().unwrap().unwrap(), "xterm 50 132");
}

#[test]
fn pipe_stdout_gives_ranks_a_pipe() {
    let run = job("-n 1 --pipe-stdout", "test -p /dev/stdout && echo pipe$PYTHONUNBUFFERED");
    assert_eq!(run.lines(), ["pipe"]);
}

#[test]
fn a_reader_that_pauses_breaks_no_line() {
    let script = r#"$MPIRUN -n 24 sh -c 'yes $(printf "%0999d" $RANKWISE_RANK) | head -300' |
                    { sleep 3; sort | uniq -c | awk '{ print $1, length($2) }'; }"#;
    assert_eq!(Scratch::new().shell(script).run().lines(), ["300 999"; 24]);
}

#[test]
fn a_rank_with_no_terminal_is_asked_to_flush_each_line() {
    let script = "test -t 1 || echo $RANKWISE_RANK $RANKWISE_LINE_BUFFERED $PYTHONUNBUFFERED";
    let run = Scratch::new().mpirun("-n 1025 sh -c").arg(script).run();
    assert!(run.lines().contains(&"1024 1 1"), "{run:#?}");
}
