//! How n-grams are cut and stored.

use std::collections::BTreeSet;
use std::fs;

use sonolex::Store;

use super::{cues, open, same_after_export, with};
use crate::support::{data, fails, rows, run};

#[test]
fn ngrams_are_cut_as_linguists_expect() {
    let table = "word,phones,syllables\nbanana,b  a n a,ba-na\na,NA,nan\nt͡ʃe\u{301}n\u{325},t͡ʃ e,NA\nNA,,n-a\n";
    let folder = with(&[("t.csv", table)]);
    let folder = folder.path();
    let made = |flags: &str| {
        let notes = fails(folder, &format!("import t.csv {flags} --out s --force"), 0);
        (
            cues(&open(folder, "s")).into_values().collect::<Vec<_>>(),
            notes,
        )
    };
    let tied = "#t͡ʃ\u{e9}|t͡ʃ\u{e9}n\u{325}|\u{e9}n\u{325}#";
    assert_eq!(
        made("--ngrams 3").0,
        ["#NA|NA#", "#a#", "#ba|ana|ban|na#|nan", tied]
    );
    same_after_export(folder, "s");
    let (found, notes) = made("--ngrams 2 --column phones");
    assert_eq!(found, ["# b|a #|a n|b a|n a", "# t͡ʃ|e #|t͡ʃ e"]);
    assert!(notes.contains("no form: 2"), "{notes}");
    assert_eq!(rows(folder.join("s/left-out.csv")).len(), 2);
    let (_, notes) = made("--ngrams 3 --column phones --separator=");
    assert!(!notes.contains("spaces too"), "{notes}");
    let (found, notes) = made("--ngrams 4 --column Syllables --separator -");
    assert_eq!(found, ["#-n-a-#", "", "#-ba-na-#"]);
    assert!(notes.contains("\"nan\", are too short"), "{notes}");
    fs::write(folder.join("t.csv"), "word,chunks\ncat,K AE T\n").unwrap();
    assert!(made("--ngrams 3 --column chunks").1.contains("spaces too"));
}

#[test]
fn the_columns_of_several_stores_join_in_any_letter_case() {
    let tables = [
        ("a.csv", "word,Number\ncats,pl\n"),
        ("b.csv", "word,number\nhat,sg\n"),
    ];
    let folder = with(&tables);
    let folder = folder.path();
    run(folder, "import a.csv --ngrams 2 --out a");
    run(folder, "import b.csv --ngrams 2 --out b");
    let both = Store::open_all(&[folder.join("a"), folder.join("b")]).unwrap();
    assert_eq!(
        [0, 1].map(|token| crate::support::cells(&both, token)),
        [["pl"], ["sg"]]
    );
}

