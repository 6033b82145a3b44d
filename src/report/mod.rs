//! Results as one offline HTML page, with each figure also as SVG and each table as CSV.
//!
//! An analysis contributes findings, sections, settings, methods and citations to a [`Report`].
//! All text is plain: the template escapes it, so a user's words are never markup.

pub mod answers;
pub mod chart;
pub mod citations;
pub mod contents;
mod figure;
pub mod isomorphy;
pub mod learner;
mod meanings;
mod notes;
pub mod overview;
pub mod portrait;
pub mod predicted;
pub mod predictions;
pub mod production;
pub mod ranking;
pub mod recognition;
pub mod sample;
mod section;
pub mod shifts;
mod table;
#[cfg(test)]
mod tests;
pub mod trials;
#[cfg(feature = "voicing")]
pub mod voicing;
pub mod words;

use std::io::Write;

use indexmap::{IndexMap, IndexSet};
use minijinja::{Environment, Value, context};

pub use chart::Panel;
pub use figure::Figure;
use section::Block;
pub use section::Section;
pub use table::{Cell, Table};

use crate::base::error::Result;
use crate::io::output::Output;
use crate::io::{InMemory, Input};
use crate::meanings::Inflection;

const TEMPLATE: &str = include_str!("../../assets/report.html");

/// More would not be taken in at once.
const MOST_FINDINGS: usize = 5;

/// What the paper found of plurals, which says nothing of another inflection.
fn on_number(inflection: &Inflection, text: &'static str) -> &'static str {
    if inflection.is_number() { text } else { "" }
}

/// A report in the making. Whatever the order of the calls, the page has notices, findings,
/// what was used, sections, settings, methods and citations, in that order.
#[derive(Debug)]
pub struct Report {
    title: String,
    /// Whether the paper's values stand beside its own.
    quotes_paper: bool,
    notices: IndexSet<String>,
    findings: Vec<String>,
    used: Section,
    sections: Vec<Section>,
    settings: IndexMap<String, String>,
    methods: IndexSet<String>,
    citations: IndexSet<String>,
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            quotes_paper: true,
            notices: IndexSet::new(),
            findings: Vec::new(),
            used: Section::new("What was used and left out"),
            sections: Vec::new(),
            settings: IndexMap::new(),
            methods: IndexSet::new(),
            citations: IndexSet::new(),
        }
    }

    /// A caution that bears on the whole report, shown at its top.
    pub fn notice(&mut self, text: impl Into<String>) {
        self.notices.insert(text.into());
    }

    /// A result for the opening list: a short claim, which is set in bold, and then sentences with
    /// its figures and how far to trust them.
    pub fn finding(&mut self, text: impl Into<String>) {
        self.findings.push(text.into());
    }

    /// Whether the opening can take another finding.
    pub fn has_room(&self) -> bool {
        self.findings.len() < MOST_FINDINGS
    }

    /// The section that says what was used and left out.
    pub fn used(&mut self) -> &mut Section {
        &mut self.used
    }

    /// Appends a section.
    pub fn add(&mut self, section: Section) {
        self.sections.push(section);
    }

    /// Records a setting. A repeated name keeps its place and takes the new value.
    pub fn setting(&mut self, name: impl Into<String>, value: impl ToString) {
        self.settings.insert(name.into(), value.to_string());
    }

    /// Records the files that were read for some purpose, if there were any.
    pub fn files(&mut self, name: &str, files: impl IntoIterator<Item: ToString>) {
        let files = Vec::from_iter(files.into_iter().map(|file| file.to_string()));
        if !files.is_empty() {
            self.setting(name, files.join(", "));
        }
    }

    /// The same for an input that may have been given.
    pub fn input(&mut self, name: &str, input: &Option<Input<impl InMemory>>) {
        self.files(name, input.iter().map(|input| input.name().display()));
    }

    /// Appends sentences to the methods paragraph, unless it has them already.
    pub fn method(&mut self, text: impl Into<String>) {
        self.methods.insert(text.into());
    }

    /// Lists a work once; [`citations`] has the usual ones.
    pub fn cite(&mut self, reference: impl Into<String>) {
        self.citations.insert(reference.into());
    }

    /// Writes `report.html`, `figures/` and `tables/`.
    pub fn write(&self, output: &Output) -> Result<()> {
        for figure in self.figures() {
            let name = format!("figures/{}.svg", figure.name);
            output.write(name, |file| file.write_all(figure.svg().as_bytes()))?;
        }
        self.tables().try_for_each(|table| table.write(output))?;
        output.write("report.html", |file| file.write_all(self.html().as_bytes()))
    }

    fn figures(&self) -> impl Iterator<Item = &Figure> {
        let blocks = self.all_sections().flat_map(|section| &section.blocks);
        blocks.filter_map(|block| match block {
            Block::Figure(figure) => Some(&**figure),
            _ => None,
        })
    }

    /// Those that are shown, and the numbers behind the figures.
    fn tables(&self) -> impl Iterator<Item = &Table> {
        let blocks = self.all_sections().flat_map(|section| &section.blocks);
        blocks.filter_map(|block| match block {
            Block::Figure(figure) => figure.numbers.as_ref(),
            Block::Table(table) => Some(table),
            _ => None,
        })
    }

    fn all_sections(&self) -> impl Iterator<Item = &Section> {
        let sections = std::iter::once(&self.used).chain(&self.sections);
        sections.filter(|section| !section.blocks.is_empty())
    }

    /// The page.
    pub fn html(&self) -> String {
        let mut citations: Vec<&String> = self.citations.iter().collect();
        citations.sort_by_key(|reference| reference.to_lowercase());
        let settings = self.settings.iter();
        let finding = |text: &String| {
            let (claim, rest) = text.split_at(text.find(". ").map_or(text.len(), |stop| stop + 1));
            context! { claim, rest }
        };
        let page = context! {
            title => &self.title,
            quotes_paper => self.quotes_paper,
            version => env!("CARGO_PKG_VERSION"),
            notices => self.notices.iter().collect::<Value>(),
            findings => self.findings.iter().map(finding).collect::<Value>(),
            sections => self.all_sections().map(Section::context).collect::<Value>(),
            settings => settings.map(|(name, value)| context! { name, value }).collect::<Value>(),
            methods => self.methods.iter().collect::<Value>(),
            citations => citations.into_iter().collect::<Value>(),
        };
        // The extension is what turns escaping on.
        let html = Environment::new().render_named_str("report.html", TEMPLATE, page);
        html.expect("the template suits every report")
    }
}
