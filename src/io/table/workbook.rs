//! Excel's `.xlsx` workbooks. A row's line is its number in the sheet.

use std::io::Cursor;
use std::path::Path;

use calamine::{
    DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError,
};

use super::grid::Grid;
use super::header::{Header, Required, no_rows};
use crate::base::error::{Error, Result};
use crate::base::format::list;
use crate::io::text::nfc;

/// How a workbook begins, as any zip archive does.
const ZIP: &[u8] = b"PK\x03\x04";
/// Excel's own limit.
const MOST_COLUMNS: usize = 16_384;

/// Whether a file that begins with these bytes may be a workbook.
pub fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(ZIP)
}

type Place = (u32, u32);

struct Sheet {
    name: String,
    grid: Grid,
    /// The cells that are merged over several rows.
    merged: Vec<Dimensions>,
    /// The row and column, from 0, of the first formula that has no saved value.
    uncomputed: Option<Place>,
}

impl Sheet {
    /// A program such as openpyxl writes formulas and does not compute them, and they would pass for blanks.
    fn check(&self, path: &Path) -> Result<()> {
        let Some((row, column)) = self.uncomputed else {
            return Ok(());
        };
        let problem = format!(
            "the formula in column {} has no saved value; open the workbook in a spreadsheet \
             program, and save it",
            column + 1
        );
        Err(Error::at_line(path, u64::from(row) + 1, problem))
    }

    /// Its rows, in which a cell that is merged down a column below the `header` is in each of them.
    fn unmerged(mut self, header: Header) -> Grid {
        let grid = &self.grid;
        // A region counts rows from 0, and a line from 1.
        let top = |region: &Dimensions| u64::from(region.start.0) + 1;
        self.merged
            .retain(|region| top(region) > grid.line(header.row));
        if self.merged.is_empty() {
            return self.grid;
        }
        self.merged.sort_by_key(top);
        let mut regions = self.merged.iter().peekable();
        // For each column, the text of its latest region and that region's last line.
        let mut open = vec![("", 0); grid.width(header.row)];
        let mut whole = Grid::new(0);
        for row in 0..grid.len() {
            let line = grid.line(row);
            while let Some(region) = regions.next_if(|region| top(region) <= line) {
                let column = region.start.1 as usize;
                if let Some(place) = open.get_mut(column).filter(|_| top(region) == line) {
                    *place = (grid.cell(row, column), u64::from(region.end.0) + 1);
                }
            }
            for column in 0..grid.width(row).max(open.len()) {
                let merged = open.get(column).filter(|&&(_, last)| line <= last);
                whole.push(merged.map_or(grid.cell(row, column), |&(text, _)| text));
            }
            whole.end_row(line);
        }
        whole
    }
}

/// The rows of the one sheet that has the `required` columns, and the header among them.
pub fn read(path: &Path, bytes: &[u8], required: Required<'_>) -> Result<(Grid, Header)> {
    let with_header = |sheet: Sheet| Some((Header::find(&sheet.grid, required.names)?, sheet));
    let mut sheets = Vec::from_iter(sheets(path, bytes)?.into_iter().filter_map(with_header));
    let most = sheets.iter().map(|(header, _)| header.found).max();
    sheets.retain(|(header, _)| Some(header.found) == most);
    if sheets.len() > 1 && most == Some(required.names.len()) {
        return Err(rivals(path, sheets.iter().map(|(_, sheet)| sheet)));
    }
    let (header, sheet) = sheets.into_iter().next().ok_or_else(|| no_rows(path))?;
    sheet.check(path)?;
    header.check(path, &sheet.grid, required)?;
    Ok((sheet.unmerged(header), header))
}

