//! `lsc users`.

use jiff::Timestamp;
use logicscript::engine::Engine;
use lsc_project::Config;
use lsc_serve::{People, PeopleError, Person, Token};
use serde::Serialize;

use crate::error::UsageError;
use crate::time::{self, Zone};
use crate::{listing, project, terminal};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// List the users
    #[command(after_help = "Example:\n  lsc users list")]
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Add a user, and print their password
    #[command(after_help = "Example:\n  lsc users add clerk --email clerk@example.com --role payables")]
    Add {
        /// Small letters, digits and . _ - @
        name: String,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        password: NewPassword,
    },
    /// Change a user's roles, email address or admin rights
    #[command(after_help = "Example:\n  lsc users set clerk --role controller --no-role payables")]
    Set {
        name: String,
        #[command(flatten)]
        details: Details,
        /// Take this role away
        #[arg(long, value_name = "ROLE")]
        no_role: Vec<String>,
        /// Take the admin rights away
        #[arg(long, conflicts_with = "admin")]
        no_admin: bool,
    },
    /// Give a user a new password, and sign them out
    #[command(after_help = "Example:\n  lsc users password clerk")]
    Password {
        name: String,
        #[command(flatten)]
        password: NewPassword,
    },
    /// Remove a user, with their tokens. Their runs and their answers stay
    #[command(after_help = "Example:\n  lsc users remove clerk")]
    Remove { name: String },
    /// Make an API token that has a user's rights, and print it
    #[command(after_help = "Example:\n  lsc users token clerk --label 'Month-end job'")]
    Token {
        name: String,
        /// What it is for
        #[arg(long, value_name = "TEXT", default_value = "")]
        label: String,
        /// How long it lasts, such as 12h, 30d or 1y; or never
        #[arg(long, value_name = "AGE", default_value = "90d", value_parser = expiry)]
        expires_in: Expiry,
    },
    /// List a user's tokens
    #[command(after_help = "Example:\n  lsc users tokens clerk")]
    Tokens {
        name: String,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Take a token away
    #[command(after_help = "Example:\n  lsc users revoke clerk 3f9a1c07")]
    Revoke {
        name: String,
        /// As `lsc users tokens` lists it
        id: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expiry(Option<Timestamp>);

#[derive(Debug, clap::Args)]
pub(crate) struct Details {
    /// An admin sees every run, answers any request, makes dry runs and approves versions
    #[arg(long)]
    admin: bool,
    /// A role that scripts name in by=
    #[arg(long, value_name = "ROLE")]
    role: Vec<String>,
    /// Where their requests and alerts are mailed; an empty one takes it away
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct NewPassword {
    /// Read the password from standard input [default: make one up]
    #[arg(long)]
    password_stdin: bool,
}

pub(super) fn run(command: Command, config: &Config) -> Result<(), UsageError> {
    let (people, by) = (People::new(Engine::of_project(config)), &project::user());
    match command {
        Command::List { json } => list(&people.list()?, json, "There is no user yet.", ["User", "Roles", "Email"], row),
        Command::Add { name, details, password } => {
            let person = details.applied_to(Person { name, ..Person::default() });
            password.give(&person.name, |password| people.add(&person, password, by))
        }
        Command::Set { name, details, no_role, no_admin } => {
            let mut person = details.applied_to(people.get(&name)?);
            if let Some(role) = no_role.iter().find(|role| !person.roles.contains(role)) {
                return Err(UsageError::new(format!("{name} does not have the role {role}")));
            }
            person.roles.retain(|role| !no_role.contains(role));
            person.admin &= !no_admin;
            people.change(&person, by)?;
            terminal::print(&listing::table(["User", "Roles", "Email"], [row(&person)]))
        }
        Command::Password { name, password } => {
            password.give(&name, |password| people.set_password(&name, password, by))
        }
        Command::Remove { name } => Ok(people.remove(&name, by)?),
        Command::Token { name, label, expires_in: Expiry(end) } => {
            let Token { id, secret, .. } = people.new_token(&name, &label, end, by)?;
            let lasts =
                end.map_or("never expires".into(), |end| format!("expires at {}", Zone::of(config).minute(end)));
            terminal::say(&format!("The token {id} of {name}, which {lasts}, and is shown only now:\n"));
            terminal::print(&(secret.unwrap_or_default() + "\n"))
        }
        Command::Tokens { name, json } => {
            let (tokens, zone) = (people.get(&name).and_then(|_| people.tokens(&name))?, Zone::of(config));
            let end = |token: &Token| match token.expires_at {
                Some(end) if end <= Timestamp::now() => format!("{} (expired)", zone.minute(end)),
                end => end.map_or("never".into(), |end| zone.minute(end)),
            };
            let row = |token: &Token| [token.id.clone(), zone.minute(token.made_at), end(token), token.label.clone()];
            list(&tokens, json, "That user has no token.", ["Token", "Made", "Expires", "Label"], row)
        }
        Command::Revoke { name, id } => Ok(people.revoke(&name, &id, by)?),
    }
}

impl From<PeopleError> for UsageError {
    fn from(error: PeopleError) -> Self {
        Self::explained(error)
    }
}

fn expiry(typed: &str) -> Result<Expiry, &'static str> {
    let end = (!typed.trim().eq_ignore_ascii_case("never")).then(|| time::from_now(typed));
    end.transpose().map(Expiry).map_err(|_| "write how long as 12h, 30d, 6mo or 1y, or write never")
}

fn list<T: Serialize, const N: usize>(
    items: &[T],
    json: bool,
    none: &str,
    headings: [&str; N],
    row: impl Fn(&T) -> [String; N],
) -> Result<(), UsageError> {
    if json { terminal::print_json(&items) } else { listing::print(headings, items.iter().map(row), none) }
}

fn row(person: &Person) -> [String; 3] {
    let roles = person.all_roles();
    [person.name.clone(), roles.join(", "), person.email.clone().unwrap_or_default()]
}

impl Details {
    fn applied_to(self, mut person: Person) -> Person {
        person.admin |= self.admin;
        person.email = self.email.or(person.email).filter(|email| !email.is_empty());
        person.roles.extend(self.role);
        person.roles.sort();
        person.roles.dedup();
        person
    }
}

impl NewPassword {
    fn give(&self, name: &str, set: impl FnOnce(&str) -> Result<(), PeopleError>) -> Result<(), UsageError> {
        if self.password_stdin {
            let line = std::io::stdin().lines().next().transpose();
            let line = line.map_err(|cause| UsageError::new(format!("cannot read the password: {cause}")))?;
            return Ok(set(&line.unwrap_or_default())?);
        }
        let password = People::random_password()?;
        set(&password)?;
        terminal::say(&format!(
            "The password of {name}, which is shown only now. They can change it after signing in.\n"
        ));
        terminal::print(&(password + "\n"))
    }
}
