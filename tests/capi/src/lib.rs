//! Builds the C libraries, and compiles C programs against them.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CC`, `CXX` | The compilers: `cc` and `c++` by default. |
//! | `CFLAGS` | Further flags, which come last. |
//! | `LMA_LINK=shared` | Link against the shared library, not the static one. |
//! | `LMA_LIBRARY_DIR` | Take the libraries from there, and do not build them. |

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Wshadow -Wcast-qual -Wundef -Werror";

/// The root of the repository.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The directory of that name for what a test writes. It lies in Cargo's target directory.
pub fn scratch(name: &str) -> PathBuf {
    // A test runs from `<target>/<profile>/deps`.
    let directory = env::current_exe().unwrap().ancestors().nth(3).unwrap().join("capi").join(name);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// The directory of `liblma_gc.a` and `liblma_gc.so`, which the first call builds.
pub fn libraries() -> &'static Path {
    static DIRECTORY: LazyLock<PathBuf> =
        LazyLock::new(|| env::var_os("LMA_LIBRARY_DIR").map_or_else(build_libraries, Into::into));
    &DIRECTORY
}

/// They keep their debug assertions, and are optimised as far as is quick.
fn build_libraries() -> PathBuf {
    let target = scratch("library");
    run(Command::new(env!("CARGO"))
        .args(["rustc", "--offline", "--package=lma-gc", "--features=capi"])
        .args(["--crate-type=staticlib,cdylib", "--config=profile.dev.opt-level=1"])
        .arg("--target-dir")
        .arg(&target)
        .current_dir(workspace()));
    target.join("debug")
}

/// Runs a command and gives its standard output. Panics with all of its output if it fails.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}

fn compiler(variable: &str, default: &str, language: &[&str]) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or(default.into()));
    command.args(language).args(["-O2", "-g", "-pthread"]).args(WARNINGS.split(' '));
    command.arg("-I").arg(workspace().join("lma-gc/include"));
    command.args(env::var("CFLAGS").unwrap_or_default().split_whitespace());
    command
}

/// The C11 compiler: strict, optimising, and with lma's headers on its path.
pub fn cc() -> Command {
    compiler("CC", "cc", &["-std=c11"])
}

/// The same for C++11.
pub fn cxx() -> Command {
    compiler("CXX", "c++", &["-std=c++11"])
}

/// A C program that is linked against lma.
pub struct Program(PathBuf);

impl Program {
    /// Builds a program from source files and further flags. No two tests may use one `name`.
    #[track_caller]
    pub fn build(name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self::build_with(cc(), name, arguments)
    }

    /// Does the same with another compiler.
    #[track_caller]
    pub fn build_with(
        mut compiler: Command,
        name: &str,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Self {
        let executable = scratch("programs").join(name);
        compiler.args(arguments).arg("-o").arg(&executable);
        if env::var_os("LMA_LINK").is_some_and(|link| link == "shared") {
            compiler
                .arg("-L")
                .arg(libraries())
                .args(["-llma_gc", "-Xlinker", "-rpath", "-Xlinker"]);
            compiler.arg(libraries());
        } else {
            compiler.arg(libraries().join("liblma_gc.a")).args(["-ldl", "-lm"]);
        }
        run(&mut compiler);
        Self(executable)
    }

    /// A command that starts the program, for [`run`].
    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }
}
