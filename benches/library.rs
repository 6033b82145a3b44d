//! Times the main calls of the public API on a small seeded input and on one with ten times the
//! tokens, and prints a Markdown table.

use std::f32::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use sonolex::{Engine, Learning, Meanings, Model, Result, Store, Token, Validation, cfbsf};

const TOKENS: [usize; 2] = [2_000, 20_000];
const WORDS: usize = 100;
const DIMENSIONS: usize = 300;
const COLUMNS: usize = 768;
const RATE: u32 = 22_050;

/// One to three noisy syllables of 0.12 s, at pitches that tell the word.
fn sound(word: usize, draws: &mut Pcg64) -> Vec<f32> {
    let length = RATE as usize * 12 / 100;
    let voice = draws.random_range(0.95..1.05);
    let sample = |n: usize| {
        let hertz = voice * (300 + (word * (37 + 16 * (n / length))) % 3000) as f32;
        let loudness = 0.2 - 0.2 * (TAU * n as f32 / length as f32).cos();
        loudness * (TAU * hertz * n as f32 / RATE as f32).sin() + draws.random_range(-0.01..0.01)
    };
    (0..length * (1 + word % 3)).map(sample).collect()
}

fn noise(length: usize, draws: &mut Pcg64) -> Vec<f32> {
    (0..length).map(|_| draws.random_range(-1.0..1.0)).collect()
}

/// Each call's name and seconds.
#[derive(Default)]
struct Times(Vec<(&'static str, f64)>);

impl Times {
    fn of<T>(&mut self, name: &'static str, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let outcome = black_box(call());
        self.0.push((name, start.elapsed().as_secs_f64()));
        outcome
    }
}

fn measure(tokens: usize) -> Result<Times> {
    let mut times = Times::default();
    let draws = &mut Pcg64::seed_from_u64(1);
    let word = |index: usize| format!("w{}", index % WORDS);
    let listed = || (0..tokens).map(|index| Token::new(index.to_string(), word(index)));
    let sounds: Vec<_> = (0..tokens)
        .map(|index| sound(index % WORDS, draws))
        .collect();
    let rows: Vec<_> = (0..tokens).map(|_| noise(COLUMNS, draws)).collect();
    let meanings = Meanings::from_vectors((0..WORDS).map(|n| (word(n), noise(DIMENSIONS, draws))))?;
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let kept = folder.path().join("store");
    let file = folder.path().join("model");
    let engine = Engine::new();
    let validation = Validation::new();

    times.of("`cfbsf`, on one thread", || {
        sounds
            .iter()
            .try_for_each(|sound| cfbsf(sound, RATE).map(black_box).map(drop))
    })?;
    let builder = Store::builder().out(&kept);
    times.of("`StoreBuilder::samples`", || {
        builder.samples(listed().zip(&sounds), RATE)
    })?;
    let store = times.of("`Store::open`", || Store::open(&kept))?;
    let result = times.of("`Engine::cross_validate`, C-FBSF", || {
        engine.cross_validate(&store, &meanings, &validation)
    })?;
    assert_eq!(result.predictions().count(), tokens);
    let model = times.of("`Engine::fit`", || {
        engine.fit(&store, &meanings, &Learning::new())
    })?;
    times.of("`Model::save`", || model.save(&file))?;
    let model = times.of("`Model::open`", || Model::open(&file))?;
    times.of("`Engine::predict`", || {
        Ok(engine
            .predict(&model, &store)?
            .iter()
            .map(black_box)
            .count())
    })?;
    let store = times.of("`StoreBuilder::rows`", || {
        Store::builder().rows(listed().zip(&rows))
    })?;
    times.of("`Engine::cross_validate`, rows", || {
        engine.cross_validate(&store, &meanings, &validation)
    })?;
    Ok(times)
}

/// A first run also pays for memory that the system has not yet handed out.
fn best_of_three(tokens: usize) -> Result<Times> {
    let mut best = measure(tokens)?;
    for _ in 0..2 {
        for (best, again) in best.0.iter_mut().zip(measure(tokens)?.0) {
            best.1 = best.1.min(again.1);
        }
    }
    Ok(best)
}

fn main() -> Result<()> {
    let [few, many] = TOKENS;
    let small = best_of_three(few)?;
    let large = best_of_three(many)?;
    println!("{WORDS} words, {DIMENSIONS} dimensions, sounds at {RATE} Hz, rows of {COLUMNS}\n");
    println!("| Call | {few} tokens | {many} tokens | Growth |\n|---|--:|--:|--:|");
    for ((name, small), (_, large)) in small.0.into_iter().zip(large.0) {
        println!(
            "| {name} | {small:.3} s | {large:.3} s | {:.1}× |",
            large / small
        );
    }
    Ok(())
}
