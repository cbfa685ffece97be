//! The file of a project: the parameters and connections that its packages share.

use std::fs::File;
use std::io::Read;

use rowmill_diagnostic::Diagnostic;
use rowmill_model::Variable;
use rowmill_model::fence::admit;

use crate::connections::Connections;
use crate::variables;
use crate::yaml::{Document, MOST_BYTES, Node};

/// Reads the file that is named at `path`. Gives its parameters, and adds its connections to the package's own.
pub fn read(path: Node, connections: &mut Connections) -> Option<Vec<Variable>> {
    let file = path.folder().join(crate::file::path(path)?);
    let bytes = admit(&file).and_then(|file| {
        // One byte too many is enough for it to be refused.
        let (mut bytes, most) = (Vec::new(), MOST_BYTES as u64 + 1);
        let read = File::open(file).and_then(|file| file.take(most).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| Diagnostic::io("read", file, &error))
    });
    let refuse = |problem: Diagnostic| path.refuse(&problem.message, "give its path from this file's folder");
    let document =
        Document::parse(&file, bytes.map_or_else(refuse, Some)?).map_err(|problem| path.report(problem)).ok()?;
    let mut fields = document.root().fields("a project");
    fields.description();
    let parameters = variables::parameters(&mut fields, Variable::PROJECT, connections.is_like_ssis);
    connections.add_shared(fields.get("connections"));
    drop(fields);
    document.into_problems().into_iter().for_each(|problem| path.report(problem));
    Some(parameters)
}
