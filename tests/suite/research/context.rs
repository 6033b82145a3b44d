//! A meaning for each token.

use sonolex::{
    Array, Engine, Evaluation, Learning, Meanings, Ridge, Split, Store, Token, Validation,
};

use super::trigrams::{pseudowords, trigram_matrix};
use super::*;
use crate::support::{fails, json, page, rows, run};

const WORDS: usize = 12;
const TOKENS: usize = 180;

/// Imports the store `store` as [`import_rows`] does, and writes `own.npy`. Returns C and those vectors.
fn job(folder: &Path) -> (Mat<f64>, Mat<f64>) {
    let (c, s) = linear_job(folder, (TOKENS, 20), WORDS);
    import_rows(folder, "store", &c, &Vec::from_iter(0..TOKENS), WORDS);
    let own = &s * normals(12, 9, "turn") + normals(TOKENS, 9, "own") * 6.0;
    let own = Mat::from_fn(TOKENS, 9, |i, j| f64::from(own[(i, j)] as f32) + 20.0);
    write_npy(&folder.join("own.npy"), &own);
    (c, own)
}

/// The mean of each word's `training` rows, where token t says word t mod `words`.
fn centroids(own: &Mat<f64>, training: &[usize], words: usize) -> Vec<Vec<f64>> {
    let centroid = |word: usize| {
        let tokens = Vec::from_iter(training.iter().filter(|&&token| token % words == word));
        let mean =
            |j| tokens.iter().map(|&&token| own[(token, j)]).sum::<f64>() / tokens.len() as f64;
        (0..own.ncols()).map(mean).collect()
    };
    (0..words).map(centroid).collect()
}

/// Holds the space `context` of the folder `out` to a fit that gives Ŝ for some training tokens.
/// Token t is in the fold t / words mod 3.
fn assert_matches(
    out: &Path,
    own: &Mat<f64>,
    words: &[String],
    fit: impl Fn(&[usize]) -> Mat<f64>,
) {
    let mut said = rows(out.join("predictions.csv"));
    assert!(
        said.iter()
            .all(|said| (said["space"] == "context") != said["token_correlation"].is_empty())
    );
    said.retain(|said| said["space"] == "context");
    assert_eq!(said.len(), own.nrows());
    let saved = read_npy(&out.join("predicted/context.npy"));
    let scores = &json(out.join("results.json"))["spaces"]["context"];
    let mut compared = Compared::default();
    for fold in 0..3 {
        let training =
            Vec::from_iter((0..own.nrows()).filter(|token| token / words.len() % 3 != fold));
        let predicted = fit(&training);
        let centroids = centroids(own, &training, words.len());
        let define = |token: usize| {
            define(
                &row(predicted.as_ref(), token),
                &centroids,
                token % words.len(),
            )
        };
        let right = training
            .iter()
            .filter(|&&token| define(token).1[0] == token % words.len());
        assert_eq!(
            scores["folds"][fold]["train"]["top"][0],
            right.count() as f64 / training.len() as f64
        );
        for (index, said) in said
            .iter()
            .enumerate()
            .filter(|(_, said)| number(said, "fold") as usize == fold + 1)
        {
            let token = number(said, "token") as usize;
            let vector = row(predicted.as_ref(), token);
            let (mut values, order) = define(token);
            assert_eq!(said["predicted"], words[order[0]]);
            assert_eq!(
                order[number(said, "rank") as usize - 1],
                token % words.len()
            );
            values.insert(
                "token_correlation",
                pearson(&vector, &row(own.as_ref(), token)),
            );
            compared.add(said, values, row(saved.as_ref(), index), vector);
        }
    }
    compared.assert_close(MEASURES.len() + 3, 2e-4, "in context");
}

const EVALUATE: &str = "evaluate store --token-vectors own.npy --fold-column part --measures --save-predicted --out out --force";

