//! Shared chart styling: colours, sizes and panels, drawn by kuva.

use kuva::prelude::{BarPlot, Layout, Plot, SvgBackend, Theme, render_multiple};
use kuva::render::layout::ComputedLayout;
use kuva::render::render::{Primitive, Scene, TextAnchor};

/// Width of a panel in pixels. It fits a phone unscaled, and three fit a laptop.
pub const WIDTH: f64 = 340.0;
/// Width of a wide panel on all but a phone.
pub const WIDE: f64 = 700.0;
/// Height of a panel whose layout does not say otherwise.
pub const HEIGHT: f64 = 290.0;
/// Text, axes and error bars.
pub const INK: &str = "#222222";
/// Controls, baselines and "other".
pub const GREY: &str = "#999999";
/// Colours for categories other than spaces: Paul Tol's colour-blind-safe "muted" scheme.
pub const CATEGORIES: [&str; 9] = [
    "#332288", "#cc6677", "#117733", "#ddcc77", "#88ccee", "#882255", "#44aa99", "#999933",
    "#aa4499",
];

const LONGEST_LABEL: usize = 14;

pub(super) const FONT: &str = "Helvetica, Arial, sans-serif";

/// The colour of a built-in space or method in every figure, from Okabe and Ito's palette.
pub fn space_colour(name: &str) -> &'static str {
    match name {
        "gold" => "#e69f00",
        "cca" => "#0072b2",
        "fracss" => "#009e73",
        "global" => "#cc79a7",
        _ => "#666666",
    }
}

/// The colours of some spaces, with the rest of that palette for the user's own.
pub fn space_colours<'a>(
    names: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'static str> {
    let mut spare = [
        "#d55e00", "#56b4e9", "#cc79a7", "#332288", "#999933", "#882255",
    ]
    .into_iter()
    .cycle();
    names.map(move |name| match name {
        "gold" | "cca" | "fracss" => space_colour(name),
        _ => spare.next().unwrap_or(GREY),
    })
}

/// A user's text, cut short so that it can label an axis.
pub fn short(label: &str) -> String {
    if label.chars().count() > LONGEST_LABEL {
        label.chars().take(LONGEST_LABEL - 1).chain(['…']).collect()
    } else {
        label.into()
    }
}

/// Slants the categories of the x axis if they would run into each other.
pub fn uncrowded(layout: Layout) -> Layout {
    let labels = layout.x_categories.as_deref().unwrap_or_default();
    let longest = labels
        .iter()
        .map(|label| label.chars().count())
        .max()
        .unwrap_or(0);
    if 6.5 * (longest * labels.len()) as f64 > layout.width.unwrap_or(WIDTH) - 70.0 {
        layout.with_x_tick_rotate(-45.0)
    } else {
        layout
    }
}

/// A space's name as prose spells it.
pub fn space_label(name: &str) -> &str {
    match name {
        "cca" => "CCA",
        "fracss" => "FRACSS",
        other => other,
    }
}

/// A `#rrggbb` colour mixed with white: `strength` 1 is the colour itself and 0 is white.
pub fn tint(colour: &str, strength: f64) -> String {
    let rgb = u32::from_str_radix(colour.trim_start_matches('#'), 16).unwrap_or(0);
    let [_, r, g, b] = rgb
        .to_be_bytes()
        .map(|channel| (255.0 - f64::from(255 - channel) * strength).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// The house style for `plots`, with labelled axes. An empty label is left out.
pub fn layout(plots: &[Plot], x_label: &str, y_label: &str) -> Layout {
    let mut layout = styled(Layout::auto_from_plots(plots));
    layout.x_label = (!x_label.is_empty()).then(|| x_label.to_owned());
    layout.y_label = (!y_label.is_empty()).then(|| y_label.to_owned());
    layout
}

/// The house style on a layout whose ranges the caller has chosen.
pub fn styled(layout: Layout) -> Layout {
    let theme = Theme {
        grid_color: "#e6e6e6".into(),
        text_color: INK.into(),
        box_median: INK.into(),
        ..Theme::light()
    };
    layout
        .with_theme(theme)
        .with_font_family(FONT)
        .with_width(WIDTH)
        .with_height(HEIGHT)
        .with_title_size(14)
        .with_label_size(13)
        .with_x_label_offset(0.0, -8.0)
}

/// A round step that gives at most seven ticks up to `end`, and is no finer than `least`.
pub fn tick_step(end: f64, least: f64) -> f64 {
    let rough = (end / 7.0).max(least);
    let unit = 10f64.powf(rough.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|step| step * unit);
    steps
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * unit)
}

/// One bar of [`bars`].
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its height.
    pub value: f64,
    /// Half the length of its error bar, if it has one.
    pub error: Option<f64>,
    /// Its fill.
    pub colour: String,
}

