//! How forms were produced.

use super::Results;
use crate::analyses::production::outcome::ProductionFold;
use crate::analyses::production::{Adjacency, Choice, SearchMethod, Similarity};
use crate::base::format::counted;
use crate::design::Split;
use crate::learn::ridge::Ridge;
use crate::model::Thresholds;
use crate::report::recognition::how_tested;
use crate::report::{Cell, Figure, Report, Table, citations, learner};

impl<'a> Results<'a> {
    fn fits(self) -> impl Iterator<Item = &'a ProductionFold> + Clone {
        self.produced.spaces.iter().flat_map(|space| &space.folds)
    }

    /// The searches behind the findings.
    fn choices(self) -> impl Iterator<Item = &'a Choice> + Clone {
        self.fits()
            .filter_map(|fold| fold.test.as_ref().or(fold.train.as_ref()))
    }
}

/// `0.01`, or `0.01 to 0.03`.
fn span(values: impl Iterator<Item = f64> + Clone) -> Option<String> {
    let low = values.clone().reduce(f64::min)?;
    let high = values.reduce(f64::max)?;
    Some(if low == high {
        low.to_string()
    } else {
        format!("{low} to {high}")
    })
}

/// Such as `a threshold of 0.01, with up to 1 weaker step above -0.1`.
fn described(results: Results) -> Option<String> {
    let all = || results.choices().map(|choice| choice.thresholds);
    let threshold = span(all().map(|it| it.threshold))?;
    let Some(tolerance) = all().find_map(|it| it.tolerance) else {
        return Some(format!("a threshold of {threshold}, with no weaker step"));
    };
    let most = all().map(|it| it.max_tolerated).max()?;
    let steps = counted(most, "weaker step");
    Some(format!(
        "a threshold of {threshold}, with up to {steps} above {tolerance}"
    ))
}

/// Says what was chosen on the training words, if anything was.
pub fn choice(results: Results) -> Option<String> {
    let described = described(results).filter(|_| results.procedure.wishes.chooses())?;
    Some(format!(
        "Chosen on the training words, for the {} tokens: {described}.",
        results.set()
    ))
}

/// The thresholds that were chosen.
pub fn thresholds(results: Results) -> Option<Table> {
    choice(results)?;
    let columns = [
        "space",
        "fold",
        "tokens of",
        "threshold",
        "tolerated steps",
        "chosen on",
        "right there",
    ];
    let mut table = Table::new(
        "production-thresholds",
        "The thresholds that were chosen",
        columns,
    );
    for (name, space) in results.spaces() {
        let first = &space.folds[0];
        let train = first.train.iter().map(|choice| (first, "training", choice));
        let test = space.folds.iter();
        let test = test.filter_map(|fold| Some((fold, "test", fold.test.as_ref()?)));
        for (fold, set, choice) in train.chain(test) {
            let Thresholds {
                threshold,
                max_tolerated,
                ..
            } = choice.thresholds;
            table.row([
                name.into(),
                (&fold.name).into(),
                set.into(),
                Cell::number(threshold, threshold.to_string()),
                max_tolerated.into(),
                choice.words.into(),
                Cell::percent(choice.accuracy().unwrap_or(f64::NAN)),
            ]);
        }
    }
    let mut caption = String::from(
        "Each was chosen by the accuracy on some training tokens. For words that training lacks, \
         those were left out of the mappings. results.json has all that was tried.",
    );
    if results.procedure.protocol.split == Split::LeaveOneOut {
        caption += " A fold is here a group of words, whose test threshold was chosen on the other groups.";
    }
    Some(table.caption(caption))
}

/// Adds the settings, and the sentences of the methods paragraph.
pub fn add(report: &mut Report, results: Results) {
    let protocol = &results.procedure.protocol;
    let folds = results.produced.folds.names.len();
    match protocol.split {
        Split::LeaveOneOut => report.setting("folds", "leave-one-out"),
        _ => report.setting("folds", folds),
    }
    let fitted = add_learner(report, results).unwrap_or_else(|| add_ridge(report, results));
    report.setting("seed", protocol.seed);
    report.method(format!(
        "{fitted} evaluated {}.",
        how_tested(&protocol.split, folds, results.sample)
    ));
    report.cite(citations::DISCRIMINATIVE_LEXICON);
    if results.has_paths() {
        return add_search(report, results);
    }
    let (name, nearest) = match results.procedure.similarity {
        Similarity::Correlation => ("correlation", "correlated best with"),
        Similarity::Euclidean => ("euclidean", "lay at the least Euclidean distance from"),
    };
    report.setting("similarity", name);
    report.method(format!(
        "A token counted as right if the form that {nearest} its predicted one was of its own word. \
         The words of the tokens that were being scored were represented by those tokens, and all \
         others by all of theirs."
    ));
}

