//! Form distance against semantic distance: Table 3 and Figure 9.

mod verdict;

use kuva::prelude::{Layout, LinePlot, Plot, ScatterPlot};
use kuva::render::layout::TickFormat;

use super::chart::{self, space_label};
use super::{Cell, Figure, Panel, Report, Section, Table, citations};
use crate::analyses::isomorphy::{
    AtPhoneDistance, Details, Isomorphy, Link, MIN_WORDS, QUANTILES, TokenPairs, unspaced_note,
};
use crate::base::format::{count, counted, fixed, list};

const TITLE: &str = "Isomorphy of form and meaning";
const MANTEL: &str = "Mantel, N. (1967). The detection of disease clustering and a generalized \
    regression approach. Cancer Research, 27(2), 209–220.";

/// Adds the section for a study whose inputs do not allow the analysis, for the reason `why`.
pub fn add_missing(report: &mut Report, why: &str) {
    let mut section = Section::new(TITLE);
    section.supply(format!("Table 3 and Figure 9 could not be made: {why}."));
    report.add(section);
}

/// Adds the findings, the section, the settings and the methods' sentences.
pub fn add(report: &mut Report, results: &Isomorphy) {
    let details = &results.details;
    let form = details.form;
    report.finding(verdict::finding(results));
    let mut section = Section::new(TITLE);
    section.text(format!(
        "Do words that sound alike also mean alike? For every pair of words, the distance between \
         their forms is set against their semantic distance, 1 − cosine. Phone distance counts the \
         edits from one's phones to the other's. The {form} distance is the Euclidean distance between \
         one token of each, drawn anew in each of {}.",
        counted(details.options.trials, "trial")
    ));
    about_phones(&mut section, details);
    section.table(verdict::table(results));
    section.table(correlations(results));
    section.table(shuffles(details));
    if let Some(pairs) = &details.token_pairs {
        section.figure(by_phone_distance(pairs, details));
    }
    report.add(section);

    report.setting("isomorphy trials", details.options.trials);
    report.setting("Mantel permutations", details.options.permutations);
    let by_phones = match details.shuffled.phones {
        Some(_) => ", and with the Damerau–Levenshtein distance between their phones",
        None => "",
    };
    report.method(format!(
        "Following Monaghan et al. (2014), the cosine distances between words were correlated with \
         the Euclidean distances between their zero-padded form vectors, in {} of one random token \
         a word{by_phones}. Tests were one-sided Mantel tests (Mantel, 1967) \
         with {} of the words, for form vectors on the mean of the trials' standardised distances.",
        counted(details.options.trials, "trial"),
        counted(details.options.permutations, "permutation")
    ));
    report.method(verdict::method(details));
    report.cite(citations::SYSTEMATICITY);
    report.cite(MANTEL);
}

fn about_phones(section: &mut Section, details: &Details) {
    if details.tokens_with_unspaced_phones > 0 {
        section.warning(unspaced_note(details.tokens_with_unspaced_phones));
    }
    if details.shuffled.phones.is_none() {
        return section.supply(format!(
            "Phone distance needs the phones of at least {MIN_WORDS} words. Give the lexicon or the \
             token table a column `phones`, separated by spaces, or the TextGrids a phone tier."
        ));
    }
    section.text(format!(
        "{} of the {} have phones. {} have their own, and {} take the lexicon's. A word's phones \
         are those that are commonest among its tokens.",
        count(details.words_with_phones),
        counted(details.words, "word"),
        counted(details.tokens_with_own_phones, "token"),
        count(details.tokens_with_phones - details.tokens_with_own_phones)
    ));
    if !details.unshared_phones.is_empty() {
        section.warning(format!(
            "The lexicon uses phones that no token's own transcription has ({}). If the two are in \
             different alphabets, or only one marks stress, phone distances between them are too \
             large; write both alike.",
            list(&details.unshared_phones, 6)
        ));
    }
}

