//! The lexicon, and the spaces against models that are really refitted without each pair.

use crate::meanings::Sources;
use crate::testing::meanings::{
    load, naive_cca, naive_fracss, pair_sources, pairs, sources, vector, vectors_file,
};

use crate::testing;

#[test]
fn spaces_match_refitted_models() {
    // More pairs than dimensions, as many, and fewer.
    for (count, dimensions) in [(40, 6), (13, 12), (12, 12), (20, 30), (3, 8)] {
        let pairs = pairs(count);
        let (_folder, mut sources) = pair_sources(&pairs, dimensions);
        // The last pair is not spoken, and still counts.
        let spoken = &pairs[..count - 1];
        let labels: Vec<&str> = spoken
            .iter()
            .flat_map(|p| [p.plural.as_str(), &p.lemma])
            .collect();
        for own_pairs in [false, true] {
            sources.own_pairs = own_pairs;
            let (meanings, found) = load(&labels, &sources).unwrap();
            for (index, pair) in spoken.iter().enumerate() {
                let training: Vec<_> = pairs
                    .iter()
                    .filter(|p| own_pairs || p.plural != pair.plural)
                    .collect();
                let plurals = [
                    vector(&pair.plural, dimensions),
                    naive_cca(&training, pair, dimensions),
                    naive_fracss(&training, pair, dimensions),
                ];
                let both = meanings.select(&[0, 1].map(|i| found[2 * index + i].clone().unwrap()));
                for (space, plural) in both.spaces.iter().zip(plurals) {
                    let expected = [plural, vector(&pair.lemma, dimensions)].concat();
                    for (&made, expected) in space.vectors.iter().zip(expected) {
                        let error = (f64::from(made) - expected).abs() / expected.abs().max(1.0);
                        assert!(
                            error < 1e-4,
                            "{} {count} {own_pairs} {index}: {error}",
                            space.name
                        );
                    }
                }
            }
        }
    }
}

const AWKWARD: &str = "Word;Lemma;Number;Class;Phones
cat;cat;SG;animal;K  AE T
cats;cat;Plural;NA;
cat;cat;sg;;
Hund;Hund;sg;animal;
Hunde;Hund;pl;food;
sheep;sheep;sg;;
sheep;sheep;pl;;
colour;colour;sg;;
color;colour;sg;;
colours;colour;pl;;
ghost;ghost;sg;;
ghosts;ghost;pl;;
oats;oat;pl;;
null;null;sg;;
";

#[test]
fn labels_find_their_words_or_a_reason() {
    let words = "cat cats Hund Hunde sheep colour color colours ghosts oats null the";
    let (_folder, sources) = sources(AWKWARD, &vectors_file(words.split(' '), 4));
    let expected = [
        ("CATS", "cats"),
        ("cats", "cats"),
        ("Cat", "cat"),
        ("HUNDE", "Hunde"),
        ("null", "null"),
        ("the", "not in the lexicon"),
        ("SHEEP", "more than one lemma or number in the lexicon"),
        ("ghost", "no vector"),
        ("ghosts", "its singular has no vector"),
        ("oats", "its lemma has no singular in the lexicon"),
    ];
    let (meanings, found) = load(&expected.map(|e| e.0), &sources).unwrap();
    let name = |found: Result<usize, String>| {
        found.map_or_else(|why| why, |w| meanings.words[w].word.clone())
    };
    assert_eq!(
        Vec::from_iter(found.into_iter().map(name)),
        expected.map(|e| e.1)
    );

    let words: Vec<_> = meanings
        .words
        .iter()
        .map(|w| (w.word.as_str(), w.class.as_deref()))
        .collect();
    let animal = Some("animal");
    assert_eq!(
        words,
        [
            ("Hunde", animal),
            ("cat", animal),
            ("cats", animal),
            ("null", None)
        ]
    );
    assert_eq!(meanings.words[1].phones.as_deref(), Some("K AE T"));
    assert!(meanings.words[2].is_inflected());
    let plurals = meanings.paradigms.as_ref().unwrap();
    let singulars = plurals
        .pairs
        .iter()
        .map(|pair| &plurals.words[pair.base].word);
    assert_eq!(Vec::from_iter(singulars), ["Hund", "cat", "colour"]);
    assert!(meanings.summary.pairs.value.unwrap().too_few_pairs);
    let endings = meanings
        .summary
        .notes
        .iter()
        .map(|note| note.rsplit(": ").next().unwrap());
    assert_eq!(
        Vec::from_iter(endings),
        [
            "\"HUNDE\" as \"Hunde\".",
            "cat.",
            "sheep.",
            "colour.",
            "Hunde."
        ]
    );
}

