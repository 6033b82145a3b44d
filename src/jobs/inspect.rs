//! `inspect`: what a store holds, or one of its tokens.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::options::options;
use super::outcome::{Parts, Run, run_in};
use super::{Destination, Engine, Filter, Source, Store};
use crate::analyses::inspection::{self, Contents, Portrait};
use crate::corpus::audio::wav_bytes;
use crate::io::Records;
use crate::io::output::Output;
use crate::report::{self, Report};
use crate::tokens::LeftOut;
use crate::{Error, Result};

options! {
    /// The options of [`Engine::inspect`].
    pub struct InspectOptions {
        /// Look at this token: its nearest tokens, and in the report its features and its sound
        token: Option<String> = "ID",
        /// The folder of the corpus, if it has moved since it was extracted
        recordings: Option<PathBuf> = "DIR",
    }
    with filter: Filter { r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
}

/// What [`Engine::inspect`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The kind of form, and its settings.
    pub settings: serde_json::Value,
    /// How many tokens and labels there are.
    pub counts: StoreCounts,
    /// The store in numbers.
    #[serde(rename = "store")]
    pub contents: Contents,
    /// The token that was asked for.
    pub token: Option<Portrait>,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    /// The tokens that were looked at.
    #[serde(skip)]
    pub store: Store,
}

/// The size of a store.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct StoreCounts {
    /// Its tokens.
    pub tokens: usize,
    /// Their distinct labels.
    pub words: usize,
}

impl Engine<'_> {
    /// Summarises stores, or looks at one of their tokens, as `sonolex inspect` does.
    pub fn inspect(
        &self,
        stores: impl Into<Source>,
        options: &InspectOptions,
    ) -> Result<Inspection> {
        let source = stores.into();
        let run = Run::start("inspect", source.files());
        let recordings = ("--recordings", options.recordings.is_some());
        Error::require([recordings], ("--token", options.token.is_some()))?;
        let output = options.destination.claim(&run.inputs)?;
        let store = source
            .open_parts()?
            .choose(&options.filter.conditions()?, self.listener())?;
        if !store.forms().is_cfbsf() {
            Error::refuse_idle([recordings], &store.forms().to_string())?;
        }
        let portrait = |id: &String| {
            Portrait::of(
                &store,
                inspection::find(&store, id)?,
                options.recordings.as_deref(),
                self.listener(),
            )
        };
        let token = options.token.as_ref().map(portrait).transpose()?;
        if let Some(Portrait {
            sound: Err(why),
            is_cfbsf: true,
            ..
        }) = token.as_ref().filter(|_| output.is_some())
        {
            self.listener()
                .note(&format!("no clip is written, as {why}; see --recordings"));
        }
        let contents = Contents::of(&store);
        let inspection = Inspection {
            settings: store.forms().settings(),
            counts: StoreCounts {
                tokens: contents.tokens,
                words: contents.words.len(),
            },
            contents,
            token,
            run,
            store: Store::new(store),
        };
        inspection.conclude(output, self.listener())
    }
}

impl Inspection {
    /// The store in a few lines, each a name and what is said of it.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        report::contents::summary(&self.store.inner, &self.contents)
    }
}

impl Parts for Inspection {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        vec![LeftOut::table(self.store.left_out())]
    }

    fn report(&self) -> Report {
        let mut report = Report::new("What the store holds");
        report::sample::left_out(&mut report, self.store.left_out());
        report::sample::forms(&mut report, self.store.forms());
        if let Some(portrait) = &self.token {
            report::portrait::add(&mut report, portrait);
        }
        report::contents::add(&mut report, &self.contents);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        let Some(Portrait {
            sound: Ok(sound), ..
        }) = &self.token
        else {
            return Ok(());
        };
        output.write("clip.wav", |file| {
            file.write_all(&wav_bytes(&sound.samples))
        })
    }
}
