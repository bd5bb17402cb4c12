//! The SVG plots. They have a white ground of their own, so they read the same on a dark page.

use anyhow::Result;
use lma_peers::name;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::table::number;
use crate::collector::Collector::{self, *};
use crate::contest::Contest;

const WIDTH: u32 = 840;
const FONT: &str = "sans-serif";

/// One of each family, with a colour from Okabe and Ito's palette for the colour-blind.
const FAMILIES: [(Collector, RGBColor); 6] = [
    (Lma, RGBColor(213, 94, 0)),
    (Boehm, RGBColor(0, 114, 178)),
    (GcArena, RGBColor(0, 158, 115)),
    (BoaGc, RGBColor(204, 121, 167)),
    (Dumpster, RGBColor(86, 180, 233)),
    (SafeGc, RGBColor(110, 110, 110)),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Figure = fn(&Contest, Collector) -> Option<f64>;

fn svg(title: &str, height: u32, draw: impl FnOnce(Area<'_>) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        page.fill(&WHITE)?;
        draw(page.margin(10, 10, 10, 10).titled(title, (FONT, 19))?)?;
        page.present()?;
    }
    Ok(svg)
}

/// A panel for each contest, with a bar for lma and for the fastest form of each peer.
pub fn bars(unit: &str, contests: &[&Contest], figure: Figure) -> Result<String> {
    const COLUMNS: usize = 3;
    let rows = contests.len().div_ceil(COLUMNS);
    let title = format!("{unit}, each peer with its faster allocator (shorter is better)");
    svg(&title, 50 + 150 * rows as u32, |page| {
        let panels = page.split_evenly((rows, COLUMNS));
        contests.iter().zip(&panels).try_for_each(|(contest, area)| panel(area, contest, figure))
    })
}

fn panel(area: &Area<'_>, contest: &Contest, figure: Figure) -> Result<()> {
    const LEFT: i32 = 72;
    const LONGEST: f64 = 145.0;
    let text = |side| TextStyle::from((FONT, 15)).pos(Pos::new(side, VPos::Center));
    let bars = FAMILIES.map(|(member, colour)| {
        let is_kin = |it: Collector| it == member || it.is_peer() && it.family() == member.family();
        let value = contest.fastest(is_kin).and_then(|(fastest, _)| figure(contest, fastest));
        let failure = contest.entry(member).and_then(|entry| entry.runs.as_ref().err());
        (member.family(), colour, value, value.map(number).or(failure.map(ToString::to_string)))
    });
    let most = bars.iter().filter_map(|bar| bar.2).fold(0.0, f64::max);

    let heading = TextStyle::from((FONT, 16, FontStyle::Bold));
    area.draw_text(&name(contest.workload), &heading, (LEFT, 14))?;
    let mut y = 42;
    for (family, colour, value, label) in bars {
        let Some(label) = label else { continue };
        let end = LEFT + value.map_or(0.0, |value| (value / most * LONGEST).ceil()) as i32;
        area.draw_text(family, &text(HPos::Right), (LEFT - 6, y))?;
        area.draw(&Rectangle::new([(LEFT, y - 7), (end, y + 7)], colour.filled()))?;
        area.draw_text(&label, &text(HPos::Left), (end + 5, y))?;
        y += 18;
    }
    Ok(())
}

/// The time of a batch against its percentile, on an axis that counts nines.
pub fn pauses(contest: &Contest) -> Result<String> {
    const NINES: f64 = 4.0;
    const POINTS: u32 = 48;
    let curves = contest.entries.iter().filter_map(|entry| {
        let point = |nines: f64| Some((nines, entry.batch_ms(1.0 - 0.1_f64.powf(nines))?));
        let nines = (1..=POINTS).map(|point| NINES * f64::from(point) / f64::from(POINTS));
        Some((entry.collector, nines.map(point).collect::<Option<Vec<_>>>()?))
    });
    let curves: Vec<_> = curves.collect();
    let times = curves.iter().flat_map(|(_, points)| points).map(|&(_, ms)| ms);
    let (least, most) = (times.clone().fold(0.1, f64::min), times.fold(1.0, f64::max));

    svg("Milliseconds for 1,000 replacements in churn (lower is better)", 440, |page| {
        let (plot, legend) = page.split_horizontally(WIDTH - 220);
        let mut chart = ChartBuilder::on(&plot)
            .margin(10)
            .margin_right(30)
            .x_label_area_size(45)
            .y_label_area_size(45)
            .build_cartesian_2d(0.0..NINES, (least / 1.3..most * 1.3).log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_labels(NINES as usize + 1)
            .x_label_formatter(&|&nines| {
                let decimals = (nines as usize).saturating_sub(2);
                format!("{:.decimals$}%", 100.0 - 100.0 * 0.1_f64.powf(nines))
            })
            .y_label_formatter(&|&ms| (ms as f32).to_string())
            .x_desc("Percentile of the batches")
            .label_style((FONT, 15))
            .draw()?;

        for ((collector, points), y) in curves.into_iter().zip((30..).step_by(24)) {
            let family = FAMILIES.iter().find(|(member, _)| member.family() == collector.family());
            let width = if collector.is_peer() { 2 } else { 3 };
            let style = family.expect("each family has a colour").1.stroke_width(width);
            let key = [(0, y), (30, y)];
            // Dashes tell a variant from the usual form, which has the same colour.
            if collector.variant().is_some() {
                chart.draw_series(DashedLineSeries::new(points, 12, 6, style))?;
                legend.draw(&plotters::element::DashedPathElement::new(key, 12, 6, style))?;
            } else {
                chart.draw_series(LineSeries::new(points, style))?;
                legend.draw(&PathElement::new(key, style))?;
            }
            legend.draw_text(&name(collector), &(FONT, 15).into(), (38, y - 6))?;
        }
        Ok(())
    })
}
