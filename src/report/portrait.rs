//! The paper's Fig. 3: from one token's waveform to its row, with its sound and its neighbours.

use std::ops::Range;

use kuva::plot::ColorMap;
use kuva::prelude::{BandPlot, Layout, LinePlot, Plot};
use kuva::render::layout::ComputedLayout;
use kuva::render::render::Primitive;

use super::chart::{self, CATEGORIES, GREY, INK, tick_step};
use super::{Cell, Figure, Panel, Report, Section, Table, citations};
use crate::analyses::inspection::{Portrait, Sound};
use crate::base::format::{counted, fixed, list};
use crate::corpus::audio::wav_bytes;
use crate::forms::cfbsf::{BANDS, CHUNK, FRAME, RATE};

const HEIGHT: f64 = 200.0;
const ENVELOPE: &str = CATEGORIES[0];
const CUT: &str = CATEGORIES[1];
/// The waveform is drawn as the extremes of this many stretches.
const STRETCHES: usize = 700;
/// The colours span this much log energy, so that digital silence does not flatten the rest.
const ENERGY_RANGE: f64 = 20.0;
const KEY_STEPS: usize = 4;

/// Adds a section on one token.
pub fn add(report: &mut Report, portrait: &Portrait) {
    let mut section = if portrait.is_cfbsf {
        report.cite(citations::LDL_AURIS);
        from_sound(portrait)
    } else {
        in_words(portrait)
    };
    if !portrait.nearest.is_empty() {
        section.table(neighbours(portrait));
    }
    report.add(section);
}

fn in_words(portrait: &Portrait) -> Section {
    let mut section = Section::new("The form of one token");
    let Portrait {
        token,
        word,
        cues,
        row,
        ..
    } = portrait;
    let form = match cues.len() {
        0 => format!("is a row of {}", counted(row.len(), "number")),
        present => format!(
            "has {present} of the {}: {}",
            counted(row.len(), "cue"),
            list(cues, 40)
        ),
    };
    section.text(format!("The token {token} of “{word}” {form}."));
    section
}

fn from_sound(portrait: &Portrait) -> Section {
    let mut section = Section::new("From sound to form: one token");
    let word = &portrait.word;
    let id = &portrait.token;
    let mut panels = Vec::new();
    let mut caption = format!("The token {id} of “{word}”. ");
    let mut legend = Vec::new();
    match &portrait.sound {
        Ok(sound) => {
            section.audio(
                format!("“{word}”, as it was analysed"),
                wav_bytes(&sound.samples),
            );
            let energies = energy_range(sound);
            panels.push(Panel::wide(|width| waveform(sound, width)));
            panels.push(Panel::wide(|width| spectrogram(sound, &energies, width)));
            legend.extend(
                [("waveform", GREY), ("envelope", ENVELOPE), ("cut", CUT)]
                    .map(|(l, c)| (l.into(), c.into())),
            );
            legend.extend((0..=KEY_STEPS).map(|step| key_entry(&energies, step)));
            let cuts: Vec<_> = sound
                .cuts
                .iter()
                .map(|&cut| fixed(seconds(cut), 2))
                .collect();
            let cuts = match cuts[..] {
                [] => "has no peak at which to cut it".into(),
                _ => format!("is cut at its peaks ({} s)", list(&cuts, 6)),
            };
            caption += &format!(
                "Top: its waveform of {} s and its envelope, which {cuts}. Middle: its log-mel \
                 spectrogram. Bottom: ",
                fixed(seconds(sound.samples.len()), 2)
            );
        }
        Err(why) => {
            section.supply(format!(
                "The waveform and spectrogram need the token's recording, but {why}. If the corpus \
                 is elsewhere, name its folder to `sonolex inspect` with --recordings."
            ));
            caption += "Shown is ";
        }
    }
    panels.push(Panel::wide(|width| vector(&portrait.row, width)));
    caption += &format!(
        "its C-FBSF vector, {} of {CHUNK} values, before it is padded with zeros.",
        counted(portrait.chunks as usize, "chunk")
    );
    let figure = Figure::new("token-features", "The features of one token", panels)
        .numbered(3)
        .legend(legend)
        .caption(caption)
        .reading(
            "Within a chunk, each of the 21 bands adds its number (the rising spikes), 20 of its \
             log energies (mostly below zero) and its correlations with the higher bands (between \
             −1 and 1).",
        )
        .paper("Its “apple” lasts 0.32 s and is cut at 0.07 and 0.23 s, which gives 1,953 values.");
    section.figure(figure.numbers(values(&portrait.row)));
    section
}

