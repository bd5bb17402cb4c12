//! The results as an SVG plot of ratio against payload. It has a white ground of its own, so it
//! reads the same on a dark page.

use std::error::Error;

use lma_twins::Task;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::cell::{Row, Scanner};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const SIZE: (u32, u32) = (840, 640);
const TITLE: &str = "Split time over normal time, with 2 links (below 1, split wins)";
const FONT: &str = "sans-serif";
const DASH: u32 = 8;
const GAP: u32 = 5;

/// One for each kind of heap, from Okabe and Ito's palette for the colour-blind.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 158, 115), RGBColor(204, 121, 167), RGBColor(213, 94, 0), RGBColor(0, 114, 178)];

/// Those in the first row run the scanner.
const PANELS: [(Task, &str); 6] = [
    (Task::Mark, "Marking"),
    (Task::Allocate, "Allocation"),
    (Task::Total, "Total"),
    (Task::Edges, "Edges only"),
    (Task::Payload, "Payload only"),
    (Task::Both, "Edges and payload"),
];
const COLUMNS: usize = 3;

struct Line<'a> {
    rows: &'a [Row],
    style: ShapeStyle,
    is_oracle: bool,
}

/// Draws a line for each sweep. The first one's payloads make the axis; others are rounded up.
pub fn svg(sweeps: &[Vec<Row>]) -> Result<String, Box<dyn Error>> {
    let lines = Vec::from_iter(sweeps.iter().map(|rows| {
        let first_in_heap = sweeps.iter().take_while(|it| it[0].setting != rows[0].setting).count();
        let style = COLOURS[first_in_heap].stroke_width(2);
        Line { rows, style, is_oracle: rows[0].shape.scanner == Scanner::Oracle }
    }));
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        page.fill(&WHITE)?;
        let (top, rest) =
            page.margin(10, 10, 10, 10).titled(TITLE, (FONT, 19))?.split_vertically(36);
        legend(&top, &lines)?;
        let areas = rest.split_evenly((PANELS.len() / COLUMNS, COLUMNS));
        for (index, (area, (task, title))) in areas.iter().zip(PANELS).enumerate() {
            let shown = lines.iter().filter(|line| index < COLUMNS || !line.is_oracle);
            panel(area, &Vec::from_iter(shown), task, title)?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn legend(area: &Area<'_>, lines: &[Line<'_>]) -> Drawn {
    let key = |x| [(x, 16), (x + 34, 16)];
    let label = |text, x| area.draw_text(text, &(FONT, 15).into(), (x + 40, 10));
    let mut x = 30;
    for line in lines.iter().filter(|line| !line.is_oracle) {
        area.draw(&PathElement::new(key(x), line.style))?;
        label(line.rows[0].setting.name, x)?;
        x += 160;
    }
    area.draw(&DashedPathElement::new(key(x), DASH, GAP, BLACK.stroke_width(2)))?;
    Ok(label("With the oracle", x)?)
}

/// The vertical axis counts doublings and is even about 1, so a loss looks as large as a gain.
fn panel(area: &Area<'_>, lines: &[&Line<'_>], task: Task, title: &str) -> Drawn {
    let payloads = Vec::from_iter(lines[0].rows.iter().map(|row| row.shape.payload_bytes));
    let point = |row: &Row| {
        let x = payloads.partition_point(|&bytes| bytes < row.shape.payload_bytes);
        (x as f64, row.tasks[task as usize].ratio.log2())
    };
    let rows = lines.iter().flat_map(|line| line.rows);
    let reach = rows.map(|row| point(row).1.abs().ceil()).fold(1.0, f64::max);
    let last = (payloads.len() - 1) as f64;

    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 16, FontStyle::Bold))
        .margin(8)
        .margin_right(14)
        .x_label_area_size(42)
        .y_label_area_size(40)
        .build_cartesian_2d(0.0..last, -reach..reach)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style((FONT, 15))
        .x_desc("Bytes of payload")
        .x_labels(payloads.len())
        .x_label_formatter(&|&x| match payloads[x as usize] {
            bytes @ ..1024 => bytes.to_string(),
            bytes => format!("{}K", bytes / 1024),
        })
        .y_labels(5)
        .y_label_formatter(&|&y| format!("{:.2}", y.exp2()))
        .draw()?;
    chart.draw_series(LineSeries::new([(0.0, 0.0), (last, 0.0)], BLACK))?;
    for line in lines {
        let points = line.rows.iter().map(point);
        if line.is_oracle {
            chart.draw_series(DashedLineSeries::new(points, DASH, GAP, line.style))?;
        } else {
            chart.draw_series(LineSeries::new(points, line.style))?;
        }
    }
    Ok(())
}
