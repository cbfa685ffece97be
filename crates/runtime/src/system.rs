//! The system variables.

use std::path::Path;

use rowmill_model::{Executable, Package, Value, Variable};
use rowmill_types::{Column, DataType, Locale, calendar};

fn system(name: &str, value: Column) -> Variable {
    Variable::new(Variable::SYSTEM, name, Value::Scalar(value))
}

pub fn text(name: &str, text: &str) -> Variable {
    system(name, Column::text(text))
}

/// The time now, to the second, as a variable holds it.
pub fn now() -> Column {
    Column::int(DataType::Date, calendar::local_now().div_euclid(calendar::SECOND) * calendar::SECOND)
}

fn guid(guid: uuid::Uuid) -> String {
    format!("{:X}", guid.braced())
}

fn id(executable: &Executable) -> String {
    executable.id.clone().unwrap_or_else(|| guid(uuid::Uuid::nil()))
}

/// Those of a whole run. What the package saved comes first, and so hides the defaults here.
pub fn of_package(package: &Package) -> Vec<Variable> {
    let folder = package.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut variables = package.facts.clone();
    variables.extend([
        text("PackageName", &package.root.name),
        text("PackageID", &id(&package.root)),
        text("PackageFolder", &folder.to_string_lossy()),
        text("ExecutionInstanceGUID", &guid(uuid::Uuid::new_v4())),
        text("VersionGUID", &guid(uuid::Uuid::nil())),
        text("MachineName", &whoami::hostname().unwrap_or_default()),
        text("UserName", &whoami::username().unwrap_or_default()),
        system("StartTime", now()),
        system("CreationDate", Column::zeros(DataType::Date, 1)),
        system("TaskTransactionOption", Column::int(DataType::I4, 1)),
        system("ServerExecutionID", Column::int(DataType::I8, 0)),
    ]);
    variables.extend(
        ["CreationName", "CreatorName", "CreatorComputerName", "VersionComments", "FailedConfigurations"]
            .map(|name| text(name, "")),
    );
    let zero = |data_type| move |name| system(name, Column::int(data_type, 0));
    variables.extend(["VersionMajor", "VersionMinor", "VersionBuild", "CancelEvent"].map(zero(DataType::I4)));
    variables.extend(["InteractiveMode", "OfflineMode", "IgnoreConfigurationsOnLoad"].map(zero(DataType::Bool)));
    variables
}

/// Those of one task or container.
pub fn of_executable(executable: &Executable, parent_id: &str, locale: Locale) -> impl Iterator<Item = Variable> {
    executable.facts.iter().cloned().chain([
        text("TaskName", &executable.name),
        text("TaskID", &id(executable)),
        text("ParentContainerGUID", parent_id),
        system("ContainerStartTime", now()),
        system("LocaleID", Column::int(DataType::I4, locale.id().into())),
    ])
}

/// Whether a property belongs to a package as a whole, rather than to it as a container.
pub fn is_package_property(name: &str) -> bool {
    ["MaxConcurrentExecutables", "SaveCheckpoints", "CheckpointFileName", "CheckpointUsage"]
        .iter()
        .any(|own| own.eq_ignore_ascii_case(name))
}
