//! The hardware, the toolchain and the command behind the figures.

use std::process::Command;
use std::{env, fs, thread};

/// What cannot be found out is left out.
pub fn description() -> String {
    let hardware = [
        field("/proc/cpuinfo", "model name"),
        thread::available_parallelism().ok().map(|cores| format!("{cores} cores")),
        field("/sys/devices/system/cpu/cpu0/cache/index3/size", "")
            .map(|size| format!("{size} of L3 cache")),
        field("/proc/meminfo", "MemTotal").and_then(|size| {
            let kib: f64 = size.strip_suffix(" kB")?.parse().ok()?;
            Some(format!("{:.0} GiB of memory", kib / f64::from(1 << 20)))
        }),
    ];
    let software = [
        first_line("uname", &["-sm"]),
        first_line("rustc", &["--version"]),
        first_line("cc", &["--version"]),
    ];
    let [hardware, software] = [&hardware[..], &software]
        .map(|facts| facts.iter().flatten().cloned().collect::<Vec<_>>().join(", "));
    let arguments: String = env::args().skip(1).map(|argument| format!(" {argument}")).collect();
    format!("{hardware}.\n{software}.\n`cargo run --release --{arguments}`, in `benches/peers`.")
}

/// The rest of the file's first line that starts with `name`.
fn field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
    Some(rest.trim_matches([':', ' ', '\t']).into())
}

fn first_line(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.lines().next()?.into())
}
