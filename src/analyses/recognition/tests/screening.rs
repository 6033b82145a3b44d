//! The CPU's shortcuts, against its plain products.

use super::{differences, folded, run};
use crate::analyses::tests::simulation::{Design, Lexicon, Source};
use crate::backend::cpu::Cpu;
use crate::learn::ridge::Ridge;
use crate::testing::made_up_sample;

/// Holds the training tallies under a screen to those without one.
fn assert_screening_changes_only_near_ties(cpu: Cpu) {
    let (_dir, ragged) = made_up_sample(&[2500, 900]);
    // With 300 words of 300 dimensions, most of them wrong, shortlists take several bands, some are
    // too long, and rounding leaves some rows in doubt.
    let design = Design {
        paired: true,
        zipfian: true,
        noise: 7.0,
    };
    let large = Lexicon::of_demo().speak(design, Source::Space("gold"), 1);
    let cpu = cpu.screening_from(1);
    let plain = Cpu::default().screening_from(usize::MAX).without_integers();
    // 2 folds leave one refit; 18 take two passes.
    for (sample, folds) in [
        (&ragged, 2),
        (&ragged, 18),
        (&large.sample, 3),
        (&large.sample, 10),
    ] {
        let mut options = folded(folds);
        options.learning.ridge = Some(Ridge::Fixed(300.0));
        let (expected, unscreened) = run(sample, options.clone(), &plain);
        let (found, screened) = run(sample, options, &cpu);
        assert!(unscreened.screened == 0 && screened.screened >= sample.tokens.len());
        let (differing, all) = differences(&expected, &found);
        assert!(
            differing <= 2 + all / 20_000,
            "{folds} folds: {differing} of {all}"
        );
    }
}

#[test]
fn screening_changes_nothing_but_near_ties() {
    assert_screening_changes_only_near_ties(Cpu::default().without_integers());
}

#[test]
#[ignore = "needs the integer instructions"]
fn integer_screening_changes_nothing_but_near_ties() {
    for (name, cpu) in Cpu::default().with_each_kernel() {
        println!("{name}");
        assert_screening_changes_only_near_ties(cpu);
    }
}