/// Records the ridge's settings, and says how G was fitted.
fn add_ridge(report: &mut Report, results: Results) -> String {
    let learning = &results.procedure.protocol.learning;
    let ridge = span(results.fits().filter_map(|fold| fold.ridge)).unwrap_or_default();
    report.setting("ridge", &ridge);
    // F keeps the usual λ where G does not, and real-valued forms have no F.
    let is_unusual = |fold: &ProductionFold| fold.ridge != fold.comprehension_ridge;
    let is_fixed = matches!(learning.ridge, Some(Ridge::Fixed(_)));
    let how = if is_fixed || !results.fits().any(is_unusual) {
        ""
    } else if results.fits().all(is_unusual) {
        ", from generalised cross-validation"
    } else {
        ", in some folds from generalised cross-validation"
    };
    let mut fitted = format!("ridge regression (λ = {ridge}{how})");
    if let Some(column) = &learning.weight {
        report.setting("weight", column);
        fitted +=
            &format!(", with rows scaled by √(f / max f) for the frequencies f in “{column}”");
    }
    let has_intercept = !results.has_paths() && !learning.no_intercept;
    let intercept = if has_intercept {
        "with an unpenalised"
    } else {
        "without an"
    };
    format!(
        "A linear mapping from meanings to form vectors (Baayen et al., 2019) was estimated by \
         {fitted}, {intercept} intercept, and"
    )
}

/// The same for any other learner.
fn add_learner(report: &mut Report, results: Results) -> Option<String> {
    let schedule = results.fits().next()?.schedule.as_ref()?;
    learner::add_settings(report, schedule);
    let mut method = learner::method(
        schedule,
        "from meanings to form vectors",
        results.has_paths(),
    );
    for (name, space) in results.spaces() {
        let own = space.folds[0].schedule.as_ref()?.rate;
        if own != schedule.rate {
            method += &format!(" In the space {name} the rate was {own}.");
        }
    }
    Some(method + " The mapping was")
}

/// The learning curves of G, unless it was fitted by the ridge.
pub fn curves(results: Results) -> Option<Figure> {
    let of_fold = |fold: usize| {
        let spaces = results.produced.spaces.iter();
        spaces
            .map(|space| space.folds[fold].learning.clone())
            .collect()
    };
    let histories: Option<Vec<_>> = (0..results.produced.folds.names.len())
        .map(of_fold)
        .collect();
    let spaces = results.sample.meanings.spaces.iter();
    let spaces = Vec::from_iter(spaces.map(|space| space.name.as_str()));
    Some(learner::curves(
        "production-learning",
        &histories?,
        &spaces,
        0,
    ))
}

fn add_search(report: &mut Report, results: Results) {
    let wishes = &results.procedure.wishes;
    let (name, joined) = match wishes.adjacency {
        Adjacency::Full => ("full", "n-grams of the training words that overlap"),
        Adjacency::Training => (
            "training",
            "n-grams that follow each other in some training word",
        ),
        Adjacency::All => (
            "all",
            "n-grams that follow each other in some training or held-out word",
        ),
    };
    let lengths = results.fits().filter_map(|fold| fold.max_length);
    let length = span(lengths.map(|length| length as f64)).unwrap_or_default();
    let admitted = match wishes.method {
        SearchMethod::Positions => {
            let described = described(results).unwrap_or_default();
            let chosen = if !wishes.chooses() {
                ""
            } else if results.procedure.protocol.split == Split::LeaveOneOut {
                ", as chosen for each group of words on the other groups"
            } else {
                ", as chosen on training words"
            };
            report.setting("method", format!("positions, {described}"));
            format!("whose positional supports passed {described}{chosen}")
        }
        SearchMethod::Neighbours => {
            let words = counted(wishes.neighbours, "training word");
            report.setting("method", format!("neighbours, {}", wishes.neighbours));
            format!(
                "taken from the {words} whose n-grams correlated best with the predicted vector"
            )
        }
    };
    report.setting("adjacency", name);
    report.setting("max length", &length);
    report.setting("budget", wishes.budget);
    let ridge = span(results.fits().filter_map(|fold| fold.comprehension_ridge));
    let rate = span(results.fits().filter_map(|fold| fold.comprehension_rate));
    let fitted = ridge.map(|ridge| format!("ridge regression, λ = {ridge}"));
    let fitted =
        fitted.unwrap_or_else(|| format!("Widrow-Hoff, at a rate of {}", rate.unwrap_or_default()));
    report.method(format!(
        "Forms were put together from n-grams, following JudiLing (Luo, Chuang and Baayen). Candidates \
         were sequences of at most {length} {joined}, {admitted}. Each was mapped back to a meaning ({fitted}), and the one whose meaning \
         had the highest Pearson correlation with the intended one was produced."
    ));
    report.cite(citations::JUDILING);
}
