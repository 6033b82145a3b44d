//! Finds a TextGrid's words, with their speakers and phones.

use std::path::Path;

use super::labels::{Aligned, is_pause};
use super::textgrid::{self, Interval, Tier};
use super::{Channel, ChannelRule, Options};
use crate::error::{Error, Result};
use crate::text::without_trigraphs;

/// The names that MFA, FAVE and MAUS use, the best first.
const WORD_TIERS: [&str; 4] = ["words", "word", "ORT-MAU", "ORT"];
const PHONE_TIERS: [&str; 3] = ["phones", "phone", "MAU"];

/// The speaker and the kind in a name such as `Ann - words`.
fn split(tier: &Tier) -> (&str, &str) {
    let (speaker, kind) = tier.name.rsplit_once(" - ").unwrap_or(("", &tier.name));
    (speaker.trim(), kind.trim())
}

/// The interval tiers with the best of `kinds` that each speaker has.
fn usual(tiers: &[Tier], kinds: &[&str]) -> Vec<usize> {
    let rank = |tier: &Tier| {
        let rank = kinds
            .iter()
            .position(|kind| kind.eq_ignore_ascii_case(split(tier).1));
        rank.filter(|_| !tier.points)
    };
    let mut best = std::collections::HashMap::new();
    for (tier, rank) in tiers.iter().filter_map(|tier| Some((tier, rank(tier)?))) {
        let best = best.entry(split(tier).0).or_insert(rank);
        *best = rank.min(*best);
    }
    let is_best = |tier: &Tier| rank(tier).is_some_and(|rank| rank == best[split(tier).0]);
    (0..tiers.len())
        .filter(|&index| is_best(&tiers[index]))
        .collect()
}

/// The interval tiers that the user means by `name`: a whole name, a kind, or a number.
fn named(tiers: &[Tier], name: &str) -> Vec<usize> {
    let name = crate::text::nfc(name.trim());
    let those = |test: &dyn Fn(usize) -> bool| {
        let found: Vec<usize> = (0..tiers.len())
            .filter(|&i| !tiers[i].points && test(i))
            .collect();
        (!found.is_empty()).then_some(found)
    };
    those(&|index| tiers[index].name.trim() == name)
        .or_else(|| those(&|index| split(&tiers[index]).1.eq_ignore_ascii_case(&name)))
        .or_else(|| those(&|index| name.parse() == Ok(index + 1)))
        .unwrap_or_default()
}

/// Whether the user's `name` can have chosen the tier that tokens' cells call `tier`.
pub fn may_mean(name: &str, tier: &str) -> bool {
    name.trim().parse::<usize>().is_ok()
        || tier
            .to_lowercase()
            .contains(&crate::text::nfc(name.trim()).to_lowercase())
}

fn choose(path: &Path, tiers: &[Tier], names: &[String]) -> Result<Vec<usize>> {
    let mut chosen: Vec<usize> = match names {
        [] => usual(tiers, &WORD_TIERS),
        names => names.iter().flat_map(|name| named(tiers, name)).collect(),
    };
    chosen.sort_unstable();
    chosen.dedup();
    let problem = if chosen.is_empty() && names.is_empty() {
        "no tier has a usual name for words; name one with --tier".into()
    } else if chosen.is_empty() {
        format!(
            "there is no interval tier {:?}; give --tier another name",
            names.join("\" or \"")
        )
    } else if names.is_empty()
        && chosen
            .iter()
            .any(|&index| has_namesake(tiers, &chosen, index))
    {
        // One may be a corrected copy of the other, whose words would then count twice.
        "word tiers share a name; give --tier the number of one, or the name to take all".into()
    } else {
        return Ok(chosen);
    };
    let describe = |(index, tier): (usize, &Tier)| {
        let points = if tier.points { " (points)" } else { "" };
        format!("{} {:?}{points}", index + 1, tier.name)
    };
    let list: Vec<String> = tiers.iter().enumerate().map(describe).collect();
    Err(Error::input(
        path,
        format!("{problem}. Its tiers: {}", list.join(", ")),
    ))
}

fn has_namesake(tiers: &[Tier], among: &[usize], index: usize) -> bool {
    among
        .iter()
        .any(|&other| other != index && tiers[other].name == tiers[index].name)
}

/// Every interval of the word tiers of the TextGrid at `path`.
pub fn words(path: &Path, options: &Options) -> Result<Vec<Aligned>> {
    let tiers = textgrid::read(path, options.encoding)?;
    let chosen = choose(path, &tiers, &options.tiers)?;
    let all: Vec<usize> = (0..tiers.len()).collect();
    // Speakers whose tiers were not chosen are still in the recording.
    let mut voices = usual(&tiers, &WORD_TIERS);
    let phone_tiers = usual(&tiers, &PHONE_TIERS);
    let mut has_others = false;
    if !chosen.iter().all(|index| voices.contains(index)) {
        voices.clone_from(&chosen);
        let may_be_voice = |index: usize| {
            !(tiers[index].points || chosen.contains(&index) || phone_tiers.contains(&index))
        };
        has_others = (0..tiers.len()).any(may_be_voice);
        let last = chosen.last().copied().unwrap_or(0);
        if options.channels.contains(&ChannelRule::ByTier) && (0..last).any(may_be_voice) {
            let problem = "--channel by-tier cannot tell whether the tiers that --tier passes over \
                           are speakers; name the channel, as in --channel 2 or --channel Bo=2";
            return Err(Error::input(path, problem));
        }
    }
    let mut words = Vec::new();
    for &index in &chosen {
        let tier = &tiers[index];
        let name = match has_namesake(&tiers, &all, index) {
            true => format!("{}#{}", tier.name.trim(), index + 1),
            false => tier.name.trim().into(),
        };
        let speaker = match split(tier).0 {
            "" if chosen.len() > 1 => &name,
            speaker => speaker,
        };
        let place = voices.iter().position(|&voice| voice == index);
        let unsaid = if voices.len() > 1 || has_others {
            Channel::Unsaid
        } else {
            Channel::Mix
        };
        let channel = ChannelRule::apply(&options.channels, speaker, place).unwrap_or(unsaid);
        let own = phone_tiers.iter().map(|&index| &tiers[index]);
        let phones = match own
            .filter(|own| split(own).0 == speaker)
            .collect::<Vec<_>>()[..]
        {
            [only] => by_middle(only),
            _ => Vec::new(),
        };
        words.extend(tier.items.iter().map(|item| Aligned {
            channel,
            tier: name.clone(),
            speaker: speaker.into(),
            phones: phones_within(&phones, item),
            ..Aligned::new(
                &without_trigraphs(item.label.trim()),
                Ok((item.start, item.end)),
            )
        }));
    }
    Ok(words)
}

/// A tier's phones with their midpoints, in time order.
fn by_middle(tier: &Tier) -> Vec<(f64, &str)> {
    let all = tier
        .items
        .iter()
        .map(|item| ((item.start + item.end) / 2.0, item.label.trim()));
    let mut phones: Vec<_> = all.filter(|phone| !is_pause(phone.1)).collect();
    phones.sort_by(|a, b| a.0.total_cmp(&b.0));
    phones
}

fn phones_within(phones: &[(f64, &str)], word: &Interval) -> String {
    let later = &phones[phones.partition_point(|phone| phone.0 < word.start)..];
    let within = later.iter().take_while(|phone| phone.0 < word.end);
    let phones = within.map(|phone| without_trigraphs(phone.1));
    phones.collect::<Vec<_>>().join(" ")
}
