//! TextGrids, Gentle's JSON and CTM files.

mod pairing;

use std::path::Path;

use crate::base::progress::Silent;
use crate::corpus::{Channel, ChannelRule, Corpus, Options, textgrid};
use proptest::prelude::*;

use crate::testing::sounds::textgrid as short_form;
use crate::testing::{data, json};

/// Reads a folder of these files. Nothing opens the recordings yet, so they may be empty.
fn corpus(files: &[(&str, &str)], options: &Options) -> Corpus {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    Corpus::read(&folder.path().into(), options, &Silent).unwrap()
}

fn cells<'a>(corpus: &'a Corpus, column: &str) -> Vec<&'a str> {
    let column = corpus
        .columns
        .iter()
        .position(|name| name == column)
        .unwrap();
    corpus
        .segments()
        .map(|token| token.cells[column].as_str())
        .collect()
}

fn words(corpus: &Corpus) -> Vec<&str> {
    corpus.segments().map(|token| token.word.as_str()).collect()
}

fn reasons(corpus: &Corpus) -> Vec<&str> {
    corpus
        .left_out
        .iter()
        .map(|token| token.reason.as_str())
        .collect()
}

#[test]
fn speakers_tiers_give_words_speakers_and_phones() {
    let grid = short_form(&[
        (
            "Ann - words",
            &[(-0.0, 1.0, "cat"), (1.0, 2.0, "{NS}"), (2.0, 3.0, "<unk>")],
        ),
        (
            "Ann - phones",
            &[
                (0.0, 0.3, "k"),
                (0.3, 0.6, "{"),
                (0.6, 0.9, "t"),
                (0.9, 1.0, "sp"),
            ],
        ),
        (
            "Bo - word",
            &[
                (0.0, 0.5, "SIL"),
                (0.5, 1.0, " <b>&\"=1+1 "),
                (1.0, 1.0, "uh"),
            ],
        ),
    ]);
    let read = corpus(
        &[("a.WAV", ""), ("a.textgrid", &grid), ("._a.wav", "")],
        &Options::default(),
    );
    assert_eq!(words(&read), ["cat", "<b>&\"=1+1"]);
    assert_eq!(cells(&read, "speaker"), ["Ann", "Bo"]);
    assert_eq!(cells(&read, "phones"), ["k { t", ""]);
    assert_eq!(read.recordings[0].segments[0].id, "a.WAV:Ann - words:0");
    assert_eq!(reasons(&read), ["bad time span"]);
}

#[test]
fn unusual_or_repeated_tiers_must_be_named() {
    for name in ["Mary", "words"] {
        let grid = short_form(&[(name, &[(0.0, 1.0, "a")]), (name, &[(0.0, 1.0, "b")])]);
        let read = |tiers: &[&str]| {
            let tiers = tiers.iter().map(|&tier| tier.into()).collect();
            corpus(
                &[("a.wav", ""), ("a.TextGrid", &grid)],
                &Options {
                    tiers,
                    ..Options::default()
                },
            )
        };
        let detail = &read(&[]).left_out[0].detail;
        assert!(
            detail.contains("--tier") && detail.contains(&format!("2 {name:?}")),
            "{detail}"
        );
        assert_eq!(words(&read(&["2"])), ["b"]);
        assert_eq!(words(&read(&[name])), ["a", "b"]);
    }
}

#[test]
fn a_miscounted_textgrid_is_read_unless_it_is_cut_short() {
    let items = [(0.0, 1.0, "a"), (1.0, 9.0, "b")];
    let grid = short_form(&[("words", &items), ("notes", &items[..1])]);
    let parse = |from, to| textgrid::parse(Path::new("a"), &grid.replace(from, to));
    for (from, to) in [
        ("9\n2\n", "9\n1\n"),
        ("9\n2\n", "9\n3\n"),
        ("9\n1\n", "9\n0\n"),
        (">\n2\n", ">\n1\n"),
    ] {
        assert!(grid.contains(from));
        assert_eq!(parse(from, to).unwrap(), parse("", "").unwrap());
    }
    for (from, to, message) in [
        ("9\n1\n", "9\n99999999999\n", "the file ends"),
        (">\n2\n", ">\n3\n", "the file ends"),
        ("\"a\"", "\"say \"a\"\"", "line 15: a quotation mark"),
    ] {
        let error = parse(from, to).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn gentle_lists_unaligned_words_and_filters_recordings() {
    let aligned = r#"{"words": [{"case": "not-found-in-audio", "word": "a"},
        {"case": "success", "word": "Cat", "start": 1, "end": 1.5,
         "phones": [{"phone": "k_B"}, {"phone": "ae_I"}, {"phone": "t_E"}]}]}"#;
    let read = |min_aligned| {
        corpus(
            &[("a.mp4", ""), ("a.json", aligned)],
            &Options {
                min_aligned,
                ..Options::default()
            },
        )
    };
    assert_eq!(cells(&read(Some(0.5)), "phones"), ["K AE T"]);
    assert_eq!(reasons(&read(None)), ["not aligned"]);
    assert_eq!(
        reasons(&read(Some(0.97))),
        ["poorly aligned recording", "not aligned"]
    );
}

