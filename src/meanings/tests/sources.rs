//! What the sources of meanings may hold and take: cells as people type them, twins, and memory.

use crate::base::memory::Budget;
use crate::base::progress::Silent;
use crate::meanings::labels::Labels;
use crate::meanings::simulation::Simulation;
use crate::meanings::{Meanings, Sources};

use crate::testing::meanings::{
    Pair, load, naive_cca, naive_fracss, pair_sources, pairs, sources, vectors_file,
};

fn simulation(columns: &[&str], dimensions: usize) -> Option<Simulation> {
    let mut simulation = Simulation::new(columns.iter().map(|&name| name.into()).collect());
    simulation.dimensions = dimensions;
    simulation.seed = 1;
    Some(simulation)
}

#[test]
fn spellings_of_one_feature_share_its_simulated_vector() {
    let vectors = |rows: &[&str]| {
        let columns = ["lexeme", "number", "person"];
        let cells = |row: &&str| Vec::from_iter(row.split(' ').map(String::from));
        let rows: Vec<_> = rows.iter().map(cells).collect();
        let tokens = rows.iter().map(|row| (row[0].as_str(), &row[1..]));
        let names = columns.map(String::from);
        let sources = Sources {
            simulation: simulation(&columns, 8),
            ..Sources::default()
        };
        let labels = Labels::new(&names, tokens, None, &names);
        let (meanings, _) = Meanings::load(&labels, &sources, &Silent).unwrap();
        meanings.spaces[0].vectors.clone()
    };
    let clean = vectors(&["a essen pl 1", "b essen pl 1"]);
    assert_eq!(
        vectors(&["a essen pl 1", "b essen Pl 1.0", "b essen PL 1"]),
        clean
    );
    assert_ne!(vectors(&["a essen pl 1", "b Essen pl 1"]), clean);
}

#[test]
fn a_lexicons_classes_and_phones_follow_the_rules_for_cells() {
    let lexicon = "word,lemma,number,class,phones\ncat,cat,sg,animal,k æ t / k a t\n\
                   dog,dog,sg,Animal,dɒg\nhen,hen,sg,animal,h ɛ n\n";
    let words = ["cat", "dog", "hen"];
    let (_folder, sources) = sources(lexicon, &vectors_file(words, 4));
    let (meanings, _) = load(&words, &sources).unwrap();
    assert!(
        meanings
            .words
            .iter()
            .all(|word| word.class.as_deref() == Some("animal"))
    );
    let phones = meanings.words.iter().map(|word| word.phones.as_deref());
    assert_eq!(Vec::from_iter(phones), [Some("k æ t"), None, Some("h ɛ n")]);
    assert_eq!(meanings.summary.notes.len(), 2);
}

#[test]
fn the_base_that_an_error_advises_works() {
    for [singular, plural, advice] in [["S", "P", "--base S"], ["N;SG", "N;PL", "--base \"N;SG\""]]
    {
        let lexicon = format!("word,lemma,number\ncats,cat,{plural}\ncat,cat,{singular}\n");
        let (_folder, mut sources) = sources(&lexicon, &vectors_file(["cat", "cats"], 4));
        let error = load(&["cat"], &sources).unwrap_err().to_string();
        assert!(error.ends_with(advice), "{error}");
        sources.contrast.base = Some(singular.into());
        let (meanings, _) = load(&["cat"], &sources).unwrap();
        assert_eq!(meanings.paradigms.unwrap().pairs.len(), 1);
    }
}

#[test]
fn a_pair_is_held_out_with_its_twins() {
    // More pairs than dimensions, and fewer.
    for (count, dimensions) in [(30, 6), (20, 30)] {
        let mut all = pairs(count);
        // Twins in one class, which is then too small; in two classes; and three without a class.
        let twins = [(5, "five"), (10, "large"), (16, ""), (16, "")];
        all.extend(twins.map(|(of, class)| Pair {
            class,
            ..all[of].clone()
        }));
        // Syncretic forms, of which one has a base that is also in another pair.
        let distinct = all[..count].to_vec();
        all[1].plural = all[0].plural.clone();
        all.push(Pair {
            plural: all[2].plural.clone(),
            ..all[3].clone()
        });
        let mut lexicon = String::from("word,lemma,number,class,sense\n");
        for (
            n,
            Pair {
                lemma,
                plural,
                class,
            },
        ) in all.iter().enumerate()
        {
            lexicon += &format!("{lemma},l{n},sg,{class},s{n}\n{plural},l{n},pl,{class},p{n}\n");
        }
        let (_folder, mut sources) = pair_sources(&distinct, dimensions);
        std::fs::write(sources.lexicon.as_ref().unwrap().name(), lexicon).unwrap();
        sources.meaning = Some("sense".into());
        for (n, pair) in all.iter().enumerate() {
            let (meanings, _) = load(&[&format!("p{n}")], &sources).unwrap();
            let others = Vec::from_iter(all.iter().filter(|other| other.plural != pair.plural));
            let refitted = [naive_cca, naive_fracss].map(|fit| fit(&others, pair, dimensions));
            for (space, refitted) in meanings.spaces[1..].iter().zip(refitted) {
                let near = |(&a, b): (&f32, f64)| (f64::from(a) - b).abs() < 1e-4;
                assert!(
                    space.vectors.iter().zip(refitted).all(near),
                    "{} of pair {n}",
                    space.name
                );
            }
        }
    }
}

#[test]
fn each_step_that_cannot_fit_is_refused_with_what_it_needs() {
    let pairs = pairs(600);
    let words = Vec::from_iter(pairs.iter().map(|pair| pair.lemma.as_str()));
    let (_folder, mut sources) = pair_sources(&pairs, 200);
    sources.simulation = simulation(&["word"], 8_000);
    sources.memory = Budget::Given(1);
    let mut refusals = Vec::new();
    let meanings = loop {
        let error = match load(&words, &sources) {
            Ok((meanings, _)) => break meanings,
            Err(error) => error.to_string(),
        };
        let (_, advice) = error.split_once("raise --memory to ").unwrap();
        let asked: bytesize::ByteSize = advice.split(',').next().unwrap().parse().unwrap();
        sources.memory = Budget::Given(asked.as_u64());
        refusals.push(error.split(' ').next().unwrap().to_owned());
        assert!(refusals.len() < 5, "{error}");
    };
    assert_eq!(refusals, ["fitting", "holding"]);
    let numbers = 599 * (3 * 200 + 8_000) + (1_199 + 4 * 600) * 200;
    assert!((4 * numbers..5 * numbers).contains(&meanings.bytes()));
}
