//! The experiments, their conditions, and what each run trains and tests on.

use rand::seq::SliceRandom;
use serde::Serialize;

use super::items::{Items, Kind};
use crate::base::random::stream;

/// One of the paper's experiments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Experiment {
    /// 1a: train on four fifths of the rated nouns, and test on the others.
    #[serde(rename = "1a")]
    Nouns,
    /// 1b: the same, with the dictionary's nouns.
    #[serde(rename = "1b")]
    MoreNouns,
    /// 2: train on all nouns, and test on the wugs.
    #[serde(rename = "2")]
    Wugs,
    /// 3: test on half the wugs, with and without the other half in training.
    #[serde(rename = "3")]
    HalfOfWugs,
}

impl Experiment {
    /// In the paper's order.
    pub const ALL: [Self; 4] = [Self::Nouns, Self::MoreNouns, Self::Wugs, Self::HalfOfWugs];

    /// Its number in the paper.
    pub fn name(self) -> &'static str {
        ["1a", "1b", "2", "3"][self as usize]
    }

    /// The rated words that it tests on.
    pub(crate) fn tests(self) -> Kind {
        if self < Self::Wugs {
            Kind::Noun
        } else {
            Kind::Wug
        }
    }
}

impl std::str::FromStr for Experiment {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL
            .into_iter()
            .find(|one| one.name().eq_ignore_ascii_case(name));
        found.ok_or("the experiments are 1a, 1b, 2 and 3")
    }
}

/// The kind of network under the head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Factors {
    /// Whether it is pretrained, or at a random start that each run draws afresh.
    pub pretraining: bool,
    /// Whether it sees primary stress.
    pub stress: bool,
}

impl Factors {
    /// Its name in tables and files.
    pub fn name(self) -> &'static str {
        match (self.pretraining, self.stress) {
            (false, false) => "plain",
            (false, true) => "stress",
            (true, false) => "pretrained",
            (true, true) => "pretrained-stress",
        }
    }
}

/// One row of the results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Condition {
    /// Its experiment.
    pub experiment: Experiment,
    /// Its network.
    #[serde(flatten)]
    pub network: Factors,
    /// Only ever true in experiment 3.
    pub wugs_in_training: bool,
}

impl Condition {
    /// What tells it from the other conditions of its experiment, such as `plain+wugs`.
    pub fn label(self) -> String {
        format!(
            "{}{}",
            self.network.name(),
            if self.wugs_in_training { "+wugs" } else { "" }
        )
    }

    /// Its name among all conditions, such as `3-plain+wugs`.
    pub fn name(self) -> String {
        format!("{}-{}", self.experiment.name(), self.label())
    }
}

/// One run's words, as places in [`Items::all`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// What the head is trained on, batch after batch.
    pub training: Vec<usize>,
    /// What the epoch is chosen on. As published there are none, and the test words choose it.
    pub validation: Vec<usize>,
    /// What the error is measured on.
    pub test: Vec<usize>,
}

impl Split {
    /// Draws a run's split. It is the same for every network, so that conditions are paired.
    pub fn new(items: &Items, condition: Condition, seed: u64, run: usize) -> Self {
        let shuffled = |purpose: &str, mut words: Vec<usize>| {
            words.shuffle(&mut stream(seed, purpose, (run as u64).to_le_bytes()));
            words
        };
        let rated = items.of(Kind::Noun);
        let extra = items.of(Kind::Dictionary);
        let all_nouns = || shuffled("voicing nouns", [&rated[..], &extra[..]].concat());
        let hold_out = |mut words: Vec<usize>| {
            let test = words.split_off(words.len() * 4 / 5);
            (words, test)
        };
        let (mut training, test) = match condition.experiment {
            Experiment::Nouns => hold_out(shuffled("voicing nouns", rated)),
            Experiment::MoreNouns if items.as_published => hold_out(all_nouns()),
            Experiment::MoreNouns => {
                let (training, test) = hold_out(shuffled("voicing nouns", rated));
                ([training, extra].concat(), test)
            }
            Experiment::Wugs => (all_nouns(), items.of(Kind::Wug)),
            Experiment::HalfOfWugs => {
                let mut test = shuffled("voicing wugs", items.of(Kind::Wug));
                let others = test.split_off(test.len() / 2);
                let mut training = all_nouns();
                if condition.wugs_in_training {
                    training.extend(others);
                }
                (training, test)
            }
        };
        let mut validation = Vec::new();
        if !items.as_published {
            (training, validation) = hold_out(shuffled("voicing validation", training));
        }
        Self {
            training,
            validation,
            test,
        }
    }
}
