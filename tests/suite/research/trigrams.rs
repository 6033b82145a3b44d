//! Trigram comprehension and every measure, against a dense matrix that is made here.

use std::collections::BTreeSet;

use rand::RngExt;

use super::*;
use crate::support::{data, json, page, rows, run};

pub fn trigrams(word: &str) -> Vec<String> {
    let letters = Vec::from_iter(format!("#{word}#").chars());
    letters.windows(3).map(String::from_iter).collect()
}

pub fn trigram_matrix(words: &[String]) -> Mat<f64> {
    let cues = |word: &String| BTreeSet::from_iter(trigrams(word));
    let cues: Vec<_> = words.iter().map(cues).collect();
    let all: Vec<_> = cues
        .iter()
        .flatten()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    Mat::from_fn(words.len(), all.len(), |i, j| {
        cues[i].contains(all[j]).into()
    })
}

/// Evaluates distinct words with some flags, on the training words or on a held-out tenth, and holds
/// Ŝ and the columns of every `step`th prediction to the oracle.
fn assert_matches(words: &[String], dimensions: usize, flags: &str, step: usize) {
    let dir = tempfile::tempdir().unwrap();
    let s = write_vectors(&dir.path().join("vectors.bin"), words, dimensions);
    // The commonest word is held out, so that the weights must be shares of the next.
    let frequency = |index: usize| 5000 / (1 + index);
    let is_test = |index: usize| index.is_multiple_of(10);
    let line = |(i, word)| {
        format!(
            "{word},{},{}\n",
            frequency(i),
            if is_test(i) { "test" } else { "train" }
        )
    };
    let table =
        "Word,Frequency,set\n".to_owned() + &words.iter().enumerate().map(line).collect::<String>();
    fs::write(dir.path().join("words.csv"), table).unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    run(
        dir.path(),
        &format!(
            "evaluate store --vectors vectors.bin --measures --save-predicted --out out {flags}"
        ),
    );

    let split = flags.contains("--fold-column");
    let weighted = flags.contains("--weight");
    let training: Vec<usize> = (0..words.len())
        .filter(|&i| !(split && is_test(i)))
        .collect();
    let weights: Vec<f64> = (0..words.len())
        .map(|i| if weighted { frequency(i) as f64 } else { 1.0 })
        .collect();
    let c = trigram_matrix(words);
    let predicted = &c * fit(&c, &s, &training, &weights, 0.02);
    let vectors: Vec<Vec<f64>> = (0..words.len()).map(|i| row(s.as_ref(), i)).collect();

    let out = dir.path().join("out");
    let found = rows(out.join("predictions.csv"));
    let saved = read_npy(&out.join("predicted/gold.npy"));
    assert_eq!(
        found.len(),
        if split {
            words.len().div_ceil(10)
        } else {
            words.len()
        }
    );
    let mut compared = Compared::default();
    for (index, said) in found.iter().enumerate().step_by(step) {
        let word = words.iter().position(|word| *word == said["word"]).unwrap();
        let vector = row(predicted.as_ref(), word);
        if vector.iter().all(|&value| value == 0.0) {
            assert_eq!(
                (&*said["nnc"], number(said, "rank") as usize),
                ("", words.len())
            );
            continue;
        }
        let (values, order) = define(&vector, &vectors, word);
        assert_eq!(said["predicted"], words[order[0]], "{flags}");
        let rank = 1 + order.iter().position(|&other| other == word).unwrap();
        assert_eq!(said["rank"], rank.to_string(), "{flags}");
        compared.add(said, values, row(saved.as_ref(), index), vector);
    }
    compared.assert_close(MEASURES.len() + 2, 1e-4, &format!("with {flags}"));
    let gold = &json(out.join("results.json"))["spaces"]["gold"];
    let right = found.iter().filter(|said| said["rank"] == "1").count() as f64 / found.len() as f64;
    assert_eq!(gold[if split { "test" } else { "train" }]["top"][0], right);
    assert_eq!(gold.get("test").is_some(), split);
}

pub fn pseudowords(count: usize, letters: &[char]) -> Vec<String> {
    let draws = &mut random::stream(3, "words", "");
    let mut words = indexmap::IndexSet::new();
    while words.len() < count {
        let length = draws.random_range(2..9);
        words.insert(
            (0..length)
                .map(|_| letters[draws.random_range(0..letters.len())])
                .collect(),
        );
    }
    words.into_iter().collect()
}

const CASES: [&str; 4] = [
    "--backend cpu",
    "--backend gpu --weight frequency --ridge 0.02",
    "--backend gpu --fold-column set --ridge 0.02",
    "--backend cpu --fold-column set --weight frequency --ridge 0.02",
];

#[test]
fn a_word_list_matches_the_oracle_plain_and_weighted_on_both_back_ends() {
    let words = pseudowords(150, &['a', 'e', 'k', 't', 's', 'ñ', 'u', 'm']);
    CASES
        .iter()
        .for_each(|flags| assert_matches(&words, 21, flags, 1));
}

#[test]
fn many_words_with_few_trigrams_match_the_oracle() {
    // Enough for the CPU to score trigrams in place of words, and to count correlations into bins.
    let words = pseudowords(1300, &['a', 'i', 'k', 't']);
    assert_matches(&words, 160, "--backend cpu --threads 3", 13);
}

#[test]
#[ignore = "needs the reference data"]
fn the_latin_and_french_paradigms_match_the_oracle() {
    for (file, column) in [("latin_mini.csv", "Word"), ("french_mini.csv", "Phon2")] {
        let forms = rows(data("judiling").join(file))
            .into_iter()
            .map(|row| row[column].clone());
        // Letters stand for phones, so capitals are other segments, which these symbols keep apart.
        let segment = |c: char| match c {
            'A'..='Z' => char::from_u32(0x5d0 + c as u32 - 'A' as u32).unwrap(),
            _ => c,
        };
        let words: BTreeSet<String> = forms
            .map(|form| form.chars().map(segment).collect())
            .collect();
        let words: Vec<String> = words.into_iter().collect();
        CASES
            .iter()
            .for_each(|flags| assert_matches(&words, 50, flags, 1));
    }
}

#[test]
fn a_word_with_no_known_trigram_is_taken_for_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let words = ["aaa", "bat", "bit", "cat", "xyz"].map(String::from);
    write_vectors(&dir.path().join("vectors.bin"), &words, 9);
    fs::write(
        dir.path().join("words.csv"),
        format!("word\n{}\n", words.join("\n")),
    )
    .unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    run(
        dir.path(),
        "evaluate store --vectors vectors.bin --folds 5 --out out",
    );
    let first = &rows(dir.path().join("out/predictions.csv"))[0];
    let cells = ["word", "predicted", "rank", "target_correlation"].map(|column| &first[column]);
    assert_eq!(cells, ["aaa", "", "5", ""]);
    assert!(!page(&dir.path().join("out")).contains("In the paper."));
    let scores = &json(dir.path().join("out/results.json"))["spaces"]["gold"]["folds"][0]["test"];
    assert_eq!(
        (scores["weighted_f1"].as_f64(), scores["top"][4].as_f64()),
        (Some(0.0), Some(0.0))
    );
}

#[test]
fn words_of_one_cue_each_can_be_left_out() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("words.csv"), "word\n人\n山\n水\n火\n").unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    run(
        dir.path(),
        "evaluate store --simulate word --leave-one-out --out out",
    );
    let said = crate::support::column(dir.path().join("out/predictions.csv"), "predicted");
    assert_eq!(said, [""; 4]);
}
