//! Transcriptions, dictionaries, ratings and model files.

use std::path::Path;

use crate::Result;
use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::ratings::{Ratings, Shape};
use crate::analyses::voicing::rnn::{Rnn, Sizes};
use crate::analyses::voicing::segments::{Inventory, Transcription};
use crate::base::random::stream;
use crate::io::text::Encoding;
use proptest::prelude::*;

fn from_file<T>(content: impl AsRef<[u8]>, read: impl Fn(&Path) -> Result<T>) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    std::fs::write(&path, content).unwrap();
    read(&path).map_err(|error| error.to_string())
}

fn ratings(text: &str) -> Result<Ratings, String> {
    from_file(text, |path| {
        Ratings::read(&path.into(), Encoding::default())
    })
}

#[test]
fn the_ways_to_write_a_word_give_the_same_segments() {
    for written in [
        "dʒəˈɹæf",
        "/dʒəˈræf/",
        "[d͡ʒə.ˈɹæːf]",
        "ʤə'ræ:f",
        "ˌdʒ ə ˈɹ æ f",
        "JH AH0 R AE1 F",
        "jh ax r ae1 f",
        "dʒəˈɹæf / dʒəˈɹɑf",
        "/dʒəˈɹæf/ /dʒəˈɹɑf/",
        "[dʒəˈɹæf] or [dʒəˈɹɑf]",
        "dʒəˈɹæf/dʒəˈɹɑf",
        "dʒəˈɹæf; dʒəˈɹɑf",
    ] {
        let word = &Transcription::parse_all(written).unwrap()[0];
        assert_eq!(
            [word.spelled(true), word.spelled(false)],
            ["dʒəˈɹæf", "dʒəɹæf"],
            "{written}"
        );
    }
}

#[test]
fn arpabet_stress_goes_before_the_longest_onset() {
    for (arpabet, ipa) in [
        ("AE0 B S T R AE1 K T", "æbˈstɹækt"),
        ("HH AE1 N D K AH2 F", "ˈhændˌkəf"),
        ("AH0 T L AE1 N T AH0", "ətˈlæntə"),
        ("S F IH1 R", "ˈsfɪɹ"),
        ("L AO0 NG AY1", "lɔŋˈaɪ"),
        ("AH0 CH IY1 V", "əˈtʃiv"),
        ("N AH1 T SH EH2 L", "ˈnʌtˌʃɛl"),
    ] {
        assert_eq!(Transcription::parse(arpabet).unwrap().as_str(), ipa);
    }
}

#[test]
fn what_is_not_a_transcription_is_named() {
    let long = "a".repeat(101);
    for (written, problem) in [
        ("bæ?", "`?`"),
        ("Bath", "`B`"),
        ("B AQ1 TH", "`AQ1`"),
        ("sh iy zz", "`ZZ`"),
        ("ɹu/ʊf", "slash"),
        ("ɹuf ɹʊf", "two pronunciations"),
        ("ˈ", "no segments"),
        ("ˈæftɝ,mæθ", "comma"),
        (&long, "100 segments"),
    ] {
        assert!(
            Transcription::parse_all(written)
                .unwrap_err()
                .contains(problem),
            "{written}"
        );
    }
}

#[test]
fn both_distributions_of_cmudict_read_like_ipa() {
    let files: [&[u8]; 3] = [
        b";;; # CMUdict\r\n#HASH  HH AE1 SH\r\nD\xc9J\xc0  D EY2 JH AA1\r\nROOF  R UW1 F\r\nROOF(1)  R UH1 F\r\n",
        b"#hash HH AE1 SH\ndeja D EY2 JH AA1 # foreign french\nroof R UW1 F\nroof(2) R UH1 F\n",
        "\u{feff}word\tIPA\nROOF\tˈruːf, ˈrʊf\n\nDEJA\tˌdeɪˈdʒɑː\n#HASH\tˈhæʃ".as_bytes(),
    ];
    for file in files {
        let dictionary = from_file(file, Dictionary::read).unwrap();
        let (words, sounds): (Vec<_>, Vec<_>) = dictionary
            .pronunciations()
            .map(|(word, sound)| (word, sound.spelled(true)))
            .unzip();
        assert_eq!(sounds, ["ˈhæʃ", "deɪˈdʒɑ", "ˈɹuf", "ˈɹʊf"]);
        assert_eq!(words[2], words[3]);
    }
    for bad in ["A  AH0\nB\n", "A\tə\nmy words\n", "A\tə\nB\tbi\tnoun\n"] {
        let error = from_file(bad, Dictionary::read).unwrap_err();
        assert!(error.contains("line 2: expected only a word"), "{error}");
    }
}

