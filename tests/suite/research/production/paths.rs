//! Made-up paradigms, against the oracle.

use tempfile::TempDir;

use super::oracle::{Oracle, Settings, TOLERANCE};
use super::*;

const STEMS: [&str; 9] = [
    "tan", "banan", "mus", "kat", "sum", "tus", "mak", "nat", "amus",
];
const ENDINGS: [&str; 6] = ["o", "as", "at", "amus", "ant", "is"];
const DIMENSIONS: usize = 24;

pub const PLAIN: Settings = Settings {
    adjacency: "full",
    threshold: 0.05,
    tolerated: 0,
    neighbours: 0,
    ridge: 0.02,
};

/// Verbs, whose meanings are the sum of their stem's and their ending's, and some noise.
pub struct Verbs {
    pub dir: TempDir,
    pub words: Vec<String>,
    pub s: Mat<f64>,
}

fn frequency(word: usize) -> f64 {
    (1 + word * 7 % 11) as f64
}

pub fn is_test(word: usize) -> bool {
    word % 7 == 3
}

impl Verbs {
    pub fn new() -> Self {
        let forms = STEMS
            .iter()
            .flat_map(|stem| ENDINGS.map(|ending| format!("{stem}{ending}")));
        let mut words = Vec::from_iter(forms);
        // A held-out word with n-grams of its own, which is also the longest.
        words[10] = "xylophonists".into();
        let stems = normals(STEMS.len(), DIMENSIONS, "stems");
        let endings = normals(ENDINGS.len(), DIMENSIONS, "endings");
        let noise = normals(words.len(), DIMENSIONS, "noise");
        let value = |word: usize, d| {
            stems[(word / 6, d)] + endings[(word % 6, d)] + 0.3 * noise[(word, d)] + 0.5
        };
        let s = Mat::from_fn(words.len(), DIMENSIONS, |word, d| {
            f64::from(value(word, d) as f32)
        });
        let verbs = Self {
            dir: tempfile::tempdir().unwrap(),
            words,
            s,
        };
        verbs.import(is_test);
        verbs
    }

    pub fn import(&self, is_test: impl Fn(usize) -> bool) {
        let line = |(index, word)| {
            let set = if is_test(index) { "test" } else { "train" };
            format!("{word},{},{set},{}\n", frequency(index), ENDINGS[index % 6])
        };
        let lines = String::from_iter(self.words.iter().enumerate().map(line));
        fs::write(
            self.path("words.csv"),
            format!("word,frequency,set,ending\n{lines}"),
        )
        .unwrap();
        write_named(&self.path("vectors.txt"), &self.words, &self.s);
        self.run("import words.csv --ngrams 3 --out store --force");
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.dir.path().join(name)
    }

    pub fn run(&self, line: &str) -> String {
        run(self.dir.path(), line)
    }

    fn produce(&self, flags: &str) -> String {
        self.run(&format!(
            "produce store --vectors vectors.txt --out out --force {flags}"
        ))
    }

    /// The last productions and candidates, by word.
    pub fn results(&self) -> HashMap<String, (Row, Vec<Ranked>)> {
        let candidates = grouped(rows(self.path("out/candidates.csv")), "token");
        let entry = |row: Row| {
            let own = ranked(candidates.get(&row["token"]), "score");
            (row["word"].clone(), (row, own))
        };
        rows(self.path("out/productions.csv"))
            .into_iter()
            .map(entry)
            .collect()
    }

    pub fn oracle(
        &self,
        is_test: impl Fn(usize) -> bool,
        weighted: bool,
        settings: Settings,
    ) -> Oracle {
        let all = 0..self.words.len();
        let training = Vec::from_iter(all.clone().filter(|&word| !is_test(word)));
        let weights = Vec::from_iter(all.map(|word| if weighted { frequency(word) } else { 1.0 }));
        Oracle::new(&self.words, self.s.clone(), &training, &weights, settings)
    }

    /// Holds what was found for a word, given this meaning, to the oracle.
    pub fn check(
        &self,
        oracle: &Oracle,
        (word, meaning): (usize, &[f64]),
        found: &(Row, Vec<Ranked>),
        what: &str,
    ) {
        self.check_but(oracle, (word, meaning), found, what, &[]);
    }

