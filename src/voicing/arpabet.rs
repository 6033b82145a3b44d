//! CMUdict's ARPAbet as IPA, in the conventions of the dictionary that the paper used.

/// English onsets of more than one consonant. A stress mark goes before the longest that fits.
const CLUSTERS: [&str; 36] = [
    "bj", "bl", "bɹ", "dɹ", "dw", "fj", "fl", "fɹ", "gl", "gɹ", "gw", "hj", "kj", "kl", "kɹ", "kw",
    "mj", "pj", "pl", "pɹ", "sk", "skɹ", "skw", "sl", "sm", "sn", "sp", "spl", "spɹ", "st", "stɹ",
    "sw", "tɹ", "tw", "ʃɹ", "θɹ",
];

fn vowel(phone: &str, primary: bool) -> Option<&'static str> {
    Some(match phone {
        "AA" => "ɑ",
        "AE" => "æ",
        "AH" if primary => "ʌ",
        "AH" => "ə",
        "AO" => "ɔ",
        "AW" => "aʊ",
        "AY" => "aɪ",
        "EH" => "ɛ",
        "ER" => "ɝ",
        "EY" => "eɪ",
        "IH" => "ɪ",
        "IY" => "i",
        "OW" => "oʊ",
        "OY" => "ɔɪ",
        "UH" => "ʊ",
        "UW" => "u",
        _ => return None,
    })
}

fn consonant(phone: &str) -> Option<&'static str> {
    Some(match phone {
        "B" => "b",
        "CH" => "tʃ",
        "D" => "d",
        "DH" => "ð",
        "F" => "f",
        "G" => "g",
        "HH" => "h",
        "JH" => "dʒ",
        "K" => "k",
        "L" => "l",
        "M" => "m",
        "N" => "n",
        "NG" => "ŋ",
        "P" => "p",
        "R" => "ɹ",
        "S" => "s",
        "SH" => "ʃ",
        "T" => "t",
        "TH" => "θ",
        "V" => "v",
        "W" => "w",
        "Y" => "j",
        "Z" => "z",
        "ZH" => "ʒ",
        _ => return None,
    })
}

/// Whether `text` is meant as ARPAbet, which unlike IPA is all capitals and digits.
pub fn is_arpabet(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b.is_ascii_whitespace())
}

/// Converts phones that are separated by spaces. The error is the first that is not ARPAbet.
pub fn to_ipa(text: &str) -> Result<String, &str> {
    let mut ipa = String::new();
    // The consonants since the last vowel.
    let mut pending: Vec<&str> = Vec::new();
    for phone in text.split_whitespace() {
        if let Some(consonant) = consonant(phone) {
            pending.push(consonant);
            continue;
        }
        let name = phone.strip_suffix(['0', '1', '2']).unwrap_or(phone);
        let stress = &phone[name.len()..];
        let nucleus = vowel(name, matches!(stress, "1" | "")).ok_or(phone)?;
        let mark = match stress {
            "1" => "ˈ",
            "2" => "ˌ",
            _ => "",
        };
        let onset = if ipa.is_empty() { 0 } else { onset(&pending) };
        ipa.extend(pending.drain(..onset));
        ipa.push_str(mark);
        ipa.extend(pending.drain(..));
        ipa.push_str(nucleus);
    }
    ipa.extend(pending);
    Ok(ipa)
}

/// Where, among the consonants between two vowels, the second syllable begins.
fn onset(consonants: &[&str]) -> usize {
    let legal = |&start: &usize| match &consonants[start..] {
        [single] => *single != "ŋ",
        cluster => cluster.len() <= 3 && CLUSTERS.contains(&cluster.concat().as_str()),
    };
    (0..consonants.len())
        .find(legal)
        .unwrap_or(consonants.len())
}
