//! The public API, held to the command's answers.

use std::fmt::Write;
use std::path::Path;
use std::sync::Mutex;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use sonolex::{
    Corpus, Engine, Evaluation, Learning, Meanings, Model, Ngrams, Outcome, Progress, Ridge, Split,
    Store, StudyOptions, Token, Validation, cfbsf,
};

use crate::support::{json, rows, run};

const RATE: u32 = 22_050;
const WORDS: [&str; 7] = ["cat", "cats", "dog", "dogs", "café", "cafés", "wug"];

/// Noisy tones, in a folder as files and here as samples. The last word has no vector.
struct Study {
    folder: tempfile::TempDir,
    tokens: Vec<(Token, Vec<f32>)>,
    vectors: Vec<(&'static str, Vec<f32>)>,
}

impl Study {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut draws = Pcg64::seed_from_u64(1);
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: RATE,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut table = String::from("token,file,word,speaker,count\n");
        let mut tokens = Vec::new();
        for index in 0..6 * WORDS.len() {
            let word = index % WORDS.len();
            let speaker = ["ann", "bo", "cy"][index % 3];
            let step = 0.1 + 0.03 * word as f32 + draws.random_range(0.0..0.04);
            let sample = |n| 0.3 * (step * n as f32).sin() + draws.random_range(-0.1..0.1);
            let samples: Vec<f32> = (0..5000 + 11 * index).map(sample).collect();
            let id = format!("t{index:02}");
            let word = WORDS[word];
            let count = 1 + index % 5;
            let mut file =
                hound::WavWriter::create(folder.path().join(format!("{id}.wav")), spec).unwrap();
            samples.iter().for_each(|&x| file.write_sample(x).unwrap());
            file.finalize().unwrap();
            writeln!(table, "{id},{id}.wav,{word},{speaker},{count}").unwrap();
            let token = Token::new(id, word)
                .with("speaker", speaker)
                .with("count", count);
            tokens.push((token, samples));
        }
        let mut vector = || Vec::from_iter((0..8).map(|_| draws.random_range(-1.0..1.0_f32)));
        let vectors: Vec<_> = WORDS[..6].iter().map(|&word| (word, vector())).collect();
        let line = |(word, vector): &(&str, Vec<f32>)| {
            let numbers: Vec<_> = vector.iter().map(f32::to_string).collect();
            format!("{word} {}\n", numbers.join(" "))
        };
        let entry = |word: &&str| match word.strip_suffix('s') {
            Some(lemma) => format!("{word},{lemma},pl\n"),
            None => format!("{word},{word},sg\n"),
        };
        let lexicon = format!(
            "word,lemma,number\n{}",
            String::from_iter(WORDS.iter().map(entry))
        );
        let files = [
            ("tokens.csv", table),
            ("vectors.txt", vectors.iter().map(line).collect()),
            ("lexicon.csv", lexicon),
        ];
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self {
            folder,
            tokens,
            vectors,
        }
    }

    fn store(&self) -> Store {
        Store::builder().samples(self.tokens.clone(), RATE).unwrap()
    }

    fn meanings(&self) -> Meanings {
        Meanings::from_vectors(self.vectors.clone()).unwrap()
    }
}

fn close(value: f32, cell: &str) -> bool {
    (value - cell.parse::<f32>().unwrap()).abs() <= 1e-4 * value.abs().max(1.0)
}

fn assert_as_written(result: &Evaluation, out: &Path) {
    let table = rows(out.join("predictions.csv"));
    let results = json(out.join("results.json"));
    assert!(!table.is_empty() && table.len() == result.predictions().count());
    for (own, row) in result.predictions().zip(&table) {
        let fold = own.fold.map_or(0, |fold| fold + 1).to_string();
        let rank = own.rank.to_string();
        let names = ["token", "space", "word", "predicted", "fold", "rank"];
        let cells = [
            own.token,
            own.space,
            own.word,
            own.predicted.unwrap(),
            &fold,
            &rank,
        ];
        assert_eq!(cells, names.map(|name| &row[name]));
        assert!(close(
            own.target_correlation.unwrap(),
            &row["target_correlation"]
        ));
        assert_eq!(own.measures.is_some(), row.contains_key("density"));
        assert!(
            own.measures
                .is_none_or(|m| close(m.density, &row["density"]))
        );
    }
    for space in result.spaces() {
        assert_eq!(
            serde_json::json!(result.scores(space).unwrap()),
            results["spaces"][space]
        );
    }
    assert_eq!(
        result.left_out().len(),
        rows(out.join("left-out.csv")).len()
    );
}