    /// The same without some measures.
    pub fn check_but(
        &self,
        oracle: &Oracle,
        (word, meaning): (usize, &[f64]),
        found: &(Row, Vec<Ranked>),
        what: &str,
        skipped: &[&str],
    ) {
        let (row, candidates) = found;
        let name = &self.words[word];
        let what = format!("{name} with {what}");
        let (right, paths): (Vec<_>, Vec<_>) = oracle.candidates(meaning).into_iter().unzip();
        assert_ranked(candidates, &right, 10, &what);
        assert_eq!(row["target"], *name);
        assert_eq!(
            row["produced"],
            candidates.first().map_or("", |first| &first.0)
        );
        assert_eq!(row["correct"], (row["produced"] == *name).to_string());
        let is_candidate = right.iter().any(|other| other.0 == *name);
        assert_eq!(
            ["", "outscored"].contains(&&*row["error"]),
            is_candidate,
            "{what}"
        );
        if !what.contains("adjacency all") {
            assert_eq!(value(row, "candidates"), right.len() as f64, "{what}");
        }
        let produced = right.iter().position(|other| other.0 == row["produced"]);
        for (column, right) in oracle.measures(word, meaning, produced.map_or(&[], |at| &paths[at]))
        {
            assert!(
                skipped.contains(&column) || agree(value(row, column), right, 1e-4),
                "{column} of {what}: {row:?} has not {right}"
            );
        }
    }
}

pub fn search_flags(settings: Settings) -> String {
    let Settings {
        adjacency,
        threshold,
        tolerated,
        neighbours,
        ..
    } = settings;
    let search = match (neighbours, tolerated) {
        (0, 0) => format!("--threshold {threshold}"),
        (0, _) => {
            format!("--threshold {threshold} --tolerance {TOLERANCE} --max-tolerated {tolerated}")
        }
        _ => format!("--method neighbours --neighbours {neighbours}"),
    };
    format!("--adjacency {adjacency} {search}")
}

fn flags(settings: Settings, weighted: bool) -> String {
    let weight = if weighted { "--weight frequency" } else { "" };
    format!(
        "--measures --ridge {} {} {weight}",
        settings.ridge,
        search_flags(settings)
    )
}

const CASES: [(Settings, bool); 5] = [
    (PLAIN, false),
    (
        Settings {
            tolerated: 2,
            ..PLAIN
        },
        true,
    ),
    (
        Settings {
            adjacency: "training",
            tolerated: 1,
            ridge: 3.0,
            ..PLAIN
        },
        false,
    ),
    (
        Settings {
            neighbours: 4,
            ..PLAIN
        },
        false,
    ),
    (
        Settings {
            adjacency: "all",
            tolerated: 1,
            threshold: 0.02,
            ..PLAIN
        },
        false,
    ),
];

#[test]
fn forms_and_measures_match_the_oracle_on_both_back_ends() {
    let verbs = Verbs::new();
    for (case, (settings, weighted)) in CASES.into_iter().enumerate() {
        let backend = ["cpu", "gpu"][usize::from(case == 1)];
        let flags = format!("{} --backend {backend}", flags(settings, weighted));
        verbs.produce(&format!("--fold-column set --list-training {flags}"));
        let oracle = verbs.oracle(is_test, weighted, settings);
        let results = verbs.results();
        let mut right = [0.0; 2];
        for (word, name) in verbs.words.iter().enumerate() {
            verbs.check(
                &oracle,
                (word, &row(verbs.s.as_ref(), word)),
                &results[name],
                &flags,
            );
            let row = &results[name].0;
            assert_eq!(value(row, "fold"), f64::from(is_test(word)));
            right[usize::from(is_test(word))] += f64::from(row["correct"] == "true");
        }
        let scores = &json(verbs.path("out/results.json"))["production"]["gold"];
        assert_eq!(scores["train"]["accuracy"], right[0] / 46.0);
        assert_eq!(scores["test"]["accuracy"], right[1] / 8.0);
        assert!(right[0] > 23.0, "{flags}");
        let leaks = settings.adjacency == "all";
        assert_eq!(results["xylophonists"].0["error"] == "unseen", !leaks);
        assert_eq!(page(&verbs.path("out")).contains("may be too high"), leaks);
    }
}

