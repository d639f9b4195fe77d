"""This computer's IPv4 addresses, read from its interfaces. Nothing is sent, and no name is looked up."""

import socket
from ipaddress import IPv4Address

import ifaddr

from casewise.errors import InputError
from casewise.web.serving.listener import LOOPBACK

EVERY_ADDRESS = "0.0.0.0"
# Those of containers, virtual machines and tunnels, which a tablet is least likely to reach.
_VIRTUAL = ("docker", "br-", "virbr", "veth", "vbox", "vmnet", "tun", "utun", "wg", "bridge")


def own_addresses() -> list[str]:
    """Those that another device might reach, the likeliest first."""
    found = [
        (name.startswith(_VIRTUAL) or "virtual" in name, IPv4Address(own.ip))
        for adapter in ifaddr.get_adapters()
        for name in [adapter.nice_name.lower()]
        for own in adapter.ips
        if own.is_IPv4
    ]
    reachable = (
        address for _, address in sorted(found) if not (address.is_loopback or address.is_link_local)
    )
    return [*filter(_is_usable, dict.fromkeys(map(str, reachable)))]


def _is_usable(address: str) -> bool:
    """Windows also lists the address of an adapter that is unplugged."""
    with socket.socket() as probe:
        try:
            probe.bind((address, 0))
        except OSError:
            return False
    return True


def addresses_for(asked: str | None) -> list[str]:
    """Unless one is asked for, only private ones: the internet may reach any other."""
    if asked is None:
        return [address for address in own_addresses() if not IPv4Address(address).is_global]
    return [*own_addresses(), LOOPBACK] if asked == EVERY_ADDRESS else [asked]


def require_address(asked: str | None) -> None:
    own = own_addresses()
    if asked is None and not addresses_for(None):
        if own:
            raise InputError(
                "This computer has only addresses that the internet may reach: {addresses:and}.",
                own,
                remedy="If a firewall guards one, name it with {--network}.",
                on_page="If a firewall guards one, choose it.",
            )
        raise InputError("This computer is on no network. Connect it to the one that the tablets use.")
    if asked is not None and asked not in (*own, EVERY_ADDRESS) and not _is_loopback(asked):
        raise InputError(
            "{address!r} is not an IPv4 address of this computer, which has {addresses:and}.",
            asked,
            [*own, LOOPBACK],
        )


def _is_loopback(address: str) -> bool:
    try:
        return IPv4Address(address).is_loopback
    except ValueError:
        return False
