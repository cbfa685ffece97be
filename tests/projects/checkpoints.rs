//! The checkpoints that a .dtsx asks for.

use super::*;

/// Copies `V` to `Kept`, and then shows `Kept` and `V` in an error unless `V` is "go".
fn saved(id: &str) -> String {
    format!(
        r#"<Executable ObjectName="P" DTSID="{id}" EnableConfig="True"
          SaveCheckpoints="True" CheckpointUsage="1" CheckpointFileName="state">
        <Configurations><Configuration ObjectName="C" ConfigurationType="2" ConfigurationString="ETL_V"
          ConfigurationVariable="\Package.Variables[V].Value"/></Configurations>
        <Variables><Variable ObjectName="V"/><Variable ObjectName="Kept"/>
          <Variable ObjectName="N"><VariableValue DataType="3">0</VariableValue></Variable></Variables>
        <Executables><Executable ObjectName="Keep" CreationName="Microsoft.ExpressionTask">
          <ObjectData><ExpressionTask Expression="@Kept = @V"/></ObjectData></Executable>{}</Executables>
        <PrecedenceConstraints><PrecedenceConstraint From="Keep" To="Test"/></PrecedenceConstraints></Executable>"#,
        assignment(r#"@V == "go" ? 0 : (DT_I4)(@Kept + " then " + @V)"#)
    )
}

#[test]
fn a_checkpoint_keeps_variables_belongs_to_one_package_and_goes_with_success() {
    let folder = Folder::of(&[("P.dtsx", &saved("{A}")), ("Other.dtsx", &saved("{B}"))]);
    folder.expect_with(("ETL_V", "one"), "dtexec /F P.dtsx", 1, &["one then one"]);
    folder.expect_with(("ETL_V", "two"), "dtexec /F P.dtsx", 1, &["one then two"]);
    folder.expect_with(("ETL_V", "go"), "dtexec /F Other.dtsx", 1, &["of another package, {A}"]);
    folder.expect_with(("ETL_V", "three"), "dtexec /F P.dtsx /RESTART deny", 1, &["three then three"]);
    folder.expect_with(("ETL_V", "go"), "dtexec /F P.dtsx /RESTART", 0, &[]);
    assert!(!folder.0.path().join("state").exists());
}
