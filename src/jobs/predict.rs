//! `predict`: what a model makes of new tokens.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::expression::{self, Composed};
use super::extract::temporary;
use super::options::{Declared, Table, Vectors, options};
use super::outcome::{Parts, Run, run_in};
use super::predicted::Kept;
use super::{Destination, Engine, Filter, Model, Reading, Searching, Source};
use crate::analyses::production::express::Expressed;
use crate::base::error::{Error, Result};
use crate::forms::Forms;
use crate::io::output::Output;
use crate::io::{Array, Records};
use crate::learn::schedule::Schedule;
use crate::model::{Answers, Thresholds};
use crate::report::{self, Report};
use crate::score::{Measures, TOP};
use crate::store::Store;
use crate::store::extraction::Plan;
use crate::store::import::{self, Listing, NgramOptions, TokenTable};
use crate::tokens::LeftOut;

options! {
    /// The options of [`Engine::predict_with`].
    pub struct PredictOptions {
        /// Keep the predicted vectors, and write them as predicted/SPACE.npy
        save_predicted: bool,
        /// Produce a form for each meaning in this column of the table, such as `walk + cats - cat`.
        /// The model must have been fitted with --production
        compose: Option<String> = "COLUMN",
        /// With --compose, vectors for terms that are no words of the model, such as
        /// spaces/simulated-values.bin
        vectors: Option<Vectors> = "FILE",
    }
    with searching: Searching {}
    with filter: Filter { r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
    with reading: Reading {}
}

/// What [`Engine::predict`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Interpretations {
    /// What was applied to what.
    pub settings: PredictSettings,
    /// How many tokens there were.
    pub counts: PredictCounts,
    /// By space, how well the tokens of known words were recognised.
    pub spaces: IndexMap<String, Accuracy>,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    model: Model,
    #[serde(skip)]
    content: Content,
}

enum Content {
    Heard(Box<Heard>),
    Composed(Box<Composed>),
}

/// What a model made of some forms.
struct Heard {
    answers: Answers,
    store: Arc<Store>,
    kept: Kept,
    /// What it would say back, if it has G.
    expressed: Option<Expressed>,
}

/// The settings of [`Interpretations`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PredictSettings {
    /// The model's file, if it was read from one.
    pub model: Option<String>,
    /// The stores, the corpus or the table.
    pub inputs: Vec<String>,
    /// The kind of form, and its settings.
    pub forms: serde_json::Value,
    /// The model's λ, if it was fitted by the ridge.
    pub ridge: Option<f64>,
    /// The settings of any other learner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// If forms were produced by positions, the thresholds in each space.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub thresholds: IndexMap<String, Thresholds>,
}

/// The tokens of [`Interpretations`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PredictCounts {
    /// Those that got an answer.
    pub tokens: usize,
    /// Those of them whose words the model knows.
    pub known: usize,
    /// Those that got none.
    pub left_out: usize,
}

/// How well some tokens were recognised.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The shares of rank at most 1, 2, 3, 4 and 5.
    pub top: [f64; TOP],
}

/// What a model makes of a token, whose word it need not know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interpretation<'a> {
    /// The token's id.
    pub token: &'a str,
    /// Its place among [`Store::tokens`](crate::Store::tokens).
    pub index: usize,
    /// The semantic space.
    pub space: &'a str,
    /// The token's word, as the model spells it if it knows it.
    pub word: &'a str,
    /// Up to five words that correlate best with the predicted vector ŝ, each with its r, the best
    /// first. There are none if ŝ is constant, as when the model knows none of a token's n-grams.
    pub best: Vec<(&'a str, f32)>,
    /// The rank of the token's own word, from 1, if the model knows it.
    pub rank: Option<usize>,
    /// Pearson's r between ŝ and the vector of that word.
    pub target_correlation: Option<f32>,
    /// What ŝ is like.
    pub measures: Measures,
}

