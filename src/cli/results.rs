//! How every analysis ends: `results.json`, the report, and a line that says where they are.

use std::time::{Duration, Instant};

use crate::Result;
use crate::output::Output;
use crate::report::Report;
use serde_json::{Value, json};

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

/// The time up to the first analysis, and the part of it until the device was open.
pub fn started(start: Instant, device: Duration) -> Value {
    let seconds = start.elapsed().as_secs_f64();
    json!({ "timings": { "start": seconds, "start_device": device.as_secs_f64() } })
}

/// Adds the time of the report to any `timings.write` that the results have.
pub fn finish(
    output: Output,
    mut results: Value,
    mut report: Report,
    start: Instant,
    terminal: &Terminal,
) -> Result<()> {
    let writing = Instant::now();
    name_inputs(&mut report, &results["settings"]);
    report.write(&output)?;
    let files = results["timings"]["write"].as_f64().unwrap_or_default();
    let timings = json!({
        "write": files + writing.elapsed().as_secs_f64(),
        "total": start.elapsed().as_secs_f64(),
    });
    let versions = json!({ "sonolex": env!("CARGO_PKG_VERSION") });
    merge(
        &mut results,
        json!({ "versions": versions, "timings": timings }),
    );
    output.json("results.json", &results)?;
    let page = output.folder().join("report.html");
    output.finish()?;
    terminal.print(format!("\nReport: {}", page.display()));
    Ok(())
}

/// A report that has been passed on must still say which files it came from.
fn name_inputs(report: &mut Report, settings: &Value) {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    for name in [
        "min_tokens",
        "as_published",
        "centre",
        "stores",
        "vectors",
        "spaces",
        "lexicon",
    ] {
        let shown = match &settings[name] {
            Value::Null => continue,
            Value::Object(files) if files.is_empty() => continue,
            Value::Object(files) => {
                let named = files
                    .iter()
                    .map(|(name, file)| format!("{name}={}", plain(file)));
                named.collect::<Vec<_>>().join(", ")
            }
            Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
            value => plain(value),
        };
        report.setting(name.replace('_', " "), shown);
    }
}
