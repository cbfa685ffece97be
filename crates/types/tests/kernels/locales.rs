//! Locales against the defaults of Windows.

use rowmill_types::DataType::*;
use rowmill_types::{Cast, Locale, Printer};

use crate::support::*;

#[test]
fn common_locales_spell_as_windows_does() {
    for (id, name, number, date) in [
        (1033, "en-US", "1,234.5", "3/4/2026 5:06:07 PM"),
        (2057, "en-GB", "1,234.5", "04/03/2026 17:06:07"),
        (16393, "en-IN", "1,234.5", "04-03-2026 17:06:07"),
        (3081, "en-AU", "1,234.5", "4/03/2026 5:06:07 PM"),
        (5129, "en-NZ", "1,234.5", "4/03/2026 5:06:07 PM"),
        (6153, "en-IE", "1,234.5", "04/03/2026 17:06:07"),
        (4105, "en-CA", "1,234.5", "2026-03-04 5:06:07 PM"),
        (9225, "en-029", "1,234.5", "04/03/2026 17:06:07"),
        (7177, "en-ZA", "1 234,5", "2026/03/04 17:06:07"),
        (1031, "de-DE", "1.234,5", "04.03.2026 17:06:07"),
        (2055, "de-CH", "1’234.5", "04.03.2026 17:06:07"),
        (1036, "fr-FR", "1 234,5", "04/03/2026 17:06:07"),
        (1040, "it-IT", "1.234,5", "04/03/2026 17:06:07"),
        (1043, "nl-NL", "1.234,5", "4-3-2026 17:06:07"),
        (1046, "pt-BR", "1.234,5", "04/03/2026 17:06:07"),
        (1049, "ru-RU", "1 234,5", "04.03.2026 17:06:07"),
        (1060, "sl-SI", "1.234,5", "4. 03. 2026 17:06:07"),
        (3082, "es-ES", "1.234,5", "04/03/2026 17:06:07"),
        (17418, "es-SV", "1,234.5", "4/3/2026 17:06:07"),
        (8202, "es-VE", "1.234,5", "4/3/2026 17:06:07"),
        (21514, "es-US", "1,234.5", "3/4/2026 5:06:07 PM"),
        (1041, "ja-JP", "1,234.5", "2026/03/04 17:06:07"),
        (1055, "tr-TR", "1.234,5", "4.03.2026 17:06:07"),
        (3073, "ar-EG", "1,234.5", "04/03/2026 17:06:07"),
        (1038, "hu-HU", "1 234,5", "2026. 03. 04. 17:06:07"),
    ] {
        let (locale, conventions) = (Locale::from_id(id).unwrap(), ssis_in(name));
        assert_eq!((locale.name(), conventions.locale.id()), (name, id));
        reads(Cast::new(R8, conventions), &[(number, "1234.5")]);
        assert_eq!(Printer::new(conventions).string(&value("2026-03-04 17:06:07", Date), 0).unwrap(), date);
    }
}

#[test]
fn every_windows_locale_loads_and_reads_what_it_prints() {
    let mut count = 0;
    for id in 1..=0xffff {
        let Ok(locale) = Locale::from_id(id) else {
            // Only the pseudo-locales, which are for testing translations, are refused.
            assert!(<&lcid::LanguageId>::try_from(id).ok().is_none_or(|known| known.name.starts_with("qps")), "{id}");
            continue;
        };
        count += 1;
        assert_eq!(Locale::from_name(locale.name()), Ok(locale));
        let conventions = SSIS.in_locale(Some(locale));
        for (text, to) in [("2026-03-04 05:06:07", Date), ("0001-12-31 00:00:00", Date), ("-1234.5", R8)] {
            let printed = Printer::new(conventions).string(&value(text, to), 0).unwrap();
            reads(Cast::new(to, conventions), &[(&printed, text)]);
        }
    }
    assert!(count > 420, "{count}");
}

#[test]
fn names_and_special_ids() {
    for id in [127, 0x400, 0x800, 0x1000, 0x2000] {
        assert_eq!(Locale::from_id(id), Ok(Locale::EN_US));
    }
    assert_eq!(Locale::from_id(0x1_0407).unwrap().name(), "de-DE");
    for (written, name) in [("DE_de", "de-DE"), ("de", "de"), ("sr-latn-rs", "sr-Latn-RS"), ("1036", "fr-FR")] {
        assert_eq!(Locale::from_name(written).unwrap().name(), name);
    }
    // How English is written in Germany is not known, and a guess could garble numbers.
    for unknown in ["", "en-DE", "xx-XX", "é", "9999"] {
        assert!(Locale::from_name(unknown).is_err(), "{unknown}");
    }
}

#[test]
fn months_are_named_in_the_language() {
    for (name, texts) in [
        ("de-AT", ["14. März 2026", "14. MÄR 2026"]),
        ("fr-SN", ["14 mars 2026", "14-Mar-26"]),
        ("ru-RU", ["14 марта 2026", "14 Март 2026"]),
        ("es-SV", ["14 marzo 2026", "14-mar.-2026"]),
        ("fi-FI", ["14. maaliskuuta 2026", "14 Mar 2026"]),
    ] {
        reads(Cast::new(DbDate, ssis_in(name)), &texts.map(|text| (text, "2026-03-14")));
    }
    reads(Cast::new(DbDate, ssis_in("cs-CZ")), &[("1. červen 2026", "2026-06-01"), ("1. července 2026", "2026-07-01")]);
    reads(Cast::new(DbDate, ssis_in("fr-FR")), &[("1 juil. 2026", "2026-07-01"), ("1 jui 2026", "!conversion")]);
}
