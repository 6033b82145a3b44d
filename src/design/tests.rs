//! The folds and the control.

use super::control::Whose;
use super::folds;
use crate::testing::made_up_sample;

#[test]
fn folds_are_stratified_and_depend_on_the_seed() {
    let (_dir, sample) = made_up_sample(&[333]);
    let twin = 333;
    for (count, seed) in [(2, 1), (7, 2), (10, 3), (31, 4)] {
        let fold_of = folds::stratified(&sample, count, seed).0;
        let fold = |row| {
            fold_of[sample
                .tokens
                .iter()
                .position(|token| token.row == row)
                .unwrap()]
        };
        assert_eq!(fold(twin), fold(twin - 1));
        assert_ne!(fold_of, folds::stratified(&sample, count, seed + 1).0);
        for word in (0..sample.meanings.words.len() as u32)
            .map(Some)
            .chain([None])
        {
            let mut sizes = vec![0; count];
            let theirs = sample.tokens.iter().zip(&fold_of).filter(|(token, _)| {
                word.is_none_or(|word| token.word == word) && token.row != twin
            });
            theirs.for_each(|(_, &fold)| sizes[fold as usize] += 1);
            assert!(
                sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1,
                "{sizes:?}"
            );
        }
    }
}

#[test]
fn the_control_permutes_the_words_among_the_tokens() {
    let (_dir, sample) = made_up_sample(&[333]);
    let mut permuted = Whose::permuted(&sample, 1).words;
    assert!(!permuted.is_sorted());
    permuted.sort_unstable();
    assert!(
        permuted
            .iter()
            .eq(sample.tokens.iter().map(|token| &token.word))
    );
}
