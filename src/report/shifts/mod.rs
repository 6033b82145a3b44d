//! Inflectional semantics: the four methods' scores, and Figure 1.

pub mod files;
mod map;

use indexmap::IndexMap;

use super::chart::{self, Bar, space_colour, space_label};
use super::{Cell, Figure, Panel, Report, Section, Table, citations, meanings, on_number};
use crate::analyses::shifts::{Class, Control, Method, Scores, Shifts, TOPS};
use crate::base::format::{capitalised, count, counted, fixed, one, range};
use crate::base::shuffles::TIE;
use crate::meanings::cca::MIN_CLASS_PAIRS;
use crate::meanings::{Inflection, Paradigms, Summary, Terms};

fn section(inflection: &Inflection) -> Section {
    let topic = if inflection.is_number() {
        "plural"
    } else {
        &inflection.column
    };
    Section::new(format!("{} semantics", capitalised(topic)))
}

/// Adds the section for a study whose lexicon or vectors are missing, or have too few pairs.
pub fn add_missing(report: &mut Report, inflection: Option<&Inflection>) {
    let inflection = inflection.cloned().unwrap_or_default();
    let Terms {
        feature,
        base,
        inflected,
        ..
    } = inflection.terms();
    let mut section = section(&inflection);
    section.supply(format!(
        "To compare the theories of {} meaning, give --lexicon a table of {base}s and {inflected}s \
         that are in --vectors, with the columns word, lemma, {feature} and class.{}",
        inflection.sides()[1],
        on_number(&inflection, " For English, `sonolex lexicon` builds one.")
    ));
    report.add(section);
}

/// Says what was used, in a report that has no spoken tokens.
pub fn add_inputs(report: &mut Report, summary: &Summary, paradigms: &Paradigms) {
    let inflection = &paradigms.inflection;
    let Some(fit) = &summary.pairs.value else {
        return;
    };
    let Terms {
        base,
        inflected,
        pair,
        ..
    } = inflection.terms();
    let pairs = counted(paradigms.pairs.len(), &pair);
    let dimensions = counted(paradigms.gold.dimensions, "dimension");
    let classes = count(paradigms.classes.len());
    report.used().text(format!("The lexicon has {pairs} with vectors, of {dimensions}. Semantic classes among them: {classes}."));
    let harm = format!(
        "largely copies the real {inflected}s when fitted, and has not learnt its map when they are held out"
    );
    meanings::too_few_pairs(report, inflection, fit, &harm);
    report.method(format!(
        "With sonolex {}, we predicted the {inflected}s of {pairs} from word embeddings of {dimensions}: \
         by adding to the {base} the mean shift of its semantic class (CCA; Shafaei-Bajestan et \
         al., 2022), or of all pairs if the class had fewer than five, and by a linear map \
         (FRACSS; Marelli & Baroni, 2015).{}",
        env!("CARGO_PKG_VERSION"),
        meanings::pairing(inflection, fit)
    ));
    meanings::inputs(report, summary);
    report.cite(citations::CCA);
    report.cite(citations::FRACSS);
}

