//! Splits a command line into arguments by the rules of Microsoft's C runtime.

/// The arguments in `line`. Only spaces, tabs, double quotes and the backslashes before those quotes mean anything.
pub fn split(line: &str) -> Vec<String> {
    let (mut arguments, mut current, mut quoted) = (Vec::new(), None::<String>, false);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        if matches!(c, ' ' | '\t') && !quoted {
            arguments.extend(current.take());
            continue;
        }
        let argument = current.get_or_insert_default();
        match c {
            '\\' => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&'\\')).count();
                let escapes = chars.peek() == Some(&'"');
                argument.extend(std::iter::repeat_n('\\', if escapes { count / 2 } else { count }));
                argument.extend(chars.next_if(|_| escapes && count % 2 == 1));
            }
            '"' if quoted && chars.next_if_eq(&'"').is_some() => argument.push('"'),
            '"' => quoted = !quoted,
            _ => argument.push(c),
        }
    }
    arguments.extend(current);
    arguments
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn splits_as_microsoft_documents() {
        assert_eq!(split(r#""a b c" d e"#), ["a b c", "d", "e"]);
        assert_eq!(split(r#""ab\"c" "\\" d"#), [r#"ab"c"#, r"\", "d"]);
        assert_eq!(split(r#"a\\\b d"e f"g h"#), [r"a\\\b", "de fg", "h"]);
        assert_eq!(split(r#"a\\\"b c d"#), [r#"a\"b"#, "c", "d"]);
        assert_eq!(split(r#"a\\\\"b c" d e"#), [r"a\\b c", "d", "e"]);
        assert_eq!(split(r#"a"b"" c d"#), [r#"ab" c d"#]);
        assert_eq!(split(" \t\"\"  'a b' "), ["", "'a", "b'"]);
        assert!(split("  ").is_empty());
    }
}
