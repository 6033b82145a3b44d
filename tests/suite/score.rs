//! Scoring another model's predictions, on the folds that `evaluate` makes.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use sonolex::{
    Array, Engine, Field, FoldOptions, Frame, ImportOptions, Meanings, Outcome, ScoreOptions,
    Store, Validation,
};

use crate::support::{fails, json, run};

const WORDS: usize = 12;
const TOKENS: usize = 120;
const SIZE: usize = 8;

struct Case {
    vectors: Vec<Vec<f32>>,
    /// Each token's vector, with noise.
    predicted: Vec<f32>,
    words: Vec<usize>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut draws = Pcg64::seed_from_u64(seed);
        let words = Vec::from_iter((0..TOKENS).map(|token| token * 7 % WORDS));
        let mut draw = || draws.random_range(-1.0..1.0_f32);
        let vectors = Vec::from_iter((0..WORDS).map(|_| Vec::from_iter((0..SIZE).map(|_| draw()))));
        let values = words.iter().flat_map(|&word| &vectors[word]);
        Self {
            predicted: values.map(|value| value + draw()).collect(),
            vectors,
            words,
        }
    }

    fn tokens(&self) -> Frame {
        Frame::new()
            .column("token", 0..TOKENS)
            .column("word", self.words.iter().map(|word| format!("w{word}")))
            .column("speaker", (0..TOKENS).map(|token| token % 5))
    }

    fn meanings(&self) -> Meanings {
        let names = (0..WORDS).map(|word| format!("w{word}"));
        Meanings::from_vectors(names.zip(&self.vectors)).unwrap()
    }

    fn matrix(&self) -> Array {
        Array::new(self.predicted.clone(), SIZE).unwrap()
    }

    fn rank(&self, token: usize) -> Field<'static> {
        let row = &self.predicted[token * SIZE..][..SIZE];
        let own = pearson(row, &self.vectors[self.words[token]]);
        let rivals = self.vectors.iter().filter(|it| pearson(row, it) >= own);
        rivals.count().into()
    }
}

fn pearson(a: &[f32], b: &[f32]) -> f64 {
    let [a, b] = [a, b].map(|values| Vec::from_iter(values.iter().map(|&it| f64::from(it))));
    crate::support::oracle::pearson(&a, &b)
}

#[test]
fn ranks_are_the_naive_ones_and_a_row_of_nan_is_listed() {
    for seed in 0..5 {
        let mut case = Case::new(seed);
        case.predicted[3 * SIZE + 1] = f32::NAN;
        let options = ScoreOptions::default().tokens(case.tokens());
        let result = Engine::new().score(case.matrix(), &case.meanings(), &options);
        let result = result.unwrap();
        let scored = (0..TOKENS).filter(|&token| token != 3);
        let ranks = result.table("predictions").unwrap().column("rank").unwrap();
        assert_eq!(ranks, Vec::from_iter(scored.map(|token| case.rank(token))));
        assert_eq!(result.left_out().len(), 1);
        let scores = &result.spaces["gold"];
        assert!(scores.test.top[0] > 0.4 && scores.control.test.unwrap().top[0] < 0.25);
    }
}

#[test]
fn folds_are_those_of_an_evaluation() {
    let case = Case::new(1);
    let import = ImportOptions::default().tokens(case.tokens());
    let store = Store::builder().import(case.matrix(), &import).unwrap();
    let engine = Engine::new();
    let stratified = (
        Validation::new().folds(4).seed(7),
        FoldOptions::default().folds(4).seed(7),
    );
    let by_speaker = (
        Validation::new().hold_out("speaker"),
        FoldOptions::default().hold_out("speaker"),
    );
    for (validation, options) in [stratified, by_speaker] {
        let result = engine.cross_validate(&store, &case.meanings(), &validation);
        let result = result.unwrap();
        let of_store = engine.folds(&store, &case.meanings(), &options).unwrap();
        let of_table = engine.folds(case.tokens(), &Meanings::default(), &options);
        let of_table = of_table.unwrap();
        assert_eq!(of_store.names(), result.folds());
        for fold in 0..result.folds().len() {
            let side = |held_out: bool| {
                let chosen = result
                    .predictions()
                    .filter(|it| (it.fold == Some(fold)) == held_out);
                let mut indices = Vec::from_iter(chosen.map(|it| it.index));
                indices.sort_unstable();
                indices
            };
            assert_eq!(of_store.split(fold), (side(false), side(true)));
            assert_eq!(of_table.split(fold), of_store.split(fold));
        }
    }
}

#[test]
fn an_empty_row_does_not_shift_the_indices() {
    let folds = |tokens| Engine::new().folds(tokens, &Meanings::default(), &FoldOptions::default());
    let list = Frame::new().column("word", ["cat", "", "dog"]);
    assert_eq!(folds(list.clone()).unwrap().split(0).0, [0, 2]);
    let refusal = folds(list.column("number", ["sg", "", "sg"])).unwrap_err();
    assert!(refusal.to_string().contains("wholly empty"));
}

#[test]
fn the_command_scores_what_evaluate_saved() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(
        folder.join("w.csv"),
        "word\ncat\ncats\ndog\ndogs\nhat\nhats\n",
    )
    .unwrap();
    run(folder, "import w.csv --ngrams 2 --out store");
    let line = "evaluate store --simulate word --folds 3 --save-predicted --out own";
    run(folder, line);
    let start = "score own/predicted/simulated.npy --tokens own/predictions.csv --simulate word";
    run(folder, &format!("{start} --out again"));
    let top = |name: &str| {
        json(folder.join(name).join("results.json"))["spaces"]["simulated"]["test"]["top"].clone()
    };
    assert!(top("own").is_array());
    assert_eq!(top("own"), top("again"));
    let message = fails(folder, &format!("{start} --dimensions 9 --out wrong"), 1);
    assert!(message.contains("6 × 200"), "{message}");
}
