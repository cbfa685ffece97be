//! Reads Microsoft's package formats into the model.
//!
//! Only a file that is not a readable package fails to load. A part that Rowmill lacks, or that is saved with a flaw,
//! becomes an `Unsupported` node with its name and place, since it may be disabled. Each family of parts (tasks,
//! connections, components) has one table of classes, where a new kind takes one line and names its reader.

mod class;
mod connections;
mod control;
mod data_type;
mod flow;
mod obstacle;
mod package;
mod project;
mod variable;
mod xml;

use std::path::Path;

use rowmill_model::Loaded;

/// Loads a .dtsx of format 6 or 8 (SQL Server 2012 and later) from the `bytes` of `file`. If the package uses project
/// parameters or project connections, they are read from `Project.params` and the `.conmgr` files beside it.
pub fn load(file: &Path, bytes: Vec<u8>) -> Loaded {
    let mut diagnostics = Vec::new();
    let package = xml::read(file, bytes, |root| package::read(file, root, &mut diagnostics));
    let package = package.map_err(|problem| diagnostics.push(problem)).ok();
    Loaded { package, diagnostics }
}
