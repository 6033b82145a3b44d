//! Studies of inflections other than number.

use std::fs;

use crate::spaces::store;
use crate::support::words::{declined, lexicon_files, pair_files, pairs};
use crate::support::{column, fails, json, page, run};

#[test]
fn each_value_is_counted_apart() {
    let lexicon = declined().0;
    let folder = lexicon_files(&lexicon);
    let folder = folder.path();
    store(folder, "s", &lexicon);
    let flags =
        "--vectors vectors.txt --lexicon lexicon.csv --inflection case --backend cpu --out r";
    assert!(fails(folder, &format!("shifts {flags}"), 2).contains("needs --base"));
    assert!(
        fails(folder, &format!("shifts {flags} --base abl"), 1)
            .contains("one of: acc, dat, gen, NOM")
    );
    run(
        folder,
        &format!("study s {flags} --base nom --folds 2 --min-tokens 1 --trials 2"),
    );
    let results = json(folder.join("r/results.json"));
    assert_eq!(results["shifts_details"]["values"]["acc"]["pairs"], 12);
    // Figure 8, counted again from the predictions.
    let value = |word: &str| {
        ["acc", "dat", "gen"]
            .iter()
            .position(|v| word.ends_with(v))
            .map_or(0, |at| at + 1)
    };
    let lemma = |word: &str| word[1..4].parse::<u32>().unwrap().max(1);
    let mut counts = [[[0; 4]; 2]; 4];
    for row in crate::support::rows(folder.join("r/predictions.csv"))
        .iter()
        .filter(|row| row["space"] == "cca")
    {
        let word = &row["word"];
        let predicted = &row["predicted"];
        counts[value(word)][usize::from(lemma(word) != lemma(predicted))][value(predicted)] += 1;
    }
    assert_eq!(
        results["analysis"]["spaces"]["cca"]["confusions"]["test"]["counts"],
        serde_json::json!(counts)
    );
}

#[test]
fn a_tense_gives_the_numbers_of_a_number_in_its_own_words() {
    let folder = pair_files(&pairs(20), 6);
    let folder = folder.path();
    let nouns = fs::read_to_string(folder.join("lexicon.csv")).unwrap();
    let verbs = nouns
        .replace("number", "tense")
        .replace(",sg,", ",present,")
        .replace(",pl,", ",past,");
    fs::write(folder.join("verbs.csv"), verbs).unwrap();
    let words = nouns
        .lines()
        .skip(1)
        .filter_map(|line| line.split(',').next());
    store(
        folder,
        "s",
        &words.fold("word\n".to_owned(), |table, word| {
            table + &format!("{word}\n").repeat(2)
        }),
    );
    let study = "study s --vectors vectors.txt --folds 2 --trials 2 --backend cpu";
    run(
        folder,
        &format!("{study} --lexicon lexicon.csv --out number"),
    );
    run(
        folder,
        &format!("{study} --lexicon verbs.csv --inflection tense --base present --out tense"),
    );
    let [number, tense] =
        ["number", "tense"].map(|name| json(folder.join(name).join("results.json")));
    for key in ["spaces", "shifts", "isomorphy"] {
        assert!(
            number[key].is_object() && number[key] == tense[key],
            "{key}"
        );
    }
    let groups = &number["analysis"]["groups"];
    let test = &number["analysis"]["number_match_test"];
    assert!(groups["plural_with_singular"].is_object() && test.is_object());
    assert_eq!(
        groups["plural_with_singular"],
        tense["analysis"]["groups"]["past_with_present"]
    );
    assert_eq!(*test, tense["analysis"]["value_match_test"]);
    assert_eq!(
        column(folder.join("tense/words.csv"), "tense")[..2],
        ["past", "present"]
    );
    assert_eq!(
        column(folder.join("number/plurals/pairs.csv"), "singular"),
        column(folder.join("tense/inflected/pairs.csv"), "base")
    );
    // Only the titles of the cited papers speak of plurals.
    let page = page(&folder.join("tense"))
        .to_lowercase()
        .replace("spoken plurals", "")
        .replace("pluralization", "")
        + &tense.to_string();
    for word in ["plural", "singular", "number match", "own number"] {
        assert!(
            !page.contains(word),
            "{:?}",
            page.lines().find(|line| line.contains(word))
        );
    }
}
