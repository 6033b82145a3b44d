//! What goes wrong: Figure 8 and the commonest confusions.

use kuva::prelude::{Layout, ScatterPlot};
use kuva::render::render::Primitive;

use super::{Recognition, set_label};
use crate::analyses::recognition::analysis::{Set, ValueConfusions};
use crate::base::format;
use crate::meanings::Inflection;
use crate::report::chart::{self, space_label};
use crate::report::{Cell, Figure, Panel, Section, Table, on_number};

const LEMMAS: [&str; 2] = ["right", "wrong"];
const MISTAKE: &str = "#777777";
/// With more values than this, Figure 8 is a table.
const MOST_DRAWN: usize = 8;

/// One cell of a confusion matrix. `lemma` indexes [`LEMMAS`], and the others the values.
#[derive(Clone, Copy)]
struct Count {
    spoken: usize,
    lemma: usize,
    predicted: usize,
    tokens: usize,
    share_of_row: f64,
}

/// The cells of the values that have tokens.
fn counts(confusions: &ValueConfusions) -> Vec<Count> {
    let mut cells = Vec::new();
    for (spoken, row) in confusions.counts.iter().enumerate() {
        let all: u64 = row.iter().flatten().sum();
        for (lemma, row) in row.iter().enumerate().filter(|_| all > 0) {
            cells.extend(row.iter().enumerate().map(|(predicted, &tokens)| Count {
                spoken,
                lemma,
                predicted,
                tokens: tokens as usize,
                share_of_row: tokens as f64 / all as f64,
            }));
        }
    }
    cells
}

/// Adds Figure 8, if there is a lexicon.
pub fn by_value(section: &mut Section, results: Recognition) {
    let Some(inflection) = results.meanings.inflection() else {
        return;
    };
    let feature = &inflection.column;
    let values = &inflection.values;
    let name = inflection.key("number-confusions", "value-confusions");
    let title = format!("Confusions of {feature} and lemma");
    let columns = [
        "space",
        "set",
        "spoken",
        "lemma",
        "predicted",
        "count",
        "share of row",
    ];
    let mut numbers = Table::new(name, format!("Figure 8. {title}"), columns);
    let mut rows = [Vec::new(), Vec::new()];
    for &set in results.sets() {
        for (analysis, (label, colour)) in
            results.analysis.spaces.values().zip(results.space_legend())
        {
            let confusions = analysis.confusions.as_ref().and_then(|c| c.get(set));
            let cells = confusions.map(counts).unwrap_or_default();
            for cell in cells
                .iter()
                .filter(|cell| cell.tokens > 0 || values.len() <= MOST_DRAWN)
            {
                let keys = [
                    label,
                    set_label(set),
                    &values[cell.spoken],
                    LEMMAS[cell.lemma],
                    &values[cell.predicted],
                ];
                numbers.row(
                    keys.map(Cell::from)
                        .into_iter()
                        .chain([cell.tokens.into(), Cell::percent(cell.share_of_row)]),
                );
            }
            let title = format!("{label}, {} tokens", set_label(set));
            if !inflection.has_several() {
                rows[0].push(matrix(title, inflection, &cells, &[0, 1], colour));
            } else if set == results.analysis.set && values.len() <= MOST_DRAWN {
                for (lemma, row) in rows.iter_mut().enumerate() {
                    row.push(matrix(title.clone(), inflection, &cells, &[lemma], colour));
                }
            }
        }
    }
    let pooled = if results.folds() == 1 {
        ""
    } else if results.sets() == [Set::Test] || inflection.has_several() {
        " Test tokens are pooled over all folds."
    } else {
        " Training tokens are the first fold's; test tokens are pooled over all folds."
    };
    let caption = format!(
        "Tokens by their own {feature} and by what was predicted, as shares of all tokens of that {feature}.{pooled}"
    );
    if rows[0].is_empty() {
        return section.table(numbers.caption(caption));
    }
    let correct =
        (results.space_legend()).map(|(label, colour)| (format!("correct, {label}"), colour));
    let figure = Figure::new(name, title, rows.into_iter().flatten().collect()).numbered(8)
        .legend(correct.chain([("mistaken".into(), MISTAKE)]))
        .numbers(numbers)
        .caption(caption)
        .reading(format!(
            "Look under “lemma wrong”. If each row is darkest under its own {feature}, the mapping \
             finds the {feature} even when it misses the word. If one column is dark in every row, the \
             space is biased towards that {feature}."
        ))
        .paper(on_number(
            inflection,
            "With the lemma right, number was seldom wrong. With the lemma wrong, CCA tended to keep \
             the number, while FRACSS mostly predicted plurals.",
        ));
    section.figure(figure);
}

