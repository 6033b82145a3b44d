//! The files that say which words, vectors and tokens were studied.

use std::collections::BTreeSet;

use crate::Result;
use crate::design::sample::{Sample, Spoken};
use crate::io::output::Output;
use crate::io::{Field, Records, append};
use crate::meanings::vectors::write_word2vec;
use crate::tokens::{LeftOut, USER, free_name};

/// `words.csv` and `left-out.csv`.
pub fn tables(sample: &Sample) -> Vec<(String, Records<'_>)> {
    vec![
        ("words".into(), words(sample)),
        LeftOut::table(&sample.left_out),
    ]
}

fn words(sample: &Sample) -> Records<'_> {
    let meanings = &sample.meanings;
    let mut header = Vec::from(["word", "lemma", "class", "tokens", "spelling"].map(String::from));
    let column = meanings.inflection().map_or("number", |it| &it.column);
    let column = free_name(column, USER, |name| header.iter().any(|own| own == name));
    header.insert(2, column);
    header.truncate(5 + usize::from(sample.names_differ()));
    let runs = sample.tokens.chunk_by(|a, b| a.word == b.word);
    Records::of(
        header,
        meanings.words.iter().zip(runs),
        move |&(word, tokens), row| {
            append!(
                row,
                &word.word,
                &word.lemma,
                meanings.value_of(word),
                word.class.as_ref(),
                tokens.len()
            );
            row.extend(
                sample
                    .names_differ()
                    .then(|| Field::from(spellings(sample, tokens))),
            );
        },
    )
}

fn spellings(sample: &Sample, tokens: &[Spoken]) -> String {
    let spelling = |token: &Spoken| sample.store.tokens()[token.row as usize].word.as_str();
    Vec::from_iter(tokens.iter().map(spelling).collect::<BTreeSet<_>>()).join("|")
}

/// Writes `spaces/NAME.npy`, and the vectors that simulated meanings were summed from.
pub fn write_spaces(sample: &Sample, output: &Output) -> Result<()> {
    if let Some(simulation) = &sample.meanings.summary.simulation {
        output.write("spaces/simulated-values.bin", |file| {
            write_word2vec(file, simulation.dimensions, simulation.value_vectors())
        })?;
    }
    sample.meanings.spaces.iter().try_for_each(|space| {
        let shape = [sample.meanings.words.len(), space.dimensions];
        output.npy(
            format!("spaces/{}.npy", space.name),
            shape,
            space.vectors.iter().copied(),
        )
    })
}
