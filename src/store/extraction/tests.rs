//! When an extraction counts as done.

use std::fs;

use super::{Options, Plan};
use crate::base::progress::Silent;
use crate::io::output::Output;
use crate::testing::data;
use crate::testing::sounds::{babble, short_tokens, write_wav};

#[test]
fn a_store_is_reused_only_while_nothing_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let options = &mut Options::default();
    let is_remade = |options: &Options| {
        let plan = Plan::new(&folder.join("t.csv").into(), options, &Silent).unwrap();
        let remade = plan.done_in(&folder.join("s")).is_none();
        let output = Output::for_extraction(folder.join("s"), true).unwrap();
        plan.extract(output, &Silent).unwrap();
        remade
    };
    write_wav(folder.join("a.wav"), 16_000, &[&babble(1, 900)]);
    fs::write(folder.join("t.csv"), "file,word\na.wav,cat").unwrap();
    assert!(is_remade(options) && !is_remade(options));
    fs::write(folder.join("t.csv"), "file,word\na.wav,dog").unwrap();
    assert!(is_remade(options));
    write_wav(folder.join("a.wav"), 16_000, &[&babble(1, 901)]);
    assert!(is_remade(options));
    options.sampling = crate::forms::Sampling::Random;
    assert!(is_remade(options) && !is_remade(options));
    let mut rows = fs::read(folder.join("s/rows.f16")).unwrap();
    rows[100] ^= 1;
    fs::write(folder.join("s/rows.f16"), rows).unwrap();
    assert!(is_remade(options));
}

#[test]
#[ignore = "needs the reference data"]
fn the_reference_corpora_are_extracted_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (corpus, tokens) in [("speech/fsdd/tokens.csv", 3000), ("speech/ljspeech", 2469)] {
        let options = Options::default();
        let output = Output::for_extraction(folder.path(), true);
        let plan = Plan::new(&data(corpus).into(), &options, &Silent).unwrap();
        let store = plan.extract(output.unwrap(), &Silent).unwrap();
        assert_eq!((store.tokens().len(), store.left_out()), (tokens, &[][..]));
    }
}

#[test]
fn a_recording_that_was_away_during_a_run_is_not_taken_for_missing_later() {
    let dir = short_tokens(2);
    let options = Options::default();
    let path = |name: &str| dir.path().join(name);
    let plan = || Plan::new(&path("t.csv").into(), &options, &Silent).unwrap();
    let extract =
        |plan: Plan| plan.extract(Output::for_extraction(path("s"), true).unwrap(), &Silent);
    let first = plan();
    fs::rename(path("r1.wav"), path("away")).unwrap();
    let half = extract(first).unwrap().tokens().len();
    fs::rename(path("away"), path("r1.wav")).unwrap();
    assert!(plan().done_in(&path("s")).is_none());
    assert_eq!(extract(plan()).unwrap().tokens().len(), 2 * half);
    assert!(plan().done_in(&path("s")).is_some());
}
