//! Notices when the certificate files change.
//!
//! It polls them: reading two small files costs little, and no way of mounting them can hide a change.

use std::sync::Arc;

use super::certificates::Certificates;
use super::pem_files::PemPair;

pub struct CertificatePoller {
    certificates: Arc<Certificates>,
    /// What the last poll read.
    last: Result<PemPair, String>,
    /// Whether `last` has already been loaded or refused.
    is_handled: bool,
}

impl CertificatePoller {
    pub fn new(certificates: Arc<Certificates>) -> Self {
        Self { last: Ok(certificates.files_in_use()), is_handled: true, certificates }
    }

    /// Loads changed files once two polls agree, since a half-written chain may be well formed. Files that cannot be
    /// used are reported once. It blocks.
    pub fn poll(&mut self) -> Result<(), String> {
        let found = self.certificates.read_files().map_err(|error| error.to_string());
        if found != self.last {
            (self.last, self.is_handled) = (found, false);
        } else if !std::mem::replace(&mut self.is_handled, true) {
            self.certificates.replace(found?).map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}
