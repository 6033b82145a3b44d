//! Inflections other than number, against models that are refitted for each value.

use tempfile::TempDir;

use crate::meanings::{Contrast, Sources};
use crate::testing::meanings::{
    declined, lexicon_files, load, naive_cca, naive_fracss, sources_in, vector,
};

fn contrasted(lexicon: &str, column: &str, base: &str) -> (TempDir, Sources) {
    let folder = lexicon_files(lexicon);
    let mut sources = sources_in(folder.path());
    sources.contrast = Contrast {
        column: Some(column.into()),
        base: Some(base.into()),
        agree: Vec::new(),
    };
    (folder, sources)
}

#[test]
fn each_value_has_its_own_shifts_and_map() {
    let (lexicon, cases) = declined();
    let (_folder, mut sources) = contrasted(&lexicon, "Case", "nom");
    for own_pairs in [false, true] {
        sources.own_pairs = own_pairs;
        for (name, pairs) in &cases {
            let labels: Vec<&str> = pairs.iter().map(|pair| pair.plural.as_str()).collect();
            let (meanings, found) = load(&labels, &sources).unwrap();
            for (pair, word) in pairs.iter().zip(found.into_iter().map(Result::unwrap)) {
                assert_eq!(meanings.value_of(&meanings.words[word]), *name);
                let training: Vec<_> = pairs
                    .iter()
                    .filter(|p| own_pairs || p.plural != pair.plural)
                    .collect();
                let expected = [
                    vector(&pair.plural, 6),
                    naive_cca(&training, pair, 6),
                    naive_fracss(&training, pair, 6),
                ];
                for (space, expected) in meanings.spaces.iter().zip(expected) {
                    let mut both = space.vector(word).iter().zip(expected);
                    assert!(
                        both.all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4 * b.abs().max(1.0)),
                        "{name} {}",
                        space.name
                    );
                }
            }
        }
    }
}

/// Each pair as `base>inflected`, and each word that is left out with its reason.
fn paired(sources: &Sources) -> Vec<String> {
    let paradigms = load(&[], sources).unwrap().0.paradigms.unwrap();
    let name = |word: usize| &paradigms.words[word].word;
    let pairs = paradigms
        .pairs
        .iter()
        .map(|pair| format!("{}>{}", name(pair.base), name(pair.inflected)));
    pairs
        .chain(
            paradigms
                .left_out
                .iter()
                .map(|(word, why)| format!("{word}: {why}")),
        )
        .collect()
}

#[test]
fn pairs_agree_in_the_other_features_and_not_in_a_frequency() {
    let lexicon = "word,lexeme,frequency,tense,person,number\n\
        amo,amare,1,present,1,sg\namas,amare,2,present,2,sg\namamus,amare,3,present,1,pl\n\
        amabam,amare,2,past,1,sg\namabas,amare,3,past,2,sg\namabamus,amare,9,past,1,pl\n\
        amabatis,amare,1,past,2,pl\namare,amare,5,NA,NA,NA\n";
    let (_folder, mut sources) = contrasted(lexicon, "tense", "present");
    assert_eq!(
        paired(&sources),
        [
            "amo>amabam",
            "amamus>amabamus",
            "amas>amabas",
            "amabatis: its lemma has no present form that agrees in person, number",
            "amare: no tense in the lexicon"
        ]
    );
    sources.contrast.agree = vec!["Person".into()];
    assert!(paired(&sources).contains(&"amas>amabatis".into()));
}

#[test]
fn one_lemma_with_two_bases_does_not_unpair_the_others() {
    let lexicon = "word,lemma,number,syllables\nplane,plane,sg,1\nairplane,plane,sg,2\n\
        planes,plane,pl,1\nage,age,sg,1\nages,age,pl,2\nbus,bus,sg,1\nbuses,bus,pl,2\n";
    let (_folder, sources) = contrasted(lexicon, "number", "sg");
    assert_eq!(paired(&sources), ["age>ages", "bus>buses", "plane>planes"]);
}

#[test]
fn syncretic_forms_need_meanings_and_may_share_their_spellings_vector() {
    let lexicon = "word,lemma,case,cell\nrosa,rosa,nom,\nrosae,rosa,gen,rosa.gen\nrosae,rosa,dat,rosa.dat\n\
        rex,rex,nom,\nregis,rex,gen,rex.gen\nregi,rex,dat,\n";
    let (_folder, mut sources) = contrasted(lexicon, "case", "nom");
    assert_eq!(
        paired(&sources),
        [
            "rex>regi",
            "rex>regis",
            "rosae: more than one lemma or case in the lexicon"
        ]
    );
    sources.meaning = Some("cell".into());
    assert_eq!(
        paired(&sources),
        ["rex>regi", "rex>rex.gen", "rosa>rosa.dat", "rosa>rosa.gen"]
    );
    let (meanings, found) = load(&["rosa.dat", "rosa.gen", "regis", "rosae"], &sources).unwrap();
    assert_eq!(
        found,
        [
            Ok(1),
            Ok(2),
            Ok(0),
            Err("more than one meaning in the lexicon".into())
        ]
    );
    let same = meanings
        .spaces
        .iter()
        .map(|space| space.vector(1) == space.vector(2));
    assert_eq!(Vec::from_iter(same), [true, false, false]);
    assert!(
        meanings
            .summary
            .notes
            .concat()
            .contains("take their spelling's vector: rex.gen, rosa.dat and rosa.gen.")
    );
}
