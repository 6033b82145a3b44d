//! Output folders. Files are staged and appear only when the run has finished, and nothing is
//! ever replaced that sonolex did not write.

mod file;
mod formats;
mod kept;
mod lock;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::error::{Error, IoContext, Result};
use crate::base::progress::Progress;
pub use file::OutputFile;
pub use kept::{JOURNAL, kept_work};
use lock::Lock;
use swap::Step;

/// The file by which a store is known.
pub const STORE_MANIFEST: &str = "store.json";
/// Lists the files that sonolex wrote in a folder.
const LEDGER: &str = ".sonolex";
const LOCK: &str = ".sonolex-lock";
const STAGING: &str = ".sonolex-partial";
/// Holds the earlier result's files while they are replaced.
const ASIDE: &str = ".sonolex-earlier";
/// Holds the work that a failed run leaves for the next one.
const KEPT: &str = ".sonolex-kept";
/// What Finder and Explorer leave, unseen, in a folder that its user takes for empty.
const DESKTOP_FILES: [&str; 3] = [".DS_Store", "desktop.ini", "Thumbs.db"];

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    finished: bool,
    files: BTreeSet<PathBuf>,
}

/// A claimed output folder. Dropping it without [`Output::finish`] leaves the folder as it was,
/// but for what is [`Output::kept`].
///
/// An `Output` made on a subfolder (a study's store) is independent: its parent leaves it alone.
pub struct Output {
    folder: PathBuf,
    force: bool,
    /// Whether the result must stand a power cut.
    durable: bool,
    earlier: Ledger,
    /// The names of the kept files that are part of the result.
    included: Vec<PathBuf>,
    /// The subfolders that are replaced on finishing, each with its stand-in.
    replaced: Vec<(Output, PathBuf)>,
    _lock: Lock,
}

impl Output {
    /// Claims `folder` for a result that is no store. It must be new, empty or written by sonolex.
    /// A finished result is replaced only with `force`, and a store never, finished or not: it
    /// may have taken hours, and `force` is given from habit.
    pub fn create(folder: impl Into<PathBuf>, force: bool) -> Result<Self> {
        let output = Self::for_extraction(folder, force)?;
        let store = is_store(&output.folder).then(|| "a store".into());
        if let Some(what) = store.or_else(|| kept_work(&output.folder)) {
            let problem = format!(
                "holds {what}, which only another store replaces, even with --force; choose \
                 another --out, or delete this folder first"
            );
            return Err(Error::input(&output.folder, problem));
        }
        output.refuse_finished()?;
        Ok(output)
    }

    /// Claims `folder` for a store that is not extracted. What it holds is replaced only with
    /// `force`.
    pub fn for_store(
        folder: impl Into<PathBuf>,
        force: bool,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let output = Self::for_extraction(folder, force)?;
        output.refuse_finished()?;
        output.give_up_kept(progress)?;
        Ok(output)
    }

    /// Claims an empty `folder` for files that do not outlive the program.
    pub fn scratch(folder: impl Into<PathBuf>) -> Result<Self> {
        let mut output = Self::create(folder, false)?;
        output.durable = false;
        Ok(output)
    }