#[test]
fn leaving_one_out_equals_refitting_without_it() {
    let verbs = Verbs::new();
    for (settings, weighted) in CASES.into_iter().take(4) {
        let flags = flags(settings, weighted);
        verbs.produce(&format!("--leave-one-out {flags}"));
        let results = verbs.results();
        for word in [0, 7, 21, 44, 53] {
            let oracle = verbs.oracle(|other| other == word, weighted, settings);
            let found = &results[&verbs.words[word]];
            verbs.check(&oracle, (word, &row(verbs.s.as_ref(), word)), found, &flags);
        }
        assert_eq!(results["xylophonists"].0["error"], "unseen");
    }
}

#[test]
fn the_longest_word_does_not_lengthen_its_own_paths() {
    let mut verbs = Verbs::new();
    // The others have all its trigrams, and none is nearly as long.
    verbs.words[10] = "bananananamus".into();
    verbs.import(|word| word == 10);
    let found = |split: &str| {
        verbs.produce(&format!(
            "{split} --threshold 0.02 --tolerance -1 --ridge 0.02"
        ));
        verbs.results().remove(&verbs.words[10]).unwrap()
    };
    let (left_out, candidates) = found("--leave-one-out");
    let (held_out, right) = found("--fold-column set");
    assert_eq!([&left_out["error"], &held_out["error"]], ["unseen"; 2]);
    assert_eq!(left_out["candidates"], held_out["candidates"]);
    assert_ranked(&candidates, &right, 5, "the longest word");
}

#[test]
fn tokens_of_words_that_were_learnt_are_not_called_held_out() {
    let verbs = Verbs::new();
    let lines = String::from_iter(verbs.words.iter().map(|word| format!("{word}\n")));
    fs::write(
        verbs.path("words.csv"),
        format!("word\n{}", lines.repeat(10)),
    )
    .unwrap();
    verbs.run("import words.csv --ngrams 3 --out store --force");
    for (flags, is_seen) in [("--folds 2", true), ("--hold-out word --folds 2", false)] {
        let said = verbs.produce(&format!("{flags} --threshold 0.1"));
        let page = page(&verbs.path("out"));
        for text in [&said, &page] {
            assert_eq!(text.contains("540 of the 540 test tokens have"), is_seen);
        }
        assert_eq!(page.contains("of 540 held-out tokens"), !is_seen);
    }
}

#[test]
fn every_fold_has_its_own_mappings() {
    let verbs = Verbs::new();
    let flags = flags(PLAIN, false);
    verbs.produce(&format!("--folds 3 {flags}"));
    let results = verbs.results();
    for fold in ["1", "2", "3"] {
        let is_test = |word: usize| results[&verbs.words[word]].0["fold"] == fold;
        let oracle = verbs.oracle(is_test, false, PLAIN);
        for word in (0..verbs.words.len()).filter(|&word| is_test(word)) {
            let found = &results[&verbs.words[word]];
            verbs.check(&oracle, (word, &row(verbs.s.as_ref(), word)), found, &flags);
        }
    }
    let scores = &json(verbs.path("out/results.json"))["production"]["gold"];
    assert_eq!(
        [&scores["train"]["tokens"], &scores["test"]["tokens"]],
        [54, 54]
    );
}

#[test]
fn renaming_a_held_out_word_changes_no_other_candidates() {
    let mut verbs = Verbs::new();
    let candidates = |verbs: &Verbs, flags: &str| {
        verbs.import(is_test);
        verbs.produce(&format!("--fold-column set {flags}"));
        let mut results = verbs.results();
        results.remove(&verbs.words[10]).unwrap();
        HashMap::<_, _>::from_iter(results.into_iter().map(|(word, (_, all))| (word, all)))
    };
    let leaky = "--adjacency all --threshold 0.05 --tolerance -0.1";
    let cases = ["", "--method neighbours", "--adjacency training", leaky];
    let before = cases.map(|flags| candidates(&verbs, flags));
    verbs.words[10] = "katusanto".into();
    for (flags, before) in cases.into_iter().zip(before) {
        assert!(before.values().any(|all| all.len() > 1));
        assert_eq!(
            candidates(&verbs, flags) == before,
            flags != leaky,
            "{flags}"
        );
    }
}

