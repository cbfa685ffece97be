//! The functions that depend on how SQL Server encodes a value. A `varchar` is taken to be in code page 1252.

use rowmill_diagnostic::Result;
use sqlparser::ast::{BinaryOperator, DataType, Expr, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::{Function, Translator, Value, is_call_of, whole};
use crate::Type;
use crate::builtin::text::of_byte;

pub(super) const FUNCTIONS: &[Function] = &[
    Function("ascii", 1..=1, |to, given| {
        let text = to.text_argument(given[0])?;
        match to.is_for_sqlite() {
            true => to.builtin("ascii", &[&text], Type::Int),
            false => {
                Ok(Value::atom(format!("get_byte(convert_to(nullif(left({text}, 1), ''), 'WIN1252'), 0)"), Type::Int))
            }
        }
    }),
    Function("unicode", 1..=1, |to, given| {
        let text = to.text_argument(given[0])?.sql;
        let sql = if to.is_for_sqlite() { format!("unicode({text})") } else { format!("ascii(nullif({text}, ''))") };
        Ok(Value::atom(sql, Type::Int))
    }),
    Function("char", 1..=1, |to, given| to.character(given[0], false)),
    Function("nchar", 1..=1, |to, given| to.character(given[0], true)),
    Function("datalength", 1..=1, |to, given| to.data_length(given[0])),
    Function("hashbytes", 2..=2, |to, given| to.hash_bytes(given)),
    Function("checksum", 1..=1024, |to, given| to.checksum(given)),
    Function("binary_checksum", 1..=1024, |to, given| to.checksum(given)),
];

/// The functions whose result is Unicode if any argument is.
const JOINING: [&str; 8] = ["concat", "concat_ws", "coalesce", "upper", "lower", "ltrim", "rtrim", "trim"];

impl Translator<'_> {
    /// CHAR or NCHAR, which give NULL for a number out of range.
    fn character(&mut self, code: &Expr, is_national: bool) -> Result<Value> {
        let code = self.argument(code, Type::Int)?;
        let ty = Type::Text { length: Some(1), is_national, is_fixed: false };
        let constant = whole(&code).and_then(|code| match is_national {
            true => char::from_u32(u16::try_from(code).ok()?.into()),
            false => of_byte(code.try_into().ok()?).pop(),
        });
        let sql = match (constant, self.is_for_sqlite()) {
            (Some('\0'), false) => {
                return Err(self.refuse("the character 0").help("PostgreSQL's text never has it, so leave it out"));
            }
            (Some(c), true) => format!("char({})", u32::from(c)),
            (Some(c), false) => format!("chr({})", u32::from(c)),
            (None, true) => return self.builtin(if is_national { "nchar" } else { "char" }, &[&code], ty),
            (None, false) => {
                self.repeatable(&code)?;
                let (most, character) = match is_national {
                    true => (u16::MAX, format!("chr({})", code.sql)),
                    false => (255, format!(r"convert_from(set_byte('\x00', 0, {}), 'WIN1252')", code.sql)),
                };
                format!("CASE WHEN {code} BETWEEN 0 AND {most} THEN {character} END")
            }
        };
        let says = constant.filter(|&c| c != '\0').map(String::from);
        Ok(Value { may_be_null: constant.is_none(), constant: says, ..Value::atom(sql, ty) })
    }

    /// Whether SQL Server would have a text in UTF-16. A target's column may stand for either kind.
    fn is_utf16(&mut self, expr: &Expr, text: &Value, function: &str) -> Result<bool> {
        match text.ty {
            Type::Text { is_national: true, .. } if self.is_written_national(expr)? => Ok(true),
            Type::Text { is_national: true, .. } if !self.done.is_provisional => Err(self
                .refuse(format!("{function} of text that may have been a varchar or an nvarchar"))
                .help("CAST it to the one that it was")),
            _ => Ok(false),
        }
    }

    fn is_written_national(&mut self, expr: &Expr) -> Result<bool> {
        let parts = match expr {
            Expr::Cast { data_type: DataType::Custom(..), .. } | Expr::Convert { .. } => {
                return Ok(matches!(self.value(expr)?.ty, Type::Text { is_national: true, .. }));
            }
            Expr::Nested(inner) => vec![&**inner],
            Expr::BinaryOp { left, op: BinaryOperator::Plus, right } => vec![&**left, &**right],
            Expr::Function(call) if JOINING.iter().any(|name| is_call_of(expr, name)) => arguments(&call.args),
            _ => return self.value(expr).map(|value| self.is_surely_national(&value)),
        };
        parts.into_iter().try_fold(false, |found, part| Ok(found || self.is_written_national(part)?))
    }

    fn data_length(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.value(expr)?;
        let size = match value.ty {
            Type::Text { .. } | Type::Pending | Type::Null => {
                let is_utf16 = self.is_utf16(expr, &value, "DATALENGTH")?;
                let count = format!("length({})", self.as_padded_text(value)?.sql);
                return Ok(if is_utf16 {
                    Value::compound(count + " * 2", Type::Int)
                } else {
                    Value::atom(count, Type::Int)
                });
            }
            Type::Binary { .. } => return Ok(Value::atom(format!("length({})", value.sql), Type::Int)),
            // The size of these depends on the value, or on a scale that the target does not keep.
            Type::Decimal { .. } | Type::Time { .. } | Type::DateTime2 { .. } | Type::DateTimeOffset { .. } => None,
            fixed => fixed.bytes(),
        };
        let size = size.ok_or_else(|| self.refuse(format!("DATALENGTH of {}", value.ty)))?;
        Ok(Value::atom(format!("CASE WHEN {} IS NOT NULL THEN {size} END", self.with_stated_type(value)), Type::Int))
    }

    fn hash_bytes(&mut self, given: &[&Expr]) -> Result<Value> {
        let algorithm = self.constant_text(given[0], "an algorithm for HASHBYTES")?.to_uppercase();
        let (name, length) = match algorithm.as_str() {
            "MD5" => ("md5", 16),
            "SHA2_256" => ("sha256", 32),
            "SHA2_512" => ("sha512", 64),
            _ => return Err(self.refuse(format!("HASHBYTES with {algorithm}")).help("use MD5, SHA2_256 or SHA2_512")),
        };
        let (value, any_bytes) = (self.value(given[1])?, Type::Binary { length: None });
        let bytes = match value.ty {
            Type::Binary { .. } => value,
            Type::Text { .. } | Type::Pending => {
                let is_utf16 = self.is_utf16(given[1], &value, "HASHBYTES")?;
                let text = self.as_padded_text(value)?;
                let plain = Type::Text { length: None, is_national: false, is_fixed: false };
                if is_utf16 { self.utf16(&text)? } else { self.convert(Value { ty: plain, ..text }, any_bytes)? }
            }
            other => return Err(self.invalid(format!("HASHBYTES does not take {other}"))),
        };
        let hash = self.on_both(name, &[&bytes], Type::Binary { length: Some(length) })?;
        let is_hex = name == "md5" && !self.is_for_sqlite();
        Ok(if is_hex { Value::atom(format!("decode({hash}, 'hex')"), hash.ty) } else { hash })
    }

    fn utf16(&self, text: &Value) -> Result<Value> {
        let ty = Type::Binary { length: None };
        if self.is_for_sqlite() {
            return self.builtin("utf16", &[text], ty);
        }
        if self.is_stored {
            return Err(self.refuse("HASHBYTES of an nvarchar in a view, a default or a constraint"));
        }
        self.repeatable(text)?;
        let code = "ascii(rowmill_character)";
        let units = format!(
            "CASE WHEN {code} < 65536 THEN lpad(to_hex({code}), 4, '0') \
             ELSE to_hex(55232 + {code} / 1024) || to_hex(56320 + {code} % 1024) END"
        );
        let all = format!(
            "array_to_string(ARRAY(SELECT {units} FROM unnest(string_to_array({text}, NULL)) rowmill_character), '')"
        );
        let swapped = format!(r"regexp_replace({all}, '(..)(..)', '\2\1', 'g')");
        Ok(Value::atom(format!("CASE WHEN {text} IS NOT NULL THEN decode({swapped}, 'hex') END"), ty))
    }

    /// Only the checksum of a new GUID can be had, since that is any `int` at random.
    fn checksum(&self, given: &[&Expr]) -> Result<Value> {
        match given {
            [only] if is_call_of(only, "newid") => Ok(match self.is_for_sqlite() {
                true => Value::compound("random() >> 32", Type::Int),
                false => Value::atom("CAST(floor(random() * 4294967296) - 2147483648 AS integer)", Type::Int),
            }),
            _ => Err(self.refuse("a checksum").help(
                "its numbers are SQL Server's own; compare the columns themselves or use HASHBYTES, \
                 and for a constant write the number that SQL Server gives",
            )),
        }
    }
}

/// The expressions that a call is given.
pub(super) fn arguments(list: &FunctionArguments) -> Vec<&Expr> {
    let FunctionArguments::List(list) = list else { return Vec::new() };
    let expr = |argument| {
        if let &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref expr)) = argument { Some(expr) } else { None }
    };
    list.args.iter().filter_map(expr).collect()
}
