//! One word's candidate paths, with the support of each step.

use kuva::render::render::{Primitive, Scene, TextAnchor};

use super::{Listing, Results};
use crate::analyses::production::paths::Paths;
use crate::analyses::production::search::{Found, Step};
use crate::base::format::fixed;
use crate::base::random;
use crate::report::chart::{self, GREY, INK, space_label};
use crate::report::{Cell, Figure, Panel, Section, Table};

/// The candidates that are drawn, besides the target.
const MOST_PATHS: usize = 6;
/// A word with more cues than this is drawn only if it is asked for, or if all are as long.
const MOST_CUES: usize = 9;
const STRONG: &str = "#0072b2";
const WEAK: &str = "#d55e00";
/// The pixels of a row, of a cue's box, and between two boxes.
const ROW: f64 = 44.0;
const BOX: f64 = 34.0;
const GAP: f64 = 8.0;
/// A generous guess at a letter's width, as the viewer picks the font.
const LETTER: f64 = 7.2;

/// One path of the picture.
struct Line<'a> {
    rank: Option<usize>,
    form: String,
    score: Option<f32>,
    is_target: bool,
    steps: &'a [Step],
}

pub fn add(section: &mut Section, results: Results, listing: &Listing) {
    let Some(paths) = listing.paths else { return };
    let found = |token: usize| {
        listing
            .output(token, 0)
            .spoken()
            .map(|spoken| &spoken.found)
    };
    let shown = &results.views.shown;
    let interest = |&token: &usize| {
        let found = found(token)?;
        Some((
            found.target.len() <= MOST_CUES,
            found.candidates.len().min(3),
            found.rank.is_some_and(|rank| rank > 1),
            found.rank != Some(1),
            random::key(
                results.procedure.protocol.seed,
                "picture",
                listing.tokens[token].id,
            ),
        ))
    };
    let choices = listing.listed();
    let choices = choices.filter(|token| shown.is_empty() || shown.binary_search(token).is_ok());
    let chosen = choices.max_by_key(interest);
    let Some((token, found)) = chosen.and_then(|token| Some((token, found(token)?))) else {
        return section.supply(
            "The word that `--show` names was not held out. Name one that was, or add `--list-training`.",
        );
    };
    let lines = lines(listing, token, found);
    let title = format!("Candidate paths for “{}”", listing.tokens[token].word);
    let columns = ["rank", "form", "score", "position", "cue", "support"];
    let mut numbers = Table::new("candidate-paths", &title, columns);
    for line in &lines {
        for (position, step) in (1_usize..).zip(line.steps) {
            numbers.row([
                line.rank.map_or(Cell::missing(), Cell::from),
                (&line.form).into(),
                Cell::fixed(line.score.map_or(f64::NAN, f64::from), 3),
                position.into(),
                paths.name(step.cue).into(),
                Cell::fixed(step.support.into(), 3),
            ]);
        }
    }
    let panel = Panel {
        scene: draw(paths, &lines, found.threshold),
        narrow: None,
    };
    let mut figure = Figure::new("candidate-paths", title, vec![panel]).numbers(numbers);
    let mut support = "its value in the predicted form";
    if let Some(threshold) = found.threshold {
        support = "its support at that position";
        figure = figure.legend([
            (
                format!("above the threshold of {threshold}"),
                chart::tint(STRONG, 0.4),
            ),
            ("not above it".into(), chart::tint(WEAK, 0.4)),
        ]);
    }
    let caption = format!(
        "The best candidates in the space {}, a row each. A box is an n-gram, with {support}, and is \
         darker the higher that is. The target is in bold. --show draws another word.",
        space_label(listing.spaces[0])
    );
    section.figure(figure.caption(caption).reading(
        "The supports decide which paths are candidates. Their order comes from r, the correlation \
         of the intended meaning with the one that a path would be understood as.",
    ));
}

