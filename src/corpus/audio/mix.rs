//! From a recording's channels to the one on which a token is heard.

use serde::{Deserialize, Serialize};

use crate::base::simd::dot;
use crate::corpus::{Channel, Fault, reason};

/// Channels are copies of each other if their difference has less than this share of their energy.
const SAME: f32 = 1e-3;
/// A channel is nearly silent beside one that has this many times its energy, which is 25 dB.
const FAINT: f32 = 316.0;
/// Channels cancel if their sum has less than this share of their energy. Unrelated ones keep all.
const CANCELLED: f32 = 0.1;

/// What is amiss with a token's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Doubt {
    /// The channel that was named is nearly silent beside another.
    Faint,
    /// The channel that was presumed is nearly silent, so this one was taken.
    Moved(u16),
    /// The channels cancel in their mean, so one of them was taken.
    Cancelled,
    /// A channel in the mean is nearly silent beside this one.
    Lopsided(u16),
}

impl Doubt {
    /// What to tell the user of the `tokens` that have it.
    pub fn note(self, tokens: &str) -> String {
        match self {
            Self::Faint => format!(
                "for {tokens}, the channel that was named is nearly silent: more than 25 dB quieter \
                 than another. Check the channels, and name them as in --channel Ann=2"
            ),
            Self::Moved(number) => format!(
                "for {tokens}, channel 1 is nearly silent: more than 25 dB quieter than channel \
                 {number}, which is read instead. --channel names one for all"
            ),
            Self::Cancelled => format!(
                "for {tokens}, the channels cancel in their mean, as one has its polarity reversed, \
                 so only one is read. --channel 1 does so for all"
            ),
            Self::Lopsided(number) => format!(
                "for {tokens}, the mean of the channels is read, although one is nearly silent: more \
                 than 25 dB quieter than channel {number}. --channel {number} reads that one alone"
            ),
        }
    }
}

/// The frames of `channel`, from those of all a recording's channels.
pub fn mix(
    mut planes: Vec<Vec<f32>>,
    channel: Channel,
) -> Result<(Vec<f32>, Option<Doubt>), Fault> {
    let channels = planes.len();
    let named = channel.number().map(usize::from);
    if let Some(number) = named.filter(|&number| number > channels) {
        let detail = format!("it is on channel {number}, and the recording has {channels}");
        return Err(Fault::new(reason::NO_CHANNEL, detail));
    } else if channels == 1 {
        return Ok((planes.swap_remove(0), None));
    }
    let energies: Vec<f32> = planes.iter().map(|plane| energy(plane)).collect();
    let most = energies.iter().copied().fold(0.0, f32::max);
    // Of channels that are about as loud, the first is taken for every token.
    let loud = energies.iter().position(|&energy| 2.0 * energy >= most);
    let loud = loud.unwrap_or(0);
    if let Some(number) = named {
        let own = energies[number - 1];
        let is_faint = most > FAINT * own;
        if is_faint && channel == Channel::Presumed {
            let doubt = Doubt::Moved(loud as u16 + 1);
            return Ok((planes.swap_remove(loud), Some(doubt)));
        } else if is_faint && own == 0.0 {
            let detail = format!(
                "channel {number} is silent, and channel {} is not",
                loud + 1
            );
            return Err(Fault::new(reason::SILENT, detail));
        }
        let doubt = is_faint.then_some(Doubt::Faint);
        return Ok((planes.swap_remove(number - 1), doubt));
    }
    let first = &planes[0];
    let others = &planes[1..];
    if channel == Channel::Unsaid && others.iter().any(|other| differ(first, other)) {
        let detail = "the channels differ, and may be those of several speakers; say whose is which \
                      with --channel SPEAKER=1 --channel SPEAKER=2, or give --channel by-tier, \
                      --channel 1 or --channel mix";
        return Err(Fault::new(reason::CHANNEL_UNSAID, detail));
    }
    let mut sum = first.clone();
    for other in others {
        sum.iter_mut().zip(other).for_each(|(sum, x)| *sum += x);
    }
    if energy(&sum) < CANCELLED * energies.iter().sum::<f32>() {
        return Ok((planes.swap_remove(loud), Some(Doubt::Cancelled)));
    }
    sum.iter_mut().for_each(|sum| *sum /= channels as f32);
    let has_faint = energies.iter().any(|&energy| most > FAINT * energy);
    Ok((sum, has_faint.then_some(Doubt::Lopsided(loud as u16 + 1))))
}

fn energy(frames: &[f32]) -> f32 {
    dot(frames, frames)
}

fn differ(a: &[f32], b: &[f32]) -> bool {
    let excess = |(a, b): (&f32, &f32)| (a - b).powi(2) - SAME * (a * a + b * b);
    a.iter().zip(b).map(excess).sum::<f32>() > 0.0
}
