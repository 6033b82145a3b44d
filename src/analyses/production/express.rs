//! Production by a model: for what it makes of new forms, and for meanings that are given.

use faer::{Mat, MatRef};

use super::inventory::{Inventory, Spelled, ordered_texts};
use super::mappings::{Mappings, layer, linear};
use super::outcome::Output;
use super::paths::Paths;
use super::producer::{Asked, NO_FORM, Producer};
use super::speaker::Speaker;
use super::training::Training;
use super::wishes::{SearchMethod, Wishes};
use crate::backend::Backend;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::design::control::Whose;
use crate::design::sample::Sample;
use crate::forms::Forms;
use crate::learn::Regime;
use crate::learn::batch::Batch;
use crate::learn::events::Aim;
use crate::learn::gradual::Tutor;
use crate::learn::network::{Layer, Network};
use crate::learn::ridge::reverse::Reversal;
use crate::learn::side::Side;
use crate::meanings::Space;
use crate::model::{Model, Thresholds};
use crate::{Error, Result};

/// About what one meaning's candidates and measures take.
const OUTPUT_BYTES: usize = 2500;

/// Meanings for a model to express.
pub struct Request<'a> {
    /// The form that each should get, if there is one.
    pub targets: Vec<Option<&'a str>>,
    /// The spaces, each with a row for each meaning. Without any rows, F makes them of the targets.
    pub meanings: Vec<(usize, &'a [f32])>,
    pub wishes: Wishes,
    pub memory: Budget,
}

/// What a model made of some meanings.
pub struct Expressed {
    pub inventory: Inventory,
    /// Each meaning's target among the inventory's forms.
    pub forms: Vec<Option<u32>>,
    /// The spaces that were asked for.
    pub spaces: Vec<usize>,
    /// In each of them, the thresholds, unless neighbours were used.
    pub thresholds: Vec<Option<Thresholds>>,
    /// In each of them, each meaning's output.
    pub outputs: Vec<Vec<Option<Output>>>,
}