fn seconds(samples: usize) -> f64 {
    samples as f64 / f64::from(RATE)
}

/// Axes that span exactly these ranges, with the same margins in every panel so that times align.
fn axes(x: (f64, &str), y: (Range<f64>, &str), width: f64) -> Layout {
    let layout = Layout::new((0.0, x.0), (y.0.start, y.0.end));
    chart::styled(layout)
        .with_x_label(x.1)
        .with_y_label(y.1)
        .with_x_axis_min(0.0)
        .with_x_axis_max(x.0)
        .with_y_axis_min(y.0.start)
        .with_y_axis_max(y.0.end)
        .with_x_tick_step(tick_step(x.0 * (chart::WIDE / width).sqrt(), 0.0))
        .with_show_grid(false)
        .with_width(width)
        .with_height(HEIGHT)
}

fn lines_at(places: impl Iterator<Item = f64>, map: &ComputedLayout) -> Vec<Primitive> {
    let line = |place: f64| Primitive::Line {
        x1: map.map_x(place),
        y1: map.map_y(map.y_range.0),
        x2: map.map_x(place),
        y2: map.map_y(map.y_range.1),
        stroke: CUT.into(),
        stroke_width: 2.0,
        stroke_dasharray: None,
    };
    places.map(line).collect()
}

fn waveform(sound: &Sound, width: f64) -> Panel {
    let step = sound.samples.len().div_ceil(STRETCHES);
    let times = || (0..sound.samples.len()).step_by(step).map(seconds);
    let extremes = |pick: fn(f32, f32) -> f32| {
        sound
            .samples
            .chunks(step)
            .map(move |part| part.iter().copied().fold(0.0, pick))
    };
    let band = BandPlot::new(times(), extremes(f32::min), extremes(f32::max));
    let envelope = times().zip(sound.envelope.iter().step_by(step).copied());
    let envelope = LinePlot::new().with_data(envelope).with_stroke_width(2.0);
    let plots: Vec<Plot> = vec![
        band.with_color(GREY).with_opacity(1.0).into(),
        envelope.with_color(ENVELOPE).into(),
    ];
    let sizes = sound.samples.iter().map(|&x| f64::from(x.abs()));
    let peak = 1.05
        * sizes
            .chain(sound.envelope.iter().copied())
            .fold(1e-9, f64::max);
    let layout = axes(
        (seconds(sound.samples.len()), "time (s)"),
        (-peak..peak, "amplitude"),
        width,
    );
    Panel::annotated(plots, layout, |map| {
        lines_at(sound.cuts.iter().map(|&cut| seconds(cut)), map)
    })
}

fn energy_range(sound: &Sound) -> Range<f64> {
    let bands = sound
        .spectrograms
        .iter()
        .flat_map(|mel| (0..BANDS).map(|band| mel.band(band)));
    let widen = |(low, high): (f64, f64), &x: &f64| (low.min(x), high.max(x));
    let (low, high) = bands
        .flatten()
        .fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    // A whole number of units between the entries of the key.
    let step = ((high.ceil() - low).clamp(1.0, ENERGY_RANGE) / KEY_STEPS as f64).ceil();
    high.ceil() - step * KEY_STEPS as f64..high.ceil()
}

fn key_entry(energies: &Range<f64>, step: usize) -> (String, String) {
    let share = step as f64 / KEY_STEPS as f64;
    let value = fixed(energies.start + share * (energies.end - energies.start), 0);
    let label = if step == 0 {
        format!("log energy ≤ {value}")
    } else {
        value
    };
    (label, ColorMap::Viridis.map(share))
}

