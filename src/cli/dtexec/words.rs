//! dtexec's two layers of quoting: Windows splits a line into words, and dtexec then unquotes the parts of each.

/// The words of a command file, as Windows would split each of its lines.
pub fn split(text: &str) -> Vec<String> {
    text.lines().flat_map(rowmill_host::command_line::split).collect()
}

/// A value without the quotes around it, inside which a doubled quote is one.
pub fn unquote(value: &str) -> String {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => value.to_owned(),
    }
}

/// The two parts of `name;value`, which divide at the first semicolon outside quotes.
pub fn pair(word: &str) -> Option<(String, String)> {
    let mut quoted = false;
    let divides = |character: char| {
        quoted ^= character == '"';
        character == ';' && !quoted
    };
    word.split_once(divides).map(|(name, value)| (unquote(name), unquote(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_as_on_windows() {
        assert_eq!(split(r#"/FILE "\"D:\a b\x.dtsx\""  /X86"#), ["/FILE", r#""D:\a b\x.dtsx""#, "/X86"]);
        assert_eq!(split("\"a \"\"b\"\"\"\r\nc"), ["a \"b\"", "c"]);
    }

    #[test]
    fn a_pair_divides_outside_quotes() {
        assert_eq!(pair(r#""a;b";"c;""d""""#), Some(("a;b".into(), "c;\"d\"".into())));
        assert_eq!(pair("a;b=1;c=2"), Some(("a".into(), "b=1;c=2".into())));
        assert_eq!(pair(r#""a;b""#), None);
    }
}
