//! Finds the words among a file's tiers, with their speakers and phones.

use std::path::Path;

use super::Alignment;
use super::intervals::{Interval, Tier};
use super::tier_names::Names;
use crate::base::error::{Error, Result};
use crate::corpus::labels::{Aligned, is_pause, is_phone};
use crate::corpus::{Channel, ChannelRule, Fault, Options, reason};
use crate::io::table::fold;
use crate::io::text::without_trigraphs;

/// Every interval of the word tiers of the file at `path`, whose tiers the user may choose.
pub fn read(
    path: &Path,
    tiers: &[Tier],
    domain: Option<[f64; 2]>,
    options: &Options,
) -> Result<Alignment> {
    let alignment = words(path, tiers, &options.tiers, &options.channels)?;
    Ok(Alignment {
        domain,
        ..alignment
    })
}

/// Like [`read`], for a format that has a tier of words, perhaps one of phones, and nothing to
/// choose.
pub fn read_fixed(path: &Path, tiers: &[Tier], options: &Options) -> Result<Alignment> {
    if are_phones(&tiers[0].items) {
        let problem =
            "its labels are phones, and not words; align the recording with its transcript";
        return Err(Error::input(path, problem));
    }
    let mut rules = options.channels.clone();
    rules.retain(|rule| *rule != ChannelRule::ByTier);
    words(path, tiers, &[], &rules)
}

/// Whether labels are in ARPAbet, since files of phones have the same extensions as those of words.
fn are_phones(items: &[Interval]) -> bool {
    /// These spell no English word.
    const VOWELS: [&str; 10] = ["aa", "ae", "ao", "ax", "axr", "ey", "ih", "ix", "iy", "uw"];
    let labels = items.iter().filter(|item| !is_pause(&item.label));
    let labels: Vec<String> = labels
        .map(|item| fold(item.label.trim_end_matches(['0', '1', '2'])))
        .collect();
    let occurs = |vowel: &&&str| labels.iter().any(|label| label == *vowel);
    labels.iter().all(|label| label.len() <= 4) && VOWELS.iter().filter(occurs).count() >= 2
}

fn words(
    path: &Path,
    tiers: &[Tier],
    wanted: &[String],
    rules: &[ChannelRule],
) -> Result<Alignment> {
    let names = Names::of(tiers);
    let chosen = names.choose(path, wanted)?;
    let all: Vec<usize> = (0..tiers.len()).collect();
    // Speakers whose tiers were not chosen are still in the recording.
    let mut voices = names.word_tiers();
    let phone_tiers = names.phone_tiers();
    let mut has_others = false;
    if !chosen.iter().all(|index| voices.contains(index)) {
        voices.clone_from(&chosen);
        let may_be_voice = |index: usize| {
            !(tiers[index].points || chosen.contains(&index) || phone_tiers.contains(&index))
        };
        has_others = (0..tiers.len()).any(may_be_voice);
        let last = chosen.last().copied().unwrap_or(0);
        if rules.contains(&ChannelRule::ByTier) && (0..last).any(may_be_voice) {
            let problem = "--channel by-tier cannot tell whether the tiers that --tier passes over \
                           are speakers; name the channel, as in --channel 2 or --channel Bo=2";
            return Err(Error::input(path, problem));
        }
    }
    let unsaid = if voices.len() > 1 || has_others {
        Channel::Unsaid
    } else {
        Channel::Mix
    };
    let mut words = Vec::new();
    let mut used = chosen.clone();
    for &index in &chosen {
        let tier = &tiers[index];
        let mut name = String::from(tier.name.trim());
        if names.has_namesake(&all, index) {
            name += &format!("#{}", index + 1);
        }
        let named = match names.speaker(index) {
            "" if chosen.len() > 1 => &name,
            speaker => speaker,
        };
        // A plain `words` has the plain `phones`, even beside another speaker's tiers.
        let is_usual = names.word_tiers().contains(&index) && !names.has_namesake(&all, index);
        let owner = if is_usual {
            names.speaker(index)
        } else {
            named
        };
        let own = phone_tiers.iter().copied();
        let own: Vec<usize> = own.filter(|&own| names.speaker(own) == owner).collect();
        let mut phones = Vec::new();
        if let [only] = own[..] {
            used.push(only);
            phones = by_middle(&tiers[only]);
        }
        // A name such as `words@A` is the same in many files, whose participants differ.
        let speaker = if tier.participant.is_empty() {
            named
        } else {
            &tier.participant
        };
        let place = voices.iter().position(|&voice| voice == index);
        let channel = ChannelRule::apply(rules, speaker, place).unwrap_or(unsaid);
        words.extend(tier.items.iter().map(|item| Aligned {
            channel,
            tier: name.clone(),
            speaker: speaker.into(),
            phones: phones_within(&phones, item),
            ..Aligned::new(&without_trigraphs(item.label.trim()), times(item))
        }));
    }
    let has_labels = |tier: &&Tier| tier.items.iter().any(|item| !item.label.trim().is_empty());
    let unused = all.iter().filter(|index| !used.contains(index));
    let unread = unused.map(|&index| &tiers[index]).filter(has_labels);
    Ok(Alignment {
        unread: unread.map(|tier| tier.name.trim().into()).collect(),
        ..words.into()
    })
}

fn times(item: &Interval) -> Result<(f64, f64), Fault> {
    if item.start.is_nan() || item.end.is_nan() {
        return Err(Fault::new(reason::UNALIGNED, "it has no times of its own"));
    }
    Ok((item.start, item.end))
}

/// A tier's phones with their midpoints, in time order.
fn by_middle(tier: &Tier) -> Vec<(f64, &str)> {
    let all = tier.items.iter();
    let all = all.map(|item| ((item.start + item.end) / 2.0, item.label.trim()));
    let timed = all.filter(|phone| !phone.0.is_nan());
    let mut phones: Vec<_> = timed.filter(|phone| is_phone(phone.1)).collect();
    phones.sort_by(|a, b| a.0.total_cmp(&b.0));
    phones
}

fn phones_within(phones: &[(f64, &str)], word: &Interval) -> String {
    let later = &phones[phones.partition_point(|phone| phone.0 < word.start)..];
    let within = later.iter().take_while(|phone| phone.0 < word.end);
    let phones = within.map(|phone| without_trigraphs(phone.1));
    phones.collect::<Vec<_>>().join(" ")
}
