//! Progress on stderr and results on stdout.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use sonolex::{Engine, Outcome, Progress};
use unicode_width::UnicodeWidthStr;

/// How often a log file gets a line.
const LINE_INTERVAL: Duration = Duration::from_secs(15);

/// Text with its control characters spelled out, so that a user's word cannot move the cursor or
/// recolour the screen. Line breaks stay.
pub fn printable(text: &str) -> String {
    // The marks that reverse the direction of writing would garble the rest of the line.
    let reverses = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' || reverses(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

pub struct Terminal {
    quiet: bool,
    interactive: bool,
    itself: Vec<OsString>,
    stage: Mutex<(ProgressBar, Instant)>,
}

impl Terminal {
    pub fn new(quiet: bool, itself: Vec<OsString>) -> Self {
        let stage = Mutex::new((ProgressBar::hidden(), Instant::now()));
        Self {
            quiet,
            itself,
            interactive: std::io::stderr().is_terminal(),
            stage,
        }
    }

    /// An engine on the CPU that reports here, and tries drivers in another run of this command.
    pub fn engine(&self) -> Engine<'_> {
        Engine::new().progress(self).command(&self.itself)
    }

    /// Says where a result's report is.
    pub fn print_report(&self, result: &impl Outcome) {
        self.print_file("Report", result, "report.html");
    }

    /// Says where one of a result's files is.
    pub fn print_file(&self, what: &str, result: &impl Outcome, name: &str) {
        if let Some(folder) = &result.run().folder {
            self.print(format!("\n{what}: {}", folder.join(name).display()));
        }
    }

    /// Takes the bar off the screen.
    pub fn clear(&self) {
        self.stage.lock().0.finish_and_clear();
    }

    /// Prints a result. A closed pipe is no failure, as the files have been written.
    pub fn print(&self, text: impl std::fmt::Display) {
        self.clear();
        let _ = writeln!(std::io::stdout(), "{}", printable(&text.to_string()));
    }

    /// Prints a table with its first column to the left and the others to the right.
    pub fn table(
        &self,
        header: impl IntoIterator<Item: AsRef<str>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let shown = |cell: &str| printable(cell).replace('\n', "\\n");
        let header = Vec::from_iter(header.into_iter().map(|name| shown(name.as_ref())));
        let columns = header.len();
        let rows = rows
            .into_iter()
            .map(|row| row.iter().map(|cell| shown(cell)).collect());
        let lines: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
        let width = |column: usize| lines.iter().map(|row| row[column].width()).max();
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for row in &lines {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - cell.width());
                let parts = if column == 0 {
                    ["", cell, &padding]
                } else {
                    ["  ", &padding, cell]
                };
                line.extend(parts);
            }
            self.print(line);
        }
    }
}

impl Progress for Terminal {
    fn stage(&self, name: &str, total: u64) {
        if self.quiet {
            return;
        }
        self.clear();
        let name = printable(name);
        let template = if total == 0 {
            "{msg} {spinner}"
        } else {
            "{msg} [{bar:30}] {percent}%, {eta} left"
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = ProgressBar::new(total).with_style(style.progress_chars("=> "));
        let bar = bar
            .with_message(name.clone())
            .with_finish(ProgressFinish::AndClear);
        if self.interactive {
            bar.enable_steady_tick(Duration::from_millis(200));
        } else {
            let _ = writeln!(std::io::stderr(), "{name}");
        }
        *self.stage.lock() = (bar, Instant::now());
    }

    fn advance(&self, units: u64) {
        let (bar, last_line) = &mut *self.stage.lock();
        bar.inc(units);
        let total = bar.length().unwrap_or(0);
        if !self.interactive && total > 0 && last_line.elapsed() >= LINE_INTERVAL {
            let percent = 100 * bar.position() / total;
            let left = HumanDuration(bar.eta());
            let _ = writeln!(
                std::io::stderr(),
                "{}: {percent}%, {left} left",
                bar.message()
            );
            *last_line = Instant::now();
        }
    }

    // Notes say what was left out or changed, so --quiet does not hide them.
    fn note(&self, message: &str) {
        let _ = self
            .stage
            .lock()
            .0
            .suspend(|| writeln!(std::io::stderr(), "note: {}", printable(message)));
    }
}
