//! How an option is declared once, and is then a setter, a flag and a keyword.

use std::ffi::OsString;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Serialize;

use super::{Source, Store};
use crate::io::{Array, Frame, Input};
use crate::meanings::NamedSpace;
use crate::meanings::vectors::Embeddings;
use crate::{Error, Result, Ridge};

/// Settings that can be listed and set by name, which is how the command and the Python package
/// know them. In Rust, call the setter of that name. A tuple of such types is one too.
pub trait Options: Default {
    /// Every setting, in the order of the help.
    fn keywords() -> Vec<Keyword>;

    /// Sets one, or adds to it if it may be repeated. Says whether there is one of that name.
    ///
    /// # Errors
    ///
    /// If the value is not one that it takes.
    fn set(&mut self, keyword: &str, value: &Given) -> Result<bool>;
}

/// One setting.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Keyword {
    /// Such as `min_tokens`, whose flag is `--min-tokens`.
    pub name: &'static str,
    /// What it does, and its default.
    pub help: String,
    /// What its value is called. A switch has none, and is set with `true` or `false`.
    pub value: Option<&'static str>,
    /// What it takes.
    pub kind: Kind,
    /// Whether it may be given several times.
    pub repeats: bool,
    /// Its values, if there are only a few.
    pub choices: &'static [&'static str],
    /// The part of the help that it belongs in.
    pub heading: Option<&'static str>,
}

/// What a [`Keyword`] takes. Each kind from `Table` on may also be given as a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// `true` or `false`.
    Switch,
    /// A whole number.
    Whole,
    /// Any number.
    Number,
    /// Text.
    Text,
    /// One of its choices, or a number or text that its help describes.
    Other,
    /// A file or a folder.
    Path,
    /// [`Given::Table`].
    Table,
    /// [`Given::Matrix`].
    Matrix,
    /// [`Given::Vectors`].
    Vectors,
    /// [`Given::Space`].
    Space,
    /// [`Given::Table`] or [`Given::Store`].
    Source,
    /// A network of the voicing experiments.
    Network,
}

/// The value for a [`Keyword`]: what a flag would be given, or a thing in place of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Given {
    /// A number, a name or a path.
    Text(OsString),
    /// A table.
    Table(Input<Frame>),
    /// A matrix.
    Matrix(Input<Array>),
    /// Word vectors.
    Vectors(Input<Embeddings>),
    /// Word vectors under a name.
    Space(NamedSpace),
    /// A store.
    Store(Store),
    /// A network.
    #[cfg(feature = "voicing")]
    Network(Input<super::network::Network>),
}

impl Given {
    pub(super) fn text(&self) -> Result<&str, String> {
        let Self::Text(text) = self else {
            return Err("give it a number or text".into());
        };
        text.to_str().ok_or_else(|| "write it in UTF-8".into())
    }
}

/// A type that a setting can have.
pub(super) trait Value: Sized {
    const KIND: Kind = Kind::Other;
    const CHOICES: &'static [&'static str] = &[];

    /// The error says what to write instead.
    fn parse(given: &Given) -> Result<Self, String>;
}

macro_rules! parsed {
    ($($type:ty as $kind:ident: $advice:literal),*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;

            fn parse(given: &Given) -> Result<Self, String> {
                given.text()?.parse().map_err(|_| $advice.into())
            }
        }
    )*};
}

parsed! {
    bool as Switch: "it is either true or false",
    usize as Whole: "write a whole number, without a sign",
    u64 as Whole: "write a whole number, without a sign",
    f64 as Number: "write a number with a point, such as 0.9",
    String as Text: ""
}

/// Lets a setting be a path, or else one kind of [`Given`].
macro_rules! file_or {
    ($type:ty as $own:ident, $what:literal $(, $kind:ident)*) => {
        impl Value for $type {
            const KIND: Kind = Kind::$own;

            fn parse(given: &Given) -> Result<Self, String> {
                match given {
                    Given::Text(path) if path.is_empty() => Err("the name is missing".into()),
                    Given::Text(path) => Ok(PathBuf::from(path).into()),
                    $(Given::$kind(held) => Ok(held.clone().into()),)*
                    _ => Err(concat!("give it ", $what).into()),
                }
            }
        }
    };
}

pub(super) type Matrix = Input<Array>;
pub(super) type Table = Input<Frame>;
pub(super) type Vectors = Input<Embeddings>;

