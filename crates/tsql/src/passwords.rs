//! Finds the passwords that T-SQL spells out.

use rowmill_diagnostic::PASSWORD_WORDS;

use crate::Dialect;
use crate::token::{Kind, Token, Tokens, tokens};

/// What takes a password by its position.
const TAKERS: &str = "openrowset opendatasource sp_addlogin sp_password sp_addlinkedsrvlogin sp_xp_cmdshell_proxy_account \
    xp_cmdshell encryptbypassphrase decryptbypassphrase";

/// The text with a mask for each string that may hold a password, unless it has none.
pub fn without_passwords(text: &str, mask: &str) -> Option<String> {
    let tokens = tokens(text, Dialect::SqlServer);
    let takes = |at: usize| TAKERS.split(' ').any(|name| name.eq_ignore_ascii_case(&tokens[at].text));
    let taker = (0..tokens.len()).find(|&at| takes(at) && !tokens.has(at + 2, "bulk"));
    let tells = |text: &str| PASSWORD_WORDS.iter().chain(&["secret"]).any(|word| text.to_lowercase().contains(word));
    // A procedure takes a bare word for a string.
    let is_argument = |at: usize| {
        let mut before = (0..at)
            .rev()
            .take_while(|&at| !tokens.has(at, ";") && (tokens[at].kind != Kind::Word || tokens.has_name(at)));
        taker.is_some() && before.any(|at| takes(at) && tokens[at].text.to_lowercase().starts_with("sp_"))
    };
    let is_secret = |&(at, token): &(usize, &Token)| {
        // The name may stand before a type, as in `DECLARE @password varchar(9) = …`.
        let mut before = tokens[..at].iter().rev().take(6).take_while(|token| token.kind != Kind::Text);
        let is_named = tokens.follows(at, "=") && before.any(|token| tells(&token.text));
        let has_setting = token.text.split('=').rev().skip(1).any(tells);
        match token.kind {
            Kind::Text if without_passwords(&token.text, mask).is_some() => true,
            Kind::Word | Kind::Quoted => token.is_name() && is_argument(at),
            Kind::Text | Kind::Unclosed => is_named || has_setting || taker.is_some_and(|taker| taker < at),
            Kind::Number => is_named && token.text.starts_with("0x"),
            _ => false,
        }
    };
    let (mut masked, mut done) = (String::new(), 0);
    for (_, token) in tokens.iter().enumerate().filter(is_secret) {
        masked += &format!("{}'{mask}'", &text[done..token.range.start]);
        done = token.range.end;
    }
    (done > 0).then(|| masked + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_strings_that_may_be_passwords_are_masked() {
        for (text, expected) in [
            (
                "CREATE LOGIN a WITH PASSWORD = N'x''y', NAME = 'b'",
                Some("CREATE LOGIN a WITH PASSWORD = '*', NAME = 'b'"),
            ),
            ("DECLARE @Pwd varchar(9) = 'x'", Some("DECLARE @Pwd varchar(9) = '*'")),
            ("EXEC p 'a', 'Server=s;PWD=x'", Some("EXEC p 'a', '*'")),
            ("EXEC [sp_addlogin] 'a', 'x'", Some("EXEC [sp_addlogin] '*', '*'")),
            ("EXEC sp_addlogin a, [x] SELECT b, c", Some("EXEC sp_addlogin '*', '*' SELECT b, c")),
            ("EXEC ('EXEC sp_addlogin a, x')", Some("EXEC ('*')")),
            ("SELECT password, 'password' FROM t WHERE a = 1", None),
        ] {
            assert_eq!(without_passwords(text, "*").as_deref(), expected);
        }
    }
}