#[derive(Default)]
struct Notes(Mutex<String>);

impl Progress for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push_str(message);
    }
}

#[test]
fn samples_in_memory_give_the_commands_rows_and_scores() {
    let study = Study::new();
    let folder = study.folder.path();
    let store = study.store();
    run(folder, "extract tokens.csv --out even");
    run(
        folder,
        "extract tokens.csv --sampling random --seed 5 --out random",
    );
    let open = |name| Store::open(folder.join(name)).unwrap();
    let all = |store: &Store| Vec::from_iter((0..42).map(|row| store.row(row).unwrap()));
    let random = Store::builder().random_frames(5);
    let corpus = Corpus::new(folder.join("tokens.csv"));
    assert!(all(&store) == all(&open("even")) && all(&store) != all(&open("random")));
    assert!(all(&random.samples(study.tokens.clone(), RATE).unwrap()) == all(&open("random")));
    assert!(all(&random.corpus(&corpus).unwrap()) == all(&open("random")));
    let features = cfbsf(&study.tokens[3].1, RATE).unwrap().concat();
    assert!(
        features
            .into_iter()
            .map(f64::from)
            .eq(store.row(3).unwrap())
    );
    assert!(
        store
            .tokens()
            .eq(study.tokens.iter().map(|(token, _)| token.clone()))
    );

    let line = "evaluate even --vectors vectors.txt --backend cpu --out";
    run(
        folder,
        &format!("{line} folds --folds 3 --seed 4 --measures"),
    );
    let notes = Notes::default();
    let engine = Engine::new().progress(&notes);
    let folds = Validation::new()
        .split(Split::Stratified { folds: 3 })
        .seed(4)
        .measures(true);
    let result = engine
        .cross_validate(&store, &study.meanings(), &folds)
        .unwrap();
    assert_as_written(&result, &folder.join("folds"));
    assert!(
        result
            .predictions()
            .all(|p| study.tokens[p.index].0.id == p.token)
    );
    assert!(notes.0.lock().unwrap().contains("no vector: 6"));

    let flags = "--lexicon lexicon.csv --hold-out speaker --weight count --ridge 50 --test-only";
    run(folder, &format!("{line} speakers {flags}"));
    let meanings =
        Meanings::from_file(folder.join("vectors.txt")).lexicon(folder.join("lexicon.csv"));
    let split = Split::HoldOut {
        column: "speaker".into(),
        folds: None,
    };
    let learning = Learning::new().weight("count").ridge(Ridge::Fixed(50.0));
    let speakers = Validation::new()
        .split(split)
        .learning(learning)
        .test_only(true);
    let result = engine.cross_validate(&store, &meanings, &speakers).unwrap();
    assert_eq!(Vec::from_iter(result.spaces()), ["gold", "cca", "fracss"]);
    assert_as_written(&result, &folder.join("speakers"));
}

#[test]
fn models_pass_between_the_library_and_the_command() {
    let study = Study::new();
    let folder = study.folder.path();
    let engine = Engine::new();
    let trigrams = Ngrams::new(folder.join("tokens.csv"), 3);
    let store = Store::builder()
        .out(folder.join("store"))
        .ngrams(&trigrams)
        .unwrap();
    assert!(store.cues().contains(&"fé#".into()));
    let own = engine
        .fit(&store, &study.meanings(), &Learning::new())
        .unwrap();
    assert_eq!(Vec::from_iter(own.left_out()), [("no vector", "wug", 6)]);
    assert!(own.save(folder.join("tokens.csv")).is_err());
    own.save(folder.join("own")).unwrap();
    run(folder, "predict own tokens.csv --backend cpu --out said");
    run(
        folder,
        "fit store --vectors vectors.txt --backend cpu --out its",
    );
    let its = Model::open(folder.join("its")).unwrap();
    let said = engine.predict(&its, &store).unwrap();
    let table = rows(folder.join("said/predictions.csv"));
    assert_eq!([said.iter().count(), table.len()], [42; 2]);
    for (own, row) in said.iter().zip(&table) {
        let rank = own.rank.map(|rank| rank.to_string()).unwrap_or_default();
        let best = own.best.first().map_or("", |best| best.0);
        assert_eq!(
            [own.token, best, &rank],
            ["token", "predicted", "rank"].map(|name| &row[name])
        );
        assert_eq!(best, if own.word == "wug" { "" } else { own.word });
        assert!(close(own.measures.l2_norm, &row["l2_norm"]));
    }
    assert!(engine.predict(&its, study.store()).is_err());
}

