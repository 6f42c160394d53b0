//! The hash by which a browser accepts a certificate that no public authority vouches for.

use ring::digest::{SHA256, digest};
use x509_parser::oid_registry::OID_EC_P256;

const MAX_LIFE_SECONDS: i64 = 14 * 24 * 60 * 60;

/// Returns the SHA-256 hash in hex, or `None` for a certificate that a browser would not accept by its hash.
pub(super) fn hash(certificate: &[u8]) -> Option<String> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
    let curve = parsed.public_key().algorithm.parameters.as_ref()?.as_oid().ok()?;
    let life = parsed.validity().not_after.timestamp() - parsed.validity().not_before.timestamp();
    let hex = || digest(&SHA256, certificate).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    (curve == OID_EC_P256 && life <= MAX_LIFE_SECONDS).then(hex)
}
