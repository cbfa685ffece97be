//! Holds the server to a client that is not ours: Microsoft's ODBC driver, in the Python package `mssql-python`.
//!
//! That driver needs the system's libltdl and Kerberos libraries.

use std::path::Path;
use std::process::Command;

use rowmill_tds_test_server::{DATABASE, Encryption, PASSWORD, TestServer, USER};

#[test]
fn microsofts_odbc_driver_takes_it_for_sql_server() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (encryption, encrypt, is_encrypted) in
        [(Encryption::Offered, "no", false), (Encryption::Offered, "yes", true), (Encryption::Forced, "no", true)]
    {
        let server = TestServer::with(encryption).expect("a free port");
        let login = format!("Server=127.0.0.1,{};Database={DATABASE};UID={USER};PWD={PASSWORD}", server.port());
        let mut client = Command::new(root.join("../../target/venv/bin/python"));
        client.arg(root.join("tests/client.py")).arg(format!("{login};Encrypt={encrypt};TrustServerCertificate=yes"));
        let ended = client.output().expect("scripts/test has installed the client");
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        assert_eq!(server.record().logins, [is_encrypted]);
    }
}
