//! A statement of T-SQL for another server: its names and a few of its words are changed, and the rest is kept.

mod meaning;
mod names;
mod outline;
mod sorts;

use std::ops::Range;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result, SourceText};

use self::names::Names;
use self::outline::{DEEPEST, Outline};
use self::sorts::{Sorts, is_any};
use crate::statement::span;
use crate::token::{Kind, Token, Tokens};
use crate::{Catalog, Dialect, Sql, TableName};

/// The table hints that only ask for fewer or coarser locks.
const IDLE_HINTS: &str = "nolock readuncommitted readcommitted rowlock paglock tablock";

/// A statement that waits for the catalog.
#[derive(Debug)]
pub(crate) struct Translation {
    source: Arc<SourceText>,
    tokens: Vec<Token>,
    outline: Outline,
    dialect: Dialect,
    action: Action,
}

#[derive(Debug, Clone, Copy)]
enum Action {
    Rewrite,
    /// Stands for a statement that has this one text on every server.
    Say(&'static str),
    /// The second half of a TRUNCATE on SQLite.
    RestartCounter,
}

/// The translations of one statement, which may be none or several.
pub(crate) fn statement(source: &Arc<SourceText>, tokens: &[Token], dialect: Dialect) -> Result<Vec<Translation>> {
    if is_idle_setting(tokens) {
        return Ok(Vec::new());
    }
    let translation = |action| {
        let outline = Outline::of(tokens).map_err(|at| {
            Diagnostic::error("limit", format!("the statement is nested more than {DEEPEST} deep"))
                .at(source.place(tokens[at].range.clone()))
                .help("split it into simpler statements")
        })?;
        Ok(Translation { source: source.clone(), tokens: tokens.to_vec(), outline, dialect, action })
    };
    if let Some(text) = transaction(tokens) {
        return Ok(vec![translation(Action::Say(text))?]);
    }
    let mut translations = vec![translation(Action::Rewrite)?];
    meaning::check_words(&translations[0])?;
    translations[0].sql(&mut NoTables)?;
    if dialect == Dialect::Sqlite && tokens.has(0, "truncate") {
        translations.push(translation(Action::RestartCounter)?);
    }
    Ok(translations)
}

/// Whether a statement only sets an option to how other servers always behave, or to no effect on data.
pub(crate) fn is_idle_setting(tokens: &[Token]) -> bool {
    const ALWAYS_ON: &str =
        "ansi_nulls ansi_padding ansi_warnings arithabort quoted_identifier concat_null_yields_null";
    matches!(tokens, [set, option, value] if set.is("set")
        && (option.is("nocount xact_abort") && value.is("on off") || option.is(ALWAYS_ON) && value.is("on")))
}

/// The standard's words for a step in a transaction. T-SQL lets it have a name, which means nothing.
fn transaction(tokens: &[Token]) -> Option<&'static str> {
    let is_whole = match tokens {
        [verb] => !verb.is("begin"),
        [_, noun] => noun.is("tran transaction work"),
        [_, noun, name] => noun.is("tran transaction") && name.is_name(),
        _ => false,
    };
    ["BEGIN", "COMMIT", "ROLLBACK"].into_iter().find(|verb| is_whole && tokens.has(0, verb))
}

/// The catalog of a server that has not been asked.
struct NoTables;

impl Catalog for NoTables {
    fn table(&mut self, _name: &TableName) -> Result<Option<crate::Spelling>> {
        Ok(None)
    }
}

/// The new text of some tokens.
struct Edits(Vec<Option<String>>);

impl Edits {
    /// Replaces tokens, unless the first has been replaced already.
    fn replace(&mut self, tokens: Range<usize>, text: impl Into<String>) {
        if let Some([first @ None, rest @ ..]) = self.0.get_mut(tokens) {
            *first = Some(text.into());
            rest.fill(Some(String::new()));
        }
    }
}

impl Translation {
    /// The position of each marker's parameter.
    pub fn parameters(&self) -> impl Iterator<Item = usize> {
        self.tokens.iter().filter_map(|token| if let Kind::Marker(at) = token.kind { Some(at) } else { None })
    }

