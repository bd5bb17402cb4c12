//! Runs the C and C++ compilers.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

const STRICT: [&str; 7] =
    ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wundef", "-Wshadow", "-Wcast-qual"];

/// A directory of C sources.
pub struct Project {
    directory: PathBuf,
    includes: &'static [&'static str],
}

impl Project {
    /// Tests run in parallel, so each needs a `name` of its own.
    pub fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lma-layout").join(name);
        fs::create_dir_all(&directory).unwrap();
        for (file, text) in files {
            fs::write(directory.join(file), text).unwrap();
        }
        Self { directory, includes: &["include", "../lma-gc/include", "../tests/c"] }
    }

    /// Takes all of lma's headers off the compiler's path.
    pub fn alone(self) -> Self {
        Self { includes: &[], ..self }
    }

    /// Runs the C compiler.
    pub fn cc(&self, arguments: &[&str]) -> Output {
        self.compile("CC", "cc", &["-std=c11", "-x", "c"], arguments)
    }

    /// Compiles `main.c` as C and as C++ without linking, so it may call the collector.
    pub fn check(&self) {
        let build = ["-O2", "-c", "main.c"];
        succeed(self.cc(&build));
        succeed(self.cxx(&build));
    }

    /// The optimised assembly of `main.c`, without directives, comments and the numbers of labels.
    pub fn instructions(&self) -> Vec<String> {
        let assembly = succeed(self.cc(&["-O2", "-S", "main.c", "-o", "-"]));
        let lines = assembly.lines().map(str::trim).filter(|line| !line.starts_with(['.', '#']));
        lines.map(|line| line.split(".L").next().unwrap_or(line).into()).collect()
    }

    /// Builds and runs `main.c` as C and as C++, and gives what both print.
    pub fn run(&self) -> String {
        let build = ["-O2", "main.c", "-o", "main"];
        let run = || succeed(Command::new(self.directory.join("main")).output().unwrap());
        succeed(self.cc(&build));
        let printed = run();
        succeed(self.cxx(&build));
        assert_eq!(run(), printed, "C++ and C disagree");
        printed
    }

    fn cxx(&self, arguments: &[&str]) -> Output {
        self.compile("CXX", "c++", &["-std=c++11", "-x", "c++"], arguments)
    }

    fn compile(&self, variable: &str, default: &str, language: &[&str], rest: &[&str]) -> Output {
        let compiler = env::var(variable).unwrap_or_else(|_| default.into());
        let mut command = Command::new(&compiler);
        command.current_dir(&self.directory).args(STRICT).args(language).args(rest);
        for include in self.includes {
            command.arg("-I").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(include));
        }
        command.output().unwrap_or_else(|error| panic!("cannot run `{compiler}`: {error}"))
    }
}

/// What a command printed, which must have succeeded.
#[track_caller]
pub fn succeed(output: Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Runs `body` as a `main` that sees `header`, the walker and `CHECK(condition)`.
pub fn run_main(name: &str, header: &str, body: &str) -> String {
    let main = format!(
        r#"#include <stdio.h>
#include "types.h"
#include "walk_tables.h"
#define CHECK(c) if (!(c)) {{ fprintf(stderr, "failed: %s\n", #c); return 1; }}
int main(void)
{{
{body}
    return 0;
}}
"#
    );
    Project::new(name, &[("types.h", header), ("main.c", &main)]).run()
}
