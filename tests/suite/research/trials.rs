//! `trials`, against the loop that users write, in f64, and against JudiLing.

use rand::RngExt;

use super::trigrams::pseudowords;
use super::widrow_hoff::{golden_set, tensor, update};
use super::*;
use crate::support::{data, fails, json, page, rows, run};

const LETTERS: [char; 7] = ['a', 'e', 'k', 't', 's', 'u', 'm'];

fn times(x: &[f64], weights: &Mat<f64>) -> Vec<f64> {
    (weights.transpose() * faer::ColRef::from_slice(x))
        .iter()
        .copied()
        .collect()
}

/// Holds each column of some rows of `trials.csv` to the values that the loop gave.
fn assert_columns(said: &[&Row], expected: &[HashMap<&str, f64>], case: &str) {
    assert_eq!(said.len(), expected.len());
    for &name in expected[0].keys() {
        let mut pairs = Vec::new();
        for (row, values) in said.iter().zip(expected) {
            assert_eq!(
                row[name].is_empty(),
                values[name].is_nan(),
                "{name} of {row:?}"
            );
            pairs.extend(row[name].parse().map(|found| (found, values[name])));
        }
        assert_close(pairs, 5e-5, &format!("{name} with {case}"));
    }
}

/// The measures of one participant's words, with the model and the results in `folder`. A word that
/// has none of the `vectors` is a nonword.
fn follow(
    folder: &Path,
    words: &[&str],
    vectors: &HashMap<&str, Vec<f64>>,
) -> Vec<HashMap<&'static str, f64>> {
    let space = json(folder.join("out/results.json"))["spaces"]["gold"].take();
    let nonword: Vec<f64> = serde_json::from_value(space["nonword_vector"].clone()).unwrap();
    let model = folder.join("model");
    let mut cues = sonolex::Model::open(&model)
        .unwrap()
        .forms()
        .cues()
        .to_vec();
    let mut first = tensor(&model, "gold.F");
    let mut f = first.clone();
    let mut g = tensor(&model, "gold.G");
    let trial = |word: &&str| {
        let edged = format!("#{word}#");
        let mut place = |at: usize| {
            let cue = edged[at..at + 3].to_owned();
            cues.iter()
                .position(|known| *known == cue)
                .unwrap_or_else(|| {
                    cues.push(cue);
                    cues.len() - 1
                })
        };
        let path = Vec::from_iter((0..word.len()).map(&mut place));
        first.resize_with(cues.len(), nonword.len(), |_, _| 0.0);
        f.resize_with(cues.len(), nonword.len(), |_, _| 0.0);
        g.resize_with(nonword.len(), cues.len(), |_, _| 0.0);
        let c = Vec::from_iter((0..cues.len()).map(|cue| f64::from(path.contains(&cue))));
        let s_hat = times(&c, &f);
        let c_hat = times(&s_hat, &g);
        let invented = times(&c, &first)
            .into_iter()
            .zip(&nonword)
            .map(|(a, b)| a + b);
        let s = vectors.get(word).cloned().unwrap_or(invented.collect());
        update(&mut f, &c, &s, space["rate"].as_f64().unwrap());
        update(&mut g, &s, &c, space["production_rate"].as_f64().unwrap());
        let r = |a: &[f64], b: &[f64]| {
            if a.iter().all(|&value| value == 0.0) {
                f64::NAN
            } else {
                pearson(a, b)
            }
        };
        HashMap::from([
            (
                "target_correlation",
                vectors.get(word).map_or(f64::NAN, |s| r(&s_hat, s)),
            ),
            ("semantic_support", path.iter().map(|&cue| c_hat[cue]).sum()),
            ("last_support", c_hat[path[path.len() - 1]]),
            ("l1_chat", c_hat.iter().map(|value| value.abs()).sum()),
            ("c_precision", r(&c_hat, &c)),
        ])
    };
    words.iter().map(trial).collect()
}

/// 200 stimuli, of which the first 150 have vectors and the first 100 are in `store`.
fn lexicon(folder: &Path) -> (Vec<String>, Mat<f64>) {
    let words = pseudowords(200, &LETTERS);
    let s = write_vectors(&folder.join("vectors.bin"), &words[..150], 19);
    fs::write(
        folder.join("words.csv"),
        format!("word\n{}\n", words[..100].join("\n")),
    )
    .unwrap();
    run(folder, "import words.csv --ngrams 3 --out store");
    (words, s)
}