file_or!(PathBuf as Path, "a path");
file_or!(Table as Table, "a path or a table", Table);
file_or!(Matrix as Matrix, "a path or a matrix", Matrix);
file_or!(Vectors as Vectors, "a path or word vectors", Vectors);
file_or!(Source as Source, "a path, a table or a store", Table, Store);
#[cfg(feature = "voicing")]
file_or!(Input<super::network::Network> as Network, "a path or a network", Network);

impl Value for Ridge {
    fn parse(given: &Given) -> Result<Self, String> {
        Ok(given.text()?.parse()?)
    }
}

impl Value for NamedSpace {
    const KIND: Kind = Kind::Space;

    fn parse(given: &Given) -> Result<Self, String> {
        if let Given::Space(space) = given {
            return Ok(space.clone());
        }
        let parts = given
            .text()?
            .split_once('=')
            .filter(|(_, path)| !path.is_empty());
        Ok(parts
            .ok_or("write NAME=FILE, as in fasttext=cc.en.300.vec")?
            .into())
    }
}

/// Lets an enum be a setting, by the names of its variants.
macro_rules! choices {
    ($type:ty { $($name:literal => $variant:ident),* $(,)? }) => {
        impl $crate::jobs::options::Value for $type {
            const CHOICES: &'static [&'static str] = &[$($name),*];

            fn parse(given: &$crate::Given) -> Result<Self, String> {
                match given.text()? {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("the choices are: {}", Self::CHOICES.join(", "))),
                }
            }
        }
    };
}
pub(super) use choices;

/// Where a setting is kept: a switch, one value, or a list.
pub(super) trait Slot {
    type Item: Value;
    const REPEATS: bool = false;

    fn put(&mut self, item: Self::Item);
    fn is_given(&self) -> bool;
}

impl Slot for bool {
    type Item = Self;

    fn put(&mut self, item: Self) {
        *self = item;
    }

    fn is_given(&self) -> bool {
        *self
    }
}

impl<T: Value> Slot for Option<T> {
    type Item = T;

    fn put(&mut self, item: T) {
        *self = Some(item);
    }

    fn is_given(&self) -> bool {
        self.is_some()
    }
}

impl<T: Value> Slot for Vec<T> {
    type Item = T;
    const REPEATS: bool = true;

    fn put(&mut self, item: T) {
        self.push(item);
    }

    fn is_given(&self) -> bool {
        !self.is_empty()
    }
}

pub(super) fn keyword<S: Slot>(
    field: &'static str,
    help: &str,
    value: Option<&'static str>,
    heading: Option<&'static str>,
) -> Keyword {
    Keyword {
        name: name(field),
        help: help.trim().into(),
        value,
        kind: S::Item::KIND,
        repeats: S::REPEATS,
        choices: S::Item::CHOICES,
        heading,
    }
}

pub(super) fn name(field: &str) -> &str {
    field.trim_start_matches("r#")
}

pub(super) fn flag(field: &str) -> String {
    format!("--{}", name(field).replace('_', "-"))
}

/// The error for a value that a setting does not take.
pub(super) fn invalid(field: &str, value: Option<&str>, advice: impl Display) -> Error {
    let value = value.map_or(String::new(), |text| format!(" '{text}'"));
    Error::Usage(format!(
        "invalid value{value} for {}: {advice}",
        flag(field)
    ))
}

/// Reads a setting that is kept as text.
pub(super) fn parse<T: std::str::FromStr<Err: Display>>(field: &str, text: &str) -> Result<T> {
    text.parse()
        .map_err(|advice| invalid(field, Some(text), advice))
}

pub(super) fn put<S: Slot>(slot: &mut S, field: &str, given: &Given) -> Result<()> {
    let item = S::Item::parse(given).map_err(|advice| invalid(field, given.text().ok(), advice))?;
    slot.put(item);
    Ok(())
}

pub(super) fn check_range<T: PartialOrd + Display>(
    field: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    value
        .filter(|value| !range.contains(value))
        .map_or(Ok(()), |value| {
            let advice = format!("give a number from {} to {}", range.start(), range.end());
            Err(invalid(field, Some(&value.to_string()), advice))
        })
}

/// What a setter takes. A bare number must have its type, or Rust would take it for an `i32`.
macro_rules! argument {
    () => { bool };
    (bool) => { bool };
    (usize) => { usize };
    (u64) => { u64 };
    (f64) => { f64 };
    ($type:ident) => { impl Into<$type> };
}
pub(super) use argument;

