//! Users, with their roles, passwords and tokens. They are in the run store, so every server knows the same ones.

mod attempts;
mod credentials;
mod passwords;

use lsc_runs::{AuditKind, AuditRecord, Row, Runs, RunsError, StoreError, Transaction, cells};
use lsc_vm::Data;
use serde::{Deserialize, Serialize};

pub use self::credentials::Token;
pub(crate) use self::credentials::{Kind, SESSION_HOURS, fingerprint, random_secret};

/// What `by=` and the audit mean something else by.
const RESERVED_ROLES: [&str; 2] = ["admin", "runner"];
const RESERVED_NAMES: [&str; 2] = ["fixtures", "nobody"];

#[derive(Clone, Debug)]
pub struct People {
    runs: Runs,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    pub email: Option<String>,
    pub admin: bool,
    pub roles: Vec<String>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum PeopleError {
    #[error(
        "{0:?} cannot be a user's name: use up to 64 small letters, digits and . _ - @, and neither fixtures nor nobody"
    )]
    Name(String),
    #[error("{0:?} cannot be a role: use the name that scripts give in by=")]
    #[diagnostic(help("An admin is made with --admin."))]
    Role(String),
    #[error("{0:?} is not an email address")]
    Email(String),
    #[error("a password has from {} to {} characters", passwords::LENGTHS.start(), passwords::LENGTHS.end())]
    PasswordLength,
    #[error("there is already a user {0}")]
    Exists(String),
    #[error("there is no user {0}")]
    #[diagnostic(help("`lsc users list` lists them."))]
    NoUser(String),
    #[error("{user} has no token {id}")]
    NoToken { user: String, id: String },
    #[error("the name or the password is wrong")]
    WrongPassword,
    #[error("there have been too many wrong passwords; try again in {} minutes", attempts::WINDOW_MINUTES)]
    TooManyAttempts,
    #[error("cannot make a secret: {0}")]
    Secret(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Runs(#[from] RunsError),
}

impl People {
    pub fn new(runs: Runs) -> Self {
        Self { runs }
    }

    pub fn list(&self) -> Result<Vec<Person>, PeopleError> {
        let select = "SELECT person FROM users ORDER BY name";
        Ok(self.runs.read(|sql| sql.query(select, &[])?.iter_mut().map(Row::take_json).collect())?)
    }

    pub fn find(&self, name: &str) -> Result<Option<Person>, PeopleError> {
        Ok(self.with_password(name)?.map(|(person, _)| person))
    }

    pub fn get(&self, name: &str) -> Result<Person, PeopleError> {
        self.find(name)?.ok_or_else(|| PeopleError::NoUser(name.into()))
    }

    /// `by` is who does it, for the audit.
    pub fn add(&self, person: &Person, password: &str, by: &str) -> Result<(), PeopleError> {
        person.check()?;
        let hash = passwords::hash(password)?;
        let insert = "INSERT INTO users VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING name";
        let added = self.audited(by, format!("Added the user {}", person.name), person.rights(), |sql| {
            Ok(!sql.query(insert, cells![&*person.name, serde_json::to_string(person)?, &*hash])?.is_empty())
        })?;
        if added { Ok(()) } else { Err(PeopleError::Exists(person.name.clone())) }
    }

    /// It holds from their next request on.
    pub fn change(&self, person: &Person, by: &str) -> Result<(), PeopleError> {
        person.check()?;
        self.of_user(&person.name, by, "Changed", person.rights(), |sql| {
            let values = cells![&*person.name, serde_json::to_string(person)?];
            sql.query("UPDATE users SET person = $2 WHERE name = $1 RETURNING name", values)
        })
    }

    /// It signs them out everywhere. Their tokens stay.
    pub fn set_password(&self, name: &str, password: &str, by: &str) -> Result<(), PeopleError> {
        let hash = passwords::hash(password)?;
        self.of_user(name, by, "Set the password of", Data::None, |sql| {
            credentials::delete_all(sql, name, Kind::Session)?;
            attempts::forgive(sql, name)?;
            sql.query("UPDATE users SET password = $2 WHERE name = $1 RETURNING name", cells![name, &*hash])
        })
    }

    pub fn remove(&self, name: &str, by: &str) -> Result<(), PeopleError> {
        self.of_user(name, by, "Removed", Data::None, |sql| {
            [Kind::Session, Kind::Token].into_iter().try_for_each(|kind| credentials::delete_all(sql, name, kind))?;
            sql.query("DELETE FROM users WHERE name = $1 RETURNING name", cells![name])
        })
    }

    /// One that is as hard to guess as a token, and short enough to type.
    pub fn random_password() -> Result<String, PeopleError> {
        Ok(random_secret()?.chars().take(24).collect())
    }

    /// An unknown name takes as long as a wrong password, and counts as one. `from` is the client's address.
    pub(crate) fn check_password(&self, name: &str, password: &str, from: &str) -> Result<Person, PeopleError> {
        let name = name.trim().to_lowercase();
        if !self.runs.write(|sql| attempts::count(sql, &name, from))? {
            return Err(PeopleError::TooManyAttempts);
        }
        let (person, hash) = self.with_password(&name)?.unzip();
        let is_right = passwords::verify(password, hash.as_deref());
        let person = person.filter(|_| is_right).ok_or(PeopleError::WrongPassword)?;
        self.runs.write(|sql| attempts::take_back(sql, &name, from))?;
        Ok(person)
    }

    fn with_password(&self, name: &str) -> Result<Option<(Person, String)>, PeopleError> {
        if !is_name(name) {
            return Ok(None);
        }
        Ok(self.runs.read(|sql| {
            let row = sql.query("SELECT person, password FROM users WHERE name = $1", cells![name])?.pop();
            row.map(|mut row| Ok((row.take_json()?, row.take()?))).transpose()
        })?)
    }

    /// `change` gives a row if there is such a user.
    fn of_user(
        &self,
        name: &str,
        by: &str,
        what: &str,
        detail: Data,
        change: impl Fn(&mut dyn Transaction) -> Result<Vec<Row>, StoreError>,
    ) -> Result<(), PeopleError> {
        let found = self.audited(by, format!("{what} the user {name}"), detail, |sql| Ok(!change(sql)?.is_empty()))?;
        if found { Ok(()) } else { Err(PeopleError::NoUser(name.into())) }
    }

    /// It is audited if `change` says that it has changed something.
    fn audited(
        &self,
        by: &str,
        subject: String,
        detail: Data,
        change: impl Fn(&mut dyn Transaction) -> Result<bool, StoreError>,
    ) -> Result<bool, PeopleError> {
        let record = AuditRecord::new(AuditKind::Access, by, subject, detail.to_json());
        Ok(self.runs.write(|sql| Ok(change(sql)? && record.add(sql).map(|()| true)?))?)
    }
}

impl Person {
    /// With `admin` first, for one who is.
    pub fn all_roles(&self) -> Vec<&str> {
        self.admin.then_some("admin").into_iter().chain(self.roles.iter().map(String::as_str)).collect()
    }

    fn check(&self) -> Result<(), PeopleError> {
        if !is_name(&self.name) || RESERVED_NAMES.contains(&&*self.name) {
            return Err(PeopleError::Name(self.name.clone()));
        }
        let is_unfit = |role: &&String| {
            RESERVED_ROLES.contains(&role.as_str()) || lsc_stdlib::settings::by(&Data::from(role.as_str())).is_err()
        };
        if let Some(role) = self.roles.iter().find(is_unfit) {
            return Err(PeopleError::Role(role.clone()));
        }
        let unfit = self.email.as_ref().filter(|email| email.parse::<lettre::Address>().is_err());
        unfit.map_or(Ok(()), |email| Err(PeopleError::Email(email.clone())))
    }

    fn rights(&self) -> Data {
        let roles = Data::List(self.roles.iter().cloned().map(Data::Text).collect());
        Data::record([("admin", Data::Bool(self.admin)), ("roles", roles)])
    }
}

fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-@".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(is_allowed)
}
