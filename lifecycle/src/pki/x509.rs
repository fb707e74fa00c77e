//! ECDSA P-256 keys and X.509 certificates.

use super::{Entropy, Error, encoding};
use crate::digest;
use p256::{
    ecdsa::{DerSignature, SigningKey, signature::Verifier},
    pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, LineEnding},
};
use sha2::{Digest, Sha256};
use shared::artifact::{Request, Usage};
use std::{net::IpAddr, time::Duration};
use x509_cert::{
    Certificate, TbsCertificate,
    attr::AttributeTypeAndValue,
    builder::{
        Builder, CertificateBuilder,
        profile::BuilderProfile,
        {self},
    },
    der::{
        Any, DateTime, DecodePem, Encode, EncodePem, Tag,
        asn1::{Ia5String, OctetString},
        oid::db::{rfc4519, rfc5280},
        {self},
    },
    ext::{
        Extension, ToExtension,
        pkix::{
            AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
            SubjectAltName, SubjectKeyIdentifier, name::GeneralName,
        },
    },
    name::{Name, RdnSequence},
    request::RequestBuilder,
    serial_number::SerialNumber,
    spki::{SubjectPublicKeyInfoOwned, SubjectPublicKeyInfoRef},
    time::{Time, Validity},
};

/// A new certificate must work at once on a host whose clock is somewhat behind.
const BACKDATE: u64 = 60 * 60;

#[derive(Clone)]
pub struct Key(SigningKey);

impl Key {
    pub fn derive(entropy: &Entropy, label: &str) -> Self {
        // One digest in four billion is no valid scalar.
        let mut label = format!("key {label}");
        loop {
            if let Ok(key) = SigningKey::from_slice(&entropy.derive(&label)) {
                return Self(key);
            }
            label.push('+');
        }
    }

    pub fn read(pem: &str) -> Option<Self> {
        SigningKey::from_pkcs8_pem(pem).ok().map(Self)
    }

    pub fn pem(&self) -> Result<String, Error> {
        Ok(self
            .0
            .to_pkcs8_pem(LineEnding::LF)
            .map_err(encoding)?
            .to_string())
    }

    pub fn public_pem(&self) -> Result<String, Error> {
        self.0
            .verifying_key()
            .to_public_key_pem(LineEnding::LF)
            .map_err(encoding)
    }

    fn public(&self) -> Result<SubjectPublicKeyInfoOwned, Error> {
        SubjectPublicKeyInfoOwned::from_key(self.0.verifying_key()).map_err(encoding)
    }

    fn identifier(&self) -> der::Result<OctetString> {
        OctetString::new(&Sha256::digest(self.0.verifying_key().to_sec1_bytes())[..20])
    }
}

#[derive(Clone)]
pub struct Cert(Certificate);

impl Cert {
    /// Reads the first certificate of a PEM file.
    pub fn read(pem: &str) -> Option<Self> {
        const END: &str = "-----END CERTIFICATE-----";
        let first =
            pem.get(pem.find("-----BEGIN CERTIFICATE-----")?..pem.find(END)? + END.len())?;
        Certificate::from_pem(first).ok().map(Self)
    }

    pub fn pem(&self) -> Result<String, Error> {
        self.0.to_pem(LineEnding::LF).map_err(encoding)
    }

    fn body(&self) -> &TbsCertificate {
        self.0.tbs_certificate()
    }

    pub fn fingerprint(&self) -> Result<String, Error> {
        Ok(digest(&self.0.to_der().map_err(encoding)?))
    }

    pub fn subject(&self) -> String {
        self.body().subject().to_string()
    }

    pub fn not_after(&self) -> u64 {
        self.body()
            .validity()
            .not_after
            .to_unix_duration()
            .as_secs()
    }

    pub fn is_for(&self, key: &Key) -> bool {
        key.public()
            .is_ok_and(|public| public == *self.body().subject_public_key_info())
    }

    pub fn is_self_issued(&self) -> bool {
        self.body().subject() == self.body().issuer()
    }

    pub fn is_ca(&self) -> bool {
        let may_sign = match self.body().get_extension::<KeyUsage>() {
            Ok(usage) => usage.is_none_or(|(_, usage)| usage.key_cert_sign()),
            Err(_) => false,
        };
        may_sign
            && matches!(
                self.body().get_extension(),
                Ok(Some((_, BasicConstraints { ca: true, .. })))
            )
    }
}

/// What a certificate says, apart from its key, serial number and dates.
#[derive(Clone)]
struct Contents {
    subject: Name,
    issuer: Name,
    extensions: Vec<Extension>,
}

impl BuilderProfile for Contents {
    fn get_issuer(&self, _: &Name) -> Name {
        self.issuer.clone()
    }

    fn get_subject(&self) -> Name {
        self.subject.clone()
    }

    fn build_extensions(
        &self,
        _: SubjectPublicKeyInfoRef,
        _: SubjectPublicKeyInfoRef,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        Ok(self.extensions.clone())
    }
}

/// Kubernetes reads the common name as the user, and each organisation as a group.
fn name(common_name: &str, groups: &[String]) -> der::Result<Name> {
    let groups = groups.iter().map(|group| (rfc4519::O, group.as_str()));
    let mut parts = RdnSequence::default();
    for (oid, text) in groups.chain([(rfc4519::CN, common_name)]) {
        let value = Any::new(Tag::Utf8String, text.as_bytes())?;
        parts.push(vec![AttributeTypeAndValue { oid, value }].try_into()?);
    }
    der::Decode::from_der(&parts.to_der()?)
}

