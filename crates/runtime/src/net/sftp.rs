//! SFTP, with a server whose key is checked before any password is sent.

use std::io::{self, Read};
use std::path::Path;
use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use ssh2::{
    CheckResult, ErrorCode, HashType, KeyboardInteractivePrompt, KnownHostFileKind, MethodType, OpenFlags, OpenType,
    Prompt,
};

use super::remote::Session;
use super::{Endpoint, Reply};

/// The kinds of host key in OpenSSH's order of preference, each with its signature algorithms.
const KEY_TYPES: [(&str, &str); 5] = [
    ("ssh-ed25519", "ssh-ed25519"),
    ("ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"),
    ("ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"),
    ("ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"),
    ("ssh-rsa", "rsa-sha2-512,rsa-sha2-256,ssh-rsa"),
];
/// How the library says that a folder has no more entries.
const END_OF_FOLDER: ErrorCode = ErrorCode::Session(-16);

struct Sftp(ssh2::Sftp);

pub(super) fn connect(endpoint: &Endpoint) -> Reply<Box<dyn Session>> {
    let (server, mut ssh) = (&endpoint.server, ssh2::Session::new()?);
    if server.user.is_empty() {
        return Err("SFTP needs a user, as in sftp://USER@HOST".into());
    }
    let known = if server.verify && server.host_key.is_none() { known_keys(&ssh, endpoint)? } else { Vec::new() };
    // A server has keys of several kinds, and must be asked for one that is known.
    let mut types = KEY_TYPES;
    types.sort_by_key(|(name, _)| {
        !known.iter().any(|key| key.get(4..).is_some_and(|key| key.starts_with(name.as_bytes())))
    });
    ssh.method_pref(MethodType::HostKey, &types.map(|(_, algorithms)| algorithms).join(","))?;
    ssh.set_timeout(server.timeout.saturating_mul(1000));
    ssh.set_tcp_stream(endpoint.connect()?);
    ssh.handshake()?;
    if server.verify {
        check_key(&ssh, server.host_key.as_deref(), &known)?;
    }
    let password = server.password.expose();
    match &endpoint.key_file {
        Some(key) => {
            ssh.userauth_pubkey_file(&server.user, None, key, Some(password).filter(|text| !text.is_empty()))?
        }
        None if only_prompts(ssh.auth_methods(&server.user)?) => {
            ssh.userauth_keyboard_interactive(&server.user, &mut Password(Some(password)))?
        }
        // A server may let a user in for the asking.
        None if ssh.authenticated() => {}
        None => ssh.userauth_password(&server.user, password)?,
    }
    Ok(Box::new(Sftp(ssh.sftp()?)))
}

/// Whether a server takes a password only as the answer to a prompt, as many do that use PAM.
fn only_prompts(methods: &str) -> bool {
    let offers = |method| methods.split(',').any(|own| own == method);
    offers("keyboard-interactive") && !offers("password")
}

/// Answers the first hidden prompt. A later one asks for something else, such as a code or a new password.
struct Password<'a>(Option<&'a str>);

impl KeyboardInteractivePrompt for Password<'_> {
    fn prompt(&mut self, _user: &str, _instructions: &str, prompts: &[Prompt]) -> Vec<String> {
        prompts.iter().map(|prompt| self.0.take_if(|_| !prompt.echo).unwrap_or_default().to_owned()).collect()
    }
}

