//! A server that `lsc` starts, and talks to over its standard input and output.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::failure::Failure;
use super::pipes::Pipes;
use super::process::Process;
use super::session::{Connection, Peer};
use crate::live::secrets::{self, Secrets, expand_with};
use crate::live::service::Setup;
use crate::live::sizes::Sizes;

/// The only environment variables that a server inherits.
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"]
};

#[derive(derive_more::Debug)]
#[debug("Local")]
pub(super) struct Local {
    program: String,
    arguments: Vec<String>,
    env: BTreeMap<String, String>,
    folder: PathBuf,
    secrets: Secrets,
    sizes: Sizes,
}

impl Local {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self, String> {
        let Setup { config, secrets, folder, .. } = setup;
        let is_public = |name: &str| INHERITED.contains(&name) || config.public.iter().any(|public| public == name);
        let expand = |setting: &str| secrets.expand_for_server(setting, setup.name, is_public);
        let (program, arguments) = config.command.split_first().ok_or("its command is empty")?;
        let mut exposed = None;
        for argument in arguments.iter().filter(|_| !config.allow_secrets_in_command) {
            expand_with(argument, |name, _| exposed = exposed.take().or((!is_public(name)).then(|| name.to_owned())))?;
        }
        if let Some(name) = exposed {
            return Err(format!(
                "its command has the secret ${{{name}}}, which every user of this machine could read with ps. Pass it \
                 in env. If it is no secret, add public = [\"{name}\"]; if the server takes it in no other way, add \
                 allow_secrets_in_command = true"
            ));
        }
        let env = config.env.iter().map(|(name, value)| Ok((name.clone(), expand(value)?)));
        let local = Self {
            program: secrets::expand(program)?,
            arguments: arguments.iter().map(|argument| expand(argument)).collect::<Result<_, _>>()?,
            env: env.collect::<Result<_, String>>()?,
            folder: folder.to_path_buf(),
            secrets: (*secrets).clone(),
            sizes: setup.sizes.clone(),
        };
        config.env.iter().for_each(|(name, written)| secrets.abbreviate(written, &format!("env.{name}")));
        Ok(local)
    }

    /// The server's display name, and the settings that decide which system it reaches.
    pub(super) fn identity(&self) -> (String, String) {
        let env: Vec<_> = self.env.iter().filter(|(name, _)| !INHERITED.contains(&name.as_str())).collect();
        (self.program.clone(), serde_json::json!([self.arguments, env]).to_string())
    }

    pub(super) fn connect(&self) -> Result<Connection<Pipes>, Failure> {
        let program = Path::new(&self.program);
        let mut command =
            Command::new(if program.components().count() > 1 { self.folder.join(program) } else { program.into() });
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.args(&self.arguments).current_dir(&self.folder).env_clear().envs(inherited).envs(&self.env);
        let connect = || {
            let (process, input, output) = Process::start(command, self.secrets.clone())?;
            Ok(Connection {
                transport: Pipes::new(input, output, self.sizes.clone())?,
                peer: Peer::Process(process.into()),
            })
        };
        connect().map_err(|error: std::io::Error| {
            Failure::refused(match (error.kind(), &self.program) {
                (ErrorKind::NotFound, words) if words.contains(' ') && self.arguments.is_empty() => {
                    format!("there is no program \"{words}\"; in command, make each word an item of the list")
                }
                (ErrorKind::NotFound, program) => {
                    format!("there is no program {program}; install it, or give its path")
                }
                (_, program) => format!("cannot start {program}: {error}"),
            })
        })
    }
}
