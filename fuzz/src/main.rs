//! One fuzzer for all the parsers, of which `ROWMILL_FUZZ` names one.
//!
//! It works in the current folder. A panic does not end it: the shortest input that causes each is kept in `finds`.
//! A stack overflow, a hang or runaway memory does, and libFuzzer saves the input.

#![no_main]

mod mutate;
mod targets;

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

/// The processor time after which an input counts as a hang. libFuzzer's own limit is on wall time, which load upsets.
const HANG_SECONDS: libc::time_t = 10;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match env::var("ROWMILL_FUZZ").as_deref() {
    Ok("flat") => targets::flat::run,
    Ok("expr") => targets::expr::run,
    Ok("dtsx") => targets::package::dtsx,
    Ok("yaml") => targets::package::yaml,
    Ok("tsql") => targets::tsql::run,
    Ok("raw") => targets::raw::run,
    _ => panic!("ROWMILL_FUZZ must be flat, expr, dtsx, yaml, tsql or raw"),
});

static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());
/// The length of the shortest input for each place that has panicked.
static SHORTEST: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

fn start() {
    LazyLock::force(&TARGET);
    fs::create_dir_all(targets::FOLDER).expect("the folder for inputs can be made");
    rowmill_model::fence::raise(targets::FOLDER.as_ref()).expect("the folder is there");
    panic::set_hook(Box::new(keep_find));
    extern "C" fn hang(_signal: libc::c_int) {
        std::process::abort()
    }
    // SAFETY: the handler only aborts, which a signal handler may do.
    unsafe { libc::signal(libc::SIGPROF, hang as extern "C" fn(_) as libc::sighandler_t) };
}

fn keep_find(panic: &panic::PanicHookInfo) {
    let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line())).unwrap_or_default();
    let name = place.rsplit("crates/").next().unwrap_or_default().replace('/', "-");
    let (input, mut shortest) = (INPUT.lock().expect("no holder panics"), SHORTEST.lock().expect("no holder panics"));
    if shortest.get(&name).is_none_or(|&len| input.len() < len) {
        eprintln!("{panic}");
        fs::write(format!("finds/{name}"), &*input).expect("a find can be saved");
        shortest.insert(name, input.len());
    }
}

fn run(input: &[u8]) {
    input.clone_into(&mut INPUT.lock().expect("no holder panics"));
    let seconds = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    let timer = libc::itimerval { it_interval: seconds(0), it_value: seconds(HANG_SECONDS) };
    // SAFETY: the timer outlives the call, and the old one may be left unread.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
    // The hook has kept it.
    _ = panic::catch_unwind(|| TARGET(input));
}

fuzz_target!(init: start(), |input: &[u8]| run(input));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    match mutate::words(&data[..size], seed).filter(|changed| changed.len() <= most) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(data, size, most),
    }
});
