//! A figure: panels, a legend and notes, for the page and as one SVG file.

use kuva::render::render::{Primitive, Scene, TextAnchor};
use minijinja::{Value, context};

use super::chart::{self, Panel};
use super::notes::{Notes, note_setters};
use super::table::Table;

const LEGEND_LINE: f64 = 20.0;

/// Charts with what a reader needs to understand them.
#[derive(Debug)]
pub struct Figure {
    pub(super) name: String,
    pub(super) title: String,
    number: Option<u8>,
    panels: Vec<Panel>,
    legend: Vec<(String, String)>,
    pub(super) notes: Notes,
    pub(super) numbers: Option<Table>,
}

impl Figure {
    /// A figure that is also saved as `figures/NAME.svg`.
    pub fn new(name: impl Into<String>, title: impl Into<String>, mut panels: Vec<Panel>) -> Self {
        let name = name.into();
        for (index, panel) in panels.iter_mut().enumerate() {
            chart::name_clips(&mut panel.scene, &format!("{name}-{index}"));
            if let Some(narrow) = &mut panel.narrow {
                chart::name_clips(narrow, &format!("{name}-{index}-narrow"));
            }
        }
        Self {
            name,
            title: title.into(),
            number: None,
            panels,
            legend: Vec::new(),
            notes: Notes::default(),
            numbers: None,
        }
    }

    /// Its number in the paper, which heads it on the page but not where it is shown alone.
    pub fn numbered(mut self, number: u8) -> Self {
        self.number = Some(number);
        self
    }

    /// Labels and their colours, shared by all panels. It wraps, so it may be long.
    pub fn legend<L: Into<String>, C: Into<String>>(
        mut self,
        entries: impl IntoIterator<Item = (L, C)>,
    ) -> Self {
        let entries = entries.into_iter().map(|(l, c)| (l.into(), c.into()));
        self.legend.extend(entries);
        self
    }

    note_setters!();

    /// The numbers behind the figure: saved under `tables/` and linked, but not shown.
    pub fn numbers(mut self, table: Table) -> Self {
        self.numbers = Some(table);
        self
    }

    /// The width at which panels wrap: three a row, but four as a square.
    fn row_width(&self) -> f64 {
        let widths = || self.panels.iter().map(|panel| panel.scene.width);
        let widest = widths().fold(chart::WIDTH, f64::max);
        let columns = match self.panels.len() {
            _ if widest > chart::WIDTH => 1,
            4 => 2,
            n => n.clamp(1, 3),
        };
        widest * columns as f64
    }

    /// All panels and the legend as one SVG document.
    pub(super) fn svg(&self) -> String {
        let mut page = Scene::new(self.row_width(), 0.0);
        page.font_family = Some(chart::FONT.into());
        page.text_color = Some(chart::INK.into());
        let mut x = 0.0;
        let mut y = 0.0;
        for Panel { scene, .. } in &self.panels {
            if x + scene.width > page.width {
                x = 0.0;
                y = page.height;
            }
            page.defs.extend(scene.defs.iter().cloned());
            page.add(Primitive::GroupStart {
                transform: Some(format!("translate({x},{y})")),
                title: None,
                extra_attrs: None,
            });
            scene.elements.iter().for_each(|e| page.add(e.clone()));
            page.add(Primitive::GroupEnd);
            x += scene.width;
            page.height = page.height.max(y + scene.height);
        }
        self.draw_legend(&mut page);
        chart::svg(&page)
    }

    fn draw_legend(&self, page: &mut Scene) {
        let mut x = f64::INFINITY;
        for (label, colour) in &self.legend {
            // A generous guess, as the viewer picks the font.
            let width = 30.0 + 6.5 * label.chars().count() as f64;
            if x + width > page.width {
                x = 20.0;
                page.height += LEGEND_LINE;
            }
            let top = page.height - LEGEND_LINE;
            page.add(chart::rectangle([x, top + 2.0, 12.0, 12.0], colour, None));
            let mut text = chart::label(x + 17.0, top + 8.0, label, chart::INK);
            if let Primitive::Text { anchor, .. } = &mut text {
                *anchor = TextAnchor::Start;
            }
            chart::make_literal(&mut text);
            page.add(text);
            x += width;
        }
    }

    pub(super) fn context(&self) -> Value {
        let inline = |scene| Value::from_safe_string(chart::svg(scene));
        let panels = self.panels.iter().map(|panel| {
            context! {
                svg => inline(&panel.scene),
                narrow => panel.narrow.as_ref().map(inline),
                width => panel.scene.width,
            }
        });
        let legend = self.legend.iter();
        context! {
            kind => "figure",
            name => &self.name,
            title => &self.title,
            number => self.number,
            panels => panels.collect::<Value>(),
            row_width => self.row_width(),
            legend => legend.map(|(label, colour)| context! { label, colour }).collect::<Value>(),
            notes => self.notes.context(),
            numbers => self.numbers.as_ref().map(|table| &table.name),
        }
    }
}
