//! Plural semantics: the four methods' scores, and Figure 1.

use kuva::prelude::{Plot, ScatterPlot};

use super::chart::{self, Bar, space_colour, space_label};
use super::format::{count, counted, fixed, percent};
use super::{Cell, Figure, Panel, Report, Section, Table, citations};
use crate::meanings::{Plurals, Summary};
use crate::shifts::{Control, Map, Method, Scores, Shifts, TOPS};

const TITLE: &str = "Plural semantics";
const OTHER: &str = "#cfcfcf";

/// Adds the section for a study whose lexicon is missing or has too few pairs.
pub fn add_missing(report: &mut Report) {
    let mut section = Section::new(TITLE);
    section.supply(
        "To compare the theories of plural meaning, give --lexicon a table of singulars and plurals \
         that have vectors, with the columns word, lemma, number and class. For English, `sonolex \
         lexicon` builds one.",
    );
    report.add(section);
}

/// Says what was used, in a report that has no spoken tokens.
pub fn add_inputs(report: &mut Report, summary: &Summary, plurals: &Plurals) {
    let pairs = counted(plurals.pairs.len(), "singular–plural pair");
    let dimensions = counted(plurals.dimensions, "dimension");
    let classes = count(plurals.classes.len());
    report.used().text(format!("The lexicon has {pairs} with vectors, of {dimensions}. Semantic classes among them: {classes}."));
    summary
        .notes
        .iter()
        .for_each(|note| report.used().text(note));
    if let Some(fit) = summary.plurals.as_ref().filter(|fit| fit.too_few_pairs) {
        report.notice(format!(
            "The lexicon has {pairs}, too few for a fair contest between CCA and FRACSS: fitted, \
             FRACSS largely copies the real plurals, and held out it has not learnt its map. Supply \
             at least {} pairs.",
            count(fit.pairs_needed)
        ));
    }
    report.method(format!(
        "With sonolex {}, we predicted the plurals of {pairs} from word embeddings of {dimensions}: \
         by adding to the singular the mean shift of its semantic class (CCA; Shafaei-Bajestan et \
         al., 2022), or of all pairs if the class had fewer than five, and by a linear map \
         (FRACSS; Marelli & Baroni, 2015).",
        env!("CARGO_PKG_VERSION")
    ));
    report.cite(citations::CCA);
    report.cite(citations::FRACSS);
}

/// Adds the findings, the section, and the methods' sentences.
pub fn add(report: &mut Report, plurals: &Plurals, shifts: &Shifts) {
    report.finding(finding(shifts));
    let mut section = Section::new(TITLE);
    section.text(format!(
        "Four methods predict a plural's vector from its singular's, for {} of the lexicon, spoken \
         or not. Base leaves the singular unchanged. Global adds the mean of all shifts from \
         singular to plural, and CCA the mean shift of the word's semantic class. FRACSS multiplies \
         the singular by one matrix. The predicted vectors and each pair's scores are in plurals/.",
        counted(shifts.details.pairs, "pair")
    ));
    if !plurals.left_out.is_empty() {
        let words = counted(plurals.left_out.len(), "word");
        section.text(format!(
            "{words} of the lexicon could not be used; plurals/left-out.csv says why."
        ));
    }
    match &shifts.map {
        Some(map) => section.figure(shift_map(plurals, shifts, map)),
        None => {
            section.supply("For Figure 1, the map of shift vectors, supply at least ten pairs.")
        }
    }
    section.figure(by_method(shifts));
    section.table(scores(shifts));
    match &shifts.details.shuffled {
        Some(control) => {
            report.finding(class_finding(control));
            section.table(by_class(shifts));
        }
        None => section.supply(
            "Without semantic classes, CCA is the global method. Give the lexicon a column `class` \
             with at least two classes.",
        ),
    }
    report.add(section);
    report.method(format!(
        "Predicted plurals were compared with the real ones by cosine, Euclidean distance and rank \
         among the lexicon's {}, both with and without each plural's own pair in the model.",
        counted(shifts.details.candidates, "word")
    ));
    if let Some(map) = &shifts.map {
        report.method(format!(
            "Shift vectors were mapped with t-SNE (van der Maaten & Hinton, 2008; Euclidean \
             distance, perplexity {}, started from the first two principal components).",
            map.perplexity
        ));
        report.cite(citations::TSNE);
    }
}

