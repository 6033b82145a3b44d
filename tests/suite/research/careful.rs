//! The careful split, and the score that accepts homophones.

use std::collections::HashSet;

use sonolex::{Engine, FoldOptions, Meanings, Splitting};

use super::trigrams::{pseudowords, trigrams};
use super::*;
use crate::support::{column, fails, json, rows, run, sonolex};

#[test]
fn held_out_words_have_only_cues_and_features_that_training_has() {
    let dir = tempfile::tempdir().unwrap();
    let stems = pseudowords(40, &['a', 'k', 't', 'u']);
    let mut table = String::from("word,lexeme,case\n");
    for stem in &stems {
        for case in ["im", "os", "en", "el"] {
            table += &format!("{stem}{case},{stem},{case}\n");
        }
    }
    fs::write(dir.path().join("words.csv"), table).unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    let evaluate = "evaluate store --simulate lexeme,case --out out --force --careful";
    for seed in 1..4 {
        run(dir.path(), &format!("{evaluate} 0.1 --seed {seed}"));
        let held_out = column(dir.path().join("out/predictions.csv"), "word");
        assert_eq!(held_out.len(), 16);
        let parts = |row: &Row| {
            [
                trigrams(&row["word"]),
                vec![format!("={}", row["lexeme"]), format!("+{}", row["case"])],
            ]
            .concat()
        };
        let (test, training): (Vec<_>, Vec<_>) = rows(dir.path().join("words.csv"))
            .into_iter()
            .partition(|row| held_out.contains(&row["word"]));
        let known: HashSet<String> = training.iter().flat_map(parts).collect();
        assert!(
            test.iter()
                .flat_map(parts)
                .all(|part| known.contains(&part))
        );
    }
    let options = FoldOptions::default().splitting(Splitting::default().careful(0.1));
    let folds = Engine::new().folds(dir.path().join("store"), &Meanings::default(), &options);
    assert_eq!(folds.unwrap().split(0).1.len(), 16);

    let short = sonolex(dir.path())
        .args(format!("{evaluate} 0.9").split(' '))
        .assert()
        .success();
    assert!(String::from_utf8_lossy(&short.get_output().stderr).contains("and not 144"));
    assert!(fails(dir.path(), &format!("{evaluate} 1.5"), 2).contains("between 0 and 1"));
}

#[test]
fn a_word_of_frequency_zero_makes_no_cue_known() {
    let dir = tempfile::tempdir().unwrap();
    let words = pseudowords(300, &['a', 'e', 'k', 't', 's', 'u']);
    let rows = words
        .iter()
        .enumerate()
        .map(|(at, word)| format!("{word},{}\n", at % 2));
    let table = format!("word,f\n{}", String::from_iter(rows));
    fs::write(dir.path().join("words.csv"), table).unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    run(
        dir.path(),
        "evaluate store --simulate word --careful 0.1 --features f --weight f --out out",
    );
    let held_out = column(dir.path().join("out/predictions.csv"), "word");
    let learnt = words
        .iter()
        .skip(1)
        .step_by(2)
        .filter(|word| !held_out.contains(word));
    let known: HashSet<String> = learnt.flat_map(|word| trigrams(word)).collect();
    let mut cues = held_out.iter().flat_map(|word| trigrams(word));
    assert!(!held_out.is_empty() && cues.all(|cue| known.contains(&cue)));
}

#[test]
fn the_lenient_score_accepts_a_homophone() {
    let dir = tempfile::tempdir().unwrap();
    let table =
        "word,lexeme,case\nmensae,mensa,gen\nmensae,mensa,dat\nrex,rex,nom\npuero,puer,dat\n";
    fs::write(dir.path().join("words.csv"), table).unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    run(
        dir.path(),
        "evaluate store --simulate lexeme,case --out out",
    );
    let train = &json(dir.path().join("out/results.json"))["spaces"]["simulated"]["train"];
    assert_eq!(train["top"][0], 0.75);
    assert_eq!(train["lenient_top1"], 1.0);
}
