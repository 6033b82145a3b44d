//! The data files of `shifts`.

use indexmap::IndexMap;

use super::Outcomes;
use crate::Result;
use crate::meanings::Plurals;
use crate::meanings::plurals::Predicted;
use crate::meanings::vectors::write_word2vec;
use crate::output::Output;

/// Writes a method's plurals under their own spellings.
pub fn write_vectors(
    output: &Output,
    plurals: &Plurals,
    name: &str,
    method: &Predicted,
) -> Result<()> {
    for (way, vectors) in [("fitted", &method.fitted), ("held-out", &method.held_out)] {
        let words = plurals
            .pairs
            .iter()
            .map(|pair| plurals.words[pair.plural].word.as_str());
        let entries = words.zip(vectors.chunks_exact(plurals.dimensions));
        output.write(format!("plurals/{name}-{way}.bin"), |file| {
            write_word2vec(file, plurals.dimensions, entries)
        })?;
    }
    Ok(())
}

/// Writes each pair's scores, and the lexicon's words that are in no pair for want of something.
pub fn write_pairs(
    output: &Output,
    plurals: &Plurals,
    methods: &IndexMap<&str, Outcomes>,
) -> Result<()> {
    output.csv("plurals/pairs.csv", |table| {
        let scores = [
            "fitted_cosine",
            "fitted_rank",
            "held_out_cosine",
            "held_out_rank",
        ];
        table.write_record(
            ["plural", "singular", "class", "method"]
                .iter()
                .chain(&scores),
        )?;
        for (index, pair) in plurals.pairs.iter().enumerate() {
            let (plural, singular) = (
                &plurals.words[pair.plural].word,
                &plurals.words[pair.singular].word,
            );
            let class = pair.class.map(|class| &plurals.classes[class]);
            for (name, outcomes) in methods {
                let scores = outcomes
                    .each_ref()
                    .map(|all| (all[index].cosine as f32, all[index].rank));
                table.serialize((plural, singular, class, name, scores))?;
            }
        }
        Ok(())
    })?;
    output.csv("plurals/left-out.csv", |table| {
        table.write_record(["word", "reason"])?;
        plurals
            .left_out
            .iter()
            .try_for_each(|(word, reason)| table.write_record([word, reason]))
    })
}