#[test]
fn dense_forms_match_the_oracle_against_each_folds_own_centroids() {
    let dir = tempfile::tempdir().unwrap();
    let (c, own) = job(dir.path());
    let words = Vec::from_iter((0..WORDS).map(|word| format!("w{word}")));
    for flags in [
        "--backend cpu",
        "--backend gpu --vectors vectors.bin --weight frequency",
    ] {
        run(dir.path(), &format!("{EVALUATE} --ridge 3 {flags}"));
        let weight = |token: usize| {
            if flags.contains("--weight") {
                (1 + token % 7) as f64
            } else {
                1.0
            }
        };
        let weights = Vec::from_iter((0..TOKENS).map(weight));
        assert_matches(&dir.path().join("out"), &own, &words, |training| {
            predict(&c, &own, training, &weights, 3.0)
        });
    }
    assert!(page(&dir.path().join("out")).contains("The control within words"));
}

#[test]
fn widrow_hoff_learns_the_tokens_own_vectors() {
    let dir = tempfile::tempdir().unwrap();
    let (c, own) = job(dir.path());
    let words = Vec::from_iter((0..WORDS).map(|word| format!("w{word}")));
    let table = String::from_iter(
        (0..TOKENS).map(|t| format!("{t},w{},{},{t}\n", t % WORDS, t / WORDS % 3)),
    );
    fs::write(
        dir.path().join("tokens.csv"),
        format!("token,word,part,time\n{table}"),
    )
    .unwrap();
    run(
        dir.path(),
        "import c.npy --tokens tokens.csv --out store --force",
    );
    run(
        dir.path(),
        &format!("{EVALUATE} --learner widrow-hoff --rate 0.005 --order time"),
    );
    assert_matches(&dir.path().join("out"), &own, &words, |training| {
        let mut weights = Mat::<f64>::zeros(c.ncols(), own.ncols());
        for &token in training {
            let error = own.row(token) - c.row(token) * &weights;
            weights += c.row(token).transpose() * error * 0.005;
        }
        &c * weights
    });
}

#[test]
fn ngrams_match_the_oracle() {
    let dir = tempfile::tempdir().unwrap();
    let (_, own) = job(dir.path());
    let words = pseudowords(WORDS, &['a', 'k', 't']);
    let spoken = Vec::from_iter((0..TOKENS).map(|token| words[token % WORDS].clone()));
    let line = |(token, word)| format!("{token},{word},{}\n", token / WORDS % 3);
    let table = String::from_iter(spoken.iter().enumerate().map(line));
    fs::write(
        dir.path().join("words.csv"),
        format!("token,word,part\n{table}"),
    )
    .unwrap();
    run(
        dir.path(),
        "import words.csv --ngrams 3 --out store --force",
    );
    run(dir.path(), &format!("{EVALUATE} --ridge 3"));
    let c = trigram_matrix(&spoken);
    assert_matches(&dir.path().join("out"), &own, &words, |training| {
        &c * fit(&c, &own, training, &[1.0; TOKENS], 3.0)
    });
}

#[test]
fn the_centred_scores_are_those_of_each_folds_centred_centroids() {
    let dir = tempfile::tempdir().unwrap();
    let (c, own) = job(dir.path());
    run(dir.path(), &format!("{EVALUATE} --ridge 3"));
    let mut right = 0;
    for fold in 0..3 {
        let (test, training): (Vec<_>, Vec<_>) =
            (0..TOKENS).partition(|token| token / WORDS % 3 == fold);
        let means = centroids(&own, &training, WORDS);
        let mean = |j: usize| means.iter().map(|centroid| centroid[j]).sum::<f64>() / WORDS as f64;
        let centred = Mat::from_fn(TOKENS, own.ncols(), |i, j| own[(i, j)] - mean(j));
        let predicted = predict(&c, &centred, &training, &[1.0; TOKENS], 3.0);
        let candidates = centroids(&centred, &training, WORDS);
        let best = |token| define(&row(predicted.as_ref(), token), &candidates, 0).1[0];
        right += test
            .into_iter()
            .filter(|&token| best(token) == token % WORDS)
            .count();
    }
    let found = &json(dir.path().join("out/results.json"))["spaces"]["context"]["centred"]["test"]
        ["top"][0];
    assert_eq!(*found, right as f64 / TOKENS as f64);
}

