//! What must not change the scores.

use super::{THIN, differences, folded, run};
use crate::analyses::recognition::{self, Protocol};
use crate::backend::cpu::Cpu;
use crate::base::memory::Budget;
use crate::base::progress::Silent;
use crate::testing::{made_up_sample, oracle};

#[test]
fn row_order_shards_threads_and_memory_change_nothing() {
    let (dir, sample) = made_up_sample(&THIN);
    let usual = run(&sample, folded(4), &Cpu::default()).0;
    let tokens = oracle::corpus(&THIN);
    oracle::write_store(
        &dir.path().join("odd"),
        "speaker",
        tokens.iter().skip(1).step_by(2).rev(),
    );
    oracle::write_store(&dir.path().join("even"), "talker", tokens.iter().step_by(2));
    let shuffled = crate::testing::load_sample(dir.path(), &["odd", "even"]);
    // The least memory that is accepted holds one fold at a time.
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    let within = |megabytes: u64| {
        let mut options = folded(4);
        options.learning.memory = Budget::Given(megabytes * 1_000_000);
        threads.install(|| {
            recognition::cross_validate(&shuffled, &options, None, &Cpu::default(), &Silent)
        })
    };
    assert!(
        within(50)
            .unwrap_err()
            .to_string()
            .contains("raise --memory to ")
    );
    let tight = (50..)
        .find_map(|megabytes| within(megabytes).ok())
        .unwrap()
        .0;
    assert_eq!(usual.fold_of, tight.fold_of);
    assert!(differences(&usual, &tight).0 <= 4);
    for (a, b) in usual.spaces.iter().zip(&tight.spaces) {
        assert!(
            a.held_out
                .iter()
                .zip(&b.held_out)
                .all(|(a, b)| a.predicted == b.predicted)
        );
    }
}

#[test]
fn the_scale_of_the_vectors_changes_nothing() {
    let (_dir, mut sample) = made_up_sample(&[300]);
    let usual = run(&sample, folded(3), &Cpu::default()).0;
    for scale in [2.0_f32.powi(90), 2.0_f32.powi(-90), 2.0_f32.powi(-90)] {
        let values = sample
            .meanings
            .spaces
            .iter_mut()
            .flat_map(|space| &mut space.vectors);
        values.for_each(|value| *value *= scale);
        assert_eq!(
            differences(&usual, &run(&sample, folded(3), &Cpu::default()).0).0,
            0
        );
    }
}

#[test]
fn test_only_gives_the_same_test_scores() {
    let (_dir, sample) = made_up_sample(&[900, 20]);
    let full = run(&sample, folded(3), &Cpu::default()).0;
    let quick = run(
        &sample,
        Protocol {
            test_only: true,
            ..folded(3)
        },
        &Cpu::default(),
    )
    .0;
    for (full, quick) in full.spaces.iter().zip(&quick.spaces) {
        assert_eq!(full.scores().mean.test, quick.scores().mean.test);
        assert_eq!(
            (&full.control.test, &None),
            (&quick.control.test, &quick.control.train)
        );
        assert!(quick.scores().mean.train.is_none());
    }
}
