//! A matrix's numbers, and the distances between rows.

use std::fs;

use half::f16;
use sonolex::Element;

use super::{open, same_after_export, values, with, write_npy};
use crate::support::{fails, json, run};

#[test]
fn a_matrix_is_stored_exactly() {
    let folder = with(&[("t.csv", "word\na\nb\nc\n")]);
    let folder = folder.path();
    type Case = (&'static str, Element, [f64; 2], fn(f64) -> Vec<u8>);
    let cases: [Case; 6] = [
        ("<f2", Element::F16, [65504.0, -0.5], |x| {
            f16::from_f64(x).to_le_bytes().into()
        }),
        (
            "<f4",
            Element::F32,
            [3e38_f32.into(), (-1e-40_f32).into()],
            |x| (x as f32).to_le_bytes().into(),
        ),
        (">f8", Element::F64, [-1e300, 1.0 + f64::EPSILON], |x| {
            x.to_be_bytes().into()
        }),
        ("|b1", Element::F16, [1.0, 1.0], |x| vec![x as u8]),
        (">i2", Element::F32, [-32767.0, 2049.0], |x| {
            (x as i16).to_be_bytes().into()
        }),
        ("<i8", Element::F64, [9e15, -3.0], |x| {
            (x as i64).to_le_bytes().into()
        }),
    ];
    for (case, (kind, element, [a, b], bytes)) in cases.into_iter().enumerate() {
        let fortran = case % 2 == 0;
        let expected = [[a, 0.0], [1.0, b], [0.0, 0.0]];
        let numbers = if fortran {
            [a, 1.0, 0.0, 0.0, b, 0.0]
        } else {
            [a, 0.0, 1.0, b, 0.0, 0.0]
        };
        write_npy(
            folder.join("m.npy"),
            kind,
            fortran,
            "3, 2",
            &numbers.map(bytes).concat(),
        );
        run(folder, "import m.npy --tokens t.csv --out s --force");
        let store = open(folder, "s");
        assert_eq!(
            [0, 1, 2].map(|token| values(&store, token)),
            expected,
            "{kind}"
        );
        let manifest = json(folder.join("s/store.json"));
        assert_eq!(
            manifest["element"].as_str().unwrap_or("f16"),
            serde_json::json!(element)
        );
        assert!(
            manifest["constant_columns"]
                .as_array()
                .is_none_or(Vec::is_empty)
        );
        same_after_export(folder, "s");
    }
    let manifest = fs::read_to_string(folder.join("s/store.json")).unwrap();
    fs::write(
        folder.join("s/store.json"),
        manifest.replace("\"columns\": 2", "\"columns\": 1"),
    )
    .unwrap();
    assert!(fails(folder, "inspect s", 1).contains("damaged"));

    let numbers = [1.0, f32::NAN, 2.0].map(f32::to_le_bytes).concat();
    write_npy(folder.join("m.npy"), "<f4", false, "3, 1", &numbers);
    assert!(
        fails(folder, "import m.npy --tokens t.csv --out s --force", 0).contains("NaN at [1, 0]")
    );
    let store = open(folder, "s");
    assert_eq!(
        (&*store.left_out()[0].word, values(&store, 1)),
        ("b", vec![2.0])
    );
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).powi(2))
        .sum::<f64>()
        .sqrt()
}

#[test]
fn distances_are_those_of_the_rows() {
    use statrs::statistics::Statistics;
    let words = ["cat", "cats", "mat", "dog", "dogs", "catalogue"];
    let meaning = |word: usize| [0, 1, 2].map(|i| ((3 * word + i) as f64).powi(2).sin());
    let mut table = String::from("word,phones\n");
    let mut vectors = String::new();
    for (index, word) in words.iter().enumerate() {
        let [a, b, c] = meaning(index);
        table += &format!("{word},{}\n", word.replace("", " "));
        vectors += &format!("{word} {a} {b} {c}\n");
    }
    let folder = with(&[("t.csv", &table), ("v.txt", &vectors)]);
    let folder = folder.path();
    // Half precision could hold neither the size of these nor their differences.
    let numbers = (0..24).flat_map(|i| (1e12 + 1e6 * f64::from(i * i).cos()).to_le_bytes());
    write_npy(
        folder.join("m.npy"),
        "<f8",
        false,
        "6, 4",
        &numbers.collect::<Vec<_>>(),
    );
    for line in ["t.csv --ngrams 2", "m.npy --tokens t.csv"] {
        run(folder, &format!("import {line} --out s --force"));
        let store = open(folder, "s");
        let form = |a, b| distance(&values(&store, a), &values(&store, b));
        let unit = |word| meaning(word).map(|x| x / distance(&meaning(word), &[0.0; 3]));
        let pairs = (0..6).flat_map(|a| (0..a).map(move |b| (a, b)));
        let (forms, meanings): (Vec<_>, Vec<_>) = pairs
            .map(|(a, b)| (form(a, b), distance(&unit(a), &unit(b)).powi(2)))
            .unzip();
        let r = (&forms).covariance(&meanings) / (&forms).std_dev() / (&meanings).std_dev();

        run(
            folder,
            "isomorphy s --vectors v.txt --backend cpu --out i --force",
        );
        let results = json(folder.join("i/results.json"));
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        assert!(
            (number(&results["isomorphy"]["gold"]["audio"]["mean_r"]) - r).abs() < 2e-3,
            "{line}"
        );
        let groups = results["isomorphy_details"]["token_pairs"]["groups"]
            .as_array()
            .unwrap();
        let sum: f64 = groups
            .iter()
            .map(|g| number(&g["pairs"]) * number(&g["mean"]))
            .sum();
        assert!(
            (sum / forms.iter().sum::<f64>() - 1.0).abs() < 1e-3,
            "{line}"
        );
        assert!(!results["settings"]["forms"]["cues"].is_array());

        run(folder, "inspect s --token cat --out i --force");
        let nearest = &json(folder.join("i/results.json"))["token"]["nearest"][0];
        let least = (1..6)
            .map(|other| form(0, other))
            .fold(f64::INFINITY, f64::min);
        assert!(
            (number(&nearest["distance"]) / least - 1.0).abs() < 1e-12,
            "{line}"
        );
    }
}
