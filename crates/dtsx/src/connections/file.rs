//! Reads a File connection.

use rowmill_model::ConnectionKind;
use rowmill_model::connections::File;

use crate::obstacle::Read;
use crate::xml::Element;

pub fn read(settings: Element) -> Read<ConnectionKind> {
    let mut file = File::default();
    settings.apply(&["ConnectionString", "FileUsageType"], &mut file)?;
    Ok(ConnectionKind::File(file))
}