#[test]
fn a_held_out_vector_has_no_part_in_its_folds_ridge_or_answers() {
    let dir = tempfile::tempdir().unwrap();
    let (_, mut own) = job(dir.path());
    let answers = || {
        run(dir.path(), &format!("{EVALUATE} --ridge auto"));
        let mut said = rows(dir.path().join("out/predictions.csv"));
        said.retain(|said| said["fold"] == "1");
        let ridge = json(dir.path().join("out/results.json"))["folds"][0]["ridge"].clone();
        (
            ridge,
            Vec::from_iter(said.iter().map(|said| number(said, "target_correlation"))),
        )
    };
    let before = answers();
    own.subrows_mut(0, WORDS)
        .copy_from(normals(WORDS, 9, "others") * 50.0);
    write_npy(&dir.path().join("own.npy"), &own);
    let after = answers();
    assert_eq!(after.0, before.0);
    assert_close(after.1.into_iter().zip(before.1), 1e-4, "r");
}

#[test]
fn a_model_maps_to_the_tokens_vectors_and_knows_the_centroids() {
    let dir = tempfile::tempdir().unwrap();
    let (c, own) = job(dir.path());
    run(
        dir.path(),
        "fit store --token-vectors own.npy --ridge 3 --out model",
    );
    run(dir.path(), "predict model store --save-predicted --out out");
    let all = Vec::from_iter(0..TOKENS);
    let predicted = predict(&c, &own, &all, &[1.0; TOKENS], 3.0);
    let centroids = centroids(&own, &all, WORDS);
    assert_correlations(dir.path(), |token| {
        pearson(&row(predicted.as_ref(), token), &centroids[token % WORDS])
    });
}

#[test]
fn vectors_that_do_not_fit_are_refused_or_listed() {
    let dir = tempfile::tempdir().unwrap();
    let (_, mut own) = job(dir.path());
    let evaluate = "evaluate store --token-vectors own.npy --ridge 3 --out out --force";
    assert!(
        fails(dir.path(), &format!("{evaluate} --leave-one-out"), 2)
            .contains("centroids of its own")
    );
    run(dir.path(), &format!("{evaluate} --hold-out word --folds 2"));
    let results = json(dir.path().join("out/results.json"));
    assert_eq!(results["context"]["without_centroid"], TOKENS);
    assert_eq!(results["spaces"]["context"]["test"]["top"][4], 0.0);

    own[(7, 2)] = f64::NAN;
    write_npy(&dir.path().join("own.npy"), &own);
    run(dir.path(), evaluate);
    let left_out = rows(dir.path().join("out/left-out.csv"));
    assert_eq!(
        Vec::from_iter(left_out.iter().map(|row| &row["token"])),
        ["7"]
    );

    write_npy(&dir.path().join("own.npy"), &select(&own, &[0, 1]));
    assert!(fails(dir.path(), evaluate, 1).contains("2 × 9, and the store has 180 tokens"));
}

#[test]
fn a_matrix_saved_by_column_gives_the_same_answers() {
    let dir = tempfile::tempdir().unwrap();
    let (_, own) = job(dir.path());
    let answers = || {
        run(dir.path(), &format!("{EVALUATE} --ridge 3"));
        crate::support::column(dir.path().join("out/predictions.csv"), "token_correlation")
    };
    let by_row = answers();
    let numbers = own
        .col_iter()
        .flat_map(|column| column.iter())
        .flat_map(|value| value.to_le_bytes());
    crate::support::write_npy(
        dir.path().join("own.npy"),
        "<f8",
        true,
        "180, 9",
        &Vec::from_iter(numbers),
    );
    assert_eq!(answers(), by_row);
}