/// Adds the findings, the section, and the methods' sentences.
pub fn add(report: &mut Report, paradigms: &Paradigms, shifts: &Shifts) {
    let inflection = &paradigms.inflection;
    let folder = files::folder(paradigms);
    let Terms {
        feature,
        base,
        inflected,
        ..
    } = inflection.terms();
    let class = shifts
        .details
        .shuffled
        .as_ref()
        .map(|control| class_finding(control, shifts, inflection));
    let findings = [Some(finding(shifts, inflection)), class];
    let mut section = section(inflection);
    let each = if inflection.has_several() {
        format!(" Each {feature} has its own shifts and its own matrix.")
    } else {
        String::new()
    };
    section.text(format!(
        "Four methods predict {}'s vector from its {base}'s, for {} of the lexicon, spoken \
         or not. Base leaves the {base} unchanged. Global adds the mean of all shifts from \
         {base} to {inflected}, and CCA the mean shift of the word's semantic class. FRACSS multiplies \
         the {base} by a matrix.{each} The predicted vectors and each pair's scores are in {folder}/.",
        one(&inflected),
        counted(shifts.details.pairs, "pair")
    ));
    for finding in findings.into_iter().flatten() {
        // What was found in the speech comes first.
        if report.has_room() {
            report.finding(finding)
        } else {
            section.text(finding)
        }
    }
    if !paradigms.left_out.is_empty() {
        let words = counted(paradigms.left_out.len(), "word");
        section.text(format!(
            "{words} of the lexicon could not be used; {folder}/left-out.csv says why."
        ));
    }
    map::add(&mut section, paradigms, shifts);
    section.figure(by_method(shifts, inflection));
    section.table(scores(shifts, inflection));
    if inflection.has_several() {
        section.table(by_part(
            "shifts-by-value",
            &feature,
            &feature,
            shifts,
            &shifts.details.values,
        ));
    }
    match &shifts.details.shuffled {
        Some(_) => section.table(by_class(shifts)),
        None => section.supply(
            "Without semantic classes, CCA is the global method. Give the lexicon a column `class` \
             with at least two classes.",
        ),
    }
    report.add(section);
    report.method(format!(
        "Predicted {inflected}s were compared with the real ones by cosine, Euclidean distance and rank \
         among the lexicon's {}, both with and without each {inflected}'s own pair in the model.",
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

fn finding(shifts: &Shifts, inflection: &Inflection) -> String {
    let Terms {
        base, inflected, ..
    } = inflection.terms();
    let held_out = |name: &str| &shifts.methods[name].held_out;
    let cosine = |name| fixed(held_out(name).cosine, 3);
    format!(
        "In the lexicon, predicted {inflected}s have a mean cosine with the real ones of {} by CCA and {} by \
         FRACSS. That is over {}, each predicted without its own pair; the unchanged {base} has {}. It \
         describes the vectors, and says nothing of sound.",
        cosine("cca"),
        cosine("fracss"),
        counted(shifts.details.pairs, "pair"),
        cosine("base")
    )
}

fn class_finding(control: &Control, shifts: &Shifts, inflection: &Inflection) -> String {
    let Terms {
        base, inflected, ..
    } = inflection.terms();
    let depends = format!("shift from {base} to {inflected} depends on semantic class");
    let mut classes = shifts.details.classes.values();
    if classes.all(|class| class.pairs <= MIN_CLASS_PAIRS) {
        return format!(
            "Whether the {depends} could not be tested. That needs a class with more than \
             {MIN_CLASS_PAIRS} pairs."
        );
    }
    let [low, high] = control.interval;
    let claim = if low > TIE {
        format!("The {depends}")
    } else if high < -TIE {
        "The lexicon's classes predict the shift worse than random ones".into()
    } else {
        format!("There is no clear sign that the {depends}")
    };
    format!(
        "{claim}. CCA's held-out cosine with the true classes, less that with shuffled ones, is {} \
         (95% interval {}).",
        fixed(control.gain, 3),
        range(control.interval, 3)
    )
}

fn ways(method: &Method) -> [(&'static str, &Scores); 2] {
    [("fitted", &method.fitted), ("held out", &method.held_out)]
}

fn scores(shifts: &Shifts, inflection: &Inflection) -> Table {
    let Terms {
        base, inflected, ..
    } = inflection.terms();
    let columns = ["method", "own pair", "cosine", "distance", "length"].map(String::from);
    let columns = columns.into_iter().chain(TOPS.map(|n| format!("top-{n}")));
    let mut table = Table::new(
        "shift-scores",
        format!("Predicted against real {inflected}s"),
        columns,
    );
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
            // Among N words or fewer, every form is in the top N.
            let top = |n: u32| {
                if n as usize >= shifts.details.candidates {
                    Cell::missing()
                } else {
                    Cell::percent(scores.top[&n])
                }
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
            "Means over the pairs. Real {inflected}s have a mean length of {}. Top-N is the share of real \
             {inflected}s among the N words, of the lexicon's {}, nearest to the prediction by cosine.",
            fixed(shifts.details.length.value, 2),
            count(shifts.details.candidates)
        ))
        .reading(format!(
            "The held-out rows count: their model has not seen the word's own pair. The nearest word \
             is often the {base} itself, so top-2 says more than top-1.",
        ))
        .paper(on_number(inflection, meanings::NEARER_IN_PAPER))
}

fn by_method(shifts: &Shifts, inflection: &Inflection) -> Figure {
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
        panel("cosine with the real vector", |scores| scores.cosine),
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
        "How near the predicted {}s come to the real ones, whose mean length is {}.",
        inflection.terms().inflected,
        fixed(shifts.details.length.value, 2)
    ))
    .reading("A pale bar far above its dark neighbour means that the method copies its pairs.")
    .paper(on_number(
        inflection,
        "CCA's and FRACSS's plurals were in general very similar.",
    ))
}

/// A table of held-out cosines with a row for each of `parts`, which are values of `column`.
fn by_part(
    name: &str,
    title: &str,
    column: &str,
    shifts: &Shifts,
    parts: &IndexMap<String, Class>,
) -> Table {
    let names = shifts.methods.keys().map(|name| space_label(name));
    let columns = [column, "pairs"]
        .into_iter()
        .chain(names)
        .chain(["CCA − global"]);
    let mut table = Table::new(name, format!("Held-out cosine by {title}"), columns);
    for (name, class) in parts {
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
    table.caption(format!("The mean cosine between predicted and real vectors. results.json has every score by {column}."))
}

fn by_class(shifts: &Shifts) -> Table {
    by_part(
        "shifts-by-class",
        "semantic class",
        "class",
        shifts,
        &shifts.details.classes,
    )
    .reading(
        "The last column is what a class's own shift adds to the mean of all. It is 0 for a \
             class with fewer than five other pairs, which gets that mean.",
    )
    .paper(
        "It used 411 classes, refined from WordNet's 26 supersenses, and gives no scores by class.",
    )
}