/// Grouped bars. A missing (NaN) value leaves a gap.
pub fn bars(groups: impl IntoIterator<Item = (String, Vec<Bar>)>) -> Vec<Plot> {
    let finite = |x: f64| if x.is_finite() { x } else { 0.0 };
    let mut plot = BarPlot::new();
    let mut errors = Vec::new();
    for (label, bars) in groups {
        errors.extend(bars.iter().map(|bar| bar.error));
        let bars = bars.into_iter().map(|bar| (finite(bar.value), bar.colour));
        plot = plot.with_group(label, bars);
    }
    if errors.iter().any(Option::is_some) {
        plot = plot.with_error(errors.into_iter().map(|e| e.map_or(0.0, finite)));
    }
    vec![plot.into()]
}

/// Text centred on a point, for [`Panel::annotated`].
pub fn label(x: f64, y: f64, content: impl Into<String>, colour: &str) -> Primitive {
    Primitive::Text {
        x,
        y: y + 4.0,
        content: content.into(),
        size: 12,
        anchor: TextAnchor::Middle,
        rotate: None,
        bold: false,
        color: Some(colour.into()),
    }
}

/// A filled rectangle, from its top left corner.
pub fn rectangle([x, y, width, height]: [f64; 4], fill: &str, outline: Option<&str>) -> Primitive {
    Primitive::Rect {
        x,
        y,
        width,
        height,
        fill: fill.into(),
        stroke: outline.map(Into::into),
        stroke_width: None,
        opacity: None,
    }
}

/// One chart of a figure. Panels stand side by side on a laptop and are stacked on a phone.
#[derive(Debug)]
pub struct Panel {
    pub(super) scene: Scene,
    /// The same chart drawn for a phone, since shrinking a wide one makes its text illegible.
    pub(super) narrow: Option<Scene>,
}

impl Panel {
    /// Draws `plots`. Every label and tooltip is shown literally.
    pub fn new(plots: Vec<Plot>, layout: Layout) -> Self {
        Self::annotated(plots, layout, |_| Vec::new())
    }

    /// Draws `plots`, and on top what `marks` makes with the mapping from data to pixels.
    pub fn annotated(
        plots: Vec<Plot>,
        layout: Layout,
        marks: impl FnOnce(&ComputedLayout) -> Vec<Primitive>,
    ) -> Self {
        let marks = marks(&ComputedLayout::from_layout(&layout));
        let mut scene = render_multiple(plots, layout);
        marks.into_iter().for_each(|mark| scene.add(mark));
        scene.elements.iter_mut().for_each(make_literal);
        Self {
            scene,
            narrow: None,
        }
    }

    /// A panel that fills a row. `draw` is given each width to pass to `Layout::with_width`.
    pub fn wide(draw: impl Fn(f64) -> Panel) -> Self {
        Self {
            scene: draw(WIDE).scene,
            narrow: Some(draw(WIDTH).scene),
        }
    }
}

/// kuva numbers its clipping paths through the whole process, so the same chart would differ from
/// one drawing to the next. This numbers them after a `name` that nothing else on the page has.
pub(super) fn name_clips(scene: &mut Scene, name: &str) {
    let ids = scene
        .elements
        .iter_mut()
        .filter_map(|element| match element {
            Primitive::ClipStart { id, .. } => Some(id),
            _ => None,
        });
    for (index, id) in ids.enumerate() {
        let own = format!("clip-{name}-{index}");
        for definition in &mut scene.defs {
            *definition = definition.replace(&format!("\"{id}\""), &format!("\"{own}\""));
        }
        *id = own;
    }
}

/// kuva escapes XML, but it reads `$…$` in labels as TeX and passes on characters that XML forbids.
pub(super) fn make_literal(primitive: &mut Primitive) {
    let forbidden =
        |c: char| (c < ' ' && !matches!(c, '\t' | '\n')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    match primitive {
        Primitive::Text { content, .. } => {
            *content = content.replace(forbidden, "\u{fffd}").replace('$', "\\$");
        }
        Primitive::GroupStart {
            title: Some(title), ..
        } => *title = title.replace(forbidden, "\u{fffd}"),
        _ => {}
    }
}

/// The scene as SVG, with the view box that lets it scale.
pub(super) fn svg(scene: &Scene) -> String {
    let root = format!(r#"<svg viewBox="0 0 {} {}" "#, scene.width, scene.height);
    SvgBackend::new()
        .render_scene(scene)
        .replacen("<svg ", &root, 1)
}
