//! The key that a cluster's machines share. Temporal gets only what is sealed with it, so it can read no value or
//! message, and whoever has only Temporal cannot make a worker run anything.

use std::io::{self, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::digest::{SHA256, digest};
use ring::rand::{SystemRandom, generate};
use rowmill_diagnostic::{Diagnostic, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::problem;

const VARIABLE: &str = "ROWMILL_CLUSTER_KEY";
const SHORTEST: usize = 32;
/// Temporal refuses a larger payload.
const LARGEST: usize = 2_000_000;

/// It seals with AES-256-GCM.
pub struct Key(LessSafeKey);

impl Key {
    /// That of the variable, or else of a file in the state folder, which is made the first time.
    pub fn find(state_folder: Option<&Path>) -> Result<Self> {
        let text = match (std::env::var(VARIABLE), state_folder) {
            (Ok(text), _) => text,
            (_, Some(folder)) => {
                let file = folder.join("cluster.key");
                let text = if file.exists() { Ok(()) } else { create(&file, folder) }
                    .and_then(|()| std::fs::read_to_string(&file));
                text.map_err(|error| Diagnostic::io("use the key", &file, &error).help(format!("set {VARIABLE}")))?
            }
            (_, None) => String::new(),
        };
        Self::of(text.trim()).ok_or_else(|| {
            problem(format!("the cluster needs a key of at least {SHORTEST} characters"))
                .help(format!("set {VARIABLE} to the output of `openssl rand -base64 32`, the same on every machine"))
        })
    }

    fn of(text: &str) -> Option<Self> {
        let key = UnboundKey::new(&AES_256_GCM, digest(&SHA256, text.as_bytes()).as_ref()).ok()?;
        (text.len() >= SHORTEST).then(|| Self(LessSafeKey::new(key)))
    }

    /// Seals a value for the workflow with this id, and no other.
    pub(crate) fn seal(&self, value: &impl Serialize, id: &str) -> Result<String> {
        let seal = || {
            let mut bytes = zstd::encode_all(&serde_json::to_vec(value).ok()?[..], 1).ok()?;
            let nonce: [u8; NONCE_LEN] = generate(&SystemRandom::new()).ok()?.expose();
            self.0.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(id), &mut bytes).ok()?;
            Some(BASE64_STANDARD.encode([&nonce[..], &bytes].concat()))
        };
        let sealed = seal().ok_or_else(|| Diagnostic::internal("a message to the cluster cannot be sealed"))?;
        if sealed.len() > LARGEST {
            return Err(Diagnostic::error("limit", "a message to the cluster is over 2 MB")
                .help("keep long texts out of variables, or make more slices of fewer files"));
        }
        Ok(sealed)
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, sealed: &str, id: &str) -> Result<T> {
        let open = || {
            let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
            let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            zstd::decode_all(&*self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(id), rest).ok()?)
                .ok()
        };
        let json =
            open().ok_or_else(|| problem(format!("it has another key: give every machine the same {VARIABLE}")))?;
        serde_json::from_slice(&json).map_err(|_| problem("it is another build of Rowmill"))
    }
}

/// Makes a file that only its owner may read. Of several processes that do so at once, the first wins.
fn create(file: &Path, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let bytes: [u8; 32] =
        generate(&SystemRandom::new()).map_err(|_| io::Error::other("there is no randomness"))?.expose();
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(new, "{}", BASE64_STANDARD.encode(bytes))?;
    new.persist_noclobber(file).map(drop).or_else(|error| if file.exists() { Ok(()) } else { Err(error.error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_key_opens_a_value_and_only_for_its_workflow() {
        let [one, other] = ["a", "b"].map(|letter| Key::of(&letter.repeat(SHORTEST)).expect("it is long enough"));
        let sealed = one.seal(&"Zoë", "first").expect("it is small");
        assert_eq!(one.open::<String>(&sealed, "first").expect("it is the same"), "Zoë");
        assert!(one.open::<String>(&sealed, "second").is_err() && other.open::<String>(&sealed, "first").is_err());
        assert!(Key::of("short").is_none());
    }
}
