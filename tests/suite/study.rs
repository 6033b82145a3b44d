//! `study` and `demo`, through the binary.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::page;
use crate::support::sounds::{babble, write_wav};
use crate::support::{fails, json, rows, run};

const HOSTILE: &str = "<b>&\"=1+1";
const FORMULA: &str = "=$x$+1";
const WORDS: [&str; 6] = [HOSTILE, FORMULA, "cat", "cats", "dog", "dogs"];
const STUDY: &str = "study tokens.csv --vectors vectors.txt --folds 2 --out out";

/// Four tokens of each of the first `words` words, with vectors and a lexicon.
fn corpus(words: usize) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let table = |name| csv::Writer::from_path(dir.path().join(name)).unwrap();
    let mut tokens = table("tokens.csv");
    let mut lexicon = table("lexicon.csv");
    tokens.write_record(["file", "word"]).unwrap();
    lexicon
        .write_record(["word", "lemma", "number", "class", "phones"])
        .unwrap();
    let mut vectors = String::new();
    for (w, word) in WORDS.into_iter().enumerate().take(words) {
        for take in 0..4 {
            let file = format!("{w}-{take}.wav");
            write_wav(
                dir.path().join(&file),
                16_000,
                &[&babble((4 * w + take) as u64, 3000)],
            );
            tokens.write_record([&file, word]).unwrap();
        }
        let lemma = WORDS[w / 2 * 2];
        let number = ["sg", "pl"][w % 2];
        lexicon
            .write_record([word, lemma, number, FORMULA, &"A ".repeat(w + 1)])
            .unwrap();
        let values = (1..=5).map(|d| format!(" {}", (((w + 1) * d * d) as f32).sin()));
        vectors += &format!("{word}{}\n", values.collect::<String>());
    }
    fs::write(dir.path().join("vectors.txt"), vectors).unwrap();
    dir
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

#[test]
fn the_demo_has_every_table_and_figure_of_the_paper() {
    let dir = tempfile::tempdir().unwrap();
    run(dir.path(), "demo");
    let out = dir.path().join("sonolex-demo");
    let page = page(&out);
    assert!(page.contains("In the paper."));
    let figures = [1, 3, 4, 5, 6, 7, 8, 9].map(|n| format!("<h3>Figure {n}. "));
    for title in figures
        .into_iter()
        .chain([1, 2, 3].map(|n| format!("<h3>Table {n}. ")))
    {
        assert_eq!(page.matches(&title).count(), 1, "{title}");
    }
    assert!(page.contains("voices are synthetic"));
    assert!(!page.contains("What to supply") && !page.contains("NaN<"));
    // Every link stays within the folder, and no two figures or tables share a file.
    let links = page
        .split("href=\"")
        .skip(1)
        .map(|rest| &rest[..rest.find('"').unwrap()]);
    let mut linked: Vec<_> = links
        .filter(|to| !to.starts_with('#'))
        .map(|to| out.join(to))
        .collect();
    let mut saved: Vec<_> = files(&out.join("figures"))
        .chain(files(&out.join("tables")))
        .collect();
    linked.sort();
    saved.sort();
    assert_eq!(linked, saved);

    let results = json(out.join("results.json"));
    assert_eq!(results["counts"]["tokens"], 1960);
    assert_eq!(results["counts"]["left_out"], 0);
    assert_eq!(results["meanings"]["plurals"]["too_few_pairs"], false);
    for space in ["gold", "cca", "fracss"] {
        assert!(results["spaces"][space]["test"]["top"][0].as_f64().unwrap() > 0.7);
        assert!(results["isomorphy"][space]["phones"]["r"].is_f64());
    }
    assert!(results["shifts"]["cca"]["held_out"]["cosine"].is_f64());
    assert!(out.join("input/licences.txt").exists());
    assert!(fails(dir.path(), "demo", 1).contains("--force"));
}

#[test]
fn users_words_stay_text_in_every_part_of_a_study() {
    let dir = corpus(6);
    run(dir.path(), &format!("{STUDY} --lexicon lexicon.csv"));
    let out = dir.path().join("out");
    let pages = files(&out.join("figures")).chain([out.join("report.html")]);
    let all: String = pages
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    assert!(!all.contains("<b>&"));
    assert!(all.contains("&lt;b&gt;&amp;&quot;=1+1") && all.contains(FORMULA));
    let tables = files(&out.join("tables")).flat_map(rows);
    let cells: Vec<String> = tables.flat_map(|row| row.into_values()).collect();
    assert!(cells.contains(&format!("'{FORMULA}")));
    assert!(!cells.iter().any(|cell| cell.starts_with('=')));
}

#[test]
fn a_study_of_a_corpus_or_its_store_gives_what_evaluate_gives() {
    let dir = corpus(6);
    run(dir.path(), &format!("{STUDY} --lexicon lexicon.csv"));
    let predictions = |out: &str| rows(dir.path().join(out).join("predictions.csv"));
    for command in ["study", "evaluate"] {
        let flags = "--vectors vectors.txt --lexicon lexicon.csv --folds 2";
        run(
            dir.path(),
            &format!("{command} out/store {flags} --out {command}"),
        );
        assert_eq!(predictions(command), predictions("out"));
    }
    assert_eq!(predictions("out").len(), 3 * 24);
    let idle = "study out/store --vectors vectors.txt --tier words --out idle";
    assert!(fails(dir.path(), idle, 2).contains("--tier"));
}

