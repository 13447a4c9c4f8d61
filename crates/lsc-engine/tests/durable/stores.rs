//! Which store a test uses.

use std::process::Command;

/// `None` stands for SQLite.
pub fn chosen() -> Option<String> {
    std::env::var("LSC_TEST_STORE").ok().map(|store| {
        assert_eq!(store, "postgres");
        postgres()
    })
}

/// The address of a new, empty schema.
pub fn postgres() -> String {
    let (server, schema) = (service("LSC_TEST_POSTGRES"), format!("test_{}", fastrand::u64(..)));
    sql(&server, &format!("CREATE SCHEMA {schema}"));
    format!("{server}?options=-csearch_path%3D{schema}")
}

pub fn service(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: run this test through .ci/services"))
}

pub fn sql(address: &str, statement: &str) -> String {
    let output = Command::new("psql").args([address, "--no-psqlrc", "-Atc", statement]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// A new user of the database, whose connections can be told from those of other tests.
pub struct Role {
    pub name: String,
    pub address: String,
}

impl Role {
    pub fn new(address: &str, rights: &str) -> Self {
        let name = format!("worker_{}", fastrand::u64(..));
        sql(address, &format!("CREATE ROLE {name} {rights} LOGIN PASSWORD 'a-password-for-tests'"));
        Self { address: address.replacen("lsc:", &format!("{name}:"), 1), name }
    }

    /// Gives how many it had.
    pub fn end_connections(&self) -> u32 {
        let end = "SELECT COUNT(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity";
        sql(&service("LSC_TEST_POSTGRES"), &format!("{end} WHERE usename = '{}'", self.name)).parse().unwrap()
    }
}