    /// Claims `folder` for an extraction, which must itself tell whether what is there is its own
    /// work, and otherwise call [`Output::refuse_finished`] and [`Output::give_up_kept`].
    pub fn for_extraction(folder: impl Into<PathBuf>, force: bool) -> Result<Self> {
        let folder: PathBuf = folder.into();
        let ledger = folder.join(LEDGER);
        let is_users = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name != LOCK && !DESKTOP_FILES.iter().any(|&unseen| name == unseen)
        };
        let is_ours = ledger.exists() || is_interrupted(&folder);
        if !is_ours && fs::read_dir(&folder).is_ok_and(|found| found.flatten().any(is_users)) {
            let problem =
                "holds files that sonolex did not write; give --out a new or empty folder";
            return Err(Error::input(folder, problem));
        }
        let lock = Lock::take(&folder, LOCK, &folder)?;
        swap::undo(&folder)?;
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(&ledger);
        let mut text = Vec::new();
        let read = file.writing(&ledger)?.read_to_end(&mut text);
        read.reading(&ledger)?;
        let output = Self {
            folder,
            force,
            durable: true,
            earlier: serde_json::from_slice(&text).unwrap_or_default(),
            included: Vec::new(),
            replaced: Vec::new(),
            _lock: lock,
        };
        let staging = output.folder.join(STAGING);
        clear(&staging)?;
        fs::create_dir(&staging).tried("create the folder", &staging)?;
        Ok(output)
    }

    /// Fails if the folder holds something finished, unless the user has said to replace it.
    pub fn refuse_finished(&self) -> Result<()> {
        if !self.earlier.finished || self.force {
            return Ok(());
        }
        let what = if is_store(&self.folder) {
            "store"
        } else {
            "result"
        };
        let problem =
            format!("holds a finished {what}; add --force to replace it, or choose another --out");
        Err(Error::input(&self.folder, problem))
    }

    /// Refuses to go on if finishing would remove one of the run's own inputs.
    pub fn sparing(self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let folder = self.folder.canonicalize().reading(&self.folder)?;
        for input in inputs {
            // An input that does not exist is for its reader to report.
            let whole = input.as_ref().canonicalize().unwrap_or_default();
            let replaced = |inside: &Path| {
                let mut names = self.earlier.files.iter();
                names.any(|name| name.starts_with(inside))
            };
            if whole.strip_prefix(&folder).is_ok_and(replaced) {
                let problem =
                    "this input is part of what --out would replace; choose another --out";
                return Err(Error::input(input, problem));
            }
        }
        Ok(self)
    }

    /// Where the files will be once the run has finished.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether the user has said to replace what is there.
    pub fn is_forced(&self) -> bool {
        self.force
    }

    /// Where to write the file `name` for now. Its parent folders are created.
    pub fn path(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        self.check_ours(name.as_ref())?;
        let path = self.folder.join(STAGING).join(name);
        create_parent(&path)?;
        Ok(path)
    }

    /// Where to make the `Output` of the subfolder `name`. That is the subfolder itself, unless there
    /// is an earlier result, which must not be left beside a store that it was not computed from.
    /// Then it is a stand-in, whose files move to the subfolder on finishing.
    pub fn subfolder(&mut self, name: &str) -> Result<PathBuf> {
        let place = self.folder.join(name);
        // An extraction that broke off in the subfolder itself can be resumed only there.
        if self.earlier.files.is_empty() || kept_work(&place).is_some() {
            return Ok(place);
        }
        let claimed = Self::for_extraction(&place, true)?;
        // A link may lead to another disk, to which files cannot be moved.
        let owner = if place.is_symlink() { &claimed } else { &*self };
        let stand_in = owner.kept(name)?;
        self.replaced.push((claimed, stand_in.clone()));
        Ok(stand_in)
    }

    /// Replaces the earlier result, if any, with the staged files.
    pub fn finish(mut self) -> Result<()> {
        let mut steps = Vec::new();
        for (subfolder, stand_in) in &self.replaced {
            steps.extend(subfolder.steps(files_in(stand_in)?, &self.folder)?);
        }
        let staging = self.folder.join(STAGING);
        let mut files = files_in(&staging)?;
        for name in &self.included {
            files.push((self.folder.join(KEPT).join(name), name.clone()));
        }
        steps.extend(self.steps(files, &self.folder)?);
        swap::run(&self.folder, &staging, steps, self.durable)?;
        self.earlier.finished = true;
        for (_, stand_in) in &self.replaced {
            let _ = clear(stand_in);
        }
        Ok(())
    }

    /// The steps, from the folder `top`, that make `files` the folder's result. Each is given by
    /// where it is now and its name.
    fn steps(&self, mut files: Vec<(PathBuf, PathBuf)>, top: &Path) -> Result<Vec<Step>> {
        let ledger = Ledger {
            finished: true,
            files: files.iter().map(|(_, name)| name.clone()).collect(),
        };
        for name in &ledger.files {
            self.check_ours(name)?;
        }
        let staged = self.folder.join(STAGING).join(LEDGER);
        let text = serde_json::to_vec(&ledger).writing(&self.folder)?;
        fs::write(&staged, text).writing(&self.folder)?;
        files.push((staged, LEDGER.into()));
        clear(&self.folder.join(ASIDE))?;

        let from_top = |path: &Path| path.strip_prefix(top).unwrap_or(path).to_owned();
        let step = |name: &Path, new: Option<&Path>| {
            let place = self.folder.join(name);
            let aside = from_top(&self.folder.join(ASIDE).join(name));
            Ok(Step {
                aside: swap::exists(&place)?.then_some(aside),
                place: from_top(&place),
                new: new.map(from_top),
            })
        };
        let mut obsolete = kept::work_files(&self.folder);
        obsolete.retain(|name| !files.iter().any(|(now, _)| *now == self.folder.join(name)));
        obsolete.extend(self.earlier.files.difference(&ledger.files).cloned());
        obsolete.retain(|name| swap::is_inside(name));
        let removed = obsolete.iter().map(|name| step(name, None));
        let added = files.iter().map(|(now, name)| step(name, Some(now)));
        removed.chain(added).collect()
    }

    fn check_ours(&self, name: &Path) -> Result<()> {
        let path = self.folder.join(name);
        if swap::exists(&path)? && !self.earlier.files.contains(name) {
            let problem = "sonolex did not write this file and will not replace it; move it away";
            return Err(Error::input(path, problem));
        }
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.replaced.clear();
        let _ = clear(&self.folder.join(STAGING));
        // Fails, as it should, if anything is kept.
        let _ = fs::remove_dir(self.folder.join(KEPT));
        let is_unused = fs::read_dir(&self.folder).is_ok_and(|mut found| {
            let is_ours = |name: std::ffi::OsString| name == LEDGER || name == LOCK;
            found.all(|entry| entry.is_ok_and(|entry| is_ours(entry.file_name())))
        });
        if is_unused && !self.earlier.finished {
            let _ = fs::remove_file(self.folder.join(LEDGER));
        }
    }
}

/// Whether a run was stopped while it moved its files into `folder`.
pub fn is_interrupted(folder: &Path) -> bool {
    folder.join(swap::PLAN).is_file()
}

/// The path and the name of each file under `folder`, except its ledger and any unfinished work.
fn files_in(folder: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.reading(folder)?;
        if let Ok(name) = entry.path().strip_prefix(folder)
            && entry.file_type().is_file()
            && ![LEDGER, LOCK, STAGING, ASIDE, KEPT]
                .iter()
                .any(|own| name.starts_with(own))
        {
            // With forward slashes, a ledger from Windows is understood on other systems.
            let parts = Vec::from_iter(name).join("/".as_ref());
            files.push((entry.path().into(), parts.into()));
        }
    }
    Ok(files)
}

/// Removes a folder of sonolex's own, if it is there.
fn clear(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.tried("remove", folder),
    }
}

fn create_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).tried("create the folder", parent)
}

/// Whether `path` is a store's folder.
pub fn is_store(path: &Path) -> bool {
    path.join(STORE_MANIFEST).is_file()
}
