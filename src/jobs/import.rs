//! `import`: stores of n-grams, of a matrix, or of an export.

use std::path::{Path, PathBuf};

use super::meanings::encoding;
use super::options::{Declared, Table, options};
use super::{Filter, Source, Store, StoreBuilder};
use crate::base::progress::Progress;
use crate::io::output::Output;
use crate::store::import::{self, Listing, NgramOptions, TokenTable};
use crate::{Error, Result, store};

options! {
    /// What [`StoreBuilder::import`] makes of its input.
    pub struct ImportOptions {
        /// The matrix's tokens, in the order of its rows: a table with a column `word`, or a store
        tokens: Option<Source> = "TABLE|STORE",
        /// A name for the matrix, such as its network and layer. A model takes only matrices of its own name
        name: Option<String> = "TEXT",
        /// The tokens' column that says how many rows of the matrix each has [default: one each]
        chunks: Option<String> = "COLUMN",
        /// Make cues of N letters or phones, with # at both edges of the word
        ngrams: Option<usize> = "N" in 1..=20,
        /// The column to cut into n-grams [default: word, or with --lexicon phones]
        column: Option<String> = "NAME",
        /// What stands between segments; if empty, each character is one [default: a space for
        /// phones, else empty]
        separator: Option<String> = "TEXT",
        /// Take the column from this table, by each token's word
        lexicon: Option<Table> = "FILE",
        /// A label of a corpus's table that is a word, although it looks like a pause or noise; may
        /// be repeated
        keep_label: Vec<String> = "LABEL",
        /// The encoding of text files that are not UTF-8 and have no byte-order mark, such as
        /// windows-1252 [default: utf-8]
        encoding: Option<String> = "NAME",
    }
    with filter: Filter { r#where: String }
}

options! {
    /// Cues of letters or phones, for [`StoreBuilder::ngrams`].
    pub struct Ngrams {}
    with options: ImportOptions { column: String, separator: String, lexicon: Table, keep_label: String, encoding: String }
    also input: Option<PathBuf>;
}

impl Ngrams {
    /// Cues of `n` segments, with `#` at both edges, for the tokens of a table or a store's folder.
    pub fn new(path: impl Into<PathBuf>, n: usize) -> Self {
        Self {
            options: ImportOptions::default().ngrams(n),
            input: Some(path.into()),
        }
    }
}

impl StoreBuilder<'_> {
    /// The presence of n-grams. Tokens that cannot be used are listed in [`Store::left_out`].
    pub fn ngrams(&self, ngrams: &Ngrams) -> Result<Store> {
        self.import(ngrams.input.clone().unwrap_or_default(), &ngrams.options)
    }

    /// What `sonolex import` makes: the n-grams of a table or of stores, a matrix with its tokens,
    /// or the store that a folder was exported from.
    pub fn import(&self, input: impl Into<Source>, options: &ImportOptions) -> Result<Store> {
        let source = input.into();
        self.refuse_frames("an import")?;
        options.check_for(&source)?;
        let tokens = options.tokens.iter().flat_map(Source::files);
        let lexicon = options
            .lexicon
            .iter()
            .filter_map(Table::file)
            .map(Into::into);
        let output = self.claim(&Vec::from_iter(
            source.files().into_iter().chain(tokens).chain(lexicon),
        ))?;
        options
            .import(&source, output, self.listener())
            .map(Store::new)
    }
}

impl ImportOptions {
    fn import(
        &self,
        source: &Source,
        output: Option<Output>,
        progress: &dyn Progress,
    ) -> Result<store::Store> {
        let encoding = encoding(&self.encoding)?;
        if let Some(n) = self.ngrams {
            let options = NgramOptions {
                n,
                column: self.column.clone(),
                separator: self.separator.clone(),
                lexicon: self.lexicon.clone(),
                encoding,
                known_cues: Vec::new(),
            };
            let (fallback, advice) = options.needs();
            let listing = self.listing(source, &fallback, advice, progress)?;
            return import::ngrams(listing, &options, output, progress);
        }
        let no_matrix = || Error::Usage("--tokens goes with a matrix; give one".into());
        let input = source.matrix().ok_or_else(no_matrix)?;
        let Some(tokens) = &self.tokens else {
            return import::export(input.name(), encoding, output, progress);
        };
        let listing = self.listing(tokens, "word", "", progress)?;
        import::matrix(
            &input,
            self.name.clone(),
            (listing, self.chunks.as_deref()),
            output,
            progress,
        )
    }

    pub(super) fn listing(
        &self,
        tokens: &Source,
        fallback: &str,
        advice: &str,
        progress: &dyn Progress,
    ) -> Result<Listing> {
        let conditions = self.filter.conditions()?;
        progress.begin("Reading the tokens", 0)?;
        let reading = TokenTable {
            fallback,
            advice,
            kept_labels: &self.keep_label,
            are_trials: false,
            encoding: encoding(&self.encoding)?,
        };
        let mut listing = match tokens.table() {
            Some(table) => Listing::of_table(&table, reading, progress)?,
            None => Listing::of_store(&*tokens.open()?),
        };
        listing.choose(&conditions, progress).map(|()| listing)
    }

    /// Checks that the settings suit each other, and the kind of input.
    fn check_for(&self, source: &Source) -> Result<()> {
        self.check()?;
        let ngrams = ("--ngrams", self.ngrams.is_some());
        let tokens = ("--tokens", self.tokens.is_some());
        Error::at_most_one([tokens, ngrams])?;
        let cutting = [
            ("--column", self.column.is_some()),
            ("--separator", self.separator.is_some()),
            ("--lexicon", self.lexicon.is_some()),
        ];
        Error::require(cutting, ngrams)?;
        Error::require(
            [
                ("--name", self.name.is_some()),
                ("--chunks", self.chunks.is_some()),
            ],
            tokens,
        )?;
        [source]
            .into_iter()
            .chain(&self.tokens)
            .try_for_each(Source::check_exists)?;
        let is_npy = |path: &Path| {
            path.extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("npy"))
        };
        let is_matrix = |it: &Source| {
            it.matrix()
                .is_some_and(|matrix| matrix.file().is_none_or(is_npy))
        };
        let stores = source.is_stores();
        let paths = source.files();
        let is_folder = paths.first().is_some_and(|path| path.is_dir());
        let problem = match (self.ngrams, &self.tokens) {
            _ if paths.len() > 1 && !stores => {
                "only stores can be named together; import tables, matrices and exports one at a time"
            }
            (_, Some(tokens)) if is_matrix(tokens) => {
                "the matrix comes first, as in `sonolex import features.npy --tokens tokens.csv`"
            }
            (_, None) if is_matrix(source) => {
                "a matrix needs --tokens TABLE, with a `word` for each of its rows, and takes no --ngrams"
            }
            (None, None) if stores || !is_folder => {
                "say what to make: --ngrams N for a table or a store, or --tokens TABLE for a .npy matrix"
            }
            (_, Some(_)) if is_folder => {
                "--tokens is for a .npy matrix, and has no effect with a folder; drop it"
            }
            (None, None) => return self.refuse_all_but(&["encoding"], "an export"),
            _ if self.tokens.as_ref().unwrap_or(source).is_stores() => {
                let encoding = self.lexicon.is_none() && self.encoding.is_some();
                let idle = [
                    ("--keep-label", !self.keep_label.is_empty()),
                    ("--encoding", encoding),
                ];
                return Error::refuse_idle(idle, "a store");
            }
            _ => return Ok(()),
        };
        Err(Error::Usage(problem.into()))
    }
}
