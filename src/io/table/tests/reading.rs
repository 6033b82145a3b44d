//! The reader of users' tables.

use crate::io::table::Table;
use crate::io::text::Encoding;
use proptest::prelude::*;

use crate::testing::fixture;

type Rows = Vec<(u64, String, Option<f64>)>;

fn read_as(bytes: &[u8], encoding: Encoding) -> Result<Rows, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let read = || {
        let table = Table::read(file.path(), &["word", "start"], encoding)?;
        let word = table.column("word")?;
        let start = table.column("start")?;
        let rows = table.rows();
        rows.map(|row| Ok((row.line(), row.text(word).into(), row.number(start)?)))
            .collect::<crate::Result<Rows>>()
    };
    read().map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<Rows, String> {
    read_as(text.as_bytes(), Encoding::default())
}

#[test]
fn every_spelling_gives_the_same_rows() {
    for text in [
        "word,start\ncafé,0.5\nNA,NA\n",
        "\u{feff}Word ; START\r\ncafe\u{301};0,5\r\nNA;\r\n;\r\n",
        "word start list\n\nstart\tword\t\n5e-1\t café \t\n  \nnan\tNA\t",
        "sep=;\rword;start\rcafé;0,5\rNA",
        "\"\",\"word\",\"start\"\n\"1\",\"café\",\"0,5\"\n\"2\",\"NA\",NA\n",
        "\"word\" \"start\"\n\"1\" \"café\" 0.5\n\"2\" \"NA\" NA\n",
        "word    start\ncafé    0.5\nNA      NA\n",
        "  word start\n1 café   0.5\n2   NA    NA\n",
        "word start\ncafé 0.5\nNA \n",
        "word,start\ncafé,0.5\nword,start\nNA,n/a\n",
        "start, word\n0.5, \"café\",\n, NA,\n",
    ] {
        let rows = read(text).unwrap().into_iter();
        let rows: Vec<_> = rows.map(|(_, word, start)| (word, start)).collect();
        let expected = [("café".into(), Some(0.5)), ("NA".into(), None)];
        assert_eq!(rows, expected, "{text:?}");
    }
}

#[test]
fn row_numbers_beside_a_single_column_are_not_part_of_it() {
    let words = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let table = Table::read(file.path(), &["word"], Encoding::default()).unwrap();
        let word = table.column("word").unwrap();
        Vec::from_iter(table.rows().map(|row| row.text(word).to_owned()))
    };
    for separator in [" ", "\t", ";", ","] {
        let text = "\"word\"\n\"1\"_\"cat\"\n\"2\"_\"ice cream\"\n".replace('_', separator);
        assert_eq!(words(&text), ["cat", "ice cream"], "{text:?}");
    }
    assert_eq!(words("word\n7 up\nice cream\n"), ["7 up", "ice cream"]);
}

#[test]
fn lines_are_those_of_the_file() {
    let rows = read("Title\r\n\r\nword,start,note\r\na,1,\"a\r\nb\"\r\n\r\n\r\nc,2\r\n").unwrap();
    assert_eq!((rows[0].0, rows[1].0), (4, 8));
}

#[test]
fn ambiguous_tables_are_refused_with_the_cause() {
    for (text, message) in [
        ("", "empty"),
        ("word;begin\na;1", "`start`; it has: word, begin"),
        ("word,start\na,0,5\n", "line 2: the row has 3 cells"),
        ("word,start\n\"a, b,1\nc,2\n", "line 2: a quotation"),
        (
            "\"word\",\"start\"\n\"a,1\n\"b\",2\n",
            "line 2: a quotation",
        ),
        (
            "word,start,gloss\na,1,\"\nb,2,x\nc,3,\"\n",
            "line 2: a quotation",
        ),
        (
            "word\tstart\tx\na\t1\t\"Good\nb\t2\nc\t3\tcats\"\n",
            "line 2: a quotation",
        ),
        (
            "word   start  end\na      1      2\nb             3\n",
            "line 3: the columns are lined up",
        ),
        ("PAR1\x15\x04", "Parquet"),
        ("X\n\0\0\0\x03", "write.csv"),
        ("word;start\na;0,5\nb;1.234\n", "line 3: \"1.234\""),
        ("word,start\na,inf\n", "not a number"),
        ("word,start,Start\na,1,2\n", "two columns"),
        ("PK\x03\x04", "workbook"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(message), "{text:?}: {error}");
    }
}

