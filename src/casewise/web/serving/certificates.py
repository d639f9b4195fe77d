"""A certificate that is ready to serve with: casewise's own, or the hospital's."""

import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from casewise.api.clinic.server_folder import server_folder
from casewise.errors import InputError, MachineError
from casewise.web.serving.own_certificates import AUTHORITY, KEY, current_file


@dataclass(frozen=True)
class Certificate:
    context: ssl.SSLContext
    hosts: list[str]  # the names and addresses that it is for
    fingerprint: str  # SHA-256, of the authority if there is one
    authority: Path | None = None  # what a tablet is asked to trust; it knows the hospital's already

    def covers(self, host: str) -> bool:
        return host in self.hosts or f"*.{host.partition('.')[2]}" in self.hosts


def own_certificate(casebook: Path, host: str) -> Certificate:
    home = server_folder(casebook) / "certificates"
    try:
        file = current_file(home, host, _now())
        authority = file.with_name(AUTHORITY)
        fingerprint = _fingerprint(x509.load_pem_x509_certificate(authority.read_bytes()))
        return Certificate(_context(file, file.with_name(KEY)), [host], fingerprint, authority)
    except (ssl.SSLError, FileNotFoundError, ValueError) as fault:
        raise MachineError(
            "The certificates in {folder} are damaged. Delete that folder, and set up each tablet again.",
            home,
        ) from fault
    except OSError as fault:
        raise MachineError("Cannot keep a certificate in {folder}: {cause}.", home, fault.strerror) from fault


def given_certificate(file: Path, key: Path) -> Certificate:
    """`file` has the server's certificate first, and then any intermediate ones."""
    try:
        first = x509.load_pem_x509_certificates(file.read_bytes())[0]
        key.read_bytes()  # `ssl` would not say which file is missing
        context = _context(file, key)
        names = first.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except InputError:
        raise
    except ssl.SSLError as fault:
        raise InputError("{key} is not the private key of {file}, in PEM format.", key, file) from fault
    except OSError as fault:
        raise InputError("Cannot read {file}: {cause}.", fault.filename, fault.strerror) from fault
    except ValueError as fault:
        raise InputError("{file} is not a certificate in PEM format.", file) from fault
    except x509.ExtensionNotFound as fault:
        raise InputError("{file} has no subject alternative name, so browsers refuse it.", file) from fault
    begins, ends = first.not_valid_before_utc, first.not_valid_after_utc
    if not begins <= _now() <= ends:
        raise InputError(
            "{file} is valid only from {first} to {last}.", file, str(begins.date()), str(ends.date())
        )
    hosts = [*names.get_values_for_type(x509.DNSName), *names.get_values_for_type(x509.IPAddress)]
    return Certificate(context, [str(host).lower() for host in hosts], _fingerprint(first))


def server_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.options |= ssl.OP_NO_RENEGOTIATION
    return context


def _context(file: Path, key: Path) -> ssl.SSLContext:
    def refuse_to_ask() -> str:
        raise InputError("{key} has a passphrase, which nobody could type when the server restarts.", key)

    context = server_context()
    context.load_cert_chain(file, key, refuse_to_ask)
    return context


def _fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def _now() -> datetime:
    return datetime.now(UTC)