fn finding(shifts: &Shifts) -> String {
    let held_out = |name: &str| &shifts.methods[name].held_out;
    let cosine = |name| fixed(held_out(name).cosine, 3);
    let mut text = format!(
        "Over {}, a plural predicted without its own pair has a mean cosine with the real plural of \
         {} by CCA and {} by FRACSS, against {} for the unchanged singular.",
        counted(shifts.details.pairs, "pair"),
        cosine("cca"),
        cosine("fracss"),
        cosine("base")
    );
    text += &format!(
        " The real plural is one of the two nearest words for {} of CCA's predictions and {} of \
         FRACSS's.",
        percent(held_out("cca").top[&2]),
        percent(held_out("fracss").top[&2])
    );
    text
}

fn class_finding(control: &Control) -> String {
    let [low, high] = control.interval;
    let claim = match (low > 0.0, high < 0.0) {
        (true, _) => "The shift from singular to plural depends on semantic class",
        (_, true) => "The lexicon's classes predict the shift worse than random ones",
        _ => {
            "There is no clear sign that the shift from singular to plural depends on semantic class"
        }
    };
    format!(
        "{claim}: CCA's held-out cosine with the true classes, less that with shuffled ones, is {} \
         (95% interval {} to {}).",
        fixed(control.gain, 3),
        fixed(low, 3),
        fixed(high, 3)
    )
}