#[test]
fn each_participant_equals_the_loop_with_words_new_words_and_nonwords() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let (words, s) = lexicon(folder);
    let draws = &mut random::stream(3, "trials", "");
    let line = |time: usize| {
        let person = ["Ann", "Bo", "Ann", "Ann"][time % 4];
        format!(
            "{person},{},{}\n",
            words[draws.random_range(0..200)],
            1100 - time
        )
    };
    let table = String::from_iter((0..1100).map(line));
    fs::write(
        folder.join("trials.csv"),
        format!("subject,word,time\n{table}"),
    )
    .unwrap();
    for (fitting, flags) in [
        ("", "--participant subject --vectors vectors.bin"),
        (
            "--centre",
            "--vectors vectors.bin --order time --rate 0.003",
        ),
        (
            "--learner widrow-hoff",
            "--participant subject --rate 0.05 --production-rate 0.002",
        ),
        ("", "--rate 0 --vectors vectors.bin --threads 1"),
    ] {
        run(
            folder,
            &format!("fit store --vectors vectors.bin --production {fitting} --out model --force"),
        );
        run(
            folder,
            &format!("trials model trials.csv {flags} --out out --force"),
        );
        let mean = |at| s.col(at).subrows(0, 100).sum() / 100.0 * f64::from(fitting == "--centre");
        let vector = |word: usize| Vec::from_iter((0..19).map(|at| s[(word, at)] - mean(at)));
        let known = if flags.contains("--vectors") {
            150
        } else {
            100
        };
        let vectors = (0..known)
            .map(|word| (words[word].as_str(), vector(word)))
            .collect();
        let said = rows(folder.join("out/trials.csv"));
        assert!(
            said.iter()
                .map(|row| number(row, "time") as usize)
                .eq((1..=1100).rev())
        );
        let mut said = Vec::from_iter(&said);
        if flags.contains("--order") {
            said.reverse();
        }
        let person = |row: &Row| flags.contains("--participant") && row["subject"] == "Bo";
        said.sort_by_key(|row| person(row));
        for own in said.chunk_by(|a, b| person(a) == person(b)) {
            assert!(
                own.iter()
                    .map(|row| number(row, "trials_before") as usize)
                    .eq(0..own.len())
            );
            let words = Vec::from_iter(own.iter().map(|row| row["word"].as_str()));
            assert_columns(own, &follow(folder, &words, &vectors), flags);
        }
    }
    assert!(page(&folder.join("out")).contains("The course of a session"));
}

#[test]
fn real_valued_forms_equal_the_loop() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let (c, s) = linear_job(folder, (600, 30), 10);
    let c = c + Mat::<f64>::ones(600, 30);
    import_rows(folder, "store", &c, &Vec::from_iter(0..100), 10);
    import_rows(folder, "later", &c, &Vec::from_iter(100..600), 10);
    run(
        folder,
        "fit store --vectors vectors.bin --production --out model",
    );
    run(folder, "trials model later --out out");
    let model = folder.join("model");
    let [mut f, mut g] = ["gold.F", "gold.G"].map(|name| tensor(&model, name));
    let [to_s, to_c] =
        ["gold.intercept", "gold.G_intercept"].map(|name| row(tensor(&model, name).as_ref(), 0));
    let moved = |x: &[f64], by: &[f64], sign: f64| {
        Vec::from_iter(x.iter().zip(by).map(|(x, by)| x + sign * by))
    };
    let trial = |token: usize| {
        let [c, s] = [&c, &s].map(|side| row(side.as_ref(), token));
        let s_hat = moved(&times(&c, &f), &to_s, 1.0);
        let c_hat = moved(&times(&s_hat, &g), &to_c, 1.0);
        update(&mut f, &c, &moved(&s, &to_s, -1.0), 0.001);
        update(&mut g, &s, &moved(&c, &to_c, -1.0), 0.001);
        HashMap::from([
            ("target_correlation", pearson(&s_hat, &s)),
            ("l1_chat", c_hat.iter().map(|value| value.abs()).sum()),
            ("c_precision", pearson(&c_hat, &c)),
        ])
    };
    let expected = Vec::from_iter((100..600).map(trial));
    let said = rows(folder.join("out/trials.csv"));
    assert_columns(&Vec::from_iter(&said), &expected, "a matrix");
}

#[test]
fn without_learning_the_measures_are_predicts_on_both_back_ends() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let (words, _) = lexicon(folder);
    fs::write(
        folder.join("trials.csv"),
        format!("word\n{}\n", words[80..120].join("\n")),
    )
    .unwrap();
    run(folder, "fit store --vectors vectors.bin --out model");
    run(folder, "predict model trials.csv --out said");
    let expected = rows(folder.join("said/predictions.csv"));
    for backend in ["cpu", "gpu"] {
        run(
            folder,
            &format!(
                "trials model trials.csv --rate 0 --measures --backend {backend} --out {backend}"
            ),
        );
        let said = rows(folder.join(backend).join("trials.csv"));
        assert!(!said[0].contains_key("l1_chat"));
        for name in ["word", "predicted", "rank"] {
            assert!(
                said.iter()
                    .map(|row| &row[name])
                    .eq(expected.iter().map(|row| &row[name])),
                "{name}"
            );
        }
        let values = |row: &Row| {
            let names = MEASURES.into_iter().chain(["target_correlation"]);
            names
                .map(|name| (name, row[name].parse().unwrap_or(f64::NAN)))
                .collect()
        };
        assert_columns(
            &Vec::from_iter(&said),
            &Vec::from_iter(expected.iter().map(values)),
            backend,
        );
    }
}

