//! Simulated vectors, and how new tokens find a sample's words.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::Sample;
use crate::base::progress::Silent;
use crate::meanings::Sources;
use crate::meanings::simulation::Simulation;
use crate::store::Store;
use crate::testing::import_ngrams;
use crate::testing::meanings::{vector, vectors_file};

fn store(folder: &Path, name: &str, table: &str) {
    import_ngrams(folder, name, table, 3);
}

fn open(folder: &Path, name: &str) -> Store {
    Store::open(&[folder.join(name)]).unwrap()
}

fn simulated(folder: &Path, name: &str, columns: &str, seed: u64) -> Sample {
    let mut simulation = Simulation::new(columns.split(',').map(Into::into).collect());
    simulation.dimensions = 8000;
    simulation.seed = seed;
    let sources = Sources {
        simulation: Some(simulation),
        ..Sources::default()
    };
    Sample::load(open(folder, name), &sources, 1, &Silent).unwrap()
}

/// In JudiLing a lexeme's or feature's vector has a variance of 16 around a standard normal mean,
/// and the noise has a variance of 1.
#[test]
fn simulated_vectors_are_sums_with_judilings_variances() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let mut lines = vec![
        "rosa,rosa,nom".to_owned(),
        "rosae,rosa,gen".into(),
        "rosae,rosa,dat".into(),
        "via,via,nom".into(),
        "viae,via,gen".into(),
        "VIAE,via,gen".into(),
        "iam,iam,NA".into(),
    ];
    lines.extend((0..200).map(|n| format!("x{n},x{n},")));
    store(
        folder,
        "s",
        &format!("word,Lexeme,case\n{}", lines.join("\n")),
    );
    let sample = simulated(folder, "s", "lexeme,case", 1);
    let words = &sample.meanings.words;
    let space = &sample.meanings.spaces[0];
    let names: Vec<&str> = words.iter().map(|word| word.word.as_str()).collect();
    assert_eq!(
        names[..6],
        ["iam", "rosa", "rosae (dat)", "rosae (gen)", "via", "viae"]
    );
    let moments = |terms: &[(usize, f64)]| {
        let sum = |i: usize| {
            terms
                .iter()
                .map(|&(word, sign)| sign * f64::from(space.vector(word)[i]))
                .sum::<f64>()
        };
        let mean = (0..8000).map(sum).sum::<f64>() / 8000.0;
        (
            mean,
            (0..8000).map(|i| (sum(i) - mean).powi(2)).sum::<f64>() / 8000.0,
        )
    };
    for (terms, variance) in [
        (&[(0, 1.0)][..], 17.0),
        (&[(1, 1.0)], 33.0),
        (&[(1, 1.0), (4, -1.0)], 34.0),
        (&[(2, 1.0), (3, -1.0)], 34.0),
        (&[(1, 1.0), (3, -1.0), (4, -1.0), (5, 1.0)], 4.0),
    ] {
        assert!(
            (moments(terms).1 / variance - 1.0).abs() < 0.06,
            "{terms:?}"
        );
    }
    let spread = (6..206)
        .map(|word| moments(&[(word, 1.0)]).0.powi(2))
        .sum::<f64>()
        / 200.0;
    assert!((0.7..1.3).contains(&spread), "{spread}");

    lines.truncate(7);
    lines.reverse();
    store(
        folder,
        "part",
        &format!("word,lexeme,case\n{}", lines.join("\n")),
    );
    let vectors = |seed| {
        simulated(folder, "part", "CASE,lexeme", seed)
            .meanings
            .spaces
            .remove(0)
            .vectors
    };
    assert!(vectors(1) == space.vectors[..6 * 8000] && vectors(2) != vectors(1));

    store(
        folder,
        "new",
        "word,case\nrosae,gen\nRosa,nom\nviae,dat\nmensa,nom\n",
    );
    let found = found(&sample, folder);
    assert_eq!(
        found,
        HashMap::from([
            ("rosae".into(), "rosae (gen)".into()),
            ("Rosa".into(), "rosa".into())
        ])
    );
}

/// The words that the tokens of the store `new` find in the sample, by their spellings.
fn found(sample: &Sample, folder: &Path) -> HashMap<String, String> {
    let vocabulary = sample.vocabulary();
    let new = open(folder, "new");
    let words = new.tokens().iter().zip(vocabulary.find(&new).unwrap());
    words
        .filter_map(|(token, word)| {
            Some((token.word.clone(), vocabulary.words[word? as usize].clone()))
        })
        .collect()
}

#[test]
fn new_tokens_find_their_meanings_and_leaving_out_renumbers_them() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    store(
        folder,
        "s",
        "word,sense\nbank,shore\nbank,lender\nbank,lendr\nsofa,\ncouch,sofa\ncat,NA\nnul,null\n",
    );
    fs::write(
        folder.join("v.txt"),
        vectors_file("bank shore lender sofa cat null".split(' '), 6),
    )
    .unwrap();
    let sources = Sources {
        meaning: Some("sense".into()),
        ..Sources::new(folder.join("v.txt"))
    };
    let mut sample = Sample::load(open(folder, "s"), &sources, 1, &Silent).unwrap();
    store(
        folder,
        "new",
        "word,sense\nbank,\nBank,shore\nCAT,\ncouch,\nsettee,sofa\ncat,tractor\n",
    );
    let expected = [
        ("Bank", "shore"),
        ("CAT", "cat"),
        ("couch", "sofa"),
        ("settee", "sofa"),
    ];
    assert_eq!(
        found(&sample, folder),
        expected.map(|(a, b)| (a.into(), b.into())).into()
    );

    sample
        .leave_out(|token| (token.word == "bank").then(|| ("why".into(), String::new())))
        .unwrap();
    assert_eq!(
        sample.column("WORD").unwrap(),
        ["cat", "null", "sofa", "sofa"]
    );
    assert_eq!(
        sample.meanings.spaces[0].vector(1)[0],
        vector("null", 6)[0] as f32
    );
    assert!(
        sample
            .keep_frequent(2)
            .unwrap_err()
            .to_string()
            .contains("Lower --min-tokens")
    );
}
