//! A corpus in which form can be linked to meaning.

use std::path::Path;

use half::f16;
use rand::RngExt;
use tempfile::TempDir;

use super::oracle::{self, CHUNK, Token};
use super::random::stream;
use super::words::{files, vector, vectors_file};

#[derive(Clone)]
pub struct Said {
    pub id: String,
    pub word: String,
    pub phones: String,
    pub row: Vec<f32>,
}

/// Lemmas in both numbers, with tokens of one to three chunks. With `link`, a word's phones and
/// sound both follow from its vector. The last lemma has no phones, and some tokens have their own.
pub fn corpus(lemmas: usize, each: usize, link: bool) -> (TempDir, Vec<Said>) {
    let words: Vec<String> = (0..lemmas)
        .flat_map(|n| [format!("w{n}"), format!("w{n}s")])
        .collect();
    let mut lexicon = String::from("word,lemma,number,class,phones\n");
    let mut tokens = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let source = vector(
            &format!("{word}{}", if link { "" } else { " unrelated" }),
            6,
        );
        let phone = |(place, value): (usize, &f64)| format!("{}{} ", place % 2, *value > 0.0);
        let known = index / 2 < lemmas - 1;
        let phones: String = source
            .iter()
            .enumerate()
            .take(usize::from(known) * (6 - index % 3))
            .map(phone)
            .collect();
        lexicon += &format!(
            "{word},w{},{},c{},{phones}\n",
            index / 2,
            ["sg", "pl"][index % 2],
            index / 2 % 2
        );
        for token in 0..each {
            let id = format!("{word}-{token}");
            let mut generator = stream(1, "test token", &id);
            let width = CHUNK * [1, 2, 2, 3][generator.random_range(..4usize)];
            let value = |at: usize| 3.0 * source[at % 6] as f32 + generator.random_range(-1.5..0.5);
            tokens.push(Said {
                row: (0..width)
                    .map(value)
                    .map(|value| f16::from_f32(value).into())
                    .collect(),
                phones: if token == 1 && known {
                    format!("{phones}0true")
                } else {
                    String::new()
                },
                word: word.clone(),
                id,
            });
        }
    }
    let folder = files(&lexicon, &vectors_file(words.iter().map(String::as_str), 6));
    (folder, tokens)
}

/// Makes or replaces the folder's `store`.
pub fn write_store(folder: &Path, tokens: &[Said]) {
    let stored = |said: &Said| {
        let token = Token {
            id: said.id.clone(),
            word: said.word.clone(),
            chunks: (said.row.len() / CHUNK) as u32,
            cells: vec![said.phones.clone()],
        };
        (
            token,
            said.row.iter().map(|&value| f16::from_f32(value)).collect(),
        )
    };
    oracle::write_store(
        &folder.join("store"),
        "phones",
        &Vec::from_iter(tokens.iter().map(stored)),
    );
}
