//! The introductory example compiles and passes in a crate whose only dependency is `lma-gc`.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_example_runs_in_a_crate_of_its_own() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let project = scratch.join("outside");
    let manifest = format!(
        r#"
        package = {{ name = "outside", edition = "2024" }}
        dependencies.lma-gc.path = {:?}
        profile.dev.debug = "line-tables-only"
        [workspace]
        "#,
        workspace.join("lma-gc"),
    );
    let main =
        format!("#![forbid(unsafe_code)]\nfn main() {{\n{}}}\n", include_str!("example.rs.in"));
    fs::create_dir_all(project.join("src")).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::write(project.join("src/main.rs"), main).unwrap();
    // With the same versions, profile and target directory, few dependencies are built again.
    fs::copy(workspace.join("Cargo.lock"), project.join("Cargo.lock")).unwrap();

    let output = Command::new(env!("CARGO"))
        .args(["run", "--offline", "--target-dir"])
        .arg(scratch.parent().unwrap())
        .current_dir(project)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
