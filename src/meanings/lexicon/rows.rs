//! The lexicon's rows, as they are written.

use super::values::Inflected;
use crate::base::error::{Error, Result};
use crate::base::format::listing;
use crate::io::table::{
    Column, Row, Table, Unspaced, Values, find_column, first_pronunciation, fold, has_alternatives,
    is_missing, key,
};
use crate::io::text::nfc;
use crate::io::{Frame, Input};
use crate::meanings::labels::{Label, filled};
use crate::meanings::ledger::Ledger;
use crate::meanings::{Inflection, Sources, Word};

/// What a row takes at most while it becomes an entry, beside its cells.
const ROW_BYTES: usize = 1500;
/// How many times its size a table takes while it is read, and its cells afterwards.
const GROWTH: usize = 8;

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
        let label = &self.label;
        let word = &self.word;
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
    pub notes: Vec<String>,
}

pub fn read(input: &Input<Frame>, sources: &Sources, ledger: &mut Ledger) -> Result<Rows> {
    let fits =
        |ledger: &Ledger, bytes| ledger.check(bytes, "reading the lexicon", "use a smaller one");
    let file = input.file().and_then(|path| path.metadata().ok());
    fits(ledger, GROWTH * file.map_or(0, |file| file.len() as usize))?;
    let name = nfc(sources.contrast.column.as_deref().unwrap_or("number"));
    let advice = ". A lexicon has word, lemma and number, or the column that --inflection names";
    let table = Table::open(input, &["word", &name], advice, sources.encoding)?;
    if table.rows().len() == 0 {
        return Err(Error::input(
            input.name(),
            "the lexicon has a header but no words; add a row for each",
        ));
    }
    let bytes = ROW_BYTES * table.rows().len() + GROWTH * table.bytes();
    fits(ledger, bytes)?;
    ledger.hold(bytes);
    let (all, header): (Vec<Column>, Vec<String>) = table
        .columns()
        .map(|(column, name)| (column, name.into()))
        .unzip();
    let named = |name: &String| find_column(&header, name).map(|at| all[at]);
    let word = table.column("word")?;
    let value = table.column(&name)?;
    // JudiLing's tables call it the lexeme.
    let own_lemma = table.optional("lemma")?;
    let lemma = own_lemma
        .or(table.optional("lexeme")?)
        .map_or_else(|| table.column("lemma"), Ok)?;
    table.refuse_line_breaks(lemma)?;
    let class = table.optional("class")?.filter(|&class| class != value);
    let phones = table.optional("phones")?;
    let meaning = sources.meaning.as_ref().and_then(named);
    let features: Vec<_> = sources.features().iter().map(named).collect();
    let known = [Some(word), own_lemma, Some(value), class, phones];
    let further: Vec<_> = table
        .columns()
        .filter(|&(column, _)| !known.contains(&Some(column)))
        .collect();
    let base = sources.contrast.base.as_deref();
    let values = Inflected::new(&table, [word, lemma, value], fold(&name), base)?;
    let (phones, notes) = pronunciations(&table, phones);

    let reading = |((row, class), phones): ((Row<'_>, Option<&str>), Option<&str>)| {
        let spelling = required(row, word, "word")?;
        let cell = |column| filled(row.text(column), row.text(word));
        let feature =
            |(name, column): (&String, &Option<Column>)| Some(key(name, cell((*column)?)).into());
        let label = Label {
            spelling,
            meaning: meaning
                .map(cell)
                .filter(|cell| !cell.is_empty())
                .map(Into::into),
            features: sources
                .features()
                .iter()
                .zip(&features)
                .map(feature)
                .collect(),
        };
        let word = Word {
            homophone: None,
            bare: None,
            word: label.name().into(),
            lemma: parse_lemma(row, lemma, &label.spelling)?,
            value: values.of(row)?,
            class: class.map(Into::into),
            phones: phones.map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" ")),
            cells: further
                .iter()
                .map(|&(column, _)| cell(column).into())
                .collect(),
        };
        Ok(Reading { label, word })
    };
    let rows = table.rows().zip(classes(&table, class)).zip(phones);
    Ok(Rows {
        readings: rows.map(reading).collect::<Result<_>>()?,
        notes,
        inflection: values.inflection,
        header,
        columns: further.iter().map(|&(_, name)| name.into()).collect(),
    })
}

/// Each row's class, in its commonest spelling.
fn classes(table: &Table, column: Option<Column>) -> Vec<Option<&str>> {
    let cells = table
        .rows()
        .map(|row| column.and_then(|column| row.value(column)));
    let Values { names, of } = Values::new("class", cells.map(Option::unwrap_or_default));
    let class = |&place: &u32| Some(names[place as usize]).filter(|name| !name.is_empty());
    of.iter().map(class).collect()
}

/// Each row's first pronunciation, if its phones can be told apart, and what was passed over.
fn pronunciations(table: &Table, column: Option<Column>) -> (Vec<Option<&str>>, Vec<String>) {
    let cells = table
        .rows()
        .map(|row| column.and_then(|column| row.value(column)));
    let mut firsts: Vec<_> = cells
        .clone()
        .map(|cell| cell.map(first_pronunciation))
        .collect();
    let several = cells.flatten().filter(|cell| has_alternatives(cell));
    let several = several.map(|cell| format!("{cell:?}")).collect();
    let unspaced = Unspaced::find(firsts.iter().flatten().copied());
    let dropped = firsts
        .iter_mut()
        .filter_map(|first| first.take_if(|cell| unspaced.contains(cell)));
    let dropped = dropped.map(|cell| format!("{cell:?}")).collect();
    let notes = [
        listing(
            "Of several pronunciations in a cell of the lexicon the first is used",
            &several,
        ),
        listing(
            "The lexicon's `phones` need spaces between the phones, so these are not used",
            &dropped,
        ),
    ];
    (firsts, notes.into_iter().flatten().collect())
}

fn required(row: Row<'_>, column: Column, name: &str) -> Result<String> {
    match row.text(column) {
        "" => Err(row.error(format!(
            "the `{name}` cell is empty; fill it in or remove the row"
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