#[test]
fn the_chosen_threshold_has_the_accuracy_that_it_was_chosen_for() {
    let verbs = Verbs::new();
    let said = verbs.produce("--leave-one-out --budget 40 --ridge 0.02");
    assert!(said.contains("Chosen on the training words"), "{said}");
    let scores = json(verbs.path("out/results.json"))["production"]["gold"].take();
    let chosen = verbs.results();
    let folds = scores["folds"].as_array().unwrap();
    assert_eq!(folds.len(), 5);
    let again = |split: &str, tried: &serde_json::Value| {
        let settings = Settings {
            threshold: tried["threshold"].as_f64().unwrap(),
            tolerated: tried["max_tolerated"].as_u64().unwrap() as usize,
            ..PLAIN
        };
        verbs.produce(&format!("{split} --budget 40 {}", search_flags(settings)));
        verbs.results()
    };
    // No word of the second group has a say in that group's thresholds.
    let (group, others): (Vec<_>, Vec<_>) =
        (verbs.words.iter()).partition(|&word| chosen[word].0["fold"] == "2");
    let alone = "--leave-one-out --test-only";
    let found = again(alone, &folds[1]["test"]);
    assert!(group.iter().all(|&word| found[word].1 == chosen[word].1));
    for (choice, split, words) in [
        (
            &folds[0]["train"],
            "--folds 1",
            verbs.words.iter().collect(),
        ),
        (&folds[1]["test"], alone, others),
    ] {
        assert_eq!(choice["words"], words.len());
        let accuracy = |tried: &serde_json::Value| {
            let found = again(split, tried);
            let right = words.iter().filter(|&&it| found[it].0["correct"] == "true");
            right.count() as f64 / words.len() as f64
        };
        let mut best = 0.0;
        for tried in choice["curve"].as_array().unwrap() {
            let found = accuracy(tried);
            assert_eq!(tried["accuracy"], found, "{tried}");
            best = found.max(best);
        }
        assert_eq!(accuracy(choice), best);
    }
}

#[test]
fn a_word_with_more_paths_than_the_budget_is_narrowed_and_flagged() {
    let verbs = Verbs::new();
    for search in ["--threshold 0.01", "--method neighbours"] {
        verbs.produce(search);
        let whole = verbs.results();
        let said = verbs.produce(&format!("{search} --budget 20"));
        assert!(said.contains("more than 20 paths"), "{said}");
        let mut over = 0;
        for (word, (row, candidates)) in verbs.results() {
            let is_over = value(&whole[&word].0, "candidates") > 20.0;
            assert_eq!(row["over_budget"], is_over.to_string());
            assert!(value(&row, "candidates") <= 20.0);
            assert!(is_over || candidates == whole[&word].1);
            over += usize::from(is_over);
        }
        assert_eq!(
            json(verbs.path("out/results.json"))["production"]["gold"]["train"]["over_budget"],
            over
        );
    }
    // Here every sequence of cues is a path.
    verbs.produce("--threshold -5 --max-length 200 --budget 1000");
}

#[test]
fn the_report_counts_errors_by_a_column_and_draws_a_word() {
    let verbs = Verbs::new();
    verbs.produce("--folds 3 --threshold 0.05 --by ending --show katamus");
    let results = verbs.results();
    let table = rows(verbs.path("out/tables/production-by-column.csv"));
    assert_eq!(table.len(), ENDINGS.len());
    for line in table {
        let wrong = results
            .values()
            .filter(|(row, _)| row["ending"] == line["value"] && row["correct"] == "false");
        assert_eq!(value(&line, "errors, gold"), wrong.count() as f64);
    }
    let picture = fs::read_to_string(verbs.path("out/figures/candidate-paths.svg")).unwrap();
    for text in ["#ka", "us#", "katamus", &results["katamus"].1[0].0] {
        assert!(picture.contains(text), "{text}");
    }
}