fn lines<'a>(listing: &Listing, token: usize, found: &'a Found) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (place, candidate) in found.candidates.iter().enumerate() {
        let is_target = found.rank == Some(place as u32 + 1);
        let named = listing.candidate(listing.output(token, 0), place);
        if let Some((form, score)) = named.filter(|_| place < MOST_PATHS || is_target) {
            lines.push(Line {
                rank: Some(place + 1),
                score: Some(score),
                steps: &candidate.steps,
                form,
                is_target,
            });
        }
    }
    if found.rank.is_none() {
        lines.push(Line {
            rank: None,
            form: listing.target(token).unwrap_or_default(),
            score: None,
            is_target: true,
            steps: &found.target,
        });
    }
    lines
}

fn draw(paths: &Paths, lines: &[Line], threshold: Option<f32>) -> Scene {
    let steps = || lines.iter().flat_map(|line| line.steps);
    let width = |text: &str| LETTER * text.chars().count() as f64;
    let cues = steps().map(|step| width(&paths.name(step.cue)));
    let cell = cues.fold(width("−0.00"), f64::max) + 10.0;
    let forms = lines.iter().map(|line| width(&line.form) + width("10. "));
    let left = forms.fold(width("not among ten"), f64::max) + 2.0 * GAP;
    let longest = lines.iter().map(|line| line.steps.len()).max().unwrap_or(0);
    let highest = steps()
        .map(|step| step.support)
        .fold(f32::MIN_POSITIVE, f32::max);
    let right = left + longest as f64 * (cell + GAP);
    let mut scene = Scene::new(right.max(chart::WIDTH), 26.0 + ROW * lines.len() as f64);
    scene.font_family = Some(chart::FONT.into());
    let x = |position: usize| left + position as f64 * (cell + GAP);
    scene.add(text(
        (GAP, 12.0),
        "position",
        GREY,
        TextAnchor::Start,
        false,
    ));
    for position in 0..longest {
        let number = (position + 1).to_string();
        scene.add(chart::label(x(position) + cell / 2.0, 12.0, number, GREY));
    }
    for (row, line) in lines.iter().enumerate() {
        let top = 26.0 + ROW * row as f64;
        let rank = line.rank.map_or(String::new(), |rank| format!("{rank}. "));
        let score = line
            .score
            .map(|score| format!("r = {}", fixed(score.into(), 3)));
        let score = score.unwrap_or("not among ten".into());
        let name = rank + &line.form;
        scene.add(text(
            (GAP, top + 9.0),
            &name,
            INK,
            TextAnchor::Start,
            line.is_target,
        ));
        scene.add(text(
            (GAP, top + 24.0),
            &score,
            INK,
            TextAnchor::Start,
            false,
        ));
        for (position, step) in line.steps.iter().enumerate() {
            let left = x(position);
            if position > 0 {
                scene.add(chart::rectangle(
                    [left - GAP, top + BOX / 2.0 - 0.75, GAP, 1.5],
                    GREY,
                    None,
                ));
            }
            let fill = if threshold.is_some_and(|least| step.support <= least) {
                chart::tint(WEAK, 0.4)
            } else {
                let share = f64::from(step.support / highest).clamp(0.0, 1.0);
                chart::tint(STRONG, 0.1 + 0.45 * share.sqrt())
            };
            scene.add(chart::rectangle([left, top, cell, BOX], &fill, None));
            let middle = left + cell / 2.0;
            let cue = paths.name(step.cue);
            let decimals = if step.support.abs() < 0.1 { 3 } else { 2 };
            let support = fixed(step.support.into(), decimals);
            scene.add(text(
                (middle, top + 9.0),
                &cue,
                INK,
                TextAnchor::Middle,
                line.is_target,
            ));
            scene.add(chart::label(middle, top + 24.0, support, INK));
        }
    }
    scene.elements.iter_mut().for_each(chart::make_literal);
    scene
}

fn text(
    (x, y): (f64, f64),
    content: &str,
    colour: &str,
    side: TextAnchor,
    heavy: bool,
) -> Primitive {
    let mut text = chart::label(x, y, content, colour);
    if let Primitive::Text { anchor, bold, .. } = &mut text {
        *anchor = side;
        *bold = heavy;
    }
    text
}
