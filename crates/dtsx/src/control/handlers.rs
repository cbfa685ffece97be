//! Reads event handlers.

use rowmill_model::{EventHandler, EventKind, Executable};

use super::{executable, sequence};
use crate::connections::Connections;
use crate::obstacle::Read;
use crate::xml::Element;

/// The handlers of `owner`, unless it has switched them off.
pub fn all(owner: Element, connections: &Connections) -> Read<Vec<EventHandler>> {
    if owner.flag("DisableEventHandlers")? {
        return Ok(Vec::new());
    }
    owner.list("EventHandlers", "EventHandler").map(|saved| read(saved, connections)).collect()
}

fn read(saved: Element, connections: &Connections) -> Read<EventHandler> {
    let name = saved.attribute("EventName").or(saved.attribute("CreationName")).unwrap_or_default();
    let known = EventKind::ALL.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let (name, event) = known.ok_or_else(|| saved.flaw(format!("the event `{name}` is never raised")))?;
    let body = executable(saved, "An event handler", sequence(saved, connections), connections);
    Ok(EventHandler { event, body: Executable { name: name.to_owned(), ..body } })
}
