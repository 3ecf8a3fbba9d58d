"""E-mail through an SMTP server. The alerts for the same people share one mail."""

import re
import smtplib
import ssl
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from lakegate.config.events import Email, Security, addresses_in
from lakegate.events.alert import Alert
from lakegate.events.message import Message, derived_id
from lakegate.events.sinks import EventRefused, Sender, SinkContext, SinkUnavailable, batches_up_to
from lakegate.events.sinks.principal import principal_tokens
from lakegate.fabric.client.tokens import Tokens

EXCHANGE = "https://outlook.office365.com"
_PORTS = {Security.STARTTLS: 587, Security.TLS: 465, Security.NONE: 25}
_MAX_ALERTS = 50
_NO_PASSWORDS = (" 5.7.30", " 5.7.139")
"""What Exchange Online answers once it has turned password sign-in off."""
_STATUS = re.compile(rb"[245]\.\d{1,3}\.\d{1,3}\b")


@dataclass(frozen=True)
class Mailer(Sender):
    settings: Email
    password: str | None = field(repr=False)
    tokens: Tokens | None

    def batches(self, messages: Sequence[Message]) -> Iterable[list[Message]]:
        by_addresses: dict[tuple[str, ...], list[Message]] = {}
        for message in messages:
            by_addresses.setdefault(self._addresses(message), []).append(message)
        return [batch for group in by_addresses.values() for batch in batches_up_to(group, lambda _: 1, _MAX_ALERTS)]

    def send(self, batch: list[Message], timeout: float) -> None:
        if not (addresses := self._addresses(batch[0])):
            raise EventRefused("There is no address to send it to. Give the sink a `to`.")
        try:
            with closing(self._connect(timeout)) as server:
                self._start_session(server)
                refused = server.send_message(self._mail(batch, addresses))
                with suppress(OSError):  # The server has accepted the mail, even if QUIT fails.
                    server.quit()
            if refused:
                raise smtplib.SMTPRecipientsRefused(refused)
        except smtplib.SMTPRecipientsRefused as error:
            address, (code, text) = min(error.recipients.items(), key=lambda refusal: refusal[1])
            raise (EventRefused if code >= 500 else SinkUnavailable)(f"{_answer(code, text)} for {address}.") from None
        except smtplib.SMTPResponseException as error:
            is_about_the_mail = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
            answer = _answer(error.smtp_code, error.smtp_error)
            if self.password and answer.endswith(_NO_PASSWORDS):
                raise SinkUnavailable(f"{answer}. If it takes no passwords, give the sink a client_secret.") from None
            raise (EventRefused if is_about_the_mail else SinkUnavailable)(f"{answer}.") from None
        except smtplib.SMTPNotSupportedError:
            raise SinkUnavailable("The mail server does not offer STARTTLS, or does not take a password.") from None
        except OSError as error:
            raise SinkUnavailable(f"The mail server did not answer ({type(error).__name__}).") from None

    def _addresses(self, message: Message) -> tuple[str, ...]:
        return addresses_in(self.settings.to or Alert.from_message(message).recipients)

    def _connect(self, timeout: float) -> smtplib.SMTP:
        host, port = self.settings.host, self.settings.port or _PORTS[self.settings.security]
        if self.settings.security is Security.TLS:
            return smtplib.SMTP_SSL(host, port, timeout=timeout, context=ssl.create_default_context())
        return smtplib.SMTP(host, port, timeout=timeout)

    def _start_session(self, server: smtplib.SMTP) -> None:
        if self.settings.security is Security.STARTTLS:
            server.starttls(context=ssl.create_default_context())
        user = self.settings.username or addresses_in([self.settings.sender])[0]
        if self.password:
            server.login(user, self.password)
        elif self.tokens:
            proof = f"user={user}\1auth=Bearer {self.tokens.get(EXCHANGE)}\1\1"
            server.ehlo()
            # A challenge that is not empty is an error, which the server completes after an empty answer.
            server.auth("XOAUTH2", lambda challenge=None: "" if challenge else proof, initial_response_ok=False)

    def _mail(self, batch: list[Message], addresses: tuple[str, ...]) -> EmailMessage:
        alerts = [Alert.from_message(message) for message in batch]
        mail = EmailMessage(SMTP.clone(cte_type="7bit"))
        mail["From"], mail["To"] = self.settings.sender, ", ".join(addresses)
        # A title that spells an encoded word would be decoded, line breaks and all.
        title = alerts[0].title.replace("=?", "= ?")
        mail["Subject"] = f"[Lakegate] {title}" + (f" (and {len(alerts) - 1} more)" if len(alerts) > 1 else "")
        mail["Date"] = format_datetime(alerts[-1].occurred_at)
        mail["Message-ID"] = f"<{derived_id(*addresses, *(alert.id for alert in alerts))}@lakegate>"
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content("\n\n\n".join(map(_text, alerts)))
        return mail


def open_sink(settings: Email, context: SinkContext) -> Sender:
    password = context.secrets.reveal(settings.password) if settings.password else None
    return Mailer(settings, password, principal_tokens(settings, context))


def _text(alert: Alert) -> str:
    return "\n\n".join(filter(None, (alert.title, "\n".join(alert.lines), "\n".join(alert.details))))


def _answer(code: int, text: bytes | str) -> str:
    status = _STATUS.match(text) if isinstance(text, bytes) else None
    return f"The mail server answered {code}" + (f" {status[0].decode()}" if status else "")