/// A row for each value, and a column for each value under each of `lemmas`.
fn matrix(
    title: String,
    inflection: &Inflection,
    cells: &[Count],
    lemmas: &[usize],
    colour: &str,
) -> Panel {
    let labels: Vec<String> = inflection
        .values
        .iter()
        .map(|value| chart::short(value))
        .collect();
    let rows = labels.len();
    let columns = labels.len() * lemmas.len();
    let layout = chart::styled(Layout::new(
        (0.5, columns as f64 + 0.5),
        (0.5, rows as f64 + 0.5),
    ))
    .with_x_categories(labels.iter().cycle().take(columns).cloned().collect())
    .with_y_categories(labels.into_iter().rev().collect())
    .with_x_label(format!("predicted {}", inflection.column))
    .with_y_label(format!("spoken {}", inflection.column))
    .with_title(title)
    // Makes room for the headings of the columns.
    .with_subtitle(" ")
    .with_show_grid(false);
    let layout = chart::uncrowded(layout);
    let slant = layout.x_tick_rotate.map_or(0.0, |_| 35.0);
    let layout = layout.with_height(175.0 + 20.0 * rows as f64 + slant);
    Panel::annotated(vec![ScatterPlot::new().into()], layout, |map| {
        let size = [
            map.plot_width() / columns as f64,
            map.plot_height() / rows as f64,
        ];
        let mut marks = Vec::new();
        for (part, &lemma) in lemmas.iter().enumerate() {
            let middle = map.map_x((part * rows) as f64 + (rows + 1) as f64 / 2.0);
            let heading = format!("lemma {}", LEMMAS[lemma]);
            marks.push(chart::label(
                middle,
                map.map_y(rows as f64 + 0.5) - 10.0,
                heading,
                chart::INK,
            ));
            for cell in cells.iter().filter(|cell| cell.lemma == lemma) {
                let centre = [
                    map.map_x((1 + part * rows + cell.predicted) as f64),
                    map.map_y((rows - cell.spoken) as f64),
                ];
                marks.extend(square(centre, size, cell, colour, rows <= 2));
            }
        }
        marks
    })
}

/// Only a `roomy` square shows its count, and a decimal of its share.
fn square(
    [x, y]: [f64; 2],
    size: [f64; 2],
    cell: &Count,
    colour: &str,
    roomy: bool,
) -> Vec<Primitive> {
    let correct = cell.lemma == 0 && cell.predicted == cell.spoken;
    // Never so dark that the black text is lost.
    let strength = 0.08 + 0.62 * cell.share_of_row;
    let [width, height] = size.map(|side| side - 2.0);
    let place = [x - width / 2.0, y - height / 2.0, width, height];
    let fill = chart::tint(if correct { colour } else { MISTAKE }, strength);
    let mut marks = vec![chart::rectangle(place, &fill, correct.then_some(colour))];
    if roomy {
        marks.push(chart::label(
            x,
            y - 8.0,
            format::percent(cell.share_of_row),
            chart::INK,
        ));
        marks.push(chart::label(
            x,
            y + 8.0,
            format::count(cell.tokens),
            chart::INK,
        ));
    } else {
        marks.push(chart::label(
            x,
            y,
            format!("{:.0}%", 100.0 * cell.share_of_row),
            chart::INK,
        ));
    }
    marks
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
        .caption(format!("The mistakes that were made most often on {} tokens.", results.counted()))
        .reading(
            "Words are confused when their forms are alike or when their vectors are close. A word that \
             is predicted for many others lies near the average meaning.",
        )
}
