//! `voicing run`: the paper's experiments.

use std::io::Write;

use serde::Serialize;

use super::options::{Levels, VoicingOptions};
use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::experiments::{self, Design};
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::pretrain;
use crate::analyses::voicing::ratings::Ratings;
use crate::analyses::voicing::results::Results;
use crate::analyses::voicing::training::History;
use crate::io::Records;
use crate::io::output::Output;
use crate::jobs::meanings::encoding;
use crate::jobs::network::Network;
use crate::jobs::options::{Declared, Table};
use crate::jobs::outcome::{Parts, Run, run_in};
use crate::report::{self, Report};
use crate::{Engine, Error, Result};

/// What [`Engine::voicing`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct VoicingStudy {
    /// What was read.
    pub inputs: VoicingInputs,
    /// What was run.
    pub settings: VoicingSettings,
    /// How many words there were.
    pub counts: VoicingCounts,
    /// How each language model was pretrained.
    pub pretraining: Vec<Option<History>>,
    /// Each condition's errors, and their comparisons.
    #[serde(flatten)]
    pub results: Results,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    items: Items,
    #[serde(skip)]
    models: Vec<Model>,
}

/// The files of a [`VoicingStudy`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VoicingInputs {
    /// The real nouns.
    pub ratings: Table,
    /// The made-up nouns.
    pub wugs: Table,
    /// The dictionary.
    pub dictionary: String,
}

/// The settings of a [`VoicingStudy`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VoicingSettings {
    /// The conditions, and how they were trained.
    #[serde(flatten)]
    pub design: Design,
    /// Whether the paper's code was followed.
    pub as_published: bool,
}

/// The words of a [`VoicingStudy`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct VoicingCounts {
    /// Rated real nouns.
    pub nouns: usize,
    /// Rated made-up nouns.
    pub wugs: usize,
    /// Nouns that are rated by their plurals in the dictionary.
    pub dictionary_nouns: usize,
    /// Rated words that were not used.
    pub left_out: usize,
}

impl Engine<'_> {
    /// Runs the plural-voicing experiments, as `sonolex voicing run` does.
    pub fn voicing(&self, options: &VoicingOptions) -> Result<VoicingStudy> {
        let progress = self.listener();
        options.check()?;
        let VoicingOptions {
            ratings: Some(ratings),
            wugs: Some(wugs),
            dictionary: Some(path),
            ..
        } = options
        else {
            return Err(Error::Usage(
                "the experiments need --ratings, --wugs and --dictionary; give all".into(),
            ));
        };
        let files = ratings
            .file()
            .into_iter()
            .chain(wugs.file())
            .chain([path.as_path()]);
        let mut run = Run::start("voicing run", files.map(Into::into).collect());
        let pretrains = !options.model.is_empty() || !options.schedule.given().is_empty();
        if pretrains && options.pretraining == Some(Levels::Off) {
            return Err(Error::Usage(
                "--model and the --pretraining-… options have no effect with --pretraining off; drop them".into(),
            ));
        }
        let given = options.model.iter().map(|input| Ok(Network::of(input)?.0));
        let mut models = given.collect::<Result<Vec<_>>>()?;
        let design = options.design(&models)?;
        let read = |table| Ratings::read(table, encoding(&options.encoding)?);
        let nouns = read(ratings)?;
        let made_up = read(wugs)?;
        let dictionary = Dictionary::read(path)?;
        let items = Items::new(&nouns, &made_up, &dictionary, options.as_published)?;
        let conditions = design.conditions(&items)?;
        options.check_models(&models, &conditions, &design)?;
        let pending = options.pending(&models, &conditions, &design)?;
        // An unknown segment is reported before any time goes into pretraining.
        for model in &models {
            items.encode(&model.inventory)?;
        }
        for recipe in &pending {
            items.encode(&dictionary.inventory(recipe.stress)?)?;
        }
        let output = options.destination.claim(&run.inputs)?;
        report::voicing::notes(&items, &design, &conditions)
            .iter()
            .for_each(|note| progress.note(note));
        let mut histories = models.iter().filter_map(|model| model.pretraining.as_ref());
        if options.as_published && histories.any(|history| !history.options.learn_padding) {
            progress.note("a --model was pretrained without --as-published, so unlike the paper's it has not learned the padding");
        }

        let pretrained = pending
            .iter()
            .map(|recipe| pretrain::pretrain(&dictionary, recipe, progress));
        models.extend(run.time("pretraining", || pretrained.collect::<Result<Vec<_>>>())?);
        let results = run.time("runs", || {
            experiments::run(&items, &models, &design, progress)
        })?;
        let study = VoicingStudy {
            inputs: VoicingInputs {
                ratings: ratings.clone(),
                wugs: wugs.clone(),
                dictionary: path.display().to_string(),
            },
            settings: VoicingSettings {
                design,
                as_published: options.as_published,
            },
            counts: VoicingCounts {
                nouns: items.of(Kind::Noun).len(),
                wugs: items.of(Kind::Wug).len(),
                dictionary_nouns: items.of(Kind::Dictionary).len(),
                left_out: items.left_out.len(),
            },
            pretraining: models
                .iter()
                .map(|model| model.pretraining.clone())
                .collect(),
            results,
            run,
            items,
            models,
        };
        study.conclude(output, progress)
    }
}

impl VoicingStudy {
    /// The language models and each condition's network, under the names of their files.
    pub fn networks(&self) -> Vec<(String, Network)> {
        let mut networks = Vec::new();
        // Given models are kept too, as --force may be replacing the folder that they came from.
        for (stress, name) in [(false, "language-model"), (true, "language-model-stress")] {
            for (number, model) in
                (1..).zip(self.models.iter().filter(|model| model.stress() == stress))
            {
                networks.push((
                    format!("{name}-{number}"),
                    Network(Model {
                        head: None,
                        ..model.clone()
                    }),
                ));
            }
        }
        let outcomes = self.results.conditions.iter();
        networks.extend(
            outcomes.map(|outcome| (outcome.condition.name(), Network(outcome.model.clone()))),
        );
        networks
    }
}

pub(super) fn write_network(name: &str, model: &Model, output: &Output) -> Result<String> {
    let path = format!("models/{name}.safetensors");
    output
        .write(&path, |file| file.write_all(&model.to_bytes()))
        .map(|()| path)
}

impl Parts for VoicingStudy {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        report::voicing::files::tables(&self.items, &self.results)
    }

    fn report(&self) -> Report {
        let mut report = Report::new("Plural voicing");
        report.setting("Ratings", self.inputs.ratings.name().display());
        report.setting("Wugs", self.inputs.wugs.name().display());
        report.setting("Dictionary", &self.inputs.dictionary);
        report::voicing::add(
            &mut report,
            &self.items,
            &self.models,
            &self.settings.design,
            &self.results,
        );
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        let networks = self.networks();
        networks
            .iter()
            .try_for_each(|(name, network)| write_network(name, &network.0, output).map(drop))
    }
}
