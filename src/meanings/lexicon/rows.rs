//! The lexicon's rows, as they are written.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::meanings::labels::{Label, filled};
use crate::meanings::{Inflection, Sources, Word};
use crate::table::{Column, Row, Table, find_column, fold, is_missing};
use crate::text::nfc;

/// The most values that an inflection may have. Each gets a FRACSS map.
const MOST_VALUES: usize = 100;

/// One row.
#[derive(Debug)]
pub struct Reading {
    /// Its spelling, meaning and features.
    pub label: Label,
    /// All else.
    pub word: Word,
}

impl Reading {
    /// What makes rows one entry, and then what orders them whatever their order in the file.
    pub(super) fn order(&self) -> (impl Ord, impl Ord) {
        let (label, word) = (&self.label, &self.word);
        (
            (label.name(), &label.features),
            (&label.spelling, &word.lemma, word.value, &word.cells),
        )
    }
}

pub struct Rows {
    pub readings: Vec<Reading>,
    pub inflection: Inflection,
    pub header: Vec<String>,
    pub columns: Vec<String>,
}

pub fn read(path: &Path, sources: &Sources) -> Result<Rows> {
    let name = nfc(sources.contrast.column.as_deref().unwrap_or("number"));
    let mut table = Table::read(path, &["word", &name], sources.encoding);
    if let Err(Error::Input { problem, .. }) = &mut table
        && problem.contains("named `number`")
    {
        problem.push_str(
            ". A lexicon has word, lemma and number, or the column that --inflection names",
        );
    }
    let table = table?;
    if table.rows().len() == 0 {
        return Err(Error::input(
            path,
            "the lexicon has a header but no words; add a row for each",
        ));
    }
    let (all, header): (Vec<Column>, Vec<String>) = table
        .columns()
        .map(|(column, name)| (column, name.into()))
        .unzip();
    let named = |name: &String| find_column(&header, name).map(|at| all[at]);
    let (word, value) = (table.column("word")?, table.column(&name)?);
    // JudiLing's tables call it the lexeme.
    let own_lemma = table.optional("lemma")?;
    let lemma = own_lemma
        .or(table.optional("lexeme")?)
        .map_or_else(|| table.column("lemma"), Ok)?;
    let class = table.optional("class")?.filter(|&class| class != value);
    let phones = table.optional("phones")?;
    let meaning = sources.meaning.as_ref().and_then(named);
    let features: Vec<_> = sources.features().iter().map(named).collect();
    let known = [Some(word), own_lemma, Some(value), class, phones];
    let further: Vec<_> = table
        .columns()
        .filter(|&(column, _)| !known.contains(&Some(column)))
        .collect();
    let values = Values::new(&table, value, fold(&name), sources.contrast.base.as_deref())?;

    let reading = |row: Row<'_>| {
        let cell = |column| filled(row.text(column)).to_owned();
        let label = Label {
            spelling: required(row, word, "word")?,
            meaning: meaning.map(cell).filter(|cell| !cell.is_empty()),
            features: features.iter().map(|column| column.map(cell)).collect(),
        };
        let phones = phones.and_then(|column| row.value(column));
        let word = Word {
            word: label.name().into(),
            lemma: parse_lemma(row, lemma, &label.spelling)?,
            value: values.of(row)?,
            class: class.and_then(|column| row.value(column)).map(Into::into),
            phones: phones.map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" ")),
            cells: further.iter().map(|&(column, _)| cell(column)).collect(),
        };
        Ok(Reading { label, word })
    };
    Ok(Rows {
        readings: table.rows().map(reading).collect::<Result<_>>()?,
        inflection: values.inflection,
        header,
        columns: further.iter().map(|&(_, name)| name.into()).collect(),
    })
}

/// The values of the inflection's column, in any letter case.
struct Values {
    column: Column,
    inflection: Inflection,
    /// The values in the form in which cells are compared.
    folded: Vec<String>,
    /// Only `sg` and `pl` are accepted, so that a slip of the pen is not taken for a third number.
    strict: bool,
}

impl Values {
    fn new(table: &Table, column: Column, name: String, base: Option<&str>) -> Result<Self> {
        let mut values = Inflection::default().values;
        if let Some(base) = base {
            let mut found = BTreeMap::<String, &str>::new();
            let cells = table.rows().map(|row| filled(row.text(column)));
            for cell in cells.filter(|cell| !cell.is_empty()) {
                let shown = found.entry(value_of(&name, cell)).or_insert(cell);
                *shown = cell.max(shown);
            }
            let shown = |(folded, cell): (String, &str)| {
                if name == "number" {
                    folded
                } else {
                    cell.into()
                }
            };
            let place = found
                .keys()
                .position(|value| *value == value_of(&name, base));
            values = found.into_iter().map(shown).collect();
            let problem = match place {
                _ if values.len() > MOST_VALUES => Some(format!(
                    "the column `{name}` has {} values, and an inflection may have {MOST_VALUES}; name a \
                     column such as tense or case",
                    values.len()
                )),
                None => Some(format!(
                    "no word has the {name} {base:?}; give --base one of: {}",
                    values.join(", ")
                )),
                Some(place) => {
                    values[..=place].rotate_right(1);
                    None
                }
            };
            if let Some(problem) = problem {
                return Err(Error::input(table.path(), problem));
            }
        }
        Ok(Self {
            column,
            folded: values.iter().map(|value| value_of(&name, value)).collect(),
            inflection: Inflection {
                column: name,
                values,
            },
            strict: base.is_none(),
        })
    }

    fn of(&self, row: Row<'_>) -> Result<Option<u8>> {
        let text = row.text(self.column);
        let folded = value_of(&self.inflection.column, filled(text));
        match self.folded.iter().position(|value| *value == folded) {
            None if self.strict => Err(row.error(format!(
                "the number {text:?} is neither `sg` nor `pl`; correct it or, to allow other values, give --base sg"
            ))),
            place => Ok(place.map(|place| place as u8)),
        }
    }
}

fn value_of(column: &str, cell: &str) -> String {
    let cell = fold(cell.trim());
    match (column, cell.trim_end_matches('.')) {
        ("number", "sg" | "sing" | "singular") => "sg".into(),
        ("number", "pl" | "plur" | "plural") => "pl".into(),
        _ => cell,
    }
}

fn required(row: Row<'_>, column: Column, name: &str) -> Result<String> {
    match row.text(column) {
        "" => Err(row.error(format!(
            "the `{name}` cell is empty; fill it in or remove the row"
        ))),
        text if text.contains('\n') => Err(row.error(format!(
            "the `{name}` cell runs over several lines; look for a stray quotation mark"
        ))),
        text => Ok(text.into()),
    }
}

/// R's `NA` would make one lemma of unrelated words, but *null* is the lemma of *nulls*.
fn parse_lemma(row: Row<'_>, column: Column, word: &str) -> Result<String> {
    let lemma = required(row, column, "lemma")?;
    if is_missing(&lemma) && !word.starts_with(&lemma) && !fold(word).starts_with(&lemma) {
        return Err(row.error(format!(
            "the `lemma` cell is empty ({lemma} marks a missing value); fill it in or remove the row"
        )));
    }
    Ok(lemma)
}
