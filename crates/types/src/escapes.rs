//! The escapes of Microsoft's XML formats.

/// Undoes escapes such as `_x000D_`, in which packages and workbooks write a UTF-16 unit that XML cannot hold.
pub fn unescape_units(mut escaped: &str) -> String {
    let mut units = Vec::new();
    while let Some((before, after)) = escaped.split_once("_x") {
        units.extend(before.encode_utf16());
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_')).filter(|digits| !digits.starts_with('+'));
        let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        match unit {
            Some(unit) => units.push(unit),
            None => units.extend("_x".encode_utf16()),
        }
        escaped = &after[if unit.is_some() { 5 } else { 0 }..];
    }
    String::from_utf16_lossy(&units) + escaped
}
