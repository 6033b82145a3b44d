//! Real-valued forms, such as pitch contours.

use tempfile::TempDir;

use super::*;

const WORDS: usize = 12;
const EACH: usize = 6;
const TOKENS: usize = WORDS * EACH;

struct Contours {
    dir: TempDir,
    c: Mat<f64>,
    /// A row for each token.
    s: Mat<f64>,
}

/// Each token is its word's contour at this `strength`, and noise, around 200 Hz.
fn contours(strength: f64, points: usize, dimensions: usize) -> Contours {
    let dir = tempfile::tempdir().unwrap();
    let words = Vec::from_iter((0..WORDS).map(|word| format!("w{word:02}")));
    let vectors = write_vectors(&dir.path().join("vectors.bin"), &words, dimensions);
    let shapes = normals(WORDS, points, "shapes");
    let noise = normals(TOKENS, points, "noise");
    let c = Mat::from_fn(TOKENS, points, |t, j| {
        200.0 + strength * shapes[(t / EACH, j)] + noise[(t, j)]
    });
    write_npy(&dir.path().join("c.npy"), &c);
    let line = |t: usize| format!("t{t:02},{},{}\n", words[t / EACH], 1 + t % 5);
    let table = format!(
        "token,word,frequency\n{}",
        String::from_iter((0..TOKENS).map(line))
    );
    fs::write(dir.path().join("tokens.csv"), table).unwrap();
    run(dir.path(), "import c.npy --tokens tokens.csv --out store");
    let s = select(&vectors, &Vec::from_iter((0..TOKENS).map(|t| t / EACH)));
    Contours { dir, c, s }
}

/// The same as C-FBSF, with rows of one to three chunks, and one that is longer than all others.
fn chunked(dimensions: usize) -> Contours {
    const CHUNK: usize = 651;
    let Contours { dir, c, s } = contours(0.3, 4 * CHUNK, dimensions);
    let chunks = |t: usize| if t == 5 { 4 } else { 1 + t % 7 % 3 };
    // A store keeps these in half precision, which holds them exactly.
    let value = |t, j| (16.0 * (c[(t, j)] - 199.0)).round() / 16.0;
    let c = Mat::from_fn(TOKENS, 4 * CHUNK, |t, j| {
        value(t, j) * f64::from(j < chunks(t) * CHUNK)
    });
    let line = |t: usize| format!("t{t:02},w{:02},{}\n", t / EACH, chunks(t));
    let places = (0..TOKENS).flat_map(|t| (0..chunks(t)).map(move |chunk| (t, chunk * CHUNK)));
    let places = Vec::from_iter(places);
    crate::exchange::by_hand(
        dir.path(),
        &String::from_iter((0..TOKENS).map(line)),
        places.len(),
        npyz::Order::C,
        |row, j| c[(places[row].0, places[row].1 + j)],
    );
    run(dir.path(), "import x --out store --force");
    Contours { dir, c, s }
}

impl Contours {
    fn produce(&self, flags: &str) -> (Vec<Row>, serde_json::Value) {
        let out = self.dir.path().join("out");
        run(
            self.dir.path(),
            &format!("produce store --vectors vectors.bin --out out --force {flags}"),
        );
        (
            rows(out.join("productions.csv")),
            json(out.join("results.json"))["production"]["gold"].take(),
        )
    }
}

#[test]
fn predicted_contours_pick_the_words_that_the_oracle_picks() {
    let weighted = "--hold-out word --folds 4 --weight frequency --backend gpu";
    assert_picked(&contours(0.7, 15, 5), &[weighted]);
}

#[test]
fn so_do_c_fbsf_rows_of_different_lengths() {
    assert_picked(&chunked(5), &[]);
}

