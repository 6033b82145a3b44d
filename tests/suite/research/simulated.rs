//! The options of simulated meanings.

use std::collections::HashSet;

use sonolex::{Engine, Frame, ImportOptions, Meanings, Outcome, Simulating, Store, Validation};

use super::*;
use crate::support::{page, rows, run};

const WORDS: [&str; 4] = ["cat", "cats", "dog", "dogs"];

fn store(words: [&str; 4], lexemes: [&str; 4]) -> Store {
    let table = Frame::new()
        .column("word", words)
        .column("lexeme", lexemes)
        .column("number", ["sg", "pl", "sg", "pl"]);
    Store::builder()
        .import(table, &ImportOptions::default().ngrams(2))
        .unwrap()
}

/// The vectors of the [`WORDS`].
fn vectors(simulating: Simulating, out: Option<&Path>) -> Vec<Vec<f64>> {
    let meanings = Meanings::default()
        .simulate("lexeme,number")
        .simulating(simulating);
    let store = store(WORDS, ["cat", "cat", "dog", "dog"]);
    let result = Engine::new()
        .cross_validate(&store, &meanings, &Validation::new())
        .unwrap();
    out.inspect(|out| result.save(out, false).unwrap());
    let array = result.vectors("simulated").unwrap();
    let rows = array.values::<f32>().unwrap().chunks(array.columns());
    rows.map(|row| row.iter().map(|&value| value.into()).collect())
        .collect()
}

fn sd(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}

#[test]
fn each_standard_deviation_is_what_was_asked_for() {
    let options = Simulating::default()
        .dimensions(4000)
        .value_sd("2")
        .value_sd("number=0.5")
        .mean_sd("0");
    let v = vectors(options.clone().noise(0.0), None);
    let near = |found: f64, wanted: f64| {
        assert!((found / wanted - 1.0).abs() < 0.05, "{found} for {wanted}")
    };
    near(sd((0..4000).map(|j| v[0][j] - v[1][j])), 0.5 * 2_f64.sqrt());
    near(sd((0..4000).map(|j| v[0][j] - v[2][j])), 2.0 * 2_f64.sqrt());
    assert!((v[0].iter().sum::<f64>() / 4000.0).abs() < 0.1);
    assert!((0..4000).all(|j| (v[0][j] - v[1][j] - v[2][j] + v[3][j]).abs() < 1e-5));

    let noisy = vectors(options.clone().noise(3.0), None);
    near(sd((0..4000).map(|j| noisy[0][j] - v[0][j])), 3.0);
    let averaged = vectors(options.noise(3.0).average(true), None);
    assert_close(
        (0..4000).map(|j| (2.0 * averaged[0][j], noisy[0][j])),
        1e-6,
        "average",
    );
}

#[test]
fn a_binary_space_has_a_dimension_for_each_value() {
    let expected = [
        [1.0, 0.0, 0.0, 1.0],
        [1.0, 0.0, 1.0, 0.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.0, 1.0, 1.0, 0.0],
    ];
    assert_eq!(vectors(Simulating::default().binary(true), None), expected);
}

#[test]
fn the_saved_values_give_the_same_meanings_in_place_of_new_draws() {
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().join("out");
    let quiet = Simulating::default().noise(0.0);
    let drawn = vectors(quiet.clone().dimensions(7).value_sd("9"), Some(&out));
    assert_eq!(
        vectors(
            quiet.value_vectors(out.join("spaces/simulated-values.bin")),
            None
        ),
        drawn
    );
}

/// Thirty nouns in four cells, of which the last two have one form.
fn nouns() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let mut table = String::from("word,lexeme,case\n");
    for stem in (10..40).map(|number| format!("n{number}")) {
        for (ending, case) in [("a", "nom"), ("am", "acc"), ("e", "gen"), ("e", "dat")] {
            table += &format!("{stem}{ending},{stem},{case}\n");
        }
    }
    fs::write(dir.path().join("nouns.csv"), table).unwrap();
    run(dir.path(), "import nouns.csv --ngrams 3 --out store");
    dir
}

fn predictions(folder: &Path, flags: &str) -> Vec<Row> {
    let line = "evaluate store --simulate lexeme,case --ridge 0.02 --out out --force";
    run(folder, &format!("{line} {flags}"));
    rows(folder.join("out/predictions.csv"))
}

#[test]
fn the_folds_of_a_word_list_are_random_and_not_its_cells() {
    let dir = nouns();
    let folds = |seed: u64| {
        let said = predictions(dir.path(), &format!("--folds 4 --seed {seed}"));
        let cells = said.iter().map(|row| (&row["fold"], &row["case"]));
        assert_eq!(HashSet::<_>::from_iter(cells).len(), 16);
        Vec::from_iter(said.iter().map(|row| row["fold"].clone()))
    };
    assert_ne!(folds(1), folds(2));
}

#[test]
fn a_syncretic_form_is_one_word_to_flags_and_is_not_called_learnt() {
    let dir = nouns();
    let said = predictions(dir.path(), "--hold-out word --folds 5 --where word!=n10e");
    assert_eq!(said.len(), 118);
    let places = said.iter().map(|row| (&row["spelling"], &row["fold"]));
    assert_eq!(HashSet::<_>::from_iter(places).len(), 89);

    predictions(dir.path(), "--leave-one-out --where case!=nom");
    let page = page(&dir.path().join("out"));
    assert!(page.contains("For 60 tokens, the seen form had been learnt as another"));
    assert!(!page.contains("even with random vectors"));
}
