//! JudiLing's careful split: held-out words have nothing that training lacks, but their combination.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::sample::Sample;
use super::weights;
use crate::base::groups::Groups;
use crate::base::random;
use crate::forms::Forms;
use crate::io::table::{is_missing, key};
use crate::{Error, Result};

/// Tokens that are held out together.
#[derive(Default)]
struct Unit {
    tokens: Vec<u32>,
    /// Their n-grams and their features' values, each as a number.
    parts: Vec<u32>,
    /// Those of its tokens that have a weight, as nothing is learnt from the others.
    taught: Vec<u32>,
}

/// How many of so many tokens are to be held out.
pub fn wanted(tokens: usize, share: f64) -> usize {
    (tokens as f64 * share).round_ties_even() as usize
}

/// Whether each token is held out. `features` and `weight` are columns.
pub fn hold_out(
    sample: &Sample,
    share: f64,
    features: &[String],
    weight: Option<&str>,
    seed: u64,
) -> Result<Vec<bool>> {
    if !matches!(sample.store.forms(), Forms::Ngrams(_)) {
        let problem = "--careful looks at n-grams, and these forms have none; use another split";
        return Err(Error::Usage(problem.into()));
    } else if !(share > 0.0 && share < 1.0) {
        return Err(Error::Usage(
            "give --careful a share between 0 and 1, such as 0.1".into(),
        ));
    }
    let columns = features
        .iter()
        .map(|name| sample.column(name))
        .collect::<Result<Vec<_>>>()?;
    let weights = weight
        .map(|column| weights::read(sample, column))
        .transpose()?;
    let cues = sample.store.forms().cues().len();
    let mut values = IndexSet::new();
    let mut units: Vec<Unit> = Vec::new();
    units.resize_with(sample.meanings.words.len(), Unit::default);
    let groups = groups(sample);
    for (token, spoken) in sample.tokens.iter().enumerate() {
        let unit = &mut units[groups.first(spoken.word as usize)];
        unit.tokens.push(token as u32);
        let first = unit.parts.len();
        unit.parts.extend(sample.store.present(spoken.row as usize));
        for (name, cells) in features
            .iter()
            .zip(&columns)
            .filter(|(_, cells)| !is_missing(cells[token]))
        {
            unit.parts
                .push((cues + values.insert_full((name, key(name, cells[token]))).0) as u32);
        }
        if weights.as_ref().is_none_or(|weights| weights[token] > 0.0) {
            unit.taught.extend(&unit.parts[first..]);
        }
    }
    units.retain(|unit| !unit.tokens.is_empty());
    units.sort_by_cached_key(|unit| {
        random::key(seed, "careful", &sample.word(unit.tokens[0] as usize).word)
    });
    let is_held_out = split(&units, wanted(sample.tokens.len(), share));
    if !is_held_out.contains(&true) {
        let problem = "no word has only n-grams and features that the others have too; raise --careful, \
                       add words, or name fewer --features";
        return Err(Error::Unusable(problem.into()));
    }
    Ok(is_held_out)
}

/// Joins the words that share rows, so that no form is on both sides.
fn groups(sample: &Sample) -> Groups {
    let mut groups = Groups::new(sample.meanings.words.len());
    let mut owners = HashMap::new();
    for token in &sample.tokens {
        let word = token.word as usize;
        let owner = *owners
            .entry(sample.store.row_hash(token.row as usize))
            .or_insert(word);
        groups.join(word, owner);
    }
    groups
}

/// The first units, with half of the training tokens, are trained on. Each later one is held out if
/// there is room among the `wanted` tokens and training has all its parts.
fn split(units: &[Unit], wanted: usize) -> Vec<bool> {
    let tokens: usize = units.iter().map(|unit| unit.tokens.len()).sum();
    let first = (tokens.saturating_sub(wanted) as f64 / 2.0).round_ties_even() as usize;
    let parts = units.iter().flat_map(|unit| &unit.parts).max();
    let mut known = vec![false; parts.map_or(0, |&last| last as usize + 1)];
    let mut is_held_out = vec![false; tokens];
    let mut trained = 0;
    let mut held_out = 0;
    for unit in units {
        let has_room = trained >= first && held_out + unit.tokens.len() <= wanted;
        if has_room && unit.parts.iter().all(|&part| known[part as usize]) {
            held_out += unit.tokens.len();
            unit.tokens
                .iter()
                .for_each(|&token| is_held_out[token as usize] = true);
        } else {
            trained += unit.tokens.len();
            unit.taught
                .iter()
                .for_each(|&part| known[part as usize] = true);
        }
    }
    is_held_out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{data, rows};

    #[test]
    #[ignore = "needs the reference data"]
    fn in_judilings_order_the_same_words_are_held_out() {
        let french = [
            "Lexeme", "Tense", "Aspect", "Person", "Number", "Gender", "Class", "Mood",
        ];
        for (name, features) in [("french", &french[..]), ("en5k", &["lemma", "number"])] {
            let mut words = rows(data("judiling/golden").join(name).join("words.csv"));
            words.sort_by_key(|row| row["shuffled"].parse::<usize>().unwrap());
            let mut parts = IndexSet::new();
            let mut units = Vec::new();
            for (token, row) in (0..).zip(&words) {
                let (edged, n) = match name {
                    "french" => (
                        Vec::from_iter(format!("#-{}-#", row["word"]).split('-').map(String::from)),
                        2,
                    ),
                    _ => (
                        format!("#{}#", row["word"])
                            .chars()
                            .map(String::from)
                            .collect(),
                        3,
                    ),
                };
                let values = features
                    .iter()
                    .map(|&feature| format!("{feature}={}", row[feature]));
                let own = edged.windows(n).map(|cue| cue.join("-")).chain(values);
                let own = Vec::from_iter(own.map(|part| parts.insert_full(part).0 as u32));
                units.push(Unit {
                    tokens: vec![token],
                    taught: own.clone(),
                    parts: own,
                });
            }
            let expected = words.iter().map(|row| row["split"] == "val");
            assert_eq!(
                split(&units, wanted(words.len(), 0.1)),
                Vec::from_iter(expected),
                "{name}"
            );
        }
    }
}
