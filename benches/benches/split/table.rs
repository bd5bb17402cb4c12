//! The results as Markdown tables.

use lma_twins::{Cost, Task};

use crate::cell::{Row, Shape};

/// A table of ratios, and one of the costs that they are relative to.
pub fn markdown(rows: &[&Row]) -> String {
    let ratios = table(rows, |cost, _| format!("{:.2}", cost.ratio));
    let costs = table(rows, |cost, scale| format!("{:.1}", cost.normal * scale));
    format!(
        "# Split against normal layout\n\n\
         Written by `cargo bench -p lma-benches --bench split`. \
         [The method](../split.md#method) explains the columns.\n\n\
         ## Split over normal\n\nBelow 1, split wins.\n\n{ratios}\n\
         ## The normal layout\n\nNanoseconds per object, and for Memory bytes.\n\n{costs}"
    )
}

/// `figure` is given a cost, and the factor that makes it nanoseconds or bytes per object.
fn table(rows: &[&Row], figure: impl Fn(Cost, f64) -> String) -> String {
    let tasks: String = Task::ALL.map(|task| format!(" {task:?} |")).concat();
    let mut table = format!(
        "| Heap | Scanner | Objects | Links | Payload bytes | Bytes read |{tasks} Memory |\n\
         |---|---|--:|--:|--:|--:|{}--:|\n",
        "--:|".repeat(Task::ALL.len())
    );
    for Row { shape, setting, objects, tasks, memory } in rows {
        let Shape { scanner, links, payload_bytes, read_bytes, .. } = shape;
        let share = (*objects as f64).recip();
        let times = Vec::from_iter(tasks.iter().map(|&time| figure(time, 1e9 * share)));
        table += &format!(
            "| {} | {scanner:?} | {objects} | {links} | {payload_bytes} | {read_bytes} | {} | {} |\n",
            setting.name,
            times.join(" | "),
            figure(*memory, share),
        );
    }
    table
}
