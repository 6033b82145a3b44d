//! All integration tests, in one binary so that they link once.

mod analysis;
mod devices;
mod kernels;
mod meanings;
mod output;
mod report;
mod support;
mod table;
mod vectors;
mod voicing;
