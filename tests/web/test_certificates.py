import hashlib
import os
import shutil
import socket
import ssl
import zipfile
from datetime import UTC, datetime, timedelta
from io import BytesIO
from ipaddress import IPv4Address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509 import verification

from casewise import InputError, MachineError
from casewise.api.clinic.server_folder import server_folder
from casewise.errors import CasewiseWarning
from casewise.web.serving import certificates, network, own_certificates
from casewise.web.serving.certificates import given_certificate, own_certificate
from casewise.web.serving.own_certificates import current_file
from tests.clinic import traces
from tests.web.tablet import Tablet, on_network, trusting, until

NOW = datetime.now(UTC)
HOST, NAME = "192.168.1.20", "casewise.hospital.example"


def loaded(file):
    return x509.load_pem_x509_certificate(file.read_bytes())


def verify(certificate, authority, host, time=NOW):
    subject = x509.IPAddress(IPv4Address(host)) if host[0].isdigit() else x509.DNSName(host)
    policy = verification.PolicyBuilder().store(verification.Store([authority])).time(time)
    # The web's public authorities may not name a purpose. This one does, to be good for less.
    rules = verification.ExtensionPolicy.permit_all().require_present(
        x509.BasicConstraints, verification.Criticality.CRITICAL, None
    )
    ends = verification.ExtensionPolicy.webpki_defaults_ee()
    policy.extension_policies(ca_policy=rules, ee_policy=ends).build_server_verifier(subject).verify(
        certificate, []
    )


def shown_by(served, authority=None, name="127.0.0.1"):
    context = trusting(authority)
    if authority is None:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    plain = socket.create_connection(("127.0.0.1", served.port), 30)
    with plain, context.wrap_socket(plain, server_hostname=name) as client:
        return x509.load_der_x509_certificate(client.getpeercert(binary_form=True))


@pytest.mark.parametrize("host", [HOST, NAME])
def test_one_trusted_certificate_lasts_ten_years_of_renewals_even_for_a_wrong_clock(tmp_path, host):
    authority, served = loaded(current_file(tmp_path, host, NOW).with_name("authority.crt")), set()
    for day in [*range(0, 3650, 73), *range(355, 400)]:
        time = NOW + timedelta(days=day)
        served.add(certificate := loaded(current_file(tmp_path, host, time)))
        for wrong in (-6, 6):
            verify(certificate, authority, host, time + timedelta(days=wrong))
    assert len(served) == 10
    for one in served:
        assert one.not_valid_after_utc - one.not_valid_before_utc < timedelta(days=398)
        assert not one.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        assert len([*one.extensions.get_extension_for_class(x509.SubjectAlternativeName).value]) == 1


def test_a_new_authority_is_made_when_none_is_valid_and_the_old_one_is_kept(tmp_path):
    first = current_file(tmp_path, HOST, NOW)
    for days in (3700, -4000):
        assert current_file(tmp_path, HOST, NOW + timedelta(days=days)).parent != first.parent
    assert current_file(tmp_path, HOST, NOW) == first


@pytest.mark.parametrize("host", [HOST, NAME])
def test_the_authority_cannot_vouch_for_another_server(tmp_path, monkeypatch, host):
    keys, generate = [], ec.generate_private_key
    monkeypatch.setattr(ec, "generate_private_key", lambda curve: keys.append(generate(curve)) or keys[-1])
    file = current_file(tmp_path, host, NOW)
    authority, own = loaded(file.with_name("authority.crt")), loaded(file)
    (stored,) = (path for path in tmp_path.rglob("*.*") if path.is_file() and b"PRIVATE" in path.read_bytes())
    stored_key = serialization.load_pem_private_key(stored.read_bytes(), None).public_key()
    assert stored_key == own.public_key() != authority.public_key()

    def signed_for(other):
        """As if its key had been kept after all."""
        builder = x509.CertificateBuilder(own.issuer, own.subject, own.public_key(), 1)
        builder = builder.not_valid_before(own.not_valid_before_utc).not_valid_after(own.not_valid_after_utc)
        for one in own.extensions:
            is_name = isinstance(one.value, x509.SubjectAlternativeName)
            builder = builder.add_extension(
                own_certificates._only(other)[0] if is_name else one.value, one.critical
            )
        return builder.sign(keys[0], hashes.SHA256())

    verify(signed_for(host), authority, host)
    for other in ("192.168.1.21", "mail.hospital.example"):
        with pytest.raises(verification.VerificationError, match=r"(?i)constraint"):
            verify(signed_for(other), authority, other)


