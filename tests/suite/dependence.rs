//! Verdicts on lexicons whose words are not independent of each other, and in which nothing is to be found.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::{json, run};

const DIMENSIONS: usize = 20;
const RUNS: u64 = 8;

/// A made-up language, whose forms and meanings are drawn apart.
struct Language {
    draws: Pcg64,
    vectors: String,
    lexicon: String,
    spoken: String,
}

impl Language {
    fn new(seed: u64, columns: &str) -> Self {
        Self {
            draws: Pcg64::seed_from_u64(seed),
            vectors: String::new(),
            lexicon: format!("{columns}\n"),
            spoken: format!("{columns}\n"),
        }
    }

    fn stem(&mut self) -> String {
        (0..5).map(|_| self.draws.random_range('a'..='h')).collect()
    }

    fn near(&mut self, centre: [f64; DIMENSIONS], spread: f64) -> [f64; DIMENSIONS] {
        centre.map(|value| value + self.draws.random_range(-spread..spread))
    }

    fn anywhere(&mut self) -> [f64; DIMENSIONS] {
        self.near([0.0; DIMENSIONS], 1.0)
    }

    fn mean(&mut self, word: &str, vector: [f64; DIMENSIONS]) {
        let values = vector.map(|value| value.to_string()).join(" ");
        writeln!(self.vectors, "{word} {values}").unwrap();
    }

    fn list(&mut self, row: &str, is_spoken: bool) {
        writeln!(self.lexicon, "{row}").unwrap();
        if is_spoken {
            writeln!(self.spoken, "{row}").unwrap();
        }
    }

    fn results(&self, folder: &Path, command: &str) -> serde_json::Value {
        fs::write(folder.join("vectors.txt"), &self.vectors).unwrap();
        fs::write(folder.join("lexicon.csv"), &self.lexicon).unwrap();
        fs::write(folder.join("spoken.csv"), &self.spoken).unwrap();
        run(folder, "import spoken.csv --ngrams 2 --out store --force");
        let files = "--vectors vectors.txt --lexicon lexicon.csv --out out --force";
        run(folder, &format!("{command} {files}"));
        json(folder.join("out/results.json"))
    }
}

/// The p of the link between form and meaning.
fn link(language: &Language, flags: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let results = language.results(folder.path(), &format!("isomorphy store {flags}"));
    let p = &results["verdicts"]["isomorphy"]["gold"]["audio"]["p"];
    p.as_f64().unwrap()
}

#[test]
fn paradigms_with_gaps_give_no_link() {
    let is_extreme = |&seed: &u64| {
        let mut language = Language::new(seed, "word,lemma,case");
        let cases = Vec::from_iter(('i'..='z').zip(0..).map(|(mark, case)| {
            let suffix = format!("{}{mark}", &language.stem()[..case % 5]);
            (
                suffix,
                language.near([0.0; DIMENSIONS], 0.5 * (case % 4) as f64 + 0.1),
            )
        }));
        for lemma in 0..40 {
            let stem = language.stem() + &lemma.to_string();
            let meaning = language.anywhere();
            for (case, (suffix, shift)) in cases.iter().enumerate() {
                let word = format!("{stem}{suffix}");
                let vector = language.near(std::array::from_fn(|at| meaning[at] + shift[at]), 0.3);
                language.mean(&word, vector);
                let is_spoken = language.draws.random_bool(0.5);
                language.list(&format!("{word},{stem},c{case}"), is_spoken);
            }
        }
        !(0.01..0.99).contains(&link(&language, "--inflection case --base c0"))
    };
    assert!((0..RUNS).filter(is_extreme).count() <= 1);
}

#[test]
fn homographs_that_share_their_spellings_vector_give_no_link() {
    let is_claimed = |&seed: &u64| {
        let mut language = Language::new(seed, "word,lemma,number,sense");
        for index in 0..100 {
            let word = language.stem() + &index.to_string();
            let vector = language.anywhere();
            language.mean(&word, vector);
            for sense in 0..1 + usize::from(index < 20) {
                language.list(&format!("{word},{word}_{sense},sg,{word}_{sense}"), true);
            }
        }
        link(&language, "--meaning sense") < 0.01
    };
    assert!((0..RUNS).filter(is_claimed).count() <= 1);
}

#[test]
fn random_classes_explain_no_shift_where_a_lemma_has_several_pairs() {
    let is_claimed = |&seed: &u64| {
        let mut language = Language::new(seed, "word,lemma,tense,person,class");
        for lemma in 0..60 {
            let class = language.draws.random_range(0..10);
            let [meaning, shift] = [(); 2].map(|()| language.anywhere());
            for person in 1..=6 {
                let present = language.near(meaning, 0.3);
                let past = std::array::from_fn(|at| present[at] + shift[at]);
                for (tense, vector) in [("present", present), ("past", past)] {
                    let word = format!("{tense}{lemma}_{person}");
                    language.mean(&word, vector);
                    language.list(&format!("{word},v{lemma},{tense},{person},c{class}"), true);
                }
            }
        }
        let folder = tempfile::tempdir().unwrap();
        let results = language.results(folder.path(), "shifts --inflection tense --base present");
        let low = &results["shifts_details"]["shuffled"]["interval"][0];
        low.as_f64().unwrap() > 0.0
    };
    assert!((0..RUNS).filter(is_claimed).count() <= 1);
}

#[test]
fn a_link_that_is_only_length_is_gone_from_the_r_without_length() {
    let mut language = Language::new(1, "word,lemma,number");
    for index in 0..150 {
        let syllables = 1 + index % 5;
        let word = String::from_iter((0..syllables).map(|_| language.stem()));
        let mut vector = language.anywhere();
        vector[0] += 1.5 * (syllables as f64 - 3.0);
        language.mean(&word, vector);
        language.list(&format!("{word},{word},sg"), true);
    }
    let folder = tempfile::tempdir().unwrap();
    let results = language.results(folder.path(), "isomorphy store");
    let r = |key: &str| results["isomorphy"]["gold"]["audio"][key].as_f64().unwrap();
    assert!(r("partial_r") < r("mean_r") - 0.1, "{results}");
}
