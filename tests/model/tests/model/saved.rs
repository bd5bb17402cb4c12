//! The traces in `traces/`, each with the survivors that it must leave.

use std::fs;

use lma_model::{Setup, Trace, replay};

#[test]
fn saved_traces_leave_their_survivors_under_every_setup() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/traces")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "trace"));
    assert!(!paths.is_empty());
    for path in paths {
        let trace: Trace = fs::read_to_string(&path).unwrap().parse().unwrap();
        let expected = fs::read_to_string(path.with_extension("survivors")).unwrap();
        for setup in Setup::ALL {
            let context = format!("{} under {}", path.display(), setup.name);
            let outcome = replay(&trace, setup).unwrap_or_else(|error| panic!("{context} {error}"));
            let survivors = outcome.survivors.to_string();
            assert!(survivors.lines().eq(expected.lines()), "{context} leaves\n{survivors}");
        }
    }
}