/// The largest sheet as lines with tabs between the cells, for a table that need have no header.
pub fn as_text(path: &Path, bytes: &[u8]) -> Result<String> {
    let size = |grid: &Grid| {
        let width = (0..grid.len()).map(|row| grid.filled(row)).max();
        (width, grid.len())
    };
    let mut sheets = sheets(path, bytes)?;
    sheets.sort_by_cached_key(|sheet| std::cmp::Reverse(size(&sheet.grid)));
    let largest = &sheets.first().ok_or_else(|| no_rows(path))?.grid;
    let (width, _) = size(largest);
    sheets.truncate(2);
    if sheets
        .get(1)
        .is_some_and(|next| size(&next.grid).0 == width)
    {
        return Err(rivals(path, sheets.iter()));
    }
    sheets[0].check(path)?;
    let grid = &sheets[0].grid;
    let margin = |row| grid.cells(row).take_while(|cell| cell.is_empty()).count();
    let margin = (0..grid.len()).map(margin).min().unwrap_or(0);
    let mut text = String::new();
    let mut line = 1;
    for row in 0..grid.len() {
        text.extend((line..grid.line(row)).map(|_| '\n'));
        line = grid.line(row);
        let cells = grid.cells(row).skip(margin);
        text += &Vec::from_iter(cells.map(|cell| cell.replace(['\t', '\n'], " "))).join("\t");
    }
    Ok(text)
}

fn rivals<'a>(path: &Path, sheets: impl Iterator<Item = &'a Sheet>) -> Error {
    let names = Vec::from_iter(sheets.map(|sheet| format!("{:?}", sheet.name)));
    let problem = format!(
        "the sheets {} could each be the table; hide or delete all but one",
        list(&names, 5)
    );
    Error::input(path, problem)
}

/// The sheets that are neither hidden nor empty.
fn sheets(path: &Path, bytes: &[u8]) -> Result<Vec<Sheet>> {
    let refuse = |cause: XlsxError| {
        let problem = format!(
            "this is a zip archive, but no .xlsx workbook that can be read ({cause}); unpack it, \
             or save the sheet as .xlsx or \"CSV UTF-8\""
        );
        Error::input(path, problem)
    };
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(refuse)?;
    let mut sheets = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet {
            let (grid, uncomputed) = cells(&mut book, &sheet.name).map_err(refuse)?;
            let name = sheet.name;
            let mut merged = book.merge_cells_by_sheet_name(&name).map_err(refuse)?;
            merged.retain(|region| region.end.0 > region.start.0);
            sheets.extend((grid.len() > 0).then_some(Sheet {
                name,
                grid,
                merged,
                uncomputed,
            }));
        }
    }
    Ok(sheets)
}

/// Takes the cells one by one, as a single far cell would make the sheet's whole rectangle huge. Also
/// gives what is [`Sheet::uncomputed`].
fn cells(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<(Grid, Option<Place>), XlsxError> {
    const MOST_ROWS: u32 = 1 << 20;
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let mut grid = Grid::new(0);
    let mut line = 0;
    let mut uncomputed = None;
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        let (row, column) = cell.pos;
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            uncomputed.get_or_insert(cell.pos);
        }
        let text = shown(&cell.value);
        if text.is_empty() {
            continue;
        }
        if u64::from(row) >= line {
            grid.end_row(line);
            line = u64::from(row) + 1;
        }
        let is_in_order = u64::from(row) + 1 == line && grid.pending() <= column as usize;
        if !is_in_order || row >= MOST_ROWS || column as usize >= MOST_COLUMNS {
            return Err(XlsxError::Unexpected("a cell is out of its place"));
        }
        (grid.pending()..column as usize).for_each(|_| grid.push(""));
        grid.push(&nfc(&text));
    }
    grid.end_row(line);
    Ok((grid, uncomputed))
}

/// A cell as a CSV file would have it, but with all the digits of a number.
fn shown(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => text.replace("\r\n", "\n"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.replace("\r\n", "\n")
        }
        DataRef::DateTime(moment) => date(moment),
        DataRef::Error(error) => error.to_string(),
    }
}

/// Excel keeps a time as a fraction of a day, which must not pass for seconds.
fn date(moment: &ExcelDateTime) -> String {
    /// The first day of the year 10,000, which Excel cannot show.
    const END: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if !(0.0..END).contains(&days) {
        return "#VALUE!".into();
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    if days < 1.0 {
        time
    } else if days.fract() == 0.0 {
        date
    } else {
        format!("{date} {time}")
    }
}
