//! `sonolex export` and `sonolex import`.

use std::fs;
use std::path::Path;

use npyz::{NpyFile, Order, WriterBuilder};
use sonolex::Store;

use crate::support::sounds::{babble, row, write_wav};
use crate::support::{fails, run};

pub fn load(path: impl AsRef<Path>) -> (Vec<u64>, Vec<f32>) {
    let bytes = fs::read(path).unwrap();
    let array = NpyFile::new(&bytes[..]).unwrap();
    (array.shape().into(), array.into_vec().unwrap())
}

/// Writes an export as a user would, with float64 chunks that have `value(row, column)`.
pub fn by_hand(
    folder: &Path,
    tokens: &str,
    rows: usize,
    order: Order,
    value: impl Fn(usize, usize) -> f64,
) {
    fs::create_dir_all(folder.join("x")).unwrap();
    fs::write(
        folder.join("x/tokens.csv"),
        format!("token,word,chunks\n{tokens}"),
    )
    .unwrap();
    let file = std::io::BufWriter::new(fs::File::create(folder.join("x/chunks.npy")).unwrap());
    let options = npyz::WriteOptions::new().default_dtype().order(order);
    let mut array = options
        .shape(&[rows as u64, 651])
        .writer(file)
        .begin_nd()
        .unwrap();
    let values = (0..rows * 651).map(|at| match order {
        Order::C => value(at / 651, at % 651),
        Order::Fortran => value(at % rows, at / rows),
    });
    array.extend(values).unwrap();
    array.finish().unwrap();
}

#[test]
fn an_export_holds_the_rows_and_comes_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_wav(folder.join("a.wav"), 16_000, &[&babble(1, 16_000)]);
    let table = "file,word,start,end,note\na.wav,\"=1,\"\"\",0,0.05,\"two\nlines\"\na.wav,NA,0.1,1,\nb.wav,x,0,1,";
    fs::write(folder.join("t.csv"), table).unwrap();
    run(folder, "extract t.csv --sampling random --seed 7 --out s");
    run(folder, "export s --dense --out x");
    let store = Store::open(folder.join("s")).unwrap();
    let [short, long] = ["a.wav:0", "a.wav:0.1"].map(|id| {
        row(&store, id)
            .iter()
            .map(|x| x.to_f32())
            .collect::<Vec<_>>()
    });
    let width = long.len() as u64;
    let padding = vec![0.0; long.len() - 651];
    assert!(width > 651);
    assert_eq!(
        load(folder.join("x/chunks.npy")),
        (vec![width / 651 + 1, 651], [&short[..], &long].concat())
    );
    assert_eq!(
        load(folder.join("x/C.npy")),
        (vec![2, width], [short, padding, long].concat())
    );
    assert!(!fails(folder, "import x --out back", 0).contains("rounded"));
    for file in ["rows.f16", "tokens.csv", "left-out.csv"] {
        let bytes = |store: &str| fs::read(folder.join(store).join(file)).unwrap();
        assert!(bytes("s") == bytes("back"), "{file}");
    }
    assert_eq!(
        Store::open(folder.join("back")).unwrap().forms(),
        store.forms()
    );
}

#[test]
fn an_export_made_by_hand_imports_in_either_order() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for order in [Order::C, Order::Fortran] {
        by_hand(folder, "1,a,1028.0\n2,b,2", 1030, order, |row, column| {
            row as f64 - column as f64
        });
        run(folder, "import x --out s --force");
        let found = row(&Store::open(folder.join("s")).unwrap(), "2");
        let expected = (0..1302).map(|at| f64::from(1028 + at / 651 - at % 651));
        assert!(found.iter().map(|x| x.to_f64()).eq(expected));
    }
}

#[test]
fn nothing_is_lost_silently() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (tokens, odd, status, message) in [
        (
            "1,a,1\n2,b,1",
            7e4,
            1,
            "the token \"2\" has the value 70000",
        ),
        ("1,a,1\n2,b,1", f64::NAN, 1, "the value NaN"),
        ("1,a,1\n2,b,1", 1e-9, 1, "column 5"),
        ("1,a,1\n2,b,1", 0.1, 0, "rounded to half precision"),
        ("1,a,1\n2,b,2", 0.0, 1, "should be 3 × 651"),
        ("1,a,1\n1,b,1", 0.0, 1, "also on line 2"),
        ("1,a,2\n2,b,0", 0.0, 1, "line 3: `chunks`"),
    ] {
        by_hand(folder, tokens, 2, Order::C, |row, column| {
            if (row, column) == (1, 5) { odd } else { 0.0 }
        });
        let stderr = fails(folder, "import x --out s --force", status);
        assert!(stderr.contains(message), "{stderr}");
    }
    by_hand(folder, "1,a,2", 2, Order::C, |_, _| 1.0);
    let file = fs::File::options()
        .write(true)
        .open(folder.join("x/chunks.npy"));
    file.unwrap().set_len(5000).unwrap();
    assert!(fails(folder, "import x --out s --force", 1).contains("damaged"));
}