/// Each row's cell in `column`, of a table that needs only `word`.
fn cells(bytes: impl AsRef<[u8]>, column: &str) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let table = Table::read(file.path(), &["word"], Encoding::default());
    let table = table.map_err(|error| error.to_string())?;
    let column = table.column(column).unwrap();
    Ok(table.rows().map(|row| row.text(column).into()).collect())
}

#[test]
fn a_quotation_mark_that_encloses_no_cell_is_text() {
    for (text, expected) in [
        // A quotation over three rows, ditto marks, and SAMPA's stress.
        (
            "word\tx\na\t\"One.\nb\tTwo.\nc\tThree.\"\n",
            &["\"One.", "Two.", "Three.\""][..],
        ),
        ("word\tx\na\t\"\nb\tdog\nc\t\"\n", &["\"", "dog", "\""]),
        ("word\tx\ty\na\t\"\t\"\n", &["\""]),
        ("word\tx\na\t\"k { t\nb\t\"d Q g\n", &["\"k { t", "\"d Q g"]),
        (
            "word,x\na,\"k { t\nb,\"Hi\" he said\n",
            &["\"k { t", "\"Hi\" he said"],
        ),
        // R's write.table, also with X-SAMPA's backslash at a cell's end.
        ("\"word\"\t\"x\"\n\"a\"\t\"\\\"k { t\"\n", &["\"k { t"]),
        (
            "\"x\" \"word\"\n\"\\\"a\\\" b\" \"a\"\n\"k A r\\\" \"b\"\n",
            &["\"a\" b", "k A r\\"],
        ),
        (
            "word,x\na,\"two\nlines\"\nb,\"a, b\"\n",
            &["two\nlines", "a, b"],
        ),
    ] {
        assert_eq!(cells(text, "x").unwrap(), expected, "{text:?}");
    }
}

#[test]
fn ditto_marks_swallow_no_row() {
    for text in [
        "word,x,y\na,\"\nb,dog\nc,\"\nd,e,f\n",
        "\"word\"\t\"x\"\na\t\"\nb\tdog\nc\t\"\n",
    ] {
        let error = cells(text, "x").unwrap_err();
        assert!(error.contains("line 2: a quotation mark"), "{error}");
    }
}

#[test]
fn a_row_of_data_is_never_the_header() {
    let error = cells("the\nof\nword order\nbut\n", "word").unwrap_err();
    assert!(error.contains("no column named `word`"), "{error}");
    for text in [
        "the\nof\nword\nbut\n",
        "the,9\nword,5\nbut,3\n",
        "Wort\na\nb\n\nword\nc\n",
        "stimulus,lexical status\ntime,word\nblick,nonword\nback,word\n",
        "stimulus,lexical status\ntime,word\nblick,nonword\nflarp,pseudoword\n",
        "stimulus,lexical status\ntime,word\nthe,filler\nback,word\nup,word\n",
    ] {
        let error = cells(text, "word").unwrap_err();
        assert!(error.contains("look like data"), "{text:?}: {error}");
    }
    for text in [
        "My nouns\nword\ncat\n",
        "Nouns\n\nword\ncat\n",
        "Nouns,\nword,n\ncat,1\n",
        "My nouns, 2024\nword,n\ncat,1\n",
    ] {
        assert_eq!(cells(text, "word").unwrap(), ["cat"], "{text:?}");
    }
    for text in [
        "word\ncat\nword\n",
        "My nouns, 2024\nword,n\ncat,1\nword,5\n",
    ] {
        assert_eq!(cells(text, "word").unwrap(), ["cat", "word"], "{text:?}");
    }
}

#[test]
fn a_table_may_be_gzipped_or_a_sheet_of_a_workbook() {
    let packed = crate::testing::gzip(b"word,start\ncat,0.5\n");
    assert_eq!(cells(packed, "start").unwrap(), ["0.5"]);
    let workbook = |name: &str| std::fs::read(fixture(&format!("tables/{name}.xlsx"))).unwrap();
    let tokens = workbook("tokens");
    let rows = [
        (4, "café", Some(0.125)),
        (5, "NA", None),
        (7, "1984", Some(2.0)),
    ];
    let rows = rows.map(|(line, word, start)| (line, word.to_owned(), start));
    assert_eq!(read_as(&tokens, Encoding::default()).unwrap(), rows);
    let shown = ["2024-03-01", "00:00:01.500", "\"k { t\nTRUE"];
    assert_eq!(cells(&tokens, "note").unwrap(), shown);
    let speakers = ["Ann", "Ann", "Ann", "", "Bo", "Bo"];
    assert_eq!(cells(workbook("merged"), "speaker").unwrap(), speakers);
    let error = cells(workbook("two-sheets"), "word").unwrap_err();
    assert!(error.contains("\"Ann\" and \"Bo\""), "{error}");
    let error = cells(workbook("uncomputed"), "word").unwrap_err();
    assert!(
        error.contains("line 3") && error.contains("no saved value"),
        "{error}"
    );
}