/// Holds three usual runs, and those with `further` flags, to the oracle.
fn assert_picked(contours: &Contours, further: &[&str]) {
    let Contours { c, s, .. } = contours;
    let usual = [
        "--folds 3",
        "--folds 3 --similarity euclidean",
        "--leave-one-out",
    ];
    for flags in usual.iter().chain(further) {
        let (found, scores) = contours.produce(&format!("--measures --ridge 2 {flags}"));
        assert_eq!(found.len(), TOKENS);
        let weight = |t: usize| {
            if flags.contains("weight") {
                (1 + t % 5) as f64
            } else {
                1.0
            }
        };
        let weights = Vec::from_iter((0..TOKENS).map(weight));
        let mut fits = HashMap::new();
        let mut chance = 0.0;
        for (token, said) in found.iter().enumerate() {
            let is_held = |t: usize| {
                t == token || !flags.contains("leave") && found[t]["fold"] == said["fold"]
            };
            let training = Vec::from_iter((0..TOKENS).filter(|&t| !is_held(t)));
            let fit = |training: &Vec<usize>| predict(s, c, training, &weights, 2.0);
            let predicted = row(fits.entry(training).or_insert_with_key(fit).as_ref(), token);
            let similarity = |t: usize| {
                if flags.contains("euclidean") {
                    return -(c.row(t) - faer::RowRef::from_slice(&predicted)).norm_l2();
                }
                pearson(&predicted, &row(c.as_ref(), t))
            };
            let rows = |word: usize| {
                let tokens = word * EACH..(word + 1) * EACH;
                let any_held = tokens.clone().any(is_held);
                tokens.filter(move |&t| is_held(t) || !any_held)
            };
            let best = |word| rows(word).map(similarity).fold(f64::MIN, f64::max);
            let best = Vec::from_iter((0..WORDS).map(best));
            chance += rows(token / EACH).count() as f64 / (0..WORDS).flat_map(rows).count() as f64;
            let first = (0..WORDS)
                .max_by(|&a, &b| best[a].total_cmp(&best[b]))
                .unwrap();
            let rank = 1 + best
                .iter()
                .filter(|&&score| score > best[token / EACH])
                .count();
            assert_eq!(said["produced"], format!("w{first:02}"), "{flags}");
            for (column, right) in [
                ("score", best[first]),
                ("rank", rank as f64),
                ("l1_chat", predicted.iter().map(|it| it.abs()).sum()),
                ("c_precision", pearson(&predicted, &row(c.as_ref(), token))),
            ] {
                assert!(
                    agree(value(said, column), right, 1e-4),
                    "{column} with {flags}: {said:?} has not {right}"
                );
            }
        }
        let right = found
            .iter()
            .filter(|said| said["correct"] == "true")
            .count();
        assert_eq!(scores["test"]["accuracy"], right as f64 / TOKENS as f64);
        let stated = scores["test"]["chance"].as_f64().unwrap();
        assert!(agree(stated, chance / TOKENS as f64, 1e-12), "{flags}");
    }
}

#[test]
fn planted_contours_are_found_and_noise_is_not() {
    for flags in ["--folds 6", "--leave-one-out", "--folds 6 --ridge 0"] {
        // With more dimensions than words, G can learn each word's mean by heart.
        let accuracy = |strength| {
            contours(strength, 200, 30).produce(flags).1["test"]["accuracy"]
                .as_f64()
                .unwrap()
        };
        assert!(accuracy(1.0) > 0.95, "{flags}");
        assert!(accuracy(0.0) < 0.25, "{flags}");
    }
    let contours = contours(1.0, 9, 5);
    let message = fails(
        contours.dir.path(),
        "produce store --vectors vectors.bin --threshold 0.1 --out out",
        2,
    );
    assert!(message.contains("no paths"), "{message}");
}

#[test]
fn a_contour_that_other_words_share_picks_out_none() {
    let contours = contours(1.0, 9, 5);
    let tones = Mat::from_fn(TOKENS, 9, |t, j| contours.c[(t / EACH % 3 * EACH, j)]);
    write_npy(&contours.dir.path().join("c.npy"), &tones);
    run(
        contours.dir.path(),
        "import c.npy --tokens tokens.csv --out store --force",
    );
    let (found, scores) = contours.produce("--hold-out word --folds 4");
    assert!(found.iter().all(|said| value(said, "rank") % 4.0 == 0.0));
    assert_eq!(scores["test"]["accuracy"], 0.0);
}

#[test]
fn a_contour_that_is_left_out_has_no_say_in_its_ridge() {
    let mut contours = contours(1.0, 40, 5);
    let ridges = |contours: &Contours| {
        let (found, scores) = contours.produce("--leave-one-out");
        let is_own = |fold: &&serde_json::Value| fold["name"] == found[0]["fold"];
        let folds = scores["folds"].as_array().unwrap().iter();
        let (own, others): (Vec<_>, Vec<_>) = folds.partition(is_own);
        [own[0], others[0]].map(|fold| fold["ridge"].as_f64().unwrap())
    };
    let before = ridges(&contours);
    contours.c.row_mut(0).iter_mut().for_each(|it| *it *= 5.0);
    write_npy(&contours.dir.path().join("c.npy"), &contours.c);
    run(
        contours.dir.path(),
        "import c.npy --tokens tokens.csv --out store --force",
    );
    let after = ridges(&contours);
    assert_eq!(before[0], after[0]);
    assert_ne!(before[1], after[1]);
}

#[test]
fn a_model_of_contours_has_g_with_its_intercept() {
    let Contours { dir, c, s } = contours(1.0, 9, 5);
    run(
        dir.path(),
        "fit store --vectors vectors.bin --production --ridge 2 --out m",
    );
    let model = sonolex::Model::open(dir.path().join("m")).unwrap();
    let g = model.production_mapping("gold").unwrap();
    let found = &s * MatRef::from_row_major_slice(g.values::<f64>().unwrap(), 5, 9);
    let intercept = model.production_intercept("gold").unwrap();
    let right = predict(&s, &c, &Vec::from_iter(0..TOKENS), &[1.0; TOKENS], 2.0);
    assert!((found + Mat::from_fn(TOKENS, 9, |_, j| intercept[j]) - right).norm_max() < 1e-8);
}