/// 30 words of two senses each. Form always tells the word, and has a `share` of what is a token's own.
fn simulate(seed: usize, share: f64, by_sense: bool) -> Evaluation {
    let draw = |rows, columns, what: &str| normals(rows, columns, &format!("{what} {seed}"));
    let words = Vec::from_iter((0..900).map(|token| token % 30));
    let own = select(
        &draw(if by_sense { 60 } else { 900 }, 8, "own"),
        &Vec::from_iter((0..900).map(|token| if by_sense { token % 60 } else { token })),
    );
    let s = select(&draw(30, 8, "meanings"), &words) + &own;
    let c = select(&draw(30, 16, "forms"), &words)
        + &own * draw(8, 16, "image") * share
        + draw(900, 16, "noise");
    let token = |t: usize| {
        Token::new(format!("t{t}"), format!("w{}", t % 30)).with("sense", format!("s{}", t % 60))
    };
    let store = Store::builder()
        .rows((0..900).map(|t| (token(t), row(c.as_ref(), t))))
        .unwrap();
    let values = Vec::from_iter((0..900).flat_map(|t| row(s.as_ref(), t)));
    let mut meanings = Meanings::default().token_vectors(Array::new(values, 8).unwrap());
    if by_sense {
        meanings = meanings.meaning("sense");
    }
    let validation = Validation::new()
        .split(Split::Stratified { folds: 3 })
        .learning(Learning::new().ridge(Ridge::Fixed(10.0)));
    Engine::new()
        .cross_validate(&store, &meanings, &validation)
        .unwrap()
}

#[test]
fn the_control_within_words_finds_a_planted_link_and_seldom_one_that_is_not_there() {
    let claims = |share| {
        let holds = |seed: &usize| {
            let result = simulate(*seed, share, false);
            let holds = result
                .context
                .as_ref()
                .unwrap()
                .within_words
                .as_ref()
                .unwrap()
                .holds
                .unwrap();
            assert_eq!(
                result
                    .remarks()
                    .iter()
                    .any(|text| text.starts_with("Form carries")),
                holds
            );
            holds
        };
        (0..40).filter(holds).count()
    };
    assert_eq!(claims(0.3), 40);
    assert!(claims(0.0) <= 4, "{}", claims(0.0));
}

#[test]
fn senses_are_candidates_and_are_permuted_within_their_word() {
    let result = simulate(0, 1.0, true);
    assert_eq!(result.words().len(), 60);
    let control = result.context.unwrap().within_words.unwrap();
    assert!(control.top1 > control.permuted_top1 + 0.2, "{control:?}");
}

#[test]
fn a_word_without_a_centroid_has_no_part_in_the_measures() {
    let dir = tempfile::tempdir().unwrap();
    let (_, own) = job(dir.path());
    run(
        dir.path(),
        &EVALUATE.replace("--fold-column part", "--hold-out word --folds 2"),
    );
    let said = rows(dir.path().join("out/predictions.csv"));
    let token = |said: &Row| number(said, "token") as usize;
    let others = said.iter().filter(|other| other["fold"] != said[0]["fold"]);
    let centroid = |tokens: &[&Row]| {
        let tokens = select(&own, &Vec::from_iter(tokens.iter().map(|it| token(it))));
        Vec::from_iter(tokens.col_iter().map(|it| it.sum() / it.nrows() as f64))
    };
    let others = Vec::from_iter(others);
    let centroids = Vec::from_iter(others.chunk_by(|a, b| a["word"] == b["word"]).map(centroid));
    let predicted = row(
        read_npy(&dir.path().join("out/predicted/context.npy")).as_ref(),
        0,
    );
    let (right, _) = define(&predicted, &centroids, 0);
    for measure in MEASURES {
        let found = number(&said[0], measure);
        assert!((found / right[measure] - 1.0).abs() < 1e-3, "{measure}");
    }
}
