//! Made-up lexicons and vectors, and CCA and FRACSS as they are really refitted without each pair.

use rand::RngExt;
use tempfile::TempDir;

/// A folder with `lexicon.csv` and `vectors.txt`.
pub fn files(lexicon: &str, vectors: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("lexicon.csv"), lexicon).unwrap();
    std::fs::write(folder.path().join("vectors.txt"), vectors).unwrap();
    folder
}

pub fn vector(word: &str, dimensions: usize) -> Vec<f64> {
    let mut generator = super::random::stream(1, "test vector", word);
    (0..dimensions)
        .map(|_| generator.random_range(-1.0..1.0f32).into())
        .collect()
}

pub fn vectors_file<'a>(words: impl IntoIterator<Item = &'a str>, dimensions: usize) -> String {
    let line = |word| {
        let values: String = vector(word, dimensions)
            .iter()
            .map(|value| format!(" {value}"))
            .collect();
        format!("{word}{values}\n")
    };
    words.into_iter().map(line).collect()
}

#[derive(Clone)]
pub struct Pair {
    pub lemma: String,
    pub plural: String,
    pub class: &'static str,
}

/// Pairs in classes of 4, 5 and 6, then without one or in a large one. One lemma has two plurals.
pub fn pairs(count: usize) -> Vec<Pair> {
    let pair = |n: usize| Pair {
        lemma: format!("w{:03}", n.max(1)),
        plural: format!("w{n:03}s"),
        class: match n {
            0..4 => "four",
            4..9 => "five",
            9..15 => "six",
            15..18 => "",
            _ => "large",
        },
    };
    (0..count).map(pair).collect()
}

pub fn pair_files(pairs: &[Pair], dimensions: usize) -> TempDir {
    let rows =
        |Pair {
             lemma,
             plural,
             class,
         }: &Pair| { format!("{lemma},{lemma},sg,{class}\n{plural},{lemma},pl,{class}\n") };
    let lexicon = format!(
        "word,lemma,number,class\n{}",
        pairs.iter().map(rows).collect::<String>()
    );
    let words = pairs
        .iter()
        .flat_map(|pair| [pair.lemma.as_str(), &pair.plural]);
    files(&lexicon, &vectors_file(words, dimensions))
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn naive_cca(training: &[&Pair], target: &Pair, dimensions: usize) -> Vec<f64> {
    let alike = |pair: &&Pair| !target.class.is_empty() && pair.class == target.class;
    let class: Vec<&Pair> = training.iter().copied().filter(alike).collect();
    let group = if class.len() < 5 { training } else { &class };
    let mut predicted = vector(&target.lemma, dimensions);
    for pair in group {
        let from = vector(&pair.lemma, dimensions);
        let to = vector(&pair.plural, dimensions);
        for (i, value) in predicted.iter_mut().enumerate() {
            *value += (to[i] - from[i]) / group.len() as f64;
        }
    }
    predicted
}

/// x(SᵀS + λ)⁻¹SᵀP with a vanishing λ, by Gauss-Jordan elimination.
pub fn naive_fracss(training: &[&Pair], target: &Pair, dimensions: usize) -> Vec<f64> {
    let mut system = vec![vec![0.0; 2 * dimensions]; dimensions];
    for pair in training {
        let both = [
            vector(&pair.lemma, dimensions),
            vector(&pair.plural, dimensions),
        ]
        .concat();
        for (row, scale) in system.iter_mut().zip(&both) {
            row.iter_mut()
                .zip(&both)
                .for_each(|(sum, value)| *sum += scale * value);
        }
    }
    (0..dimensions).for_each(|i| system[i][i] += 1e-9);
    for i in 0..dimensions {
        let pivot: Vec<f64> = system[i].iter().map(|value| value / system[i][i]).collect();
        for row in &mut system {
            let scale = row[i];
            row.iter_mut()
                .zip(&pivot)
                .for_each(|(value, pivot)| *value -= scale * pivot);
        }
        system[i] = pivot;
    }
    let singular = vector(&target.lemma, dimensions);
    let column = |j: usize| {
        system
            .iter()
            .map(|row| row[dimensions + j])
            .collect::<Vec<_>>()
    };
    (0..dimensions)
        .map(|j| dot(&singular, &column(j)))
        .collect()
}

/// A lexicon with three cases beside the nominative, and each case's pairs.
pub fn declined() -> (String, [(&'static str, Vec<Pair>); 3]) {
    let case = |(name, count): (&'static str, usize)| {
        let renamed = |pair: Pair| Pair {
            plural: format!("{}{name}", pair.plural),
            ..pair
        };
        (
            name,
            pairs(count).into_iter().map(renamed).collect::<Vec<_>>(),
        )
    };
    let cases = [("gen", 30), ("acc", 12), ("dat", 4)].map(case);
    let mut lexicon = "word,lemma,case,class\n".to_owned();
    for (name, pairs) in &cases {
        for Pair {
            lemma,
            plural,
            class,
        } in pairs
        {
            lexicon += &format!("{lemma},{lemma},NOM,{class}\n{plural},{lemma},{name},{class}\n");
        }
    }
    (lexicon, cases)
}

/// A lexicon, with a vector for the first cell of each row.
pub fn lexicon_files(lexicon: &str) -> TempDir {
    let words = lexicon
        .lines()
        .skip(1)
        .filter_map(|line| line.split(',').next());
    files(lexicon, &vectors_file(words, 6))
}
