//! Tables of people's voicing ratings.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use super::segments::Transcription;
use crate::io::table::{Row, Table, fold, is_missing_form};
use crate::io::text::Encoding;
use crate::io::{Frame, Input};
use crate::{Error, Result};

/// The rating of a plural that is always voiceless.
pub const VOICELESS: f64 = 1.0;
/// The rating of a plural that is always voiced.
pub const VOICED: f64 = 7.0;

/// A word's prosodic shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// One syllable.
    Monosyllable,
    /// Several, with some stress on the last.
    Iamb,
    /// Several, with no stress on the last.
    Trochee,
}

impl Shape {
    /// In the order of tables.
    pub const ALL: [Self; 3] = [Self::Monosyllable, Self::Iamb, Self::Trochee];

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Monosyllable => "monosyllable",
            Self::Iamb => "iamb",
            Self::Trochee => "trochee",
        }
    }

    fn parse(text: &str, row: Row) -> Result<Self> {
        match fold(text).as_str() {
            "p" | "mono" | "monosyllable" | "monosyllabic" => Ok(Self::Monosyllable),
            "_p" | "iamb" | "iambic" => Ok(Self::Iamb),
            "p_" | "trochee" | "trochaic" => Ok(Self::Trochee),
            _ => Err(row.error(format!(
                "`{text:.60}` is not a shape; write mono, iamb or trochee (or P, _P or P_), or leave the cell empty"
            ))),
        }
    }
}

/// A row of a ratings table.
#[derive(Clone, Debug)]
pub struct Rated {
    /// The word's spelling.
    pub item: String,
    /// Its mean rating, unless the cell is empty.
    pub voice: Option<f64>,
    /// As listed, and none if the cell is empty.
    pub pronunciations: Vec<Transcription>,
    /// Where the table gives one.
    pub shape: Option<Shape>,
    /// The row's line in the file.
    pub line: u64,
}

/// A table of rated words.
#[derive(Clone, Debug)]
pub struct Ratings {
    /// The file that was read.
    pub path: PathBuf,
    /// Sorted by word, so that the order of the file changes no split.
    pub rows: Vec<Rated>,
}

impl Ratings {
    /// Reads a table with `item`, `voice` and `IPA`, and optionally `shape` or `shape_group`.
    pub fn read(input: &Input<Frame>, encoding: Encoding) -> Result<Self> {
        let path = input.name();
        let table = Table::open(input, &["item", "voice", "IPA"], "", encoding)?;
        let item = table.column("item")?;
        let voice = table.column("voice")?;
        let ipa = table.column("IPA")?;
        let shape = table.optional("shape")?.or(table.optional("shape_group")?);
        let mut lines = HashMap::new();
        let mut rows = Vec::new();
        for row in table.rows() {
            let item = row.text(item);
            let voice = row.number(voice)?;
            if let Some(voice) = voice.filter(|voice| !(VOICELESS..=VOICED).contains(voice)) {
                return Err(row.error(format!(
                    "`{item}` has the rating {voice}; put the ratings on the scale from 1 (voiceless) to 7 (voiced)"
                )));
            }
            let pronunciations = match row.text(ipa) {
                text if is_missing_form(text, item) => Vec::new(),
                text => Transcription::parse_all(text)
                    .map_err(|problem| row.error(format!("`{item}` {problem}")))?,
            };
            // A word in two rows could be trained on and tested at once.
            if let Some(first) = pronunciations.first()
                && let Some(line) = lines.insert((fold(item), first.spelled(false)), row.line())
            {
                return Err(row.error(format!(
                    "`{item}` is also on line {line}; give each word one row, with its mean rating"
                )));
            }
            let shape = shape.and_then(|column| row.value(column));
            let shape = shape.map(|text| Shape::parse(text, row)).transpose()?;
            rows.push(Rated {
                item: item.into(),
                voice,
                pronunciations,
                shape,
                line: row.line(),
            });
        }
        if rows.is_empty() {
            return Err(Error::input(
                path,
                "there are no rows below the header; add one for each word",
            ));
        }
        rows.sort_by(|a, b| (&a.item, &a.pronunciations).cmp(&(&b.item, &b.pronunciations)));
        Ok(Self {
            path: path.into(),
            rows,
        })
    }
}
