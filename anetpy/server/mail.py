"""Sends activation codes through the operator's SMTP server."""

import re
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from anetpy.errors import ConfigError

_ADDRESS = re.compile(r"[\w.!#$%&'*+/^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PATIENCE_SECONDS = 10


def is_address(text: str) -> bool:
    """Tell whether this is one plain mail address, and nothing else."""
    return bool(_ADDRESS.fullmatch(text))


class Mailer:
    """Mail is encrypted, with a checked certificate, unless it goes to this same machine."""

    def __init__(self, url: str, sender: str) -> None:
        try:
            self._url = urlsplit(url)
            self._port = self._url.port or {"smtp": 587, "smtps": 465}[self._url.scheme]
            is_valid = self._url.scheme in ("smtp", "smtps") and self._url.hostname
        except KeyError, ValueError:
            is_valid = False
        if not is_valid:
            raise ConfigError("smtp must be like smtp://user:password@host:587, or smtps://...")
        if not is_address(sender):
            raise ConfigError("with smtp, mail_from must be the address that codes are sent from")
        self._sender = sender

    def send_code(self, address: str, code: str, server_name: str) -> None:
        """Send a code, or raise OSError. The mail holds no words that a stranger chose."""
        message = EmailMessage()
        message["From"], message["To"] = self._sender, address
        message["Subject"] = f"Your activation code for {server_name}"
        message["Date"] = formatdate()
        message["Message-ID"] = make_msgid(domain=self._sender.partition("@")[2])
        message.set_content(f"Your code is {code}\n\nIf you made no account, ignore this mail.\n")
        with self._connect() as smtp:
            if self._url.scheme == "smtp" and self._url.hostname not in _LOOPBACK:
                smtp.starttls(context=ssl.create_default_context())
            if self._url.username:
                smtp.login(unquote(self._url.username), unquote(self._url.password or ""))
            smtp.send_message(message)

    def _connect(self) -> smtplib.SMTP:
        host, port = str(self._url.hostname), self._port
        if self._url.scheme == "smtp":
            return smtplib.SMTP(host, port, timeout=_PATIENCE_SECONDS)
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(host, port, timeout=_PATIENCE_SECONDS, context=context)
