//! Connection URLs. No error here repeats any of the text, since a misplaced password could be anywhere in it.

use std::path::PathBuf;

use url::Url;

use crate::Error;
use crate::driver::misconfigured;
use crate::driver::url::{ServerUrl, malformed};

#[derive(Clone)]
pub struct Settings {
    pub coordinator: Url,
    pub user: String,
    pub login: Login,
    pub catalog: String,
    /// The server's certificate must come from the issuer in this file, and not from one that the system trusts.
    pub issuer: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Login {
    NameAlone,
    Password(String),
    Token(String),
}

impl Settings {
    pub fn read(text: &str) -> Result<Self, Error> {
        let ServerUrl { host, port, user, password, database, settings } =
            ServerUrl::read(text).ok_or_else(|| malformed("trino"))?;
        let (mut logins, mut scheme, mut issuer) = (Vec::from_iter(password.map(Login::Password)), "https", None);
        for (position, (key, value)) in (1..).zip(settings) {
            match (key.as_str(), value.as_str()) {
                ("password", _) => logins.push(Login::Password(value)),
                ("access_token", _) => logins.push(Login::Token(value)),
                ("sslmode", "verify-full") => scheme = "https",
                ("sslmode", "disable") => scheme = "http",
                ("sslrootcert", _) => issuer = Some(value.into()),
                _ => {
                    let help = "the settings are password, access_token, sslrootcert, and sslmode as `verify-full` or `disable`";
                    return Err(misconfigured(format!("setting {position} of the connection string is wrong"), help));
                }
            }
        }
        let port = port.unwrap_or(if scheme == "https" { 443 } else { 8080 });
        let coordinator = Url::parse(&format!("{scheme}://{host}:{port}")).map_err(|_| malformed("trino"))?;
        let refusal = match logins[..] {
            _ if user.is_empty() || database.is_empty() || database.contains('/') => {
                Some(("must name a user and one catalog", "write `trino://user@host:port/catalog`"))
            }
            [_, _, ..] => Some(("has more than one password or token", "keep the one that the cluster takes")),
            [_] if scheme == "http" => Some((
                "would send its password or token over plain HTTP",
                "remove `sslmode=disable`, and connect to the cluster's HTTPS port",
            )),
            _ => None,
        };
        match refusal {
            Some((cause, help)) => Err(misconfigured(format!("the connection URL {cause}"), help)),
            None => Ok(Self {
                coordinator,
                user,
                login: logins.pop().unwrap_or(Login::NameAlone),
                catalog: database.to_lowercase(),
                issuer,
            }),
        }
    }
}
