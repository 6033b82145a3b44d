//! The curves from which `--ridge auto` chose λ.

use kuva::prelude::{LinePlot, Plot, TickFormat};
use kuva::render::annotations::ReferenceLine;

use super::Recognition;
use crate::learn::ridge::units::MOST_SEARCHES;
use crate::learn::ridge::{ChosenRidge, CurvePoint};
use crate::report::{Cell, Figure, Panel, Section, Table, chart};

const CURVE: &str = chart::CATEGORIES[0];
const CHOICE: &str = chart::CATEGORIES[1];

/// Adds the figure, if λ was chosen.
pub fn add(section: &mut Section, results: Recognition) {
    let ridges = &results.evaluation.ridges;
    let names = &results.evaluation.fold_names;
    if !results.evaluation.chose_ridge() {
        return;
    }
    let mut numbers = Table::new("ridge", "", ["fold", "chosen ridge", "ridge", "error"]);
    for (name, chosen) in names.iter().zip(ridges) {
        for point in &chosen.curve {
            let values = [chosen.ridge, point.ridge, point.error].map(|x| Cell::fixed(x, 3));
            numbers.row([name.into()].into_iter().chain(values));
        }
    }
    let chosen = || ridges.iter().map(|chosen| chosen.ridge);
    let least = chosen().fold(f64::INFINITY, f64::min);
    let most = chosen().fold(0.0, f64::max);
    let choice = match ridges.len() {
        1 => format!("The choice was λ = {least}."),
        _ if least == most => format!("Every fold chose λ = {least}."),
        _ => format!("The folds chose from λ = {least} to {most}."),
    };
    let searches = &ridges[..ridges.len().min(MOST_SEARCHES)];
    let figure = Figure::new("ridge", "The choice of the ridge", vec![panel(searches)])
        .legend([("left-out training tokens", CURVE), ("chosen λ", CHOICE)])
        .numbers(numbers)
        .caption(format!(
            "How many training tokens are recognised when each is left out of the fit. A few folds \
             may share a search, which uses none of their tokens. {choice}"
        ))
        .reading("λ is taken from the curve's highest point. Where the curve is flat, the choice hardly matters.");
    section.figure(figure);
}

fn panel(ridges: &[ChosenRidge]) -> Panel {
    let points = || {
        ridges
            .iter()
            .flat_map(|chosen| &chosen.curve)
            .filter(|point| point.error.is_finite())
    };
    let range = |values: Vec<f64>| {
        values
            .into_iter()
            .fold((f64::MAX, f64::MIN), |(low, high), x| {
                (low.min(x), high.max(x))
            })
    };
    let accuracy = |point: &CurvePoint| 100.0 * (1.0 - point.error);
    let (low, high) = range(points().map(accuracy).collect());
    let high = high.max(low + 1.0);
    let tried = points()
        .map(|point| point.ridge)
        .chain(ridges.iter().map(|chosen| chosen.ridge));
    let (left, right) = range(tried.map(f64::log10).collect());
    let line = |chosen: &ChosenRidge| {
        let points = chosen
            .curve
            .iter()
            .map(|point| (point.ridge.log10(), accuracy(point)));
        LinePlot::new()
            .with_data(points)
            .with_color(CURVE)
            .with_stroke_width(1.0)
            .into()
    };
    let plots: Vec<Plot> = ridges.iter().map(line).collect();
    let margin = 0.05 * (high - low);
    let power = |exponent: f64| {
        if exponent.abs() < 4.5 {
            format!(
                "{:.*}",
                (-exponent).max(0.0) as usize,
                10_f64.powf(exponent)
            )
        } else {
            format!("1e{exponent:.0}")
        }
    };
    let mut layout = chart::layout(&plots, "λ", "accuracy (%)")
        .with_x_axis_min((left - 0.1).floor())
        .with_x_axis_max((right + 0.1).ceil())
        .with_x_tick_step(chart::tick_step(right - left + 2.0, 1.0))
        .with_x_tick_format(TickFormat::Custom(std::sync::Arc::new(power)))
        .with_y_axis_min((low - margin).max(0.0))
        .with_y_axis_max(high + margin);
    for chosen in ridges {
        layout = layout
            .with_reference_line(ReferenceLine::vertical(chosen.ridge.log10()).with_color(CHOICE));
    }
    Panel::new(plots, layout)
}
