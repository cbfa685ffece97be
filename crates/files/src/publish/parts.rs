//! The files that the slices of a flow write in the place of one.

use std::io;
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Divisible, Host, Share, undivided};
use rowmill_model::ObjectUrl;
use rowmill_model::connections::Codec;

use super::{Mode, path};
use crate::objects::Object;

/// Where and how a destination writes. A slice writes a part in its place.
pub struct Target {
    pub path: PathBuf,
    pub mode: Mode,
}

impl Divisible for Target {
    fn way(&self) -> Result<&'static str, &'static str> {
        match self.mode {
            Mode { append: true, .. } => Err("appends to its file"),
            Mode { direct: true, .. } => Err("writes its file in place"),
            _ => Ok("writes a part file for each slice"),
        }
    }

    fn divide(&self, count: usize, _host: &dyn Host) -> Result<Vec<Share>> {
        divide(&self.path.to_string_lossy(), count)
    }

    fn take(&mut self, share: Share) {
        if let Share::Part(path) = share {
            self.path = path.into();
        }
    }

    fn tidy(&self, count: usize, host: &dyn Host) -> Result<()> {
        tidy(&self.path.to_string_lossy(), count, host)
    }
}

/// What stands before and after the number of a part. The extensions stay last, since they tell the format.
fn around_number(path: &str) -> (String, &str) {
    let stem = Codec::of(path).map_or(path, |(_, plain)| plain);
    let extension = Path::new(stem).extension().map_or(0, |extension| extension.len() + 1);
    let (before, after) = path.split_at(stem.len().saturating_sub(extension));
    (format!("{before}.part-"), after)
}

fn part(path: &str, number: usize) -> String {
    let (before, after) = around_number(path);
    format!("{before}{number:04}{after}")
}

/// A part for each slice.
fn divide(path: &str, count: usize) -> Result<Vec<Share>> {
    if path::is_stream(path.as_ref()) {
        return Err(undivided(format!("{path} is not a regular file")));
    }
    // Workers may have been started in different folders.
    let whole = std::path::absolute(path).ok().filter(|_| matches!(ObjectUrl::parse(path), Ok(None)));
    let path = whole.as_ref().map_or(path.into(), |whole| whole.to_string_lossy());
    Ok((1..=count).map(|number| Share::Part(part(&path, number))).collect())
}

/// Removes the undivided file, and the further parts of a run that had more, whose rows would be read as well.
fn tidy(whole: &str, count: usize, host: &dyn Host) -> Result<()> {
    let folder = path::folder(whole.as_ref());
    let names = match crate::list_objects(folder, false, host)? {
        Some(names) => names,
        None => {
            let name = |entry: io::Result<std::fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
            let names = folder.read_dir().and_then(|entries| entries.map(name).collect::<io::Result<_>>());
            names.map_err(|error| Diagnostic::io("list", folder, &error))?
        }
    };
    let own = Path::new(whole).file_name().unwrap_or_default().to_string_lossy();
    if let Some(missing) = (1..=count).map(|number| part(&own, number)).find(|name| !names.contains(name)) {
        let message = format!("{missing} was written on another worker, and is not in {} here", folder.display());
        return Err(
            Diagnostic::error("not-found", message).help("write the parts to a folder that all the workers share")
        );
    }
    let (before, after) = around_number(&own);
    let number = |name: &str| name.strip_prefix(&before)?.strip_suffix(after)?.parse::<usize>().ok();
    let is_stale =
        |name: &&String| **name == own || number(name).is_some_and(|at| at > count && **name == part(&own, at));
    names.iter().filter(is_stale).map(|name| folder.join(name)).try_for_each(|path| match Object::at(&path, host)? {
        Some(object) => object.remove(),
        None => std::fs::remove_file(&path).map_err(|error| Diagnostic::io("remove", &path, &error)),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_number_stands_before_the_extensions() {
        let parts = ["out/sales.csv", "a.b/sales", "sales.2027.jsonl.gz", ".sales"].map(|path| super::part(path, 12));
        assert_eq!(
            parts,
            ["out/sales.part-0012.csv", "a.b/sales.part-0012", "sales.2027.part-0012.jsonl.gz", ".sales.part-0012"]
        );
    }
}
