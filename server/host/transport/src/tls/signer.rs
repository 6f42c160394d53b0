//! Lets a key that rustls has read sign certificates. rcgen itself reads only PKCS #8, and cert-manager writes
//! PKCS #1 and SEC 1.

use quinn::rustls::SignatureScheme;
use quinn::rustls::sign::{self, SigningKey};
use rcgen::{PublicKeyData, SignatureAlgorithm};

pub(super) struct Signer {
    signer: Box<dyn sign::Signer>,
    algorithm: &'static SignatureAlgorithm,
    public_key: Vec<u8>,
}

impl Signer {
    pub(super) fn new(key: &dyn SigningKey, public_key: &[u8]) -> Option<Self> {
        let kinds = [
            (SignatureScheme::ECDSA_NISTP256_SHA256, &rcgen::PKCS_ECDSA_P256_SHA256),
            (SignatureScheme::ECDSA_NISTP384_SHA384, &rcgen::PKCS_ECDSA_P384_SHA384),
            (SignatureScheme::RSA_PKCS1_SHA256, &rcgen::PKCS_RSA_SHA256),
            (SignatureScheme::ED25519, &rcgen::PKCS_ED25519),
        ];
        kinds.into_iter().find_map(|(scheme, algorithm)| {
            Some(Self { signer: key.choose_scheme(&[scheme])?, algorithm, public_key: public_key.to_vec() })
        })
    }
}

impl PublicKeyData for Signer {
    fn der_bytes(&self) -> &[u8] {
        &self.public_key
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.algorithm
    }
}

impl rcgen::SigningKey for Signer {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.signer.sign(message).map_err(|_| rcgen::Error::RemoteKeyError)
    }
}