fn ca_constraints() -> (BasicConstraints, KeyUsage) {
    let usage = KeyUsages::DigitalSignature | KeyUsages::KeyCertSign | KeyUsages::CRLSign;
    (
        BasicConstraints {
            ca: true,
            path_len_constraint: None,
        },
        KeyUsage(usage),
    )
}

fn sign(
    contents: Contents,
    key: &Key,
    signer: &Key,
    entropy: &Entropy,
    until: u64,
) -> Result<Cert, Error> {
    let time = |seconds| {
        DateTime::from_unix_duration(Duration::from_secs(seconds))
            .map(Time::from)
            .map_err(encoding)
    };
    let validity = Validity::new(time(entropy.now.saturating_sub(BACKDATE))?, time(until)?);
    let serial = entropy.derive(&format!("serial {:?}", key.identifier().map_err(encoding)?));
    let serial = SerialNumber::new(&serial[..16]).map_err(encoding)?;
    let builder =
        CertificateBuilder::new(contents, serial, validity, key.public()?).map_err(encoding)?;
    builder
        .build::<_, DerSignature>(&signer.0)
        .map(Cert)
        .map_err(encoding)
}

pub struct Ca {
    pub cert: Cert,
    pub key: Key,
}

impl Ca {
    pub fn create(
        common_name: &str,
        key: Key,
        entropy: &Entropy,
        until: u64,
    ) -> Result<Self, Error> {
        let contents = || -> der::Result<Contents> {
            let subject = name(common_name, &[])?;
            let (constraints, usage) = ca_constraints();
            let extensions = vec![
                (true, &constraints).to_extension(&subject, &[])?,
                (true, &usage).to_extension(&subject, &[])?,
                (false, &SubjectKeyIdentifier(key.identifier()?)).to_extension(&subject, &[])?,
            ];
            Ok(Contents {
                issuer: subject.clone(),
                subject,
                extensions,
            })
        };
        let cert = sign(contents().map_err(encoding)?, &key, &key, entropy, until)?;
        Ok(Self { cert, key })
    }

    /// A request that another CA can sign, to make this one its intermediate.
    pub fn signing_request(&self) -> Result<String, Error> {
        let mut builder =
            RequestBuilder::new(self.cert.body().subject().clone()).map_err(encoding)?;
        let (constraints, usage) = ca_constraints();
        builder
            .add_extension((true, &constraints))
            .map_err(encoding)?;
        builder.add_extension((true, &usage)).map_err(encoding)?;
        let request = builder
            .build::<_, DerSignature>(&self.key.0)
            .map_err(encoding)?;
        request.to_pem(LineEnding::LF).map_err(encoding)
    }

    /// No certificate outlives its CA.
    pub fn issue(
        &self,
        request: &Request,
        key: &Key,
        entropy: &Entropy,
        until: u64,
    ) -> Result<Cert, Error> {
        let contents = self.contents(request).map_err(encoding)?;
        sign(
            contents,
            key,
            &self.key,
            entropy,
            until.min(self.cert.not_after()),
        )
    }

    /// Whether this CA issued the certificate, for just what is asked now.
    pub fn has_issued(&self, cert: &Cert, request: &Request) -> bool {
        let body = cert.body();
        let is_signed = || {
            let signature = DerSignature::from_bytes(cert.0.signature().as_bytes()?).ok()?;
            self.key
                .0
                .verifying_key()
                .verify(&body.to_der().ok()?, &signature)
                .ok()
        };
        self.contents(request).is_ok_and(|wanted| {
            (&wanted.subject, &wanted.issuer, Some(&wanted.extensions))
                == (body.subject(), body.issuer(), body.extensions())
        }) && is_signed().is_some()
    }

    fn contents(&self, request: &Request) -> der::Result<Contents> {
        let subject = name(&request.common_name, &request.groups)?;
        let purposes = match request.usage {
            Usage::Client => vec![rfc5280::ID_KP_CLIENT_AUTH],
            Usage::Server => vec![rfc5280::ID_KP_SERVER_AUTH],
            Usage::Peer => vec![rfc5280::ID_KP_SERVER_AUTH, rfc5280::ID_KP_CLIENT_AUTH],
        };
        let mut extensions = vec![
            (
                true,
                &BasicConstraints {
                    ca: false,
                    path_len_constraint: None,
                },
            )
                .to_extension(&subject, &[])?,
            (true, &KeyUsage(KeyUsages::DigitalSignature.into())).to_extension(&subject, &[])?,
            (false, &ExtendedKeyUsage(purposes)).to_extension(&subject, &[])?,
        ];
        if let Some((_, SubjectKeyIdentifier(own))) = self.cert.body().get_extension()? {
            let authority = AuthorityKeyIdentifier {
                key_identifier: Some(own),
                ..Default::default()
            };
            extensions.push((false, &authority).to_extension(&subject, &[])?);
        }
        if !request.sans.is_empty() {
            let names: der::Result<_> = request.sans.iter().map(|san| general_name(san)).collect();
            extensions.push((false, &SubjectAltName(names?)).to_extension(&subject, &[])?);
        }
        Ok(Contents {
            subject,
            issuer: self.cert.body().subject().clone(),
            extensions,
        })
    }
}

fn general_name(san: &str) -> der::Result<GeneralName> {
    Ok(match san.parse() {
        Ok(IpAddr::V4(address)) => GeneralName::IpAddress(OctetString::new(address.octets())?),
        Ok(IpAddr::V6(address)) => GeneralName::IpAddress(OctetString::new(address.octets())?),
        Err(_) => GeneralName::DnsName(Ia5String::new(san)?),
    })
}
