//! Keys, and their PEM forms. No error and no `Debug` shows any part of one.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use pem::{EncodeConfig, LineEnding, Pem};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ED25519, Ed25519KeyPair, KeyPair, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey,
    VerificationAlgorithm,
};

use crate::claims::Claims;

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
    /// The text holds more than one PEM block, where one key is needed.
    #[error("it holds several keys, and only one can be used here")]
    Several,
    /// A PEM block has no end.
    #[error("a key in it is cut short")]
    Truncated,
    /// An X.509 certificate was given in place of its key.
    #[error("it holds a certificate: take the key out with `openssl x509 -pubkey -noout -in FILE`")]
    Certificate,
    /// A JSON Web Key, or a set of them, was given in place of PEM.
    #[error(
        "it holds a JWK or a JWKS: convert each key to PEM, for example with Node's \
         `crypto.createPublicKey({{key, format: 'jwk'}}).export({{type: 'spki', format: 'pem'}})`"
    )]
    Jwks,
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
        // This is the first version of PKCS #8, since many libraries cannot read the second, which ring writes.
        Self::from_pkcs8([ED25519_PRIVATE, &random_bytes()].concat()).expect("any seed is a key")
    }

    /// Reads a PKCS #8 key. The text may begin with a byte-order mark.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        Self::from_pkcs8(only(blocks(text)?)?.into_contents())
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
        PublicKey { algorithm: Algorithm::EdDSA, key: self.public.clone() }
    }

    /// Signs claims, and returns the token. It adds a random `jti`, so that no two tokens are taken for the same one.
    ///
    /// # Panics
    /// If the operating system gives no random bytes.
    pub fn mint(&self, claims: &Claims) -> String {
        let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
        let mut payload = serde_json::to_value(claims).expect("claims are JSON");
        payload["jti"] = encode(&random_bytes()[..16]).into();
        let message = [br#"{"typ":"JWT","alg":"EdDSA"}"#, payload.to_string().as_bytes()].map(encode).join(".");
        let pair = Ed25519KeyPair::from_pkcs8_maybe_unchecked(&self.pkcs8).expect("the key was checked");
        format!("{message}.{}", encode(pair.sign(message.as_bytes()).as_ref()))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningKey(…)")
    }
}

#[derive(Clone, Copy, Debug)]
enum Algorithm {
    EdDSA,
    ES256,
    RS256,
}

/// A key that verifies tokens. Its kind fixes the algorithm, whatever a token's header says.
#[derive(Clone)]
pub struct PublicKey {
    algorithm: Algorithm,
    key: Vec<u8>,
}

impl PublicKey {
    /// Reads an Ed25519 key for EdDSA, a P-256 key for ES256, or an RSA key for RS256. The text may begin with a byte-
    /// order mark.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        only(Self::all_from_pem(text)?)
    }

    /// Reads one or more keys, each as [`Self::from_pem`] does. It fails if any of them cannot be used.
    pub fn all_from_pem(text: &str) -> Result<Vec<Self>, KeyError> {
        if text.contains("PRIVATE KEY-----") {
            return Err(KeyError::Private);
        }
        if text.contains("\"kty\"") {
            return Err(KeyError::Jwks);
        }
        let read = |block: &Pem| match block.tag() {
            "PUBLIC KEY" => Self::from_key_info(block.contents()).ok_or(KeyError::UnsupportedPublic),
            "RSA PUBLIC KEY" => Self::from_rsa(block.contents()).ok_or(KeyError::UnsupportedPublic),
            "CERTIFICATE" => Err(KeyError::Certificate),
            _ => Err(KeyError::UnsupportedPublic),
        };
        blocks(text)?.iter().map(read).collect()
    }

    /// Tells whether a header's `alg` names this key's algorithm. RFC 9864 renames `EdDSA` to `Ed25519`.
    pub(crate) fn has_algorithm(&self, name: &str) -> bool {
        matches!(
            (self.algorithm, name),
            (Algorithm::EdDSA, "EdDSA" | "Ed25519") | (Algorithm::ES256, "ES256") | (Algorithm::RS256, "RS256")
        )
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let scheme: &'static dyn VerificationAlgorithm = match self.algorithm {
            Algorithm::EdDSA => &ED25519,
            Algorithm::ES256 => &ECDSA_P256_SHA256_FIXED,
            Algorithm::RS256 => &RSA_PKCS1_2048_8192_SHA256,
        };
        UnparsedPublicKey::new(scheme, &self.key).verify(message, signature).is_ok()
    }

    fn from_key_info(der: &[u8]) -> Option<Self> {
        let point = |start, length| der.strip_prefix(start).filter(|point| point.len() == length);
        if let Some(point) = point(ED25519_PUBLIC, 32) {
            return Some(Self { algorithm: Algorithm::EdDSA, key: point.to_vec() });
        }
        if let Some(point) = point(P256_PUBLIC, 65) {
            return Some(Self { algorithm: Algorithm::ES256, key: point.to_vec() });
        }
        let bits = long_element(0x03, long_element(0x30, der)?.strip_prefix(RSA_ALGORITHM)?)?;
        Self::from_rsa(bits.strip_prefix(&[0])?)
    }

    fn from_rsa(der: &[u8]) -> Option<Self> {
        let modulus = long_element(0x02, long_element(0x30, der)?)?;
        RSA_MODULUS_BYTES.contains(&modulus.len()).then(|| Self { algorithm: Algorithm::RS256, key: der.to_vec() })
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

/// Returns at least one block.
fn blocks(text: &str) -> Result<Vec<Pem>, KeyError> {
    // Files that were joined may each have brought a byte-order mark.
    let blocks = pem::parse_many(text.replace('\u{feff}', "")).map_err(|_| KeyError::NotPem)?;
    match blocks.len() {
        0 => Err(KeyError::NotPem),
        whole if whole < text.matches("-----BEGIN").count() => Err(KeyError::Truncated),
        _ => Ok(blocks),
    }
}

fn only<T>(all: Vec<T>) -> Result<T, KeyError> {
    <[T; 1]>::try_from(all).map(|[only]| only).map_err(|_| KeyError::Several)
}

fn random_bytes() -> [u8; 32] {
    ring::rand::generate(&SystemRandom::new()).expect("the system gives random bytes").expose()
}

fn to_pem(tag: &str, der: Vec<u8>) -> String {
    pem::encode_config(&Pem::new(tag, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}