#[test]
fn rows_in_memory_are_scored_alike_by_the_command_and_on_a_gpu() {
    // The GPU's self-check belongs in the tests' cache, and only a new process can safely be told so.
    let variable = "SONOLEX_CACHE_DIR";
    let cache = env!("CARGO_TARGET_TMPDIR");
    if std::env::var(variable).as_deref() != Ok(cache) {
        let mut again = assert_cmd::Command::new(std::env::current_exe().unwrap());
        let done = again
            .env(variable, cache)
            .arg("library::rows_in_memory")
            .assert()
            .success();
        assert!(String::from_utf8_lossy(&done.get_output().stdout).contains(" 1 passed"));
        return;
    }
    let study = Study::new();
    let folder = study.folder.path();
    let starts = study
        .tokens
        .iter()
        .map(|(token, samples)| (token.clone(), &samples[..30]));
    let store = Store::builder()
        .out(folder.join("store"))
        .rows(starts)
        .unwrap();
    assert_eq!(store.row(2).unwrap()[7], f64::from(study.tokens[2].1[7]));
    run(
        folder,
        "evaluate store --vectors vectors.txt --folds 2 --backend cpu --out results",
    );
    let folds = Validation::new().split(Split::Stratified { folds: 2 });
    let on = |engine: &Engine| {
        engine
            .cross_validate(&store, &study.meanings(), &folds)
            .unwrap()
    };
    let cpu = on(&Engine::new());
    assert_as_written(&cpu, &folder.join("results"));

    let gpu = Engine::new().gpu(None).unwrap();
    assert_ne!(gpu.device(), Engine::new().device());
    for (gpu, cpu) in on(&gpu).predictions().zip(cpu.predictions()) {
        assert!((gpu.target_correlation.unwrap() - cpu.target_correlation.unwrap()).abs() < 0.01);
    }
}

#[track_caller]
fn refused<T>(outcome: sonolex::Result<T>, sign: &str) {
    let message = outcome.err().expect(sign).to_string();
    assert!(message.contains(sign), "{message}");
}

