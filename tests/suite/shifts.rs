//! `shifts` against naive f64 code and NumPy's table.

use crate::support;
use crate::support::words::{Pair, dot, files, naive_cca, naive_fracss, pair_files, pairs, vector};

const COMMAND: &str =
    "shifts --vectors vectors.txt --lexicon lexicon.csv --backend cpu --force --out out";

fn cosine(a: &[f64], b: &[f64]) -> f64 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// A word's vector in a file of word2vec's binary format.
fn binary_vector(path: &std::path::Path, word: &str, size: usize) -> Vec<f32> {
    let bytes = std::fs::read(path).unwrap();
    let label = format!("\n{word} ");
    let start = memchr::memmem::find(&bytes, label.as_bytes()).unwrap() + label.len();
    bytemuck::pod_collect_to_vec(&bytes[start..][..4 * size])
}

#[test]
fn scores_and_vectors_match_refitted_models() {
    const SIZE: usize = 5;
    let pairs = pairs(36);
    let folder = pair_files(&pairs, SIZE);
    support::run(folder.path(), COMMAND);
    let results = support::json(folder.path().join("out/results.json"));
    let words: std::collections::BTreeSet<_> = pairs
        .iter()
        .flat_map(|pair| [&pair.lemma, &pair.plural])
        .collect();
    for method in ["base", "global", "cca", "fracss"] {
        for way in ["fitted", "held_out"] {
            let predict = |pair: &Pair| {
                let training: Vec<_> = pairs
                    .iter()
                    .filter(|other| way == "fitted" || other.plural != pair.plural)
                    .collect();
                match method {
                    "base" => vector(&pair.lemma, SIZE),
                    "global" => naive_cca(
                        &training,
                        &Pair {
                            class: "",
                            ..pair.clone()
                        },
                        SIZE,
                    ),
                    "cca" => naive_cca(&training, pair, SIZE),
                    _ => naive_fracss(&training, pair, SIZE),
                }
            };
            let scores = |pair: &Pair| {
                let predicted = predict(pair);
                let real = vector(&pair.plural, SIZE);
                let own = cosine(&predicted, &real);
                let rank = words
                    .iter()
                    .filter(|word| cosine(&predicted, &vector(word, SIZE)) >= own)
                    .count();
                let squared = dot(&predicted, &predicted);
                let distance = (squared + dot(&real, &real) - 2.0 * dot(&predicted, &real)).sqrt();
                let [one, two, twenty] = [1, 2, 20].map(|n| f64::from(rank <= n));
                [own, distance, squared.sqrt(), one, two, twenty]
            };
            for (path, chosen) in [
                ("shifts", &pairs[..]),
                ("shifts_details/classes/six", &pairs[9..15]),
            ] {
                let all: Vec<_> = chosen.iter().map(scores).collect();
                for (index, name) in ["cosine", "distance", "length", "top/1", "top/2", "top/20"]
                    .iter()
                    .enumerate()
                {
                    let exact =
                        all.iter().map(|scores| scores[index]).sum::<f64>() / all.len() as f64;
                    let path = format!("/{path}/{method}/{way}/{name}");
                    let found = results.pointer(&path).unwrap().as_f64().unwrap();
                    assert!(
                        (found - exact).abs() < 1e-6,
                        "{path}: {found} is not {exact}"
                    );
                }
            }
            if method != "base" {
                let file = folder.path().join(format!(
                    "out/plurals/{method}-{}.bin",
                    way.replace('_', "-")
                ));
                let values = binary_vector(&file, &pairs[20].plural, SIZE)
                    .into_iter()
                    .zip(predict(&pairs[20]));
                assert!(
                    values
                        .into_iter()
                        .all(|(found, exact)| (f64::from(found) - exact).abs() < 1e-6)
                );
            }
        }
    }
}

