//! Keeps the parts of a page out of its document until they are opened.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use maud::{Markup, PreEscaped, html};

/// A browser makes nodes even of what is in a template, which takes seconds for a large estate. So with more bytes than
/// this, the parts are compressed. A smaller page stays text that can be searched.
const MOST_PLAIN_BYTES: usize = 2 << 20;

/// How many bytes of parts are compressed together, at the least. Neighbours have much in common, and one part alone is
/// too short to gain by that.
const BUNDLE_BYTES: usize = 256 << 10;

/// A template for each part, which has a name for the fragment, the screen that it is under, and its content. If they
/// are large, several are packed into one template that has all their names.
pub fn templates(parts: Vec<(String, &str, Markup)>) -> Markup {
    let is_large = parts.iter().map(|part| part.2.0.len()).sum::<usize>() > MOST_PLAIN_BYTES;
    let mut parts = parts.into_iter().peekable();
    let mut all = String::new();
    while parts.peek().is_some() {
        let (mut names, mut bundle) = (Vec::new(), String::new());
        while let Some((name, under, content)) = parts.next_if(|_| bundle.len() < BUNDLE_BYTES) {
            bundle += &html! { template data-part=(name) data-under=(under) { (content) } }.0;
            names.push(name);
        }
        all += &match is_large.then(|| packed(&bundle)).flatten() {
            Some(packed) => html! { template data-part=(names.join(" ")) data-packed { (packed) } }.0,
            None => bundle,
        };
    }
    PreEscaped(all)
}

fn packed(content: &str) -> Option<String> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(content.as_bytes()).ok()?;
    Some(BASE64_STANDARD.encode(encoder.finish().ok()?))
}