#[test]
fn bad_input_is_an_error_that_names_the_cause() {
    let sound = [0.5, -0.25, 0.1].repeat(200);
    for (samples, rate, sign) in [
        (vec![], RATE, "less than 5 ms"),
        (vec![0.0; 600], RATE, "zero"),
        ([&sound[..], &[f32::NAN]].concat(), RATE, "not numbers"),
        (
            [&[f32::INFINITY], &sound[..]].concat(),
            16_000,
            "not numbers",
        ),
        (sound.clone(), 0, "0 Hz"),
        (sound.clone(), u32::MAX, "Hz"),
        (sound.repeat(101), 1000, "60.6 s"),
    ] {
        refused(cfbsf(&samples, rate), sign);
        refused(
            Store::builder().samples([(Token::new("a", "a"), samples)], rate),
            "\"a\"",
        );
    }
    let a = || Token::new("é", "a");
    let b = || Token::new("b", "b");
    for (tokens, sign) in [
        (vec![], "no tokens"),
        (
            vec![a(), Token::new("e\u{301}", "b")],
            "id of an earlier one",
        ),
        (vec![Token::new("a", " ")], "lacks"),
        (vec![a().with("Word", 1)], "cannot be named"),
        (vec![a().with("x", 1).with("x", 2)], "cannot be named"),
        (vec![a().with("x", 1), b().with("y", 1)], "other columns"),
        (vec![a(), b().with("y", 1)], "other columns"),
    ] {
        let tokens = || tokens.iter().map(|token| (token.clone(), &sound));
        refused(Store::builder().samples(tokens(), RATE), sign);
        refused(Store::builder().rows(tokens()), sign);
    }
    for (first, second, sign) in [
        (vec![], vec![], "give it"),
        (vec![1.0, 2.0], vec![1.0], "one length"),
    ] {
        refused(Store::builder().rows([(a(), &first), (b(), &second)]), sign);
        refused(Meanings::from_vectors([("a", first), ("b", second)]), sign);
    }
    let unsound = [1.0, f32::NAN];
    let store = Store::builder()
        .rows([(a(), [1.0, 2.0]), (b(), unsound)])
        .unwrap();
    assert_eq!(store.left_out()[0].token, "b");
    refused(Meanings::from_vectors([("b", unsound)]), "mend it");
    refused(Meanings::from_vectors([("a", [1.0, 2.0]); 2]), "twice");
    refused(Meanings::from_vectors([("a", [1.0]); 0]), "no vectors");
    refused(
        Store::builder().random_frames(1).rows([(a(), [1.0])]),
        "no effect",
    );
    refused(
        Store::builder().ngrams(&Ngrams::new("words.csv", 0)),
        "from 1 to 20",
    );
    let corpus = || Corpus::new("tokens.csv");
    for (corpus, sign) in [
        (corpus().max_seconds(f64::NAN), "--max-seconds"),
        (corpus().channel("0"), "no channel"),
        (corpus().encoding("runes"), "'runes' for --encoding"),
        (corpus(), "cannot read"),
    ] {
        refused(Store::builder().corpus(&corpus), sign);
    }

    let store = Store::builder()
        .rows([(a(), [1.0, 0.0]), (b(), [0.0, 1.0])])
        .unwrap();
    let meanings =
        Meanings::from_vectors([("a", [1.0, 2.0, 0.0]), ("b", [2.0, 0.0, 1.0])]).unwrap();
    let engine = Engine::new();
    let usual = Validation::new;
    refused(store.row(2), "no row 2");
    refused(
        engine
            .cross_validate(&store, &meanings, &usual())
            .unwrap()
            .scores("cca"),
        "gold",
    );
    refused(
        Engine::new()
            .memory(0)
            .fit(&store, &meanings, &Learning::new()),
        "memory",
    );
    for (validation, sign) in [
        (usual().split(Split::Stratified { folds: 0 }), "folds"),
        (
            usual().split(Split::Stratified { folds: usize::MAX }),
            "1000 folds",
        ),
        (usual().split(Split::Inflected { folds: None }), "lexicon"),
        (
            usual().split(Split::FoldColumn { column: "x".into() }),
            "no column",
        ),
        (
            usual().learning(Learning::new().ridge(Ridge::Fixed(f64::NAN))),
            "ridge",
        ),
        (usual().test_only(true), "nothing to score"),
    ] {
        refused(engine.cross_validate(&store, &meanings, &validation), sign);
    }
}

#[test]
fn a_study_keeps_the_split_of_its_validation() {
    let study = Study::new();
    let validation = Validation::new().split(Split::Stratified { folds: 2 });
    let options = StudyOptions::default().validation(validation).trials(5);
    let found = Engine::new().study(study.store(), &study.meanings(), &options);
    assert_eq!(found.unwrap().evaluation.folds().len(), 2);
}

#[test]
fn a_report_is_the_same_each_time_and_a_figure_alone_has_no_number() {
    let study = Study::new();
    let validation = Validation::new().folds(2);
    let result = Engine::new().cross_validate(study.store(), &study.meanings(), &validation);
    let result = result.unwrap();
    let page = result.html();
    assert!(page == result.html());
    // A browser does not clip by a path in a hidden panel, so panels must not share one.
    let uses = page.split("url(#").skip(1);
    let clips = Vec::from_iter(uses.map(|rest| rest.split(')').next().unwrap()));
    assert!(clips.len() > 1);
    for clip in clips {
        assert_eq!(page.matches(&format!("id=\"{clip}\"")).count(), 1, "{clip}");
    }

    assert!(page.contains("Figure 4. Top-N accuracy"));
    let figures = result.overview().figures;
    assert!(figures.iter().any(|it| it.title == "Top-N accuracy"));
}

#[test]
fn intervals_are_said_to_be_over_lemmas_only_with_a_lexicon() {
    let study = Study::new();
    let page = |meanings: Meanings| {
        let validation = Validation::new().folds(2);
        let result = Engine::new().cross_validate(study.store(), &meanings, &validation);
        result.unwrap().html()
    };
    let plain = page(study.meanings());
    assert!(plain.contains("bootstrap over the words") && !plain.contains("lemmas"));
    let lexicon = study.folder.path().join("lexicon.csv");
    assert!(page(study.meanings().lexicon(lexicon)).contains("bootstrap over the lemmas"));
}
