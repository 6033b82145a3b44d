//! Figure 1: the t-SNE map of shift vectors.

use kuva::prelude::{Plot, ScatterPlot};

use crate::analyses::shifts::{Map, Shifts};
use crate::base::format::counted;
use crate::meanings::paradigms::Pair;
use crate::meanings::{Paradigms, Terms};
use crate::report::{Cell, Figure, Panel, Section, Table, chart, on_number};

const OTHER: &str = "#cfcfcf";

/// Adds the map by class and, if several values stand against the base, again by value.
pub fn add(section: &mut Section, paradigms: &Paradigms, shifts: &Shifts) {
    let Some(map) = &shifts.map else {
        return section
            .supply("For Figure 1, the map of shift vectors, supply at least ten pairs.");
    };
    let inflection = &paradigms.inflection;
    let details = &shifts.details;
    let Terms {
        feature,
        base,
        inflected,
        ..
    } = inflection.terms();
    let class = |pair: Pair| pair.class.map_or("", |class| &paradigms.classes[class]);
    let sampled = if map.points.len() < details.pairs {
        "a random sample of "
    } else {
        ""
    };
    let names = details.classes.keys().map(String::as_str);
    let figure = coloured(
        ["shift-map", "Shift vectors by semantic class"],
        paradigms,
        map,
        names,
        class,
    )
    .numbered(1)
    .numbers(numbers(paradigms, map, class))
    .caption(format!(
        "A t-SNE map of the shifts from {base} to {inflected} of {sampled}{}, with the largest \
             classes in colour. Hover over a point for its words.",
        counted(map.points.len(), "pair")
    ))
    .reading(
        "Points that lie together have similar shifts, so patches of one colour mean that the \
             shift depends on class. The axes, and distances between far points, mean nothing.",
    )
    .paper(on_number(
        inflection,
        "Among 11,749 pairs, words for people, for communication and for animals formed clusters.",
    ));
    section.figure(figure);
    if inflection.has_several() {
        let title = format!("Shift vectors by {feature}");
        let names = details.values.keys().map(String::as_str);
        let figure = coloured(
            ["shift-map-by-value", &title],
            paradigms,
            map,
            names,
            |pair| &inflection.values[pair.value],
        );
        section.figure(figure.caption(format!(
            "The same map, with colours for the {feature} of the {inflected}."
        )));
    }
}

fn rounded(place: [f32; 2]) -> [f64; 2] {
    place.map(|value| (1000.0 * f64::from(value)).round() / 1000.0)
}

fn forms(paradigms: &Paradigms, pair: Pair) -> [&str; 2] {
    [pair.base, pair.inflected].map(|word| paradigms.words[word].word.as_str())
}

fn numbers<'a>(paradigms: &Paradigms, map: &Map, class: impl Fn(Pair) -> &'a str) -> Table {
    let inflection = &paradigms.inflection;
    let columns = [
        inflection.key("singular", "base"),
        inflection.key("plural", "inflected"),
        "class",
        "x",
        "y",
    ];
    let mut numbers = Table::new("shift-map", "", columns);
    for &(pair, place) in &map.points {
        let pair = paradigms.pairs[pair];
        let words = forms(paradigms, pair)
            .into_iter()
            .chain([class(pair)])
            .map(Cell::from);
        numbers.row(words.chain(rounded(place).map(|value| Cell::fixed(value, 3))));
    }
    numbers
}

/// The map, with a colour for each of the first `kinds` that `kind` gives the pairs.
fn coloured<'a>(
    [name, title]: [&str; 2],
    paradigms: &Paradigms,
    map: &Map,
    kinds: impl Iterator<Item = &'a str>,
    kind: impl Fn(Pair) -> &'a str,
) -> Figure {
    let mut legend: Vec<_> = kinds.zip(chart::CATEGORIES).collect();
    // The uncoloured points are drawn first, below the others.
    let mut layers = [Vec::new(), Vec::new()];
    for &(pair, place) in &map.points {
        let pair = paradigms.pairs[pair];
        let [base, inflected] = forms(paradigms, pair);
        let kind = kind(pair);
        let colour = legend
            .iter()
            .find(|entry| entry.0 == kind)
            .map(|entry| entry.1);
        let hover = format!(
            "{base} → {inflected}{}{kind}",
            if kind.is_empty() { "" } else { ", " }
        );
        let [x, y] = rounded(place);
        layers[usize::from(colour.is_some())].push(((x, y), colour.unwrap_or(OTHER), hover));
    }
    if !layers[0].is_empty() && !legend.is_empty() {
        legend.push(("other", OTHER));
    }
    let points = layers.concat();
    let panel = Panel::wide(|width| {
        let radius = (0.25 * width / (points.len() as f64).sqrt()).clamp(0.9, 4.0);
        let plot = ScatterPlot::new()
            .with_data(points.iter().map(|point| point.0))
            .with_colors(points.iter().map(|point| point.1))
            .with_size(radius)
            .with_tooltips()
            .with_tooltip_labels(points.iter().map(|point| &point.2));
        let plots: Vec<Plot> = vec![plot.into()];
        let layout = chart::layout(&plots, "t-SNE 1", "t-SNE 2").with_show_grid(false);
        Panel::new(plots, layout.with_width(width).with_height(0.95 * width))
    });
    Figure::new(name, title, vec![panel]).legend(legend)
}
