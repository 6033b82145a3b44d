//! The verdicts and their sentences, on studies in which the truth is planted and in which there is none.

use crate::analyses::recognition::analysis::theory::Ground;
use crate::base::shuffles::holm;
use crate::report::recognition::Recognition;
use crate::report::{self, Report};

use super::simulation::{Design, Lexicon, Source, Study};
use crate::testing::{page, written};

/// The winner, and the report.
fn judge(study: &Study, seed: u64) -> (Option<&'static str>, Ground, String) {
    let (evaluation, analysis) = study.evaluate(seed);
    let mut report = Report::new("");
    let results = Recognition {
        meanings: &study.sample.meanings,
        evaluation: &evaluation,
        analysis: &analysis,
        centred: false,
        new_speakers: None,
    };
    report::recognition::add(&mut report, results);
    (
        analysis.theory.winner,
        analysis.theory.ground,
        page(written(&report).path()),
    )
}

fn designs(noise: f64) -> [Design; 4] {
    let kinds = [(true, false), (true, true), (false, false), (false, true)];
    kinds.map(|(paired, zipfian)| Design {
        paired,
        zipfian,
        noise,
    })
}

#[test]
fn the_planted_theory_is_named() {
    let lexicon = Lexicon::of_demo();
    for design in designs(4.5) {
        for (name, claim) in [("cca", "<b>CCA fits"), ("fracss", "<b>FRACSS fits")] {
            let (winner, _, page) = judge(&lexicon.speak(design, Source::Space(name), 1), 1);
            assert_eq!(winner, Some(name), "{design:?}");
            assert!(page.contains(claim) && page.contains("<b>Words are recognised from"));
        }
    }
}

#[test]
fn forms_that_owe_nothing_to_meaning_seldom_get_a_winner() {
    let lexicon = Lexicon::of_demo();
    let mut winners = 0;
    for design in designs(3.0) {
        for source in [Source::Arbitrary, Source::Suffixed] {
            let (winner, _, page) = judge(&lexicon.speak(design, source, 1), 1);
            assert_eq!(page.contains("<b>The data do not decide"), winner.is_none());
            winners += u32::from(winner.is_some());
        }
    }
    assert!(winners <= 1, "{winners} of 8");
}

#[test]
fn pure_noise_gets_no_claim() {
    let lexicon = Lexicon::of_demo();
    for design in &designs(1e4)[..2] {
        let (winner, ground, page) = judge(&lexicon.speak(*design, Source::Arbitrary, 1), 1);
        assert!(winner.is_none() && ground != Ground::Untested);
        assert!(page.contains("<b>Words are not recognised") && page.contains("not clearly above"));
    }
}

#[test]
fn isomorphy_from_frequency_and_length_is_not_claimed_and_a_planted_one_is() {
    let lexicon = Lexicon::of_demo();
    let mut claims = [0, 0];
    for seed in 1..=5 {
        for link in [false, true] {
            let found = lexicon.confound(seed % 2 == 0, link, seed).isomorphy(seed);
            // The paper's correlation is fooled.
            assert!(found.spaces[0].phones.unwrap().mantel_p < 0.05);
            let holds = found.verdicts[0].audio.holds || found.verdicts[0].phones.unwrap().holds;
            let mut report = Report::new("");
            report::isomorphy::add(&mut report, &found);
            assert_eq!(page(written(&report).path()).contains("<b>No link"), !holds);
            claims[usize::from(link)] += u32::from(holds);
        }
    }
    assert!(claims[0] <= 1 && claims[1] == 5, "{claims:?}");
}

/// Expected: R's `p.adjust(p, "holm")`, worked by hand.
#[test]
fn holms_correction_steps_down_and_skips_missing_tests() {
    let corrected = holm(&[0.04, f64::NAN, 0.01, 0.03, 0.6]);
    assert!(corrected[1].is_nan());
    for (test, expected) in [(0, 0.09), (2, 0.04), (3, 0.09), (4, 0.6)] {
        assert!((corrected[test] - expected).abs() < 1e-12, "{corrected:?}");
    }
}
