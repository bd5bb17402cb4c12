//! Reads resident memory, and prints figures beside their targets.

use std::fs;

pub const KIB: f64 = 1024.0;
pub const MIB: f64 = KIB * KIB;

pub fn heading(title: &str) {
    println!("{title:<52}{:>14}{:>16}", "measured", "target");
}

/// Prints a figure, and whether it is below its target if it has one.
pub fn report(what: &str, measured: f64, unit: &str, target: Option<f64>) {
    let verdict = target.map_or_else(String::new, |target| {
        let outcome = if measured < target { "met" } else { "MISSED" };
        format!("{:>16}  {outcome}", format!("< {target} {unit:<3}"))
    });
    println!("{}", format!("{what:<52}{measured:>10.2} {unit:<3}{verdict}").trim_end());
}

/// The process's resident bytes, without its code.
pub fn resident() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("this benchmark needs Linux");
    let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    field.and_then(|kib| kib.trim().parse::<f64>().ok()).expect("the status has `RssAnon`") * KIB
}
