//! The section on production.

mod errors;
mod listing;
mod picture;
mod settings;

pub use listing::{Listed, Listing};

use super::chart::space_label;
use super::{Cell, Report, Section, Table};
use crate::analyses::production::outcome::{ProductionScores, SpaceProduction};
use crate::analyses::production::search::KEPT;
use crate::analyses::production::{Adjacency, Procedure, Produced};
use crate::base::format::{count, counted, percent};
use crate::design::sample::Sample;
use crate::io::table::fold;
use crate::{Error, Result};

/// What the user wants to see.
pub struct Views {
    /// The columns that errors are counted by. Without any, those with few values are taken.
    by: Vec<String>,
    /// The tokens of which one is drawn. Without any, one is chosen.
    shown: Vec<usize>,
}

impl Views {
    /// Fails if the sample lacks a column, or the word or token to `show`.
    pub fn new(sample: &Sample, by: Vec<String>, show: Option<&str>) -> Result<Self> {
        by.iter()
            .try_for_each(|name| sample.column(name).map(drop))?;
        let Some(name) = show else {
            let shown = Vec::new();
            return Ok(Self { by, shown });
        };
        let those = |is_meant: &dyn Fn(usize) -> bool| {
            Some(Vec::from_iter(
                (0..sample.tokens.len()).filter(|&it| is_meant(it)),
            ))
            .filter(|it| !it.is_empty())
        };
        let shown =
            those(&|token| sample.word(token).word == name || sample.token(token).id == name)
                .or_else(|| those(&|token| fold(&sample.token(token).word) == fold(name)));
        let shown = shown.ok_or_else(|| {
            Error::Usage(format!(
                "--show names {name:?}, which is no word or token that is used; name one that has a meaning"
            ))
        })?;
        Ok(Self { by, shown })
    }
}

/// All that the section is made from.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub sample: &'a Sample,
    pub procedure: &'a Procedure,
    pub produced: &'a Produced,
    pub views: &'a Views,
}

impl<'a> Results<'a> {
    fn spaces(self) -> impl Iterator<Item = (&'a str, &'a SpaceProduction)> + Clone {
        let names = self.sample.meanings.spaces.iter();
        let names = names.map(|space| space_label(&space.name));
        names.zip(&self.produced.spaces)
    }

    fn has_paths(self) -> bool {
        self.produced.spelled.is_some()
    }

    fn holds_out(self) -> bool {
        self.produced.spaces[0].test.is_some()
    }

    /// The tokens that the findings are about.
    fn set(self) -> &'static str {
        match self.produced.spaces[0].test {
            None => "training",
            Some(test) if 2 * self.produced.seen > test.tokens => "test",
            Some(_) => "held-out",
        }
    }
}

fn main_scores(space: &SpaceProduction) -> ProductionScores {
    space
        .test
        .or(space.train)
        .expect("some tokens are produced")
}

/// Adds the findings, the section, the settings and the methods.
pub fn add(report: &mut Report, results: Results) {
    let listing = Listing::of(results);
    leak(results)
        .into_iter()
        .for_each(|text| report.notice(text));
    report.finding(finding(results));
    let mut section = Section::new("From meaning to form");
    section.text(if results.has_paths() {
        "A token's meaning is mapped to a predicted form, which gives every n-gram some support. The \
         best-supported n-grams are joined into candidate forms, and the one that would be understood \
         as closest to the meaning is produced."
    } else {
        "A token's meaning is mapped to a predicted form, which is compared with real ones. It is \
         right if the most similar belongs to the token's own word. A word whose tokens are being \
         scored is represented by those tokens alone."
    });
    section.table(accuracy(results));
    budget(results)
        .into_iter()
        .for_each(|text| section.warning(text));
    errors::add(report, &mut section, results, &listing);
    picture::add(&mut section, results, &listing);
    settings::thresholds(results)
        .into_iter()
        .for_each(|table| section.table(table));
    settings::curves(results)
        .into_iter()
        .for_each(|figure| section.figure(figure));
    report.add(section);
    settings::add(report, results);
}