/// The keys that the file of known hosts has for the server, less those that it revokes.
fn known_keys(ssh: &ssh2::Session, endpoint: &Endpoint) -> Reply<Vec<Vec<u8>>> {
    let text = match &endpoint.known_hosts {
        Some(file) => fs::read_to_string(file).map_err(|error| format!("{}: {error}", file.display()))?,
        None => {
            env::home_dir().and_then(|home| fs::read_to_string(home.join(".ssh/known_hosts")).ok()).unwrap_or_default()
        }
    };
    let mut hosts = ssh.known_hosts()?;
    for line in text.lines().filter(|line| !line.starts_with('@')) {
        // A line that the library cannot read vouches for no server.
        _ = hosts.read_str(line, KnownHostFileKind::OpenSSH);
    }
    let (server, entries) = (&endpoint.server, hosts.hosts()?);
    let is_revoked = |key: &str| text.lines().any(|line| line.starts_with("@revoked") && line.contains(key));
    let keys =
        entries.iter().filter(|entry| !is_revoked(entry.key())).filter_map(|entry| STANDARD.decode(entry.key()).ok());
    // OpenSSH saves a name in lower case, and the library compares it as it is.
    let names = [server.host.to_ascii_lowercase(), server.host.clone()];
    let is_for = |name: &str, key: &[u8]| matches!(hosts.check_port(name, server.port(), key), CheckResult::Match);
    Ok(keys.filter(|key| names.iter().any(|name| is_for(name, key))).collect())
}

fn check_key(ssh: &ssh2::Session, pinned: Option<&str>, known: &[Vec<u8>]) -> Reply<()> {
    let ((key, _), hash) = ssh.host_key().zip(ssh.host_key_hash(HashType::Sha256)).ok_or("it shows no host key")?;
    let fingerprint = format!("SHA256:{}", STANDARD_NO_PAD.encode(hash));
    if pinned.map(|pinned| pinned.trim_end_matches('=')) == Some(&fingerprint) || known.iter().any(|known| known == key)
    {
        return Ok(());
    }
    let verdict = match pinned.is_some() || !known.is_empty() {
        true => "is not the one expected; ask the server's owner whether it was changed",
        false => "is not known; if the server's owner confirms it, give it as `host_key`",
    };
    Err(format!("its host key {fingerprint} {verdict}").into())
}

impl Session for Sftp {
    fn entries(&mut self, folder: &str, folders: bool, wanted: &dyn Fn(&str) -> bool) -> Reply<Vec<String>> {
        let (mut entries, mut files) = (self.0.opendir(folder)?, Vec::new());
        loop {
            let (name, facts) = match entries.readdir() {
                Err(error) if error.code() == END_OF_FOLDER => return Ok(files),
                entry => entry?,
            };
            let name = name.to_string_lossy().into_owned();
            let is_link = facts.file_type().is_symlink();
            if wanted(&name) && folders == (facts.is_dir() || is_link && self.is_folder(&format!("{folder}/{name}"))?) {
                files.push(name);
            }
        }
    }

    fn whole_path(&mut self, folder: &str) -> Reply<String> {
        Ok(self.0.realpath(folder.as_ref())?.to_string_lossy().into_owned())
    }

    fn is_folder(&mut self, path: &str) -> Reply<bool> {
        match self.0.stat(Path::new(path)) {
            Err(refusal) if matches!(refusal.code(), ErrorCode::SFTP(_)) => Ok(false),
            facts => Ok(facts?.is_dir()),
        }
    }

    fn get(&mut self, path: &str, take: &mut dyn FnMut(&mut dyn Read) -> io::Result<u64>) -> Reply<()> {
        let mut file = self.0.open(path)?;
        take(&mut file)?;
        Ok(file.close()?)
    }

    fn put(&mut self, path: &str, contents: &mut dyn Read) -> Reply<()> {
        let mut file = self.0.open_mode(path, OpenFlags::WRITE | OpenFlags::TRUNCATE, 0o644, OpenType::File)?;
        io::copy(contents, &mut file)?;
        Ok(file.close()?)
    }

    fn rename(&mut self, from: &str, to: &str) -> Reply<()> {
        Ok(self.0.rename(Path::new(from), Path::new(to), None)?)
    }

    fn delete(&mut self, path: &str) -> Reply<()> {
        Ok(self.0.unlink(Path::new(path))?)
    }

    fn create_folder(&mut self, path: &str) -> Reply<()> {
        Ok(self.0.mkdir(Path::new(path), 0o755)?)
    }

    fn remove_folder(&mut self, path: &str) -> Reply<()> {
        Ok(self.0.rmdir(Path::new(path))?)
    }

    fn close(&mut self) -> Reply<()> {
        Ok(self.0.shutdown()?)
    }
}
