//! One type for every problem: code, place, message, remedy.

mod place;
mod render;
mod respelled;
pub mod wire;
pub mod words;

use std::fmt;
use std::ops::{Deref, DerefMut};

pub use place::{Place, SourceText};
pub use render::{PASSWORD_WORDS, has_password, names_password};

/// A result whose error can be shown to the user as it is.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Whether a problem stops the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The work goes on.
    Warning,
    /// The work cannot be done.
    Error,
}

impl Severity {
    /// The word that opens a message.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// The kind of thing that a problem is about, by which the problems of many packages are grouped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A part of a package that cannot run, by its kind.
    Part,
    /// The assemblies that a script needs and .NET lacks.
    Assemblies,
    /// A Windows path.
    Path,
    /// A Windows program.
    Program,
    /// A folder of packages on a server.
    StoredPackages,
    /// A SQL Server.
    Server,
    /// A SQL Server for which a password is missing.
    Login,
    /// A connection that needs a target.
    Connection,
    /// A connection that needs a target, which may have a password in it.
    SecretConnection,
    /// A parameter that needs a value.
    Parameter,
    /// A sensitive one.
    SecretParameter,
}

/// A problem, told so that the user can mend it. It is boxed to keep results small.
#[derive(Debug, Clone)]
pub struct Diagnostic(Box<Details>);

/// The parts of a [`Diagnostic`].
#[derive(Debug, Clone)]
pub struct Details {
    /// Whether it stops the work.
    pub severity: Severity,
    /// A stable name in kebab case, for scripts to match.
    pub code: &'static str,
    /// What is wrong, with the value at fault.
    pub message: String,
    /// Where, in the data or in the package.
    pub place: Option<Place>,
    /// The tasks and the component that it happened in, outermost first.
    pub within: Vec<String>,
    /// The file name of the package that those belong to.
    pub package: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// What it is about, and the name of that.
    pub subject: Option<(Topic, String)>,
}

impl Diagnostic {
    /// A problem that stops the work.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        let (place, within, package, help, subject) = Default::default();
        Self(Box::new(Details { severity, code, message, place, within, package, help, subject }))
    }

    /// A problem that lets the work go on.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        let mut warning = Self::error(code, message);
        warning.severity = Severity::Warning;
        warning
    }

    /// A broken invariant: a fault in Rowmill, not in the package or its data.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::error("internal", message).help("this is a fault in Rowmill; please report it, with the package")
    }

    /// A failed file operation. `action` completes "cannot …", as in "read".
    pub fn io(action: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        if let Some(wrapped) = error.get_ref().and_then(|cause| cause.downcast_ref::<Self>()) {
            return wrapped.clone();
        }
        let code = if error.kind() == std::io::ErrorKind::NotFound { "not-found" } else { "io" };
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default();
        Self::error(code, format!("cannot {action} {}: {cause}", path.display()))
    }

    /// Sets the place, unless a more exact one is set already.
    #[must_use]
    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = self.place.take().or(place.into());
        self
    }

    /// Names the task or component around those named so far.
    #[must_use]
    pub fn within(mut self, name: &str) -> Self {
        self.within.insert(0, name.to_owned());
        self
    }

    /// Names the package, unless a child package is named already.
    #[must_use]
    pub fn in_package(mut self, file_name: &str) -> Self {
        self.package.get_or_insert_with(|| file_name.to_owned());
        self
    }

    /// Says what it is about.
    #[must_use]
    pub fn about(mut self, topic: Topic, name: &str) -> Self {
        self.subject = Some((topic, name.to_owned()));
        self
    }

    /// Sets the remedy.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets the remedy for an unknown name: the nearest known one, or else a list of them.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, unknown: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 24;
        const OFFERED: usize = 3;
        let known: Vec<S> = known.into_iter().collect();
        let mut names: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        match nearest(unknown, names.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=LISTED).contains(&names.len()) => self.help(format!("choose from: {}", names.join(", "))),
            None if names.is_empty() || self.help.is_some() => self,
            None => {
                let unknown = unknown.to_lowercase();
                let overlaps = |name: &str| name.contains(&unknown) || unknown.contains(name);
                names.sort_by_cached_key(|name| (!overlaps(&name.to_lowercase()), distance(&unknown, name)));
                self.help(format!("the nearest names are: {}", names[..OFFERED].join(", ")))
            }
        }
    }

    /// Whether it is a mistake in an expression that depends on no column, value or type.
    pub fn is_slip(&self) -> bool {
        ["syntax", "unknown-function", "unknown-variable", "unknown-type", "unknown-date-part", "argument-count"]
            .contains(&self.code)
    }

    /// Whether it stops the work.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The known name that `unknown` is most likely a slip for.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let starts_otherwise = |name: &str| name.chars().next() != unknown.chars().next();
    let name = known.into_iter().min_by_key(|name| (distance(unknown, name), starts_otherwise(name)))?;
    (distance(unknown, name) <= (name.len() / 3).max(1)).then_some(name)
}

fn distance(one: &str, other: &str) -> usize {
    // The time grows with the product of the lengths, so what lies past this many bytes counts only by its length.
    const COMPARED: usize = 200;
    let [(one, rest), (other, other_rest)] = [one, other].map(|name| name.split_at(name.floor_char_boundary(COMPARED)));
    strsim::osa_distance(&one.to_lowercase(), &other.to_lowercase()) + rest.len().abs_diff(other_rest.len())
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
