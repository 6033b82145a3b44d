//! What a report says of Widrow-Hoff and of networks, in either direction.

use kuva::prelude::{LinePlot, Plot, ScatterPlot};
use kuva::render::annotations::ReferenceLine;

use super::{Cell, Figure, Panel, Report, Table, chart, citations};
use crate::base::format::{count, counted, percent};
use crate::learn::deep::BATCH;
use crate::learn::schedule::{Checkpoint, History, Learner, Schedule};

const TRAINING: &str = chart::CATEGORIES[0];
const HELD_OUT: &str = chart::CATEGORIES[1];
const SET_ASIDE: &str = chart::CATEGORIES[2];

/// Records the settings, and cites the learner.
pub fn add_settings(report: &mut Report, schedule: &Schedule) {
    report.setting("learner", schedule);
    for (name, column) in [("order", &schedule.order), ("weight", &schedule.frequency)] {
        column
            .as_ref()
            .inspect(|column| report.setting(name, column));
    }
    report.cite(match schedule.learner {
        Learner::Deep => citations::DEEP_LEARNING,
        _ => citations::WIDROW_HOFF,
    });
}

/// Whole sentences on how a mapping `between` two sides was learnt, as in "from form vectors to
/// meanings". `squashed` says whether its targets were n-grams.
pub fn method(schedule: &Schedule, between: &str, squashed: bool) -> String {
    let rate = schedule.rate;
    let passes = match schedule.epochs {
        1 => "one pass".into(),
        epochs if schedule.patience.is_some() => format!("up to {} passes", count(epochs)),
        epochs => format!("{} passes", count(epochs)),
    };
    let repeated = schedule.frequency.as_ref().map_or(String::new(), |column| {
        format!(", each repeated as often as “{column}” says")
    });
    if schedule.learner != Learner::Deep {
        let order = schedule
            .order
            .as_ref()
            .map_or("one random order".into(), |column| {
                format!("the order of “{column}”")
            });
        return format!(
            "A linear mapping {between} (Baayen et al., 2019) was learnt from zero weights by the rule \
             of Widrow and Hoff (1960), without intercept or scaling, at a rate of {rate}, in {passes} \
             over the training tokens{repeated}, in {order}."
        );
    }
    let units = Vec::from_iter(schedule.layers.iter().map(|&units| count(units))).join(", ");
    let (output, loss) = if squashed {
        ("sigmoid", "binary cross-entropy")
    } else {
        ("linear", "mean squared error")
    };
    let patience = schedule.patience.map_or(String::new(), |epochs| {
        format!(
            ", and training stopped after {} without a lower one",
            counted(epochs, "epoch")
        )
    });
    let kept = if schedule.set_aside > 0.0 {
        format!(
            "A random {} of the training tokens was set aside, and neither learnt nor scored with that \
             fold. The epoch with the lowest loss on them was kept{patience}.",
            percent(schedule.set_aside)
        )
    } else {
        "The last weights were kept.".into()
    };
    let inputs = if schedule.standardised {
        " Its inputs were standardised by the training tokens' means and standard deviations."
    } else {
        ""
    };
    format!(
        "A deep mapping {between} (Heitmeier et al., 2024), with {} of {units} ReLU units and a \
         {output} output, was trained on the {loss} by Adam at a rate of {rate}, in shuffled batches of \
         {BATCH}, for {passes} over the training tokens{repeated}.{inputs} {kept}",
        counted(schedule.layers.len(), "hidden layer")
    )
}

