//! One execution of a script.

use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::Cancellation;
use rowmill_model::{Script, Value};

use crate::channel::{Channel, Service};
use crate::events::Events;
use crate::variables::{self, Variables};
use crate::wire::{Message, Reader};
use crate::{Surroundings, compile, objects};

/// A script that is loaded in the host, with its variables and its services. Dropping it ends it.
pub struct Session {
    channel: Channel,
    services: Vec<Box<dyn Service + Send>>,
    cancellation: Cancellation,
    has_ended: bool,
}

impl Session {
    /// Compiles a script if need be, and loads it. `name` is that of its task or component.
    pub fn begin(around: Arc<dyn Surroundings>, script: &Script, name: &str) -> Result<Self> {
        let cancellation = around.cancellation();
        let mut channel = around.scripts().channel(&cancellation)?;
        channel.script = Some(script.clone());
        let request = Message::new().int(compile::number(script, &mut channel, &cancellation)?).text(name);
        let request = variables::listed(request.int(around.conventions().locale.id().into()), script, &*around)?;
        let mut services = around.services();
        services.push(Box::new(Variables { around: around.clone(), process: channel.process.clone() }));
        services.push(Box::new(Events(around)));
        let mut session = Self { channel, services, cancellation, has_ended: false };
        session.call("script.begin", request)?;
        Ok(session)
    }

    /// Calls an entry of the host, and answers the script's calls until it returns. A cancellation stops the script.
    pub fn call(&mut self, entry: &str, request: Message) -> Result<Reader> {
        self.call_with(entry, request, &mut ())
    }

    /// The same with a further service, which is asked first.
    pub fn call_with(&mut self, entry: &str, request: Message, service: &mut dyn Service) -> Result<Reader> {
        self.channel.call(entry, request, &mut Chain(service, &mut self.services), &self.cancellation)
    }

    /// Reads from a reply something that a variable could hold.
    pub fn value(&self, reply: &mut Reader) -> Result<Value> {
        objects::receive(reply, &self.channel.process)
    }

    /// Whether it was stopped or has crashed, and so takes no more calls.
    pub fn is_stopped(&self) -> bool {
        self.channel.is_broken()
    }

    /// Ends it, and then its services.
    pub fn end(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_ended, true) || self.channel.is_broken() {
            return Ok(());
        }
        self.call("script.end", Message::new()).map(drop)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // It is dropped without having been ended only after another error.
        let _ = self.finish();
    }
}

struct Chain<'a>(&'a mut dyn Service, &'a mut [Box<dyn Service + Send>]);

impl Service for Chain<'_> {
    fn call(&mut self, name: &str, request: &mut Reader) -> Option<Result<Message>> {
        self.0.call(name, request).or_else(|| self.1.iter_mut().find_map(|service| service.call(name, request)))
    }

    fn wanted(&self) -> Result<()> {
        self.0.wanted()
    }

    fn look_ahead(&mut self) {
        self.0.look_ahead();
    }
}
