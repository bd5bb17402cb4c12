//! Throwaway packages, and the time that cargo spends on them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// A package with one dependency, outside the workspace.
pub struct Package(PathBuf);

impl Package {
    /// `lock` is a lock file, relative to `benches`, whose versions the package takes.
    pub fn new(name: &str, dependency: &str, lock: &str) -> io::Result<Self> {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scratch").join(name);
        let package = format!("package = {{ name = '{name}', edition = '2024' }}");
        let manifest = format!("{package}\n[workspace]\n[dependencies]\n{dependency}\n");
        fs::create_dir_all(directory.join("src"))?;
        fs::write(directory.join("Cargo.toml"), manifest)?;
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join(lock), directory.join("Cargo.lock"))?;
        Ok(Self(directory))
    }

    pub fn write(&self, file: &str, source: &str) -> io::Result<()> {
        fs::write(self.0.join(file), source)
    }

    /// Runs cargo, and gives its processor seconds, which other load on the machine affects less
    /// than it does the wall clock.
    pub fn cargo(&self, arguments: &[&str]) -> io::Result<f64> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).arg("--quiet").current_dir(&self.0);
        // A compiler cache or a shared target directory would do some of the work in advance.
        cargo.env("RUSTC_WRAPPER", "").env("CARGO_TARGET_DIR", "target");
        cargo.env("CARGO_INCREMENTAL", "0");
        let before = processor_seconds();
        let status = cargo.status()?;
        let failure = || io::Error::other(format!("{cargo:?} ended with {status}"));
        status.success().then(|| processor_seconds() - before).ok_or_else(failure)
    }
}

/// The user and system time of all the child processes that have ended.
fn processor_seconds() -> f64 {
    // SAFETY: `rusage` is plain numbers, and the call only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}
