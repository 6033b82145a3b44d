//! All integration tests, in one binary so that they link once.

mod alignments;
mod analysis;
mod audio;
mod cfbsf;
mod devices;
mod distances;
mod exchange;
mod extract;
mod inspect;
mod isomorphy;
mod kernels;
mod lexicon;
mod meanings;
mod output;
mod report;
mod shifts;
mod sounds;
mod study;
mod support;
mod table;
mod vectors;
mod voicing;