#[test]
fn the_default_keeps_more_words_than_the_papers_code_and_no_test_word_in_disguise() {
    let dictionary = "CLIFF\tklɪf\nCLIFFS\tklɪfs\nLEAF\tlif\nLEAVES\tlivz\nPATH\tpæθ\nPATHS\tpæðz\nJEFF\tdʒɛf\nJEFF'S\tdʒɛfs\n\
        KOFF\tkɔf\nKOFFS\tkɔfs\nBAF\tbæf\nBAFS\tbæfs\nROOF\tɹuf, ɹʊf\nROOFS\tɹufs\nDIFF\tdɪf\nDIFFS\tdɪfs\n";
    let dictionary = from_file(dictionary, Dictionary::read).unwrap();
    let table = |vowel: &str, more: &str| {
        let rows =
            ["b", "d", "g", "m", "n"].map(|onset| format!("{onset}{vowel}f\t4\t{onset}{vowel}f\n"));
        ratings(&format!("item\tvoice\tIPA\n{}{more}", rows.concat())).unwrap()
    };
    let nouns = table("æ", "cough\t2\tkɑf, kɔf\nunrated\tNA\tɑf\n");
    let wugs = table("ɪ", "");
    let found = |as_published| {
        let items = Items::new(&nouns, &wugs, &dictionary, as_published).unwrap();
        let extra = items
            .of(Kind::Dictionary)
            .into_iter()
            .map(|index| format!("{} {}", items.all[index].name, items.all[index].rating));
        let left_out = items
            .left_out
            .iter()
            .map(|one| format!("{}: {}", one.item, one.reason));
        extra.chain(left_out).collect::<Vec<_>>()
    };
    assert_eq!(
        found(false),
        ["CLIFF 1", "LEAF 7", "PATH 7", "unrated: no rating"]
    );
    assert_eq!(
        found(true),
        [
            "DIFF 1",
            "CLIFF 1",
            "KOFF 1",
            "cough: several pronunciations",
            "unrated: no rating"
        ]
    );
    let error = Items::new(&nouns, &nouns, &dictionary, false)
        .unwrap_err()
        .to_string();
    assert!(error.contains("also a rated noun"), "{error}");
}

#[test]
fn ratings_are_read_as_a_spreadsheet_saves_them() {
    let read = ratings("Item;Voice;Shape_Group;ipa\r\nwife;6,5;P;waɪf\r\nbelief;1,7;_P;bɪlif\r\nsheriff;2;P_;ʃɛɹəf\r\n").unwrap();
    let rows: Vec<_> = read
        .rows
        .iter()
        .map(|row| (row.item.as_str(), row.voice.unwrap(), row.shape.unwrap()))
        .collect();
    assert_eq!(
        rows,
        [
            ("belief", 1.7, Shape::Iamb),
            ("sheriff", 2.0, Shape::Trochee),
            ("wife", 6.5, Shape::Monosyllable)
        ]
    );
}

#[test]
fn the_shapes_are_found_under_a_retyped_header() {
    for name in ["shape", "Shape Group", "Shape.Group"] {
        let read = ratings(&format!("item,voice,IPA,{name}\nbelief,2,bɪlif,_P\n")).unwrap();
        assert_eq!(read.rows[0].shape, Some(Shape::Iamb), "{name}");
    }
}