#[test]
fn syllables_keep_their_separator_and_text_stays_text() {
    let dir = tempfile::tempdir().unwrap();
    let forms = [
        "<b>-ka",
        "<b>-$mo$",
        "#-ka",
        "#-$mo$",
        "ti-ra-ka",
        "ti-ra-$mo$",
    ];
    let lines = (0..)
        .zip(forms)
        .map(|(n, form)| format!("w{n},{form},l{},e{}\n", n / 2, n % 2));
    let table = format!("word,syllables,stem,end\n{}", String::from_iter(lines));
    fs::write(dir.path().join("w.csv"), table).unwrap();
    run(
        dir.path(),
        "import w.csv --ngrams 2 --column syllables --separator - --out store",
    );
    run(
        dir.path(),
        "produce store --simulate stem,end --show w1 --out out",
    );
    let found = rows(dir.path().join("out/productions.csv"));
    assert_eq!(
        Vec::from_iter(found.iter().map(|row| &row["produced"])),
        forms
    );
    assert!(
        found
            .iter()
            .all(|row| row["target"] == row["produced"] && row["novel"] == "false")
    );
    let page = page(&dir.path().join("out"));
    assert!(page.contains("&lt;b&gt;-$mo$") && !page.contains("<b>-"));
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let verbs = Verbs::new();
    verbs.run("import words.csv --ngrams 1 --out letters");
    for (flags, status, advice) in [
        (
            "store --threshold 0.1 --tolerance 0.2",
            2,
            "below the threshold",
        ),
        ("store --threshold nan", 2, "finite"),
        ("store --threshold 0,1", 2, "with a point"),
        ("store --threshold 0.1 --max-tolerated 1", 2, "--tolerance"),
        ("store --method neighbours --threshold 0.1", 2, "no effect"),
        ("store --neighbours 3", 2, "no effect"),
        ("store --similarity euclidean", 2, "no effect"),
        ("store --test-only", 2, "nothing to produce"),
        ("store --show zebra", 2, "no word or token"),
        ("store --memory 20M", 1, "raise --memory"),
        ("letters", 1, "--ngrams 2"),
    ] {
        let line = format!("produce {flags} --vectors vectors.txt --out out");
        let message = fails(verbs.dir.path(), &line, status);
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn token_vectors_that_are_the_words_give_the_words_results() {
    let verbs = Verbs::new();
    write_npy(&verbs.path("tokens.npy"), &verbs.s);
    let flags = format!("--fold-column set {}", flags(PLAIN, false));
    verbs.run(&format!(
        "produce store --token-vectors tokens.npy --out out {flags}"
    ));
    let oracle = verbs.oracle(is_test, false, PLAIN);
    let results = verbs.results();
    for word in (0..verbs.words.len()).filter(|&word| is_test(word)) {
        let found = &results[&verbs.words[word]];
        verbs.check(&oracle, (word, &row(verbs.s.as_ref(), word)), found, &flags);
    }
    verbs.run("produce store --token-vectors tokens.npy --fold-column set --out out --force");
    let chosen = &json(verbs.path("out/results.json"))["production"]["context"]["folds"][0]["test"];
    assert_eq!(chosen["words"], 5);
}

/// With the store `regular`, which has every stem with every ending.
pub(super) fn regular() -> Verbs {
    let verbs = Verbs::new();
    let mut table = String::from("word,stem,ending\n");
    for (stem, ending) in STEMS
        .iter()
        .flat_map(|stem| ENDINGS.map(|ending| (stem, ending)))
    {
        table += &format!("{stem}{ending},{stem},{ending}\n");
    }
    fs::write(verbs.path("regular.csv"), table).unwrap();
    verbs.run("import regular.csv --ngrams 3 --out regular");
    verbs
}

#[test]
fn with_as_many_dimensions_as_words_a_stronger_ridge_is_chosen() {
    let verbs = regular();
    let [usual, chosen] = ["--ridge 0.02", ""].map(|ridge| {
        let meanings = "--simulate stem,ending --dimensions 54";
        verbs.run(&format!(
            "produce regular {meanings} --leave-one-out --budget 1000 --out out --force {ridge}"
        ));
        let scores = json(verbs.path("out/results.json"))["production"]["simulated"].take();
        [&scores["test"]["accuracy"], &scores["folds"][0]["ridge"]].map(|it| it.as_f64().unwrap())
    });
    assert!(
        chosen[0] > usual[0] + 0.1 && chosen[1] > 1.0,
        "{usual:?} {chosen:?}"
    );
}
