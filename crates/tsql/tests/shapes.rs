//! Only a statement whose rows cannot affect each other is taken for keyed.

use rowmill_tsql::Dialect::{PostgreSql, SqlServer};
use rowmill_tsql::{Dialect, Role, Shape, Sql};

fn shape(text: &str, dialect: Dialect) -> Shape {
    let mut sql = Sql::default();
    for (at, piece) in text.split('?').enumerate() {
        if at > 0 {
            sql.parameter(at - 1);
        }
        sql.push(piece);
    }
    Shape::of(&sql, dialect)
}

fn joined(text: &str, dialect: Dialect) -> String {
    let Shape::Keyed(keyed) = shape(text, dialect) else { panic!("{text} is not keyed") };
    keyed.joined("s", |at| format!("p{at}"))
}

#[test]
fn a_keyed_statement_is_joined_to_its_parameters() {
    assert_eq!(
        joined("UPDATE [dbo].[D] SET [End] = ?, Seen = GETDATE() WHERE ([Id] = ?) AND [End] IS NULL; -- x", SqlServer),
        "UPDATE [dbo].[D] SET [End] = s.p0, Seen = GETDATE() FROM s WHERE ([Id] = s.p1) AND [End] IS NULL"
    );
    assert_eq!(joined("delete t where ? = a and b=?", SqlServer), "delete t FROM s where s.p0 = a and b=s.p1");
    assert_eq!(
        joined("delete from t where a = ? and (b = 1 or c in (2, 3))", PostgreSql),
        "delete from t USING s where a = s.p0 and (b = 1 or c in (2, 3))"
    );
}

#[test]
fn each_marker_has_a_role_and_a_column() {
    let text = r#"update Stock set N = n - ?, "Note" = ?, m = m + 1 where stock.ID = ?"#;
    let Shape::Keyed(keyed) = shape(text, PostgreSql) else { panic!() };
    assert_eq!((keyed.table.to_string(), keyed.set.join(" ")), ("stock".into(), "n Note m".into()));
    let uses: Vec<_> = keyed.uses.iter().map(|one| (one.parameter, one.column.as_str(), one.role)).collect();
    assert_eq!(uses, [(0, "n", Role::Step), (1, "Note", Role::Value), (2, "id", Role::Key)]);
}

#[test]
fn whatever_may_reach_other_rows_is_not_keyed() {
    for text in [
        "update t set a = ?",
        "update t set a = ? where b = 1",
        "update t set a = ? where k = ? or b = 1",
        "update t set a = ? where b = 1 or c = 2 and k = ?",
        "update t set a = ? where not k = ?",
        "update t set a = ? where k >= ?",
        "update t set a = ? where k = ? + 1",
        "update t set a = ? where b between 1 and k = ?",
        "update t set a = b + ? where k = ?",
        "update t set a += ? where k = ?",
        "update t set a = (select max(a) from t) where k = ?",
        "update t set a = dbo.f(a) where k = ?",
        "update t set a = next value for s where k = ?",
        "update t set a = default where k = ?",
        "update t set a = @@rowcount where k = ?",
        "update t set a = u.a from u where k = ?",
        "update top (1) t set a = ? where k = ?",
        "update t set a = ? where k = ? and exists (select 1 from t)",
        "update t set a = 1 output inserted.a into log where k = ?",
        "update t set a = ? where k = ? delete from u",
        "delete from t where k = ? and b = 1 option (maxdop 1)",
        "insert into t values (?)",
    ] {
        assert!(matches!(shape(text, SqlServer), Shape::Plain), "{text}");
    }
    for text in ["exec p ?", "p ?, ?", "insert into t exec p ?", "if 1 = 1 delete from t where k = ?"] {
        assert!(matches!(shape(text, SqlServer), Shape::Call), "{text}");
    }
}
