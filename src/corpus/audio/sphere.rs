//! The headers of NIST SPHERE files, which are lines of `name -type value`.

use std::fs::File;
use std::io::{self, Read};

use super::decoder::{damaged, unsupported};
use super::pcm::{Coding, Layout};

const LONGEST_HEADER: u64 = 1 << 14;

pub fn layout(file: &mut File) -> io::Result<Layout> {
    let mut bytes = Vec::new();
    file.take(LONGEST_HEADER).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text
        .lines()
        .take_while(|line| line.trim() != "end_head")
        .collect();
    let field = |name: &str| {
        lines.iter().find_map(|line| {
            let mut parts = line.split_whitespace();
            (parts.next() == Some(name)).then(|| parts.nth(1))?
        })
    };
    let number = |name: &str| field(name)?.parse::<f64>().ok().map(|n| n.round() as u32);
    let lacks = |name: &str| damaged(format!("the SPHERE header lacks {name}"));
    let needed = |name: &str| number(name).ok_or_else(|| lacks(name));
    // Older headers give the coding in the place of the byte order.
    let order = field("sample_byte_format");
    let named = order.filter(|order| !order.bytes().all(|byte| byte.is_ascii_digit()));
    let stated = field("sample_coding").filter(|&coding| coding != "pcm");
    let coding = match stated
        .or(named)
        .unwrap_or("pcm")
        .to_ascii_lowercase()
        .as_str()
    {
        "pcm" => Coding::Signed,
        "ulaw" | "u-law" | "mulaw" | "mu-law" => Coding::MuLaw,
        "alaw" | "a-law" => Coding::ALaw,
        other => return Err(unsupported(format!("compressed NIST SPHERE ({other})"))),
    };
    let sample_bytes = match coding {
        Coding::Signed => number("sample_n_bytes").or(order.map(|order| order.len() as u32)),
        _ => Some(1),
    };
    let sample_bytes = sample_bytes.ok_or_else(|| lacks("sample_n_bytes"))?;
    let big_endian = match order {
        _ if sample_bytes == 1 => false,
        Some("01" | "012" | "0123") => false,
        Some("10" | "210" | "3210") => true,
        Some(other) => {
            return Err(unsupported(format!(
                "NIST SPHERE in the byte order {other}"
            )));
        }
        None => return Err(lacks("sample_byte_format")),
    };
    let channels = number("channel_count").unwrap_or(1);
    let frame_bytes = u64::from(channels) * u64::from(sample_bytes);
    let frames = number("sample_count").filter(|&frames| frames > 0);
    let offset = lines.get(1).and_then(|line| line.trim().parse().ok());
    Ok(Layout {
        rate: needed("sample_rate")?,
        channels: channels as usize,
        coding,
        sample_bytes: sample_bytes as usize,
        big_endian,
        offset: offset.ok_or_else(|| lacks("its size"))?,
        bytes: frames.map_or(u64::MAX, |frames| frame_bytes.saturating_mul(frames.into())),
    })
}
