//! Turns the contests' results into Markdown and SVG files.

mod machine;
mod plots;
mod standard;
mod table;
mod targets;
mod wide;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use lma_peers::Group;

use crate::calls::Call;
use crate::contest::{Contest, FAR_BEHIND};
use crate::schedule::Schedule;
use crate::worker::Failure;

pub struct Report {
    directory: PathBuf,
}

impl Report {
    pub fn create(directory: PathBuf) -> Result<Self> {
        fs::create_dir_all(&directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        Ok(Self { directory })
    }

    /// Writes the files for which there are results, and prints the Markdown ones too.
    pub fn write(&self, contests: &[Contest], schedule: &Schedule) -> Result<()> {
        let (wide, rest): (Vec<_>, Vec<_>) = contests.iter().partition(|it| it.workload.is_wide());
        let (pauses, timed): (Vec<_>, Vec<_>) =
            rest.iter().partition(|it| it.workload.group() == Group::Pauses);
        if !rest.is_empty() {
            let mut sections = targets::sections(&rest);
            sections.extend(standard::sections(&timed));
            sections.extend(pauses.iter().map(|contest| standard::pauses(contest)));
            self.page("results.md", "lma and its peers", &rest, schedule, sections)?;
        }
        if !wide.is_empty() {
            self.page("wide.md", "The wide workloads", &wide, schedule, wide::sections(&wide))?;
        }

        let mut plotted = timed;
        plotted.retain(|contest| contest.workload.group() == Group::Standard);
        if !plotted.is_empty() {
            self.file("time.svg", &plots::bars("Seconds", &plotted, Contest::seconds)?)?;
            self.file("memory.svg", &plots::bars("Peak MiB", &plotted, Contest::peak_mib)?)?;
        }
        pauses.iter().try_for_each(|contest| self.file("pauses.svg", &plots::pauses(contest)?))
    }

    /// Writes and prints the table of the C functions' times.
    pub fn calls(&self, calls: &[Call]) -> Result<()> {
        let rows = calls.iter().map(|call| {
            let nanoseconds = table::number(call.nanoseconds);
            vec![format!("`{}`", call.function), call.case.clone(), nanoseconds]
        });
        let note = "Nanoseconds a call in real time, slowest first: the median of many rounds, \
                    each a loop over one function.\nThe heap has the default settings and one \
                    thread, and the caches are warm.";
        let times = table::section("Time", note, ["Function", "Case", "ns"], 2, rows);
        let page = format!("# The C functions\n\n{}\n\n{times}", machine::description());
        print!("\n{page}");
        self.file("calls.md", &page)
    }

    fn page(
        &self,
        file: &str,
        title: &str,
        contests: &[&Contest],
        schedule: &Schedule,
        sections: Vec<String>,
    ) -> Result<()> {
        let rounds = contests.iter().map(|contest| contest.rounds).max().unwrap_or(0);
        let clock = if schedule.cpu_time { "processor time unless parallel" } else { "real time" };
        let mut entries = contests.iter().flat_map(|contest| &contest.entries);
        let caveat = if entries.any(|entry| matches!(entry.runs, Err(Failure::Missing))) {
            "**Boehm is missing**, so the targets leave it out. It needs `libgc-dev`.\n\n"
        } else {
            ""
        };
        let page = format!(
            "# {title}\n\n{}\n\n\
             Figures are medians of interleaved runs, at most {rounds} of each, in {clock}. \
             All checksums agree.\n\
             A peer marked {} took over {FAR_BEHIND} times as long as the fastest one in its first \
             run, and had no more.\n\
             A run is out of time after {} seconds, set-up included.\n\n{caveat}{}",
            machine::description(),
            table::ONE_RUN,
            schedule.time_limit,
            sections.join("\n"),
        );
        print!("\n{page}");
        self.file(file, &page)
    }

    fn file(&self, name: &str, contents: &str) -> Result<()> {
        let path = self.directory.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Wrote {}", path.display());
        Ok(())
    }
}
