//! The split layout against the normal one, over a grid of types and heaps. See `docs/split.md`.
//!
//! `cargo bench -p lma-benches --bench split` writes the tables and the plot in `docs/figures`.
//! With a filter, such as `-- 'L2.*Mark'`, it only prints criterion's results.

mod cell;
mod grid;
mod node;
mod oracle;
mod plot;
mod ratios;
mod table;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use cell::{Row, Setting, Shape};
use grid::{SWEEPS, VARIATIONS};
use ratios::Sampler;

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let sampler = &mut Sampler::from_args();
    let sweeps = SWEEPS
        .map(|(setting, shapes)| measure(shapes.iter().map(|&shape| (setting, shape)), sampler));
    let variations = measure(VARIATIONS, sampler);
    let (Some(sweeps), Some(variations)) =
        (sweeps.into_iter().collect::<Option<Vec<_>>>(), variations)
    else {
        return Ok(());
    };

    let figures = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs").join("figures");
    let rows: Vec<_> = sweeps.iter().flatten().chain(&variations).collect();
    fs::create_dir_all(&figures)?;
    fs::write(figures.join("split.md"), table::markdown(&rows))?;
    fs::write(figures.join("split.svg"), plot::svg(&sweeps)?)?;
    println!("Wrote split.md and split.svg in {}.", figures.display());
    Ok(())
}

/// Runs all that the filter lets through, and gives the rows only if that was everything.
fn measure(
    cells: impl IntoIterator<Item = (Setting, Shape)>,
    sampler: &mut Sampler,
) -> Option<Vec<Row>> {
    let rows = cells.into_iter().map(|(setting, shape)| shape.measure(setting, sampler));
    Vec::from_iter(rows).into_iter().collect()
}
