//! What JudiLing 1.0.1 and JudiLingMeasures 1.0.0 give for Latin, French and English words.

use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::support::data;

/// JudiLingMeasures' names and ours.
const NAMES: [(&str, &str); 20] = [
    ("SemanticSupportForForm", "semantic_support"),
    ("Support", "last_support"),
    ("L1Chat", "l1_chat"),
    ("C-Precision", "c_precision"),
    ("ProductionUncertainty", "production_uncertainty"),
    ("DistanceTravelledF", "distance_travelled_f"),
    ("DistanceTravelledG", "distance_travelled_g"),
    ("SCPP", "score"),
    ("PathSum", "path_sum"),
    ("TargetPathSum", "target_path_sum"),
    ("PathSumChat", "path_sum_chat"),
    ("MeanWordSupport", "mean_word_support"),
    ("MeanWordSupportChat", "mean_word_support_chat"),
    ("lwlr", "lwlr"),
    ("lwlrChat", "lwlr_chat"),
    ("WithinPathEntropies", "within_path_entropy"),
    ("PathCounts", "path_count"),
    ("ALDC", "aldc"),
    ("PathEntropiesSCP", "path_entropy_scp"),
    ("PathEntropiesChat", "path_entropy_chat"),
];

struct Golden {
    dir: TempDir,
    folder: PathBuf,
    /// The flags for the meanings.
    meanings: String,
    max_length: usize,
}

impl Golden {
    fn new(name: &str, max_length: usize) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let folder = data("judiling/golden").join(name);
        let words = rows(folder.join("words.csv"));
        let line = |row: &Row| {
            format!(
                "t{0},m{0},{1},{2},{3}\n",
                row["id"], row["word"], row["frequency"], row["split"]
            )
        };
        let table = format!(
            "token,meaning,word,frequency,split\n{}",
            String::from_iter(words.iter().map(line))
        );
        fs::write(dir.path().join("words.csv"), table).unwrap();
        let cues = if name == "french" {
            "2 --separator -"
        } else {
            "3"
        };
        run(
            dir.path(),
            &format!("import words.csv --ngrams {cues} --out store"),
        );
        let mut meanings = "--vectors vectors.bin";
        if name.starts_with("en") {
            fs::copy(data("english/vectors.bin"), dir.path().join("vectors.bin")).unwrap();
        } else {
            let names = Vec::from_iter(words.iter().map(|row| format!("m{}", row["id"])));
            write_named(
                &dir.path().join("vectors.txt"),
                &names,
                &read_npy(&folder.join("S.npy")),
            );
            meanings = "--vectors vectors.txt --meaning meaning";
        }
        let meanings = meanings.into();
        Self {
            dir,
            folder,
            meanings,
            max_length,
        }
    }

    fn produce(&self, flags: &str) -> serde_json::Value {
        run(
            self.dir.path(),
            &format!("produce store {} --out out --force {flags}", self.meanings),
        );
        json(self.dir.path().join("out/results.json"))["production"]["gold"].take()
    }

    /// Runs with JudiLing's ridge and length.
    fn as_judiling(&self, flags: &str) -> serde_json::Value {
        self.produce(&format!(
            "--ridge 0.02 --max-length {} {flags}",
            self.max_length
        ))
    }

    fn own(&self, table: &str) -> HashMap<String, Vec<Row>> {
        grouped(
            rows(self.dir.path().join(format!("out/{table}.csv"))),
            "token",
        )
    }

    /// A golden file's rows by token.
    fn right(&self, file: &str) -> impl Iterator<Item = (String, Vec<Row>)> {
        let all = grouped(rows(self.folder.join(format!("{file}.csv"))), "id");
        assert!(!all.is_empty());
        all.into_iter().map(|(id, rows)| (format!("t{id}"), rows))
    }

    fn check_candidates(&self, file: &str, most: usize) {
        let own = self.own("candidates");
        for (token, right) in self.right(file) {
            let what = format!("{token} in {}/{file}", self.folder.display());
            assert_ranked(
                &ranked(own.get(&token), "score"),
                &ranked(Some(&right), "support"),
                most,
                &what,
            );
        }
    }

    /// Holds the measures that are `meant`, by JudiLing's names, to a file.
    fn check_measures(&self, file: &str, meant: impl Fn(&str) -> bool) {
        let own = self.own("productions");
        let mut checked = 0;
        for (token, right) in self.right(file) {
            for (theirs, ours) in NAMES
                .into_iter()
                .filter(|(name, _)| right[0].contains_key(*name) && meant(name))
            {
                // A quotient magnifies the rounding of a support near 0, so its inverse is compared.
                let read = |row, name| {
                    value(row, name).powi(if ours.starts_with("lwlr") { -1 } else { 1 })
                };
                let pair = [read(&own[&token][0], ours), read(&right[0], theirs)];
                assert!(
                    agree(pair[0], pair[1], 1e-4),
                    "{ours} of {token} in {file}: {pair:?}"
                );
                checked += 1;
            }
        }
        assert!(checked > 0);
    }

    /// Holds a column of the targets' cues to the lists in a file's `column`.
    fn check_cues(&self, file: &str, column: &str, ours: &str) {
        let own = self.own("cues");
        for (token, right) in self.right(file) {
            let found = own[&token].iter().filter(|row| row["path"] == "target");
            let found = Vec::from_iter(found.map(|row| value(row, ours)));
            let right = Vec::from_iter(
                right[0][column]
                    .split(' ')
                    .map(|it| it.parse::<f64>().unwrap()),
            );
            let is_same = found.len() == right.len()
                && found.iter().zip(&right).all(|(&a, &b)| agree(a, b, 1e-5));
            assert!(is_same, "{token} in {file}: {found:?} is not {right:?}");
        }
    }
}

