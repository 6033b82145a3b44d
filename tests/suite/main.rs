//! The tests that run the command or use the public API, in one binary so that they link once.

mod belonging;
mod cancelling;
mod compute;
mod dependence;
mod devices;
mod evaluate;
mod exchange;
mod extract;
mod ffmpeg;
mod formats;
mod help;
mod import;
mod inflections;
mod inspect;
mod isomorphy;
mod labels;
mod lexicon;
mod library;
mod manual;
mod memory;
mod nouns;
#[cfg(unix)]
mod recipes;
mod released;
#[cfg(target_os = "linux")]
mod replacing;
mod research;
mod resume;
mod score;
mod shifts;
mod spaces;
mod split_reports;
mod study;
mod support;
mod voicing;