#[test]
fn a_plain_tier_keeps_its_phones_beside_a_speakers_and_noise_is_no_phone() {
    let grid = short_form(&[
        ("words", &[(0.0, 1.0, "at"), (1.0, 2.0, "\u{200b}")]),
        (
            "phones",
            &[(0.0, 0.3, "ae"), (0.3, 0.6, "epi"), (0.6, 1.0, "t")],
        ),
        ("Bo - words", &[(2.0, 3.0, "oh")]),
        ("Bo - phones", &[(2.0, 3.0, "ow")]),
    ]);
    let read = corpus(&[("a.wav", ""), ("a.TextGrid", &grid)], &Options::default());
    assert_eq!(cells(&read, "phones"), ["ae t", "ow"]);
}

#[test]
fn ctm_rows_keep_their_channels_and_speakers() {
    let rows = ";; a comment\n a A 0.1 0.2 one 0.9 lex ann\na.sph B 0.1 0.2 two NA lex NA\n\
                a A * * <ALT_BEGIN>\na A 1 1 maybe\na A * * <ALT_END>\na A 2 x three\na A 3 1\n";
    let read = corpus(
        &[("audio/a.sph", ""), ("all.ctm", rows)],
        &Options::default(),
    );
    assert_eq!(words(&read), ["one", "two"]);
    assert_eq!(cells(&read, "end"), ["0.3", "0.3"]);
    assert_eq!(cells(&read, "speaker"), ["ann", ""]);
    assert_eq!(read.recordings[0].segments[1].channel, Channel::Number(2));
    assert_eq!(
        reasons(&read),
        ["not aligned", "bad time span", "unusable alignment"]
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn labels_and_times_come_back_and_damage_is_no_panic(
        items in prop::collection::vec((-9.0..9.0, 0.0..1e-3, "[a\"\n !=\\[1é]{0,6}"), 0..4),
        at: prop::sample::Index,
        junk in "[a\"\n !=\\[1é.-]{0,4}",
    ) {
        let items: Vec<(f64, f64, &str)> = items.iter().map(|i| (i.0, i.1, i.2.as_str())).collect();
        let mut text = short_form(&[("words", &items)]);
        let tiers = textgrid::parse(Path::new("a"), &text).unwrap().tiers;
        let read: Vec<_> = tiers[0].items.iter().map(|i| (i.start, i.end, i.label.as_str())).collect();
        prop_assert_eq!(read, items);
        text.insert_str(text.floor_char_boundary(at.index(text.len())), &junk);
        if let Err(error) = textgrid::parse(Path::new("a"), &text) {
            prop_assert!(error.to_string().starts_with('a'));
        }
    }
}

#[test]
#[ignore = "needs the reference data"]
fn textgrid_specimens_read_as_in_praat() {
    let expected = json(data("formats/expected.json"));
    let specimens = expected.as_object().unwrap().iter();
    let specimens: Vec<_> = specimens
        .filter(|(name, _)| name.ends_with(".TextGrid"))
        .collect();
    assert!(specimens.len() > 20);
    for (name, facts) in specimens {
        let path = data(&format!("formats/{name}"));
        let tiers = match textgrid::read(&path, Default::default()).map_err(|e| e.to_string()) {
            Err(error) if name.contains("binary") && error.contains("binary TextGrid") => continue,
            Err(error) if name.contains("latin1") && error.contains("--encoding") => {
                textgrid::read(&path, "latin1".parse().unwrap()).unwrap()
            }
            grid => grid.unwrap(),
        }
        .tiers;
        // Praat itself puts a blank interval in a tier that has none.
        if name.contains("empty") {
            assert!(tiers.len() == 2 && tiers.iter().all(|tier| tier.items.is_empty()));
            continue;
        }
        let tiers = tiers.iter().map(|tier| {
            let items = tier.items.iter().map(|item| {
                if tier.points {
                    serde_json::json!([item.start, item.label])
                } else {
                    serde_json::json!([item.start, item.end, item.label])
                }
            });
            let kind = if tier.points { "point" } else { "interval" };
            serde_json::json!({"name": tier.name, "kind": kind, "items": items.collect::<Vec<_>>()})
        });
        assert_eq!(
            &tiers.collect::<serde_json::Value>(),
            &facts["tiers"],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn gentle_and_ctm_specimens_are_fully_accounted_for() {
    let text = |name| std::fs::read_to_string(data(name)).unwrap();
    let gentle = text("formats/gentle/lazykh_ev.json");
    let read = corpus(&[("a.wav", ""), ("a.json", &gentle)], &Options::default());
    assert_eq!((words(&read).len(), read.left_out.len()), (1053, 9));
    assert_eq!(
        read.recordings[0].segments[0].cells[1..],
        ["1.92", "2.5", "W AH N"]
    );
    let ctm = text("formats/ctm/sctk_rover.ctm");
    let read = corpus(&[("file1.wav", ""), ("a.ctm", &ctm)], &Options::default());
    let pauses = ctm.lines().filter(|row| row.contains(" @ ")).count();
    assert_eq!(words(&read).len() + read.left_out.len() + pauses, 323);
}

#[test]
fn a_tier_that_is_not_chosen_may_be_another_speakers() {
    let item = [(0.0, 1.0, "a")];
    let options = Options {
        tiers: vec!["Ann".into()],
        ..Options::default()
    };
    for (other, channel) in [("Bob", Channel::Unsaid), ("phones", Channel::Mix)] {
        let grid = short_form(&[("Ann", &item), (other, &item)]);
        let read = corpus(&[("a.wav", ""), ("a.TextGrid", &grid)], &options);
        assert_eq!(read.segments().next().unwrap().channel, channel);
    }
}

#[test]
fn by_tier_guesses_no_channel() {
    let grid = short_form(&[("Ann", &[(0.0, 1.0, "a")]), ("Bob", &[(0.0, 1.0, "b")])]);
    let ctm = "b B 0 1 c\n";
    let files = [
        ("a.wav", ""),
        ("a.TextGrid", &grid),
        ("b.wav", ""),
        ("b.ctm", ctm),
    ];
    let by_tier = |tiers: &[&str]| Options {
        tiers: tiers.iter().map(|&tier| tier.into()).collect(),
        channels: vec![ChannelRule::ByTier],
        ..Options::default()
    };
    let both = corpus(&files, &by_tier(&["Ann", "Bob"]));
    assert_eq!(cells(&both, "channel"), ["1", "2", "2"]);

    let first = short_form(&[("Bob", &[(0.0, 1.0, "d")])]);
    let files = [files[0], files[1], ("d.wav", ""), ("d.TextGrid", &first)];
    let bob = corpus(&files, &by_tier(&["Bob"]));
    assert_eq!(words(&bob), ["d"]);
    assert!(bob.left_out[0].detail.contains("--channel by-tier cannot"));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("b.ctm"), ctm).unwrap();
    let error = Corpus::read(&folder.path().into(), &by_tier(&[]), &Silent).err();
    assert!(error.unwrap().to_string().contains("no tiers"));
}

#[test]
fn the_order_of_ctm_rows_does_not_matter() {
    let mut rows = ["a A 1 2 ant\n", "a A 1 1 cat\n", "a A 1 1 bee\n"];
    for _ in 0..3 {
        rows.rotate_left(1);
        let ctm = rows.concat();
        let read = corpus(&[("a.wav", ""), ("a.ctm", &ctm)], &Options::default());
        assert_eq!(words(&read), ["bee"]);
    }
}

#[test]
fn a_ctm_word_with_a_space_is_whole_or_a_fault() {
    let rows = "a\t1\t0\t1\tice cream\t0.9\na 1 1 1 10\u{a0}000 0.9\na\t1\t2\t1\t10 000\n\
                a\t1\t3\t1\tcat 0.9\na 1 4 1 ice cream 0.9\na 1 5 1 dog NA lex ann\n";
    let read = corpus(&[("a.wav", ""), ("a.ctm", rows)], &Options::default());
    assert_eq!(
        words(&read),
        ["ice cream", "10\u{a0}000", "10 000", "cat", "dog"]
    );
    assert!(
        read.left_out[0]
            .detail
            .contains("line 5: the confidence \"cream\"")
    );
}

#[test]
fn gentle_loses_no_word() {
    let aligned = r#"{"words": [{"case": "success", "word": "cat", "start": 0, "end": 1},
        {"case": "not-found-in-transcript", "alignedWord": "um", "start": 1, "end": 2}]}"#;
    let files = [("a.wav", ""), ("a.json", aligned), ("b.json", aligned)];
    let read = corpus(&files, &Options::default());
    assert_eq!(words(&read), ["cat", "um"]);
    assert_eq!(reasons(&read), ["missing recording"; 2]);
}

#[test]
fn a_loosely_named_tier_is_a_speakers_only_with_phones_of_its_own() {
    let item = [(0.0, 1.0, "a")];
    for (names, speakers) in [
        (["Ann - words", "Bo words", "Bo phones"], &["Ann", "Bo"][..]),
        (["words@Ann", "Bo_Words", "Bo_phones"], &["Bo", "Ann"]),
        (["Ann - words", "target words", "Ann - phones"], &["Ann"]),
    ] {
        let grid = short_form(&names.map(|name| (name, &item[..])));
        let read = corpus(&[("a.wav", ""), ("a.TextGrid", &grid)], &Options::default());
        assert_eq!(cells(&read, "speaker"), speakers);
    }
}
