//! `rowmill diff` as git calls it. Git stops at any exit code but 0, so a file that cannot be loaded is compared as it is.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use rowmill::{Diagnostic, FileLoader, Meaning};
use sha2::{Digest, Sha256};

use super::{compare, print, visible};
use crate::cli::{Exit, complain, say};

/// What git gives in place of the missing side of an added or deleted file.
const NO_FILE: &str = "/dev/null";

/// Compares two versions, each given as its path in the repository and the file that holds its bytes.
pub fn external(sides: [(&Path, &Path); 2], loader: &FileLoader) -> Result<Exit, Diagnostic> {
    let [old, new] = sides.map(|(_, file)| (file != NO_FILE).then(|| rowmill_dtsx::read_file(file)).transpose());
    let ([old_path, new_path], versions) = (sides.map(|side| side.0), [old?, new?]);
    let sides = [(old_path, &versions[0]), (new_path, &versions[1])];
    let mut title = match (&versions, old_path == new_path) {
        ([None, _], _) => format!("{} (new)", new_path.display()),
        ([_, None], _) => format!("{} (deleted)", old_path.display()),
        (_, true) => new_path.display().to_string(),
        (_, false) => format!("{} (was {})", new_path.display(), old_path.display()),
    };
    let loaded = sides
        .map(|(path, bytes)| bytes.as_ref().map_or(Ok(Meaning::of_nothing()), |own| load(path, path, own, loader)));
    let (changes, warnings) = match loaded {
        [Ok(old), Ok(new)] => compare(old, new),
        [Err(problem), _] | [_, Err(problem)] => {
            title += &format!(" is compared as a file: {}", problem.message);
            let as_it_is = |(path, bytes): (_, &Option<Vec<u8>>)| {
                bytes.as_ref().map_or_else(Meaning::of_nothing, |bytes| Meaning::of_bytes(path, bytes))
            };
            (as_it_is(sides[0]).changes_to(&as_it_is(sides[1])), Vec::new())
        }
    };
    print(Some(if changes.is_empty() { title + ": no change in meaning" } else { title }), &changes);
    warnings.iter().for_each(complain);
    Ok(Exit::Success)
}

pub fn unmerged(path: &Path) -> Exit {
    print(Some(format!("{} is unmerged", path.display())), &[]);
    Exit::Success
}

/// Prints a package's lines. Git gives some versions where they are and others as copies, so none may see its project.
pub fn textconv(file: &Path, loader: &FileLoader) -> Result<Exit, Diagnostic> {
    let bytes = rowmill_dtsx::read_file(file)?;
    // No file is beneath it.
    let alone = Path::new(NO_FILE).join(file.file_name().unwrap_or_default());
    // Git starts this at the top of the working tree.
    let meaning = load(&alone, Path::new("."), &bytes, loader).unwrap_or_else(|_| Meaning::of_bytes(file, &bytes));
    meaning.lines(mark)?.iter().for_each(|line| say(visible(line)));
    Ok(Exit::Success)
}

fn load(path: &Path, near: &Path, bytes: &[u8], loader: &FileLoader) -> Result<Meaning, Diagnostic> {
    let loaded = loader.open_version(path, bytes.to_vec());
    match (loaded.diagnostics.into_iter().find(Diagnostic::is_error), loaded.package) {
        (None, Some(package)) => Meaning::of(&rowmill::with_secrets_listed_near(package, near)),
        (problem, _) => Err(problem.unwrap_or_else(|| Diagnostic::internal("a package is missing"))),
    }
}

/// What tells one secret from another. Without this user's key, no guess can be tested against it.
fn mark(secret: &str) -> Result<String, Diagnostic> {
    let folder = crate::cli::state_folder().ok_or_else(|| {
        Diagnostic::error("io", "there is no folder for the key that marks secrets").help("set HOME or XDG_STATE_HOME")
    })?;
    let file = folder.join("diff.key");
    let key =
        fs::create_dir_all(&folder).and_then(|()| key(&file)).map_err(|error| Diagnostic::io("use", &file, &error))?;
    let digest = Sha256::new().chain_update(key).chain_update(secret).finalize();
    Ok(digest[..6].iter().map(|byte| format!("{byte:02x}")).collect())
}

fn key(file: &Path) -> std::io::Result<Vec<u8>> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut own = options.append(true).create(true).open(file)?;
    own.lock()?;
    if own.metadata()?.len() == 0 {
        own.write_all(uuid::Uuid::new_v4().as_bytes())?;
    }
    drop(own);
    fs::read(file)
}
