//! JSON and JSON Lines.

mod read;
mod write;

pub use read::bind as bind_source;
pub use write::bind as bind_destination;

/// The bytes that JSON allows between its tokens.
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

/// Where in a row or a value a fault lies, as its reader would count.
fn position(text: &[u8], index: usize) -> String {
    let before = &text[..index.min(text.len())];
    let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    let character = 1 + before[start..].iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
    match memchr::memchr_iter(b'\n', before).count() {
        0 => format!("its character {character}"),
        lines => format!("its line {}, character {character}", lines + 1),
    }
}

/// Why jiter refused some text.
fn cause(error: &jiter::JiterError) -> String {
    let cause = error.error_type.to_string().replace("EOF while parsing", "it ends inside");
    cause.replace("recursion limit exceeded", "values are nested over 200 deep")
}