#[test]
fn a_study_goes_as_far_as_its_inputs_allow_and_says_what_to_supply() {
    let dir = corpus(2);
    run(dir.path(), &format!("{STUDY} --test-only"));
    let page = page(&dir.path().join("out"));
    for wanted in [
        "Figure 3.",
        "Figure 4.",
        "--lexicon",
        "at least 3 spoken words",
    ] {
        assert!(page.contains(wanted), "{wanted}");
    }
    let results = json(dir.path().join("out/results.json"));
    assert!(results["spaces"]["gold"].is_object() && results["shifts"].is_null());
}

#[test]
fn bad_vectors_a_bad_lexicon_or_too_little_memory_are_found_before_anything_is_extracted() {
    let dir = corpus(2);
    let absent = STUDY.replace("vectors.txt", "absent.bin");
    assert!(fails(dir.path(), &absent, 1).contains("absent.bin"));
    assert!(fails(dir.path(), &format!("{STUDY} --lexicon tokens.csv"), 1).contains("lemma"));
    fs::write(
        dir.path().join("bad.txt"),
        "cat 1 2\ndog 2 1\n=$x$+1 1 two\n",
    )
    .unwrap();
    let stderr = fails(dir.path(), &STUDY.replace("vectors.txt", "bad.txt"), 1);
    assert!(stderr.contains("bad.txt"), "{stderr}");
    assert!(fails(dir.path(), &format!("{STUDY} --memory 50M"), 1).contains("needs at least"));
    fs::write(dir.path().join("bad.txt"), "chat 1 2\nchien 2 1\n").unwrap();
    let stderr = fails(dir.path(), &STUDY.replace("vectors.txt", "bad.txt"), 1);
    assert!(stderr.contains("at least two words"), "{stderr}");
    assert!(!dir.path().join("out").exists());
}

#[test]
fn a_failed_rerun_leaves_the_report_with_its_own_store_and_keeps_the_new_one() {
    let dir = corpus(2);
    let read = |name: &str| fs::read(dir.path().join("out").join(name)).unwrap();
    let state = || ["report.html", "store/store.json", "store/rows.f16"].map(read);
    run(dir.path(), STUDY);
    let before = state();
    let again = format!("{STUDY} --force --sampling random");
    let stderr = fails(dir.path(), &format!("{again} --min-tokens 9"), 1);
    assert!(stderr.contains("Extracting") && state() == before);
    let stderr = fails(dir.path(), &again, 0);
    assert!(stderr.contains("reused") && !stderr.contains("Extracting"));
    assert!(state().iter().zip(&before).all(|(new, old)| new != old));
    let stores = &json(dir.path().join("out/results.json"))["settings"]["stores"];
    assert_eq!(
        Path::new(stores[0].as_str().unwrap()),
        Path::new("out/store")
    );
    assert!(!dir.path().join("out/.sonolex-kept").exists());
    run(dir.path(), "inspect out/store");
}

#[test]
#[cfg(target_os = "linux")]
fn a_store_that_was_moved_to_another_disk_is_replaced_there() {
    let dir = corpus(2);
    let far = tempfile::tempdir_in("/dev/shm").unwrap();
    let store = dir.path().join("out/store");
    run(dir.path(), STUDY);
    for file in fs::read_dir(&store).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), far.path().join(file.file_name())).unwrap();
    }
    fs::remove_dir_all(&store).unwrap();
    std::os::unix::fs::symlink(far.path(), &store).unwrap();
    run(dir.path(), &format!("{STUDY} --force --sampling random"));
    let forms = &json(far.path().join("store.json"))["forms"];
    assert_eq!(forms["sampling"], "random");
    assert!(!far.path().join(".sonolex-kept").exists());
}

#[test]
fn a_failed_benchmark_leaves_the_kept_job_whole() {
    let dir = tempfile::tempdir().unwrap();
    let store = || fs::read(dir.path().join("job/store/store.json")).unwrap();
    run(dir.path(), "bench --tokens 200 --keep job --no-run");
    let before = store();
    let again = "bench --tokens 220 --keep job --force";
    fails(dir.path(), &format!("{again} --backend cpu --memory 1M"), 1);
    assert_eq!(store(), before);
    run(dir.path(), &format!("{again} --no-run"));
    assert_ne!(store(), before);
}

#[test]
fn a_word_that_extraction_leaves_out_is_no_candidate() {
    let dir = corpus(3);
    (0..4).for_each(|take| fs::remove_file(dir.path().join(format!("0-{take}.wav"))).unwrap());
    run(dir.path(), STUDY);
    let words = rows(dir.path().join("out/words.csv"));
    assert!(words.iter().map(|row| &row["word"]).eq([FORMULA, "cat"]));
}

#[test]
fn speakers_are_held_out_only_if_every_token_has_one() {
    let dir = corpus(3);
    let folder = dir.path();
    let tokens = fs::read_to_string(folder.join("tokens.csv")).unwrap();
    for (last, is_held_out) in [("di", true), ("", false)] {
        let speakers = ["ann", "bo", "cy", last].into_iter().cycle();
        let rows = tokens.lines().skip(1).zip(speakers);
        let rows = String::from_iter(rows.map(|(row, speaker)| format!("{row},{speaker}\n")));
        fs::write(
            folder.join("tokens.csv"),
            format!("file,word,speaker\n{rows}"),
        )
        .unwrap();
        let said = fails(folder, &format!("{STUDY} --force"), 0);
        let results = json(folder.join("out/results.json"));
        assert_eq!(results["new_speakers"].is_object(), is_held_out);
        assert_eq!(said.contains("Speakers are not held out"), !is_held_out);
    }
}
