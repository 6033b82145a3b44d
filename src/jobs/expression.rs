//! What `predict` adds for a model that has G: forms for what it understood, or for composed meanings.

use indexmap::IndexMap;

use super::options::{Declared, Table as Input};
use super::{Engine, Model, PredictOptions, Source};
use crate::analyses::production::express::{self, Expressed, Request};
use crate::analyses::production::inventory::ordered_texts;
use crate::analyses::production::{Adjacency, Wishes};
use crate::backend::Compute;
use crate::forms::Forms;
use crate::io::table::{Column, Table, find_column, is_missing_form};
use crate::io::{Field, Records};
use crate::meanings::composition::{Parts, terms};
use crate::model::{Answers, Thresholds};
use crate::report::predictions::ByToken;
use crate::report::production::{Listed, Listing};
use crate::store::Store;
use crate::tokens::{USER, free_name};
use crate::{Error, Result};

/// A table of meanings, and the forms that they got.
pub(super) struct Composed {
    table: Table,
    column: Column,
    /// Each row's number.
    ids: Vec<String>,
    pub expressed: Expressed,
}

impl PredictOptions {
    /// The settings of the search, if the model makes paths. It fails if they are given in vain.
    pub(super) fn wishes(&self, model: &Model) -> Result<Option<Wishes>> {
        let wishes = self.searching.wishes(true, model.words().len())?;
        let compose = ("--compose", self.compose.is_some());
        Error::require([("--vectors", self.vectors.is_some())], compose)?;
        let is_idle = wishes.adjacency == Adjacency::All;
        Error::refuse_idle(
            [("--adjacency all", is_idle)],
            "a model, which holds no word out",
        )?;
        match express::check(&model.inner) {
            Err(_) if self.searching.given().is_empty() && !compose.1 => Ok(None),
            checked => checked.map(|()| Some(wishes)),
        }
    }
}

impl Engine<'_> {
    /// Produces a form from what the model made of each token that it has answered.
    pub(super) fn repeat(
        &self,
        model: &Model,
        (store, answers): (&Store, &Answers),
        wishes: Wishes,
        compute: &Compute<'_>,
    ) -> Result<Expressed> {
        let texts = ordered_texts(store)?;
        let request = Request {
            targets: answers
                .rows
                .iter()
                .map(|&row| Some(&*texts[row as usize]))
                .collect(),
            meanings: (0..model.spaces().len())
                .map(|space| (space, &[][..]))
                .collect(),
            memory: self.memory,
            wishes,
        };
        compute.run(|backend| express::express(&model.inner, &request, backend, self.listener()))
    }

    /// Produces a form for each sum in a table's column `name`.
    pub(super) fn compose(
        &self,
        model: &Model,
        (source, name): (&Source, &str),
        options: &PredictOptions,
        wishes: Wishes,
    ) -> Result<Composed> {
        let with = "--compose";
        Error::refuse_idle([("--save-predicted", options.save_predicted)], with)?;
        options.filter.refuse_all_but(&[], with)?;
        options.reading.refuse_all_but(&["encoding"], with)?;
        let input: Input = source.table().ok_or_else(|| {
            Error::Usage("--compose takes one table of meanings, and no store".into())
        })?;
        let encoding = super::meanings::encoding(&options.reading.encoding)?;
        let table = Table::open(&input, &[name], ". --compose names it", encoding)?;
        let column = table.column(name)?;
        if table.rows().len() == 0 {
            return Err(Error::input(
                table.path(),
                "it has no rows; write a meaning in each",
            ));
        }
        let parts = Parts {
            file: options.vectors.as_ref(),
            words: model.words(),
            spaces: &model.inner.spaces,
            derivation: &model.inner.about_production()?.derivation,
            encoding,
        };
        let meanings = parts.compose(&table, column, self.listener())?;
        let forms = match model.forms() {
            Forms::Ngrams(ngrams) => table.optional(&ngrams.column)?,
            _ => None,
        };
        let targets = table.rows().map(|row| {
            let text = row.text(forms?);
            let is_sum = forms == Some(column) && terms(text) != [(1.0, text)];
            (!is_sum && !is_missing_form(text, row.text(column))).then_some(text)
        });
        let request = Request {
            targets: targets.collect(),
            meanings: meanings
                .iter()
                .map(|(space, rows)| (*space, &rows[..]))
                .collect(),
            memory: self.memory,
            wishes,
        };
        let compute = self.compute(table.rows().len())?;
        let expressed = compute
            .run(|backend| express::express(&model.inner, &request, backend, self.listener()))?;
        let ids = (1..=expressed.forms.len())
            .map(|row| row.to_string())
            .collect();
        Ok(Composed {
            ids,
            table,
            column,
            expressed,
        })
    }
}

/// The thresholds by space.
pub(super) fn thresholds(model: &Model, expressed: &Expressed) -> IndexMap<String, Thresholds> {
    let pairs = expressed.spaces.iter().zip(&expressed.thresholds);
    let named =
        pairs.filter_map(|(&space, &it)| Some((model.inner.spaces[space].name.clone(), it?)));
    named.collect()
}

fn listing<'a>(
    model: &'a Model,
    expressed: &'a Expressed,
    names: impl Iterator<Item = (&'a str, &'a str)>,
) -> Listing<'a> {
    let listed = |((id, word), &form)| Listed {
        id,
        word,
        form,
        fold: None,
    };
    let spaces = expressed.spaces.iter();
    Listing {
        paths: Some(&expressed.inventory.paths),
        words: Vec::new(),
        spaces: spaces
            .map(|&space| &*model.inner.spaces[space].name)
            .collect(),
        tokens: names.zip(&expressed.forms).map(listed).collect(),
        outputs: &expressed.outputs,
        measures: true,
    }
}

/// The tables of what [`Engine::repeat`] gave.
pub(super) fn tables<'a>(
    model: &'a Model,
    (store, answers): (&'a Store, &'a Answers),
    expressed: &'a Expressed,
) -> Vec<(String, Records<'a>)> {
    let names = answers
        .rows
        .iter()
        .zip(&answers.targets)
        .map(|(&row, target)| {
            let token = &store.tokens()[row as usize];
            let word = target.map_or(&token.word, |word| &model.words()[word as usize]);
            (token.id.as_str(), word.as_str())
        });
    let rows = ByToken::of_store(store, &answers.rows, expressed.spaces.len());
    listing(model, expressed, names).tables_by(rows)
}

impl Composed {
    pub fn tables<'a>(&'a self, model: &'a Model) -> Vec<(String, Records<'a>)> {
        let rows = Vec::from_iter(self.table.rows());
        let sums = self.table.rows().map(|row| row.text(self.column));
        let names = self.ids.iter().map(String::as_str).zip(sums);
        listing(model, &self.expressed, names).tables(|header, listing| {
            let mut header = Vec::from_iter(header.into_iter().map(String::from));
            let own = header.len();
            for (_, name) in self.table.columns() {
                header.push(free_name(name, USER, |name| {
                    find_column(&header, name).is_some()
                }));
            }
            let users = own..header.len();
            let spaces = listing.spaces.len();
            Records::new(header, rows.len() * spaces, move |line, row| {
                listing.fill(line / spaces, line % spaces, row);
                let cells = self
                    .table
                    .columns()
                    .map(|(column, _)| rows[line / spaces].text(column));
                row.extend(cells.map(Field::from));
            })
            .with_users(users)
        })
    }
}