def test_a_renewal_needs_no_restart(staffed, monkeypatch):
    monkeypatch.setattr(network, "CHECK_SECONDS", 0.02)
    monkeypatch.setattr(certificates, "_now", lambda: NOW - timedelta(days=380))
    with on_network(staffed) as served:
        authority = served.certificates["127.0.0.1"].authority
        first = shown_by(served, authority)
        monkeypatch.setattr(certificates, "_now", lambda: NOW)
        until(lambda: shown_by(served, authority) != first)
        assert shown_by(served, authority).not_valid_after_utc > NOW + timedelta(days=365)


def test_a_name_and_an_address_each_have_their_own(staffed):
    with on_network(staffed, names=[NAME.upper()]) as served:
        assert served.told == [f"https://{host}:{served.port}/" for host in (NAME, "127.0.0.1")]
        for host, own in served.certificates.items():
            verify(shown_by(served, own.authority, host), loaded(own.authority), host)
            given = Tablet.of(served).get("/casewise.crt", Host=host).text
            digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(given)).digest()
            assert own.fingerprint == digest.hex(":").upper()


def test_secrets_are_their_owners_alone_and_in_no_backup_or_export(staffed, tmp_path):
    before = os.umask(0)
    try:
        with on_network(staffed) as served:
            admin, secret = Tablet.of(served), served.app.secret_key
            admin.sign_in("Ada")
            export = zipfile.ZipFile(BytesIO(admin.post("/export").content))
    finally:
        os.umask(before)
    folder = server_folder(staffed.path)
    assert [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077] == []
    export.extractall(tmp_path / "out")
    staffed.backup(tmp_path / "out/backup.casewise")
    kept = [next(folder.rglob("key.pem")).read_text().splitlines()[2], secret]
    assert (traces(folder, *kept), traces(tmp_path / "out", *kept)) == (kept, [])


@pytest.mark.parametrize("name", ["key.pem", "authority.crt", "server-0.pem"])
def test_a_damaged_file_is_told_with_the_way_out(tmp_path, name):
    own_certificate(tmp_path / "unit.casewise", HOST).authority.with_name(name).write_text("")
    with pytest.raises(MachineError, match="Delete that folder"):
        own_certificate(tmp_path / "unit.casewise", HOST)


def issued(folder, host=NAME, time=NOW):
    """Stands for the hospital's: the certificate, its key and their authority."""
    file = current_file(folder, host, time)
    return file, file.with_name("key.pem"), file.with_name("authority.crt")


def test_the_hospitals_certificate_is_served_and_replaced_without_a_restart(staffed, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "CHECK_SECONDS", 0.02)
    (cert, key, authority), renewed = issued(tmp_path / "first"), issued(tmp_path / "second")
    with on_network(staffed, files=(cert, key)) as served:
        assert served.told == [f"https://{NAME}:{served.port}/"]
        first = shown_by(served, authority, NAME)
        assert not server_folder(staffed.path).exists()
        with pytest.warns(CasewiseWarning):
            shutil.copy(renewed[0], cert)
            until(lambda: served.fault)
            assert shown_by(served, authority, NAME) == first
            shutil.copy(renewed[1], key)
            until(lambda: not served.fault)
        assert shown_by(served, renewed[2], NAME) == loaded(renewed[0])


def test_a_wildcard_needs_the_servers_name(staffed, tmp_path, monkeypatch):
    wildcard = x509.SubjectAlternativeName([x509.DNSName("*.hospital.example")])
    constraints = own_certificates._only("hospital.example")[1]
    monkeypatch.setattr(own_certificates, "_only", lambda _: (wildcard, constraints))
    files = issued(tmp_path)[:2]
    for names in ([], ["casewise.other.example"]):
        with pytest.raises(InputError, match="only for"), on_network(staffed, files=files, names=names):
            pass
    with on_network(staffed, files=files, names=[NAME]) as served:
        assert served.told == [f"https://{NAME}:{served.port}/"]


def test_a_certificate_that_cannot_serve_is_refused_with_the_cause(tmp_path):
    cert, key, authority = issued(tmp_path)
    locked = serialization.load_pem_private_key(key.read_bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"words"),
    )
    (tmp_path / "locked.key").write_bytes(locked)
    for files, told in [
        ((key, cert), "key.pem is not a certificate"),
        ((authority, key), "is not the private key of"),
        ((cert, tmp_path / "none.key"), "Cannot read .*none.key"),
        ((cert, tmp_path / "locked.key"), "has a passphrase"),
        (issued(tmp_path / "old", time=NOW - timedelta(days=500))[:2], "is valid only from"),
    ]:
        with pytest.raises(InputError, match=told):
            given_certificate(*files)
