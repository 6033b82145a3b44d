//! Models that have G: pseudowords and composed meanings.

use super::oracle::Settings;
use super::paths::{PLAIN, Verbs, is_test, regular, search_flags};
use super::*;

const SEARCH: Settings = Settings {
    tolerated: 1,
    ..PLAIN
};

/// With the model `m` of the training words.
fn fitted() -> Verbs {
    let verbs = Verbs::new();
    verbs.run("fit store --vectors vectors.txt --where set=train --production --out m");
    verbs
}

#[test]
fn a_model_keeps_g_beside_f() {
    let verbs = Verbs::new();
    for (weighted, flags) in [(false, ""), (true, "--weight frequency --ridge 0.02")] {
        verbs.run(&format!(
            "fit store --vectors vectors.txt --production --out m --force {flags}"
        ));
        let g = sonolex::Model::open(verbs.path("m"))
            .unwrap()
            .production_mapping("gold")
            .unwrap();
        let right = verbs.oracle(|_| false, weighted, PLAIN).g;
        let found = MatRef::from_row_major_slice(g.values::<f64>().unwrap(), g.rows(), g.columns());
        assert!((found - &right).norm_max() < 1e-9);
    }
    verbs.run("fit store --vectors vectors.txt --out m --force");
    let plain = sonolex::Model::open(verbs.path("m")).unwrap();
    assert!(
        plain
            .production_mapping("gold")
            .unwrap_err()
            .to_string()
            .contains("--production")
    );
}

#[test]
fn a_model_of_as_many_words_as_dimensions_says_composed_meanings() {
    let verbs = regular();
    let words = rows(verbs.path("regular.csv"));
    let sum = |row: &Row| {
        let [word, stem, ending] = ["word", "stem", "ending"].map(|column| &row[column]);
        // The analogy adds up the noise of three words.
        let is_apart = |it: &&Row| it["stem"] != *stem && it["ending"] != *ending;
        let other = words.iter().find(is_apart).unwrap();
        let [base, model, suffix] = ["word", "stem", "ending"].map(|column| &other[column]);
        format!("{stem}{suffix} + {model}{ending} - {base},{word}\n")
    };
    let sums = String::from_iter(words.iter().map(sum));
    fs::write(verbs.path("sums.csv"), format!("sum,word\n{sums}")).unwrap();
    let [usual, chosen] = ["--ridge 0.02", ""].map(|ridge| {
        let meanings = "--simulate stem,ending --dimensions 54 --centre";
        verbs.run(&format!(
            "fit regular {meanings} --production --out m --force {ridge}"
        ));
        verbs.run("predict m sums.csv --compose sum --out out --force");
        let said = rows(verbs.path("out/productions.csv"));
        let right = said.iter().filter(|row| row["produced"] == row["target"]);
        right.count() as f64 / words.len() as f64
    });
    assert!(chosen > 0.9 && chosen > usual + 0.1, "{usual} {chosen}");
}

#[test]
fn pseudowords_are_understood_and_said_back_as_the_oracle_does() {
    let verbs = fitted();
    let flags = search_flags(SEARCH);
    verbs.run(&format!("predict m words.csv --out out {flags}"));
    let oracle = verbs.oracle(is_test, false, SEARCH);
    let results = verbs.results();
    let predictions = grouped(rows(verbs.path("out/predictions.csv")), "word");
    for (word, name) in verbs.words.iter().enumerate() {
        let (row, _) = &results[name];
        for measure in ["semantic_support", "last_support", "l1_chat", "c_precision"] {
            assert_eq!(predictions[name][0][measure], row[measure]);
        }
        // A model ranks a form among its training words alone.
        let skipped = ["form_rank"];
        verbs.check_but(
            &oracle,
            (word, &oracle.understood(word)),
            &results[name],
            &flags,
            &skipped,
        );
    }
}

#[test]
fn a_pseudoword_with_no_known_n_gram_gets_no_form() {
    let verbs = fitted();
    fs::write(verbs.path("new.csv"), "word\nxyzzy\n").unwrap();
    verbs.run("predict m new.csv --out out --tolerance -0.1 --max-tolerated 5");
    let (row, candidates) = &verbs.results()["xyzzy"];
    assert_eq!(row["candidates"], "0");
    assert!(candidates.is_empty() && row["c_precision"].is_empty());
    assert_eq!(value(row, "l1_chat"), 0.0);
}