#[test]
fn stores_of_ngrams_open_together_and_notice_damage() {
    let folder = with(&[("a.csv", "word\nmat\n"), ("b.csv", "word\ncat\nzoo\n")]);
    let folder = folder.path();
    run(folder, "import a.csv --ngrams 2 --out a");
    run(folder, "import b.csv --ngrams 2 --out b");
    run(folder, "import b.csv --ngrams 3 --out c");
    let both = Store::open_all(&[folder.join("a"), folder.join("b")]).unwrap();
    assert_eq!(both.cues().len(), 10);
    assert!(
        cues(&both)
            .into_values()
            .eq(["#c|at|ca|t#", "#m|at|ma|t#", "#z|o#|oo|zo"])
    );
    let stderr = fails(folder, "inspect a c", 1);
    assert!(
        stderr.contains("(3-grams of `word`) than a (2-grams of `word`)"),
        "{stderr}"
    );
    let sound = fs::read(folder.join("b/rows.u32")).unwrap();
    for damage in [
        &sound[..sound.len() - 1],
        &[&[9], &sound[1..]].concat(),
        &[&sound[..], &[0]].concat(),
    ] {
        fs::write(folder.join("b/rows.u32"), damage).unwrap();
        assert!(fails(folder, "inspect b", 1).contains("damaged"));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn judilings_tables_import() {
    let folder = tempfile::tempdir().unwrap();
    for (table, column) in [
        ("latin_mini.csv", "Word"),
        ("french_mini.csv", "Orthography"),
    ] {
        let table = data(&format!("judiling/{table}"));
        fs::copy(&table, folder.path().join("t.csv")).unwrap();
        run(
            folder.path(),
            &format!("import t.csv --ngrams 3 --column {column} --out s --force"),
        );
        let store = open(folder.path(), "s");
        let expected = rows(table);
        let found = cues(&store);
        assert_eq!(found.len(), expected.len());
        for (token, row) in store.tokens().zip(expected) {
            let letters: Vec<char> = format!("#{}#", row[column]).chars().collect();
            let cues: BTreeSet<String> = letters.windows(3).map(String::from_iter).collect();
            assert_eq!(found[&token.id], Vec::from_iter(cues).join("|"));
            assert_eq!(
                (
                    &token.word,
                    token.get("lexeme").or(token.get("Lexeme")).unwrap()
                ),
                (&row[column], &*row["Lexeme"])
            );
        }
    }
}

#[test]
fn a_segment_that_looks_like_the_edge_mark_is_no_edge() {
    let folder = with(&[("t.csv", "word,disc\ncart,k#t\ntea,ti\nlock,lQk\n")]);
    let folder = folder.path();
    run(folder, "import t.csv --ngrams 2 --column disc --out s");
    let cues = cues(&open(folder, "s"));
    assert_eq!([&cues["cart"], &cues["tea"]], ["#k|k＃|t#|＃t", "#t|i#|ti"]);
}

#[test]
fn phones_are_never_glued_or_taken_for_one() {
    let most = "word,phones\ncat,kæt\ndog,dɒg\nice cream,aɪs kɹim\n";
    let few = "word,phones\ncat,kæt\ndog,d ɒ g / d ɔ g\nhen,/h ɛ n/\nhat,h æ t\neye,aɪ\nroof,n/a\n";
    let folder = with(&[("most.csv", most), ("few.csv", few)]);
    let folder = folder.path();
    let error = fails(
        folder,
        "import most.csv --ngrams 3 --column phones --out s",
        1,
    );
    assert!(error.contains("--separator="), "{error}");
    run(folder, "import few.csv --ngrams 1 --column phones --out s");
    run(folder, "fit s --simulate word --out model");
    run(folder, "predict model few.csv --out heard");
    let reasons = |name| crate::support::column(folder.join(name).join("left-out.csv"), "reason");
    assert_eq!(reasons("heard"), reasons("s"));
    let store = open(folder, "s");
    assert!(
        cues(&store)
            .values()
            .eq(["#|d|g|ɒ", "#|aɪ", "#|h|t|æ", "#|h|n|ɛ"])
    );
    let reasons = store
        .left_out()
        .iter()
        .map(|token| [&token.word, &token.reason]);
    let reasons = BTreeSet::from_iter(reasons);
    assert!(
        reasons
            .iter()
            .eq(&[["cat", "phones without spaces"], ["roof", "no form"]])
    );
}

#[test]
fn a_header_that_may_be_the_word_word_is_not_dropped_silently() {
    for (text, is_in_doubt) in [
        ("word\ncat\ndog\n", true),
        ("word,12\ncat,7\n", true),
        ("Word\tnoun\ncat\tnoun\n", true),
        ("word,frequency\ncat,7\n", false),
        (",word\n0,cat\n", false),
        ("word\nword\ncat\n", false),
    ] {
        let folder = with(&[("t.csv", text)]);
        let notes = fails(folder.path(), "import t.csv --ngrams 3 --out s", 0);
        assert_eq!(notes.contains("is its header"), is_in_doubt, "{text:?}");
    }
}

#[test]
fn each_stage_of_an_import_is_named() {
    let folder = with(&[("t.csv", "word,length\ncat,3\ndog,3\n")]);
    let stages = fails(folder.path(), "import t.csv --ngrams 3 --out s", 0);
    assert_eq!(
        stages,
        "Reading the tokens\nMaking n-grams\nWriting the store\n"
    );
}

#[test]
fn what_cannot_be_seen_or_is_missing_is_no_segment() {
    let table = "word,phones\nkat,k a t\nka\u{ad}t,k a t\n\u{200f}kat\u{200b},k a t\nna,NA\n";
    let folder = with(&[("words.csv", table)]);
    let folder = folder.path();
    run(folder, "import words.csv --ngrams 1 --out letters");
    assert_eq!(open(folder, "letters").cues(), ["#", "a", "k", "n", "t"]);
    run(
        folder,
        "import words.csv --ngrams 1 --column phones --out phones",
    );
    assert_eq!(open(folder, "phones").cues(), ["#", "a", "k", "t"]);
    run(
        folder,
        "import words.csv --ngrams 1 --separator \u{ad} --out parts",
    );
    assert_eq!(open(folder, "parts").cues(), ["#", "ka", "kat", "na", "t"]);
}

#[test]
fn a_stimulus_of_one_phone_is_known_from_the_model() {
    let learnt = "word,phones\n猫,mao1\n水,shui3\n老师,lao3 shi1\n";
    let asked = "word,phones\n猫,mao1\n水,shui3\n狗,gou3\n";
    let folder = with(&[("learnt.csv", learnt), ("asked.csv", asked)]);
    let folder = folder.path();
    let import = [
        "import",
        "learnt.csv",
        "--ngrams",
        "2",
        "--column",
        "phones",
    ];
    let mut command = crate::support::sonolex(folder);
    let command = command
        .args(import)
        .args(["--separator", " ", "--out", "s"]);
    command.assert().success();
    run(folder, "fit s --simulate word --out model");
    run(folder, "predict model asked.csv --out heard");
    let words = crate::support::column(folder.join("heard/predictions.csv"), "token");
    assert_eq!(words.len(), 3);
}
