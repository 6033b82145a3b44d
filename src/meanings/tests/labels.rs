//! How labels find their words.

use crate::testing::meanings::{load, sources, vectors_file};

/// The word that each label finds among the `listed` ones, with and without a lexicon, or `-`.
fn found(labels: &str, listed: &str) -> String {
    let row = |word: &str| format!("{word}\t{word}\tsg\n");
    let lexicon = String::from_iter(listed.split(' ').map(row));
    let lexicon = format!("word\tlemma\tnumber\n{lexicon}");
    let (_folder, mut sources) = sources(&lexicon, &vectors_file(listed.split(' '), 4));
    let mut words = || {
        let (meanings, found) = load(&Vec::from_iter(labels.split(' ')), &sources).unwrap();
        sources.lexicon = None;
        let name =
            |word: &Result<usize, _>| word.as_ref().map_or("-", |&at| &meanings.words[at].word);
        Vec::from_iter(found.iter().map(name)).join(" ")
    };
    let in_lexicon = words();
    assert_eq!(in_lexicon, words());
    in_lexicon
}

#[test]
fn labels_find_their_words() {
    for (labels, listed, expected) in [
        (
            "cats, “Dogs.” ¿qué? ‘cats’ the(2)",
            "cats dogs qué the",
            "cats dogs qué cats the",
        ),
        (
            "don’t l'eau Mr., cats' (cats)",
            "don't l’eau Mr. Mr cats",
            "don't l’eau Mr. - -",
        ),
        (
            r"hund straße essen caf\e'",
            "Hund HUND Straße Essen essen café",
            "Hund Straße essen café",
        ),
        (
            "SINIR SİNİR İNSANLAR IRMAK EV",
            "sınır sinir insanlar ırmak ev",
            "sınır sinir insanlar ırmak ev",
        ),
        ("SINIR sinir", "ırmak sinir", "- sinir"),
        ("Haus\u{ad}tür Baum\u{200b}", "Haustür Baum", "Haustür Baum"),
    ] {
        assert_eq!(found(labels, listed), expected);
    }
    // One Turkish word does not make a list Turkish.
    let english = String::from_iter((0..40).map(|n| format!("w{n} "))) + "ıt it";
    assert_eq!(found("IT It", &english), "it it");
}

#[test]
fn a_turkish_word_that_python_put_in_small_letters_is_found() {
    let found = found("i\u{307}nsan i\u{307}zmir", "insan İzmir ırmak");
    assert_eq!(found, "insan İzmir");
}

#[test]
fn a_file_that_lacks_many_words_shows_its_nearest_entries() {
    for (listed, shown) in [
        (
            "/c/de/hund /c/en/cat /c/en/dog",
            "\"/c/en/cat\" for \"cat\"",
        ),
        ("cat_NOUN dog_NOUN", "\"dog_NOUN\" for \"dog\""),
        ("cats dog", "\"cats\" for \"cat\""),
        ("1 2 3 4", "begins with \"1\", \"2\" and \"3\""),
    ] {
        let (_folder, mut sources) = sources("", &vectors_file(listed.split(' '), 4));
        sources.lexicon = None;
        let notes = load(&["cat", "dog"], &sources)
            .unwrap()
            .0
            .summary
            .notes
            .concat();
        assert!(notes.contains(shown), "{notes}");
    }
}
