//! Markdown tables.

/// Prints the rows under their header. The first `labels` columns hold text, and the rest figures.
pub fn print_table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    labels: usize,
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) {
    let rule = std::array::from_fn(|column| if column < labels { "---" } else { "--:" });
    let rows: Vec<_> =
        [header, rule].map(|row| row.map(String::from)).into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
    println!();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            if column < labels { print!("| {cell:<width$} ") } else { print!("| {cell:>width$} ") }
        }
        println!("|");
    }
}

/// Whether a target was met.
pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