#[test]
fn without_a_lexicon_there_is_one_space() {
    let (_folder, mut sources) = sources("", "us 1 2\nUS 2 1\ncat 3 1\ncat 0 1\nnil 0 0\n");
    sources.lexicon = None;
    let labels = ["us", "CAT", "US", "cat", "nil"];
    let (meanings, found) = load(&labels, &sources).unwrap();
    assert_eq!(
        found,
        [Ok(2), Ok(1), Ok(0), Ok(1), Err("a zero vector".into())]
    );
    assert_eq!(meanings.spaces.len(), 1);
    assert_eq!(meanings.spaces[0].vectors, [2.0, 1.0, 3.0, 1.0, 1.0, 2.0]);
    assert!(meanings.summary.notes[0].contains("duplicate"));
    assert!(meanings.summary.notes[1].ends_with("its own entry: us."));
}

#[test]
fn a_corpus_in_capitals_takes_the_lower_case_vectors() {
    let (_folder, mut sources) = sources("", "CAT 1 2\ncat 3 1\nBBC 5 1\n");
    sources.lexicon = None;
    let (meanings, found) = load(&["BBC", "CAT"], &sources).unwrap();
    assert_eq!(found, [Ok(0), Ok(1)]);
    assert_eq!(meanings.spaces[0].vectors, [5.0, 1.0, 3.0, 1.0]);
}

#[test]
fn a_lone_pair_cannot_be_held_out() {
    let (_folder, sources) = pair_sources(&pairs(1), 5);
    let (_, found) = load(&["w001", "w000s"], &sources).unwrap();
    assert_eq!(
        found,
        [
            Ok(0),
            Err("the lexicon's other pairs predict no vector for it".into())
        ]
    );
}

#[test]
fn bad_lexicon_rows_are_named() {
    let cases = [
        ("a,a,sg\nb,b,dual\n", "line 3: the number \"dual\""),
        ("a,,sg\n", "line 2: the `lemma` cell is empty"),
        (
            "nulls,null,pl\nnails,NA,pl\n",
            "line 3: the `lemma` cell is empty",
        ),
        ("a,#N/A,sg\n", "line 2: the `lemma` cell is empty"),
        ("", "no words"),
    ];
    for (rows, cause) in cases {
        let (_folder, sources) = sources(&format!("word,lemma,number\n{rows}"), "a 1 2");
        let message = load(&["a"], &sources).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn english_cosines_match_numpy() {
    let mut sources = Sources::new(testing::data("english/vectors.bin"));
    sources.lexicon = Some(testing::data("english/lexicon.csv").into());
    let fit = load(&[], &sources).unwrap().0.summary.pairs.value.unwrap();
    assert_eq!(
        (fit.all.pairs, fit.classes, fit.too_few_pairs),
        (11_711, 26, false)
    );
    assert!(
        (fit.all.cca.fitted - 0.761).abs() < 6e-4
            && (fit.all.fracss.fitted - 0.806_485_8).abs() < 1e-6
    );
    assert!((fit.all.fracss.held_out - 0.80).abs() < 6e-3);
}

#[test]
fn the_order_of_repeated_rows_does_not_matter() {
    let a = "bat,bat,sg,animal,B AE T\n";
    let b = "bat,bat,sg,tool,B AA T\n";
    for rows in [[a, b], [b, a]] {
        let lexicon = format!(
            "word,lemma,number,class,phones\n{}bats,bat,pl,,\n",
            rows.concat()
        );
        let (_folder, sources) = sources(&lexicon, &vectors_file(["bat", "bats"], 4));
        let (meanings, _) = load(&["bat"], &sources).unwrap();
        assert_eq!(meanings.words[0].class.as_deref(), Some("animal"));
        assert_eq!(meanings.words[0].phones.as_deref(), Some("B AA T"));
        assert!(meanings.summary.notes.concat().contains("several classes"));
    }
}