fn ways(method: &Method) -> [(&'static str, &Scores); 2] {
    [("fitted", &method.fitted), ("held out", &method.held_out)]
}

fn scores(shifts: &Shifts) -> Table {
    let columns = ["method", "own pair", "cosine", "distance", "length"].map(String::from);
    let columns = columns.into_iter().chain(TOPS.map(|n| format!("top-{n}")));
    let mut table = Table::new("shift-scores", "Predicted against real plurals", columns);
    let control = shifts
        .details
        .shuffled
        .iter()
        .map(|control| ("CCA, shuffled classes", &control.scores));
    for (name, method) in shifts
        .methods
        .iter()
        .map(|(name, method)| (space_label(name), method))
        .chain(control)
    {
        for (way, scores) in ways(method) {
            let sizes = [
                Cell::fixed(scores.cosine, 3),
                Cell::fixed(scores.distance, 2),
                Cell::fixed(scores.length, 2),
            ];
            // Among N words or fewer, every plural is in the top N.
            let top = |n: u32| match n as usize >= shifts.details.candidates {
                true => Cell::missing(),
                false => Cell::percent(scores.top[&n]),
            };
            table.row(
                [name.into(), way.into()]
                    .into_iter()
                    .chain(sizes)
                    .chain(TOPS.map(top)),
            );
        }
    }
    table
        .caption(format!(
            "Means over the pairs. Real plurals have a mean length of {}. Top-N is the share of real \
             plurals among the N words, of the lexicon's {}, nearest to the prediction by cosine.",
            fixed(shifts.details.plural_length, 2),
            count(shifts.details.candidates)
        ))
        .reading(
            "The held-out rows count: their model has not seen the word's own pair. The nearest word \
             is often the singular itself, so top-2 says more than top-1.",
        )
        .paper("FRACSS was somewhat nearer to the real plurals in angle, and CCA in length.")
}

fn by_method(shifts: &Shifts) -> Figure {
    let shade = |name: &str, way: &str| {
        chart::tint(space_colour(name), if way == "fitted" { 0.45 } else { 1.0 })
    };
    let panel = |axis: &str, value: fn(&Scores) -> f64| {
        let plots = chart::bars(shifts.methods.iter().map(|(name, method)| {
            let bar = |(way, scores)| Bar {
                value: value(scores),
                error: None,
                colour: shade(name, way),
            };
            (space_label(name).into(), ways(method).map(bar).into())
        }));
        let layout = chart::layout(&plots, "method", axis);
        Panel::new(plots, layout)
    };
    let panels = vec![
        panel("cosine with the real plural", |scores| scores.cosine),
        panel("top-2 (%)", |scores| 100.0 * scores.top[&2]),
        panel("length", |scores| scores.length),
    ];
    let mut numbers = Table::new(
        "shift-methods",
        "",
        ["method", "own pair", "cosine", "top-2", "length"],
    );
    let mut legend = Vec::new();
    for (name, method) in &shifts.methods {
        for (way, scores) in ways(method) {
            legend.push((format!("{}, {way}", space_label(name)), shade(name, way)));
            let values = [scores.cosine, scores.top[&2], scores.length].map(|x| Cell::fixed(x, 3));
            numbers.row(
                [space_label(name).into(), way.into()]
                    .into_iter()
                    .chain(values),
            );
        }
    }
    Figure::new(
        "shift-methods",
        "The four methods, fitted and held out",
        panels,
    )
    .legend(legend)
    .numbers(numbers)
    .caption(format!(
        "How near the predicted plurals come to the real ones, whose mean length is {}.",
        fixed(shifts.details.plural_length, 2)
    ))
    .reading("A pale bar far above its dark neighbour means that the method copies its pairs.")
    .paper("CCA's and FRACSS's plurals were in general very similar.")
}

fn by_class(shifts: &Shifts) -> Table {
    let names = shifts.methods.keys().map(|name| space_label(name));
    let columns = ["class", "pairs"]
        .into_iter()
        .chain(names)
        .chain(["CCA − global"]);
    let mut table = Table::new(
        "shifts-by-class",
        "Held-out cosine by semantic class",
        columns,
    );
    for (name, class) in &shifts.details.classes {
        let cosine = |method: &str| class.methods[method].held_out.cosine;
        let values = class
            .methods
            .keys()
            .map(|name| cosine(name))
            .chain([cosine("cca") - cosine("global")]);
        table.row(
            [name.into(), class.pairs.into()]
                .into_iter()
                .chain(values.map(|x| Cell::fixed(x, 3))),
        );
    }
    table
        .caption("The mean cosine between predicted and real plurals. results.json has every score by class.")
        .reading(
            "The last column is what a class's own shift adds to the mean of all. It is 0 for a \
             class with fewer than five other pairs, which gets that mean.",
        )
        .paper("It used 411 classes, refined from WordNet's 26 supersenses, and gives no scores by class.")
}

fn shift_map(plurals: &Plurals, shifts: &Shifts, map: &Map) -> Figure {
    let classes = &shifts.details.classes;
    let mut numbers = Table::new("shift-map", "", ["singular", "plural", "class", "x", "y"]);
    // The uncoloured points are drawn first, below the others.
    let mut layers = [Vec::new(), Vec::new()];
    for &(pair, [x, y]) in &map.points {
        let pair = plurals.pairs[pair];
        let (singular, plural) = (
            &plurals.words[pair.singular].word,
            &plurals.words[pair.plural].word,
        );
        let class = pair.class.map_or("", |class| &plurals.classes[class]);
        let colour = classes
            .get_index_of(class)
            .and_then(|index| chart::CATEGORIES.get(index));
        let hover = format!(
            "{singular} → {plural}{}{class}",
            if class.is_empty() { "" } else { ", " }
        );
        let place = [x, y].map(|value| (1000.0 * f64::from(value)).round() / 1000.0);
        numbers.row(
            [singular.into(), plural.into(), class.into()]
                .into_iter()
                .chain(place.map(|value| Cell::fixed(value, 3))),
        );
        layers[usize::from(colour.is_some())].push((
            (place[0], place[1]),
            *colour.unwrap_or(&OTHER),
            hover,
        ));
    }
    let mut legend: Vec<_> = classes
        .keys()
        .map(String::as_str)
        .zip(chart::CATEGORIES)
        .collect();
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
    let sampled = match map.points.len() < shifts.details.pairs {
        true => "a random sample of ",
        false => "",
    };
    Figure::new(
        "shift-map",
        "Figure 1. Shift vectors by semantic class",
        vec![panel],
    )
    .legend(legend)
    .numbers(numbers)
    .caption(format!(
        "A t-SNE map of the shifts from singular to plural of {sampled}{}, with the largest \
             classes in colour. Hover over a point for its words.",
        counted(map.points.len(), "pair")
    ))
    .reading(
        "Points that lie together have similar shifts, so patches of one colour mean that the \
             shift depends on class. The axes, and distances between far points, mean nothing.",
    )
    .paper(
        "Among 11,749 pairs, words for people, for communication and for animals formed clusters.",
    )
}
