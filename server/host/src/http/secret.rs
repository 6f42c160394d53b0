//! The admin API's secret.

use std::path::Path;
use std::sync::Arc;

use ledger_wire::Secret;

use crate::secrets::are_equal;
use crate::{Config, Error, tls};

const MIN_CHARS: usize = 16;

#[derive(Clone)]
pub(crate) struct AdminSecret(Arc<Secret>);

impl AdminSecret {
    /// None if the server has no admin API.
    pub fn load(config: &Config) -> Result<Option<Self>, Error> {
        let Some(path) = &config.admin_secret else { return Ok(None) };
        if config.http.is_none() {
            return Err(Error::Needs { flag: "--admin-secret-file", needs: "--http ADDR" });
        }
        Ok(Some(Self(Arc::new(read_secret(path)?))))
    }

    /// Whether the value of an `Authorization` header proves it.
    pub fn is_in(&self, header: &str) -> bool {
        let given = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        given.is_some_and(|(_, secret)| are_equal(&self.0, &Secret(secret.trim().to_owned())))
    }
}

pub(crate) fn read_secret(path: &Path) -> Result<Secret, Error> {
    let text = String::from_utf8_lossy(&tls::read(path)?).trim_start_matches('\u{feff}').trim().to_owned();
    if text.len() < MIN_CHARS || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        let problem = format!("a secret is at least {MIN_CHARS} ASCII characters, with no space among them");
        return Err(Error::Key { path: path.to_owned(), problem });
    }
    Ok(Secret(text))
}