/// Gives a model G, and what it needs to make paths: its training forms, and the thresholds and
/// G's λ for meanings that it was not fitted to. Forms that have no paths need only G.
pub fn prepare(
    model: &mut Model,
    (sample, regime): (&Sample, &Regime),
    wishes: Wishes,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<()> {
    let Ok(Some(spelled)) = Spelled::new(sample) else {
        return model.add_production(sample, regime, backend, progress);
    };
    let texts = ordered_texts(&sample.store)?;
    let tutor = Tutor::new(sample, regime, Aim::of_model(sample), backend, progress);
    if let Some(tutor) = &tutor {
        model.learn_production(sample, tutor)?;
    } else {
        model.reserve_production(sample, regime)?;
        progress.begin("Fitting G", 0)?;
    }
    let mut reversal = Reversal::new(sample, regime)?;
    reversal.unseen = true;
    let speaker = Speaker {
        tutor: tutor.as_ref(),
        spelled: &spelled,
        reversal: &reversal,
        seed: regime.seed,
        memory: regime.memory,
        sample,
        wishes,
        backend,
        progress,
    };
    let own = Whose::own(sample);
    let tokens = &own.tokens[..];
    let training = speaker.train(tokens, true)?;
    let ridge = model.about.ridge.as_ref().map(|chosen| chosen.ridge);
    let mut thresholds = Vec::new();
    for space in 0..sample.meanings.spaces.len() {
        let meanings = Side::meanings(sample, space, &own);
        if tutor.is_some() {
            let choice = speaker.choose_by_refitting(meanings, [tokens; 2], None)?;
            thresholds.push(choice.thresholds);
            continue;
        }
        let (producer, choice) =
            speaker.prepare(&training, meanings, (tokens, Some(tokens)), true, ridge)?;
        thresholds.extend(choice.map(|choice| choice.thresholds));
        if let Some(exact) = &producer.mappings.exact {
            model.set_production(space, &exact.production);
        }
    }
    let about = model.about.production.get_or_insert_default();
    about.thresholds = thresholds;
    about.forms = vec![Default::default(); spelled.inventory.entries.len()];
    for (token, &entry) in sample.tokens.iter().zip(&spelled.entry_of) {
        let (word, text, count) = &mut about.forms[entry as usize];
        *word = token.word;
        text.clone_from(&texts[token.row as usize]);
        *count += 1;
    }
    Ok(())
}

/// Fails unless a model can make paths.
pub fn check(model: &Model) -> Result<()> {
    model.production(0)?;
    let problem = if !matches!(model.about.forms, Forms::Ngrams(_)) {
        "this model's forms are real-valued, and have no paths; multiply a meaning by its G for the \
         predicted form"
    } else if model
        .about
        .production
        .as_ref()
        .is_none_or(|it| it.forms.is_empty())
    {
        "this model does not know the order of its n-grams; import the forms again with --ngrams 2 \
         or more, and fit it anew"
    } else {
        return Ok(());
    };
    Err(Error::Unusable(problem.into()))
}

/// Produces a form for each meaning, with its measures.
pub fn express(
    model: &Model,
    request: &Request<'_>,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Expressed> {
    check(model)?;
    let (Forms::Ngrams(ngrams), Some(about)) = (&model.about.forms, &model.about.production) else {
        unreachable!("the model has been checked");
    };
    progress.begin("Solving", 0)?;
    let wishes = &request.wishes;
    let known = about.forms.iter().map(|(_, text, _)| text.as_str());
    let (paths, mut entries) = Paths::new(
        ngrams,
        known.chain(request.targets.iter().flatten().copied()),
    );
    let mut places = entries.split_off(about.forms.len()).into_iter();
    let forms = Vec::from_iter(
        request
            .targets
            .iter()
            .map(|it| it.and_then(|_| places.next())),
    );
    let inventory = Inventory::new(paths, entries);
    let columns = inventory.paths.columns;
    let mut cues = (0..about.forms.len() as u32).flat_map(|entry| &inventory.form(entry).ones);
    if cues.any(|&cue| cue as usize >= columns) {
        return Err(Error::Unusable(
            "the model's forms do not fit its n-grams; fit it anew".into(),
        ));
    }
    let grant = |factor: usize, pairs: usize| {
        let size = Space::widest(&model.spaces);
        let each = size * size_of::<f32>() + request.meanings.len() * OUTPUT_BYTES;
        let producer = Producer::bytes(&inventory, [size, pairs], false);
        let needs =
            OVERHEAD + model.bytes() + inventory.bytes() + factor + producer + forms.len() * each;
        let shrink = "predict fewer words at a time";
        request
            .memory
            .grant(needs, needs, "production", shrink)
            .map(drop)
    };
    let counts = about
        .forms
        .iter()
        .map(|&(.., count)| count.into())
        .collect();
    let training = Training::new(&inventory, counts, wishes, grant)?;
    let targets = Vec::from_iter(forms.iter().map(|form| form.unwrap_or(NO_FORM)));
    let tokens = &Vec::from_iter(0..forms.len() as u32);
    let mut all_thresholds = Vec::new();
    let mut outputs = Vec::new();
    for &(space, given) in &request.meanings {
        let width = model.spaces[space].dimensions;
        let mappings = Mappings {
            comprehension: comprehension(model, space, &training)?,
            production: production(model, space)?,
            exact: None,
            taught: None,
        };
        let mut understood = Vec::new();
        if given.is_empty() {
            let rows = forms
                .iter()
                .flatten()
                .map(|&form| &inventory.paths.form(form).ones[..]);
            let batch = Batch::Ones(rows.collect());
            understood = match model.network(space) {
                Some(network) => network.predict(&batch),
                None => mappings.comprehension.apply(&batch, faer::Par::Seq),
            };
        }
        let asked = Asked {
            meanings: Side::Held {
                values: if given.is_empty() { &understood } else { given },
                rows: tokens,
                width,
            },
            forms: &targets,
            left_out: None,
            tokens,
        };
        let by_positions = wishes.method == SearchMethod::Positions;
        let thresholds = by_positions.then(|| wishes.over(about.thresholds[space]));
        let producer = Producer::new(&training, mappings, wishes, backend)?;
        let spoken = producer.speak(asked, thresholds, wishes, progress)?;
        outputs.push(spoken.into_iter().map(Some).collect());
        all_thresholds.push(thresholds);
    }
    drop(training);
    Ok(Expressed {
        spaces: request.meanings.iter().map(|&(space, _)| space).collect(),
        thresholds: all_thresholds,
        inventory,
        forms,
        outputs,
    })
}

/// The F that scores paths. A network is too slow for that, so the ridge's F stands in for it.
fn comprehension(model: &Model, space: usize, training: &Training<'_>) -> Result<Layer> {
    let words = &model.spaces[space];
    let columns = training.inventory.paths.columns;
    if model.network(space).is_none() {
        let mapping = model.mapping(space)?;
        let values = mapping.values().expect("F is in f64");
        return Ok(layer(MatRef::from_row_major_slice(
            values,
            columns,
            words.dimensions,
        )));
    }
    let mut cross = Mat::<f64>::zeros(words.dimensions, columns);
    let forms = model.about.production.iter().flat_map(|about| &about.forms);
    for (entry, &(word, _, tokens)) in (0..).zip(forms) {
        for &cue in &training.inventory.form(entry).ones {
            let places = cross.col_as_slice_mut(cue as usize).iter_mut();
            for (sum, &value) in places.zip(words.vector(word as usize)) {
                *sum += f64::from(tokens) * f64::from(value);
            }
        }
    }
    Ok(layer(training.solve(cross.as_ref()).transpose()))
}

fn production(model: &Model, space: usize) -> Result<Network> {
    let mapping = model.production(space)?;
    let size = model.spaces[space].dimensions;
    let plain = || {
        linear(MatRef::from_row_major_slice(
            &mapping.rows,
            size,
            model.columns(),
        ))
    };
    Ok(mapping.network.clone().unwrap_or_else(plain))
}
