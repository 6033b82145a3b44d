//! `sonolex inspect`

use std::fs;
use std::path::Path;

use serde_json::json;
use sonolex::{Engine, Store};

use crate::support::sounds::{babble, row, write_wav};
use crate::support::{self, fails, run};

const WORD: &str = "<b>&\"=1+1";

/// A store of 13 tokens from the right channel, the first lasting 0.1 s and each next 0.05 s more.
fn store(folder: &Path) -> Vec<f32> {
    let sound = babble(1, 16_000);
    write_wav(
        folder.join("in/a.wav"),
        16_000,
        &[&babble(2, 16_000), &sound],
    );
    let mut table = String::from("token,file,word,start,end,speaker,channel\nlost,b.wav,x,0,1\n");
    for token in 0..13 {
        let word = if token < 3 { "cat" } else { WORD };
        let end = 0.2 + 0.05 * f64::from(token);
        table += &format!("t{token},a.wav,{word},0.1,{end},s{},2\n", token % 2);
    }
    fs::write(folder.join("in/t.csv"), table).unwrap();
    run(folder, "extract in/t.csv --sampling random --out s");
    sound
}

#[test]
fn a_store_is_summarised() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    store(folder);
    let summary = run(folder, "inspect s");
    for fact in [
        "cat (3)",
        "s0 (7) and s1 (6)",
        "0.10 to 0.70 s, median 0.40 s",
        "missing recording: 1",
    ] {
        assert!(summary.contains(fact), "{summary}");
    }
    assert!(fails(folder, "inspect s --token cat", 1).contains("such as \"t0\""));
    assert!(fails(folder, "inspect s --token lost", 1).contains("missing recording"));
}

#[test]
fn a_token_has_its_figure_clip_and_neighbours() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sound = store(folder);
    run(folder, "inspect s --token t6 --out o");
    let clip = hound::WavReader::open(folder.join("o/clip.wav")).unwrap();
    let expected = sound[1600..8000]
        .iter()
        .map(|x| (x * 32768.0).round() as i16);
    assert!(clip.into_samples::<i16>().map(Result::unwrap).eq(expected));
    let store = Store::open(folder.join("s")).unwrap();
    let padded = |id: &str| {
        row(&store, id)
            .into_iter()
            .map(f64::from)
            .chain([0.0; 9999])
    };
    let distance = |id: &str| {
        padded(id)
            .zip(padded("t6"))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let mut others: Vec<String> = store.tokens().map(|token| token.id).collect();
    others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    let results = support::json(folder.join("o/results.json"));
    let nearest = results["token"]["nearest"].as_array().unwrap();
    assert_eq!(nearest.len(), 10);
    for (found, id) in nearest.iter().zip(&others[1..]) {
        assert_eq!(found["token"], json!(id));
        assert!((found["distance"].as_f64().unwrap() / distance(id) - 1.0).abs() < 1e-6);
    }
    let figure = fs::read_to_string(folder.join("o/figures/token-features.svg")).unwrap();
    assert!(
        ["amplitude", "mel band", "place in the vector"]
            .iter()
            .all(|axis| figure.contains(axis))
    );
    assert!(
        !fs::read_to_string(folder.join("o/report.html"))
            .unwrap()
            .contains("<b>&\"")
    );
}

#[test]
fn a_moved_or_changed_recording_is_never_shown_as_the_token() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sound = store(folder);
    let inspect = "inspect s --token t6 --out o --force";
    fs::rename(folder.join("in"), folder.join("moved")).unwrap();
    assert!(fails(folder, inspect, 0).contains("no such file"));
    run(folder, &format!("{inspect} --recordings moved"));
    assert!(folder.join("o/clip.wav").exists());
    write_wav(
        folder.join("in/a.wav"),
        16_000,
        &[&sound, &babble(3, 16_000)],
    );
    assert!(fails(folder, inspect, 0).contains("has changed"));
    assert!(!folder.join("o/clip.wav").exists());
}

#[test]
fn clips_are_refused_from_an_edited_recording_but_not_from_a_copy() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sound = store(folder);
    let store = Store::open(folder.join("s")).unwrap();
    let clips = |context| Engine::new().clips(&store, 0..13, context);
    write_wav(folder.join("in/a.wav"), 16_000, &[&sound, &sound]);
    for context in [0.0, 0.05] {
        // Tokens that start together are in the order of their ids, so this is t9.
        let clip = &clips(context).unwrap()[12];
        let pairs = Vec::from_iter(clip.samples[clip.word.clone()].iter().zip(&sound[1600..]));
        assert_eq!(pairs.len(), 8800);
        assert!(pairs.iter().all(|&(cut, own)| (cut - own).abs() < 1e-4));
    }

    let mut edited = sound.clone();
    edited[8000..].rotate_left(800);
    write_wav(folder.join("in/a.wav"), 16_000, &[&sound, &edited]);
    for context in [0.0, 0.05] {
        let error = clips(context).unwrap_err().to_string();
        assert!(error.contains("a.wav"), "{error}");
        assert!(error.contains("has changed since token \"t10\""), "{error}");
    }
}