#[test]
fn nothing_is_assumed_or_dropped_in_silence() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let (words, s) = lexicon(folder);
    let [known, other, new] = [0, 1, 120].map(|word| &words[word]);
    let table = format!(
        "Subject;word;kind\n1;{known};W\n1;{other};N\n1;{new};W\n;{known};W\n2;{known};W\n"
    );
    fs::write(folder.join("trials.csv"), table).unwrap();
    run(
        folder,
        "fit store --vectors vectors.bin --production --out model",
    );
    let trials = |flags: &str, status| {
        fails(
            folder,
            &format!("trials model trials.csv --out out --force {flags}"),
            status,
        )
    };
    let notes = trials("", 0);
    assert!(
        notes.contains("--participant Subject") && notes.contains(&format!("nonwords: {new}")),
        "{notes}"
    );

    trials(
        &format!("--participant subject --nonwords kind=n --nonword-vector {known}"),
        0,
    );
    let column = |file: &str, name| crate::support::column(folder.join("out").join(file), name);
    assert_eq!(
        column("trials.csv", "is_nonword"),
        ["false", "true", "false"]
    );
    assert_eq!(
        column("left-out.csv", "reason"),
        ["no vector", "no subject"]
    );
    let vector = &json(folder.join("out/results.json"))["spaces"]["gold"]["nonword_vector"];
    assert_eq!(vector[3].as_f64().unwrap() as f32, s[(0, 3)] as f32);

    write_vectors(&folder.join("other.bin"), &words[1..150], 19);
    for (flags, cause) in [
        ("--rate 0.1", "diverge at --rate 0.1: for G"),
        ("--vectors other.bin", "other vectors"),
        ("--nonwords kind=X", "no trial has kind=X"),
        ("--nonword-vector zzz", "has no vector"),
        ("--order kind", "not a number"),
    ] {
        let refusal = trials(flags, 1);
        assert!(refusal.contains(cause), "{refusal}");
    }
    run(
        folder,
        "fit store --vectors vectors.bin --learner deep --layers 3 --epochs 1 --out model --force",
    );
    assert!(trials("", 1).contains("deep"));
}

#[test]
#[ignore = "needs the reference data"]
fn the_measures_equal_judilings_and_its_divergence_is_caught() {
    for name in ["latin", "french", "en20k"] {
        let dir = tempfile::tempdir().unwrap();
        let folder = dir.path();
        let (_, meanings) = golden_set(folder, name);
        run(
            folder,
            &format!("fit store {meanings} --ridge 0.02 --production --out model"),
        );
        let line = format!("trials model val.csv {meanings} --out out");
        let mut names = vec!["target_correlation"];
        if name == "en20k" {
            names.push("l1_chat");
        } else {
            assert!(fails(folder, &format!("{line} --rate 0.001"), 1).contains("diverge"));
        }
        run(folder, &line);
        let said = rows(folder.join("out/trials.csv"));
        assert!(said.iter().all(|row| number(row, "l1_chat") < 100.0));
        let golden = rows(data("judiling/golden").join(name).join("trials_val.csv"));
        let values = |row: &Row| {
            names
                .iter()
                .map(|&name| (name, number(row, name)))
                .collect()
        };
        let expected = Vec::from_iter(golden.iter().map(values));
        assert_columns(&Vec::from_iter(&said[..golden.len()]), &expected, name);
    }
}

#[test]
fn new_words_get_no_vectors_of_another_simulation() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let table = |rows: &str| format!("word,lexeme,number\n{rows}");
    let words = table("cat,cat,sg\ncats,cat,pl\ndog,dog,sg\n");
    fs::write(folder.join("words.csv"), words).unwrap();
    fs::write(folder.join("trials.csv"), table("dogs,dog,pl\n")).unwrap();
    run(folder, "import words.csv --ngrams 2 --out store");
    run(
        folder,
        "fit store --simulate lexeme,number --seed 2 --out model",
    );
    let line = "trials model trials.csv --simulate number,lexeme --out out";
    assert!(fails(folder, line, 1).contains("--seed"));
    run(folder, &format!("{line} --seed 2"));
    let said = rows(folder.join("out/trials.csv"));
    assert!(said[0]["target_correlation"].parse::<f64>().unwrap() > 0.5);
}

#[test]
fn a_log_of_an_experiment_is_read_as_trials() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let (words, _) = lexicon(folder);
    run(folder, "fit store --vectors vectors.bin --out model");
    let notes = |word: &str, last: u32| {
        let rows =
            format!("1,1,a.wav,0,1,{word}\n2,1,a.wav,0,,{word}\n2,{last},a.wav,0,1,{word}\n");
        fs::write(
            folder.join("log.csv"),
            format!("subject,trial,file,start,end,word\n{rows}"),
        )
        .unwrap();
        let line = "trials model log.csv --participant subject --order trial --out out --force";
        let said = fails(folder, line, 0);
        ["`trial` repeats", "same letter case"].map(|note| said.contains(note))
    };
    assert_eq!(notes(&words[0], 2), [false, false]);
    assert_eq!(rows(folder.join("out/trials.csv")).len(), 3);
    assert_eq!(notes(&words[0], 1), [true, false]);
    assert_eq!(notes(&words[0].to_uppercase(), 2), [false, true]);
}
