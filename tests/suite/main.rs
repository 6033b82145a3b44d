//! All integration tests, in one binary so that they link once.

mod output;
mod support;
mod table;