#[test]
fn a_named_encoding_garbles_no_utf8() {
    let latin = "latin1".parse().unwrap();
    for bytes in [
        "word,start\nFüße,1\n".as_bytes(),
        b"word,start\nF\xfc\xdfe,1\n",
    ] {
        assert_eq!(read_as(bytes, latin).unwrap()[0].1, "Füße");
    }
    let error = read_as(b"word,start\nF\xfc\xdfe,1\nM\xc3\xa4nner,2\n", latin).unwrap_err();
    assert!(
        error.contains("line 3: this line has UTF-8, and other text is windows-1252"),
        "{error}"
    );
    assert_eq!(
        read_as(b"word,start\nFu\xdf\x93,1\n\xe4,2\n", latin).unwrap()[0].1,
        "Fuß“"
    );
    let wide: Vec<u8> = "word,start\nда,1\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        read_as(&wide, "utf-16le".parse().unwrap()).unwrap()[0].1,
        "да"
    );
}

#[test]
fn bytes_that_are_utf8_by_chance_are_not_taken_for_it() {
    let read = |rows: &[u8], encoding: &str| {
        let bytes = [b"word,start\n", rows].concat();
        read_as(&bytes, encoding.parse().unwrap()).map(|rows| rows[0].1.clone())
    };
    for (rows, encoding, word) in [
        (&b"pl\xe1\x9a\x9d,1\nk\xf9\xf2,2\n"[..], "cp1250", "plášť"),
        (b"\xc5\xb8,1\n\xe4\xe0,2\n", "cp1251", "Её"),
        (b"\xd0\xbb\xd0\xbb,1\n\xd6\xd0,2\n", "gbk", "谢谢"),
        ("中国,1\n".as_bytes(), "gbk", "中国"),
        ("plášť,1\n".as_bytes(), "cp1250", "plášť"),
    ] {
        assert_eq!(read(rows, encoding).unwrap(), word);
    }
    for (rows, encoding, cause) in [
        (&b"\xd0\xbb\xd0\xbb,1\n"[..], "gbk", "may be UTF-8 or GBK"),
        (
            b"pl\xe1\x9a\x9d,1\n",
            "cp1250",
            "may be UTF-8 or windows-1250",
        ),
        (
            b"\xd6\xd0,1\n\xe4\xb8\xad\xe5\x9b\xbd,2\n",
            "gbk",
            "line 3: this line has UTF-8",
        ),
        (
            b"M\xe4nner,M\xc3\xa4nner\n",
            "latin1",
            "line 2: this line has UTF-8",
        ),
    ] {
        let error = read(rows, encoding).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn other_encodings_must_be_named() {
    let bytes = b"word,start\ncaf\xe9,1\n";
    let error = read_as(bytes, Encoding::default()).unwrap_err();
    assert!(error.contains("line 2") && error.contains("--encoding"));
    let rows = read_as(bytes, "latin1".parse().unwrap()).unwrap();
    assert_eq!(rows[0].1, "café");
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn written_cells_come_back(
        rows in prop::collection::vec(("[a\"][a,;\t\"\n é]{0,6}z", -1e6..1e6), 0..5),
        separator in prop::sample::select(&b",;\t"[..]),
    ) {
        // In a table with tabs, a cell with a tab and a line break is taken for rows.
        prop_assume!(separator != b'\t' || !rows.iter().any(|row| row.0.contains('\t') && row.0.contains('\n')));
        let mut table = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        table.write_record(["word", "start"]).unwrap();
        rows.iter().for_each(|row| table.serialize(row).unwrap());
        let read = read_as(&table.into_inner().unwrap(), Encoding::default());
        if rows.iter().any(|row| row.0.contains('\n')) {
            prop_assert!(read.unwrap_err().contains("a quotation mark"));
        } else {
            let read: Vec<_> = read.unwrap().into_iter().map(|row| (row.1, row.2.unwrap())).collect();
            prop_assert_eq!(read, rows);
        }
    }

    #[test]
    fn no_text_is_a_panic(text in "\u{feff}{0,3}(word[,;]start)?[1a,;\t\"\r\n é]{0,40}") {
        if let Ok(rows) = read(&text) {
            prop_assert!(rows.is_sorted_by(|a, b| a.0 < b.0));
        }
    }
}
