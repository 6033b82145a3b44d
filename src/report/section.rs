//! A titled run of paragraphs, figures and tables.

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Value, context};

use super::{Figure, Table};

#[derive(Debug)]
pub(super) enum Block {
    /// The template's name for a kind of paragraph, and its text.
    Paragraph(&'static str, String),
    Audio(String, Vec<u8>),
    Figure(Box<Figure>),
    Table(Table),
}

/// A part of the report. Blocks appear in the order in which they are added.
#[derive(Debug)]
pub struct Section {
    title: String,
    pub(super) blocks: Vec<Block>,
}

impl Section {
    /// An empty section, which the report omits if it stays so.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    /// A paragraph.
    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph("text", text.into()));
    }

    /// A caution about the results of this section.
    pub fn warning(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph("warning", text.into()));
    }

    /// Says which input is missing for an analysis, and how to supply it. Backticks mark code.
    pub fn supply(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph("supply", text.into()));
    }

    /// A player for the bytes of a WAV file, which are embedded in the page.
    pub fn audio(&mut self, label: impl Into<String>, wav: Vec<u8>) {
        self.blocks.push(Block::Audio(label.into(), wav));
    }

    /// A figure.
    pub fn figure(&mut self, figure: Figure) {
        self.blocks.push(Block::Figure(Box::new(figure)));
    }

    /// A table.
    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    pub(super) fn context(&self) -> Value {
        let blocks = self.blocks.iter().map(|block| match block {
            Block::Paragraph(kind, text) => context! { kind => *kind, text },
            Block::Audio(text, wav) => {
                let wav = Value::from_safe_string(BASE64_STANDARD.encode(wav));
                context! { kind => "audio", text, wav }
            }
            Block::Figure(figure) => figure.context(),
            Block::Table(table) => table.context(),
        });
        context! { title => &self.title, blocks => blocks.collect::<Value>() }
    }
}