#[test]
fn composed_meanings_get_the_oracles_forms() {
    let verbs = fitted();
    let table =
        "meaning,word\nkato + musamus - muso,katamus\n0.5 * katis + 2*musas − Muso,\nmusamus,\n";
    fs::write(verbs.path("meanings.csv"), table).unwrap();
    let flags = search_flags(SEARCH);
    verbs.run(&format!(
        "predict m meanings.csv --compose meaning --out out {flags}"
    ));
    let oracle = verbs.oracle(is_test, false, SEARCH);
    let sum = |terms: &[(f64, &str)]| {
        let word = |name| verbs.words.iter().position(|word| word == name).unwrap();
        let value = |d| {
            terms
                .iter()
                .map(|&(factor, name)| factor * verbs.s[(word(name), d)])
                .sum()
        };
        Vec::from_iter((0..verbs.s.ncols()).map(value))
    };
    let sums = [
        sum(&[(1.0, "kato"), (1.0, "musamus"), (-1.0, "muso")]),
        sum(&[(0.5, "katis"), (2.0, "musas"), (-1.0, "muso")]),
        sum(&[(1.0, "musamus")]),
    ];
    let candidates = grouped(rows(verbs.path("out/candidates.csv")), "token");
    for (number, meaning) in (1..).zip(sums) {
        let right = Vec::from_iter(oracle.candidates(&meaning).into_iter().map(|it| it.0));
        assert!(!right.is_empty());
        assert_ranked(
            &ranked(candidates.get(&format!("{number}")), "score"),
            &right,
            10,
            "composed",
        );
    }
    let said = rows(verbs.path("out/productions.csv"));
    assert_eq!(
        [
            &said[0]["correct"],
            &said[1]["correct"],
            &said[1]["semantic_support"]
        ],
        ["true", "", ""]
    );

    // The held-out words' vectors come from the file.
    verbs.run(&format!(
        "predict m words.csv --compose word --vectors vectors.txt --out out --force {flags}"
    ));
    let results = verbs.results();
    for word in (0..verbs.words.len()).filter(|&word| is_test(word)) {
        let found = &results[&verbs.words[word]];
        verbs.check_but(
            &oracle,
            (word, &row(verbs.s.as_ref(), word)),
            found,
            &flags,
            &["form_rank"],
        );
    }
}

#[test]
fn vectors_from_a_file_are_centred_and_averaged_as_the_models_were() {
    let verbs = Verbs::new();
    let supports = |sums: &str, flags: &str| {
        fs::write(verbs.path("sums.csv"), format!("sum;word\n{sums}\n")).unwrap();
        verbs.run(&format!(
            "predict m sums.csv --compose sum --out out --force {flags}"
        ));
        let said = rows(verbs.path("out/productions.csv"));
        Vec::from_iter(said.iter().map(|row| value(row, "semantic_support")))
    };
    verbs.run("fit store --vectors vectors.txt --centre --production --out m");
    let sums = "katas;katas\n0,5 * katis + musas;musas";
    let read = supports(sums, "--vectors vectors.txt");
    for (own, read) in supports(sums, "").into_iter().zip(read) {
        assert!(own.is_finite() && agree(own, read, 1e-4), "{own} {read}");
    }

    let simulate = "store --simulate word,ending --noise 0 --average --centre";
    verbs.run(&format!("evaluate {simulate} --out values"));
    verbs.run(&format!("fit {simulate} --production --out m --force"));
    let values = "--vectors values/spaces/simulated-values.bin";
    let found = supports("katas;katas\nword=katas + ending=as;katas", values);
    assert!(agree(found[0], found[1], 1e-4), "{found:?}");

    verbs.run(&format!(
        "fit {simulate} --seed 2 --production --out m --force"
    ));
    let line = format!("predict m sums.csv --compose sum --out out --force {values}");
    assert!(fails(verbs.dir.path(), &line, 1).contains("--seed"));
}

#[test]
fn the_vectors_of_composed_meanings_are_not_replaced() {
    let verbs = fitted();
    verbs.run("evaluate store --simulate word --out out");
    let vectors = "out/spaces/simulated-values.bin";
    let line = format!("predict m words.csv --compose word --vectors {vectors} --out out --force");
    let message = fails(verbs.dir.path(), &line, 1);
    assert!(message.contains("--out would replace"), "{message}");
    assert!(verbs.path(vectors).exists());
}

#[test]
fn meanings_that_cannot_be_composed_are_named() {
    let verbs = fitted();
    verbs.run("fit store --vectors vectors.txt --out plain");
    fs::write(verbs.path("short.txt"), "kato 1 2 3\n").unwrap();
    for (meaning, line, advice) in [
        ("kato+muso", "m", "line 3"),
        ("kato + zebra", "m", "\"zebra\" is no word"),
        ("kato - kato", "m", "is no meaning"),
        ("kato\u{a0}–\u{a0}kato", "m", "is no meaning"),
        ("kato +  + muso", "m", "is empty"),
        ("1e300 * kato", "m", "is no meaning"),
        ("kato", "m --vectors short.txt", "3 dimensions"),
        ("kato", "plain", "--production"),
    ] {
        fs::write(
            verbs.path("meanings.csv"),
            format!("meaning\nmuso\n{meaning}\n"),
        )
        .unwrap();
        let line = format!("predict {line} meanings.csv --compose meaning --out out");
        let message = fails(verbs.dir.path(), &line, 1);
        assert!(message.contains(advice), "{message}");
    }
    let message = fails(
        verbs.dir.path(),
        "predict plain words.csv --threshold 0.1 --out out",
        1,
    );
    assert!(message.contains("--production"), "{message}");
}

#[test]
fn every_learners_model_says_its_own_words() {
    let verbs = Verbs::new();
    for learner in [
        "widrow-hoff --epochs 300",
        "deep --layers 64 --epochs 600 --rate 0.01",
    ] {
        verbs.run(&format!(
            "fit store --vectors vectors.txt --production --out m --force --learner {learner}"
        ));
        for flags in ["", "--compose word"] {
            verbs.run(&format!("predict m words.csv --out out --force {flags}"));
            let results = verbs.results().into_values();
            let right = results
                .filter(|(row, _)| row["produced"] == row["target"])
                .count();
            assert!(right > 40, "{right} with {learner} {flags}");
        }
    }
}
