//! What goes wrong: Figure 8 and the commonest confusions.

use kuva::prelude::{Layout, ScatterPlot};
use kuva::render::layout::ComputedLayout;
use kuva::render::render::Primitive;

use super::{Recognition, set_label};
use crate::recognition::analysis::NumberConfusions;
use crate::report::chart::{self, space_colour, space_label};
use crate::report::{Cell, Figure, Panel, Table, format};

const NUMBERS: [&str; 2] = ["sg", "pl"];
const LEMMAS: [&str; 2] = ["right", "wrong"];
const MISTAKE: &str = "#777777";

/// One cell of a confusion matrix; its first three fields index [`NUMBERS`] and [`LEMMAS`].
struct Count {
    target: usize,
    lemma: usize,
    predicted: usize,
    tokens: usize,
    share_of_row: f64,
}

fn counts(confusions: &NumberConfusions) -> Vec<Count> {
    let mut cells = Vec::new();
    for (target, row) in confusions.counts.iter().enumerate() {
        let row = row.as_flattened();
        cells.extend(row.iter().enumerate().map(|(column, &tokens)| Count {
            target,
            lemma: column / 2,
            predicted: column % 2,
            tokens: tokens as usize,
            share_of_row: tokens as f64 / row.iter().sum::<u64>() as f64,
        }));
    }
    cells
}

pub fn by_number(results: Recognition) -> Figure {
    let columns = [
        "space",
        "set",
        "spoken",
        "lemma",
        "predicted",
        "count",
        "share of row",
    ];
    let mut numbers = Table::new("number-confusions", "", columns);
    let mut panels = Vec::new();
    for &set in results.sets() {
        for (space, analysis) in &results.analysis.spaces {
            let Some(confusions) = analysis.confusions.as_ref().and_then(|c| c.get(set)) else {
                continue;
            };
            let (label, cells) = (space_label(space), counts(confusions));
            for cell in &cells {
                numbers.row([
                    label.into(),
                    set_label(set).into(),
                    NUMBERS[cell.target].into(),
                    LEMMAS[cell.lemma].into(),
                    NUMBERS[cell.predicted].into(),
                    cell.tokens.into(),
                    Cell::percent(cell.share_of_row),
                ]);
            }
            let title = format!("{label}, {} tokens", set_label(set));
            panels.push(matrix(title, &cells, space_colour(space)));
        }
    }
    let correct =
        (results.space_legend()).map(|(label, colour)| (format!("correct, {label}"), colour));
    Figure::new(
        "number-confusions",
        "Figure 8. Confusions of number and lemma",
        panels,
    )
    .legend(correct.chain([("mistaken".into(), MISTAKE)]))
    .numbers(numbers)
    .caption(
        "Tokens by their own number and by what was predicted, with their share of the row. \
             Training tokens are the first fold's; test tokens are pooled over all folds.",
    )
    .reading(
        "Look under “lemma wrong”. If each row is darkest under its own number, the mapping \
             hears number even when it misses the word. If one column is dark in both rows, the \
             space is biased towards that number.",
    )
    .paper(
        "With the lemma right, number was seldom wrong. With the lemma wrong, CCA tended to keep \
             the number, while FRACSS mostly predicted plurals.",
    )
}

fn matrix(title: String, cells: &[Count], colour: &str) -> Panel {
    let labels = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let layout = chart::styled(Layout::new((0.5, 4.5), (0.5, 2.5)))
        .with_x_categories(labels(&["sg", "pl", "sg", "pl"]))
        .with_y_categories(labels(&["pl", "sg"]))
        .with_x_label("predicted number")
        .with_y_label("spoken number")
        .with_title(title)
        // Makes room for the headings of the columns.
        .with_subtitle(" ")
        .with_show_grid(false)
        .with_height(215.0);
    Panel::annotated(vec![ScatterPlot::new().into()], layout, |map| {
        let headings = LEMMAS.iter().zip([1.5, 3.5]).map(|(lemma, x)| {
            let text = format!("lemma {lemma}");
            chart::label(map.map_x(x), map.map_y(2.5) - 10.0, text, chart::INK)
        });
        let squares = cells.iter().flat_map(|cell| square(map, cell, colour));
        squares.chain(headings).collect()
    })
}

fn square(map: &ComputedLayout, cell: &Count, colour: &str) -> [Primitive; 3] {
    let correct = cell.lemma == 0 && cell.predicted == cell.target;
    // Never so dark that the black text is lost. An empty row has no shares, and stays pale.
    let strength = 0.08 + 0.62 * cell.share_of_row.max(0.0);
    let x = map.map_x((1 + 2 * cell.lemma + cell.predicted) as f64);
    let y = map.map_y((2 - cell.target) as f64);
    let (width, height) = (map.plot_width() / 4.0 - 2.0, map.plot_height() / 2.0 - 2.0);
    [
        Primitive::Rect {
            x: x - width / 2.0,
            y: y - height / 2.0,
            width,
            height,
            fill: chart::tint(if correct { colour } else { MISTAKE }, strength).into(),
            stroke: correct.then(|| colour.into()),
            stroke_width: None,
            opacity: None,
        },
        chart::label(x, y - 8.0, format::percent(cell.share_of_row), chart::INK),
        chart::label(x, y + 8.0, format::count(cell.tokens), chart::INK),
    ]
}

pub fn commonest(results: Recognition) -> Table {
    let columns = [
        "space",
        "spoken",
        "predicted",
        "tokens",
        "share of the word",
    ];
    let mut table = Table::new("commonest-confusions", "The commonest confusions", columns);
    for (space, analysis) in &results.analysis.spaces {
        for confusion in &analysis.commonest_confusions {
            table.row([
                space_label(space).into(),
                (&confusion.word).into(),
                (&confusion.predicted).into(),
                confusion.tokens.into(),
                Cell::percent(confusion.share),
            ]);
        }
    }
    table
        .caption("The mistakes that were made most often on held-out tokens.")
        .reading(
            "Words are confused when they sound alike or when their vectors are close. A word that \
             is predicted for many others lies near the average meaning.",
        )
        .paper("Not reported.")
}
