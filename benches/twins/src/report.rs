//! The whole comparison of one struct, as a table.

use crate::{Cost, Graph, Order, Specimen, Stopwatch, Task};

const TURNS: usize = 11;

/// Times every [`Task`] on graphs of `objects` objects in both orders, and gives a Markdown table.
///
/// # Panics
///
/// As [`Graph::new`] and [`Stopwatch::turn`] do, or unless only the second type is split.
pub fn compare<Normal: Specimen, Split: Specimen>(objects: usize) -> String {
    assert!(
        !Normal::DESCRIPTOR.is_split() && Split::DESCRIPTOR.is_split(),
        "`compare` takes the normal type first and the split one second"
    );
    let mut table = String::from(
        "| Order      | Per object     |    Normal |     Split | Split / normal |\n\
         |------------|----------------|----------:|----------:|---------------:|\n",
    );
    for order in [Order::Sequential, Order::Shuffled] {
        let mut row = |what: &str, Cost { normal, split, ratio }, unit: f64| {
            let order = format!("{order:?}");
            let [normal, split] = [normal, split].map(|all| all * unit / objects as f64);
            table += &format!(
                "| {order:<10} | {what:<14} | {normal:>9.1} | {split:>9.1} | {ratio:>14.2} |\n"
            );
        };
        let mut normal = Graph::<Normal>::new(objects, order);
        let mut split = Graph::<Split>::new(objects, order);
        let mut stopwatch = Stopwatch::new(normal.bytes());
        for task in Task::ALL {
            let turns = [(); TURNS]
                .map(|()| stopwatch.turn(&mut || normal.run(task), &mut || split.run(task)));
            row(&format!("{task:?}, ns"), Cost::median(&turns), 1e9);
        }
        row("Memory, bytes", Cost::new(normal.bytes() as f64, split.bytes() as f64), 1.0);
    }
    if cfg!(debug_assertions) {
        table += "\nThese times are of a debug build. Use `--release`.\n";
    }
    table
}
