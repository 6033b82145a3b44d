//! How often the verdicts are right and wrong in simulated studies: `cargo bench --bench verdicts`.

#[path = "../tests/suite/verdicts/simulation.rs"]
mod simulation;

use simulation::{Design, Lexicon, Source};

/// For each design and source.
const STUDIES: u64 = 20;
const ISOMORPHY_STUDIES: u64 = 200;

fn main() {
    let lexicon = Lexicon::of_demo();
    isomorphy(&lexicon);
    theories(&lexicon);
}

fn theories(lexicon: &Lexicon) {
    let sources = [
        Source::Space("cca"),
        Source::Space("fracss"),
        Source::Arbitrary,
        Source::Suffixed,
    ];
    println!(
        "\nFor forms from each source: top-1 on plurals, and the studies of {STUDIES} that name CCA and FRACSS"
    );
    println!("| Noise | Singulars | Counts | CCA | FRACSS | Arbitrary | Stem and suffix |");
    for noise in [7.0, 4.5, 2.0] {
        for (paired, zipfian) in [(true, false), (true, true), (false, false), (false, true)] {
            let design = Design {
                paired,
                zipfian,
                noise,
            };
            let cells = sources.map(|source| {
                let study = |seed| lexicon.speak(design, source, seed).evaluate(seed).1;
                let found: Vec<_> = (1..=STUDIES).map(study).collect();
                let named = |name| {
                    found
                        .iter()
                        .filter(|it| it.theory.winner == Some(name))
                        .count()
                };
                let plurals = found
                    .iter()
                    .filter_map(|it| it.spaces["cca"].centred.as_ref()?.inflected_top1);
                let accuracy = plurals.map(|it| it.value).sum::<f64>() / STUDIES as f64;
                format!(
                    "{:.0}%, {}, {}",
                    100.0 * accuracy,
                    named("cca"),
                    named("fracss")
                )
            });
            let singulars = if paired { "paired" } else { "unpaired" };
            let counts = if zipfian { "Zipfian" } else { "even" };
            println!(
                "| {noise} | {singulars} | {counts} | {} |",
                cells.join(" | ")
            );
        }
    }
}

fn isomorphy(lexicon: &Lexicon) {
    println!("Studies of {ISOMORPHY_STUDIES} in which a link is claimed");
    println!("| Planted link | By Mantel's test on the paper's r | By the verdict |");
    for link in [false, true] {
        let study = |seed| lexicon.confound(seed % 2 == 0, link, seed).isomorphy(seed);
        let found: Vec<_> = (1..=ISOMORPHY_STUDIES).map(study).collect();
        let plain = found.iter().map(|it| it.spaces[0]);
        let plain = plain.filter(|it| it.audio.mantel_p.min(it.phones.unwrap().mantel_p) < 0.025);
        let verdicts = found.iter().map(|it| it.verdicts[0]);
        let verdicts = verdicts.filter(|it| it.audio.holds || it.phones.unwrap().holds);
        println!("| {link} | {} | {} |", plain.count(), verdicts.count());
    }
}