// Chunks end within a frame, so the cells lie on no regular grid and are drawn one by one.
fn spectrogram(sound: &Sound, energies: &Range<f64>, width: f64) -> Panel {
    let length = sound.samples.len();
    let layout = axes(
        (seconds(length), "time (s)"),
        (0.5..BANDS as f64 + 0.5, "mel band"),
        width,
    );
    Panel::annotated(vec![LinePlot::new().into()], layout, |map| {
        let mut marks = Vec::new();
        let bounds = [&[0], &sound.cuts[..], &[length]].concat();
        for (mel, chunk) in sound.spectrograms.iter().zip(bounds.windows(2)) {
            let x = |frame: usize| map.map_x(seconds(chunk[1].min(chunk[0] + frame * FRAME)));
            for band in 0..BANDS {
                let [top, bottom] = [1.5, 0.5].map(|edge| map.map_y(band as f64 + edge));
                marks.extend(mel.band(band).iter().enumerate().map(|(frame, energy)| {
                    let share = (energy - energies.start) / (energies.end - energies.start);
                    // Cells overlap a little, or browsers draw seams between them.
                    let seam = if band == 0 { 0.0 } else { 0.6 };
                    let place = [
                        x(frame),
                        top,
                        x(frame + 1) - x(frame) + 0.6,
                        bottom - top + seam,
                    ];
                    chart::rectangle(place, &ColorMap::Viridis.map(share.clamp(0.0, 1.0)), None)
                }));
            }
        }
        marks.extend(lines_at(sound.cuts.iter().map(|&cut| seconds(cut)), map));
        marks
    })
}

fn vector(row: &[f64], width: f64) -> Panel {
    let line = LinePlot::new().with_data((1..).zip(row.iter().copied()));
    let [low, high] = [f64::min, f64::max].map(|pick| row.iter().copied().fold(0.0, pick));
    let layout = axes(
        (row.len() as f64, "place in the vector"),
        (low - 1.0..high + 1.0, "value"),
        width,
    );
    let plots = vec![line.with_color(INK).with_stroke_width(0.6).into()];
    let cuts = (CHUNK..row.len())
        .step_by(CHUNK)
        .map(|place| place as f64 + 0.5);
    Panel::annotated(plots, layout, |map| lines_at(cuts, map))
}

fn values(row: &[f64]) -> Table {
    let mut table = Table::new(
        "token-features",
        "The token's vector",
        ["place", "chunk", "value"],
    );
    for (place, &value) in row.iter().enumerate() {
        table.row([
            (place + 1).into(),
            (place / CHUNK + 1).into(),
            Cell::fixed(value, 3),
        ]);
    }
    table
}

fn neighbours(portrait: &Portrait) -> Table {
    let has_speakers = portrait.nearest.iter().any(|other| other.speaker.is_some());
    let columns = ["word", "distance"].into_iter();
    let columns = columns
        .chain(portrait.is_cfbsf.then_some("chunks"))
        .chain(has_speakers.then_some("speaker"))
        .chain(["token"]);
    let mut table = Table::new(
        "nearest-tokens",
        if portrait.is_cfbsf {
            "Its nearest tokens in auditory space"
        } else {
            "Its nearest tokens in form"
        },
        columns,
    );
    for other in &portrait.nearest {
        let speaker = has_speakers.then(|| other.speaker.as_deref().unwrap_or_default().into());
        let leading = [
            (&other.word).into(),
            Cell::fixed(other.distance, portrait.decimals()),
        ];
        table.row(
            leading
                .into_iter()
                .chain(portrait.is_cfbsf.then(|| (other.chunks as usize).into()))
                .chain(speaker)
                .chain([(&other.token).into()]),
        );
    }
    let same = portrait
        .nearest
        .iter()
        .filter(|other| other.word == portrait.word)
        .count();
    let raw = if portrait.is_cfbsf {
        "mostly reflects length, loudness and voice"
    } else {
        "weighs all columns alike"
    };
    table
        .caption(format!(
            "The tokens of the store whose form vectors are nearest to this one, by Euclidean \
             distance. The same word makes up {same} of the {}.",
            portrait.nearest.len()
        ))
        .reading(format!(
            "Raw distance {raw}. The mapping learns which differences matter for meaning."
        ))
}
