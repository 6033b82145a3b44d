//! A corpus that is a table with a row for each token.

use std::collections::HashMap;
use std::path::Path;

use super::labels::is_word;
use super::{
    Channel, ChannelRule, Corpus, Fault, Options, Recording, Segment, Span, locate, reason,
    token_id,
};
use crate::base::error::{Error, Result};
use crate::base::format::list;
use crate::base::progress::Progress;
use crate::io::table::{Column, Row, Table, number};
use crate::io::{Frame, Input};
use crate::tokens::{PLACE_COLUMNS, carried_columns, repeated_id};

struct Columns {
    file: Column,
    word: Column,
    token: Option<Column>,
    start: Option<Column>,
    end: Option<Column>,
    channel: Option<Column>,
    speaker: Option<Column>,
    phones: Option<Column>,
}

pub fn read(
    input: &Input<Frame>,
    root: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Corpus> {
    refuse_idle(options)?;
    let advice = ". Words without recordings become a store with `sonolex import TABLE --ngrams 3`";
    let table = Table::open(input, &["file", "word"], advice, options.encoding)?;
    let columns = Columns::of(&table)?;
    columns.check_times(&table, progress)?;
    let carried = carried_columns(&table, &["file", "word", "token", "start", "end"]);
    let names = carried.iter().map(|column| column.1.clone());
    let mut corpus = Corpus {
        root: root.into(),
        columns: PLACE_COLUMNS
            .map(String::from)
            .into_iter()
            .chain(names)
            .collect(),
        recordings: Vec::new(),
        left_out: Vec::new(),
    };
    let files = columns.by_file(&table, root);
    let mut lines = HashMap::with_capacity(table.rows().len());
    for (file, rows) in files {
        progress.check()?;
        if columns.start.is_none() && !file.is_empty() && rows.len() > 1 {
            return Err(rows[1].error(format!(
                "the file {file:?} is also on line {}; words that share a file need columns named \
                 `start` and `end`",
                rows[0].line()
            )));
        }
        let mut segments = Vec::with_capacity(rows.len());
        for &row in &rows {
            let (id, channel, span) = columns.place(row, &file, rows.len() == 1, options)?;
            let word = row.text(columns.word);
            let span = match span {
                Ok(span) => span,
                Err(fault) => {
                    let fault = Fault::new(fault.reason, row.error(fault.detail).to_string());
                    corpus.left_out.push(fault.left_out(&id, word, &file));
                    continue;
                }
            };
            if let Some(line) = lines.insert(id.clone(), row.line()) {
                return Err(repeated_id(row, &id, line));
            }
            let mut cells = Vec::with_capacity(corpus.columns.len());
            cells.push(file.clone());
            cells.extend(span.cells());
            cells.extend(carried.iter().map(|&(column, _)| match Some(column) {
                special if special == columns.channel => channel.cell(),
                special if special == columns.phones => row.value(column).unwrap_or("").into(),
                _ => row.text(column).into(),
            }));
            if columns.channel.is_none() && !options.channels.is_empty() {
                cells.push(channel.cell());
            }
            let word = word.into();
            segments.push(Segment {
                id,
                word,
                span,
                channel,
                cells,
            });
        }
        let path = locate(root, &file);
        corpus.recordings.push(Recording {
            file,
            path,
            domain: None,
            segments,
        });
    }
    if columns.channel.is_none() && !options.channels.is_empty() {
        corpus.columns.push("channel".into());
    }
    corpus.sort();
    if !corpus.segments().map(|token| lines[&token.id]).is_sorted() {
        progress.note(
            "the store lists the tokens by file and time, and not in the table's order; make any \
             matrix with a row for each token from the store's own tokens",
        );
    }
    Ok(corpus)
}

/// A row's id, and the fault for which it is passed over.
type Identified = (String, Option<Fault>);

/// Each row as extraction identifies it. `None` if the table does not place each token in a
/// recording.
pub fn identify_rows(table: &Table, options: &Options) -> Result<Option<Vec<Identified>>> {
    if table.optional("file")?.is_none() || table.optional("word")?.is_none() {
        return Ok(None);
    }
    let columns = Columns::of(table)?;
    let root = table.path().parent().filter(|root| root.is_dir());
    let files = columns.by_file(table, root.unwrap_or(Path::new(".")));
    let placed = |(_, rows): &(String, Vec<Row>)| columns.start.is_some() || rows.len() == 1;
    let mut named = files.iter().filter(|(file, _)| !file.is_empty()).peekable();
    if columns.start.is_some() != columns.end.is_some()
        || named.peek().is_none()
        || !named.all(placed)
    {
        return Ok(None);
    }
    let mut found = Vec::with_capacity(table.rows().len());
    for (file, rows) in &files {
        for &row in rows {
            let (id, _, span) = columns.place(row, file, rows.len() == 1, options)?;
            found.push((row.line(), (id, span.err())));
        }
    }
    found.sort_by_key(|&(line, _)| line);
    Ok(Some(found.into_iter().map(|(_, token)| token).collect()))
}

fn refuse_idle(options: &Options) -> Result<()> {
    let given = [
        ("--alignments", options.alignments.is_some()),
        ("--tier", !options.tiers.is_empty()),
        ("--min-aligned", options.min_aligned.is_some()),
        (
            "--channel by-tier",
            options.channels.contains(&ChannelRule::ByTier),
        ),
    ];
    Error::refuse_idle(given, "a token table")
}

/// One spelling for a path, so that ids do not depend on the system that wrote the table.
fn relative(cell: &str, root: &Path) -> String {
    let inside = Path::new(cell)
        .strip_prefix(root)
        .ok()
        .and_then(Path::to_str);
    let file = inside.unwrap_or(cell).replace('\\', "/");
    file.trim_start_matches("./").into()
}

impl Columns {
    fn of(table: &Table) -> Result<Self> {
        Ok(Self {
            file: table.column("file")?,
            word: table.column("word")?,
            token: table.optional("token")?,
            start: table.optional("start")?,
            end: table.optional("end")?,
            channel: table.optional("channel")?,
            speaker: table.optional("speaker")?,
            phones: table.optional("phones")?,
        })
    }

    /// Each recording's rows.
    fn by_file<'a>(&self, table: &'a Table, root: &Path) -> Vec<(String, Vec<Row<'a>>)> {
        let absolute = std::path::absolute(root).unwrap_or_default();
        let mut files = HashMap::<String, Vec<Row>>::new();
        for row in table.rows() {
            files
                .entry(relative(row.text(self.file), &absolute))
                .or_default()
                .push(row);
        }
        // In the order of the table, so that the first error is the one reported.
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by_key(|(_, rows)| rows[0].line());
        files
    }

    /// A row's id, channel and span. It may be `alone` with its `file`.
    fn place(
        &self,
        row: Row,
        file: &str,
        alone: bool,
        options: &Options,
    ) -> Result<(String, Channel, Result<Span, Fault>)> {
        let channel = self.channel(row, options)?;
        let (start, span) = self.span(row, alone)?;
        let given = self
            .token
            .map(|token| row.text(token))
            .filter(|id| !id.is_empty());
        let id = given.map_or_else(|| token_id(file, channel, "", start), String::from);
        let word = row.text(self.word);
        let span = match span {
            _ if file.is_empty() => Err(Fault::new(reason::MISSING, "the `file` cell is empty")),
            _ if !is_word(word, &options.kept_labels) => Err(Fault::new(
                reason::NOT_A_WORD,
                "it is empty, a pause or noise; if it is a word, name it with --keep-label",
            )),
            span => span,
        };
        Ok((id, channel, span))
    }

    /// Times under other names would be passed over, and the wrong stretch analysed.
    fn check_times(&self, table: &Table, progress: &dyn Progress) -> Result<()> {
        if self.start.is_some() != self.end.is_some() {
            let problem =
                "the table needs both of the columns `start` and `end` (in seconds), or neither";
            return Err(Error::input(table.path(), problem));
        }
        if self.start.is_some() {
            return Ok(());
        }
        let known = [Some(self.word), self.token, self.channel, self.speaker];
        // Times such as 0:01.5 and 200ms are no numbers, but start like one.
        let holds_numbers = |&(column, _): &(Column, &str)| {
            let is_timelike = |cell: &str| {
                let first = cell.split([':', ' ']).next().unwrap_or_default();
                number(first.trim_end_matches(['m', 's', 'e', 'c'])).is_some()
            };
            let mut cells = table.rows().filter_map(|row| row.value(column));
            !known.contains(&Some(column)) && cells.next().is_some_and(is_timelike)
        };
        let names = table.columns().filter(holds_numbers);
        let names: Vec<_> = names.map(|(_, name)| format!("`{name}`")).collect();
        if !names.is_empty() {
            progress.note(&format!(
                "each token is a whole recording, as the table has no columns `start` and `end`; if \
                 times are among {}, give them those names",
                list(&names, 6)
            ));
        }
        Ok(())
    }

    fn channel(&self, row: Row, options: &Options) -> Result<Channel> {
        if let Some(cell) = self.channel.and_then(|column| row.value(column)) {
            return cell.parse().map_err(|problem: String| row.error(problem));
        }
        let speaker = self.speaker.map_or("", |column| row.text(column));
        Ok(ChannelRule::apply(&options.channels, speaker, None).unwrap_or_default())
    }

    /// The start as given, and the span. A row that is `alone` with its file needs no times.
    fn span(&self, row: Row, alone: bool) -> Result<(Option<f64>, Result<Span, Fault>)> {
        let time = |column: Option<Column>| column.map_or(Ok(None), |column| row.number(column));
        let start = time(self.start)?;
        let end = time(self.end)?;
        let lacking = self.start.is_some() && start.zip(end).is_none();
        if lacking && !(alone && start.or(end).is_none()) {
            let fault = Fault::new(reason::BAD_SPAN, "its start or end is missing");
            return Ok((start, Err(fault)));
        }
        Ok((start, Span::new(start.unwrap_or(0.0), end)))
    }
}
