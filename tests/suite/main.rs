//! All integration tests, in one binary so that they link once.

mod alignments;
mod analysis;
mod audio;
mod cells;
mod cfbsf;
mod compute;
mod devices;
mod distances;
mod evaluate;
mod exchange;
mod extract;
mod fallback;
mod flac;
mod help;
mod import;
mod inflections;
mod inspect;
mod isomorphy;
mod kernels;
mod labels;
mod lexicon;
mod library;
mod lossy;
mod meanings;
mod memory;
mod oracle;
mod output;
mod parsers;
#[cfg(unix)]
mod recipes;
mod recognition;
mod released;
#[cfg(target_os = "linux")]
mod replacing;
mod report;
mod research;
mod resume;
mod shifts;
mod sounds;
mod spaces;
mod split_reports;
mod study;
mod support;
mod table;
mod vectors;
mod voicing;
