//! The folds of a split as indices, for a model that is fitted elsewhere.

use super::numbered::Numbered;
use super::options::options;
use super::sample::{Request, left_out};
use super::{Engine, ImportOptions, Meanings, Selection, Source, Splitting, Validation};
use crate::Result;

options! {
    /// The options of [`Engine::folds`].
    pub struct FoldOptions {}
    with splitting: Splitting { folds: usize, hold_out: String, fold_column: String }
    with selection: Selection { min_tokens: usize, seed: u64, r#where: String }
}

/// Which tokens [`Engine::cross_validate`] trains and tests on, as indices from 0.
#[derive(Clone, Debug)]
pub struct Folds {
    names: Vec<String>,
    /// The index of each token that is used, in their order, and the fold that holds it out.
    tokens: Vec<(usize, u32)>,
}

impl Folds {
    /// For each fold, the value that it holds out, such as a speaker, or else its number.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// One fold's training tokens and its held-out tokens. A token that is left out is in neither.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        let side = |held_out: bool| {
            let tokens = self.tokens.iter();
            let chosen = tokens.filter(|&&(_, own)| (own as usize == fold) == held_out);
            chosen.map(|&(index, _)| index).collect()
        };
        (side(false), side(true))
    }
}

impl Engine<'_> {
    /// The folds that [`cross_validate`](Self::cross_validate) makes with these meanings and options.
    /// The indices are those of a store's [tokens](crate::Store::tokens), or of a table's rows. A
    /// table has no forms, so it cannot show which tokens are copies of each other. Without
    /// vectors, every word is taken to have one.
    pub fn folds(
        &self,
        tokens: impl Into<Source>,
        meanings: &Meanings,
        options: &FoldOptions,
    ) -> Result<Folds> {
        let mut validation = Validation::new().splitting(options.splitting.clone());
        validation.learning.selection = options.selection.clone();
        let mut meanings = meanings.clone();
        let has_none =
            meanings.vectors.is_none() && meanings.space.is_empty() && meanings.simulate.is_empty();
        if has_none {
            meanings = meanings.simulate("word");
        }
        let request = Request::new(&meanings, &options.selection, self)?;
        let unsettled = validation.checked(meanings.lexicon.is_some(), self)?;
        let reading = ImportOptions {
            encoding: meanings.encoding.clone(),
            ..ImportOptions::default()
        };
        let numbered = Numbered::of(&tokens.into(), &reading, self.listener())?;
        let mut sample = request.sample(numbered.store, self)?;
        if has_none {
            // A careful split would take the stand-in's column for a feature, and hold no word out.
            sample.meanings.summary.simulation = None;
        }
        let protocol = unsettled.settle(&mut sample, self)?;
        if let Some(note) = left_out(&sample, sample.tokens.len()) {
            self.listener().note(&format!("{note}, and are in no fold"));
        }
        let dealt = protocol.deal(&sample)?;
        let (set_of, sets) = dealt.sets();
        let places = sample.tokens.iter();
        let places = places.map(|token| numbered.places[token.row as usize]);
        let mut tokens = Vec::from_iter(places.zip(set_of.iter().copied()));
        tokens.sort_unstable();
        let names = if sets == dealt.names.len() {
            dealt.names
        } else {
            (1..=sets).map(|number| number.to_string()).collect()
        };
        Ok(Folds { names, tokens })
    }
}
