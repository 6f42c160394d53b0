//! Keys, and their PEM forms. No error and no `Debug` shows any part of one.

use std::fmt;

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use pem::{EncodeConfig, LineEnding, Pem};
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::{Claims, provider};

// DER is canonical, so each kind of key has one fixed start (RFC 8410, 5480 and 3279).
const ED25519_PRIVATE: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const ED25519_PUBLIC: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const P256_PUBLIC: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const RSA_ALGORITHM: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";
/// 2,048 to 8,192 bits, and a byte for the sign.
const RSA_MODULUS_BYTES: std::ops::RangeInclusive<usize> = 257..=1_025;

/// Why text cannot be used as a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text holds no PEM block.
    #[error("it holds no key in PEM form")]
    NotPem,
    /// The text holds more than one PEM block.
    #[error("it holds several keys: give each a file of its own")]
    Several,
    /// A private key was given where a public one is needed.
    #[error("it holds a private key, which a server must not have: give it the public key")]
    Private,
    /// The public key is of an unsupported kind or size.
    #[error("it is not a public key for Ed25519, P-256, or RSA of 2,048 to 8,192 bits")]
    UnsupportedPublic,
    /// The private key is encrypted, or is not Ed25519.
    #[error("it is not an unencrypted Ed25519 private key")]
    UnsupportedPrivate,
}

/// An Ed25519 private key, which mints tokens.
#[derive(Clone)]
pub struct SigningKey {
    pkcs8: Vec<u8>,
    public: Vec<u8>,
}

impl SigningKey {
    /// Makes a random key.
    ///
    /// # Panics
    /// If the operating system gives no random bytes.
    pub fn generate() -> Self {
        let seed: [u8; 32] =
            ring::rand::generate(&SystemRandom::new()).expect("the system gives random bytes").expose();
        // This is the first version of PKCS #8, since many libraries cannot read the second, which ring writes.
        Self::from_pkcs8([ED25519_PRIVATE, &seed].concat()).expect("any seed is a key")
    }

    /// Reads a PKCS #8 key. The text may begin with a byte-order mark.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        Self::from_pkcs8(only_block(text)?.into_contents())
    }

    fn from_pkcs8(pkcs8: Vec<u8>) -> Result<Self, KeyError> {
        let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(&pkcs8).map_err(|_| KeyError::UnsupportedPrivate)?;
        Ok(Self { public: pair.public_key().as_ref().to_vec(), pkcs8 })
    }

    /// Returns the private key, which must be kept secret.
    pub fn to_pem(&self) -> String {
        to_pem("PRIVATE KEY", self.pkcs8.clone())
    }

    /// Returns the public key in the form that `--token-key` takes.
    pub fn public_pem(&self) -> String {
        to_pem("PUBLIC KEY", [ED25519_PUBLIC, &self.public].concat())
    }

    /// Returns the key that verifies this key's tokens.
    pub fn public_key(&self) -> PublicKey {
        PublicKey { algorithm: Algorithm::EdDSA, key: DecodingKey::from_ed_der(&self.public) }
    }

    /// Signs claims, and returns the token.
    pub fn mint(&self, claims: &Claims) -> String {
        provider::install();
        jsonwebtoken::encode(&Header::new(Algorithm::EdDSA), claims, &EncodingKey::from_ed_der(&self.pkcs8))
            .expect("claims are JSON, and the key was checked")
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningKey(…)")
    }
}

/// A key that verifies tokens. Its kind fixes the algorithm, whatever a token's header says.
#[derive(Clone)]
pub struct PublicKey {
    pub(crate) algorithm: Algorithm,
    pub(crate) key: DecodingKey,
}

impl PublicKey {
    /// Reads an Ed25519 key for EdDSA, a P-256 key for ES256, or an RSA key for RS256. The text may begin with a byte-
    /// order mark.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        if text.contains("PRIVATE KEY-----") {
            return Err(KeyError::Private);
        }
        let block = only_block(text)?;
        let key = match block.tag() {
            "PUBLIC KEY" => Self::from_key_info(block.contents()),
            "RSA PUBLIC KEY" => Self::from_rsa(block.contents()),
            _ => None,
        };
        key.ok_or(KeyError::UnsupportedPublic)
    }

    fn from_key_info(der: &[u8]) -> Option<Self> {
        let point = |start, length| der.strip_prefix(start).filter(|point| point.len() == length);
        if let Some(point) = point(ED25519_PUBLIC, 32) {
            return Some(Self { algorithm: Algorithm::EdDSA, key: DecodingKey::from_ed_der(point) });
        }
        if let Some(point) = point(P256_PUBLIC, 65) {
            return Some(Self { algorithm: Algorithm::ES256, key: DecodingKey::from_ec_der(point) });
        }
        let bits = long_element(0x03, long_element(0x30, der)?.strip_prefix(RSA_ALGORITHM)?)?;
        Self::from_rsa(bits.strip_prefix(&[0])?)
    }

    fn from_rsa(der: &[u8]) -> Option<Self> {
        let modulus = long_element(0x02, long_element(0x30, der)?)?;
        RSA_MODULUS_BYTES
            .contains(&modulus.len())
            .then(|| Self { algorithm: Algorithm::RS256, key: DecodingKey::from_rsa_der(der) })
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({:?})", self.algorithm)
    }
}

/// Returns the contents of a DER element of 256 bytes or more. Every element that holds a usable RSA modulus is that
/// long.
fn long_element(tag: u8, der: &[u8]) -> Option<&[u8]> {
    let (length, rest) = der.strip_prefix(&[tag, 0x82])?.split_first_chunk()?;
    rest.get(..u16::from_be_bytes(*length).into())
}

fn only_block(text: &str) -> Result<Pem, KeyError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut blocks = pem::parse_many(text).map_err(|_| KeyError::NotPem)?;
    let block = blocks.pop().ok_or(KeyError::NotPem)?;
    if blocks.is_empty() { Ok(block) } else { Err(KeyError::Several) }
}

fn to_pem(tag: &str, der: Vec<u8>) -> String {
    pem::encode_config(&Pem::new(tag, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}
