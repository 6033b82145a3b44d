//! What the analysis and the report make of each split, counted again from `predictions.csv`.

use std::collections::HashSet;

use serde_json::Value;
use tempfile::TempDir;

use crate::spaces::store;
use crate::support::words::{pair_files, pairs};
use crate::support::{column, json, page, rows, run};

/// Evaluates twelve pairs. Ann says every word, Bob the singulars and Cy every third word.
fn evaluated(flags: &str) -> (TempDir, Value, String) {
    let pairs = &pairs(13)[1..];
    let folder = pair_files(pairs, 6);
    let mut table = "word,speaker,part\n".to_owned();
    for (n, word) in pairs
        .iter()
        .flat_map(|pair| [&pair.lemma, &pair.plural])
        .enumerate()
    {
        let said = [
            ("Ann,train", true),
            ("<Bob>,train", n % 2 == 0),
            ("Cy,test", n % 3 == 0),
        ];
        table.extend(
            said.iter()
                .filter(|said| said.1)
                .map(|(who, _)| format!("{word},{who}\n")),
        );
    }
    store(folder.path(), "s", &table);
    let inputs = "--vectors vectors.txt --lexicon lexicon.csv --backend cpu --out r";
    run(folder.path(), &format!("evaluate s {inputs} {flags}"));
    let out = folder.path().join("r");
    let page = page(&out);
    assert!(!page.contains("NaN") && !page.contains("<Bob>"));
    (
        folder,
        json(out.join("results.json"))["analysis"].take(),
        page,
    )
}

#[test]
fn held_out_speakers_and_unheard_words_are_reported_apart() {
    let (folder, analysis, page) = evaluated("--hold-out speaker --ridge auto");
    let out = folder.path().join("r");
    let mut said = rows(out.join("predictions.csv"));
    said.retain(|row| row["space"] == "cca");
    let heard = |word: &str, fold: &str| {
        said.iter()
            .any(|row| row["word"] == word && row["fold"] != fold)
    };
    let share = |ranks: &[u32], n| {
        ranks.iter().filter(|&&rank| rank <= n).count() as f64 / ranks.len() as f64
    };
    for (key, wanted) in [("heard", true), ("unheard", false)] {
        let these = said
            .iter()
            .filter(|row| heard(&row["word"], &row["fold"]) == wanted);
        let ranks: Vec<u32> = these.map(|row| row["rank"].parse().unwrap()).collect();
        let found = &analysis["spaces"]["cca"]["by_training"][key];
        assert_eq!(found["tokens"], ranks.len());
        assert_eq!(
            found["top"],
            serde_json::json!([1, 2, 3, 4, 5].map(|n| share(&ranks, n)))
        );
    }
    assert_eq!(analysis["unheard"]["words"], 8);
    let table = rows(out.join("tables/accuracy-by-held-out.csv"));
    assert_eq!(table.len(), 3);
    for row in table {
        let these = said
            .iter()
            .filter(|token| token["speaker"] == row["speaker"]);
        let ranks: Vec<u32> = these.map(|row| row["rank"].parse().unwrap()).collect();
        assert_eq!(row["CCA"].parse(), Ok(share(&ranks, 1)));
    }
    assert!(page.contains("table-accuracy-by-training") && page.contains("figure-ridge"));
    assert_eq!(
        HashSet::<String>::from_iter(column(out.join("tables/ridge.csv"), "fold")).len(),
        3
    );
}

#[test]
fn without_classes_cca_is_not_said_to_use_them() {
    let (folder, _, with) = evaluated("--hold-out speaker");
    let lexicon = folder.path().join("lexicon.csv");
    let text = std::fs::read_to_string(&lexicon).unwrap();
    std::fs::write(lexicon, text.replacen("class", "group", 1)).unwrap();
    let inputs = "--vectors vectors.txt --lexicon lexicon.csv --hold-out speaker";
    run(folder.path(), &format!("evaluate s {inputs} --out plain"));
    let without = page(&folder.path().join("plain"));
    for (page, has_classes) in [(with, true), (without, false)] {
        assert_eq!(page.contains("shift of its semantic class"), has_classes);
        assert_eq!(page.contains("adds one shift to every"), !has_classes);
    }
}

#[test]
fn tokens_that_are_never_held_out_do_not_count() {
    let (folder, analysis, page) = evaluated("--fold-column part");
    assert_eq!(
        (&analysis["lemmas"], &analysis["baseline"]["share"]),
        (&8.into(), &0.125.into())
    );
    assert!(page.contains("36 of the 44 never are") && !page.contains("error over the folds"));
    let tested = column(folder.path().join("r/predictions.csv"), "word");
    let confused = analysis["spaces"]["gold"]["commonest_confusions"]
        .as_array()
        .unwrap();
    assert!(
        confused
            .iter()
            .all(|confusion| tested.iter().any(|word| confusion["word"] == **word))
    );

    let (_, analysis, page) = evaluated("--hold-out-inflected");
    assert_eq!(
        analysis["unheard"],
        serde_json::json!({ "words": 12, "tokens": 16 })
    );
    assert!(
        page.contains("of words that training lacked") && !page.contains("particular to those")
    );
}

#[test]
fn without_a_hold_out_nothing_is_said_of_test_tokens() {
    let (_, analysis, page) = evaluated("");
    assert!(
        analysis["number_match_test"]["test"].is_null()
            && analysis["number_match_test"]["train"].is_object()
    );
    assert!(
        page.contains("training tokens were recognised") && page.contains("No token is held out")
    );
    for claim in [
        "held-out tokens",
        "<td>test",
        "test tokens</text>",
        "figure-accuracy-by-fold",
        "figure-ridge",
    ] {
        assert!(!page.contains(claim), "{claim}");
    }
}