/// Declares a type of options. A field is `bool`, `Option<T>` or `Vec<T>`, with the name of its value
/// and perhaps its range, and its comment is its help. The fields after `with` are other such types,
/// whose settings it shares, and those in their braces get a setter here too. Those after `also` have
/// no keyword, and a setter of their own.
macro_rules! options {
    (
        $(#[doc = $doc:literal])*
        pub struct $name:ident $(under $heading:literal)? {
            $(
                $(#[doc = $help:literal])+
                $field:ident: $slot:ident $(<$item:ident> = $value:literal $(in $range:expr)?)?,
            )*
        }
        $(with $group:ident: $type:ty { $($inner:ident: $inner_item:ident),* $(,)? })*
        $(also $other:ident: Option<$other_type:ty>;)*
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name {
            $(pub(crate) $field: $slot $(<$item>)?,)*
            $(pub(crate) $group: $type,)*
            $(pub(crate) $other: Option<$other_type>,)*
        }

        impl $name {
            $(
                $(#[doc = $help])+
                pub fn $field(mut self, value: $crate::jobs::options::argument!($($item)?)) -> Self {
                    $crate::jobs::options::Slot::put(&mut self.$field, value.into());
                    self
                }
            )*
            $(
                #[doc = concat!("Takes every setting that these [`", stringify!($type), "`] have.")]
                pub fn $group(mut self, settings: $type) -> Self {
                    $crate::jobs::options::Declared::merge(&mut self.$group, settings);
                    self
                }
                $(
                    #[doc = concat!("As in [`", stringify!($type), "`].")]
                    pub fn $inner(mut self, value: $crate::jobs::options::argument!($inner_item)) -> Self {
                        self.$group = self.$group.$inner(value);
                        self
                    }
                )*
            )*
        }

        impl $crate::jobs::options::Declared for $name {
            fn merge(&mut self, other: Self) {
                $(if $crate::jobs::options::Slot::is_given(&other.$field) {
                    self.$field = other.$field;
                })*
                $(self.$group.merge(other.$group);)*
                $(self.$other = other.$other.or(self.$other.take());)*
            }

            fn check(&self) -> $crate::Result<()> {
                $($($($crate::jobs::options::check_range(stringify!($field), self.$field, $range)?;)?)?)*
                $(self.$group.check()?;)*
                Ok(())
            }

            fn given(&self) -> Vec<&'static str> {
                let own: &[(&str, bool)] =
                    &[$((stringify!($field), $crate::jobs::options::Slot::is_given(&self.$field))),*];
                let own = own.iter().filter(|(_, given)| *given).map(|&(field, _)| field);
                own$(.chain(self.$group.given()))*.collect()
            }
        }

        impl $crate::Options for $name {
            fn keywords() -> Vec<$crate::Keyword> {
                let _heading: Option<&str> = None$(.or(Some($heading)))?;
                let own = vec![$($crate::jobs::options::keyword::<$slot $(<$item>)?>(
                    stringify!($field),
                    concat!($($help),+),
                    None$(.or(Some($value)))?,
                    _heading,
                )),*];
                [own, $(<$type>::keywords()),*].concat()
            }

            fn set(&mut self, keyword: &str, value: &$crate::Given) -> $crate::Result<bool> {
                let mut known = false;
                $(if keyword == $crate::jobs::options::name(stringify!($field)) {
                    $crate::jobs::options::put(&mut self.$field, keyword, value)?;
                    known = true;
                })*
                $(known |= self.$group.set(keyword, value)?;)*
                $crate::jobs::options::Declared::check(self).map(|()| known)
            }
        }
    };
}
pub(super) use options;

/// What [`options`] gives each type for the jobs' own use.
pub(super) trait Declared {
    /// Takes the settings that `other` has.
    fn merge(&mut self, other: Self);

    /// Fails if a number is out of its range.
    fn check(&self) -> Result<()>;

    /// The settings that have been given.
    fn given(&self) -> Vec<&'static str>;

    /// Fails if any setting but those `allowed` was given, as it has no effect `with` some input.
    fn refuse_all_but(&self, allowed: &[&str], with: &str) -> Result<()> {
        let idle = self
            .given()
            .into_iter()
            .find(|field| !allowed.contains(&name(field)));
        Error::refuse_idle(idle.map(flag).as_deref().map(|flag| (flag, true)), with)
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Options),*> Options for ($($type,)*) {
            fn keywords() -> Vec<Keyword> {
                let mut all = [$($type::keywords()),*].concat();
                let mut seen = std::collections::HashSet::new();
                all.retain(|keyword| seen.insert(keyword.name));
                all
            }

            fn set(&mut self, keyword: &str, value: &Given) -> Result<bool> {
                Ok($(self.$index.set(keyword, value)?)|*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2));
