//! A data flow that may need temporary files, and names no folder for them.

use rowmill_model::ComponentKind;

use crate::flow::Flow;
use crate::words::listed;
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a Data Flow Task with a Sort or an Aggregate by groups and no BufferTempStoragePath, or with BLOB columns and
    /// no BLOBTempStoragePath.
    ///
    /// ## Why it matters
    ///
    /// What does not fit in memory goes to the folder in TEMP, which is usually on the system's drive. A large load can
    /// fill that, and stop more than the package.
    ///
    /// ## What to change
    ///
    /// Set the property that the finding names to a folder on a fast disk with room. Join several with `;`.
    ///
    /// ## On Rowmill
    ///
    /// It too falls back on [the system's folder](memory.md#folders), which may be small or itself in memory. The
    /// package need not change: give `--temp-dir` to each run, or set `TMPDIR`.
    "temp-folders", "No folder for temporary files", only_for_ssis: true, Flow(check)
}

fn check(flow: &Flow) -> Vec<Advice> {
    use rowmill_model::components::Operation::{CountDistinct, GroupBy};
    let grows = |kind: &ComponentKind| match kind {
        ComponentKind::Aggregate(own) => {
            own.outputs.iter().flatten().any(|own| matches!(own.operation, GroupBy | CountDistinct))
        }
        _ => matches!(kind, ComponentKind::Sort(_)),
    };
    let blocking = Vec::from_iter(flow.model.components.iter().filter(|own| grows(&own.kind)).map(|own| &*own.name));
    let mut blobs = Vec::new();
    for field in flow.buffers().flat_map(|buffer| &buffer.columns).filter(|field| field.data_type.is_blob()) {
        blobs.extend((!blobs.contains(&&*field.name)).then_some(&*field.name));
    }
    let needs = [
        ("BufferTempStoragePath", &flow.model.buffer_temp_path, "the rows held by", blocking),
        ("BLOBTempStoragePath", &flow.model.blob_temp_path, "the values of", blobs),
    ];
    let unmet = needs
        .into_iter()
        .filter(|(property, path, _, names)| path.is_none() && !names.is_empty() && !flow.computes(&[property]));
    let advice = |(property, _, what, names)| {
        let message = format!(
            "{property} is not set, so {what} {} may spill into the system's temporary folder",
            listed::<&str>(names)
        );
        let on_rowmill = OnRowmill::Applies("it uses the system's folder, unless the run has --temp-dir".into());
        flow.place(Advice::new(&RULE, message, format!("set {property} to a folder on a disk with room"), on_rowmill))
    };
    unmet.map(advice).collect()
}