    /// The text for the server.
    pub fn sql(&self, catalog: &mut dyn Catalog) -> Result<Sql> {
        match self.action {
            Action::Say(text) => Ok(Sql::new(text)),
            Action::RestartCounter => self.restart_counter(catalog),
            Action::Rewrite => {
                let names = Names::new(self, catalog)?;
                let sorts = Sorts::new(&names);
                meaning::check_names(&names, &sorts)?;
                let mut edits = Edits(vec![None; self.tokens.len()]);
                (0..self.tokens.len()).for_each(|at| self.reword(at, &sorts, &mut edits));
                names.spell(&mut edits);
                Ok(self.write(&edits))
            }
        }
    }

    /// SQLite counts on from the greatest key, except with AUTOINCREMENT, whose first use makes `sqlite_sequence`.
    fn restart_counter(&self, catalog: &mut dyn Catalog) -> Result<Sql> {
        let names = Names::new(self, catalog)?;
        if let Some((_, _, table)) = names.tables().next() {
            let counters = TableName(table.schema().into_iter().chain(["sqlite_sequence"]).map(Into::into).collect());
            if catalog.table(&counters)?.is_some() {
                let (counters, table) = (self.dialect.table(&counters), self.string(table.table()));
                return Ok(Sql::new(format!("DELETE FROM {counters} WHERE name = {table}")));
            }
        }
        // SQLite ignores a pragma that it does not know.
        Ok(Sql::new("PRAGMA no_counter_to_restart"))
    }

    /// Translates the keyword or constant here, if it needs that.
    fn reword(&self, at: usize, sorts: &Sorts, edits: &mut Edits) {
        let Self { tokens, outline, dialect, .. } = self;
        let token = &tokens[at];
        let is_temporary = |at: usize| tokens.get(at).is_some_and(|name| name.is_name() && name.text.starts_with('#'));
        if token.kind == Kind::Text {
            let is_alias = tokens.follows(at, "as");
            let name = || dialect.quote(&crate::catalog::fold(&token.text, *dialect));
            edits.replace(at..at + 1, if is_alias { name() } else { self.string(&token.text) });
        } else if at == 0 && token.is("truncate") && tokens.has(1, "table") && *dialect == Dialect::Sqlite {
            edits.replace(0..2, "DELETE FROM");
        } else if token.is("insert delete") && tokens.has_name(at + 1) && !tokens.follows(at, "on bulk") {
            edits.replace(at..at + 1, if token.is("insert") { "INSERT INTO" } else { "DELETE FROM" });
        } else if at == 1 && token.is("table") && tokens.has(0, "create") && is_temporary(2) {
            edits.replace(1..2, "TEMPORARY TABLE");
        } else if token.is("into") && outline.places[at].0 > 0 && is_temporary(at + 1) {
            edits.replace(at..at + 1, "INTO TEMPORARY");
        } else if token.is("/") && *dialect == Dialect::Sqlite && sorts.has_fraction(at) {
            // SQLite keeps a whole decimal as an integer, and would divide it as one.
            edits.replace(at..at + 1, "* 1.0 /");
        } else if token.is("(") && self.is_idle_hint(at) {
            edits.replace(at - usize::from(tokens.follows(at, "with"))..outline.after(at), "");
        } else if let Some((end, now)) = self.clock(at) {
            edits.replace(at..end, now);
        } else if let Some((_, target)) = self.cast(at)
            && is_any(&tokens[target].text, "varchar nvarchar")
        {
            self.cast_to_text(at, target, edits);
        }
    }

    /// SQLite's CAST ignores a length, and without one T-SQL's is 30.
    fn cast_to_text(&self, cast: usize, target: usize, edits: &mut Edits) {
        let length = self.tokens.get(target + 2).filter(|_| self.tokens.has(target + 1, "("));
        let rest = target..self.outline.after(cast + 1);
        match (self.dialect, length.map_or("30", |length| &length.text)) {
            (Dialect::Sqlite | Dialect::PostgreSql, max) if max.eq_ignore_ascii_case("max") => {
                edits.replace(rest, "text)");
            }
            (_, length) if length.parse::<u32>().is_err() => {}
            (Dialect::Sqlite, length) => {
                edits.replace(cast..cast + 1, "substr(CAST");
                edits.replace(rest, format!("text), 1, {length})"));
            }
            (Dialect::PostgreSql, length) => edits.replace(rest, format!("varchar({length}))")),
            _ => {}
        }
    }

