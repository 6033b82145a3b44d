//! `fit` and `predict`.

use super::*;
use crate::support::oracle;
use crate::support::{fails, json, rows, run};

/// Fails unless `predict` gave the rows that `evaluate` has for the first fold.
pub fn assert_same(folder: &Path, tolerance: f64, case: &str) {
    let key = |row: &Row| (row["token"].clone(), row["space"].clone());
    let predicted: HashMap<_, _> = rows(folder.join("said/predictions.csv"))
        .into_iter()
        .map(|row| (key(&row), row))
        .collect();
    let mut expected = rows(folder.join("out/predictions.csv"));
    expected.retain(|row| row["fold"] == "1");
    assert_eq!(predicted.len(), expected.len());
    for row in &expected {
        let said = &predicted[&key(row)];
        for column in ["word", "predicted", "rank"] {
            assert_eq!(said[column], row[column], "{case}: {column} of {row:?}");
        }
        assert_eq!(
            (&said["top_1"], &said["correlation_1"]),
            (&said["predicted"], &said["nnc"])
        );
        assert!(number(said, "correlation_2") >= number(said, "correlation_5"));
    }
    for column in MEASURES.into_iter().chain(["target_correlation"]) {
        let pairs = expected
            .iter()
            .map(|row| (number(&predicted[&key(row)], column), number(row, column)));
        assert_close(pairs, tolerance, &format!("{case}: {column}"));
    }
}

#[test]
fn a_folds_model_gives_evaluates_predictions_even_for_longer_tokens() {
    // A full slot with a tail, and then the dual form. The longest tokens are all held out.
    for (counts, flags) in [
        ([900, 40, 9, 0, 3], "--backend cpu"),
        ([90, 60, 9, 0, 3], "--backend gpu --ridge 2"),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let mut tokens = oracle::corpus(&counts);
        for (index, (token, _)) in tokens.iter_mut().enumerate() {
            token.cells = vec![
                if index % 7 == 3 || token.chunks == 5 {
                    "test"
                } else {
                    "train"
                }
                .into(),
            ];
        }
        for set in ["train", "test"] {
            oracle::write_store(
                &dir.path().join(set),
                "set",
                tokens.iter().filter(|(t, _)| t.cells[0] == set),
            );
        }
        oracle::write_meanings(dir.path());
        let flags = format!("--vectors vectors.txt --lexicon lexicon.csv {flags}");
        run(
            dir.path(),
            &format!("evaluate train test {flags} --fold-column set --measures --out out"),
        );
        run(dir.path(), &format!("fit train {flags} --out model"));
        let note = fails(dir.path(), "predict model test --out said", 0);
        assert!(
            note.contains("more chunks than any training token: 4"),
            "{note}"
        );
        assert_same(dir.path(), 1e-3, &flags);
    }
}

#[test]
fn a_matrixs_model_holds_f_and_its_intercept() {
    for shape in [(240, 50), (90, 130)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), shape, 10);
        let c = c * 1e6;
        let (test, train): (Vec<usize>, _) = (0..shape.0).partition(|t| t / 10 % 3 == 0);
        import_rows(dir.path(), "train", &c, &train, 10);
        import_rows(dir.path(), "test", &c, &test, 10);
        let flags = "--vectors vectors.bin --weight frequency";
        run(dir.path(), &format!("fit train {flags} --out model"));
        run(dir.path(), "predict model test --out said");
        let ridge = json(dir.path().join("said/results.json"))["settings"]["ridge"]
            .as_f64()
            .unwrap();
        run(
            dir.path(),
            &format!(
                "evaluate train test {flags} --ridge {ridge} --fold-column part --measures --out out"
            ),
        );
        assert_same(dir.path(), 1e-4, "a matrix");

        let frequencies: Vec<f64> = (0..shape.0).map(|t| (1 + t % 7) as f64).collect();
        let expected = predict(&c, &s, &train, &frequencies, ridge);
        let bytes = fs::read(dir.path().join("model")).unwrap();
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        let tensor =
            |name| bytemuck::pod_collect_to_vec::<u8, f64>(tensors.tensor(name).unwrap().data());
        let mapping = tensor("gold.F");
        let intercept = tensor("gold.intercept");
        let found = &c * MatRef::from_row_major_slice(&mapping, shape.1, 12);
        let pair = |at: usize| {
            (
                found[(at / 12, at % 12)] + intercept[at % 12],
                expected[(at / 12, at % 12)],
            )
        };
        assert_close((0..12 * shape.0).map(pair), 1e-4, "F and the intercept");
    }
}

#[test]
fn pseudowords_get_neighbours_and_other_forms_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let words = ["walk", "walked", "talk", "talks", "jump", "jumped"].map(String::from);
    write_vectors(&folder.join("vectors.bin"), &words, 30);
    fs::write(
        folder.join("words.csv"),
        format!("word\n{}\nunheard\n", words.join("\n")),
    )
    .unwrap();
    fs::write(
        folder.join("new.csv"),
        "word,rt\njumpzed,512\nTalk,430\nxyzzy,700\n",
    )
    .unwrap();
    run(folder, "import words.csv --ngrams 3 --out store");
    let note = fails(folder, "fit store --vectors vectors.bin --out model", 0);
    assert!(
        note.contains("1 token left out") && note.contains("unheard"),
        "{note}"
    );
    run(folder, "predict model new.csv --save-predicted --out said");
    let said = rows(folder.join("said/predictions.csv"));
    let cells = |word: &str| {
        let row = said.iter().find(|row| row["word"] == word).unwrap();
        ["predicted", "rank", "rt"].map(|column| row[column].as_str())
    };
    assert!(matches!(cells("jumpzed"), ["jump" | "jumped", "", "512"]));
    assert_eq!(cells("talk"), ["talk", "1", "430"]);
    assert_eq!(cells("xyzzy"), ["", "", "700"]);
    assert_eq!(
        read_npy(&folder.join("said/predicted/gold.npy")).shape(),
        (3, 30)
    );
    assert_eq!(fs::read_dir(folder.join("said")).unwrap().count(), 5);

    run(folder, "import new.csv --ngrams 2 --out bigrams");
    let refusal = fails(folder, "predict model bigrams --out other", 1);
    assert!(
        refusal.contains("3-grams") && refusal.contains("2-grams"),
        "{refusal}"
    );
    assert!(fails(folder, "fit store --vectors vectors.bin --out model", 1).contains("--force"));
    assert!(
        fails(
            folder,
            "fit store --vectors vectors.bin --out new.csv --force",
            1
        )
        .contains("did not write")
    );
    let mut bytes = fs::read(folder.join("model")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(folder.join("altered"), &bytes).unwrap();
    fs::write(folder.join("short"), &bytes[..bytes.len() / 2]).unwrap();
    assert!(fails(folder, "predict altered store --out other", 1).contains("damaged"));
    assert!(
        fails(folder, "predict short store --out other", 1).contains("not a whole mapping model")
    );
    assert!(!folder.join("other").exists());
}