/// The learning curves of the first fold. `histories` has each fold's, for each of the `spaces`, and
/// an accuracy is that of at most `watched` tokens.
pub fn curves(name: &str, histories: &[Vec<History>], spaces: &[&str], watched: usize) -> Figure {
    let columns = [
        "fold",
        "space",
        "events",
        "loss",
        "set-aside loss",
        "train top-1",
        "test top-1",
    ];
    let mut numbers = Table::new(name, "", columns);
    for (fold, histories) in histories.iter().enumerate() {
        for (&space, history) in spaces.iter().zip(histories) {
            for point in &history.curve {
                let values = [
                    Some(point.loss),
                    point.set_aside_loss,
                    point.train_top1,
                    point.test_top1,
                ];
                let values = values
                    .map(|value| value.map_or(Cell::missing(), |value| Cell::fixed(value, 6)));
                let keys = [
                    (fold + 1).into(),
                    space.into(),
                    (point.events as usize).into(),
                ];
                numbers.row(keys.into_iter().chain(values));
            }
        }
    }
    let first = &histories[0];
    let mut panels = Vec::new();
    for (&space, history) in spaces.iter().zip(first) {
        let space = chart::space_label(space);
        let losses: [Series; 2] = [
            (TRAINING, |at| Some(at.loss)),
            (SET_ASIDE, |at| at.set_aside_loss),
        ];
        let accuracies: [Series; 2] = [
            (TRAINING, |at| Some(100.0 * at.train_top1?)),
            (HELD_OUT, |at| Some(100.0 * at.test_top1?)),
        ];
        panels.extend(panel(space, "loss", history, losses));
        panels.extend(panel(space, "accuracy (%)", history, accuracies));
    }
    let has =
        |value: fn(&Checkpoint) -> Option<f64>| first[0].curve.iter().any(|at| value(at).is_some());
    let legend = [
        ("training tokens", TRAINING, true),
        ("held-out tokens", HELD_OUT, has(|at| at.test_top1)),
        ("tokens set aside", SET_ASIDE, has(|at| at.set_aside_loss)),
    ];
    let legend = legend
        .into_iter()
        .filter_map(|(label, colour, shown)| shown.then_some((label, colour)));
    let mut caption = String::from(if histories.len() > 1 {
        "The first fold. "
    } else {
        ""
    });
    caption += "A training token's loss is taken just before it is learnt.";
    if has(|at| at.train_top1) {
        caption += &format!(
            " Each accuracy is that of up to {watched} random tokens, and has no effect on learning."
        );
    }
    if first[0].set_aside > 0 {
        let epochs = || histories.iter().flatten().map(|history| history.epoch);
        let least = epochs().min().unwrap_or(0);
        let most = epochs().max().unwrap_or(0);
        let range = if least == most {
            least.to_string()
        } else {
            format!("{least} to {most}")
        };
        caption += &format!(
            " The dashed line is the epoch that was kept, which over all fits was epoch {range}."
        );
    }
    Figure::new(name, "Learning curves", panels)
        .legend(legend)
        .numbers(numbers)
        .caption(caption)
        .reading("If a curve is still moving at the right, more epochs would change the results.")
}

/// A colour, and its value at a point.
type Series = (&'static str, fn(&Checkpoint) -> Option<f64>);

fn panel(title: &str, label: &str, history: &History, series: [Series; 2]) -> Option<Panel> {
    let events = history.curve.last()?.events as f64;
    let (unit, events_label) = match events {
        ..1e4 => (1.0, "tokens presented"),
        ..1e7 => (1e3, "thousands of tokens presented"),
        _ => (1e6, "millions of tokens presented"),
    };
    let mut plots: Vec<Plot> = Vec::new();
    let mut highest = f64::MIN_POSITIVE;
    for (colour, value) in series {
        let points = history
            .curve
            .iter()
            .filter_map(|at| Some((at.events as f64 / unit, value(at)?)));
        let points = Vec::from_iter(points);
        highest = points.iter().map(|point| point.1).fold(highest, f64::max);
        plots.extend(line(points, colour));
    }
    if plots.is_empty() {
        return None;
    }
    let mut layout = chart::layout(&plots, events_label, label)
        .with_title(title)
        .with_x_axis_min(0.0)
        .with_x_axis_max(1.02 * events / unit)
        .with_y_axis_min(0.0)
        .with_y_axis_max(if highest > f64::MIN_POSITIVE {
            1.05 * highest
        } else {
            1.0
        });
    let mut ends = history
        .curve
        .iter()
        .filter(|at| at.set_aside_loss.is_some());
    if let Some(kept) = ends.nth(history.epoch - 1) {
        layout = layout.with_reference_line(
            ReferenceLine::vertical(kept.events as f64 / unit).with_color(chart::GREY),
        );
    }
    Some(Panel::new(plots, layout))
}

/// A line through some points, or the only one.
pub fn line(points: Vec<(f64, f64)>, colour: &str) -> Option<Plot> {
    match points.len() {
        0 => None,
        1 => Some(
            ScatterPlot::new()
                .with_data(points)
                .with_color(colour)
                .into(),
        ),
        _ => Some(
            LinePlot::new()
                .with_data(points)
                .with_color(colour)
                .with_stroke_width(1.5)
                .into(),
        ),
    }
}
