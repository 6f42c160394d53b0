//! Reading again all the files that may change under a running server.

use std::sync::{Arc, Mutex, PoisonError};

use crate::http::AdminSecret;
use crate::tls::Certificates;
use crate::{Config, Service, gate};

pub(crate) struct Reloader {
    service: Service,
    certificates: Arc<Certificates>,
    admin_secret: Mutex<Option<AdminSecret>>,
    config: Config,
}

impl Reloader {
    pub fn new(service: Service, certificates: Arc<Certificates>, secret: Option<AdminSecret>, config: Config) -> Self {
        Self { service, certificates, admin_secret: Mutex::new(secret), config }
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn admin_secret(&self) -> Option<AdminSecret> {
        self.admin_secret.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Each part is taken or left on its own. Tells why those that were left could not be used. It blocks.
    pub fn reload(&self) -> Vec<String> {
        let keys = [
            self.certificates.reload(),
            gate::verifier(&self.config).map(|verifier| self.service.0.gate.set_verifier(verifier)),
            AdminSecret::load(&self.config)
                .map(|secret| *self.admin_secret.lock().unwrap_or_else(PoisonError::into_inner) = secret),
        ];
        let mut problems: Vec<_> = keys.into_iter().filter_map(|part| Some(part.err()?.to_string())).collect();
        for problem in &problems {
            self.service.counters().failed_reloads.inc();
            tracing::error!("not reloaded: {problem}");
        }
        problems.extend(self.config.content.as_ref().and_then(|path| self.service.reload_content(path).problem));
        tracing::info!(failures = problems.len(), "reloaded");
        problems
    }
}
