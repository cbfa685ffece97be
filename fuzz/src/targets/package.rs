//! Loads a package and writes it as YAML, which reads it back.

use std::path::Path;

use rowmill_model::Loaded;

use super::{FOLDER, show};

pub fn dtsx(input: &[u8]) {
    convert(rowmill_dtsx::load(&Path::new(FOLDER).join("In.dtsx"), input.to_vec()));
}

pub fn yaml(input: &[u8]) {
    let file = Path::new(FOLDER).join("in.yaml");
    if input.starts_with(b"rowmill") {
        return convert(rowmill_text::load(&file, input.to_vec()));
    }
    rowmill_text::load_environment(&file, input.to_vec()).err().iter().flatten().take(3).for_each(show);
    rowmill_text::load_tests(&file, input.to_vec()).err().iter().flatten().take(3).for_each(show);
}

fn convert(Loaded { package, diagnostics }: Loaded) {
    diagnostics.iter().take(3).for_each(show);
    if let Some(package) = package.filter(|_| !diagnostics.iter().any(|problem| problem.is_error())) {
        let written = rowmill_text::write(&package, Some("side"));
        written.problems.iter().take(3).for_each(show);
        written.tree.emit();
    }
}