    /// The value and the position of the type, if a CAST starts here.
    fn cast(&self, at: usize) -> Option<(Range<usize>, usize)> {
        let Self { tokens, outline, .. } = self;
        if !tokens.has(at, "cast") || !tokens.has(at + 1, "(") {
            return None;
        }
        let close = outline.after(at + 1) - 1;
        let keyword = outline.level(at + 2..close).find(|&word| tokens.has(word, "as"))?;
        Some((at + 2..keyword, keyword + 1))
    }

    fn is_idle_hint(&self, open: usize) -> bool {
        let inside = self.tokens.get(open + 1..self.outline.after(open) - 1).unwrap_or_default();
        let may_stand = self.tokens.follows(open, "with") || self.outline.places[open].1 == outline::Clause::From;
        may_stand && !inside.is_empty() && inside.iter().all(|hint| hint.is(IDLE_HINTS) || hint.is(","))
    }

    /// The end and the translation of a call here that tells the time. In T-SQL that moves on during a transaction.
    fn clock(&self, at: usize) -> Option<(usize, &'static str)> {
        let tokens = &self.tokens;
        let is_call = tokens.has(at + 1, "(") && tokens.has(at + 2, ")");
        let is_utc = is_call && tokens.has(at, "getutcdate sysutcdatetime");
        let end = match is_utc || is_call && tokens.has(at, "getdate sysdatetime") {
            true => at + 3,
            false => tokens.has(at, "current_timestamp").then_some(at + 1)?,
        };
        let now = match (self.dialect, is_utc) {
            (Dialect::PostgreSql, false) => "CAST(statement_timestamp() AS timestamp)",
            (Dialect::PostgreSql, true) => "(statement_timestamp() AT TIME ZONE 'UTC')",
            (Dialect::Sqlite, false) => "(strftime('%Y-%m-%d %H:%M:%f', 'now', 'localtime'))",
            (Dialect::Sqlite, true) => "(strftime('%Y-%m-%d %H:%M:%f', 'now'))",
            (_, false) => "CURRENT_TIMESTAMP",
            (_, true) => return None,
        };
        Some((end, now))
    }

    fn string(&self, text: &str) -> String {
        let text = text.replace('\'', "''");
        format!("'{}'", if self.dialect == Dialect::MySql { text.replace('\\', "\\\\") } else { text })
    }

    /// The tokens with their edits. Comments are left out, since servers differ on how they nest.
    fn write(&self, edits: &Edits) -> Sql {
        let (text, mut sql) = (self.source.text(), Sql::default());
        let (mut end, mut after_word) = (span(&self.tokens).start, false);
        for (token, edit) in self.tokens.iter().zip(&edits.0) {
            let gap = &text[std::mem::replace(&mut end, token.range.end)..token.range.start];
            if edit.as_deref() == Some("") {
                continue;
            }
            // Without its brackets or its N, a word could run into the one before it.
            let is_word = token.kind != Kind::Sign;
            let needs_space = !gap.trim_ascii().is_empty() || gap.is_empty() && is_word && after_word;
            sql.push(if needs_space { " " } else { gap });
            match token.kind {
                Kind::Marker(position) => sql.parameter(position),
                _ => sql.push(edit.as_deref().unwrap_or(&text[token.range.clone()])),
            };
            after_word = is_word;
        }
        if self.dialect == Dialect::PostgreSql && self.tokens.has(0, "truncate") {
            sql.push(" RESTART IDENTITY");
        }
        sql
    }

    fn untranslated(&self, tokens: Range<usize>, what: &str, remedy: &str) -> Diagnostic {
        let server = match self.dialect {
            Dialect::PostgreSql => "PostgreSQL",
            Dialect::Sqlite => "SQLite",
            Dialect::MySql => "MySQL",
            Dialect::SqlServer | Dialect::Standard => "this server",
        };
        Diagnostic::error("untranslated", format!("{what} is not translated for {server}"))
            .at(self.source.place(span(&self.tokens[tokens])))
            .help(remedy)
    }
}