const LEAKY: &str = "--fold-column split --adjacency all";

#[test]
#[ignore = "needs the reference data"]
fn latin_and_french_equal_judiling() {
    for (name, max_length) in [("latin", 15), ("french", 9)] {
        let golden = Golden::new(name, max_length);
        // With a separator, JudiLingMeasures counts that and the edges as errors.
        let is_sound = |measure: &str| name == "latin" || measure != "ALDC";
        golden.as_judiling(&format!(
            "{LEAKY} --threshold 0.05 --list-training --measures"
        ));
        golden.check_candidates("learn_train", 10);
        golden.check_candidates("learn_val", 10);
        golden.check_measures("measures_train", |it| {
            is_sound(it) && it != "ProductionUncertainty"
        });
        golden.check_cues("gold_supports_train", "supports", "positional_support");
        golden.check_cues("gold_supports_val", "supports", "positional_support");
        if name == "latin" {
            golden.check_cues("functional_load_train", "corr", "functional_load");
        }
        golden.as_judiling("--where split=train --threshold 0.05 --measures");
        golden.check_measures("measures_train", |it| it == "ProductionUncertainty");
        let tolerant = "--threshold 0.05 --tolerance -0.1 --max-tolerated";
        golden.as_judiling(&format!("{LEAKY} {tolerant} 2 --test-only --measures"));
        golden.check_candidates("learn_val_tolerant", 10);
        golden.check_measures("measures_val", is_sound);
        golden.as_judiling(&format!("--fold-column split {tolerant} 1 --test-only"));
        golden.check_candidates("learn_val_tolerant_full_adjacency", 10);
        golden.as_judiling(&format!(
            "{LEAKY} --method neighbours --neighbours 3 --list-training"
        ));
        golden.check_candidates("build_train", 10);
        golden.as_judiling(&format!("{LEAKY} --method neighbours"));
        golden.check_candidates("build_val", 10);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn latin_g_equals_judilings_plain_and_by_frequency() {
    let golden = Golden::new("latin", 15);
    let cues = crate::support::column(golden.folder.join("cues.csv"), "cue");
    for (file, flags) in [
        ("G.npy", "--ridge 0.02"),
        ("G_fil.npy", "--weight frequency --ridge 0.02"),
    ] {
        let line = format!(
            "fit store {} --where split=train --production --out m --force {flags}",
            golden.meanings
        );
        run(golden.dir.path(), &line);
        let model = sonolex::Model::open(golden.dir.path().join("m")).unwrap();
        let g = model.production_mapping("gold").unwrap();
        let column = |cue: usize| model.forms().cues().binary_search(&cues[cue]).unwrap();
        let value = |d: usize, cue| g.values::<f64>().unwrap()[d * g.columns() + column(cue)];
        let right = read_npy(&golden.folder.join(file));
        assert!(
            (Mat::from_fn(g.rows(), cues.len(), value) - right).norm_max() < 1e-7,
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn five_thousand_english_words_equal_judiling() {
    let golden = Golden::new("en5k", 17);
    golden.as_judiling(&format!(
        "{LEAKY} --threshold 0.01 --list-training --measures"
    ));
    golden.check_candidates("learn_train", 5);
    golden.check_measures("measures_train", |_| true);
    golden.check_measures("measures_val", |_| true);
    golden.check_cues("gold_supports_val", "supports", "positional_support");
    let scores = golden.as_judiling(&format!(
        "{LEAKY} --threshold 0.01 --tolerance -0.1 --max-tolerated 1 --test-only"
    ));
    golden.check_candidates("learn_val_tolerant", 10);
    assert_eq!(scores["test"]["accuracy"], 0.354);
    golden.as_judiling(&format!(
        "{LEAKY} --method neighbours --neighbours 3 --list-training"
    ));
    golden.check_candidates("build_train", 3);
    golden.as_judiling(&format!("{LEAKY} --method neighbours --test-only"));
    golden.check_candidates("build_val", 10);
    let scores = golden.produce("--fold-column split --test-only");
    assert!(
        scores["test"]["accuracy"].as_f64().unwrap() >= 0.348,
        "{}",
        scores["test"]
    );
}

#[test]
#[ignore = "needs the reference data"]
fn twenty_thousand_english_words_equal_judiling() {
    let golden = Golden::new("en20k", 19);
    golden.as_judiling(&format!("{LEAKY} --threshold 0.01 --test-only --measures"));
    golden.check_candidates("learn_val", 10);
    golden.check_measures("measures_val", |_| true);
    golden.check_cues("gold_supports_val", "supports", "positional_support");
    golden.as_judiling(&format!("{LEAKY} --method neighbours --test-only"));
    golden.check_candidates("build_val", 3);
}
