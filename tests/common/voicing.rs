//! A toy language for the plural-voicing model.

use std::fmt::Write;

use tempfile::TempDir;

#[track_caller]
pub fn assert_close<A: Into<f64> + Copy, B: Into<f64> + Copy>(
    found: &[A],
    expected: &[B],
    tolerance: f64,
) {
    assert_eq!(found.len(), expected.len());
    for (index, (&a, &b)) in found.iter().zip(expected).enumerate() {
        let a = a.into();
        let b = b.into();
        assert!((a - b).abs() <= tolerance, "value {index} is {a}, not {b}");
    }
}

/// A made-up language in `nouns.tsv`, `wugs.tsv` and `dictionary.tsv`. Its words in f are rated
/// about 6 and those in θ about 2. The dictionary has two further nouns.
pub fn toy_files() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut dictionary = "KEF\tˈkɛf\nKEVES\tˈkɛvz\nKETH\tˈkɛθ\nKETHS\tˈkɛθs\n".to_owned();
    for (name, onsets) in [("nouns", ["b", "d", "l"]), ("wugs", ["m", "n", "p"])] {
        let mut table = "item\tvoice\tshape\tIPA\n".to_owned();
        for (index, onset) in onsets.into_iter().enumerate() {
            for (end, rating) in [("f", 6.0), ("θ", 2.0)] {
                for vowel in ["i", "u", "ɑ"] {
                    for (shape, ipa) in [
                        ("mono", format!("ˈ{onset}{vowel}{end}")),
                        ("iamb", format!("təˈ{onset}{vowel}{end}")),
                        ("trochee", format!("ˈ{onset}{vowel}tə{end}")),
                    ] {
                        let item = ipa.replace('ˈ', "");
                        let rating = rating + 0.1 * index as f64;
                        writeln!(table, "{item}\t{rating}\t{shape}\t{ipa}").unwrap();
                        writeln!(dictionary, "{item}\t{ipa}").unwrap();
                    }
                }
            }
        }
        std::fs::write(folder.path().join(format!("{name}.tsv")), table).unwrap();
    }
    std::fs::write(folder.path().join("dictionary.tsv"), dictionary).unwrap();
    folder
}
