//! All integration tests, in one binary so that they link once.

mod alignments;
mod analysis;
mod audio;
mod cfbsf;
mod devices;
mod distances;
mod evaluate;
mod exchange;
mod extract;
mod flac;
mod inspect;
mod isomorphy;
mod kernels;
mod lexicon;
mod meanings;
mod oracle;
mod output;
mod recognition;
mod report;
mod shifts;
mod sounds;
mod study;
mod support;
mod table;
mod vectors;
mod voicing;
