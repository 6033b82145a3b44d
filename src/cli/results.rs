//! How every analysis ends: `results.json`, the report, and a line that says where they are.

use std::time::Instant;

use serde_json::{Value, json};
use sonolex::Result;
use sonolex::output::Output;
use sonolex::report::Report;

use super::terminal::Terminal;

/// Adds one analysis's part to the results. Objects of the same name are merged.
pub fn merge(results: &mut Value, part: Value) {
    match (results, part) {
        (Value::Object(results), Value::Object(part)) => {
            part.into_iter()
                .for_each(|(name, value)| merge(results.entry(name).or_insert(Value::Null), value));
        }
        (results, part) => *results = part,
    }
}

pub fn finish(
    output: Output,
    mut results: Value,
    report: Report,
    start: Instant,
    terminal: &Terminal,
) -> Result<()> {
    report.write(&output)?;
    let versions = json!({ "sonolex": env!("CARGO_PKG_VERSION") });
    merge(
        &mut results,
        json!({ "versions": versions, "timings": { "total": start.elapsed().as_secs_f64() } }),
    );
    output.json("results.json", &results)?;
    let page = output.folder().join("report.html");
    output.finish()?;
    terminal.print(format!("\nReport: {}", page.display()));
    Ok(())
}