#[test]
fn planted_classes_beat_shuffled_ones_and_cluster_on_the_map() {
    let mut lexicon = String::from("word,lemma,number,class\n");
    let mut vectors = String::new();
    for n in 0..120 {
        let lemma = if n == 0 {
            "<b>&\"=1+1".into()
        } else {
            format!("w{n}")
        };
        let quoted = lemma.replace('"', "\"\"");
        let class = format!("c{}", n % 3);
        lexicon += &format!("\"{quoted}\",l{n},sg,{class}\n\"{quoted}s\",l{n},pl,{class}\n");
        let singular = vector(&lemma, 10);
        let shift = vector(&class, 10);
        let noise = vector(&n.to_string(), 10);
        for (ending, weight) in [("", 0.0), ("s", 1.0)] {
            let values =
                (0..10).map(|i| format!(" {}", singular[i] + weight * (shift[i] + 0.2 * noise[i])));
            vectors += &format!("{lemma}{ending}{}\n", values.collect::<String>());
        }
    }
    let folder = files(&lexicon, &vectors);
    let out = folder.path().join("out");
    let maps = ["1", "4"].map(|threads| {
        support::run(folder.path(), &format!("{COMMAND} --threads {threads}"));
        support::rows(out.join("tables/shift-map.csv"))
    });
    assert_eq!(maps[0], maps[1]);
    let place = |point: usize, axis: &str| maps[0][point][axis].parse::<f64>().unwrap();
    for point in 0..120 {
        let distance = |&other: &usize| {
            (place(point, "x") - place(other, "x")).hypot(place(point, "y") - place(other, "y"))
        };
        let nearest = (0..120)
            .filter(|&other| other != point)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert_eq!(maps[0][point]["class"], maps[0][nearest.unwrap()]["class"]);
    }
    let results = support::json(out.join("results.json"));
    let number = |path: &str| results.pointer(path).unwrap().as_f64().unwrap();
    assert!(number("/shifts_details/shuffled/interval/0") > 0.05);
    let shuffled = number("/shifts_details/shuffled/held_out/cosine");
    let global = number("/shifts/global/held_out/cosine");
    assert!((shuffled - global).abs() < 0.02);
    let svg = std::fs::read_to_string(out.join("figures/shift-map.svg")).unwrap();
    assert!(svg.contains("<title>w7 → w7s, c1</title>") && svg.contains("&lt;b&gt;&amp;"));
    assert!(!svg.contains("<b>") && !crate::support::page(&out).contains("<b>&"));
}

#[test]
fn classes_that_are_too_small_to_test_give_no_null_result() {
    let mut lexicon = String::from("word,lemma,number,class\n");
    let mut vectors = String::new();
    for n in 0..15 {
        for (word, number) in [(format!("w{n}"), "sg"), (format!("w{n}s"), "pl")] {
            lexicon += &format!("{word},l{n},{number},c{}\n", n % 3);
            let values = vector(&word, 4).into_iter().map(|it| format!(" {it}"));
            vectors += &format!("{word}{}\n", values.collect::<String>());
        }
    }
    let folder = files(&lexicon, &vectors);
    support::run(folder.path(), COMMAND);
    let page = crate::support::page(&folder.path().join("out"));
    assert!(page.contains("could not be tested") && !page.contains("no clear sign"));
}

#[test]
fn small_lexicons_get_scores_or_a_reason() {
    let folder = pair_files(&pairs(3), 4);
    support::run(folder.path(), COMMAND);
    let page = crate::support::page(&folder.path().join("out"));
    for words in [
        "at least ten pairs",
        "at least two classes",
        "too few for a fair contest",
    ] {
        assert!(page.contains(words), "{words}");
    }
    let folder = files("word,lemma,number\na,a,sg\nas,a,pl\n", "a 1 2\nb 2 1\n");
    let message = support::fails(folder.path(), COMMAND, 1);
    assert!(
        message.contains("at least 2 singular–plural pairs")
            && message.contains("\"as\": no vector"),
        "{message}"
    );
}

#[test]
#[ignore = "needs the reference data"]
fn english_scores_match_numpy() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = support::sonolex(folder.path());
    command
        .args(["shifts", "--backend", "cpu", "--out", "out", "--vectors"])
        .arg(support::data("english/vectors.bin"));
    command
        .arg("--lexicon")
        .arg(support::data("english/lexicon.csv"))
        .assert()
        .success();
    let results = support::json(folder.path().join("out/results.json"));
    let table = [
        ("base", 0.706, 6.78, 0.711),
        ("global", 0.743, 6.87, 0.835),
        ("cca", 0.761, 6.89, 0.877),
        ("fracss", 0.80649, 5.72, 0.927),
    ];
    for (method, cosine, length, top) in table {
        let scores = &results["shifts"][method]["fitted"];
        for (found, recorded, step) in [
            (&scores["cosine"], cosine, 1e-3),
            (&scores["length"], length, 1e-2),
            (&scores["top"]["2"], top, 1e-3),
        ] {
            assert!(
                (found.as_f64().unwrap() - recorded).abs() <= step / 2.0,
                "{method}: {found}"
            );
        }
    }
}