fn correlations(results: &Isomorphy) -> Table {
    let details = &results.details;
    let names = results.spaces.keys().map(|name| space_label(name));
    let columns = ["form", "statistic"]
        .into_iter()
        .chain(names)
        .chain(["shuffled"]);
    let mut table = Table::new(
        "isomorphy",
        "Table 3. Form distance against semantic distance",
        columns,
    );
    // Over many shuffles these two say nothing.
    let mut shuffled = details.shuffled;
    [shuffled.audio.mantel_p, shuffled.audio.partial_r] = [f64::NAN; 2];
    if let Some(phones) = &mut shuffled.phones {
        [phones.mantel_p, phones.partial_r] = [f64::NAN; 2];
    }
    let links: Vec<&Link> = results.spaces.values().chain([&shuffled]).collect();
    let mut row = |form: &str, statistic: &str, cell: fn(&Link) -> Option<Cell>| {
        if let Some(cells) = links
            .iter()
            .map(|link| cell(link))
            .collect::<Option<Vec<_>>>()
        {
            table.row([form.into(), statistic.into()].into_iter().chain(cells));
        }
    };
    row("phones", "r", |link| Some(Cell::fixed(link.phones?.r, 3)));
    row("phones", "Mantel p", |link| {
        Some(Cell::p(link.phones?.mantel_p))
    });
    row("phones", "published p", |link| {
        Some(Cell::p(link.phones?.published_p))
    });
    row("phones", "r without length", |link| {
        Some(Cell::fixed(link.phones?.partial_r, 3))
    });
    row(details.form, "mean r", |link| {
        Some(Cell::fixed(link.audio.mean_r, 3))
    });
    row(details.form, "SD", |link| {
        Some(Cell::fixed(link.audio.sd, 3))
    });
    row(details.form, "N", |link| {
        Some(link.audio.significant_trials.into())
    });
    row(details.form, "Mantel p", |link| {
        Some(Cell::p(link.audio.mantel_p))
    });
    row(details.form, "r without length", |link| {
        Some(Cell::fixed(link.audio.partial_r, 3))
    });

    let lemma = if details.has_lexicon {
        ", and whether two words share a lemma"
    } else {
        ""
    };
    let length = match details.chunk_count_r {
        r if r.is_finite() => format!(
            " The {} distance correlates {} with the difference in length.",
            details.form,
            fixed(r, 2)
        ),
        _ => String::new(),
    };
    table
        .caption(format!(
            "The paper's Pearson correlations over all pairs of words, as a description. The last column has the mean r and the median p of many shuffles. \
             N counts the trials, of {}, that the published test finds \
             significant. The r without length lacks the difference in length{lemma}.{length} A dash for a space means that a \
             distance does not vary.",
            count(details.options.trials)
        ))
        .reading(
            "Go by the verdict above. Frequency and length alone can make these correlations positive and \
             Mantel's p small. The published p and N also take the pairs for independent, although each word is in many.",
        )
        .paper(
            "For word2vec (gold), CCA, FRACSS and shuffled vectors, phone r was 0.041, 0.061, 0.038 \
             and 0.004. Mean audio r was 0.015, 0.019, 0.007 and 0.003, with N = 1,000, 1,000, 908 \
             and 744.",
        )
}

fn shuffles(details: &Details) -> Table {
    let columns = [
        "form",
        "mean r",
        "SD",
        "from",
        "to",
        "significant by the published test",
    ];
    let mut table = Table::new("isomorphy-shuffled", "The shuffled control", columns);
    for (&form, shuffled) in &details.shuffles {
        let form = if form == "audio" { details.form } else { form };
        let [from, to] = shuffled.interval;
        let figures = [shuffled.mean, shuffled.sd, from, to].map(|x| Cell::fixed(x, 3));
        let significant = Cell::percent(shuffled.significant_share);
        table.row(
            [form.into()]
                .into_iter()
                .chain(figures)
                .chain([significant]),
        );
    }
    table
        .caption(format!(
            "The r of Table 3 in {} of the first space's vectors among the words, with the range of the middle 95%.",
            counted(details.options.permutations, "shuffle")
        ))
        .reading("An r within that range may be chance. A sound test would find 5% of the shuffles significant.")
}

