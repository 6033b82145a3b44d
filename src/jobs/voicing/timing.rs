//! Timed pieces of the work, which `scripts/compare_voicing.py` repeats with PyTorch.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use super::experiments::write_network;
use crate::Result;
use crate::analyses::voicing::design::{Condition, Experiment, Factors, Split};
use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::head::{Features, Heads, Schedule};
use crate::analyses::voicing::items::Items;
use crate::analyses::voicing::language::loss_and_gradient;
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::pretrain::Words;
use crate::analyses::voicing::ratings::Ratings;
use crate::analyses::voicing::rnn::{Rnn, Sizes};
use crate::analyses::voicing::segments::Inventory;
use crate::analyses::voicing::training::{Recipe, Training};
use crate::base::random::{DEFAULT_SEED, stream};
use crate::io::output::Output;
use crate::io::text::Encoding;
use crate::learn::adam::Adam;

/// Times so many `batches` of pretraining and `runs` of experiment 2, given the files of the nouns,
/// the wugs and the dictionary. Gives the work and its seconds, which `out` gets as `work.json`,
/// beside the networks.
pub fn time(
    [nouns, wugs, dictionary]: [&Path; 3],
    batches: usize,
    runs: usize,
    out: Option<&Path>,
) -> Result<Value> {
    let dictionary = Dictionary::read(dictionary)?;
    let read = |path: &Path| Ratings::read(&path.into(), Encoding::default());
    let items = Items::new(&read(nouns)?, &read(wugs)?, &dictionary, true)?;
    let output = out
        .map(|folder| Output::create(folder, false))
        .transpose()?;
    let runs = (0..runs).map(|number| run(&items, number, output.as_ref()));
    let work = json!({
        "words": items.encode(&items.inventory(false)?)?,
        "ratings": items.all.iter().map(|item| item.rating).collect::<Vec<_>>(),
        "pretraining": pretraining(&dictionary, batches, output.as_ref())?,
        "runs": runs.collect::<Result<Vec<_>>>()?,
    });
    if let Some(output) = output {
        output.json("work.json", &work)?;
        output.finish()?;
    }
    Ok(work)
}

/// Returns the file's path within the output.
fn save(output: Option<&Output>, name: &str, inventory: &Inventory, rnn: &Rnn) -> Result<String> {
    let model = Model {
        inventory: inventory.clone(),
        rnn: rnn.clone(),
        pretraining: None,
        head: None,
    };
    output.map_or(Ok(String::new()), |output| {
        write_network(name, &model, output)
    })
}

fn pretraining(dictionary: &Dictionary, batches: usize, output: Option<&Output>) -> Result<Value> {
    let options = Recipe::default();
    let words = Words::new(dictionary, &options)?;
    let batches: Vec<_> = words
        .training
        .chunks(options.training.batch_size)
        .take(batches)
        .collect();
    let random = &mut stream(DEFAULT_SEED, "voicing benchmark", "");
    let mut rnn = Rnn::random(options.sizes, words.inventory.symbols(), random);
    let network = save(output, "start", &words.inventory, &rnn)?;
    let mut adam = Adam::new(rnn.weights.len(), options.training.learning_rate);
    let start = Instant::now();
    let step = |batch: &&[_]| {
        let (loss, gradient) = loss_and_gradient(&rnn, batch);
        adam.step(&mut rnn.weights, &gradient);
        loss
    };
    // Inside the pool, as in pretraining itself.
    let loss = rayon::scope(|_| batches.iter().map(step).sum::<f64>()) / batches.len() as f64;
    let seconds = start.elapsed().as_secs_f64();
    Ok(json!({ "network": network, "batches": batches, "seconds": seconds, "loss": loss }))
}

/// One run from nothing, on one thread, with a random network that no other experiment shares.
fn run(items: &Items, number: usize, output: Option<&Output>) -> Result<Value> {
    let network = Factors {
        pretraining: false,
        stress: false,
    };
    let condition = Condition {
        experiment: Experiment::Wugs,
        network,
        wugs_in_training: false,
    };
    let inventory = items.inventory(false)?;
    let words = items.encode(&inventory)?;
    let rating = |item: usize| items.all[item].rating as f32;

    let start = Instant::now();
    let random = &mut stream(DEFAULT_SEED, "voicing benchmark", number.to_le_bytes());
    let rnn = Rnn::random(Sizes::default(), inventory.symbols(), random);
    let features = Features::new(&rnn, &words, words[0].len());
    let Split { training, test, .. } = Split::new(items, condition, DEFAULT_SEED, number);
    let examples: Vec<_> = training.iter().map(|&item| (item, rating(item))).collect();
    let schedule = Schedule::random(&features, examples.len(), &Training::HEAD, random);
    let predictions = Heads::train(&features, &examples, &Training::HEAD, &schedule).predict(&test);
    let error = |epoch: &[f32]| {
        test.iter()
            .zip(epoch)
            .map(|(&item, x)| (x - rating(item)).powi(2))
            .sum()
    };
    let lowest = predictions
        .chunks(test.len())
        .map(error)
        .fold(f32::MAX, f32::min);
    let seconds = start.elapsed().as_secs_f64();

    Ok(json!({
        "network": save(output, &format!("run-{number}"), &inventory, &rnn)?,
        "training": training,
        "test": test,
        "start": schedule.start,
        "orders": schedule.orders,
        "seconds": seconds,
        "rmse": (lowest / test.len() as f32).sqrt(),
    }))
}
