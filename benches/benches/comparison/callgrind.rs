//! Counts instructions, by running this program once more under Callgrind.

use std::hint::black_box;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

const FLAG: &str = "--count-instructions";

/// Whether this is the run under Callgrind, which must [`count`] each routine in turn.
pub fn is_counting() -> bool {
    env::args().any(|argument| argument == FLAG)
}

pub fn count(routine: &mut dyn FnMut() -> u64) {
    black_box(routine());
    counted_routine(black_box(routine));
}

/// Callgrind finds this by name, and writes a numbered file each time that it returns.
#[inline(never)]
#[unsafe(no_mangle)]
fn counted_routine(routine: &mut dyn FnMut() -> u64) {
    black_box(routine());
}

/// The instructions of each of that many routines, or `None` if Valgrind is not installed.
pub fn counts(routines: usize) -> Option<Vec<f64>> {
    let stem = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("callgrind.{}", process::id()));
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind"])
        .args(["--toggle-collect=counted_routine", "--dump-after=counted_routine"])
        .arg(format!("--callgrind-out-file={}", stem.display()))
        .arg(env::current_exe().expect("the program has a path"))
        .arg(FLAG)
        .status();
    match status {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        status => assert!(status.expect("cannot run Valgrind").success(), "Callgrind failed"),
    }
    take(&stem);
    let total = |number: usize| {
        let dump = take(&stem.with_added_extension(number.to_string()));
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")?.parse().ok());
        total.expect("a dump has a total")
    };
    Some((1..=routines).map(total).collect())
}

fn take(path: &Path) -> String {
    let text = fs::read_to_string(path).and_then(|text| fs::remove_file(path).map(|()| text));
    text.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
