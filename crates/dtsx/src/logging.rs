//! Reads log providers, and the logging options of each executable.

use rowmill_model::{LogProvider, Logging, PropertyValue};

use crate::control::property_expressions;
use crate::obstacle::Read;
use crate::xml::Element;

/// The providers of a package.
pub fn providers(package: Element) -> Vec<LogProvider> {
    let provider = |element: Element| LogProvider {
        name: element.name().to_owned(),
        place: Some(element.place()),
        format: LogProvider::format_of(element.attribute("CreationName").unwrap_or("an unknown place")),
        target: element.setting("ConfigString").unwrap_or_default().to_owned(),
        may_be_path: false,
        expressions: property_expressions(element),
    };
    package.list("LogProviders", "LogProvider").map(provider).collect()
}

/// What an executable logs.
pub fn options(executable: Element) -> Read<Logging> {
    const INCLUSION: u32 = 0;
    let mut logging = Logging::default();
    let Some(options) = executable.child("LoggingOptions") else { return Ok(logging) };
    options.parsed("LoggingMode", |mode| logging.set_mode(mode))?;
    // The number of events, and then the length and the name of each.
    let listed = options.setting("EventFilter").unwrap_or_default().split(',').skip(2).step_by(2);
    let listed = listed.map(|name| name.trim().to_owned()).collect();
    match options.number("FilterKind")? {
        Some(INCLUSION) => logging.events = Some(listed),
        _ => logging.excluded = listed,
    }
    for filter in options.children("Property") {
        let off = filter.children("Property").filter(|column| PropertyValue(column.text()).boolean() == Ok(false));
        let event = filter.attribute("EventName").unwrap_or_default();
        logging.omitted.extend(off.map(|column| (event.to_owned(), column.name().to_owned())));
    }
    // A selection outlives the provider that it names.
    for selected in options.list("SelectedLogProviders", "SelectedLogProvider") {
        let id = selected.attribute("InstanceID").unwrap_or_default();
        let mut providers = executable.ancestors().flat_map(|owner| owner.list("LogProviders", "LogProvider"));
        let provider = providers.find(|provider| provider.id().is_some_and(|own| own.eq_ignore_ascii_case(id)));
        logging.providers.extend(provider.map(|provider| selected.reference(provider.name())));
    }
    Ok(logging)
}