impl Engine<'_> {
    /// Ranks the model's words for each token. The `input` is a store that was made with the model's
    /// settings, or a corpus or table, whose features are then made as the model's were.
    pub fn predict(&self, model: &Model, input: impl Into<Source>) -> Result<Interpretations> {
        self.predict_with(model, input, &PredictOptions::default())
    }

    /// The same with all options of `sonolex predict`.
    pub fn predict_with(
        &self,
        model: &Model,
        input: impl Into<Source>,
        options: &PredictOptions,
    ) -> Result<Interpretations> {
        let source = input.into();
        let progress = self.listener();
        let mapping = &*model.inner;
        let vectors = options.vectors.as_ref().and_then(Vectors::file);
        let others = model.path.as_deref().into_iter().chain(vectors);
        let mut inputs = source.files();
        inputs.extend(others.map(PathBuf::from));
        let mut run = Run::start("predict", inputs);
        let conditions = options.filter.conditions()?;
        let wishes = options.wishes(model)?;
        let output = options.destination.claim(&run.inputs)?;
        let settings = |expressed: Option<&Expressed>| PredictSettings {
            model: model.path.as_ref().map(|path| path.display().to_string()),
            inputs: source.names(),
            forms: model.forms().settings(),
            ridge: mapping.about.ridge.as_ref().map(|chosen| chosen.ridge),
            schedule: model.schedule().cloned(),
            thresholds: expressed
                .map(|it| expression::thresholds(model, it))
                .unwrap_or_default(),
        };
        if let Some((column, wishes)) = options.compose.as_deref().zip(wishes) {
            let composed = self.compose(model, (&source, column), options, wishes)?;
            let result = Interpretations {
                settings: settings(Some(&composed.expressed)),
                counts: PredictCounts {
                    tokens: composed.expressed.forms.len(),
                    known: 0,
                    left_out: 0,
                },
                spaces: IndexMap::new(),
                run,
                model: model.clone(),
                content: Content::Composed(Box::new(composed)),
            };
            return result.conclude(output, progress);
        }
        let store = self
            .rows_for(model, &source, (&options.reading, false), output.as_ref())?
            .choose(&conditions, progress)?;
        let compute = self.start_device(store.tokens().len(), &mut run)?;
        let names = model.spaces().map(Into::into).collect();
        let (answers, kept) = run.time("score", || {
            Kept::during(names, options.save_predicted, output.as_ref(), |keeper| {
                compute
                    .run(|backend| mapping.predict(&store, self.memory, keeper, backend, progress))
            })
        })?;
        let repeat = |wishes| {
            run.time("produce", || {
                self.repeat(model, (&store, &answers), wishes, &compute)
            })
        };
        let expressed = wishes.map(repeat).transpose()?;
        run.computed_on(&compute);
        mapping.novelty(&store).inspect(|note| progress.note(note));
        if !answers.left_out.is_empty() {
            let reasons = LeftOut::summary(&answers.left_out);
            progress.note(&format!(
                "tokens are left out ({reasons}); {} lists them",
                LeftOut::FILE
            ));
        }
        let spaces = answers.spaces.iter().map(|space| {
            (
                space.name.clone(),
                Accuracy {
                    top: answers.top(space, model.words().len()),
                },
            )
        });
        let result = Interpretations {
            settings: settings(expressed.as_ref()),
            counts: PredictCounts {
                tokens: answers.rows.len(),
                known: answers.targets.iter().flatten().count(),
                left_out: answers.left_out.len(),
            },
            spaces: spaces.collect(),
            run,
            model: model.clone(),
            content: Content::Heard(Box::new(Heard {
                answers,
                store,
                kept,
                expressed,
            })),
        };
        result.conclude(output, progress)
    }

    /// The stores that are given, or else the features of a corpus or table, made as the model's were.
    pub(super) fn rows_for(
        &self,
        model: &Model,
        source: &Source,
        (reading, are_trials): (&Reading, bool),
        output: Option<&Output>,
    ) -> Result<Arc<Store>> {
        let Some(table) = source.table() else {
            reading.refuse_for_store(&[])?;
            return source.open();
        };
        let progress = self.listener();
        let store = match model.forms() {
            &Forms::Cfbsf { sampling, seed } => {
                let mut options = reading.options(false, seed.unwrap_or_default())?;
                options.sampling = reading.sampling.unwrap_or(sampling);
                model.inner.check(&options.forms())?;
                let plan = Plan::new(&table, &options, progress)?;
                // They are not kept, but need the room that the results' disk has.
                let parent =
                    output.map_or_else(std::env::temp_dir, |output| output.folder().into());
                temporary(&parent, |output| plan.extract(output, progress))?
            }
            Forms::Ngrams(ngrams) => {
                reading.refuse_all_but(&["keep_label", "encoding"], "a model of n-grams")?;
                let encoding = super::meanings::encoding(&reading.encoding)?;
                let options = NgramOptions::like(ngrams, encoding);
                let (fallback, advice) = options.needs();
                let rows = TokenTable {
                    fallback: &fallback,
                    kept_labels: &reading.keep_label,
                    are_trials,
                    advice,
                    encoding,
                };
                progress.begin("Reading the tokens", 0)?;
                let listing = Listing::of_table(&table, rows, progress)?;
                import::ngrams(listing, &options, None, progress)?
            }
            forms => {
                source.check_exists()?;
                let problem = format!(
                    "not a store, and the model was fitted to {forms}; make one with `sonolex import`"
                );
                return Err(Error::input(Table::name(&table), problem));
            }
        };
        Ok(Arc::new(store))
    }
}

