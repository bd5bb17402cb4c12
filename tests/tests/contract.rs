//! Keeps the manual true: the contract names real tests, and the examples of every page are run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const CONTROLS: u32 = 31;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(workspace().join(path)).unwrap()
}

/// The files with that extension in or below `directory`. All paths are from the workspace.
fn files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(workspace().join(directory)).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name(), directory.join(entry.file_name()));
        if entry.file_type().unwrap().is_dir() {
            if name != "target" && !name.to_string_lossy().starts_with('.') {
                found.extend(files(&path, extension));
            }
        } else if path.extension().is_some_and(|other| other == extension) {
            found.push(path);
        }
    }
    found
}

/// A row of the contract's table of controls.
struct Row {
    control: u32,
    status: String,
    note: String,
    tests: Vec<String>,
}

fn rows() -> Vec<Row> {
    let parse = |line: &str| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let ["", control, _subject, status, note, tests, ""] = cells[..] else { return None };
        let tests = tests.split(',').map(|test| test.trim().trim_matches('`').to_owned());
        Some(Row {
            control: control.parse().ok()?,
            status: status.to_owned(),
            note: note.to_owned(),
            tests: tests.filter(|test| !test.is_empty()).collect(),
        })
    };
    read("docs/contract.md").lines().filter_map(parse).collect()
}

/// A `#[test]` function, or a `TEST` in C.
struct Test {
    file: PathBuf,
    function: String,
}

impl Test {
    fn all() -> Vec<Self> {
        let mut tests = Vec::new();
        for file in files(Path::new(""), "rs") {
            for after_attribute in read(&file).split("#[test]").skip(1) {
                let signature = after_attribute.split_once("fn ");
                if let Some((function, _)) = signature.and_then(|(_, rest)| rest.split_once('(')) {
                    tests.push(Self { file: file.clone(), function: function.to_owned() });
                }
            }
        }
        for file in files(Path::new("tests/capi"), "c") {
            for after_macro in read(&file).split("\nTEST(").skip(1) {
                let (function, _) = after_macro.split_once(')').unwrap();
                tests.push(Self { file: file.clone(), function: function.to_owned() });
            }
        }
        tests
    }

    /// Whether `name` ends with the function, and starts with its file or one of its directories.
    fn is_named(&self, name: &str) -> bool {
        let segments: Vec<_> = name.split("::").collect();
        let [module, .., function] = segments[..] else { return false };
        function == self.function && self.file.with_extension("").iter().any(|part| part == module)
    }
}

#[test]
fn each_control_has_one_row() {
    let controls: Vec<_> = rows().iter().map(|row| row.control).collect();
    assert_eq!(controls, Vec::from_iter(1..=CONTROLS));
}

#[test]
fn each_status_has_its_evidence() {
    for Row { control, status, note, tests } in rows() {
        match status.as_str() {
            "Held" => assert!(!tests.is_empty(), "{control:03} is held by no test"),
            "Partly held" => assert!(!note.is_empty(), "{control:03} must say what is missing"),
            "Not built" => assert!(tests.is_empty(), "{control:03} is not built, yet has tests"),
            _ => panic!("{control:03} has the unknown status `{status}`"),
        }
    }
}

#[test]
fn each_named_test_exists() {
    let (tests, ui_cases) = (Test::all(), workspace().join("ui-tests/tests"));
    let exists = |name: &String| {
        tests.iter().any(|test| test.is_named(name))
            || ui_cases.join(name).with_extension("stderr").is_file()
    };
    let page = read("docs/contract.md");
    let effects =
        page.split('`').filter(|code| code.starts_with(char::is_lowercase) && code.contains("::"));
    let named = rows().into_iter().flat_map(|row| row.tests).chain(effects.map(String::from));
    let missing: BTreeSet<_> = named.filter(|name| !exists(name)).collect();
    assert!(missing.is_empty(), "docs/contract.md names tests that do not exist: {missing:#?}");
}

#[test]
fn each_page_is_run_as_a_doctest() {
    let wiring = read("tests/src/manual.rs");
    let wired: Vec<_> = wiring.split('"').map(Path::new).collect();
    let readme = Some(PathBuf::from("README.md")).filter(|path| workspace().join(path).exists());
    let mut pages = files(Path::new("docs"), "md");
    pages.extend(readme);
    // Benchmarks write the figures, which hold no code.
    pages.retain(|page| !wired.contains(&page.as_path()) && !page.starts_with("docs/figures"));
    assert!(pages.is_empty(), "add these pages to tests/src/manual.rs: {pages:?}");
}
