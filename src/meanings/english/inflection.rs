//! Whether an English noun has a regular plural, and how that is spelt.

use super::Exclusion;

/// WordNet does not mark the nouns whose usual plural is their singular.
const UNCHANGED: [&str; 30] = [
    "aircraft",
    "bison",
    "carp",
    "caribou",
    "cattle",
    "chassis",
    "cod",
    "corps",
    "deer",
    "elk",
    "fish",
    "grouse",
    "haddock",
    "halibut",
    "hovercraft",
    "mackerel",
    "moose",
    "offspring",
    "people",
    "police",
    "reindeer",
    "salmon",
    "series",
    "sheep",
    "spacecraft",
    "species",
    "swine",
    "trout",
    "watercraft",
    "yen",
];
/// WordNet lists no plurals in -men. These nouns in -man do not take one.
const MANS: [&str; 9] = [
    "brahman", "caiman", "cayman", "doberman", "dolman", "human", "ottoman", "shaman", "talisman",
];
/// Plurals that WordNet lists, but that the regular ones have replaced.
const ARCHAIC: [&str; 4] = ["brethren", "kine", "pease", "pence"];

/// The ways in which a regular plural may be spelt, as *-os* and *-oes* both are.
pub fn regular_spellings(lemma: &str) -> Vec<String> {
    let ends = |endings: &[&str]| endings.iter().any(|ending| lemma.ends_with(ending));
    match lemma.strip_suffix('y') {
        Some(stem) if !ends(&["ay", "ey", "iy", "oy", "uy"]) || ends(&["quy"]) => {
            vec![format!("{stem}ies")]
        }
        _ if ends(&["z"]) => vec![format!("{lemma}es"), format!("{lemma}zes")],
        _ if ends(&["s", "x", "sh"]) => vec![format!("{lemma}es")],
        _ if ends(&["ch", "o"]) => vec![format!("{lemma}es"), format!("{lemma}s")],
        _ => vec![format!("{lemma}s")],
    }
}

/// The plural in *-men*, if the noun takes it.
pub fn men(lemma: &str) -> Option<String> {
    let stem = lemma.strip_suffix("man").filter(|_| !MANS.contains(&lemma));
    stem.map(|stem| format!("{stem}men"))
}

/// The regular plural of `lemma`, given the plurals that WordNet `lists` and each word's `place`
/// in the vectors file, which has the commonest words first unless it is `alphabetical`.
pub fn plural(
    lemma: &str,
    lists: &[String],
    alphabetical: bool,
    place: impl Fn(&str) -> Option<usize>,
) -> Result<String, Exclusion> {
    if UNCHANGED.contains(&lemma) || lemma.ends_with("fish") {
        return Err(Exclusion::Identical);
    }
    let regular = regular_spellings(lemma);
    let rivals = || {
        lists
            .iter()
            .filter(|form| *form != lemma && !regular.contains(form))
    };
    // Forms such as *fora* and *hooves* live beside the regular one, but *mice* does not.
    let coexists = |form: &String| {
        form.ends_with(['a', 'i', 'm', 's', 'x'])
            || form.ends_with("ae")
            || ARCHAIC.contains(&form.as_str())
    };
    if men(lemma).is_some() || !rivals().all(coexists) {
        return Err(Exclusion::Irregular);
    }
    let found = regular
        .iter()
        .filter_map(|form| Some((place(form)?, form)))
        .min();
    let forms = regular.iter().chain(rivals());
    if alphabetical && found.is_some() && forms.filter_map(|form| place(form)).count() > 1 {
        return Err(Exclusion::Rivals);
    }
    match (found, rivals().filter_map(|form| place(form)).min()) {
        (Some((own, form)), rival) if rival.is_none_or(|rival| own < rival) => Ok(form.clone()),
        (_, Some(_)) => Err(Exclusion::Irregular),
        _ => Err(Exclusion::NoVector),
    }
}
