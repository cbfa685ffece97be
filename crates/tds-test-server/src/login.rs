//! PRELOGIN, the TLS handshake, and LOGIN7.

use crate::channel::{Channel, Input, Output, from_utf16, little_endian, utf16};
use crate::reply::{Change, Reply};
use crate::wire::COLLATION;
use crate::{ACCESS_TOKEN, DATABASE, Encryption, PASSWORD, Result, Shared, Stop, USER};

/// The values of PRELOGIN's encryption option.
const OFF: u8 = 0;
const ON: u8 = 1;
const UNSUPPORTED: u8 = 2;
const REQUIRED: u8 = 3;
const FEDERATED_LOGIN: usize = 2;

/// Lets a client in, or tells it why not.
pub fn admit(channel: &mut Channel, shared: &Shared) -> Result<()> {
    let encrypts_only_login = negotiate(channel, shared)?;
    let login = channel.receive()?.2.rest()?.to_vec();
    if encrypts_only_login {
        channel.end_tls();
    }
    let number = |at: usize, width: usize| login.get(at..at + width).map_or(0, little_endian) as usize;
    let field = |at: usize| login.get(number(at, 2)..number(at, 2) + 2 * number(at + 2, 2)).unwrap_or_default();
    let password: Vec<u8> = field(44).iter().map(|byte| (byte ^ 0xA5).rotate_left(4)).collect();
    let (user, database) = (from_utf16(field(40)), from_utf16(field(68)));
    let (is_integrated, has_features) = (number(25, 1) & 0x80 != 0, number(27, 1) & 0x10 != 0);
    let features = login.get(number(number(56, 2), 4)..).filter(|_| has_features);
    let token = features.map(token).transpose()?.flatten();

    let mut reply = Reply::default();
    let failed = format!("Login failed for user '{user}'.");
    if is_integrated {
        reply.error(18452, "Login failed. The login is from an untrusted domain.");
    } else if token.as_ref().map_or(user != USER || password != utf16(PASSWORD), |token| token != ACCESS_TOKEN) {
        reply.error(18456, &failed);
    } else if !database.is_empty() && !database.eq_ignore_ascii_case(DATABASE) {
        reply.error(4060, &format!("Cannot open database \"{database}\" requested by the login. The login failed."));
        reply.error(18456, &failed);
    } else {
        let size = number(8, 4).clamp(512, 32_767);
        reply.change(Change::Database, Vec::new().text(1, DATABASE).text(1, "master"));
        reply.change(Change::Collation, Vec::new().counted(1, &COLLATION).counted(1, &[]));
        let version = (number(4, 4) as u32).to_be_bytes();
        let accepted = [&[1], &version[..], Vec::new().text(1, "Microsoft SQL Server"), &[16, 0, 3, 232]].concat();
        reply.token(0xAD).counted(2, &accepted);
        reply.change(Change::PacketSize, Vec::new().text(1, &size.to_string()).text(1, "4096"));
        if token.is_some() {
            reply.token(0xAE).number(1, FEDERATED_LOGIN).counted(4, &[]).number(1, 0xFF);
        }
        shared.state.lock().record.logins.push(channel.is_encrypted());
        channel.send(&reply.finish(), true)?;
        channel.packet_size = size;
        return Ok(());
    }
    channel.send(&reply.finish(), true)?;
    Err(Stop::Disconnect)
}

/// Answers PRELOGIN and starts TLS. It says whether that is for the login alone.
fn negotiate(channel: &mut Channel, shared: &Shared) -> Result<bool> {
    if channel.opens_with_tls()? {
        channel.start_tls(&shared.tls, false)?;
    }
    let request = channel.receive()?.2.rest()?.to_vec();
    let options = request.as_chunks::<5>().0.iter().take_while(|option| option[0] != 0xFF);
    let find = |number| options.clone().find(|option| option[0] == number);
    let at = find(1).map(|option| u16::from_be_bytes([option[1], option[2]]));
    let asked = at.and_then(|at| request.get(usize::from(at)).copied()).unwrap_or(UNSUPPORTED);
    let answer = match (shared.encryption, asked) {
        _ if channel.is_encrypted() => UNSUPPORTED,
        (Encryption::Unavailable, _) | (Encryption::Offered, UNSUPPORTED) => UNSUPPORTED,
        (Encryption::Offered, OFF) => OFF,
        (_, ON | REQUIRED) => ON,
        _ => REQUIRED,
    };
    // The version, encryption, the instance, the thread, MARS, and whether tokens are taken.
    let options: [(u8, &[u8]); 6] =
        [(0, &[16, 0, 3, 232, 0, 0]), (1, &[answer]), (2, &[0]), (3, &[]), (4, &[0]), (6, &[1])];
    // Microsoft's drivers give up on an answer to what they did not ask.
    let options = Vec::from_iter(options.into_iter().filter(|option| find(option.0).is_some()));
    let (mut head, mut values) = (Vec::new(), Vec::new());
    for &(option, value) in &options {
        head.extend([option, 0, (options.len() * 5 + 1 + values.len()) as u8, 0, value.len() as u8]);
        values.extend(value);
    }
    channel.send(head.bytes(&[0xFF]).bytes(&values), true)?;
    if answer != UNSUPPORTED {
        channel.start_tls(&shared.tls, true)?;
    }
    Ok(answer == OFF)
}

/// The access token among a login's features.
fn token(features: &[u8]) -> Result<Option<String>> {
    let mut input = Input::of(features);
    loop {
        match input.number(1)? {
            0xFF => return Ok(None),
            FEDERATED_LOGIN => {
                input.take(5)?;
                let length = input.number(4)?;
                return Ok(Some(from_utf16(input.take(length)?)));
            }
            _ => {
                let length = input.number(4)?;
                input.take(length)?;
            }
        }
    }
}
