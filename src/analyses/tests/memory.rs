//! Analyses that do not fit in memory.

use crate::analyses::{isomorphy, recognition};
use crate::backend::cpu::Cpu;
use crate::base::memory::Budget;
use crate::base::progress::Silent;

#[test]
fn a_job_that_the_machine_cannot_hold_is_refused_with_what_it_needs() {
    let (_dir, sample) = crate::testing::made_up_sample(&[150]);
    let memory = Budget::Machine(50_000_000);
    let cpu = Cpu::default();
    let options = recognition::Protocol {
        learning: crate::learn::Regime {
            memory,
            ..Default::default()
        },
        ..Default::default()
    };
    let first = recognition::cross_validate(&sample, &options, None, &cpu, &Silent).unwrap_err();
    let options = isomorphy::Draws {
        memory,
        ..Default::default()
    };
    let second = isomorphy::analyse(&sample, &cpu, &options, &Silent).unwrap_err();
    for message in [first, second].map(|error| error.to_string()) {
        assert!(
            message.contains("needs at least") && message.contains("can spare 50.0 MB"),
            "{message}"
        );
    }
}