#[test]
fn bad_ratings_name_their_line() {
    for (row, problem) in [
        ("elf,55,ɛlf,P", "scale from 1"),
        ("elf,high,ɛlf,P", "not a number"),
        ("elf,7,?lf,P", "not IPA"),
        ("elf,7,ɛlf,dactyl", "not a shape"),
        ("wife,5,waɪf,P", "also on line 2"),
        ("Wife,5,ˈwaɪf,P", "also on line 2"),
    ] {
        let error = ratings(&format!("item,voice,IPA,shape\nwife,6,waɪf,P\n{row}\n")).unwrap_err();
        assert!(
            error.contains("line 3") && error.contains(problem),
            "{error}"
        );
    }
}

fn small_model() -> Model {
    let inventory = Inventory::new("ˈɛlf".chars()).unwrap();
    let sizes = Sizes {
        embedding: 2,
        hidden: 3,
        layers: 2,
    };
    let rnn = Rnn::random(sizes, inventory.symbols(), &mut stream(1, "test", ""));
    Model {
        inventory,
        rnn,
        pretraining: None,
        head: Some((0..19).map(|i| i as f32).collect()),
    }
}

#[test]
fn a_model_survives_its_file_and_other_versions_are_refused() {
    let mut bytes = small_model().to_bytes();
    assert_eq!(from_file(&bytes, Model::read).unwrap(), small_model());
    let error = from_file(&bytes[..bytes.len() - 1], Model::read).unwrap_err();
    assert!(error.contains("not a whole voicing model"), "{error}");
    let label = br#"format_version\":"#;
    let version = memchr::memmem::find(&bytes, label).unwrap() + label.len();
    bytes[version] = b'2';
    let error = from_file(&bytes, Model::read).unwrap_err();
    assert!(error.contains("format version 2"), "{error}");
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_transcription_reads_back_as_itself(text in "[a-zæɝθˈˌː:'/. ʧ]{0,12}|\\PC{0,6}") {
        if let Ok(word) = Transcription::parse(&text) {
            prop_assert_eq!(Transcription::parse(word.as_str()).unwrap(), word);
        }
    }

    #[test]
    fn a_model_with_a_damaged_header_is_refused_or_keeps_its_shape(at in 0..1000usize, digit in b'0'..=b'9') {
        let mut bytes = small_model().to_bytes();
        bytes[at] = digit;
        if let Ok(model) = from_file(&bytes, Model::read) {
            prop_assert_eq!(model.rnn, small_model().rnn);
        }
    }
}

#[test]
fn a_repeated_line_keeps_its_noun() {
    let text = "CLIFF\tklɪf\nCLIFFS\tklɪfs\nCLIFF\tklɪf\n";
    let nouns = from_file(text, Dictionary::read).unwrap().nouns(false);
    assert_eq!(nouns.len(), 1);
    assert_eq!(nouns[0].singular, "CLIFF");
}

#[test]
fn a_possessive_hides_no_plural() {
    let text = "CHIEF\ttʃif\nCHIEFS\ttʃifs\nCHIEFS'\ttʃifs\nCHEVES\ttʃivz\n";
    let nouns = from_file(text, Dictionary::read).unwrap().nouns(false);
    assert_eq!((&*nouns[0].plural, nouns[0].voiced), ("CHIEFS", false));
}

#[test]
fn a_mark_in_the_ipa_column_is_no_pronunciation() {
    let table = "item,voice,IPA\na,2,n/a\nb,2,#N/A\nc,2,NaN\nnan,2,nan\n";
    let rows = ratings(table).unwrap().rows;
    let counts = rows.iter().map(|row| row.pronunciations.len());
    assert_eq!(Vec::from_iter(counts), [0, 0, 0, 1]);
}

#[test]
fn a_dictionary_may_be_in_small_arpabet_with_probabilities() {
    let text = "EYE\tay\nSHEATH\t0.99\t0.1\tsh iy th\nBATH\tb aa th\n";
    let dictionary = from_file(text, Dictionary::read).unwrap();
    let words = dictionary.pronunciations().map(|(_, word)| word.as_str());
    assert_eq!(Vec::from_iter(words), ["bɑθ", "aɪ", "ʃiθ"]);
}