fn by_phone_distance(pairs: &TokenPairs, details: &Details) -> Figure {
    let (title, decimals) = match details.form {
        "audio" => ("Audio distance by phone distance", 1),
        _ => ("Form distance by phone distance", 3),
    };
    let columns = ["phone distance", "pairs", "mean", "SD"].map(String::from);
    let columns = columns
        .into_iter()
        .chain(QUANTILES.map(|share| format!("{}%", 100.0 * share)));
    let mut numbers = Table::new("audio-by-phone-distance", "", columns);
    for group in &pairs.groups {
        let values = [group.mean, group.sd]
            .into_iter()
            .chain(group.quantiles)
            .map(|x| Cell::fixed(x, decimals));
        numbers.row(
            [group.phone_distance.into(), (group.pairs as usize).into()]
                .into_iter()
                .chain(values),
        );
    }
    let last = pairs
        .groups
        .last()
        .map_or(0.0, |group| group.phone_distance as f64);
    let top = pairs
        .groups
        .iter()
        .flat_map(|group| [group.quantiles[4], group.mean])
        .fold(1e-3, f64::max);
    let fill = chart::tint(chart::CATEGORIES[0], 0.35);
    let panel = Panel::wide(|width| {
        let step = (last * 30.0 / width).floor() + 1.0;
        let layout = chart::styled(Layout::new((-0.6, last + 0.6), (0.0, 1.05 * top)))
            .with_x_label("phone distance (edits)")
            .with_y_label(format!("{} distance", details.form))
            .with_x_axis_min(-0.6)
            .with_x_axis_max(last + 0.6)
            .with_y_axis_min(0.0)
            .with_x_tick_step(step)
            .with_x_tick_format(TickFormat::Integer)
            .with_width(width)
            .with_height(320.0);
        let thickness = (0.5 * width / (last + 1.2)).min(40.0);
        let mut plots: Vec<Plot> = pairs
            .groups
            .iter()
            .flat_map(|group| box_of(group, thickness, &fill))
            .collect();
        let means = pairs
            .groups
            .iter()
            .map(|group| (group.phone_distance as f64, group.mean));
        plots.push(
            ScatterPlot::new()
                .with_data(means)
                .with_color(chart::CATEGORIES[5])
                .with_size(3.0)
                .into(),
        );
        Panel::new(plots, layout)
    });
    let sampled = if pairs.tokens < details.tokens_with_phones {
        ", drawn from each word in proportion"
    } else {
        ""
    };
    Figure::new("audio-by-phone-distance", title, vec![panel])
        .numbered(9)
        .legend([("middle half of the pairs", fill.as_str()), ("median, and 5th to 95th percentile", chart::INK), ("mean", chart::CATEGORIES[5])])
        .numbers(numbers)
        .caption(format!(
            "All {} of {}{sampled}. The two distances correlate with r = {}.",
            counted(pairs.pairs as usize, "pair"),
            counted(pairs.tokens, "token"),
            fixed(pairs.r, 2)
        ))
        .reading(
            "Boxes that rise to the right mean that tokens with more different phones also differ more \
             in form. At 0 are tokens with the same phones. The boxes at the far right rest on few words.",
        )
        .paper("Over 1.8 billion pairs of 60,206 tokens, r was 0.3, with a huge spread at each phone distance.")
}

/// kuva's box plot needs every value, so this one is drawn from its quantiles with lines.
fn box_of(group: &AtPhoneDistance, thickness: f64, fill: &str) -> [Plot; 3] {
    let x = group.phone_distance as f64;
    let [low, first, median, third, high] = group.quantiles;
    let line = |points: [(f64, f64); 2], colour: &str, width| {
        LinePlot::new()
            .with_data(points)
            .with_color(colour)
            .with_stroke_width(width)
            .into()
    };
    [
        line([(x, low), (x, high)], chart::INK, 1.0),
        line([(x, first), (x, third)], fill, thickness),
        line([(x - 0.3, median), (x + 0.3, median)], chart::INK, 2.0),
    ]
}
