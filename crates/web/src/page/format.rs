//! Counts, times and sizes as people read them, on a page and in a terminal.

use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use rowmill_diagnostic::words::{count, counted, size};

/// A length of time, as in `0.4 ms`, `2.50 s` and `1 h 05 min`.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..60.0 => format!("{seconds:.2} s"),
        _ if whole < 3600 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", whole / 3600, whole / 60 % 60),
    }
}

/// A part of a whole, from 0 to 1, as a percentage that is 0 or 100 only if it is exactly so.
pub fn percent(part: f64) -> String {
    match part * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent if percent > 99.0 && percent < 100.0 => ">99%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

/// An instant in this machine's time zone, which is named.
pub fn moment(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

/// The names of a task's containers and its own.
pub fn trail(names: &[String]) -> String {
    names.join(" › ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_the_unit_that_suits_it() {
        let written = [0.0004, 0.25, 2.5, 119.7, 3599.6, 3900.0].map(duration);
        assert_eq!(written, ["0.4 ms", "250 ms", "2.50 s", "2 min 00 s", "1 h 00 min", "1 h 05 min"]);
    }

    #[test]
    fn a_small_part_is_not_rounded_away() {
        assert_eq!([0.0, 0.001, 0.5, 0.999, 1.0].map(percent), ["0%", "<1%", "50%", ">99%", "100%"]);
    }
}
