//! `sonolex lexicon`, on a small made-up WordNet.

use std::fs;
use std::path::Path;

use crate::support::{fails, rows, run};

const COMMAND: &str = "lexicon --wordnet . --vectors v.txt --out l.csv";

/// Each noun as written, its lexicographer file, and its hypernym's place in this list.
const NOUNS: [(&str, u8, usize); 19] = [
    ("entity", 3, 99),
    ("animal", 5, 0),
    ("feline", 5, 1),
    ("cat", 5, 2),
    ("lynx", 5, 2),
    ("pony", 5, 1),
    ("mouse", 5, 1),
    ("sheep", 5, 1),
    ("wolf", 5, 1),
    ("Roman", 18, 0),
    ("fireman", 18, 0),
    ("human", 18, 0),
    ("hero", 18, 0),
    ("forum", 14, 0),
    ("axe", 6, 0),
    ("ax", 6, 0),
    ("ice_cream", 13, 0),
    ("cookie", 13, 0),
    ("cooky", 13, 0),
];
const VECTORS: &str = "cat cats lynx lynxes pony ponies mouse mouses sheep sheeps wolf wolves wolfs \
    roman romans fireman firemans human humans hero heroes heros forum forums fora axe ax axes \
    ice_cream ice_creams cookie cooky cookies animal felines";

fn sources(folder: &Path) {
    let mut data = String::from("  1 A licence\n");
    let mut index = String::new();
    for (offset, (word, file, above)) in NOUNS.into_iter().enumerate() {
        data += &format!("{offset:08} {file:02} n 01 {word} 0 001 @ {above:08} n 0000 | a gloss\n");
        index += &format!("{} n 1 1 @ 1 0 {offset:08}  \n", word.to_lowercase());
    }
    let vectors: String = VECTORS
        .split(' ')
        .map(|word| format!("{word} 0.5 1.5\n"))
        .collect();
    let dictionary = ";;; a comment\nCAT  K AE1 T\nCAT(1)  K AA1 T\ncats K AE1 T S # a note\n";
    for (name, text) in [
        ("data.noun", &*data),
        ("index.noun", &index),
        (
            "noun.exc",
            "mice mouse\nwolves wolf\nfora forum\nheroes hero\n",
        ),
        ("v.txt", &vectors),
        ("cmu.dict", dictionary),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

fn plurals(folder: &Path, column: &str) -> Vec<String> {
    let rows = rows(folder.join("l.csv")).into_iter();
    rows.filter(|row| row["number"] == "pl")
        .map(|row| row[column].clone())
        .collect()
}

#[test]
fn only_regular_pairs_with_vectors_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    sources(folder);
    run(folder, &format!("{COMMAND} --dictionary cmu.dict"));
    let kept = "axes cats cookies forums heroes humans lynxes ponies";
    assert_eq!(plurals(folder, "word").join(" "), kept);
    assert_eq!(plurals(folder, "lemma")[2], "cookie");
    let text = fs::read_to_string(folder.join("l.csv")).unwrap();
    assert!(
        text.contains(
            "\ncat,cat,sg,noun.animal,K AE T,cat.n.01\ncats,cat,pl,noun.animal,K AE T S,"
        )
    );
    run(
        folder,
        &format!("{COMMAND} --classes fine --class-size 2 --force"),
    );
    let classes = plurals(folder, "class");
    let feline = "noun.animal/feline.n.01";
    let person = "noun.person/entity.n.01";
    assert_eq!(classes[4..], [person, person, feline, "noun.animal"]);
}

#[test]
fn bad_sources_and_the_users_own_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(fails(folder, COMMAND, 1).contains("has no index.noun"));
    sources(folder);
    assert!(fails(folder, &format!("{COMMAND} --class-size 5"), 2).contains("--classes fine"));
    assert!(fails(folder, &format!("{COMMAND} --dictionary noun.exc"), 1).contains("phones"));
    run(folder, COMMAND);
    assert!(fails(folder, COMMAND, 1).contains("--force"));
    fs::write(folder.join("l.csv"), "word,lemma,number,class,phones\n").unwrap();
    assert!(fails(folder, &format!("{COMMAND} --force"), 1).contains("did not write"));
    fs::remove_file(folder.join("l.csv")).unwrap();
    fs::write(folder.join("index.noun"), "cat n 9 0 1\n").unwrap();
    assert!(fails(folder, COMMAND, 1).contains("index.noun, line 1"));
}

#[test]
fn a_dictionary_may_have_a_bad_byte_in_a_word_but_not_in_phones() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    sources(folder);
    let command = format!("{COMMAND} --dictionary cmu.dict");
    fs::write(folder.join("cmu.dict"), b"CATS  K \xc6 T S\n").unwrap();
    assert!(fails(folder, &command, 1).contains("--encoding"));
    let cmudict = b"CATS  K AE1 T S\nD\xc9J\xc0  D EY2 JH AA1\n";
    fs::write(folder.join("cmu.dict"), cmudict).unwrap();
    run(folder, &command);
    assert_eq!(plurals(folder, "phones")[1], "K AE T S");
}

#[test]
fn alphabetical_vectors_do_not_decide_between_plurals() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    sources(folder);
    let vectors = fs::read_to_string(folder.join("v.txt")).unwrap();
    let mut lines: Vec<&str> = vectors.lines().collect();
    lines.sort_unstable();
    fs::write(folder.join("v.txt"), lines.join("\n") + "\n").unwrap();
    run(folder, COMMAND);
    let kept = "axes cats cookies humans lynxes ponies";
    assert_eq!(plurals(folder, "word").join(" "), kept);
}

#[test]
fn plurals_are_no_singulars_and_other_words_no_plurals() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let write = |name: &str, text: String| fs::write(folder.join(name), text).unwrap();
    // Each word has its number of attested senses after it.
    let words = |list: &'static str| list.split(' ').map(|word| word.split_at(word.len() - 1));
    let index = |list| {
        let line = |(at, (word, attested))| format!("{word} n 1 0 1 {attested} {at}\n");
        words(list).enumerate().map(line).collect()
    };
    let nouns = "man6 men1 workman0 workmen0 datum1 data1 diva0 dive2 ala0 doe0 specie0 species2 \
                 need4 eye3 eyes1 omen1";
    let sense = |(at, (word, _))| format!("{at} 03 n 01 {word} 0 000 | a gloss\n");
    write("data.noun", words(nouns).enumerate().map(sense).collect());
    write("index.noun", index(nouns));
    write("index.adv", index("alas1 needs0"));
    write("index.verb", index("do9 need3"));
    write("noun.exc", "men man\ndata datum\ndive diva\n".into());
    let vectors = |(word, _)| format!("{word} 0.5 1.5\n{word}s 1.5 0.5\n");
    write("v.txt", words(nouns).map(vectors).collect());
    run(folder, COMMAND);
    assert_eq!(
        plurals(folder, "word"),
        ["datums", "dives", "eyes", "needs", "omens"]
    );
}