impl Parts for Interpretations {
    const HAS_PAGE: bool = false;

    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let heard = match &self.content {
            Content::Heard(heard) => heard,
            Content::Composed(composed) => return composed.tables(&self.model),
        };
        let Heard {
            store,
            answers,
            expressed,
            ..
        } = &**heard;
        let outputs = expressed.as_ref().map(|expressed| &expressed.outputs[..]);
        let predictions = report::predictions::answers(&self.model.inner, store, answers, outputs);
        let mut tables = vec![
            ("predictions".into(), predictions),
            LeftOut::table(self.left_out()),
        ];
        if let Some(expressed) = expressed {
            tables.extend(expression::tables(&self.model, (store, answers), expressed));
        }
        tables
    }

    fn report(&self) -> Report {
        let mut report = Report::new("What the model makes of new tokens");
        let tops = self
            .spaces
            .iter()
            .map(|(name, accuracy)| (name.as_str(), accuracy.top));
        report::answers::add(&mut report, self.counts.tokens, self.counts.known, tops);
        report::sample::left_out(&mut report, self.left_out());
        report::sample::forms(&mut report, self.model.forms());
        report
    }

    fn write_streamed(&self, output: &mut Output) -> Result<()> {
        let write = |heard: &Heard| {
            heard
                .kept
                .write(output, |space| self.predicted(space, &Engine::new()))
        };
        self.heard().map_or(Ok(()), write)
    }
}

impl Interpretations {
    fn heard(&self) -> Option<&Heard> {
        match &self.content {
            Content::Heard(heard) => Some(heard),
            Content::Composed(_) => None,
        }
    }

    /// Ŝ in one space, with a row for each token that got an answer. Unless it was
    /// [kept](PredictOptions::save_predicted) in memory, the `engine` first computes it again.
    pub fn predicted(&self, space: &str, engine: &Engine<'_>) -> Result<Array> {
        let problem = "composed meanings are given, and not predicted";
        let heard = self.heard().ok_or_else(|| Error::Usage(problem.into()))?;
        heard.kept.get(space, |keeper| {
            engine.compute(self.counts.tokens)?.run(|backend| {
                self.model
                    .inner
                    .predict(
                        &heard.store,
                        engine.memory,
                        Some(keeper),
                        backend,
                        engine.listener(),
                    )
                    .map(drop)
            })
        })
    }

    /// The tokens that got no answer, with those that the store had left out.
    pub fn left_out(&self) -> &[LeftOut] {
        self.heard().map_or(&[], |heard| &heard.answers.left_out)
    }

    /// One for each token and each space, in the store's order. Composed meanings have none: their
    /// forms are in the table `productions`.
    pub fn iter(&self) -> impl Iterator<Item = Interpretation<'_>> {
        self.heard()
            .into_iter()
            .flat_map(|heard| self.interpretations(heard))
    }

    fn interpretations<'a>(&'a self, heard: &'a Heard) -> impl Iterator<Item = Interpretation<'a>> {
        let name = |word: u32| self.model.words()[word as usize].as_str();
        let tokens = heard.answers.rows.iter().zip(&heard.answers.targets);
        tokens.enumerate().flat_map(move |(index, (&row, target))| {
            let token = &heard.store.tokens()[row as usize];
            heard.answers.spaces.iter().map(move |space| {
                let said = target.map(|_| space.predictions[index]);
                Interpretation {
                    token: &token.id,
                    index: row as usize,
                    space: &space.name,
                    word: target.map_or(&token.word, name),
                    best: space.best(index).map(|(word, r)| (name(word), r)).collect(),
                    rank: said.map(|said| said.rank as usize),
                    target_correlation: said.and_then(|said| said.target_correlation),
                    measures: space.measures[index],
                }
            })
        })
    }
}

impl fmt::Debug for Interpretations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
