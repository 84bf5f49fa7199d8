"""One certificate authority for each lab, with the server and client certificates that it signs."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_SIGNING_ONLY = x509.KeyUsage(True, False, False, False, False, True, True, False, False)


def _name(common_name, group="lab"):
    return x509.Name(
        [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group), x509.NameAttribute(NameOID.COMMON_NAME, common_name)]
    )


def create(folder):
    """Writes NAME.crt and NAME.key for ca, server (127.0.0.1) and admin (a client in system:masters)."""
    folder.mkdir()
    now = datetime.datetime.now(datetime.timezone.utc)
    authority, authority_key = _name("lab-ca"), ec.generate_private_key(ec.SECP256R1())

    def issue(stem, subject, *extensions, key=None):
        key = key or ec.generate_private_key(ec.SECP256R1())
        builder = x509.CertificateBuilder(
            issuer_name=authority,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(days=1),
            not_valid_after=now + datetime.timedelta(days=365),
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        pem = serialization.Encoding.PEM
        (folder / f"{stem}.crt").write_bytes(builder.sign(authority_key, hashes.SHA256()).public_bytes(pem))
        (folder / f"{stem}.key").write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )

    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    issue("ca", authority, x509.BasicConstraints(ca=True, path_length=None), _SIGNING_ONLY, key=authority_key)
    issue("server", _name("lab-server"), loopback, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]))
    issue("admin", _name("system:admin", "system:masters"), x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]))
