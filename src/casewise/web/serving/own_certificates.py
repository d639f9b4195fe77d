"""The certificates that casewise makes for one address or name.

iPads and Android tablets can be told to trust only an authority, not a server's own certificate. So an
authority is made that signs ten years' certificates for this host at once, and its key is never stored.
Nobody can make it vouch for another server, and yet a renewal needs nothing of the tablets.
"""

import secrets
from datetime import datetime, timedelta
from ipaddress import IPv4Address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from casewise.output.files import make_folder, make_private, scratch_folder

AUTHORITY, KEY, SERVERS = "authority.crt", "key.pem", "server-*.pem"
COUNT = 10
LIFE = timedelta(days=397)  # Apple refuses over 825 days, and browsers over 398 from a public authority
STEP = timedelta(days=365)  # from one's start to the next one's
SLACK = timedelta(days=7)  # by which a tablet's clock may be wrong


def current_file(home: Path, host: str, now: datetime) -> Path:
    """The certificate to serve now, made if there is none. `KEY` and `AUTHORITY` lie beside it.

    None is ever deleted: an address may come back, and a wrong clock be put right.
    """
    made = sorted(file for file in home.glob(f"*/{SERVERS}") if file.parent.name.partition("_")[2] == host)
    for file in reversed(made):
        certificate = x509.load_pem_x509_certificate(file.read_bytes())
        # A renewal waits until a slow tablet accepts it. The first one has no other to fall back on.
        start = certificate.not_valid_before_utc + (timedelta(0) if file.stem == "server-0" else SLACK)
        if start <= now < certificate.not_valid_after_utc - SLACK:
            return file
    make_folder(home)
    folder = home / f"{now:%Y%m%d%H%M%S}_{host}"
    with scratch_folder(home) as scratch:
        make_folder(whole := scratch / "whole")
        for name, content in _files(host, now).items():
            (whole / name).write_bytes(content)
            make_private(whole / name)
        whole.rename(folder)
    return folder / "server-0.pem"


def _files(host: str, now: datetime) -> dict[str, bytes]:
    signing_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer = _name(f"casewise {secrets.token_hex(2)} {host}")
    own_name, constraints = _only(host)
    start = now - SLACK

    def signed(
        subject: x509.Name, key: ec.EllipticCurvePrivateKey, begins: datetime, ends: datetime
    ) -> bytes:
        is_authority, public = key is signing_key, key.public_key()
        usage = x509.KeyUsage(
            digital_signature=not is_authority,
            key_cert_sign=is_authority,
            crl_sign=is_authority,
            content_commitment=False,
            key_encipherment=False,
            data_encipherment=False,
            key_agreement=False,
            encipher_only=False,
            decipher_only=False,
        )
        builder = (
            x509.CertificateBuilder(issuer, subject, public, x509.random_serial_number())
            .not_valid_before(begins)
            .not_valid_after(ends)
            .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), True)
            .add_extension(usage, True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key()), False
            )
            .add_extension(constraints if is_authority else own_name, is_authority)
        )
        return builder.sign(signing_key, hashes.SHA256()).public_bytes(Encoding.PEM)

    starts = [start + number * STEP for number in range(COUNT)]
    return {
        AUTHORITY: signed(issuer, signing_key, start, starts[-1] + LIFE),
        KEY: server_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        **{
            f"server-{number}.pem": signed(_name("casewise server"), server_key, begins, begins + LIFE)
            for number, begins in enumerate(starts)
        },
    }


def _only(host: str) -> tuple[x509.SubjectAlternativeName, x509.NameConstraints]:
    """The constraints let anyone see that the authority is for this host. They cover names and addresses."""
    try:
        address = IPv4Address(host)
    except ValueError:
        no_address = [x509.IPAddress(ip_network(every)) for every in ("0.0.0.0/0", "::/0")]
        name = x509.DNSName(host)
        return x509.SubjectAlternativeName([name]), x509.NameConstraints([name], no_address)
    permitted = [x509.IPAddress(ip_network(address)), x509.DNSName("invalid")]  # a name that none may have
    return x509.SubjectAlternativeName([x509.IPAddress(address)]), x509.NameConstraints(permitted, None)


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common[:64])])