/// What a reader of the accuracies must know.
pub fn remarks(results: Results) -> Vec<String> {
    let remarks = [
        leak(results),
        seen(results),
        budget(results),
        settings::choice(results),
    ];
    remarks.into_iter().flatten().collect()
}

fn leak(results: Results) -> Option<String> {
    let leaks = results.procedure.wishes.adjacency == Adjacency::All && results.holds_out();
    leaks.then(|| {
        "With --adjacency all, the held-out words' own n-grams and transitions were given to the \
         search, so their accuracy may be too high."
            .into()
    })
}

fn seen(results: Results) -> Option<String> {
    let seen = results.produced.seen;
    let test = results.produced.spaces[0].test.filter(|_| seen > 0)?;
    Some(format!(
        "{} of the {} test tokens have their word and their very form in training, and may be right \
         even with random vectors. To test new words, give --hold-out word --folds 10.",
        count(seen),
        count(test.tokens)
    ))
}

fn budget(results: Results) -> Option<String> {
    let scores = results
        .spaces()
        .flat_map(|(_, space)| space.train.into_iter().chain(space.test));
    let over: usize = scores.map(|scores| scores.over_budget).sum();
    (over > 0).then(|| {
        format!(
            "{} had more than {}, and got a narrower search. The column over_budget \
             marks the listed ones, and --budget raises the limit.",
            counted(over, "production"),
            counted(results.procedure.wishes.budget as usize, "path")
        )
    })
}

fn finding(results: Results) -> String {
    let mut spaces = results.spaces();
    let (name, first) = spaces.next().expect("there is a space");
    let scores = main_scores(first);
    let what = if results.has_paths() {
        "The right form was produced"
    } else {
        "The predicted form picked out the right word"
    };
    let within = if results.produced.spaces.len() > 1 {
        format!(" in the space {name}")
    } else {
        String::new()
    };
    let mut text = format!(
        "{what} for {} of {} {} tokens{within}.",
        percent(scores.accuracy),
        count(scores.tokens),
        results.set(),
    );
    if results.has_paths() || results.sample.meanings.words.len() > KEPT {
        text += &format!(
            " It was among the ten best for {}.",
            percent(scores.loose_accuracy)
        );
    }
    for (name, space) in spaces {
        let accuracy = percent(main_scores(space).accuracy);
        text += &format!(" In {name} it came first for {accuracy}.");
    }
    if let Some(chance) = scores.chance.map(percent) {
        text += &format!(" A random pick among the same forms would be right for {chance}.");
    }
    if !results.holds_out() {
        text += " No token was held out, so this shows what was learnt, and not what generalises.";
    }
    text.extend(seen(results).map(|sentence| format!(" {sentence}")));
    text
}

fn accuracy(results: Results) -> Table {
    let mut columns = vec![
        "space",
        "tokens of",
        "tokens",
        "right",
        "among ten",
        "no candidate",
    ];
    let some = main_scores(&results.produced.spaces[0]);
    columns.extend(some.weighted_accuracy.map(|_| "right, by frequency"));
    columns.extend(some.form_accuracy.map(|_| "own row nearest"));
    let mut table = Table::new("production-accuracy", "Accuracy of production", columns);
    for (name, space) in results.spaces() {
        for (set, scores) in [("training", space.train), ("test", space.test)] {
            let Some(scores) = scores else { continue };
            let further = scores
                .weighted_accuracy
                .into_iter()
                .chain(scores.form_accuracy);
            let cells = [
                name.into(),
                set.into(),
                scores.tokens.into(),
                Cell::percent(scores.accuracy),
                Cell::percent(scores.loose_accuracy),
                scores.no_candidate.into(),
            ];
            table.row(cells.into_iter().chain(further.map(Cell::percent)));
        }
    }
    let mut caption =
        "The shares of the tokens whose first candidate was right, and for which one of \
                       the ten best was."
            .to_owned();
    if some.form_accuracy.is_some() {
        caption += " The own row is nearest if no other word's n-grams correlate better with the predicted form.";
    }
    if results.produced.folds.names.len() > 1 && results.produced.spaces[0].train.is_some() {
        caption += " Each token counts once as a training token, under one fold's mappings.";
    }
    table.caption(caption)
}
